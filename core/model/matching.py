"""Which of a task's classes each folder of pictures stands for, and verdicts in those terms."""

from collections.abc import Collection, Iterable, Mapping, Sequence

from core.base.errors import UsageError
from core.data.class_matching import candidate_classes, class_for
from core.model.task import Task, Verdict

Matches = Mapping[str, Sequence[str]]
"""The classes that count as right for a folder, by the folder's name. None at all leaves it out."""

_MOST_NAMED = 4


def match_folders(
    folders: Iterable[str], task: Task, corrections: Matches | None = None
) -> dict[str, tuple[str, ...]]:
    """The folders that have a class: the user's `corrections`, or else the one of the same name.

    A class that has a folder of exactly its name is given no other, unless by a correction.
    """
    names, corrections, found = dict.fromkeys(folders), corrections or {}, {}
    for name in names:
        if name in corrections:
            found[name] = tuple(class_named(each, task) for each in corrections[name])
        elif label := class_for(name, task.classes, by_index=not task.split):
            found[name] = (label,) if label == name or label not in names else ()
    return {name: classes for name, classes in found.items() if classes}


def class_named(name: str, task: Task) -> str:
    """The class that a name, a synonym or an index clearly means. Raises `UsageError`."""
    if label := class_for(name, task.classes, by_index=True):
        return label
    near = candidate_classes(name, task.classes) or task.classes
    raise UsageError(f"the model knows no single class {name!r}; choose from {listed(near)}")


def listed(names: Sequence[str], most: int = _MOST_NAMED) -> str:
    """With semicolons between names that hold commas themselves."""
    shown = ("; " if any("," in name for name in names[:most]) else ", ").join(names[:most])
    return f"{shown} and {len(names) - most:,} more" if len(names) > most else shown


def match_notes(folders: Collection[str], matches: Matches) -> list[str]:
    """Sentences on whatever a reader would not guess: other names, and folders left out."""
    renamed = [
        f"{folder} as {' or '.join(names) if len(names) <= _MOST_NAMED else listed(names)}"
        for folder, classes in matches.items()
        if (names := [label.partition(", ")[0] for label in classes]) != [folder]
    ]
    left_out = [folder for folder in folders if folder not in matches]
    return [
        *([f"Counted {listed(renamed, 8)}."] if renamed else []),
        *([f"Left out, for want of a class: {listed(left_out, 8)}."] if left_out else []),
    ]


def best_of(classes: Iterable[str], verdict: Verdict) -> str:
    return max(classes, key=verdict.scores.__getitem__)


def without_overlap(matches: Matches) -> dict[str, tuple[str, ...]]:
    """A class that several folders name goes to the narrowest, as "pug" wins from "dogs"."""
    owners: dict[str, str] = {}
    for folder in sorted(matches, key=lambda name: len(matches[name])):
        for label in matches[folder]:
            owners.setdefault(label, folder)
    kept = {f: tuple(c for c in classes if owners[c] == f) for f, classes in matches.items()}
    return {folder: classes for folder, classes in kept.items() if classes}


def by_folder(verdict: Verdict, matches: Matches) -> Verdict:
    """With each folder in place of its classes: their best score, and their whole probability.

    The other classes still compete. `matches` must not overlap.
    """
    names = {folder: f"{folder} (the model's class)" for folder in matches}
    names |= {label: folder for folder, classes in matches.items() for label in classes}
    scores: dict[str, float] = {}
    probabilities: dict[str, float] = {}
    for label, score in verdict.scores.items():
        name = names.get(label, label)
        scores[name] = max(score, scores.get(name, score))
        probabilities[name] = probabilities.get(name, 0.0) + verdict.probabilities[label]
    ranked = sorted(scores, key=scores.__getitem__, reverse=True)
    return Verdict(ranked[0], ranked[min(1, len(ranked) - 1)], scores, probabilities)
