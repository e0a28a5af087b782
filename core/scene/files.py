"""Saving, opening and exporting scenes."""

from dataclasses import replace
from pathlib import Path

from PIL import ExifTags, Image

from core.base.errors import PathLike, SaveError, SceneError, os_errors_as
from core.base.files import content_hash
from core.base.outputs import PICTURE, write_output
from core.base.suffixes import SCENE_SUFFIX
from core.imaging.input_spec import InputSpec
from core.imaging.pictures import Picture, open_picture, picture_from_array
from core.scene.archives import ArchiveFormat
from core.scene.render import render_scene
from core.scene.values import Scene

EXPORT_SUFFIXES = (".png", ".tif", ".tiff", ".bmp", ".jpg", ".jpeg")

_FORMAT = ArchiveFormat("scene", Scene, version=1)


def save_scene(scene: Scene, path: PathLike) -> None:
    """Write one self-contained file, whole or not at all. Raises `SaveError`."""
    _FORMAT.save(scene, path, **({"model": scene.model} if scene.model else {}))


def load_scene(path: PathLike) -> Scene:
    """Raises `SceneError` for a file that is missing, damaged, foreign, oversized or newer."""
    return _FORMAT.load(path)


def is_scene_file(path: PathLike) -> bool:
    """Whether a file's content, whatever its name, is that of a scene. Never raises."""
    return _FORMAT.matches(path)


def export_scene(scene: Scene, path: PathLike) -> None:
    """Write the render as a picture. All formats but JPEG give exactly the scene's score."""
    if (suffix := Path(path).suffix.lower()) not in EXPORT_SUFFIXES:
        cure = f"end its name in one of {', '.join(EXPORT_SUFFIXES)}"
        raise SaveError(path, f"could not be saved: {cure}")
    image, kind = Image.fromarray(render_scene(scene)), Image.registered_extensions()[suffix]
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
    with os_errors_as(SceneError, path, "cannot be read"):
        return replace(picture, path=Path(path), content_hash=content_hash(path))
