"""Decoding picture files to the 8-bit pixels that a viewer shows, or raising `PictureError`."""

import importlib
import io
import re
import stat
import struct
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from dataclasses import dataclass
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np
from PIL import ExifTags, Image
from PIL.JpegImagePlugin import JpegImageFile

from core.base.errors import HmaxError, PathLike, PictureError, os_cause
from core.imaging.bit_depths import Noted, to_eight_bits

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

# Pillow's readers refuse 179 megapixels, fewer than a phone takes, and its setting is the whole
# process's. So our limit replaces theirs within `decode` alone, and the caller keeps that guard.
_size_check: ContextVar[Callable[..., None]] = ContextVar(
    "size_check", default=Image._decompression_bomb_check
)
Image._decompression_bomb_check = lambda size, **how: _size_check.get()(size, **how)


def format_of(head: bytes) -> str | None:
    """Pillow's name for the format of a file that starts with `head`, if it is an accepted one."""
    return next((name for name, signature in _SIGNATURES.items() if signature.match(head)), None)


@dataclass(frozen=True)
class Decoded:
    """A file's first frame, loaded and upright, in the file's own mode (palette, 16-bit...).

    `orientation` is the EXIF orientation (1 to 8) that has been applied; None if there is no tag.
    """

    image: Image.Image
    orientation: int | None
    notes: tuple[str, ...]


def open_upright(path: PathLike, most_pixels: int = MOST_PIXELS) -> Decoded:
    """Decode the picture file at `path`, or raise `PictureError`."""
    with reading(path) as file:
        return decode(file, path, most_pixels)


def turn_upright(image: Image.Image, orientation: int | None) -> Image.Image:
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
    file.seek(0)
    if not (head := file.read(HEAD_BYTES)):
        raise PictureError(name, "the file is empty")
    if (kind := format_of(head)) is None:
        raise PictureError(name, f"not a picture; the accepted formats are {FORMAT_NAMES}")
    file.seek(0)
    token = _size_check.set(lambda size, **_: _check_size(size, name, most_pixels))
    try:
        if kind == "JPEG":
            return _decode_jpeg(file, name, most_pixels)
        if kind == "PNG":
            return _decode_png(file.read(), name, most_pixels)
        if kind == "TIFF":
            return _decode_tiff(file, name, most_pixels)
        return _decode_with_pillow(file, kind, name, most_pixels)
    finally:
        _size_check.reset(token)


class _Jpeg(JpegImageFile):
    """Some cameras write no end marker. Pillow allows that only for the whole process."""

    unmarked = False

    def load_read(self, read_bytes: int) -> bytes:
        if (data := super().load_read(read_bytes)) or self.unmarked:
            return data
        self.unmarked = True
        return b"\xff\xd9"


def _decode_jpeg(file: BinaryIO, name: PathLike, most_pixels: int) -> Decoded:
    image = _Jpeg(file)
    _check_size(image.size, name, most_pixels)
    image.load()
    if not image.unmarked:
        return _upright(image, ())
    # The decoder fills whatever is missing with mid-grey, or leaves a progressive picture blurred.
    last = np.atleast_1d(image.getpixel((-1, -1)) or 0)
    if image.info.get("progressive") or np.isin(last, (MID_GREY - 1, MID_GREY)).all():
        raise PictureError(name, "the file is cut off; copy or download it again")
    return _upright(image, ("The file lacks its end, so its very last pixels may be wrong",))


def _decode_png(png: bytes, name: PathLike, most_pixels: int) -> Decoded:
    from core.imaging.pngs import png_chunks, png_image

    chunks = png_chunks(png)
    width, height, _, colour_type = struct.unpack_from(">IIBB", chunks[b"IHDR"])
    _check_size((width, height), name, most_pixels)
    if colour_type == 3:  # libpng would lose a palette's indices, which may be a mask's labels.
        with suppress(ValueError):
            return _decode_with_pillow(io.BytesIO(png), "PNG", name, most_pixels)
    image, notes = png_image(png)
    image.info["exif"] = bytes(chunks.get(b"eXIf", b""))
    return _upright(image, _first_of(int.from_bytes(chunks.get(b"acTL", b"")[:4])) + notes)


def _decode_tiff(file: BinaryIO, name: PathLike, most_pixels: int) -> Decoded:
    from tifffile import TiffFile

    from core.imaging.tiffs import page_image

    with TiffFile(file, name="picture.tif") as tiff:
        page = tiff.pages.first
        _check_size((page.imagewidth, page.imagelength), name, most_pixels)
        tag, frames = page.tags.valueof(ExifTags.Base.Orientation), _first_of(len(tiff.pages))
        orientation = int(tag) if tag in _TURNS else None  # Many programs write a 1 regardless.
        if read := page_image(page, name):
            return Decoded(turn_upright(read[0], orientation), orientation, frames + read[1])
    image = _read_header(file, "TIFF")  # Pillow converts YCbCr and Lab, and turns them as well.
    image.load()
    return Decoded(image, orientation, frames)


@dataclass(frozen=True)
class _AvifDecoder:
    """Pillow 13.1 gives its decoder a limit of 45 megapixels, and calls larger files damaged."""

    pillows: Any

    def get_frame(self, frame: int, *limit: int) -> Any:
        return self.pillows.get_frame(frame, *(0 for _ in limit))  # 0 is libavif's own limit.


def _decode_with_pillow(file: BinaryIO, kind: str, name: PathLike, most_pixels: int) -> Decoded:
    image = _read_header(file, kind)
    _check_size(image.size, name, most_pixels)
    notes = _frame_notes(image)
    if kind == "AVIF":
        vars(image)["_decoder"] = _AvifDecoder(vars(image)["_decoder"])
    image.load()
    # A HEIC decoder turns the picture itself, so nobody ever sees it as it is stored.
    return Decoded(image, None, notes) if kind == "HEIF" else _upright(image, notes)


def _read_header(file: BinaryIO, kind: str) -> Image.Image:
    """Not by `Image.open`, which hides why a header is bad."""
    file.seek(0)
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


def _upright(image: Image.Image, notes: tuple[str, ...]) -> Decoded:
    orientation = None
    with suppress(Exception):  # Damaged metadata is no reason to refuse sound pixels.
        tag = image.getexif()[ExifTags.Base.Orientation]
        orientation = int(tag) if tag in _TURNS else 1
    return Decoded(turn_upright(image, orientation), orientation, notes)


def _cause(error: Exception) -> str:
    if isinstance(error, MemoryError):
        return "too large for the memory that is free; save a smaller copy"
    if isinstance(error, OSError) and error.errno is not None and error.strerror:
        return f"could not be read: {os_cause(error)}"
    detail = " ".join(str(error).split()) or type(error).__name__
    return f"the file is damaged, cut off or of an unsupported kind ({detail})"


def visible(image: Image.Image) -> Noted:
    """`image` in mode L, LA, RGB or RGBA, and notes on any guess that this took."""
    if image.mode.startswith(("I", "F")):
        return to_eight_bits(np.asarray(image), span=image.info.get("span"))
    if image.mode == "CMYK":
        return _from_inks(image), ()
    mode = "L" if image.mode in ("1", "L", "LA", "La") else "RGB"
    if image.has_transparency_data:
        mode += "A"
    return (image if image.mode == mode else image.convert(mode)), ()


def on_mid_grey(image: Image.Image, channels: int) -> Image.Image:
    """`visible` pixels on mid-grey, as brightness (ITU-R 601) or in RGB."""
    mode = "RGB" if channels == 3 else "L"
    flat = image if image.mode == mode else image.convert(mode)
    if image.mode.endswith("A"):
        flat = Image.composite(flat, Image.new(mode, image.size, (MID_GREY,) * channels), image)
    return flat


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
