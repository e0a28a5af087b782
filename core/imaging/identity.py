"""Knowing a picture again: by its file's bytes or, where only metadata changed, by its pixels.

The file's hash stays beside that of the pixels, because older notes and models have no other, and
because another version of a decoder may round differently.
"""

import hashlib
import math
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple, Protocol, TypeVar

from PIL import Image

from core.base.disk_cache import DiskCache
from core.base.errors import PathLike, PictureError
from core.base.files import content_hash
from core.base.progress import OnProgress, tracked
from core.base.workers import map_in_workers
from core.imaging.decoding import Decoded, decode, reading, visible

_Value = TypeVar("_Value")
MOST_HASHED = 1_000_000
"""Pixels. More are averaged first, as hashing them all would slow a folder by a quarter."""


class Identified(Protocol):
    """A picture, or a record of one. Either hash is empty where it is not known."""

    @property
    def content_hash(self) -> str: ...
    @property
    def pixel_hash(self) -> str: ...


class Identity(NamedTuple):
    content_hash: str = ""
    pixel_hash: str = ""

    @classmethod
    def of(cls, picture: Identified | str) -> "Identity":
        """A text is the hash of a file."""
        if isinstance(picture, str):
            return cls(picture)
        return cls(picture.content_hash, picture.pixel_hash)


def keyed(pairs: Iterable[tuple[Identified | str, _Value]]) -> dict[str, _Value]:
    """Each value under both hashes of its picture, for `found_in`."""
    return {key: value for picture, value in pairs for key in Identity.of(picture) if key}


def found_in(values: Mapping[str, _Value], picture: Identified | str) -> _Value | None:
    """What is kept for this very file, or else for its pixels."""
    return next((values[key] for key in Identity.of(picture) if key in values), None)


def same_picture(first: Identified | str, second: Identified | str) -> bool:
    return found_in(keyed([(first, True)]), second) is not None


def pixel_hash(shown: Image.Image) -> str:
    """The SHA-256 of the shape and the RGB values, or the RGBA ones if any is not opaque."""
    width, height = shown.size
    if width * height > MOST_HASHED:
        shown = shown.reduce(math.isqrt(width * height // MOST_HASHED) + 1)
    opaque = not shown.has_transparency_data or not any(shown.getchannel("A").histogram()[:255])
    mode = "RGB" if opaque else "RGBA"
    values = (shown if shown.mode == mode else shown.convert(mode)).tobytes()
    return hashlib.sha256(repr((height, width, len(mode))).encode() + values).hexdigest()


def read_identified(path: PathLike) -> tuple[Identity, Decoded]:
    """With its `visible` pixels. Raises `PictureError`."""
    with reading(path) as file:
        decoded = decode(file, path)
        shown, notes = visible(decoded.image)
        file.seek(0)
        digest = hashlib.file_digest(file, "sha256").hexdigest()  # type: ignore[call-overload]
        decoded = Decoded(shown, decoded.orientation, decoded.notes + notes)
        return Identity(digest, pixel_hash(shown)), decoded


def remember(identity: Identity) -> None:
    """Spare `identify` the decoding of this file."""
    DiskCache("pixel-hashes").write(identity.content_hash, identity.pixel_hash.encode())


def identify(path: Path) -> Identity:
    """It never raises: whatever reads the picture says what is wrong with it."""
    try:
        with reading(path):
            digest = content_hash(path)
    except PictureError:
        return Identity()
    if known := DiskCache("pixel-hashes").read(digest):
        return Identity(digest, known.decode())
    try:
        identity = read_identified(path)[0]
    except PictureError:
        return Identity(digest)
    if identity.content_hash == digest:  # Or else it was rewritten meanwhile.
        remember(identity)
    return identity


def identify_all(paths: Sequence[Path], progress: OnProgress) -> list[Identity]:
    if not paths:
        return []
    results = map_in_workers(identify, paths, batch=16)
    return list(tracked(results, "Recognising the pictures", len(paths), progress))
