"""Importance for a class (eq. A.7) and for a task (eq. A.8)."""

from dataclasses import dataclass

import numpy as np

from core.arrays import Floats, Ints
from core.importance.draws import Draws, Layer
from core.importance.evidence import Evidence, standard_error
from core.task import Task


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

    layer: Layer
    draws: Draws
    classes: tuple[Estimate, ...]


class Tally:
    """Sums evidence picture by picture, so that memory does not grow with their number."""

    def __init__(self, task: Task, layer: Layer, draws: Draws, size: int) -> None:
        self._task, self._layer, self._draws = task, layer, draws
        self._counts = np.zeros(len(task.classes), int)
        self._sums, self._squares = np.zeros((2, len(task.classes), size))
        self._influence = np.zeros((len(task.classes), size, draws.count), np.float32)

    def add(self, evidence: Evidence) -> None:
        row = self._task.classes.index(evidence.label)
        self._counts[row] += 1
        self._sums[row] += np.abs(evidence.bits)
        self._squares[row] += np.square(evidence.bits)
        # All pictures share the draws, so errors are summed draw by draw, not in quadrature.
        self._influence[row] += np.sign(evidence.bits)[:, None] * evidence.influence

    def result(self) -> Importance:
        counts = self._counts[:, None]
        means, influence = self._sums / counts, self._influence / counts[..., None]
        spread = (self._squares / counts - np.square(means)).clip(0)
        variances = spread / np.where(counts > 1, counts - 1, np.nan)
        by_class = zip(
            self._task.classes,
            self._counts.tolist(),
            means,
            standard_error(influence),
            np.sqrt(variances),
            strict=True,
        )
        return Importance(
            self._task.name,
            int(counts.sum()),
            means.mean(axis=0),
            standard_error(influence.mean(axis=0)),
            np.sqrt(variances.sum(axis=0)) / len(counts),
            self._layer,
            self._draws,
            tuple(Estimate(*each) for each in by_class),
        )
