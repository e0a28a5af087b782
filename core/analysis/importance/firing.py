"""Where a feature responds in one picture."""

from dataclasses import dataclass

import numpy as np

from core.model.maps import LayerMap
from core.model.network import Run
from core.model.nodes import Node


@dataclass(frozen=True, eq=False)
class Firing:
    """A feature's responses over the picture, and the place of the strongest."""

    map: LayerMap
    box: tuple[float, float, float, float]
    """In pixels of the input, in the order of a `Box`."""
    ties: int
    """How many places are the strongest."""


def find_firing(run: Run, feature: int) -> Firing | None:
    """None unless each feature pools one part of the layer beneath, as a hidden layer's do not."""
    top, beneath = run.network.layers[0], run.network.pooled_layer
    if beneath is None:
        return None
    values = run.responses(beneath.name, np.array([feature]))
    strongest = values.reshape(-1, *values.shape[-2:]).max(axis=0)
    title = beneath.label(top.axes[0], feature)
    found = LayerMap(beneath.name, title, strongest, beneath.grid, True, spec=run.network.input)
    rule = run.network.checked_rule(None)
    if top.takes_maximum and (links := run.children(Node(top.name, (feature,)), rule)):
        places = np.unique(links.indices[links.shares > 0, -2:], axis=0)
        return Firing(found, found.grid.field(*places[0].tolist()), len(places))
    # A deep node's receptive field may span the picture, so its own cell says more.
    places = np.argwhere(found.values == found.values.max())
    return Firing(found, found.grid.cell(*places[0].tolist()), len(places))
