"""Telling a JPEG that lacks only its end marker from one that is cut off.

Given the marker, a decoder fills whatever is missing with grey and says nothing.
"""

import io
import re

from PIL import Image

_END = b"\xff\xd9"
_MARKER = re.compile(rb"\xff([^\x00\x01\xd0-\xd8\xff])")
_FRAMES, _PROGRESSIVE, _SCAN = (0xC0, 0xC1, 0xC2), 0xC2, 0xDA
_FILLERS = (b"", b"\xd3\x6c\xe9\xb7", b"\xe7\x9d\xf3\xbb", b"\x6d\xb7\xcf")  # Any noise will do.
_UNWRITTEN = 16
"""So many zeros at the end are room that a download never filled."""


def with_end_marker(jpeg: bytes) -> bytes | None:
    """The file made whole, or None if pixels are missing too."""
    if jpeg.endswith(bytes(_UNWRITTEN)):
        jpeg = jpeg.rstrip(b"\0")
    jpeg = jpeg.removesuffix(b"\xff")
    try:
        # The pixels are all there if nothing that follows them can change any.
        whole = _has_every_scan(jpeg) and len({_pixels(jpeg, each) for each in _FILLERS}) == 1
    except (OSError, IndexError):
        return None
    return jpeg + _END if whole else None


def _pixels(jpeg: bytes, filler: bytes) -> bytes:
    restarts = b"".join(bytes([0xFF, 0xD0 + number]) + filler * 64 for number in range(8))
    with Image.open(io.BytesIO(jpeg + filler * 64 + restarts + _END), formats=["JPEG"]) as image:
        return image.tobytes()


def _has_every_scan(jpeg: bytes) -> bool:
    """Whether a scan brings the last bit of each of each component's 64 coefficients."""
    at, progressive, components, done = 2, False, 0, set[tuple[int, int]]()
    while found := _MARKER.search(jpeg, at):
        marker, start = found[1][0], found.end()
        at = start + int.from_bytes(jpeg[start : start + 2])
        body = jpeg[start + 2 : at]
        if marker in _FRAMES:
            progressive, components = marker == _PROGRESSIVE, body[5]
        elif marker == _SCAN:
            first, last, bits = body[1 + 2 * body[0] :][:3].ljust(3, b"\1")
            if not progressive or not bits & 15:
                numbers = range(first, last + 1) if progressive else range(64)
                done |= {(each, n) for each in body[1 : 1 + 2 * body[0] : 2] for n in numbers}
    return len(done) == 64 * components > 0
