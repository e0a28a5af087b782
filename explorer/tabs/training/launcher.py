"""Opens the dialogs for the user's own data. Each is imported when it is first asked for."""

from pathlib import Path

from PyQt6.QtWidgets import QWidget

from explorer.session.session import Session
from explorer.session.training import TRAINING_JOB
from explorer.widgets import dialogs


class Launcher:
    def __init__(self, session: Session, owner: QWidget) -> None:
        self._session, self._owner = session, owner
        session.training.again_wanted.connect(self.train_again)

    def train(self, folder: Path | None = None) -> None:
        from explorer.tabs.training.dialog import TrainingDialog

        TrainingDialog.shown(self._session, self._owner).start_from(folder)

    def train_again(self) -> None:
        from explorer.tabs.training.dialog import TrainingDialog

        TrainingDialog.shown(self._session, self._owner).train_again()

    def compare(self) -> None:
        from explorer.tabs.training.comparing import CompareDialog

        CompareDialog.shown(self._session, self._owner).compare(self._session.models.current)

    def find_duplicates(self) -> None:
        from explorer.tabs.training.duplicates import DuplicatesDialog

        DuplicatesDialog.shown(self._session, self._owner)

    def get_caltech(self) -> None:
        from explorer.tabs.training.caltech import CaltechDialog

        CaltechDialog.shown(self._session, self._owner)

    def import_network(self, source: Path | None = None) -> None:
        from explorer.tabs.training.importing.dialog import ImportDialog

        dialog = ImportDialog.shown(self._session, self._owner)
        if source:
            dialog.open_source(source)

    def may_stop(self) -> bool:
        text = "A model is still being trained. Quitting now loses that work."
        busy = any(job.title == TRAINING_JOB for job in self._session.jobs.running)
        return not busy or dialogs.ask(self._owner, "Training", text, "Stop and Quit") is not None
