"""What the main window asks of a tab."""

from collections.abc import Mapping, Sequence

from PyQt6.QtCore import QMimeData, pyqtSignal
from PyQt6.QtGui import QAction
from PyQt6.QtWidgets import QWidget

from explorer.session.session import Session
from explorer.state.requests import Request

Menus = Mapping[str, Sequence[QAction | None]]
"""Entries for "File", "Export", "Edit", "View" and "Model". None is a separator.

Those under "Keys" stand in no menu, but work and are listed among the shortcuts.
"""


class Tab(QWidget):
    """A page of the window, built when it is first needed."""

    interrupted = pyqtSignal(bool)
    """Whether a talk was left for another tab, and waits to go on."""
    gestures: tuple[tuple[str, str], ...] = ()
    """(gesture or key, what it does) for the list of shortcuts, besides those in the menus."""

    def __init__(self, session: Session) -> None:
        super().__init__()
        self.session = session

    def menus(self) -> Menus:
        """Asked once. These entries and their keys are offered while the tab is shown."""
        return {}

    def handle(self, request: Request) -> None:
        """Do what another part of the window asked through `Session.go`."""

    def take(self, mime: QMimeData) -> bool:
        """Use what was dropped or pasted. False leaves it to the window, which opens it."""
        return False

    def may_close(self) -> bool:
        """The place to ask about unsaved work."""
        return True

    def shut_down(self) -> None:
        """The window closes: store what should be remembered, and stop timers."""

    def rescue(self) -> None:
        """After an unexpected error, or a signal to stop: put unsaved work somewhere safe."""

    def escape(self) -> None:
        """Esc was pressed, and no widget or message wanted it."""
