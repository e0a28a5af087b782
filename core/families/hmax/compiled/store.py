"""Compiled code on disk. Where nothing can be written, each process compiles for itself."""

import os
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

from core.base.disk_cache import DiskCache
from core.base.folders import cache_folder

FOLDER = "HMAX_EXPLORER_CODE_CACHE"

_MOST_BYTES = 8 * 2**20


def folder() -> Path:
    return Path(os.environ.get(FOLDER) or cache_folder() / "code").absolute()


def is_empty() -> bool:
    with suppress(OSError):
        return not any(folder().glob("*/*"))
    return True


def read(key: str) -> bytes | None:
    return DiskCache(folder(), _MOST_BYTES, 1).read(key)


def write(key: str, code: bytes) -> None:
    DiskCache(folder(), _MOST_BYTES, 1).write(key, code)


@contextmanager
def one_at_a_time() -> Iterator[None]:
    """Let one process compile while the others wait for its file. It only saves work."""
    from filelock import FileLock

    with ExitStack() as stack:
        with suppress(OSError):
            folder().mkdir(mode=0o700, parents=True, exist_ok=True)
            stack.enter_context(FileLock(folder() / "lock"))
        yield
