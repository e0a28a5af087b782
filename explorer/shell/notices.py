"""What the window tells the user unasked: floating messages, reminders, and our own faults."""

import logging
import platform
import traceback
from contextlib import suppress
from functools import partial
from importlib.metadata import version
from logging.handlers import RotatingFileHandler
from pathlib import Path

from PyQt6.QtCore import Qt
from PyQt6.QtWidgets import QDialog, QFrame, QPlainTextEdit, QWidget

from core.base.folders import data_folder
from core.base.suffixes import SCENE_SUFFIX, TOUR_SUFFIX
from explorer.jobs.worker import single_shot
from explorer.session.messages import Messages
from explorer.session.session import Session
from explorer.shell.tabs import Tabs
from explorer.widgets.controls import button, column, described, label, row, tool_button

_MOST_SHOWN = 3
_NEWS_MS = 4500
_WIDEST = 620
_BREAK_AFTER = 40

_SCENE = "An unsaved scene from last time is waiting in Compose."
_TOUR = "A tour was left unsaved. In the Tour tab, choose File > Recover an Unsaved Tour."

_MOST_LOG_BYTES = 1_000_000
_MOST_LINES_SHOWN = 2000


class Toasts:
    def __init__(self, window: QWidget, messages: Messages) -> None:
        self._window = window
        self._shown: dict[str, QFrame] = {}
        messages.told.connect(partial(self._add, warning=False))
        messages.warned.connect(partial(self._add, warning=True))
        messages.withdrawn.connect(self.withdraw)

    @property
    def texts(self) -> list[str]:
        return list(self._shown)

    def withdraw(self, *texts: str) -> None:
        for text in self._shown.keys() & texts:
            toast = self._shown.pop(text)
            toast.hide()
            toast.deleteLater()
        self.arrange()

    def arrange(self) -> None:
        bottom = self._window.height() - 56
        for text, toast in reversed(self._shown.items()):
            width = min(toast.fontMetrics().horizontalAdvance(text) + 64, _WIDEST)
            height = toast.heightForWidth(width)
            toast.setGeometry((self._window.width() - width) // 2, bottom - height, width, height)
            toast.raise_()
            bottom -= height + 6

    def _add(self, text: str, warning: bool) -> None:
        self.withdraw(text)
        words, dismiss = label(_breakable(text), wrap=True), partial(self.withdraw, text)
        words.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
        closing = tool_button("close", "Dismiss", "Dismiss this message (Esc)", dismiss)
        toast = self._shown[text] = QFrame(self._window)
        toast.setProperty("role", "alert" if warning else "toast")
        toast.setLayout(row(words, closing, margin=8, grow=words))
        toast.show()
        if not warning:
            single_shot(toast, dismiss).start(_NEWS_MS)
        self.withdraw(*self.texts[:-_MOST_SHOWN])


def _breakable(text: str) -> str:
    """A long path has no spaces to wrap at, so give it invisible ones."""
    words = text.split(" ")
    return " ".join("\u200b".join(word) if len(word) > _BREAK_AFTER else word for word in words)


def mention_unsaved_work(session: Session, tabs: Tabs, toasts: Toasts) -> None:
    def mention(words: str, left: object) -> None:
        # Once Compose is built, it recovers the scene and says so.
        if left and not (words == _SCENE and "Compose" in tabs.built):
            session.messages.warn(words)

    tabs.switched.connect(lambda name: toasts.withdraw(_SCENE) if name == "Compose" else None)
    if folder := session.workspace.folder:
        for suffix, words in ((SCENE_SUFFIX, _SCENE), (TOUR_SUFFIX, _TOUR)):
            session.jobs.files.run(partial(folder.left_documents, suffix), partial(mention, words))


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
        carry_on = button("Carry On", "Close", self.accept, primary=True)
        buttons = row(None, self.copy_button, carry_on)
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
        handler = RotatingFileHandler(
            path, maxBytes=_MOST_LOG_BYTES, backupCount=1, encoding="utf-8", errors="replace"
        )
        handler.setFormatter(logging.Formatter("%(asctime)s %(message)s"))
        handler.emit(logging.makeLogRecord({"msg": text}))
        handler.close()
        return path
    return None
