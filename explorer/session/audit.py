"""The audit on show, and the one long job that may be changing it."""

import os
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from PyQt6.QtCore import QObject, pyqtSignal

from core.analysis.audit.cases import Audit
from core.analysis.audit.mending import Mending, mend
from core.analysis.audit.planting import make_demo
from core.analysis.audit.running import reject_donors, run_audit, with_outline
from core.base.progress import OnProgress, Progress
from core.base.text import counted
from core.data.notebook import Notebook
from explorer import bundled
from explorer.jobs.long_job import LongJob
from explorer.session.models import as_saved
from explorer.session.session import Session
from explorer.state.model_selection import ModelSelection

_EXCHANGING = "Exchanging backgrounds"
AUDITING = ("Explaining the pictures", "Taking the objects out", _EXCHANGING)
MENDING = (_EXCHANGING, "Fitting the classifier", "Auditing the mended model", _EXCHANGING)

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
    choice: ModelSelection
    """The model that was audited, which need not be the window's."""
    is_demo: bool = False
    mending: Mending | None = None
    mended_choice: ModelSelection | None = None

    @property
    def title(self) -> str:
        return "The demo" if self.is_demo else self.audit.root.name

    def revised(self, revise: Callable[[Audit], Audit]) -> "AuditResults":
        """Before and after must stay comparable, so a revision goes for both."""
        audit, mending = revise(self.audit), self.mending
        if mending:
            mending = replace(mending, before=audit, after=revise(mending.after))
        return replace(self, audit=audit, mending=mending)


class AuditRun(QObject):
    """A job that fails or is cancelled leaves the results as they were."""

    changed = pyqtSignal()
    started = pyqtSignal(object)
    busy_changed = pyqtSignal()

    def __init__(self, session: Session) -> None:
        super().__init__()
        self.results: AuditResults | None = None
        self.job: LongJob | None = None
        self._shows_mended = False
        self._session = session
        self._waiting: Callable[[], None] | None = None
        self._outlines_changed = False
        self._filed: list[ModelSelection] = []
        session.notes.changed.connect(self._note_changed)
        session.kept_models.saved.connect(self._note_saved)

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
    def shown_choice(self) -> ModelSelection:
        assert self.results
        mended = self.results.mended_choice
        return mended if mended and self.shows_mended else self.results.choice

    def show_mended(self, mended: bool) -> None:
        self._shows_mended = mended
        self.changed.emit()

    def audit_folder(self, folder: Path, choice: ModelSelection, masks: Path | None = None) -> None:
        session, refused = self._session, self._refused()

        def work(progress: OnProgress) -> AuditResults:
            root = _data_set_of(folder.absolute(), choice)
            sources = masks or masks_beside(root)
            audit = _audit(root, choice, sources, session.notes.notebook(), progress)
            names = [case.name for case in audit.cases if case.content_hash in refused]
            return AuditResults(reject_donors(audit, names, progress), choice)

        self._begin_anew("Auditing", work)

    def audit_demo(self) -> None:
        notes = self._session.notes

        def work(progress: OnProgress) -> AuditResults:
            demo = make_demo(bundled.resource_path("variety"), progress=progress)
            choice = ModelSelection(demo.model, "Planted shortcut", demo.model_path)
            audit = _audit(demo.pictures, choice, demo.masks, notes.notebook(), progress)
            return AuditResults(audit, choice, is_demo=True)

        self._begin_anew("Running the demo", work)

    def reject(self, names: Collection[str]) -> None:
        """Reject exactly these donors."""

        def revise(audit: Audit, progress: OnProgress) -> Audit:
            present = [case.name for case in audit.cases if case.name in names]
            return reject_donors(audit, present, progress)

        self._revise("Choosing other donors", revise)

    def mend(self, training_folder: Path | None = None) -> None:
        if (old := self.results) and not self.job:

            def work(progress: OnProgress) -> AuditResults:
                masks = masks_beside(training_folder) if training_folder else None
                mending = mend(old.audit, training_folder, masks, numbered(progress, MENDING))
                return replace(old, mending=mending)

            self.start("Mending", work, self._accept_mended)

    def start(
        self, title: str, work: Callable[[OnProgress], object], done: Callable[..., object]
    ) -> None:
        self.job = self._session.jobs.start(title, work, done)
        self.job.ended.connect(self._ended)
        self.started.emit(self.job)
        self.busy_changed.emit()

    def _begin_anew(self, title: str, work: Callable[[OnProgress], AuditResults]) -> None:
        if self.job:
            self.job.cancel()
            self._waiting = lambda: self._begin_anew(title, work)
        else:
            self.start(title, work, lambda found: self._accept(found, mended=False))

    def _revise(self, title: str, revise: Callable[[Audit, OnProgress], Audit]) -> None:
        if (old := self.results) and not self.job:
            self.start(title, lambda p: old.revised(lambda audit: revise(audit, p)), self._accept)

    def _accept_mended(self, found: AuditResults) -> None:
        assert found.mending
        choice = ModelSelection(found.mending.model, f"{found.choice.name} (mended)")
        choice = choice.with_task(found.audit.task_name)
        if not found.is_demo:
            choice = self._session.kept_models.keep(choice)
        self._accept(replace(found, mended_choice=choice), mended=True)

    def _note_saved(self, filed: ModelSelection) -> None:
        self._filed.append(filed)
        if self.results:
            self.results = self._with_files(self.results)
            self.changed.emit()

    def _with_files(self, found: AuditResults) -> AuditResults:
        """A model may be saved at any time, even while a job is at work on it."""
        for filed in self._filed:
            mended = found.mended_choice and as_saved(found.mended_choice, filed)
            found = replace(found, choice=as_saved(found.choice, filed), mended_choice=mended)
        return found

    def _accept(self, results: AuditResults, mended: bool | None = None) -> None:
        self.results = self._with_files(results)
        self._shows_mended = self._shows_mended if mended is None else mended
        if not results.is_demo:
            self._remember(results.audit)
        self.changed.emit()

    def _remember(self, audit: Audit) -> None:
        elsewhere = self._refused() - {case.content_hash for case in audit.cases}
        here = {audit.case(name).content_hash for name in audit.rejected}
        self._session.settings.set(_REJECTED, " ".join(sorted(elsewhere | here)))
        self._session.gallery.remember_folder(audit.root)

    def _refused(self) -> set[str]:
        return set(self._session.settings.get(_REJECTED, "").split())

    def _ended(self) -> None:
        self.job, waiting, self._waiting = None, self._waiting, None
        self.busy_changed.emit()
        if waiting:
            waiting()
        else:
            self._follow_outlines()

    def _note_changed(self, _content_hash: str) -> None:
        self._outlines_changed = True
        self._follow_outlines()

    def _follow_outlines(self) -> None:
        """An outline drawn in any tab counts at once."""
        if self.job or not self._outlines_changed or not (old := self.results):
            return
        self._outlines_changed, notes = False, self._session.notes

        def redo(stale: bool) -> None:
            if stale and self.job:
                self._outlines_changed = True
            elif stale:
                self._revise("Using the outline", lambda a, p: _redrawn(a, notes.notebook(), p))

        self._session.jobs.files.run(lambda: bool(_stale(old.audit, notes.notebook())), redo)


def model_phrase(choice: ModelSelection) -> str:
    task = f" ({choice.task.name})" if len(choice.model.tasks) > 1 else ""
    off = f", {counted(len(choice.switched_off), 'kernel')} off" if choice.switched_off else ""
    return f"the model “{choice.name}”{task}{off}"


def masks_beside(folder: Path) -> Path | None:
    """A folder called masks, within the data set's or next to it."""
    places = (folder / "masks", folder.parent / "masks")
    return next((place for place in places if os.path.isdir(place)), None)  # noqa: PTH112


def _data_set_of(folder: Path, choice: ModelSelection) -> Path:
    """One class alone has no other class's backgrounds, so its neighbours are audited with it."""
    classes = choice.task.classes
    holds_classes = any(os.path.isdir(folder / label) for label in classes)  # noqa: PTH112
    return folder.parent if folder.name in classes and not holds_classes else folder


def _audit(
    folder: Path,
    choice: ModelSelection,
    masks: Path | None,
    notebook: Notebook,
    progress: OnProgress,
) -> Audit:
    return run_audit(
        folder,
        choice.model,
        task=choice.task_name,
        masks=masks,
        notebook=notebook,
        progress=numbered(progress, AUDITING),
    )


def _stale(audit: Audit, notebook: Notebook) -> list[str]:
    drawn = {digest: entry.outline for digest, entry in notebook.entries().items()}
    used = audit.masks.outlines
    return [c.name for c in audit.cases if drawn.get(c.content_hash) != used.get(c.content_hash)]


def _redrawn(audit: Audit, notebook: Notebook, progress: OnProgress) -> Audit:
    for name in _stale(audit, notebook):
        outline = notebook.entry(audit.case(name).content_hash).outline
        audit = with_outline(audit, name, outline, progress)
    return audit
