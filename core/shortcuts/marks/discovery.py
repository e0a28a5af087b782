"""Finding what recurs in one class's pictures, and hardly in the others'."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
from scipy import ndimage

from core.base.arrays import Bools, Floats, Ints
from core.base.geometry import Box, Region
from core.shortcuts.marks.templates import Match, Template, read, scaled

LEAST_SHOWING = 4
_SEED_PICTURES, _SEEDS = 22, 112
_SEED_TARGETS, _SEED_CONTRASTS = 48, 16
_DULL = 0.35
"""The share of a picture's places, the faintest, in which no seed is looked for."""
_TRIALS, _ROUNDS = 12, 3
_MOST_EXAMPLES = 24
_NEAR = 10
"""Cells within which two seeds may be parts of one mark."""
_CLEAR = 3.5
"""Deviations above chance."""


@dataclass(frozen=True, eq=False)
class Recurrence:
    template: Template
    threshold: float
    matches: list[Match]
    showing: Bools
    clarity: float
    """How far its matches stand above those in other classes, in their deviations."""


def discover(grids: Sequence[Floats], own: int) -> list[Recurrence]:
    """The first `own` pictures are the class's. The clearest first."""
    found: list[Recurrence] = []
    trials = 0
    targets = min(own, _SEED_TARGETS)
    for examples in _seeds([*grids[:targets], *grids[own : own + _SEED_CONTRASTS]], targets):
        if any(_explains(each, examples) for each in found):
            continue
        if (new := refine(grids, own, examples)) is not None:
            found.append(new)
        if (trials := trials + 1) == _TRIALS:
            break
    kept: list[Recurrence] = []
    for each in sorted(found, key=lambda each: -each.clarity):
        shown = {n: each.matches[n] for n in np.flatnonzero(each.showing).tolist()}
        if not any(_explains(other, shown) for other in kept):
            kept.append(each)
    return kept


def _explains(found: Recurrence, examples: dict[int, Match]) -> bool:
    """Whether most of the examples lie on it."""

    def covered(index: int, example: Match) -> bool:
        match = found.matches[index]
        apart = np.abs(np.subtract(match[1:3], example[1:3])) / match.scale
        return bool(found.showing[index] and (apart <= np.add(found.template.reach, 3)).all())

    return 2 * sum(covered(*each) for each in examples.items()) >= len(examples)


def _seeds(grids: Sequence[Floats], own: int) -> Iterator[dict[int, Match]]:
    """Places of a few pictures, each with its best matches in the class; the most telling first."""
    count = min(own, _SEED_PICTURES)
    places = [_corners(grid) for grid in grids[:count]]
    vectors = np.concatenate([g[p[:, 0], p[:, 1]] for g, p in zip(grids, places, strict=False)])
    cosines = np.empty((len(vectors), len(grids)), np.float32)
    found = np.empty((len(vectors), len(grids), 2), np.int16)
    for index, grid in enumerate(grids):
        flat = grid.reshape(-1, grid.shape[2])
        lively = np.argsort(np.einsum("pv,pv->p", flat, flat))[int(_DULL * len(flat)) :]
        products = vectors @ flat[lively].T
        best = products.argmax(axis=1)
        cosines[:, index] = products[np.arange(len(best)), best]
        found[:, index] = np.stack(np.divmod(lively[best], grid.shape[1]), axis=1)
    sources = np.repeat(np.arange(count), [len(each) for each in places])
    excess = cosines - np.median(cosines[:, own:], axis=1, keepdims=True)
    support = np.concatenate(
        [_supported(places[n], found[sources == n], excess[sources == n]) for n in range(count)]
    )
    support[np.arange(len(sources)), sources] = -np.inf
    return _telling(support, own, sources, np.concatenate(places), found)


def _telling(
    support: Floats, own: int, sources: Ints, places: Ints, found: Ints
) -> Iterator[dict[int, Match]]:
    """A seed that lies on an earlier one's matches is passed over."""
    ranked = np.argsort(-support[:, :own], axis=1)
    ours = np.take_along_axis(support, ranked, axis=1)
    usual = np.quantile(support[:, own:], 0.7, axis=1)
    few = max(LEAST_SHOWING, own // 8)
    scores = ours[:, 1:few].mean(axis=1) - usual
    tried = np.zeros(len(scores), bool)
    for seed in np.argsort(-scores)[: (scores > 0).sum()]:
        if tried[seed]:
            continue
        members = [sources[seed], *ranked[seed, :few]]
        for n in members:
            tried |= (sources == n) & (np.abs(places - found[seed, n]).max(axis=1) <= 4)
        yield {int(n): Match(0.0, *found[seed, n].tolist()) for n in members}


def _corners(grid: Floats) -> Ints:
    """(place, 2): strong ones that are unlike their neighbours, as a line's places are not."""
    padded = np.pad(grid, ((1, 1), (1, 1), (0, 0)), "edge")
    rows, columns = grid.shape[:2]
    shifted = (padded[y : y + rows, x : x + columns] for y, x in ((0, 0), (0, 1), (0, 2), (1, 0)))
    alike = np.max([np.einsum("yxv,yxv->yx", grid, each) for each in shifted], axis=0)
    energy = np.einsum("yxv,yxv->yx", grid, grid)
    strength = energy - 0.3 * alike
    peaks = np.argwhere(strength == ndimage.maximum_filter(strength, 3))
    return peaks[np.argsort(-strength[peaks[:, 0], peaks[:, 1]])[:_SEEDS]]


def _supported(places: Ints, found: Ints, excess: Floats) -> Floats:
    """(seed, picture): each match's excess, with that of nearby seeds that moved the same way."""
    one, other = np.nonzero(np.abs(places[:, None] - places).max(axis=2) <= _NEAR)
    moves = found - places[:, None].astype(np.int16)
    apart = np.abs(moves[one] - moves[other])
    together = np.maximum(apart[..., 0], apart[..., 1]) <= 2
    starts = np.searchsorted(one, np.arange(len(places)))
    return np.asarray(np.add.reduceat(together * (excess[other] + 0.05).clip(0), starts))


def refine(grids: Sequence[Floats], own: int, examples: dict[int, Match]) -> Recurrence | None:
    """Learn a template from the examples, take its clear matches as examples, and again."""
    for _ in range(_ROUNDS):
        template = Template.grown([(grids[n], match) for n, match in examples.items()])
        matches = [template.best(grid) for grid in grids]
        scores = np.array([match.score for match in matches])
        seen = np.array([read(grids[n], matches[n], template.offsets) for n in examples])
        # An example would match itself, so each is scored by the others alone.
        for n, own_view, rest in zip(examples, seen, seen.sum(axis=0) - seen, strict=True):
            scores[n] = min(scores[n], np.vdot(scaled(rest), own_view))
        usual, spread = _chance(scores[own:])
        # For a rare mark, the rest of its own class is the harder test.
        if (scores[:own] > usual + _CLEAR * spread).mean() < 0.4:
            usual, spread = map(max, (usual, spread), _chance(scores[:own]))
        clear = scores[:own][scores[:own] > usual + _CLEAR * spread]
        if len(clear) < LEAST_SHOWING - 1:
            return None
        threshold = _threshold(clear, usual, spread)
        showing = scores > threshold
        # Faint matches are too often look-alikes, which would draw the template their way.
        sure = scores[:own] > max(threshold, (usual + np.sort(clear)[-3]) / 2)
        best = np.argsort(-scores[:own])[: np.clip(sure.sum(), 3, _MOST_EXAMPLES)]
        middle = np.median([matches[n].scale for n in best])
        examples = {int(n): matches[n]._replace(scale=matches[n].scale / middle) for n in best}
    if showing[:own].sum() < LEAST_SHOWING or showing[:own].mean() < 2 * showing[own:].mean():
        return None
    level = float(np.median(scores[showing]))
    return Recurrence(template, float(threshold), matches, showing, (level - usual) / spread)


def _chance(scores: Floats) -> tuple[float, float]:
    """The usual score without the mark, and its deviation, though a third of these may have it."""
    low, usual, high = np.quantile(scores, (0.16, 0.5, 0.8)).tolist()
    return usual, max(min((high - low) / 1.84, 1.2 * (usual - low)), 0.08 * usual, 0.005)


def _threshold(clear: Floats, usual: float, spread: float) -> float:
    """In a wide gap between the scores, if there is one: a class's own look-alikes lie below it.

    Or else as many deviations above chance as below the best matches. A half-clear mark's vary.
    """
    scores = np.sort(clear)
    for count in range(len(scores) - LEAST_SHOWING, 0, -1):
        low, high, level = scores[count - 1], scores[count], np.median(scores[count:])
        if high - low > 0.25 * (high - usual) and low - usual < 0.42 * (level - usual):
            return float(low + high) / 2
    best = scores[-max(2 * len(scores) // 3, 3) :]
    gap = float(np.median(best)) - usual
    share = spread / (spread + 2 * max(float(best.std()), 0.06 * gap))
    return usual + max(_CLEAR * spread, gap * min(share, 0.6))


def follow(grids: Sequence[Floats], region: Region) -> Recurrence:
    """What a box holds in the first picture, wherever it is in the others.

    Any picture may have it, so chance is judged on pictures with their best match blanked out.
    """
    template, origin = Template.boxed(grids[0], region)
    matches = [origin, *(template.best(grid) for grid in grids[1:])]
    blanked = [grid.copy() for grid in grids[:_SEED_PICTURES]]
    for grid, match in zip(blanked, matches, strict=False):
        edges = np.clip(template.region(match, grid.shape), 0, 1) * (grid.shape[1::-1] * 2)
        grid[Box.of_edges(*np.rint(edges).astype(int)).slices] = 0
    usual, spread = _chance(np.array([template.best(grid).score for grid in blanked]))
    scores = np.array([match.score for match in matches])
    best = [n for n in np.argsort(-scores)[:8].tolist() if scores[n] > usual + 2.5 * spread]
    examples = {n: matches[n] for n in best}
    found = refine([*grids, *blanked], len(grids), examples) if len(examples) > 2 else None
    if found and _explains(found, {0: origin}):
        return found
    threshold = usual + max(_CLEAR * spread, 0.35 * (template.best(grids[0]).score - usual))
    return Recurrence(template, threshold, matches, np.append(True, scores[1:] > threshold), 0.0)
