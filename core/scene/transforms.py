"""Scaling, flipping and turning a sprite, with premultiplied alpha so that edges stay clean.

Boxes here count from the object's anchor: its centre, rounded to a whole pixel.
"""

import math

import numpy as np
from PIL import Image, ImageOps

from core.scene.boxes import Box
from core.scene.cache import PixelCache
from core.scene.geometry import orientation
from core.scene.sprites import Sprite
from core.scene.values import SceneObject, Size

_BORDER = 2
"""Transparent pixels around a sprite that is turned, which smooth its straight edges."""


def anchor(item: SceneObject) -> tuple[int, int]:
    return math.floor(item.centre[0] + 0.5), math.floor(item.centre[1] + 0.5)


def extent(item: SceneObject) -> Box:
    """The box that holds the whole object."""
    width, height = _scaled_size(item)
    if _is_upright(item):
        return Box(-width // 2, -height // 2, width // 2, height // 2)
    sides = np.array([width, height]) + _BORDER * max(item.scale, 1)
    x, y = (math.ceil(half) for half in sides @ np.abs(orientation(item)) / 2)
    return Box(-x, -y, x, y)


def transformed(item: SceneObject, window: Box, cache: PixelCache[Image.Image]) -> Image.Image:
    """The part of the object within `window`, in mode RGBA."""
    if _is_upright(item) and _scaled_size(item) == item.sprite.size:
        # Premultiplying would round the colours, and nothing is resampled here.
        return _upright(item, Image.fromarray(item.sprite.rgba), window)
    size = _scaled_size(item) if item.scale < 1 else item.sprite.size
    source = _shrunk(item.sprite, size, cache)
    resample = _upright if _is_upright(item) else _turned
    return resample(item, source, window).convert("RGBA")


def _is_upright(item: SceneObject) -> bool:
    return item.angle % 360 == 0


def _scaled_size(item: SceneObject) -> Size:
    width, height = item.sprite.size
    return max(round(width * item.scale), 1), max(round(height * item.scale), 1)


def _shrunk(sprite: Sprite, size: Size, cache: PixelCache[Image.Image]) -> Image.Image:
    def reduced(factor: int) -> Image.Image:
        if factor == 1:
            return cache.get((sprite.key, 1), lambda: Image.fromarray(sprite.rgba).convert("RGBa"))
        return cache.get((sprite.key, factor), lambda: reduced(1).reduce(factor))

    def resized() -> Image.Image:
        # Averaging blocks first is quick, and unseen while 1.4 pixels or more remain for each.
        factor = max(int(min(sprite.size[0] / size[0], sprite.size[1] / size[1]) / 1.4), 1)
        box = (0, 0, sprite.size[0] / factor, sprite.size[1] / factor)
        return reduced(factor).resize(size, Image.Resampling.BICUBIC, box)

    return reduced(1) if size == sprite.size else cache.get((sprite.key, size), resized)


def _upright(item: SceneObject, source: Image.Image, window: Box) -> Image.Image:
    whole = extent(item)
    part = window.seen_from(whole)
    source = ImageOps.mirror(source) if item.flipped else source
    if source.size == whole.size:
        return source.crop(part)
    left, right = (x * source.width / whole.size[0] for x in (part.left, part.right))
    top, bottom = (y * source.height / whole.size[1] for y in (part.top, part.bottom))
    return source.resize(window.size, Image.Resampling.BICUBIC, (left, top, right, bottom))


def _turned(item: SceneObject, source: Image.Image, window: Box) -> Image.Image:
    padded = source.crop(Box(0, 0, *source.size).grown(_BORDER))
    back = orientation(item) / max(item.scale, 1)
    origin = back @ (window.left, window.top) + np.array(padded.size) / 2
    matrix = np.column_stack([back, origin]).ravel().tolist()
    return padded.transform(window.size, Image.Transform.AFFINE, matrix, Image.Resampling.BILINEAR)
