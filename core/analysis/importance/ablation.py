"""What if: kernels switched off, with the classifier left as it was trained."""

from collections.abc import Collection
from dataclasses import dataclass, replace

import numpy as np

from core.analysis.importance.evidence import Estimate
from core.analysis.importance.held_out import HeldOut
from core.base.arrays import Bools, Floats, Ints
from core.base.errors import UsageError
from core.model.model import Model

ORDERS = ("most important first", "least important first", "at random")

_STEPS = 100
_RANDOM_ORDERS = 20


@dataclass(frozen=True)
class Performance:
    """How a task does on test pictures."""

    accuracy: float
    margin: float
    """The true class's score less its best rival's. Each class counts the same in the mean."""


@dataclass(frozen=True, eq=False)
class RemovalCurves:
    """`accuracy` and `margin` hold a curve for each of `ORDERS`. The random one is a mean."""

    removed: Ints
    """How many kernels are off at each point."""
    accuracy: dict[str, Floats]
    margin: dict[str, Floats]
    images: int

    def at(self, share: float, order: str) -> Performance:
        """The point nearest to a share of the kernels."""
        point = np.abs(self.removed - share * self.removed[-1]).argmin()
        return Performance(float(self.accuracy[order][point]), float(self.margin[order][point]))


def without_kernels(model: Model, kernels: Collection[int]) -> Model:
    """A copy in which these kernels have weight zero in every task, so they contribute nothing."""
    kept = _kept(model.network.feature_count, kernels)
    if kept.all():
        return model
    tasks = (replace(t, weights=t.weights * kept, held_out_accuracy=None) for t in model.tasks)
    return model.with_tasks(tasks)


def performance(test: HeldOut, off: Collection[int] = ()) -> Performance:
    scores = test.task.class_scores(test.features * _kept(test.features.shape[1], off))
    return Performance(*_judged(scores, _targets(test), test.task.multi_label))


def removal_curves(test: HeldOut, importance: Estimate, seed: int = 0) -> RemovalCurves:
    """Performance on all of the test pictures as more and more kernels are switched off."""
    count, rng = test.features.shape[1], np.random.default_rng(seed)
    if len(importance.bits) != count:
        raise UsageError("the curves need the importance of this model's features")
    removed = np.unique(np.rint(np.linspace(0, count, _STEPS + 1)).astype(int))
    shuffled = [_curve(test, rng.permutation(count), removed) for _ in range(_RANDOM_ORDERS)]
    ranked = [
        _curve(test, order, removed) for order in (importance.ranking, importance.ranking[::-1])
    ]
    accuracy, margin = np.array([*ranked, np.mean(shuffled, axis=0)]).transpose(2, 0, 1)
    by_order = (dict(zip(ORDERS, curves, strict=True)) for curves in (accuracy, margin))
    return RemovalCurves(removed, next(by_order), next(by_order), len(test.samples))


def _curve(test: HeldOut, order: Ints, removed: Ints) -> Floats:
    """(point, 2). Kernels are put back from the far end, so that "all off" is exactly the bias."""
    targets, task = _targets(test), test.task
    scores = np.tile(task.biases, (len(targets), 1))
    points = [_judged(scores, targets, task.multi_label)]
    for kernels in np.split(order, removed[1:-1])[::-1]:
        scores += test.features[:, kernels] @ task.weights[:, kernels].T
        points.append(_judged(scores, targets, task.multi_label))
    return np.array(points[::-1])


def _judged(scores: Floats, targets: Ints, multi_label: bool) -> tuple[float, float]:
    """The own scores are set aside in place: with 1,000 classes, copies would take most time."""
    rows = np.arange(len(targets))
    own, scores[rows, targets] = scores[rows, targets], -np.inf
    rivals = scores.argmax(axis=1)
    margins, scores[rows, targets] = own - (0 if multi_label else scores[rows, rivals]), own
    right = (margins > 0) | ((margins == 0) & (targets < rivals))
    balanced = np.average(margins, weights=1 / np.bincount(targets)[targets])
    return float(right.mean()), float(balanced)


def _targets(test: HeldOut) -> Ints:
    if not test.samples:
        raise UsageError(f"{test.source} holds no test pictures of {test.task.name!r}")
    return test.targets


def _kept(count: int, off: Collection[int]) -> Bools:
    if wrong := [k for k in off if not (isinstance(k, int | np.integer) and 0 <= k < count)]:
        raise UsageError(f"there is no kernel {wrong[0]}; they run from 0 to {count - 1}")
    kept = np.ones(count, bool)
    kept[list(off)] = False
    return kept
