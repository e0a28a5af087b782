"""The audit of each picture: the detail of a search, which follows outlines and label edits."""

from collections.abc import Callable, Collection
from dataclasses import replace
from functools import partial

from PyQt6.QtCore import QObject, pyqtSignal

from core.base.progress import OnProgress
from core.imaging.identity import Identity
from core.masks.automatic.masking import AutomaticMasks
from core.masks.automatic.outliner import Outliner
from core.shortcuts.audit.cases import Audit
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
from explorer.session.session import Session
from explorer.state.audit import AuditResults, SearchResults
from explorer.state.model_selection import ModelSelection

LAST_CASE = "audit_picture"
"""The setting that names the picture to open on."""
_REJECTED = "rejected_donors"
"""Content hashes, with spaces between: they outlast a move of the folder."""


class AuditRun(QObject):
    """A job that fails or is cancelled changes nothing."""

    changed = pyqtSignal()

    def __init__(self, session: Session, queue: JobQueue) -> None:
        super().__init__()
        self.session, self.queue = session, queue
        self.results: AuditResults | None = None
        self.shows_mended = False

    @property
    def shown(self) -> Audit:
        assert self.results
        mending = self.shows_mended and self.results.mending
        return mending.after if mending else self.results.audit

    @property
    def shown_model(self) -> ModelSelection:
        assert self.results
        mended = self.shows_mended and self.results.mended_model
        return (mended or self.results.model_selection).as_filed()

    def show(self, results: AuditResults, mended: bool = False) -> None:
        """Never the mended model's audit where there were no unseen pictures to audit again."""
        self.results, audit, mending = results, results.audit, results.mending
        self.shows_mended = bool(mended and mending and mending.after.cases)
        elsewhere = self._rejected_hashes() - {x for case in audit.cases for x in Identity.of(case)}
        here = {x for name in audit.rejected for x in Identity.of(audit.case(name)) if x}
        self.session.settings.set(_REJECTED, " ".join(sorted(elsewhere | here)))
        self.changed.emit()

    def detail(self, search: SearchResults, then: Callable[[], object]) -> None:
        """Audit the pictures of a search, unless that has been done."""
        request, old, refused = search.request, self.results, self._rejected_hashes()
        asked = request.inputs, search.corrections

        def work(progress: OnProgress) -> Audit:
            audit = audit_of(replace(search.found, masks=self._noted(search.found.masks)), progress)
            names = [case.name for case in audit.cases if refused.intersection(Identity.of(case))]
            return reject_donors(audit, names, progress)

        def done(audit: Audit) -> None:
            self.session.settings.set(LAST_CASE, "")
            results = AuditResults(audit, request.model_selection, request.is_demo)
            self.show(replace(results, inputs=request.inputs, corrections=search.corrections))
            then()

        if old and (old.inputs, old.corrections) == asked and old.audit.task == search.found.task:
            then()
        else:
            self.queue.add("Auditing each picture", work, done)

    def follow_notes(self) -> None:
        """Look again at just the pictures whose label or outline the user has changed since."""
        notes, last = self.session.notes, self.results

        def is_stale(audit: Audit) -> bool:
            relabelled = edits_changed(audit, notes.notebook().label_edits())
            return relabelled or bool(stale_cases(audit, self._noted(audit.masks)))

        def revise(old: AuditResults, progress: OnProgress) -> AuditResults:
            if edits_changed(old.audit, edits := notes.notebook().label_edits()):
                dataset = old.same_inputs.labels.scan(old.audit.root, least_classes=0)
                audit = with_edits(old.audit, dataset, old.corrections, edits, progress)
                old = replace(old, audit=audit, mending=None, mended_model=None)
            return old.revised(lambda audit: with_masks(audit, self._noted(audit.masks), progress))

        def go_on(stale: bool) -> None:
            if stale or self.queue.job or self.results is not last:  # A job may read older notes.
                self._change("Using the labels and outlines", revise)

        if last:
            self.session.jobs.files.run(partial(is_stale, last.audit), go_on)

    def reject(self, names: Collection[str]) -> None:
        """Exactly these of the donors on show. The mended model's audit lacks the training ones."""
        shown = {case.name for case in self.shown.cases}

        def revise(audit: Audit, progress: OnProgress) -> Audit:
            present = {case.name for case in audit.cases if case.name in names}
            return reject_donors(audit, (audit.rejected - shown) | present, progress)

        self._revise("Choosing other donors", revise)

    def outline_automatically(self, outliner: Outliner, boxes: bool = False) -> None:
        """Outline the pictures that have no mask; with `boxes`, also refine boxes from now on."""

        def revise(audit: Audit, progress: OnProgress) -> Audit:
            refined = boxes or bool(audit.masks.automatic and audit.masks.automatic.boxes)
            masks = replace(audit.masks, automatic=AutomaticMasks(outliner, boxes=refined))
            return with_masks(audit, self._noted(masks), progress)

        self._revise("Outlining", revise)

    def _revise(self, title: str, revise: Callable[[Audit, OnProgress], Audit]) -> None:
        self._change(title, lambda old, progress: old.revised(lambda x: revise(x, progress)))

    def _change(
        self, title: str, change: Callable[[AuditResults, OnProgress], AuditResults]
    ) -> None:
        def work(progress: OnProgress) -> AuditResults | None:
            return self.results and change(self.results, progress)  # As earlier jobs left them.

        self.queue.add(title, work, lambda new: self.show(new, self.shows_mended) if new else None)

    def _rejected_hashes(self) -> set[str]:
        return set(self.session.settings.get(_REJECTED, "").split())

    def _noted(self, masks: MaskSources) -> MaskSources:
        """With the notebook's present outlines and reviews, so not on the window's thread."""
        notebook = self.session.notes.notebook()
        automatic = masks.automatic and replace(masks.automatic, reviews=notebook.reviews())
        return replace(masks, outlines=notebook.outlines(), automatic=automatic)
