"""Bringing deep and float values down to 8 bits, when the file does not say what white is."""

from typing import Any

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from core.base.arrays import Bools, Floats

Span = tuple[float, float]
Noted = tuple[Image.Image, tuple[str, ...]]
"""A picture, and notes on any guess that reading it took."""

_OVERSHOOT = 0.25  # Sharpening and resampling push floats a little past black and white.
_DEPTHS = (255, 1023, 4095, 16383, 65535)
_WIDENED = 257  # 8-bit values become 16-bit ones by this factor.


def to_eight_bits(
    values: NDArray[Any], hidden: Bools | None = None, span: Span | None = None
) -> Noted:
    """Grey (row, column) or RGB (row, column, 3) values as a picture, with a note on any guess.

    Pixels that are not finite, or `hidden`, become transparent. `span` is black and
    white, where the file tells them.
    """
    floats = values.dtype.kind == "f"
    with np.errstate(over="ignore"):
        scaled = values.astype(np.float32)
    shown = np.isfinite(scaled)
    if hidden is not None:
        shown[hidden] = False
    scaled[~shown] = 0
    black, white = span or _black_and_white(scaled, shown, floats=floats)
    scaled *= 255 / (white - black)
    scaled -= 255 * black / (white - black)
    image = Image.fromarray(np.rint(scaled, out=scaled).clip(0, 255, out=scaled).astype(np.uint8))
    if not shown.all():
        image.putalpha(Image.fromarray(np.atleast_3d(shown).all(axis=2)))
    if (black, white) == (0, 1 if floats else 65535):
        return image, ()
    return image, (f"Values read with {black:g} as black and {white:g} as white",)


def span_of_type(values: NDArray[Any], bits: int) -> Span | None:
    """The whole range of integers of so many bits, if the values are meant to fill it."""
    if values.dtype.kind == "f" or (values.dtype.kind == "u" and bits == 16):
        return None
    least = -(2 ** (bits - 1)) if values.dtype.kind == "i" else 0
    most = least + 2**bits - 1
    if bits < 16:
        return least, most
    low, high = int(values.min()), int(values.max())
    if least and low >= 0 and bits == 16:  # Such as 12-bit data, in a type with room to spare.
        return None
    step = (most - least) // 255
    widened = low % step == least % step and not (values % step != low % step).any()
    return (least, most) if widened or high - low > (most - least) / 4 else None


def _black_and_white(values: Floats, shown: NDArray[Any], *, floats: bool) -> tuple[float, float]:
    """The first usual range that holds the values, or else their own."""
    low = float(values.min(where=shown, initial=np.inf)) if shown.any() else 0.0
    high = float(values.max(where=shown, initial=low))
    if not floats and low >= 0 and high <= _DEPTHS[-2] and not (values % _WIDENED).any():
        return 0, 65535
    slack = _OVERSHOOT if floats else 0
    for white in (1, 255, 4095, 65535) if floats else _DEPTHS:
        if -slack * max(high, 1) <= low and high <= white * (1 + slack):
            return 0, white
    return (low, high) if high > low else (low - abs(low), low + abs(low))
