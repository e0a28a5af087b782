"""Kernels and patches drawn so that a person can read them."""

from functools import lru_cache

import numpy as np

from core.base.arrays import Bytes, Floats
from core.families.hmax.config import NetworkConfig

_PAPER, _INK, _LACK = np.array([[24, 22, 34], [255, 246, 224], [104, 72, 190]])


def stroke_glyph(values: Floats, config: NetworkConfig, cell: int = 14) -> Bytes:
    """An S2 kernel or patch, (orientation, row, column), as RGB with `cell` pixels a position.

    Each stroke lies along the edge that its orientation answers to, and is the brighter, the more
    its value exceeds the median. Positions that lie below the median as a whole are violet.
    """
    values = values.reshape(config.orientations, config.s2_size, config.s2_size)
    centred = values - np.median(values)
    centred = centred / max(float(np.abs(centred).max()), 1e-6)
    strength = np.maximum(centred, 0)
    # A position's weaker orientations are dimmed further, or its strokes would merge into a blot.
    strength = strength * (strength / np.maximum(strength.max(axis=0), 1e-6)) ** 6
    lack = np.maximum(-centred.mean(axis=0), 0).repeat(cell, 0).repeat(cell, 1)[..., None]
    ground = _PAPER + lack * (_LACK - _PAPER)
    tiles = (strength[:, :, None, :, None] * _strokes(config, cell)[:, None, :, None, :]).max(0)
    side = config.s2_size * cell
    return np.asarray(ground + tiles.reshape(side, side, 1) * (_INK - ground), np.uint8)


def edge_angle(config: NetworkConfig, orientation: int) -> float:
    """The slope of the edge that a filter answers to, in degrees anticlockwise from level."""
    return (90 - config.angle(orientation)) % 180


def grey_glyph(values: Floats) -> Bytes:
    """An S1 filter or patch, (row, column), as RGB: mid-grey is zero, white the largest value."""
    grey = 127.5 + 127.5 * values / max(float(np.abs(values).max()), 1e-6)
    return np.repeat(grey[..., None], 3, axis=2).astype(np.uint8)


@lru_cache(maxsize=16)
def _strokes(config: NetworkConfig, cell: int) -> Floats:
    y, x = np.mgrid[:cell, :cell] - (cell - 1) / 2
    angles = np.radians([config.angle(k) for k in range(config.orientations)])[:, None, None]
    across = np.abs(x * np.cos(angles) + y * np.sin(angles))
    along = np.abs(y * np.cos(angles) - x * np.sin(angles))
    strokes: Floats = (0.5 + cell / 14 - across).clip(0, 1) * (0.5 + cell / 2.1 - along).clip(0, 1)
    return strokes
