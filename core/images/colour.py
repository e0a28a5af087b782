"""From any of Pillow's modes to the 8-bit pixels that a viewer shows."""

import io
from contextlib import suppress

import numpy as np
from PIL import Image

from core.arrays import Bytes

MID_GREY = 128
_OVERSHOOT = 0.25  # Sharpening and resampling push floats a little past black and white.


def visible(image: Image.Image) -> tuple[Image.Image, tuple[str, ...]]:
    """`image` in mode L, LA, RGB or RGBA, and notes on any guess that this took."""
    if image.mode.startswith(("I", "F")):
        return _from_deep_grey(image)
    if image.mode == "CMYK":
        return _from_inks(image), ()
    mode = "L" if image.mode in ("1", "L", "LA") else "RGB"
    if image.has_transparency_data:
        mode += "A"
    return (image if image.mode == mode else image.convert(mode)), ()


def grey_on_mid_grey(image: Image.Image) -> Bytes:
    """The brightness (ITU-R 601) of `visible` pixels that lie on mid-grey, as (row, column)."""
    grey = image if image.mode == "L" else image.convert("L")
    if image.mode.endswith("A"):
        grey = Image.composite(grey, Image.new("L", image.size, MID_GREY), image)
    return np.asarray(grey)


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


def _from_deep_grey(image: Image.Image) -> tuple[Image.Image, tuple[str, ...]]:
    values = np.array(image, dtype=np.float32)
    shown = np.isfinite(values)
    if isinstance(key := image.info.get("transparency"), int):
        shown &= values != key
    low = float(values.min(where=shown, initial=np.inf)) if shown.any() else 0.0
    high = float(values.max(where=shown, initial=low))
    black, white = _range(low, high, floats=image.mode == "F")
    values[~shown] = black
    values *= 255 / (white - black)
    values -= 255 * black / (white - black)
    grey = Image.fromarray(np.rint(values, out=values).clip(0, 255, out=values).astype(np.uint8))
    if not shown.all():
        grey.putalpha(Image.fromarray(shown))
    usual = (black, white) == (0, 1 if image.mode == "F" else 65535)
    return grey, () if usual else (f"Values read with {black:g} as black and {white:g} as white",)


def _range(low: float, high: float, *, floats: bool) -> tuple[float, float]:
    """The values of black and white: the first usual range that holds the data, or its own."""
    slack = _OVERSHOOT if floats else 0
    for white in (1, 255, 4095, 65535) if floats else (255, 4095, 65535):
        if -slack * (white == 1) <= low and high <= white * (1 + slack):
            return 0, white
    return (low, high) if high > low else (low - abs(low), low + abs(low))
