"""A button that asks for a folder, beside the folder's path."""

from pathlib import Path

from PyQt6.QtCore import pyqtSignal
from PyQt6.QtWidgets import QWidget

from explorer.state.settings import Settings
from explorer.widgets import dialogs
from explorer.widgets.controls import ElidedLabel, button, row, set_role


class FolderChooser(QWidget):
    chosen = pyqtSignal(object)

    def __init__(self, settings: Settings, title: str, tip: str) -> None:
        super().__init__()
        self._settings, self._title = settings, title
        self.button = button("Choose Folder…", tip, self._ask, "folder-open-outline")
        self.name = ElidedLabel(role="muted")
        self.setLayout(row(self.button, self.name, spacing=10, grow=self.name))
        self.show_folder(None)

    def show_folder(self, folder: Path | None) -> None:
        """Without one, choosing it is the next step."""
        self.name.setText(str(folder or "No folder chosen"))
        set_role(self.button, "" if folder else "primary")

    def _ask(self) -> None:
        if folder := dialogs.ask_folder(self, self._settings, self._title):
            self.show_folder(folder)
            self.chosen.emit(folder)
