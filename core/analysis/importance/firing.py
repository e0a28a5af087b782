"""Where in a picture one feature responds."""

from dataclasses import dataclass

import numpy as np
from PIL import Image

from core.base.arrays import Bytes
from core.model.maps import LayerMap
from core.model.network import Run
from core.model.nodes import Node

_UNLIT = 0.15


@dataclass(frozen=True, eq=False)
class Firing:
    """A feature's responses over the picture, and the place of the strongest."""

    map: LayerMap
    box: tuple[float, float, float, float]
    """In pixels of the input, in the order of a `Box`."""
    ties: int
    """How many places are the strongest."""


def response_map(run: Run, feature: int) -> LayerMap | None:
    """None unless each feature pools one part of the layer beneath, as a hidden layer's do not."""
    top, beneath = run.network.layers[:2]
    if (beneath.axes[0], beneath.shape[0]) != (top.axes[0], top.shape[0]):
        return None
    values = run.responses(beneath.name, np.array([feature]))
    strongest = values.reshape(-1, *values.shape[-2:]).max(axis=0)
    title = beneath.label(top.axes[0], feature)
    return LayerMap(beneath.name, title, strongest, beneath.grid, responses=True)


def find_firing(run: Run, feature: int) -> Firing | None:
    if (found := response_map(run, feature)) is None:
        return None
    top, rule = run.network.layers[0], run.network.checked_rule(None)
    if top.takes_maximum and (links := run.children(Node(top.name, (feature,)), rule)):
        places = np.unique(links.indices[links.shares > 0, -2:], axis=0)
        return Firing(found, found.grid.field(*places[0].tolist()), len(places))
    # A deep node's receptive field may span the picture, so its own cell says more.
    places = np.argwhere(found.values == found.values.max())
    return Firing(found, found.grid.cell(*places[0].tolist()), len(places))


def lit_picture(run: Run, feature: int, side: int) -> Bytes | None:
    """A square RGB thumbnail of the input, dark except where the feature responds."""
    if (found := response_map(run, feature)) is None:
        return None
    size, light = (side, side), found.covering().clip(0).astype(np.float32)
    light = np.asarray(Image.fromarray(light / (light.max() or 1)).resize(size))
    picture = Image.fromarray((255 * run.image.clip(0, 1)).astype(np.uint8)).resize(size)
    shade = _UNLIT + (1 - _UNLIT) * light.clip(0, 1)
    return np.asarray(np.asarray(picture.convert("RGB")) * shade[..., None], np.uint8)
