"""What the experiments share: the held-out photos, and a row of the table of results.

An experiment on photos takes `(caltech, model, progress)` and returns rows. `caltech` is the
101_ObjectCategories folder, and `model` the chair-against-dalmatian model.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from core.base.errors import DatasetError
from core.base.files import content_hash
from core.base.progress import OnProgress
from core.data.datasets import Dataset
from core.model.model import Model
from core.scanning.layouts import scan_dataset
from core.shortcuts.audit.cases import Audit
from core.shortcuts.audit.running import run_audit
from core.training.options import TrainingOptions
from core.training.pipeline import train

CLASSES = ("chair", "dalmatian")
PAIRS = (CLASSES, ("elephant", "kangaroo"), ("airplanes", "Motorbikes"))
_TRAINED = 30
NO_OUTLINES = "has no outlines; keep Caltech101's Annotations beside it"


@dataclass(frozen=True)
class Row:
    experiment: str
    """The heading that the row stands under, with the paper's section."""
    measure: str
    ours: str
    """In words, with its unit and sample size."""
    value: float
    """The same for scripts; a share is a fraction."""
    published: str = ""
    """Empty where the paper gives nothing."""


def held_out(folder: Path, model: Model) -> Dataset:
    """The pictures of `folder` that were held out from the model, known by their content."""
    task = model.task()
    wanted = {entry.content_hash for entry in task.split if entry.held_out}
    dataset = scan_dataset(folder, task.classes)
    kept = tuple(each for each in dataset.samples if content_hash(each.path) in wanted)
    if {each.label for each in kept} != set(task.classes):
        raise DatasetError(folder, "lacks the model's held-out photos; use Caltech101 unchanged")
    return replace(dataset, samples=kept)


def pair_model(
    caltech: Path, pair: Sequence[str], kernels: int, most_held_out: int, progress: OnProgress
) -> Model:
    """Trained on 30 of each class's first photos, with the rest of those held out."""
    photos = scan_dataset(caltech, pair)
    first = (each for label in pair for each in photos.of_class(label)[: _TRAINED + most_held_out])
    options = TrainingOptions(kernels=kernels, per_class=_TRAINED)
    return train(replace(photos, samples=tuple(first)), pair, options, progress).model


def held_out_audit(
    folder: Path, model: Model, progress: OnProgress, masks: Path | None = None
) -> Audit:
    audit = run_audit(held_out(folder, model), model, masks=masks, progress=progress)
    if not any(case.mask for case in audit.cases):
        raise DatasetError(folder, NO_OUTLINES)
    return audit
