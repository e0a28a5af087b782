"""Taking an object out of a picture, and putting another in its place."""

import io
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field

import numpy as np
from PIL import Image

from core.analysis.audit.regions import with_rim
from core.base.arrays import Bools, Bytes, Floats
from core.imaging.erasing import blur
from core.imaging.inpainting import fill_in
from core.imaging.input_spec import InputSpec, length_scale
from core.imaging.pictures import Picture

_FEATHER = 1.0


@dataclass(frozen=True, eq=False)
class Background:
    """A donor without its object, at network size."""

    image: Bytes = field(repr=False)
    """What the network is given."""
    preview: bytes = field(repr=False)
    """The same in colour, as a JPEG."""


def lift_background(picture: Picture, mask: Bools, spec: InputSpec) -> Background:
    """The picture with its object and rim filled in from their surroundings."""
    layers = picture.image
    if spec.channels == 1:
        layers = np.dstack([layers, in_colour(picture.rgba, spec) / np.float32(255)])
    filled = as_bytes(255 * fill_in(layers, with_rim(mask)))
    seen = filled[..., : spec.channels].reshape(spec.shape)
    return Background(seen.copy(), to_jpeg(filled[..., -3:]))


def paste(image: Floats, mask: Bools, background: Floats) -> Floats:
    """What `mask` keeps of `image`, feathered, on `background`. Both may have channels."""
    return np.asarray(background + _feathered(mask, image) * (image - background), np.float32)


def exchanged(image: Floats, mask: Bools, backgrounds: Iterable[Bytes]) -> Iterator[Floats]:
    """The network's input for an object on the `image` of each of these backgrounds."""
    weight = _feathered(mask, image)
    kept, rest = weight * image, (1 - weight) / np.float32(255)
    return ((kept + rest * background).clip(0, 1) for background in backgrounds)


def _feathered(mask: Bools, image: Floats) -> Floats:
    sigma = _FEATHER * length_scale(mask.shape)
    weight = blur(mask.astype(np.float32), (sigma, sigma)).clip(0, 1)
    return weight[..., None] if image.ndim == 3 else weight


def in_colour(rgba: Bytes, spec: InputSpec | None = None) -> Bytes:
    """RGB on mid-grey; with `spec`, stretched as the picture is for the network."""
    picture = Image.fromarray(rgba)
    flat = Image.new("RGB", picture.size, (128, 128, 128))
    flat.paste(picture, mask=picture)
    if spec is None:
        return np.asarray(flat)
    whole, seen = spec.framing(flat.size)
    return np.asarray(flat.resize(whole, Image.Resampling.LANCZOS))[seen.slices]


def as_bytes(levels: Floats) -> Bytes:
    return np.asarray(np.rint(levels).clip(0, 255), np.uint8)


def to_jpeg(rgb: Bytes) -> bytes:
    file = io.BytesIO()
    Image.fromarray(rgb).save(file, "JPEG", quality=88)
    return file.getvalue()


def from_jpeg(data: bytes) -> Bytes:
    return np.asarray(Image.open(io.BytesIO(data)))
