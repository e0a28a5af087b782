"""Small results, kept on disk by key within a size limit.

An entry is a checksum and the content, so one that is damaged or half written is simply a miss.
Many small entries are spread over folders, each with its part of the size limit: making room never
has to look at more than a few files, and processes need no lock.
"""

import hashlib
import os
from contextlib import suppress
from pathlib import Path

from core.base.files import sealed, unsealed
from core.base.folders import cache_folder

MOST_BYTES = 512 * 2**20

_DISK_BLOCK = 4096


class DiskCache:
    def __init__(self, name: str | Path, most_bytes: int = MOST_BYTES, folders: int = 256) -> None:
        """`name` is a folder within the cache folder, or an absolute one."""
        self._folder, self._folders = cache_folder() / name, folders
        self._room = most_bytes // folders

    def read(self, key: str) -> bytes | None:
        path = self._path(key)
        with suppress(OSError):
            if (content := unsealed(path.name, path.read_bytes())) is not None:
                with suppress(OSError):
                    os.utime(path)
                return content
        return None

    def write(self, key: str, content: bytes) -> None:
        """A full or read-only disk is no error."""
        path = self._path(key)
        with suppress(OSError):
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(sealed(path.name, content))
            self._make_room(path.parent)

    def _path(self, key: str) -> Path:
        name = hashlib.sha256(key.encode()).hexdigest()
        return self._folder / f"{int(name[:2], 16) % self._folders:02x}" / name[2:]

    def _make_room(self, folder: Path) -> None:
        """Drop the entries that were used longest ago."""
        with os.scandir(folder) as listing:
            entries = sorted(listing, key=lambda entry: -entry.stat().st_mtime_ns)
        used = 0
        for entry in entries:
            used += -(-entry.stat().st_size // _DISK_BLOCK) * _DISK_BLOCK
            if used > self._room:
                Path(entry).unlink(missing_ok=True)
