"""A scene under the user's hand: its history, its explanation and each part's say in it."""

import time
from collections.abc import Callable
from dataclasses import replace

import numpy as np
from PyQt6.QtCore import QObject, Qt, pyqtSignal

from core.base.workers import pause_workers
from core.model.explanation import Explanation
from core.model.task import Verdict
from core.scene import PartValues, Scene, SceneObject
from core.scene.attribution import parts, removal_verdicts, rounded_shares
from core.scene.render import SceneRenderer
from core.scene.values import Point
from explorer.jobs.worker import Channel, single_shot
from explorer.session.session import Session
from explorer.state.explained import ExplainedPicture, Frame
from explorer.state.history import History
from explorer.state.model_selection import ModelSelection
from explorer.state.shelf import ShelfItem
from explorer.state.view import View

Change = Callable[[Scene, int], Scene]
"""An edit of the object with that id."""

_FAINT = 0.02
"""A map with less evidence than this in all is nothing to fit a colour scale to."""
_READING_SECONDS = 0.04
"""In a drag, shares are announced no more often: drawing them takes time from the maps."""
_PATIENCE_MS = 14
"""Less than a frame of the screen: the longest that a move is held, to be drawn with a map."""
_SLOW_PATIENCE_MS = 45
"""The same for a slow network, as every frame that is drawn takes a core from it."""


class Composition(QObject):
    """Edits a scene and keeps it explained. The explanation may trail `scene`.

    The class pair holds until, between drags, a third class wins.
    """

    changed = pyqtSignal()
    """`scene`, `dragging` or the history changed."""
    loaded = pyqtSignal()
    selected_changed = pyqtSignal()
    measured = pyqtSignal()
    """The shares or `removals` changed."""
    began = pyqtSignal()
    """The answer now arriving is not comparable with earlier ones: fit scales to it anew."""

    def __init__(self, session: Session) -> None:
        super().__init__()
        self.session = session
        self.history = History(Scene())
        self.selected: int | None = None
        self.removals: dict[int, Verdict] = {}
        """What the model says without each part of the scene on show, once that is at rest."""
        self.inspection = session.new_inspection(View())
        self.inspection.set_look(locked=True)
        self.inspection.changed.connect(self._follow_answer)
        self.selection = session.new_selection(self.inspection)
        self._scoring = Channel(session.jobs.details, self)
        self._scored: tuple[Scene, ModelSelection] | None = None
        self._renderer = SceneRenderer()
        self._draft: Scene | None = None
        self._held = single_shot(self, self._show)
        self._held.setTimerType(Qt.TimerType.PreciseTimer)
        self._fresh, self._measured_at = True, 0.0
        self.use_model(session.models.current)

    @property
    def scene(self) -> Scene:
        return self._draft or self.history.present

    @property
    def dragging(self) -> bool:
        return self._draft is not None

    @property
    def selected_object(self) -> SceneObject | None:
        return next((item for item in self.scene.objects if item.id == self.selected), None)

    def use_model(self, selection: ModelSelection) -> None:
        self.model_selection = selection
        """As it was asked for, without the pair of classes that the scene holds on to."""
        self._fresh |= selection != self.inspection.model_selection
        self.inspection.use_model(selection)

    def load(self, scene: Scene) -> None:
        """Begin with another scene, and a fresh history."""
        self._fresh = True
        self.select(None)
        self._arrive(History(scene))
        self.use_model(self.model_selection)
        self.loaded.emit()

    def edit(self, scene: Scene, run: object = None) -> None:
        """One step to undo. A `run`, as of a held key, is one in all, and is shown at once."""
        self.end_drag()
        added = len(scene.objects) > len(self.scene.objects)
        if scene != self.scene or self.inspection.source is None:
            if run is None:
                self._arrive(self.history.visit(scene))
            else:
                self._arrive(self.history.visit(scene, (run, self.selected)), at_once=True)
        if added:
            self.select(scene.objects[-1].id)

    def drag(self, scene: Scene) -> None:
        """Show a scene within a frame. Everything up to `end_drag` is one step.

        A mouse reports more often than a screen can show, and drawing slows the explaining thread.
        So while a map is under way, moves are gathered and the last is drawn when it arrives.
        """
        if scene == self.scene:
            return
        if first := self._draft is None:
            pause_workers(True)
        self._draft = scene
        if first or not self.inspection.busy:
            self._show()
        elif not self._held.isActive():
            slow = self.inspection.network.slow_backward
            self._held.start(_SLOW_PATIENCE_MS if slow else _PATIENCE_MS)

    def end_drag(self) -> None:
        if self._draft is not None:
            if self._held.isActive():
                self._show()
            self.history, self._draft = self.history.visit(self._draft), None
            pause_workers(False)
            self.inspection.finish_draft()
            self._follow_answer()
            self.changed.emit()

    def cancel_drag(self) -> None:
        if self._draft is not None:
            self._arrive(self.history)

    def add(self, item: ShelfItem, dragged_to: Point | None = None) -> None:
        """Add an object to the scene as it was before any drag, and select it."""
        with self.session.messages.refusal(f"{item.name} was not added"):
            scene = item.placed(self.history.present, dragged_to)
            (self.drag if dragged_to else self.edit)(scene)
            self.select(scene.objects[-1].id)

    def change_selected(self, change: Change, held: bool = False) -> None:
        if item := self.selected_object:
            with self.session.messages.refusal(f"{item.name} was not changed"):
                self.edit(change(self.scene, item.id), change if held else None)

    def finish_drag(self, work: Callable[[Scene], Scene]) -> None:
        """End the drag with a slow edit, off this thread, as part of the same step."""
        draft = self.scene

        def done(scene: Scene) -> None:
            if self._draft is draft:
                self.drag(scene)
                self.end_drag()
            elif self.scene is draft:  # The next stroke may have ended this one already.
                self.edit(scene)

        self.session.jobs.files.run(lambda: work(draft), done)

    def undo(self) -> None:
        self.end_drag()
        if self.history.past:
            self._arrive(self.history.back())

    def redo(self) -> None:
        self.end_drag()
        if self.history.future:
            self._arrive(self.history.forward())

    def select(self, object_id: int | None) -> None:
        if object_id != self.selected:
            self.selected = object_id
            self.selected_changed.emit()

    def _arrive(self, history: History[Scene], at_once: bool = False) -> None:
        if self._draft is not None:
            pause_workers(False)
        self.history, self._draft = history, None
        self._show(at_once)

    def _show(self, at_once: bool = True) -> None:
        self._held.stop()
        scene = self.scene
        frame = Frame(self._renderer.render(scene), scene.title or "the scene", scene)
        (self.inspection.drag if at_once else self.inspection.show)(frame)
        self._score_removals()
        if self.selected_object is None:
            self.select(None)
        self.changed.emit()

    @property
    def _at_rest(self) -> ExplainedPicture | None:
        return None if self.dragging or self.inspection.busy else self.inspection.explained

    def _follow_answer(self) -> None:
        if self._held.isActive():
            self._show()
        if self._fresh and (explained := self.inspection.explained):
            self._fresh = not self._at_rest or _is_blank(explained)
            self.began.emit()
        if explained := self._at_rest:
            self._hold_pair(explained.why)
        self._score_removals()
        now, more_to_come = time.monotonic(), self.dragging and self.inspection.busy
        if not more_to_come or now - self._measured_at >= _READING_SECONDS:
            self._measured_at = now
            self.measured.emit()

    def _hold_pair(self, why: Explanation) -> None:
        if self.model_selection.classes is not None or why.task.fixed_pair:
            return
        pair = why.classes
        if why.label not in pair:
            pair, self._fresh = (why.label, why.verdict.rival(why.label)), True
        self.inspection.use_model(replace(self.model_selection, classes=pair))

    def _score_removals(self) -> None:
        explained = self._at_rest
        subject = (scene_of(explained), explained.request.model_selection) if explained else None
        if subject != self._scored:
            self._scored, self.removals = subject, {}
            self._scoring.cancel()
            if subject:
                scene, chosen = subject
                verdicts = removal_verdicts(scene, parts(scene), chosen.model, chosen.task_name)
                self._scoring.stream(verdicts, self._add_removal)
            self.measured.emit()

    def _add_removal(self, removal: tuple[int, Verdict]) -> None:
        part, verdict = removal
        self.removals[part] = verdict
        if len(self.removals) == len(parts(self.scene)):
            self.measured.emit()


def scene_of(explained: ExplainedPicture) -> Scene:
    source = explained.request.source
    assert isinstance(source, Frame)
    return source.scene


def written_shares(explained: ExplainedPicture) -> PartValues | None:
    """As bars, tags and captions write them. Those of a measured map add up to nothing."""
    shares, why = explained.shares, explained.why
    if explained.measured:
        return shares
    return shares and rounded_shares(shares, why.score, why.bias, why.elsewhere, why.unplaced)


def _is_blank(explained: ExplainedPicture) -> bool:
    scene = scene_of(explained)
    bare = scene.backdrop.kind == "plain" and not (scene.objects or scene.strokes)
    return bare or (not explained.measured and np.abs(explained.why.pixels).sum().item() < _FAINT)
