"""Whether the maps foretell what erasing does. The paper has no such figures."""

from dataclasses import replace
from pathlib import Path
from statistics import fmean

import numpy as np

from core.analysis.faithfulness import (
    box_sums,
    cell_sums,
    cells,
    check_map,
    correlation,
    slope,
)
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
from core.reproduce.experiment import PAIRS, Row, held_out, pair_model

_TITLE = "Do the maps tell the truth? (means over {} held-out photos of {})"
_HELD_OUT = 30
_MAPS = {rule: f"{rule} rule" for rule in RULES} | {
    name: f"{name} map" for name in (MEASURED, "random")
}

Figures = dict[tuple[str, str], float]
"""By measure and map."""
_BLOCKS = 16
_DELETED_SHARE = 0.1


def rows(caltech: Path, model: Model, progress: OnProgress) -> list[Row]:
    return rows_for(held_out(caltech, model).samples, model, progress)


def other_pair_rows(caltech: Path, model: Model, progress: OnProgress) -> list[Row]:
    """Prediction and slope for the classes on which nothing was chosen."""
    found = []
    for pair in PAIRS[1:]:
        trained = pair_model(caltech, pair, model.network.feature_count, _HELD_OUT, progress)
        found += rows_for(held_out(caltech, trained).samples, trained, progress)
    return [row for row in found if row.measure.startswith(("Prediction", "Slope"))]


def rows_for(samples: tuple[Sample, ...], model: Model, progress: OnProgress) -> list[Row]:
    title = _TITLE.format(len(samples), " and ".join(model.task().classes))
    results = map_in_workers(_measure, [sample.path for sample in samples], model, batch=1)
    each = list(tracked(results, "Erasing parts of photos", len(samples), progress))
    mean = {key: fmean(figures[key] for figures in each) for key in each[0]}
    size = mean["size", ""]

    def plain(measure: str, name: str) -> Row:
        value = mean[measure, name]
        return Row(title, f"{measure}, {_MAPS[name]}", signed(value).lstrip("+"), value)

    def deleted(name: str) -> Row:
        fall = mean["Deletion", name]
        ours = f"{fall:.2f}, {fall / size:.0%} of the score's mean size ({size:.2f})"
        return Row(title, f"Deletion, {_MAPS[name]}", ours, fall / size)

    return [
        *(plain("Prediction", name) for name in _MAPS),
        *(plain("Slope", name) for name in (*RULES, MEASURED)),
        *(plain("Agreement with erasure", name) for name in _MAPS),
        *map(deleted, _MAPS),
        *(plain("Correlation after shuffling the weights", rule) for rule in RULES),
        *(plain("The same without its sign", rule) for rule in RULES),
    ]


def _measure(path: Path, model: Model) -> Figures:
    """The photo seeds its own rectangles, so its figures don't depend on its company."""
    seed = int(content_hash(path)[:8], 16)
    rng, measured = np.random.default_rng(seed), check_map(model, path, measured=True, seed=seed)
    whys = {rule: model.explain(measured.why.image, rule) for rule in RULES}
    maps = {rule: why.pixels for rule, why in whys.items()}
    maps |= {MEASURED: measured.pixels, "random": rng.normal(size=measured.pixels.shape)}
    figures, falls = {("size", ""): abs(measured.why.score)}, np.array(measured.falls)
    for name, pixels in maps.items():
        claims = box_sums(pixels, measured.rectangles)
        figures["Prediction", name] = correlation(claims, falls) or 0.0
        figures["Slope", name] = slope(claims, falls) or 0.0
        agreement = correlation(cell_sums(pixels), measured.measured)
        figures["Agreement with erasure", name] = agreement or 0.0
        figures["Deletion", name] = deletion(model, measured.why, pixels)
    for rule, why in whys.items():
        likeness = shuffled_likeness(why, rng) or 0.0
        figures["Correlation after shuffling the weights", rule] = likeness
        figures["The same without its sign", rule] = abs(likeness)
    return figures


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
