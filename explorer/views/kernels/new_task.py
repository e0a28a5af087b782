"""Reading a further task's classes, and training it. No Qt: this runs off the window's thread."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from core.datasets import Dataset, scan_dataset
from core.importance.same_split import with_known_split
from core.labels_csv import LabelsError, read_labels
from core.model import Model
from core.phrases import counted, percent
from core.progress import OnProgress
from core.training.pipeline import add_task, task_name
from core.training.result import TrainingResult

_MOST_LISTED = 200


@dataclass(frozen=True, eq=False)
class Proposal:
    """`dataset` is None if the chosen column is of no use, though another may be."""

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


def propose(folder: Path, table: Path | None, heading: str | None) -> Proposal:
    if table is None:
        dataset = scan_dataset(folder)
        return Proposal(
            dataset, _report(dataset, [f"{s.path}: {s.reason}" for s in dataset.skipped])
        )
    found = read_labels(table, folder)
    columns = list(found.columns)
    heading = heading or found.usual_column or columns[0]
    try:
        labels = found.labels(heading)
    except LabelsError as error:
        return Proposal(None, str(error), columns, columns.index(heading))
    left_out = [str(problem) for problem in labels.problems]
    if labels.unlabelled:
        left_out.append(f"{counted(labels.unlabelled, 'picture')} with no label")
    report = _report(labels.dataset, left_out)
    return Proposal(labels.dataset, report, columns, columns.index(heading), labels.task_name)


def learn(model: Model, dataset: Dataset, name: str, progress: OnProgress) -> TrainingResult:
    dataset = with_known_split(dataset, model, progress=progress)
    return add_task(model, dataset, name=name, progress=progress)


def outcome_words(result: TrainingResult) -> str:
    lines = [f"Added “{result.task.name}”. It is not in a file until you save the model."]
    if result.accuracy is not None and result.chance is not None:
        tested = counted(len(result.outcomes), "held-out picture")
        lines.append(
            f"It gets {percent(result.accuracy)} of {tested} "
            f"right. Always naming the largest class would get {percent(result.chance)}."
        )
    return "\n".join([*lines, *(f"Left out: {failure}" for failure in result.failures)])


def _report(dataset: Dataset, left_out: list[str]) -> str:
    pictures, classes = counted(len(dataset.samples), "picture"), len(dataset.classes)
    lines = [f"{pictures} in {classes:,} classes." + " Left out:" * bool(left_out)]
    more = [f"and {len(left_out) - _MOST_LISTED:,} more"] * (len(left_out) > _MOST_LISTED)
    return "\n".join([*lines, *left_out[:_MOST_LISTED], *more])
