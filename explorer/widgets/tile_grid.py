"""Captioned pictures in rows: the window's one grid."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from PyQt6.QtCore import QRectF, QSize, Qt
from PyQt6.QtGui import QColor, QImage, QPainter, QResizeEvent
from PyQt6.QtWidgets import QListView, QSizePolicy, QStyle

from core.base.arrays import Bytes
from core.base.text import printable
from explorer.widgets.controls import keep_fresh
from explorer.widgets.images import to_qimage
from explorer.widgets.painted_list import PaintedList, paint_ground
from explorer.widgets.painting import MIDDLE, draw_fitted, rounded, write
from explorer.widgets.theme import theme

_MARGIN, _LINE = 3, 17


@dataclass(frozen=True, eq=False)
class Tile:
    image: QImage | Bytes | None
    """None while it is on its way."""
    caption: str = ""
    tip: str = ""
    colour: str = ""
    """Of the caption. A tile that is kept names one of `Colours`, so as to follow the theme."""
    note: str = ""
    """A second line."""
    faint: bool = False
    overlay: Callable[[QPainter, QRectF], None] | None = None
    """Paints over the picture, and is told where that lies."""


class TileGrid(PaintedList):
    """Tiles at least `side` wide that stretch to fill each row, above `lines` of caption.

    With `rows` it is a strip of that height, which shows as many tiles as fit and selects none.
    """

    def __init__(self, name: str, side: int, lines: int = 1, rows: int | None = None) -> None:
        super().__init__(name)
        self.side, self.lines, self._rows = side, lines, rows
        self._count = 0
        self.tile: Callable[[int], Tile] = lambda _: Tile(None)
        self.setViewMode(QListView.ViewMode.IconMode)
        self.setMovement(QListView.Movement.Static)
        self.setResizeMode(QListView.ResizeMode.Adjust)
        bar = Qt.ScrollBarPolicy
        self.setVerticalScrollBarPolicy(bar.ScrollBarAlwaysOff if rows else bar.ScrollBarAlwaysOn)
        if rows:
            self.only_offer()
            self.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Fixed)
        keep_fresh(self._fit, theme.changed)

    @property
    def columns(self) -> int:
        return max((self.maximumViewportSize().width() - 2) // self.side, 1)

    def fit_across(self, room: int, count: int) -> None:
        """Size the tiles so that `count` of them fill a width."""
        self.side = max(room // count, 1)
        self._fit()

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

    def row_size(self) -> QSize:
        return self.gridSize()

    def words(self, row: int) -> str:
        return self.tile(row).tip or self.tile(row).caption

    def paint_row(self, painter: QPainter, area: QRectF, row: int, state: QStyle.StateFlag) -> None:
        tile, colours, line = self.tile(row), theme.colours, theme.px(_LINE)
        paint_ground(painter, area, state)
        area = area.adjusted(_MARGIN, _MARGIN, -_MARGIN, -_MARGIN - self.lines * line)
        paint_tile(painter, area, tile)
        foot = QRectF(area.left(), area.bottom() + 1, area.width(), line)
        ink = getattr(colours, tile.colour, tile.colour)
        for words, colour in ((tile.caption, ink), (tile.note, ""))[: self.lines]:
            write(painter, foot, printable(words), colour or colours.muted, MIDDLE)
            foot.translate(0, line)

    def resizeEvent(self, event: QResizeEvent | None) -> None:
        self._fit()
        super().resizeEvent(event)

    def _fit(self) -> None:
        columns, rows = self.columns, self._rows
        width = max((self.maximumViewportSize().width() - 2) // columns, self.side)
        height = (self.side if rows else width) + self.lines * theme.px(_LINE)
        self.setGridSize(QSize(width, height))
        self.set_count(min(self._count, columns * rows) if rows else self._count)
        if rows:
            self.setFixedHeight(max(-(-self.count // columns), 1) * height + 2)


def paint_tile(painter: QPainter, area: QRectF, tile: Tile) -> None:
    image = tile.image
    if image is not None and not isinstance(image, QImage):
        image = to_qimage(image)
    if image is None or image.isNull():
        painter.fillPath(rounded(area), QColor(theme.colours.canvas))
        return
    if image.hasAlphaChannel() and not image.pixelColor(0, 0).alpha():  # A cut-out needs a ground.
        painter.fillPath(rounded(area), QColor(128, 128, 140, 70))
        area = area.adjusted(3, 3, -3, -3)
    painter.save()
    tiny = max(image.width(), image.height()) < area.width() / 4  # Its pixels stay square.
    painter.setRenderHint(QPainter.RenderHint.SmoothPixmapTransform, not tiny)
    painter.setOpacity(0.25 if tile.faint else 1)
    place = draw_fitted(painter, area, image)
    painter.setOpacity(1)
    if tile.overlay:
        tile.overlay(painter, place)
    painter.restore()
