"""The last training, which outlasts its dialog."""

from dataclasses import replace
from typing import TYPE_CHECKING

from PyQt6.QtCore import QObject, pyqtSignal

from explorer.jobs.long_job import LongJob
from explorer.jobs.pool import Jobs
from explorer.session.messages import Messages
from explorer.session.models import KeptModels, as_saved
from explorer.state.model_selection import ModelSelection

if TYPE_CHECKING:
    from explorer.state.training import LastTraining

TRAINING = "Training"
_FITTING_JOBS = (TRAINING, "Mending")


class Training(QObject):
    changed = pyqtSignal()
    """`last` is another training, or its model was saved."""
    again_wanted = pyqtSignal()
    """A panel's Train Again button was pressed."""

    def __init__(self, kept_models: KeptModels, jobs: Jobs, messages: Messages) -> None:
        super().__init__()
        self.last: LastTraining | None = None
        self._messages = messages
        self._complaints: set[str] = set()
        kept_models.saved.connect(self._note_saved)
        jobs.started.connect(self._watch)

    def show(self, last: "LastTraining") -> None:
        self.last = last
        self.changed.emit()

    def _note_saved(self, filed: ModelSelection) -> None:
        if last := self.last:
            previous = last.previous and as_saved(last.previous, filed)
            own = as_saved(last.model_selection, filed)
            self.show(replace(last, model_selection=own, previous=previous))

    def _watch(self, job: LongJob) -> None:
        """Why one model could not be fitted is old news once another has been."""
        if job.title in _FITTING_JOBS:
            job.failed.connect(self._note_complaint)
            job.succeeded.connect(self._withdraw_complaints)

    def _note_complaint(self, error: Exception) -> None:
        self._complaints.add(str(error))

    def _withdraw_complaints(self) -> None:
        while self._complaints:
            self._messages.withdrawn.emit(self._complaints.pop())
