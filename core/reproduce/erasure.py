"""Whether the maps foretell what erasing does. The paper has no such figures."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from statistics import fmean

import numpy as np

from core.analysis.faithfulness import box_sums, cell_sums, cells, check_map, correlation, slope
from core.analysis.measured_map import MEASURED
from core.base.arrays import Floats
from core.base.files import content_hash
from core.base.progress import OnProgress, tracked
from core.base.text import signed
from core.base.workers import map_in_workers
from core.data.datasets import Sample
from core.families.hmax.rules import RULES
from core.imaging.erasing import erase
from core.model.explanation import Explanation, explain
from core.model.model import Model
from core.reproduce.experiment import PAIRS, Laboratory, Row, held_out

_TITLE = "Do the maps tell the truth? (means over {} held-out photos of {})"
_HELD_OUT = 30
_BLOCKS = 16
_DELETED_SHARE = 0.1

Figures = dict[str, dict[str, float | None]]
"""By measure, and then by rule or other map."""


def rows(lab: Laboratory) -> Iterator[Row]:
    return rows_for(held_out(lab.caltech, lab.model).samples, lab.model, lab.progress)


def other_pair_rows(lab: Laboratory) -> Iterator[Row]:
    """Prediction and slope for the classes on which nothing was chosen."""
    for pair in PAIRS[1:]:
        found = rows(replace(lab, model=lab.pair_model(pair, _HELD_OUT)))
        yield from (row for row in found if row.measure.startswith(("Prediction", "Slope")))


def rows_for(samples: Sequence[Sample], model: Model, progress: OnProgress) -> Iterator[Row]:
    title = _TITLE.format(len(samples), " and ".join(model.task().classes))
    results = map_in_workers(_measure, [sample.path for sample in samples], model, batch=1)
    found = tracked(results, "Erasing parts of photos", len(samples), progress)
    scores, by_photo = zip(*found, strict=True)
    size = fmean(map(abs, scores))
    for measure, maps in by_photo[0].items():
        for name in maps:
            value = fmean(figures[measure][name] or 0.0 for figures in by_photo)
            ours = signed(value).lstrip("+")
            if measure == "Deletion":
                ours = f"{value:.2f}, {value / size:.0%} of the score's mean size ({size:.2f})"
                value /= size
            yield Row(title, f"{measure}, {name} {'rule' if name in RULES else 'map'}", ours, value)


def _measure(path: Path, model: Model) -> tuple[float, Figures]:
    """Its score, and figures. A photo seeds its own rectangles, so its company changes nothing."""
    seed = int(content_hash(path)[:8], 16)
    rng, check = np.random.default_rng(seed), check_map(model, path, measured=True, seed=seed)
    whys = {rule: model.explain(check.why.image, rule) for rule in RULES}
    maps = {rule: why.pixels for rule, why in whys.items()}
    maps |= {MEASURED: check.pixels, "random": rng.normal(size=check.pixels.shape)}
    claims = {name: box_sums(pixels, check.rectangles) for name, pixels in maps.items()}
    by_cell = {name: cell_sums(pixels) for name, pixels in maps.items()}
    falls = np.array(check.falls)
    likeness = {rule: shuffled_likeness(why, rng) for rule, why in whys.items()}
    return check.why.score, {
        "Prediction": {name: correlation(claims[name], falls) for name in maps},
        "Slope": {name: slope(claims[name], falls) for name in (*RULES, MEASURED)},
        "Agreement with erasure": {
            name: correlation(by_cell[name], check.measured) for name in maps
        },
        "Deletion": {name: deletion(model, check.why, maps[name]) for name in maps},
        "Correlation after shuffling the weights": likeness,
        "The same without its sign": {rule: abs(likeness[rule] or 0) for rule in RULES},
    }


def deletion(model: Model, why: Explanation, pixels: Floats | None = None) -> float:
    """How far the winner's score falls without the tenth of the picture that most supports it.

    `pixels` is a map to judge in place of the explanation's own, positive for the red class.
    """
    sign, shape = (1 if why.score >= 0 else -1), why.image.shape
    support = sign * cell_sums(why.pixels if pixels is None else pixels, _BLOCKS).ravel()
    best = np.argsort(-support, kind="stable")[: round(_DELETED_SHARE * len(support))]
    blocks = cells(shape, _BLOCKS)
    region = np.zeros(shape[:2], bool)
    for index in best:
        region[blocks[index].slices] = True
    erased = erase(why.image, region)
    return sign * (why.score - model.score(erased, why.task.name, why.classes))


def shuffled_likeness(why: Explanation, rng: np.random.Generator) -> float | None:
    """The map's correlation with the one that shuffled SVM weights give.

    A map that only traced the picture's edges would not notice the difference.
    """
    task = replace(why.task, weights=rng.permutation(why.task.weights, axis=1))
    shuffled = explain(why.run, task, why.rule, why.classes)
    return correlation(why.pixels * why.pixels.size, shuffled.pixels * why.pixels.size)
