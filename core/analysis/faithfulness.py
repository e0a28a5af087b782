"""Is a map telling the truth? Erase parts of the picture, and compare with what it claimed."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import pairwise

import numpy as np

from core.base.arrays import Bools, Floats
from core.base.geometry import Box
from core.base.progress import OnProgress, ignore_progress, tracked
from core.base.workers import map_in_workers
from core.imaging.erasing import erase
from core.imaging.pictures import ImageLike
from core.model.explanation import Explanation, explain
from core.model.model import Model

CELLS = 6
_BLOCKS = 16
_DELETED_SHARE = 0.1
_FLAT = 1e-6
"""Cells that differ by less than this differ by rounding alone."""


@dataclass(frozen=True, eq=False)
class MapCheck:
    """Both grids are (row, column) of cells, and positive for the red class."""

    why: Explanation
    measured: Floats
    """How far the score fell when that cell alone was erased."""

    @cached_property
    def claimed(self) -> Floats:
        """The map, summed in each cell."""
        return cell_sums(self.why.pixels)

    @property
    def agreement(self) -> float | None:
        """Pearson's correlation of the two; None if either is the same in every cell."""
        return correlation(self.claimed, self.measured)


def check_map(
    model: Model,
    image: ImageLike,
    rule: str | None = None,
    task: str | None = None,
    classes: Sequence[str] | None = None,
    progress: OnProgress = ignore_progress,
) -> MapCheck:
    """Erase each of 6×6 cells in turn. The arguments are those of `Model.explain`."""
    why = model.explain(image, rule, task, classes)
    boxes = cells(why.image.shape)
    results = map_in_workers(_erased_score, boxes, model, why.image, task, why.classes, batch=CELLS)
    scores = np.array(list(tracked(results, "Erasing cell after cell", len(boxes), progress)))
    return MapCheck(why, (why.score - scores).reshape(CELLS, CELLS))


def cells(shape: tuple[int, ...], count: int = CELLS) -> list[Box]:
    """`count` × `count` boxes that tile an image of this shape, row by row."""
    rows, columns = (
        list(pairwise(round(side * step / count) for step in range(count + 1)))
        for side in shape[:2]
    )
    return [Box(top, left, bottom, right) for top, bottom in rows for left, right in columns]


def cell_sums(pixels: Floats, count: int = CELLS) -> Floats:
    sums = [pixels[box.slices].sum(dtype=np.float64) for box in cells(pixels.shape, count)]
    return np.reshape(sums, (count, count))


def correlation(first: Floats, second: Floats) -> float | None:
    if min(np.ptp(first), np.ptp(second)) < _FLAT:
        return None
    return float(np.corrcoef(first.ravel(), second.ravel())[0, 1])


def deletion(model: Model, why: Explanation, pixels: Floats | None = None) -> float:
    """How far the winner's score falls without the tenth of the picture that most supports it.

    `pixels` is a map to judge in place of the explanation's own, positive for the red class.
    """
    sign, shape = (1 if why.score >= 0 else -1), why.image.shape
    support = sign * cell_sums(why.pixels if pixels is None else pixels, _BLOCKS).ravel()
    best = np.argsort(-support, kind="stable")[: round(_DELETED_SHARE * len(support))]
    blocks = cells(shape, _BLOCKS)
    erased = erase(why.image, _region(shape, [blocks[index] for index in best]))
    return sign * (why.score - model.score(erased, why.task.name, why.classes))


def shuffled_likeness(why: Explanation, rng: np.random.Generator) -> float | None:
    """The map's correlation with the one that shuffled SVM weights give.

    A map that only traced the picture's edges would not notice the difference.
    """
    task = replace(why.task, weights=rng.permutation(why.task.weights, axis=1))
    shuffled = explain(why.activations, task, why.rule, why.classes)
    return correlation(why.pixels * why.pixels.size, shuffled.pixels * why.pixels.size)


def _region(shape: tuple[int, ...], boxes: Sequence[Box]) -> Bools:
    region = np.zeros(shape[:2], bool)
    for box in boxes:
        region[box.slices] = True
    return region


def _erased_score(
    box: Box, model: Model, image: Floats, task: str | None, classes: tuple[str, str]
) -> float:
    return model.score(erase(image, _region(image.shape, [box])), task, classes)
