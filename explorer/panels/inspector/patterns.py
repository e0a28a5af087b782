"""The learned patterns that contribute most to something, as small pictures."""

from functools import partial
from weakref import WeakKeyDictionary

import numpy as np

from core.base.arrays import Bytes, Floats
from core.imaging.pictures import thumbnail
from core.model.explanation import Explanation
from core.model.network import Network
from explorer.panels.inspector.words import amount_words
from explorer.session.atlas import AtlasModel
from explorer.session.selection import Selection
from explorer.state.details import feature_node
from explorer.state.words import short_pair
from explorer.widgets.theme import theme
from explorer.widgets.tile_grid import Tile, TileGrid

SIDE = 96
_ACROSS, _DIMMEST = 3, 0.35

_OWN: WeakKeyDictionary[Network, dict[int, Bytes | None]] = WeakKeyDictionary()


class StrongestPatterns(TileGrid):
    """A row for the red class above one for the blue. A click selects the feature."""

    def __init__(self, selection: Selection, atlas_model: AtlasModel) -> None:
        super().__init__("Strongest patterns", SIDE, lines=2, rows=2)
        self._selection, self._atlas_model = selection, atlas_model
        self.features: list[int] = []
        self.chosen.connect(self._pick)

    def show_amounts(self, why: Explanation, amounts: Floats | None, room: int) -> None:
        """`amounts` has a number for each feature, and `room` is the width to fill."""
        if amounts is None:
            amounts = np.zeros(0)
        elif why.network.layers[0].signed:
            amounts = amounts * (why.run.features > 0)  # Below zero, its crops show what is absent.
        ranked = np.argsort(-np.abs(amounts), kind="stable")
        sides = (ranked[sign * amounts[ranked] > 0][:_ACROSS] for sign in (1, -1))
        self.features = [int(feature) for side in sides for feature in side]
        self._network = why.network
        self.show_tiles(len(self.features), partial(self._tile, why, amounts))
        self.fit_across(room, _ACROSS)
        self.setVisible(bool(self.features))

    def _tile(self, why: Explanation, amounts: Floats, place: int) -> Tile:
        feature = self.features[place]
        amount, exact = float(amounts[feature]), self._selection.inspection.look.details
        side = round(self.side * self.devicePixelRatioF())
        pixels, words = pattern_picture(self._atlas_model, why.network, why, feature, side)
        caption, favours = amount_words(amount, exact), f"for {short_pair(why)[amount < 0]}"
        tip = f"{why.network.feature_noun.title()} {feature} adds {caption}, {favours}.\n{words}"
        return Tile(pixels, caption, tip.strip(), theme.colours.of_sign(amount), favours)

    def _pick(self, place: int) -> None:
        self._selection.select(feature_node(self._network, self.features[place]))


def pattern_picture(
    atlas_model: AtlasModel, network: Network, why: Explanation | None, feature: int, side: int
) -> tuple[Bytes | None, str]:
    """Its crops, with words on them; or its own picture; or the input, lit where it counts."""
    if crops := atlas_model.tile(network, feature, side):
        return crops
    known = _OWN.setdefault(network, {})  # The same few lead in picture after picture.
    if feature not in known:
        known[feature] = network.feature_picture(feature, SIDE)
    if known[feature] is not None or why is None or (layer := network.pooled_layer) is None:
        return known[feature], ""
    small = thumbnail(np.asarray(255 * why.image.clip(0, 1), np.uint8), SIDE)[..., :3]
    sizes = np.abs(why.contributions(layer.name, feature)).reshape(-1, *layer.shape[-2:]).sum(0)
    rows, columns = (
        axis.nearest((np.arange(count) + 0.5) * axis.length / count)
        for axis, count in ((layer.grid.rows, len(small)), (layer.grid.columns, len(small[0])))
    )
    light = sizes[np.ix_(rows, columns)] / (sizes.max() or 1)
    lit = np.asarray(small * (_DIMMEST + (1 - _DIMMEST) * light[..., None]), np.uint8)
    return lit, "The picture is lit where its evidence lies."
