"""Opens the dialogs for the user's own data. Each is imported and built when first asked for."""

from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from PyQt6.QtCore import QTimer
from PyQt6.QtWidgets import QWidget

from explorer.session.session import Session
from explorer.widgets import dialogs

if TYPE_CHECKING:
    from explorer.tabs.training.caltech import CaltechDialog
    from explorer.tabs.training.comparing import CompareDialog
    from explorer.tabs.training.dialog import TrainingDialog
    from explorer.tabs.training.duplicates import DuplicatesDialog
    from explorer.tabs.training.importing.dialog import ImportDialog


class Launcher:
    def __init__(self, session: Session, owner: QWidget) -> None:
        self._session, self._owner = session, owner
        session.training.again_wanted.connect(self.train_again)

    @property
    def window(self) -> QWidget:
        return self._owner.window() or self._owner

    @cached_property
    def training(self) -> "TrainingDialog":
        from explorer.tabs.training.dialog import TrainingDialog

        dialog = TrainingDialog(self._session, self.window)
        dialog.comparison_wanted.connect(self._compare_last)
        return dialog

    @cached_property
    def comparing(self) -> "CompareDialog":
        from explorer.tabs.training.comparing import CompareDialog

        return CompareDialog(self._session, self.window)

    @cached_property
    def importing(self) -> "ImportDialog":
        from explorer.tabs.training.importing.dialog import ImportDialog

        return ImportDialog(self._session, self.window)

    @cached_property
    def duplicates(self) -> "DuplicatesDialog":
        from explorer.tabs.training.duplicates import DuplicatesDialog

        return DuplicatesDialog(self._session, self.window)

    @cached_property
    def caltech(self) -> "CaltechDialog":
        from explorer.tabs.training.caltech import CaltechDialog

        dialog = CaltechDialog(self._session, self.window)
        dialog.training_wanted.connect(self.train)
        return dialog

    def train(self, folder: Path | None = None) -> None:
        self.training.present()
        if folder:
            self.training.open_folder(folder)
        else:
            self.training.start_from_open_folder()

    def train_again(self) -> None:
        self.training.present()
        self.training.train_again()

    def compare(self) -> None:
        """The model in use against its forerunner, or else against one still to be chosen."""
        session = self._session
        last, current = session.training.last, session.models.current
        if last and last.previous and last.model_selection.whole_model is current.whole_model:
            self._compare_last()
        else:
            self.comparing.present()
            self.comparing.compare(None, current, session.gallery.folder)

    def _compare_last(self) -> None:
        if last := self._session.training.last:
            self.comparing.present()
            self.comparing.compare(last.previous, last.model_selection, last.recipe.dataset)

    def import_network(self, source: Path | None = None) -> None:
        # At launch the window is not shown yet, and would come to lie over the dialog.
        if self.window.isVisible():
            self.importing.present()
        else:
            QTimer.singleShot(0, self.importing.present)
        if source:
            self.importing.open_source(source)

    def may_stop(self) -> bool:
        if "training" in vars(self) and self.training.busy:
            text = "A model is still being trained. Quitting now loses that work."
            return dialogs.ask(self.window, "Training", text, "Stop and Quit") is not None
        return True
