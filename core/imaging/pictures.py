"""Pictures as the user sees them and as the network does."""

import hashlib
import io
import os
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image, ImageOps

from core.base.arrays import Bytes, Floats, frozen
from core.base.errors import PathLike, UsageError
from core.imaging.decoding import Decoded, blaming, decode, on_mid_grey, reading, visible
from core.imaging.identity import MOST_HASHED, Identity, pixel_hash, read_identified
from core.imaging.input_spec import InputSpec

_LONGEST_SHOWN = 2048


@dataclass(frozen=True, eq=False)
class Picture:
    """An upright picture. Its arrays are read-only.

    Attributes:
        name: The file's name, or the one given.
        path: Where it was read from, if from a file.
        content_hash: The SHA-256 of the file's bytes.
        size: (width, height) at full resolution.
        rgba: uint8 (row, column, 4) for display, in its own proportions, at most 2,048 long.
        image: The network's input, as from `load_image`.
        notes: What the user should know of how it was read, such as "First of 12 frames".
        spec: The input that `image` was made for; None for a grey square of its size.
        pixel_hash: That of its pixels, which a change of metadata leaves as it is.
        orientation: The EXIF orientation that turned its stored pixels upright.
    """

    name: str
    path: Path | None
    content_hash: str
    size: tuple[int, int]
    rgba: Bytes = field(repr=False)
    image: Floats = field(repr=False)
    notes: tuple[str, ...] = ()
    spec: InputSpec | None = field(default=None, repr=False)
    pixel_hash: str = field(default="", repr=False)
    orientation: int = field(default=1, repr=False)


ImageLike = Floats | Bytes | Picture | Image.Image | PathLike
"""Whatever `as_image` takes."""


def made_for(picture: Picture, spec: InputSpec) -> bool:
    """Whether the picture's `image` is that input. Equal shapes may hide another crop."""
    return (picture.spec or InputSpec.of(len(picture.image))) == spec


def as_image(source: ImageLike, spec: InputSpec) -> Floats:
    """The input for a file, a picture or uint8 pixels of any size. Floats are the input already."""
    if isinstance(source, str | os.PathLike):
        return load_image(source, spec)
    if isinstance(source, Picture):
        return source.image if made_for(source, spec) else network_input(source.rgba, spec)
    if isinstance(source, Image.Image):
        return spec.prepare(visible(ImageOps.exif_transpose(source))[0])
    pixels: Any = np.asarray(source)
    return network_input(pixels, spec) if pixels.dtype == np.uint8 else pixels


def load_image(path: PathLike, size: int | InputSpec = 256) -> Floats:
    """A picture file as the network's input: float32 (row, column), `size`×`size`, in [0, 1].

    The picture is turned upright, made grey, laid on mid-grey and stretched, never cropped. With
    `model.network.input` as `size`, it gets that network's shape, colours and crop instead.
    Raises `PictureError` for a file that is missing, damaged, too large or no picture.
    """
    with reading(path) as file:
        return InputSpec.of(size).prepare(visible(decode(file, path).image)[0])


def open_picture(path: PathLike, size: int | InputSpec = 256) -> Picture:
    """A picture file, for display and for the network. Raises `PictureError` as `load_image`."""
    identity, decoded = read_identified(path)
    with blaming(path):
        return _picture(decoded, Path(path).name, Path(path), identity, size)


def picture_from_array(pixels: Bytes, name: str, size: int | InputSpec = 256) -> Picture:
    """As `open_picture`, for uint8 grey (row, column), RGB or RGBA (row, column, channel)."""
    shown = _from_pixels(pixels)
    digest = hashlib.sha256(repr(pixels.shape).encode() + pixels.tobytes()).hexdigest()
    alike = pixels.shape[2:] == (3,) and pixels.size <= 3 * MOST_HASHED
    identity = Identity(digest, digest if alike else pixel_hash(shown))
    return _picture(Decoded(shown, None, ()), name, None, identity, size)


def network_input(pixels: Bytes, size: int | InputSpec = 256) -> Floats:
    """Bit for bit what `load_image` gives for a PNG of these uint8 grey, RGB or RGBA pixels."""
    return InputSpec.of(size).prepare(_from_pixels(pixels))


def thumbnail(picture: Picture | Bytes, longest: int = 96) -> Bytes:
    """uint8 RGBA in the picture's own proportions, shrunk if need be to at most `longest`."""
    return _fitted(_from_pixels(picture.rgba if isinstance(picture, Picture) else picture), longest)


def _from_pixels(pixels: Bytes) -> Image.Image:
    pixels = pixels[..., 0] if pixels.shape[2:] == (1,) else pixels
    shaped = pixels.ndim >= 2 and pixels.shape[2:] in ((), (3,), (4,)) and pixels.size > 0
    if pixels.dtype != np.uint8 or not shaped:
        raise UsageError(
            "Pixels must be uint8 of shape (height, width), (height, width, 3) or "
            f"(height, width, 4), not {pixels.dtype} of shape {pixels.shape}."
        )
    return Image.fromarray(pixels)


def _picture(
    decoded: Decoded, name: str, path: Path | None, identity: Identity, size: int | InputSpec
) -> Picture:
    spec, shown, (digest, pixels) = InputSpec.of(size), decoded.image, identity
    image, rgba = frozen(spec.prepare(shown)), frozen(_fitted(shown, _LONGEST_SHOWN))
    turn = decoded.orientation or 1
    return Picture(name, path, digest, shown.size, rgba, image, decoded.notes, spec, pixels, turn)


def _fitted(shown: Image.Image, longest: int) -> Bytes:
    scale = longest / max(shown.size)
    if scale < 1:
        width, height = (max(round(side * scale), 1) for side in shown.size)
        shown = shown.resize((width, height), Image.Resampling.BICUBIC, reducing_gap=1.5)
    return np.array(shown.convert("RGBA"))


def in_colour(rgba: Bytes, spec: InputSpec | None = None) -> Bytes:
    """RGB on mid-grey; with `spec`, stretched as the picture is for the network."""
    flat = on_mid_grey(Image.fromarray(rgba), 3)
    if spec is None:
        return np.asarray(flat)
    whole, seen = spec.framing(flat.size)
    return np.asarray(flat.resize(whole, Image.Resampling.LANCZOS))[seen.slices]


def as_bytes(levels: Floats) -> Bytes:
    """Levels from 0 to 255, rounded and clipped."""
    return np.asarray(np.rint(levels).clip(0, 255), np.uint8)


def to_jpeg(rgb: Bytes) -> bytes:
    file = io.BytesIO()
    Image.fromarray(rgb).save(file, "JPEG", quality=88)
    return file.getvalue()


def from_jpeg(data: bytes) -> Bytes:
    return np.asarray(Image.open(io.BytesIO(data)))
