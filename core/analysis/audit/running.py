"""Running an audit: locate each picture's evidence, then exchange its background."""

import os
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from core.analysis.audit.backgrounds import (
    Background,
    as_bytes,
    exchanged,
    from_jpeg,
    in_colour,
    lift_background,
    paste,
    to_jpeg,
)
from core.analysis.audit.cases import (
    DONORS_PER_SIDE,
    Audit,
    Case,
    Donors,
    Exchange,
    MaskSources,
    shortage,
)
from core.analysis.audit.regions import PackedMask, weigh, with_rim
from core.base.arrays import Bools, Bytes, Floats
from core.base.errors import DatasetError, MaskError, PathLike, PictureError, UsageError
from core.base.files import content_hash
from core.base.progress import OnProgress, ignore_progress, tracked
from core.base.workers import call_in_worker, map_in_workers
from core.data.datasets import Dataset, Sample, list_pictures, scan_dataset
from core.data.duplicates import fingerprint, group_duplicates
from core.data.mask_search import find_mask
from core.imaging.input_spec import InputSpec
from core.imaging.masks import Outline, resized
from core.imaging.pictures import Picture, open_picture, thumbnail
from core.model.explanation import Explanation
from core.model.model import Model
from core.model.task import Task

if TYPE_CHECKING:
    from core.data.notebook import Notebook


NO_MASK = "It has no mask; draw its outline, or give a folder of masks."
_THUMBNAIL = 160

Plan = dict[str, list[Case]]
"""The donors for each picture, by its name."""


def find_cases(
    samples: Sequence[Sample], model: Model, task: str, masks: MaskSources, progress: OnProgress
) -> tuple[Case, ...]:
    """A case for each sample, not yet proven. A bad file costs only its own case."""
    results = map_in_workers(inspect, samples, model, task, masks)
    found = list(tracked(results, "Explaining the pictures", len(samples), progress))
    cases = [case for case, _ in found]
    marks = {index: mark for index, (_, mark) in enumerate(found) if mark is not None}
    readable = list(marks)
    hashes = [cases[index].content_hash for index in readable]
    for group in group_duplicates(list(marks.values()), hashes, progress):
        members = [readable[each] for each in group]
        seen, family = any(cases[each].seen for each in members), cases[members[0]].family
        for each in members:
            cases[each] = replace(cases[each], seen=seen, family=family)
    return tuple(cases)


def inspect(
    sample: Sample, model: Model, task: str, masks: MaskSources
) -> tuple[Case, Bytes | None]:
    """A picture's case, and its fingerprint if it can be read."""
    try:
        picture = open_picture(sample.path, model.network.input)
    except PictureError as error:
        return Case(sample, reason=str(error), failed=True), None
    case = Case(
        sample,
        picture.content_hash,
        seen=model.trained_on(picture.content_hash, task),
        family=picture.content_hash,
        thumbnail=to_jpeg(in_colour(thumbnail(picture, _THUMBNAIL))),
    )
    mark = fingerprint(picture.image)
    return _explained(
        _masked(case, picture, masks, model.network.input), picture, model, task
    ), mark


def explain_again(case: Case, model: Model, task: str) -> Case:
    """The same picture and mask, before another model."""
    try:
        return _explained(replace(case, exchanges=()), reopen(case, model), model, task)
    except PictureError as error:
        return lost(case, error)


def reopen(case: Case, model: Model) -> Picture:
    """Raises `PictureError` if the file has gone or is no longer the one that was audited."""
    picture = open_picture(case.sample.path, model.network.input)
    if picture.content_hash != case.content_hash:
        raise PictureError(case.sample.path, "has changed since it was audited; audit again")
    return picture


def lost(case: Case, error: PictureError) -> Case:
    return Case(case.sample, seen=case.seen, reason=str(error), failed=True)


def _masked(case: Case, picture: Picture, masks: MaskSources, spec: InputSpec) -> Case:
    outline = masks.outlines.get(picture.content_hash)
    try:
        mask = find_mask(
            picture, label=case.sample.label, masks_folder=masks.folder, outline=outline
        )
        if mask is None and case.sample.label not in case.sample.path.parts:  # It is from a CSV.
            mask = find_mask(picture, masks_folder=masks.folder)
    except MaskError as error:
        return replace(case, reason=str(error), failed=True)
    if mask is None:
        return replace(case, reason=NO_MASK)
    pixels = mask.at_size(spec)
    if not pixels.any():
        return replace(case, reason="Its object is too small for the network to see.")
    share = float(1 - with_rim(pixels).mean())
    return replace(
        case, mask=PackedMask.of(pixels), mask_source=mask.source, background_share=share
    )


def _explained(case: Case, picture: Picture, model: Model, task: str) -> Case:
    why = model.explain(picture.image, task=task)
    evidence = weigh(why, case.mask.pixels) if case.mask else None
    return replace(case, verdict=why.verdict, score=why.score, evidence=evidence)


def prove(audit: Audit, progress: OnProgress) -> Audit:
    """Bring every case's exchanges up to date, computing only those that it lacks."""
    audit, plan = with_backgrounds(audit, _plan, progress)
    lacking = {name: _lacking(audit.case(name), donors) for name, donors in plan.items()}
    lacking = {name: donors for name, donors in lacking.items() if donors}
    results = dict(zip(lacking, exchange_features(audit, lacking, progress), strict=True))
    donors = Donors(audit.cases, audit.seed, audit.rejected)

    def proven(case: Case) -> Case:
        if case.mask is None:
            return case
        if case.name not in plan:
            return replace(case, exchanges=(), reason=_shortage(case, donors))
        features = results.get(case.name, ())
        if isinstance(features, PictureError):
            return lost(case, features)
        known = {each.donor: each for each in case.exchanges}
        for donor, row in zip(lacking.get(case.name, ()), features, strict=True):
            known[donor.name] = _exchange(audit, case, donor, row)
        return replace(case, exchanges=tuple(known[d.name] for d in plan[case.name]), reason="")

    return replace(audit, cases=tuple(map(proven, audit.cases)))


def with_backgrounds(
    audit: Audit, planner: Callable[[Audit], Plan], progress: OnProgress
) -> tuple[Audit, Plan]:
    """A plan, and the audit with all of its backgrounds. A donor that has gone is replaced."""
    while True:
        plan = planner(audit)
        wanted = {donor.name: donor for donors in plan.values() for donor in donors}
        new = [donor for name, donor in wanted.items() if name not in audit.backgrounds]
        if not new:
            return audit, plan
        results = map_in_workers(_lift, new, audit.model)
        lifted = tracked(results, "Taking the objects out", len(new), progress)
        backgrounds, gone = dict(audit.backgrounds), {}
        for donor, result in zip(new, lifted, strict=True):
            if isinstance(result, PictureError):
                gone[donor.name] = lost(donor, result)
            else:
                backgrounds[donor.name] = result
        cases = tuple(gone.get(case.name, case) for case in audit.cases)
        audit = replace(audit, cases=cases, backgrounds=backgrounds)


def exchange_features(
    audit: Audit, plan: Mapping[str, Sequence[Case | None]], progress: OnProgress
) -> Iterator[Floats | PictureError]:
    """For each picture, (donor, feature) values. None for a donor leaves the picture as it is."""
    jobs = (
        (audit.case(name), [audit.backgrounds[donor.name] if donor else None for donor in donors])
        for name, donors in plan.items()
    )
    results = map_in_workers(_features, jobs, audit.model, batch=2)
    return tracked(results, "Exchanging backgrounds", len(plan), progress)


def _plan(audit: Audit) -> Plan:
    donors = Donors(audit.cases, audit.seed, audit.rejected)
    chosen = {
        case.name: donors.choose(case, case.sample.label, DONORS_PER_SIDE)
        + donors.choose(case, case.rival, DONORS_PER_SIDE)
        for case in audit.cases
        if case.mask
    }
    return {name: found for name, found in chosen.items() if len(found) == 2 * DONORS_PER_SIDE}


def _shortage(case: Case, donors: Donors) -> str:
    labels = (case.sample.label, case.rival)
    found, label = min((len(donors.choose(case, each, DONORS_PER_SIDE)), each) for each in labels)
    return shortage(label, found, case.seen)


def _lacking(case: Case, donors: list[Case]) -> list[Case]:
    known = {each.donor for each in case.exchanges}
    return [donor for donor in donors if donor.name not in known]


def _exchange(audit: Audit, case: Case, donor: Case, features: Floats) -> Exchange:
    verdict, truth = audit.task.verdict(features), case.sample.label
    margin = verdict.score((truth, case.rival))
    return Exchange(donor.name, donor.sample.label == truth, margin, verdict.label)


def _lift(donor: Case, model: Model) -> Background | PictureError:
    assert donor.mask
    try:
        return lift_background(reopen(donor, model), donor.mask.pixels, model.network.input)
    except PictureError as error:
        return error


def _features(job: tuple[Case, list[Background | None]], model: Model) -> Floats | PictureError:
    case, backgrounds = job
    try:
        image = reopen(case, model).image
    except PictureError as error:
        return error
    images = (
        exchanged(image, case.mask.pixels, each) if each and case.mask else image
        for each in backgrounds
    )
    return np.array([model.features(each) for each in images])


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


@dataclass(frozen=True, eq=False)
class Closeup:
    case: Case
    picture: Picture
    why: Explanation
    """By the default rule, as the evidence was summed."""
    mask: Bools | None
    """The mask that the audit used, stretched back over `picture.rgba`."""
    pasted: dict[Exchange, Bytes]
    """RGB at network size. A grey network saw them in grey."""

    def score(self, exchange: Exchange) -> float:
        """Signed as the map is: positive for its red class."""
        red_is_true = self.why.classes[0] == self.case.sample.label
        return exchange.margin if red_is_true else -exchange.margin


def close_up(audit: Audit, case: Case) -> Closeup:
    """Raises `PictureError` if the picture has gone or changed."""
    picture = reopen(case, audit.model)
    why = audit.model.explain(picture.image, task=audit.task_name)
    if case.mask is None:
        return Closeup(case, picture, why, None, {})
    spec = audit.model.network.input
    mask, (height, width) = case.mask.pixels, picture.rgba.shape[:2]
    colour = in_colour(picture.rgba, spec).astype(np.float32)

    def on_donor(exchange: Exchange) -> Bytes:
        background = from_jpeg(audit.backgrounds[exchange.donor].preview)
        return as_bytes(paste(colour, mask, background.astype(np.float32)))

    pasted = {exchange: on_donor(exchange) for exchange in case.exchanges}
    placed = spec.over_picture(mask.astype(np.float32), picture.size) > 0
    return Closeup(case, picture, why, resized(placed, width, height), pasted)
