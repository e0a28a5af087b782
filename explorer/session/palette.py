"""The colours in which every map of one window is painted."""

from PyQt6.QtCore import QObject, pyqtSignal

from core.imaging.colours import PALETTES
from explorer.state.settings import Settings


class MapPalette(QObject):
    changed = pyqtSignal()

    def __init__(self, settings: Settings) -> None:
        super().__init__()
        self._settings = settings

    @property
    def name(self) -> str:
        name = self._settings.get("palette", "paper")
        return name if name in PALETTES else "paper"

    def choose(self, name: str) -> None:
        self._settings.set("palette", name)
        self.changed.emit()
