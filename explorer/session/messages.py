"""What the user is told, from wherever it arises."""

from collections.abc import Iterator
from contextlib import contextmanager

from PyQt6.QtCore import QObject, pyqtSignal

from core.base.errors import Cancelled, HmaxError, SaveError, UsageError


class Messages(QObject):
    told = pyqtSignal(str)
    warned = pyqtSignal(str)
    withdrawn = pyqtSignal(str)
    """A warning that no longer holds."""
    crashed = pyqtSignal(object)

    def __init__(self) -> None:
        super().__init__()
        self._topics: set[str] = set()

    def tell(self, text: str) -> None:
        """Good news, which fades."""
        self.told.emit(text)

    def warn(self, text: str) -> None:
        """Bad news, which stays until it is dismissed."""
        self.warned.emit(text)

    def warn_once(self, text: str, topic: str = "") -> None:
        """For bad news that would come again at every change."""
        if (topic := topic or text) not in self._topics:
            self._topics.add(topic)
            self.warn(text)

    @contextmanager
    def refusal(self, outcome: str) -> Iterator[None]:
        """A `UsageError` within it becomes a warning, after words such as "It was not added"."""
        try:
            yield
        except UsageError as error:
            self.warn(f"{outcome}: {error}.")

    def fail_to_store(self, consequence: str, error: BaseException) -> None:
        """For what is saved unasked, again and again."""
        if isinstance(error, SaveError):
            self.warn_once(f"{consequence} {error}", consequence)
        else:
            self.fail(error)

    def fail(self, error: BaseException) -> None:
        """An `HmaxError` is a warning. Anything else is our fault, and gets the error dialog."""
        if not isinstance(error, HmaxError):
            self.crashed.emit(error)
        elif not isinstance(error, Cancelled):
            self.warn(str(error))


def describe_failure(error: BaseException) -> str:
    """One line, for showing in place of a result."""
    if isinstance(error, HmaxError):
        return str(error)
    return f"Something went wrong ({type(error).__name__}: {error})"
