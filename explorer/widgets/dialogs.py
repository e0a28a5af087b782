"""Every question that the window asks goes through here, and starts in the folder last used."""

import re
from collections.abc import Iterable
from pathlib import Path

from PyQt6.QtCore import Qt
from PyQt6.QtWidgets import QFileDialog, QMessageBox, QWidget

from explorer.state.settings import Settings
from explorer.widgets.controls import plain_caption

_LAST_FOLDER = "last_folder"


def file_filter(title: str, suffixes: Iterable[str]) -> str:
    """The `kinds` of a dialog that opens files: these suffixes in either case, or any file."""
    patterns = " ".join(f"*{suffix} *{suffix.upper()}" for suffix in sorted(suffixes))
    return f"{title} ({patterns});;All files (*)"


def ask_files(parent: QWidget, settings: Settings, title: str, kinds: str) -> list[Path]:
    names, _ = QFileDialog.getOpenFileNames(parent, title, _start(settings), kinds)
    return [_noted(settings, name) for name in names]


def ask_file(parent: QWidget, settings: Settings, title: str, kinds: str) -> Path | None:
    name, _ = QFileDialog.getOpenFileName(parent, title, _start(settings), kinds)
    return _noted(settings, name) if name else None


def ask_folder(parent: QWidget, settings: Settings, title: str) -> Path | None:
    name = QFileDialog.getExistingDirectory(parent, title, _start(settings))
    return _noted(settings, name) if name else None


def ask_save_path(
    parent: QWidget, settings: Settings, title: str, suggestion: str, kinds: str
) -> Path | None:
    """A name typed without a suffix gets that of the chosen kind, or else the suggestion's."""
    start = str(Path(_start(settings)) / suggestion.replace("/", "-"))
    name, kind = QFileDialog.getSaveFileName(parent, title, start, kinds)
    if not name:
        return None
    path = _noted(settings, name)
    if path.suffix:
        return path
    # The dialog only asked about replacing the name as typed.
    suffixes = [*re.findall(r"\*(\.\w+)", kind), Path(suggestion).suffix]
    path = path.with_name(path.name + suffixes[0])
    if path.exists() and ask(parent, title, f"Replace {path.name}?", "Replace") is None:
        return None
    return path


def ask(parent: QWidget, title: str, text: str, *answers: str) -> str | None:
    """Which answer was chosen, or None for Cancel. The first is the default."""
    box = QMessageBox(QMessageBox.Icon.Question, title, "", parent=parent)
    box.setTextFormat(Qt.TextFormat.PlainText)
    box.setText(text)
    buttons = [box.addButton(plain_caption(a), QMessageBox.ButtonRole.AcceptRole) for a in answers]
    box.addButton(QMessageBox.StandardButton.Cancel)
    box.setDefaultButton(buttons[0])
    box.exec()
    clicked = box.clickedButton()
    box.deleteLater()
    return next((a for a, each in zip(answers, buttons, strict=True) if each is clicked), None)


def _start(settings: Settings) -> str:
    return settings.get(_LAST_FOLDER, str(Path.home()))


def _noted(settings: Settings, name: str) -> Path:
    settings.set(_LAST_FOLDER, str(Path(name).parent))
    return Path(name)
