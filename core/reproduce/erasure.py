"""Whether the maps foretell what erasing does. The paper has no such figures."""

from pathlib import Path
from statistics import fmean

import numpy as np

from core.analysis.faithfulness import (
    cell_sums,
    check_map,
    correlation,
    deletion,
    shuffled_likeness,
)
from core.base.progress import OnProgress, tracked
from core.base.text import signed
from core.data.datasets import Sample
from core.families.hmax.rules import RULES
from core.imaging.pictures import load_image
from core.model.model import Model
from core.reproduce.experiment import Row, held_out

_TITLE = "Do the maps tell the truth? (means over {} held-out photos)"
_MAPS = {rule: f"{rule} rule" for rule in RULES} | {"random": "random map"}

Figures = dict[tuple[str, str], float]
"""By measure and map."""


def rows(caltech: Path, model: Model, progress: OnProgress) -> list[Row]:
    return rows_for(held_out(caltech, model).samples, model, progress)


def rows_for(samples: tuple[Sample, ...], model: Model, progress: OnProgress) -> list[Row]:
    rng, title = np.random.default_rng(0), _TITLE.format(len(samples))
    each = [
        _measure(model, sample.path, rng)
        for sample in tracked(samples, "Erasing parts of photos", len(samples), progress)
    ]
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
        *(plain("Agreement with erasure", name) for name in _MAPS),
        *map(deleted, _MAPS),
        *(plain("Correlation after shuffling the weights", rule) for rule in RULES),
        *(plain("The same without its sign", rule) for rule in RULES),
    ]


def _measure(model: Model, path: Path, rng: np.random.Generator) -> Figures:
    image = load_image(path, model.config.image_size)
    check = check_map(model, image)
    whys = {rule: model.explain(image, rule) for rule in RULES}
    maps = {str(rule): why.pixels for rule, why in whys.items()}
    figures = {("size", ""): abs(check.why.score)}
    for name, pixels in (maps | {"random": rng.normal(size=image.shape)}).items():
        agreement = correlation(cell_sums(pixels), check.measured)
        figures["Agreement with erasure", name] = agreement or 0.0
        figures["Deletion", name] = deletion(model, check.why, pixels)
    for rule, why in whys.items():
        likeness = shuffled_likeness(why, rng) or 0.0
        figures["Correlation after shuffling the weights", rule] = likeness
        figures["The same without its sign", rule] = abs(likeness)
    return figures
