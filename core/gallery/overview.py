"""A folder's errors at a glance: accuracy by class, the confusions, and what folders may mean."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass

from core.gallery.scoring import Prediction

Answers = Mapping[str, Counter[str]]
"""For each name that pictures are filed under, how often the model gave each answer."""

_LEAST_SHARE, _LEAST_TOGETHER, _LEAD = 0.1, 0.4, 2


@dataclass(frozen=True)
class Mistakes:
    """Some of the `total` pictures of a class, or with an empty `name` of all classes."""

    name: str
    total: int
    numbers: tuple[int, ...]
    """The wrong ones, the surest first."""
    answer: str = ""
    """What they were all taken for, if they are a confusion."""

    @property
    def right(self) -> int:
        return self.total - len(self.numbers)


@dataclass(frozen=True)
class Overview:
    classes: tuple[Mistakes, ...]
    """All of them together, and then each, the least accurate first."""
    confusions: tuple[Mistakes, ...]
    """The most frequent first."""


def overview_of(predictions: Sequence[Prediction | None], trained_on: bool = False) -> Overview:
    """Of the pictures that the model learned from, or else of the others; never of both."""
    counted = {
        n: p for n, p in enumerate(predictions) if p and p.truth and p.trained_on == trained_on
    }
    totals = Counter(each.filed for each in counted.values())
    wrong = sorted((n for n in counted if counted[n].wrong), key=lambda n: -counted[n].probability)
    by_class, by_answer = defaultdict(list), defaultdict(list)
    for number in wrong:
        by_class[counted[number].filed].append(number)
        by_answer[counted[number].filed, counted[number].answer].append(number)
    classes = (Mistakes(name, total, tuple(by_class[name])) for name, total in totals.items())
    confusions = (
        Mistakes(n, totals[n], tuple(found), said) for (n, said), found in by_answer.items()
    )
    whole = Mistakes("", len(counted), tuple(wrong))
    return Overview(
        (whole, *sorted(classes, key=lambda each: (each.right / each.total, each.name))),
        tuple(sorted(confusions, key=lambda each: (-len(each.numbers), each.name))),
    )


def answers_of(predictions: Iterable[Prediction | None]) -> Answers:
    answers: defaultdict[str, Counter[str]] = defaultdict(Counter)
    for each in filter(None, predictions):
        answers[each.filed][each.label] += 1
    return dict(answers)


def usual_answers(folder: str, answers: Answers, taken: Collection[str] = ()) -> tuple[str, ...]:
    """The classes that a folder may stand for: answers that are common in it, and rare elsewhere.

    Only the user can tell whether they are right, or a mistake that the model often makes.
    """
    own = answers.get(folder, Counter())

    def share(name: str, label: str) -> float:
        return answers[name][label] / answers[name].total()

    usual = [
        label
        for label, count in own.most_common()
        if count >= max(2, _LEAST_SHARE * own.total())
        and label not in taken
        and all(
            share(folder, label) >= _LEAD * share(other, label) or answers[other][label] < 2
            for other in answers.keys() - {folder}
        )
    ]
    return tuple(usual) if sum(share(folder, each) for each in usual) >= _LEAST_TOGETHER else ()
