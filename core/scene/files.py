"""Saving, opening and exporting scenes."""

from dataclasses import replace
from pathlib import Path

from PIL import Image

from core.errors import PathLike, SaveError, SceneError, os_cause
from core.files import atomic_write, content_hash
from core.images import Picture, open_picture, picture_from_array
from core.scene.archives import ArchiveFormat
from core.scene.records import scene_from_record, scene_record
from core.scene.render import render_scene
from core.scene.values import Scene

SCENE_SUFFIX = ".hmaxscene"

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


def scene_picture(scene: Scene, name: str | None = None, size: int = 256) -> Picture:
    """The render as a picture, named by default after the scene's title."""
    return picture_from_array(render_scene(scene), name or scene.title or "scene", size)


def open_picture_or_scene(path: PathLike, size: int = 256) -> Picture:
    """As `open_picture`, but a scene file gives its render. Also raises `SceneError`."""
    if not (Path(path).suffix.lower() == SCENE_SUFFIX or is_scene_file(path)):
        return open_picture(path, size)
    picture = scene_picture(load_scene(path), Path(path).name, size)
    try:
        return replace(picture, path=Path(path), content_hash=content_hash(path))
    except OSError as error:
        raise SceneError(path, f"cannot be read: {os_cause(error)}") from error
