"""One step of a tour on show: its scene, explained, with words that belong to that scene."""

from dataclasses import dataclass

from PyQt6.QtCore import QObject, pyqtSignal

from core.maps import MAP_LAYERS
from core.tour import TourStep
from core.tour.captions import Values, explained_values, removal_values
from explorer.jobs.worker import Channel
from explorer.session.composition import Composition, scene_of, written_shares
from explorer.session.session import Session
from explorer.session.step_models import Teller
from explorer.state.shown import Frame, Shown
from explorer.state.view import IMAGE


@dataclass(frozen=True)
class Told:
    step: TourStep
    teller: Teller
    index: int
    count: int

    @property
    def staging(self) -> object:
        """All but the words."""
        return self.index, self.step.scene, self.step.layer, self.step.rule, self.teller


class Telling(QObject):
    """`told` changes when the picture does, not when a step is asked for."""

    changed = pyqtSignal()

    def __init__(self, session: Session) -> None:
        super().__init__()
        self.composition = Composition(session)
        self.inspection = self.composition.inspection
        self.told: Told | None = None
        self.values: Values = {}
        self.edited = False
        """Whether the speaker changed the scene or the rule, and so what the words are about."""
        self._asked: Told | None = None
        self._outdated: Shown | None = None
        self._map_layer = "pixels"
        self._experiment: tuple[object, str] | None = None
        self._findings: Values = {}
        self._channel = Channel(session.jobs.details, self)
        for signal in (self.inspection.changed, self.inspection.moved, self.composition.changed):
            signal.connect(self._follow)

    def tell(self, told: Told | None) -> None:
        """The speaker's edits stay if only the words have changed."""
        before, self._asked = self._asked, told
        if told and not (before and before.staging == told.staging):
            self.reset()
        elif told != before:
            self._follow()

    def reset(self) -> None:
        """Show the step as it was made."""
        if told := self._asked:
            step, self._outdated = told.step, self.inspection.shown
            self._map_layer = step.layer if step.layer in MAP_LAYERS else "pixels"
            self.composition.load(step.scene)
            self.composition.use_choice(told.teller.choice)
            self.inspection.set_view(step=shown_layer(step), rule=step.rule)

    def toggle_map(self) -> None:
        layer = self.inspection.view.step
        if layer != IMAGE:
            self._map_layer = layer
        self.inspection.set_view(step=self._map_layer if layer == IMAGE else IMAGE)

    def _follow(self) -> None:
        shown, told = self.inspection.shown, self._asked
        if told and shown and shown is self._outdated:
            if not self._newest_is_live():
                return  # The earlier step is still on show, and keeps its words.
            shown = None
        self.told, self.edited = told, told is not None and self._is_edited(told.step, shown)
        self._run_experiments(shown if told else None, told.step.caption if told else "")
        known = explained_values(scene_of(shown), shown.why, written_shares(shown)) if shown else {}
        self.values = known | self._findings
        self.changed.emit()

    def _newest_is_live(self) -> bool:
        source = self.inspection.source
        return isinstance(source, Frame) and self.inspection.live_pixels is source.pixels

    def _is_edited(self, step: TourStep, shown: Shown | None) -> bool:
        trailing = shown and (scene_of(shown) != step.scene or shown.why.rule != step.rule)
        return bool(trailing) or self.composition.scene != step.scene

    def _run_experiments(self, shown: Shown | None, caption: str) -> None:
        """Only for a scene at rest, so as not to slow a drag."""
        at_rest = not self.composition.dragging and self.inspection.live_pixels is None
        experiment = (shown.why, caption) if shown and at_rest and "_without" in caption else None
        if experiment != self._experiment:
            self._experiment, self._findings = experiment, {}
            self._channel.cancel()
            if shown and experiment:
                model, why, scene = shown.question.choice.model, shown.why, scene_of(shown)
                self._channel.request(lambda: removal_values(caption, scene, model, why), self._add)

    def _add(self, findings: Values) -> None:
        self._findings = findings
        self._follow()


def shown_layer(step: TourStep) -> str:
    """C2 has no places of its own; S2 shows where its values came from."""
    return step.layer if step.layer in (IMAGE, *MAP_LAYERS) else "s2"
