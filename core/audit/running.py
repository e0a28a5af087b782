"""Auditing a folder, and revising the audit."""

import os
from collections.abc import Collection
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

from core.audit.finding import explain_again, find_cases, inspect
from core.audit.proving import prove
from core.audit.values import Audit, Case, MaskSources
from core.datasets import Dataset, Sample, list_pictures, scan_dataset
from core.errors import DatasetError, MaskError, PathLike, UsageError
from core.files import content_hash
from core.masks import Outline
from core.model import Model
from core.progress import OnProgress, ignore_progress, tracked
from core.task import Task
from core.workers import call_in_worker, map_in_workers

if TYPE_CHECKING:
    from core.notebook import Notebook


def run_audit(
    folder: PathLike | Dataset,
    model: Model,
    *,
    task: str | None = None,
    masks: PathLike | None = None,
    notebook: "Notebook | None" = None,
    seed: int = 0,
    rejected: Collection[str] = (),
    progress: OnProgress = ignore_progress,
) -> Audit:
    """Find and prove which right answers rest on the background.

    Of `folder`, the class folders that the task knows are read; for a task from a CSV, the
    pictures that it labelled. Masks come from outlines drawn in `notebook`, from the
    folder `masks`, or from Caltech101. `rejected` names, by their paths within `folder`, the
    pictures that may not lend their backgrounds.
    """
    chosen = model.task(task)
    dataset = _known_classes(folder, chosen, progress)
    if unknown := sorted(set(rejected) - {sample.name for sample in dataset.samples}):
        raise UsageError(
            f"there is no picture {unknown[0]!r} to reject; give its path within the folder, "
            f"such as {dataset.samples[0].name!r}"
        )
    sources = _mask_sources(masks, notebook)
    cases = find_cases(dataset.samples, model, chosen.name, sources, progress)
    found = Audit(model, chosen.name, dataset.root, seed, sources, cases, frozenset(rejected))
    return prove(replace(found, skipped=dataset.skipped), progress)


def reject_donors(
    audit: Audit, names: Collection[str], progress: OnProgress = ignore_progress
) -> Audit:
    """The audit with exactly these donors rejected. Only exchanges that change are computed."""
    rejected = frozenset(audit.case(name).name for name in names)
    return prove(replace(audit, rejected=rejected), progress)


def with_outline(
    audit: Audit, name: str, outline: Outline | None, progress: OnProgress = ignore_progress
) -> Audit:
    """The audit with an outline drawn on one picture, or with None its drawn outline removed."""
    digest = audit.case(name).content_hash
    outlines = {key: each for key, each in audit.masks.outlines.items() if key != digest}
    masks = replace(audit.masks, outlines=outlines | ({digest: outline} if outline else {}))
    changed = {case.name for case in audit.cases if case.content_hash == digest}

    def revised(case: Case) -> Case:
        if case.name not in changed:
            kept = tuple(each for each in case.exchanges if each.donor not in changed)
            return replace(case, exchanges=kept)
        new, _ = call_in_worker(inspect, case.sample, audit.model, audit.task_name, masks)
        return replace(new, seen=case.seen, family=case.family)

    cases = tuple(map(revised, audit.cases))
    backgrounds = {key: each for key, each in audit.backgrounds.items() if key not in changed}
    return prove(replace(audit, masks=masks, cases=cases, backgrounds=backgrounds), progress)


def audit_unseen_again(audit: Audit, model: Model, progress: OnProgress) -> Audit:
    """The unseen pictures, with the same masks and seed, before another model."""
    unseen = [case for case in audit.cases if not case.seen and case.verdict]
    results = map_in_workers(explain_again, unseen, model, audit.task_name)
    cases = tuple(tracked(results, "Auditing the mended model", len(unseen), progress))
    rejected = audit.rejected & {case.name for case in cases}
    return prove(replace(audit, model=model, cases=cases, rejected=rejected), progress)


def _known_classes(folder: PathLike | Dataset, task: Task, progress: OnProgress) -> Dataset:
    if not isinstance(folder, Dataset):
        folder = scan_dataset(folder, least_classes=0)
    from_csv = not all(entry.label in entry.name.split("/") for entry in task.split)
    if from_csv and not set(task.classes) & set(folder.classes):
        folder = _as_recorded(folder.root, task, progress)
    classes = tuple(label for label in task.classes if label in folder.classes)
    if not classes:
        raise DatasetError(
            folder.root,
            f"has no folder of pictures for any of the model's classes ({', '.join(task.classes)});"
            " choose the folder that holds those folders, or another model",
        )
    samples = tuple(sample for label in classes for sample in folder.of_class(label))
    return replace(folder, classes=classes, samples=samples)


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


def _mask_sources(masks: PathLike | None, notebook: "Notebook | None") -> MaskSources:
    if masks is not None and not os.path.isdir(masks):  # noqa: PTH112 (never raises)
        raise MaskError(masks, "is not a folder of masks: there is no such folder")
    entries = notebook.entries() if notebook else {}
    outlines = {digest: entry.outline for digest, entry in entries.items() if entry.outline}
    return MaskSources(None if masks is None else Path(masks), outlines)
