"""Decoding picture files to the 8-bit pixels that a viewer shows, or raising `PictureError`."""

import ctypes
import importlib
import io
import os
import re
import stat
import sys
import warnings
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np
from numpy.typing import NDArray
from PIL import ExifTags, Image, ImageChops

from core.base.arrays import Bytes, Floats
from core.base.errors import HmaxError, PathLike, PictureError, os_cause

PICTURE_SUFFIXES = (
    *(".jpg", ".jpeg", ".jpe", ".jfif", ".png", ".apng", ".tif", ".tiff", ".webp", ".bmp", ".gif"),
    *(".pbm", ".pgm", ".ppm", ".pnm", ".heic", ".heif", ".hif", ".avif"),
)
"""The usual suffixes in lower case, for file dialogs. Content alone decides what a file is."""

FORMAT_NAMES = "JPEG, PNG, TIFF, WebP, BMP, GIF, PGM/PPM, HEIC and AVIF"
HEAD_BYTES = 64

# Keyed by Pillow's names. The patterns are strict enough that text starting "BM" or "P5" is text.
_SIGNATURES = {
    name: re.compile(pattern, re.DOTALL)
    for name, pattern in {
        "JPEG": rb"\xff\xd8\xff",
        "PNG": rb"\x89PNG\r\n\x1a\n",
        "TIFF": rb"II[*+]\x00|MM\x00[*+]",
        "WEBP": rb"RIFF....WEBP",
        "BMP": rb"BM.{13}\x00\x00\x00",
        "GIF": rb"GIF8[79]a",
        "PPM": rb"P[1-6f]\s+(#|\d+\s+[\d#])",
        "AVIF": rb"....ftyp(....)*?avi[fs]",
        "HEIF": rb"....ftyp(hei[cxms]|hev[cxms]|mif1|msf1)",
    }.items()
}

_OVERSHOOT = 0.25  # Sharpening and resampling push floats a little past black and white.
_WIDENED = 257  # 8-bit values become 16-bit ones by this factor.


_DEEP_COLOUR = re.compile(r"RGB[AX]?;16[BLN]")
_OTHER_END = {"B": "L", "L": "B", "N": "B" if sys.byteorder == "little" else "L"}
_GREY_STEPS = {"L;2": 85, "L;4": 17}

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

MID_GREY = 128


def format_of(head: bytes) -> str | None:
    """Pillow's name for the format of a file that starts with `head`, if it is an accepted one."""
    return next((name for name, signature in _SIGNATURES.items() if signature.match(head)), None)


def to_eight_bits(
    values: NDArray[Any], hidden_value: int | None = None
) -> tuple[Image.Image, tuple[str, ...]]:
    """Grey (row, column) or RGB (row, column, 3) values as a picture, with a note on any guess.

    Pixels that are not finite, or equal `hidden_value`, become transparent.
    """
    floats = values.dtype.kind == "f"
    with np.errstate(over="ignore"):
        scaled = values.astype(np.float32)
    shown = np.isfinite(scaled)
    if hidden_value is not None:
        shown &= values != hidden_value
    scaled[~shown] = 0
    black, white = _black_and_white(scaled, shown, floats=floats)
    scaled *= 255 / (white - black)
    scaled -= 255 * black / (white - black)
    image = Image.fromarray(np.rint(scaled, out=scaled).clip(0, 255, out=scaled).astype(np.uint8))
    if not shown.all():
        image.putalpha(Image.fromarray(np.atleast_3d(shown).all(axis=2)))
    if (black, white) == (0, 1 if floats else 65535):
        return image, ()
    return image, (f"Values read with {black:g} as black and {white:g} as white",)


def from_channels(values: NDArray[Any]) -> tuple[Image.Image, tuple[str, ...]]:
    """As `to_eight_bits`, for (row, column, channel) with 1 or 3 channels and perhaps alpha."""
    channels = values.shape[2]
    image, notes = to_eight_bits(values[..., :3] if channels >= 3 else values[..., 0])
    if channels in (2, 4):
        alpha = to_eight_bits(values[..., -1])[0].getchannel(0)
        finite = image.getchannel("A") if image.has_transparency_data else alpha
        image.putalpha(ImageChops.darker(alpha, finite))
    return image, notes


def _black_and_white(values: Floats, shown: NDArray[Any], *, floats: bool) -> tuple[float, float]:
    """The first usual range that holds the values, or else their own."""
    low = float(values.min(where=shown, initial=np.inf)) if shown.any() else 0.0
    high = float(values.max(where=shown, initial=low))
    if not floats and low >= 0 and high <= 4095 and not (values % _WIDENED).any():
        return 0, 65535
    slack = _OVERSHOOT if floats else 0
    for white in (1, 255, 4095, 65535) if floats else (255, 4095, 65535):
        if -slack * max(high, 1) <= low and high <= white * (1 + slack):
            return 0, white
    return (low, high) if high > low else (low - abs(low), low + abs(low))


def raw_mode(image: Image.Image) -> str:
    """How a PNG or TIFF that is not loaded yet stores its pixels, such as "RGB;16B"."""
    if image.format not in ("PNG", "TIFF") or not _tiles(image):
        return ""
    arguments = _tiles(image)[0].args
    return str(arguments if isinstance(arguments, str) else arguments[0])


def mend_transparent_colour(image: Image.Image, layout: str) -> None:
    """Pillow scales a PNG's pixels to 8 bits, but not the colour that marks the hidden ones."""
    key = image.info.get("transparency")
    if key and layout in _GREY_STEPS and key * _GREY_STEPS[layout] <= 255:
        image.info["transparency"] = key * _GREY_STEPS[layout]
    elif key and layout == "RGB;16B":
        image.info["transparency"] = tuple(channel >> 8 for channel in key)


def may_hold_twelve_bits(image: Image.Image, layout: str) -> bool:
    """Whether 16-bit colour, of which Pillow keeps the high bytes, uses its lowest 12 bits only."""
    if not _DEEP_COLOUR.fullmatch(layout) or "transparency" in image.info:
        return False
    return not any(any(image.getchannel(band).histogram()[16:]) for band in "RGB")


def with_low_bytes(image: Image.Image) -> Image.Image:
    """Make 16-bit colour that is not loaded yet load its low bytes, by swapping the byte order."""
    layout = raw_mode(image)
    swapped = layout[:-1] + _OTHER_END[layout[-1]]
    _tiles(image)[:] = [
        tile._replace(args=swapped if isinstance(tile.args, str) else (swapped, *tile.args[1:]))
        for tile in _tiles(image)
    ]
    return image


def from_both_bytes(high: Image.Image, low: Image.Image) -> tuple[Image.Image, tuple[str, ...]]:
    """16-bit colour put together again and brought to 8 bits by its range, with any note."""
    values = np.asarray(high)[..., :3].astype(np.uint16) << 8 | np.asarray(low)[..., :3]
    image, notes = to_eight_bits(values)
    if high.mode == "RGBA":
        image.putalpha(high.getchannel("A"))
    return image, notes


def _tiles(image: Image.Image) -> list[Any]:
    return getattr(image, "tile", [])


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


def visible(image: Image.Image) -> tuple[Image.Image, tuple[str, ...]]:
    """`image` in mode L, LA, RGB or RGBA, and notes on any guess that this took."""
    if image.mode.startswith(("I", "F")):
        return to_eight_bits(np.asarray(image), image.info.get("transparency"))
    if image.mode == "CMYK":
        return _from_inks(image), ()
    mode = "L" if image.mode in ("1", "L", "LA", "La") else "RGB"
    if image.has_transparency_data:
        mode += "A"
    return (image if image.mode == mode else image.convert(mode)), ()


def on_mid_grey(image: Image.Image, channels: int) -> list[Bytes]:
    """`visible` pixels on mid-grey, as (row, column) planes: brightness (ITU-R 601), or R, G, B."""
    mode = "RGB" if channels == 3 else "L"
    flat = image if image.mode == mode else image.convert(mode)
    if image.mode.endswith("A"):
        flat = Image.composite(flat, Image.new(mode, image.size, (MID_GREY,) * channels), image)
    return [np.asarray(plane) for plane in (flat.split() if channels == 3 else [flat])]


def _from_inks(image: Image.Image) -> Image.Image:
    """Inks have no colour of their own, so a file's profile counts here if it is usable."""
    if profile := image.info.get("icc_profile"):
        from PIL import ImageCms

        with suppress(ImageCms.PyCMSError):
            screen = ImageCms.createProfile("sRGB")
            shown = ImageCms.profileToProfile(image, io.BytesIO(profile), screen, outputMode="RGB")
            if shown is not None:
                return shown
    return image.convert("RGB")
