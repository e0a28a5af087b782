"""The paper's protocol (section V-B): repeated random halves, imprinting anew for each."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from core.base.arrays import Bools, blocks
from core.base.errors import DatasetError, PathLike, PictureError, UsageError
from core.base.progress import OnProgress, ignore_progress, tracked
from core.base.workers import map_in_workers
from core.data.datasets import Dataset, Skipped, split_samples
from core.data.survey import Survey, survey
from core.families.hmax.imprinting import imprint
from core.model.features import feature_rows
from core.model.model import Model
from core.model.network import Network
from core.training.classifier import LEAST_PER_CLASS, SvmProblem
from core.training.options import TrainingOptions
from core.training.pipeline import as_dataset, tuned_problem
from core.training.split import check_counts, joined_groups

PAPER_PER_CLASS = 30
MOST_SPLITS = 1000
_KERNELS_AT_ONCE = 10_000


@dataclass(frozen=True)
class Evaluation:
    classes: tuple[str, ...]
    accuracies: tuple[float, ...]
    """One for each split, as fractions."""
    duplicates: tuple[tuple[str, ...], ...]
    """Groups of copies, by relative name. Each lies on one side of every split."""
    failures: tuple[PictureError, ...]
    skipped: tuple[Skipped, ...]

    @property
    def accuracy_mean(self) -> float:
        return float(np.mean(self.accuracies))

    @property
    def accuracy_std(self) -> float:
        """The sample standard deviation over the splits; 0 for a single one."""
        return float(np.std(self.accuracies, ddof=1)) if len(self.accuracies) > 1 else 0.0


def evaluate(
    folder: PathLike | Dataset,
    classes: Sequence[str] | None = None,
    options: TrainingOptions | None = None,
    splits: int = 10,
    progress: OnProgress = ignore_progress,
    *,
    network: Model | None = None,
) -> Evaluation:
    """Take the first 2N readable pictures of each class, and halve them at random for each split.

    N is `options.per_class`, by default the paper's 30. Copies of a picture stay in one half,
    which the paper does not ask. `network` is as for `train`.
    """
    if not 1 <= splits <= MOST_SPLITS:
        raise UsageError(f"{splits:,} splits were asked for; use 1 to {MOST_SPLITS:,}")
    dataset, options = as_dataset(folder, classes), options or TrainingOptions()
    per_class = options.per_class or PAPER_PER_CLASS
    pictures = _first_readable(dataset, 2 * per_class, progress)
    rng = np.random.default_rng(options.seed)
    halves = [_half(dataset, pictures, options, rng) for _ in range(splits)]
    if network and any(map(network.imprinted_from, pictures.identities)):
        raise UsageError(
            "the network's kernels were imprinted from some of these pictures, which would flatter "
            "the accuracy; evaluate on others, or without the network"
        )
    given = network.network.backbone if network else None
    step = splits if given else max(_KERNELS_AT_ONCE // options.kernels, 1)
    accuracies: list[float] = []
    failures = {failure.path: failure for failure in pictures.failures}
    for block in blocks(splits, step):
        found, lost = _run_splits(dataset, pictures, halves[block], given, options, rng, progress)
        accuracies += found
        failures |= {failure.path: failure for failure in lost}
    return Evaluation(
        dataset.classes,
        tuple(accuracies),
        pictures.duplicates,
        tuple(failures.values()),
        dataset.skipped,
    )


def _half(
    dataset: Dataset, pictures: Survey, options: TrainingOptions, rng: np.random.Generator
) -> Bools:
    """True for the pictures to train on: as near half of each class as its copies allow."""
    labels, count = pictures.labels, options.per_class or PAPER_PER_CLASS
    if not (groups := joined_groups(pictures, options.together)):
        return np.concatenate([rng.permutation(2 * count) < count for _ in dataset.classes])
    half = split_samples(labels, groups, rng, train_counts=dict.fromkeys(dataset.classes, count))
    trained = Counter(labels[row] for row in np.flatnonzero(half))
    for label in dataset.classes:
        if not LEAST_PER_CLASS <= trained[label] < 2 * count:
            cause = f"too many of the first {2 * count} pictures of {label!r} are copies of one"
            raise DatasetError(dataset.root, f"{cause} another to be halved; remove the copies")
    return half


def _first_readable(dataset: Dataset, count: int, progress: OnProgress) -> Survey:
    """An unreadable picture gives its place to the next one of its class."""
    failures: tuple[PictureError, ...] = ()
    while True:
        bad = {failure.path for failure in failures}
        usable = [
            [s for s in dataset.of_class(c) if str(s.path) not in bad] for c in dataset.classes
        ]
        samples = [sample for members in usable for sample in members[:count]]
        available = Counter(sample.label for sample in samples)
        check_counts(dataset, available, dict.fromkeys(dataset.classes, count))
        pictures = survey(samples, progress)
        if not pictures.failures:
            return replace(pictures, failures=failures)
        failures += pictures.failures


def _run_splits(
    dataset: Dataset,
    pictures: Survey,
    halves: list[Bools],
    given: Network | None,
    options: TrainingOptions,
    rng: np.random.Generator,
    progress: OnProgress,
) -> tuple[list[float], tuple[PictureError, ...]]:
    """The splits' kernels run as one network, so that S1 and C1 are computed once a picture."""
    pools = [np.flatnonzero(half) for half in halves]
    network = given or imprint(options.config, pictures, pools, options.kernels, rng, progress)[0]
    mirror = np.any(halves, axis=0) if options.mirrored else None
    rows = feature_rows(network, pictures, progress, mirror)
    classes, features = dataset.classes, rows.versions(rows.kept)
    labels = np.array(pictures.labels, object)[rows.kept]
    halves = [half[rows.kept] for half in halves]
    fewest = min(np.sum(labels[half] == label) for half in halves for label in classes)
    if fewest < LEAST_PER_CLASS or any(half.all() for half in halves):
        raise rows.failures[0]
    by_split = [features] * len(halves) if given else np.split(features, len(halves), axis=2)
    problems = (
        tuned_problem(network, classes, own[half], list(labels[half]), options, progress)
        for own, half in zip(by_split, halves, strict=True)
    )
    fits = map_in_workers(SvmProblem.fit, problems, batch=1)
    fitted = tracked(fits, "Fitting the classifiers", len(halves), progress)
    accuracies = []
    for own, half, (weights, biases) in zip(by_split, halves, fitted, strict=True):
        answers = np.take(classes, (own[~half, 0] @ weights.T + biases).argmax(axis=1))
        accuracies.append(float(np.mean(answers == labels[~half])))
    return accuracies, rows.failures
