"""Unpacking Caltech101's archives without trusting them.

Only the bytes of plain files are taken, and only into the data set's two folders. Links, devices,
owners and permissions are never recreated.
"""

import gzip
import io
import lzma
import tarfile
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path, PurePosixPath
from typing import IO

from core.caltech.layout import OUTLINES, PICTURES
from core.errors import DatasetError, SaveError, os_cause
from core.progress import OnProgress, Progress

# The data set is about 150 MB in 18,000 files, none of them near a megabyte.
MAX_BYTES = 1_000_000_000
MAX_FILE_BYTES = 20_000_000
MAX_FILES = 100_000
TAR_ENDINGS = (".tar", ".tar.gz", ".tgz")

_MAX_DEPTH = 8
_STAGE = "Unpacking Caltech101"
_TOO_LARGE = "unpacks to far more than Caltech101 does, so it was not unpacked"
_DAMAGE = (tarfile.TarError, zipfile.BadZipFile, gzip.BadGzipFile, zlib.error, lzma.LZMAError)


class Unpacker:
    """Unpacks one archive, called `name` in messages, into `folder`. Progress is in its bytes."""

    def __init__(self, file: IO[bytes], name: str, folder: Path, progress: OnProgress) -> None:
        self._file, self._name, self._folder, self._progress = file, name, folder, progress
        self._size = file.seek(0, io.SEEK_END)
        self._done = self._files = self._bytes = 0

    def unpack(self) -> None:
        self._file.seek(0)
        with _reading(self._name):
            if _starts_with(self._file, b"PK"):
                self._unpack_zip()
            else:
                self._unpack_tar(self._file)
        self._progress(Progress(_STAGE, self._size, self._size))

    def _unpack_zip(self) -> None:
        with zipfile.ZipFile(self._file) as archive:
            for member in archive.infolist():
                if member.filename.endswith(TAR_ENDINGS) and not _is_litter(member.filename):
                    with archive.open(member) as inner:
                        self._unpack_tar(inner)

    def _unpack_tar(self, file: IO[bytes]) -> None:
        plain = gzip.GzipFile(fileobj=file, mode="rb") if _starts_with(file, b"\x1f\x8b") else file
        stream = _BoundedStream(plain, self._name)
        with tarfile.open(fileobj=stream, mode="r:") as archive:
            for member in archive:
                self._count(member.size)
                target = self._target(member.name)
                if target and member.isreg() and (content := archive.extractfile(member)):
                    _write(target, content.read(), self._folder.parent)
        # tarfile takes a missing or broken header for the end of the archive.
        if stream.last_read != bytes(tarfile.BLOCKSIZE):
            raise tarfile.ReadError("no end marker")
        while stream.read(1 << 20):  # Checksums are compared at the very end.
            self._count(0)

    def _count(self, size: int) -> None:
        self._files += 1
        self._bytes += size
        if self._files > MAX_FILES or self._bytes > MAX_BYTES or not 0 <= size <= MAX_FILE_BYTES:
            raise DatasetError(self._name, _TOO_LARGE)
        self._done = max(self._done, self._file.tell())
        self._progress(Progress(_STAGE, self._done, self._size))

    def _target(self, name: str) -> Path | None:
        path = PurePosixPath(name)
        escapes = path.is_absolute() or ".." in path.parts or "\\" in name or ":" in name
        if escapes or len(path.parts) > _MAX_DEPTH:
            raise DatasetError(
                self._name, f"holds the unsafe path {name!r}, so it was not unpacked"
            )
        wanted = len(path.parts) > 1 and path.parts[0] in (PICTURES, OUTLINES)
        return self._folder / path if wanted and not _is_litter(name) else None


class _BoundedStream(io.BytesIO):
    """Stops tarfile from reading or skipping as much as a false header tells it to."""

    def __init__(self, file: IO[bytes] | gzip.GzipFile, name: str) -> None:
        self._file, self._name = file, name
        self.last_read = b""

    def read(self, size: int | None = -1, /) -> bytes:
        if size is None or not 0 <= size <= MAX_FILE_BYTES or self.tell() > MAX_BYTES:
            raise DatasetError(self._name, _TOO_LARGE)
        self.last_read = self._file.read(size)
        return self.last_read

    def seek(self, position: int, whence: int = io.SEEK_SET, /) -> int:
        if position > MAX_BYTES:
            raise DatasetError(self._name, _TOO_LARGE)
        return self._file.seek(position, whence)

    def tell(self) -> int:
        return self._file.tell()


@contextmanager
def _reading(name: str) -> Iterator[None]:
    try:
        yield
    except (*_DAMAGE, EOFError, ValueError, RuntimeError) as error:
        cause = "is damaged or cut off, or is not a zip or tar archive; download it again"
        raise DatasetError(name, cause) from error
    except OSError as error:
        raise DatasetError(name, f"could not be read: {os_cause(error)}") from error


def _write(target: Path, content: bytes, destination: Path) -> None:
    try:
        target.parent.mkdir(parents=True, exist_ok=True)
        target.write_bytes(content)
    except OSError as error:
        raise SaveError(destination, f"could not be unpacked into: {os_cause(error)}") from error


def _starts_with(file: IO[bytes], signature: bytes) -> bool:
    found = file.read(len(signature))
    file.seek(0)
    return found == signature


def _is_litter(name: str) -> bool:
    return any(part.startswith((".", "__MACOSX")) for part in PurePosixPath(name).parts)
