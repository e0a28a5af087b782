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

    @property
    def targets(self) -> Ints:
        """(picture,): the number of each true class."""
        return np.array([self.task.classes.index(sample.label) for sample in self.samples], int)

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
        """The correctly classified pictures (eq. A.7), or the first so many of each class."""
        targets, correct = self.targets, self.correct
        rows = []
        for number, label in enumerate(self.task.classes):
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
) -> HeldOut:
    """A task's test pictures in one or more folders, with their features.

    A picture's class is the one that the task recorded for it (as from a CSV), or else its folder.
    """
    chosen = model.task(task)
    roots = [Path(f) for f in ([folders] if isinstance(folders, str | os.PathLike) else folders)]
    samples = [sample for root in roots for sample in _candidates(data_set_root(root), chosen)]
    source = ", ".join(map(str, roots))
    found = held_out_among(model, samples, chosen.name, source, progress)
    if not (found.samples or found.trained_on or found.failures):
        classes = ", ".join(map(repr, chosen.classes))
        raise NoTestPicturesError(
            source,
            f"holds no pictures of the task {chosen.name!r}; choose the folder that it was "
            f"trained from, or one with a folder for each of {classes}",
        )
    return found


def held_out_among(
    model: Model,
    samples: Sequence[Sample],
    task: str | None = None,
    source: str = "the pictures",
    progress: OnProgress = ignore_progress,
) -> HeldOut:
    """As `find_held_out`, for pictures at hand. Identical files count once."""
    chosen, failures = model.task(task), list[PictureError]()
    known = _labelled(
        chosen, tracked(samples, "Finding test pictures", len(samples), progress), failures
    )
    learned = imprinted_hashes(model)
    unseen = {h: s for h, s in known.items() if h not in learned and not chosen.trained_on(h)}
    results = list(stream_features(model.network, [s.path for s in unseen.values()], progress))
    failures += [result for result in results if isinstance(result, PictureError)]
    read = {h: r for h, r in zip(unseen, results, strict=True) if not isinstance(r, PictureError)}
    features = np.array(list(read.values()), np.float32).reshape(-1, model.network.feature_count)
    kept, left_out = tuple(unseen[digest] for digest in read), len(known) - len(unseen)
    return HeldOut(chosen, source, kept, tuple(read), features, left_out, tuple(failures))


def _labelled(
    task: Task, samples: Iterable[Sample], failures: list[PictureError]
) -> dict[str, Sample]:
    """The samples of the task's classes, by content hash."""
    recorded = {entry.content_hash: entry.label for entry in task.split}
    found: dict[str, Sample] = {}
    for sample in samples:
        try:
            digest = content_hash(sample.path)
        except OSError as error:
            failures.append(PictureError(sample.path, f"could not be read: {os_cause(error)}"))
            continue
        if (label := recorded.get(digest, sample.label)) in task.classes:
            found.setdefault(digest, replace(sample, label=label))
    return found


def _candidates(root: Path, task: Task) -> list[Sample]:
    """Pictures in a class's folder, or named like one that the task recorded."""
    recorded = {entry.name.rsplit("/", 1)[-1] for entry in task.split}
    samples = []
    for path in list_pictures(root).paths:
        *folders, name = path.parts[len(root.parts) :]
        sided = len(folders) > 1 and folders[0].lower() in ("train", "test")
        labels = [folder for folder in folders[: 1 + sided] if folder in task.classes]
        if labels or name in recorded:
            samples.append(Sample(path, "/".join([*folders, name]), labels[-1] if labels else ""))
    return samples
