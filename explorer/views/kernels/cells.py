"""A grid with a coloured cell for each representation."""

from collections.abc import Callable

import numpy as np
from PyQt6.QtCore import QEvent, QPointF, QRectF, QSize, Qt, pyqtSignal
from PyQt6.QtGui import QColor, QHelpEvent, QMouseEvent, QPainter, QPaintEvent
from PyQt6.QtWidgets import QSizePolicy, QToolTip, QWidget

from core.arrays import Bytes
from explorer.views.common.canvas import outline_rect
from explorer.views.common.images import to_qimage
from explorer.views.common.theme import theme
from explorer.views.common.widgets import plain_tip


class Cells(QWidget):
    picked = pyqtSignal(int)

    def __init__(self, name: str, describe: Callable[[int], str]) -> None:
        super().__init__()
        self.cells: Bytes | None = None
        self.marked: int | None = None
        self.message = ""
        self._describe = describe
        self.setAccessibleName(name)
        self.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Expanding)

    def sizeHint(self) -> QSize:
        return QSize(200, 60)

    def show_cells(self, cells: Bytes | None, message: str = "") -> None:
        """(row, column, 4) RGBA, transparent where there is no cell; or None and a message."""
        self.cells, self.message = cells, message
        self.update()

    def mark(self, index: int | None) -> None:
        self.marked = index
        self.update()

    def cell_rect(self, index: int) -> QRectF:
        assert self.cells is not None
        rows, columns = self.cells.shape[:2]
        side = min(self.width() / columns, self.height() / rows)
        return QRectF(index % columns * side, index // columns * side, side, side)

    def index_at(self, position: QPointF) -> int | None:
        if self.cells is None:
            return None
        side, (rows, columns) = self.cell_rect(0).width(), self.cells.shape[:2]
        row, column = int(position.y() // side), int(position.x() // side)
        inside = 0 <= row < rows and 0 <= column < columns and self.cells[row, column, 3]
        return row * columns + column if inside else None

    def paintEvent(self, event: QPaintEvent | None) -> None:
        with QPainter(self) as painter:
            if self.cells is None:
                paint_message(painter, QRectF(self.rect()), self.message)
                return
            last = int(np.prod(self.cells.shape[:2])) - 1
            painter.drawImage(self.cell_rect(0).united(self.cell_rect(last)), to_qimage(self.cells))
            if self.marked is not None:
                outline_rect(painter, self.cell_rect(self.marked))

    def mousePressEvent(self, event: QMouseEvent | None) -> None:
        if event and (index := self.index_at(event.position())) is not None:
            self.picked.emit(index)

    def event(self, event: QEvent | None) -> bool:
        if not isinstance(event, QHelpEvent):
            return super().event(event)
        index = self.index_at(QPointF(event.pos()))
        tip = "" if index is None else self._describe(index)
        QToolTip.showText(event.globalPos(), plain_tip(tip), self)
        return True


def paint_message(painter: QPainter, area: QRectF, message: str) -> None:
    painter.setRenderHint(QPainter.RenderHint.Antialiasing)
    painter.setPen(Qt.PenStyle.NoPen)
    painter.setBrush(QColor(theme.colours.window))
    painter.drawRoundedRect(area, 6, 6)
    painter.setPen(QColor(theme.colours.muted))
    flags = Qt.AlignmentFlag.AlignCenter.value | Qt.TextFlag.TextWordWrap.value
    painter.drawText(area.adjusted(16, 4, -16, -4), flags, message)
