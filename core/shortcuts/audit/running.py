"""Running an audit, and revising it when its donors, masks or labels change."""

from collections.abc import Collection
from dataclasses import replace
from functools import partial

from core.base.errors import PathLike, UsageError
from core.base.progress import OnProgress, ignore_progress, tracked
from core.base.workers import map_in_workers
from core.data.datasets import Dataset, Sample
from core.data.label_edits import LabelEdits, edits_of
from core.data.notebook import Notebook
from core.imaging.identity import Identity, found_in, keyed
from core.imaging.outline import Outline
from core.masks.automatic.outliner import Outliner
from core.masks.search import MaskPlan
from core.model.matching import Matches
from core.model.model import Model
from core.shortcuts.audit.cases import Audit, Case
from core.shortcuts.audit.exchanges import revised
from core.shortcuts.audit.inspection import NO_MASK, explain_again, find_case, find_cases
from core.shortcuts.findings import Shortcuts
from core.shortcuts.reading import read_folder
from core.shortcuts.study import MaskSources, Study


def run_audit(
    folder: PathLike | Dataset,
    model: Model,
    *,
    task: str | None = None,
    masks: PathLike | MaskPlan | None = None,
    notebook: Notebook | None = None,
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
    pictures that it labelled. `rejected` names, by their paths within `folder`, the pictures that
    may not lend their backgrounds.

    Masks come from outlines drawn in `notebook`, from `masks` (a folder or an annotation file; by
    default the data set's own), or from Caltech101. `find_mask` tells of `mask_background`, which
    masks with two plausible readings need.
    `auto_masks` outlines the pictures that have no mask, and heeds the reviews in `notebook`.
    With `refine_boxes`, it also finds the objects within an annotation's boxes.
    `matches` gives the classes that count as right for a folder, where its name does not say.
    `edits` relabel and exclude pictures, and are by default those in `notebook`.
    """
    found = read_folder(
        folder,
        model,
        task=task,
        masks=masks,
        notebook=notebook,
        seed=seed,
        progress=progress,
        auto_masks=auto_masks,
        refine_boxes=refine_boxes,
        matches=matches,
        mask_background=mask_background,
        edits=edits,
    )
    return audit_of(found, progress, rejected)


def audit_of(found: Shortcuts, progress: OnProgress, rejected: Collection[str] = ()) -> Audit:
    """A verdict for each picture of a search: the detail of a finding about backgrounds."""
    if unknown := set(rejected) - {sample.name for sample in found.samples}:
        raise UsageError(
            f"there is no picture {min(unknown)!r} to reject; give its path within the folder, "
            f"such as {found.samples[0].name!r}"
        )
    cases = find_cases(found, found.samples, progress)
    return revised(found.recast(Audit, cases=cases, rejected=frozenset(rejected)), progress)


def edits_changed(audit: Audit, edits: LabelEdits) -> bool:
    """Whether these label edits call for a new audit, as others do not concern its pictures."""
    return audit.edits != edits_of([*audit.edits, *audit.cases, *audit.task.split], edits)


def with_edits(
    audit: Audit, folder: Dataset, corrections: Matches, edits: LabelEdits, progress: OnProgress
) -> Audit:
    """The audit under other label edits. Only what a new label changes is computed again."""
    reading = partial(read_folder, folder, audit.model, task=audit.task_name, progress=progress)
    read = reading(masks=audit.masks.plan, matches=corrections, edits=edits)
    masks = replace(audit.masks, plan=read.masks.plan)
    old = {case.sample.path: case for case in audit.cases}
    if read.matches != audit.matches or any(each.path not in old for each in read.samples):
        # A picture that comes back may be another's copy, and a new class any picture's rival.
        known = audit.cases if read.matches == audit.matches else ()
        cases = find_cases(replace(read, masks=masks), read.samples, progress, known)
    else:
        cases = tuple(_relabelled(old[each.path], each, audit) for each in read.samples)
    reread = {"matches": read.matches, "notes": read.notes, "edits": read.edits}
    return revised(audit, progress, cases=cases, masks=masks, **reread)


def _relabelled(case: Case, sample: Sample, audit: Audit) -> Case:
    new = replace(case, sample=sample)
    return explain_again(new, audit) if case.verdict and sample != case.sample else new


def reject_donors(
    audit: Audit, names: Collection[str], progress: OnProgress = ignore_progress
) -> Audit:
    """The audit with exactly these donors rejected. Only exchanges that change are computed."""
    return revised(audit, progress, rejected=frozenset(audit.case(name).name for name in names))


def with_outline(
    audit: Audit, name: str, outline: Outline | None, progress: OnProgress = ignore_progress
) -> Audit:
    """The audit with an outline drawn on one picture, or with None its drawn outline removed."""
    identity = Identity.of(audit.case(name))
    outlines = {key: each for key, each in audit.masks.outlines.items() if key not in identity}
    outlines |= keyed([(identity, outline)] if outline else [])
    return with_masks(audit, replace(audit.masks, outlines=outlines), progress)


def with_masks(audit: Audit, masks: MaskSources, progress: OnProgress = ignore_progress) -> Audit:
    """The audit with other outlines or reviews. Only what they change is computed again."""
    stale = [case.sample for case in stale_cases(audit, masks)]
    results = map_in_workers(find_case, stale, audit.recast(Study, masks=masks), batch=2)
    fresh = {c.name: c for c, _ in tracked(results, "Outlining the objects", len(stale), progress)}
    cases = (replace(fresh.get(c.name, c), seen=c.seen, family=c.family) for c in audit.cases)
    return revised(audit, progress, masks=masks, cases=tuple(cases))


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
