"""The user's stars, notes and outlines, read and written off the window's thread."""

from typing import TYPE_CHECKING

from PyQt6.QtCore import QObject, pyqtSignal

if TYPE_CHECKING:
    from collections.abc import Callable

    from core.masks import Outline
    from core.notebook import Entry, Notebook
    from explorer.jobs.worker import Worker
    from explorer.session.messages import Messages


class Notes(QObject):
    changed = pyqtSignal(str)
    """The content hash whose entry changed, or "" for all."""

    def __init__(self, errands: "Worker", messages: "Messages") -> None:
        super().__init__()
        self._errands, self._messages = errands, messages
        self._notebook: Notebook | None = None
        self.entries: dict[str, Entry] = {}

    def notebook(self) -> "Notebook":
        """It may wait for another window's lock, so never call this on the window's thread."""
        from core.notebook import Notebook

        self._notebook = self._notebook or Notebook(strict=False)
        return self._notebook

    def set_outline(self, content_hash: str, outline: "Outline | None") -> None:
        self._write(content_hash, lambda book: book.set_outline(content_hash, outline))

    def _write(self, content_hash: str, change: "Callable[[Notebook], object]") -> None:
        self._errands.run(
            lambda: change(self.notebook()), lambda _: self.changed.emit(content_hash)
        )
