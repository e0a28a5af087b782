"""Caltech101's outlines, which are small numeric matrices in level 5 MAT-files.

`scipy.io.loadmat` trusts the types and sizes in a file, so that one damaged byte can crash the
process. This reader knows only real matrices, and never takes more memory than `MAX_BYTES` allows.
"""

import struct
import zlib
from collections.abc import Iterator
from itertools import islice

import numpy as np

from core.base.arrays import Floats

MAX_BYTES = 1 << 20

_HEADER_BYTES = 128
_BYTE_ORDERS = {b"\x00\x01IM": "<", b"\x01\x00MI": ">"}
_MATRIX, _COMPRESSED = 14, 15
_NUMBERS = {
    1: "i1",
    2: "u1",
    3: "i2",
    4: "u2",
    5: "i4",
    6: "u4",
    7: "f4",
    9: "f8",
    12: "i8",
    13: "u8",
}
_NUMERIC_CLASSES = range(6, 16)
_COMPLEX_FLAG = 0x800


def outline_corners(data: bytes) -> Floats:
    """(n, 2) of (x, y), in pixels from the picture's top left. Raises `ValueError`."""
    try:
        matrices = read_matrices(data)
    except ValueError as error:
        raise ValueError(f"cannot be read as a Caltech101 outline: {error}") from error
    box, contour = matrices.get("box_coord"), matrices.get("obj_contour")
    if box is None or contour is None or box.size != 4 or len(contour) != 2:
        raise ValueError("is not a Caltech101 outline: it needs box_coord and obj_contour")
    if contour.shape[1] < 3:
        raise ValueError("its outline has fewer than three points; draw one instead")
    top, _, left, _ = box.ravel()
    with np.errstate(all="ignore"):  # MATLAB has the first pixel's centre at (1, 1).
        return np.asarray(contour.T + np.array([left, top]) - 1 + 0.5)


def read_matrices(data: bytes) -> dict[str, Floats]:
    """Each real, two-dimensional matrix by name. Raises `ValueError` with the cause."""
    order = _BYTE_ORDERS.get(data[_HEADER_BYTES - 4 : _HEADER_BYTES])
    if order is None:
        raise ValueError("it is not a MAT-file of version 5 to 7")
    if len(data) > MAX_BYTES:
        raise ValueError("it is far too large")
    found, room = [], MAX_BYTES
    try:
        for kind, body in _elements(data[_HEADER_BYTES:], order):
            if kind == _COMPRESSED:  # It holds one element.
                inflated = _inflate(body, room)
                room -= len(inflated)
                kind, body = next(_elements(inflated, order))
            found.append(_matrix(body, order) if kind == _MATRIX else None)
    except (struct.error, zlib.error, KeyError, StopIteration) as error:
        raise ValueError("it is damaged") from error
    return dict(filter(None, found))


def _inflate(data: bytes, limit: int) -> bytes:
    inflater = zlib.decompressobj()
    inflated = inflater.decompress(data, limit + 1)
    if len(inflated) > limit:
        raise ValueError("it is far too large")
    if not inflater.eof:
        raise ValueError("it is cut off")
    return inflated


def _elements(data: bytes, order: str) -> Iterator[tuple[int, bytes]]:
    at = 0
    while at < len(data):
        kind, size = struct.unpack_from(order + "II", data, at)
        if kind >> 16:  # The short form packs type, size and up to four bytes into one tag.
            kind, size, start, at = kind & 0xFFFF, kind >> 16, at + 4, at + 8
        else:
            padding = 0 if kind == _COMPRESSED else -size % 8
            start, at = at + 8, at + 8 + size + padding
        if start + size > min(at, len(data)):
            raise ValueError("it is cut off or damaged")
        yield kind, data[start : start + size]


def _matrix(body: bytes, order: str) -> tuple[str, Floats] | None:
    parts = list(islice(_elements(body, order), 4))
    if len(parts) < 4:
        return None
    (_, flags), (_, dimensions), (_, name), (kind, numbers) = parts
    (bits,) = struct.unpack_from(order + "I", flags)
    if bits & 0xFF not in _NUMERIC_CLASSES or bits & _COMPLEX_FLAG or len(dimensions) != 8:
        return None
    rows, columns = struct.unpack(order + "II", dimensions)
    number = np.dtype(order + _NUMBERS[kind])
    if rows * columns * number.itemsize != len(numbers):
        raise ValueError("it is damaged")
    values = np.frombuffer(numbers, number).reshape((rows, columns), order="F")
    with np.errstate(invalid="ignore"):
        return name.decode("latin-1"), values.astype(float)
