"""Recovering what Pillow loses when it brings other bit depths to 8 as it loads a file."""

import re
import sys
from typing import Any

import numpy as np
from PIL import Image

from core.images.depth import to_eight_bits

_DEEP_COLOUR = re.compile(r"RGB[AX]?;16[BLN]")
_OTHER_END = {"B": "L", "L": "B", "N": "B" if sys.byteorder == "little" else "L"}
_GREY_STEPS = {"L;2": 85, "L;4": 17}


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
