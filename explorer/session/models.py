"""The model in use."""

from dataclasses import replace
from pathlib import Path

from PyQt6.QtCore import QObject, pyqtSignal

from core.model import Model
from explorer import bundled
from explorer.jobs.worker import Channel, Worker
from explorer.state.choice import Choice
from explorer.state.settings import Settings

RECENT_MODELS = "recent_models"


def bundled_choice(key: str = "default") -> Choice:
    return Choice(bundled.load_model(key), bundled.MODEL_TITLES[key], bundled.model_path(key))


def file_choice(path: Path) -> Choice:
    """Raises `ModelFileError`."""
    for key in bundled.MODEL_TITLES:
        if path == bundled.model_path(key):
            return bundled_choice(key)
    return Choice(Model.load(path), path.stem, path.absolute())


class Models(QObject):
    changed = pyqtSignal()

    def __init__(self, choice: Choice, settings: Settings, errands: Worker) -> None:
        super().__init__()
        self.choice = choice
        self._settings = settings
        self._loading = Channel(errands, self)
        self._remember()

    def choose(self, choice: Choice) -> None:
        self._loading.cancel()
        if choice != self.choice:
            self.choice = choice
            self._remember()
            self.changed.emit()

    def open(self, path: Path) -> None:
        """If the file is refused, the user is told and the present model stays."""
        self._loading.request(lambda: file_choice(path), self.choose)

    def choose_classes(self, classes: tuple[str, str] | None) -> None:
        self.choose(replace(self.choice, classes=classes))

    def switch_off(self, kernels: frozenset[int]) -> None:
        self.choose(replace(self.choice, switched_off=kernels))

    def _remember(self) -> None:
        path = self.choice.path
        if path and path not in map(bundled.model_path, bundled.MODEL_TITLES):
            self._settings.remember(RECENT_MODELS, path)
