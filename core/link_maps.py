"""A node's links laid out as small maps of the layer that they lead to."""

from dataclasses import dataclass

import numpy as np

from core.arrays import Floats, Ints
from core.network.stack import layer_named
from core.nodes import Links

_MOST_PANELS = 8


@dataclass(frozen=True, eq=False)
class LinkMaps:
    titles: tuple[str, ...]
    values: Floats
    """(panel, row, column), cropped to where the links lie."""
    rows: Ints
    """The same shape: the first of the links in each cell."""


def link_maps(links: Links, values: Floats) -> LinkMaps:
    """A panel for each index of the one axis that varies; if several vary, their sum."""
    indices = links.indices if links.indices.shape[1] > 1 else np.zeros((len(links), 2), int)
    axes = layer_named(links.layer).axes
    varying = [axis for axis in range(indices.shape[1] - 2) if np.ptp(indices[:, axis])]
    panel, titles = np.zeros(len(links), int), ["all"]
    if len(varying) == 1 and indices[:, varying[0]].max() < _MOST_PANELS:
        panel = indices[:, varying[0]]
        titles = [f"{axes[varying[0]]} {index}" for index in range(panel.max() + 1)]
    cells = (panel, *(indices[:, -2:] - indices[:, -2:].min(axis=0)).T)
    shape = tuple(int(axis.max()) + 1 for axis in cells)
    totals, rows = np.zeros(shape), np.full(shape, len(links))
    np.add.at(totals, cells, values)
    np.minimum.at(rows, cells, np.arange(len(links)))
    return LinkMaps(tuple(titles), totals, rows)
