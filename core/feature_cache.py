"""C2 features on disk, by a picture's content and the network. Losing any of it costs only time.

An entry is a checksum and the numbers, so one that is damaged or half written is simply a miss.
Entries are spread over 256 folders, each with its part of the size limit: making room never has
to look at more than a few files, and processes need no lock.
"""

import hashlib
import os
from contextlib import suppress
from functools import cache
from pathlib import Path

import numpy as np
import PIL

from core.arrays import Floats
from core.locations import cache_folder
from core.network.compiled import engine_for
from core.network.compiled.store import sealed, unsealed
from core.network.network import Network

MOST_BYTES = 512 * 2**20

_FOLDERS = 256
_DISK_BLOCK = 4096


class FeatureCache:
    def __init__(self, network: Network, most_bytes: int = MOST_BYTES) -> None:
        # The two paths differ in their last bits, and a seed must always give the same model.
        engine = engine_for(network.config)
        self._maker = f"{_code_digest()} {engine.key if engine else 'numpy'} {network.fingerprint}"
        self._folder, self._room = cache_folder() / "features", most_bytes // _FOLDERS

    def read(self, content_hash: str) -> Floats | None:
        path = self._path(content_hash)
        with suppress(OSError):
            if (numbers := unsealed(path.name, path.read_bytes())) is not None:
                with suppress(OSError):
                    os.utime(path)
                return np.frombuffer(numbers, "<f4").astype(np.float32)
        return None

    def write(self, content_hash: str, features: Floats) -> None:
        """A full or read-only disk is no error."""
        path = self._path(content_hash)
        with suppress(OSError):
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(sealed(path.name, features.astype("<f4").tobytes()))
            self._make_room(path.parent)

    def _path(self, content_hash: str) -> Path:
        name = hashlib.sha256(f"{self._maker} {content_hash}".encode()).hexdigest()
        return self._folder / name[:2] / name[2:]

    def _make_room(self, folder: Path) -> None:
        """Drop the entries that were used longest ago."""
        with os.scandir(folder) as listing:
            entries = sorted(listing, key=lambda entry: -entry.stat().st_mtime_ns)
        used = 0
        for entry in entries:
            used += -(-entry.stat().st_size // _DISK_BLOCK) * _DISK_BLOCK
            if used > self._room:
                Path(entry).unlink(missing_ok=True)


@cache
def _code_digest() -> str:
    """A release that reads pictures or runs the network differently starts afresh."""
    digest, core = hashlib.sha256(PIL.__version__.encode()), Path(__file__).parent
    for path in sorted([*core.glob("images/*.py"), *core.glob("network/*.py")]):
        digest.update(path.read_bytes())
    return digest.hexdigest()
