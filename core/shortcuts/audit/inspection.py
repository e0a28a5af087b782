"""An audit's first stage: each picture's answer, its mask, and where its evidence lies."""

from collections.abc import Sequence
from dataclasses import replace

from core.base.arrays import Bytes
from core.base.errors import MaskError, PictureError
from core.base.progress import OnProgress, tracked
from core.base.workers import map_in_workers
from core.data.datasets import Sample
from core.data.duplicates import fingerprint, group_duplicates
from core.imaging.identity import found_in, same_picture
from core.imaging.input_spec import InputSpec
from core.imaging.pictures import Picture, in_colour, open_picture, thumbnail, to_jpeg
from core.masks.search import find_mask
from core.model.explanation import Explanation, explain
from core.model.matching import best_of, by_folder
from core.model.model import Model
from core.shortcuts.audit.cases import Case, MaskKind
from core.shortcuts.audit.regions import PackedMask, weigh, with_rim
from core.shortcuts.study import MaskSources, Study

NO_MASK = "It has no mask; have it outlined automatically, draw its outline, or give masks."
_THUMBNAIL = 160


def find_cases(
    study: Study, samples: Sequence[Sample], progress: OnProgress, known: Sequence[Case] = ()
) -> tuple[Case, ...]:
    """A case for each sample. A bad file costs only its own case.

    The pictures of `known` cases are only read, to find their copies, and not explained again.
    """
    earlier = {case.sample: case for case in known if case.verdict}
    work = [earlier.get(sample, sample) for sample in samples]
    results = map_in_workers(find_case, work, study.recast(Study))
    found = list(tracked(results, "Explaining the pictures", len(samples), progress))
    cases = {case.name: case for case, _ in found}
    marks = [mark for _, mark in found if mark is not None]
    readable = [case for case, mark in found if mark is not None]
    for group in group_duplicates(marks, [case.pixel_hash for case in readable], progress):
        copies = [readable[each] for each in group]
        seen, family = any(each.seen for each in copies), copies[0].family
        cases |= {each.name: replace(each, seen=seen, family=family) for each in copies}
    return tuple(cases.values())


def find_case(given: Sample | Case, study: Study) -> tuple[Case, Bytes | None]:
    """A picture's case, and its fingerprint if it can be read."""
    sample = given.sample if isinstance(given, Case) else given
    spec = study.model.network.input
    try:
        picture = open_picture(sample.path, spec)
    except PictureError as error:
        return failed_case(Case(sample), error), None
    case = Case(
        sample,
        picture.content_hash,
        seen=study.model.trained_on(picture, study.task_name, sample.part),
        family=picture.content_hash,
        thumbnail=to_jpeg(in_colour(thumbnail(picture, _THUMBNAIL))),
        matches=study.matches,
        pixel_hash=picture.pixel_hash,
    )
    if isinstance(given, Case) and given.content_hash == case.content_hash:
        return replace(given, seen=case.seen, family=case.family), fingerprint(picture.image)
    case = with_mask(case, picture, study.masks, spec)
    return _explained(case, picture, study), fingerprint(picture.image)


def explain_again(case: Case, study: Study) -> Case:
    """The same picture and mask, before another model or under another label."""
    try:
        return _explained(case, reopen(case, study.model), study)
    except PictureError as error:
        return failed_case(case, error)


def reopen(case: Case, model: Model) -> Picture:
    """Raises `PictureError` if the file has gone or is no longer the one that was audited."""
    picture = open_picture(case.sample.path, model.network.input)
    if not same_picture(picture, case):
        raise PictureError(case.sample.path, "has changed since it was audited; audit again")
    return picture


def failed_case(case: Case, error: PictureError) -> Case:
    return Case(case.sample, seen=case.seen, reason=str(error), failed=True)


def with_mask(case: Case, picture: Picture, masks: MaskSources, spec: InputSpec) -> Case:
    outline = found_in(masks.outlines, picture)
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


def _explained(case: Case, picture: Picture, study: Study) -> Case:
    why = explanation_of(case, picture, study)
    verdict = by_folder(why.verdict, case.matches) if case.matches else why.verdict
    evidence = weigh(why, case.mask.pixels) if case.mask and why.network.layers else None
    return replace(case, verdict=verdict, score=why.score, evidence=evidence)


def explanation_of(case: Case, picture: Picture, study: Study) -> Explanation:
    """With matches: of the answer against its best rival or, if it is wrong, against the truth."""
    why = study.model.explain(picture.image, task=study.task_name)
    if why.task.multi_label:
        label = best_of(case.matches.get(case.sample.label, [case.sample.label]), why.verdict)
        return explain(why.run, why.task.about(label), why.rule)
    if not case.matches or len(why.task.classes) == 2:
        return why
    right = case.matches[case.sample.label]
    others = [name for name in why.task.classes if (name in right) != (why.label in right)]
    pair = (why.label, best_of(others, why.verdict)) if others else why.classes
    return why if pair == why.classes else explain(why.run, why.task, why.rule, pair)
