"""What the experiments share: the photos and their models, and a row of the table of results."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from core.base.errors import DatasetError
from core.base.files import content_hash
from core.base.progress import OnProgress, ignore_progress
from core.data.datasets import Dataset
from core.families.hmax.rules import RULES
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


def rule_rows(experiment: str, measure: str, counts: Iterable[int], total: int) -> Iterator[Row]:
    """In how many pictures each rule shows what the paper shows with its own in one."""
    for rule, count in zip(RULES, counts, strict=True):
        published = "shown by example" if rule == "paper" else ""
        yield Row(
            experiment, f"{measure}, {rule} rule", f"{count} of {total}", count / total, published
        )


def held_out(folder: Path, model: Model) -> Dataset:
    """The pictures of `folder` that were held out from the model, known by their content."""
    task = model.task()
    wanted = {entry.content_hash for entry in task.split if entry.held_out}
    dataset = scan_dataset(folder, task.classes)
    kept = tuple(each for each in dataset.samples if content_hash(each.path) in wanted)
    if {each.label for each in kept} != set(task.classes):
        raise DatasetError(folder, "lacks the model's held-out photos; use Caltech101 unchanged")
    return replace(dataset, samples=kept)


@dataclass(frozen=True)
class Laboratory:
    """What an experiment on photos is given."""

    caltech: Path
    """The 101_ObjectCategories folder."""
    model: Model
    """Chair against dalmatian. The models that experiments train have as many kernels."""
    progress: OnProgress = ignore_progress

    def options(self, **chosen: Any) -> TrainingOptions:
        return TrainingOptions(kernels=self.model.network.feature_count, **chosen)

    def trained(self, pictures: Path | Dataset, classes: Sequence[str], **chosen: Any) -> Model:
        return train(pictures, classes, self.options(**chosen), self.progress).model

    def first_photos(self, classes: Sequence[str], count: int) -> Dataset:
        photos = scan_dataset(self.caltech, classes)
        return replace(
            photos, samples=tuple(s for c in classes for s in photos.of_class(c)[:count])
        )

    def pair_model(self, pair: Sequence[str], most_held_out: int) -> Model:
        """Trained on 30 of each class's first photos, with the rest of those held out."""
        return self.trained(
            self.first_photos(pair, _TRAINED + most_held_out), pair, per_class=_TRAINED
        )

    def audit(self, model: Model, folder: Path, masks: Path | None = None) -> Audit:
        """Of the pictures that were held out from the model."""
        audit = run_audit(held_out(folder, model), model, masks=masks, progress=self.progress)
        if not any(case.mask for case in audit.cases):
            raise DatasetError(folder, NO_OUTLINES)
        return audit
