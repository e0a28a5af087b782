"""The pictures that are open in the gallery."""

from pathlib import Path
from typing import TYPE_CHECKING

from PyQt6.QtCore import QObject, pyqtSignal

if TYPE_CHECKING:
    from explorer.session.session import Session


class Library(QObject):
    opened = pyqtSignal()
    """Another set of pictures was opened."""
    scored = pyqtSignal()
    """More of them have been scored."""

    def __init__(self, session: "Session") -> None:
        super().__init__()
        self.folder: Path | None = None
        self.paths: tuple[Path, ...] = ()

    def most_exciting(self, kernel: int, count: int = 6) -> list[tuple[Path, float]]:
        """Of the pictures scored so far with the present network, with their C2 values."""
        return []
