"""All the threads and jobs of one window, so that closing can end them."""

import ctypes
import sys
from collections.abc import Callable
from functools import partial
from typing import Any

from core.base.progress import OnProgress
from core.base.workers import stop_workers
from explorer.jobs.long_job import LongJob
from explorer.jobs.worker import OnFailure, Worker

_PATIENCE_SECONDS = 3.0


class Jobs:
    def __init__(self, on_failure: OnFailure) -> None:
        self._on_failure = on_failure
        self.interaction = Worker("interaction", on_failure)
        """Explanations only, so that nothing delays a drag."""
        self.details = Worker("details", on_failure)
        """Whatever else a click needs: links, thumbnails, scores without an object."""
        self.erasures = Worker("erasures", on_failure)
        """The measured map, whose 49 passes would hold up all the details."""
        self.files = Worker("files", on_failure)
        """Reading and writing files, in order. Closing the window lets these finish."""
        self._workers = (self.interaction, self.details, self.erasures, self.files)
        self.running: list[LongJob] = []
        self.closed = False

    @property
    def idle(self) -> bool:
        return not self.running and all(each.idle for each in self._workers)

    def start(
        self,
        title: str,
        work: Callable[[OnProgress], Any],
        done: Callable[[Any], object] | None = None,
        failed: OnFailure | None = None,
    ) -> LongJob:
        """Run `work(progress)`. A failure is reported to the user, unless `failed` takes it."""
        job = LongJob(title, work)
        job.failed.connect(failed or self._on_failure)
        job.ended.connect(partial(self.running.remove, job))
        job.ended.connect(lambda: self.files.run(_return_free_memory, key=self))
        if done:
            job.succeeded.connect(done)
        self.running.append(job)
        return job

    def close(self) -> None:
        self.closed = True
        for job in self.running:
            job.blockSignals(True)
            job.cancel()
        for worker in self._workers:
            worker.close(finish=worker is self.files)
        if self.running:
            stop_workers()
        for job in self.running:
            job.wait(_PATIENCE_SECONDS)


def _return_free_memory() -> None:
    """glibc keeps what each job's thread freed, which adds up to hundreds of megabytes."""
    if sys.platform == "linux" and (trim := getattr(ctypes.CDLL(None), "malloc_trim", None)):
        trim(0)
