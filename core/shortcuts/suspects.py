"""Suspect patterns: what it is, outside the objects, that speaks for a class."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

import numpy as np
from PIL import Image

from core.analysis.patterns.crops import Crop, FeaturePeaks
from core.base.arrays import Bools, Floats, Ints
from core.base.errors import DatasetError, PictureError, UsageError
from core.base.progress import OnProgress, ignore_progress, tracked
from core.base.workers import map_in_workers
from core.model.model import Model
from core.model.network import Run
from core.shortcuts.audit.cases import Audit, Case, Tally
from core.shortcuts.audit.inspection import reopen
from core.shortcuts.audit.regions import with_rim

MOST_SUSPECTS = 8

_CANDIDATES, _CROPS = 500, 8
_CELLS = 8
"""A side of the coarse maps by which features are compared."""
_MAPPED, _LEAST_MAPPED = 100, 6
"""Pictures whose maps are kept: in all, and of each class."""
_NEAR = 0.16
"""Peaks within this share of the input's side lie on the same thing."""
_ALIKE = 0.4
_LEAST_SHARE = 0.01


@dataclass(frozen=True, eq=False)
class Suspect:
    """Features that fire on the same thing outside the objects, and speak for one class."""

    label: str
    features: tuple[int, ...]
    """The strongest first."""
    evidence: float
    """What they give the class from outside the object: the mean in its pictures, less that in
    the others'."""
    share: float
    """`evidence`, as a share of all that sets the class apart, from objects too."""
    outside: float
    """How much of their evidence in the class's pictures lies outside the object and its rim."""
    pictures: tuple[str, ...] = field(repr=False)
    """The names of the pictures concerned, of any class, the strongest first."""
    crops: tuple[Crop, ...] = field(repr=False)
    right: tuple[Tally, Tally] = field(repr=False)
    """The class's pictures that are answered rightly: as it is, and with these features off."""
    others_right: tuple[Tally, Tally] = field(repr=False)


@dataclass(frozen=True, eq=False)
class _BackgroundResponses:
    picture_peaks: FeaturePeaks
    outside: Floats
    """(feature,): the share of each one's contribution that ends on the background."""
    maps: Floats | None
    """(feature, cell): its strongest response in each cell of the background."""
    places: Floats | None
    """(feature, 2): its peak, in fractions of the input's sides."""
    clear: Bools
    """(feature,): whether that peak lies on the background."""


def find_suspects(
    audit: Audit, seen: bool = False, progress: OnProgress = ignore_progress
) -> dict[str, tuple[Suspect, ...]]:
    """Each class's suspects, the strongest first, from the unseen or the training pictures.

    Evidence that all classes' backgrounds give alike favours none, so it does not count.
    Raises `DatasetError` unless two classes have pictures with masks.
    """
    network = audit.model.network
    if not network.layers:
        raise UsageError(f"there are no patterns to suspect in {network.describe()}")
    cases = [case for case in audit.cases if case.seen == seen and case.mask and case.verdict]
    _need_two_classes(audit, {case.sample.label for case in cases})
    results = map_in_workers(_measure, _with_mapping(cases), audit.model)
    measured = list(filter(None, tracked(results, "Finding the patterns", len(cases), progress)))
    _need_two_classes(audit, {each.picture_peaks.sample.label for each in measured})
    table = _EvidenceTable(audit, measured)
    labels = tracked(table.classes, "Grouping the patterns", len(table.classes), progress)
    return {label: table.suspects(label) for label in labels}


def _need_two_classes(audit: Audit, labels: set[str]) -> None:
    if len(labels) < 2:
        cause = "suspect patterns need pictures of two classes with masks, as they were audited"
        raise DatasetError(audit.root, f"{cause}; outline some, or audit again")


def _with_mapping(cases: Sequence[Case]) -> Iterator[tuple[Case, bool]]:
    quota = max(_MAPPED // len({case.sample.label for case in cases}), _LEAST_MAPPED)
    counts = Counter[str]()
    for case in cases:
        counts[case.sample.label] += 1
        yield case, counts[case.sample.label] <= quota


def _measure(job: tuple[Case, bool], model: Model) -> _BackgroundResponses | None:
    """None if the picture has gone or changed since the audit."""
    (case, mapped), network = job, model.network
    assert case.mask
    try:
        picture = reopen(case, model)
    except PictureError:
        return None
    run, background = network.run(picture.image), ~with_rim(case.mask.pixels)
    picture_peaks = FeaturePeaks.of(case.sample, picture, run)
    outside = run.fractions_inside(background.astype(np.float32), network.checked_rule(None))
    places, clear = None, outside > 0.5
    if picture_peaks.peaks is not None and (layer := network.pooled_layer):
        axes = (layer.grid.rows, layer.grid.columns)
        middles = [np.array([sum(a.cell(n)) / 2 for n in range(a.count)]) for a in axes]
        y, x = (each[at] for each, at in zip(middles, picture_peaks.peaks.T, strict=True))
        places = (np.stack([y, x], axis=1) / background.shape).astype(np.float32)
        clear = background[y.astype(int), x.astype(int)]
    maps = _coarse_maps(run, background) if mapped else None
    return _BackgroundResponses(picture_peaks, outside.astype(np.float32), maps, places, clear)


def _coarse_maps(run: Run, background: Bools) -> Floats:
    if (layer := run.network.pooled_layer) is None:
        return run.features[:, None]
    values = run.responses(layer.name).reshape(len(run.features), -1, *layer.shape[-2:]).max(axis=1)
    for axis in (1, 2):
        count = values.shape[axis]
        starts = np.arange(cells := min(_CELLS, count)) * count // cells
        values = np.maximum.reduceat(values, starts, axis=axis)
    size = values.shape[2], values.shape[1]
    shares = Image.fromarray(background.astype(np.float32)).resize(size, Image.Resampling.BOX)
    return np.asarray(values[:, np.asarray(shares) > 0.5])


class _EvidenceTable:
    """Arrays are (picture, feature), unless they say otherwise."""

    def __init__(self, audit: Audit, measured: Sequence[_BackgroundResponses]) -> None:
        self._network, self._task, self._measured = audit.model.network, audit.task, measured
        self._labels = np.array([each.picture_peaks.sample.label for each in measured])
        self.classes: list[str] = list(dict.fromkeys(self._labels.tolist()))
        self._features = np.array([each.picture_peaks.features for each in measured], np.float64)
        self._outside = self._features * [each.outside for each in measured]
        self._clear = np.array([each.clear for each in measured])
        self._maps = np.hstack([each.maps for each in measured if each.maps is not None])
        self._scores = self._task.class_scores(self._features)
        self._rows = {
            label: [self._task.classes.index(each) for each in audit.matches.get(label, [label])]
            for label in self.classes
        }
        self._weights = {label: self._own_weights(label) for label in self.classes}

    def _own_weights(self, label: str) -> Floats:
        """A folder may stand for several classes. Each counts as often as it is their best."""
        rows = np.array(self._rows[label])
        best = self._scores[self._labels == label][:, rows].argmax(axis=1)
        return np.asarray(self._task.weights[rows[best]].mean(axis=0))

    def suspects(self, label: str) -> tuple[Suspect, ...]:
        rivals = [each for name, each in self._weights.items() if name != label]
        weights, own = self._weights[label] - np.mean(rivals, axis=0), self._labels == label
        sizes = abs(self._features[own])
        # An object's own features spill past its outline too, but peak on it.
        strays = np.maximum(
            abs(self._outside[own]).sum(axis=0), (sizes * self._clear[own]).sum(axis=0)
        )
        speaks_for = weights * self._features[own].mean(axis=0) > 0
        speaks_for &= strays >= sizes.sum(axis=0) / 2

        def excess(values: Floats) -> Floats:
            return np.asarray(weights * (values[own].mean(axis=0) - values[~own].mean(axis=0)))

        amounts = np.where(speaks_for, excess(self._outside), 0).clip(0)
        whole = max(excess(self._features).clip(0).sum(), amounts.sum())
        ranked = np.argsort(-amounts, kind="stable")[:_CANDIDATES]
        ranked = ranked[amounts[ranked] > 0]
        groups = _grouped(ranked, self._likeness(ranked, own))
        groups.sort(key=lambda group: -amounts[group].sum())
        return tuple(
            self._suspect(label, group, weights[group], evidence, evidence / whole)
            for group in groups[:MOST_SUSPECTS]
            if (evidence := float(amounts[group].sum())) >= _LEAST_SHARE * whole
        )

    def _likeness(self, features: Ints, own: Bools) -> Floats:
        """(n, n). Those of a texture rise and fall together; those of one spot peak together."""
        maps = self._maps[features].astype(np.float64)
        maps -= maps.sum(axis=1, keepdims=True) / max(maps.shape[1], 1)
        maps /= np.linalg.norm(maps, axis=1, keepdims=True).clip(1e-30)
        met, present = np.zeros((2, len(features), len(features)))
        for row in np.flatnonzero(own)[:_MAPPED]:
            if (places := self._measured[row].places) is not None:
                near = (abs(places[features, None] - places[features]) < _NEAR).all(axis=2)
                both = np.outer(*[abs(self._outside[row, features])] * 2)
                met, present = met + both * near, present + both
        return np.asarray(np.maximum(maps @ maps.T, met / present.clip(1e-30)))

    def _suspect(
        self, label: str, group: Ints, weights: Floats, evidence: float, share: float
    ) -> Suspect:
        own, parts = self._labels == label, self._outside[:, group] * weights
        given = parts.sum(axis=1)
        # Halfway between the two means: so a marked picture of another class is listed too.
        least = (given[own].mean() + given[~own].mean()) / 2
        concerned = [row for row in np.argsort(-given, kind="stable") if given[row] > least]
        crops = []
        for row in sorted(concerned, key=lambda row: not own[row])[:_CROPS]:
            strongest = group[
                np.lexsort((parts[row], self._clear[row, group] & (parts[row] > 0)))[-1]
            ]
            crops.append(self._measured[row].picture_peaks.crop(self._network, int(strongest)))
        without = self._scores - self._features[:, group] @ self._task.weights[:, group].T
        before, after = self._right(self._scores), self._right(without)
        right, others_right = ((_tally(before[side]), _tally(after[side])) for side in (own, ~own))
        return Suspect(
            label,
            tuple(group.tolist()),
            evidence,
            share,
            float(given[own].sum() / (self._features[own][:, group] @ weights).sum()),
            tuple(self._measured[row].picture_peaks.sample.name for row in concerned),
            tuple(crops),
            right,
            others_right,
        )

    def _right(self, scores: Floats) -> Bools:
        answers = zip(scores.argmax(axis=1), self._labels, strict=True)
        return np.array([answer in self._rows[label] for answer, label in answers])


def _grouped(features: Ints, likeness: Floats) -> list[Ints]:
    """By average linkage. Each group keeps the order of `features`."""
    from scipy.cluster.hierarchy import fcluster, linkage  # Slow to import, and workers need none.

    if len(features) < 2:
        return [features] * len(features)
    distances = (1 - likeness[np.triu_indices(len(features), 1)]).clip(0)
    numbers = fcluster(linkage(distances, "average"), 1 - _ALIKE, "distance")
    return [features[numbers == number] for number in np.unique(numbers)]


def _tally(right: Bools) -> Tally:
    return Tally(int(right.sum()), len(right))
