"""Installing Caltech101 (Li et al., doi:10.22002/D1.20086) whole, without trusting its archives.

Only the bytes of plain files are taken, and only into the data set's two folders. Links, devices,
owners and permissions are never recreated.
"""

import gzip
import io
import lzma
import os
import re
import shutil
import sys
import tarfile
import tempfile
import time
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path, PurePosixPath
from typing import IO, BinaryIO

from core.base.errors import DatasetError, PathLike, SaveError, os_cause
from core.base.files import open_ordinary, results_folder
from core.base.folders import cache_folder, data_folder
from core.base.progress import OnProgress, Progress, ignore_progress
from core.data.datasets import CALTECH_PICTURES
from core.data.downloads import download

PICTURES = CALTECH_PICTURES
OUTLINES = "Annotations"

_OUTLINE_FOLDERS = {
    "Faces": "Faces_2",
    "Faces_easy": "Faces_3",
    "Motorbikes": "Motorbikes_16",
    "airplanes": "Airplanes_Side_2",
}

# The data set is about 150 MB in 18,000 files, none of them near a megabyte.
MAX_BYTES = 1_000_000_000
MAX_FILE_BYTES = 20_000_000
MAX_FILES = 100_000
TAR_ENDINGS = (".tar", ".tar.gz", ".tgz")

_MAX_DEPTH = 8
_STAGE = "Unpacking Caltech101"
_TOO_LARGE = "unpacks to far more than Caltech101 does, so it was not unpacked"
_DAMAGE = (tarfile.TarError, zipfile.BadZipFile, gzip.BadGzipFile, zlib.error, lzma.LZMAError)

ARCHIVE_URL = "https://data.caltech.edu/records/mzrjq-6wc02/files/caltech-101.zip?download=1"
ARCHIVE_SHA256 = "331234750fc7f77520e50d9565e8b6907b03565e30320da1401130db08c61f91"
ARCHIVE_BYTES = 137_414_764

_STAGING_PREFIX = ".hmax-unpacking-"
_LOCK = "lock"
_ABANDONED_SECONDS = 24 * 3600


def outline_files(outlines: Path, category: str, stem: str) -> list[Path]:
    """Where in an Annotations folder the outline of the picture named `stem` may be."""
    match = re.fullmatch(r"image_(\d+)", stem)
    if match is None:
        return []
    folders = dict.fromkeys([_OUTLINE_FOLDERS.get(category, category), category])
    return [outlines / folder / f"annotation_{match[1]}.mat" for folder in folders]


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


def installed_caltech(destination: PathLike | None = None) -> Path | None:
    """The 101_ObjectCategories folder in `destination` (the user's data folder), if it is there."""
    pictures = _folder(destination) / PICTURES
    try:
        return pictures if any(each.is_dir() for each in pictures.iterdir()) else None
    except OSError:
        return None


def download_caltech(
    destination: PathLike | None = None,
    *,
    progress: OnProgress = ignore_progress,
    url: str | None = None,
    sha256: str = ARCHIVE_SHA256,
) -> Path:
    """Download, check and unpack Caltech101, and return its 101_ObjectCategories folder.

    `url` defaults to the variable `HMAX_EXPLORER_CALTECH_URL`, then to the official address.
    Raises `DownloadError`, `DatasetError` or `SaveError`, and then installs nothing. What has
    arrived is kept in the cache folder, and the next call resumes from there.
    """
    if url is None:
        url = os.environ.get("HMAX_EXPLORER_CALTECH_URL", ARCHIVE_URL)
    folder = _folder(destination)
    part = cache_folder() / "downloads" / f"{sha256[:16]}.part"
    with _staging(folder, url) as staging:
        download(url, part, sha256, progress)
        with part.open("rb") as file:
            Unpacker(file, url, staging, progress).unpack()
    part.unlink(missing_ok=True)
    return folder / PICTURES


def import_caltech(
    archive: PathLike,
    destination: PathLike | None = None,
    *,
    progress: OnProgress = ignore_progress,
) -> Path:
    """Unpack Caltech101, and return its 101_ObjectCategories folder.

    `archive` is caltech-101.zip, one of the two tar files in it (the other is taken too if it lies
    beside it), or the folder that holds those. Raises `DatasetError` or `SaveError`.
    """
    folder, paths = _folder(destination), _archives(Path(archive))
    with _staging(folder, archive) as staging:
        for path in paths:
            with _open(path) as file:
                Unpacker(file, str(path), staging, progress).unpack()
    return folder / PICTURES


def _folder(destination: PathLike | None) -> Path:
    return data_folder() / "caltech101" if destination is None else Path(destination)


def _archives(path: Path) -> list[Path]:
    try:
        if path.is_dir():
            return _tar_files(path, PICTURES) + _tar_files(path, OUTLINES)
        partner = {PICTURES: OUTLINES, OUTLINES: PICTURES}.get(path.name.split(".")[0])
        return [path, *(_tar_files(path.parent, partner) if partner else [])]
    except OSError as error:
        raise DatasetError(path, f"could not be read: {os_cause(error)}") from error


def _tar_files(folder: Path, stem: str) -> list[Path]:
    return [path for ending in TAR_ENDINGS if (path := folder / f"{stem}{ending}").is_file()][:1]


def _open(path: Path) -> BinaryIO:
    try:
        return open_ordinary(path)
    except OSError as error:
        raise DatasetError(path, f"could not be read: {os_cause(error)}") from error


@contextmanager
def _staging(folder: Path, source: PathLike) -> Iterator[Path]:
    """A hidden folder, whose content moves into `folder` if all goes well."""
    created = [each for each in (folder, *folder.parents) if not os.path.lexists(each)]
    try:
        _remove_abandoned(results_folder(folder))
        with (
            tempfile.TemporaryDirectory(prefix=_STAGING_PREFIX, dir=folder) as name,
            (Path(name) / _LOCK).open("wb") as lock,
        ):
            _try_lock(lock)
            yield Path(name)
            _move_in(Path(name), folder, source)
    except OSError as error:
        raise SaveError(folder, f"could not be written to: {os_cause(error)}") from error
    finally:
        for each in created:
            with suppress(OSError):
                each.rmdir()  # Succeeds only where nothing was installed.


def _remove_abandoned(folder: Path) -> None:
    """Clear up after a killed process."""
    for staging in folder.glob(f"{_STAGING_PREFIX}*"):
        with suppress(OSError):
            if time.time() - staging.stat().st_mtime > _ABANDONED_SECONDS or _is_let_go(staging):
                shutil.rmtree(staging)


def _is_let_go(staging: Path) -> bool:
    with (staging / _LOCK).open("r+b") as file:
        return _try_lock(file)


def _try_lock(file: BinaryIO) -> bool:
    """The system lets go of it however the process ends."""
    if sys.platform != "win32":
        import fcntl

        with suppress(OSError):
            fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
            return True
    return False


def _move_in(staging: Path, folder: Path, source: PathLike) -> None:
    adds_outlines = (staging / OUTLINES).is_dir() and installed_caltech(folder)
    if not installed_caltech(staging) and not adds_outlines:
        cure = f"choose caltech-101.zip or {PICTURES}.tar.gz"
        raise DatasetError(source, f"does not hold Caltech101's pictures; {cure}")
    for name in (OUTLINES, PICTURES):  # Pictures last: they are what counts as installed.
        if (staging / name).is_dir():
            _add_missing(staging / name, folder / name)


def _add_missing(source: Path, target: Path) -> None:
    """Move `source` to `target`, without replacing any file that the user has there."""
    if not os.path.lexists(target):
        source.rename(target)
    elif source.is_dir():
        for child in list(source.iterdir()):
            _add_missing(child, target / child.name)
