"""A pool of worker processes that can always be ended, whatever they were doing.

Each worker has pipes of its own. The pools of joblib and the standard library share one queue, so
a worker that dies halfway through an answer hangs them, and a killed app leaves their semaphores.
"""

import pickle
import subprocess
import threading
from collections.abc import Callable
from concurrent.futures import Future, wait
from contextlib import suppress
from queue import SimpleQueue
from typing import Any, Self, TypeVar, cast

from core.base import worker_process
from core.base.errors import Cancelled, WorkerError, os_cause
from core.base.processes import start_python

_STOPPED = "The workers were stopped."
_DIED = "A worker process stopped unexpectedly, perhaps for lack of memory. Try again."
_POLL_SECONDS = 0.1

_Result = TypeVar("_Result")
_Offer = list[tuple[Callable[["WorkerProcess"], Any], Future[Any]]]
"""An errand that several workers are offered. The first to come to it empties the list."""


class Pool:
    """A worker that dies fails the one call that it had, with `WorkerError`, and is replaced."""

    def __init__(self, size: int) -> None:
        self.ended = False
        self._workers = [WorkerProcess() for _ in range(size)]

    def submit(self, width: int, errand: Callable[["WorkerProcess"], _Result]) -> Future[_Result]:
        """Run it on the thread of whichever of the first `width` workers is free first."""
        offer: _Offer = [(errand, pending := Future[_Result]())]
        for worker in self._workers[:width]:
            worker.offers.put(offer)
        if self.ended:  # Asked last, since a worker heeds every offer that precedes its dismissal.
            raise Cancelled(_STOPPED)
        return pending

    def end(self) -> None:
        """Kill the workers, and return when they are gone. Their calls raise `Cancelled`."""
        self.ended = True
        for worker in self._workers:
            worker.dismiss()
        for worker in self._workers:
            worker.thread.join()


class OwnProcess:
    """For calls that may crash, hang or change a library's settings. Leaving the block ends it."""

    def __enter__(self) -> Self:
        self._pool = Pool(1)
        return self

    def __exit__(self, *_: object) -> None:
        self._pool.end()

    def run(
        self, watch: Callable[[], None], function: Callable[..., _Result], *arguments: Any
    ) -> _Result:
        """`watch` is called often meanwhile, and cancels by raising."""
        return awaited(self._pool.submit(1, lambda worker: worker.ask(function, *arguments)), watch)


def awaited(pending: Future[_Result], watch: Callable[[], None] = lambda: None) -> _Result:
    while not wait([pending], _POLL_SECONDS).done:  # On Windows, Ctrl+C does not end a wait.
        watch()
    return pending.result()


class WorkerProcess:
    """Only its own thread talks to it. Any may dismiss it."""

    def __init__(self) -> None:
        self.offers = SimpleQueue[_Offer | None]()
        self._process: subprocess.Popen[bytes] | None = None
        self._dismissed = self._greeted = False
        self._lock = threading.Lock()
        self.thread = threading.Thread(target=self._serve, name="hmax-worker", daemon=True)
        self.thread.start()

    def ask(self, function: Callable[..., _Result], *arguments: Any) -> _Result:
        call, process = pickle.dumps((function, arguments)), self._running()
        assert process.stdin
        assert process.stdout
        try:
            worker_process.send(process.stdin, call)
            if not self._greeted:
                self._greeted = any(s.endswith(worker_process.GREETING) for s in process.stdout)
            answer = pickle.load(process.stdout)
        except (EOFError, pickle.UnpicklingError, OSError, MemoryError):
            self._clear_up()
            raise (Cancelled(_STOPPED) if self._dismissed else WorkerError(_DIED)) from None
        result, error = pickle.loads(answer)
        if error:
            raise error
        return cast(_Result, result)

    def dismiss(self) -> None:
        with self._lock:
            self._dismissed = True
            if self._process:
                self._process.kill()
        self.offers.put(None)

    def _serve(self) -> None:
        with suppress(WorkerError, Cancelled):
            self._running()  # All start at once, while the first call is being prepared.
        for offer in iter(self.offers.get, None):
            with suppress(IndexError):
                self._settle(*offer.pop())
        self._clear_up()

    def _settle(self, errand: Callable[[Self], Any], pending: Future[Any]) -> None:
        if pending.set_running_or_notify_cancel():
            try:
                pending.set_result(errand(self))
            except Exception as error:
                pending.set_exception(error)

    def _running(self) -> "subprocess.Popen[bytes]":
        with self._lock:
            if self._dismissed:
                raise Cancelled(_STOPPED)
            if self._process is None or self._process.poll() is not None:
                self._clear_up()
                self._process, self._greeted = _start(), False
            return self._process

    def _clear_up(self) -> None:
        if self._process:
            with suppress(OSError), self._process:  # Leaving closes its pipes, and waits for it.
                self._process.kill()


def _start() -> "subprocess.Popen[bytes]":
    try:
        return start_python(worker_process.__name__)
    except OSError as error:
        raise WorkerError(f"A worker process could not be started: {os_cause(error)}.") from error
