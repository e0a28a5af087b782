"""Weighted evidence (eq. A.3 to A.6), its means (A.7, A.8), and what two tasks share of it."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from core.base.arrays import Bools, Bytes, Floats, Ints
from core.base.errors import UsageError
from core.model.draws import Draws
from core.model.task import Task

_LN2 = float(np.log(2))
_NUMBERS_AT_ONCE = 100_000
"""As many as stay within the processor's cache."""
_FEW_CLASSES = 20
"""With more, single precision saves much time."""

_YELLOW, _BLUE = np.array([255, 199, 0]), np.array([0, 56, 255])
"""They add up to white."""
_UNSATURATED = 0.95


@dataclass(frozen=True, eq=False)
class Evidence:
    """What knowing each representation adds to the odds of `label` in one picture."""

    label: str
    draws: Draws
    bits: Floats
    """(representation,): positive for the class, negative against it."""
    influence: Floats
    """(representation, draw): to first order, `bits` is off by the mean of these."""

    @property
    def errors(self) -> Floats:
        """(representation,): the standard error that comes of using only so many draws."""
        return standard_error(self.influence)


def standard_error(influence: Floats) -> Floats:
    """Along the last axis. A single draw says nothing of its error, which is then NaN."""
    if influence.shape[-1] < 2:
        return np.full(influence.shape[:-1], np.nan)
    return np.asarray(influence.std(axis=-1, ddof=1) / np.sqrt(influence.shape[-1]))


def weighted_evidence(known: float, unknown: float) -> float:
    """Eq. A.6 in bits, from a class's probability with and without a representation.

    A probability that has rounded to 0 or 1 counts as 2⁻⁵³ away from it.
    """
    if not (0 <= known <= 1 and 0 <= unknown <= 1):
        raise UsageError(f"probabilities lie from 0 to 1, unlike {known} and {unknown}")
    both = np.clip([known, unknown], 2.0**-53, 1 - 2.0**-53)
    log_odds = np.log(both) - np.log1p(-both)
    return float(log_odds[0] - log_odds[1]) / _LN2


def feature_evidence(
    task: Task, label: str, features: Floats, changes: Floats, draws: Draws
) -> Evidence:
    """For a pattern a feature. `changes` is (feature, draw): what a draw adds to its own."""
    slopes, leads = _rivals(task, label, features)
    kind: type[np.floating[Any]] = np.float64 if len(leads) < _FEW_CLASSES else np.float32
    # Each rival's lead after a draw is (change, 1) times (slope, lead).
    points = np.stack([changes, np.ones_like(changes)], axis=2, dtype=kind)
    lines = np.stack(np.broadcast_arrays(slopes.T, leads), axis=1, dtype=kind)
    step = max(_NUMBERS_AT_ONCE // (len(leads) * changes.shape[1]), 1)
    blocks = (slice(first, first + step) for first in range(0, len(changes), step))
    drawn = np.concatenate([_log_odds(points[each] @ lines[each]) for each in blocks])
    moved = np.asarray(slopes.any(axis=0) & changes.any(axis=1))
    return _weighed(label, _log_odds(leads), drawn.astype(np.float64), moved, draws)


def shared_evidence(
    task: Task, label: str, features: Floats, changes: Floats, draws: Draws
) -> Evidence:
    """For one shared pattern. `changes` is (feature, draw): what a draw adds to every feature."""
    slopes, leads = _rivals(task, label, features)
    shifts = (slopes @ changes).T
    drawn = _log_odds(leads + shifts)[None]
    return _weighed(label, _log_odds(leads), drawn, np.asarray(shifts.any()), draws)


def joined(parts: Sequence[Evidence]) -> Evidence:
    bits, influence = [p.bits for p in parts], [p.influence for p in parts]
    return Evidence(parts[0].label, parts[0].draws, np.concatenate(bits), np.concatenate(influence))


def _rivals(task: Task, label: str, features: Floats) -> tuple[Floats, Floats]:
    """The other classes' logits less this one's: (rival, feature) slopes, and (rival,) leads."""
    task = task.about(label)
    own, weights, scores = task.classes.index(label), task.weights, task.class_scores(features)
    slopes, leads = np.delete(weights, own, 0) - weights[own], np.delete(scores, own) - scores[own]
    return slopes / task.temperature, leads / task.temperature


def _log_odds(leads: Floats) -> Floats:
    """Of a class against its rivals, which lie along the last axis. It overwrites `leads`."""
    top = leads.max(axis=-1)
    leads -= top[..., None]
    sums = np.exp(leads, out=leads) @ np.ones(leads.shape[-1], leads.dtype)  # Quicker than `sum`.
    return np.asarray(-top - np.log(sums))


def _weighed(label: str, known: Floats, drawn: Floats, moved: Bools, draws: Draws) -> Evidence:
    """From the log odds as they are, and (representation, draw) as drawn."""
    log_yes = np.minimum(drawn, 0) - np.log1p(np.exp(-np.abs(drawn)))
    # The plain mean: the draws follow the prior already, so they are not weighted by it again.
    (yes, yes_parts), (no, no_parts) = _log_mean(log_yes), _log_mean(log_yes - drawn)
    bits = np.where(moved, (known - (yes - no)) / _LN2, 0.0)
    return Evidence(label, draws, bits, (no_parts - yes_parts) / _LN2)


def _log_mean(logs: Floats) -> tuple[Floats, Floats]:
    """The logarithm of the mean over draws, and each draw's size relative to that mean."""
    top = logs.max(axis=1, keepdims=True)
    sizes = np.exp(logs - top)
    mean = sizes.mean(axis=1, keepdims=True)
    return (top + np.log(mean))[:, 0], sizes / mean


@dataclass(frozen=True, eq=False)
class Estimate:
    """Mean absolute weighted evidence. Each array has a number for each representation."""

    name: str
    """The task or the class."""
    images: int
    """The correctly classified test pictures behind it."""
    bits: Floats
    errors: Floats
    """The standard error from the draws: how far another seed would move `bits`."""
    picture_errors: Floats
    """The standard error from the choice of pictures. NaN where a class has only one."""

    @property
    def ranking(self) -> Ints:
        """The representations, most important first."""
        return np.argsort(-self.bits, kind="stable")


@dataclass(frozen=True, eq=False)
class Importance(Estimate):
    """A task's estimate, with that of each of its classes."""

    layer: str
    draws: Draws
    classes: tuple[Estimate, ...]


class EvidenceSums:
    """Sums evidence picture by picture, so that memory does not grow with their number."""

    def __init__(self, classes: tuple[str, ...], size: int, draws: Draws) -> None:
        self._classes = classes
        self._counts = np.zeros((len(classes), 1), int)
        self._sums, self._squares = np.zeros((2, len(classes), size))
        self._influence = np.zeros((len(classes), size, draws.count), np.float32)

    def add(self, evidence: Evidence) -> None:
        row = self._classes.index(evidence.label)
        self._counts[row] += 1
        self._sums[row] += np.abs(evidence.bits)
        self._squares[row] += np.square(evidence.bits)
        # All pictures share the draws, so errors are summed draw by draw, not in quadrature.
        self._influence[row] += np.sign(evidence.bits)[:, None] * evidence.influence

    def table(self) -> Floats:
        """(1 + class, 3, representation): the task's `Estimate`, then each class's."""
        counts = self._counts
        means, influence = self._sums / counts, self._influence / counts[..., None]
        spread = (self._squares / counts - np.square(means)).clip(0)
        variances = spread / np.where(counts > 1, counts - 1, np.nan)
        picture_errors = np.sqrt(variances.sum(axis=0)) / len(counts)
        whole = [means.mean(axis=0), standard_error(influence.mean(axis=0)), picture_errors]
        by_class = np.stack([means, standard_error(influence), np.sqrt(variances)], axis=1)
        return np.array([whole, *by_class], np.float64)


@dataclass(frozen=True, eq=False)
class Sharing:
    """Two tasks, or two classes, side by side. A correlation is None if either side is constant."""

    first: Estimate
    second: Estimate

    def __post_init__(self) -> None:
        if self.first.bits.shape != self.second.bits.shape:
            raise UsageError("only importances of the same layer of one network can be compared")

    @property
    def correlation(self) -> float | None:
        """Pearson's."""
        return correlation(self.first.bits, self.second.bits)

    @property
    def rank_correlation(self) -> float | None:
        """Spearman's."""
        return rank_correlation(self.first.bits, self.second.bits)

    def colours(self) -> Bytes:
        """(representation, 3) RGB: yellow serves the first, blue the second, white both."""
        return mixed_colours(_brightness(self.first.bits), _brightness(self.second.bits))

    def grid(self, columns: int) -> Bytes:
        """The paper's picture as (row, column, 4) RGBA. Cells after the last are transparent."""
        colours = self.colours()
        cells = np.zeros((-(-len(colours) // columns) * columns, 4), np.uint8)
        cells[: len(colours), :3], cells[: len(colours), 3] = colours, 255
        return cells.reshape(-1, columns, 4)


def mixed_colours(first: Floats, second: Floats) -> Bytes:
    """(..., 3) RGB for two brightnesses from 0 to 1."""
    return np.asarray(np.rint(first[..., None] * _YELLOW + second[..., None] * _BLUE), np.uint8)


def correlation(first: Floats, second: Floats) -> float | None:
    if np.ptp(first) == 0 or np.ptp(second) == 0:
        return None
    return float(np.corrcoef(first, second)[0, 1])


def rank_correlation(first: Floats, second: Floats) -> float | None:
    return correlation(_ranks(first), _ranks(second))


def _ranks(values: Floats) -> Floats:
    """Ties share their mean rank. SciPy has this, but importing it would stall the window."""
    _, which, counts = np.unique(values, return_inverse=True, return_counts=True)
    return np.asarray((np.cumsum(counts) - (counts - 1) / 2)[which])


def _brightness(bits: Floats) -> Floats:
    """Each task has a scale of its own, since a surer classifier has more bits throughout."""
    full = float(np.quantile(bits, _UNSATURATED)) or float(bits.max()) or 1.0
    return (bits / full).clip(0, 1)
