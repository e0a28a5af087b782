"""The container of scenes and tours: a zip of one JSON document and its pictures as PNG.

The document follows the dataclasses' own fields, and names each sprite by its key.
"""

import io
import json
import struct
import zipfile
from dataclasses import dataclass, fields, is_dataclass
from pathlib import Path
from typing import Any, Generic, TypeVar

import numpy as np
from PIL import Image

from core.base.documents import NewerFormatError, read_document, validated
from core.base.errors import PathLike, SaveError, SceneError, UsageError, os_errors_as
from core.base.outputs import Output, write_output
from core.scene.layers import LARGEST_WHOLE, extent
from core.scene.values import MAX_SPRITE_SIDE, Scene, Sprite

MOST_FILE_BYTES = 300 * 2**20
MOST_DOCUMENT_BYTES = 8 * 2**20
MOST_PIXELS = 64_000_000
MOST_DRAWN_PIXELS = 320_000_000

_MOST_PNG_BYTES = 5 * MAX_SPRITE_SIDE**2
_FIRST_NAME_AT = 30
_FOLDER = "pictures/"
_STORED_AS = {"sprite": "picture"}

_Value = TypeVar("_Value")


class Oversized(UsageError):
    """More than a file may hold. Saving refuses it too, so that whatever was saved opens."""


@dataclass(frozen=True)
class ArchiveFormat(Generic[_Value]):
    """Files that hold a `kind` of value, and the newest `version` of them."""

    noun: str
    kind: type[_Value]
    version: int

    @property
    def _document(self) -> str:
        return f"{self.noun}.json"

    def matches(self, path: PathLike) -> bool:
        """By content. A file that is cut off still matches, so that its error can say so."""
        try:
            if not Path(path).is_file():
                return False
            with Path(path).open("rb") as file:
                start = file.read(64)
                if not start.startswith(b"PK"):
                    return False
                if start[_FIRST_NAME_AT:].startswith(self._document.encode()):
                    return True
                with zipfile.ZipFile(file) as archive:
                    return self._document in archive.namelist()
        except (OSError, ValueError, NotImplementedError, zipfile.BadZipFile):
            return False

    def save(self, value: _Value, path: PathLike, **more: object) -> None:
        sprites: dict[str, Sprite] = {}

        def stored(part: Any) -> Any:
            if isinstance(part, Sprite):
                return sprites.setdefault(part.key, part).key
            return part.item() if isinstance(part, np.generic) else _record(part)

        try:
            record = {"version": self.version, **_record(value), **more}
            text = json.dumps(record, separators=(",", ":"), default=stored).encode()
            _check_totals(len(text), sum(s.size[0] * s.size[1] for s in sprites.values()))
        except Oversized as error:
            raise SaveError(path, f"is too large to save: {error}") from error
        output = Output(self.noun, (f".hmax{self.noun}",), self.matches)
        # Entries carry no date, so that equal scenes make equal files.
        with write_output(path, output) as file, zipfile.ZipFile(file, "w") as archive:
            archive.writestr(zipfile.ZipInfo(self._document), text, zipfile.ZIP_DEFLATED)
            for key, sprite in sprites.items():
                archive.writestr(zipfile.ZipInfo(f"{_FOLDER}{key}.png"), sprite.png)

    def load(self, path: PathLike) -> _Value:
        with os_errors_as(SceneError, path, "cannot be read"):
            size = Path(path).stat().st_size
            if not Path(path).is_file():
                raise SceneError(path, f"is not a file; choose a {self.noun} file")
            Path(path).open("rb").close()  # so that an unreadable file is not called foreign
        if size > MOST_FILE_BYTES:
            raise SceneError(path, f"is too large to open: over {MOST_FILE_BYTES >> 20} MB")
        if not self.matches(path):
            raise SceneError(path, f"is not an HMAX Explorer {self.noun}" if size else "is empty")
        try:
            with zipfile.ZipFile(path) as archive:
                return self._value(archive)
        except NewerFormatError as error:
            raise SceneError(path, error.cause(f"{self.noun} format", self.version)) from error
        except Oversized as error:
            raise SceneError(path, f"is too large to open: {error}") from error
        except (UsageError, KeyError) as error:
            detail = f"{error} is missing" if isinstance(error, KeyError) else str(error)
            raise SceneError(path, f"is damaged: {detail[:200]}") from error
        except Exception as error:  # zipfile, zlib and Pillow each have their own kinds
            raise SceneError(path, "is damaged or cut off; use another copy") from error

    def _value(self, archive: zipfile.ZipFile) -> _Value:
        entry = archive.getinfo(self._document)
        _check_totals(entry.file_size, 0)
        text = _read(archive, entry, MOST_DOCUMENT_BYTES)
        document = read_document(text, dict, self.version)
        _put_sprites(document, _read_sprites(archive))
        value = validated(document, self.kind)
        _check_whole(value, document)
        return value


def _record(value: Any) -> dict[str, Any]:
    """The fields that make a value what it is. Raises `Oversized` for a scene too slow to draw."""
    if isinstance(value, Scene):
        largest = LARGEST_WHOLE * value.size[0] * value.size[1]
        if sum(min(extent(item).area, largest) for item in value.objects) > MOST_DRAWN_PIXELS:
            raise Oversized(f"its objects cover over {MOST_DRAWN_PIXELS // 10**6} million pixels")
    names = (each.name for each in fields(value) if each.compare)
    return {_STORED_AS.get(name, name): getattr(value, name) for name in names}


def _put_sprites(stored: Any, sprites: dict[str, Sprite]) -> None:
    """In place of their keys. Lists of points, which may be long, are passed over."""
    if isinstance(stored, list) and stored and isinstance(stored[0], dict):
        for each in stored:
            _put_sprites(each, sprites)
    elif isinstance(stored, dict):
        for each in stored.values():
            _put_sprites(each, sprites)
        if (key := stored.get("picture")) is not None:
            stored["picture"] = stored["sprite"] = sprites[str(key)]


def _check_whole(value: Any, stored: Any) -> None:
    """Raises `KeyError` for a field that was not stored, and so would pass for its default."""
    if isinstance(value, tuple) and value and is_dataclass(value[0]):
        for pair in zip(value, stored, strict=True):
            _check_whole(*pair)
    elif is_dataclass(value) and not isinstance(value, Sprite):
        for name, part in _record(value).items():
            _check_whole(part, stored[name])


def _check_totals(document_bytes: int, pixels: int) -> None:
    if document_bytes > MOST_DOCUMENT_BYTES:
        raise Oversized(f"its strokes and text take over {MOST_DOCUMENT_BYTES >> 20} MB")
    if pixels > MOST_PIXELS:
        raise Oversized(f"its pictures have over {MOST_PIXELS // 10**6} million pixels in all")


def _read_sprites(archive: zipfile.ZipFile) -> dict[str, Sprite]:
    """Sizes are checked from the headers, before any picture is decoded."""
    entries = {
        entry.filename.removeprefix(_FOLDER).removesuffix(".png"): entry
        for entry in archive.infolist()
        if entry.filename.startswith(_FOLDER) and entry.filename.endswith(".png")
    }
    sizes = {key: struct.unpack(">16xII", _read(archive, e, 24)) for key, e in entries.items()}
    if any(max(size) > MAX_SPRITE_SIDE for size in sizes.values()):
        raise Oversized(f"one of its pictures is over {MAX_SPRITE_SIDE} pixels long")
    _check_totals(0, sum(width * height for width, height in sizes.values()))
    return {key: _read_sprite(archive, entry, sizes[key]) for key, entry in entries.items()}


def _read_sprite(archive: zipfile.ZipFile, entry: zipfile.ZipInfo, size: tuple[int, ...]) -> Sprite:
    with Image.open(io.BytesIO(_read(archive, entry, _MOST_PNG_BYTES)), formats=["PNG"]) as image:
        if image.size != size:
            raise UsageError(f"{entry.filename} does not match its header")
        return Sprite(np.asarray(image.convert("RGBA")))


def _read(archive: zipfile.ZipFile, entry: zipfile.ZipInfo, most_bytes: int) -> bytes:
    # Other methods unpack without a limit, however little is asked for.
    if entry.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
        raise UsageError(f"{entry.filename} is compressed in an unknown way")
    with archive.open(entry) as file:
        return file.read(min(entry.file_size + 1, most_bytes))
