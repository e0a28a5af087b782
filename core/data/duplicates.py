"""Finding pictures that are copies or crops of one another: a quick search, then a close match.

Look-alikes, such as two airliners on white, share a layout. Only copies share their detail too.
Overlapping crops have different layouts, but some small patches agree, and agree on one shift.
"""

import math
from collections.abc import Iterator, Sequence
from functools import cache
from itertools import chain, product
from typing import NamedTuple

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from PIL import Image

from core.base.arrays import Bools, Bytes, Floats, Ints, frozen
from core.base.progress import OnProgress, ignore_progress, tracked
from core.base.workers import map_in_workers

_BRIGHTNESS = np.array([0.299, 0.587, 0.114], np.float32)
SIDE = 64

_WAVES = 7
_TRIMS = (0.0, 0.1, 0.2, 0.3)
# The parts of a side, as fractions, that the search tries as crops. The first is all of it.
_SPANS = tuple((a, 1 - b) for a, b in product(_TRIMS, _TRIMS) if a + b < 0.35)

_BLOCK = 1024  # Pictures whose correlations fit the processor's cache.

_CENTRES = frozen((np.arange(SIDE, dtype=np.float32) + 0.5) / SIDE)
# Samples to a side, and the correlation below which going on to finer ones is pointless.
_LEVELS = ((16, 0.85), (32, 0.88))
_STEPS = 4
_GAIN = 0.1  # About the most that one step adds to the correlation.
_COPY = 0.93  # Copies reach about 0.98; catalogue shots of one product in two paints, 0.85 to 0.98.
_SAME_LEVELS = 4
_LEAST_RANGE = 32
_LEAST_SHARED = 0.12
_NOISE = 3.0  # Grey levels: fainter detail is compression's, not the photo's.

_LANDMARKS = 64
_LANDMARK_WAVES = 6
_REACH = 8.0
_MARGIN = 3
_MATCHES = 200
_OVERLAP_CANDIDATES = 3
_LEAST_OVERLAP_LIKENESS = 0.88
_SLACK = 3.0  # Pixels by which two shifts may differ and still agree.

_CANDIDATES = 5
_LEAST_LIKENESS = 0.7
_NEIGHBOURS = 128  # Partial overlaps are dear to find, so only pictures this near are compared.

_CROWD = 3  # More copies than this can take up all of a picture's candidates.
_RUN = 100  # Pictures that a worker takes at a time.

_Candidate = tuple[int, bool, Floats]  # An index, whether mirrored, and its place.


def fingerprint(image: Floats) -> Bytes:
    """A network input as a 64×64 uint8 miniature: all that `group_duplicates` needs of it."""
    grey = image if image.ndim == 2 else image @ _BRIGHTNESS
    full = Image.fromarray(np.asarray(grey, dtype=np.float32))
    small = np.asarray(full.resize((SIDE, SIDE), Image.Resampling.BILINEAR))
    return np.asarray(np.rint(small.clip(0, 1) * 255), dtype=np.uint8)


def _tapered_waves(starts: Floats, ends: Floats, count: int) -> Floats:
    """(..., wave, pixel): cosines over spans of pixels. All but the first ignore brightness."""
    x = (np.arange(SIDE) + 0.5 - starts[..., None, None]) / (ends - starts)[..., None, None]
    angle = np.pi * x.clip(0, 1).astype(np.float32)
    taper = np.sqrt(np.sin(angle).clip(0))
    taper /= taper.sum(axis=-1, keepdims=True)
    waves: Floats = np.cos(np.arange(count, dtype=np.float32)[:, None] * angle) * taper
    waves[..., 1:, :] -= waves[..., 1:, :].sum(axis=-1, keepdims=True) * taper
    return waves


def _unit_layouts(strengths: Floats, emphasis: float) -> Floats:
    """Unit vectors from the strengths of waves, given as (layout, down, across)."""
    # Long waves are strong in every photo, and would drown what tells photos apart.
    weights = np.hypot(*np.indices(strengths.shape[1:], dtype=np.float32)) ** emphasis
    layouts = (strengths * weights).reshape(len(strengths), weights.size)
    unit: Floats = layouts / np.maximum(np.linalg.norm(layouts, axis=1, keepdims=True), 1e-2)
    return unit


def _both_ways(layouts: Floats) -> Floats:
    """Followed by their mirror images, in which the odd waves across change sign."""
    count = math.isqrt(layouts.shape[1])
    mirrored = np.where(np.tile(np.arange(count) % 2 == 1, count), -layouts, layouts)
    return np.concatenate([layouts, mirrored])


def _layouts(mark: Bytes, spans: int) -> Floats:
    """Of each crop that the first `spans` of `_SPANS` make, down and across."""
    waves = _crop_waves()[: spans * _WAVES]
    grid = (waves @ mark.astype(np.float32) @ waves.T).reshape(spans, _WAVES, spans, _WAVES)
    return _unit_layouts(grid.transpose(0, 2, 1, 3).reshape(-1, _WAVES, _WAVES), 1)


@cache
def _crop_waves() -> Floats:
    starts, ends = np.array(_SPANS).T * SIDE
    return frozen(_tapered_waves(starts, ends, _WAVES).reshape(-1, SIDE))


def _crops(wholes: Floats, mark: Bytes, known: Bools, spans: int) -> Iterator[_Candidate]:
    """The pictures that look most like this one, or with more `spans` than 1 like a crop of it."""
    crops, blocks = _both_ways(_layouts(mark, spans)), range(0, len(wholes), _BLOCK)
    likeness = np.concatenate([(crops @ wholes[n : n + _BLOCK].T).max(axis=0) for n in blocks])
    alike = np.flatnonzero((likeness >= (_LEAST_LIKENESS if spans > 1 else _COPY)) & ~known)
    for other in alike[np.argsort(-likeness[alike], kind="stable")[:_CANDIDATES]].tolist():
        best = np.argmax(crops @ wholes[other])
        mirrored, down, across = np.unravel_index(best, (2, spans, spans))
        yield other, bool(mirrored), np.array([_SPANS[down], _SPANS[across]])


def _is_same(first: Bytes, second: Bytes) -> bool:
    """Whether two fingerprints agree as they lie: the only test for drawings and patterns.

    Flat ones never do, since they may stand for different textures that are too fine to show.
    """
    difference = np.abs(first.astype(np.int16) - second)
    return bool(difference.max() <= _SAME_LEVELS and np.ptp(first) >= _LEAST_RANGE)


def _detail_likeness(first: Bytes, second: Bytes, place: Floats) -> float:
    """The correlation of two fingerprints' fine detail where they overlap; 0 if they do not align.

    `place` is about where `second` lies in `first`: [[top, bottom], [left, right]], as fractions.
    """
    whole, part = first.astype(np.float32), second.astype(np.float32)
    place = place.astype(np.float32)
    if not _plausible(place):
        return 0.0
    for side, least in _LEVELS:
        for steps_left in reversed(range(_STEPS)):
            place, correlation, moved = _align(whole, part, place, side)
            if correlation < least - _GAIN * steps_left or not _plausible(place):
                return 0.0
            if moved < 0.05 / side:
                break
        if correlation < least:
            return 0.0
    ours, theirs = (_detail(view) for view in _shared(whole, part, place, SIDE))
    correlation = float(np.vdot(_unit(ours), _unit(theirs)))
    return 0.0 if correlation >= _COPY and _is_plain(ours) else correlation


def _is_plain(detail: Floats) -> bool:
    """Stripes, checks and lone shapes align with their kind without being copies of it."""
    covered = np.mean(np.abs(detail) > 0.3)
    irregular = np.sum(np.linalg.svd(detail, compute_uv=False)[8:] ** 2)
    return bool(covered < 0.2 or irregular < 60)


def _plausible(place: Floats) -> bool:
    """Whether enough of each picture lies within the other."""
    shared = _lengths(place.clip(0, 1)).clip(0).prod()
    return bool(shared > _LEAST_SHARED * max(_lengths(place).prod(), 1))


def _lengths(spans: Floats) -> Floats:
    return spans[:, 1:] - spans[:, :1]


def _align(whole: Floats, part: Floats, place: Floats, side: int) -> tuple[Floats, float, float]:
    """One Gauss–Newton step on the four edges: the new place, the old correlation, the move."""
    ours, theirs = (_unit(view) for view in _shared(whole, part, place, side))
    mean = (ours + theirs) / 2
    down, across = _slope(side) @ mean, mean @ _slope(side).T
    ramp = (np.arange(side, dtype=np.float32) + 0.5) / side
    effects = np.array(
        [down * (1 - ramp[:, None]), down * ramp[:, None], across * (1 - ramp), across * ramp]
    ).reshape(4, -1)
    damping = 1e-2 * np.eye(4, dtype=np.float32)
    step = np.linalg.solve(effects @ effects.T + damping, effects @ (theirs - ours).ravel())
    move = step.reshape(2, 2) * _lengths(place.clip(0, 1))
    return place + move, float(np.vdot(ours, theirs)), float(np.abs(move).max())


def _shared(whole: Floats, part: Floats, place: Floats, side: int) -> tuple[Floats, Floats]:
    """What both pictures show, sampled from each on the same `side`×`side` grid."""
    in_whole = place.clip(0, 1)
    in_part = (in_whole - place[:, :1]) / _lengths(place)
    spans = np.concatenate([in_whole, in_part])
    lengths = _lengths(spans)
    points = spans[:, :1] + lengths * ((np.arange(side, dtype=np.float32) + 0.5) / side)
    # Both get the blur of the coarser, so that a crop's extra sharpness is no difference.
    resolved = np.minimum(np.minimum(lengths[:2], lengths[2:]) * SIDE, side)
    reach = 1.5 * lengths / np.concatenate([resolved, resolved])
    tents = np.maximum(reach[..., None] - np.abs(points[..., None] - _CENTRES), 0)
    tents /= tents.sum(axis=2, keepdims=True)
    return tents[0] @ whole @ tents[1].T, tents[2] @ part @ tents[3].T


def _detail(view: Floats) -> Floats:
    """Fine detail with its local contrast evened out, so that a strong outline cannot decide."""
    fine = view - _blurred(view, 1.5)
    even: Floats = fine / np.sqrt(_blurred(fine * fine, 2.5) + _NOISE**2)
    return even[2:-2, 2:-2]


def _unit(view: Floats) -> Floats:
    centred: Floats = view - view.mean()
    return centred / max(float(np.linalg.norm(centred)), 1e-2)


def _blurred(view: Floats, sigma: float) -> Floats:
    """A fingerprint under a Gaussian blur."""
    return _gaussian(sigma) @ view @ _gaussian(sigma).T


@cache
def _gaussian(sigma: float) -> Floats:
    distance = np.abs(_CENTRES[:, None] - _CENTRES) * SIDE / sigma
    weights = np.exp(-(distance**2) / 2) * (distance < 4)
    return frozen(np.asarray(weights / weights.sum(axis=1, keepdims=True)))


@cache
def _slope(side: int) -> Floats:
    """The matrix that differentiates `side` samples over a unit length."""
    return frozen(np.asarray(np.gradient(np.eye(side, dtype=np.float32), axis=0) * side))


class _Landmarks(NamedTuple):
    """Positions (row, column) in a fingerprint, and the layout around each; zeros fill up."""

    points: Floats
    layouts: Floats


def _find_landmarks(mark: Bytes) -> _Landmarks:
    """The strongest light and dark blobs of a fingerprint."""
    grey = mark.astype(np.float32)
    found = _peaks(np.abs(_blurred(grey, 1.2) - _blurred(grey, 2.2)))
    waves = _tapered_waves(found - _REACH, found + _REACH, _LANDMARK_WAVES)
    layouts = _unit_layouts(waves[:, 0] @ grey @ waves[:, 1].transpose(0, 2, 1), 1.5)
    missing = ((0, _LANDMARKS - len(found)), (0, 0))
    return _Landmarks(np.pad(found, missing), np.pad(layouts, missing))


def _overlaps(recent: dict[int, _Landmarks], index: int, known: Bools) -> Iterator[_Candidate]:
    """The few pictures, of those just before this one, that may share a part with it."""
    if not (others := [other for other in recent if not known[other]]):
        return
    layouts = np.array([recent[other].layouts.T for other in others])
    likeness = (_both_ways(recent[index].layouts) @ layouts).ravel()
    pairs = np.flatnonzero(likeness > _LEAST_OVERLAP_LIKENESS)
    pairs = pairs[np.argsort(-likeness[pairs], kind="stable")[:_MATCHES]]
    # A view is twice a picture's position among the others, plus 1 if it is mirrored.
    views, ours, theirs = np.unravel_index(pairs, (2 * len(others), _LANDMARKS, _LANDMARKS))
    points = np.array([recent[other].points for other in others])[views // 2, theirs]
    points[:, 1] = np.where(views % 2, SIDE - points[:, 1], points[:, 1])
    shifts = recent[index].points[ours] - points
    close = (np.abs(shifts.T[:, None] - shifts.T[..., None]) < _SLACK).all(axis=0)
    agree = close & (views[:, None] == views)
    votes = (agree * (likeness[pairs] - _LEAST_OVERLAP_LIKENESS)).sum(axis=1)
    best: dict[int, int] = {}
    for pair in np.argsort(-votes, kind="stable").tolist():
        best.setdefault(int(views[pair]), pair)
    for view, pair in list(best.items())[:_OVERLAP_CANDIDATES]:
        place = shifts[agree[pair]].mean(axis=0)[:, None] / SIDE + (0, 1)
        yield others[view // 2], view % 2 == 1, place


def _peaks(strength: Floats) -> Floats:
    """The highest local maxima as (row, column), refined to fractions of a pixel."""
    inner = strength[_MARGIN:-_MARGIN, _MARGIN:-_MARGIN]
    down = sliding_window_view(inner, 3, axis=0).max(axis=2)
    around = sliding_window_view(down, 3, axis=1).max(axis=2)
    y, x = np.argwhere((inner[1:-1, 1:-1] == around) & (around > 1)).T + _MARGIN + 1
    best = np.argsort(-strength[y, x], kind="stable")[:_LANDMARKS]
    y, x = y[best], x[best]
    before = np.stack([strength[y - 1, x], strength[y, x - 1]], axis=1)
    after = np.stack([strength[y + 1, x], strength[y, x + 1]], axis=1)
    curvature = np.minimum(before + after - 2 * strength[y, x, None], -1e-6)
    return np.asarray(np.stack([y, x], axis=1) + 0.5 + (before - after) / (2 * curvature))


def group_duplicates(
    fingerprints: Sequence[Bytes], hashes: Sequence[str], progress: OnProgress = ignore_progress
) -> list[list[int]]:
    """Sorted groups of two or more indices, whose pictures are copies of one another.

    A copy has the same content hash, or was saved anew, rescaled, mirrored, cropped or turned by
    right angles. Copies of copies are one group. Memory grows only in step with the pictures.
    """
    first_with: dict[str, int] = {}
    group_of = np.array([first_with.setdefault(digest, i) for i, digest in enumerate(hashes)])
    distinct = np.array(list(first_with.values()), dtype=int)
    if len(distinct) > 1:
        leaders = _leaders(np.array([fingerprints[index] for index in distinct]), progress)
        group_of = leaders[np.searchsorted(distinct, group_of)]
    groups: dict[int, list[int]] = {}
    for index, leader in enumerate(group_of.tolist()):
        groups.setdefault(leader, []).append(index)
    return [group for group in groups.values() if len(group) > 1]


def _leaders(marks: Bytes, progress: OnProgress) -> Ints:
    """For each fingerprint, a number that it shares with its copies alone."""
    leaders, wholes = np.arange(len(marks)), np.array([_layouts(mark, 1)[0] for mark in marks])

    def join_copies_of(indices: Ints, stage: str) -> None:
        runs = (indices[start : start + _RUN].tolist() for start in range(0, len(indices), _RUN))
        found = map_in_workers(_copies, runs, leaders.copy(), marks, wholes, batch=1)
        for index, copies in tracked(chain.from_iterable(found), stage, len(indices), progress):
            for other in copies:
                leaders[leaders == leaders[other]] = leaders[index]

    join_copies_of(np.arange(len(marks)), "Looking for duplicates")
    if len(marks) > _RUN:  # No run knew of the copies that the others found.
        crowded = np.flatnonzero(np.bincount(leaders)[leaders] > _CROWD)
        join_copies_of(crowded, "Joining groups of duplicates")
    return leaders


def _copies(
    run: list[int], leaders: Ints, marks: Bytes, wholes: Floats
) -> list[tuple[int, list[int]]]:
    """Each picture of the run, with those of its copies that were not known yet."""
    leaders, found = leaders.copy(), []
    recent: dict[int, _Landmarks] = {}
    for index in run:
        mark, copies = marks[index], []
        near = range(max(index - _NEIGHBOURS, 0), index + 1)
        recent = {each: recent.get(each) or _find_landmarks(marks[each]) for each in near}
        known = leaders == leaders[index]  # Known copies must not crowd out new ones.
        found_as = [(mark, each) for each in _crops(wholes, mark, known, len(_SPANS))]
        found_as += [(mark, each) for each in _overlaps(recent, index, known)]
        for view in (np.rot90(mark, turns) for turns in (1, 2, 3)):
            found_as += [(view, each) for each in _crops(wholes, view, known, 1)]
        for view, (other, mirrored, place) in found_as:
            turned = marks[other][:, ::-1] if mirrored else marks[other]
            if leaders[other] != leaders[index] and (
                _is_same(mark, marks[other]) or _detail_likeness(view, turned, place) >= _COPY
            ):
                leaders[leaders == leaders[other]] = leaders[index]
                copies.append(other)
        found.append((index, copies))
    return found
