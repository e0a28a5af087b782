"""Taking an object out of a picture, and putting another in its place."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field

import numpy as np

from core.base.arrays import Bools, Bytes, Floats
from core.imaging.erasing import blend, blur
from core.imaging.inpainting import fill_in
from core.imaging.input_spec import InputSpec, length_scale
from core.imaging.pictures import Picture, as_bytes, in_colour, to_jpeg
from core.shortcuts.audit.regions import with_rim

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
    return np.asarray(blend(background, image, _feathered(mask)), np.float32)


def exchanged(image: Floats, mask: Bools, backgrounds: Iterable[Bytes]) -> Iterator[Floats]:
    """The network's input for an object on the `image` of each of these backgrounds."""
    weight = _feathered(mask)
    return (blend(each / np.float32(255), image, weight) for each in backgrounds)


def _feathered(mask: Bools) -> Floats:
    sigma = _FEATHER * length_scale(mask.shape)
    return blur(mask.astype(np.float32), (sigma, sigma)).clip(0, 1)
