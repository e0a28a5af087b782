"""From any of Pillow's modes to the 8-bit pixels that a viewer shows."""

import io
from contextlib import suppress

import numpy as np
from PIL import Image

from core.arrays import Bytes
from core.images.depth import to_eight_bits

MID_GREY = 128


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
