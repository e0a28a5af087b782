"""Drawing backdrops, quickly enough to follow a slider."""

import hashlib
import math

import numpy as np
from PIL import Image, ImageOps

from core.base.arrays import Bytes, Floats
from core.base.geometry import Size
from core.scene.values import Backdrop

_DOT_RADIUS = 0.28
"""As a part of the period."""
_NOISE_TILE = 256


def draw_backdrop(backdrop: Backdrop, size: Size) -> Image.Image:
    """An RGB image of (width, height)."""
    if backdrop.kind in _PATTERNS:
        return _coloured(_PATTERNS[backdrop.kind](backdrop, size), backdrop)
    image = Image.new("RGB", size, backdrop.colour)
    if backdrop.kind == "picture" and backdrop.picture:
        picture = ImageOps.fit(
            Image.fromarray(backdrop.picture.rgba), size, Image.Resampling.LANCZOS
        )
        image.paste(picture, mask=picture)
    return image


def _coloured(lightness: Bytes, backdrop: Backdrop) -> Image.Image:
    swing = backdrop.contrast * (np.arange(256) - 127.5)
    palette = np.floor(np.add.outer(swing, backdrop.colour) + 0.25).clip(0, 255)
    image = Image.fromarray(lightness)
    image.putpalette(palette.astype(np.uint8).tobytes())
    return image.convert("RGB")


def _stripes(backdrop: Backdrop, size: Size) -> Bytes:
    across = np.abs(_phase(size, backdrop.size, backdrop.angle + 90))
    return _edge(across, 0.25, backdrop.size)


def _dots(backdrop: Backdrop, size: Size) -> Bytes:
    squares = _phase(size, backdrop.size, backdrop.angle) ** 2
    squares += _phase(size, backdrop.size, backdrop.angle + 90) ** 2
    return _edge(np.sqrt(squares, out=squares), _DOT_RADIUS, backdrop.size)


def _phase(size: Size, period: float, angle: float) -> Floats:
    """How far each pixel is from the nearest repeat along a direction, from −½ to ½."""
    x, y = ((np.arange(side) + 0.5 - side / 2) / period for side in size)
    x, y = x * math.cos(math.radians(angle)), y * math.sin(math.radians(angle))
    phase: Floats = np.add.outer((y % 1).astype(np.float32), (x % 1).astype(np.float32))
    phase -= np.rint(phase)
    return phase


def _edge(distance: Floats, radius: float, period: float) -> Bytes:
    """Dark within `radius`, light beyond, with one pixel between. Overwrites `distance`."""
    distance -= radius
    distance *= 255 * period
    distance += 128
    return np.clip(distance, 0, 255, out=distance).astype(np.uint8)


def _noise(backdrop: Backdrop, size: Size) -> Bytes:
    # A hash, unlike a random generator, gives a saved scene the same noise in every NumPy.
    stream = hashlib.shake_128(b"%d" % backdrop.seed).digest(_NOISE_TILE**2)
    tile = np.frombuffer(stream, np.uint8).reshape(_NOISE_TILE, _NOISE_TILE)
    spare = max(math.ceil(math.hypot(*size) / backdrop.size - _NOISE_TILE) // 2 + 4, 0)
    grains = Image.fromarray(np.pad(tile, spare, mode="wrap"))
    # Turning is the slow part, so it is done on a grid just fine enough for the grain.
    step = max(backdrop.size / 4, 2)
    width, height = (math.ceil(side / step) for side in size)
    turn = math.radians(backdrop.angle)
    cos, sin = (part * step / backdrop.size for part in (math.cos(turn), math.sin(turn)))
    x, y, middle = size[0] / step / 2, size[1] / step / 2, grains.width / 2
    matrix = (cos, sin, middle - cos * x - sin * y, -sin, cos, middle + sin * x - cos * y)
    coarse = grains.transform(
        (width, height), Image.Transform.AFFINE, matrix, Image.Resampling.BILINEAR
    )
    return np.asarray(coarse.resize(size, Image.Resampling.BICUBIC, (0, 0, 2 * x, 2 * y)))


_PATTERNS = {"stripes": _stripes, "dots": _dots, "noise": _noise}
