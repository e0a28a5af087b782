"""What the user sees of an error that is our own fault."""

import logging
import platform
import traceback
from contextlib import suppress
from importlib.metadata import version
from logging.handlers import RotatingFileHandler
from pathlib import Path

from PyQt6.QtWidgets import QDialog, QPlainTextEdit, QWidget

from core.locations import data_folder
from explorer.views.common.widgets import button, column, described, label, row

_MOST_LOG_BYTES = 1_000_000
_MOST_LINES_SHOWN = 2000


class ErrorDialog(QDialog):
    """Not modal, and one for all errors: a fault in painting must not bury the window."""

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
