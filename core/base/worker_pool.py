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
from typing import Any, Self, TypeVar

from core.base import worker_process
from core.base.errors import Cancelled, WorkerError, os_cause
from core.base.processes import start_python

_STOPPED = "The workers were stopped."
_DIED = "A worker process stopped unexpectedly, perhaps for lack of memory. Try again."
_POLL_SECONDS = 0.1

_Result = TypeVar("_Result")


class Pool:
    """A worker that dies fails the one call that it had, with `WorkerError`, and is replaced."""

    def __init__(self, size: int) -> None:
        self.ended = False
        self._changed = threading.Condition()
        self._calls: list[tuple[int, bytes, Future[Any]]] = []
        self._workers = [_WorkerProcess() for _ in range(size)]
        self._threads = [
            threading.Thread(target=self._serve, args=each, name="hmax-worker", daemon=True)
            for each in enumerate(self._workers)
        ]
        for thread in self._threads:
            thread.start()

    def submit(self, width: int, function: Callable[..., Any], *arguments: Any) -> Future[Any]:
        """For one of the first `width` workers."""
        call, pending = pickle.dumps((function, arguments)), Future[Any]()
        with self._changed:
            if self.ended:
                raise Cancelled(_STOPPED)
            self._calls.append((width, call, pending))
            self._changed.notify_all()
        return pending

    def end(self) -> None:
        """Kill the workers, and return when they are gone. Their calls raise `Cancelled`."""
        for worker in self._workers:
            worker.dismiss()
        with self._changed:
            self.ended = True
            self._changed.notify_all()
        for thread in self._threads:
            thread.join()

    def _serve(self, number: int, worker: "_WorkerProcess") -> None:
        with suppress(WorkerError, Cancelled):
            worker.running()  # All start at once, while the first call is being prepared.
        while entry := self._next_call(number):
            _settle(worker, *entry)
            del entry
        worker.clear_up()

    def _next_call(self, number: int) -> tuple[bytes, Future[Any]] | None:
        """The oldest that this worker may take; None once the pool has ended and none is left."""
        with self._changed:
            while not (places := [n for n, each in enumerate(self._calls) if number < each[0]]):
                if self.ended:
                    return None
                self._changed.wait()
            return self._calls.pop(places[0])[1:]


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
        pending: Future[_Result] = self._pool.submit(1, function, *arguments)
        while not wait([pending], _POLL_SECONDS).done:
            watch()
        return pending.result()


def _settle(worker: "_WorkerProcess", call: bytes, pending: Future[Any]) -> None:
    if pending.set_running_or_notify_cancel():
        try:
            pending.set_result(worker.ask(call))
        except Exception as error:
            pending.set_exception(error)


class _WorkerProcess:
    """One thread talks to it. Any may dismiss it."""

    def __init__(self) -> None:
        self._process: subprocess.Popen[bytes] | None = None
        self._dismissed = self._greeted = False
        self._lock = threading.Lock()

    def ask(self, call: bytes) -> Any:
        process = self.running()
        assert process.stdin
        assert process.stdout
        try:
            worker_process.send(process.stdin, call)
            if not self._greeted:
                self._greeted = any(s.endswith(worker_process.GREETING) for s in process.stdout)
            answer = worker_process.receive(process.stdout)
        except (EOFError, OSError, MemoryError):
            self.clear_up()
            raise (Cancelled(_STOPPED) if self._dismissed else WorkerError(_DIED)) from None
        result, error = pickle.loads(answer)
        if error:
            raise error
        return result

    def running(self) -> "subprocess.Popen[bytes]":
        with self._lock:
            if self._dismissed:
                raise Cancelled(_STOPPED)
            if self._process is None or self._process.poll() is not None:
                self.clear_up()
                self._process, self._greeted = _start(), False
            return self._process

    def dismiss(self) -> None:
        with self._lock:
            self._dismissed = True
            if self._process:
                self._process.kill()

    def clear_up(self) -> None:
        if self._process:
            with suppress(OSError), self._process:  # Leaving closes its pipes, and waits for it.
                self._process.kill()


def _start() -> "subprocess.Popen[bytes]":
    try:
        return start_python(worker_process.__name__)
    except OSError as error:
        raise WorkerError(f"A worker process could not be started: {os_cause(error)}.") from error
