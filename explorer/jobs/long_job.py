"""Long work on a thread of its own, with progress and cancel."""

import threading
import time
from collections.abc import Callable
from typing import Any

from PyQt6.QtCore import QObject, Qt, pyqtSignal

from core.base.errors import Cancelled
from core.base.progress import OnProgress, Progress

_REPORT_SECONDS = 0.05


class LongJob(QObject):
    """Runs one piece of long work, and signals its progress and its end.

    Exactly one of `succeeded`, `failed` and `cancelled` fires, and then `ended`.
    After `cancel`, it is `cancelled`, whatever the work went on to return.
    """

    progressed = pyqtSignal(object)
    succeeded = pyqtSignal(object)
    failed = pyqtSignal(object)
    cancelled = pyqtSignal()
    ended = pyqtSignal()
    _returned = pyqtSignal(object, object)

    def __init__(self, title: str, work: Callable[[OnProgress], Any]) -> None:
        super().__init__()
        self.title = title
        self.running = True
        self._cancel = threading.Event()
        self._reported = ("", 0.0)
        self._returned.connect(self._finish, Qt.ConnectionType.QueuedConnection)  # type: ignore[call-arg]
        self._thread = threading.Thread(target=self._run, args=(work,), name=title, daemon=True)
        self._thread.start()

    def cancel(self) -> None:
        self._cancel.set()

    def wait(self, seconds: float | None = None) -> None:
        """For closing the window only: this blocks."""
        self._thread.join(seconds)

    def _run(self, work: Callable[[OnProgress], Any]) -> None:
        try:
            self._returned.emit(work(self._report), None)
        except Exception as error:
            self._returned.emit(None, error)

    def _report(self, progress: Progress) -> None:
        if self._cancel.is_set():
            raise Cancelled(f"{self.title} was cancelled.")
        stage, when = self._reported
        if progress.stage != stage or time.monotonic() - when > _REPORT_SECONDS:
            self._reported = (progress.stage, time.monotonic())
            self.progressed.emit(progress)

    def _finish(self, result: object, error: Exception | None) -> None:
        self.running = False
        if self._cancel.is_set() or isinstance(error, Cancelled):
            self.cancelled.emit()
        elif error:
            self.failed.emit(error)
        else:
            self.succeeded.emit(result)
        self.ended.emit()
