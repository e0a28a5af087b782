"""Writing files whole or not at all, and naming them by their content."""

import hashlib
import os
import secrets
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO

from core.errors import PathLike, SaveError, os_cause


def content_hash(path: PathLike) -> str:
    """The SHA-256 of a file's bytes, in hexadecimal."""
    with Path(path).open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


@contextmanager
def atomic_write(path: PathLike) -> Iterator[BinaryIO]:
    """Open a file that replaces `path` only once it is complete and on disk.

    Raises `SaveError` for a full disk, a missing or read-only folder and the like.
    """
    target = Path(os.path.realpath(path))
    partial = target.parent / f".hmax-{secrets.token_hex(6)}.partial"
    try:
        if target.exists() and not target.is_file():
            raise SaveError(path, "could not be saved: it is a folder or a device; name a file")
        with partial.open("xb") as file:
            with suppress(OSError):
                shutil.copymode(target, partial)  # A private file stays private.
            yield file
            file.flush()
            os.fsync(file.fileno())
        partial.replace(target)
    except OSError as error:
        raise SaveError(path, f"could not be saved: {os_cause(error)}") from error
    finally:
        with suppress(OSError):
            partial.unlink()


def make_folder(path: PathLike) -> Path:
    """Create a folder for results, with its parents, or raise `SaveError`."""
    try:
        Path(path).mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise SaveError(path, f"could not create this folder: {os_cause(error)}") from error
    return Path(path)
