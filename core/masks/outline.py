"""An object's outline as polygons, which fit the picture at any resolution."""

import json
import math
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Self

import numpy as np

from core.arrays import Bools, Floats, Ints
from core.errors import UsageError

Point = tuple[float, float]
Polygon = tuple[Point, ...]

_VERSION = 1
_MAX_POINTS = 100_000
# A drag may leave the picture. A corner this far out was given in pixels by mistake.
_MAX_COORDINATE = 10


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
            fields = json.loads(text)
            newer = fields["version"] > _VERSION
            polygons = None if newer else fields["polygons"]
        except (ValueError, TypeError, KeyError, RecursionError) as error:
            raise UsageError("This text is not an outline.") from error
        if newer:
            raise UsageError("This outline is from a newer version of HMAX Explorer; update it.")
        return cls(polygons or ())

    def to_json(self) -> str:
        return json.dumps({"version": _VERSION, "polygons": self.polygons}, separators=(",", ":"))

    def rasterise(self, width: int, height: int) -> Bools:
        """(height, width): true where a pixel's centre is inside a polygon."""
        inside = np.zeros((height, width), bool)
        for polygon in self.polygons:
            inside |= (
                _winding_numbers(np.array(polygon) * (width, height) - 0.5, width, height) != 0
            )
        return inside


def _check(polygons: tuple[Polygon, ...]) -> None:
    if not polygons or min(map(len, polygons)) < 3:
        raise UsageError("An outline needs a polygon, and each polygon at least three corners.")
    if sum(map(len, polygons)) > _MAX_POINTS:
        raise UsageError(f"An outline can have at most {_MAX_POINTS:,} corners.")
    if not all(abs(v) <= _MAX_COORDINATE for each in polygons for point in each for v in point):
        raise UsageError("An outline's corners are fractions of the picture's size, from 0 to 1.")


def _winding_numbers(corners: Floats, width: int, height: int) -> Ints:
    """How often a polygon circles each pixel. Unlike even-odd filling, an overlap is no hole."""
    steps = np.zeros((height, width + 1), np.int32)
    points = corners.tolist()
    for (x0, y0), (x1, y1) in zip(points, points[1:] + points[:1], strict=True):
        rows = np.arange(max(math.ceil(min(y0, y1)), 0), min(math.ceil(max(y0, y1)), height))
        if rows.size:
            crossings = np.ceil(x0 + (rows - y0) / (y1 - y0) * (x1 - x0))
            steps[rows, crossings.clip(0, width).astype(int)] += 1 if y1 > y0 else -1
    return steps.cumsum(axis=1, dtype=np.int32)[:, :width]
