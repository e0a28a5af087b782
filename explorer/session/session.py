"""The parts that every tab of one window shares."""

from pathlib import Path

from PyQt6.QtCore import QObject, QTimer, pyqtSignal

from core.base.errors import SaveError
from core.imaging.colours import PALETTES
from explorer.jobs.pool import Jobs
from explorer.session.gallery import GalleryModel
from explorer.session.inspection import Inspection
from explorer.session.messages import Messages
from explorer.session.models import KeptModels, Models, bundled_choice
from explorer.session.notes import Notes
from explorer.session.selection import Selection
from explorer.state.model_selection import ModelSelection
from explorer.state.requests import Request
from explorer.state.settings import Settings
from explorer.state.view import View

PICTURE_FOLDERS = "picture_folders"
_SAVE_MS = 5000


class Session(QObject):
    requested = pyqtSignal(object)
    palette_changed = pyqtSignal()
    open_wanted = pyqtSignal(bool)
    """A panel's Open button was pressed: True for a folder, False for files."""

    def __init__(
        self, settings: Settings | None = None, choice: ModelSelection | None = None
    ) -> None:
        super().__init__()
        self.closed = False
        self.settings = settings or Settings()
        self.messages = Messages()
        self.jobs = Jobs(self.messages.fail)
        self.models = Models(choice or bundled_choice(), self.settings, self.jobs.errands)
        self.kept_models = KeptModels(self)
        self.notes = Notes(self.jobs.errands, self.messages)
        self.explored = self.new_inspection(View())
        """The picture in Explore, which other tabs know as the current one."""
        self.library = GalleryModel(self)
        self._saver = QTimer(self)
        self._saver.timeout.connect(self._save_settings)
        self._saver.start(_SAVE_MS)

    @property
    def palette(self) -> str:
        name = self.settings.get("palette", "paper")
        return name if name in PALETTES else "paper"

    def set_palette(self, name: str) -> None:
        self.settings.set("palette", name)
        self.palette_changed.emit()

    def new_inspection(self, view: View) -> Inspection:
        return Inspection(self.models, self.jobs, self.messages, view)

    def new_selection(self, inspection: Inspection) -> Selection:
        return Selection(inspection, self.jobs.details)

    def go(self, request: Request) -> None:
        """Hand a request to the tab that serves it."""
        self.requested.emit(request)

    def remember_folder(self, folder: Path) -> None:
        """Training pictures are looked for in the folders that the user has worked with."""
        self.settings.remember(PICTURE_FOLDERS, folder)

    def known_folders(self) -> list[Path]:
        return self.settings.recent(PICTURE_FOLDERS)

    def close(self) -> None:
        self.closed = True
        self._saver.stop()
        self._save_settings()
        self.jobs.close()

    def _save_settings(self) -> None:
        self.jobs.errands.run(self.settings.save, failed=self._settings_unsaved, key=self.settings)

    def _settings_unsaved(self, error: Exception) -> None:
        self._saver.stop()  # Once is enough to say it.
        if isinstance(error, SaveError):
            self.messages.warn(f"Settings will not be remembered. {error}")
        else:
            self.messages.fail(error)
