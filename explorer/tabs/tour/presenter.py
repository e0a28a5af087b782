"""The full-screen window, and its keys."""

from functools import partial

from PyQt6.QtCore import QEvent, Qt, pyqtSignal
from PyQt6.QtGui import QAction, QCloseEvent, QKeyEvent, QPainter, QPaintEvent
from PyQt6.QtWidgets import QWidget

from explorer.panels.scene.object_actions import object_actions
from explorer.panels.stage.controls import layer_actions, rule_action
from explorer.session.step_player import StepPlayer
from explorer.session.tour import TourDocument
from explorer.tabs.tour.slide import SlideScreen
from explorer.widgets.controls import action, column


class Presenter(QWidget):
    left = pyqtSignal()
    """The slide is free for its usual place again."""

    def __init__(
        self, parent: QWidget, slide: SlideScreen, document: TourDocument, player: StepPlayer
    ) -> None:
        super().__init__(parent, Qt.WindowType.Window)
        self._slide, self._composition = slide, player.composition
        self.blank = False
        self._layout = column()
        self.setLayout(self._layout)
        self.setWindowTitle("HMAX Explorer: tour")
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        self.addActions(self._keys(document, player))

    def present(self, beside: QWidget) -> None:
        """Take the slide, and fill the screen that `beside` is on."""
        self._slide.set_presenting(True)
        self._layout.addWidget(self._slide)
        self._set_blank(False)
        if screen := beside.screen():
            # Without a window manager, nobody else would give the window its size.
            self.setScreen(screen)
            self.setGeometry(screen.geometry())
        self.showFullScreen()
        self.raise_()
        self.activateWindow()
        self.setFocus()

    def _keys(self, document: TourDocument, player: StepPlayer) -> list[QAction]:
        forward = ("Right", "Space", "PgDown", "Down")
        blanking = action(self, "Blank the Screen", partial(self._set_blank, True), "B")
        blanking.setAutoRepeat(False)
        return [
            action(self, "Next Step", partial(document.go_by, 1), forward),
            action(self, "Previous Step", partial(document.go_by, -1), ("Left", "PgUp", "Up")),
            action(self, "First Step", partial(document.go_to, 0), "Home"),
            action(self, "Last Step", lambda: document.go_to(len(document.tour.steps) - 1), "End"),
            action(self, "Leave", self._escape, "Esc"),
            blanking,
            action(self, "Show or Hide the Map", player.toggle_map, "V"),
            action(self, "Next Model", player.switch_model, "M"),
            action(self, "Reset the Step", player.reset, "0"),
            *layer_actions(self, player.inspection),
            rule_action(self, player.inspection),
            *object_actions(self, player.composition, plain_arrows=False),
        ]

    def _escape(self) -> None:
        if self._composition.dragging:
            self._composition.cancel_drag()
        else:
            self.close()

    def _set_blank(self, blank: bool) -> None:
        self.blank = blank
        self.setCursor(Qt.CursorShape.BlankCursor if blank else Qt.CursorShape.ArrowCursor)
        self._composition.end_drag()
        self._slide.setVisible(not blank)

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
        if self._slide.parent() is self:
            self._set_blank(False)
            self._slide.set_presenting(False)
            self.left.emit()
