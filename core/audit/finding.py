"""Find: each picture's answer, its mask, and where its evidence lies."""

from collections.abc import Sequence
from dataclasses import replace

from core.arrays import Bytes
from core.audit.pasting import in_colour, to_jpeg
from core.audit.regions import PackedMask, weigh, with_rim
from core.audit.values import Case, MaskSources
from core.datasets import Sample, fingerprint, group_duplicates
from core.errors import MaskError, PictureError
from core.images import Picture, open_picture, thumbnail
from core.masks import find_mask
from core.model import Model
from core.progress import OnProgress, tracked
from core.workers import map_in_workers

NO_MASK = "It has no mask; draw its outline, or give a folder of masks."
_THUMBNAIL = 160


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
        picture = open_picture(sample.path, model.config.image_size)
    except PictureError as error:
        return Case(sample, reason=str(error), failed=True), None
    case = Case(
        sample,
        picture.content_hash,
        seen=model.trained_on(picture.content_hash, task),
        family=picture.content_hash,
        thumbnail=to_jpeg(in_colour(thumbnail(picture, _THUMBNAIL))),
    )
    return _explained(_masked(case, picture, masks), picture, model, task), fingerprint(
        picture.image
    )


def explain_again(case: Case, model: Model, task: str) -> Case:
    """The same picture and mask, before another model."""
    try:
        return _explained(replace(case, exchanges=()), reopen(case, model), model, task)
    except PictureError as error:
        return lost(case, error)


def reopen(case: Case, model: Model) -> Picture:
    """Raises `PictureError` if the file has gone or is no longer the one that was audited."""
    picture = open_picture(case.sample.path, model.config.image_size)
    if picture.content_hash != case.content_hash:
        raise PictureError(case.sample.path, "has changed since it was audited; audit again")
    return picture


def lost(case: Case, error: PictureError) -> Case:
    return Case(case.sample, seen=case.seen, reason=str(error), failed=True)


def _masked(case: Case, picture: Picture, masks: MaskSources) -> Case:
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
    pixels = mask.at_size(len(picture.image))
    if not pixels.any():
        return replace(case, reason="Its object is too small for the network to see.")
    share = float(1 - with_rim(pixels).mean())
    return replace(
        case, mask=PackedMask.of(pixels), mask_source=mask.source, background_share=share
    )


def _explained(case: Case, picture: Picture, model: Model, task: str) -> Case:
    why = model.explain(picture.image, "paper", task)
    evidence = weigh(why, case.mask.pixels) if case.mask else None
    return replace(case, verdict=why.verdict, score=why.score, evidence=evidence)
