"""One picture's labelled shapes, whichever tool drew them, and the mask that they make."""

import math
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from core.base.arrays import Bools, Floats, Ints
from core.base.errors import FileError, HmaxError, MaskError, os_errors_as
from core.base.files import open_ordinary
from core.base.geometry import Size
from core.data.class_matching import class_key, names_for
from core.imaging.decoding import MOST_PIXELS
from core.imaging.outline import filled
from core.imaging.pictures import Picture
from core.masks.files import fit, turned, upright
from core.masks.mask import Mask, doubts_about, resized

MOST_BYTES = 2_000_000_000
BOX_NOTE = "The mask is only a box, so some background counts as the object"

_NEVER_OBJECTS = ("ignore", "background")
_FAR_OUTSIDE = 10  # Pictures' widths. A drag may leave the picture, but not by so much.
_ELLIPSE_CORNERS = 180


@dataclass(frozen=True, eq=False)
class Shape:
    """A polygon, as (n, 2) of (x, y) from the picture's top left; or pixels put at (x, y)."""

    label: str
    corners: Floats
    pixels: Bools | None = None
    is_box: bool = False
    layer: int = 0
    """It hides the shapes of lower layers."""


@dataclass(frozen=True)
class Annotation:
    """`size` is (width, height) in the shapes' units, if stated: (1, 1) for fractions."""

    size: Size | None
    shapes: Sequence[Shape]


def polygon(label: str, numbers: Any) -> Shape:
    corners = _points(numbers)
    if len(corners) < 3:
        raise ValueError("a polygon has fewer than three corners")
    return Shape(label, corners)


def polygon_or_box(label: str, numbers: Any) -> Shape:
    """For formats in which a box, turned or not, may be written as its four corners."""
    corners = polygon(label, numbers).corners
    ring = corners[:-1] if (corners[0] == corners[-1]).all() else corners
    # Opposite corners have the same middle, even in fractions of a picture that is not square.
    skew = np.abs(ring[0] - ring[1] + ring[2] - ring[3]).max() if len(ring) == 4 else math.inf
    return Shape(label, corners, is_box=bool(skew <= 1e-3 * np.ptp(ring, axis=0).max()))


def box(label: str, numbers: Any, degrees: float = 0) -> Shape:
    """Between two opposite corners, turned clockwise about its middle."""
    (left, top), (right, bottom) = _points(numbers)
    corners = np.array([(left, top), (right, top), (right, bottom), (left, bottom)])
    return Shape(label, _rotated(corners, degrees), is_box=True)


def ellipse(label: str, centre: Any, radii: Any, degrees: float = 0) -> Shape:
    angles = np.linspace(0, 2 * math.pi, _ELLIPSE_CORNERS, endpoint=False)
    corners = _points(centre) + _points(radii) * np.stack([np.cos(angles), np.sin(angles)], axis=1)
    return Shape(label, _rotated(corners, degrees))


def patch(label: str, pixels: Bools, left: Any = 0, top: Any = 0) -> Shape:
    """Only the part that is on is kept: a picture may have hundreds, each of its own size."""
    x, y, right, bottom = _extent(pixels) if pixels.any() else (0, 0, 0, 0)
    corner = np.trunc(_points([left, top])) + np.array([x, y])
    return Shape(label, corner, pixels[y:bottom, x:right].copy())


def from_runs(runs: Ints, lines: int, length: int) -> Bools:
    """(lines, length), from the lengths of runs that are by turns off and on."""
    in_range = runs.ndim == 1 and ((runs >= 0) & (runs <= MOST_PIXELS)).all()  # Or sums wrap.
    if not in_range or not runs.sum() == lines * length <= MOST_PIXELS:
        raise ValueError("its run lengths do not add up to its size")
    return np.repeat(np.arange(len(runs)) % 2 == 1, runs).reshape(lines, length)


def stated_size(width: Any, height: Any) -> Size | None:
    """Tools write 0 or nothing for a size that they do not know."""
    size = round(float(width or 0)), round(float(height or 0))
    if size[0] * size[1] > MOST_PIXELS:
        raise ValueError(f"its size of {size[0]:,}×{size[1]:,} is past the limit")
    return size if min(size) > 0 else None


def is_object(label: str) -> bool:
    return class_key(label) not in _NEVER_OBJECTS


def object_names(
    label: str | None, present: Iterable[str], known: Iterable[str]
) -> tuple[set[str], tuple[str, ...]]:
    """Which of the names in a picture's annotation are its object, and any note on that.

    They are those that mean its class, or all if no annotation is `known` to use such a name.
    """
    objects = set(filter(is_object, present))
    if not label:
        return objects, ()
    if wanted := names_for(label, tuple(sorted({*objects, *filter(is_object, known)}))):
        return objects & wanted, ()
    several = len(set(map(class_key, objects))) > 1
    return objects, (f"No annotation is named {label!r}, so all are taken as the object",) * several


def to_mask(
    annotation: Annotation, picture: Picture, label: str | None, known: Iterable[str], source: str
) -> Mask | None:
    """The shapes that `object_names` chooses. Raises `ValueError` for a misfit."""
    names, remarks = object_names(label, (shape.label for shape in annotation.shapes), known)
    if not (chosen := _without_enclosing_boxes([x for x in annotation.shapes if x.label in names])):
        return None
    size, turn, notes = annotation.size or picture.size, 1, tuple[str, ...]()
    if size != (1, 1):
        try:  # Tools show the upright picture, unless the size says otherwise.
            turn, notes = fit(size, picture, (1,))
        except ValueError:
            turn, notes = fit(size, picture, (picture.orientation,))
    draw = partial(_drawn, size=size, canvas=turned(picture.rgba.shape[1::-1], turn))
    pixels = upright(_painted(annotation.shapes, chosen, draw), turn)
    if not pixels.any():
        raise ValueError("its shapes enclose nothing within the picture")
    boxes = [shape.is_box for shape in chosen]
    if any(boxes):
        notes += (BOX_NOTE if all(boxes) else "Some of the objects are only boxes",)
    drawn = (upright(draw(shape), turn) for shape in chosen if all(boxes))
    height, width = pixels.shape
    extents = tuple(
        (left / width, top / height, right / width, bottom / height)
        for left, top, right, bottom in map(_extent, filter(np.any, drawn))
    )
    return Mask(pixels, source, notes + remarks + doubts_about(pixels), extents)


def read_bytes(path: Path, most: int = MOST_BYTES) -> bytes:
    with open_ordinary(path) as file:
        if path.stat().st_size > most:
            raise MaskError(path, f"is over the limit of {most / 1e6:,.0f} MB; split it up")
        return file.read()


@contextmanager
def blaming(path: Path, what: str) -> Iterator[None]:
    """Turn whatever a malformed record causes into a `MaskError` that starts with `what`."""
    try:
        with os_errors_as(MaskError, path):
            yield
    except FileError as error:  # Such as that of a picture within it.
        raise MaskError(error.path, error.cause) from error
    except HmaxError:
        raise
    except UnicodeError as error:
        raise MaskError(path, "is not in the encoding UTF-8; save it in that") from error
    except KeyError as error:
        raise MaskError(path, f"{what}: it lacks {error}") from error
    except MemoryError as error:
        raise MaskError(path, "is too large for the memory that is free; split it up") from error
    except Exception as error:  # A field of the wrong type fails in any number of ways.
        raise MaskError(path, f"{what}: {' '.join(str(error).split())[:200]}") from error


def _points(numbers: Any) -> Floats:
    points = np.array(numbers, float)
    if points.size % 2 or not (np.abs(points) <= MOST_PIXELS).all():
        raise ValueError("its coordinates are not pairs of numbers")
    return points.reshape(-1, 2)


def _rotated(corners: Floats, degrees: float) -> Floats:
    if not degrees:
        return corners
    cos, sin = math.cos(math.radians(degrees)), math.sin(math.radians(degrees))
    middle = corners.mean(axis=0)
    return _points((corners - middle) @ np.array([[cos, sin], [-sin, cos]]) + middle)


def _painted(shapes: Sequence[Shape], chosen: list[Shape], draw: Callable[[Shape], Bools]) -> Bools:
    """The `chosen` among `shapes`, less their holes and whatever higher layers hide."""
    pixels = draw(chosen[0])
    wanted, layer = set(chosen[1:]), chosen[0].layer
    # Within a layer, other classes go first, so that they hide only what lies below it.
    others = {shape for shape in shapes if is_object(shape.label)} - wanted
    for shape in sorted(shapes, key=lambda shape: (shape.layer, shape not in others)):
        if shape in wanted:
            pixels, layer = pixels | draw(shape), shape.layer
        elif shape.layer > layer and not shape.is_box:
            pixels &= ~draw(shape)
        elif not is_object(shape.label) and _is_hole(hole := draw(shape), pixels):
            pixels &= ~hole
    return pixels


def _drawn(shape: Shape, size: Size, canvas: Size) -> Bools:
    corners = shape.corners / size
    if np.abs(corners).max() > _FAR_OUTSIDE:
        raise ValueError("a shape lies far outside the picture")
    if shape.pixels is None:  # As the tools fill it: a ring drawn in one stroke keeps its hole.
        return filled(corners * canvas, *canvas, even_odd=True)
    left, top = (int(each) for each in shape.corners[0])
    whole = np.zeros(size[::-1], bool)
    within = whole[max(top, 0) :, max(left, 0) :]
    part = shape.pixels[max(-top, 0) :, max(-left, 0) :][: len(within), : within.shape[1]]
    within[: len(part), : part.shape[1]] = part
    return resized(whole, *canvas)


def _is_hole(hole: Bools, pixels: Bools) -> bool:
    """Tools that cannot draw holes have a shape of background laid on the object instead."""
    covered = np.count_nonzero(hole & pixels)
    return bool(0.95 * np.count_nonzero(hole) <= covered < np.count_nonzero(pixels))


def _without_enclosing_boxes(shapes: list[Shape]) -> list[Shape]:
    """An object that has both an outline and a box is its outline."""
    outlines = np.reshape([_bounds(shape) for shape in shapes if not shape.is_box], (-1, 2, 2))

    def encloses(bounds: Floats) -> bool:
        slack = 0.1 * (bounds[1] - bounds[0])
        return bool((np.abs(bounds - outlines) <= slack).all(axis=(1, 2)).any())

    return [shape for shape in shapes if not (shape.is_box and encloses(_bounds(shape)))]


def _bounds(shape: Shape) -> Floats:
    extent = (0, 0) if shape.pixels is None else shape.pixels.shape[::-1]
    return np.array([shape.corners.min(axis=0), shape.corners.max(axis=0) + extent])


def _extent(pixels: Bools) -> tuple[int, int, int, int]:
    rows, columns = (np.flatnonzero(pixels.any(axis=axis)).tolist() for axis in (1, 0))
    return columns[0], rows[0], columns[-1] + 1, rows[-1] + 1
