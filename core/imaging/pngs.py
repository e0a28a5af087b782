"""PNG files by libpng: Pillow drops the low bytes of 16-bit colour, misplaces the transparent
colour at every depth but 8, and refuses a file whose profile or text unpacks to over a megabyte."""

import logging
import struct

import imagecodecs
from PIL import Image

from core.imaging.bit_depths import Noted, to_eight_bits

# Or libpng's remarks on harmless metadata are printed, without the file's name.
logging.getLogger("imagecodecs").addHandler(logging.NullHandler())


def png_chunks(png: bytes) -> dict[bytes, memoryview]:
    """The first of each kind. libpng gives the pixels alone."""
    found, at = dict[bytes, memoryview](), 8
    while at + 8 <= len(png) and b"IEND" not in found:
        length, kind = struct.unpack_from(">I4s", png, at)
        found.setdefault(kind, memoryview(png)[at + 8 : at + 8 + length])
        at += 12 + length
    return found


def png_image(png: bytes) -> Noted:
    """Deep grey values stay as they are, since they may be a mask's labels."""
    values = imagecodecs.png_decode(png)
    if values.itemsize == 1 or values.ndim == 2:
        return Image.fromarray(values), ()
    if values.shape[2] == 3:
        return to_eight_bits(values)
    colour, alpha = values[..., :3] if values.shape[2] == 4 else values[..., 0], values[..., -1]
    image, notes = to_eight_bits(colour, hidden=alpha == 0)
    image.putalpha(Image.fromarray((alpha >> 8).astype("u1")))
    return image, notes
