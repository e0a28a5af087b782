"""The layers as the machine code stores them, and views of those in the usual order of axes."""

import math
import weakref
from collections import deque
from functools import lru_cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

from core.base.arrays import Floats
from core.families.hmax.compiled.job import (
    ARRAYS,
    BAND,
    ORIENTATIONS,
    PANEL,
    S1_SIZE,
    S2_SIZE,
    SCALES,
    SPARE_COLUMNS,
    STRIP,
    Fields,
)
from core.families.hmax.config import PHASES, NetworkConfig

UP = ("contrast", "s1_dots", "c1_dots", "planes")
DOWN = ("c1_amounts", "c1_each", "s1_amounts", "strips", "pixels_amounts")

_CACHE_LINE = 64


def new_layers(config: NetworkConfig, names: tuple[str, ...]) -> Fields:
    """Planes are C1 with a margin, so that a row of an S2 patch is 56 numbers side by side."""
    size, s1, c1 = config.image_size, config.s1_side, config.c1_side
    planes = (SCALES, c1 + S2_SIZE - 1, c1 + S2_SIZE - 1, ORIENTATIONS)
    shapes = {
        "contrast": (size + S1_SIZE - 1, size + SPARE_COLUMNS),
        "s1_dots": (s1, s1, SCALES, ORIENTATIONS),
        "c1_dots": (c1, c1, SCALES, ORIENTATIONS),
        "planes": planes,
        "c1_amounts": planes,
        "c1_each": (c1, c1, SCALES, ORIENTATIONS),
        "s1_amounts": (s1, s1, PHASES, SCALES, ORIENTATIONS),
        "strips": (s1 // BAND, STRIP, size + SPARE_COLUMNS),
        "pixels_amounts": (size, size),
    }
    return {name: _recycled(name, shapes[name]) for name in names}


def usual_view(layers: Fields, name: str) -> Floats:
    """Without margins, and with its axes as NumPy's layers have them."""
    stored: Floats = layers[name]
    if name == "contrast":
        margin = S1_SIZE // 2
        return stored[margin:-margin, margin : margin - SPARE_COLUMNS]
    if name in ("planes", "c1_amounts"):
        margin = S2_SIZE // 2
        return stored[:, margin:-margin, margin:-margin].transpose(0, 3, 1, 2)
    if name == "s1_amounts":
        return stored.transpose(3, 4, 2, 0, 1)
    return stored if name == "pixels_amounts" else stored.transpose(2, 3, 0, 1)


def search_memory(panels: int, places: int) -> Fields:
    """What the search for each kernel's maximum works in."""
    by_place = ("corners", "hashes", "gains", "lengths", "leader_of", "leaders", "unscreened")
    shapes = dict.fromkeys(by_place, (places,)) | {
        "bounds": (panels, places, PANEL),
        "ties": (panels, places),
        "has_ties": (panels, places),
        "spans": (places, 4),
        "links": (places, 4),
        "counts": (2,),
        "screened": (places,),
    }
    return {name: aligned(shape, ARRAYS[name]) for name, shape in shapes.items()}


def aligned(shape: tuple[int, ...], dtype: type[np.generic] = np.float32) -> NDArray[Any]:
    """Zeros that start on a cache line, so that no vector straddles two."""
    size = math.prod(shape) * np.dtype(dtype).itemsize
    memory = np.zeros(size + _CACHE_LINE, np.uint8)
    start = -memory.ctypes.data % _CACHE_LINE
    return memory[start : start + size].view(dtype).reshape(shape)


def aligned_copy(array: NDArray[Any]) -> NDArray[Any]:
    copy = aligned(array.shape, array.dtype.type)
    copy[...] = array
    return copy


def _recycled(name: str, shape: tuple[int, ...]) -> Floats:
    """As `aligned`, or else the same layer of an earlier pass, once nobody holds any view of it.

    Fresh memory costs the system a fault a page, which would be a fifth of an explanation's time.
    """
    spare = _spare_memory(name, shape)
    try:
        memory = spare.pop()
    except IndexError:
        memory = aligned(shape).data
    # Every view keeps this array alive, as the last one in its chain of bases.
    root = np.frombuffer(memory, np.float32)
    weakref.finalize(root, spare.append, memory).atexit = False
    return root.reshape(shape)


@lru_cache(maxsize=32)
def _spare_memory(name: str, shape: tuple[int, ...]) -> deque[memoryview]:
    return deque(maxlen=3)
