"""Finished measurements on disk. Anything unreadable is simply measured again."""

import hashlib
import os
from contextlib import suppress
from pathlib import Path

import numpy as np

from core.errors import SaveError
from core.files import atomic_write, make_folder
from core.importance.draws import Draws, Layer
from core.importance.held_out import HeldOut
from core.importance.result import Estimate, Importance
from core.locations import cache_folder
from core.network.network import Network

VERSION = 1
"""Part of every key, so that versions never read each other's results."""
MOST_BYTES = 64_000_000


def load(network: Network, test: HeldOut, layer: Layer, draws: Draws) -> Importance | None:
    path, task = _path(network, test, layer, draws), test.task
    counts = np.bincount(test.targets, minlength=len(task.classes)).tolist()
    try:
        with path.open("rb") as file, np.load(file) as stored:
            whole, *by_class = stored["estimates"]
        classes = tuple(
            Estimate(label, count, *rows)
            for label, count, rows in zip(task.classes, counts, by_class, strict=True)
        )
        bits, errors, picture_errors = whole
    except Exception:  # Damage to an archive shows as errors of every type.
        return None
    with suppress(OSError):
        os.utime(path)
    return Importance(task.name, sum(counts), bits, errors, picture_errors, layer, draws, classes)


def store(network: Network, test: HeldOut, result: Importance) -> None:
    """A cache that cannot be written costs time, and is no reason to lose the result."""
    path = _path(network, test, result.layer, result.draws)
    estimates = [[e.bits, e.errors, e.picture_errors] for e in (result, *result.classes)]
    with suppress(SaveError, OSError):
        make_folder(path.parent)
        with atomic_write(path) as file:
            np.savez(file, estimates=np.array(estimates, np.float64))
        _trim(path.parent)


def _path(network: Network, test: HeldOut, layer: Layer, draws: Draws) -> Path:
    task = test.task
    facts = (VERSION, network.fingerprint, layer, draws, task.temperature, test.hashes)
    arrays = (task.weights, task.biases, test.targets)
    key = hashlib.sha256(repr(facts).encode() + b"".join(each.tobytes() for each in arrays))
    return cache_folder() / "importance" / f"v{VERSION}-{key.hexdigest()[:40]}.npz"


def _trim(folder: Path) -> None:
    """Keep the most recently used results."""
    entries = sorted(((p.stat(), p) for p in folder.glob("*.npz")), key=lambda e: -e[0].st_mtime_ns)
    total = 0
    for status, path in entries:
        total += status.st_size
        if total > MOST_BYTES:
            path.unlink(missing_ok=True)
