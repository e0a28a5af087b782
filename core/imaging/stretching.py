"""Lanczos resampling to the network's input, in exact arithmetic.

The weights are whole numbers that total a power of two, and every sum fits a float64 exactly. So
the order in which BLAS adds cannot matter: flat areas stay exactly flat, which keeps ties tied, and
an edit changes no pixel beyond the filter's reach. Working in bands also spares a float copy of
the whole picture, and lets a drag redo only those that it touches.
"""

from collections.abc import Callable, Sequence
from functools import lru_cache
from typing import NamedTuple

import numpy as np
from PIL import Image

from core.base.arrays import Bytes, Floats, frozen
from core.base.geometry import Box, Size

_LOBES = 3
_ONE = 2.0**21  # Two passes and 8-bit pixels take 50 bits; the rest is room for overshoot.
_BAND = 8  # Outputs to a matrix product: few enough to skip most zeros and stay on one thread.
_LONGEST = 32_768  # Longer sides are averaged down first, which bounds the weights' memory.


class _Band(NamedTuple):
    outputs: slice
    inputs: slice
    weights: Floats


def stretch(planes: Bytes, size: Size, part: Box) -> Floats:
    """A `part` of 8-bit (plane, row, column) once stretched to `size`, as float32 in [0, 1].

    The planes go together, since each call into NumPy may wait for the interpreter lock.
    """
    if max(planes.shape) > _LONGEST:
        down, across = (-(-side // _LONGEST) for side in planes.shape[1:])
        planes = np.array([Image.fromarray(each).reduce((across, down)) for each in planes])
    whole = Box(0, 0, *planes.shape[1:])
    return stretch_change(lambda box: planes[:, *box.slices], whole, whole, size, part)[1]


def stretch_change(
    read: Callable[[Box], Bytes], whole: Box, changed: Box, size: Size, part: Box
) -> tuple[Box, Floats]:
    """Where the result of `stretch` can depend on the `changed` pixels, and its values there.

    `read` gives the planes within any box of the `whole` picture.
    """
    down = _touched(_bands(whole.bottom, size[1], part.top, part.bottom), changed.slices[0])
    across = _touched(_bands(whole.right, size[0], part.left, part.right), changed.slices[1])
    if not (down and across):
        return Box(0, 0, 0, 0), np.zeros((1, 0, 0), np.float32)
    source = _span([each.inputs for each in down], [each.inputs for each in across])
    target = _span([each.outputs for each in down], [each.outputs for each in across])
    planes = read(source)
    rows = np.empty((len(planes), target.bottom - target.top, planes.shape[2]))
    for outputs, inputs, weights in down:
        into = rows[:, _from(target.top, outputs)]
        np.matmul(weights, planes[:, _from(source.top, inputs)], out=into)
    sums = np.empty((*rows.shape[:2], target.right - target.left))
    for outputs, inputs, weights in across:
        into = sums[..., _from(target.left, outputs)]
        np.matmul(rows[..., _from(source.left, inputs)], weights.T, out=into)
    image = np.divide(sums, 255 * _ONE**2, out=np.empty(sums.shape, np.float32))
    return target, np.asarray(image.clip(0, 1, out=image))


def _touched(bands: Sequence[_Band], run: slice) -> list[_Band]:
    return [each for each in bands if each.inputs.start < run.stop and run.start < each.inputs.stop]


def _span(rows: Sequence[slice], columns: Sequence[slice]) -> Box:
    return Box(rows[0].start, columns[0].start, rows[-1].stop, columns[-1].stop)


def _from(origin: int, run: slice) -> slice:
    return slice(run.start - origin, run.stop - origin)


@lru_cache(maxsize=16)
def _bands(length: int, size: int, start: int, stop: int) -> tuple[_Band, ...]:
    """The non-zero parts of the rows `start` to `stop` of the `size`×`length` resampling matrix."""
    count = stop - start
    bands = (slice(first, min(first + _BAND, count)) for first in range(0, count, _BAND))
    return tuple(_band(outputs, start, length, size) for outputs in bands)


def _band(outputs: slice, start: int, length: int, size: int) -> _Band:
    width = max(length / size, 1.0)
    centres = (np.arange(outputs.start, outputs.stop) + start + 0.5) * (length / size)
    first = max(int(centres[0] - _LOBES * width), 0)
    last = min(int(centres[-1] + _LOBES * width) + 1, length)
    x = (np.arange(first, last) + 0.5 - centres[:, None]) / width
    running = np.cumsum(np.sinc(x) * np.sinc(x / _LOBES) * (np.abs(x) < _LOBES), axis=1)
    # Rounding the running total, not each weight, makes every row total exactly `_ONE`.
    weights = np.diff(np.rint(running / running[:, -1:] * _ONE), axis=1, prepend=0)
    return _Band(outputs, slice(first, last), frozen(weights))
