"""Reading and writing mask files so that they lie exactly over their pictures."""

from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

import numpy as np
from PIL import ExifTags, Image
from PIL.PngImagePlugin import PngImageFile, PngInfo

from core.base.arrays import Bools
from core.base.errors import MaskError, PathLike, PictureError
from core.base.geometry import Size
from core.base.outputs import Output, write_output
from core.imaging.decoding import Decoded, decode, reading, turn_upright
from core.imaging.outline import Outline
from core.imaging.pictures import Picture
from core.masks import matfile
from core.masks.mask import Mask, doubts_about, resized
from core.masks.readings import Marked

# Caltech101's outlines stray a little past the edge; more means that it is another picture's.
_MOST_OVERHANG = 0.1
# Up to this many pixels, or 16 times its picture's, a mask is decoded: it may be the original's.
_ALWAYS_DECODED = 50_000_000
_MOST_BYTES_A_PIXEL = 10
_COMPARED_SIZE = (96, 96)
_CLEARLY = 1.25
_MOST_STRETCH = 0.05


def read_mask_file(path: PathLike, picture: Picture, mark: Callable[[Image.Image], Marked]) -> Mask:
    """A mask image, whose object `mark` tells, or a Caltech101 outline. Raises `MaskError`.

    Without an EXIF orientation of its own, a mask may be of the stored or of the upright picture.
    Its proportions tell which or, failing that, the picture's edges.
    """
    content = _read(path, picture)
    try:
        if isinstance(content, bytes):
            pixels, notes = _from_caltech(content, picture), tuple[str, ...]()
        else:
            pixels, notes = _from_image(content, picture, mark)
    except ValueError as error:
        raise MaskError(path, str(error)) from error
    if not pixels.any():
        cure = ". ".join(notes) or "a mask is white on the object, black elsewhere"
        raise MaskError(path, f"marks no object; {cure}")
    return Mask(pixels, Path(path).name, notes + doubts_about(pixels))


def save_mask(mask: Mask | Bools, path: PathLike, source: str = "") -> None:
    """Write a PNG, white on the object, which `load_mask` reads back exactly.

    `source` is the content hash of the picture that it is for.
    """
    pixels = mask.pixels if isinstance(mask, Mask) else np.asarray(mask, bool)
    exif = Image.Exif()
    exif[ExifTags.Base.Orientation] = 1  # Says "upright already", whatever the picture's tag is.
    text = PngInfo()
    text.add_text("Software", MASK.mark)
    text.add_text("Source", source)
    with write_output(path, MASK) as file:
        Image.fromarray(pixels).convert("L").save(file, "PNG", exif=exif, pnginfo=text)


def source_of(path: PathLike) -> str:
    """What `save_mask` was given as the source of one of its files; "" for any other."""
    with suppress(OSError, SyntaxError), PngImageFile(path) as image:
        return str(image.info.get("Source", "")) if _is_ours(Path(path)) else ""
    return ""


def _is_ours(path: Path) -> bool:
    """The first releases left no mark, but no other program writes just that tag in such a file."""
    with PngImageFile(path) as image:
        if image.info.get("Software") == MASK.mark:
            return True
        plain = image.mode == "L" and dict(image.getexif()) == {ExifTags.Base.Orientation: 1}
        return plain and not any(image.histogram()[1:-1])


MASK = Output("mask", (".png",), _is_ours)


def fit(size: Size, picture: Picture, turns: tuple[int, ...]) -> tuple[int, tuple[str, ...]]:
    """The first orientation under which `size` has the picture's proportions, and any note.

    Raises `ValueError` if there is none.
    """
    for turn in turns:
        if turned(size, turn) in (picture.size, picture.rgba.shape[1::-1]):
            return turn, ()
    width, height = picture.size
    for turn in turns:
        across, down = turned(size, turn)
        # Whoever scaled it rounded each side of the smaller of the two.
        slack = min(1 / min(across, width) + 1 / min(down, height), _MOST_STRETCH)
        if abs(across * height / (down * width) - 1) <= slack:
            change = "enlarged" if across < width else "reduced"
            return turn, (f"The mask was {change} from {across}×{down} to its picture's size",)
    raise ValueError(_misfit(f"{size[0]}×{size[1]} pixels", picture))


def _read(path: PathLike, picture: Picture) -> bytes | Decoded:
    """A MAT-file's bytes, or an image, which is not decoded if it is far too large to fit."""
    most_pixels = max(16 * picture.size[0] * picture.size[1], _ALWAYS_DECODED)
    try:
        with reading(path) as file:
            head = file.read(6)
            if head == b"MATLAB" or Path(path).suffix.lower() == ".mat":
                return head + file.read(matfile.MAX_BYTES)
            if Path(path).stat().st_size > _MOST_BYTES_A_PIXEL * most_pixels:
                raise MaskError(path, _misfit("far larger", picture))
            return decode(file, path, most_pixels)
    except PictureError as error:
        if error.cause.startswith("too large:"):
            raise MaskError(path, _misfit("far larger", picture)) from error
        raise MaskError(path, error.cause) from error


def _from_image(mask: Decoded, picture: Picture, mark: Callable[[Image.Image], Marked]) -> Marked:
    height, width = picture.rgba.shape[:2]
    turns = (1, picture.orientation) if mask.orientation else (picture.orientation, 1)
    turn, scaled = fit(mask.image.size, picture, turns)
    marked, notes = mark(mask.image)
    pixels = resized(upright(marked, turn), width, height)
    if turn != 1 and not mask.orientation and turned(mask.image.size, turn) == mask.image.size:
        pixels, doubt = _best_fitting(pixels, resized(marked, width, height), picture)
        notes += doubt
    return pixels, scaled + notes


def _best_fitting(as_stored: Bools, as_upright: Bools, picture: Picture) -> Marked:
    """The one whose border runs along stronger edges of the picture."""
    small = Image.fromarray(picture.rgba).convert("RGB").resize(_COMPARED_SIZE)
    edges = np.hypot(*np.gradient(np.asarray(small, np.float32), axis=(0, 1))).sum(axis=2)
    masks = (resized(each, *_COMPARED_SIZE).astype(np.float32) for each in (as_stored, as_upright))
    borders = (np.hypot(*np.gradient(each)) for each in masks)
    first, second = ((edges * each).sum() / max(each.sum(), 1) for each in borders)
    pixels = as_upright if second > first else as_stored
    alike = (as_stored & as_upright).sum() > 0.8 * (as_stored | as_upright).sum()
    if alike or max(first, second) > _CLEARLY * min(first, second):
        return pixels, ()
    return pixels, ("The picture is stored turned, and its mask fits either way; check the mask",)


def _misfit(size: str, picture: Picture) -> str:
    width, height = picture.size
    return f"is {size}, but {picture.name} is {width}×{height}; it needs the same proportions"


def _from_caltech(content: bytes, picture: Picture) -> Bools:
    orientation = picture.orientation  # MATLAB reads pictures as they are stored.
    corners = matfile.outline_corners(content) / turned(picture.size, orientation)
    if not (np.abs(corners - 0.5) <= 0.5 + _MOST_OVERHANG).all():
        raise ValueError(f"its outline does not fit inside {picture.name}")
    stored = Outline([corners.tolist()]).rasterise(*turned(picture.rgba.shape[1::-1], orientation))
    return upright(stored, orientation)


def turned(size: Size, orientation: int) -> Size:
    return (size[1], size[0]) if orientation >= 5 else size


def upright(pixels: Bools, orientation: int) -> Bools:
    if orientation == 1:
        return pixels
    return np.asarray(turn_upright(Image.fromarray(pixels).convert("L"), orientation)) > 0
