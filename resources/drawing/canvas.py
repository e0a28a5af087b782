"""A supersampled sheet that takes paint through masks."""

from collections.abc import Iterator
from contextlib import contextmanager

import numpy as np
from numpy.typing import ArrayLike
from PIL import Image, ImageColor, ImageDraw, ImageFilter

from resources.drawing.curves import Floats, curve, loop, resampled, ribbon, turned

Colour = str | Floats
Shape = str | Floats


def rgb(colour: Colour) -> Floats:
    return np.array(ImageColor.getrgb(colour)) / 255 if isinstance(colour, str) else colour


def mix(first: Colour, second: Colour, share: float) -> Floats:
    return rgb(first) * (1 - share) + rgb(second) * share


class Canvas:
    """Shapes are given in drawing units; `zoom` is the number of pixels to a unit."""

    def __init__(self, width: float, height: float, zoom: float) -> None:
        self.size = (round(width * zoom), round(height * zoom))
        self.zoom = zoom
        self._matrix: Floats = np.eye(2) * zoom
        self._origin: Floats = np.zeros(2)
        self._sheet = Image.new("RGBa", self.size)

    @contextmanager
    def placed(
        self, x: float, y: float, scale: float = 1, degrees: float = 0, mirror: bool = False
    ) -> Iterator[None]:
        """Draw with the origin at (x, y), scaled, turned and perhaps mirrored."""
        before = self._matrix, self._origin, self.zoom
        axes = turned(np.diag([-scale if mirror else scale, scale]), degrees)
        self._origin = self.to_pixels(np.array([x, y]))
        self._matrix, self.zoom = axes @ self._matrix, self.zoom * scale
        try:
            yield
        finally:
            self._matrix, self._origin, self.zoom = before

    def to_pixels(self, points: Floats) -> Floats:
        return points @ self._matrix + self._origin

    def mask(self, *shapes: Shape, blur: float = 0, grow: float = 0) -> Image.Image:
        """The union of closed shapes."""
        mask = Image.new("L", self.size)
        pen = ImageDraw.Draw(mask)
        reach = grow * self.zoom
        for shape in shapes:
            points = self.to_pixels(loop(shape) if isinstance(shape, str) else shape)
            pen.polygon(points.ravel().tolist(), fill=255)
            for x, y in resampled(np.vstack([points, points[:1]]), 1.5) if grow else ():
                pen.ellipse((x - reach, y - reach, x + reach, y + reach), fill=255)
        return _blurred(mask, blur * self.zoom) if blur else mask

    def paint(
        self,
        mask: Image.Image,
        colour: Colour,
        opacity: float = 1,
        within: Image.Image | None = None,
    ) -> None:
        bounds = mask.getbbox()
        if bounds is None:
            return
        cover = np.asarray(mask.crop(bounds), np.float32) * opacity
        if within is not None:
            cover *= np.asarray(within.crop(bounds), np.float32) / 255
        ink = (*np.clip(rgb(colour) * 255, 0, 255).round().astype(int).tolist(), 255)
        self._sheet.paste(ink, bounds, Image.fromarray(cover.round().astype(np.uint8)))

    def fill(
        self,
        shape: Shape,
        colour: Colour,
        opacity: float = 1,
        within: Image.Image | None = None,
        blur: float = 0,
    ) -> Image.Image:
        """Paint a closed shape, and return its mask for what goes inside it."""
        mask = self.mask(shape, blur=blur)
        self.paint(mask, colour, opacity, within)
        return mask

    def stroke(
        self,
        path: Shape,
        colour: Colour,
        widths: ArrayLike,
        opacity: float = 1,
        within: Image.Image | None = None,
    ) -> None:
        spine = curve(path) if isinstance(path, str) else path
        self.fill(ribbon(spine, widths), colour, opacity, within)

    def painted(self) -> Image.Image:
        """The mask of everything so far."""
        return self._sheet.getchannel(3)

    def image(self) -> Image.Image:
        return self._sheet.convert("RGBA")


def _blurred(mask: Image.Image, radius: float) -> Image.Image:
    """Blur only the part of the sheet that can change."""
    left, top, right, bottom = mask.getbbox() or (0, 0, 1, 1)
    pad = round(3 * radius) + 1
    area = (
        max(left - pad, 0),
        max(top - pad, 0),
        min(right + pad, mask.width),
        min(bottom + pad, mask.height),
    )
    mask.paste(mask.crop(area).filter(ImageFilter.GaussianBlur(radius)), area)
    return mask


def cut_out(image: Image.Image, long_side: int) -> Image.Image:
    """Crop to what is painted and shrink. Pillow premultiplies, so edges keep their colour."""
    cropped = image.crop(image.getbbox())
    scale = long_side / max(cropped.size)
    size = (round(cropped.width * scale), round(cropped.height * scale))
    return cropped.resize(size, Image.Resampling.HAMMING)
