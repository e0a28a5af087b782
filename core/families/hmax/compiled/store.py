"""Compiled code on disk. A file is a checksum and the code, named by what it was made for."""

import os
import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

from core.base.errors import SaveError
from core.base.files import atomic_write, sealed, unsealed
from core.base.folders import cache_folder

FOLDER = "HMAX_EXPLORER_CODE_CACHE"

_MOST_FILES = 8


def folder() -> Path:
    return Path(os.environ.get(FOLDER) or cache_folder() / "code")


def is_empty() -> bool:
    with suppress(OSError):
        return not any(folder().glob("*.code"))
    return True


def read(key: str) -> bytes | None:
    with suppress(OSError):
        return unsealed(key, (folder() / f"{key}.code").read_bytes())
    return None


def write(key: str, code: bytes) -> None:
    """Where nothing can be written, each process compiles for itself."""
    with suppress(OSError, SaveError):
        with atomic_write(folder() / f"{key}.code") as file:
            file.write(sealed(key, code))
        by_age = sorted(folder().glob("*.code"), key=lambda path: -path.stat().st_mtime)
        for stale in by_age[_MOST_FILES:]:
            stale.unlink()


@contextmanager
def one_at_a_time() -> Iterator[None]:
    """Let one process compile while the others wait for its file. It only saves work."""
    with ExitStack() as stack:
        with suppress(OSError):
            folder().mkdir(mode=0o700, parents=True, exist_ok=True)
            if sys.platform != "win32":
                import fcntl

                fcntl.flock(stack.enter_context((folder() / "lock").open("ab")), fcntl.LOCK_EX)
        yield
