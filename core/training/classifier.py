"""Fitting the linear SVM and its probabilities.

Features are never centred or standardised. A negative feature would mean "this pattern is absent",
yet its contribution would land where the pattern is most present, and the map would lie.
"""

import warnings
from collections.abc import Sequence

import numpy as np

from core.base.arrays import Bools, Floats, Ints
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
_MOST_ITERATIONS = 1_000_000
_LOG_TEMPERATURES = (np.log(1e-3), np.log(1e3))

Weights = tuple[Floats, Floats]
"""(class, feature) weights and (class,) biases."""


def fit_task(
    name: str,
    classes: Sequence[str],
    features: Floats,
    labels: Sequence[str],
    *,
    copies: Sequence[int] | None = None,
    bias: bool = False,
    seed: int = 0,
    progress: OnProgress = ignore_progress,
    svm_c: float = PAPER_C,
) -> Task:
    """A calibrated classifier for (picture, feature) values. The first class is the red one.

    With `copies`, each label stands for that many rows: versions of one picture. They share a
    fold, since apart they would make the probabilities too sure.
    """
    targets, fold_of = _targets_and_folds(classes, labels, copies, seed)
    kept = [fold_of != fold for fold in range(fold_of.max() + 1)] + [fold_of >= 0]
    jobs = ((features[rows], targets[rows]) for rows in kept)
    fits = map_in_workers(fit_weights, jobs, bias, seed, svm_c, batch=1)
    *by_fold, (weights, biases) = tracked(fits, "Fitting the classifier", len(kept), progress)
    scores = _held_out_scores(features, fold_of, by_fold)
    return Task(name, tuple(classes), weights, biases, fit_temperature(scores, targets), seed=seed)


def _targets_and_folds(
    classes: Sequence[str], labels: Sequence[str], copies: Sequence[int] | None, seed: int
) -> tuple[Ints, Ints]:
    targets = np.array([list(classes).index(label) for label in labels], int)
    counts = np.bincount(targets, minlength=len(classes))
    if counts.min() < LEAST_PER_CLASS:
        raise UsageError(
            f"class {classes[int(counts.argmin())]!r} has {counts.min()} training pictures; "
            f"at least {LEAST_PER_CLASS} are needed"
        )
    fold_of = stratified_folds(targets, min(_FOLDS, int(counts.min())), seed)
    if copies is not None:
        targets, fold_of = np.repeat(targets, copies), np.repeat(fold_of, copies)
    return targets, fold_of


def _held_out_scores(features: Floats, fold_of: Ints, by_fold: Sequence[Weights]) -> Floats:
    scores = np.empty((len(features), len(by_fold[0][1])))
    for fold, (weights, biases) in enumerate(by_fold):
        scores[fold_of == fold] = features[fold_of == fold] @ weights.T + biases
    return scores


def soft_margins(features: Floats) -> tuple[float, ...]:
    """Values of C that leave most pictures inside the margin, whatever the features' scale.

    A hard margin also weighs faint features that happen to part the training pictures. Erasing
    switches those on, so the score moves in ways that no map of the picture foretells.
    """
    squared_length = float(np.square(features, dtype=np.float64).sum(axis=1).mean())
    return tuple(float(f"{each / squared_length:.2g}") for each in _SOFT if squared_length)


def choose_c(
    classes: Sequence[str],
    features: Floats,
    labels: Sequence[str],
    candidates: Sequence[float] = CANDIDATES,
    *,
    copies: Sequence[int] | None = None,
    bias: bool = False,
    seed: int = 0,
    progress: OnProgress = ignore_progress,
) -> float:
    """The first `svm_c` for `fit_task` that has the best balanced accuracy over its folds."""
    if len(candidates) == 1:
        return candidates[0]
    targets, fold_of = _targets_and_folds(classes, labels, copies, seed)
    kept = [fold_of != fold for fold in range(fold_of.max() + 1)]
    jobs = ((features[rows], targets[rows], c) for c in candidates for rows in kept)
    results = map_in_workers(_try_fit, jobs, bias, seed, batch=1)
    stage, total = "Choosing the regularisation", len(candidates) * len(kept)
    fits = list(tracked(results, stage, total, progress))
    accuracies = {}
    for number, c in enumerate(candidates):
        by_fold = [each for each in fits[number * len(kept) :][: len(kept)] if each]
        if len(by_fold) == len(kept):
            right = _held_out_scores(features, fold_of, by_fold).argmax(axis=1) == targets
            accuracies[c] = round((np.bincount(targets, right) / np.bincount(targets)).mean(), 9)
    return max(accuracies, key=accuracies.__getitem__, default=PAPER_C)


def _try_fit(job: tuple[Floats, Ints, float], bias: bool, seed: int) -> Weights | None:
    try:
        return fit_weights(job[:2], bias, seed, job[2])
    except UsageError:  # It did not converge, so this C is not to be had.
        return None


def fit_weights(
    data: tuple[Floats, Ints], bias: bool, seed: int, svm_c: float = PAPER_C
) -> Weights:
    """Fit (features, class numbers): one SVM for two classes, else each against the rest."""
    features, targets = np.asarray(data[0], np.float64), data[1]
    count = int(targets.max()) + 1
    # Each class weighs the same, so that a small one is not given up.
    emphasis = len(targets) / (count * np.bincount(targets)[targets])
    sides = [targets == each for each in range(count if count > 2 else 1)]
    fits = [_fit_svm(features, positive, emphasis, bias, seed, svm_c) for positive in sides]
    if count == 2:
        weights, offset = fits[0]
        return np.array([weights, -weights]) / 2, np.array([offset, -offset]) / 2
    return np.array([fit[0] for fit in fits]), np.array([fit[1] for fit in fits])


def _fit_svm(
    features: Floats, positive: Bools, emphasis: Floats, bias: bool, seed: int, svm_c: float
) -> tuple[Floats, float]:
    from sklearn.exceptions import ConvergenceWarning
    from sklearn.svm import SVC, LinearSVC

    if bias:  # LinearSVC would penalise the bias as if it were a weight.
        svm = SVC(kernel="linear", C=svm_c, tol=1e-4).fit(features, positive, emphasis)
        return svm.coef_[0], float(svm.intercept_[0])
    svm = LinearSVC(
        loss="hinge", C=svm_c, fit_intercept=False, max_iter=_MOST_ITERATIONS, random_state=seed
    )
    with warnings.catch_warnings():
        warnings.simplefilter("error", ConvergenceWarning)
        try:
            return svm.fit(features, positive, emphasis).coef_[0], 0.0
        except ConvergenceWarning as error:
            raise UsageError("the classifier did not converge; try it with a bias") from error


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
