"""Which pixels of a picture belong to its object: as a mask, or as an outline of polygons."""

import json
import math
from collections.abc import Iterable
from dataclasses import dataclass, field
from itertools import pairwise
from typing import Any, Self, TypedDict

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from core.base.arrays import Bools, Floats, Ints, frozen
from core.base.documents import NewerFormatError, read_document
from core.base.errors import UsageError
from core.imaging.input_spec import InputSpec

Point = tuple[float, float]
Polygon = tuple[Point, ...]

INVERTED = "The object lines the picture's whole edge; the mask may be inverted"

_VERSION = 1
_MAX_POINTS = 100_000
# A drag may leave the picture. A corner this far out was given in pixels by mistake.
_MAX_COORDINATE = 10
_WHOLE_FRAME = 0.97
_THIN_RING = 0.4  # Of the area that it goes round.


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
            inside |= winding_numbers(np.array(polygon) * (width, height), width, height) != 0
        return inside


def _check(polygons: tuple[Polygon, ...]) -> None:
    if not polygons or min(map(len, polygons)) < 3:
        raise UsageError("An outline needs a polygon, and each polygon at least three corners.")
    if sum(map(len, polygons)) > _MAX_POINTS:
        raise UsageError(f"An outline can have at most {_MAX_POINTS:,} corners.")
    if not all(abs(v) <= _MAX_COORDINATE for each in polygons for point in each for v in point):
        raise UsageError("An outline's corners are fractions of the picture's size, from 0 to 1.")


def winding_numbers(corners: Floats, width: int, height: int) -> Ints:
    """How often a polygon, as (n, 2) of (x, y) in pixels, circles each pixel's centre."""
    steps = np.zeros((height, width + 1), np.int32)
    points = (corners - 0.5).tolist()
    for (x0, y0), (x1, y1) in zip(points, points[1:] + points[:1], strict=True):
        rows = np.arange(max(math.ceil(min(y0, y1)), 0), min(math.ceil(max(y0, y1)), height))
        if rows.size:
            crossings = np.ceil(x0 + (rows - y0) / (y1 - y0) * (x1 - x0))
            steps[rows, crossings.clip(0, width).astype(int)] += 1 if y1 > y0 else -1
    return steps.cumsum(axis=1, dtype=np.int32)[:, :width]


@dataclass(frozen=True, eq=False)
class Mask:
    """Which pixels are the object's.

    Attributes:
        pixels: Read-only bool (row, column), aligned with `Picture.rgba`.
        source: Where it came from, fit to show: "drawn outline", or a file's name.
        notes: What the user should know of how it was read, such as that it was enlarged.
        boxes: Each (left, top, right, bottom) in fractions of the picture's size, if an annotation
            gave nothing but boxes.
    """

    pixels: Bools = field(repr=False)
    source: str
    notes: tuple[str, ...] = ()
    boxes: tuple[tuple[float, float, float, float], ...] = ()

    def __post_init__(self) -> None:
        if self.pixels.dtype != bool or self.pixels.ndim != 2 or not self.pixels.size:
            found = f"{self.pixels.dtype} of shape {self.pixels.shape}"
            raise UsageError(f"A mask must be bool of shape (height, width), not {found}.")
        object.__setattr__(self, "pixels", frozen(self.pixels.copy()))

    @property
    def box_only(self) -> bool:
        """Whether it is only boxes, which hold some background too."""
        return bool(self.boxes)

    def at_size(self, size: int | InputSpec = 256) -> Bools:
        """(row, column): the mask stretched as the picture is for the network; see `load_image`."""
        whole, seen = InputSpec.of(size).framing((self.pixels.shape[1], self.pixels.shape[0]))
        return resized(self.pixels, *whole)[seen.slices]

    def contours(self) -> list[Floats]:
        """The border as closed lines, holes included: each (n, 2) of (x, y), as in `Outline`."""
        from contourpy import contour_generator

        height, width = self.pixels.shape
        # The padding closes lines at the picture's edge, and shifts everything by a pixel.
        lines = contour_generator(z=np.pad(self.pixels, 1), line_type="Separate").lines(0.5)
        return [(np.asarray(line) - 0.5) / (width, height) for line in lines]


def doubts_about(pixels: Bools) -> tuple[str, ...]:
    """Notes on a shape that is more often a misread mask than an object."""
    if pixels.mean() >= _WHOLE_FRAME:
        return ("The object is the whole frame; check the mask",)
    if along_edge(pixels).mean() >= _WHOLE_FRAME:
        return (INVERTED,)
    hemmed = np.ones_like(pixels)
    for axis in (0, 1):
        hemmed &= np.logical_or.accumulate(pixels, axis)
        hemmed &= np.flip(np.logical_or.accumulate(np.flip(pixels, axis), axis), axis)
    if pixels.sum() < _THIN_RING * hemmed.sum():
        return ("The object is a thin ring; the mask may mark only its border",)
    return ()


def along_edge(values: NDArray[Any]) -> NDArray[Any]:
    """The outermost rows and columns, end to end."""
    return np.concatenate([values[0], values[-1], values[:, 0], values[:, -1]])


def resized(pixels: Bools, width: int, height: int) -> Bools:
    """True where at least half of what a new pixel covers was true."""
    if pixels.shape == (height, width):
        return pixels.copy()
    cover = Image.fromarray(pixels).convert("L").resize((width, height), Image.Resampling.BILINEAR)
    return np.asarray(cover) >= 128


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
