"""Decoding picture files to the 8-bit pixels that a viewer shows, or raising `PictureError`."""

import ctypes
import importlib
import io
import os
import re
import stat
import warnings
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np
from PIL import ExifTags, Image

from core.base.arrays import Bytes
from core.base.errors import HmaxError, PathLike, PictureError, os_cause
from core.imaging.bit_depths import to_eight_bits
from core.imaging.jpeg_ends import with_end_marker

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

_DEEP_COLOUR = re.compile(r"RGBA?;16B")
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


def _raw_mode(image: Image.Image) -> str:
    """How a PNG that is not loaded yet stores its pixels, such as "RGB;16B"."""
    return str(_tiles(image)[0].args) if image.format == "PNG" and _tiles(image) else ""


def _mend_transparent_colour(image: Image.Image, layout: str) -> None:
    """Pillow scales a PNG's pixels to 8 bits, but not the colour that marks the hidden ones."""
    key = image.info.get("transparency")
    if key and layout in _GREY_STEPS and key * _GREY_STEPS[layout] <= 255:
        image.info["transparency"] = key * _GREY_STEPS[layout]
    elif key and layout == "RGB;16B":
        image.info["transparency"] = tuple(channel >> 8 for channel in key)


def _may_hold_twelve_bits(image: Image.Image, layout: str) -> bool:
    """Whether 16-bit colour, of which Pillow keeps the high bytes, uses its lowest 12 bits only."""
    if not _DEEP_COLOUR.fullmatch(layout) or "transparency" in image.info:
        return False
    return not any(any(image.getchannel(band).histogram()[16:]) for band in "RGB")


def _with_low_bytes(image: Image.Image) -> Image.Image:
    """Make 16-bit colour that is not loaded yet load its low bytes, by swapping the byte order."""
    swapped = _raw_mode(image).removesuffix("B") + "L"
    _tiles(image)[:] = [tile._replace(args=swapped) for tile in _tiles(image)]
    return image


def _from_both_bytes(high: Image.Image, low: Image.Image) -> tuple[Image.Image, tuple[str, ...]]:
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
    if kind == "TIFF" and (decoded := _decode_tiff(file, name, most_pixels)):
        return decoded
    try:
        return _decode_with_pillow(file, kind, name, most_pixels)
    except (OSError, ValueError) as error:
        file.seek(0)
        if kind == "PNG" and "MAX_TEXT" in str(error):
            return _decode_with_pillow(_without_metadata(file.read()), kind, name, most_pixels)
        if kind == "JPEG" and "truncated" in str(error) and (whole := with_end_marker(file.read())):
            return _decode_with_pillow(io.BytesIO(whole), kind, name, most_pixels)
        raise


def _decode_tiff(file: BinaryIO, name: PathLike, most_pixels: int) -> Decoded | None:
    """None for the kinds that Pillow converts, such as YCbCr. It misreads several of the others."""
    from tifffile import TiffFile

    from core.imaging.tiffs import page_image

    file.seek(0)
    with TiffFile(file, name="picture.tif") as tiff:
        page = tiff.pages.first
        _check_size((page.imagewidth, page.imagelength), name, most_pixels)
        if (read := page_image(page, name)) is None:
            return None
        orientation = _valid(page.tags.valueof(ExifTags.Base.Orientation))
        notes = _first_of(len(tiff.pages)) + read[1]
    return Decoded(turn_upright(read[0], orientation), orientation, notes)


def _without_metadata(png: bytes) -> BinaryIO:
    """Pillow refuses profiles and texts that unpack to over a megabyte. The pixels need neither."""
    kept, at = [png[:8]], 8
    while at < len(png):
        end = at + 12 + int.from_bytes(png[at : at + 4])
        if png[at + 4 : at + 8] not in (b"iCCP", b"tEXt", b"zTXt", b"iTXt"):
            kept.append(png[at:end])
        at = end
    return io.BytesIO(b"".join(kept))


def _decode_with_pillow(file: BinaryIO, kind: str, name: PathLike, most_pixels: int) -> Decoded:
    image = _read_header(file, kind)
    _check_size(image.size, name, most_pixels)
    notes = _frame_notes(image)
    layout = _raw_mode(image)
    _mend_transparent_colour(image, layout)
    upright, orientation = _load_upright(image)
    if _may_hold_twelve_bits(upright, layout):
        low_bytes = _load_upright(_with_low_bytes(_read_header(file, kind)))[0]
        upright, range_notes = _from_both_bytes(upright, low_bytes)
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
        return to_eight_bits(
            np.asarray(image), image.info.get("transparency"), image.info.get("span")
        )
    if image.mode == "CMYK":
        return _from_inks(image), ()
    mode = "L" if image.mode in ("1", "L", "LA", "La") else "RGB"
    if image.has_transparency_data:
        mode += "A"
    return (image if image.mode == mode else image.convert(mode)), ()


def on_mid_grey(image: Image.Image, channels: int) -> Bytes:
    """`visible` pixels on mid-grey, as (plane, row, column): brightness (ITU-R 601), or R, G, B."""
    mode = "RGB" if channels == 3 else "L"
    flat = image if image.mode == mode else image.convert(mode)
    if image.mode.endswith("A"):
        flat = Image.composite(flat, Image.new(mode, image.size, (MID_GREY,) * channels), image)
    return np.array(flat.split()) if channels == 3 else np.asarray(flat)[None]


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
