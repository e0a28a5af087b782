"""Which pictures of a folder an audit reads, and the true class of each."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from core.base.errors import DatasetError, PathLike
from core.base.progress import OnProgress
from core.data.datasets import GIVEN_SPLIT, Dataset, Sample, list_pictures
from core.data.label_edits import LabelEdits, edits_of
from core.data.tables import LabelsError
from core.imaging.identity import identify_all
from core.model.matching import (
    Matches,
    listed,
    match_folders,
    match_notes,
    without_overlap,
)
from core.model.task import Task
from core.model.truth import TrueClasses
from core.scanning.layouts import scan_dataset

_TRAIN_IS_SEEN = "The model is taken to have learned from the training part of this data set."


@dataclass(frozen=True)
class GroundTruth:
    """The pictures to audit. The last four fields are as in an `Audit`."""

    filed: Dataset
    """Under the classes that they were filed with, by which their masks are found."""
    samples: tuple[Sample, ...]
    """The same pictures under their true classes."""
    matches: Matches
    match_notes: tuple[str, ...]
    notes: tuple[str, ...]
    edits: LabelEdits


def ground_truth(
    folder: PathLike | Dataset,
    task: Task,
    corrections: Matches | None,
    edits: LabelEdits,
    progress: OnProgress,
) -> GroundTruth:
    """Raises `DatasetError` if no picture is of one of the task's classes."""
    dataset, found = _matched(folder, task, corrections, progress)
    about_matches = tuple(match_notes(found if task.split else dataset.classes, found))
    truth = TrueClasses(task, corrections, edits, dataset.classes)
    folders = {sample: sample.label for sample in dataset.samples if sample.label in found}
    overruled = not dataset.labels and _from_table(task)  # A table at hand is the later word.
    read = [x for x in dataset.samples if (edits or overruled) and truth.may_hold(x.label)]
    identities = identify_all([sample.path for sample in read], progress)
    for sample, identity in zip(read, identities, strict=True):
        named = truth.named(sample.label)
        given = truth.given(identity, sample.label) if named and overruled else named
        if not (classes := truth.edits.classes(identity, sample.path, sample.label, given)):
            folders.pop(sample, None)
        elif not set(classes) <= set(named):
            edit = truth.edits.edit_of(identity, sample.path)
            folders[sample] = _folder_for(classes, (edit and edit.label) or classes[0], found)
    if not folders:
        raise DatasetError(dataset.root, "has no picture left: the label edits exclude them all")
    matches, labels = _labels(found, task)
    order = {name: place for place, name in enumerate(labels)}
    kept = sorted(folders, key=lambda sample: order[folders[sample]])
    filed = tuple(replace(s, label=labels.get(s.label, s.label)) for s in kept)
    # A split is training's concern, unless it leaves pictures out.
    notes = [n for n in dataset.notes if not n.startswith(GIVEN_SPLIT) or "not used" in n]
    notes += [_TRAIN_IS_SEEN] * (dataset.has_given_split and not task.split)
    notes += truth.edits.notes
    return GroundTruth(
        replace(dataset, classes=tuple(dict.fromkeys(s.label for s in filed)), samples=filed),
        tuple(replace(sample, label=labels[folders[sample]]) for sample in kept),
        matches,
        about_matches,
        tuple(notes),
        edits_of([*identities, *task.split], edits),
    )


def _matched(
    folder: PathLike | Dataset, task: Task, corrections: Matches | None, progress: OnProgress
) -> tuple[Dataset, dict[str, tuple[str, ...]]]:
    """The data set, and the task's classes for each of its own that has any."""
    if not isinstance(folder, Dataset):
        root = Path(folder)
        try:
            folder = scan_dataset(root, least_classes=0)
        except LabelsError:  # A task from that table needs no choice of column or encoding.
            if not (folder := _as_recorded(root, task, progress)).samples:
                raise
    if _from_table(task) and not match_folders(folder.classes, task, corrections):
        folder = replace(_as_recorded(folder.root, task, progress), masks=folder.masks)
    if not (found := match_folders(folder.classes, task, corrections)):
        raise DatasetError(
            folder.root,
            "has no folder of pictures for any of the model's classes "
            f"({listed(task.classes, 8)}); choose the folder that holds those folders, match its "
            "folders to classes, or choose another model",
        )
    return folder, found


def _from_table(task: Task) -> bool:
    return not all(entry.edited or entry.label in entry.name.split("/") for entry in task.split)


def _folder_for(classes: Sequence[str], name: str, found: dict[str, tuple[str, ...]]) -> str:
    """The narrowest folder that stands for these classes. Failing one, `name` joins `found`."""
    holders = [folder for folder, own in found.items() if set(classes) <= set(own)]
    if not holders:
        found[name] = tuple(classes)
    return min(holders, key=lambda folder: len(found[folder]), default=name)


def _labels(found: Matches, task: Task) -> tuple[Matches, dict[str, str]]:
    """The audit's `matches`, and the label of each folder's pictures, in the task's order."""
    by_class = bool(task.split) and all(len(classes) == 1 for classes in found.values())
    matches = {} if by_class else without_overlap(found)
    owners = {label: name for name, classes in matches.items() for label in classes}
    # A folder whose classes all went to others, as those of a namesake do, joins the first of them.
    return matches, {
        name: name if name in matches else owners.get(classes[0], classes[0])
        for name, classes in sorted(found.items(), key=lambda each: task.classes.index(each[1][0]))
    }


def _as_recorded(root: Path, task: Task, progress: OnProgress) -> Dataset:
    """Only files named like a recorded one are read: the folder may be a wrong and large one."""
    names = {entry.name.rpartition("/")[2] for entry in task.split}
    paths = [path for path in list_pictures(root).paths if path.name in names]
    samples = tuple(
        Sample(path, path.relative_to(root).as_posix(), entry.label)
        for path, entry in zip(
            paths, map(task.recorded, identify_all(paths, progress)), strict=True
        )
        if entry
    )
    return Dataset(root, tuple(dict.fromkeys(sample.label for sample in samples)), samples)
