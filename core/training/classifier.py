"""Fitting the linear SVM and its probabilities.

Features are never centred or standardised. A negative feature would mean "this pattern is absent",
yet its contribution would land where the pattern is most present, and the map would lie.
"""

import warnings
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from core.base.arrays import Bools, Floats, Ints, blocks
from core.base.errors import UsageError
from core.base.progress import OnProgress, ignore_progress, tracked
from core.base.workers import map_in_workers
from core.model.task import Task

LEAST_PER_CLASS = 2
"""Calibration must leave a picture of each class out, and still have one to train on."""

PAPER_C = 1.0

CANDIDATES = (PAPER_C, 0.1, 10.0, 0.01, 0.001, 0.0001)
"""Values of C. A smaller one regularises more."""
_SOFT = (0.1, 0.3)
"""Values of C for features of length 1."""
_FOLDS = 5
_LOG_TEMPERATURES = (np.log(1e-3), np.log(1e3))

Weights = tuple[Floats, Floats]
"""(class, feature) weights and (class,) biases."""


@dataclass(frozen=True, eq=False)
class SvmProblem:
    """Rows of features with their class numbers and folds, and how to fit them."""

    classes: tuple[str, ...]
    features: Floats
    targets: Ints
    fold_of: Ints
    bias: bool
    seed: int
    c: float = PAPER_C

    @classmethod
    def of(
        cls,
        classes: Sequence[str],
        features: Floats,
        labels: Iterable[str],
        bias: bool = False,
        seed: int = 0,
    ) -> Self:
        """For (picture, feature) or (picture, version, feature) values; each class needs two.

        The versions of a picture share a fold: apart they would make the probabilities too sure.
        """
        targets = np.array([list(classes).index(label) for label in labels], int)
        fold_of = stratified_folds(targets, min(_FOLDS, int(np.bincount(targets).min())), seed)
        rows = features.reshape(-1, features.shape[-1])
        versions = len(rows) // len(targets)
        targets, fold_of = np.repeat(targets, versions), np.repeat(fold_of, versions)
        return cls(tuple(classes), rows, targets, fold_of, bias, seed)

    def tuned(self, candidates: Sequence[float], progress: OnProgress = ignore_progress) -> Self:
        """With the first C that has the best balanced accuracy over the folds."""
        if len(candidates) == 1:
            return replace(self, c=candidates[0])
        folds, sizes = range(self.fold_of.max() + 1), np.bincount(self.targets)
        jobs = [(c, fold) for c in candidates for fold in folds]
        results = map_in_workers(self._try_fit, jobs, batch=1)
        fits = list(tracked(results, "Choosing the regularisation", len(jobs), progress))
        accuracies = {}
        for c, block in zip(candidates, blocks(len(fits), len(folds)), strict=True):
            if len(by_fold := list(filter(None, fits[block]))) == len(folds):
                right = self._held_out_scores(by_fold).argmax(axis=1) == self.targets
                accuracies[c] = round((np.bincount(self.targets, right) / sizes).mean(), 9)
        return replace(self, c=max(accuracies, key=accuracies.__getitem__, default=PAPER_C))

    def task(self, name: str, progress: OnProgress = ignore_progress) -> Task:
        """The calibrated classifier. Its first class is the red one."""
        left_out = [*range(self.fold_of.max() + 1), None]
        fits = map_in_workers(self.fit, left_out, batch=1)
        *by_fold, whole = tracked(fits, "Fitting the classifier", len(left_out), progress)
        temperature = fit_temperature(self._held_out_scores(by_fold), self.targets)
        return Task(name, self.classes, *whole, temperature, seed=self.seed)

    def fit(self, without_fold: int | None = None) -> Weights:
        """One SVM for two classes, else each against the rest."""
        kept, count = self.fold_of != without_fold, len(self.classes)
        features, targets = self.features[kept].astype(np.float64), self.targets[kept]
        # Each class weighs the same, so that a small one is not given up.
        emphasis = len(targets) / (count * np.bincount(targets)[targets])
        if count == 2:
            weights, offset = self._fit_svm(features, targets == 0, emphasis)
            return np.array([weights, -weights]) / 2, np.array([offset, -offset]) / 2
        fits = [self._fit_svm(features, targets == each, emphasis) for each in range(count)]
        return np.array([fit[0] for fit in fits]), np.array([fit[1] for fit in fits])

    def _try_fit(self, job: tuple[float, int]) -> Weights | None:
        try:
            return replace(self, c=job[0]).fit(without_fold=job[1])
        except UsageError:  # It did not converge, so this C is not to be had.
            return None

    def _fit_svm(self, features: Floats, positive: Bools, emphasis: Floats) -> tuple[Floats, float]:
        from sklearn.exceptions import ConvergenceWarning
        from sklearn.svm import SVC, LinearSVC

        if self.bias:  # LinearSVC would penalise the bias as if it were a weight.
            svm = SVC(kernel="linear", C=self.c, tol=1e-4).fit(features, positive, emphasis)
            return svm.coef_[0], float(svm.intercept_[0])
        svm = LinearSVC(
            loss="hinge", C=self.c, fit_intercept=False, max_iter=10**6, random_state=self.seed
        )
        try:
            with warnings.catch_warnings(action="error", category=ConvergenceWarning):
                return svm.fit(features, positive, emphasis).coef_[0], 0.0
        except ConvergenceWarning as error:
            raise UsageError("the classifier did not converge; try it with a bias") from error

    def _held_out_scores(self, by_fold: Sequence[Weights]) -> Floats:
        scores = np.empty((len(self.features), len(self.classes)))
        for fold, (weights, biases) in enumerate(by_fold):
            scores[self.fold_of == fold] = self.features[self.fold_of == fold] @ weights.T + biases
        return scores


def soft_margins(features: Floats) -> tuple[float, ...]:
    """Values of C that leave most pictures inside the margin, whatever the features' scale.

    A hard margin also weighs faint features that happen to part the training pictures. Erasing
    switches those on, so the score moves in ways that no map of the picture foretells.
    """
    squared_length = float(np.square(features, dtype=np.float64).sum(axis=1).mean())
    return tuple(float(f"{each / squared_length:.2g}") for each in _SOFT if squared_length)


def stratified_folds(targets: Ints, folds: int, seed: int) -> Ints:
    shuffled = np.random.default_rng(seed).permutation(len(targets))
    by_class = shuffled[np.argsort(targets[shuffled], kind="stable")]
    return np.argsort(by_class) % folds


def fit_temperature(scores: Floats, targets: Ints) -> float:
    """The softmax temperature that fits (picture, class) scores best.

    Platt's smoothed targets, (n + 1)/(n + 2), keep separable classes from driving it to zero.
    """
    counts = np.bincount(targets)[targets]
    own = (counts + 1) / (counts + 2)
    wanted = np.repeat(((1 - own) / (scores.shape[1] - 1))[:, None], scores.shape[1], axis=1)
    wanted[np.arange(len(targets)), targets] = own
    centred = scores - scores.max(axis=1, keepdims=True)
    low, high = _LOG_TEMPERATURES
    # The loss is convex in 1/T, so bisect its slope; importing SciPy here would stall the window.
    for _ in range(40):
        middle = (low + high) / 2
        odds = np.exp(centred / np.exp(middle))
        excess = ((odds / odds.sum(axis=1, keepdims=True) - wanted) * centred).sum(axis=1)
        low, high = (middle, high) if (excess / counts).sum() >= 0 else (low, middle)
    return float(np.exp(high))
