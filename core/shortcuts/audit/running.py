"""Running an audit, and revising it when its donors, seed, masks or model change."""

from collections.abc import Collection
from dataclasses import replace
from typing import TYPE_CHECKING

from core.base.errors import PathLike, UsageError
from core.base.progress import OnProgress, ignore_progress, tracked
from core.base.workers import map_in_workers
from core.data.datasets import Dataset, Sample
from core.data.label_edits import LabelEdits, edits_of
from core.imaging.identity import Identity, found_in, keyed
from core.imaging.outline import Outline
from core.masks.automatic.outliner import Outliner
from core.masks.search import MaskPlan
from core.model.matching import (
    Matches,
)
from core.model.model import Model
from core.shortcuts.audit.cases import (
    Audit,
    Case,
    MaskSources,
)
from core.shortcuts.audit.exchanges import known_exchanges, run_exchanges
from core.shortcuts.audit.inspection import NO_MASK, explain_again, find_case, find_cases
from core.shortcuts.audit.mask_checks import mask_sources, planned
from core.shortcuts.audit.truth import ground_truth

if TYPE_CHECKING:
    from core.data.notebook import Notebook
OUTLINING = "Outlining the objects"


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
    edits: LabelEdits | None = None,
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
    `edits` relabel and exclude pictures, and are by default those in `notebook`.
    """
    chosen = model.task(task)
    if edits is None:
        edits = notebook.label_edits() if notebook else {}
    truth = ground_truth(folder, chosen, matches, edits, progress)
    dataset = truth.filed
    if unknown := sorted(set(rejected) - {sample.name for sample in dataset.samples}):
        raise UsageError(
            f"there is no picture {unknown[0]!r} to reject; give its path within the folder, "
            f"such as {dataset.samples[0].name!r}"
        )
    if refine_boxes and not auto_masks:
        raise UsageError("refine_boxes needs auto_masks, such as core.Outliner.load()")
    sources = mask_sources(
        dataset, masks, mask_background, notebook, auto_masks, refine_boxes, progress
    )
    cases = find_cases(truth.samples, model, chosen.name, sources, progress, truth.matches)
    found = Audit(
        model,
        chosen.name,
        dataset.root,
        seed,
        sources,
        cases,
        frozenset(rejected),
        skipped=dataset.skipped,
        matches=truth.matches,
        match_notes=truth.match_notes,
        notes=(*truth.notes, *([sources.plan.sentence] if sources.plan else [])),
        edits=truth.edits,
        labels=dataset.labels,
    )
    return run_exchanges(found, progress)


def edits_changed(audit: Audit, edits: LabelEdits) -> bool:
    """Whether these label edits call for a new audit, as others do not concern its pictures."""
    return audit.edits != edits_of([*audit.edits, *audit.cases, *audit.task.split], edits)


def with_edits(
    audit: Audit, folder: Dataset, corrections: Matches, edits: LabelEdits, progress: OnProgress
) -> Audit:
    """The audit under other label edits. Only what a new label changes is computed again."""
    truth, model = ground_truth(folder, audit.task, corrections, edits, progress), audit.model
    old = {case.sample.path: case for case in audit.cases}
    if truth.matches != audit.matches or any(x.path not in old for x in truth.samples):
        # A picture that comes back may be another's copy, and a new class any picture's rival.
        masks = planned(audit.masks, truth.filed.samples, progress)
        cases = find_cases(truth.samples, model, audit.task_name, masks, progress, truth.matches)
    else:
        masks, same = audit.masks, {x.name for x in truth.samples if old[x.path].sample == x}

        def revised(sample: Sample) -> Case:
            case = replace(old[sample.path], sample=sample)
            if sample.name not in same and case.verdict:
                return explain_again(case, model, audit.task_name)
            kept = (each for each in known_exchanges(case).values() if each.donor in same)
            return replace(case, exchanges=(), spare_exchanges=tuple(kept))

        cases = tuple(map(revised, truth.samples))
    names = {case.name for case in cases}
    found = replace(
        audit,
        masks=masks,
        cases=cases,
        rejected=audit.rejected & names,
        backgrounds={name: each for name, each in audit.backgrounds.items() if name in names},
        matches=truth.matches,
        notes=(*truth.notes, *([masks.plan.sentence] if masks.plan else [])),
        edits=truth.edits,
    )
    return run_exchanges(found, progress)


def reject_donors(
    audit: Audit, names: Collection[str], progress: OnProgress = ignore_progress
) -> Audit:
    """The audit with exactly these donors rejected. Only exchanges that change are computed."""
    rejected = frozenset(audit.case(name).name for name in names)
    return run_exchanges(replace(audit, rejected=rejected), progress)


def with_seed(audit: Audit, seed: int, progress: OnProgress = ignore_progress) -> Audit:
    """The audit with donors drawn by another seed. No exchange is computed twice."""
    return run_exchanges(replace(audit, seed=seed), progress)


def with_outline(
    audit: Audit, name: str, outline: Outline | None, progress: OnProgress = ignore_progress
) -> Audit:
    """The audit with an outline drawn on one picture, or with None its drawn outline removed."""
    identity = Identity.of(audit.case(name))
    outlines = {key: each for key, each in audit.masks.outlines.items() if key not in identity}
    masks = replace(
        audit.masks, outlines=outlines | keyed([(identity, outline)] if outline else [])
    )
    return with_masks(audit, masks, progress)


def with_masks(audit: Audit, masks: MaskSources, progress: OnProgress = ignore_progress) -> Audit:
    """The audit with other outlines or reviews. Only what they change is computed again."""
    stale = stale_cases(audit, masks)
    samples = [case.sample for case in stale]
    results = map_in_workers(
        find_case, samples, audit.model, audit.task_name, masks, audit.matches, batch=2
    )
    inspected = tracked(results, OUTLINING, len(stale), progress)
    fresh = {case.name: case for case, _ in inspected}
    changed = {
        old.name
        for old in stale
        if (old.mask, old.content_hash) != (fresh[old.name].mask, fresh[old.name].content_hash)
    }

    def revised(case: Case) -> Case:
        kept = (e for e in known_exchanges(case).values() if not changed & {case.name, e.donor})
        new = replace(fresh.get(case.name, case), seen=case.seen, family=case.family)
        return replace(new, exchanges=(), spare_exchanges=tuple(kept))

    cases = tuple(map(revised, audit.cases))
    backgrounds = {key: each for key, each in audit.backgrounds.items() if key not in changed}
    return run_exchanges(
        replace(audit, masks=masks, cases=cases, backgrounds=backgrounds), progress
    )


def stale_cases(audit: Audit, masks: MaskSources) -> list[Case]:
    """Those whose mask may differ under these outlines and reviews."""

    def basis(case: Case, sources: MaskSources) -> object:
        automatic, drawn = sources.automatic, found_in(sources.outlines, case)
        if drawn or automatic is None:
            return drawn
        if case.automatic or case.reason == NO_MASK:
            return automatic.outliner, found_in(automatic.reviews, case)
        return automatic.outliner if case.boxed and automatic.boxes else None

    return [case for case in audit.cases if basis(case, masks) != basis(case, audit.masks)]


def audit_unseen_again(audit: Audit, model: Model, progress: OnProgress) -> Audit:
    """The unseen pictures, with the same masks and seed, before another model."""
    unseen = [case for case in audit.cases if not case.seen and case.verdict]
    results = map_in_workers(explain_again, unseen, model, audit.task_name)
    cases = tuple(tracked(results, "Auditing the mended model", len(unseen), progress))
    rejected = audit.rejected & {case.name for case in cases}
    return run_exchanges(replace(audit, model=model, cases=cases, rejected=rejected), progress)
