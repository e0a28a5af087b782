"""Installing Caltech101 from the web or from an archive: whole, or not at all."""

import os
import shutil
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO

from core.caltech.layout import OUTLINES, PICTURES
from core.caltech.transfer import download
from core.caltech.unpacking import TAR_ENDINGS, Unpacker
from core.errors import DatasetError, PathLike, SaveError, os_cause
from core.files import make_folder, open_ordinary
from core.locations import data_folder
from core.progress import OnProgress, ignore_progress

ARCHIVE_URL = "https://data.caltech.edu/records/mzrjq-6wc02/files/caltech-101.zip?download=1"
ARCHIVE_SHA256 = "331234750fc7f77520e50d9565e8b6907b03565e30320da1401130db08c61f91"
ARCHIVE_BYTES = 137_414_764

_STAGING_PREFIX = ".hmax-unpacking-"
_LOCK = "lock"
_ABANDONED_SECONDS = 24 * 3600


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
    Raises `DownloadError`, `DatasetError` or `SaveError`, and then leaves nothing behind.
    """
    if url is None:
        url = os.environ.get("HMAX_EXPLORER_CALTECH_URL", ARCHIVE_URL)
    folder = _folder(destination)
    with _staging(folder, url) as staging, tempfile.TemporaryFile(dir=staging) as file:
        download(url, file, sha256, progress)
        Unpacker(file, url, staging, progress).unpack()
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
        _remove_abandoned(make_folder(folder))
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
