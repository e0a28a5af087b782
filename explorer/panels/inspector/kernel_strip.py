"""The kernels that contribute most to something, as rows of glyphs."""

from functools import lru_cache, partial

import numpy as np
from PyQt6.QtWidgets import QGridLayout, QWidget

from core.base.arrays import Bytes, Floats
from core.base.text import signed_small
from core.families.hmax.glyphs import stroke_glyph
from core.families.hmax.parameters import Parameters
from core.model.nodes import Node
from explorer.session.selection import Selection
from explorer.widgets.controls import ElidedLabel, column, row
from explorer.widgets.theme import theme
from explorer.widgets.tile import Tile

_SIDE, _GAP, _CAPTION = 70, 6, 16
_LEAST_COLUMNS, _MOST_COLUMNS, _MOST_ROWS = 4, 8, 4


class KernelStrip(QWidget):
    def __init__(self, selection: Selection) -> None:
        super().__init__()
        self._selection = selection
        self.kernels: list[int] = []
        self.heading = ElidedLabel(role="heading")
        self.tiles: list[Tile] = []
        self._shape, self._grid = (0, 0), QGridLayout()
        self._grid.setSpacing(_GAP)
        self._shown: tuple[str, Parameters, Floats] | None = None
        self.setLayout(column(self.heading, row(self._grid, None), spacing=4))
        self.fill(0, 0)

    def fill(self, width: int, height: int) -> None:
        """Show as many kernels as have room, and at least one row."""
        columns = min(max((width + _GAP) // (_SIDE + _GAP), _LEAST_COLUMNS), _MOST_COLUMNS)
        rows = min(max(height // (_SIDE + _CAPTION + _GAP), 1), _MOST_ROWS)
        if (rows, columns) == self._shape:
            return
        self._shape = rows, columns
        for position in range(len(self.tiles), rows * columns):
            self.tiles.append(Tile(_SIDE, clickable=True))
            self.tiles[-1].clicked.connect(partial(self._pick, position))
        for position, tile in enumerate(self.tiles):
            self._grid.removeWidget(tile)
            self._grid.addWidget(tile, *divmod(position, columns))
        if self._shown:
            self.show_amounts(*self._shown)

    def show_amounts(self, heading: str, network: Parameters, amounts: Floats) -> None:
        """`amounts` has a number for each kernel; the largest in size are shown."""
        self._shown = heading, network, amounts
        largest = np.argsort(-np.abs(amounts), kind="stable")[: self._shape[0] * self._shape[1]]
        self.kernels = largest[amounts[largest] != 0].tolist()
        self.heading.setText(heading)
        self.setVisible(bool(self.kernels))
        for tile in self.tiles[len(self.kernels) :]:
            tile.hide()
        for tile, kernel in zip(self.tiles, self.kernels, strict=False):
            amount = float(amounts[kernel])
            tile.colour = theme.colours.of_sign(amount)
            glyph = _glyph(network, kernel)
            tip = f"Kernel {kernel} adds {signed_small(amount)}. Click to see it and its origin."
            tile.show_pixels(glyph, signed_small(amount), tip)

    def _pick(self, position: int) -> None:
        self._selection.select(Node("c2", (self.kernels[position],)))


@lru_cache(maxsize=512)
def _glyph(network: Parameters, kernel: int) -> Bytes:
    """The same few kernels lead in picture after picture."""
    return stroke_glyph(network.kernels[kernel], network.config, cell=10)
