"""A pool of joblib's worker processes that can always be ended, whatever they were doing.

This is the one place that reaches into loky. Left to itself, it waits for ever on a worker that
died halfway through sending a result, and leaves a thread stuck on a call that nobody will read.
"""

import os
import signal
import threading
import time
from collections.abc import Callable
from concurrent.futures import BrokenExecutor, Future, wait
from typing import Any

_ONE_THREAD = dict.fromkeys(
    ("OPENBLAS_NUM_THREADS", "OMP_NUM_THREADS", "MKL_NUM_THREADS", "VECLIB_MAXIMUM_THREADS"), "1"
)
_CHECK_SECONDS = 0.5


class Pool:
    """Once it has ended, `submit` and `result` raise `BrokenExecutor`."""

    def __init__(self, size: int) -> None:
        from joblib.externals.loky import ProcessPoolExecutor

        self.ended = False
        self.on_purpose = False
        self._lock = threading.Lock()
        self._executor = ProcessPoolExecutor(
            size, initializer=_start_worker, initargs=(os.getpid(),), env=_ONE_THREAD
        )

    @property
    def processes(self) -> list[Any]:
        return list(self._executor._processes.values())

    def submit(self, function: Callable[..., Any], *arguments: Any) -> Future[Any]:
        with self._lock:
            if self.ended:
                raise BrokenExecutor
            pending: Future[Any] = self._executor.submit(function, *arguments)
        return pending

    def result(self, pending: Future[Any]) -> Any:
        while not wait([pending], _CHECK_SECONDS).done:
            if self.ended or any(process.exitcode for process in self.processes):
                raise BrokenExecutor
        return pending.result()

    def end(self, on_purpose: bool) -> None:
        """Kill the workers, and return when they are gone."""
        with self._lock:
            if self.ended:
                return
            self.on_purpose, self.ended = on_purpose, True
            if not self._executor._flags.broken:  # Or else loky is closing it already.
                self._executor._result_queue._writer.close()
            for process in self.processes:
                process.terminate()
            self._executor._call_queue._reader.close()
            self._executor.shutdown(wait=True)


def _start_worker(parent: int) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl+C is the parent's to handle.
    if hasattr(os, "nice"):
        os.nice(10)
    threading.Thread(target=_exit_with, args=(parent,), daemon=True).start()


def _exit_with(parent: int) -> None:
    """A killed app cannot stop its workers, so they watch for it."""
    while os.getppid() == parent:
        time.sleep(0.25)
    os._exit(0)
