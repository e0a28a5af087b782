"""Long jobs that must not overlap, as they change the same results."""

from collections import deque
from collections.abc import Callable
from typing import Any

from PyQt6.QtCore import QObject, pyqtSignal

from core.base.progress import OnProgress
from explorer.jobs.long_job import LongJob
from explorer.jobs.pool import Jobs

Work = Callable[[OnProgress], object]
Done = Callable[[Any], object]


class JobQueue(QObject):
    started = pyqtSignal(object)
    busy_changed = pyqtSignal()

    def __init__(self, jobs: Jobs) -> None:
        super().__init__()
        self.job: LongJob | None = None
        self.jobs, self._waiting = jobs, deque[tuple[str, Work, Done]]()

    def add(self, title: str, work: Work, done: Done) -> None:
        self._waiting.append((title, work, done))
        if not self.job:
            self._go_on()

    def replace(self, title: str, work: Work, done: Done) -> None:
        """In place of all that runs or waits."""
        self._waiting.clear()
        if self.job:
            self.job.cancel()
        self.add(title, work, done)

    def _go_on(self) -> None:
        self.job = self.jobs.start(*self._waiting.popleft()) if self._waiting else None
        if self.job:
            self.job.ended.connect(self._go_on)
            self.started.emit(self.job)
        self.busy_changed.emit()
