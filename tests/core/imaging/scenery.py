"""Seeded pictures with detail at every scale, and the ways of storing them that Pillow lacks."""

import struct
import tempfile
import zlib
from pathlib import Path

import numpy as np
from PIL import Image

from core import open_picture


def scenery(seed=0, size=(192, 144)):
    """An RGB picture of smooth random blotches, large and small."""
    rng = np.random.default_rng(seed)
    layers = [
        Image.fromarray(rng.integers(0, 256, (cells, cells, 3), dtype=np.uint8)).resize(size)
        for cells in (4, 10, 28)
    ]
    return Image.fromarray(np.mean(layers, axis=0).astype(np.uint8))


def png_bytes(width, height, depth, colour_type, rows, transparent=None):
    """A PNG of already packed rows."""

    def chunk(kind, data):
        return (
            struct.pack(">I", len(data)) + kind + data + struct.pack(">I", zlib.crc32(kind + data))
        )

    return b"".join(
        [
            b"\x89PNG\r\n\x1a\n",
            chunk(b"IHDR", struct.pack(">IIBBBBB", width, height, depth, colour_type, 0, 0, 0)),
            chunk(b"tRNS", transparent) if transparent else b"",
            chunk(b"IDAT", zlib.compress(b"".join(b"\0" + row for row in rows))),
            chunk(b"IEND", b""),
        ]
    )


def deep_png(values, transparent=None):
    """A 16-bit RGB PNG."""
    rows = [row.astype(">u2").tobytes() for row in values]
    return png_bytes(values.shape[1], values.shape[0], 16, 2, rows, transparent)


def picture_from_bytes(data, name, size=256):
    with tempfile.TemporaryDirectory() as folder:
        (path := Path(folder, name)).write_bytes(data)
        return open_picture(path, size)
