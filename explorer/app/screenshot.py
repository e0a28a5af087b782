"""`--screenshot`: save the window once it has its explanation, then close it."""

import shutil
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from PyQt6.QtCore import QBuffer, QObject, QTimer

from core.base.errors import SaveError
from core.base.folders import data_folder, data_folder_at
from core.base.outputs import SCREENSHOT, write_output
from explorer.shell.main_window import GEOMETRY, MainWindow
from explorer.state.settings import Settings

_POLL_MS = 30
_CALM_POLLS = 3
_POLLS_FOR_LONG_JOBS = 100
"""A large folder's gallery is not waited for."""


@contextmanager
def unattended() -> Iterator[None]:
    """Work on a copy of the settings and notes, and leave alone what a crash left.

    Nobody is there to answer a question, and a script's window must not change the user's own.
    """
    from core.data.notebook import Notebook

    with tempfile.TemporaryDirectory(prefix="hmax-screenshot-") as copy:
        for name in ("settings.json", "notebook.sqlite"):
            with suppress(OSError):
                shutil.copyfile(data_folder() / name, Path(copy, name))
        with data_folder_at(Path(copy)):
            if Notebook(strict=False).warning:
                Path(copy, "notebook.sqlite").unlink(missing_ok=True)
            if (settings := Settings()).warning:
                settings.path.unlink(missing_ok=True)
            else:
                settings.set(GEOMETRY, "")  # The same size every time.
                settings.save()
            yield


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
        self._calm = self._calm + 1 if jobs.interaction.idle and jobs.files.idle else 0
        if self._calm >= (_CALM_POLLS if jobs.idle else _POLLS_FOR_LONG_JOBS):
            self._timer.stop()
            self._save()
            self._window.close()

    def _save(self) -> None:
        if failure := self._window.session.explored.failure:
            self._fail(failure)
        buffer = QBuffer()
        jpeg = self._path.suffix.lower() in (".jpg", ".jpeg")
        image = self._window.grab().toImage()
        image.setText("Software", SCREENSHOT.mark)
        image.save(buffer, "JPEG" if jpeg else "PNG")
        try:
            with write_output(self._path, SCREENSHOT) as file:
                file.write(buffer.data().data())
        except SaveError as error:
            self._fail(error)

    def _fail(self, cause: object) -> None:
        self.status = 1
        say(cause)


def say(words: object) -> None:
    with suppress(OSError):  # The terminal may be what has gone.
        print(f"hmax-explorer: {words}", file=sys.stderr)  # noqa: T201
