"""One step down from a shown layer to the next, and back up, in the shapes that users see.

A stream skips the branches that mix its places, and some strides read places unevenly. `sharp`
alone would leave tiles and chequers there, so in such networks contributions settle over the width
of a parent's cell, where each place claims by the picture's detail.
"""

import math
from functools import cached_property

import numpy as np
from scipy.ndimage import correlate1d
from scipy.sparse import csr_array

from core.base.arrays import Floats
from core.base.geometry import GridAxis
from core.families.onnx.backward import Segment, Tensors
from core.families.onnx.graph import INPUT
from core.families.onnx.layers import ShownLayer
from core.families.onnx.signals import Signals

_DETAIL = "hmax:detail"
_FLAT_CLAIM = 0.1
"""A flat place's claim, as a part of the picture's mean detail."""
_REGISTER = 2.5
"""Times the median token's length."""
_STRIKING = 3
"""Times the mean detail. A lone object's tokens may be as long as registers."""


def step_between(signals: Signals, above: ShownLayer, beneath: ShownLayer) -> "Step":
    if above.info.signed:
        at_anchor = beneath.layout and not beneath.info.signed
        kind = PastRegisters if signals.attends and at_anchor else Step
    elif signals.settles and above.info.grid.rows.count < beneath.info.grid.rows.count:
        kind = Settling if beneath.layout else ToPixels
    else:
        kind = Step
    return kind(signals, above, beneath)


class Step:
    def __init__(self, signals: Signals, above: ShownLayer, beneath: ShownLayer) -> None:
        self._signals, self._above, self._beneath = signals, above, beneath
        self._segment = Segment(signals, beneath.tensor, above.tensor, above.info.signed)
        top, bottom = above.info.grid, beneath.info.grid
        self._sides = (top.rows, bottom.rows), (top.columns, bottom.columns)

    def reads(self) -> set[str]:
        """What the forward pass should keep for it."""
        return self._segment.reads()

    def down(self, tensors: Tensors, amounts: Floats) -> Floats:
        return self._beneath.shown(self._segment.down(tensors, self._above.as_tensor(amounts)))

    def up(self, tensors: Tensors, values: Floats) -> Floats:
        """The transpose of `down`."""
        return self._above.shown(self._segment.up(tensors, self._beneath.as_tensor(values)))


class PastRegisters(Step):
    """Registers are tokens in which a transformer gathers the whole picture (Darcet et al., 2024).

    They are far longer than the others, or lie on blank canvas. What they hold has no place.
    """

    def down(self, tensors: Tensors, amounts: Floats) -> Floats:
        return super().down(tensors, amounts) * self.placed(tensors)

    def up(self, tensors: Tensors, values: Floats) -> Floats:
        return super().up(tensors, values * self.placed(tensors))

    def placed(self, tensors: Tensors) -> Floats:
        """(row, column): 0 for a register, and 1 for any other token."""
        lengths = np.linalg.norm(self._beneath.shown(tensors[self._beneath.tensor]), axis=0)
        detail = _by_cell(_detail(tensors), lengths.shape)
        long = (lengths > _REGISTER * np.median(lengths)) & (detail < _STRIKING)
        return np.asarray(~long & (detail > 1.1 * _FLAT_CLAIM), np.float32)


class Settling(Step):
    """Each channel settles by itself."""

    def down(self, tensors: Tensors, amounts: Floats) -> Floats:
        claims = self._claims(tensors)
        return claims * self._around(super().down(tensors, amounts) / self._around(claims), -1)

    def up(self, tensors: Tensors, values: Floats) -> Floats:
        claims = self._claims(tensors)
        return super().up(tensors, self._around(values * claims) / self._around(claims))

    def _claims(self, tensors: Tensors) -> Floats:
        """A node that is shut off claims next to nothing."""
        found = _by_cell(_detail(tensors), self._beneath.info.shape[1:])
        if self._beneath.tensor not in self._signals.rectified:
            return found
        return np.where(self._beneath.shown(tensors[self._beneath.tensor]), found, np.float32(1e-9))

    def _around(self, values: Floats, way: int = 1) -> Floats:
        """Sums over a box as wide as a parent's cell."""
        for axis, (parents, children) in enumerate(self._sides):
            width, shift = parents.stride / children.stride, _lag(parents, children)
            offsets = np.arange(-(half := math.ceil(width / 2 + shift - 0.5)), half + 1)
            box = np.clip(width / 2 + 0.5 - np.abs(offsets - shift), 0, 1)
            values = correlate1d(values, box[::way], axis - 2, mode="constant")
        return values


class ToPixels(Step):
    """By nearness and detail alone. A patch's weights would print their own pattern on each."""

    def reads(self) -> set[str]:
        return {self._above.tensor}

    def down(self, tensors: Tensors, amounts: Floats) -> Floats:
        (rows, columns), detail = self._nearness, _detail(tensors)
        return np.asarray(rows.T @ (amounts.sum(axis=0) / self._sums(detail)) @ columns * detail)

    def up(self, tensors: Tensors, values: Floats) -> Floats:
        means = self._sums(values * _detail(tensors)) / self._sums(_detail(tensors))
        return np.broadcast_to(means, self._above.info.shape)

    def _sums(self, values: Floats) -> Floats:
        rows, columns = self._nearness
        return np.asarray(rows @ values @ columns.T)

    @cached_property
    def _nearness(self) -> list[csr_array]:
        """(node, pixel) along each side: 1 at a node's centre, and 0 at the next one's."""
        found = []
        for nodes, pixels in self._sides:
            centres = nodes.offset + _lag(nodes, pixels) + np.arange(nodes.count) * nodes.stride
            apart = np.abs(centres.clip(0, nodes.length - 1)[:, None] - np.arange(nodes.length))
            found.append(csr_array(np.maximum(1 - apart / nodes.stride, 0).astype(np.float32)))
        return found


def _lag(parents: GridAxis, children: GridAxis) -> float:
    """In children. Padding centres a strided layer's first node on the first pixel, yet networks
    learn to make it stand for the cell that begins there.
    """
    above, beneath = ((side.stride - 1) / 2 - side.offset for side in (parents, children))
    most = max(parents.stride - children.stride, 0) / 2
    return float(np.clip(above - beneath, 0, most) / children.stride)


def _by_cell(values: Floats, counts: tuple[int, ...]) -> Floats:
    """The mean in each of so many rows and columns of cells."""
    for axis, count in enumerate(counts):
        starts = np.arange(count) * values.shape[axis] // count
        lengths = np.diff(starts, append=values.shape[axis]).clip(1).astype(np.float32)
        values = np.add.reduceat(values, starts, axis) / np.expand_dims(lengths, 1 - axis)
    return values


def _detail(tensors: Tensors) -> Floats:
    """(row, column): how much each pixel differs from its neighbours. The mean is about 1."""
    if _DETAIL not in tensors:
        planes = tensors[INPUT][0]
        found = np.zeros(planes.shape[1:], np.float32)
        for values, total in ((planes, found), (planes.swapaxes(1, 2), found.T)):
            steps = np.abs(np.diff(values, axis=1)).sum(axis=0)
            total[1:] += steps
            total[:-1] += steps
        tensors[_DETAIL] = found / max(float(found.mean()), 1e-12) + _FLAT_CLAIM
    return tensors[_DETAIL]
