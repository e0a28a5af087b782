"""The last training, which outlasts its dialog."""

from typing import TYPE_CHECKING

from PyQt6.QtCore import QObject, pyqtSignal

from explorer.session.models import KeptModels

if TYPE_CHECKING:
    from explorer.state.training import LastTraining

TRAINING_JOB = "Training"


class Training(QObject):
    changed = pyqtSignal()
    """`last` is another training, or its model was saved."""
    again_wanted = pyqtSignal()
    """A panel's Train Again button was pressed."""

    def __init__(self, kept_models: KeptModels) -> None:
        super().__init__()
        self.last: LastTraining | None = None
        kept_models.saved.connect(self._note_saved)

    def show(self, last: "LastTraining") -> None:
        self.last = last
        self.changed.emit()

    def _note_saved(self) -> None:
        if self.last:
            self.show(self.last.as_filed())
