"""What a worker process finds out about one picture."""

from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from core.arrays import Bytes, Floats
from core.errors import FileError, PictureError
from core.features import file_features
from core.files import content_hash
from core.images import Picture, open_picture, picture_from_array, thumbnail
from core.network import passes
from core.network.network import Network


@dataclass(frozen=True, eq=False, slots=True)
class Reading:
    content_hash: str
    """Empty if the file cannot be read at all."""
    features: Floats | None = None
    thumbnail: Bytes | None = None
    failure: str = ""


def picture_of(source: Path | Picture, size: int) -> Picture:
    """For a network that reads `size` pixels. A scene gives its render. Raises `FileError`."""
    if isinstance(source, Picture):
        if len(source.image) == size:
            return source
        if source.path is None:
            return picture_from_array(source.rgba, source.name, size)
        source = source.path
    try:
        return open_picture(source, size)
    except PictureError:
        from core.scene.files import open_picture_or_scene  # Slow to import, and seldom needed.

        return open_picture_or_scene(source, size)


def hash_of(source: Path | Picture) -> str:
    """Empty for anything but a readable, ordinary file or a picture."""
    if isinstance(source, Picture):
        return source.content_hash
    with suppress(OSError):
        return content_hash(source) if source.is_file() else ""
    return ""


def read_features(source: Path | Picture, network: Network) -> Reading:
    try:
        return Reading(hash_of(source), features=_features(source, network))
    except FileError as error:
        return Reading(hash_of(source), failure=error.cause)


def read_thumbnail(source: Path | Picture, longest: int) -> Reading:
    try:
        picture = source if isinstance(source, Picture) else picture_of(source, longest)
    except FileError as error:
        return Reading(hash_of(source), failure=error.cause)
    return Reading(picture.content_hash, thumbnail=thumbnail(picture, longest))


def _features(source: Path | Picture, network: Network) -> Floats:
    if isinstance(source, Path):
        with suppress(PictureError):  # It may be a scene. If not, the cause comes again below.
            return file_features(source, network)
    return passes.features(network, picture_of(source, network.config.image_size).image)
