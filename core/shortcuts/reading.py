"""Reading a folder for a search or an audit: its pictures, their true classes and their masks."""

from dataclasses import replace
from pathlib import Path

from core.base.errors import DatasetError, MaskError, PathLike, UsageError
from core.base.progress import OnProgress, ignore_progress
from core.data.datasets import GIVEN_SPLIT, Dataset, Sample, list_pictures
from core.data.label_edits import LabelEdits, edits_of
from core.data.notebook import Notebook
from core.data.tables import LabelsError
from core.imaging.identity import Identity, identify_all
from core.masks.automatic.masking import AutomaticMasks
from core.masks.automatic.outliner import Outliner
from core.masks.search import MaskPlan, plan_masks
from core.model.matching import Matches, listed, match_folders, match_notes, without_overlap
from core.model.model import Model
from core.model.task import Task
from core.model.truth import TrueClasses
from core.scanning.layouts import scan_dataset
from core.shortcuts.findings import Shortcuts
from core.shortcuts.study import MaskSources

_TRAIN_IS_SEEN = "The model is taken to have learned from the training part of this data set."


def read_folder(
    folder: PathLike | Dataset,
    model: Model,
    *,
    task: str | None = None,
    masks: PathLike | MaskPlan | None = None,
    notebook: Notebook | None = None,
    seed: int = 0,
    progress: OnProgress = ignore_progress,
    auto_masks: Outliner | None = None,
    refine_boxes: bool = False,
    matches: Matches | None = None,
    mask_background: str | None = None,
    edits: LabelEdits | None = None,
) -> Shortcuts:
    """A search that has not begun. `run_audit` describes the options.

    Raises `DatasetError` if no picture is of one of the task's classes.
    """
    chosen = model.task(task)
    if refine_boxes and not auto_masks:
        raise UsageError("refine_boxes needs auto_masks, such as core.Outliner.load()")
    if edits is None:
        edits = notebook.label_edits() if notebook else {}
    dataset, found = _matched(folder, chosen, matches, progress)
    about_matches = match_notes(found if chosen.split else dataset.classes, found)
    truth = TrueClasses(chosen, matches, edits, dataset.classes)
    overruled = not dataset.labels and _from_table(chosen)  # A table at hand is the later word.
    read = [x for x in dataset.samples if (edits or overruled) and truth.may_hold(x.label)]
    identities = dict(zip(read, identify_all([x.path for x in read], progress), strict=True))
    folders = _true_folders(dataset, identities, truth, overruled, found)
    matches, labels = _labels(found, chosen)
    order = {name: place for place, name in enumerate(labels)}
    kept = sorted(folders, key=lambda sample: order[folders[sample]])

    # A mask is found by the class that its picture was filed under, whatever the true one.
    filed = tuple(replace(each, label=labels.get(each.label, each.label)) for each in kept)
    plan = masks_for(replace(dataset, samples=filed), masks, mask_background, progress)
    outlines, reviews = (notebook.outlines(), notebook.reviews()) if notebook else ({}, {})
    automatic = AutomaticMasks(auto_masks, reviews, refine_boxes) if auto_masks else None
    source = plan.source if plan else None
    sources = MaskSources(source, outlines, automatic, plan).planned(filed, progress)

    # A split is training's concern, unless it leaves pictures out.
    notes = [n for n in dataset.notes if not n.startswith(GIVEN_SPLIT) or "not used" in n]
    notes += [_TRAIN_IS_SEEN] * (dataset.has_given_split and not chosen.split)
    return Shortcuts(
        model,
        chosen.name,
        dataset.root,
        seed,
        tuple(replace(sample, label=labels[folders[sample]]) for sample in kept),
        masks=sources,
        matches=matches,
        match_notes=tuple(about_matches),
        notes=(*notes, *truth.edits.notes, *([sources.plan.sentence] if sources.plan else [])),
        skipped=dataset.skipped,
        edits=edits_of([*identities.values(), *chosen.split], edits),
        labels=dataset.labels,
    )


def masks_for(
    dataset: Dataset,
    masks: PathLike | MaskPlan | None,
    background: str | None,
    progress: OnProgress,
) -> MaskPlan | None:
    """The plan for `masks`, or else for any that the data set has itself."""
    if isinstance(masks, MaskPlan):
        return masks
    if masks is not None:
        return plan_masks(masks, dataset.samples, background, progress)
    try:
        plan = dataset.masks and plan_masks(dataset.masks, dataset.samples, background, progress)
    except MaskError:  # Nobody said that these are masks.
        return None
    return plan if plan and not plan.nothing_found else None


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


def _true_folders(
    dataset: Dataset,
    identities: dict[Sample, Identity],
    truth: TrueClasses,
    overruled: bool,
    found: dict[str, tuple[str, ...]],
) -> dict[Sample, str]:
    """For each picture, the narrowest folder that stands for its classes. New ones join `found`."""
    folders = {sample: sample.label for sample in dataset.samples if sample.label in found}
    for sample, identity in identities.items():
        named = truth.named(sample.label)
        given = truth.given(identity, sample.label) if named and overruled else named
        if not (classes := truth.edits.classes(identity, sample.path, sample.label, given)):
            folders.pop(sample, None)
        elif not set(classes) <= set(named):
            if not any(set(classes) <= set(own) for own in found.values()):
                edit = truth.edits.edit_of(identity, sample.path)
                found[(edit and edit.label) or classes[0]] = tuple(classes)
            holders = (folder for folder, own in found.items() if set(classes) <= set(own))
            folders[sample] = min(holders, key=lambda folder: len(found[folder]))
    if not folders:
        raise DatasetError(dataset.root, "has no picture left: the label edits exclude them all")
    return folders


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
    entries = map(task.recorded, identify_all(paths, progress))
    samples = tuple(
        Sample(path, path.relative_to(root).as_posix(), entry.label)
        for path, entry in zip(paths, entries, strict=True)
        if entry
    )
    return Dataset(root, tuple(dict.fromkeys(sample.label for sample in samples)), samples)
