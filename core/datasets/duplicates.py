"""Groups of pictures that are copies of one another."""

from collections.abc import Sequence
from itertools import chain
from pathlib import Path

import numpy as np

from core.arrays import Bools, Bytes, Floats, Ints
from core.datasets.dataset import Sample
from core.datasets.fingerprints import Search, crop_layouts, fingerprint
from core.datasets.landmarks import Landmarks, find_landmarks, likely_overlaps
from core.datasets.matching import is_copy, is_same
from core.errors import PictureError
from core.files import content_hash
from core.images import load_image
from core.progress import OnProgress, ignore_progress, tracked
from core.workers import map_in_workers

_CANDIDATES = 5
_LEAST_LIKENESS = 0.7
_NEIGHBOURS = 128  # Partial overlaps are dear to find, so only pictures this near are compared.

_CROWD = 3  # More copies than this can take up all of a picture's candidates.
_RUN = 100  # Pictures that a worker takes at a time.

_Candidate = tuple[int, bool, Floats]  # An index, whether mirrored, and its place.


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
    """Sorted groups of two or more indices, whose pictures are copies of one another.

    A copy has the same content hash, or was saved anew, rescaled, mirrored or cropped. Copies of
    copies are one group. Memory grows only in step with the number of pictures.
    """
    first_with: dict[str, int] = {}
    group_of = np.array([first_with.setdefault(digest, i) for i, digest in enumerate(hashes)])
    distinct = np.array(list(first_with.values()), dtype=int)
    if len(distinct) > 1:
        leaders = _leaders([fingerprints[index] for index in distinct], progress)
        group_of = leaders[np.searchsorted(distinct, group_of)]
    groups: dict[int, list[int]] = {}
    for index, leader in enumerate(group_of.tolist()):
        groups.setdefault(leader, []).append(index)
    return [group for group in groups.values() if len(group) > 1]


def _leaders(marks: Sequence[Bytes], progress: OnProgress) -> Ints:
    """For each fingerprint, a number that it shares with its copies alone."""
    shared = (np.array(marks), Search(marks))
    everything = np.arange(len(marks))
    leaders = _joined(everything, everything, shared, "Looking for duplicates", progress)
    if len(marks) > _RUN:  # No run knew of the copies that the others found.
        crowded = np.flatnonzero(np.bincount(leaders)[leaders] > _CROWD)
        leaders = _joined(leaders, crowded, shared, "Joining groups of duplicates", progress)
    return leaders


def _joined(
    known: Ints, indices: Ints, shared: tuple[Bytes, Search], stage: str, progress: OnProgress
) -> Ints:
    """The `known` leaders, with the copies of these pictures joined to them."""
    runs = (indices[start : start + _RUN].tolist() for start in range(0, len(indices), _RUN))
    found = chain.from_iterable(map_in_workers(_copies, runs, known, *shared, batch=1))
    leaders = known.copy()
    for index, copies in tracked(found, stage, len(indices), progress):
        for other in copies:
            leaders[leaders == leaders[other]] = leaders[index]
    return leaders


def _copies(
    run: list[int], leaders: Ints, marks: Bytes, search: Search
) -> list[tuple[int, list[int]]]:
    """Each picture of the run, with those of its copies that were not known yet."""
    leaders, found = leaders.copy(), []
    recent: dict[int, Landmarks] = {}
    for index in run:
        mark, copies = marks[index], []
        near = range(max(index - _NEIGHBOURS, 0), index + 1)
        recent = {each: recent.get(each) or find_landmarks(marks[each]) for each in near}
        known = leaders == leaders[index]  # Known copies must not crowd out new ones.
        for other, mirrored, place in (
            *_crops(search, mark, known),
            *_overlaps(recent, index, known),
        ):
            turned = marks[other][:, ::-1] if mirrored else marks[other]
            if leaders[other] != leaders[index] and (
                is_same(mark, marks[other]) or is_copy(mark, turned, place)
            ):
                leaders[leaders == leaders[other]] = leaders[index]
                copies.append(other)
        found.append((index, copies))
    return found


def _crops(search: Search, mark: Bytes, known: Bools) -> list[_Candidate]:
    """The pictures that look most like this one, or like a crop of it."""
    crops = crop_layouts(mark)
    likeness = search.likeness(crops)
    alike = np.flatnonzero((likeness >= _LEAST_LIKENESS) & ~known)
    best = alike[np.argsort(-likeness[alike], kind="stable")[:_CANDIDATES]].tolist()
    return [(other, *search.best_crop(crops, other)) for other in best]


def _overlaps(recent: dict[int, Landmarks], index: int, known: Bools) -> list[_Candidate]:
    """The pictures, of those just before this one, that may share a part with it."""
    others = [other for other in recent if not known[other]]
    found = likely_overlaps(recent[index], [recent[other] for other in others])
    return [(others[position], mirrored, place) for position, mirrored, place in found]


def _identify(path: Path) -> tuple[Bytes, str] | None:
    try:
        return fingerprint(load_image(path)), content_hash(path)
    except (PictureError, OSError):
        return None
