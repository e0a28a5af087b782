"""The parts that every tab of one window shares."""

from collections.abc import Callable
from functools import partial

from PyQt6.QtCore import QObject, QTimer, pyqtSignal

from explorer.jobs.pool import Jobs
from explorer.session.atlas import AtlasModel
from explorer.session.gallery import GalleryModel
from explorer.session.inspection import Inspection
from explorer.session.messages import Messages
from explorer.session.models import KeptModels, Models, select_bundled
from explorer.session.notes import Notes
from explorer.session.preferences import MapPalette
from explorer.session.selection import Selection
from explorer.session.training import Training
from explorer.session.workspace import Workspace
from explorer.state.model_selection import ModelSelection
from explorer.state.requests import Request
from explorer.state.settings import Settings
from explorer.state.view import View

_SAVE_MS = 5000


class Session(QObject):
    requested = pyqtSignal(object)
    open_wanted = pyqtSignal(bool)
    """A panel's Open button was pressed: True for a folder, False for files."""
    import_wanted = pyqtSignal()

    def __init__(
        self, settings: Settings | None = None, model_selection: ModelSelection | None = None
    ) -> None:
        super().__init__()
        self.settings = settings or Settings()
        self.palette = MapPalette(self.settings)
        self.messages = Messages()
        self.jobs = Jobs(self.messages.fail)
        self.models = Models(model_selection or select_bundled(), self.settings, self.jobs.files)
        self.kept_models = KeptModels(self.models, self.settings, self.jobs.files, self.messages)
        self.training = Training(self.kept_models)
        self.notes = Notes(self.jobs.files, self.messages)
        self.explored = self.new_inspection(View())
        """The picture in Explore, which other tabs know as the current one."""
        self.gallery = GalleryModel(
            self.explored, self.models, self.notes, self.settings, self.jobs
        )
        self.atlas = AtlasModel(self.gallery, self.jobs)
        parts = (self.models, self.kept_models, self.explored, self.gallery, self.training)
        self.workspace = Workspace(*parts, self.jobs, self.messages)
        self._saver = QTimer(self)
        self._saver.timeout.connect(self._save_settings)
        self._saver.start(_SAVE_MS)

    @property
    def closed(self) -> bool:
        return self.jobs.closed

    def new_inspection(self, view: View) -> Inspection:
        return Inspection(self.models, self.jobs, self.messages, view)

    def new_selection(self, inspection: Inspection) -> Selection:
        return Selection(inspection, self.jobs.details)

    def go(self, request: Request) -> None:
        """Hand a request to the tab that serves it."""
        self.requested.emit(request)

    def save(self, write: Callable[[], object], news: str) -> None:
        """Write on the thread for files, which quitting waits for, and then tell the user."""
        self.jobs.files.run(write, lambda _: self.messages.tell(news))

    def close(self) -> None:
        self._saver.stop()
        self.workspace.close()
        self._save_settings()
        self.jobs.close()

    def _save_settings(self) -> None:
        failed = partial(self.messages.fail_to_store, "Settings will not be remembered.")
        self.jobs.files.run(self.settings.save, failed=failed, key=self.settings)
