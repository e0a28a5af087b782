"""Taking an object out of a picture, and putting another in its place."""

import io
from dataclasses import dataclass, field

import numpy as np
from PIL import Image

from core.analysis.audit.regions import with_rim
from core.base.arrays import Bools, Bytes, Floats
from core.imaging.erasing import blur
from core.imaging.inpainting import fill_in
from core.imaging.pictures import Picture

_FEATHER = (1.0, 1.0)


@dataclass(frozen=True, eq=False)
class Background:
    """A donor without its object, at network size."""

    grey: Bytes = field(repr=False)
    """What the network is given."""
    preview: bytes = field(repr=False)
    """The same in colour, as a JPEG."""


def lift_background(picture: Picture, mask: Bools) -> Background:
    """The picture with its object and rim filled in from their surroundings."""
    layers = np.dstack([picture.image, in_colour(picture.rgba, len(mask)) / np.float32(255)])
    filled = as_bytes(255 * fill_in(layers, with_rim(mask)))
    return Background(filled[..., 0].copy(), to_jpeg(filled[..., 1:]))


def paste(image: Floats, mask: Bools, background: Floats) -> Floats:
    """What `mask` keeps of `image`, feathered, on `background`. Both may have channels."""
    weight = blur(mask.astype(np.float32), _FEATHER).clip(0, 1)
    if image.ndim == 3:
        weight = weight[..., None]
    return np.asarray(background + weight * (image - background), np.float32)


def exchanged(image: Floats, mask: Bools, background: Background) -> Floats:
    """The network's input for an object on a donor's background."""
    return paste(image, mask, background.grey / np.float32(255)).clip(0, 1)


def in_colour(rgba: Bytes, side: int | None = None) -> Bytes:
    """RGB on mid-grey; with `side`, stretched as the picture is for the network."""
    picture = Image.fromarray(rgba)
    flat = Image.new("RGB", picture.size, (128, 128, 128))
    flat.paste(picture, mask=picture)
    return np.asarray(flat.resize((side, side), Image.Resampling.LANCZOS) if side else flat)


def as_bytes(levels: Floats) -> Bytes:
    return np.asarray(np.rint(levels).clip(0, 255), np.uint8)


def to_jpeg(rgb: Bytes) -> bytes:
    file = io.BytesIO()
    Image.fromarray(rgb).save(file, "JPEG", quality=88)
    return file.getvalue()


def from_jpeg(data: bytes) -> Bytes:
    return np.asarray(Image.open(io.BytesIO(data)))
