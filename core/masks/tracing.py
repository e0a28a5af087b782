"""Turning a mask into an outline, so that it can be edited and kept in the notebook."""

from itertools import pairwise

import numpy as np

from core.arrays import Bools, Floats
from core.masks.outline import Outline


def trace(pixels: Bools) -> Outline:
    """The outline that rasterises to exactly these pixels: a polygon for each piece.

    Raises `UsageError` for an empty mask, or one too speckled for an outline.
    """
    from contourpy import contour_generator

    height, width = pixels.shape
    generator = contour_generator(z=np.pad(pixels, 1), fill_type="OuterOffset")
    pieces, offsets = generator.filled(0.5, 2)[:2]
    # The padding closes lines at the picture's edge, and shifts everything by a pixel.
    return Outline(
        (
            (_joined(np.asarray(points), np.asarray(starts).tolist()) - 0.5) / (width, height)
        ).tolist()
        for points, starts in zip(pieces, offsets, strict=True)
    )


def _joined(points: Floats, starts: list[int]) -> Floats:
    """Each hole is reached by an edge there and back, which encloses nothing."""
    border, *holes = (_corners(points[start : end - 1]) for start, end in pairwise(starts))
    detours = [part for hole in holes for part in (border[:1], hole, hole[:1])]
    return np.concatenate([border, *detours])


def _corners(ring: Floats) -> Floats:
    before, after = ring - np.roll(ring, 1, axis=0), np.roll(ring, -1, axis=0) - ring
    return np.asarray(ring[before[:, 0] * after[:, 1] != before[:, 1] * after[:, 0]])
