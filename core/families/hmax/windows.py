"""Square windows over maps, as each layer reads the one beneath."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from core.base.arrays import Floats, Ints


def pad(maps: Floats, margin: int, value: float = 0.0) -> Floats:
    """Surround the last two axes with a constant."""
    widths = [(0, 0)] * (maps.ndim - 2) + [(margin, margin)] * 2
    return np.pad(maps, widths, constant_values=value)


def sliding_windows(padded: Floats, size: int, stride: int) -> Floats:
    """A view (..., row, column, size, size) of every `stride`-th window of the last two axes."""
    every: Floats = sliding_window_view(padded, (size, size), axis=(-2, -1))
    return every[..., ::stride, ::stride, :, :]


def add_windows(parts: Floats, stride: int, side: int) -> Floats:
    """The transpose of `sliding_windows`: sum the windows into maps of `side` plus the padding."""
    *leading, count, _, size, _ = parts.shape
    total = np.zeros((*leading, side + size - 1, side + size - 1), parts.dtype)
    span = (count - 1) * stride + 1
    for y, x in np.ndindex(size, size):
        total[..., y : y + span : stride, x : x + span : stride] += parts[..., y, x]
    return total


def window_indices(nodes: Ints, size: int, stride: int) -> Ints:
    """(nodes, size): what each node reads along one axis. Some may lie outside the layer."""
    return nodes[:, None] * stride + np.arange(size) - size // 2


def window_cells(rows: Ints, columns: Ints, size: int, stride: int, side: int) -> Ints:
    """(nodes, size²): flat indices into the map beneath, and -1 outside it."""
    y = window_indices(rows, size, stride)[:, :, None]
    x = window_indices(columns, size, stride)[:, None, :]
    inside = (y >= 0) & (y < side) & (x >= 0) & (x < side)
    return np.where(inside, y * side + x, -1).reshape(len(rows), -1)


def nodes_reading(child: int, size: int, stride: int, side: int) -> Ints:
    """Along one axis, the nodes whose window holds `child`."""
    return np.flatnonzero(np.abs(np.arange(side) * stride - child) <= size // 2)
