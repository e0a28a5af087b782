"""Mend: fit the classifier again, on objects whose backgrounds no longer give their class away."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np

from core.base.arrays import Bytes, Floats
from core.base.errors import DatasetError, PathLike, UsageError
from core.base.files import content_hash
from core.base.hooks import Displayable
from core.base.progress import OnProgress, ignore_progress, tracked
from core.base.text import counted
from core.base.workers import map_in_workers
from core.data.datasets import Sample, list_pictures
from core.model.matching import edited_classes
from core.model.model import Model
from core.model.network import Network
from core.model.task import SplitEntry, Task
from core.shortcuts.audit.backgrounds import exchanged
from core.shortcuts.audit.cases import Audit, Case, Donors
from core.shortcuts.audit.exchanges import EXCHANGING, DonorPlan, run_exchanges, with_backgrounds
from core.shortcuts.audit.inspection import find_cases, reopen
from core.shortcuts.audit.running import audit_unseen_again
from core.training.classifier import LEAST_PER_CLASS, PAPER_C, choose_c, fit_task, hard_margins
from core.training.pipeline import task_name

_OWN_COPIES, _OTHER_COPIES = 1, 2
_MARK = "mended with exchanged backgrounds"


class MissingTrainingPicturesError(DatasetError):
    """Mending needs the pictures that the task was trained on, and some are elsewhere."""


@dataclass(frozen=True, eq=False)
class Mending(Displayable):
    before: Audit
    after: Audit
    """The unseen pictures only."""
    trained_on: int
    exchanged: int
    """How many of the training pictures had a mask and donors; the rest were used as they are."""

    @property
    def new_head(self) -> bool:
        """Whether a classifier over the audited folders took the place of the model's own."""
        return bool(self.before.matches)

    @property
    def model(self) -> Model:
        return self.after.model


def mend(
    audit: Audit,
    training_folder: PathLike | None = None,
    training_masks: PathLike | None = None,
    progress: OnProgress = ignore_progress,
) -> Mending:
    """Keep the network, refit on the task's own training pictures, and audit the unseen ones again.

    Training pictures are known by their content, among the audited ones or anywhere within
    `training_folder`. Raises `MissingTrainingPicturesError` unless all of them are found.

    A task that came with its network has none. It gives way to a new one over the audited folders,
    fitted on the data set's training part or else on half; the rest is audited before and after.
    """
    if audit.matches:
        return _mend_with_new_head(audit, progress)
    training = _training_audit(audit, training_folder, training_masks, progress)
    task, counts = _fit(training, audit.model, _edited_task(audit), progress)
    return _mending(audit, audit, audit.model.with_task(task), task, counts, progress)


def _mend_with_new_head(audit: Audit, progress: OnProgress) -> Mending:
    taught, readable = _training_families(audit), [case for case in audit.cases if case.verdict]
    split = tuple(
        SplitEntry(case.name, case.sample.label, case.content_hash, case.family not in taught)
        for case in readable
    )
    classes, network = tuple(dict.fromkeys(e.label for e in split)), audit.model.network.backbone
    if len(classes) < 2:
        raise UsageError(
            "mending fits a classifier on the audited classes, so it needs two or more"
        )
    blank = np.zeros((len(classes), network.feature_count))
    task = Task(
        task_name(classes), classes, blank, blank[:, 0], 1.0, split, audit.seed, audit.root.name
    )
    model = Model(network, audit.model.feature_origins, (task,))
    training = _among(audit, [replace(c, seen=True) for c in readable if c.family in taught])
    task, counts = _fit(training, model, task, progress)
    before = run_exchanges(_among(audit, [c for c in readable if c.family not in taught]), progress)
    plain = tuple(replace(case, matches={}) for case in before.cases)
    unseen = replace(before, task_name=task.name, cases=plain, matches={}, match_notes=())
    return _mending(before, unseen, model.with_task(task), task, counts, progress)


def has_given_split(audit: Audit) -> bool:
    """Whether a new classifier would be fitted on the data set's own training part."""
    return any(case.sample.part == "test" for case in audit.cases)


def _training_families(audit: Audit) -> set[str]:
    """Without a given split, every other one of each class, so that the masks are shared out."""
    readable = [case for case in audit.cases if case.verdict]
    seen = {case.family for case in readable if case.seen}
    if seen and has_given_split(audit):
        return seen
    order = np.random.default_rng(audit.seed).permutation(len(readable))
    families: dict[str, dict[str, None]] = {}
    for case in sorted((readable[n] for n in order), key=lambda case: case.mask is None):
        families.setdefault(case.sample.label, {})[case.family] = None
    halves = (family for each in families.values() for family in list(each)[::2])
    return {*halves, *seen}


def _among(audit: Audit, cases: list[Case]) -> Audit:
    return replace(audit, cases=tuple(cases), rejected=audit.rejected & {c.name for c in cases})


def _fit(
    training: Audit, model: Model, task: Task, progress: OnProgress
) -> tuple[Task, tuple[int, int]]:
    """The task fitted anew on the model's features; how many pictures; how many were exchanged."""
    training, plan = with_backgrounds(training, _plan, progress)
    _check_exchanges(training, plan, task)
    jobs = (
        (training.case(name), [training.backgrounds[donor.name].image for donor in donors])
        for name, donors in plan.items()
    )
    results = map_in_workers(_features, jobs, model, batch=2)
    blocks = list(tracked(results, EXCHANGING, len(plan), progress))
    labels = [training.case(name).sample.label for name in plan]
    return _refit(model.network, task, blocks, labels, progress), (
        len(plan),
        sum(map(bool, plan.values())),
    )


def _mending(
    before: Audit,
    unseen: Audit,
    model: Model,
    task: Task,
    counts: tuple[int, int],
    progress: OnProgress,
) -> Mending:
    after = audit_unseen_again(unseen, model, progress)
    task = replace(task, held_out_accuracy=_held_out_accuracy(task, after))
    return Mending(before, replace(after, model=model.with_task(task)), *counts)


def missing_training_pictures(audit: Audit) -> list[SplitEntry]:
    """The task's training pictures that are not among the audited ones."""
    present = {case.content_hash for case in audit.cases}
    entries = [] if audit.matches else _training_entries(audit)
    return [entry for entry in entries if entry.content_hash not in present]


def _training_entries(audit: Audit) -> list[SplitEntry]:
    split = _edited_task(audit).split
    held_out = {entry.content_hash for entry in split if entry.held_out}
    return [entry for entry in split if entry.content_hash not in held_out]


def _edited_task(audit: Audit) -> Task:
    """With its pictures relabelled and excluded as the audit's are."""
    task, split = audit.task, []
    audited = {case.content_hash: [case.sample.label] for case in audit.cases}
    for entry in task.split:
        classes: Sequence[str] = [entry.label]
        if edit := audit.edits.get(entry.content_hash):
            edited = edited_classes(edit, entry.label, classes, task)
            classes = audited.get(entry.content_hash, edited)
        split += [replace(entry, label=label) for label in classes[:1]]
    return replace(task, split=tuple(split))


def _training_audit(
    audit: Audit, folder: PathLike | None, masks: PathLike | None, progress: OnProgress
) -> Audit:
    """The training pictures alone, under the names and classes that they were trained with."""
    entries = _training_entries(audit)
    known = {case.content_hash: case for case in audit.cases}
    if missing := missing_training_pictures(audit):
        samples = _locate(missing, len(entries), audit.root, folder, progress)
        sources = replace(audit.masks, folder=Path(masks)) if masks else audit.masks
        found = find_cases(samples, audit.model, audit.task_name, sources, progress)
        known |= {e.content_hash: case for e, case in zip(missing, found, strict=True)}
    cases = tuple(_as_trained(known[entry.content_hash], entry) for entry in entries)
    refused = {audit.case(name).content_hash for name in audit.rejected}
    rejected = frozenset(case.name for case in cases if case.content_hash in refused)
    return replace(audit, cases=cases, rejected=rejected, backgrounds={})


def _as_trained(case: Case, entry: SplitEntry) -> Case:
    return replace(case, sample=Sample(case.sample.path, entry.name, entry.label), seen=True)


def _locate(
    missing: list[SplitEntry], total: int, root: Path, folder: PathLike | None, progress: OnProgress
) -> list[Sample]:
    wanted = {entry.content_hash for entry in missing}
    found: dict[str, Path] = {}
    if folder is not None:
        likely = {Path(folder, entry.name) for entry in missing}
        paths = sorted(list_pictures(folder).paths, key=lambda path: path not in likely)
        for path in tracked(paths, "Looking for the training pictures", len(paths), progress):
            with suppress(OSError):
                found.setdefault(content_hash(path), path)
            if wanted <= found.keys():
                break
    if lacking := [entry for entry in missing if entry.content_hash not in found]:
        raise MissingTrainingPicturesError(
            folder or root,
            f"lacks {len(lacking):,} of the {counted(total, 'picture')} that the model was trained "
            f"on, such as {lacking[0].name}; name the folder that holds them",
        )
    return [Sample(found[entry.content_hash], entry.name, entry.label) for entry in missing]


def _plan(training: Audit) -> DonorPlan:
    donors = Donors(training.cases, training.seed, training.rejected)

    def chosen(case: Case) -> list[Case]:
        others = donors.choose(case, case.rival, _OTHER_COPIES) if case.mask else []
        return others and donors.choose(case, case.sample.label, _OWN_COPIES) + others

    return {case.name: chosen(case) for case in training.cases}


def _check_exchanges(training: Audit, plan: DonorPlan, task: Task) -> None:
    """With one class exchanged and not the other, the edges of pasting would be a new shortcut."""
    labels = [training.case(name).sample.label for name in plan if plan[name]]
    for label in task.classes:
        if labels.count(label) < LEAST_PER_CLASS:
            raise UsageError(
                f"too few training pictures of {label!r} have a mask and a donor "
                f"({labels.count(label)}); give masks for the training pictures of every class, "
                "or draw their outlines"
            )


def _features(job: tuple[Case, list[Bytes]], model: Model) -> Floats:
    """(copy, feature): the picture as it is, and then on each background."""
    case, backgrounds = job
    image = reopen(case, model).image
    copies = exchanged(image, case.mask.pixels, backgrounds) if case.mask else ()
    return np.array([model.features(each) for each in (image, *copies)])


def _refit(
    network: Network, task: Task, blocks: list[Floats], labels: Sequence[str], progress: OnProgress
) -> Task:
    rows = np.concatenate(blocks)
    copies = [len(block) for block in blocks]
    how: dict[str, Any] = {"copies": copies, "bias": task.has_bias, "seed": task.seed}
    # What tells the objects apart may be faint beside the shortcut, and need a harder margin.
    candidates = (PAPER_C, *(hard_margins(rows) if network.soft_margin else ()))
    svm_c = choose_c(task.classes, rows, labels, candidates, progress=progress, **how)
    fitted = fit_task(task.name, task.classes, rows, labels, progress=progress, svm_c=svm_c, **how)
    source = task.source if _MARK in task.source else f"{task.source}; {_MARK}".lstrip("; ")
    return replace(fitted, split=task.split, source=source)


def _held_out_accuracy(task: Task, after: Audit) -> float | None:
    """None unless every held-out picture was there: the old figure would be another model's."""
    answers = {case.content_hash: case.verdict.label for case in after.cases if case.verdict}
    held_out = [entry for entry in task.split if entry.held_out]
    if not held_out or any(entry.content_hash not in answers for entry in held_out):
        return None
    return float(np.mean([answers[entry.content_hash] == entry.label for entry in held_out]))
