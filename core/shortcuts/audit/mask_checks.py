"""An audit's masks: finding them before it starts, a few to look at, and what was odd in them."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from itertools import chain
from pathlib import Path

from core.base.arrays import Bytes
from core.base.errors import FileError, MaskError, PathLike
from core.base.progress import OnProgress, tracked
from core.base.text import counted
from core.data.datasets import Dataset, Sample, interleaved
from core.data.notebook import Notebook
from core.imaging.pictures import open_picture, thumbnail
from core.masks.automatic.masking import AutomaticMasks
from core.masks.automatic.outliner import Outliner
from core.masks.mask import Mask, resized
from core.masks.search import MaskPlan, find_mask, plan_masks
from core.shortcuts.audit.cases import Audit, MaskSources

_PREVIEW_SIDE = 480
_MOST_NOTES = 6


@dataclass(frozen=True, eq=False)
class MaskPreview:
    """A picture as RGBA, and its mask at the same size. `problem` says why either is missing."""

    name: str
    picture: Bytes | None = field(default=None, repr=False)
    mask: Mask | None = None
    problem: str = ""


def mask_sources(
    dataset: Dataset,
    masks: PathLike | MaskPlan | None,
    background: str | None,
    notebook: Notebook | None,
    outliner: Outliner | None,
    refine_boxes: bool,
    progress: OnProgress,
) -> MaskSources:
    """Drawn outlines, `masks` or else the data set's own, and the `outliner` for the rest."""
    plan = masks_for(dataset, masks, background, progress)
    outlines, reviews = (notebook.outlines(), notebook.reviews()) if notebook else ({}, {})
    automatic = AutomaticMasks(outliner, reviews, refine_boxes) if outliner else None
    given = None if masks is None or isinstance(masks, MaskPlan) else Path(masks)
    return MaskSources(given or (plan.source if plan else None), outlines, automatic, plan)


def masks_for(
    dataset: Dataset,
    masks: PathLike | MaskPlan | None,
    background: str | None,
    progress: OnProgress,
) -> MaskPlan | None:
    """The plan for `masks`, or else for any that the data set has itself."""
    if isinstance(masks, MaskPlan):
        return _covering(masks, masks.source, dataset.samples, progress)
    if masks is not None:
        return plan_masks(masks, dataset.samples, background, progress)
    try:
        plan = dataset.masks and plan_masks(dataset.masks, dataset.samples, background, progress)
    except MaskError:  # Nobody said that these are masks.
        return None
    return plan if plan and not plan.nothing_found else None


def planned(masks: MaskSources, samples: Sequence[Sample], progress: OnProgress) -> MaskSources:
    """With a plan for `samples`, which may be further ones. Raises `AmbiguousMasksError`."""
    if masks.folder is None:
        return masks
    plan = _covering(masks.plan, masks.folder, samples, progress)
    plan.check_settled()
    return replace(masks, plan=plan)


def input_notes(audit: Audit) -> list[str]:
    """How its pictures and masks were read, and what was odd in the masks."""
    return [*audit.notes, *tallied_notes((case.name, case.mask_notes) for case in audit.cases)]


def preview_masks(
    plan: MaskPlan, samples: Sequence[Sample], count: int, progress: OnProgress
) -> list[MaskPreview]:
    """Of the pictures that have a mask, some from all over each class."""
    classes = defaultdict[str, list[Sample]](list)
    for sample in samples:
        if plan.places.get(sample.path):
            classes[sample.label].append(sample)
    each = -(-count // max(len(classes), 1))
    spread = (members[:: max(len(members) // each, 1)] for members in classes.values())
    chosen = interleaved(chain.from_iterable(spread), count)
    chosen.sort(key=lambda sample: list(classes).index(sample.label))
    return [
        _preview(x, plan) for x in tracked(chosen, "Reading a few masks", len(chosen), progress)
    ]


def tallied_notes(notes: Iterable[tuple[str, Sequence[str]]]) -> list[str]:
    """A sentence for each of the commonest notes, from each picture's name and notes."""
    having = defaultdict[str, list[str]](list)
    for name, own in notes:
        for note in own:
            having[note].append(name)
    ranked = sorted(having.items(), key=lambda pair: -len(pair[1]))
    lines = [
        f"{note} ({names[0]}{f' and {len(names) - 1:,} more' * (len(names) > 1)})."
        for note, names in ranked[:_MOST_NOTES]
    ]
    if rest := {name for _, names in ranked[_MOST_NOTES:] for name in names}:
        lines.append(f"There are other notes on {counted(len(rest), 'mask')}.")
    return lines


def _covering(
    plan: MaskPlan | None, source: Path, samples: Sequence[Sample], progress: OnProgress
) -> MaskPlan:
    if plan and all(sample.path in plan.places for sample in samples):
        return replace(plan, places={sample.path: plan.places[sample.path] for sample in samples})
    return plan_masks(source, samples, plan.chosen.text if plan and plan.chosen else None, progress)


def _preview(sample: Sample, plan: MaskPlan) -> MaskPreview:
    small = None
    try:
        picture = open_picture(sample.path)
        small = thumbnail(picture, _PREVIEW_SIDE)
        mask = find_mask(picture, label=sample.label, masks_folder=plan)
    except FileError as error:
        return MaskPreview(sample.name, small, problem=str(error))
    if mask is None:
        return MaskPreview(sample.name, small, problem="No object is annotated")
    pixels = resized(mask.pixels, small.shape[1], len(small))
    return MaskPreview(sample.name, small, Mask(pixels, mask.source, mask.notes, mask.boxes))
