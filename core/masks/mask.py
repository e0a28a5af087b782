"""A picture's object mask, and the forms in which the network and the window need it."""

from dataclasses import dataclass, field

import numpy as np
from PIL import Image

from core.arrays import Bools, Floats, frozen
from core.errors import UsageError


@dataclass(frozen=True, eq=False)
class Mask:
    """Which pixels are the object's.

    Attributes:
        pixels: Read-only bool (row, column), aligned with `Picture.rgba`.
        source: Where it came from, fit to show: "drawn outline", or a file's name.
    """

    pixels: Bools = field(repr=False)
    source: str

    def __post_init__(self) -> None:
        if self.pixels.dtype != bool or self.pixels.ndim != 2 or not self.pixels.size:
            found = f"{self.pixels.dtype} of shape {self.pixels.shape}"
            raise UsageError(f"A mask must be bool of shape (height, width), not {found}.")
        object.__setattr__(self, "pixels", frozen(self.pixels.copy()))

    def at_size(self, size: int = 256) -> Bools:
        """(`size`, `size`): the mask stretched as the picture is for the network."""
        return resized(self.pixels, size, size)

    def contours(self) -> list[Floats]:
        """The border as closed lines, holes included: each (n, 2) of (x, y), as in `Outline`."""
        from contourpy import contour_generator

        height, width = self.pixels.shape
        # The padding closes lines at the picture's edge, and shifts everything by a pixel.
        lines = contour_generator(z=np.pad(self.pixels, 1), line_type="Separate").lines(0.5)
        return [(np.asarray(line) - 0.5) / (width, height) for line in lines]


def resized(pixels: Bools, width: int, height: int) -> Bools:
    """True where at least half of what a new pixel covers was true."""
    if pixels.shape == (height, width):
        return pixels.copy()
    cover = Image.fromarray(pixels).convert("L").resize((width, height), Image.Resampling.BILINEAR)
    return np.asarray(cover) >= 128
