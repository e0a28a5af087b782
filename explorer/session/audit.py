"""The audit of each picture: the detail of a search, which follows outlines and label edits."""

from collections.abc import Callable, Collection
from dataclasses import dataclass, field, replace

from PyQt6.QtCore import QObject, pyqtSignal

from core.base.progress import OnProgress
from core.base.text import counted
from core.data.notebook import Notebook
from core.imaging.identity import Identity
from core.masks.automatic.masking import AutomaticMasks
from core.masks.automatic.outliner import Outliner
from core.model.matching import Matches
from core.shortcuts.audit.cases import Audit
from core.shortcuts.audit.mending import Mending
from core.shortcuts.audit.running import (
    audit_of,
    edits_changed,
    reject_donors,
    stale_cases,
    with_edits,
    with_masks,
)
from core.shortcuts.study import MaskSources
from explorer.jobs.queue import JobQueue
from explorer.session.audit_inputs import AuditInputs
from explorer.session.models import KeptModels
from explorer.session.notes import Notes
from explorer.session.shortcuts import SearchResults
from explorer.state.model_selection import ModelSelection

_LAST_CASE = "audit_picture"
_REJECTED = "rejected_donors"
"""Content hashes, with spaces between: they outlast a move of the folder."""


@dataclass(frozen=True, eq=False)
class AuditResults:
    audit: Audit
    model_selection: ModelSelection
    """The model that was audited, which need not be the window's."""
    is_demo: bool = False
    mending: Mending | None = None
    """Only in an audit that an earlier release stored."""
    mended_model: ModelSelection | None = None
    inputs: AuditInputs | None = None
    corrections: Matches = field(default_factory=dict)
    """The user's, when it was run."""

    @property
    def same_inputs(self) -> AuditInputs:
        """For another audit of the same pictures and masks."""
        return self.inputs or AuditInputs(self.audit.root, self.audit.masks.folder)

    @property
    def title(self) -> str:
        return "The demo" if self.is_demo else self.audit.root.name

    def revised(self, revise: Callable[[Audit], Audit]) -> "AuditResults":
        """Before and after must stay comparable, so a revision goes for both."""
        audit, mending = revise(self.audit), self.mending
        if mending:
            before = revise(mending.before) if mending.before.matches else audit
            mending = replace(mending, before=before, after=revise(mending.after))
        return replace(self, audit=audit, mending=mending)


class AuditRun(QObject):
    """A job that fails or is cancelled changes nothing."""

    changed = pyqtSignal()

    def __init__(self, queue: JobQueue, notes: Notes, kept_models: KeptModels) -> None:
        super().__init__()
        self.queue = queue
        self.results: AuditResults | None = None
        self.wanted_case = ""
        """The picture to open on, once, after a restore."""
        self._notes, self._settings = notes, kept_models.settings
        self._shows_mended = self._outlines_changed = self._outlines_held = False
        self._notes.changed.connect(self._note_changed)
        queue.busy_changed.connect(self._follow_outlines)

    @property
    def shows_mended(self) -> bool:
        """Never where there were no unseen pictures to audit again."""
        mending = self.results.mending if self.results else None
        return self._shows_mended and bool(mending and mending.after.cases)

    @property
    def shown(self) -> Audit | None:
        if self.results and self.results.mending and self.shows_mended:
            return self.results.mending.after
        return self.results.audit if self.results else None

    @property
    def shown_model(self) -> ModelSelection:
        assert self.results
        mended = self.shows_mended and self.results.mended_model
        return (mended or self.results.model_selection).as_filed()

    def note_case(self, name: str) -> None:
        self._settings.set(_LAST_CASE, name)

    def show_mended(self, mended: bool) -> None:
        self._shows_mended = mended
        self.changed.emit()

    def detail(self, search: SearchResults, then: Callable[[], object]) -> None:
        """Audit the pictures of a search, unless that has been done."""
        request, old, refused = search.request, self.results, self._rejected_hashes()

        def work(progress: OnProgress) -> AuditResults:
            masks = _as_noted(search.found.masks, self._notes.notebook())
            audit = audit_of(replace(search.found, masks=masks), progress)
            names = [case.name for case in audit.cases if refused.intersection(Identity.of(case))]
            return AuditResults(
                reject_donors(audit, names, progress),
                request.model_selection,
                request.is_demo,
                inputs=request.inputs,
                corrections=search.corrections,
            )

        def done(results: AuditResults) -> None:
            self._accept(results)
            then()
            self.follow_label_edits()

        asked = request.inputs, search.corrections, search.found.task
        if old and (old.inputs, old.corrections, old.audit.task) == asked:
            done(old)
        else:
            self.queue.add("Auditing each picture", work, done)

    def restore(self, results: AuditResults, mended: bool) -> None:
        """Show a stored audit, and follow the outlines that have changed since."""
        self.wanted_case, self._shows_mended = self._settings.get(_LAST_CASE, ""), mended
        self._accept(results)
        self._note_changed("")

    def follow_label_edits(self) -> None:
        """Only the pictures that were relabelled or excluded since are looked at again."""
        edits = self._notes.label_edits()

        def revise(old: AuditResults, progress: OnProgress) -> AuditResults:
            dataset = old.same_inputs.labels.scan(old.audit.root, least_classes=0)
            audit = with_edits(old.audit, dataset, old.corrections, edits, progress)
            return replace(old, audit=audit, mending=None, mended_model=None)

        if self.results and edits_changed(self.results.audit, edits):
            self._change("Using the labels", revise)

    def reject(self, names: Collection[str]) -> None:
        """Reject exactly these donors."""

        def revise(audit: Audit, progress: OnProgress) -> Audit:
            present = [case.name for case in audit.cases if case.name in names]
            return reject_donors(audit, present, progress)

        self._revise("Choosing other donors", revise)

    def outline_automatically(self, outliner: Outliner, boxes: bool = False) -> None:
        """Outline the pictures that have no mask; with `boxes`, also refine boxes from now on."""

        def revise(audit: Audit, progress: OnProgress) -> Audit:
            refined = boxes or bool(audit.masks.automatic and audit.masks.automatic.boxes)
            masks = replace(audit.masks, automatic=AutomaticMasks(outliner, boxes=refined))
            return with_masks(audit, _as_noted(masks, self._notes.notebook()), progress)

        self._revise("Outlining", revise)

    def hold_outlines(self, held: bool) -> None:
        """During a review, so that the audit follows once and not after every decision."""
        self._outlines_held = held
        self._follow_outlines()

    def _revise(self, title: str, revise: Callable[[Audit, OnProgress], Audit]) -> None:
        self._change(title, lambda old, progress: old.revised(lambda x: revise(x, progress)))

    def _change(
        self, title: str, change: Callable[[AuditResults, OnProgress], AuditResults]
    ) -> None:
        def work(progress: OnProgress) -> AuditResults | None:
            return self.results and change(self.results, progress)  # As earlier jobs left them.

        self.queue.add(title, work, lambda new: self._accept(new) if new else None)

    def _accept(self, results: AuditResults) -> None:
        self.results, audit = results, results.audit
        elsewhere = self._rejected_hashes() - {x for case in audit.cases for x in Identity.of(case)}
        here = {x for name in audit.rejected for x in Identity.of(audit.case(name)) if x}
        self._settings.set(_REJECTED, " ".join(sorted(elsewhere | here)))
        self.changed.emit()

    def _rejected_hashes(self) -> set[str]:
        return set(self._settings.get(_REJECTED, "").split())

    def _note_changed(self, _content_hash: str) -> None:
        self._outlines_changed = True
        self._follow_outlines()

    def _follow_outlines(self) -> None:
        """An outline drawn in any tab counts at once."""
        if self.queue.job or self._outlines_held or not self._outlines_changed:
            return
        if not (old := self.results):
            return
        self._outlines_changed, notes = False, self._notes

        def noted(audit: Audit) -> MaskSources:
            return _as_noted(audit.masks, notes.notebook())

        def redo(stale: bool) -> None:
            if stale:
                self._revise("Using the outlines", lambda a, p: with_masks(a, noted(a), p))

        self.queue.jobs.files.run(lambda: bool(stale_cases(old.audit, noted(old.audit))), redo)


def model_phrase(selection: ModelSelection) -> str:
    """Such as: the model “pets” (breeds), 3 kernels off."""
    model, off = selection.model, len(selection.switched_off)
    task = f" ({selection.task.name})" if len(model.tasks) > 1 else ""
    without = f", {counted(off, model.network.feature_noun)} off" if off else ""
    return f"the model “{selection.name}”{task}{without}"


def _as_noted(masks: MaskSources, notebook: Notebook) -> MaskSources:
    """With the notebook's present outlines and reviews."""
    automatic = masks.automatic and replace(masks.automatic, reviews=notebook.reviews())
    return replace(masks, outlines=notebook.outlines(), automatic=automatic)
