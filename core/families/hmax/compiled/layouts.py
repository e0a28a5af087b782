"""The layers as the machine code stores them, and views of those in the usual order of axes."""

import math
import weakref
from collections import deque
from functools import lru_cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

from core.base.arrays import Bytes, Floats
from core.families.hmax.compiled.job import ORIENTATIONS, S1_SIZE, S2_SIZE, SCALES, SPARE_COLUMNS
from core.families.hmax.config import PHASES, NetworkConfig

_CACHE_LINE = 64


def aligned(shape: tuple[int, ...], dtype: type[np.generic] = np.float32) -> NDArray[Any]:
    """An unfilled array that starts on a cache line, so that no vector straddles two."""
    return _aligned_bytes(math.prod(shape) * np.dtype(dtype).itemsize).view(dtype).reshape(shape)


def recycled(*shape: int) -> Floats:
    """As `aligned`, in the memory of an array that nobody holds any more, or any view of.

    Fresh memory costs the system a fault a page, which would be a fifth of an explanation's time.
    """
    spare = _spare_memory(shape)
    try:
        memory = spare.pop()
    except IndexError:
        memory = _aligned_bytes(4 * math.prod(shape)).data
    # Every view keeps this array alive, as the last one in its chain of bases.
    root = np.frombuffer(memory, np.float32)
    weakref.finalize(root, spare.append, memory).atexit = False
    return root.reshape(shape)


@lru_cache(maxsize=16)
def _spare_memory(shape: tuple[int, ...]) -> deque[memoryview]:
    return deque(maxlen=3)


def _aligned_bytes(size: int) -> Bytes:
    memory = np.empty(size + _CACHE_LINE, np.uint8)
    start = -memory.ctypes.data % _CACHE_LINE
    return memory[start : start + size]


def new_contrast(config: NetworkConfig) -> Floats:
    return recycled(config.image_size + S1_SIZE - 1, config.image_size + SPARE_COLUMNS)


def contrast_view(contrast: Floats) -> Floats:
    margin = S1_SIZE // 2
    return contrast[margin:-margin, margin : margin - SPARE_COLUMNS]


def new_channels(side: int) -> Floats:
    return recycled(side, side, SCALES, ORIENTATIONS)


def channels_view(channels: Floats) -> Floats:
    return channels.transpose(2, 3, 0, 1)


def new_phases(side: int) -> Floats:
    return recycled(side, side, PHASES, SCALES, ORIENTATIONS)


def phases_view(phases: Floats) -> Floats:
    return phases.transpose(3, 4, 2, 0, 1)


def new_planes(config: NetworkConfig) -> Floats:
    """C1 with a margin. A row of an S2 patch is 56 numbers side by side."""
    side = config.c1_side + S2_SIZE - 1
    return recycled(SCALES, side, side, ORIENTATIONS)


def planes_view(planes: Floats) -> Floats:
    margin = S2_SIZE // 2
    return planes[:, margin:-margin, margin:-margin].transpose(0, 3, 1, 2)
