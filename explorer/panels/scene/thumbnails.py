"""Small pictures of sprites and backdrops."""

from functools import lru_cache
from weakref import WeakKeyDictionary

import numpy as np
from PyQt6.QtGui import QImage

from core.imaging.pictures import thumbnail
from core.scene import Backdrop, Sprite
from core.scene.backdrops import draw_backdrop
from core.scene.values import MID_GREY
from explorer.widgets.images import to_qimage

_SIDE = 96
_made: WeakKeyDictionary[Sprite, QImage] = WeakKeyDictionary()


def sprite_thumbnail(sprite: Sprite) -> QImage:
    """Kept for as long as the sprite is."""
    if (image := _made.get(sprite)) is None:
        image = _made[sprite] = _shrunk(sprite)
    return image


def _shrunk(sprite: Sprite) -> QImage:
    step = max(max(sprite.size) // (3 * _SIDE), 1)
    pixels = thumbnail(sprite.rgba[::step, ::step], _SIDE)
    solid = pixels[pixels[..., 3] > 127]
    if len(solid) and solid[:, :3].min() > 240:  # All white, as the shapes are: it needs a ground.
        grey = MID_GREY[0] + pixels[..., 3] // 2
        return to_qimage(np.asarray(grey, np.uint8))
    return to_qimage(pixels)


def backdrop_thumbnail(backdrop: Backdrop) -> QImage:
    """Patterns are drawn at one size and angle, so that a slider draws nothing here."""
    if backdrop.kind == "picture" and backdrop.picture:
        return sprite_thumbnail(backdrop.picture)
    size = 8.0 if backdrop.kind == "noise" else 24.0
    return _pattern(Backdrop(backdrop.kind, backdrop.colour, size=size))


@lru_cache(maxsize=16)
def _pattern(backdrop: Backdrop) -> QImage:
    return to_qimage(np.asarray(draw_backdrop(backdrop, (_SIDE, _SIDE))))
