"""Polygons over a picture, to and from pixels."""

import json
import math
from collections.abc import Iterable
from dataclasses import dataclass
from itertools import pairwise
from typing import Self, TypedDict

import numpy as np

from core.base.arrays import Bools, Floats, Ints
from core.base.documents import NewerFormatError, read_document
from core.base.errors import UsageError

Point = tuple[float, float]
Polygon = tuple[Point, ...]

_VERSION = 1
_MAX_POINTS = 100_000
# A drag may leave the picture. A corner this far out was given in pixels by mistake.
_MAX_COORDINATE = 10


class _OutlineRecord(TypedDict):
    polygons: list[list[tuple[float, float]]]


@dataclass(frozen=True, init=False)
class Outline:
    """The union of one or more polygons over the upright picture.

    A corner is (x, y), from (0, 0) at the picture's top left to (1, 1) at its bottom right.
    Whatever lies beyond the edges is cut off when the outline is rasterised.
    """

    polygons: tuple[Polygon, ...]

    def __init__(self, polygons: Iterable[Iterable[Iterable[float]]]) -> None:
        try:
            corners = tuple(tuple((float(x), float(y)) for x, y in each) for each in polygons)
        except (TypeError, ValueError, OverflowError) as error:
            raise UsageError("An outline is a list of polygons, each a list of (x, y).") from error
        _check(corners)
        object.__setattr__(self, "polygons", corners)

    @classmethod
    def box(cls, left: float, top: float, right: float, bottom: float) -> Self:
        """The rectangle between two opposite corners, given in either order."""
        return cls([[(left, top), (right, top), (right, bottom), (left, bottom)]])

    @classmethod
    def from_json(cls, text: str) -> Self:
        """Read what `to_json` wrote, or raise `UsageError`."""
        try:
            polygons = read_document(text, _OutlineRecord, _VERSION)["polygons"]
        except NewerFormatError as error:
            cause = "This outline is from a newer version of HMAX Explorer; update it."
            raise UsageError(cause) from error
        except UsageError as error:
            raise UsageError("This text is not an outline.") from error
        return cls(polygons)

    def to_json(self) -> str:
        return json.dumps({"version": _VERSION, "polygons": self.polygons}, separators=(",", ":"))

    def rasterise(self, width: int, height: int) -> Bools:
        """(height, width): true where a pixel's centre is inside a polygon."""
        inside = np.zeros((height, width), bool)
        for polygon in self.polygons:
            # Unlike even-odd filling, this makes no hole where a drag crosses its own path.
            inside |= filled(np.array(polygon) * (width, height), width, height, even_odd=False)
        return inside


def _check(polygons: tuple[Polygon, ...]) -> None:
    if not polygons or min(map(len, polygons)) < 3:
        raise UsageError("An outline needs a polygon, and each polygon at least three corners.")
    if sum(map(len, polygons)) > _MAX_POINTS:
        raise UsageError(f"An outline can have at most {_MAX_POINTS:,} corners.")
    if not all(abs(v) <= _MAX_COORDINATE for each in polygons for point in each for v in point):
        raise UsageError("An outline's corners are fractions of the picture's size, from 0 to 1.")


def filled(corners: Floats, width: int, height: int, *, even_odd: bool) -> Bools:
    """The pixels whose centres a polygon circles: at all, or an odd number of times.

    `corners` are (n, 2) of (x, y) in pixels.
    """
    # Only its own rectangle is worked on, since a picture may have hundreds.
    ends = np.floor(corners.min(axis=0)), np.ceil(corners.max(axis=0))
    (left, top), (right, bottom) = np.clip(ends, 0, (width, height)).astype(int).tolist()
    steps = np.zeros((bottom - top, right - left + 1), np.int32)
    points = (corners - 0.5).tolist()
    for (x0, y0), (x1, y1) in zip(points, points[1:] + points[:1], strict=True):
        rows = np.arange(max(math.ceil(min(y0, y1)), 0), min(math.ceil(max(y0, y1)), height))
        if rows.size:
            crossings = np.ceil(x0 + (rows - y0) / (y1 - y0) * (x1 - x0)).clip(left, right)
            steps[rows - top, crossings.astype(int) - left] += 1 if y1 > y0 else -1
    turns = steps.cumsum(axis=1, dtype=np.int32)[:, :-1]
    pixels = np.zeros((height, width), bool)
    pixels[top:bottom, left:right] = turns & 1 if even_odd else turns
    return pixels


def trace(pixels: Bools) -> Outline:
    """The outline that rasterises to exactly these pixels: a polygon for each piece.

    Raises `UsageError` for an empty mask, or one too speckled for an outline.
    """
    from contourpy import contour_generator

    height, width = pixels.shape
    generator = contour_generator(z=np.pad(pixels, 1), fill_type="OuterOffset")
    pieces, offsets = generator.filled(0.5, 2)[:2]
    polygons = (_joined(np.asarray(a), np.asarray(b)) for a, b in zip(pieces, offsets, strict=True))
    # The padding closes lines at the picture's edge, and shifts everything by a pixel.
    return Outline(((each - 0.5) / (width, height)).tolist() for each in polygons)


def _joined(points: Floats, starts: Ints) -> Floats:
    """Each hole is reached by an edge there and back, which encloses nothing."""
    border, *holes = (_corners(points[start : end - 1]) for start, end in pairwise(starts))
    detours = [part for hole in holes for part in (border[:1], hole, hole[:1])]
    return np.concatenate([border, *detours])


def _corners(ring: Floats) -> Floats:
    before, after = ring - np.roll(ring, 1, axis=0), np.roll(ring, -1, axis=0) - ring
    return np.asarray(ring[before[:, 0] * after[:, 1] != before[:, 1] * after[:, 0]])
