"""Where nodes lie on the network's input. Pixel i spans the coordinates i to i + 1."""

import math
from collections.abc import Iterable
from dataclasses import dataclass
from typing import NamedTuple, TypeVar

import numpy as np
from numpy.typing import NDArray

from core.base.arrays import Floats, Ints

_Number = TypeVar("_Number", bound=np.generic)

Size = tuple[int, int]
"""(width, height), as Pillow has it."""


class Box(NamedTuple):
    """A rectangle of pixels. As in a slice, `bottom` and `right` are excluded."""

    top: int
    left: int
    bottom: int
    right: int

    @classmethod
    def of_edges(cls, left: int, top: int, right: int, bottom: int) -> "Box":
        return cls(top, left, bottom, right)

    @classmethod
    def of_size(cls, size: Size) -> "Box":
        return cls(0, 0, size[1], size[0])

    @property
    def edges(self) -> tuple[int, int, int, int]:
        """In Pillow's order: left, top, right, bottom."""
        return self.left, self.top, self.right, self.bottom

    @property
    def slices(self) -> tuple[slice, slice]:
        return slice(self.top, self.bottom), slice(self.left, self.right)

    @property
    def size(self) -> Size:
        return max(self.right - self.left, 0), max(self.bottom - self.top, 0)

    @property
    def area(self) -> int:
        return math.prod(self.size)

    def shifted(self, x: int, y: int) -> "Box":
        return Box(self.top + y, self.left + x, self.bottom + y, self.right + x)

    def grown(self, by: int) -> "Box":
        return Box(self.top - by, self.left - by, self.bottom + by, self.right + by)

    def within(self, other: "Box") -> "Box":
        """The part that lies in `other`; its area is 0 if there is none."""
        top, left = max(self.top, other.top), max(self.left, other.left)
        return Box(top, left, min(self.bottom, other.bottom), min(self.right, other.right))

    def seen_from(self, other: "Box") -> "Box":
        """The same pixels, counted from the top left corner of `other`."""
        return self.shifted(-other.left, -other.top)


def around(boxes: Iterable[Box]) -> Box:
    """The smallest box that holds all these."""
    real = [box for box in boxes if box.area] or [Box(0, 0, 0, 0)]
    tops, lefts, bottoms, rights = zip(*real, strict=True)
    return Box(min(tops), min(lefts), max(bottoms), max(rights))


class Region(NamedTuple):
    """A rectangle in fractions of a picture's width and height."""

    left: float = 0.0
    top: float = 0.0
    right: float = 1.0
    bottom: float = 1.0


@dataclass(frozen=True)
class GridAxis:
    """A layer's nodes along one side of the input. Node i is centred on `offset + i * stride`."""

    length: int
    """The input's pixels."""
    count: int
    stride: float = 1
    reach: float = 0
    """Pixels from a node's centre to the edge of its receptive field."""
    offset: float = 0

    def above(self, size: int, stride: int, padding: int | None = None) -> "GridAxis":
        """The layer that reads every `stride`-th window of `size` nodes; by default, centred."""
        half, padding = (size - 1) / 2, size // 2 if padding is None else padding
        return GridAxis(
            self.length,
            (self.count + 2 * padding - size) // stride + 1,
            self.stride * stride,
            self.reach + half * self.stride,
            self.offset + (half - padding) * self.stride,
        )

    def centre(self, node: int) -> float:
        return self.offset + node * self.stride + 0.5

    def cell(self, node: int) -> tuple[float, float]:
        """The coordinates that are nearer to this node than to any other."""
        centre, half = self.centre(node), self.stride / 2
        start, stop = np.clip([centre - half, centre + half], 0, self.length).tolist()
        return start if node else 0.0, stop if node < self.count - 1 else float(self.length)

    def field(self, node: int) -> tuple[int, int]:
        centre = self.centre(node) - 0.5
        first, last = math.floor(centre - self.reach), math.ceil(centre + self.reach)
        return max(first, 0), min(last + 1, self.length)

    def nearest(self, coordinates: Floats) -> Ints:
        nodes = np.floor((coordinates - 0.5 - self.offset) / self.stride + 0.5)
        return np.asarray(np.clip(nodes, 0, self.count - 1), np.intp)


@dataclass(frozen=True)
class Grid:
    """Where a layer's rows and columns lie on the input."""

    rows: GridAxis
    columns: GridAxis

    @classmethod
    def of_pixels(cls, height: int, width: int) -> "Grid":
        return cls(GridAxis(height, height), GridAxis(width, width))

    @classmethod
    def whole(cls, height: int, width: int) -> "Grid":
        """One node that sees everything."""
        return cls(*(GridAxis(side, 1, side, side, (side - 1) / 2) for side in (height, width)))

    def above(self, size: int, stride: int, padding: int | None = None) -> "Grid":
        """As `GridAxis.above`, for square windows."""
        return Grid(*(axis.above(size, stride, padding) for axis in (self.rows, self.columns)))

    def node_at(self, y: float, x: float) -> tuple[int, int]:
        """The row and column whose centre is nearest."""
        return int(self.rows.nearest(np.asarray(y))), int(self.columns.nearest(np.asarray(x)))

    def centre(self, row: int, column: int) -> tuple[float, float]:
        return self.rows.centre(row), self.columns.centre(column)

    def cell(self, row: int, column: int) -> tuple[float, float, float, float]:
        """The part of the input that is nearest to a node, in the order of a `Box`."""
        (top, bottom), (left, right) = self.rows.cell(row), self.columns.cell(column)
        return top, left, bottom, right

    def field(self, row: int, column: int) -> Box:
        (top, bottom), (left, right) = self.rows.field(row), self.columns.field(column)
        return Box(top, left, bottom, right)

    def cover(self, values: NDArray[_Number]) -> NDArray[_Number]:
        """Repeat a (row, column) map so that, stretched over the input, each value fills its cell.

        Stretching the map itself would shift it, by nearly half a cell where node 0 is centred on
        pixel 0. Cells may meet in the middle of pixels, so the result has half-pixel steps.
        """
        if self == Grid.of_pixels(self.rows.length, self.columns.length):
            return values
        rows, columns = (
            axis.nearest((np.arange(2 * axis.length) + 0.5) / 2)
            for axis in (self.rows, self.columns)
        )
        return values.take(columns, axis=1).take(rows, axis=0)


def combinations(*axes: Ints | range | list[int]) -> Ints:
    """(n, len(axes)): every index that takes one value from each axis."""
    return np.stack(np.meshgrid(*map(np.asarray, axes), indexing="ij"), -1).reshape(-1, len(axes))
