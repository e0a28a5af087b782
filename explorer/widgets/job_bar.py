"""Progress, time left and cancel for one long job."""

import time

from PyQt6.QtWidgets import QProgressBar, QWidget

from core.base.progress import Progress
from core.base.text import duration
from explorer.jobs.long_job import LongJob
from explorer.widgets.controls import ElidedLabel, button, column, described, row

_STEPS = 1000
_SECONDS_BEFORE_GUESSING = 1.0


class JobBar(QWidget):
    """Visible only while its job runs."""

    def __init__(self) -> None:
        super().__init__()
        self.job: LongJob | None = None
        self.text = ElidedLabel(role="hint")
        self.bar = described(QProgressBar(), "Progress")
        self.bar.setTextVisible(False)
        self.cancel_button = button("Cancel", "Stop this work", self.cancel)
        self._stage = ("", 0.0)
        self._overall = False
        words = column(self.text, self.bar, spacing=3)
        self.setLayout(row(words, self.cancel_button, spacing=8, grow=words))
        self.hide()

    def follow(self, job: LongJob, overall: bool = False) -> None:
        """With `overall`, the job's progress counts through all its stages, not each anew."""
        self.job, self._stage, self._overall = job, ("", time.monotonic()), overall
        self.text.setText(f"{job.title}…")
        self.bar.setRange(0, 0)
        self.cancel_button.setEnabled(True)
        job.progressed.connect(self._show_progress)
        job.ended.connect(self._end)
        self.show()

    def cancel(self) -> None:
        if self.job:
            self.job.cancel()
            self.text.setText("Stopping…")
            self.cancel_button.setEnabled(False)

    def _show_progress(self, progress: Progress) -> None:
        if self.sender() is not self.job or not self.cancel_button.isEnabled():
            return
        if progress.stage != self._stage[0] and not self._overall:
            self._stage = (progress.stage, time.monotonic())
        self.bar.setRange(0, _STEPS if progress.total else 0)
        self.bar.setValue(_STEPS * progress.done // max(progress.total, 1))
        self.text.setText(_words(progress, time.monotonic() - self._stage[1]))

    def _end(self) -> None:
        if self.job and not self.job.running:
            self.job = None
            self.hide()


def _words(progress: Progress, elapsed: float) -> str:
    if not progress.total:
        return f"{progress.stage}…"
    words = f"{progress.stage}: {progress.done / progress.total:.0%}"
    if progress.done and elapsed > _SECONDS_BEFORE_GUESSING:
        left = elapsed * (progress.total - progress.done) / progress.done
        return f"{words}, about {duration(left)} left"
    return words
