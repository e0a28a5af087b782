"""Which pictures of a folder an audit reads, and the true class of each."""

from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

from core.base.errors import DatasetError, PathLike
from core.base.files import content_hash
from core.base.progress import OnProgress, tracked
from core.data.datasets import Dataset, Sample, list_pictures
from core.data.labels import LabelsError
from core.data.scanning import scan_dataset
from core.model.matching import (
    Matches,
    listed,
    match_folders,
    match_notes,
    without_overlap,
)
from core.model.task import Task

if TYPE_CHECKING:
    pass


def known_classes(
    folder: PathLike | Dataset, task: Task, corrections: Matches | None, progress: OnProgress
) -> tuple[Dataset, Matches, tuple[str, ...]]:
    """The pictures that have a class; the audit's `matches`; and notes on them."""
    if not isinstance(folder, Dataset):
        root = Path(folder)
        try:
            folder = scan_dataset(root, least_classes=0)
        except LabelsError:  # A task from that table needs no choice of column or encoding.
            if not (folder := _as_recorded(root, task, progress)).samples:
                raise
    from_csv = not all(entry.label in entry.name.split("/") for entry in task.split)
    if from_csv and not match_folders(folder.classes, task, corrections):
        folder = replace(_as_recorded(folder.root, task, progress), masks=folder.masks)
    found = match_folders(folder.classes, task, corrections)
    if not found:
        raise DatasetError(
            folder.root,
            "has no folder of pictures for any of the model's classes "
            f"({listed(task.classes, 8)}); choose the folder that holds those folders, match its "
            "folders to classes, or choose another model",
        )
    by_class = bool(task.split) and all(len(classes) == 1 for classes in found.values())
    matches = {} if by_class else without_overlap(found)
    owners = {label: name for name, classes in matches.items() for label in classes}
    # A folder whose classes all went to others, as those of a namesake do, joins the first of them.
    labels = {
        name: name if name in matches else owners.get(classes[0], classes[0])
        for name, classes in sorted(found.items(), key=lambda each: task.classes.index(each[1][0]))
    }
    samples = tuple(
        replace(s, label=labels[name]) for name in labels for s in folder.of_class(name)
    )
    notes = match_notes(found if task.split else folder.classes, found)
    classes = tuple(dict.fromkeys(labels.values()))
    return replace(folder, classes=classes, samples=samples), matches, tuple(notes)


def _as_recorded(root: Path, task: Task, progress: OnProgress) -> Dataset:
    """Only files named like a recorded one are read: the folder may be a wrong and large one."""
    labels = {entry.content_hash: entry.label for entry in task.split}
    names = {entry.name.rpartition("/")[2] for entry in task.split}
    paths = [path for path in list_pictures(root).paths if path.name in names]
    samples = []
    for path in tracked(paths, "Looking for the task's pictures", len(paths), progress):
        with suppress(OSError):
            if label := labels.get(content_hash(path)):
                samples.append(Sample(path, path.relative_to(root).as_posix(), label))
    return Dataset(root, tuple({sample.label: None for sample in samples}), tuple(samples))
