"""What the user is told, from wherever it arises."""

from PyQt6.QtCore import QObject, pyqtSignal

from core.base.errors import Cancelled, HmaxError


class Messages(QObject):
    told = pyqtSignal(str)
    warned = pyqtSignal(str)
    withdrawn = pyqtSignal(str)
    """A warning that no longer holds."""
    crashed = pyqtSignal(object)

    def tell(self, text: str) -> None:
        """Good news, which fades."""
        self.told.emit(text)

    def warn(self, text: str) -> None:
        """Bad news, which stays until it is dismissed."""
        self.warned.emit(text)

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
