"""Is a map telling the truth? Blur parts of the picture, and compare with what it claimed."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import pairwise

import numpy as np

from core.analysis.measured_map import MeasuredMap, blurred_scores, measure_map
from core.base.arrays import Floats
from core.base.geometry import Box
from core.base.progress import OnProgress, ignore_progress, tracked
from core.imaging.pictures import ImageLike
from core.model.explanation import Explanation
from core.model.model import Model

CELLS = 6
RECTANGLES = 30
_FLAT = 1e-6
"""Cells that differ by less than this differ by rounding alone."""


@dataclass(frozen=True, eq=False)
class MapCheck:
    """A map against real blurring: of 6×6 cells, and of random rectangles.

    All numbers are positive for the red class. To judge another map of the same picture, `replace`
    `why` or `measured_map`.
    """

    why: Explanation
    measured: Floats
    """(row, column) of cells: how far the score fell when that cell alone was blurred."""
    rectangles: tuple[Box, ...] = ()
    falls: tuple[float, ...] = ()
    """The same for each of the `rectangles`."""
    measured_map: MeasuredMap | None = None
    """If given, it is judged in place of the explanation's map."""

    @property
    def pixels(self) -> Floats:
        """The map that is judged."""
        return (self.measured_map or self.why).pixels

    @cached_property
    def claimed(self) -> Floats:
        """The map, summed in each cell."""
        return cell_sums(self.pixels)

    @cached_property
    def claims(self) -> Floats:
        """The map, summed in each rectangle."""
        return box_sums(self.pixels, self.rectangles)

    @property
    def agreement(self) -> float | None:
        """Pearson's correlation over the cells; None if either side is the same in every cell."""
        return correlation(self.claimed, self.measured)

    @property
    def prediction(self) -> float | None:
        """The same over the rectangles."""
        return correlation(self.claims, np.array(self.falls)) if self.falls else None

    @property
    def slope(self) -> float | None:
        """Real fall for each unit claimed: 1 if the map's sizes can be believed."""
        return slope(self.claims, np.array(self.falls))


def check_map(
    model: Model,
    image: ImageLike,
    rule: str | None = None,
    task: str | None = None,
    classes: Sequence[str] | None = None,
    progress: OnProgress = ignore_progress,
    *,
    measured: bool = False,
    seed: int = 0,
) -> MapCheck:
    """Blur each of 6×6 cells and 30 rectangles in turn. The arguments are `Model.explain`'s.

    With `measured`, or if the network can only score, the measured map is judged.
    """
    why = model.explain(image, rule, task, classes)
    grid, drawn = cells(why.image.shape), rectangles(why.image.shape, np.random.default_rng(seed))
    total = len(grid) + len(drawn)
    scores = blurred_scores(model, why.image, grid + drawn, task, why.classes)
    falls = [
        why.score - each for each in tracked(scores, "Blurring box after box", total, progress)
    ]
    by_cell = np.reshape(falls[: len(grid)], (CELLS, CELLS))
    check = MapCheck(why, by_cell, tuple(drawn), tuple(falls[len(grid) :]))
    if not measured and model.network.layers:
        return check
    return replace(check, measured_map=measure_map(model, why.image, task, why.classes, progress))


def rectangles(shape: tuple[int, ...], rng: np.random.Generator) -> list[Box]:
    """At random places, with sides from a sixth to a half of the image's."""
    sides = np.array(shape[:2])
    sizes = rng.integers(-(-sides // 6), np.maximum(sides // 2, 1), (RECTANGLES, 2), endpoint=True)
    corners = rng.integers(0, sides - sizes, endpoint=True)
    return [Box(*edges) for edges in np.hstack([corners, corners + sizes]).tolist()]


def cells(shape: tuple[int, ...], count: int = CELLS) -> list[Box]:
    """`count` × `count` boxes that tile an image of this shape, row by row."""
    rows, columns = (
        list(pairwise(round(side * step / count) for step in range(count + 1)))
        for side in shape[:2]
    )
    return [Box(top, left, bottom, right) for top, bottom in rows for left, right in columns]


def cell_sums(pixels: Floats, count: int = CELLS) -> Floats:
    return box_sums(pixels, cells(pixels.shape, count)).reshape(count, count)


def box_sums(pixels: Floats, boxes: Sequence[Box]) -> Floats:
    return np.array([pixels[box.slices].sum(dtype=np.float64) for box in boxes])


def slope(claims: Floats, falls: Floats) -> float | None:
    """Of the least-squares line through zero; None if nothing is claimed."""
    return float(claims @ falls / (claims @ claims)) if (np.abs(claims) >= _FLAT).any() else None


def correlation(first: Floats, second: Floats) -> float | None:
    if min(np.ptp(first), np.ptp(second)) < _FLAT:
        return None
    return float(np.corrcoef(first.ravel(), second.ravel())[0, 1])
