"""The Model menu, and the button in the header that names the model in use."""

from functools import partial

from PyQt6.QtGui import QAction
from PyQt6.QtWidgets import QWidget

from explorer import bundled
from explorer.session.session import Session
from explorer.views.common.widgets import action, label, row


class ModelControls(QWidget):
    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session = session
        self.setLayout(row(label(session.models.choice.name)))

    def menu_entries(self) -> list[QAction | None]:
        """Asked for once; submenus fill themselves as they open."""
        return [
            action(self, title, partial(self._session.models.open, bundled.model_path(key)))
            for key, title in bundled.MODEL_TITLES.items()
        ]
