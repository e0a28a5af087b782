"""Ctrl+C, `kill`, a closed terminal and logging out all ask the program to stop tidily."""

import signal
import threading
from collections.abc import Callable
from typing import Any, Self

_SIGNALS = [each for each in signal.Signals if each.name in ("SIGINT", "SIGTERM", "SIGHUP")]
_KILLED = 128


def _unwind() -> None:
    raise KeyboardInterrupt


class Interruption:
    """Within it, the first such signal calls `stop`, and a second ends the process at once.

    So does any signal afterwards if this is the `last` thing that the process does.
    """

    def __init__(self, stop: Callable[[], object] = _unwind, last: bool = False) -> None:
        self.happened = False
        self.status = _KILLED + signal.SIGINT
        """The exit status by which shells know the signal."""
        self._stop, self._last = stop, last
        self._before: dict[signal.Signals, Any] = {}

    def __enter__(self) -> Self:
        if threading.current_thread() is threading.main_thread():
            heeded = [each for each in _SIGNALS if signal.getsignal(each) != signal.SIG_IGN]
            self._before = {each: signal.signal(each, self._receive) for each in heeded}
        return self

    def __exit__(self, *_: object) -> None:
        for each, handler in self._before.items():
            signal.signal(each, signal.SIG_DFL if self._last else handler)

    def _receive(self, number: int, _frame: object) -> None:
        self.happened, self.status = True, _KILLED + number
        for each in self._before:
            signal.signal(each, signal.SIG_DFL)
        self._stop()
