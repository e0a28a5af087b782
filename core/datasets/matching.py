"""Deciding whether two fingerprints show one photo: align them, then compare their fine detail.

Look-alikes, such as two airliners on white, share a layout. Only copies share their detail too.
"""

from functools import cache

import numpy as np

from core.arrays import Bytes, Floats, frozen
from core.datasets.fingerprints import SIDE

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


def is_copy(first: Bytes, second: Bytes, place: Floats) -> bool:
    """Whether `second`, from about `place` within `first`, shows the same detail."""
    return detail_likeness(first, second, place) >= _COPY


def is_same(first: Bytes, second: Bytes) -> bool:
    """Whether two fingerprints agree as they lie: the only test for drawings and patterns.

    Flat ones never do, since they may stand for different textures that are too fine to show.
    """
    difference = np.abs(first.astype(np.int16) - second)
    return bool(difference.max() <= _SAME_LEVELS and np.ptp(first) >= _LEAST_RANGE)


def detail_likeness(first: Bytes, second: Bytes, place: Floats) -> float:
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
    fine = view - blurred(view, 1.5)
    even: Floats = fine / np.sqrt(blurred(fine * fine, 2.5) + _NOISE**2)
    return even[2:-2, 2:-2]


def _unit(view: Floats) -> Floats:
    centred: Floats = view - view.mean()
    return centred / max(float(np.linalg.norm(centred)), 1e-2)


def blurred(view: Floats, sigma: float) -> Floats:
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
