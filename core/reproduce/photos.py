"""Section V-B, on chairs and dalmatians: accuracy, backgrounds, and the two side by side."""

from pathlib import Path
from statistics import fmean

import numpy as np
from PIL import Image

from core.base.arrays import Floats
from core.base.progress import OnProgress, tracked
from core.base.workers import map_in_workers
from core.families.hmax.rules import RULES
from core.imaging.pictures import network_input, open_picture
from core.model.model import Model
from core.reproduce.experiment import CLASSES, Row, held_out, held_out_audit
from core.shortcuts.audit import wording
from core.shortcuts.audit.cases import Summary, summarise
from core.shortcuts.audit.running import reject_donors
from core.training.evaluation import evaluate
from core.training.options import TrainingOptions
from core.training.pipeline import train

_PUBLISHED_ACCURACY = {False: "94% ± 3", True: "93% ± 1.2"}

_TITLE = "Background cases (section V-B)"
_PUBLISHED_BACKGROUND = "5 of 60, by eye"
# Model-labelled as showing other dalmatians outside their outline.
_OTHER_DOGS = {f"dalmatian/image_{number:04}.jpg" for number in (41, 54, 56)}
_FURTHER_SEEDS = (1, 2, 3, 4)
_DONORS = ("all donors", "without donors that show other dogs")

_SIDE, _WIDTH, _HEIGHT = 256, 128, 170


def accuracy_rows(caltech: Path, model: Model, progress: OnProgress) -> list[Row]:
    return [_row(caltech, model, bias, progress) for bias in _PUBLISHED_ACCURACY]


def _row(caltech: Path, model: Model, bias: bool, progress: OnProgress) -> Row:
    options = TrainingOptions(kernels=model.network.feature_count, bias=bias)
    result = evaluate(caltech, CLASSES, options, progress=progress)
    return Row(
        "Accuracy (section V-B)",
        f"{len(result.accuracies)} splits of 30 + 30 a class, {'with' if bias else 'without'} bias",
        f"{result.accuracy_mean:.1%} ± {100 * result.accuracy_std:.1f}",
        result.accuracy_mean,
        _PUBLISHED_ACCURACY[bias],
    )


def background_rows(caltech: Path, model: Model, progress: OnProgress) -> list[Row]:
    """Further splits follow the model's own, which may hold none of those donors out."""
    own = _audits(caltech, model, progress)
    further = [
        _audits(caltech, _trained(caltech, model, seed, progress), progress)
        for seed in _FURTHER_SEEDS
    ]
    first, gap = own[0], wording.gap_with_interval(own[0])
    return [
        *(_count(f"Background-driven, {_DONORS[n]}", [own[n]]) for n in (0, 1)),
        *(
            _count(f"The same on {len(further)} more splits, {_DONORS[n]}", [f[n] for f in further])
            for n in (0, 1)
        ),
        Row(
            _TITLE,
            "All verdicts",
            wording.headline(first),
            first.outcomes["passes"] / first.pictures,
        ),
        Row(_TITLE, "Flagged by the map", wording.of(first.flagged), first.flagged.share or 0),
        Row(_TITLE, "Background gap", gap, first.gap or 0),
    ]


def _trained(caltech: Path, like: Model, seed: int, progress: OnProgress) -> Model:
    options = TrainingOptions(kernels=like.network.feature_count, held_out=30, seed=seed)
    return train(caltech, CLASSES, options, progress).model


def _audits(caltech: Path, model: Model, progress: OnProgress) -> tuple[Summary, Summary]:
    audit = held_out_audit(caltech, model, progress)
    names = _OTHER_DOGS & {case.name for case in audit.cases}
    return summarise(audit), summarise(reject_donors(audit, names, progress))


def _count(measure: str, summaries: list[Summary]) -> Row:
    counts = ", ".join(str(each.driven.count) for each in summaries)
    sizes = "/".join(dict.fromkeys(str(each.pictures) for each in summaries))
    rejected = ", ".join(str(each.rejected) for each in summaries)
    note = f" ({rejected} rejected)" if _DONORS[1] in measure else ""
    share = fmean(each.driven.count / each.pictures for each in summaries)
    return Row(_TITLE, measure, f"{counts} of {sizes}{note}", share, _PUBLISHED_BACKGROUND)


def side_by_side_rows(caltech: Path, model: Model, progress: OnProgress) -> list[Row]:
    """Each pair is shown twice, with the chair on the left and on the right."""
    photos = held_out(caltech, model)
    chairs, dogs = ([each.path for each in photos.of_class(label)] for label in CLASSES)
    jobs = [(*pair, left) for pair in zip(chairs, dogs, strict=False) for left in (True, False)]
    results = map_in_workers(_told_apart, jobs, model)
    counts = np.sum(list(tracked(results, "Chair beside dalmatian", len(jobs), progress)), axis=0)
    return [
        Row(
            "Chair beside dalmatian (section V-B)",
            f"The chair's half is red and the dalmatian's blue, {rule} rule",
            f"{count} of {len(jobs)}",
            count / len(jobs),
            "shown by example" if rule == "paper" else "",
        )
        for rule, count in zip(RULES, counts.tolist(), strict=True)
    ]


def beside(left: Path, right: Path) -> Floats:
    canvas = Image.new("RGBA", (_SIDE, _SIDE), (128, 128, 128))
    for x, path in ((0, left), (_WIDTH, right)):
        photo = Image.fromarray(open_picture(path).rgba)
        photo = photo.resize((_WIDTH, _HEIGHT), Image.Resampling.LANCZOS)
        canvas.alpha_composite(photo, (x, (_SIDE - _HEIGHT) // 2))
    return network_input(np.asarray(canvas))


def _told_apart(job: tuple[Path, Path, bool], model: Model) -> list[bool]:
    chair, dog, chair_left = job
    image = beside(chair, dog) if chair_left else beside(dog, chair)
    maps = (model.explain(image, rule, classes=CLASSES).pixels for rule in RULES)
    halves = (np.hsplit(pixels, 2)[:: 1 if chair_left else -1] for pixels in maps)
    return [bool(of_chair.sum() > 0 > of_dog.sum()) for of_chair, of_dog in halves]
