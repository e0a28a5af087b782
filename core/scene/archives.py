"""The container of scenes and tours: a zip of one JSON document and its pictures as PNG."""

import io
import json
import struct
import zipfile
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any, BinaryIO, TypeVar

import numpy as np
from PIL import Image

from core.base.documents import NewerFormatError, read_document
from core.base.errors import PathLike, SaveError, SceneError, UsageError, os_cause
from core.base.outputs import Output, write_output
from core.scene.values import MAX_SPRITE_SIDE, Sprite

MOST_FILE_BYTES = 300 * 2**20
MOST_DOCUMENT_BYTES = 8 * 2**20
MOST_PIXELS = 64_000_000

_MOST_PNG_BYTES = 5 * MAX_SPRITE_SIDE**2
_FIRST_NAME_AT = 30
_FOLDER = "pictures/"

Record = Mapping[str, Any]
_Record = TypeVar("_Record")
_Value = TypeVar("_Value")


class Oversized(UsageError):
    """More than a file may hold. Saving refuses it too, so that whatever was saved opens."""


@dataclass(frozen=True)
class ArchiveFormat:
    """A `kind` of file, "scene" or "tour", and the newest `version` of it."""

    kind: str
    version: int

    @property
    def _document(self) -> str:
        return f"{self.kind}.json"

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

    def save(self, path: PathLike, describe: Callable[[dict[str, Sprite]], Record]) -> None:
        """`describe` makes the document, and puts the sprites that it names into its argument."""
        sprites: dict[str, Sprite] = {}
        try:
            record = {"version": self.version, **describe(sprites)}
            text = json.dumps(record, separators=(",", ":"), default=np.generic.item).encode()
            _check_totals(len(text), sum(s.size[0] * s.size[1] for s in sprites.values()))
        except Oversized as error:
            raise SaveError(path, f"is too large to save: {error}") from error
        kind = Output(self.kind, (f".hmax{self.kind}",), self.matches)
        # Entries carry no date, so that equal scenes make equal files.
        with write_output(path, kind) as file, zipfile.ZipFile(file, "w") as archive:
            archive.writestr(zipfile.ZipInfo(self._document), text, zipfile.ZIP_DEFLATED)
            for key, sprite in sprites.items():
                archive.writestr(zipfile.ZipInfo(f"{_FOLDER}{key}.png"), sprite.png)

    def load(
        self,
        path: PathLike,
        kind: type[_Record],
        build: Callable[[_Record, Mapping[str, Sprite]], _Value],
    ) -> _Value:
        """What `build` makes of the document and the sprites, or a `SceneError`."""
        with self._opened(path) as file:
            try:
                with zipfile.ZipFile(file) as archive:
                    entry = archive.getinfo(self._document)
                    _check_totals(entry.file_size, 0)
                    text = _read(archive, entry, MOST_DOCUMENT_BYTES)
                    return build(read_document(text, kind, self.version), _read_sprites(archive))
            except NewerFormatError as error:
                raise SceneError(path, error.cause(f"{self.kind} format", self.version)) from error
            except Oversized as error:
                raise SceneError(path, f"is too large to open: {error}") from error
            except (UsageError, KeyError) as error:
                detail = f"{error} is missing" if isinstance(error, KeyError) else str(error)
                raise SceneError(path, f"is damaged: {detail[:200]}") from error
            except Exception as error:  # zipfile, zlib and Pillow each have their own kinds
                raise SceneError(path, "is damaged or cut off; use another copy") from error

    def _opened(self, path: PathLike) -> BinaryIO:
        try:
            size = Path(path).stat().st_size
            if not Path(path).is_file():
                raise SceneError(path, f"is not a file; choose a {self.kind} file")
            if size > MOST_FILE_BYTES:
                raise SceneError(path, f"is too large to open: over {MOST_FILE_BYTES >> 20} MB")
            Path(path).open("rb").close()  # so that an unreadable file is not called foreign
            if not self.matches(path):
                cause = f"is not an HMAX Explorer {self.kind}" if size else "is empty"
                raise SceneError(path, cause)
            return Path(path).open("rb")
        except OSError as error:
            raise SceneError(path, f"cannot be read: {os_cause(error)}") from error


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
