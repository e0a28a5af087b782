"""The held-out photos that several experiments share."""

from dataclasses import replace
from pathlib import Path

from core.datasets import Dataset, scan_dataset
from core.errors import DatasetError
from core.files import content_hash
from core.model import Model

CLASSES = ("chair", "dalmatian")


def held_out(folder: Path, model: Model) -> Dataset:
    """The pictures of `folder` that were held out from the model, known by their content."""
    task = model.task()
    wanted = {entry.content_hash for entry in task.split if entry.held_out}
    dataset = scan_dataset(folder, task.classes)
    kept = tuple(each for each in dataset.samples if content_hash(each.path) in wanted)
    if {each.label for each in kept} != set(task.classes):
        raise DatasetError(folder, "lacks the model's held-out photos; use Caltech101 unchanged")
    return replace(dataset, samples=kept)
