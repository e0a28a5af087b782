"""One step of a tour on show: its model, its scene explained, and words that belong to it."""

from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path

from PyQt6.QtCore import QObject, pyqtSignal

from core.base.errors import HmaxError
from core.model.maps import MAP_LAYERS
from core.tour import Tour, TourStep
from core.tour.captions import Values, explained_values, removal_values
from core.tour.values import ModelMark
from explorer import bundled
from explorer.jobs.worker import Channel, Worker
from explorer.session.composition import Composition, scene_of, written_shares
from explorer.session.models import select_bundled, select_file
from explorer.state.explained import ExplainedPicture, Frame
from explorer.state.model_selection import ModelSelection
from explorer.state.view import IMAGE


@dataclass(frozen=True)
class StepModel:
    model_selection: ModelSelection
    missing: str | None = None
    """The name of the step's own model, when `model_selection` only stands in for it."""


class StepModels:
    """Finds the model of each step. `bind` and `look_for` read files, off the window's thread."""

    def __init__(self) -> None:
        self._bundled: dict[str, ModelSelection] = {}
        self._own: dict[str, ModelSelection] = {}

    def bind(self, step: TourStep, model_selection: ModelSelection) -> TourStep:
        """The step, tied to this model, task and pair."""
        self._load_bundled()
        step = replace(step, task=model_selection.task.name, classes=model_selection.classes)
        for key, each in self._bundled.items():
            if model_selection.model is each.model:
                return replace(step, model=key, own_model=None)
        mark = ModelMark.of(model_selection.name, model_selection.model, model_selection.task_name)
        self._own[mark.fingerprint] = model_selection
        return replace(step, model=None, own_model=mark)

    def look_for(self, tour: Tour, paths: list[Path]) -> None:
        """Find the tour's models among these files."""
        self._load_bundled()
        wanted = {step.own_model.fingerprint for step in tour.steps if step.own_model}
        for path in paths:
            if wanted - self._own.keys():
                with suppress(HmaxError):
                    found = _by_fingerprint(select_file(path))
                    self._own |= {key: found[key] for key in wanted & found.keys()}

    def model_for(self, step: TourStep, open_model: ModelSelection) -> StepModel:
        model_selection = self._model_selection(step, open_model)
        with suppress(HmaxError):
            if model_selection:
                return StepModel(_for_step(model_selection, step))
        name = step.own_model.name if step.own_model else step.model or step.task
        return StepModel(open_model, name or " against ".join(step.classes or ()))

    def _model_selection(self, step: TourStep, open_model: ModelSelection) -> ModelSelection | None:
        if step.model is not None:
            return self._bundled.get(step.model)
        if step.own_model is None:
            return open_model
        wanted = step.own_model.fingerprint
        if wanted not in self._own and (found := _by_fingerprint(open_model).get(wanted)):
            self._own[wanted] = found
        return self._own.get(wanted)

    def _load_bundled(self) -> None:
        self._bundled = self._bundled or {key: select_bundled(key) for key in bundled.MODEL_TITLES}


def _by_fingerprint(model_selection: ModelSelection) -> dict[str, ModelSelection]:
    choices = [
        *(model_selection.with_task(task.name) for task in model_selection.whole_model.tasks),
        model_selection,
    ]
    return {ModelMark.of("", c.model, c.task_name).fingerprint: c for c in choices}


def _for_step(model_selection: ModelSelection, step: TourStep) -> ModelSelection:
    """Raises `UsageError` if the model lacks the step's task or classes."""
    if step.own_model is None and step.task not in (None, model_selection.task.name):
        model_selection = model_selection.with_task(model_selection.model.task(step.task).name)
    if step.classes is not None:
        model_selection.task.checked_pair(step.classes)
    return (
        model_selection
        if model_selection.classes == step.classes
        else replace(model_selection, classes=step.classes)
    )


@dataclass(frozen=True)
class ShownStep:
    step: TourStep
    model: StepModel
    index: int
    count: int

    @property
    def staging(self) -> object:
        """All but the words."""
        return self.index, self.step.scene, self.step.layer, self.step.rule, self.model


class StepPlayer(QObject):
    """Shows a step. `current` changes when the picture does, not when a step is asked for."""

    changed = pyqtSignal()

    def __init__(self, composition: Composition, worker: Worker) -> None:
        super().__init__()
        self.composition = composition
        self.inspection = self.composition.inspection
        self.current: ShownStep | None = None
        self.values: Values = {}
        self.edited = False
        """Whether the speaker changed the scene or the rule, and so what the words are about."""
        self._asked: ShownStep | None = None
        self._outdated: ExplainedPicture | None = None
        self._map_layer = "pixels"
        self._experiment: tuple[object, str] | None = None
        self._removal_values: Values = {}
        self._channel = Channel(worker, self)
        for signal in (self.inspection.changed, self.inspection.moved, self.composition.changed):
            signal.connect(self._follow)

    def show(self, current: ShownStep | None) -> None:
        """The speaker's edits stay if only the words have changed."""
        before, self._asked = self._asked, current
        if current and not (before and before.staging == current.staging):
            self.reset()
        elif current != before:
            self._follow()

    def reset(self) -> None:
        """Show the step as it was made."""
        if current := self._asked:
            step, self._outdated = current.step, self.inspection.explained
            self._map_layer = step.layer if step.layer in MAP_LAYERS else "pixels"
            self.composition.load(step.scene)
            self.composition.use_model(current.model.model_selection)
            self.inspection.set_view(layer=shown_layer(step), rule=step.rule)

    def toggle_map(self) -> None:
        layer = self.inspection.view.layer
        if layer != IMAGE:
            self._map_layer = layer
        self.inspection.set_view(layer=self._map_layer if layer == IMAGE else IMAGE)

    def _follow(self) -> None:
        explained, current = self.inspection.explained, self._asked
        if current and explained and explained is self._outdated:
            if not self._newest_is_live():
                return  # The earlier step is still on show, and keeps its words.
            explained = None
        self.current, self.edited = (
            current,
            current is not None and self._is_edited(current.step, explained),
        )
        self._run_experiments(
            explained if current else None, current.step.caption if current else ""
        )
        known = (
            explained_values(scene_of(explained), explained.why, written_shares(explained))
            if explained
            else {}
        )
        self.values = known | self._removal_values
        self.changed.emit()

    def _newest_is_live(self) -> bool:
        source = self.inspection.source
        return isinstance(source, Frame) and self.inspection.live_pixels is source.pixels

    def _is_edited(self, step: TourStep, explained: ExplainedPicture | None) -> bool:
        trailing = explained and (
            scene_of(explained) != step.scene or explained.why.rule != step.rule
        )
        return bool(trailing) or self.composition.scene != step.scene

    def _run_experiments(self, explained: ExplainedPicture | None, caption: str) -> None:
        """Only for a scene at rest, so as not to slow a drag."""
        at_rest = not self.composition.dragging and self.inspection.live_pixels is None
        experiment = (
            (explained.why, caption) if explained and at_rest and "_without" in caption else None
        )
        if experiment != self._experiment:
            self._experiment, self._removal_values = experiment, {}
            self._channel.cancel()
            if explained and experiment:
                model, why, scene = (
                    explained.request.model_selection.model,
                    explained.why,
                    scene_of(explained),
                )
                self._channel.request(lambda: removal_values(caption, scene, model, why), self._add)

    def _add(self, values: Values) -> None:
        self._removal_values = values
        self._follow()


def shown_layer(step: TourStep) -> str:
    """C2 has no places of its own; S2 shows where its values came from."""
    return step.layer if step.layer in (IMAGE, *MAP_LAYERS) else "s2"
