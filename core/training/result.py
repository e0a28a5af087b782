"""What training gives back: the model, and how it does on pictures that it has not seen."""

from dataclasses import dataclass

import numpy as np

from core.arrays import Ints
from core.datasets import Sample, Skipped
from core.errors import PictureError
from core.model import Model
from core.task import Task


@dataclass(frozen=True)
class Outcome:
    """A held-out picture, and the class that it was given."""

    sample: Sample
    predicted: str


@dataclass(frozen=True, eq=False)
class TrainingResult:
    model: Model
    task: Task
    """The task that was trained; one of the model's."""
    outcomes: tuple[Outcome, ...]
    duplicates: tuple[tuple[str, ...], ...]
    """Groups of copies, by relative name. Each lies on one side of the split."""
    failures: tuple[PictureError, ...]
    skipped: tuple[Skipped, ...]

    @property
    def confusion(self) -> Ints:
        """Held-out counts, (true class, predicted class), in the task's order."""
        classes = self.task.classes
        counts = np.zeros((len(classes), len(classes)), int)
        for outcome in self.outcomes:
            counts[classes.index(outcome.sample.label), classes.index(outcome.predicted)] += 1
        return counts

    @property
    def training_counts(self) -> dict[str, int]:
        labels = [entry.label for entry in self.task.split if not entry.held_out]
        return {label: labels.count(label) for label in self.task.classes}

    @property
    def accuracy(self) -> float | None:
        """None, like the figures below, when nothing was held out."""
        return self.task.held_out_accuracy

    @property
    def chance(self) -> float | None:
        """The accuracy of always naming the largest class."""
        return int(self.confusion.sum(axis=1).max()) / len(self.outcomes) if self.outcomes else None

    @property
    def balanced_accuracy(self) -> float | None:
        """The mean of the classes' own accuracies, which a large class cannot dominate."""
        right, sizes = self.confusion.diagonal(), self.confusion.sum(axis=1)
        return float((right[sizes > 0] / sizes[sizes > 0]).mean()) if self.outcomes else None
