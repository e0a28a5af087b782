"""The full-screen window, and its keys."""

from functools import partial

from PyQt6.QtCore import QEvent, Qt, pyqtSignal
from PyQt6.QtGui import QAction, QCloseEvent, QKeyEvent, QPainter, QPaintEvent
from PyQt6.QtWidgets import QWidget

from explorer.panels.scene.object_actions import object_actions
from explorer.panels.stage.controls import layer_actions, rule_action
from explorer.session.step_player import StepPlayer
from explorer.session.tour import TourDocument
from explorer.state.view import layer_titles
from explorer.widgets.controls import action, column

_TALKING = "← →  step     V  map     1–{}  layers     S  select     E  compose     B  blank"
_ARRANGING = "Shift+arrows  move     + −  size     H  hide     S  next object     0  reset"
_LEAVING = "     Esc  leave"


class Presenter(QWidget):
    left = pyqtSignal()
    composing = pyqtSignal()
    """The speaker wants the scene in the composer."""
    acting = pyqtSignal()
    """The speaker wants the step's action run."""
    switching = pyqtSignal()
    """The speaker wants the scene under the next model."""

    def __init__(self, parent: QWidget, document: TourDocument, player: StepPlayer) -> None:
        super().__init__(parent, Qt.WindowType.Window)
        self._document, self._player = document, player
        self._content: QWidget | None = None
        self.blank = False
        self._layout = column()
        self.setLayout(self._layout)
        self.setWindowTitle("HMAX Explorer: tour")
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        editing = object_actions(self, player.composition, plain_arrows=False)
        self.addActions([*self._stepping_keys(), *self._showing_keys(), *editing])

    def hint(self) -> str:
        selected = self._player.composition.selected is not None
        digits = min(len(layer_titles(self._player.inspection.network)), 9)
        return (_ARRANGING if selected else _TALKING.format(digits)) + _LEAVING

    def present(self, content: QWidget, beside: QWidget) -> None:
        """Fill the screen that `beside` is on. The caller takes `content` back on `left`."""
        self._content = content
        self._layout.addWidget(content)
        self._set_blank(False)
        if screen := beside.screen():
            # Without a window manager, nobody else would give the window its size.
            self.setScreen(screen)
            self.setGeometry(screen.geometry())
        self.showFullScreen()
        self.raise_()
        self.activateWindow()
        self.setFocus()

    def _stepping_keys(self) -> list[QAction]:
        document, forward = self._document, ("Right", "Space", "PgDown", "Down")
        return [
            action(self, "Next Step", partial(document.go_by, 1), forward),
            action(self, "Previous Step", partial(document.go_by, -1), ("Left", "PgUp", "Up")),
            action(self, "First Step", partial(document.go_to, 0), "Home"),
            action(self, "Last Step", lambda: document.go_to(len(document.tour.steps) - 1), "End"),
            action(self, "Run the Step's Demo", self.acting.emit, ("Return", "Enter")),
            action(self, "Edit in Composer", self.composing.emit, "E"),
            action(self, "Leave", self._escape, "Esc"),
        ]

    def _showing_keys(self) -> list[QAction]:
        inspection = self._player.inspection
        blanking = action(self, "Blank the Screen", partial(self._set_blank, True), "B")
        blanking.setAutoRepeat(False)
        return [
            blanking,
            action(self, "Show or Hide the Map", self._player.toggle_map, "V"),
            action(self, "Next Model", self.switching.emit, "M"),
            action(self, "Reset the Step", self._player.reset, "0"),
            *layer_actions(self, inspection),
            rule_action(self, inspection),
        ]

    def _escape(self) -> None:
        composition = self._player.composition
        if composition.dragging:
            composition.cancel_drag()
        else:
            self.close()

    def _set_blank(self, blank: bool) -> None:
        self.blank = blank
        self.setCursor(Qt.CursorShape.BlankCursor if blank else Qt.CursorShape.ArrowCursor)
        self._player.composition.end_drag()
        if self._content:
            self._content.setVisible(not blank)

    def event(self, event: QEvent | None) -> bool:
        """On a blank screen, a key or a click only brings the slide back."""
        if event and getattr(self, "blank", False):
            if event.type() == QEvent.Type.ShortcutOverride:
                event.accept()
                return True
            if event.type() in (QEvent.Type.KeyPress, QEvent.Type.MouseButtonPress):
                self._set_blank(isinstance(event, QKeyEvent) and event.isAutoRepeat())
                return True
        return super().event(event)

    def paintEvent(self, event: QPaintEvent | None) -> None:
        if self.blank:
            with QPainter(self) as painter:
                painter.fillRect(self.rect(), Qt.GlobalColor.black)

    def closeEvent(self, event: QCloseEvent | None) -> None:
        self._set_blank(False)
        if self._content:
            self._content = None
            self.left.emit()
