"""Short work for later: on a thread where the newest request of each kind wins, or on a timer."""

import threading
from collections.abc import Callable
from concurrent.futures import Future
from functools import partial
from typing import Any, TypeVar

from PyQt6 import sip
from PyQt6.QtCore import QObject, Qt, QTimer, pyqtSignal

_Result = TypeVar("_Result")
OnFailure = Callable[[Exception], None]
_Callback = Callable[[], object]


class Worker(QObject):
    """Runs `work` on its thread, where no widget may be touched, and callbacks on the window's."""

    _finished = pyqtSignal(object)

    def __init__(self, name: str, on_failure: OnFailure) -> None:
        super().__init__()
        self.on_failure = on_failure
        self._waiting: dict[object, Callable[[], _Callback]] = {}
        """Each does its work, and returns what the window's thread is to do next."""
        self._undelivered = 0
        self._closing = False
        self._wake = threading.Condition()
        self._finished.connect(self._deliver, Qt.ConnectionType.QueuedConnection)  # type: ignore[call-arg]
        self._thread = threading.Thread(target=self._serve, name=name, daemon=True)
        self._thread.start()

    @property
    def idle(self) -> bool:
        with self._wake:
            return not self._waiting and not self._undelivered

    def run(
        self,
        work: Callable[[], _Result],
        done: Callable[[_Result], object] | None = None,
        failed: OnFailure | None = None,
        key: object = None,
    ) -> None:
        """Queue work. It replaces any that waits under the same `key`."""

        def task() -> _Callback:
            try:
                return partial(done or (lambda _: None), work())
            except Exception as error:
                return partial(failed or self.on_failure, error)

        with self._wake:
            self._waiting[object() if key is None else key] = task
            self._wake.notify()

    def wait_for(self, work: Callable[[], object]) -> Exception | None:
        """For quitting only, as it blocks until all earlier work is done too. Returns any error."""
        outcome: Future[Exception | None] = Future()

        def attempt() -> None:
            try:
                work()
                outcome.set_result(None)
            except Exception as error:
                outcome.set_result(error)

        self.run(attempt)
        return outcome.result()

    def withdraw(self, key: object) -> None:
        with self._wake:
            self._waiting.pop(key, None)

    def close(self, finish: bool = False) -> None:
        """Stop the thread, after the waiting work if `finish`. No callback runs any more."""
        with self._wake:
            self._closing = True
            if not finish:
                self._waiting.clear()
            self._wake.notify()
        self._thread.join()

    def _serve(self) -> None:
        while task := self._next():
            self._finished.emit(task())
            del task

    def _next(self) -> Callable[[], _Callback] | None:
        with self._wake:
            self._wake.wait_for(lambda: self._waiting or self._closing)
            if not self._waiting:
                return None
            self._undelivered += 1
            return self._waiting.pop(next(iter(self._waiting)))

    def _deliver(self, callback: _Callback) -> None:
        with self._wake:
            self._undelivered -= 1
        if not self._closing:
            callback()


class Channel:
    """One kind of request. A result is dropped after a newer request, or once `owner` is gone."""

    def __init__(self, worker: Worker, owner: QObject) -> None:
        self._worker, self._owner = worker, owner
        self._newest = self._oldest_wanted = 0

    def request(
        self,
        work: Callable[[], _Result],
        done: Callable[[_Result], object],
        failed: OnFailure | None = None,
        trailing: bool = False,
    ) -> None:
        """With `trailing`, the result under way is still delivered: a drag shows every map."""
        self._newest += 1
        if not trailing:
            self._oldest_wanted = self._newest
        deliver = partial(self._deliver, self._newest)
        on_failure = partial(deliver, failed or self._worker.on_failure)
        self._worker.run(work, partial(deliver, done), on_failure, key=self)

    def cancel(self) -> None:
        self._oldest_wanted = self._newest + 1
        self._worker.withdraw(self)

    def _deliver(self, number: int, callback: Callable[[Any], object], value: Any) -> None:
        if number >= self._oldest_wanted and not sip.isdeleted(self._owner):
            callback(value)


def single_shot(owner: QObject, run: Callable[[], object]) -> QTimer:
    """A timer that is not started yet. Starting it again puts it off."""
    made = QTimer(owner)
    made.setSingleShot(True)
    made.timeout.connect(run)
    return made
