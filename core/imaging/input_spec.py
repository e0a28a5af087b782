"""A network's input: bringing a picture to it, and laying its maps back on the picture."""

from dataclasses import dataclass

import numpy as np
from PIL import Image

from core.base.arrays import Bytes, Floats
from core.base.errors import UsageError
from core.base.geometry import Box, Region, Size
from core.imaging.decoding import on_mid_grey
from core.imaging.resizing import Resizing
from core.imaging.stretching import stretch, stretch_change

REFERENCE_SIDE = 256
"""The method's lengths, such as a blur's width, are given for an input of this side."""

_MOST_MARGIN = 8
"""In sides of the input. A longer strip of a picture is squeezed to fit."""


@dataclass(frozen=True)
class InputSpec:
    """Images are float32 in [0, 1]: (row, column) for one channel, (row, column, 3) for RGB."""

    height: int
    width: int
    channels: int = 1
    crop: float | None = None
    """None stretches the whole picture. Else this share of the largest central part that has the
    input's proportions is taken."""
    resizing: Resizing | None = None
    """None is our own: Lanczos in exact arithmetic, with equal margins."""

    def __post_init__(self) -> None:
        if (side := min(self.height, self.width)) < 1:
            raise UsageError(f"The size of the network's input must be at least 1, not {side}.")
        if self.channels not in (1, 3):
            raise UsageError(f"the input has {self.channels} channels; it must have 1 or 3")
        if self.crop is not None and not 0.1 <= self.crop <= 1:
            raise UsageError(f"the crop is {self.crop}; it must be from 0.1 to 1")

    @classmethod
    def of(cls, size: "int | InputSpec") -> "InputSpec":
        """A number stands for a grey square of that side."""
        return size if isinstance(size, InputSpec) else cls(size, size)

    @property
    def shape(self) -> tuple[int, ...]:
        return (self.height, self.width, 3) if self.channels == 3 else (self.height, self.width)

    def describe(self) -> str:
        """Such as "256×256 grey"."""
        return f"{self.width}×{self.height} {'colour' if self.channels == 3 else 'grey'}"

    def prepare(self, picture: Image.Image) -> Floats:
        """The image for a picture in mode L, LA, RGB or RGBA. Transparency lies on mid-grey."""
        whole, seen = self.framing(picture.size)
        flat = on_mid_grey(picture, self.channels)
        if self.resizing:
            return self.resizing.apply(flat, whole)[seen.slices] / np.float32(255)
        planes = np.array(flat.split()) if self.channels == 3 else np.asarray(flat)[None]
        planes = stretch(planes, whole, seen)
        return np.dstack(list(planes)) if self.channels == 3 else planes[0]

    def prepare_again(self, pixels: Bytes, before: Bytes, image: Floats) -> Floats:
        """As `prepare`, bit for bit, for a scene's RGB `pixels`. Those `before` gave `image`."""
        if self.resizing:
            return self.prepare(Image.fromarray(pixels))
        height, width, colours = pixels.shape
        differs = (pixels != before).reshape(height, -1)
        rows = np.flatnonzero(differs.any(axis=1)).tolist()
        if not rows:
            return image
        columns = (np.flatnonzero(differs[rows[0] : rows[-1] + 1].any(axis=0)) // colours).tolist()

        def read(box: Box) -> Bytes:
            if self.channels == 3:
                return np.moveaxis(pixels[box.slices], 2, 0).copy()
            return np.asarray(on_mid_grey(Image.fromarray(pixels[box.slices]), 1))[None]

        box, planes = stretch_change(
            read,
            Box(0, 0, height, width),
            Box(rows[0], columns[0], rows[-1] + 1, columns[-1] + 1),
            *self.framing((width, height)),
        )
        image = image.copy()
        np.atleast_3d(image)[box.slices] = np.moveaxis(planes, 0, 2)
        return image

    def checked(self, image: Floats) -> Floats:
        """A float32 copy of a valid image, so that the caller may go on changing the original."""
        try:
            copy = np.array(image, np.float32, order="C")
        except (TypeError, ValueError) as error:
            raise UsageError("an image must be a path, a picture or an array of numbers") from error
        if copy.shape != self.shape:
            square = self == InputSpec.of(self.width)
            size = self.width if square else "model.network.input"
            raise UsageError(
                f"the image has shape {copy.shape}, but this network takes {self.describe()} "
                f"values; use load_image(path, {size})"
            )
        # The slack admits added noise, and still catches NaN and 0 to 255.
        if not (copy.min() >= -1 and copy.max() <= 2):
            raise UsageError(
                f"the image's values run from {copy.min()} to {copy.max()}; they must lie in [0, 1]"
            )
        return copy

    def framing(self, picture: Size) -> tuple[Size, Box]:
        """The size to which a picture is stretched, and the part of that which the network sees."""
        whole, left, top = (self.width, self.height), 0, 0
        if self.crop is not None and self.resizing:
            # The slack lets a crop of 224 / 232 give 232 again.
            across, down = (int(side / self.crop + 1e-6) for side in whole)
            across, down = self.resizing.covering(picture, (across, down))
            most = 1 + 2 * _MOST_MARGIN
            whole = min(across, most * self.width), min(down, most * self.height)
            left, top = map(self.resizing.margin, (whole[0] - self.width, whole[1] - self.height))
        elif self.crop is not None:
            scale = max(self.width / picture[0], self.height / picture[1]) / self.crop
            left, top = (
                min(round((side * scale - kept) / 2), _MOST_MARGIN * kept)
                for side, kept in zip(picture, (self.width, self.height), strict=True)
            )
            whole = (self.width + 2 * left, self.height + 2 * top)
        return whole, Box(top, left, top + self.height, left + self.width)

    def region(self, picture: Size, box: tuple[float, float, float, float] | None = None) -> Region:
        """Where a box of the input, by default all of it, lies on the picture."""
        (width, height), seen = self.framing(picture)
        top, left, bottom, right = box or (0, 0, self.height, self.width)
        across = ((seen.left + edge) / width for edge in (left, right))
        down = ((seen.top + edge) / height for edge in (top, bottom))
        return Region(next(across), next(down), next(across), next(down))

    def point(self, picture: Size, x: float, y: float) -> tuple[float, float]:
        """The input's (y, x) at fractions (x, y) of the picture. A crop may leave it outside."""
        (width, height), seen = self.framing(picture)
        return y * height - seen.top, x * width - seen.left

    def over_picture(self, values: Floats, picture: Size, outside: float = 0) -> Floats:
        """A map of the input, at a whole multiple of its size, padded to span the picture."""
        if self.crop is None:
            return values
        (width, height), seen = self.framing(picture)
        margins = [(seen.top, height - seen.bottom), (seen.left, width - seen.right), (0, 0)]
        widths = len(values) // self.height * np.array(margins[: values.ndim])
        return np.pad(values, widths, constant_values=outside)


def length_scale(shape: tuple[int, ...]) -> float:
    """How much longer the method's lengths are on an input of this (row, column) shape."""
    return float(np.sqrt(shape[0] * shape[1]) / REFERENCE_SIDE)
