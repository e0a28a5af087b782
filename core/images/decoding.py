"""Opening picture files with every check made, so that the only failure is `PictureError`."""

import ctypes
import importlib
import io
import os
import stat
import warnings
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import BinaryIO

import numpy as np
from PIL import ExifTags, Image

from core.errors import HmaxError, PathLike, PictureError, os_cause
from core.images.depth import from_channels
from core.images.formats import FORMAT_NAMES, HEAD_BYTES, format_of
from core.images.raw_modes import (
    from_both_bytes,
    may_hold_twelve_bits,
    mend_transparent_colour,
    raw_mode,
    with_low_bytes,
)

MOST_PIXELS = 500_000_000
"""Above the 400 megapixels of pixel-shift cameras. Larger pictures are refused from the header."""

_TURNS = {
    2: Image.Transpose.FLIP_LEFT_RIGHT,
    3: Image.Transpose.ROTATE_180,
    4: Image.Transpose.FLIP_TOP_BOTTOM,
    5: Image.Transpose.TRANSPOSE,
    6: Image.Transpose.ROTATE_270,
    7: Image.Transpose.TRANSVERSE,
    8: Image.Transpose.ROTATE_90,
}

# Pillow's own limit is lower than what phones produce, and can only be set for the whole process.
if Image.MAX_IMAGE_PIXELS is not None:
    Image.MAX_IMAGE_PIXELS = max(Image.MAX_IMAGE_PIXELS, MOST_PIXELS)
# Damaged metadata either does not matter or ends in our own message.
warnings.filterwarnings("ignore", category=UserWarning, module=r"PIL\.(Tiff|Jpeg)ImagePlugin")
# libtiff would print its own account of a damaged file, beside ours and without the file's name.
with suppress(OSError, AttributeError):
    ctypes.CDLL(vars(Image)["core"].__file__).TIFFSetErrorHandler(None)


@dataclass(frozen=True)
class Decoded:
    """A file's first frame, loaded and upright, in the file's own mode (palette, 16-bit...).

    `orientation` is the EXIF orientation (1 to 8) that has been applied.
    """

    image: Image.Image
    orientation: int
    notes: tuple[str, ...]


def open_upright(path: PathLike, most_pixels: int = MOST_PIXELS) -> Decoded:
    """Decode the picture file at `path`, or raise `PictureError`."""
    with reading(path) as file:
        return decode(file, path, most_pixels)


def turn_upright(image: Image.Image, orientation: int) -> Image.Image:
    """Apply an EXIF orientation to pixels that are laid out as they were stored."""
    return image.transpose(_TURNS[orientation]) if orientation in _TURNS else image


@contextmanager
def reading(path: PathLike) -> Iterator[BinaryIO]:
    """Open a regular file. Whatever goes wrong while it is open becomes a `PictureError`."""
    with blaming(path):
        mode = Path(path).stat().st_mode
        if stat.S_ISDIR(mode):
            raise PictureError(path, "is a folder, not a picture")
        if not stat.S_ISREG(mode):  # Opening a pipe would wait for ever.
            raise PictureError(path, "is not an ordinary file")
        with _CappedReader(io.FileIO(path)) as file:
            yield file


class _CappedReader(io.BufferedReader):
    """Python sets aside all the memory that a read asks for, and a damaged length may ask 4 GB."""

    def read(self, size: int | None = -1, /) -> bytes:
        if size and size > io.DEFAULT_BUFFER_SIZE:
            size = min(size, os.fstat(self.fileno()).st_size)
        return super().read(size)


@contextmanager
def blaming(name: PathLike) -> Iterator[None]:
    """Turn any failure into a `PictureError`: decoders meet damage with errors of every type."""
    try:
        yield
    except HmaxError:
        raise
    except Exception as error:
        raise PictureError(name, _cause(error)) from error


def decode(file: BinaryIO, name: PathLike, most_pixels: int = MOST_PIXELS) -> Decoded:
    """Decode an open file's first frame. Call it within `reading` or `blaming`."""
    kind = _format(file, name)
    try:
        image = _read_header(file, kind)
    except SyntaxError as error:
        if kind == "TIFF" and "unknown pixel mode" in str(error):
            return _decode_scientific_tiff(file, name, most_pixels)
        raise
    _check_size(image.size, name, most_pixels)
    notes = _frame_notes(image)
    layout = raw_mode(image)
    mend_transparent_colour(image, layout)
    upright, orientation = _load_upright(image)
    if may_hold_twelve_bits(upright, layout):
        low_bytes = _load_upright(with_low_bytes(_read_header(file, kind)))[0]
        upright, range_notes = from_both_bytes(upright, low_bytes)
        notes += range_notes
    return Decoded(upright, orientation, notes)


def _load_upright(image: Image.Image) -> tuple[Image.Image, int]:
    if image.format == "TIFF":  # Pillow turns these itself as it loads them.
        orientation = _orientation(image)
        image.load()
        return image, orientation
    image.load()
    if image.format == "HEIF":  # The container says how to turn these, and the decoder obeys.
        return image, image.info.get("original_orientation") or 1
    orientation = _orientation(image)
    return turn_upright(image, orientation), orientation


def _decode_scientific_tiff(file: BinaryIO, name: PathLike, most_pixels: int) -> Decoded:
    """Half and double precision, and colour in floats, which Pillow cannot read."""
    from tifffile import TiffFile

    file.seek(0)
    with TiffFile(file, name="picture.tif") as tiff:
        page = tiff.pages.first
        _check_size((page.imagewidth, page.imagelength), name, most_pixels)
        if page.samplesperpixel > 4 or page.imagedepth > 1 or page.photometric not in (1, 2):
            raise PictureError(name, "a TIFF that is neither grey nor RGB; save it as one of those")
        values = np.moveaxis(page.asarray(squeeze=False, maxworkers=1)[:, 0], 0, -1)
        image, notes = from_channels(values.reshape(*values.shape[:2], -1))
        orientation = _valid(page.tags.valueof(ExifTags.Base.Orientation))
        notes = _first_of(len(tiff.pages)) + notes
    return Decoded(turn_upright(image, orientation), orientation, notes)


def _format(file: BinaryIO, name: PathLike) -> str:
    file.seek(0)
    head = file.read(HEAD_BYTES)
    if not head:
        raise PictureError(name, "the file is empty")
    kind = format_of(head)
    if kind is None:
        raise PictureError(name, f"not a picture; the accepted formats are {FORMAT_NAMES}")
    return kind


def _read_header(file: BinaryIO, kind: str) -> Image.Image:
    file.seek(0)
    # Not `Image.open`, which hides why a header is bad and how large an oversized picture is.
    if kind == "HEIF":
        from pillow_heif.as_plugin import HeifImageFile

        image: Image.Image = HeifImageFile(file)  # type: ignore[no-untyped-call]
        return image
    importlib.import_module(f"PIL.{'WebP' if kind == 'WEBP' else kind.title()}ImagePlugin")
    return Image.OPEN[kind][0](file, "")


def _check_size(size: tuple[int, int], name: PathLike, most_pixels: int) -> None:
    width, height = size
    if width * height > most_pixels:
        raise PictureError(
            name,
            f"too large: {width:,}×{height:,} pixels, and the limit is "
            f"{most_pixels / 1e6:g} megapixels; save a smaller copy",
        )


def _frame_notes(image: Image.Image) -> tuple[str, ...]:
    if image.format == "MPO":  # A camera's JPEG, whose other frames are previews or depth maps.
        return ()
    try:
        frames = getattr(image, "n_frames", 1)
    except Exception:
        image.seek(0)
        return ("First frame of a file whose later frames are damaged",)
    if frames > 1 and image.format == "HEIF":
        return (f"Main picture of {frames} frames",)
    return _first_of(frames)


def _first_of(frames: int) -> tuple[str, ...]:
    return (f"First of {frames} frames",) if frames > 1 else ()


def _orientation(image: Image.Image) -> int:
    try:
        return _valid(image.getexif().get(ExifTags.Base.Orientation))
    except Exception:  # Damaged metadata is no reason to refuse sound pixels.
        return 1


def _valid(orientation: object) -> int:
    return int(orientation) if isinstance(orientation, int) and orientation in _TURNS else 1


def _cause(error: Exception) -> str:
    if isinstance(error, MemoryError):
        return "too large for the memory that is free; save a smaller copy"
    if isinstance(error, Image.DecompressionBombError):
        return f"too large: the limit is {MOST_PIXELS / 1e6:g} megapixels; save a smaller copy"
    if isinstance(error, OSError) and error.errno is not None and error.strerror:
        return f"could not be read: {os_cause(error)}"
    detail = " ".join(str(error).split()) or type(error).__name__
    if "truncated" in detail.lower():
        return "the file is cut off; copy or download it again"
    return f"the file is damaged, cut off or of an unsupported kind ({detail})"
