"""The grid of kernels."""

from PyQt6.QtCore import QModelIndex, QRectF, QSize, Qt
from PyQt6.QtGui import QColor, QFont, QPainter, QPen, QResizeEvent
from PyQt6.QtWidgets import QListView, QStyle, QStyledItemDelegate, QStyleOptionViewItem

from explorer.views.common.theme import theme
from explorer.views.kernels.rows import IMPORTANCE, WEIGHT, KernelRows

_MARGIN, _FOOT = 6, 24
_LEFT, _RIGHT = Qt.AlignmentFlag.AlignLeft, Qt.AlignmentFlag.AlignRight


class KernelGrid(QListView):
    """Its tiles stretch, so that each row is filled."""

    def __init__(self, rows: KernelRows) -> None:
        super().__init__()
        self.setModel(rows)
        self.setViewMode(QListView.ViewMode.IconMode)
        self.setMovement(QListView.Movement.Static)
        self.setResizeMode(QListView.ResizeMode.Adjust)
        self.setVerticalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOn)
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.setUniformItemSizes(True)
        self.setGridSize(QSize(96, 96 + _FOOT))
        self.setItemDelegate(_Tile(self, rows))

    def resizeEvent(self, event: QResizeEvent | None) -> None:
        width = self.maximumViewportSize().width() - 16
        side = width // max(width // (92 if width < 1100 else 112), 1)
        self.setGridSize(QSize(side, side + _FOOT))
        super().resizeEvent(event)


class _Tile(QStyledItemDelegate):
    def __init__(self, grid: KernelGrid, rows: KernelRows) -> None:
        super().__init__(grid)
        self._grid, self._rows = grid, rows

    def sizeHint(self, option: QStyleOptionViewItem, index: QModelIndex) -> QSize:
        return self._grid.gridSize()

    def paint(
        self, painter: QPainter | None, option: QStyleOptionViewItem, index: QModelIndex
    ) -> None:
        assert painter is not None
        kernel, whole, colours = self._rows.kernel_at(index), QRectF(option.rect), theme.colours
        painter.save()
        painter.setRenderHints(
            QPainter.RenderHint.Antialiasing | QPainter.RenderHint.SmoothPixmapTransform
        )
        if option.state & QStyle.StateFlag.State_Selected:
            painter.setPen(QPen(QColor(colours.accent), 2))
            painter.setBrush(QColor(colours.selected))
            painter.drawRoundedRect(whole.adjusted(1, 1, -1, -1), 6, 6)
        side = whole.width() - 2 * _MARGIN
        square = QRectF(whole.left() + _MARGIN, whole.top() + _MARGIN, side, side)
        glyph = self._rows.glyph(kernel, round(side * self._grid.devicePixelRatioF()))
        painter.setOpacity(0.2 if self._rows.is_off(kernel) else 1)
        painter.drawPixmap(square, glyph, QRectF(glyph.rect()))
        painter.setOpacity(1)
        self._paint_foot(painter, QRectF(square.left(), square.bottom() + 3, side, _FOOT), kernel)
        if self._rows.is_off(kernel):
            _paint_off(painter, square)
        painter.restore()

    def _paint_foot(self, painter: QPainter, foot: QRectF, kernel: int) -> None:
        """A bar as long as its importance (or, until that is known, its weight), and figures."""
        rows, colours = self._rows, theme.colours
        sizes = rows.estimate.bits if rows.estimate else abs(rows.weights)
        bar, colour = (
            QRectF(foot.x(), foot.y(), foot.width(), 4),
            colours.of_sign(rows.weights[kernel]),
        )
        painter.fillRect(bar, QColor(colours.canvas))
        bar.setWidth(foot.width() * float(sizes[kernel] / (sizes.max() or 1)))
        painter.fillRect(bar, QColor(colour))
        font, line = QFont(self._grid.font()), foot.adjusted(0, 6, 0, 0)
        font.setPixelSize(11)
        painter.setFont(font)
        painter.setPen(QColor(colours.muted))
        painter.drawText(line, _LEFT, f"#{kernel}")
        painter.setPen(QColor(colours.text))
        painter.drawText(line, _RIGHT, rows.words(kernel, IMPORTANCE if rows.estimate else WEIGHT))


def _paint_off(painter: QPainter, square: QRectF) -> None:
    badge = QRectF(0, 0, 36, 20)
    badge.moveCenter(square.center())
    painter.setBrush(QColor(theme.colours.warning_panel))
    painter.setPen(QColor(theme.colours.warning))
    painter.drawRoundedRect(badge, 5, 5)
    painter.drawText(badge, Qt.AlignmentFlag.AlignCenter, "off")
