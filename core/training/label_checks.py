"""Likely wrong labels: each training picture, scored by a classifier fitted on all the others.

That classifier is ridge regression, not the task's SVM. It is less swayed by the other wrong
labels, and leaving one picture out has a closed form.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from core.base.arrays import Floats, Ints
from core.base.progress import OnProgress, tracked
from core.base.workers import map_in_workers
from core.data.datasets import Sample

_PENALTIES = np.logspace(-2, 2, 9)
"""As multiples of the features' mean squared singular value."""


@dataclass(frozen=True)
class LabelCheck:
    """A training picture, and the other class that it most resembles."""

    sample: Sample
    rival: str
    margin: float
    """Its own class's score less the rival's: about 1 for a clear case, −1 for a wrong label."""

    @property
    def doubtful(self) -> bool:
        return self.margin < 0


def check_labels(
    samples: Sequence[Sample], features: Floats, classes: Sequence[str], progress: OnProgress
) -> tuple[LabelCheck, ...]:
    """One for each row of (picture, feature) values, the likeliest wrong first."""
    targets = np.array([list(classes).index(sample.label) for sample in samples])
    results = map_in_workers(left_out_scores, [features], targets)
    (scores,) = tracked(results, "Checking the labels", 1, progress)
    own = targets[:, None] == np.arange(len(classes))
    others = np.where(own, -np.inf, scores)
    margins, rivals = scores[own] - others.max(axis=1), others.argmax(axis=1)
    return tuple(
        LabelCheck(samples[row], classes[rivals[row]], float(margins[row]))
        for row in np.argsort(margins, kind="stable")
    )


def left_out_scores(
    features: Floats, targets: Ints, penalties: Sequence[float] | Floats = _PENALTIES
) -> Floats:
    """(picture, class), under the penalty that predicts best. Each class weighs the same."""
    wanted = np.eye(targets.max() + 1)[targets]
    weights = 1 / np.bincount(targets)[targets]
    weights /= weights.sum()
    roots, centred = np.sqrt(weights)[:, None], wanted - weights @ wanted
    axes, sizes, _ = np.linalg.svd(roots * (features - weights @ features), full_matrices=False)
    along, unit = axes.T @ (roots * centred), float(np.mean(sizes**2)) or 1.0

    def errors(penalty: float) -> Floats:
        kept = sizes**2 / (sizes**2 + penalty * unit)
        leverage = axes**2 @ kept + weights
        return np.asarray((centred - axes * kept @ along / roots) / (1 - leverage[:, None]))

    least = min(map(errors, penalties), key=lambda each: float((weights @ each**2).sum()))
    return np.asarray(wanted - least)
