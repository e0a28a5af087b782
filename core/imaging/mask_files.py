"""Reading and writing mask files so that they lie exactly over their pictures."""

import io
from pathlib import Path

import numpy as np
from PIL import ExifTags, Image

from core.base.arrays import Bools, Floats, Ints
from core.base.errors import MaskError, PathLike, PictureError
from core.base.files import atomic_write
from core.imaging import matfile
from core.imaging.decoding import Decoded, decode, open_upright, reading, turn_upright
from core.imaging.masks import Mask, Outline, resized
from core.imaging.pictures import Picture

# Values under this cannot be meant as brightness: they number the objects.
_LABEL_LIMIT = 64
_MOST_LEVELS = 16

# Caltech101's outlines stray a little past the edge; more means that it is another picture's.
_MOST_OVERHANG = 0.1
# Up to this many pixels a misfit is still decoded, so that the message can give both sizes.
_ALWAYS_DECODED = 4_000_000
_MOST_BYTES_A_PIXEL = 10

_Size = tuple[int, int]


def object_pixels(image: Image.Image) -> Bools:
    """bool (row, column), true on the object. Raises `ValueError` for what is no mask."""
    if image.mode.startswith(("I", "F")):
        return _bright(np.nan_to_num(np.asarray(image), posinf=0, neginf=0))
    if image.has_transparency_data:
        alpha = np.asarray(image.convert("RGBA").getchannel("A"))
        if alpha.min() < alpha.max() / 2:
            return np.asarray(alpha > alpha.max() / 2)
    if image.mode in ("1", "L", "LA"):
        return _bright(np.asarray(image.convert("L")))
    return _from_colours(image)


def _from_colours(image: Image.Image) -> Bools:
    red, green, blue = (np.asarray(band) for band in image.convert("RGBA").split()[:3])
    value = np.maximum(np.maximum(red, green), blue)
    grey = np.array_equal(red, green) and np.array_equal(red, blue)
    if image.mode == "P" and (not value.any() or (value.all() and not grey)):
        return np.asarray(np.asarray(image) > 0)  # Its colours do not say which is background.
    if not grey and not value.all() and _has_few_levels(value):
        return np.asarray(value > 0)
    return _bright(value)


def _bright(values: Ints | Floats) -> Bools:
    low, high = float(values.min()), float(values.max())
    if low == high:
        return values > 0
    if values.dtype.kind != "f" and high < _LABEL_LIMIT and _has_few_levels(values):
        return values > low
    margin = (high - low) / 8
    between = np.count_nonzero((values > low + margin) & (values < high - margin))
    if between > values.size / 3 and not _has_few_levels(values):
        raise ValueError("looks like a photograph; a mask is white on the object, black elsewhere")
    return values > (low + high) / 2


def _has_few_levels(values: Ints | Floats) -> bool:
    return len(np.unique(values)) <= _MOST_LEVELS


def load_mask(path: PathLike, picture: Picture) -> Bools:
    """A mask image or a Caltech101 outline as bool (row, column), aligned with `picture.rgba`.

    A mask follows its picture's EXIF orientation, unless it carries an orientation of its own or
    its size fits only the upright picture. Raises `MaskError` for a file that is damaged, marks no
    object, or has neither the size of the picture nor that of `picture.rgba`.
    """
    content = _read(path, picture)
    try:
        if isinstance(content, bytes):
            pixels = _from_caltech(content, picture)
        else:
            pixels = _from_image(content, picture)
    except ValueError as error:
        raise MaskError(path, str(error)) from error
    if not pixels.any():
        raise MaskError(path, "marks no object; a mask is white on the object, black elsewhere")
    return pixels


def save_mask(mask: Mask | Bools, path: PathLike) -> None:
    """Write a PNG, white on the object, which `load_mask` reads back exactly."""
    pixels = mask.pixels if isinstance(mask, Mask) else np.asarray(mask, bool)
    exif = Image.Exif()
    exif[ExifTags.Base.Orientation] = 1  # Says "upright already", whatever the picture's tag is.
    with atomic_write(path) as file:
        Image.fromarray(pixels).convert("L").save(file, "PNG", exif=exif)


def _read(path: PathLike, picture: Picture) -> bytes | Decoded:
    """A MAT-file's bytes, or an image, which is not decoded if it is far too large to fit."""
    most_pixels = max(picture.size[0] * picture.size[1], _ALWAYS_DECODED)
    try:
        with reading(path) as file:
            head = file.read(6)
            if head == b"MATLAB" or Path(path).suffix.lower() == ".mat":
                return head + file.read(matfile.MAX_BYTES)
            if Path(path).stat().st_size > _MOST_BYTES_A_PIXEL * most_pixels:
                raise MaskError(path, _misfit("far larger", picture))
            # From memory, since reading a file allocates whatever length a damaged chunk claims.
            return decode(io.BytesIO(head + file.read()), path, most_pixels)
    except PictureError as error:
        if error.cause.startswith("too large:"):
            raise MaskError(path, _misfit("far larger", picture)) from error
        raise MaskError(path, error.cause) from error


def _from_image(mask: Decoded, picture: Picture) -> Bools:
    height, width = picture.rgba.shape[:2]
    sizes = (picture.size, (width, height))
    orientation = _picture_orientation(picture)
    turns = (1, orientation) if _has_orientation(mask) else (orientation, 1)
    for turn in turns:
        if _turned(mask.image.size, turn) in sizes:
            return resized(_upright(object_pixels(mask.image), turn), width, height)
    raise ValueError(_misfit(f"{mask.image.width}×{mask.image.height} pixels", picture))


def _misfit(size: str, picture: Picture) -> str:
    width, height = picture.size
    return f"is {size}, but {picture.name} is {width}×{height}; a mask needs its picture's size"


def _from_caltech(content: bytes, picture: Picture) -> Bools:
    orientation = _picture_orientation(picture)  # MATLAB reads pictures as they are stored.
    corners = (_caltech_corners(content) + 0.5) / _turned(picture.size, orientation)
    if not (np.abs(corners - 0.5) <= 0.5 + _MOST_OVERHANG).all():
        raise ValueError(f"its outline does not fit inside {picture.name}")
    height, width = picture.rgba.shape[:2]
    stored = Outline([corners.tolist()]).rasterise(*_turned((width, height), orientation))
    return _upright(stored, orientation)


def _caltech_corners(content: bytes) -> Floats:
    """(n, 2) of (x, y), with the first pixel's centre at (0, 0)."""
    try:
        matrices = matfile.read_matrices(content)
    except ValueError as error:
        raise ValueError(f"cannot be read as a Caltech101 outline: {error}") from error
    box, contour = matrices.get("box_coord"), matrices.get("obj_contour")
    if box is None or contour is None or box.size != 4 or len(contour) != 2:
        raise ValueError("is not a Caltech101 outline: it needs box_coord and obj_contour")
    if contour.shape[1] < 3:
        raise ValueError("its outline has fewer than three points; draw one instead")
    top, _, left, _ = box.ravel()
    with np.errstate(all="ignore"):
        return np.asarray(contour.T + np.array([left, top]) - 1)


def _picture_orientation(picture: Picture) -> int:
    if picture.path is None:
        return 1
    decoded = open_upright(picture.path)
    # Every HEIC decoder turns the picture itself, so no mask was drawn on the stored pixels.
    return 1 if decoded.image.format == "HEIF" else decoded.orientation


def _has_orientation(mask: Decoded) -> bool:
    if mask.orientation != 1:
        return True
    try:
        return ExifTags.Base.Orientation in mask.image.getexif()
    except Exception:  # Damaged metadata is no reason to refuse sound pixels.
        return False


def _turned(size: _Size, orientation: int) -> _Size:
    return (size[1], size[0]) if orientation >= 5 else size


def _upright(pixels: Bools, orientation: int) -> Bools:
    return np.asarray(turn_upright(Image.fromarray(pixels).convert("L"), orientation)) > 0
