"""A task's test pictures: those with a known class that the model never learned from."""

import os
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from pathlib import Path

import numpy as np

from core.base.arrays import Bools, Floats, Ints
from core.base.errors import DatasetError, FileError, PathLike, PictureError, UsageError
from core.base.progress import OnProgress, ignore_progress
from core.base.text import counted
from core.data.datasets import Sample, data_set_root, list_pictures
from core.data.folder_names import split_of
from core.data.label_edits import LabelEdits
from core.imaging.identity import Identity, identify_all
from core.model.features import stream_features
from core.model.matching import Matches, best_of, match_folders, match_notes
from core.model.model import Model
from core.model.task import Task
from core.model.truth import TrueClasses
from core.scanning.layouts import told_by_layout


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
    """On folders that were counted under another name or left out, and on label edits."""
    edited: tuple[str, ...] = field(default=(), repr=False)
    """The hashes of the test pictures that have another class than at first, or were excluded."""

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
        scores = self.task.class_scores(self.features)
        if self.task.multi_label:
            return np.asarray(scores[np.arange(len(scores)), self.targets] > 0)
        return np.asarray(scores.argmax(axis=1) == self.targets)

    def select(self, rows: Ints | list[int]) -> "HeldOut":
        samples, hashes = tuple(self.samples[n] for n in rows), tuple(self.hashes[n] for n in rows)
        return replace(self, samples=samples, hashes=hashes, features=self.features[rows])

    def usable(self, per_class: int | None = None) -> "HeldOut":
        """The correctly classified pictures (eq. A.7), or the first so many of each class.

        Every class needs one, unless the task came with its network and has more than two.
        """
        if per_class is not None and per_class < 1:
            raise UsageError(f"{per_class} pictures of each class were asked for; use 1 or more")
        targets, correct = self.targets, self.correct
        needed = list(range(len(self.task.classes)))
        if len(needed) > 2 and not self.task.split:
            needed = np.unique(targets[correct] if correct.any() else targets).tolist() or needed
        rows: list[int] = []
        for number in needed:
            if not (own := targets == number)[correct].any():
                label = self.task.classes[number]
                raise DatasetError(self.source, self._why_none(label, own.sum()))
            rows += np.flatnonzero(own & correct)[:per_class].tolist()
        return self.select(rows)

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
    edits: LabelEdits | None = None,
) -> HeldOut:
    """A task's test pictures in one or more folders, with their features.

    A picture's class is that of its edit, else its folder's or table's, else the one that the task
    recorded. `matches` corrects what folders' names say; of several, the best-scoring counts.
    """
    chosen = model.task(task)
    roots = [Path(f) for f in ([folders] if isinstance(folders, str | os.PathLike) else folders)]
    samples = [each for root in roots for each in _by_folder(data_set_root(root), chosen, matches)]
    source = ", ".join(map(str, roots))
    found = held_out_among(model, samples, chosen.name, source, progress, matches, edits)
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
    edits: LabelEdits | None = None,
) -> HeldOut:
    """As `find_held_out`, for pictures at hand. Identical ones count once."""
    chosen, folders = model.task(task), dict.fromkeys(each.label for each in samples if each.label)
    truth = TrueClasses(chosen, matches, edits, folders)
    # Only those that may have a class are read: the folder may be a large one.
    names = {entry.name.rpartition("/")[2] for entry in chosen.split}
    samples = [each for each in samples if truth.may_hold(each.label) or each.path.name in names]
    pairs = list(zip(samples, identify_all([s.path for s in samples], progress), strict=True))
    learned = {_key(s, x) for s, x in pairs if model.trained_on(x, chosen.name, s.part)}
    tested: dict[str, tuple[str, tuple[Sample, Sequence[str]]]] = {}
    edited = list[str]()
    for sample, identity in pairs:
        if (key := _key(sample, identity)) not in learned and key not in tested:
            given, entry = truth.given(identity, sample.label), chosen.recorded(identity)
            if classes := truth.of(identity, sample.path, sample.label):
                tested[key] = identity.content_hash or key, (sample, classes)
            if classes != given or (entry and given and entry.label not in given):
                edited.append(identity.content_hash)
    unseen = dict(tested.values())
    results = list(stream_features(model.network, [s.path for s, _ in unseen.values()], progress))
    failures = tuple(result for result in results if isinstance(result, PictureError))
    read = {h: r for h, r in zip(unseen, results, strict=True) if not isinstance(r, PictureError)}
    features = np.array(list(read.values()), np.float32).reshape(-1, model.network.feature_count)
    kept = tuple(_classed(*unseen[digest], chosen, values) for digest, values in read.items())
    left_out = len({_key(s, x) for s, x in pairs if truth.given(x, s.label)} & learned)
    found = {name: classes for name in folders if (classes := truth.named(name))}
    notes = (*match_notes(found if chosen.split else folders, found), *truth.edits.notes)
    return HeldOut(
        chosen, source, kept, tuple(read), features, left_out, failures, notes, tuple(edited)
    )


def _key(sample: Sample, identity: Identity) -> str:
    return identity.pixel_hash or str(sample.path)


def _classed(sample: Sample, classes: Sequence[str], task: Task, features: Floats) -> Sample:
    label = best_of(classes, task.verdict(features)) if len(classes) > 1 else classes[0]
    return replace(sample, label=label)


def _by_folder(root: Path, task: Task, corrections: Matches | None) -> list[Sample]:
    """Every picture under its label, or else the name of its folder, within any split."""
    paths, told = list_pictures(root).paths, dict[Path, Sample]()
    with suppress(FileError):  # The task may know the labels by itself.
        told = told_by_layout(root, paths)
    places = {path: path.parts[len(root.parts) :] for path in paths}
    names = (folder for parts in places.values() for folder in parts[:-1][:2])
    matches, samples = match_folders(names, task, corrections), []
    for path, (*folders, name) in places.items():
        outer = folders[: 2 if folders[1:] and split_of(folders[0]) else 1]
        label = "".join(([folder for folder in outer if folder in matches] or outer)[-1:])
        samples.append(told.get(path) or Sample(path, "/".join([*folders, name]), label))
    return samples
