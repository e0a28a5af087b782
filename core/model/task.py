"""A task: one linear classifier over a network's features."""

from collections import Counter
from collections.abc import Container, Mapping, Sequence
from dataclasses import dataclass, replace
from difflib import get_close_matches
from functools import cached_property, lru_cache

import numpy as np

from core.base.arrays import Floats, frozen
from core.base.errors import UsageError
from core.base.text import percent
from core.imaging.identity import Identified, found_in, keyed

_MANY = 20
_FEW_CLASSES = 8
DECIDED_SHARE = 0.6
"""A winner with less of its own and the runner-up's probability together is undecided."""
NO_LABEL = "no label"
"""The answer of a multi-label task that finds none."""
_NOT = "not "


@dataclass(frozen=True)
class SplitEntry:
    """A picture that a task was trained on, or that was held out from it."""

    name: str
    """Its path within the data set's folder, with forward slashes."""
    label: str
    content_hash: str
    held_out: bool
    pixel_hash: str = ""
    edited: bool = False
    """Whether `label` came from a label edit, which may since have been undone."""


@dataclass(frozen=True)
class Verdict:
    """What a task makes of one picture, over all of its classes."""

    label: str
    runner_up: str
    scores: Mapping[str, float]
    probabilities: Mapping[str, float]
    multi_label: bool = False
    """Whether each class has a probability of its own. `label` is then merely the likeliest."""

    def __repr__(self) -> str:
        return f"<Verdict: {self.label} ({percent(self.probability)}), then {self.runner_up}>"

    @property
    def probability(self) -> float:
        return self.probabilities[self.label]

    @property
    def undecided(self) -> bool:
        if self.multi_label:
            return 1 - DECIDED_SHARE < self.probability < DECIDED_SHARE
        both = self.probability + self.probabilities[self.runner_up]
        return self.probability < DECIDED_SHARE * both

    def score(self, classes: tuple[str, str]) -> float:
        """Positive for the first (red) class rather than the second (blue)."""
        red, blue = classes
        absent = self.multi_label and blue not in self.scores
        return self.scores[red] - (0 if absent else self.scores[blue])

    def says(self, label: str) -> bool:
        """Whether this class is the answer, or one of a multi-label task's answers."""
        return self.scores[label] > 0 if self.multi_label else label == self.label

    def rival(self, label: str) -> str:
        """What a class has to beat: the best of the others, or its own absence."""
        if self.multi_label:
            return absence(label, self.scores)
        return self.runner_up if label == self.label else self.label

    def about(self, label: str) -> "Verdict":
        """As `Task.about`."""
        if not self.multi_label:
            return self
        absent, probability = self.rival(label), self.probabilities[label]
        ranked = (label, absent) if self.says(label) else (absent, label)
        scores = {label: self.scores[label], absent: 0.0}
        return Verdict(*ranked, scores, {label: probability, absent: 1 - probability})


def absence(label: str, classes: Container[str]) -> str:
    """What a multi-label task weighs a class against. It scores 0, and is none of the classes."""
    name = _NOT + label
    return f"{name} (absent)" if name in classes else name


@dataclass(frozen=True, eq=False)
class Task:
    """Two classes hold ± half of the SVM's weights, so that any score is a difference of two."""

    name: str
    classes: tuple[str, ...]
    weights: Floats
    """(class, feature)."""
    biases: Floats
    """(class,): zeros when trained without a bias."""
    temperature: float
    split: tuple[SplitEntry, ...] = ()
    seed: int = 0
    source: str = ""
    """Where the pictures came from, with any credit that is due."""
    held_out_accuracy: float | None = None
    multi_label: bool = False
    """Whether each class is present or absent by itself. A pair is then (class, its `absence`)."""
    mirrored: bool = False
    """Whether it was trained on mirror images too."""
    mended_on: tuple[SplitEntry, ...] = ()
    """Pictures outside the split whose labels mending learned from."""

    def __post_init__(self) -> None:
        object.__setattr__(self, "weights", frozen(np.array(self.weights, np.float64)))
        object.__setattr__(self, "biases", frozen(np.array(self.biases, np.float64)))
        count = len(self.classes)
        if count < 2 or len(set(self.classes)) < count:
            raise UsageError(f"task {self.name!r} needs two or more different classes")
        if self.weights.ndim != 2 or len(self.weights) != count or self.biases.shape != (count,):
            raise UsageError(f"task {self.name!r} needs weights and a bias for each class")
        if not (np.abs(self.weights) < 1e12).all() or not (np.abs(self.biases) < 1e12).all():
            raise UsageError(f"task {self.name!r} has weights that are not ordinary numbers")
        if not 1e-12 < self.temperature < 1e12:
            raise UsageError(f"task {self.name!r} needs a positive temperature")

    def __repr__(self) -> str:
        classes, features = self.weights.shape
        return f"<Task {self.name!r}: {classes:,} classes, {features:,} features>"

    @property
    def has_bias(self) -> bool:
        return bool(self.biases.any())

    @property
    def fixed_pair(self) -> tuple[str, str] | None:
        """Two classes that exclude each other never swap their colours."""
        two = len(self.classes) == 2 and not self.multi_label
        return (self.classes[0], self.classes[1]) if two else None

    def counts(self, held_out: bool) -> dict[str, int]:
        """How many pictures of each class were held out, or trained on."""
        found = Counter(entry.label for entry in self.split if entry.held_out == held_out)
        return {label: found[label] for label in self.classes}

    def short_name(self, label: str) -> str:
        names = _short_names(self.classes)
        if self.multi_label and label not in self.classes and label[len(_NOT) :] in names:
            return _NOT + names[label[len(_NOT) :]]
        return names.get(label, label)

    def about(self, label: str) -> "Task":
        """The task in which this class has to win. For a multi-label one: it, or its absence."""
        if not self.multi_label:
            return self
        pair = self.checked_pair(label)
        weights, bias = self.difference(pair)
        rows = np.stack([weights, 0 * weights])
        return replace(
            self, classes=pair, weights=rows, biases=np.array([bias, 0]), multi_label=False
        )

    def class_scores(self, features: Floats) -> Floats:
        """(..., class) scores of (..., feature) values."""
        values = np.asarray(features, np.float64)
        if values.ndim == 1 and len(self.classes) > _FEW_CLASSES:
            # BLAS would wake its threads, which then spin on the cores that the network needs.
            weights = self._compact_weights
            sums = np.einsum("cf,f->c", weights, values.astype(weights.dtype))
            return np.asarray(sums + self.biases)
        return values @ self.weights.T + self.biases

    @cached_property
    def _compact_weights(self) -> Floats:
        """In float32 where that loses nothing, as for a network's own classifier."""
        compact = self.weights.astype(np.float32)
        return compact if np.array_equal(compact, self.weights) else self.weights

    def verdict(self, features: Floats) -> Verdict:
        scores = self.class_scores(features)
        if self.multi_label:
            probabilities = np.exp(-np.logaddexp(0, -scores / self.temperature))
        else:
            odds = np.exp((scores - scores.max()) / self.temperature)
            probabilities = odds / odds.sum()
        first, second = np.argsort(-scores, kind="stable")[:2]
        return Verdict(
            self.classes[first],
            self.classes[second],
            dict(zip(self.classes, scores.tolist(), strict=True)),
            dict(zip(self.classes, probabilities.tolist(), strict=True)),
            self.multi_label,
        )

    def pair(self, verdict: Verdict, classes: Sequence[str] | None = None) -> tuple[str, str]:
        """(red, blue): as asked for, else a two-class task's own, else winner and runner-up."""
        if classes is not None:
            return self.checked_pair(classes)
        return self.fixed_pair or (verdict.label, verdict.rival(verdict.label))

    def checked_pair(self, classes: Sequence[str]) -> tuple[str, str]:
        """A multi-label task also takes one class alone, and weighs it against its absence."""
        absent = None
        if self.multi_label and classes:
            classes = (classes,) if isinstance(classes, str) else classes
            absent = absence(classes[0], self.classes)
            classes = (classes[0], absent) if len(classes) == 1 else classes
        if isinstance(classes, str) or len(classes) != 2 or classes[0] == classes[1]:
            raise UsageError(f"name two different classes, red then blue, not {classes!r}")
        for name in classes:
            if name not in self.classes and name != absent:
                near = get_close_matches(name, self.classes, 5, 0)
                known = (
                    ", ".join(self.classes)
                    if len(self.classes) <= _MANY
                    else f"{len(self.classes):,}, such as {'; '.join(near)}"
                )
                raise UsageError(f"the model knows no class {name!r}; choose from {known}")
        return classes[0], classes[1]

    def difference(self, classes: tuple[str, str]) -> tuple[Floats, float]:
        """The weights and the bias that score the first class against the second."""
        if self.multi_label and classes[1] not in self.classes:
            red = self.classes.index(classes[0])
            return self.weights[red], float(self.biases[red])
        red, blue = map(self.classes.index, classes)
        return self.weights[red] - self.weights[blue], float(self.biases[red] - self.biases[blue])

    def recorded(self, picture: Identified | str) -> SplitEntry | None:
        """Its entry in the split. Of a picture that is on both sides, the training one."""
        return found_in(self._entries, picture)

    def trained_on(self, picture: Identified | str) -> bool:
        entry = found_in(self._mended_on, picture) or self.recorded(picture)
        return entry is not None and not entry.held_out

    @cached_property
    def _mended_on(self) -> dict[str, SplitEntry]:
        return keyed((entry, entry) for entry in self.mended_on)

    @cached_property
    def _entries(self) -> dict[str, SplitEntry]:
        return keyed((e, e) for e in sorted(self.split, key=lambda entry: not entry.held_out))


@lru_cache(maxsize=8)
def _short_names(classes: tuple[str, ...]) -> dict[str, str]:
    """Among very many classes, a list of synonyms goes by its first, if no other starts alike."""
    firsts = {label: label.partition(", ")[0] for label in classes if len(classes) > _MANY}
    counts = Counter(firsts.values())
    return {label: first for label, first in firsts.items() if first and counts[first] == 1}


def verdict_word(verdict: Verdict) -> str:
    if verdict.undecided:
        return "undecided"
    return _leaders(verdict)[0] if verdict.says(verdict.label) else NO_LABEL


def verdict_sentence(verdict: Verdict, classes: Sequence[str] = ()) -> str:
    """Beside a score of the winner against another of `classes`, it names that one."""
    if verdict.multi_label:
        return _labels_sentence(verdict)
    if verdict.label in classes and not verdict.undecided:
        verdict = replace(verdict, runner_up=next(c for c in classes if c != verdict.label))
    first, second = (percent(verdict.probabilities[c]) for c in (verdict.label, verdict.runner_up))
    winner, runner_up = _leaders(verdict)
    if verdict.undecided:
        return f"Too close to call: {winner} {first}, {runner_up} {second}."
    return f"The model says {winner} ({first}) rather than {runner_up} ({second})."


def _labels_sentence(verdict: Verdict) -> str:
    names = _short_names(tuple(verdict.scores))
    found = sorted(filter(verdict.says, verdict.scores), key=lambda c: -verdict.scores[c])
    shown = found[:_FEW_CLASSES] or [verdict.label]
    words = ", ".join(f"{names.get(c, c)} ({percent(verdict.probabilities[c])})" for c in shown)
    if not found:
        return f"The model finds none of its labels. The likeliest is {words}."
    more = len(found) - len(shown)
    return f"The model finds {words}{f' and {more:,} more' if more else ''}."


def _leaders(verdict: Verdict) -> list[str]:
    names = _short_names(tuple(verdict.scores))
    return [names.get(label, label) for label in (verdict.label, verdict.runner_up)]
