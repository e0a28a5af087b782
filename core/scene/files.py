"""Saving, opening and exporting scenes."""

from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path

from PIL import Image

from core.base.errors import PathLike, SaveError, SceneError, os_cause
from core.base.files import atomic_write, content_hash
from core.base.suffixes import SCENE_SUFFIX
from core.imaging.input_spec import InputSpec
from core.imaging.pictures import Picture, open_picture, picture_from_array
from core.scene.archives import ArchiveFormat, Oversized, Record
from core.scene.layers import LARGEST_WHOLE, extent
from core.scene.render import render_scene
from core.scene.values import Backdrop, Scene, SceneObject, Sprite, Stroke

MOST_DRAWN_PIXELS = 320_000_000

# Spelt out, so that renaming a field cannot silently change the format.
_BACKDROP_FIELDS = ("kind", "size", "angle", "contrast", "seed")
_OBJECT_FIELDS = ("id", "name", "scale", "angle", "flipped", "opacity", "visible")


_FORMAT = ArchiveFormat("scene", version=1)
_EXPORTS = {
    ".png": "PNG",
    ".tif": "TIFF",
    ".tiff": "TIFF",
    ".bmp": "BMP",
    ".jpg": "JPEG",
    ".jpeg": "JPEG",
}
EXPORT_SUFFIXES = tuple(_EXPORTS)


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


def save_scene(scene: Scene, path: PathLike) -> None:
    """Write one self-contained file, whole or not at all. Raises `SaveError`."""
    _FORMAT.save(path, lambda sprites: scene_record(scene, sprites))


def load_scene(path: PathLike) -> Scene:
    """Raises `SceneError` for a file that is missing, damaged, foreign, oversized or newer."""
    return _FORMAT.load(path, scene_from_record)


def is_scene_file(path: PathLike) -> bool:
    """Whether a file's content, whatever its name, is that of a scene. Never raises."""
    return _FORMAT.matches(path)


def export_scene(scene: Scene, path: PathLike) -> None:
    """Write the render as a picture. All formats but JPEG give exactly the scene's score."""
    kind = _EXPORTS.get(Path(path).suffix.lower())
    if kind is None:
        raise SaveError(path, f"could not be saved: end its name in one of {', '.join(_EXPORTS)}")
    image = Image.fromarray(render_scene(scene))
    with atomic_write(path) as file:
        image.save(file, kind, **({"quality": 95} if kind == "JPEG" else {}))


def scene_picture(scene: Scene, name: str | None = None, size: int | InputSpec = 256) -> Picture:
    """The render as a picture, named by default after the scene's title."""
    return picture_from_array(render_scene(scene), name or scene.title or "scene", size)


def open_picture_or_scene(path: PathLike, size: int | InputSpec = 256) -> Picture:
    """As `open_picture`, but a scene file gives its render. Also raises `SceneError`."""
    if not (Path(path).suffix.lower() == SCENE_SUFFIX or is_scene_file(path)):
        return open_picture(path, size)
    picture = scene_picture(load_scene(path), Path(path).name, size)
    try:
        return replace(picture, path=Path(path), content_hash=content_hash(path))
    except OSError as error:
        raise SceneError(path, f"cannot be read: {os_cause(error)}") from error
