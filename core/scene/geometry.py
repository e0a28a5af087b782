"""Where an object is on the canvas, and what is under the pointer."""

import math

import numpy as np
from numpy.typing import ArrayLike

from core.base.arrays import Floats
from core.scene.values import Point, Scene, SceneObject

_SOLID_ALPHA = 32


def orientation(item: SceneObject) -> Floats:
    """The matrix that flips and turns a row (x, y) from the right. Its transpose undoes it."""
    cos, sin = math.cos(math.radians(item.angle)), math.sin(math.radians(item.angle))
    flip = -1 if item.flipped else 1
    return np.array([[flip * cos, flip * sin], [-sin, cos]]).round(12)


def to_canvas(item: SceneObject, points: ArrayLike) -> Floats:
    """Points (..., 2) of the object's sprite, as points of the canvas."""
    from_middle = np.asarray(points, float) - np.array(item.sprite.size) / 2
    return np.asarray(item.scale * from_middle @ orientation(item) + item.centre)


def to_sprite(item: SceneObject, points: ArrayLike) -> Floats:
    """Points (..., 2) of the canvas, as points of the object's sprite."""
    from_centre = (np.asarray(points, float) - np.array(item.centre)) / max(item.scale, 1e-9)
    return np.asarray(from_centre @ orientation(item).T + np.array(item.sprite.size) / 2)


def corners(item: SceneObject) -> tuple[Point, ...]:
    """The sprite's top left, top right, bottom right and bottom left corners on the canvas."""
    width, height = item.sprite.size
    points = to_canvas(item, [(0, 0), (width, 0), (width, height), (0, height)])
    return tuple((x, y) for x, y in points.tolist())


def object_at(scene: Scene, x: float, y: float, reach: float = 0) -> SceneObject | None:
    """The topmost object that shows at a point, looking through transparent parts.

    Failing that, the topmost within about `reach` pixels, which makes thin things easy to grab.
    """
    for slack in (0, reach) if reach else (0,):
        for item in reversed(scene.objects):
            if item.shows and _is_solid_near(item, (x, y), slack):
                return item
    return None


def _is_solid_near(item: SceneObject, point: Point, slack: float) -> bool:
    at, slack = to_sprite(item, point), slack / item.scale
    left, top = np.clip(np.floor(at - slack), 0, item.sprite.size).astype(int)
    right, bottom = np.clip(np.floor(at + slack) + 1, 0, item.sprite.size).astype(int)
    return bool((item.sprite.rgba[top:bottom, left:right, 3] >= _SOLID_ALPHA).any())
