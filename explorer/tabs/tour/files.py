"""Beginning, opening and recovering tours."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

from PyQt6.QtWidgets import QWidget

from core.base.suffixes import TOUR_SUFFIX
from core.tour import Tour, load_tour, save_tour
from explorer.session.models import RECENT_MODELS
from explorer.session.session import Session
from explorer.session.step_player import StepModels
from explorer.session.tour import TourDocument
from explorer.state.settings import RECENT_FILES
from explorer.widgets.document_file import DocumentFile


class TourFile(DocumentFile[Tour]):
    noun, suffix = "tour", TOUR_SUFFIX

    def __init__(
        self, session: Session, owner: QWidget, edited: TourDocument, models: StepModels
    ) -> None:
        self._edited, self._models = edited, models
        super().__init__(session, owner, save_tour)
        edited.changed.connect(self.changed)

    @property
    def document(self) -> Tour:
        return self._edited.tour

    @property
    def name(self) -> str:
        return self.document.title

    def _show(self, document: Tour) -> None:
        self._edited.load(document)

    def recover(self) -> None:
        """Never done unasked: a speaker who presses F5 must get the tour that they expect."""

        def found(left: tuple[Tour, Path] | None) -> None:
            if left:
                self.replace(lambda: left[0], left=left[1])
            else:
                self._session.messages.tell("There is no unsaved tour to recover.")

        self._session.jobs.files.run(partial(self._read_left, load_tour), found)

    def open(self, path: Path) -> None:
        self.replace(partial(load_tour, path), path)

    def replace(
        self, fetch: Callable[[], Tour], path: Path | None = None, left: Path | None = None
    ) -> None:
        """The open tour stays if the other cannot be read."""
        model_files = self._session.settings.recent(RECENT_MODELS)

        def prepare() -> Tour:
            tour = fetch()
            self._models.look_for(tour, model_files)
            return tour

        def arrive(tour: Tour) -> None:
            if self.may_discard():
                self.begin(tour, path, left)
                if path:
                    self._session.settings.remember(RECENT_FILES, path)

        self._session.jobs.files.run(prepare, arrive)
