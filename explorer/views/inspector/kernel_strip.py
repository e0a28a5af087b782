"""The kernels that contribute most to something, as a row of glyphs."""

from functools import lru_cache, partial

import numpy as np
from PyQt6.QtWidgets import QWidget

from core.arrays import Bytes, Floats
from core.glyphs import stroke_glyph
from core.network.network import Network
from core.nodes import Node
from core.phrases import signed_small
from explorer.session.selection import Selection
from explorer.views.common.theme import theme
from explorer.views.common.tile import Tile
from explorer.views.common.widgets import ElidedLabel, column, row

_KERNELS, _SIDE = 4, 70


class KernelStrip(QWidget):
    def __init__(self, selection: Selection) -> None:
        super().__init__()
        self._selection = selection
        self.kernels: list[int] = []
        self.heading = ElidedLabel(role="heading")
        self.tiles = [Tile(_SIDE, clickable=True) for _ in range(_KERNELS)]
        for position, tile in enumerate(self.tiles):
            tile.clicked.connect(partial(self._pick, position))
        self.setLayout(column(self.heading, row(*self.tiles, None), spacing=4))

    def show_amounts(self, heading: str, network: Network, amounts: Floats) -> None:
        """`amounts` has a number for each kernel; the largest in size are shown."""
        largest = np.argsort(-np.abs(amounts), kind="stable")[:_KERNELS]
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


@lru_cache(maxsize=128)
def _glyph(network: Network, kernel: int) -> Bytes:
    """The same few kernels lead in picture after picture."""
    return stroke_glyph(network.kernels[kernel], network.config, cell=10)
