"""What the composer offers ready-made. Everything here but `is_shape` may read files."""

import math
from dataclasses import dataclass, replace
from functools import cache

import numpy as np

from core.base.arrays import Bytes
from core.imaging.input_spec import REFERENCE_SIDE
from core.imaging.pictures import open_picture
from core.scene import (
    Backdrop,
    Scene,
    Sprite,
    add_object,
    backdrop_from_picture,
    sprite_from_picture,
)
from core.scene.values import Point
from explorer import bundled

PALE = Backdrop(colour=(206, 208, 214))
"""Wood is about as bright as mid-grey, on which a chair hardly shows under a map."""
_SHAPE_ZOOM, _USUAL_EXTENT = 4, 0.58
_SMALL_THINGS = {"ball": 0.28, "mug": 0.25, "plant": 0.5, "lamp": 0.45, "dalmatian-puppy": 0.5}
_SPOTS = [(x, y) for y in (0.5, 0.7, 0.3) for x in (0.5, 0.25, 0.75)]


@dataclass(frozen=True)
class ShelfItem:
    name: str
    sprite: Sprite
    extent: float | None = _USUAL_EXTENT
    """The part of the canvas that it spans when it is put down. None for the paper's shapes."""

    def placed(self, scene: Scene, centre: Point | None = None) -> Scene:
        """By default where there is most room. A shape gets the size that its model knows."""
        (width, height), (wide, tall) = scene.size, self.sprite.size
        if self.extent is None:
            scale = math.sqrt(width * height) / REFERENCE_SIDE / _SHAPE_ZOOM
        else:
            scale = self.extent * min(width / wide, height / tall)
        return add_object(scene, self.sprite, self.name, centre or _roomiest(scene), scale)


@cache
def drawing(key: str) -> ShelfItem:
    entry, extent = bundled.cutouts()[key], _SMALL_THINGS.get(key, _USUAL_EXTENT)
    return ShelfItem(entry.title, sprite_from_picture(open_picture(entry.path)), extent)


@cache
def shapes() -> dict[str, ShelfItem]:
    from core.reproduce.shapes import SHAPE_NAMES, draw_shape

    sprites = {name: white(draw_shape(name, zoom=_SHAPE_ZOOM)) for name in SHAPE_NAMES}
    return {name: ShelfItem(name, sprite, extent=None) for name, sprite in sprites.items()}


def white(coverage: Bytes) -> Sprite:
    return Sprite(np.dstack([np.full((*coverage.shape, 3), 255, np.uint8), coverage]))


@cache
def place(key: str) -> Backdrop:
    return backdrop_from_picture(open_picture(bundled.places()[key].path))


def is_shape(sprite: Sprite) -> bool:
    return any(sprite == shape.sprite for shape in shapes().values())


def chair_and_dalmatian() -> Scene:
    scene = Scene(backdrop=PALE, title="Chair and dalmatian")
    scene = replace(drawing("chair"), name="Chair", extent=0.8).placed(scene, (180, 244))
    return replace(drawing("dalmatian"), name="Dalmatian", extent=0.62).placed(scene, (470, 288))


def two_shapes() -> Scene:
    """On a square canvas, which the network takes without stretching."""
    scene = Scene((512, 512), title="L and inverted L")
    scene = shapes()["L"].placed(scene, (152, 200))
    return shapes()["inverted L"].placed(scene, (360, 312))


def _roomiest(scene: Scene) -> Point:
    spots = [(x * scene.size[0], y * scene.size[1]) for x, y in _SPOTS]
    taken = [item.centre for item in scene.objects if item.shows]
    return max(spots, key=lambda spot: min((math.dist(spot, at) for at in taken), default=0))
