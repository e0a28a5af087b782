"""Writing files whole or not at all, and naming them by their content."""

import errno
import hashlib
import os
import secrets
import shutil
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from contextvars import ContextVar
from functools import lru_cache
from io import BufferedReader
from pathlib import Path
from typing import BinaryIO

from core.base.errors import PathLike, SaveError, os_errors_as

_ABANDONED_SECONDS = 3600
_REPLACE_TRIES = 10 if os.name == "nt" else 0
_PARTIAL = ".hmax-{}.partial"
_NOT_SAVED = "could not be saved"

_waiting: ContextVar[list[tuple[Path, Path]] | None] = ContextVar("waiting", default=None)


def absolute(path: PathLike) -> Path:
    """Without any "..", but with its links as they are."""
    return Path(os.path.normpath(Path(path).absolute()))


def open_ordinary(path: PathLike) -> BufferedReader:
    """Open a file for reading, or raise `OSError`. Opening a pipe would wait for ever."""
    if Path(path).is_fifo():
        raise OSError(errno.ESPIPE, "It is a pipe, and an ordinary file is needed")
    try:
        return Path(path).open("rb")
    except ValueError as error:  # A damaged record may give a name with a null in it.
        raise OSError(errno.EINVAL, "No file can have such a name") from error


def content_hash(path: PathLike) -> str:
    """The SHA-256 of a file's bytes, in hexadecimal."""
    with open_ordinary(path) as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


Stamp = tuple[int, int]


def file_stamp(path: Path) -> Stamp | None:
    """A file's or folder's size and time of change in nanoseconds; None if it is out of reach."""
    with suppress(OSError):
        status = path.stat()
        return status.st_size, status.st_mtime_ns
    return None


def newest_first(folder: Path, pattern: str) -> list[Path]:
    """The files that match; none if the folder is out of reach."""
    with suppress(OSError):
        return sorted(folder.glob(pattern), key=lambda path: -(file_stamp(path) or (0, 0))[1])
    return []


@contextmanager
def atomic_write(path: PathLike) -> Iterator[BinaryIO]:
    """Open a file that replaces `path` only once it is complete and on disk.

    Raises `SaveError` for a full disk, a missing or read-only folder and the like.
    """
    target = Path(os.path.realpath(path))
    partial, waiting = _partial_in(target.parent), _waiting.get()
    with ExitStack() as on_failure, os_errors_as(SaveError, path, _NOT_SAVED):
        on_failure.callback(discard, partial)
        _check_replaceable(path, target)
        _remove_abandoned(target.parent)
        with partial.open("xb") as file:
            with suppress(OSError):
                shutil.copymode(target, partial)  # A private file stays private.
            yield file
            file.flush()
            os.fsync(file.fileno())
        if waiting is None:
            _replace(partial, target)
        else:
            waiting.append((partial, target))
        on_failure.pop_all()


@contextmanager
def written_together() -> Iterator[None]:
    """All files that this thread writes within it replace their targets at its end, or none."""
    waiting: list[tuple[Path, Path]] = []
    token = _waiting.set(waiting)
    try:
        yield
        for partial, target in waiting:
            with os_errors_as(SaveError, target, _NOT_SAVED):
                _replace(partial, target)
    finally:
        _waiting.reset(token)
        for partial, _ in waiting:
            discard(partial)


def discard(path: Path) -> None:
    """Remove a file if that can be done."""
    with suppress(OSError):
        path.unlink()


def _partial_in(folder: Path) -> Path:
    return folder / _PARTIAL.format(secrets.token_hex(6))


def _replace(partial: Path, target: Path) -> None:
    """Windows refuses while any program has either file open, as a virus scanner briefly does."""
    for _ in range(_REPLACE_TRIES):
        with suppress(PermissionError):
            partial.replace(target)
            return
        time.sleep(0.05)
    partial.replace(target)


def _check_replaceable(path: PathLike, target: Path) -> None:
    if target.exists() and not target.is_file():
        raise SaveError(path, "could not be saved: it is a folder or a device; name a file")
    if target.exists() and not os.access(target, os.W_OK):  # Renaming would ignore that.
        raise SaveError(path, "could not be saved: the file is read-only; choose another name")


@lru_cache
def _remove_abandoned(folder: Path) -> None:
    """Clear up after killed saves. Once a folder is enough, as it may hold very many files."""
    for partial in folder.glob(_PARTIAL.format("[0-9a-f]" * 12)):
        with suppress(OSError):
            if time.time() - partial.stat().st_mtime > _ABANDONED_SECONDS:
                partial.unlink()


def check_writable(path: PathLike) -> None:
    """Raise `SaveError` now, rather than after the long work whose result goes to `path`."""
    target = Path(os.path.realpath(path))
    with os_errors_as(SaveError, path, "cannot be saved in that folder"):
        _check_replaceable(path, target)
        _try_writing(target.parent)


def results_folder(path: PathLike) -> Path:
    """As `make_folder`, and make sure that files can be saved in it."""
    with os_errors_as(SaveError, path, "nothing can be saved in this folder"):
        _try_writing(make_folder(path))
    return Path(path)


def _try_writing(folder: Path) -> None:
    """Not by `tempfile`: on Windows it takes a refusal for a name in use, and tries for ever."""
    trial = _partial_in(folder)
    trial.touch(exist_ok=False)
    trial.unlink()


def make_folder(path: PathLike) -> Path:
    """Create a folder for results, with its parents, or raise `SaveError`."""
    with os_errors_as(SaveError, path, "could not create this folder"):
        Path(path).mkdir(parents=True, exist_ok=True)
    return Path(path)


def sealed(key: str, content: bytes) -> bytes:
    """A cache entry: a checksum that also covers what it was made for, then the content."""
    return hashlib.sha256(key.encode() + content).digest() + content


def unsealed(key: str, entry: bytes) -> bytes | None:
    """The content, unless it is damaged or was made for something else."""
    content = entry[hashlib.sha256().digest_size :]
    return content if sealed(key, content) == entry else None
