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
from core.tour.captions import Values, live_values
from explorer import bundled
from explorer.jobs.worker import Channel
from explorer.session.composition import Composition, scene_of, written_shares
from explorer.session.models import RECENT_MODELS, select_bundled, select_file
from explorer.session.session import Session
from explorer.state.explained import ExplainedPicture, Frame
from explorer.state.model_selection import ModelSelection
from explorer.state.view import ALL, IMAGE, View, map_hints, nearest_map


class StepModels:
    """Finds the model of each step. `bind` and `look_for` read files, off the window's thread."""

    def __init__(self) -> None:
        self._known: dict[str, ModelSelection] = {}
        """Bundled models by their keys, and the user's by their fingerprints."""

    def bind(self, step: TourStep, selection: ModelSelection) -> TourStep:
        """The step, tied to this model, task and pair."""
        step = replace(step, task=selection.task.name, classes=selection.classes)
        if lacking(step, network := selection.model.network):
            view = step_view(step, network)
            step = replace(step, layer=view.layer, rule=view.rule)
        for key in bundled.MODEL_TITLES:
            if selection.model is bundled.load_model(key):
                return replace(step, model=key, own_model=None)
        mark = ModelMark.of(selection.name, selection.model, selection.task_name)
        self._known[mark.fingerprint] = selection
        return replace(step, model=None, own_model=mark)

    def look_for(self, tour: Tour, paths: list[Path]) -> None:
        """Find the tour's models among the bundled ones and these files."""
        self._known |= {key: select_bundled(key) for key in bundled.MODEL_TITLES}
        wanted = {step.own_model.fingerprint for step in tour.steps if step.own_model}
        for path in paths:
            if missing := wanted - self._known.keys():
                with suppress(HmaxError):
                    self._learn(select_file(path), missing)

    def model_for(self, step: TourStep, open_model: ModelSelection) -> ModelSelection | None:
        """None if it is not to be found, or lacks the step's task or classes."""
        key = step.own_model.fingerprint if step.own_model else step.model
        if step.own_model and key not in self._known:
            self._learn(open_model, {step.own_model.fingerprint})
        selection = open_model if key is None else self._known.get(key)
        if selection is None:
            return None
        try:
            if step.own_model is None and step.task not in (None, selection.task.name):
                selection = selection.with_task(selection.model.task(step.task).name)
            if step.classes is not None:
                selection.task.checked_pair(step.classes)
        except HmaxError:
            return None
        same = selection.classes == step.classes
        return selection if same else replace(selection, classes=step.classes)

    def _learn(self, selection: ModelSelection, wanted: set[str]) -> None:
        tasks = (selection.with_task(task.name) for task in selection.whole_model.tasks)
        for each in (*tasks, selection):
            if (key := ModelMark.of("", each.model, each.task_name).fingerprint) in wanted:
                self._known[key] = each


@dataclass(frozen=True)
class ShownStep:
    step: TourStep
    index: int
    count: int
    model: ModelSelection
    missing: str | None
    """The name of the step's own model, when `model` only stands in for it."""

    @property
    def setup(self) -> object:
        """All but the words."""
        return self.index, self.step.scene, self.step.layer, self.step.rule, self.model

    @property
    def view(self) -> View:
        return step_view(self.step, self.model.model.network)


class StepPlayer(QObject):
    """Shows a step. `current` changes when the picture does, not when a step is asked for."""

    changed = pyqtSignal()

    def __init__(self, session: Session, models: StepModels) -> None:
        super().__init__()
        self._session, self._models = session, models
        self.composition = Composition(session)
        self.inspection = self.composition.inspection
        self.current: ShownStep | None = None
        self.values: Values = {}
        self.edited = False
        """Whether the speaker changed the scene or the rule, and so what the words are about."""
        self.other_model: ModelSelection | None = None
        """The model whose answer is on show, if that is not the step's own."""
        self._asked: ShownStep | None = None
        self._outdated: ExplainedPicture | None = None
        self._map_layer = PIXELS
        self._unreadable: set[Path] = set()
        self._switching = Channel(session.jobs.files, self)
        for each in (self.inspection.changed, self.composition.changed, self.composition.measured):
            each.connect(self._follow)

    def show(self, tour: Tour, index: int) -> None:
        """The speaker's edits stay if only the words have changed."""
        before, self._asked = self._asked, self._shown(tour, index) if tour.steps else None
        if self._asked and not (before and before.setup == self._asked.setup):
            self.reset()
        else:
            self._follow()

    def _shown(self, tour: Tour, index: int) -> ShownStep:
        step, open_model = tour.steps[index], self._session.models.current
        if model := self._models.model_for(step, open_model):
            return ShownStep(step, index, len(tour.steps), model, None)
        name = step.own_model.name if step.own_model else step.model or step.task
        name = name or " against ".join(step.classes or ())
        return ShownStep(step, index, len(tour.steps), open_model, name)

    def reset(self) -> None:
        """Show the step as it was made."""
        if current := self._asked:
            view, self._outdated = current.view, self.inspection.explained
            self._map_layer = view.layer if view.layer == current.step.layer != IMAGE else PIXELS
            self._switching.cancel()
            self.composition.use_model(current.model)
            self.composition.load(current.step.scene)
            self.inspection.set_view(layer=view.layer, rule=view.rule)

    def next_model(self) -> ModelSelection | Path | None:
        """From the step's own, through the speaker's and the default, and back."""
        if self._asked is None:
            return None
        session = self._session
        models: dict[object, ModelSelection | Path] = {}
        for each in (self._asked.model, session.models.current, *session.kept_models.unsaved):
            models.setdefault(_identity(each), each)
        for path in (*session.settings.recent(RECENT_MODELS), bundled.model_path()):
            if path not in self._unreadable:
                models.setdefault(path, path)
        keys, shown = list(models), _identity(self.composition.model_selection)
        place = keys.index(shown) + 1 if shown in models else 0
        return models[keys[place % len(keys)]] if len(keys) > 1 else None

    def switch_model(self) -> None:
        """Show the scene as it stands under the next model, until the step changes or is reset."""
        following = self.next_model()

        def pass_over(error: Exception) -> None:
            """A file that has gone must not hold up a talk. The message waits in the window."""
            self._session.messages.fail(error)
            if isinstance(following, Path):
                self._unreadable.add(following)
                self.changed.emit()
                self.switch_model()

        if following and self._asked:
            work = partial(_in_colours_of, self._asked.model, following, self.composition.scene)
            self._switching.request(work, self.composition.use_model, pass_over)

    def toggle_map(self) -> None:
        layer = self.inspection.view.layer
        if layer != IMAGE:
            self._map_layer = layer
        self.inspection.set_view(layer=self._map_layer if layer == IMAGE else IMAGE)

    def _follow(self) -> None:
        inspection, current = self.inspection, self._asked
        explained, source = inspection.explained, inspection.source
        if current and explained and explained is self._outdated:
            if not (isinstance(source, Frame) and inspection.live_pixels is source.pixels):
                return  # The earlier step is still on show, and keeps its words.
            explained = None
        self.current, self.values = current, {}
        shown = (explained.request if explained else inspection).model_selection
        own = current.model if current else shown
        self.other_model = None if shown.whole_model is own.whole_model else shown
        self.edited = current is not None and self._is_edited(current, explained)
        if explained:
            scene, shares = scene_of(explained), written_shares(explained)
            self.values = live_values(scene, explained.why, shares, self.composition.removals)
        self.changed.emit()

    def _is_edited(self, current: ShownStep, explained: ExplainedPicture | None) -> bool:
        made = current.step.scene, current.view.rule
        if explained and (scene_of(explained), explained.request.view.rule) != made:
            return True
        return self.composition.scene != current.step.scene


def _identity(model: ModelSelection) -> object:
    return model.path or id(model.whole_model)


def _in_colours_of(
    own: ModelSelection, other: ModelSelection | Path, scene: Scene
) -> ModelSelection:
    """The other model, with its nearest classes to the step's as red and blue."""
    other = select_file(other) if isinstance(other, Path) else other
    pair = own.classes or own.task.fixed_pair
    if other.classes or pair is None or other.whole_model is own.whole_model:
        return other
    image = network_input(render_scene(scene), other.model.network.input)
    return replace(other, classes=nearest_pair(pair, other.model.predict(image, other.task_name)))


def step_view(step: TourStep, network: Network) -> View:
    """The nearest that the network offers. Features are shown where their values came from."""
    known = any(layer.name == step.layer for layer in network.layers)
    layer = nearest_map(network, step.layer) if known else step.layer
    return View(PIXELS if layer == ALL else layer, step.rule).fitted(network)


def lacking(step: TourStep, network: Network) -> list[str]:
    """What the step asks for and the network does not have, such as "rule “x”"."""
    has_layer = step.layer in (IMAGE, PIXELS, *(layer.name for layer in network.layers))
    has_rule = step.rule in map_hints(network) or not network.rules
    wanted = (("layer", step.layer, has_layer), ("rule", step.rule, has_rule))
    return [f"{noun} “{name[:24]}”" for noun, name, there in wanted if not there]
