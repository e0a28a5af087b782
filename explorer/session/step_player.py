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
from explorer.jobs.worker import Channel
from explorer.session.composition import Composition, scene_of, written_shares
from explorer.session.models import select_bundled, select_file
from explorer.session.session import Session
from explorer.state.explained import ExplainedPicture, Frame
from explorer.state.model_selection import ModelSelection
from explorer.state.view import IMAGE


@dataclass(frozen=True)
class StepModel:
    choice: ModelSelection
    missing: str | None = None
    """The name of the step's own model, when `choice` only stands in for it."""


class StepModels:
    """`bind` and `look_for` read files, so they belong off the window's thread."""

    def __init__(self) -> None:
        self._bundled: dict[str, ModelSelection] = {}
        self._own: dict[str, ModelSelection] = {}

    def bind(self, step: TourStep, choice: ModelSelection) -> TourStep:
        """The step, tied to this model, task and pair."""
        self._load_bundled()
        step = replace(step, task=choice.task.name, classes=choice.classes)
        for key, each in self._bundled.items():
            if choice.model is each.model:
                return replace(step, model=key, own_model=None)
        mark = ModelMark.of(choice.name, choice.model, choice.task_name)
        self._own[mark.fingerprint] = choice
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

    def model_for(self, step: TourStep, open_choice: ModelSelection) -> StepModel:
        choice = self._choice(step, open_choice)
        with suppress(HmaxError):
            if choice:
                return StepModel(_for_step(choice, step))
        name = step.own_model.name if step.own_model else step.model or step.task
        return StepModel(open_choice, name or " against ".join(step.classes or ()))

    def _choice(self, step: TourStep, open_choice: ModelSelection) -> ModelSelection | None:
        if step.model is not None:
            return self._bundled.get(step.model)
        if step.own_model is None:
            return open_choice
        wanted = step.own_model.fingerprint
        if wanted not in self._own and (found := _by_fingerprint(open_choice).get(wanted)):
            self._own[wanted] = found
        return self._own.get(wanted)

    def _load_bundled(self) -> None:
        self._bundled = self._bundled or {key: select_bundled(key) for key in bundled.MODEL_TITLES}


def _by_fingerprint(choice: ModelSelection) -> dict[str, ModelSelection]:
    choices = [*(choice.with_task(task.name) for task in choice.whole_model.tasks), choice]
    return {ModelMark.of("", c.model, c.task_name).fingerprint: c for c in choices}


def _for_step(choice: ModelSelection, step: TourStep) -> ModelSelection:
    """Raises `UsageError` if the model lacks the step's task or classes."""
    if step.own_model is None and step.task not in (None, choice.task.name):
        choice = choice.with_task(choice.model.task(step.task).name)
    if step.classes is not None:
        choice.task.checked_pair(step.classes)
    return choice if choice.classes == step.classes else replace(choice, classes=step.classes)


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
    """`current` changes when the picture does, not when a step is asked for."""

    changed = pyqtSignal()

    def __init__(self, session: Session) -> None:
        super().__init__()
        self.composition = Composition(session)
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
        self._channel = Channel(session.jobs.details, self)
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
            self.composition.use_choice(current.model.choice)
            self.inspection.set_view(layer=shown_layer(step), rule=step.rule)

    def toggle_map(self) -> None:
        layer = self.inspection.view.layer
        if layer != IMAGE:
            self._map_layer = layer
        self.inspection.set_view(layer=self._map_layer if layer == IMAGE else IMAGE)

    def _follow(self) -> None:
        shown, current = self.inspection.explained, self._asked
        if current and shown and shown is self._outdated:
            if not self._newest_is_live():
                return  # The earlier step is still on show, and keeps its words.
            shown = None
        self.current, self.edited = (
            current,
            current is not None and self._is_edited(current.step, shown),
        )
        self._run_experiments(shown if current else None, current.step.caption if current else "")
        known = explained_values(scene_of(shown), shown.why, written_shares(shown)) if shown else {}
        self.values = known | self._removal_values
        self.changed.emit()

    def _newest_is_live(self) -> bool:
        source = self.inspection.source
        return isinstance(source, Frame) and self.inspection.live_pixels is source.pixels

    def _is_edited(self, step: TourStep, shown: ExplainedPicture | None) -> bool:
        trailing = shown and (scene_of(shown) != step.scene or shown.why.rule != step.rule)
        return bool(trailing) or self.composition.scene != step.scene

    def _run_experiments(self, shown: ExplainedPicture | None, caption: str) -> None:
        """Only for a scene at rest, so as not to slow a drag."""
        at_rest = not self.composition.dragging and self.inspection.live_pixels is None
        experiment = (shown.why, caption) if shown and at_rest and "_without" in caption else None
        if experiment != self._experiment:
            self._experiment, self._removal_values = experiment, {}
            self._channel.cancel()
            if shown and experiment:
                model, why, scene = shown.request.model_selection.model, shown.why, scene_of(shown)
                self._channel.request(lambda: removal_values(caption, scene, model, why), self._add)

    def _add(self, values: Values) -> None:
        self._removal_values = values
        self._follow()


def shown_layer(step: TourStep) -> str:
    """C2 has no places of its own; S2 shows where its values came from."""
    return step.layer if step.layer in (IMAGE, *MAP_LAYERS) else "s2"
