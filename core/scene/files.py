"""Saving, opening and exporting scenes."""

from collections.abc import Mapping
from dataclasses import asdict, replace
from pathlib import Path
from typing import NotRequired, TypedDict

from PIL import ExifTags, Image

from core.base.documents import record_of
from core.base.errors import PathLike, SaveError, SceneError, os_cause
from core.base.files import content_hash
from core.base.geometry import Size
from core.base.outputs import PICTURE, write_output
from core.base.suffixes import SCENE_SUFFIX
from core.imaging.input_spec import InputSpec
from core.imaging.pictures import Picture, open_picture, picture_from_array
from core.scene.archives import ArchiveFormat, Oversized, Record
from core.scene.layers import LARGEST_WHOLE, extent
from core.scene.render import render_scene
from core.scene.values import (
    Backdrop,
    BackdropKind,
    Colour,
    ModelMark,
    Point,
    Scene,
    SceneObject,
    Sprite,
    Stroke,
    Tool,
)

MOST_DRAWN_PIXELS = 320_000_000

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


# The format is spelt out, so that renaming a field of a scene cannot silently change it.
class _StrokeRecord(TypedDict):
    tool: Tool
    radius: float
    colour: Colour
    points: tuple[Point, ...]


class _BackdropRecord(TypedDict):
    kind: BackdropKind
    size: float
    angle: float
    contrast: float
    seed: int
    colour: Colour
    picture: str | None


class _ObjectRecord(TypedDict):
    id: int
    name: str
    scale: float
    angle: float
    flipped: bool
    opacity: float
    visible: bool
    centre: Point
    picture: str
    strokes: list[_StrokeRecord]


class SceneRecord(TypedDict):
    """A scene as JSON, which names its sprites by key."""

    title: str
    size: Size
    backdrop: _BackdropRecord
    objects: list[_ObjectRecord]
    strokes: list[_StrokeRecord]


class _SceneFileRecord(SceneRecord):
    model: NotRequired[ModelMark]


def scene_record(scene: Scene, sprites: dict[str, Sprite]) -> Record:
    """Adds the scene's sprites to `sprites`."""
    _check_drawable(scene)

    def key(sprite: Sprite | None) -> str | None:
        return sprites.setdefault(sprite.key, sprite).key if sprite else None

    def strokes(owner: Scene | SceneObject) -> list[Record]:
        return [record_of(stroke, _StrokeRecord) for stroke in owner.strokes]

    objects = [
        record_of(item, _ObjectRecord, picture=key(item.sprite), strokes=strokes(item))
        for item in scene.objects
    ]
    backdrop = record_of(scene.backdrop, _BackdropRecord, picture=key(scene.backdrop.picture))
    return record_of(scene, SceneRecord, backdrop=backdrop, objects=objects, strokes=strokes(scene))


def scene_from_record(record: SceneRecord, sprites: Mapping[str, Sprite]) -> Scene:
    def strokes(owner: Record) -> tuple[Stroke, ...]:
        return tuple(Stroke(**stroke) for stroke in owner["strokes"])

    def item(stored: Record) -> SceneObject:
        values = {**stored, "strokes": strokes(stored)}
        return SceneObject(sprite=sprites[values.pop("picture")], **values)

    key = record["backdrop"]["picture"]
    values: Record = {**record["backdrop"], "picture": None if key is None else sprites[key]}
    objects = tuple(map(item, record["objects"]))
    scene = Scene(record["size"], Backdrop(**values), objects, strokes(record), record["title"])
    _check_drawable(scene)
    return scene


def _check_drawable(scene: Scene) -> None:
    largest = LARGEST_WHOLE * scene.size[0] * scene.size[1]
    if sum(min(extent(item).area, largest) for item in scene.objects) > MOST_DRAWN_PIXELS:
        raise Oversized(f"its objects cover over {MOST_DRAWN_PIXELS // 10**6} million pixels")


def save_scene(scene: Scene, path: PathLike) -> None:
    """Write one self-contained file, whole or not at all. Raises `SaveError`."""
    model = {"model": asdict(scene.model)} if scene.model else {}
    _FORMAT.save(path, lambda sprites: {**scene_record(scene, sprites), **model})


def load_scene(path: PathLike) -> Scene:
    """Raises `SceneError` for a file that is missing, damaged, foreign, oversized or newer."""

    def build(record: _SceneFileRecord, sprites: Mapping[str, Sprite]) -> Scene:
        return replace(scene_from_record(record, sprites), model=record.get("model"))

    return _FORMAT.load(path, _SceneFileRecord, build)


def is_scene_file(path: PathLike) -> bool:
    """Whether a file's content, whatever its name, is that of a scene. Never raises."""
    return _FORMAT.matches(path)


def export_scene(scene: Scene, path: PathLike) -> None:
    """Write the render as a picture. All formats but JPEG give exactly the scene's score."""
    kind = _EXPORTS.get(Path(path).suffix.lower())
    if kind is None:
        raise SaveError(path, f"could not be saved: end its name in one of {', '.join(_EXPORTS)}")
    image = Image.fromarray(render_scene(scene))
    exif = Image.Exif()
    exif[ExifTags.Base.Software] = PICTURE.mark
    with write_output(path, PICTURE) as file:
        image.save(file, kind, exif=exif, **({"quality": 95} if kind == "JPEG" else {}))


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
