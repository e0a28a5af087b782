"""Running an audit: locate each picture's evidence, then exchange its background."""

from collections import deque
from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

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
    Audit,
    Case,
    Donors,
    Exchange,
    MaskKind,
    MaskSources,
    shortage,
    typical,
)
from core.analysis.audit.mask_checks import masks_for, planned
from core.analysis.audit.regions import PackedMask, weigh, with_rim
from core.analysis.audit.verdicts import LEAST_DONORS, MOST_DONORS, donors_needed
from core.analysis.outlines.masking import AutomaticMasks, reviews_in
from core.analysis.outlines.outliner import Outliner
from core.base.arrays import Bools, Bytes, Floats
from core.base.errors import DatasetError, MaskError, PathLike, PictureError, UsageError
from core.base.files import content_hash
from core.base.progress import OnProgress, Progress, ignore_progress, tracked
from core.base.workers import map_in_workers
from core.data.datasets import GIVEN_SPLIT, Dataset, Sample, list_pictures
from core.data.duplicates import fingerprint, group_duplicates
from core.data.labels import LabelsError
from core.data.mask_search import MaskPlan, find_mask
from core.data.scanning import scan_dataset
from core.imaging.input_spec import InputSpec
from core.imaging.masks import Outline, resized
from core.imaging.pictures import Picture, open_picture, thumbnail
from core.model.explanation import Explanation, explain
from core.model.matching import (
    Matches,
    best_of,
    by_folder,
    listed,
    match_folders,
    match_notes,
    without_overlap,
)
from core.model.model import Model
from core.model.task import Task

if TYPE_CHECKING:
    from core.data.notebook import Notebook


NO_MASK = "It has no mask; have it outlined automatically, draw its outline, or give masks."
OUTLINING = "Outlining the objects"
EXCHANGING = "Exchanging backgrounds"
_THUMBNAIL = 160

Plan = dict[str, list[Case]]
"""The donors that each picture may use, in order, by its name."""


def find_cases(
    samples: Sequence[Sample],
    model: Model,
    task: str,
    masks: MaskSources,
    progress: OnProgress,
    matches: Matches | None = None,
) -> tuple[Case, ...]:
    """A case for each sample, not yet proven. A bad file costs only its own case."""
    masks = planned(masks, samples, progress)
    results = map_in_workers(inspect, samples, model, task, masks, matches or {})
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
    sample: Sample, model: Model, task: str, masks: MaskSources, matches: Matches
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
        matches=matches,
    )
    case = _masked(case, picture, masks, model.network.input)
    return _explained(case, picture, model, task), fingerprint(picture.image)


def explain_again(case: Case, model: Model, task: str) -> Case:
    """The same picture and mask, before another model."""
    try:
        return _explained(
            replace(case, exchanges=(), spare_exchanges=()), reopen(case, model), model, task
        )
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
        mask = find_mask(picture, label=case.sample.label, masks_folder=masks.plan, outline=outline)
    except MaskError as error:
        return replace(case, reason=str(error), failed=True)
    kind: MaskKind = "drawn" if outline else "file"
    case = replace(case, boxed=bool(mask and mask.boxes))
    if mask and mask.boxes and masks.automatic and masks.automatic.boxes:
        mask, kind = masks.automatic.in_place_of_boxes(picture, mask), "automatic"
    if mask is None and masks.automatic:
        made, proposed = masks.automatic.in_place_of_none(picture)
        case = replace(case, automatic=proposed)
        if isinstance(made, str):
            return replace(case, reason=made)
        mask, kind = made, "automatic"
    if mask is None:
        return replace(case, reason=NO_MASK)
    pixels = mask.at_size(spec)
    if not pixels.any():
        return replace(case, reason="Its object is too small for the network to see.")
    share = float(1 - with_rim(pixels).mean())
    return replace(
        case,
        mask=PackedMask.of(pixels),
        mask_source=mask.source,
        mask_kind=kind,
        mask_notes=mask.notes,
        background_share=share,
    )


def _explained(case: Case, picture: Picture, model: Model, task: str) -> Case:
    why = _explanation(case, picture, model, task)
    verdict = by_folder(why.verdict, case.matches) if case.matches else why.verdict
    evidence = weigh(why, case.mask.pixels) if case.mask and model.network.layers else None
    return replace(case, verdict=verdict, score=why.score, evidence=evidence)


def _explanation(case: Case, picture: Picture, model: Model, task: str) -> Explanation:
    """With matches: of the answer against its best rival or, if it is wrong, against the truth."""
    why = model.explain(picture.image, task=task)
    if not case.matches or len(why.task.classes) == 2:
        return why
    right = case.matches[case.sample.label]
    others = [name for name in why.task.classes if (name in right) != (why.label in right)]
    pair = (why.label, best_of(others, why.verdict)) if others else why.classes
    return why if pair == why.classes else explain(why.activations, why.task, why.rule, pair)


def prove(audit: Audit, progress: OnProgress) -> Audit:
    """Bring every case's exchanges up to date, computing only those that it lacks."""
    audit, plan = with_backgrounds(audit, _plan, progress)
    donors = Donors(audit.cases, audit.seed, audit.rejected)
    cases = {case.name: case for case in audit.cases}
    waiting: deque[_Round] = deque()
    for case in audit.cases:
        if case.name in plan:
            cases[case.name], lacking = _advanced(case, plan[case.name])
            if lacking:
                waiting.append(_Round(case, _grounds(audit, lacking, case)))
        elif case.mask:
            spare, reason = tuple(_known(case).values()), _shortage(case, donors)
            cases[case.name] = replace(case, exchanges=(), spare_exchanges=spare, reason=reason)
    cases |= {case.name: case for case in _run_rounds(audit, plan, waiting, progress)}
    return replace(audit, cases=tuple(cases.values()))


class _Round(NamedTuple):
    """The exchanges that take one picture to the test's next look."""

    case: Case
    grounds: list[tuple[str, bool, Bytes]]
    """Each donor's name, whether it is of the picture's own class, and its background."""
    image: Floats | None = None
    """From the round before, so that a large photo is decoded only once."""


def _run_rounds(
    audit: Audit, plan: Plan, waiting: deque[_Round], progress: OnProgress
) -> Iterator[Case]:
    """Yield each case when its test is over. Short rounds keep memory small and Cancel quick."""
    done, total = 0, len(waiting)
    progress(Progress(EXCHANGING, done, total))
    while waiting:  # The last rounds under way may still call for more.
        rounds = (waiting.popleft() for _ in iter(waiting.__len__, 0))
        for case, image in map_in_workers(_exchange, rounds, audit.model, audit.task_name, batch=1):
            case, lacking = (case, []) if case.failed else _advanced(case, plan[case.name])
            if lacking:
                waiting.appendleft(_Round(case, _grounds(audit, lacking, case), image))
            else:
                done += 1
                yield case
            progress(Progress(EXCHANGING, done, total))


def _advanced(case: Case, donors: list[Case]) -> tuple[Case, list[Case]]:
    """The donors that the test needs next; if none, the case with the exchanges that count."""
    known, truth = _known(case), case.sample.label
    own = [donor.name for donor in donors if donor.sample.label == truth]
    other = [donor.name for donor in donors if donor.sample.label != truth]
    margins = {name: each.margin for name, each in known.items()}
    needed = donors_needed(bool(case.correct), own, other, margins)
    if lacking := set(needed) - known.keys():
        return case, [donor for donor in donors if donor.name in lacking]
    counted = tuple(known.pop(name) for name in needed)
    return replace(case, exchanges=counted, spare_exchanges=tuple(known.values()), reason=""), []


def _known(case: Case) -> dict[str, Exchange]:
    return {each.donor: each for each in (*case.exchanges, *case.spare_exchanges)}


def _grounds(audit: Audit, donors: list[Case], case: Case) -> list[tuple[str, bool, Bytes]]:
    truth = case.sample.label
    return [(d.name, d.sample.label == truth, audit.backgrounds[d.name].image) for d in donors]


def _exchange(job: _Round, model: Model, task: str) -> tuple[Case, Floats | None]:
    """In a worker: the case with the round's exchanges among its spare ones."""
    case, grounds, image = job
    assert case.mask
    try:
        image = reopen(case, model).image if image is None else image
    except PictureError as error:
        return lost(case, error), None
    images, new = exchanged(image, case.mask.pixels, (ground for *_, ground in grounds)), []
    for (donor, own_class, _), each in zip(grounds, images, strict=True):
        new.append(case.exchange(donor, own_class, model.predict(each, task)))
    return replace(case, spare_exchanges=(*case.spare_exchanges, *new)), image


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


def _plan(audit: Audit) -> Plan:
    donors, plan = Donors(audit.cases, audit.seed, audit.rejected), {}
    for case in audit.cases:
        if case.mask:
            own, other = (
                donors.choose(case, c, MOST_DONORS) for c in (case.sample.label, case.rival)
            )
            if min(len(own), len(other)) >= LEAST_DONORS:
                plan[case.name] = own + other
    return plan


def _shortage(case: Case, donors: Donors) -> str:
    labels = (case.sample.label, case.rival)
    found, label = min((len(donors.choose(case, each, LEAST_DONORS)), each) for each in labels)
    return shortage(label, found, case.seen)


def _lift(donor: Case, model: Model) -> Background | PictureError:
    assert donor.mask
    try:
        return lift_background(reopen(donor, model), donor.mask.pixels, model.network.input)
    except PictureError as error:
        return error


def run_audit(
    folder: PathLike | Dataset,
    model: Model,
    *,
    task: str | None = None,
    masks: PathLike | MaskPlan | None = None,
    notebook: "Notebook | None" = None,
    seed: int = 0,
    rejected: Collection[str] = (),
    progress: OnProgress = ignore_progress,
    auto_masks: Outliner | None = None,
    refine_boxes: bool = False,
    matches: Matches | None = None,
    mask_background: str | None = None,
) -> Audit:
    """Find and prove which right answers rest on the background.

    Of `folder`, the class folders that the task knows are read; for a task from a CSV, the
    pictures that it labelled. Masks come from outlines drawn in `notebook`, from `masks` (a folder
    or an annotation file; by default the data set's own), or from Caltech101. `find_mask` tells of
    `mask_background`, which masks with two plausible readings need. `rejected` names, by their
    paths within `folder`, the pictures that may not lend their backgrounds.

    `auto_masks` outlines the pictures that have no mask, and heeds the reviews in `notebook`.
    With `refine_boxes`, it also finds the objects within an annotation's boxes.
    `matches` gives the classes that count as right for a folder, where its name does not say.
    """
    chosen = model.task(task)
    dataset, matches, notes = _known_classes(folder, chosen, matches, progress)
    if unknown := sorted(set(rejected) - {sample.name for sample in dataset.samples}):
        raise UsageError(
            f"there is no picture {unknown[0]!r} to reject; give its path within the folder, "
            f"such as {dataset.samples[0].name!r}"
        )
    sources = _mask_sources(masks, masks_for(dataset, masks, mask_background, progress), notebook)
    if auto_masks:
        automatic = AutomaticMasks(auto_masks, reviews_in(notebook), refine_boxes)
        sources = replace(sources, automatic=automatic)
    elif refine_boxes:
        raise UsageError("refine_boxes needs auto_masks, such as core.Outliner.load()")
    cases = find_cases(dataset.samples, model, chosen.name, sources, progress, matches)
    found = Audit(model, chosen.name, dataset.root, seed, sources, cases, frozenset(rejected))
    read = [note for note in dataset.notes if not note.startswith(GIVEN_SPLIT)]
    read += [sources.plan.sentence] if sources.plan else []
    found = replace(found, matches=matches, match_notes=notes, notes=tuple(read))
    return prove(replace(found, skipped=dataset.skipped), progress)


def reject_donors(
    audit: Audit, names: Collection[str], progress: OnProgress = ignore_progress
) -> Audit:
    """The audit with exactly these donors rejected. Only exchanges that change are computed."""
    rejected = frozenset(audit.case(name).name for name in names)
    return prove(replace(audit, rejected=rejected), progress)


def with_seed(audit: Audit, seed: int, progress: OnProgress = ignore_progress) -> Audit:
    """The audit with donors drawn by another seed. No exchange is computed twice."""
    return prove(replace(audit, seed=seed), progress)


def with_outline(
    audit: Audit, name: str, outline: Outline | None, progress: OnProgress = ignore_progress
) -> Audit:
    """The audit with an outline drawn on one picture, or with None its drawn outline removed."""
    digest = audit.case(name).content_hash
    outlines = {key: each for key, each in audit.masks.outlines.items() if key != digest}
    masks = replace(audit.masks, outlines=outlines | ({digest: outline} if outline else {}))
    return with_masks(audit, masks, progress)


def with_masks(audit: Audit, masks: MaskSources, progress: OnProgress = ignore_progress) -> Audit:
    """The audit with other outlines or reviews. Only what they change is computed again."""
    stale = stale_cases(audit, masks)
    samples = [case.sample for case in stale]
    results = map_in_workers(
        inspect, samples, audit.model, audit.task_name, masks, audit.matches, batch=2
    )
    inspected = tracked(results, OUTLINING, len(stale), progress)
    fresh = {case.name: case for case, _ in inspected}
    changed = {
        old.name
        for old in stale
        if (old.mask, old.content_hash) != (fresh[old.name].mask, fresh[old.name].content_hash)
    }

    def revised(case: Case) -> Case:
        kept = (e for e in _known(case).values() if not changed & {case.name, e.donor})
        new = replace(fresh.get(case.name, case), seen=case.seen, family=case.family)
        return replace(new, exchanges=(), spare_exchanges=tuple(kept))

    cases = tuple(map(revised, audit.cases))
    backgrounds = {key: each for key, each in audit.backgrounds.items() if key not in changed}
    return prove(replace(audit, masks=masks, cases=cases, backgrounds=backgrounds), progress)


def stale_cases(audit: Audit, masks: MaskSources) -> list[Case]:
    """Those whose mask may differ under these outlines and reviews."""

    def basis(case: Case, sources: MaskSources) -> object:
        automatic, digest = sources.automatic, case.content_hash
        if digest in sources.outlines or automatic is None:
            return sources.outlines.get(digest)
        if case.automatic or case.reason == NO_MASK:
            return automatic.outliner, automatic.reviews.get(digest)
        return automatic.outliner if case.boxed and automatic.boxes else None

    return [case for case in audit.cases if basis(case, masks) != basis(case, audit.masks)]


def audit_unseen_again(audit: Audit, model: Model, progress: OnProgress) -> Audit:
    """The unseen pictures, with the same masks and seed, before another model."""
    unseen = [case for case in audit.cases if not case.seen and case.verdict]
    results = map_in_workers(explain_again, unseen, model, audit.task_name)
    cases = tuple(tracked(results, "Auditing the mended model", len(unseen), progress))
    rejected = audit.rejected & {case.name for case in cases}
    return prove(replace(audit, model=model, cases=cases, rejected=rejected), progress)


def _known_classes(
    folder: PathLike | Dataset, task: Task, corrections: Matches | None, progress: OnProgress
) -> tuple[Dataset, Matches, tuple[str, ...]]:
    """The pictures that have a class; the audit's `matches`; and notes on them."""
    if not isinstance(folder, Dataset):
        root = Path(folder)
        try:
            folder = scan_dataset(root, least_classes=0)
        except LabelsError:  # A task from that table needs no choice of column or encoding.
            if not (folder := _as_recorded(root, task, progress)).samples:
                raise
    from_csv = not all(entry.label in entry.name.split("/") for entry in task.split)
    if from_csv and not match_folders(folder.classes, task, corrections):
        folder = replace(_as_recorded(folder.root, task, progress), masks=folder.masks)
    found = match_folders(folder.classes, task, corrections)
    if not found:
        raise DatasetError(
            folder.root,
            "has no folder of pictures for any of the model's classes "
            f"({listed(task.classes, 8)}); choose the folder that holds those folders, match its "
            "folders to classes, or choose another model",
        )
    by_class = bool(task.split) and all(len(classes) == 1 for classes in found.values())
    matches = {} if by_class else without_overlap(found)
    owners = {label: name for name, classes in matches.items() for label in classes}
    # A folder whose classes all went to others, as those of a namesake do, joins the first of them.
    labels = {
        name: name if name in matches else owners.get(classes[0], classes[0])
        for name, classes in sorted(found.items(), key=lambda each: task.classes.index(each[1][0]))
    }
    samples = tuple(
        replace(s, label=labels[name]) for name in labels for s in folder.of_class(name)
    )
    notes = match_notes(found if task.split else folder.classes, found)
    classes = tuple(dict.fromkeys(labels.values()))
    return replace(folder, classes=classes, samples=samples), matches, tuple(notes)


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


def _mask_sources(
    masks: PathLike | MaskPlan | None, plan: MaskPlan | None, notebook: "Notebook | None"
) -> MaskSources:
    entries = notebook.entries() if notebook else {}
    outlines = {digest: entry.outline for digest, entry in entries.items() if entry.outline}
    given = None if masks is None or isinstance(masks, MaskPlan) else Path(masks)
    return MaskSources(given or (plan.source if plan else None), outlines, plan=plan)


@dataclass(frozen=True, eq=False)
class Closeup:
    case: Case
    picture: Picture
    why: Explanation
    """By the default rule, as the evidence was summed."""
    mask: Bools | None
    """The mask that the audit used, stretched back over `picture.rgba`."""
    pasted: dict[Exchange, Bytes]
    """The exchanges on show, as RGB at network size. A grey network saw them in grey."""

    def score(self, exchange: Exchange) -> float:
        """Signed as the map is: positive for its red class."""
        truth = self.case.sample.label
        red_is_true = self.why.classes[0] in self.case.matches.get(truth, [truth])
        return exchange.margin if red_is_true else -exchange.margin

    @property
    def sums(self) -> dict[str, float]:
        """The map on each region, and any bias. They total the score, and are signed as it is."""
        if (found := self.case.evidence) is None:
            return {}
        sign = 1 if self.why.label == self.why.classes[0] else -1
        sums = {"Object": found.object, "Rim": found.rim, "Background": found.background}
        bias = {"Bias": self.why.bias} if self.why.bias else {}
        return {name: sign * value for name, value in sums.items()} | bias


def close_up(audit: Audit, case: Case, like: Collection[Exchange] = ()) -> Closeup:
    """With typical exchanges of each side, or else on the donors of `like`, from before mending.

    Raises `PictureError` if the picture has gone or changed.
    """
    picture = reopen(case, audit.model)
    why = _explanation(case, picture, audit.model, audit.task_name)
    if case.mask is None:
        return Closeup(case, picture, why, None, {})
    spec = audit.model.network.input
    mask, (height, width) = case.mask.pixels, picture.rgba.shape[:2]
    colour = in_colour(picture.rgba, spec).astype(np.float32)

    def on_donor(exchange: Exchange) -> Bytes:
        background = from_jpeg(audit.backgrounds[exchange.donor].preview)
        return as_bytes(paste(colour, mask, background.astype(np.float32)))

    shown = [*typical(case.side(True)), *typical(case.side(False))]
    if like:
        known = _known(case)
        lacking = [audit.case(each.donor) for each in like if each.donor not in known]
        job = _Round(case, _grounds(audit, lacking, case), picture.image)
        known = _known(_exchange(job, audit.model, audit.task_name)[0])
        shown = [known[each.donor] for each in like]
    pasted = {exchange: on_donor(exchange) for exchange in shown}
    placed = spec.over_picture(mask.astype(np.float32), picture.size) > 0
    return Closeup(case, picture, why, resized(placed, width, height), pasted)
