"""Resizing a picture as the library that a network was trained with does, to the pixel."""

from dataclasses import dataclass

import numpy as np
from PIL import Image

from core.base.arrays import Bytes, Floats
from core.base.errors import UsageError
from core.base.geometry import Size

LINEAR = "linear"
"""The "bilinear" of TensorFlow and OpenCV, which reads four pixels however far it shrinks."""
FILTERS = ("bilinear", "bicubic", LINEAR, "nearest", "lanczos", "box", "hamming")
"""The others are Pillow's."""


@dataclass(frozen=True)
class Resizing:
    """One library's way."""

    filter: str = "bilinear"
    squash: bool = False
    """Whether a picture loses its proportions before the crop."""
    floor: bool = False
    """Whether an odd margin is halved downwards (transformers), or to even (torchvision)."""

    def __post_init__(self) -> None:
        if self.filter not in FILTERS:
            known = ", ".join(FILTERS)
            raise UsageError(f"there is no filter {self.filter!r}; choose from {known}")

    def covering(self, picture: Size, least: Size) -> Size:
        """The size that a picture gets, so as to cover `least`."""
        (width, height), whole = picture, int if least[0] == least[1] else round
        if self.squash:
            return least
        if width * least[1] > height * least[0]:
            return whole(least[1] * width / height), least[1]
        return least[0], whole(least[0] * height / width)

    def margin(self, spare: int) -> int:
        return spare // 2 if self.floor else round(spare / 2)

    def apply(self, picture: Image.Image, size: Size) -> Bytes | Floats:
        """(row, column[, colour]) levels from 0 to 255, of a picture in mode L or RGB."""
        if self.filter != LINEAR:
            return np.asarray(picture.resize(size, Image.Resampling[self.filter.upper()]))
        how = (Image.Transform.EXTENT, (0, 0, *picture.size), Image.Resampling.BILINEAR)
        planes = [np.asarray(each.convert("F").transform(size, *how)) for each in picture.split()]
        return np.dstack(planes) if len(planes) == 3 else planes[0]
