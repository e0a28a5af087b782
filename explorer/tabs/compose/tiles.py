"""Pictures to click or to drag, in a grid."""

from collections.abc import Sequence
from itertools import pairwise

from PyQt6.QtCore import QPointF, QRectF, Qt, pyqtSignal
from PyQt6.QtGui import QColor, QImage, QMouseEvent, QPainter, QPaintEvent, QPen
from PyQt6.QtWidgets import QAbstractButton, QGridLayout, QSizePolicy, QWidget

from explorer.panels.scene.thumbnails import paint_thumbnail
from explorer.widgets.controls import described
from explorer.widgets.theme import theme

_LEAST_DRAG = 6


class ShelfTile(QAbstractButton):
    """With `fill` the picture covers the tile; without, it is a thing that can be dragged off."""

    carried = pyqtSignal(QPointF)
    """The pointer, on the screen."""
    dropped = pyqtSignal()

    def __init__(self, name: str, tip: str, image: QImage, height: int, fill: bool = False) -> None:
        super().__init__()
        self._image, self._fill = image, fill
        self._pressed = QPointF()
        self._carrying = False
        self.marked = False
        self.setMinimumHeight(height)
        self.setMaximumHeight(round(2.8 * height))
        self.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Expanding)
        self.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        self.setAttribute(Qt.WidgetAttribute.WA_Hover)
        self.setCursor(Qt.CursorShape.PointingHandCursor if fill else Qt.CursorShape.OpenHandCursor)
        described(self, name, tip)

    def mark(self, marked: bool) -> None:
        if marked != self.marked:
            self.marked = marked
            self.update()

    def paintEvent(self, event: QPaintEvent | None) -> None:
        with QPainter(self) as painter:
            rect = QRectF(self.rect()).adjusted(1, 1, -1, -1)
            paint_thumbnail(painter, rect, self._image, self._fill)
            if self.marked or self.hasFocus() or self.underMouse():
                colour = theme.colours.text if self.hasFocus() else theme.colours.accent
                painter.setRenderHint(QPainter.RenderHint.Antialiasing)
                painter.setPen(QPen(QColor(colour), 2.5 if self.marked else 1.5))
                painter.drawRoundedRect(rect, 4, 4)

    def mousePressEvent(self, event: QMouseEvent | None) -> None:
        if event and event.button() == Qt.MouseButton.LeftButton:
            self._pressed, self._carrying = event.position(), False
        super().mousePressEvent(event)

    def mouseMoveEvent(self, event: QMouseEvent | None) -> None:
        if event and not self._fill and event.buttons() & Qt.MouseButton.LeftButton:
            far = (event.position() - self._pressed).manhattanLength() > _LEAST_DRAG
            if self._carrying or (far and not self.hitButton(event.position().toPoint())):
                self._carrying = True
                self.setDown(False)
                self.carried.emit(event.globalPosition())
        else:
            super().mouseMoveEvent(event)

    def mouseReleaseEvent(self, event: QMouseEvent | None) -> None:
        super().mouseReleaseEvent(event)
        if self._carrying and event and event.button() == Qt.MouseButton.LeftButton:
            self._carrying = False
            self.dropped.emit()


def fill_grid(grid: QGridLayout, tiles: Sequence[ShelfTile], columns: int) -> None:
    grid.setSpacing(2)
    for place in range(columns):
        grid.setColumnStretch(place, 1)
    for number, tile in enumerate(tiles):
        grid.addWidget(tile, *divmod(number, columns))


def set_tab_order(*widgets: QWidget) -> None:
    """Tiles are made late, and would otherwise come last."""
    for earlier, later in pairwise(widgets):
        QWidget.setTabOrder(earlier, later)
