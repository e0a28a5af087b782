"""Filling a hole in a picture with the texture around it.

The hole is covered with overlapping blocks from its border inwards, each a copy of the intact
block that best matches what is already there. Copies are only shifted, never turned or mirrored,
so stripes and streaks keep their direction.
"""

from collections.abc import Iterator

import numpy as np

from core.base.arrays import Bools, Floats, Ints
from core.base.errors import UsageError

_BLOCKS_PER_SIDE = 8
_SAMPLES_PER_SIDE = 8
_FEWEST_SOURCES = 32
_MOST_SOURCES = 400
_DISTANCE_COST = 0.05
"""Of taking a block from across the picture, in units of the background's variance."""


def fill_in(image: Floats, hole: Bools) -> Floats:
    """The picture with `hole` filled from its surroundings; the same every time.

    `image` is (rows, columns) or (rows, columns, channels). Pixels outside the hole are kept
    exactly, and those inside it have no influence. A hole that covers everything becomes 0.5.
    """
    if hole.shape != image.shape[:2]:
        raise UsageError(f"a mask of shape {hole.shape} does not fit a picture of {image.shape}")
    hole = hole.astype(bool)
    if hole.all():
        return np.full_like(image, 0.5)
    filled = np.atleast_3d(image).copy()
    filled[hole] = 0
    if hole.any():
        quilt = _Quilt(filled, hole)
        for row, column in _blocks_inwards(hole, quilt.side):
            quilt.cover(row, column)
    return filled.reshape(image.shape)


class _Quilt:
    """Fills `pixels` (rows, columns, channels) in place, block by block."""

    def __init__(self, pixels: Floats, hole: Bools) -> None:
        self.pixels, self.hole, self.empty = pixels, hole, hole.copy()
        self.side, self.sources = _intact_blocks(hole)
        self.samples = np.unique(np.linspace(0, self.side - 1, _SAMPLES_PER_SIDE).astype(int))
        rows = self.sources[:, 0, None, None] + self.samples[:, None]
        columns = self.sources[:, 1, None, None] + self.samples
        self.looks = pixels[rows, columns].reshape(len(self.sources), -1)
        self.squares = self.looks**2
        self.distance_cost = (_DISTANCE_COST * self.looks.var() + 1e-9) / max(hole.shape)
        ramp = np.minimum(np.arange(self.side), np.arange(self.side)[::-1]) + 1.0
        ramp = np.minimum(ramp / (self.side // 4 + 1), 1)
        self.feather = np.minimum.outer(ramp, ramp).astype(pixels.dtype)

    def cover(self, row: int, column: int) -> None:
        block = np.s_[row : row + self.side, column : column + self.side]
        if not self.empty[block].any():
            return
        top, left = self._best_source(row, column)
        source = self.pixels[top : top + self.side, left : left + self.side]
        weight = np.maximum(self.feather * self.hole[block], self.empty[block])
        self.pixels[block] += weight[..., None] * (source - self.pixels[block])
        self.empty[block] = False

    def _best_source(self, row: int, column: int) -> tuple[int, int]:
        at = (row + self.samples[:, None], column + self.samples)
        known = np.repeat(~self.empty[at].ravel(), self.pixels.shape[2]).astype(self.looks.dtype)
        mismatch = self.squares @ known - 2 * (self.looks @ (self.pixels[at].ravel() * known))
        distance = np.hypot(self.sources[:, 0] - row, self.sources[:, 1] - column)
        best = np.argmin(mismatch / max(known.sum(), 1) + self.distance_cost * distance)
        return int(self.sources[best, 0]), int(self.sources[best, 1])


def _intact_blocks(hole: Bools) -> tuple[int, Ints]:
    """The largest block side for which there is a choice of blocks, and their (row, column)."""
    sums = np.pad(hole.cumsum(0, dtype=np.int32).cumsum(1, dtype=np.int32), ((1, 0), (1, 0)))
    side = max(min(max(hole.shape) // _BLOCKS_PER_SIDE, min(hole.shape) // 2), 1)
    while True:
        inside = sums[side:, side:] - sums[side:, :-side] - sums[:-side, side:]
        intact = np.flatnonzero(inside + sums[:-side, :-side] == 0)
        if len(intact) >= max(_FEWEST_SOURCES, side * side) or side == 1:
            break
        side = side * 2 // 3
    # Steps of the golden ratio spread evenly and never fall in with a pattern's period.
    picks = np.unique((np.arange(_MOST_SOURCES) * 0.6180339887 % 1 * len(intact)).astype(int))
    return side, np.stack(np.divmod(intact[picks], inside.shape[1]), axis=1)


def _blocks_inwards(hole: Bools, side: int) -> Iterator[tuple[int, int]]:
    """Corners of overlapping blocks that cover the hole, ring by ring from its border."""
    step = max(side * 3 // 4, 1)
    rows, columns = ([*range(0, n - side, step), n - side] for n in hole.shape)
    missing = np.array([[hole[r : r + side, c : c + side].mean() for c in columns] for r in rows])
    reached = missing < 1
    ring = reached & (missing > 0)
    while ring.any() or not reached.all():
        for i, j in np.argwhere(ring)[np.argsort(missing[ring], kind="stable")]:
            yield rows[i], columns[j]
        around = np.pad(reached, 1)
        ring = ~reached & (
            around[:-2, 1:-1] | around[2:, 1:-1] | around[1:-1, :-2] | around[1:-1, 2:]
        )
        reached = reached | ring
