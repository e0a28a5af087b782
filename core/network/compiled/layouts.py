"""The layers as the machine code stores them, and views of those in the usual order of axes."""

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

from core.arrays import Floats
from core.network.compiled.job import ORIENTATIONS, S1_SIZE, S2_SIZE, SCALES, SPARE_COLUMNS
from core.network.config import PHASES, NetworkConfig

_CACHE_LINE = 64


def aligned(shape: tuple[int, ...], dtype: type[np.generic] = np.float32) -> NDArray[Any]:
    """An unfilled array that starts on a cache line, so that no vector straddles two."""
    size = math.prod(shape) * np.dtype(dtype).itemsize
    memory = np.empty(size + _CACHE_LINE, np.uint8)
    return np.ndarray(shape, dtype, memory, -memory.ctypes.data % _CACHE_LINE)


def new_contrast(config: NetworkConfig) -> Floats:
    return aligned((config.image_size + S1_SIZE - 1, config.image_size + SPARE_COLUMNS))


def contrast_view(contrast: Floats) -> Floats:
    margin = S1_SIZE // 2
    return contrast[margin:-margin, margin : margin - SPARE_COLUMNS]


def new_channels(side: int) -> Floats:
    return aligned((side, side, SCALES, ORIENTATIONS))


def channels_view(channels: Floats) -> Floats:
    return channels.transpose(2, 3, 0, 1)


def new_phases(side: int) -> Floats:
    return aligned((side, side, PHASES, SCALES, ORIENTATIONS))


def phases_view(phases: Floats) -> Floats:
    return phases.transpose(3, 4, 2, 0, 1)


def new_planes(config: NetworkConfig) -> Floats:
    """C1 with a margin. A row of an S2 patch is 56 numbers side by side."""
    side = config.c1_side + S2_SIZE - 1
    return aligned((SCALES, side, side, ORIENTATIONS))


def planes_view(planes: Floats) -> Floats:
    margin = S2_SIZE // 2
    return planes[:, margin:-margin, margin:-margin].transpose(0, 3, 1, 2)
