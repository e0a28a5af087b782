"""A further task for a model: which classes a folder or a table offers, and learning them."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from core.base.progress import OnProgress
from core.base.text import counted
from core.data.datasets import Dataset
from core.data.labels import LabelsError, read_labels
from core.data.scanning import scan_dataset
from core.model.model import Model
from core.training.options import TrainingOptions
from core.training.pipeline import TrainingResult, add_task, task_name
from core.training.split import with_known_split

_MOST_LISTED = 200


@dataclass(frozen=True, eq=False)
class TaskProposal:
    """The classes on offer. `dataset` is None if this column is of no use; another may be."""

    dataset: Dataset | None
    report: str
    columns: Sequence[str] = ()
    column: int = 0
    heading: str | None = None

    @property
    def counts(self) -> dict[str, int]:
        return self.dataset.counts if self.dataset else {}

    def name(self, classes: Sequence[str]) -> str:
        return self.heading or task_name(classes)

    def narrowed(self, classes: Sequence[str]) -> Dataset:
        assert self.dataset is not None
        samples = tuple(sample for sample in self.dataset.samples if sample.label in classes)
        return replace(self.dataset, classes=tuple(classes), samples=samples)


def propose_task(
    folder: Path, table: Path | None, heading: str | None, encoding: str | None = None
) -> TaskProposal:
    if table is None:
        dataset = scan_dataset(folder)
        return TaskProposal(
            dataset, _report(dataset, [f"{s.path}: {s.reason}" for s in dataset.skipped])
        )
    found = read_labels(table, folder, encoding)
    columns = list(found.columns)
    heading = heading or found.usual_column or columns[0]
    try:
        labels = found.labels(heading)
    except LabelsError as error:
        return TaskProposal(None, str(error), columns, columns.index(heading))
    left_out = [str(problem) for problem in labels.problems]
    if labels.unlabelled:
        left_out.append(f"{counted(labels.unlabelled, 'picture')} with no label")
    report = _report(labels.dataset, left_out)
    return TaskProposal(labels.dataset, report, columns, columns.index(heading), labels.task_name)


def learn_task(
    model: Model,
    dataset: Dataset,
    name: str | None,
    options: TrainingOptions | None,
    progress: OnProgress,
) -> tuple[TrainingResult, bool]:
    """Add a task on the split that the model knows, and say whether it knew any picture."""
    split = with_known_split(dataset, model, options, progress)
    return add_task(model, split, None, name, options, progress), split is not dataset


def _report(dataset: Dataset, left_out: list[str]) -> str:
    pictures, classes = counted(len(dataset.samples), "picture"), len(dataset.classes)
    lines = [f"{pictures} in {classes:,} classes." + " Left out:" * bool(left_out)]
    more = [f"and {len(left_out) - _MOST_LISTED:,} more"] * (len(left_out) > _MOST_LISTED)
    return "\n".join([*dataset.notes, *lines, *left_out[:_MOST_LISTED], *more])
