"""What the window tells the user unasked: floating messages, reminders, and our own faults."""

import logging
import platform
import traceback
from contextlib import suppress
from functools import partial
from importlib.metadata import version
from logging.handlers import RotatingFileHandler
from pathlib import Path

from PyQt6.QtCore import Qt, QTimer
from PyQt6.QtWidgets import QDialog, QFrame, QPlainTextEdit, QPushButton, QWidget

from core.base.folders import data_folder
from core.base.suffixes import SCENE_SUFFIX, TOUR_SUFFIX
from explorer.session.messages import Messages
from explorer.session.session import Session
from explorer.shell.tabs import Tabs
from explorer.state.requests import Present
from explorer.widgets.controls import button, column, described, label, row, tool_button

_MOST_SHOWN = 3
_NEWS_MS = 4500
_WIDEST = 620
_BREAK_AFTER = 40

_SCENE = "An unsaved scene from last time is waiting in Compose."
_TOUR = "A tour was left unsaved. In the Tour tab, choose File > Recover an Unsaved Tour."

_MOST_LOG_BYTES = 1_000_000
_MOST_LINES_SHOWN = 2000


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
        messages.withdrawn.connect(lambda text: self.withdraw(text))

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


def back_to_tour_button(session: Session, tabs: Tabs) -> QPushButton:
    """Shown while a talk waits for the answer to a question, or for the audit's demo."""
    present = partial(session.go, Present())
    made = button("Resume Tour", "Go on with the talk (F5)", present, "play", primary=True)
    made.hide()
    tabs.interrupted.connect(made.setVisible)
    return made


def mention_unsaved_work(session: Session, tabs: Tabs, toasts: Toasts) -> None:
    def mention_scene(left: object) -> None:
        if left and "Compose" not in tabs.built:  # Once built, it recovers the scene and says so.
            session.messages.warn(_SCENE)

    def mention_tour(left: object) -> None:
        if left:
            session.messages.warn(_TOUR)

    tabs.switched.connect(lambda name: toasts.withdraw(_SCENE) if name == "Compose" else None)
    if folder := session.workspace.folder:
        session.jobs.files.run(partial(folder.left_documents, SCENE_SUFFIX), mention_scene)
        session.jobs.files.run(partial(folder.left_documents, TOUR_SUFFIX), mention_tour)


class ErrorDialog(QDialog):
    """Reports all our own faults, in one dialog: a fault in painting must not bury the window."""

    def __init__(self, parent: QWidget) -> None:
        super().__init__(parent)
        self.setWindowTitle("Unexpected Error")
        self.summary = label(wrap=True)
        self.details = described(QPlainTextEdit(), "Details of the error")
        self.details.setReadOnly(True)
        self.details.setMaximumBlockCount(_MOST_LINES_SHOWN)
        self.copy_button = button("Copy Details", "Copy the details, for a bug report", self._copy)
        buttons = row(
            None, self.copy_button, button("Carry On", "Close", self.accept, primary=True)
        )
        title = label("Something went wrong in HMAX Explorer", "title")
        self.setLayout(column(title, self.summary, self.details, buttons, margin=14, spacing=8))
        self.resize(640, 400)
        self._last = ""

    def report(self, error: BaseException) -> None:
        system = f"HMAX Explorer {version('hmax-explorer')}, Python {platform.python_version()}"
        text = f"{system}, {platform.platform()}\n{''.join(traceback.format_exception(error))}"
        if text != self._last:
            self._last = text
            log = _log(text)
            where = f" The details are also in {log}." if log else ""
            self.summary.setText(f"Your work is kept, and you can carry on.{where}")
            self.details.appendPlainText(text)
        self.show()

    def _copy(self) -> None:
        self.details.selectAll()
        self.details.copy()


def _log(text: str) -> Path | None:
    path = data_folder() / "errors.log"
    with suppress(OSError):
        path.parent.mkdir(parents=True, exist_ok=True)
        handler = RotatingFileHandler(
            path, maxBytes=_MOST_LOG_BYTES, backupCount=1, encoding="utf-8", errors="replace"
        )
        handler.setFormatter(logging.Formatter("%(asctime)s %(message)s"))
        handler.emit(logging.makeLogRecord({"msg": text}))
        handler.close()
        return path
    return None
