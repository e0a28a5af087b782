"""Ctrl+C, `kill`, a closed terminal and logging out all ask the program to stop tidily."""

import _thread
import ctypes
import signal
import sys
import threading
from collections.abc import Callable
from typing import Any, Self

_SIGNALS = [
    each for each in signal.Signals if each.name in ("SIGINT", "SIGTERM", "SIGHUP", "SIGBREAK")
]
_KILLED = 128
_CONSOLE_CLOSED = 2
"""Windows' event for that. Logging out and shutting down have higher numbers."""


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
        self._tidied = threading.Event()
        if sys.platform == "win32":
            self._handler = ctypes.WINFUNCTYPE(ctypes.c_int, ctypes.c_uint)(self._console_event)

    def __enter__(self) -> Self:
        if threading.current_thread() is threading.main_thread():
            heeded = [each for each in _SIGNALS if signal.getsignal(each) != signal.SIG_IGN]
            self._before = {each: signal.signal(each, self._receive) for each in heeded}
            self._watch_console(True)
        return self

    def __exit__(self, *_: object) -> None:
        for each, handler in self._before.items():
            signal.signal(each, signal.SIG_DFL if self._last else handler)
        self._tidied.set()
        if self._before:
            self._watch_console(False)

    def _watch_console(self, watch: bool) -> None:
        if sys.platform == "win32":
            ctypes.windll.kernel32.SetConsoleCtrlHandler(self._handler, watch)

    def _console_event(self, event: int) -> bool:
        """Windows ends the process as soon as this returns, so it waits for the tidying."""
        if event < _CONSOLE_CLOSED:
            return False
        if not self.happened:
            _thread.interrupt_main(signal.SIGTERM)
        return self._tidied.wait()

    def _receive(self, number: int, _frame: object) -> None:
        self.happened, self.status = True, _KILLED + number
        for each in self._before:
            signal.signal(each, signal.SIG_DFL)
        self._stop()
