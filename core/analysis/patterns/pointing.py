"""What a model saw at a point of a picture."""

import numpy as np

from core.base.arrays import Floats
from core.base.geometry import Box
from core.model.explanation import Explanation
from core.model.nodes import Node

_REACH = 0.025
"""Of the input's side, around the point: a finger does not hit one pixel."""
_FAINT = 0.05
"""Evidence counts for nothing below this part of what an even spread would put there."""
_STRAY, _LEAST_SIDE = 0.02, 12


def pattern_at(why: Explanation, y: float, x: float) -> Node | None:
    """The node of the anchor that did most to colour a point of the input.

    None if next to no evidence lies there.
    """
    reach = max(round(_REACH * min(why.pixels.shape)), 1)
    row, column = int(y), int(x)
    near = Box(max(row - reach, 0), max(column - reach, 0), row + reach + 1, column + reach + 1)
    here = why.pixels[near.slices]
    if np.abs(here).mean() <= _FAINT * np.abs(why.pixels).mean():
        return None
    network, side = why.network, np.sign(here.sum())
    top, layer = network.layers[0], network.anchor
    if not (top.takes_maximum and network.pooled_layer):
        seen = why.run.responses(layer.name) > 0  # Below zero, a node reports its pattern absent.
        nodes = why.nodes_at(layer.name, y, x)
        return max(nodes, key=lambda each: (seen[each[0].index], side * each[1]))[0]
    # Only each feature's best match contributes, and that seldom lies right at the point.
    links = why.children(Node(top.name, (int((side * why.evidence_in(near)).argmax()),)))
    winners = links.select(links.shares > 0)
    apart = winners.indices[:, -2:] - layer.grid.node_at(y, x)
    return winners[int((apart**2).sum(axis=1).argmin())].node


def box_around(pixels: Floats, stretch: float = 1.0) -> Box | None:
    """A square, as far as the edges allow, around nearly all of a map's evidence, if it has any.

    `stretch` is how much wider than high a pixel is shown.
    """
    sizes = np.abs(pixels).astype(np.float64)
    if not sizes.any():
        return None
    wanted = sizes.sum() * np.array([_STRAY, 1 - _STRAY])
    spans = np.array([np.searchsorted(sizes.sum(axis=axis).cumsum(), wanted) for axis in (1, 0)])
    shown = np.array([1, stretch])
    side = max(1.3 * (np.ptp(spans, axis=1) * shown).max(), _LEAST_SIDE)
    sides = np.minimum(np.ceil(side / shown).astype(int), sizes.shape)
    start = np.clip((spans.sum(axis=1) + 1 - sides) // 2, 0, sizes.shape - sides)
    return Box(*start.tolist(), *(start + sides).tolist())
