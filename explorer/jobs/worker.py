"""Short work for later: on a thread where the newest request of each kind wins, or on a timer."""

from collections import OrderedDict
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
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
        self._waiting = OrderedDict[object, tuple[_Callback, Callable[[Any], object], OnFailure]]()
        self._turns = 0
        """Each request gives the thread a turn, for the oldest work that then waits, if any."""
        self._closed = False
        self._thread = ThreadPoolExecutor(1, name)
        self._finished.connect(self._deliver, Qt.ConnectionType.QueuedConnection)  # type: ignore[call-arg]

    @property
    def idle(self) -> bool:
        return not self._turns

    def run(
        self,
        work: Callable[[], _Result],
        done: Callable[[_Result], object] = lambda _: None,
        failed: OnFailure | None = None,
        key: object = None,
    ) -> None:
        """Queue work. It replaces any that waits under the same `key`."""
        if not self._closed:
            self._waiting[object() if key is None else key] = work, done, failed or self.on_failure
            self._turns += 1
            self._thread.submit(lambda: self._finished.emit(self._take_turn()))

    def wait_for(self, work: _Callback) -> BaseException | None:
        """For quitting only, as it blocks until all earlier work is done too. Returns any error."""
        return self._thread.submit(work).exception()

    def withdraw(self, key: object) -> None:
        self._waiting.pop(key, None)

    def close(self, finish: bool = False) -> None:
        """Stop the thread, after the waiting work if `finish`. No callback runs any more."""
        self._closed = True
        self._thread.shutdown(cancel_futures=not finish)

    def _take_turn(self) -> _Callback | None:
        """Returns what the window's thread is to do next."""
        try:
            _, (work, done, failed) = self._waiting.popitem(last=False)
        except KeyError:
            return None
        try:
            return partial(done, work())
        except Exception as error:
            return partial(failed, error)

    def _deliver(self, callback: _Callback | None) -> None:
        self._turns -= 1
        if callback and not self._closed:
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

    def stream(self, results: Iterator[_Result], each: Callable[[_Result], object]) -> None:
        """One result at a time, so that other work need not wait for them all."""

        def arrive(result: _Result | None) -> None:
            if result is not None:
                self.stream(results, each)
                each(result)

        self.request(lambda: next(results, None), arrive)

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
