"""Edits. Each returns a new scene; a value beyond its range is clamped, as a drag needs."""

import re
from collections.abc import Iterable
from dataclasses import replace
from typing import Any

import numpy as np

from core.base.errors import UsageError
from core.scene.geometry import to_sprite
from core.scene.values import (
    FARTHEST,
    MAX_SCALE,
    Backdrop,
    Colour,
    Point,
    Scene,
    SceneObject,
    Sprite,
    Stroke,
    Tool,
)

_DUPLICATE_OFFSET = 0.04


def add_object(
    scene: Scene,
    sprite: Sprite,
    name: str,
    centre: Point | None = None,
    scale: float | None = None,
) -> Scene:
    """Put a sprite in front, as `objects[-1]`: by default in the middle, at half the canvas's size.

    A name that is taken gets a number.
    """
    if centre is None:
        centre = (scene.size[0] / 2, scene.size[1] / 2)
    if scale is None:
        scale = min(scene.size[0] / sprite.size[0], scene.size[1] / sprite.size[1]) / 2
    return _with_copy(scene, SceneObject(1, name, sprite, (0, 0), scale), centre)


def move_object(scene: Scene, object_id: int, centre: Point) -> Scene:
    return _change(scene, object_id, centre=_point(*centre))


def scale_object(scene: Scene, object_id: int, scale: float) -> Scene:
    return _change(scene, object_id, scale=_clamp(scale, 0, MAX_SCALE))


def rotate_object(scene: Scene, object_id: int, angle: float) -> Scene:
    """Set the angle, in degrees clockwise."""
    return _change(scene, object_id, angle=float(angle) % 360)


def flip_object(scene: Scene, object_id: int, vertically: bool = False) -> Scene:
    """Mirror the object as it is seen, left to right or top to bottom."""
    item = scene.find(object_id)
    angle = (180 * vertically - item.angle) % 360
    return _change(scene, object_id, flipped=not item.flipped, angle=angle)


def fade_object(scene: Scene, object_id: int, opacity: float) -> Scene:
    return _change(scene, object_id, opacity=_clamp(opacity, 0, 1))


def hide_object(scene: Scene, object_id: int, hidden: bool = True) -> Scene:
    return _change(scene, object_id, visible=not hidden)


def rename_object(scene: Scene, object_id: int, name: str) -> Scene:
    return _change(scene, object_id, name=_free_name(delete_object(scene, object_id), name))


def reorder_object(scene: Scene, object_id: int, position: int) -> Scene:
    """Move an object to `position` in `objects`, where 0 is the back."""
    others = list(delete_object(scene, object_id).objects)
    others.insert(max(position, 0), scene.find(object_id))
    return replace(scene, objects=tuple(others))


def duplicate_object(scene: Scene, object_id: int) -> Scene:
    """Put a copy in front, as `objects[-1]`, a little below and to the right."""
    item, offset = scene.find(object_id), round(_DUPLICATE_OFFSET * min(scene.size))
    return _with_copy(scene, item, (item.centre[0] + offset, item.centre[1] + offset))


def paste_object(scene: Scene, item: SceneObject) -> Scene:
    """Put a copy of any scene's object in front: on the canvas, and not exactly over another."""
    x, y = (_clamp(at, 0, side) for at, side in zip(item.centre, scene.size, strict=True))
    offset = max(round(_DUPLICATE_OFFSET * min(scene.size)), 1)
    while any(each.centre == (x, y) for each in scene.objects):
        x, y = x + offset, y + offset
    return _with_copy(scene, replace(item, visible=True), (x, y))


def _with_copy(scene: Scene, item: SceneObject, centre: Point) -> Scene:
    free_id = max((each.id for each in scene.objects), default=0) + 1
    copy = replace(item, id=free_id, name=_free_name(scene, item.name), centre=_point(*centre))
    return replace(scene, objects=(*scene.objects, copy))


def delete_object(scene: Scene, object_id: int) -> Scene:
    gone = scene.find(object_id)
    return replace(scene, objects=tuple(item for item in scene.objects if item is not gone))


def set_backdrop(scene: Scene, backdrop: Backdrop) -> Scene:
    """Strokes on the canvas stay, and now work on the new backdrop."""
    return replace(scene, backdrop=backdrop)


def add_stroke(
    scene: Scene,
    tool: Tool,
    points: Iterable[Point],
    radius: float,
    colour: Colour = (0, 0, 0),
    on: int | None = None,
) -> Scene:
    """Draw through canvas points, with a radius in canvas pixels, `on` an object or the canvas.

    A stroke on an object touches that object alone and moves with it. On the canvas, erasing
    blurs the backdrop behind the objects, and paint lies in front of everything.
    """
    if on is not None:
        radius /= max(scene.find(on).scale, 1e-9)
    stroke = Stroke(tool, _local(scene, on, points), _clamp(radius, 0, FARTHEST), colour)
    return _with_strokes(scene, on, (*_strokes(scene, on), stroke))


def extend_stroke(scene: Scene, points: Iterable[Point], on: int | None = None) -> Scene:
    """Continue the latest stroke of an object, or of the canvas, through more canvas points."""
    if not _strokes(scene, on):
        raise UsageError("there is no stroke to extend; begin one with add_stroke")
    *earlier, last = _strokes(scene, on)
    longer = replace(last, points=last.points + _local(scene, on, points))
    return _with_strokes(scene, on, (*earlier, longer))


def clear_strokes(scene: Scene, on: int | None = None) -> Scene:
    return _with_strokes(scene, on, ())


def _strokes(scene: Scene, on: int | None) -> tuple[Stroke, ...]:
    return scene.strokes if on is None else scene.find(on).strokes


def _with_strokes(scene: Scene, on: int | None, strokes: tuple[Stroke, ...]) -> Scene:
    return replace(scene, strokes=strokes) if on is None else _change(scene, on, strokes=strokes)


def _local(scene: Scene, on: int | None, points: Iterable[Point]) -> tuple[Point, ...]:
    array = np.array(list(points), float).reshape(-1, 2)
    local = array if on is None else to_sprite(scene.find(on), array)
    return tuple(_point(x, y) for x, y in local.round(3).tolist())


def with_changed(scene: Scene, new: SceneObject) -> Scene:
    """`new` takes the place of the object with its id."""
    return replace(scene, objects=tuple(new if o.id == new.id else o for o in scene.objects))


def _change(scene: Scene, object_id: int, **changes: Any) -> Scene:
    return with_changed(scene, replace(scene.find(object_id), **changes))


def _free_name(scene: Scene, wish: str) -> str:
    taken = {item.name for item in scene.objects}
    name = wish.strip() or "object"
    stem, number = re.sub(r" \d+$", "", name), 1
    while name in taken:
        number += 1
        name = f"{stem} {number}"
    return name


def _point(x: float, y: float) -> Point:
    return _clamp(x, -FARTHEST, FARTHEST), _clamp(y, -FARTHEST, FARTHEST)


def _clamp(value: float, low: float, high: float) -> float:
    return float(min(max(value, low), high))
