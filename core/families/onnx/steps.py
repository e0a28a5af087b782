"""One step down from a shown layer to the next, and back up, in the shapes that users see."""

import math

import numpy as np
from scipy.ndimage import correlate1d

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


def _detail(planes: Floats) -> Floats:
    """(row, column): how much each pixel differs from its neighbours. The mean is about 1."""
    found = np.zeros(planes.shape[1:], np.float32)
    down = np.abs(planes[:, 1:] - planes[:, :-1]).sum(axis=0)
    across = np.abs(planes[:, :, 1:] - planes[:, :, :-1]).sum(axis=0)
    found[1:] += down
    found[:-1] += down
    found[:, 1:] += across
    found[:, :-1] += across
    return np.asarray(found / max(float(found.mean()), 1e-12) + _FLAT_CLAIM)


class Step:
    """A `Segment`, and two things that streams need besides.

    Registers are tokens in which a transformer gathers the whole picture. They are far longer than
    the others, and what they hold has no place (Darcet et al., ICLR 2024).

    A stream skips the branches that mix its places, so its strides would leave tiles and chequers.
    So contributions settle over the width of a parent's cell, each place claiming by its detail.
    """

    def __init__(self, signals: Signals, above: ShownLayer, beneath: ShownLayer) -> None:
        self._above, self._beneath, signed = above, beneath, above.info.signed
        self.segment = Segment(signals, beneath.tensor, above.tensor, signed)
        self._registers = signed and bool(beneath.layout) and signals.attends
        top, bottom = above.info.grid, beneath.info.grid
        self.settles = not signed and signals.settles and top.rows.count < bottom.rows.count
        self._kernels = [_kernel(top.rows, bottom.rows), _kernel(top.columns, bottom.columns)]

    def down(self, tensors: Tensors, amounts: Floats) -> Floats:
        found = self._beneath.shown(self.segment.down(tensors, self._above.as_tensor(amounts)))
        if self._registers:
            return found * self._placed(tensors)
        if self.settles:
            claims = self._claims(tensors)
            return claims * self._around(found / self._around(claims), -1)
        return found

    def up(self, tensors: Tensors, values: Floats) -> Floats:
        """The transpose of `down`."""
        if self._registers:
            values = values * self._placed(tensors)
        if self.settles:
            claims = self._claims(tensors)
            values = self._around(values * claims) / self._around(claims)
        return self._above.shown(self.segment.up(tensors, self._beneath.as_tensor(values)))

    def _placed(self, tensors: Tensors) -> Floats:
        lengths = np.linalg.norm(self._beneath.shown(tensors[self._beneath.tensor]), axis=0)
        return np.asarray(lengths <= _REGISTER * np.median(lengths), np.float32)

    def _claims(self, tensors: Tensors) -> Floats:
        """The mean detail in each of the picture's cells."""
        if (found := tensors.get(_DETAIL)) is None:
            found = tensors[_DETAIL] = _detail(tensors[INPUT][0])
        if self._beneath.tensor != INPUT:
            for axis, count in enumerate(self._beneath.info.shape[1:]):
                starts = np.arange(count) * found.shape[axis] // count
                lengths = np.diff(starts, append=found.shape[axis]).clip(1).astype(np.float32)
                found = np.add.reduceat(found, starts, axis) / np.expand_dims(lengths, 1 - axis)
        return found

    def _around(self, values: Floats, way: int = 1) -> Floats:
        for axis, kernel in zip((-2, -1), self._kernels, strict=True):
            values = correlate1d(values, kernel[::way], axis, mode="constant")
        return values


def _kernel(parents: GridAxis, children: GridAxis) -> Floats:
    """A box as wide as a parent's cell.

    Padding centres a strided layer's first node on the first pixel, yet networks learn to make it
    stand for the cell that begins there. The box moves by that difference.
    """
    width = parents.stride / children.stride
    lags = [(side.stride - 1) / 2 - side.offset for side in (parents, children)]
    shift = np.clip((lags[0] - lags[1]) / children.stride, 0, (width - 1) / 2)
    half = math.ceil(width / 2 + shift - 0.5)
    return np.asarray(np.clip(width / 2 + 0.5 - np.abs(np.arange(-half, half + 1) - shift), 0, 1))
