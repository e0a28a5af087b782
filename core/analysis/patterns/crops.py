"""Each feature as crops of the photos that excite it most."""

import os
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from functools import cached_property, lru_cache
from math import isqrt

import numpy as np
from PIL import Image

from core.base.arrays import Bytes, Floats, Ints
from core.base.errors import PathLike, PictureError, UsageError
from core.base.geometry import Box, GridAxis
from core.base.progress import OnProgress, ignore_progress, tracked
from core.base.workers import map_in_workers
from core.data.datasets import Dataset, Sample, interleaved
from core.imaging.pictures import Picture, from_jpeg, in_colour, open_picture, to_jpeg
from core.model.model import Model
from core.model.network import Network, Run
from core.model.task import Task
from core.scanning.layouts import scan_dataset

MOST_PICTURES = 300

_CONTEXT, _LEAST_SHARE, _MOST_SHARE = 1.25, 0.15, 0.33
"""A crop spans so many receptive fields, within these shares of the input's side."""


@dataclass(frozen=True, eq=False)
class Crop:
    """The part of a picture at which a feature responds most."""

    sample: Sample
    response: float
    box: Box
    """On the network's input."""
    pixels: Bytes = field(repr=False)
    """RGB, though a grey network saw it in grey."""


@dataclass(frozen=True, eq=False)
class FeaturePeaks:
    """How strongly each feature responds to one picture, and where."""

    sample: Sample
    content_hash: str
    features: Floats = field(repr=False)
    peaks: Ints | None = field(repr=False)
    photo: bytes = field(repr=False)
    """A JPEG of the network's input, in colour."""

    @classmethod
    def of(cls, sample: Sample, picture: Picture, run: Run) -> "FeaturePeaks":
        photo = to_jpeg(in_colour(picture.rgba, run.network.input))
        return cls(sample, picture.content_hash, np.array(run.features), run.peaks(), photo)

    def crop(self, network: Network, feature: int) -> Crop:
        """All of the picture, if the feature lies on no map."""
        box = Box(0, 0, network.input.height, network.input.width)
        if self.peaks is not None and (layer := network.pooled_layer):
            row, column = self.peaks[feature].tolist()
            down, across = _span(layer.grid.rows, row), _span(layer.grid.columns, column)
            box = Box(down[0], across[0], down[1], across[1])
        pixels = _decoded(self.photo)[box.slices].copy()
        return Crop(self.sample, float(self.features[feature]), box, pixels)


def _span(axis: GridAxis, node: int) -> tuple[int, int]:
    """A deep node's receptive field may span the picture, but its middle counts most."""
    share = min(max(_CONTEXT * (2 * axis.reach + 1) / axis.length, _LEAST_SHARE), _MOST_SHARE)
    side = max(round(share * axis.length), 1)
    start = min(max(round(sum(axis.cell(node)) / 2 - side / 2), 0), axis.length - side)
    return start, start + side


_decoded = lru_cache(maxsize=64)(from_jpeg)


@dataclass(frozen=True, eq=False)
class Atlas:
    """Pictures as one network sees them, from which any feature's crops are cut at once."""

    network: Network = field(repr=False)
    pictures: tuple[FeaturePeaks, ...] = field(repr=False)

    @cached_property
    def features(self) -> Floats:
        """(picture, feature)."""
        rows = [each.features for each in self.pictures]
        return np.array(rows, np.float32).reshape(-1, self.network.feature_count)

    def crops(self, feature: int, count: int = 4) -> list[Crop]:
        """The strongest first, one a picture. A picture that leaves it at rest gives none."""
        if not 0 <= feature < self.network.feature_count:
            noun, last = self.network.feature_noun, self.network.feature_count - 1
            raise UsageError(f"there is no {noun} {feature}; they run from 0 to {last}")
        responses = self.features[:, feature]
        best = np.argsort(-responses, kind="stable")[:count]
        return [self.pictures[n].crop(self.network, feature) for n in best if responses[n]]


def make_atlas(
    model: Model,
    pictures: PathLike | Dataset | Sequence[Sample],
    most: int = MOST_PICTURES,
    progress: OnProgress = ignore_progress,
    *,
    known: Iterable[FeaturePeaks] = (),
) -> Atlas:
    """Of up to `most` pictures, taken evenly from the classes. Unreadable ones are passed over.

    `known` come from the same network, and are not computed again.
    """
    if isinstance(pictures, str | os.PathLike):
        pictures = scan_dataset(pictures, least_classes=1)
    samples = interleaved(pictures.samples if isinstance(pictures, Dataset) else pictures, most)
    found: dict[Sample, FeaturePeaks | None] = {each.sample: each for each in known}
    new = [sample for sample in samples if sample not in found]
    results = map_in_workers(find_peaks, new, model.network) if new else iter(())
    found.update(zip(new, tracked(results, "Cutting out crops", len(new), progress), strict=True))
    distinct = {each.content_hash: each for sample in samples if (each := found[sample])}
    return Atlas(model.network, tuple(distinct.values()))


def find_peaks(sample: Sample, network: Network) -> FeaturePeaks | None:
    """None if the picture cannot be read."""
    try:
        picture = open_picture(sample.path, network.input)
    except PictureError:
        return None
    return FeaturePeaks.of(sample, picture, network.run(picture.image))


def mosaic(crops: Sequence[Crop], side: int) -> Bytes:
    """RGB: the first 1, 4, 9 or more of one or more crops, as many as make a square."""
    across = isqrt(len(crops))
    edges = np.rint(np.linspace(0, side + 1, across + 1)).astype(int).tolist()
    sheet = Image.new("RGB", (side, side), (32, 32, 32))
    for crop, (row, column) in zip(crops, np.ndindex(across, across), strict=False):
        size = (edges[column + 1] - edges[column] - 1, edges[row + 1] - edges[row] - 1)
        tile = Image.fromarray(crop.pixels).resize(size, Image.Resampling.BICUBIC)
        sheet.paste(tile, (edges[column], edges[row]))
    return np.asarray(sheet)


@dataclass(frozen=True)
class ClassPatterns:
    """(feature, sway) pairs, the strongest first. Sways against the class are negative."""

    speaking_for: tuple[tuple[int, float], ...]
    speaking_against: tuple[tuple[int, float], ...]


def against_rest(task: Task, label: str) -> Floats:
    """(feature,): the weights that score one class against the mean of the others."""
    task.checked_pair((label, task.classes[label == task.classes[0]]))  # Is it a class at all?
    task = task.about(label)
    own, count = task.weights[task.classes.index(label)], len(task.classes)
    return np.asarray((own - task.weights.mean(axis=0)) * count / (count - 1))


def class_patterns(
    task: Task, label: str, atlas: Atlas | None = None, count: int = 8
) -> ClassPatterns:
    """The features that sway a class most: its weight, times the response's standard deviation.

    A weight alone would favour features that never vary. It serves without two pictures.
    """
    sways = against_rest(task, label)
    if atlas and len(atlas.pictures) > 1:
        sways = sways * atlas.features.std(axis=0)

    def strongest(sign: int) -> tuple[tuple[int, float], ...]:
        ranked = np.argsort(-sign * sways, kind="stable")[:count].tolist()
        return tuple((n, float(sways[n])) for n in ranked if sign * sways[n] > 0)

    return ClassPatterns(strongest(1), strongest(-1))
