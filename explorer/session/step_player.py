"""One step of a tour on show: its model, its scene explained, and words that belong to it."""

from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

from PyQt6.QtCore import QObject, pyqtSignal

from core.base.errors import HmaxError
from core.imaging.pictures import network_input
from core.model.network import PIXELS, Network
from core.model.pairs import nearest_pair
from core.scene import Scene, render_scene
from core.scene.values import ModelMark
from core.tour import Tour, TourStep
from core.tour.captions import Values, explained_values, removal_values
from explorer import bundled
from explorer.jobs.worker import Channel, Worker
from explorer.session.composition import Composition, scene_of, written_shares
from explorer.session.models import select_bundled, select_file
from explorer.state.explained import ExplainedPicture, Frame
from explorer.state.model_selection import ModelSelection
from explorer.state.view import ALL, IMAGE, View, map_hints, nearest_map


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

    def bind(self, step: TourStep, selection: ModelSelection) -> TourStep:
        """The step, tied to this model, task and pair."""
        self._load_bundled()
        step = replace(step, task=selection.task.name, classes=selection.classes)
        if _lacking(step, network := selection.model.network):
            view = step_view(step, network)
            step = replace(step, layer=view.layer, rule=view.rule)
        for key, each in self._bundled.items():
            if selection.model is each.model:
                return replace(step, model=key, own_model=None)
        mark = ModelMark.of(selection.name, selection.model, selection.task_name)
        self._own[mark.fingerprint] = selection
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
        selection = self._model_selection(step, open_model)
        with suppress(HmaxError):
            if selection:
                return StepModel(_for_step(selection, step))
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


def _by_fingerprint(selection: ModelSelection) -> dict[str, ModelSelection]:
    choices = [*(selection.with_task(task.name) for task in selection.whole_model.tasks), selection]
    return {ModelMark.of("", c.model, c.task_name).fingerprint: c for c in choices}


def _for_step(selection: ModelSelection, step: TourStep) -> ModelSelection:
    """Raises `UsageError` if the model lacks the step's task or classes."""
    if step.own_model is None and step.task not in (None, selection.task.name):
        selection = selection.with_task(selection.model.task(step.task).name)
    if step.classes is not None:
        selection.task.checked_pair(step.classes)
    return (
        selection if selection.classes == step.classes else replace(selection, classes=step.classes)
    )


@dataclass(frozen=True)
class ShownStep:
    step: TourStep
    model: StepModel
    index: int
    count: int

    @property
    def setup(self) -> object:
        """All but the words."""
        return self.index, self.step.scene, self.step.layer, self.step.rule, self.model

    @property
    def view(self) -> View:
        return step_view(self.step, self.model.model_selection.model.network)

    @property
    def lacking(self) -> list[str]:
        """What the step asks for and its model does not have, such as "rule “x”"."""
        return _lacking(self.step, self.model.model_selection.model.network)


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
        self.model_selection = self.inspection.model_selection
        """As it was asked for, without the pair of classes that a scene holds on to."""
        self.other_model: ModelSelection | None = None
        """The model whose answer is on show, if that is not the step's own."""
        self._asked: ShownStep | None = None
        self._outdated: ExplainedPicture | None = None
        self._map_layer = PIXELS
        self._scored: tuple[object, str] | None = None
        self._removal_values: Values = {}
        self._channel, self._pairing = Channel(worker, self), Channel(worker, self)
        for signal in (self.inspection.changed, self.inspection.moved, self.composition.changed):
            signal.connect(self._follow)

    def show(self, current: ShownStep | None) -> None:
        """The speaker's edits stay if only the words have changed."""
        before, self._asked = self._asked, current
        if current and not (before and before.setup == current.setup):
            self.reset()
        elif current != before:
            self._follow()

    def reset(self) -> None:
        """Show the step as it was made."""
        if current := self._asked:
            view, self._outdated = current.view, self.inspection.explained
            self._map_layer = view.layer if view.layer == current.step.layer != IMAGE else PIXELS
            self.use_model(current.model.model_selection)
            self.composition.load(current.step.scene)
            self.inspection.set_view(layer=view.layer, rule=view.rule)

    def use_model(self, selection: ModelSelection) -> None:
        """Show the scene as it stands under this model, until the step changes or is reset."""
        self._pairing.cancel()
        self.model_selection = selection
        self.composition.use_model(selection)

    def switch_to(self, selection: ModelSelection) -> None:
        """As `use_model`, with the step's classes in their colours, if the model has the like."""
        own = self._asked.model.model_selection if self._asked else selection
        pair = own.classes or own.task.fixed_pair
        if selection.classes or pair is None or selection.whole_model is own.whole_model:
            self.use_model(selection)
        else:
            work = partial(_with_nearest_pair, selection, pair, self.composition.scene)
            self._pairing.request(work, self.use_model)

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
        self.current, self.values = current, {}
        shown = (explained.request if explained else self.inspection).model_selection
        own = current.model.model_selection if current else shown
        self.other_model = None if shown.whole_model is own.whole_model else shown
        self.edited = current is not None and self._is_edited(current, explained)
        self._score_removals(
            explained if current else None, current.step.caption if current else ""
        )
        if explained:
            shares = written_shares(explained)
            self.values = explained_values(scene_of(explained), explained.why, shares)
        self.values |= self._removal_values
        self.changed.emit()

    def _newest_is_live(self) -> bool:
        source = self.inspection.source
        return isinstance(source, Frame) and self.inspection.live_pixels is source.pixels

    def _is_edited(self, current: ShownStep, explained: ExplainedPicture | None) -> bool:
        made = current.step.scene, current.view.rule
        trailing = (
            explained is not None and (scene_of(explained), explained.request.view.rule) != made
        )
        return trailing or self.composition.scene != current.step.scene

    def _score_removals(self, explained: ExplainedPicture | None, caption: str) -> None:
        """Only for a scene at rest, so as not to slow a drag."""
        at_rest = not self.composition.dragging and self.inspection.live_pixels is None
        wanted = explained if at_rest and "_without" in caption else None
        if (subject := (wanted.why, caption) if wanted else None) != self._scored:
            self._scored, self._removal_values = subject, {}
            self._channel.cancel()
            if wanted:
                model, scene = wanted.request.model_selection.model, scene_of(wanted)
                work = partial(removal_values, caption, scene, model, wanted.why)
                self._channel.request(work, self._add)

    def _add(self, values: Values) -> None:
        self._removal_values = values
        self._follow()


def _with_nearest_pair(
    selection: ModelSelection, pair: tuple[str, str], scene: Scene
) -> ModelSelection:
    network = selection.model.network
    features = network.features(network_input(render_scene(scene), network.input))
    return replace(selection, classes=nearest_pair(pair, selection.task.verdict(features)))


def step_view(step: TourStep, network: Network) -> View:
    """The nearest that the network offers. Features are shown where their values came from."""
    known = any(layer.name == step.layer for layer in network.layers)
    layer = nearest_map(network, step.layer) if known else step.layer
    return View(PIXELS if layer == ALL else layer, step.rule).fitted(network)


def _lacking(step: TourStep, network: Network) -> list[str]:
    has_layer = step.layer in (IMAGE, PIXELS, *(layer.name for layer in network.layers))
    has_rule = step.rule in map_hints(network) or not network.rules
    wanted = (("layer", step.layer, has_layer), ("rule", step.rule, has_rule))
    return [f"{noun} “{name[:24]}”" for noun, name, there in wanted if not there]
