"""The measured map: what blurring each part of a picture really does. It needs only scores."""

from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from PIL import Image

from core.base.arrays import Floats, Ints, frozen
from core.base.geometry import Box, Grid
from core.base.progress import OnProgress, ignore_progress, tracked
from core.imaging.erasing import blur, blur_boxes, blurred
from core.imaging.input_spec import InputSpec
from core.imaging.pictures import ImageLike, as_image
from core.model.maps import LayerMap
from core.model.model import Model
from core.model.network import PIXELS

MEASURED = "measured"
"""The map's name, wherever it stands among rules or layers."""

_STEPS = 7
WINDOWS = _STEPS**2

_MOST_CELLS = 64
"""Along a side of the grid on which the map is fitted."""
_SMOOTHNESS, _DETAIL_SMOOTHNESS = 1 / 24, 1 / 64
"""Widths of Gaussians, as shares of a side."""
_NOISE = 0.1
"""The part of a fall that no sum over pixels explains, as a share of its variance."""


@dataclass(frozen=True, eq=False)
class MeasuredMap:
    """Positive where blurring lowers the score, which favours `classes[0]` (red).

    Unlike an explanation's, its `pixels` don't add up to the score.
    """

    image: Floats
    classes: tuple[str, str]
    score: float
    windows: tuple[Box, ...] = ()
    """Those that were blurred so far, each alone."""
    falls: tuple[float, ...] = ()
    """How far the score fell without each."""

    @property
    def complete(self) -> bool:
        return len(self.falls) == WINDOWS

    @cached_property
    def pixels(self) -> Floats:
        """(row, column): a smooth map whose sum over each window is near that window's fall.

        It is the mean of a Gaussian process that expects more where blurring changes more.
        """
        height, width = self.image.shape[:2]
        if not self.falls:
            return frozen(np.zeros((height, width), np.float32))
        detail = _detail(self.image)
        rows, columns = detail.shape
        spans = np.array(self.windows)
        down, across = (
            _overlap(spans[:, ::2], height, rows),
            _overlap(spans[:, 1::2], width, columns),
        )
        read = down[:, :, None] * across[:, None, :] * detail
        spread = _smoothed(read.transpose(1, 2, 0), _SMOOTHNESS)
        covariance = np.tensordot(read, spread)
        covariance += _NOISE * covariance.diagonal().mean() * np.eye(len(read))
        cells = spread @ np.linalg.solve(covariance, self.falls) * detail
        return frozen(_resized(cells * cells.size / (height * width), height, width))

    def layer_map(self, spec: InputSpec) -> LayerMap:
        """To be drawn over its picture, given the network's input."""
        grid = Grid.of_pixels(spec.height, spec.width)
        return LayerMap(PIXELS, "Measured (does not add up)", self.pixels, grid, spec=spec)


def measure_map(
    model: Model,
    image: ImageLike,
    task: str | None = None,
    classes: Sequence[str] | None = None,
    progress: OnProgress = ignore_progress,
) -> MeasuredMap:
    """Blur 49 overlapping windows in turn. The arguments are those of `Model.score`."""
    image = frozen(model.network.input.checked(as_image(image, model.network.input)))
    verdict = model.predict(image, task)
    pair = model.task(task).pair(verdict, classes)
    steps = measure_further(MeasuredMap(image, pair, verdict.score(pair)), model, task)
    return deque(tracked(steps, "Blurring window after window", WINDOWS, progress), 1).pop()


def measure_further(found: MeasuredMap, model: Model, task: str | None) -> Iterator[MeasuredMap]:
    """The map after each window that it still lacks."""
    boxes = windows(found.image.shape)[len(found.falls) :]
    scores = blurred_scores(model, found.image, boxes, task, found.classes)
    for box, score in zip(boxes, scores, strict=True):
        falls = (*found.falls, found.score - score)
        found = replace(found, windows=(*found.windows, box), falls=falls)
        yield found


def windows(shape: tuple[int, ...]) -> list[Box]:
    """A quarter of the side wide and an eighth apart. The 16 that tile the image come first."""

    def span(side: int, step: int) -> tuple[int, int]:
        start = side * step // (_STEPS + 1)
        return start, max(side * (step + 2) // (_STEPS + 1), start + 1)

    steps = sorted(np.ndindex(_STEPS, _STEPS), key=lambda at: at[0] % 2 or at[1] % 2)
    spans = ((span(shape[0], row), span(shape[1], column)) for row, column in steps)
    return [Box(top, left, bottom, right) for (top, bottom), (left, right) in spans]


def blurred_scores(
    model: Model, image: Floats, boxes: Iterable[Box], task: str | None, classes: tuple[str, str]
) -> Iterator[float]:
    """The score with each box alone blurred."""
    return (model.score(each, task, classes) for each in blur_boxes(image, boxes))


def _detail(image: Floats) -> Floats:
    """On the coarse grid: 1 where blurring changes nothing, and 2 on average."""
    change = np.abs(np.atleast_3d(image - blurred(image))).mean(axis=2)
    rows, columns = (min(side, _MOST_CELLS) for side in change.shape)
    coarse = _smoothed(_resized(change, rows, columns), _DETAIL_SMOOTHNESS)
    return 1 + coarse / max(float(coarse.mean()), 1e-4)


def _overlap(spans: Ints, side: int, count: int) -> Floats:
    """(span, cell): how much of each of `count` cells along a side lies within each span."""
    edges = np.clip(spans[..., None] * count / side - np.arange(count), 0, 1)
    return np.asarray(edges[:, 1] - edges[:, 0])


def _smoothed(values: Floats, width: float) -> Floats:
    return blur(values, (width * values.shape[1], width * len(values)))


def _resized(values: Floats, rows: int, columns: int) -> Floats:
    picture = Image.fromarray(values.astype(np.float32))
    return np.array(picture.resize((columns, rows), Image.Resampling.BILINEAR))
