"""A picture as a grid of short vectors, whose dot products say how alike two places are.

Each describes the edges, in brightness and in colour, of a small window. They are whitened on the
folder's own pictures, so that what every photo has counts for little. No network is involved: the
same marks are found whatever the model, and also outside the crop that it sees.
"""

from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Self

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from PIL import Image

from core.base.arrays import Bytes, Floats

SIDE = 256
"""Pictures are brought to the area of a square of this side, in their own proportions."""
CELL = 4
"""Pixels from one place to the next."""
WINDOW = 5
"""Cells along a window's side."""
_LENGTH = 96
_RIDGE = 0.03
_FAINT = 0.5
"""Of a usual window's length: a fainter one is not brought to length 1."""
_CONTRAST = 0.02
_OPPONENTS = np.array([[1, 1, 1], [1.5, -1.5, 0], [0.75, 0.75, -1.5]], np.float32) / (3 * 255)


def grid_of(rgb: Bytes) -> tuple[int, int]:
    """(rows, columns) of places."""
    height, width = rgb.shape[:2]
    scale = SIDE / CELL / (height * width) ** 0.5
    return max(round(height * scale), 2), max(round(width * scale), 2)


def edges(rgb: Bytes) -> Floats:
    """(row, column, channel): each cell's rises and falls, in a few directions."""
    rows, columns = grid_of(rgb)
    size = (columns * CELL, rows * CELL)
    pixels = np.asarray(Image.fromarray(rgb).resize(size, Image.Resampling.BILINEAR))
    planes = (_OPPONENTS @ pixels.reshape(-1, 3).T.astype(np.float32)).reshape(3, *size[::-1])
    padded = np.pad(planes, ((0, 0), (1, 1), (1, 1)), "edge")
    slopes = np.empty((8, *size[::-1]), np.float32)
    np.subtract(padded[:, 2:, 1:-1], padded[:, :-2, 1:-1], out=slopes[:3])
    np.subtract(padded[:, 1:-1, 2:], padded[:, 1:-1, :-2], out=slopes[3:6])
    slopes[6], slopes[7] = (slopes[0] + slopes[3]) * 0.7, (slopes[0] - slopes[3]) * 0.7
    down, across = _pooling(rows), _pooling(columns).T
    net, total = (down @ each @ across for each in (slopes, np.abs(slopes)))
    cells = np.sqrt(np.concatenate([total + net, total - net]).clip(0) + _CONTRAST)
    return np.ascontiguousarray(np.moveaxis(cells, 0, 2))


def _pooling(cells: int) -> Floats:
    """(cell, pixel): triangles that overlap, so that a small shift changes little."""
    distances = np.arange(cells * CELL) - (np.arange(cells)[:, None] * CELL + (CELL - 1) / 2)
    weights = (1 - np.abs(distances, dtype=np.float32) / CELL).clip(0)
    return np.asarray(weights / weights.sum(axis=1, keepdims=True))


def _windows(cells: Floats) -> Floats:
    """(row, column, row within, column within, channel), as a view."""
    padded = np.pad(cells, ((WINDOW // 2,) * 2, (WINDOW // 2,) * 2, (0, 0)), "edge")
    return np.moveaxis(sliding_window_view(padded, (WINDOW, WINDOW), (0, 1)), 2, 4)


@dataclass(frozen=True, eq=False)
class Describer:
    whitening: Floats = field(repr=False)
    """(value of a window, value of a vector). An even window gives zero."""

    @classmethod
    def fitted(cls, pictures: Iterable[Floats]) -> Self:
        """On the `edges` of a few pictures."""
        windows = np.concatenate(
            [_windows(each)[::3, ::3].reshape(-1, WINDOW**2, each.shape[2]) for each in pictures]
        )
        rows = (windows - windows.mean(axis=1, keepdims=True)).reshape(len(windows), -1)
        variances, axes = np.linalg.eigh(rows.T @ rows / len(rows))
        variances, axes = variances[-_LENGTH:].clip(0), axes[:, -_LENGTH:]
        scales = (variances + _RIDGE * variances.mean() + 1e-6) ** -0.5
        return cls(np.ascontiguousarray(axes * scales / np.sqrt(variances @ scales**2 + 1e-6)))

    def vectors(self, cells: Floats) -> Floats:
        """(row, column, value) for a picture's `edges`: of length 1, or less where it is faint."""
        found = _windows(cells).reshape(-1, len(self.whitening)) @ self.whitening
        found /= np.sqrt(np.einsum("pv,pv->p", found, found) + _FAINT**2)[:, None]
        return np.asarray(found.reshape(*cells.shape[:2], -1))
