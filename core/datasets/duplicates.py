"""Groups of pictures that are copies of one another."""

from collections.abc import Sequence
from pathlib import Path

from core.arrays import Bytes
from core.datasets.dataset import Sample
from core.datasets.fingerprints import fingerprint
from core.errors import PictureError
from core.files import content_hash
from core.images import load_image
from core.progress import OnProgress, ignore_progress, tracked
from core.workers import map_in_workers


def find_duplicates(
    samples: Sequence[Sample], progress: OnProgress = ignore_progress
) -> list[tuple[Sample, ...]]:
    """Read the samples and group the copies among them. Unreadable files are in no group."""
    results = map_in_workers(_identify, [sample.path for sample in samples], batch=16)
    marks = list(tracked(results, "Reading pictures", len(samples), progress))
    read = [(sample, *mark) for sample, mark in zip(samples, marks, strict=True) if mark]
    groups = group_duplicates([each[1] for each in read], [each[2] for each in read], progress)
    return [tuple(read[index][0] for index in group) for group in groups]


def group_duplicates(
    fingerprints: Sequence[Bytes], hashes: Sequence[str], progress: OnProgress = ignore_progress
) -> list[list[int]]:
    """Sorted groups of two or more indices, whose pictures are copies of one another."""
    groups: dict[bytes, list[int]] = {}
    for index, mark in enumerate(fingerprints):
        groups.setdefault(mark.tobytes(), []).append(index)
    return [group for group in groups.values() if len(group) > 1]


def _identify(path: Path) -> tuple[Bytes, str] | None:
    try:
        return fingerprint(load_image(path)), content_hash(path)
    except (PictureError, OSError):
        return None
