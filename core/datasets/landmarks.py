"""Finding pictures that overlap only in part, such as two dogs cut from one group photo.

Their layouts differ, but some small patches around blobs agree, and agree on one shift.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from core.arrays import Bytes, Floats, Ints
from core.datasets.fingerprints import SIDE, mirrored_layouts, tapered_waves, unit_layouts
from core.datasets.matching import blurred

_COUNT = 64
_WAVES = 6
_REACH = 8.0
_MARGIN = 3
_MATCHES = 200
_CANDIDATES = 3
_LEAST_LIKENESS = 0.88
_SLACK = 3.0  # Pixels by which two shifts may differ and still agree.


@dataclass(frozen=True)
class Landmarks:
    """Positions (row, column) in a fingerprint, and the layout around each; zeros fill up."""

    points: Floats
    layouts: Floats


def find_landmarks(mark: Bytes) -> Landmarks:
    """The strongest light and dark blobs of a fingerprint."""
    grey = mark.astype(np.float32)
    found = _peaks(np.abs(blurred(grey, 1.2) - blurred(grey, 2.2)))
    waves = tapered_waves(found - _REACH, found + _REACH, _WAVES)
    layouts = unit_layouts(waves[:, 0] @ grey @ waves[:, 1].transpose(0, 2, 1), 1.5)
    missing = ((0, _COUNT - len(found)), (0, 0))
    return Landmarks(np.pad(found, missing), np.pad(layouts, missing))


def likely_overlaps(ours: Landmarks, others: Sequence[Landmarks]) -> list[tuple[int, bool, Floats]]:
    """The few `others` that may overlap: position, whether mirrored, and place as for `is_copy`."""
    if not others:
        return []
    views, shifts, weights = _matches(ours, others)
    agree = (views[:, None] == views) & (
        np.abs(shifts.T[:, None] - shifts.T[..., None]) < _SLACK
    ).all(axis=0)
    votes = (agree * weights).sum(axis=1)
    found: dict[int, Floats] = {}
    for match in np.argsort(-votes, kind="stable").tolist():
        if len(found) == _CANDIDATES:
            break
        if views[match] not in found:
            found[int(views[match])] = shifts[agree[match]].mean(axis=0)[:, None] / SIDE + (0, 1)
    return [(view // 2, view % 2 == 1, place) for view, place in found.items()]


def _matches(ours: Landmarks, others: Sequence[Landmarks]) -> tuple[Ints, Floats, Floats]:
    """The best pairs of landmarks: twice the other's position plus 1 if mirrored, shift, weight."""
    both_ways = np.concatenate([ours.layouts, mirrored_layouts(ours.layouts)])
    likeness = (both_ways @ np.array([other.layouts.T for other in others])).ravel()
    pairs = np.flatnonzero(likeness > _LEAST_LIKENESS)
    pairs = pairs[np.argsort(-likeness[pairs], kind="stable")[:_MATCHES]]
    views, our_index, their_index = np.unravel_index(pairs, (2 * len(others), _COUNT, _COUNT))
    theirs = np.array([other.points for other in others])[views // 2, their_index]
    theirs[:, 1] = np.where(views % 2, SIDE - theirs[:, 1], theirs[:, 1])
    return views, ours.points[our_index] - theirs, likeness[pairs] - _LEAST_LIKENESS


def _peaks(strength: Floats) -> Floats:
    """The highest local maxima as (row, column), refined to fractions of a pixel."""
    inner = strength[_MARGIN:-_MARGIN, _MARGIN:-_MARGIN]
    down = sliding_window_view(inner, 3, axis=0).max(axis=2)
    around = sliding_window_view(down, 3, axis=1).max(axis=2)
    y, x = np.argwhere((inner[1:-1, 1:-1] == around) & (around > 1)).T + _MARGIN + 1
    best = np.argsort(-strength[y, x], kind="stable")[:_COUNT]
    y, x = y[best], x[best]
    before = np.stack([strength[y - 1, x], strength[y, x - 1]], axis=1)
    after = np.stack([strength[y + 1, x], strength[y, x + 1]], axis=1)
    curvature = np.minimum(before + after - 2 * strength[y, x, None], -1e-6)
    return np.asarray(np.stack([y, x], axis=1) + 0.5 + (before - after) / (2 * curvature))
