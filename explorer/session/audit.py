"""The audit on show, and the one long job that may be changing it."""

import os
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path
from weakref import WeakKeyDictionary

from PyQt6.QtCore import QObject, pyqtSignal

from core.base.progress import OnProgress, Progress
from core.base.text import counted
from core.data.datasets import Dataset
from core.data.notebook import Notebook
from core.imaging.identity import Identity
from core.masks.automatic.masking import AutomaticMasks
from core.masks.automatic.outliner import Outliner
from core.masks.search import MaskPlan
from core.model.matching import Matches, match_folders
from core.model.model import Model
from core.shortcuts.audit.cases import Audit, MaskSources
from core.shortcuts.audit.exchanges import EXCHANGING
from core.shortcuts.audit.mending import Mending, mend_audit
from core.shortcuts.audit.planting import make_demo
from core.shortcuts.audit.running import (
    OUTLINING,
    edits_changed,
    reject_donors,
    run_audit,
    stale_cases,
    with_masks,
)
from explorer import bundled
from explorer.jobs.long_job import LongJob
from explorer.jobs.pool import Jobs
from explorer.session.audit_inputs import AuditInputs, PreparedAudit, masks_beside, prepare_audit
from explorer.session.models import KeptModels, as_saved
from explorer.session.notes import Notes
from explorer.session.preferences import ClassCorrections, suggested_matches
from explorer.state.annotation_sources import ChosenMasks, choose_masks, masks_chosen_for
from explorer.state.model_selection import ModelSelection
from explorer.state.settings import Settings

AUDITING = ("Explaining the pictures", "Taking the objects out", EXCHANGING)
MENDING = (EXCHANGING, "Fitting the classifier", "Auditing the mended model", EXCHANGING)

_LAST_CASE = "audit_picture"
_REJECTED = "rejected_donors"
"""Content hashes, with spaces between: they outlast a move of the folder."""


def numbered(progress: OnProgress, stages: Sequence[str]) -> OnProgress:
    """A stage that is not among those still expected is passed on as it is."""
    reached = 0

    def report(step: Progress) -> None:
        nonlocal reached
        if step.stage in stages[reached:]:
            reached = stages.index(step.stage, reached)
            step = replace(step, stage=f"Step {reached + 1} of {len(stages)}. {step.stage}")
        progress(step)

    return report


@dataclass(frozen=True, eq=False)
class AuditResults:
    audit: Audit
    model_selection: ModelSelection
    """The model that was audited, which need not be the window's."""
    is_demo: bool = False
    mending: Mending | None = None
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
    """Runs, revises and mends audits. A job that fails or is cancelled changes nothing."""

    changed = pyqtSignal()
    started = pyqtSignal(object)
    busy_changed = pyqtSignal()
    folder_audited = pyqtSignal(object)
    prepared = pyqtSignal(object)
    """A `PreparedAudit` to show."""
    matches_wanted = pyqtSignal(object, object)
    """The inputs and the model of an audit that waits for folders to be matched to classes."""

    def __init__(
        self,
        jobs: Jobs,
        notes: Notes,
        kept_models: KeptModels,
        settings: Settings,
        corrections: ClassCorrections,
    ) -> None:
        super().__init__()
        self.results: AuditResults | None = None
        self.job: LongJob | None = None
        self.wanted_case = ""
        """The picture to open on, once, after a restore."""
        self._shows_mended = False
        self._jobs, self._notes = jobs, notes
        self._kept_models, self._settings = kept_models, settings
        self._corrections = corrections
        corrections.changed.connect(self._follow_corrections)
        self._waiting: Callable[[], None] | None = None
        self._outlines_changed = self._outlines_held = False
        self._files: WeakKeyDictionary[Model, tuple[str, Path | None]] = WeakKeyDictionary()
        notes.changed.connect(self._note_changed)
        kept_models.saved.connect(self._note_saved)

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
        mended = self.results.mended_model
        return mended if mended and self.shows_mended else self.results.model_selection

    def note_case(self, name: str) -> None:
        self._settings.set(_LAST_CASE, name)

    def show_mended(self, mended: bool) -> None:
        self._shows_mended = mended
        self.changed.emit()

    def audit_folder(
        self, inputs: AuditInputs, selection: ModelSelection, again: bool = False
    ) -> None:
        """Look at the masks, then audit unless they need a look; `again`, they have had one."""
        matches = self._corrections.of(selection.task)

        def work(progress: OnProgress) -> PreparedAudit:
            root = _data_set_of(inputs.folder.absolute(), selection, matches)
            wanted = _with_chosen_masks(replace(inputs, folder=root), self._settings)
            return prepare_audit(wanted, selection.task, matches, progress)

        def go_on(prepared: PreparedAudit) -> None:
            by_name = not again and not inputs.labels.path
            folders = prepared.dataset.classes if prepared.dataset and by_name else ()
            if suggested_matches(folders, selection.task, matches):
                self.matches_wanted.emit(prepared.inputs, selection)
                return
            waits = not prepared.can_start if again else prepared.needs_a_look
            if waits or (prepared.plan and not again):
                self.prepared.emit(prepared)
            if not waits:
                self.audit_prepared(prepared, selection)

        self._begin_anew("Looking at the masks", work, go_on)

    def look_again(self, inputs: AuditInputs, selection: ModelSelection) -> None:
        """As `audit_folder`, and always wait for the user."""
        work = partial(prepare_audit, inputs, selection.task, self._corrections.of(selection.task))
        self._begin_anew("Looking at the masks", work, self.prepared.emit)

    def audit_prepared(self, prepared: PreparedAudit, selection: ModelSelection) -> None:
        """Automatic outlines carry over to another audit of the same folder."""
        notes, refused, dataset = self._notes, self._rejected_hashes(), prepared.dataset
        assert dataset
        old = self.results.audit if self.results else None
        automatic = old.masks.automatic if old and old.root == dataset.root else None
        matches = self._corrections.of(selection.task)
        self._share_masks(dataset.root, prepared.plan, prepared.inputs.background)

        def work(progress: OnProgress) -> AuditResults:
            notebook = notes.notebook()
            audit = _audit(
                dataset, selection, prepared.plan, notebook, matches, progress, automatic
            )
            names = [case.name for case in audit.cases if refused.intersection(Identity.of(case))]
            audit = reject_donors(audit, names, progress)
            return AuditResults(audit, selection, inputs=prepared.inputs, corrections=matches)

        self._begin_anew("Auditing", work)

    def audit_demo(self) -> None:
        notes = self._notes

        def work(progress: OnProgress) -> AuditResults:
            demo = make_demo(bundled.resource_path("variety"), progress=progress)
            selection = ModelSelection(demo.model, "Planted shortcut", demo.model_path)
            audit = _audit(demo.pictures, selection, demo.masks, notes.notebook(), {}, progress)
            return AuditResults(audit, selection, is_demo=True)

        self._begin_anew("Running the demo", work)

    def restore(self, results: AuditResults, mended: bool) -> None:
        """Show a stored audit, and follow the outlines and matches that have changed since."""
        self.wanted_case = self._settings.get(_LAST_CASE, "")
        self._accept(results, mended)
        self._note_changed("")
        self._follow_corrections()
        self.follow_label_edits()

    def follow_label_edits(self) -> None:
        """Audit again if pictures were relabelled or excluded since. That costs a whole audit."""
        old, notes = self.results, self._notes

        def redo(stale: bool) -> None:
            if stale and old and self.results is old and not self.job:
                self.audit_folder(old.same_inputs, old.model_selection, again=True)

        if old and not old.is_demo:
            self._jobs.files.run(
                lambda: edits_changed(old.audit, notes.notebook().label_edits()), redo
            )

    def reject(self, names: Collection[str]) -> None:
        """Reject exactly these donors."""

        def revise(audit: Audit, progress: OnProgress) -> Audit:
            present = [case.name for case in audit.cases if case.name in names]
            return reject_donors(audit, present, progress)

        self._revise("Choosing other donors", revise)

    def outline_automatically(self, outliner: Outliner, boxes: bool = False) -> None:
        """Outline the pictures that have no mask; with `boxes`, also refine boxes from now on."""
        notes = self._notes

        def revise(audit: Audit, progress: OnProgress) -> Audit:
            refined = boxes or bool(audit.masks.automatic and audit.masks.automatic.boxes)
            masks = replace(audit.masks, automatic=AutomaticMasks(outliner, boxes=refined))
            stages = numbered(progress, (OUTLINING, *AUDITING[1:]))
            return with_masks(audit, _as_noted(masks, notes.notebook()), stages)

        self._revise("Outlining", revise)

    def hold_outlines(self, held: bool) -> None:
        """During a review, so that the audit follows once and not after every decision."""
        self._outlines_held = held
        self._follow_outlines()

    def mend(self, training_folder: Path | None = None) -> None:
        if (old := self.results) and not self.job:

            def work(progress: OnProgress) -> AuditResults:
                masks = masks_beside(training_folder) if training_folder else None
                mending = mend_audit(old.audit, training_folder, masks, numbered(progress, MENDING))
                return replace(old, mending=mending)

            self.start("Mending", work, self._accept_mended)

    def start(
        self, title: str, work: Callable[[OnProgress], object], done: Callable[..., object]
    ) -> None:
        self.job = self._jobs.start(title, work, done)
        self.job.ended.connect(self._ended)
        self.started.emit(self.job)
        self.busy_changed.emit()

    def _begin_anew(
        self,
        title: str,
        work: Callable[[OnProgress], object],
        done: Callable[..., object] | None = None,
    ) -> None:
        """Without `done`, the work's result is the new audit."""
        if self.job:
            self.job.cancel()
            self._waiting = lambda: self._begin_anew(title, work, done)
        else:
            self.start(title, work, done or partial(self._accept, mended=False))

    def _revise(self, title: str, revise: Callable[[Audit, OnProgress], Audit]) -> None:
        if (old := self.results) and not self.job:
            self.start(title, lambda p: old.revised(lambda audit: revise(audit, p)), self._accept)

    def _accept_mended(self, found: AuditResults) -> None:
        assert found.mending
        selection = ModelSelection(found.mending.model, f"{found.model_selection.name} (mended)")
        selection = selection.with_task(found.mending.after.task_name)
        if not found.is_demo:
            selection = self._kept_models.keep(selection)
        self._accept(replace(found, mended_model=selection), mended=True)

    def _note_saved(self, filed: ModelSelection) -> None:
        self._files[filed.whole_model] = filed.name, filed.path
        if self.results:
            self.results = self._with_files(self.results)
            self.changed.emit()

    def _with_files(self, found: AuditResults) -> AuditResults:
        """A model may be saved at any time, even while a job is at work on it."""
        for model, (name, path) in self._files.items():
            filed = ModelSelection(model, name, path)
            mended = found.mended_model and as_saved(found.mended_model, filed)
            found = replace(
                found, model_selection=as_saved(found.model_selection, filed), mended_model=mended
            )
        return found

    def _accept(self, results: AuditResults, mended: bool | None = None) -> None:
        self.results = self._with_files(results)
        self._shows_mended = self._shows_mended if mended is None else mended
        if not results.is_demo:
            self._remember(results.audit)
        else:
            self._share_masks(results.audit.root, results.audit.masks.plan)
        self.changed.emit()

    def _share_masks(
        self, root: Path, plan: MaskPlan | None, background: str | None = None
    ) -> None:
        if plan and not plan.nothing_found:
            choose_masks(self._settings, ChosenMasks(root, plan.source, background))

    def _remember(self, audit: Audit) -> None:
        elsewhere = self._rejected_hashes() - {x for case in audit.cases for x in Identity.of(case)}
        here = {x for name in audit.rejected for x in Identity.of(audit.case(name)) if x}
        self._settings.set(_REJECTED, " ".join(sorted(elsewhere | here)))
        self.folder_audited.emit(audit.root)

    def _rejected_hashes(self) -> set[str]:
        return set(self._settings.get(_REJECTED, "").split())

    def _ended(self) -> None:
        self.job, waiting, self._waiting = None, self._waiting, None
        self.busy_changed.emit()
        if waiting:
            waiting()
        else:
            self._follow_outlines()

    def _follow_corrections(self) -> None:
        old = self.results
        if old and not old.is_demo and self._corrections.of(old.audit.task) != old.corrections:
            self.audit_folder(old.same_inputs, old.model_selection, again=True)

    def _note_changed(self, _content_hash: str) -> None:
        self._outlines_changed = True
        self._follow_outlines()

    def _follow_outlines(self) -> None:
        """An outline drawn in any tab counts at once."""
        if self.job or self._outlines_held or not self._outlines_changed:
            return
        if not (old := self.results):
            return
        self._outlines_changed, notes = False, self._notes

        def noted(audit: Audit) -> MaskSources:
            return _as_noted(audit.masks, notes.notebook())

        def redo(stale: bool) -> None:
            if stale and self.job:
                self._outlines_changed = True
            elif stale:
                self._revise("Using the outlines", lambda a, p: with_masks(a, noted(a), p))

        self._jobs.files.run(lambda: bool(stale_cases(old.audit, noted(old.audit))), redo)


def model_phrase(selection: ModelSelection) -> str:
    """Such as: the model “pets” (breeds), 3 kernels off."""
    model, off = selection.model, len(selection.switched_off)
    task = f" ({selection.task.name})" if len(model.tasks) > 1 else ""
    without = f", {counted(off, model.network.feature_noun)} off" if off else ""
    return f"the model “{selection.name}”{task}{without}"


def _data_set_of(folder: Path, selection: ModelSelection, matches: Matches) -> Path:
    """One class alone has no other class's backgrounds, so its neighbours are audited with it."""
    within = next(os.walk(folder), (folder, [], []))[1]
    own, inner = (
        match_folders(names, selection.task, matches) for names in ([folder.name], within)
    )
    return folder.parent if own and not inner else folder


def _with_chosen_masks(inputs: AuditInputs, settings: Settings) -> AuditInputs:
    chosen = None if inputs.masks else masks_chosen_for(settings, inputs.folder)
    if chosen is None or not os.path.lexists(chosen.source):
        return inputs
    return replace(inputs, masks=chosen.source, background=chosen.background)


def _audit(
    folder: Path | Dataset,
    selection: ModelSelection,
    masks: Path | MaskPlan | None,
    notebook: Notebook,
    matches: Matches,
    progress: OnProgress,
    automatic: AutomaticMasks | None = None,
) -> Audit:
    return run_audit(
        folder,
        selection.model,
        task=selection.task_name,
        masks=masks,
        notebook=notebook,
        matches=matches,
        auto_masks=automatic.outliner if automatic else None,
        refine_boxes=bool(automatic and automatic.boxes),
        progress=numbered(progress, AUDITING),
    )


def _as_noted(masks: MaskSources, notebook: Notebook) -> MaskSources:
    """With the notebook's present outlines and reviews."""
    automatic = masks.automatic and replace(masks.automatic, reviews=notebook.reviews())
    return replace(masks, outlines=notebook.outlines(), automatic=automatic)
