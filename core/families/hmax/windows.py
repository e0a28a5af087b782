"""Square windows over maps, as each layer reads the one beneath.

Beyond the border lies the number `outside` or, where that is None, the map's mirror image.
"""

import math
from collections.abc import Sequence
from functools import reduce
from typing import Any

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from core.base.arrays import Floats, Ints

_LAST = (-2, -1)


def pad(
    maps: NDArray[Any], margin: int, outside: float | None = 0, axes: Sequence[int] = _LAST
) -> NDArray[Any]:
    widths = np.zeros((maps.ndim, 2), int)
    widths[list(axes)] = margin
    if outside is None:
        return np.pad(maps, widths, "reflect")
    return np.pad(maps, widths, constant_values=outside)


def windows(maps: NDArray[Any], size: int, stride: int, outside: float | None = 0) -> NDArray[Any]:
    """A view (..., row, column, size, size) of the window around every `stride`-th node."""
    every = sliding_window_view(pad(maps, size // 2, outside), (size, size), axis=_LAST)
    return every[..., ::stride, ::stride, :, :]


def pooled(
    maps: Floats,
    size: int,
    stride: int,
    combine: np.ufunc,
    outside: float | None = 0,
    axes: Sequence[int] = _LAST,
) -> Floats:
    """Each window's maximum or sum. Running sums would round equal windows differently."""
    for axis in axes:
        lines = pad(maps, size // 2, outside, [axis]).swapaxes(0, axis)
        shifted = (lines[offset:][: maps.shape[axis] : stride] for offset in range(size))
        maps = reduce(combine, shifted).swapaxes(0, axis)
    return maps


def numbered(shape: tuple[int, ...]) -> Ints:
    """A layer's nodes, counted from 1. Windows over these name their children, and 0 is none."""
    return np.arange(1, math.prod(shape) + 1).reshape(shape)


def added_up(children: Ints, amounts: Floats, shape: tuple[int, ...]) -> Floats:
    """What each node of a `numbered` layer gets of the amounts."""
    totals = np.bincount(children.ravel(), amounts.ravel(), math.prod(shape) + 1)
    return totals[1:].astype(np.float32).reshape(shape)
