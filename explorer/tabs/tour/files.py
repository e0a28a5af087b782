"""The file of the open tour."""

from PyQt6.QtWidgets import QWidget

from core.base.suffixes import TOUR_SUFFIX
from core.tour import Tour, load_tour, save_tour
from explorer.session.models import RECENT_MODELS
from explorer.session.session import Session
from explorer.session.step_player import StepModels
from explorer.session.tour import TourDocument
from explorer.widgets.document_file import DocumentFile


class TourFile(DocumentFile[Tour]):
    """Never recovered unasked: a speaker who presses F5 must get the tour that they expect."""

    noun, suffix = "tour", TOUR_SUFFIX
    read, write = staticmethod(load_tour), staticmethod(save_tour)

    def __init__(
        self, session: Session, owner: QWidget, edited: TourDocument, models: StepModels
    ) -> None:
        super().__init__(session, owner, edited)
        self._models = models
        edited.changed.connect(self.changed)

    @property
    def name(self) -> str:
        return self.document.title

    def _prepared(self, document: Tour) -> Tour:
        self._models.look_for(document, self._session.settings.recent(RECENT_MODELS))
        return document
