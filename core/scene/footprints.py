"""How far each network pixel is from a layer, worked out once for all its positions."""

import math
from dataclasses import dataclass

import numpy as np
from PIL import Image

from core.arrays import Ints
from core.scene.boxes import Box
from core.scene.values import Size

RIM = 10
"""How far an object's evidence is taken to spread beyond its outline, in network pixels."""
BEYOND_RIM = RIM**2 + 1
_SOLID = 0.25
"""A pixel belongs to a layer that covers it this much, as a part of the layer's fullest cover."""


@dataclass(frozen=True)
class Footprint:
    """Squared distances to a layer, up to `BEYOND_RIM`, in a box of network pixels."""

    distances: Ints
    box: Box


def footprint(alpha: Image.Image, box: Box, canvas: Size, side: int) -> Footprint:
    """Of a layer that fills `box`, for a network of `side` pixels. Boxes count from the anchor."""
    x, y = canvas[0] / side, canvas[1] / side
    left, top = math.floor(box.left / x), math.floor(box.top / y)
    cells = Box(left, top, math.ceil(box.right / x), math.ceil(box.bottom / y))
    padded = box.grown(math.ceil(max(x, y)) + 1)
    x0, x1 = (edge * x - padded.left for edge in (cells.left, cells.right))
    y0, y1 = (edge * y - padded.top for edge in (cells.top, cells.bottom))
    spread = alpha.crop(padded.seen_from(box))
    cover = np.asarray(spread.resize(cells.size, Image.Resampling.BOX, (x0, y0, x1, y1)))
    inside = np.pad(cover > _SOLID * cover.max(), RIM)
    distances = np.where(inside, np.int16(0), np.int16(BEYOND_RIM))
    return Footprint(_spread_down(_spread_down(distances.T.copy()).T.copy()), cells.grown(RIM))


def _spread_down(squared: Ints) -> Ints:
    """One axis of an exact Euclidean distance transform that stops at the rim."""
    nearest = squared.copy()
    for step in range(1, RIM + 1):
        farther = squared + step * step
        np.minimum(nearest[step:], farther[:-step], out=nearest[step:])
        np.minimum(nearest[:-step], farther[step:], out=nearest[:-step])
    return nearest
