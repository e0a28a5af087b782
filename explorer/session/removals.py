"""What really happens to a scene's score without each of its parts."""

from PyQt6.QtCore import QObject, pyqtSignal

from core.images import network_input
from core.scene import PartValues, Scene, without
from core.scene.apportioning import parts
from core.scene.render import SceneRenderer
from explorer.jobs.worker import Channel, Worker
from explorer.state.choice import Choice

Subject = tuple[Scene, Choice, tuple[str, str]]
"""A scene, the model that scores it, and the class pair."""


class Removals(QObject):
    """One part is scored at a time, so that a click or a drag never waits for a hundred."""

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
        scene, choice, pair = subject
        pixels = self._renderer.render(without(scene, part))
        image = network_input(pixels, choice.model.config.image_size)
        return choice.model.score(image, choice.task_name, pair)
