"""Scenes as JSON records, which name their sprites by key."""

from collections.abc import Mapping

from core.scene.archives import Oversized, Record
from core.scene.layers import LARGEST_WHOLE
from core.scene.sprites import Sprite
from core.scene.transforms import extent
from core.scene.values import Backdrop, Scene, SceneObject, Stroke

MOST_DRAWN_PIXELS = 320_000_000

# Spelt out, so that renaming a field cannot silently change the format.
_BACKDROP_FIELDS = ("kind", "size", "angle", "contrast", "seed")
_OBJECT_FIELDS = ("id", "name", "scale", "angle", "flipped", "opacity", "visible")


def scene_record(scene: Scene, sprites: dict[str, Sprite]) -> Record:
    """Adds the scene's sprites to `sprites`."""
    _check_drawable(scene)
    picture = scene.backdrop.picture
    used = [item.sprite for item in scene.objects] + ([picture] if picture else [])
    sprites.update({sprite.key: sprite for sprite in used})
    backdrop = {name: getattr(scene.backdrop, name) for name in (*_BACKDROP_FIELDS, "colour")}
    return {
        "title": scene.title,
        "size": scene.size,
        "backdrop": {**backdrop, "picture": picture.key if picture else None},
        "objects": [_object_record(item) for item in scene.objects],
        "strokes": _stroke_records(scene.strokes),
    }


def scene_from_record(record: Record, sprites: Mapping[str, Sprite]) -> Scene:
    scene = Scene(
        tuple(record["size"]),
        _backdrop(record["backdrop"], sprites),
        tuple(_object(item, sprites) for item in record["objects"]),
        _strokes(record["strokes"]),
        record["title"],
    )
    _check_drawable(scene)
    return scene


def _check_drawable(scene: Scene) -> None:
    largest = LARGEST_WHOLE * scene.size[0] * scene.size[1]
    if sum(min(extent(item).area, largest) for item in scene.objects) > MOST_DRAWN_PIXELS:
        raise Oversized(f"its objects cover over {MOST_DRAWN_PIXELS // 10**6} million pixels")


def _object_record(item: SceneObject) -> Record:
    plain = {name: getattr(item, name) for name in (*_OBJECT_FIELDS, "centre")}
    return {**plain, "picture": item.sprite.key, "strokes": _stroke_records(item.strokes)}


def _stroke_records(strokes: tuple[Stroke, ...]) -> list[Record]:
    return [
        {"tool": s.tool, "radius": s.radius, "colour": s.colour, "points": s.points}
        for s in strokes
    ]


def _backdrop(record: Record, sprites: Mapping[str, Sprite]) -> Backdrop:
    return Backdrop(
        colour=tuple(record["colour"]),
        picture=None if record["picture"] is None else sprites[record["picture"]],
        **{name: record[name] for name in _BACKDROP_FIELDS},
    )


def _object(record: Record, sprites: Mapping[str, Sprite]) -> SceneObject:
    return SceneObject(
        sprite=sprites[record["picture"]],
        centre=tuple(record["centre"]),
        strokes=_strokes(record["strokes"]),
        **{name: record[name] for name in _OBJECT_FIELDS},
    )


def _strokes(records: list[Record]) -> tuple[Stroke, ...]:
    return tuple(
        Stroke(r["tool"], tuple((x, y) for x, y in r["points"]), r["radius"], tuple(r["colour"]))
        for r in records
    )
