"""Installing Caltech101 (Li et al., doi:10.22002/D1.20086) whole, without trusting its archives.

Only the bytes of plain files are taken, and only into the data set's two folders. Links, devices,
owners and permissions are never recreated.
"""

import lzma
import os
import re
import shutil
import tarfile
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from gzip import BadGzipFile
from pathlib import Path, PurePosixPath
from typing import IO

from core.base.errors import DatasetError, PathLike, SaveError, os_cause, os_errors_as
from core.base.files import make_folder, open_ordinary, results_folder
from core.base.folders import cache_folder, data_folder
from core.base.progress import OnProgress, Progress, ignore_progress
from core.data.datasets import CALTECH_PICTURES
from core.data.downloads import DownloadError, download

PICTURES = CALTECH_PICTURES
OUTLINES = "Annotations"

# The data set is about 150 MB in 18,000 files, none of them near a megabyte.
MAX_BYTES = 1_000_000_000
MAX_FILE_BYTES = 20_000_000
MAX_FILES = 100_000
TAR_ENDINGS = (".tar", ".tar.gz", ".tgz")

_STAGE = "Unpacking Caltech101"
_DAMAGE = (tarfile.TarError, zipfile.BadZipFile, BadGzipFile, zlib.error, lzma.LZMAError)

ARCHIVE_URL = "https://data.caltech.edu/records/mzrjq-6wc02/files/caltech-101.zip?download=1"
ARCHIVE_SHA256 = "331234750fc7f77520e50d9565e8b6907b03565e30320da1401130db08c61f91"
ARCHIVE_BYTES = 137_414_764

_STAGING = ".hmax-unpacking"


def _unpack(path: Path, name: PathLike, folder: Path, progress: OnProgress) -> None:
    """One archive, called `name` in messages. Progress is in its bytes."""
    with os_errors_as(DatasetError, name), _refusing_damage(name), open_ordinary(path) as file:
        size, done, unpacked = path.stat().st_size, 0, 0
        for count, (archive, member) in enumerate(_members(file)):
            unpacked += member.size
            if count >= MAX_FILES or unpacked > MAX_BYTES or member.size > MAX_FILE_BYTES:
                raise DatasetError(name, "unpacks to far more than Caltech101 does")
            # tarfile's own filter is missing from Python 3.11.2, which Debian 12 has.
            if re.search(r"^/|[\\:]|(^|/)\.\.(/|$)", member.name):
                raise DatasetError(name, f"holds the unsafe path {member.name!r}")
            place = PurePosixPath(member.name)
            wanted = place.parent.parts[:1] in ((PICTURES,), (OUTLINES,)) and member.isreg()
            if wanted and not _is_litter(member.name) and (opened := archive.extractfile(member)):
                content = opened.read()
                with os_errors_as(SaveError, folder.parent, "could not be unpacked into"):
                    (folder / place).parent.mkdir(parents=True, exist_ok=True)
                    (folder / place).write_bytes(content)
            progress(Progress(_STAGE, done := max(done, file.tell()), size))
    progress(Progress(_STAGE, size, size))


def _members(file: IO[bytes]) -> Iterator[tuple[tarfile.TarFile, tarfile.TarInfo]]:
    """Of a tar file, or of those in a zip file."""
    zipped = file.read(2) == b"PK"
    file.seek(0)
    if zipped:
        with zipfile.ZipFile(file) as outer:
            for name in outer.namelist():
                if name.endswith(TAR_ENDINGS) and not _is_litter(name):
                    with outer.open(name) as inner:
                        yield from _members(inner)
        return
    with tarfile.open(fileobj=file) as archive:
        yield from ((archive, member) for member in archive)
        # tarfile takes a broken header for the end, and stops before gzip's checksum.
        rest = archive.fileobj.read(MAX_FILE_BYTES)
        if not rest or any(rest):
            raise tarfile.ReadError("no end marker")


@contextmanager
def _refusing_damage(name: PathLike) -> Iterator[None]:
    try:
        yield
    except (*_DAMAGE, EOFError, ValueError, RuntimeError, MemoryError) as error:
        cause = "is damaged or cut off, or is not a zip or tar archive; download it again"
        raise DatasetError(name, cause) from error


def _is_litter(name: str) -> bool:
    return any(part.startswith((".", "__MACOSX")) for part in PurePosixPath(name).parts)


def installed_caltech(destination: PathLike | None = None) -> Path | None:
    """The 101_ObjectCategories folder in `destination` (the user's data folder), if it is there."""
    pictures = _folder(destination) / PICTURES
    with suppress(OSError):
        return pictures if any(each.is_dir() for each in pictures.iterdir()) else None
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
    Raises `DownloadError`, `DatasetError` or `SaveError`, and then installs nothing.
    """
    if url is None:
        url = os.environ.get("HMAX_EXPLORER_CALTECH_URL", ARCHIVE_URL)
    if url == "off":
        raise DownloadError("Caltech101", "downloading is switched off here; import the archive")
    folder, archive = _folder(destination), cache_folder() / "caltech-101.part"
    with _staging(folder, url) as staging:
        download(url, archive, sha256, ARCHIVE_BYTES, "Downloading Caltech101", progress)
        _unpack(archive, url, staging, progress)
    archive.unlink(missing_ok=True)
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
            _unpack(path, path, staging, progress)
    return folder / PICTURES


def _folder(destination: PathLike | None) -> Path:
    return data_folder() / "caltech101" if destination is None else Path(destination)


def _archives(path: Path) -> list[Path]:
    """The tar files in a folder, or else this archive and any partner beside it."""

    def tar_file(folder: Path, stem: str) -> list[Path]:
        return [each for end in TAR_ENDINGS if (each := folder / f"{stem}{end}").is_file()][:1]

    with os_errors_as(DatasetError, path):
        if path.is_dir():
            return tar_file(path, PICTURES) + tar_file(path, OUTLINES)
        partner = {PICTURES: OUTLINES, OUTLINES: PICTURES}.get(path.name.split(".")[0])
        return [path, *(tar_file(path.parent, partner) if partner else [])]


@contextmanager
def _staging(folder: Path, source: PathLike) -> Iterator[Path]:
    """A hidden folder, whose content moves into `folder` if all goes well."""
    from filelock import FileLock, Timeout

    created = [each for each in (folder, *folder.parents) if not os.path.lexists(each)]
    try:
        with FileLock(make_folder(cache_folder()) / "caltech.lock", timeout=0):
            staging = results_folder(folder) / _STAGING
            shutil.rmtree(staging, ignore_errors=True)  # What a killed process left.
            try:
                staging.mkdir()
                yield staging
                _move_in(staging, folder, source)
            finally:
                shutil.rmtree(staging, ignore_errors=True)
    except Timeout as error:
        raise SaveError(folder, "Caltech101 is being installed already; wait for that") from error
    except OSError as error:
        raise SaveError(folder, f"could not be written to: {os_cause(error)}") from error
    finally:
        for each in created:
            with suppress(OSError):
                each.rmdir()  # Succeeds only where nothing was installed.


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
