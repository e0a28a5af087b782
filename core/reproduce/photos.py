"""Section V-B, on chairs and dalmatians: accuracy, backgrounds, and the two side by side."""

from collections.abc import Iterator
from pathlib import Path
from statistics import fmean

import numpy as np
from PIL import Image

from core.base.arrays import Floats
from core.base.progress import tracked
from core.base.workers import map_in_workers
from core.families.hmax.rules import RULES
from core.imaging.pictures import network_input, open_picture
from core.model.model import Model
from core.reproduce.experiment import CLASSES, Laboratory, Row, held_out, rule_rows
from core.shortcuts.audit import wording
from core.shortcuts.audit.cases import Summary, summarise
from core.shortcuts.audit.running import reject_donors
from core.training.evaluation import evaluate

_PUBLISHED_ACCURACY = {False: "94% ± 3", True: "93% ± 1.2"}

_TITLE = "Background cases (section V-B)"
_PUBLISHED_BACKGROUND = "5 of 60, by eye"
# Model-labelled as showing other dalmatians outside their outline.
_OTHER_DOGS = {f"dalmatian/image_{number:04}.jpg" for number in (41, 54, 56)}
_FURTHER_SEEDS = (1, 2, 3, 4)
_DONORS = ("all donors", "without donors that show other dogs")

_SIDE, _WIDTH, _HEIGHT = 256, 128, 170


def accuracy_rows(lab: Laboratory) -> Iterator[Row]:
    for bias, published in _PUBLISHED_ACCURACY.items():
        result = evaluate(lab.caltech, CLASSES, lab.options(bias=bias), progress=lab.progress)
        kind = "with" if bias else "without"
        measure = f"{len(result.accuracies)} splits of 30 + 30 a class, {kind} bias"
        ours = f"{result.accuracy_mean:.1%} ± {100 * result.accuracy_std:.1f}"
        yield Row("Accuracy (section V-B)", measure, ours, result.accuracy_mean, published)


def background_rows(lab: Laboratory) -> Iterator[Row]:
    """Further splits follow the model's own, which may hold none of those donors out."""
    own = _summaries(lab, lab.model)
    others = (lab.trained(lab.caltech, CLASSES, held_out=30, seed=seed) for seed in _FURTHER_SEEDS)
    further = [_summaries(lab, model) for model in others]
    splits = {"Background-driven": [own], f"The same on {len(further)} more splits": further}
    for measure, found in splits.items():
        for number, donors in enumerate(_DONORS):
            yield _count(f"{measure}, {donors}", [both[number] for both in found])
    first = own[0]
    passing = first.outcomes["passes"] / first.pictures
    yield Row(_TITLE, "All verdicts", wording.headline(first), passing)
    yield Row(_TITLE, "Flagged by the map", wording.of(first.flagged), first.flagged.share or 0)
    yield Row(_TITLE, "Background gap", wording.gap_with_interval(first), first.gap or 0)


def _summaries(lab: Laboratory, model: Model) -> tuple[Summary, Summary]:
    """One for each choice of `_DONORS`."""
    audit = lab.audit(model, lab.caltech)
    names = _OTHER_DOGS & {case.name for case in audit.cases}
    return summarise(audit), summarise(reject_donors(audit, names, lab.progress))


def _count(measure: str, summaries: list[Summary]) -> Row:
    counts = ", ".join(str(each.driven.count) for each in summaries)
    sizes = "/".join(dict.fromkeys(str(each.pictures) for each in summaries))
    rejected = ", ".join(str(each.rejected) for each in summaries)
    note = f" ({rejected} rejected)" if _DONORS[1] in measure else ""
    share = fmean(each.driven.count / each.pictures for each in summaries)
    return Row(_TITLE, measure, f"{counts} of {sizes}{note}", share, _PUBLISHED_BACKGROUND)


def side_by_side_rows(lab: Laboratory) -> Iterator[Row]:
    """Each pair is shown twice, with the chair on the left and on the right."""
    photos = held_out(lab.caltech, lab.model)
    chairs, dogs = ([each.path for each in photos.of_class(label)] for label in CLASSES)
    jobs = [(*pair, left) for pair in zip(chairs, dogs, strict=False) for left in (True, False)]
    results = map_in_workers(_told_apart, jobs, lab.model)
    counts = np.sum(list(tracked(results, "Chair beside dalmatian", len(jobs), lab.progress)), 0)
    measure = "The chair's half is red and the dalmatian's blue"
    return rule_rows("Chair beside dalmatian (section V-B)", measure, counts.tolist(), len(jobs))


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
