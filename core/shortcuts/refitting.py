"""New numbers for a task's last layer, from twins and counterexamples. Every class stays.

Projection makes the weights blind to whatever differs between twins, and needs no labels. Refitting
starts from there, and learns from the labels too, held close to the old weights.
"""

from collections import defaultdict
from collections.abc import Hashable, Iterable, Sequence
from dataclasses import dataclass, field, replace
from itertools import compress
from typing import NamedTuple

import numpy as np

from core.base.arrays import Bools, Floats, Ints
from core.base.errors import UsageError
from core.base.progress import OnProgress, tracked
from core.base.text import counted
from core.base.workers import call_in_worker, map_in_workers
from core.data.datasets import Sample
from core.imaging.identity import Identified, found_in, keyed
from core.model.matching import Matches
from core.model.task import SplitEntry, Task
from core.shortcuts.judgement import Kind, Trial, gain
from core.shortcuts.study import Study
from core.training.classifier import fit_temperature, stratified_folds

_MARK = "mended"
_FOLDS = 5
_MOST_EXCEPTIONS = 0.85
"""The part of a class's weight that its counterexamples may have."""


@dataclass(frozen=True, eq=False)
class Example:
    """The features of a picture, or of an edited copy."""

    features: Floats = field(repr=False)
    label: str
    group: Hashable
    """Shared by all copies of one picture, which a fold never parts."""
    exception: bool = False
    """Whether it is a real picture that breaks the pattern."""
    source: "Example | None" = None
    """For a twin: the picture that it was made from."""
    edit: Hashable = None
    """Shared by the twins that were made in the same way."""
    added: bool | None = None
    """Whether the twin gained a mark or a look, rather than lost it. None for an exchange."""

    @property
    def kind(self) -> Kind:
        return "twins" if self.source else "exceptions" if self.exception else "untouched"


class Recipe(NamedTuple):
    blindness: float
    """How much a change between twins weighs, against as large a one between pictures."""
    caution: float
    """How much variety is assumed beyond the pictures at hand, as a multiple of theirs."""
    c: float = 0.0
    """Logistic regression's C, for whitened features of length 1. With 0 there is no refit."""
    trust: float = 1.0
    """The part of the old weights that a refit starts from, and is held close to."""


_GENTLE, _PROJECTION = Recipe(1, 10), Recipe(3, 3)
_HELD_CLOSE, _AFRESH = Recipe(1, 10, 10), Recipe(1, 4, 0.2, 0)
_HARD_MARGIN = Recipe(1, 0.1, 10, 0)
"""What tells the objects apart may be faint beside the shortcut."""


class Refit(NamedTuple):
    task: Task
    projected: bool
    """Whether no label was used."""
    right: Bools
    """For each example: whether it is answered rightly after mending without its group."""


def refit(
    task: Task,
    matches: Matches,
    examples: Sequence[Example],
    training: bool,
    seed: int,
    progress: OnProgress,
) -> Refit:
    """Mend by the first recipe that no later one beats in cross-validation by more than chance.

    `training` says that the examples may stand for the task's training pictures. If a class has
    none of its own, harm to it would go unseen, so a refit stays close and must win by far.
    """
    if (pictures := len({each.group for each in examples})) < 2:
        raise UsageError("mending needs two or more different pictures that can be read")
    whole = len({each.label for each in examples}) == len(task.classes)
    if real := any(each.exception for each in examples):  # Twins then have no say in the choice.
        recipes = [_AFRESH, _HELD_CLOSE] if whole else [_HELD_CLOSE]
    elif whole and training and 0 < sum(not e.held_out for e in task.split) <= 2 * pictures:
        # The old weights know no more than these pictures, and having seen them they would win.
        recipes = [_AFRESH, _HARD_MARGIN]
    else:
        recipes = [_PROJECTION, _AFRESH, _HARD_MARGIN] if whole else [_GENTLE, _HELD_CLOSE]
        recipes = recipes if training and not task.multi_label else recipes[:1]
    folds = _folds(examples, seed)
    jobs = [(recipe, fold) for recipe in recipes for fold in np.unique(folds)]
    results = map_in_workers(_try_fold, jobs, task, matches, examples, folds, batch=1)
    scores = {recipe: np.zeros((len(examples), len(task.classes))) for recipe in recipes}
    done = tracked(results, "Fitting the classifier", len(jobs), progress)
    for found, (recipe, fold) in zip(done, jobs, strict=True):
        scores[recipe][folds == fold] = found
    right, best = {r: _right(task, matches, examples, scores[r]) for r in recipes}, recipes[0]
    for recipe in recipes[1:]:
        tried = trials(examples, right[best], right[recipe])
        change, error = gain([each for each in tried if not (real and each.kind == "twins")])
        best = recipe if change > (1 if whole else 2) * error else best
    fitted = call_in_worker(mended_task, best, task, matches, examples)
    if not best.trust:  # Its probabilities should be as sure as it is right.
        truths = np.array([_members(task, matches, each.label).argmax() for each in examples])
        factor = task.temperature / fit_temperature(scores[best], truths)
        fitted = replace(fitted, weights=factor * fitted.weights, biases=factor * fitted.biases)
    return Refit(fitted, not best.c, right[best])


def trials(
    examples: Sequence[Example], before: Iterable[bool], after: Iterable[bool]
) -> list[Trial]:
    answers = zip(examples, before, after, strict=True)
    return [Trial(each.kind, each.group, float(old), float(new)) for each, old, new in answers]


def answered_rightly(task: Task, matches: Matches, examples: Sequence[Example]) -> Bools:
    return _right(task, matches, examples, _scores(task, examples))


def _scores(task: Task, examples: Sequence[Example]) -> Floats:
    features = np.reshape([each.features for each in examples], (-1, task.weights.shape[1]))
    return task.class_scores(features)


def _right(task: Task, matches: Matches, examples: Sequence[Example], scores: Floats) -> Bools:
    """Classes without pictures compete too. A multi-label task must name no other folder."""
    labels = [each.label for each in examples]
    best = scores.argmax(axis=1)[:, None] == np.arange(len(task.classes))
    said, names = scores > 0 if task.multi_label else best, list({*labels, *matches})
    members = np.reshape([_members(task, matches, n) for n in names], (-1, len(task.classes)))
    wanted = np.array(labels, str)[:, None] == np.array(names, str)
    return np.asarray((said @ members.T == wanted).all(axis=1))


def with_record(task: Task, taught: Sequence[tuple[Sample, Identified]]) -> Task:
    """The task as mended. The pictures that it was `taught` never count as unseen again."""
    known = keyed((picture, True) for _, picture in taught)
    split = tuple(replace(e, held_out=False) if found_in(known, e) else e for e in task.split)
    new = tuple(
        SplitEntry(sample.name, sample.label, picture.content_hash, False, picture.pixel_hash)
        for sample, picture in taught
        if not (task.recorded(picture) or task.trained_on(picture))
    )
    source = task.source if _MARK in task.source else f"{task.source}; {_MARK}".lstrip("; ")
    return replace(task, split=split, mended_on=task.mended_on + new, source=source)


def with_accuracy(task: Task, answers: Iterable[tuple[Identified, bool | None]]) -> Task:
    """None unless every held-out picture has an answer: the old figure is another model's."""
    known = keyed(answers)
    right = [found_in(known, entry) for entry in task.split if entry.held_out]
    whole = right and None not in right
    return replace(task, held_out_accuracy=right.count(True) / len(right) if whole else None)


def method_sentence(
    study: Study, labels: Iterable[str], projected: bool, pictures: int, twins: int, rare: int = 0
) -> str:
    """The counts are of the pictures, of those with twins, and of counterexamples."""
    classes = study.task.classes
    lacking = len(set(classes).difference(*(study.matches.get(x, [x]) for x in labels)))
    how = "made blind to what differs between twins" if projected else "fitted again"
    used = counted(pictures, "picture") + f", {twins:,} of them with twins" * bool(twins)
    used += f", and {counted(rare, 'counterexample')}" * bool(rare)
    kept = "both classes" if len(classes) == 2 else f"all {len(classes):,} classes"
    kept += f", of which {lacking:,} had no picture to be judged on" * bool(lacking)
    return f"The last layer was {how}, on {used}. It keeps {kept}."


def mended_task(recipe: Recipe, task: Task, matches: Matches, examples: Sequence[Example]) -> Task:
    rows = np.array([each.features for each in examples], np.float64)
    unit = np.linalg.norm(rows) / np.sqrt(len(rows)) or 1.0
    # A bias is the weight of a constant feature, so a task that has none gets none.
    rows = np.column_stack([rows, np.full(len(rows), unit * task.has_bias)])
    weights = np.column_stack([task.weights, task.biases / unit]) / task.temperature
    # Every change lies in the span of the rows, which is small where features are many.
    basis = np.linalg.qr(rows.T)[0] if len(rows) < rows.shape[1] else np.eye(rows.shape[1])
    names, labels = np.unique([each.label for each in examples], return_inverse=True)
    within, emphasis = rows @ basis, _emphasis(examples, labels)
    means = np.array([np.average(within, 0, emphasis * (labels == n)) for n in range(len(names))])
    real = np.array([each.source is None for each in examples])
    spread = _moments((within - means[labels])[real], emphasis[real] ** 0.5)
    unseen = max(np.trace(within[real].T @ within[real]) * 1e-12, np.trace(spread), 1e-30)
    spread += np.eye(len(spread)) * recipe.caution * unseen / rows.shape[1]
    changes = _changes(examples, within, recipe.blindness)
    # The weights that best keep the old scores, at a price on any difference between twins.
    anchors = means if len(names) == len(task.classes) else _clean_means(examples, within, labels)
    kept = spread + _moments(anchors, np.ones(len(anchors)))
    weights -= weights @ basis @ changes @ np.linalg.solve(kept + changes, basis.T)
    if recipe.c:
        members = np.array([_members(task, matches, name) for name in names])
        scores = rows @ weights.T
        old = np.column_stack([scores[:, each].max(axis=1) for each in members])
        centre = np.average(within, 0, emphasis)
        metric = spread + changes + np.outer(centre, centre)
        whitening = np.linalg.inv(np.linalg.cholesky(metric)).T
        whitening /= np.sqrt(np.trace(_moments(within @ whitening, emphasis)))
        added = _logistic(recipe.trust * old, within @ whitening, labels, emphasis * recipe.c)
        weights = recipe.trust * weights + members.T @ added @ whitening.T @ basis.T
    weights *= task.temperature
    biases = weights[:, -1] * unit if task.has_bias else task.biases
    return replace(task, weights=weights[:, :-1], biases=biases)


def _members(task: Task, matches: Matches, label: str) -> Bools:
    """(class,): those that count as right for a folder."""
    return np.isin(task.classes, matches.get(label, [label]))


def _emphasis(examples: Sequence[Example], labels: Ints) -> Floats:
    """Each class weighs the same, and most of that goes to its counterexamples. The mean is 1."""
    rare, emphasis = np.array([each.exception for each in examples]), np.zeros(len(labels))
    for label in range(labels.max() + 1):
        few, many = (labels == label) & rare, (labels == label) & ~rare
        share = min(few.sum() / (few.sum() + 1), _MOST_EXCEPTIONS) if many.any() else 1
        emphasis += share * few / max(few.sum(), 1) + (1 - share) * many / max(many.sum(), 1)
    return np.asarray(emphasis / emphasis.mean())


def _moments(rows: Floats, emphasis: Floats) -> Floats:
    return np.asarray((rows.T * emphasis) @ rows / emphasis.sum())


def _clean_means(examples: Sequence[Example], rows: Floats, labels: Ints) -> Floats:
    """Each label's, without the shortcut: classes without pictures must not feel half of it."""
    marked = {each if each.added else each.source for each in examples if each.added is not None}
    paired = {*(each.source for each in examples), *(each for each in examples if each.source)}
    clean = np.array([each in paired and each not in marked for each in examples]) + 1e-6
    return np.array([np.average(rows, 0, clean * (labels == n)) for n in range(labels.max() + 1)])


def _changes(examples: Sequence[Example], rows: Floats, blindness: float) -> Floats:
    """The second moments of the twins' differences, with each edit's mean weighing far more."""
    place, by_edit = {each: n for n, each in enumerate(examples)}, defaultdict(list)
    for each, row in zip(examples, rows, strict=True):
        if each.source:
            by_edit[each.edit].append(row - rows[place[each.source]])
    total = np.zeros((rows.shape[1], rows.shape[1]))
    for steps in map(np.array, by_edit.values()):
        total += blindness * steps.T @ steps / sum(map(len, by_edit.values()))
        total += np.outer(steps.mean(axis=0), steps.sum(axis=0))
    return total


def _logistic(old: Floats, rows: Floats, labels: Ints, emphasis: Floats) -> Floats:
    """The (label, feature) weights of a ridge logistic regression on top of the `old` scores."""
    from scipy.optimize import minimize
    from scipy.special import log_softmax

    wanted = np.eye(old.shape[1])[labels]

    def loss(values: Floats) -> tuple[float, Floats]:
        logs = log_softmax(old + rows @ values.reshape(old.shape[1], -1).T, axis=1)
        errors = (np.exp(logs) - wanted) * emphasis[:, None]
        total = values @ values / 2 - emphasis @ (logs * wanted).sum(axis=1)
        return total, (errors.T @ rows).ravel() + values

    found = minimize(loss, np.zeros(old.shape[1] * rows.shape[1]), jac=True, method="L-BFGS-B")
    return np.reshape(found.x, (old.shape[1], -1))


def _folds(examples: Sequence[Example], seed: int) -> Ints:
    strata = {each.group: f"{each.exception} {each.label}" for each in examples if not each.source}
    numbers = np.unique(list(strata.values()), return_inverse=True)[1]
    fold_of = dict(zip(strata, stratified_folds(numbers, _FOLDS, seed), strict=True))
    return np.array([fold_of[each.group] for each in examples])


def _try_fold(
    job: tuple[Recipe, int], task: Task, matches: Matches, examples: Sequence[Example], folds: Ints
) -> Floats:
    recipe, fold = job
    inner, outer = list(compress(examples, folds != fold)), list(compress(examples, folds == fold))
    return _scores(mended_task(recipe, task, matches, inner), outer)
