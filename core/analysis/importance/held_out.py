"""A task's test pictures: those with a known class that the model never learned from."""

import os
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

import numpy as np

from core.base.arrays import Bools, Floats, Ints
from core.base.errors import DatasetError, PathLike, PictureError, os_cause
from core.base.files import content_hash
from core.base.progress import OnProgress, ignore_progress, tracked
from core.base.text import counted
from core.data.datasets import Sample, data_set_root, list_pictures
from core.model.features import stream_features
from core.model.matching import Matches, best_of, match_folders, match_notes
from core.model.model import Model, imprinted_hashes
from core.model.task import Task


class NoTestPicturesError(DatasetError):
    """A folder that holds no picture of a task at all."""


@dataclass(frozen=True, eq=False)
class HeldOut:
    task: Task
    source: str
    """Where the pictures are, for messages."""
    samples: tuple[Sample, ...] = field(repr=False)
    hashes: tuple[str, ...] = field(repr=False)
    features: Floats = field(repr=False)
    """(picture, feature) values."""
    trained_on: int = 0
    """How many pictures were left out because the model learned from them."""
    failures: tuple[PictureError, ...] = ()
    notes: tuple[str, ...] = ()
    """On folders that were counted under another name, or left out."""

    @property
    def targets(self) -> Ints:
        """(picture,): the number of each true class."""
        return np.array([self.task.classes.index(sample.label) for sample in self.samples], int)

    @property
    def classes(self) -> tuple[str, ...]:
        """Those of the task's classes that have a picture here."""
        return tuple(self.task.classes[number] for number in np.unique(self.targets))

    @property
    def correct(self) -> Bools:
        return np.asarray(self.task.class_scores(self.features).argmax(axis=1) == self.targets)

    def select(self, rows: Ints) -> "HeldOut":
        samples, hashes = (
            tuple(self.samples[r] for r in rows),
            tuple(self.hashes[r] for r in rows),
        )
        return replace(self, samples=samples, hashes=hashes, features=self.features[rows])

    def usable(self, per_class: int | None = None) -> "HeldOut":
        """The correctly classified pictures (eq. A.7), or the first so many of each class.

        Every class needs one, unless the task came with its network and has more than two.
        """
        targets, correct = self.targets, self.correct
        needed = list(range(len(self.task.classes)))
        if len(needed) > 2 and not self.task.split:
            needed = np.unique(targets[correct] if correct.any() else targets).tolist() or needed
        rows = []
        for number in needed:
            label = self.task.classes[number]
            rows.append(np.flatnonzero((targets == number) & correct)[:per_class])
            if not len(rows[-1]):
                raise DatasetError(self.source, self._why_none(label, (targets == number).sum()))
        return self.select(np.concatenate(rows))

    def _why_none(self, label: str, tested: int) -> str:
        start = f"importance for {self.task.name!r} needs a correctly classified test picture of "
        if tested:
            return f"{start}{label!r}, and the model got all {tested:,} wrong; add more of them"
        seen = f" ({counted(self.trained_on, 'training picture')} left out)" * bool(self.trained_on)
        return f"{start}{label!r}, and there is none{seen}; add some that the model has not seen"


def find_held_out(
    model: Model,
    folders: PathLike | Sequence[PathLike],
    task: str | None = None,
    progress: OnProgress = ignore_progress,
    matches: Matches | None = None,
) -> HeldOut:
    """A task's test pictures in one or more folders, with their features.

    A picture's class is the one that the task recorded for it (as from a CSV), or else that of
    its folder. `matches` corrects what folders' names say; of several, the best-scoring counts.
    """
    chosen = model.task(task)
    roots = [Path(f) for f in ([folders] if isinstance(folders, str | os.PathLike) else folders)]
    samples = [
        sample for root in roots for sample in _candidates(data_set_root(root), chosen, matches)
    ]
    source = ", ".join(map(str, roots))
    found = held_out_among(model, samples, chosen.name, source, progress, matches)
    if not (found.samples or found.trained_on or found.failures):
        classes = ", ".join(map(repr, chosen.classes))
        cure = "choose the folder that it was trained from, or one with a folder for each of "
        cure += classes
        if len(chosen.classes) > 2 and not chosen.split:
            cure = "choose one whose folders are named after its classes, or match them to classes"
        raise NoTestPicturesError(source, f"holds no pictures of the task {chosen.name!r}; {cure}")
    return found


def held_out_among(
    model: Model,
    samples: Sequence[Sample],
    task: str | None = None,
    source: str = "the pictures",
    progress: OnProgress = ignore_progress,
    matches: Matches | None = None,
) -> HeldOut:
    """As `find_held_out`, for pictures at hand. Identical files count once."""
    chosen, failures = model.task(task), list[PictureError]()
    folders = dict.fromkeys(sample.label for sample in samples if sample.label)
    matches = match_folders(folders, chosen, matches)
    if not chosen.split:  # Else the task may have recorded a class for any of them.
        samples = [sample for sample in samples if sample.label in matches]
    known = _labelled(
        chosen, matches, tracked(samples, "Finding test pictures", len(samples), progress), failures
    )
    learned = imprinted_hashes(model)
    unseen = {h: s for h, s in known.items() if h not in learned and not chosen.trained_on(h)}
    results = list(stream_features(model.network, [s.path for s, _ in unseen.values()], progress))
    failures += [result for result in results if isinstance(result, PictureError)]
    read = {h: r for h, r in zip(unseen, results, strict=True) if not isinstance(r, PictureError)}
    features = np.array(list(read.values()), np.float32).reshape(-1, model.network.feature_count)
    kept = tuple(_classed(*unseen[digest], chosen, values) for digest, values in read.items())
    left_out = len(known) - len(unseen)
    notes = tuple(match_notes(matches if chosen.split else folders, matches))
    return HeldOut(chosen, source, kept, tuple(read), features, left_out, tuple(failures), notes)


def _classed(sample: Sample, classes: Sequence[str], task: Task, features: Floats) -> Sample:
    label = best_of(classes, task.verdict(features)) if len(classes) > 1 else classes[0]
    return replace(sample, label=label)


def _labelled(
    task: Task, matches: Matches, samples: Iterable[Sample], failures: list[PictureError]
) -> dict[str, tuple[Sample, Sequence[str]]]:
    """The samples that have classes, with those classes, by content hash."""
    recorded = {entry.content_hash: entry.label for entry in task.split}
    found: dict[str, tuple[Sample, Sequence[str]]] = {}
    for sample in samples:
        try:
            digest = content_hash(sample.path)
        except OSError as error:
            failures.append(PictureError(sample.path, f"could not be read: {os_cause(error)}"))
            continue
        if classes := [recorded[digest]] if digest in recorded else matches.get(sample.label):
            found.setdefault(digest, (sample, classes))
    return found


def _candidates(root: Path, task: Task, corrections: Matches | None) -> list[Sample]:
    """Pictures under their folders' names. A trained task's need a class or a recorded name."""
    recorded = {entry.name.rsplit("/", 1)[-1] for entry in task.split}
    places = {path: path.parts[len(root.parts) :] for path in list_pictures(root).paths}
    names = (folder for parts in places.values() for folder in parts[:-1][:2])
    matches, samples = match_folders(names, task, corrections), []
    for path, (*folders, name) in places.items():
        sided = len(folders) > 1 and folders[0].lower() in ("train", "test")
        labels = [folder for folder in folders[: 1 + sided] if folder in matches]
        if labels or name in recorded or not task.split:
            label = "".join((labels or folders[: 1 + sided])[-1:])
            samples.append(Sample(path, "/".join([*folders, name]), label))
    return samples
