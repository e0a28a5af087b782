"""The selected node or box."""

from PyQt6.QtWidgets import QWidget

from explorer.session.selection import Selection
from explorer.session.session import Session


class Inspector(QWidget):
    def __init__(self, session: Session, selection: Selection) -> None:
        super().__init__()
