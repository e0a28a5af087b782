"""A small captioned picture, which may be clicked."""

from PyQt6.QtCore import QRectF, QSize, QSizeF, Qt
from PyQt6.QtGui import QColor, QImage, QPainter, QPaintEvent, QPen, QTransform
from PyQt6.QtWidgets import QAbstractButton

from core.base.arrays import Bytes
from explorer.widgets.canvas import outline_rect
from explorer.widgets.controls import described
from explorer.widgets.images import MID_GREY, to_qimage
from explorer.widgets.painting import MIDDLE, write
from explorer.widgets.theme import theme

_CAPTION_HEIGHT = 16


class Tile(QAbstractButton):
    def __init__(self, side: int, clickable: bool = False) -> None:
        super().__init__()
        self.colour: str | None = None
        """Of the caption."""
        self._side, self._clickable = side, clickable
        self._image, self._smooth = QImage(), True
        self._mark: QRectF | None = None
        self.setFixedSize(QSize(side, side + _CAPTION_HEIGHT))
        self.setFocusPolicy(Qt.FocusPolicy.TabFocus if clickable else Qt.FocusPolicy.NoFocus)
        if clickable:
            self.setCursor(Qt.CursorShape.PointingHandCursor)
        self.caption = ""
        self.hide()

    def show_pixels(
        self, pixels: Bytes, caption: str, tip: str, mark: QRectF | None = None
    ) -> None:
        """`mark` is a box to draw, in picture units. Tiny pictures keep their pixels square."""
        self._image, self.caption, self._mark = to_qimage(pixels), caption, mark
        self._smooth = max(pixels.shape[:2]) > self._side / 2
        described(self, caption, tip)
        self.show()
        self.update()

    def paintEvent(self, event: QPaintEvent | None) -> None:
        size = QSizeF(self._image.size())
        size.scale(self._side, self._side, Qt.AspectRatioMode.KeepAspectRatio)
        area = QRectF((self._side - size.width()) / 2, (self._side - size.height()) / 2, 0, 0)
        area.setSize(size)
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.SmoothPixmapTransform, self._smooth)
            painter.fillRect(area, QColor(MID_GREY))
            painter.drawImage(area, self._image)
            painter.setPen(QColor(theme.colours.border))  # A kernel is as dark as a dark panel.
            painter.drawRect(area.adjusted(0, 0, -1, -1))
            strip = QRectF(0, self._side, self._side, _CAPTION_HEIGHT)
            write(painter, strip, self.caption, self.colour or theme.colours.muted, MIDDLE, size=11)
            if self.hasFocus() or (self._clickable and self.underMouse()):
                painter.setPen(QPen(QColor(theme.colours.accent), 2))
                painter.drawRect(area.adjusted(1, 1, -1, -1))
            if self._mark is not None:
                painter.setRenderHint(QPainter.RenderHint.Antialiasing)
                to_area = QTransform(area.width(), 0, 0, area.height(), area.left(), area.top())
                outline_rect(painter, to_area.mapRect(self._mark))
