"""A scene under the user's hand: its history, its explanation and each part's say in it."""

import time
from collections.abc import Callable
from dataclasses import replace

import numpy as np
from PyQt6.QtCore import QObject, Qt, pyqtSignal

from core.base.errors import UsageError
from core.base.workers import pause_workers
from core.imaging.pictures import network_input
from core.model.explanation import Explanation
from core.scene import PartValues, Scene, SceneObject, without
from core.scene.attribution import parts, rounded_shares
from core.scene.render import SceneRenderer
from core.scene.values import Point
from explorer.jobs.pool import Jobs
from explorer.jobs.worker import Channel, Worker, single_shot
from explorer.session.inspection import Inspection
from explorer.session.messages import Messages
from explorer.session.models import Models
from explorer.session.selection import Selection
from explorer.state.explained import ExplainedPicture, Frame
from explorer.state.history import History
from explorer.state.model_selection import ModelSelection
from explorer.state.shelf import ShelfItem
from explorer.state.view import View

Subject = tuple[Scene, ModelSelection, tuple[str, str]]
"""A scene, the model that scores it, and the class pair."""

Change = Callable[[Scene, SceneObject], Scene]
"""An edit of one object."""

_FAINT = 0.02
"""A map with less evidence than this in all is nothing to fit a colour scale to."""
_READING_SECONDS = 0.04
"""In a drag, shares are announced no more often: drawing them takes time from the maps."""
_PATIENCE_MS = 14
"""Less than a frame of the screen: the longest that a move is held, to be drawn with a map."""
_SLOW_PATIENCE_MS = 45
"""The same for a slow network, as every frame that is drawn takes a core from it."""


class RemovalScorer(QObject):
    """Scores a scene without each part: one at a time, so that a drag never waits for them all."""

    changed = pyqtSignal()

    def __init__(self, worker: Worker) -> None:
        super().__init__()
        self.scores: PartValues | None = None
        self._subject: Subject | None = None
        self._channel = Channel(worker, self)
        self._renderer = SceneRenderer()

    def follow(self, subject: Subject | None) -> None:
        if subject != self._subject:
            self._subject, self.scores = subject, None
            self._channel.cancel()
            if subject:
                self._continue(subject, {})
            self.changed.emit()

    def _continue(self, subject: Subject, found: dict[int, float]) -> None:
        part = next((each for each in parts(subject[0]) if each not in found), None)
        if part is None:
            self.scores = PartValues.from_parts(found)
            self.changed.emit()
        else:
            self._channel.request(
                lambda: self._score(subject, part),
                lambda score: self._continue(subject, found | {part: score}),
            )

    def _score(self, subject: Subject, part: int) -> float:
        scene, selection, pair = subject
        pixels = self._renderer.render(without(scene, part))
        image = network_input(pixels, selection.model.network.input)
        return selection.model.score(image, selection.task_name, pair)


class Composition(QObject):
    """Edits a scene and keeps it explained. The explanation may trail `scene`.

    The class pair holds until, between drags, a third class wins.
    """

    changed = pyqtSignal()
    """`scene`, `dragging` or the history changed."""
    selected_changed = pyqtSignal()
    measured = pyqtSignal()
    """The shares or `removal_scores` changed."""
    began = pyqtSignal()
    """The answer now arriving is not comparable with earlier ones: fit scales to it anew."""

    def __init__(self, models: Models, jobs: Jobs, messages: Messages) -> None:
        super().__init__()
        self._models, self._jobs, self._messages = models, jobs, messages
        self.history = History(Scene())
        self.selected: int | None = None
        self.loads = 0
        self.inspection = Inspection(models, jobs, messages, View())
        self.inspection.set_look(locked=True)
        self.inspection.changed.connect(self._follow_answer)
        self.selection = Selection(self.inspection, jobs.details)
        self._removals = RemovalScorer(jobs.details)
        self._removals.changed.connect(self.measured)
        self._renderer = SceneRenderer()
        self._draft: Scene | None = None
        self._held = single_shot(self, self._show_draft)
        self._held.setTimerType(Qt.TimerType.PreciseTimer)
        self._adjusting: object = None
        self._own_model: ModelSelection | None = None
        self._awake = self._fresh = True
        self._measured_at = 0.0
        self._follow_model()
        models.changed.connect(self._follow_model_if_awake)

    @property
    def scene(self) -> Scene:
        return self._draft or self.history.present

    @property
    def dragging(self) -> bool:
        return self._draft is not None

    @property
    def selected_object(self) -> SceneObject | None:
        return next((item for item in self.scene.objects if item.id == self.selected), None)

    @property
    def removal_scores(self) -> PartValues | None:
        """The real score of the scene on show without each part, once it is at rest."""
        return self._removals.scores

    def load(self, scene: Scene) -> None:
        """Begin with another scene, and a fresh history."""
        self.loads += 1
        self._fresh = True
        self.select(None)
        self._arrive(History(scene))
        self._follow_model()

    def edit(self, scene: Scene) -> None:
        """One step to undo."""
        self.end_drag()
        if scene != self.scene or self.inspection.source is None:
            self._arrive(self.history.visit(scene))

    def adjust(self, scene: Scene, kind: object) -> None:
        """For a key that is held down: shown at once, and a run of one `kind` is one step."""
        self.end_drag()
        if scene != self.scene:
            continues = kind == self._adjusting
            start = replace(self.history.back() if continues else self.history, future=())
            self.history = start.visit(scene)
            self._adjusting = None if scene == start.present else kind
            self._show(self._frame(), at_once=True)

    def drag(self, scene: Scene) -> None:
        """Show a scene within a frame. Everything up to `end_drag` is one step.

        A mouse reports more often than a screen can show, and drawing slows the explaining thread.
        So while a map is under way, moves are gathered and the last is drawn when it arrives.
        """
        if scene == self.scene:
            return
        if first := self._draft is None:
            pause_workers(True)
        self._draft, self._adjusting = scene, None
        if first or not self.inspection.busy:
            self._show_draft()
        elif not self._held.isActive():
            slow = self.inspection.network.slow_backward
            self._held.start(_SLOW_PATIENCE_MS if slow else _PATIENCE_MS)

    def end_drag(self) -> None:
        if self._draft is not None:
            if self._held.isActive():
                self._show_draft()
            self.history, self._draft = self.history.visit(self._draft), None
            pause_workers(False)
            self.inspection.finish_draft()
            self._follow_answer()
            self.changed.emit()

    def cancel_drag(self) -> None:
        if self._draft is not None:
            self._arrive(self.history)

    def add(self, item: ShelfItem, centre: Point | None = None, dragged: bool = False) -> None:
        """Add an object to the scene as it was before any drag, and select it."""
        try:
            scene = item.placed(self.history.present, centre)
        except UsageError as error:
            self._messages.warn(f"{item.name} was not added: {error}.")
        else:
            (self.drag if dragged else self.edit)(scene)
            self.select(scene.objects[-1].id)

    def change_selected(self, change: Change, held: bool = False) -> None:
        """Apply a change to the selected object, if any. A copy that it makes becomes selected."""
        item, before = self.selected_object, self.scene
        if item is None:
            return
        try:
            scene = change(before, item)
        except UsageError as error:
            self._messages.warn(f"{item.name} was not changed: {error}.")
            return
        if held:
            self.adjust(scene, change)
        else:
            self.edit(scene)
        if len(scene.objects) > len(before.objects):
            self.select(scene.objects[-1].id)

    def cut(
        self,
        work: Callable[[], Scene],
        on: int | None,
        then: Callable[[], object],
        start: Scene | None = None,
        ended: Callable[[], object] = lambda: None,
    ) -> None:
        """Cut the object `on`, or else the backdrop, off this thread, and select the result.

        `work` begins from `start`, by default the present scene. `then` follows only a success.
        """
        before, messages = start or self.scene, self._messages

        def done(scene: Scene) -> None:
            ended()
            if self.scene != before:
                messages.warn("The scene changed meanwhile, so nothing was cut out. Try again.")
                return
            self.edit(scene)
            self.select(on or scene.objects[-1].id)
            then()

        def failed(error: Exception) -> None:
            ended()
            if isinstance(error, UsageError):
                messages.warn(f"Nothing was cut out: {error}.")
            else:
                messages.fail(error)

        self._jobs.files.run(work, done, failed)

    def finish_drag(self, work: Callable[[Scene], Scene]) -> None:
        """End the drag with a slow edit, off this thread, as part of the same step."""
        draft = self.scene

        def done(scene: Scene) -> None:
            if self._draft is draft:
                self.drag(scene)
                self.end_drag()
            elif self.scene is draft:  # The next stroke may have ended this one already.
                self.edit(scene)

        self._jobs.files.run(lambda: work(draft), done)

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
            self.selected, self._adjusting = object_id, None
            self.selected_changed.emit()

    def use_model(self, selection: ModelSelection | None) -> None:
        """Explain with this model, task and pair, or with None follow the session's again."""
        self._own_model = selection
        self._follow_model()

    def set_awake(self, awake: bool) -> None:
        """While nobody looks, a change of the session's model is not followed."""
        self._awake = awake
        self.end_drag()
        self._follow_model_if_awake()

    @property
    def _model_selection(self) -> ModelSelection:
        return self._own_model or self._models.current

    def _follow_model_if_awake(self) -> None:
        if self._awake and self._model_selection != self._followed:
            self._follow_model()

    def _follow_model(self) -> None:
        self._followed = self._model_selection
        self._fresh |= self._followed != self.inspection.model_selection
        self.inspection.use_model(self._followed)

    def _arrive(self, history: History[Scene]) -> None:
        if self._draft is not None:
            pause_workers(False)
        self.history, self._draft, self._adjusting = history, None, None
        self._show(self._frame(), at_once=False)

    def _frame(self) -> Frame:
        scene = self.scene
        return Frame(self._renderer.render(scene), scene.title or "the scene", scene)

    def _show_draft(self) -> None:
        self._show(self._frame(), at_once=True)

    def _show(self, frame: Frame, at_once: bool) -> None:
        self._held.stop()
        (self.inspection.drag if at_once else self.inspection.show)(frame)
        self._removals.follow(None)
        if self.selected_object is None:
            self.select(None)
        self.changed.emit()

    def _follow_answer(self) -> None:
        if self._held.isActive():
            self._show_draft()
        explained = self.inspection.explained
        at_rest = not (self.dragging or self.inspection.busy)
        if explained and self._fresh:
            self._fresh = not at_rest or _is_blank(explained)
            self.began.emit()
        if explained and at_rest:
            self._hold_pair(explained.why)
        if not (explained and at_rest):
            self._removals.follow(None)
        elif not self.inspection.busy:
            self._removals.follow(
                (scene_of(explained), explained.request.model_selection, explained.why.classes)
            )
        now, more_to_come = time.monotonic(), self.dragging and self.inspection.busy
        if not more_to_come or now - self._measured_at >= _READING_SECONDS:
            self._measured_at = now
            self.measured.emit()

    def _hold_pair(self, why: Explanation) -> None:
        if self._followed.classes is not None or why.task.fixed_pair:
            return
        pair = why.classes
        if why.label not in pair:
            pair, self._fresh = (why.label, why.verdict.rival(why.label)), True
        self.inspection.use_model(replace(self._followed, classes=pair))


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
