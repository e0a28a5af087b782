"""The Kernels tab's controller: the measurements, the draws and the selected feature."""

from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import Any

from PyQt6.QtCore import QObject, pyqtSignal

from core.analysis.importance.evidence import Importance
from core.analysis.importance.held_out import HeldOut, find_held_out
from core.analysis.importance.measuring import measure_importance
from core.analysis.importance.tasks import ByTask, TaskImportance, measure_tasks, with_layer
from core.analysis.patterns.crops import against_rest
from core.base.arrays import Floats
from core.base.progress import OnProgress
from core.model.draws import Draws
from core.model.network import ParameterSet
from core.model.task import Task
from explorer.jobs.long_job import LongJob
from explorer.session.session import Session
from explorer.state.drawn_samples import drawn_samples
from explorer.state.explained import ExplainedPicture
from explorer.state.model_selection import ModelSelection


class ImportanceStudy(QObject):
    """Measures importance. `results` are `model`'s with every feature on, and go when it does."""

    changed = pyqtSignal()
    """The model, the task or the results."""
    switched = pyqtSignal()
    """Which features are off, or the pair of classes."""
    selected = pyqtSignal()
    focused = pyqtSignal()
    draws_changed = pyqtSignal()
    started = pyqtSignal(object)

    def __init__(self, session: Session) -> None:
        super().__init__()
        models, gallery, notes = session.models, session.gallery, session.notes
        self.session, self._gallery = session, gallery
        self._edits = notes.label_edits()
        self.model_selection: ModelSelection = models.current
        """A copy that changes together with the rest, whoever hears of a new model first."""
        self.model, self.task = self.model_selection.whole_model, self._chosen_task()
        self.results: ByTask = {}
        self.draws = Draws()
        self.focus: str | None = None
        """The class that the page on show is about, if it is about one."""
        self.feature = self._most_important()
        self._picked = False
        """Until the user picks a feature, the most important one is selected."""
        self.job: LongJob | None = None
        self.untried = True
        """Whether measuring has yet to be started for this model. After a cancel, the user must."""
        self._folders: list[Path] = []
        models.changed.connect(self._follow_model)
        gallery.corrections.changed.connect(self._start_over)
        gallery.opened.connect(self._try_again)
        notes.changed.connect(self._follow_label_edits)
        notes.load()

    @property
    def current(self) -> TaskImportance:
        return self.results.get(self.task.name, TaskImportance())

    @property
    def parameters(self) -> ParameterSet:
        """The features' own, which can be listed and switched off even if none can be drawn."""
        network = self.model.network
        listed = ParameterSet("", "Last-layer", network.feature_noun, network.feature_count, 1)
        return network.parameter_set() if network.parameter_sets else listed

    @property
    def tests(self) -> list[HeldOut]:
        return [each.test for each in self.results.values() if each.test and each.features]

    @property
    def explained(self) -> ExplainedPicture | None:
        """The current picture, once this model's network has run on it."""
        explained = self.session.explored.explained
        return explained if explained and explained.why.network is self.model.network else None

    @property
    def pair(self) -> tuple[str, str]:
        """The classes that are being explained."""
        task, why = self.task, self.explained and self.explained.why
        if why and (why.task.name, why.task.classes) == (task.name, task.classes):
            return self.model_selection.classes or why.classes
        first = task.classes[0]
        return self.model_selection.classes or (first, task.about(first).classes[1])

    @property
    def sides(self) -> tuple[str, str]:
        """What red and blue stand for. Two classes never swap their colours."""
        red, blue = map(self.task.short_name, self.pair)
        if self.focus and not self.task.fixed_pair:
            rest = "its absence" if self.task.multi_label else "the other classes"
            return self.task.short_name(self.focus), rest
        return red, blue

    @property
    def weights(self) -> Floats:
        """(feature,), for the `sides`."""
        if self.focus and not self.task.fixed_pair:
            return against_rest(self.task, self.focus)
        return self.task.difference(self.pair)[0]

    def focus_on(self, label: str | None) -> None:
        if label != self.focus:
            self.focus = label
            self.focused.emit()

    def classes_of(self, task: Task) -> tuple[str, ...]:
        """Those that have an importance, or will have: a task of 1,000 has pictures of few."""
        if found := self.results.get(task.name, TaskImportance()).features:
            return tuple(each.name for each in found.classes)
        return task.classes if task.split or len(task.classes) == 2 else ()

    def pick(self, feature: int) -> None:
        """As `select`, but the choice stands even if it was the selected one already."""
        self._picked = True
        self.select(feature)

    def propose(self, feature: int) -> None:
        """As `select`, until the user picks one."""
        if not self._picked and feature != self.feature:
            self.feature = feature
            self.selected.emit()

    def select(self, feature: int) -> None:
        if feature != self.feature:
            self._picked = True
            self.feature = feature
            self.selected.emit()

    def set_draws(self, **changes: Any) -> None:
        if (draws := replace(self.draws, **changes)) != self.draws:
            self.draws = draws
            self.draws_changed.emit()

    def switch_off(self, features: frozenset[int] = frozenset()) -> None:
        """Exactly these; all others are on."""
        self.session.models.switch_off(features)

    def toggle(self, features: set[int]) -> None:
        """Switch these off, or on again if all of them are off."""
        off = self.model_selection.switched_off
        self.switch_off(off - features if features <= off else off | features)

    def measure(self, folder: Path | None = None) -> None:
        """Measure the features for every task, preferring the pictures in `folder`."""
        model, draws, name, edits = self.model, self.draws, self.task.name, self._edits
        chosen = list(dict.fromkeys(filter(None, [folder, *self._folders])))
        known = list(filter(None, [self._gallery.folder, *self._gallery.known_folders()]))

        matches = {task.name: self._gallery.corrections.of(task) for task in model.tasks}
        # A task that came with its network has no folder of its own, so the open one may serve.
        opened = [] if self.task.split or not self._gallery.folder else [self._gallery.folder]

        def work(progress: OnProgress) -> ByTask:
            folders = [*chosen, *opened]
            found = measure_tasks(
                model, folders, known, draws, progress, drawn_samples, matches, edits
            )
            sources = {each.test.source for each in found.values() if each.test}
            if folder and str(folder) not in sources:
                # This raises, and says what is wrong with it.
                find_held_out(model, folder, name, matches=matches[name])
            return found

        def accept(found: ByTask) -> None:
            self._folders = chosen
            if folder:
                self._gallery.remember_folder(folder)
            self._take({name: self._keeping_shared(name, each) for name, each in found.items()})

        self.untried = False
        self.start(f"Measuring the {self.parameters.noun}s", work, accept)

    def measure_shared(self, parameters: ParameterSet) -> None:
        """On few pictures and draws, as each runs the layers above again."""
        draws, per_class = replace(self.draws, count=min(self.draws.count, 20)), 2
        model, tests, layer = self.model, self.tests, parameters.name

        def work(progress: OnProgress) -> list[Importance]:
            return measure_importance(
                model, tests, layer=layer, draws=draws, per_class=per_class, progress=progress
            )

        title = f"Measuring the {parameters.plural}"
        self.start(title, work, lambda results: self._take(with_layer(self.results, results)))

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

    def _keeping_shared(self, name: str, new: TaskImportance) -> TaskImportance:
        """Slow results of shared patterns stay while the pictures do. They name their draws."""
        old = self.results.get(name, TaskImportance())
        same = old.test and new.test and old.test.hashes == new.test.hashes
        return replace(new, layers={**old.layers, **new.layers}) if same else new

    def _start_over(self) -> None:
        if self.job:
            self.job.cancel()
        self.untried = True
        self._take({})

    def _follow_label_edits(self) -> None:
        if (edits := self.session.notes.label_edits()) != self._edits:
            self._edits = edits
            self._start_over()

    def _try_again(self) -> None:
        if not (self.task.split or self.current.features):
            self._start_over()

    def _take(self, results: ByTask) -> None:
        self.results = results
        self._announce()

    def _job_ended(self) -> None:
        if self.job and not self.job.running:
            self.job = None
            self._announce()

    def _announce(self) -> None:
        self.feature = self.feature if self._picked else self._most_important()
        self.changed.emit()

    def _most_important(self) -> int:
        found = self.current.features
        return int((found.bits if found else abs(self.task.weights).max(axis=0)).argmax())

    def _chosen_task(self) -> Task:
        return self.model_selection.whole_model.task(self.model_selection.task_name)

    def _follow_model(self) -> None:
        self.model_selection = self.session.models.current
        model, task = self.model_selection.whole_model, self._chosen_task()
        if model is self.model and task is self.task:
            self.switched.emit()
            return
        if model is not self.model:
            if self.job:
                self.job.cancel()
            same = model.network is self.model.network
            kept = [t.name for t in model.tasks if same and t in self.model.tasks]
            self.results = {name: each for name, each in self.results.items() if name in kept}
            self._picked, self._folders = (self._picked, self._folders) if same else (False, [])
            self.untried = True
        self.model, self.task = model, task
        self.focus = self.focus if self.focus in task.classes else None
        self._announce()
