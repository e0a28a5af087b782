"""From a folder of pictures to a model, and how it does on pictures that it has not seen."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from core.base.arrays import Bools, Ints
from core.base.errors import PathLike, PictureError, UsageError
from core.base.progress import OnProgress, ignore_progress
from core.data.datasets import Dataset, Sample, Skipped
from core.data.scanning import scan_dataset
from core.data.survey import Survey, survey
from core.families.hmax.imprinting import imprint
from core.model.model import Model, imprinted_hashes
from core.model.network import Network
from core.model.task import SplitEntry, Task
from core.training.classifier import LEAST_PER_CLASS, fit_task
from core.training.options import TrainingOptions
from core.training.rows import feature_rows
from core.training.split import check_counts, choose_training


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


def train(
    folder: PathLike | Dataset,
    classes: Sequence[str] | None = None,
    options: TrainingOptions | None = None,
    progress: OnProgress = ignore_progress,
    *,
    network: Model | None = None,
) -> TrainingResult:
    """Imprint kernels and fit a classifier on a folder that holds a folder for each class.

    The first class is the red one. Unreadable pictures are left out and listed in the result.
    With `network`, such as an imported model, its last features take the place of new kernels.
    """
    dataset, options = as_dataset(folder, classes), options or TrainingOptions()
    pictures = _survey(dataset, progress)
    seen = imprinted_hashes(network) if network else set()
    chosen = choose_training(dataset, pictures, options, seen)
    body: Network
    origins: Any
    if network:
        body, origins = network.network.backbone, network.feature_origins
    else:
        pool, rng = np.flatnonzero(chosen), np.random.default_rng([options.seed, 1])
        body, origins = imprint(options.config, pictures, [pool], options.kernels, rng, progress)
    task, outcomes, pictures = _fit(body, dataset, pictures, chosen, options, progress)
    return _result(Model(body, origins, (task,)), task, outcomes, dataset, pictures)


def add_task(
    model: Model,
    folder: PathLike | Dataset,
    classes: Sequence[str] | None = None,
    name: str | None = None,
    options: TrainingOptions | None = None,
    progress: OnProgress = ignore_progress,
) -> TrainingResult:
    """Fit a further classifier on a model's kernels, which stay as they are.

    A picture that kernels were imprinted from is never held out.
    """
    dataset, options = as_dataset(folder, classes), options or TrainingOptions()
    name = name or task_name(dataset.classes)
    if any(task.name == name for task in model.tasks):
        raise UsageError(f"the model already has a task {name!r}; choose another name")
    pictures = _survey(dataset, progress)
    chosen = choose_training(dataset, pictures, options, imprinted_hashes(model))
    task, outcomes, pictures = _fit(model.network, dataset, pictures, chosen, options, progress)
    task = replace(task, name=name)
    return _result(model.with_task(task), task, outcomes, dataset, pictures)


def as_dataset(folder: PathLike | Dataset, classes: Sequence[str] | None) -> Dataset:
    if not isinstance(folder, Dataset):
        return scan_dataset(folder, classes)
    if classes is not None and tuple(classes) != folder.classes:
        raise UsageError("a Dataset has its classes already; choose them in scan_dataset")
    return folder


def task_name(classes: Sequence[str]) -> str:
    if len(classes) == 2:
        return " against ".join(classes)
    return ", ".join(classes) if len(classes) <= 4 else f"{len(classes)} classes"


def _survey(dataset: Dataset, progress: OnProgress) -> Survey:
    """In sorted class order, so that choosing the red class changes neither split nor kernels."""
    return survey(sorted(dataset.samples, key=lambda sample: sample.label), progress)


def _fit(
    network: Network,
    dataset: Dataset,
    pictures: Survey,
    chosen: Bools,
    options: TrainingOptions,
    progress: OnProgress,
) -> tuple[Task, tuple[Outcome, ...], Survey]:
    """The survey comes back with any pictures that were lost meanwhile among its failures."""
    samples, classes = pictures.samples, dataset.classes
    rows = feature_rows(network, pictures, progress)
    features, chosen, held_out = rows.features, chosen & rows.kept, ~chosen & rows.kept
    labels = [samples[row].label for row in np.flatnonzero(chosen)]
    if rows.failures:
        check_counts(dataset, Counter(labels), dict.fromkeys(classes, LEAST_PER_CLASS))
    task = fit_task(
        task_name(classes),
        classes,
        features[chosen],
        labels,
        bias=options.bias,
        seed=options.seed,
        progress=progress,
    )
    outcomes = tuple(
        Outcome(samples[row], task.verdict(features[row]).label) for row in np.flatnonzero(held_out)
    )
    split = tuple(
        SplitEntry(samples[row].name, samples[row].label, pictures.hashes[row], not chosen[row])
        for row in np.flatnonzero(rows.kept)
    )
    right = sum(outcome.predicted == outcome.sample.label for outcome in outcomes)
    accuracy = right / len(outcomes) if outcomes else None
    source = dataset.root.resolve().name
    task = replace(task, split=split, source=source, held_out_accuracy=accuracy)
    return task, outcomes, replace(pictures, failures=pictures.failures + rows.failures)


def _result(
    model: Model, task: Task, outcomes: tuple[Outcome, ...], dataset: Dataset, pictures: Survey
) -> TrainingResult:
    return TrainingResult(
        model, task, outcomes, pictures.duplicates, pictures.failures, dataset.skipped
    )
