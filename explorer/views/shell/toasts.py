"""Messages that float over the foot of the window, so that nothing moves to make room."""

from PyQt6.QtCore import Qt, QTimer
from PyQt6.QtWidgets import QFrame, QWidget

from explorer.session.messages import Messages
from explorer.views.common.widgets import label, row, tool_button

_MOST_SHOWN = 3
_NEWS_MS = 4500
_WIDEST = 620
_BREAK_AFTER = 40


class _Toast(QFrame):
    def __init__(self, text: str, warning: bool, parent: QWidget) -> None:
        super().__init__(parent)
        self.text = text
        self.setProperty("role", "alert" if warning else "toast")
        self.words = label(_breakable(text), wrap=True)
        self.words.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
        self.close_button = tool_button("close", "Dismiss", "Dismiss this message (Esc)")
        self.setLayout(row(self.words, self.close_button, margin=8, grow=self.words))


class Toasts:
    def __init__(self, window: QWidget, messages: Messages) -> None:
        self._window = window
        self._shown: list[_Toast] = []
        messages.told.connect(lambda text: self._add(text, warning=False))
        messages.warned.connect(lambda text: self._add(text, warning=True))

    @property
    def texts(self) -> list[str]:
        return [toast.text for toast in self._shown]

    def dismiss_all(self) -> bool:
        """Whether there was anything to dismiss."""
        toasts = list(self._shown)
        for toast in toasts:
            self._remove(toast)
        return bool(toasts)

    def withdraw(self, text: str) -> None:
        """For a message that no longer holds."""
        for toast in [each for each in self._shown if each.text == text]:
            self._remove(toast)

    def arrange(self) -> None:
        bottom = self._window.height() - 56
        for toast in reversed(self._shown):
            width = min(toast.fontMetrics().horizontalAdvance(toast.text) + 64, _WIDEST)
            height = toast.heightForWidth(width)
            toast.setGeometry((self._window.width() - width) // 2, bottom - height, width, height)
            toast.raise_()
            bottom -= height + 6

    def _add(self, text: str, warning: bool) -> None:
        for old in [t for t in self._shown if t.text == text] or self._shown[: 1 - _MOST_SHOWN]:
            self._remove(old)
        toast = _Toast(text, warning, self._window)
        toast.close_button.clicked.connect(lambda: self._remove(toast))
        if not warning:
            timer = QTimer(toast)
            timer.timeout.connect(toast.close_button.click)
            timer.start(_NEWS_MS)
        self._shown.append(toast)
        toast.show()
        self.arrange()

    def _remove(self, toast: _Toast) -> None:
        if toast in self._shown:
            self._shown.remove(toast)
            toast.hide()
            toast.deleteLater()
            self.arrange()


def _breakable(text: str) -> str:
    """A long path has no spaces to wrap at, so give it invisible ones."""
    words = text.split(" ")
    return " ".join("\u200b".join(word) if len(word) > _BREAK_AFTER else word for word in words)
