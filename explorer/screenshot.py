"""`--screenshot`: save the window once it has its explanation, then close it."""

import sys
from pathlib import Path

from PyQt6.QtCore import QBuffer, QObject, QTimer

from core.errors import SaveError
from core.files import atomic_write
from explorer.main_window import MainWindow

_POLL_MS = 30
_CALM_POLLS = 3
_POLLS_FOR_LONG_JOBS = 100
"""A large folder's gallery is not waited for."""


class Screenshot(QObject):
    """`status` is 1 if anything that was asked for failed, as each failure is printed."""

    def __init__(self, window: MainWindow, path: Path) -> None:
        super().__init__(window)
        self.status = 0
        self._window, self._path = window, path
        self._calm = 0
        window.session.messages.warned.connect(self._fail)
        window.session.messages.crashed.connect(self._fail)
        self._timer = QTimer(self)
        self._timer.timeout.connect(self._poll)
        self._timer.start(_POLL_MS)

    def _poll(self) -> None:
        jobs = self._window.session.jobs
        self._calm = self._calm + 1 if jobs.interaction.idle and jobs.errands.idle else 0
        if self._calm >= (_CALM_POLLS if jobs.idle else _POLLS_FOR_LONG_JOBS):
            self._timer.stop()
            self._save()
            self._window.close()

    def _save(self) -> None:
        if failure := self._window.session.explored.failure:
            self._fail(failure)
        buffer = QBuffer()
        jpeg = self._path.suffix.lower() in (".jpg", ".jpeg")
        self._window.grab().save(buffer, "JPEG" if jpeg else "PNG")
        try:
            with atomic_write(self._path) as file:
                file.write(buffer.data().data())
        except SaveError as error:
            self._fail(error)

    def _fail(self, cause: object) -> None:
        self.status = 1
        print(f"hmax-explorer: {cause}", file=sys.stderr)  # noqa: T201
