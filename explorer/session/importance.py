"""What the tab's pages share: the measurements, the draws and the selected kernel."""

from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import Any

from PyQt6.QtCore import QObject, pyqtSignal

from core.analysis.importance.evidence import Importance
from core.analysis.importance.held_out import HeldOut, find_held_out
from core.analysis.importance.measuring import measure_importance
from core.base.progress import OnProgress
from core.model.draws import Draws
from core.model.task import Task
from explorer.jobs.long_job import LongJob
from explorer.session.session import Session
from explorer.state.explained import ExplainedPicture
from explorer.state.importance import TaskImportances, measure_tasks, with_s1
from explorer.state.model_selection import ModelSelection


class ImportanceStudy(QObject):
    """`findings` are those of `model` with every kernel on, and go when the model does."""

    changed = pyqtSignal()
    """The model, the task or the findings."""
    switched = pyqtSignal()
    """Which kernels are off, or the pair of classes."""
    selected = pyqtSignal()
    draws_changed = pyqtSignal()
    started = pyqtSignal(object)

    def __init__(self, session: Session) -> None:
        super().__init__()
        self.session = session
        self.choice: ModelSelection = session.models.current
        """A copy that changes together with the rest, whoever hears of a new model first."""
        self.model, self.task = self.choice.whole_model, self._chosen_task()
        self.findings: dict[str, TaskImportances] = {}
        self.draws = Draws()
        self.kernel = self._leader()
        self._picked = False
        """Until the user picks a kernel, the most important one is selected."""
        self.job: LongJob | None = None
        self.untried = True
        """Whether measuring has yet to be started for this model. After a cancel, the user must."""
        self._folders: list[Path] = []
        session.models.changed.connect(self._follow_choice)

    @property
    def current(self) -> TaskImportances:
        return self.findings.get(self.task.name, TaskImportances())

    @property
    def tests(self) -> list[HeldOut]:
        return [each.test for each in self.findings.values() if each.test and each.s2]

    @property
    def shown(self) -> ExplainedPicture | None:
        """The current picture, once this model's network has run on it."""
        shown = self.session.explored.explained
        return shown if shown and shown.why.activations.network is self.model.network else None

    def pick(self, kernel: int) -> None:
        """As `select`, but the choice stands even if it was the selected one already."""
        self._picked = True
        self.select(kernel)

    def select(self, kernel: int) -> None:
        if kernel != self.kernel:
            self._picked = True
            self.kernel = kernel
            self.selected.emit()

    def set_draws(self, **changes: Any) -> None:
        if (draws := replace(self.draws, **changes)) != self.draws:
            self.draws = draws
            self.draws_changed.emit()

    def toggle(self, kernels: set[int]) -> None:
        """Switch these off, or on again if all of them are off."""
        off = self.choice.switched_off
        self.session.models.switch_off(off - kernels if kernels <= off else off | kernels)

    def measure(self, folder: Path | None = None) -> None:
        """Measure the S2 kernels for every task, preferring the pictures in `folder`."""
        model, draws, name = self.model, self.draws, self.task.name
        chosen = list(dict.fromkeys(filter(None, [folder, *self._folders])))
        known = list(
            filter(None, [self.session.gallery.folder, *self.session.gallery.known_folders()])
        )

        def work(progress: OnProgress) -> dict[str, TaskImportances]:
            found = measure_tasks(model, chosen, known, draws, progress)
            sources = {each.test.source for each in found.values() if each.test}
            if folder and str(folder) not in sources:
                find_held_out(model, folder, name)  # This raises, and says what is wrong with it.
            return found

        def accept(found: dict[str, TaskImportances]) -> None:
            self._folders = chosen
            if folder:
                self.session.gallery.remember_folder(folder)
            self._take({name: self._keeping_s1(name, each) for name, each in found.items()})

        self.untried = False
        self.start("Measuring the kernels", work, accept)

    def measure_s1(self, draws: Draws, per_class: int) -> None:
        model, tests = self.model, self.tests

        def work(progress: OnProgress) -> list[Importance]:
            return measure_importance(
                model, tests, layer="s1", draws=draws, per_class=per_class, progress=progress
            )

        self.start(
            "Measuring the S1 filters", work, lambda s1: self._take(with_s1(self.findings, s1))
        )

    def start(
        self, title: str, work: Callable[[OnProgress], Any], done: Callable[[Any], None]
    ) -> None:
        """One job at a time: a new one cancels the old."""
        if self.job:
            self.job.cancel()
        self.job = self.session.jobs.start(title, work, done)
        self.job.ended.connect(self._job_ended)
        self.started.emit(self.job)
        self.changed.emit()

    def _keeping_s1(self, name: str, new: TaskImportances) -> TaskImportances:
        """The slow S1 result stays while the pictures do. It names its own draws."""
        old = self.findings.get(name, TaskImportances())
        same = old.test and new.test and old.test.hashes == new.test.hashes
        return replace(new, s1=old.s1) if same else new

    def _take(self, findings: dict[str, TaskImportances]) -> None:
        self.findings = findings
        self._announce()

    def _job_ended(self) -> None:
        if self.job and not self.job.running:
            self.job = None
            self._announce()

    def _announce(self) -> None:
        self.kernel = self.kernel if self._picked else self._leader()
        self.changed.emit()

    def _leader(self) -> int:
        found = self.current.s2
        return int((found.bits if found else abs(self.task.weights).max(axis=0)).argmax())

    def _chosen_task(self) -> Task:
        return self.choice.whole_model.task(self.choice.task_name)

    def _follow_choice(self) -> None:
        self.choice = self.session.models.current
        model, task = self.choice.whole_model, self._chosen_task()
        if model is self.model and task is self.task:
            self.switched.emit()
            return
        if model is not self.model:
            if self.job:
                self.job.cancel()
            same = model.network is self.model.network
            kept = [t.name for t in model.tasks if same and t in self.model.tasks]
            self.findings = {name: each for name, each in self.findings.items() if name in kept}
            self._picked, self._folders = (self._picked, self._folders) if same else (False, [])
            self.untried = True
        self.model, self.task = model, task
        self._announce()
