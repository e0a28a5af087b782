"""Telling object from background in the many ways that tools write masks."""

import numpy as np
from PIL import Image

from core.arrays import Bools, Floats, Ints

# Values under this cannot be meant as brightness: they number the objects.
_LABEL_LIMIT = 64
_MOST_LEVELS = 16


def object_pixels(image: Image.Image) -> Bools:
    """bool (row, column), true on the object. Raises `ValueError` for what is no mask."""
    if image.mode.startswith(("I", "F")):
        return _bright(np.nan_to_num(np.asarray(image), posinf=0, neginf=0))
    if image.has_transparency_data:
        alpha = np.asarray(image.convert("RGBA").getchannel("A"))
        if alpha.min() < alpha.max() / 2:
            return np.asarray(alpha > alpha.max() / 2)
    if image.mode in ("1", "L", "LA"):
        return _bright(np.asarray(image.convert("L")))
    return _from_colours(image)


def _from_colours(image: Image.Image) -> Bools:
    red, green, blue = (np.asarray(band) for band in image.convert("RGBA").split()[:3])
    value = np.maximum(np.maximum(red, green), blue)
    grey = np.array_equal(red, green) and np.array_equal(red, blue)
    if image.mode == "P" and (not value.any() or (value.all() and not grey)):
        return np.asarray(np.asarray(image) > 0)  # Its colours do not say which is background.
    if not grey and not value.all() and _has_few_levels(value):
        return np.asarray(value > 0)
    return _bright(value)


def _bright(values: Ints | Floats) -> Bools:
    low, high = float(values.min()), float(values.max())
    if low == high:
        return values > 0
    if values.dtype.kind != "f" and high < _LABEL_LIMIT and _has_few_levels(values):
        return values > low
    margin = (high - low) / 8
    between = np.count_nonzero((values > low + margin) & (values < high - margin))
    if between > values.size / 3 and not _has_few_levels(values):
        raise ValueError("looks like a photograph; a mask is white on the object, black elsewhere")
    return values > (low + high) / 2


def _has_few_levels(values: Ints | Floats) -> bool:
    return len(np.unique(values)) <= _MOST_LEVELS
