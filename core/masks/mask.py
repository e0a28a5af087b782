"""Which pixels of a picture belong to its object."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from core.base.arrays import Bools, Floats, frozen
from core.base.errors import UsageError
from core.imaging.input_spec import InputSpec

_WHOLE_FRAME = 0.97
_THIN_RING = 0.4  # Of the area that it goes round.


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
    if seems_inverted(pixels):
        return ("The object lines the picture's whole edge; the mask may be inverted",)
    hemmed = np.ones_like(pixels)
    for axis in (0, 1):
        hemmed &= np.logical_or.accumulate(pixels, axis)
        hemmed &= np.flip(np.logical_or.accumulate(np.flip(pixels, axis), axis), axis)
    if pixels.sum() < _THIN_RING * hemmed.sum():
        return ("The object is a thin ring; the mask may mark only its border",)
    return ()


def seems_inverted(pixels: Bools) -> bool:
    """Whether the object lines the whole edge without filling the frame."""
    return bool(pixels.mean() < _WHOLE_FRAME <= along_edge(pixels).mean())


def along_edge(values: NDArray[Any]) -> NDArray[Any]:
    """The outermost rows and columns, end to end."""
    return np.concatenate([values[0], values[-1], values[:, 0], values[:, -1]])


def resized(pixels: Bools, width: int, height: int) -> Bools:
    """True where at least half of what a new pixel covers was true."""
    if pixels.shape == (height, width):
        return pixels.copy()
    cover = Image.fromarray(pixels).convert("L").resize((width, height), Image.Resampling.BILINEAR)
    return np.asarray(cover) >= 128
