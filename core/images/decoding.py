"""Opening picture files with every check made, so that the only failure is `PictureError`."""

import importlib
import stat
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import BinaryIO

from PIL import ExifTags, Image

from core.errors import HmaxError, PathLike, PictureError, os_cause
from core.images.formats import FORMAT_NAMES, HEAD_BYTES, format_of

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
        with Path(path).open("rb") as file:
            yield file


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
    image = _read_header(file, name)
    _check_size(image, name, most_pixels)
    notes = _frame_notes(image)
    if image.format == "TIFF":  # Pillow turns these itself as it loads them.
        orientation = _orientation(image)
        image.load()
        return Decoded(image, orientation, notes)
    image.load()
    if image.format == "HEIF":  # The container says how to turn these, and the decoder obeys.
        return Decoded(image, image.info.get("original_orientation") or 1, notes)
    orientation = _orientation(image)
    return Decoded(turn_upright(image, orientation), orientation, notes)


def _read_header(file: BinaryIO, name: PathLike) -> Image.Image:
    file.seek(0)
    head = file.read(HEAD_BYTES)
    if not head:
        raise PictureError(name, "the file is empty")
    kind = format_of(head)
    if kind is None:
        raise PictureError(name, f"not a picture; the accepted formats are {FORMAT_NAMES}")
    file.seek(0)
    # Not `Image.open`, which hides why a header is bad and how large an oversized picture is.
    if kind == "HEIF":
        from pillow_heif.as_plugin import HeifImageFile

        image: Image.Image = HeifImageFile(file)
        return image
    importlib.import_module(f"PIL.{'WebP' if kind == 'WEBP' else kind.title()}ImagePlugin")
    return Image.OPEN[kind][0](file, "")


def _check_size(image: Image.Image, name: PathLike, most_pixels: int) -> None:
    if image.width * image.height > most_pixels:
        raise PictureError(
            name,
            f"too large: {image.width:,}×{image.height:,} pixels, and the limit is "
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
    return (f"First of {frames} frames",) if frames > 1 else ()


def _orientation(image: Image.Image) -> int:
    try:
        orientation = image.getexif().get(ExifTags.Base.Orientation, 1)
    except Exception:  # Damaged metadata is no reason to refuse sound pixels.
        return 1
    return int(orientation) if orientation in _TURNS else 1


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
