"""Where nodes lie on the network's square input. Pixel i spans the coordinates i to i + 1."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from core.base.arrays import Floats, Ints


class Box(NamedTuple):
    """Pixels of the network's input. As in a slice, `bottom` and `right` are excluded."""

    top: int
    left: int
    bottom: int
    right: int

    @property
    def slices(self) -> tuple[slice, slice]:
        return slice(self.top, self.bottom), slice(self.left, self.right)


@dataclass(frozen=True)
class Grid:
    """A layer's nodes along one axis. Node i is centred on pixel `i * stride`."""

    image_size: int
    side: int
    stride: int
    reach: int
    """Pixels from a node's centre to the edge of its receptive field."""

    def above(self, size: int, stride: int) -> "Grid":
        """The layer that reads windows of `size` of these nodes, centred on every `stride`-th."""
        reach = self.reach + size // 2 * self.stride
        return Grid(self.image_size, -(-self.side // stride), self.stride * stride, reach)

    def node_at(self, coordinate: float) -> int:
        """The node whose centre is nearest."""
        return int(self._nearest(np.asarray(coordinate)))

    def cell(self, node: int) -> tuple[float, float]:
        """The coordinates that are nearer to this node than to any other."""
        start = (node - 0.5) * self.stride + 0.5
        stop = self.image_size if node == self.side - 1 else start + self.stride
        return max(start, 0.0), float(stop)

    def field(self, row: int, column: int) -> Box:
        y, x, size = row * self.stride, column * self.stride, self.image_size
        return Box(
            max(y - self.reach, 0),
            max(x - self.reach, 0),
            min(y + self.reach + 1, size),
            min(x + self.reach + 1, size),
        )

    def cover(self, values: Floats) -> Floats:
        """Repeat a (side, side) map so that, stretched over the picture, each value fills its cell.

        Stretching the map itself would shift it by nearly half a cell, because node 0 is centred
        on pixel 0. Cells meet in the middle of pixels, so the result has half-pixel steps.
        """
        if self.stride == 1:
            return values
        nodes = self._nearest((np.arange(2 * self.image_size) + 0.5) / 2)
        return values.take(nodes, axis=1).take(nodes, axis=0)

    def _nearest(self, coordinates: Floats) -> Ints:
        nodes = np.floor((coordinates - 0.5) / self.stride + 0.5)
        return np.asarray(np.clip(nodes, 0, self.side - 1), np.intp)


def pad(maps: Floats, margin: int, value: float = 0.0) -> Floats:
    """Surround the last two axes with a constant."""
    widths = [(0, 0)] * (maps.ndim - 2) + [(margin, margin)] * 2
    return np.pad(maps, widths, constant_values=value)


def windows(padded: Floats, size: int, stride: int) -> Floats:
    """A view (..., row, column, size, size) of every `stride`-th window of the last two axes."""
    every: Floats = sliding_window_view(padded, (size, size), axis=(-2, -1))
    return every[..., ::stride, ::stride, :, :]


def add_windows(parts: Floats, stride: int, side: int) -> Floats:
    """The transpose of `windows`: sum overlapping windows into maps of `side` plus the padding."""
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


def combinations(*axes: Ints | range | list[int]) -> Ints:
    """(n, len(axes)): every index that takes one value from each axis."""
    return np.stack(np.meshgrid(*map(np.asarray, axes), indexing="ij"), -1).reshape(-1, len(axes))
