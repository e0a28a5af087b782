"""A list shown as rows of square tiles."""

from PyQt6.QtCore import QAbstractItemModel, QModelIndex, QRectF, QSize, Qt
from PyQt6.QtGui import QColor, QPainter, QPen, QResizeEvent
from PyQt6.QtWidgets import QListView, QStyle, QStyledItemDelegate, QStyleOptionViewItem

from explorer.widgets.painting import rounded, smooth
from explorer.widgets.theme import theme

_MARGIN = 6


class TileGrid(QListView):
    """The tiles stretch so that each row is filled. Each has `foot` pixels for a caption."""

    def __init__(self, model: QAbstractItemModel, least_width: int, foot: int) -> None:
        super().__init__()
        self.least_width, self.foot = least_width, foot
        self.setModel(model)
        self.setItemDelegate(_TileDelegate(self))
        self.setViewMode(QListView.ViewMode.IconMode)
        self.setMovement(QListView.Movement.Static)
        self.setResizeMode(QListView.ResizeMode.Adjust)
        self.setUniformItemSizes(True)
        self.setVerticalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOn)
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.setGridSize(QSize(least_width, least_width + foot))

    def paint_tile(self, painter: QPainter, row: int, square: QRectF, foot: QRectF) -> None:
        raise NotImplementedError

    def resizeEvent(self, event: QResizeEvent | None) -> None:
        if event:
            room = max(event.size().width() - 2, self.least_width)
            side = room // (room // self.least_width)
            self.setGridSize(QSize(side, side + self.foot))
        super().resizeEvent(event)


class _TileDelegate(QStyledItemDelegate):
    def __init__(self, grid: TileGrid) -> None:
        super().__init__(grid)
        self._grid = grid

    def sizeHint(self, option: QStyleOptionViewItem, index: QModelIndex) -> QSize:
        return self._grid.gridSize()

    def paint(
        self, painter: QPainter | None, option: QStyleOptionViewItem, index: QModelIndex
    ) -> None:
        assert painter
        whole, foot = QRectF(option.rect), self._grid.foot
        painter.save()
        smooth(painter)
        if option.state & QStyle.StateFlag.State_Selected:
            frame = rounded(whole.adjusted(1, 1, -1, -1), 7)
            painter.fillPath(frame, QColor(theme.colours.selected))
            painter.strokePath(frame, QPen(QColor(theme.colours.accent), 1.5))
        square = whole.adjusted(_MARGIN, _MARGIN, -_MARGIN, -_MARGIN - foot)
        below = QRectF(square.left(), square.bottom() + 3, square.width(), foot)
        self._grid.paint_tile(painter, index.row(), square, below)
        painter.restore()
