"""Section V-B: how many test photos are right because of their background."""

from pathlib import Path
from statistics import fmean

from core.audit import Summary, reject_donors, run_audit, summarise, wording
from core.errors import DatasetError
from core.model import Model
from core.progress import OnProgress
from core.reproduce.material import CLASSES, held_out
from core.reproduce.row import Row
from core.training.options import TrainingOptions
from core.training.pipeline import train

_TITLE = "Background cases (section V-B)"
_PUBLISHED = "5 of 60, by eye"
# Model-labelled as showing other dalmatians outside their outline.
_OTHER_DOGS = {f"dalmatian/image_{number:04}.jpg" for number in (41, 54, 56)}
_FURTHER_SEEDS = (1, 2, 3, 4)
_DONORS = ("all donors", "without donors that show other dogs")


def rows(caltech: Path, model: Model, progress: OnProgress) -> list[Row]:
    """Further splits follow the model's own, which may hold none of those donors out."""
    own = _audits(caltech, model, progress)
    further = [
        _audits(caltech, _trained(caltech, model, seed, progress), progress)
        for seed in _FURTHER_SEEDS
    ]
    photos = held_out(caltech, model)
    redrawn = [
        summarise(run_audit(photos, model, seed=s, progress=progress)) for s in _FURTHER_SEEDS
    ]
    first, gap = own[0], f"{wording.gap(own[0])} ({wording.interval(own[0])})"
    return [
        *(_count(f"Background-driven, {_DONORS[n]}", [own[n]]) for n in (0, 1)),
        *(
            _count(f"The same on {len(further)} more splits, {_DONORS[n]}", [f[n] for f in further])
            for n in (0, 1)
        ),
        _count(f"The first split, with donors drawn by {len(redrawn)} other seeds", redrawn),
        Row(_TITLE, "Flagged by the map", wording.of(first.flagged), first.flagged.share or 0),
        Row(_TITLE, "Background gap", gap, first.gap or 0),
    ]


def _trained(caltech: Path, like: Model, seed: int, progress: OnProgress) -> Model:
    options = TrainingOptions(kernels=like.network.kernel_count, held_out=30, seed=seed)
    return train(caltech, CLASSES, options, progress).model


def _audits(caltech: Path, model: Model, progress: OnProgress) -> tuple[Summary, Summary]:
    audit = run_audit(held_out(caltech, model), model, progress=progress)
    if not summarise(audit).driven.total:
        raise DatasetError(caltech, "has no outlines; keep Caltech101's Annotations beside it")
    names = _OTHER_DOGS & {case.name for case in audit.cases}
    return summarise(audit), summarise(reject_donors(audit, names, progress))


def _count(measure: str, summaries: list[Summary]) -> Row:
    counts = ", ".join(str(each.driven.count) for each in summaries)
    sizes = "/".join(dict.fromkeys(str(each.pictures) for each in summaries))
    rejected = ", ".join(str(each.rejected) for each in summaries)
    note = f" ({rejected} rejected)" if _DONORS[1] in measure else ""
    share = fmean(each.driven.count / each.pictures for each in summaries)
    return Row(_TITLE, measure, f"{counts} of {sizes}{note}", share, _PUBLISHED)
