"""Checking masks before the long work: a few to look at, and what was odd in them."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from itertools import chain

from core.base.arrays import Bytes
from core.base.errors import FileError
from core.base.progress import OnProgress, tracked
from core.base.text import counted
from core.data.datasets import Sample, interleaved
from core.imaging.pictures import open_picture, thumbnail
from core.masks.mask import Mask, resized, seems_inverted
from core.masks.search import MaskPlan, find_mask

_PREVIEW_SIDE = 480
_MOST_NOTES = 6


@dataclass(frozen=True, eq=False)
class MaskPreview:
    """A picture as RGBA, and its mask at the same size. `problem` says why either is missing."""

    name: str
    picture: Bytes | None = field(default=None, repr=False)
    mask: Mask | None = None
    problem: str = ""
    inverted: bool = False
    """Whether it seems so at full size, as shrinking may lose a thin edge."""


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
    reading = tracked(chosen, "Reading a few masks", len(chosen), progress)
    return [_preview(sample, plan) for sample in reading]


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
    shrunk = replace(mask, pixels=resized(mask.pixels, small.shape[1], len(small)))
    return MaskPreview(sample.name, small, shrunk, inverted=seems_inverted(mask.pixels))
