"""Captioned pictures in rows: the window's one grid."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

from PyQt6.QtCore import QAbstractListModel, QModelIndex, QRectF, QSize, Qt, pyqtSignal
from PyQt6.QtGui import QColor, QImage, QKeyEvent, QPainter, QPen, QResizeEvent
from PyQt6.QtWidgets import (
    QListView,
    QSizePolicy,
    QStyle,
    QStyledItemDelegate,
    QStyleOptionViewItem,
)

from core.base.arrays import Bytes
from core.base.text import printable
from explorer.widgets.controls import described, plain_tip
from explorer.widgets.images import to_qimage
from explorer.widgets.painting import MIDDLE, draw_fitted, rounded, smooth, write
from explorer.widgets.theme import theme

_MARGIN, _LINE = 3, 17
_Role, _State = Qt.ItemDataRole, QStyle.StateFlag


@dataclass(frozen=True, eq=False)
class Tile:
    image: QImage | Bytes | None
    """None while it is on its way."""
    caption: str = ""
    tip: str = ""
    colour: str = ""
    """Of the caption."""
    note: str = ""
    """A second line."""
    faint: bool = False
    overlay: Callable[[QPainter, QRectF], None] | None = None
    """Paints over the picture, and is told where that lies."""


class TileGrid(QListView):
    """Tiles at least `side` wide that stretch to fill each row, above `lines` of caption.

    With `rows` it is a strip of that height, which shows as many tiles as fit and selects none.
    """

    chosen = pyqtSignal(int)
    """A click, or Enter."""
    moved = pyqtSignal(int)
    """Another tile became the current one."""

    def __init__(self, name: str, side: int, lines: int = 1, rows: int | None = None) -> None:
        super().__init__()
        self._side, self.lines, self._rows = side, lines, rows
        self._tiles, self._count = _Tiles(self), 0
        self.tile: Callable[[int], Tile] = lambda _: Tile(None)
        described(self, name)
        self.setModel(self._tiles)
        self.setItemDelegate(_TilePainter(self))
        self.setViewMode(QListView.ViewMode.IconMode)
        self.setMovement(QListView.Movement.Static)
        self.setResizeMode(QListView.ResizeMode.Adjust)
        self.setUniformItemSizes(True)
        self.setMouseTracking(True)
        bar = Qt.ScrollBarPolicy
        self.setVerticalScrollBarPolicy(bar.ScrollBarAlwaysOff if rows else bar.ScrollBarAlwaysOn)
        self.setHorizontalScrollBarPolicy(bar.ScrollBarAlwaysOff)
        if rows:
            self.setSelectionMode(QListView.SelectionMode.NoSelection)
            self.setFocusPolicy(Qt.FocusPolicy.TabFocus)
            self.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Fixed)
        self.clicked.connect(lambda index: self.chosen.emit(index.row()))
        theme.changed.connect(self._fit)
        self._fit()

    def __len__(self) -> int:
        """How many tiles are listed."""
        return self._tiles.count

    def __bool__(self) -> bool:
        return True

    def show_tiles(
        self, tiles: Sequence[Tile] | int, tile_at: Callable[[int], Tile] | None = None
    ) -> None:
        """The tiles; or their number, and what makes each when it comes into view."""
        if isinstance(tiles, int):
            assert tile_at
            self.tile, self._count = tile_at, tiles
        else:
            self.tile, self._count = tiles.__getitem__, len(tiles)
        self._fit()

    def refresh(self) -> None:
        if viewport := self.viewport():
            viewport.update()

    def select(self, number: int) -> None:
        self.setCurrentIndex(self._tiles.index(number))

    def selected(self) -> list[int]:
        return sorted(index.row() for index in self.selectedIndexes())

    def currentChanged(self, current: QModelIndex, previous: QModelIndex) -> None:
        super().currentChanged(current, previous)
        if current.isValid():
            self.moved.emit(current.row())

    def keyPressEvent(self, event: QKeyEvent | None) -> None:
        number = self.currentIndex().row()
        if event and event.key() in (Qt.Key.Key_Return, Qt.Key.Key_Enter) and number >= 0:
            self.chosen.emit(number)
        else:
            super().keyPressEvent(event)

    def resizeEvent(self, event: QResizeEvent | None) -> None:
        self._fit()
        super().resizeEvent(event)

    def _fit(self) -> None:
        room = max(self.maximumViewportSize().width() - 2, self._side)
        columns = room // self._side
        # A strip keeps its height, whatever its width.
        width, side = room // columns, self._side if self._rows else room // columns
        self.setGridSize(QSize(width, side + self.lines * theme.px(_LINE)))
        self._tiles.resize(min(self._count, columns * self._rows) if self._rows else self._count)
        if self._rows:
            self.setFixedHeight(max(-(-len(self) // columns), 1) * self.gridSize().height() + 2)
        self.refresh()


class _Tiles(QAbstractListModel):
    def __init__(self, grid: TileGrid) -> None:
        super().__init__(grid)
        self._grid, self.count = grid, 0

    def resize(self, count: int) -> None:
        if count != self.count:
            self.beginResetModel()
            self.count = count
            self.endResetModel()

    def rowCount(self, parent: QModelIndex | None = None) -> int:
        return self.count

    def data(self, index: QModelIndex, role: int = _Role.DisplayRole) -> Any:
        if role not in (_Role.ToolTipRole, _Role.AccessibleTextRole):
            return None
        tile = self._grid.tile(index.row())
        words = tile.tip or tile.caption
        return plain_tip(words) if role == _Role.ToolTipRole else words


class _TilePainter(QStyledItemDelegate):
    def __init__(self, grid: TileGrid) -> None:
        super().__init__(grid)
        self._grid = grid

    def sizeHint(self, option: QStyleOptionViewItem, index: QModelIndex) -> QSize:
        return self._grid.gridSize()

    def paint(
        self, painter: QPainter | None, option: QStyleOptionViewItem, index: QModelIndex
    ) -> None:
        assert painter
        tile, colours, line = self._grid.tile(index.row()), theme.colours, theme.px(_LINE)
        whole = QRectF(option.rect)
        painter.save()
        smooth(painter)
        frame = rounded(whole.adjusted(1, 1, -1, -1), 7)
        if option.state & (_State.State_Selected | _State.State_MouseOver):
            painter.fillPath(frame, QColor(colours.selected))
        if option.state & (_State.State_Selected | _State.State_HasFocus):
            painter.strokePath(frame, QPen(QColor(colours.accent), 1.5))
        area = whole.adjusted(_MARGIN, _MARGIN, -_MARGIN, -_MARGIN - self._grid.lines * line)
        _paint_picture(painter, area, tile)
        foot = QRectF(area.left(), area.bottom() + 1, area.width(), line)
        lines = ((tile.caption, tile.colour), (tile.note, ""))
        for words, colour in lines[: self._grid.lines]:
            write(painter, foot, printable(words), colour or colours.muted, MIDDLE)
            foot.translate(0, line)
        painter.restore()


def _paint_picture(painter: QPainter, area: QRectF, tile: Tile) -> None:
    image = tile.image
    if image is not None and not isinstance(image, QImage):
        image = to_qimage(image)
    if image is None or image.isNull():
        painter.fillPath(rounded(area), QColor(theme.colours.canvas))
        return
    painter.save()
    tiny = max(image.width(), image.height()) < area.width() / 4  # Its pixels stay square.
    painter.setRenderHint(QPainter.RenderHint.SmoothPixmapTransform, not tiny)
    painter.setOpacity(0.25 if tile.faint else 1)
    place = draw_fitted(painter, area, image)
    painter.setOpacity(1)
    if tile.overlay:
        tile.overlay(painter, place)
    painter.restore()
