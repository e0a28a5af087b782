"""The kernels that contribute most to something, as rows of small pictures."""

from functools import partial
from weakref import WeakKeyDictionary

import numpy as np
from PIL import Image, ImageDraw
from PyQt6.QtCore import Qt
from PyQt6.QtWidgets import QGridLayout, QPushButton, QWidget

from core.base.arrays import Bytes, Floats
from core.base.text import signed_small
from core.imaging.pictures import thumbnail
from core.model.explanation import Explanation
from core.model.network import Network
from explorer.session.atlas import AtlasModel
from explorer.session.selection import Selection
from explorer.state.details import feature_layers, feature_node
from explorer.widgets.controls import ElidedLabel, column, described, row
from explorer.widgets.theme import theme
from explorer.widgets.tile import Tile

_SIDE, _GAP, _CAPTION = 70, 6, 16
_DIMMEST = 0.35
_LEAST_COLUMNS, _MOST_COLUMNS, _MOST_ROWS = 4, 8, 4
_PATTERNS: WeakKeyDictionary[Network, dict[int, Bytes | None]] = WeakKeyDictionary()


class StrokesButton(QPushButton):
    """Switches all of the window between crops of photos and a network's own pictures."""

    def __init__(self, atlas_model: AtlasModel) -> None:
        super().__init__("Strokes")
        self._atlas_model = atlas_model
        described(self, "Strokes", "Draw the edges that each kernel looks for, in place of photos")
        self.setCheckable(True)
        self.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        self.clicked.connect(atlas_model.show_strokes)
        self.hide()

    def offer_for(self, network: Network | None) -> None:
        """Only where there are both."""
        self.setChecked(self._atlas_model.strokes)
        self.setVisible(
            bool(network and _pattern(network, 0) is not None and self._atlas_model.of(network))
        )


class KernelStrip(QWidget):
    def __init__(self, selection: Selection, atlas_model: AtlasModel) -> None:
        super().__init__()
        self._selection, self._atlas_model = selection, atlas_model
        self.kernels: list[int] = []
        self.heading = ElidedLabel(role="heading")
        self.tiles: list[Tile] = []
        self._shape, self._grid = (0, 0), QGridLayout()
        self._grid.setSpacing(_GAP)
        self._shown: tuple[str, Explanation, Floats] | None = None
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
        if self._shown and not self.isHidden():  # If it is, they are of an earlier picture.
            self.show_amounts(*self._shown)

    def show_amounts(self, heading: str, why: Explanation, amounts: Floats) -> None:
        """`amounts` has a number for each kernel; the largest in size are shown."""
        self._shown = heading, why, amounts
        largest = np.argsort(-np.abs(amounts), kind="stable")[: self._shape[0] * self._shape[1]]
        self.kernels = largest[amounts[largest] != 0].tolist()
        self.heading.setText(heading)
        self.setVisible(bool(self.kernels))
        for tile in self.tiles[len(self.kernels) :]:
            tile.hide()
        for tile, kernel in zip(self.tiles, self.kernels, strict=False):
            amount = float(amounts[kernel])
            tile.colour = theme.colours.of_sign(amount)
            name = f"{why.network.feature_noun.title()} {kernel}"
            crops = self._atlas_model.tile(
                why.network, kernel, round(_SIDE * self.devicePixelRatioF())
            )
            pixels, words = crops or (feature_picture(why, kernel), "")
            lines = (f"{name} adds {signed_small(amount)}.", words, "Click to see more of it.")
            tile.show_pixels(pixels, signed_small(amount), "\n".join(filter(None, lines)))

    def _pick(self, position: int) -> None:
        assert self._shown
        self._selection.select(feature_node(self._shown[1].network, self.kernels[position]))


def feature_picture(why: Explanation, feature: int) -> Bytes:
    """Its pattern; or if the network has none to show, the input, lit where the feature lies."""
    if (pattern := _pattern(why.network, feature)) is not None:
        return pattern
    layer = next(iter(feature_layers(why.network)[1:]), None)
    if layer is None:
        return _numbered(feature)
    small = thumbnail(np.asarray(255 * why.image.clip(0, 1), np.uint8), _SIDE)[..., :3]
    sizes = np.abs(why.contributions(layer.name, feature)).reshape(-1, *layer.shape[-2:]).sum(0)
    rows, columns = (
        axis.nearest((np.arange(count) + 0.5) * axis.length / count)
        for axis, count in ((layer.grid.rows, len(small)), (layer.grid.columns, len(small[0])))
    )
    light = sizes[np.ix_(rows, columns)] / (sizes.max() or 1)
    return np.asarray(small * (_DIMMEST + (1 - _DIMMEST) * light[..., None]), np.uint8)


def _numbered(feature: int) -> Bytes:
    """For a feature that lies on no map."""
    card = Image.new("L", (_SIDE, _SIDE), 40)
    ImageDraw.Draw(card).text((_SIDE / 2, _SIDE / 2), str(feature), 235, anchor="mm", font_size=20)
    return np.asarray(card)


def _pattern(network: Network, feature: int) -> Bytes | None:
    """The same few lead in picture after picture. They go when their network does."""
    known = _PATTERNS.setdefault(network, {})
    if feature not in known:
        known[feature] = network.feature_picture(feature, _SIDE)
    return known[feature]
