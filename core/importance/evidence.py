"""Weighted evidence (eq. A.3, A.5 and A.6), kept in log space so that it is always finite."""

from dataclasses import dataclass

import numpy as np

from core.arrays import Floats
from core.errors import UsageError
from core.importance.draws import Draws
from core.task import Task

_LN2 = float(np.log(2))
_NUMBERS_AT_ONCE = 1_000_000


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


def kernel_evidence(
    task: Task, label: str, features: Floats, changes: Floats, draws: Draws
) -> Evidence:
    """For S2 kernels. `changes` is (kernel, draw): what a draw adds to its own kernel's C2."""
    step = max(_NUMBERS_AT_ONCE // (len(task.classes) * changes.shape[1]), 1)
    blocks = [slice(first, first + step) for first in range(0, len(changes), step)]
    shifts = (task.weights[:, block, None] * changes[block] for block in blocks)
    return joined([_evidence(task, label, features, each, draws) for each in shifts])


def filter_evidence(
    task: Task, label: str, features: Floats, changes: Floats, draws: Draws
) -> Evidence:
    """For one S1 filter. `changes` is (kernel, draw): what a draw adds to every C2 value."""
    return _evidence(task, label, features, (task.weights @ changes)[:, None, :], draws)


def joined(parts: list[Evidence]) -> Evidence:
    bits, influence = [p.bits for p in parts], [p.influence for p in parts]
    return Evidence(parts[0].label, parts[0].draws, np.concatenate(bits), np.concatenate(influence))


def _evidence(task: Task, label: str, features: Floats, shifts: Floats, draws: Draws) -> Evidence:
    """`shifts` is (class, representation, draw): what each draw adds to each class's score."""
    own, scores = task.classes.index(label), task.class_scores(features)
    known = _log_odds(scores / task.temperature, own)
    drawn = _log_odds((scores[:, None, None] + shifts) / task.temperature, own)
    log_yes = np.minimum(drawn, 0) - np.log1p(np.exp(-np.abs(drawn)))
    # The plain mean: the draws follow the prior already, so they are not weighted by it again.
    (yes, yes_parts), (no, no_parts) = _log_mean(log_yes), _log_mean(log_yes - drawn)
    bits = np.where(shifts.any(axis=(0, 2)), (known - (yes - no)) / _LN2, 0.0)
    return Evidence(label, draws, bits, (no_parts - yes_parts) / _LN2)


def _log_odds(logits: Floats, own: int) -> Floats:
    """One class against all the others, along the first axis."""
    others = np.delete(logits, own, axis=0)
    if len(others) == 1:
        return np.asarray(logits[own] - others[0])
    top = others.max(axis=0)
    return np.asarray(logits[own] - top - np.log(np.exp(others - top).sum(axis=0)))


def _log_mean(logs: Floats) -> tuple[Floats, Floats]:
    """The logarithm of the mean over draws, and each draw's size relative to that mean."""
    top = logs.max(axis=1, keepdims=True)
    sizes = np.exp(logs - top)
    mean = sizes.mean(axis=1, keepdims=True)
    return (top + np.log(mean))[:, 0], sizes / mean
