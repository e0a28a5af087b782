"""The paper's protocol (section V-B): repeated random halves, imprinting anew for each."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np

from core.base.arrays import Bools, Floats, Ints
from core.base.errors import DatasetError, PathLike, PictureError, UsageError
from core.base.progress import OnProgress, ignore_progress, tracked
from core.base.workers import map_in_workers
from core.data.datasets import Dataset, Skipped, split_samples
from core.data.survey import Survey, survey
from core.families.hmax.imprinting import imprint
from core.model.features import feature_rows
from core.model.model import Model
from core.model.network import Network
from core.training.classifier import LEAST_PER_CLASS, Weights, fit_weights
from core.training.options import TrainingOptions
from core.training.pipeline import as_dataset, fitting_rows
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
    targets = np.array([dataset.classes.index(label) for label in pictures.labels])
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
    for first in range(0, splits, step):
        found, lost = _run_splits(
            pictures, targets, halves[first : first + step], given, options, rng, progress
        )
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
    pictures: Survey,
    targets: Ints,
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
    features, halves = rows.versions(rows.kept), [half[rows.kept] for half in halves]
    classes, targets = set(targets), targets[rows.kept]
    if any(set(targets[half]) != classes or half.all() for half in halves):
        raise rows.failures[0]
    by_split = [features] * len(halves) if given else np.split(features, len(halves), axis=2)
    blocks = list(zip(by_split, halves, strict=True))

    def jobs() -> Iterator[tuple[Floats, Ints, float]]:
        names = [str(each) for each in sorted(classes)]
        for block, half in blocks:
            labels = [names[target] for target in targets[half]]
            values, copies, svm_c = fitting_rows(
                network, block[half], names, labels, options, progress
            )
            yield values, np.repeat(targets[half], copies), svm_c

    fits = map_in_workers(_fit_split, jobs(), options.bias, options.seed, batch=1)
    fitted = tracked(fits, "Fitting the classifiers", len(blocks), progress)
    return [
        float(np.mean((block[~half, 0] @ weights.T + biases).argmax(axis=1) == targets[~half]))
        for (block, half), (weights, biases) in zip(blocks, fitted, strict=True)
    ], rows.failures


def _fit_split(job: tuple[Floats, Ints, float], bias: bool, seed: int) -> Weights:
    return fit_weights(job[:2], bias, seed, job[2])
