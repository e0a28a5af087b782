"""From a folder of pictures to a model, and how it does on pictures that it has not seen."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from itertools import compress

import numpy as np

from core.base.arrays import Bools, Floats, Ints
from core.base.errors import PathLike, PictureError, UsageError
from core.base.hooks import Displayable
from core.base.progress import OnProgress, ignore_progress
from core.base.text import percent
from core.data.datasets import Dataset, Sample, Skipped
from core.data.label_edits import EditedLabels, LabelEdits
from core.data.survey import Survey, survey
from core.families.hmax.imprinting import imprint
from core.model.features import feature_rows
from core.model.model import Model
from core.model.network import Network
from core.model.task import SplitEntry, Task
from core.scanning.layouts import scan_dataset
from core.training.classifier import CANDIDATES, LEAST_PER_CLASS, PAPER_C, SvmProblem, soft_margins
from core.training.label_checks import LabelCheck, check_labels
from core.training.options import TrainingOptions
from core.training.split import check_counts, choose_training, with_known_split


@dataclass(frozen=True)
class Outcome:
    """A held-out picture, and the class that it was given."""

    sample: Sample
    predicted: str


@dataclass(frozen=True)
class EditedPicture:
    """A picture as the data set has it, and the class that an edit gave it: None if excluded."""

    sample: Sample
    label: str | None
    held_out: bool


@dataclass(frozen=True, eq=False)
class TrainingResult(Displayable):
    model: Model
    task: Task
    """The task that was trained; one of the model's."""
    outcomes: tuple[Outcome, ...]
    duplicates: tuple[tuple[str, ...], ...]
    """Groups of copies, by relative name. Each lies on one side of the split."""
    failures: tuple[PictureError, ...]
    skipped: tuple[Skipped, ...]
    options: TrainingOptions = field(default_factory=TrainingOptions)
    svm_c: float = PAPER_C
    training_accuracy: float | None = None
    label_checks: tuple[LabelCheck, ...] = ()
    """Every training picture, the likeliest to have a wrong label first."""
    edited: tuple[EditedPicture, ...] = ()
    unknown_labels: tuple[str, ...] = ()
    """Those that edits gave and that are no class here, so that their pictures were left out."""

    def __repr__(self) -> str:
        right = "none" if self.accuracy is None else f"{percent(self.accuracy)} right of those"
        return f"<TrainingResult: {self.task.name}; {right} held out>"

    @property
    def doubtful_labels(self) -> list[LabelCheck]:
        """The checks of those training pictures that look more like another class."""
        return [each for each in self.label_checks if each.doubtful]

    @property
    def confusion(self) -> Ints:
        """Held-out counts, (true class, predicted class), in the task's order."""
        counts = Counter((each.sample.label, each.predicted) for each in self.outcomes)
        return np.array([[counts[a, b] for b in self.task.classes] for a in self.task.classes])

    @property
    def training_counts(self) -> dict[str, int]:
        return self.task.counts(held_out=False)

    @property
    def accuracy(self) -> float | None:
        """None, like the figures below, when nothing was held out."""
        return self.task.held_out_accuracy

    @property
    def chance(self) -> float | None:
        """The accuracy of always naming the largest class."""
        return int(self.confusion.sum(axis=1).max()) / len(self.outcomes) if self.outcomes else None

    @property
    def balanced_accuracy(self) -> float | None:
        """The mean of the classes' own accuracies, which a large class cannot dominate."""
        right, sizes = self.confusion.diagonal(), self.confusion.sum(axis=1)
        return float((right[sizes > 0] / sizes[sizes > 0]).mean()) if self.outcomes else None


def train(
    folder: PathLike | Dataset,
    classes: Sequence[str] | None = None,
    options: TrainingOptions | None = None,
    progress: OnProgress = ignore_progress,
    *,
    network: Model | None = None,
    edits: LabelEdits | None = None,
) -> TrainingResult:
    """Imprint kernels and fit a classifier on a folder that holds a folder for each class.

    The first class is the red one. Unreadable pictures are left out and listed in the result.
    With `network`, such as an imported model, its last features take the place of new kernels.
    `edits` apply once the split is drawn, so the same pictures are held out as without them.
    """
    dataset, options = as_dataset(folder, classes), options or TrainingOptions()
    body = network.network.backbone if network else None
    return _train(dataset, options, network, body, edits, progress)


def add_task(
    model: Model,
    folder: PathLike | Dataset,
    classes: Sequence[str] | None = None,
    name: str | None = None,
    options: TrainingOptions | None = None,
    progress: OnProgress = ignore_progress,
    *,
    edits: LabelEdits | None = None,
) -> TrainingResult:
    """Fit a further classifier on a model's kernels, which stay as they are.

    A picture that kernels were imprinted from is never held out. `edits` are as for `train`.
    """
    dataset = as_dataset(folder, classes)
    name = name or task_name(dataset.classes)
    if any(task.name == name for task in model.tasks):
        raise UsageError(f"the model already has a task {name!r}; choose another name")
    result = _train(dataset, options or TrainingOptions(), model, model.network, edits, progress)
    task = replace(result.task, name=name)
    return replace(result, model=model.with_task(task), task=task)


def as_dataset(folder: PathLike | Dataset, classes: Sequence[str] | None) -> Dataset:
    if not isinstance(folder, Dataset):
        return scan_dataset(folder, classes)
    if classes is not None and tuple(classes) != folder.classes:
        raise UsageError("a Dataset has its classes already; choose them in scan_dataset")
    return folder


def task_name(classes: Sequence[str]) -> str:
    if len(classes) == 2:
        return " against ".join(classes)
    return ", ".join(classes) if len(classes) <= 4 else f"{len(classes)} classes"


def tuned_problem(
    network: Network,
    classes: Sequence[str],
    versions: Floats,
    labels: Sequence[str],
    options: TrainingOptions,
    progress: OnProgress,
) -> SvmProblem:
    """For (picture, version, feature) values, with the C that suits the network and the options."""
    problem = SvmProblem.of(classes, versions, labels, options.bias, options.seed)
    candidates = soft_margins(problem.features) if network.soft_margin else ()
    return problem.tuned(candidates + (CANDIDATES if options.regularise else (PAPER_C,)), progress)


def _train(
    dataset: Dataset,
    options: TrainingOptions,
    known: Model | None,
    network: Network | None,
    edits: LabelEdits | None,
    progress: OnProgress,
) -> TrainingResult:
    """On the `network` of a `known` model, or else on new kernels.

    Pictures that were lost since the survey join its failures.
    """
    classes, relabelling = dataset.classes, EditedLabels.among(dataset.classes, edits)
    # In sorted class order, so that choosing the red class changes neither split nor kernels.
    read = survey(sorted(dataset.samples, key=lambda sample: sample.label), progress)
    chosen = choose_training(dataset, read, options, known)
    pictures, chosen, edited = _with_edits(read, chosen, classes, relabelling)
    origins = known.feature_origins if known else ()
    if network is None:
        pool, rng = np.flatnonzero(chosen), np.random.default_rng([options.seed, 1])
        network, origins = imprint(options.config, pictures, [pool], options.kernels, rng, progress)

    rows = feature_rows(network, pictures, progress, chosen if options.mirrored else None)
    samples, chosen, held_out = pictures.samples, chosen & rows.kept, ~chosen & rows.kept
    trained = list(compress(samples, chosen))
    labels = [sample.label for sample in trained]
    check_counts(dataset, Counter(labels), dict.fromkeys(classes, LEAST_PER_CLASS))
    problem = tuned_problem(network, classes, rows.versions(chosen), labels, options, progress)
    task = problem.task(task_name(classes), progress)

    answers = [classes[number] for number in task.class_scores(rows.features).argmax(axis=1)]
    right = np.equal(answers, pictures.labels)
    changed = {each.sample.path for each in edited}
    entries = (
        SplitEntry(sample.name, sample.label, digest, not side, pixels, sample.path in changed)
        for sample, (digest, pixels), side in zip(samples, pictures.identities, chosen, strict=True)
    )
    task = replace(
        task,
        split=tuple(compress(entries, rows.kept)),
        source=dataset.root.resolve().name,
        held_out_accuracy=float(right[held_out].mean()) if held_out.any() else None,
        mirrored=options.mirrored,
    )
    return TrainingResult(
        Model(network, origins, (task,)),
        task,
        tuple(compress(map(Outcome, samples, answers), held_out)),
        read.duplicates,
        read.failures + rows.failures,
        dataset.skipped,
        options,
        problem.c,
        float(right[chosen].mean()),
        check_labels(trained, rows.features[chosen], classes, progress),
        edited,
        tuple(relabelling.unknown),
    )


def _with_edits(
    read: Survey, chosen: Bools, classes: Sequence[str], edits: EditedLabels
) -> tuple[Survey, Bools, tuple[EditedPicture, ...]]:
    """The pictures that the edits leave, which of them to train on, and what was edited."""
    found = [
        EditedPicture(s, next(iter(edits.classes(x, s.path, s.label, [s.label])), None), not side)
        for s, x, side in zip(read.samples, read.identities, chosen, strict=True)
    ]
    edited = tuple(each for each in found if each.label != each.sample.label)
    left = Counter(each.label for each in found if not each.held_out)
    for label in classes if edited else ():
        if left[label] < LEAST_PER_CLASS:
            raise UsageError(
                f"the label edits leave too few training pictures of {label!r}: {left[label]}, "
                f"where at least {LEAST_PER_CLASS} are needed; restore some"
            )
    kept = [each.label is not None for each in found]
    samples = tuple(replace(e.sample, label=e.label) for e in found if e.label is not None)
    return Survey(samples, tuple(compress(read.identities, kept)), (), ()), chosen[kept], edited


def learn_task(
    model: Model,
    dataset: Dataset,
    name: str | None,
    options: TrainingOptions | None,
    edits: LabelEdits,
    progress: OnProgress,
) -> tuple[TrainingResult, bool]:
    """Add a task on the split that the model knows, and say whether it knew any picture."""
    split = with_known_split(dataset, model, options, progress)
    return add_task(model, split, None, name, options, progress, edits=edits), split is not dataset
