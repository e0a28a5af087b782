"""Outlining a picture's main object, a clicked one, or the one in a box."""

import hashlib
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from functools import lru_cache, partial
from pathlib import Path
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from PIL import Image

from core.base.arrays import Bools, Bytes, Floats
from core.base.disk_cache import DiskCache
from core.base.errors import FileError, PathLike
from core.base.files import content_hash
from core.base.progress import OnProgress, ignore_progress
from core.data import hub
from core.data.reviews import Click
from core.imaging.outline import Outline, trace
from core.imaging.pictures import Picture
from core.masks.automatic import patches, segmentation
from core.masks.automatic.transformer import VisionTransformer, check_weights

MODEL = "facebook/dinov2-small"
ABOUT_MODEL = "DINOv2 small (88 MB, Apache 2.0 licence)"

_CACHE_VERSION = 1
"""Renumber this whenever the same weights and pixels give other `Patches`."""
_WHOLE = np.array([[0.0, 0.0], [1.0, 1.0]])
"""Within this module, a box is its two corners: [[left, top], [right, bottom]]."""
_LONGEST = 400
"""Pixels at which edges are found."""
_SMALL = 0.3
"""An object gets a closer look if it fits, with a margin, in this share of the picture."""
_MARGIN = 0.25
_BOX_MARGIN = 0.12
_LEAST_SPAN = 0.55
"""Of a box's area, by the box around what is found in it. An object reaches its box's sides."""
_TOLERANCE = 0.7
"""Pixels by which an outline may stray, for the sake of fewer corners."""


@dataclass(frozen=True)
class AutomaticOutline:
    certainty: float = 0.0
    """From 0 to 1. It ranks outlines for review, and is no probability."""
    _json: str = field(default="", repr=False)
    """An audit keeps one for every picture, and text is an eighth of the size."""

    @property
    def outline(self) -> Outline | None:
        """None if the picture has no clear object."""
        return Outline.from_json(self._json) if self._json else None


@dataclass(frozen=True)
class Outliner:
    """Finds objects. `Outliner.load()` uses DINOv2; `Outliner()` needs no download, and is rougher.

    An outline depends on its picture alone. The model's work is cached by the pixels that it saw.
    """

    weights: Path | None = None
    config: Mapping[str, Any] = field(default_factory=dict, repr=False, compare=False)
    fingerprint: str = field(default="", repr=False)

    @classmethod
    def load(cls, source: PathLike = MODEL, progress: OnProgress = ignore_progress) -> Self:
        """From a hub name, or a folder with config.json and model.safetensors.

        Raises `FileError` if the model cannot be had, or is of another kind.
        """
        folder = hub.model_folder(source, [hub.CONFIG], partial(_weights_of, source), progress)
        (name,), config = _weights_of(source, folder), hub.read_settings(folder / hub.CONFIG)
        if not (weights := (folder / name).absolute()).is_file():
            raise FileError(source, f"holds no {name}")
        hub.refuse_lfs_pointer(weights)
        check_weights(weights)
        return cls(weights, config, content_hash(weights))

    @classmethod
    def at_hand(cls) -> Self:
        """With the model if it has been downloaded, and else rough. This never goes online."""
        with suppress(FileError):
            if folder := hub.cached_folder(MODEL, (hub.CONFIG, hub.WEIGHTS)):
                return cls.load(folder)
        return cls()

    @property
    def rough(self) -> bool:
        return self.weights is None

    def outline(
        self, picture: Picture, clicks: Sequence[Click] = (), *, only_clicked: bool = False
    ) -> AutomaticOutline:
        """The main object, corrected by `clicks`; with `only_clicked`, just what they are on."""
        first = self._look(picture, _WHOLE, clicks, only_clicked)
        pointed_at = any(click.on_object for click in clicks)
        if not first.pixels.any() or not (pointed_at or first.clear):
            return AutomaticOutline()
        best, region = first, _around([*first.box, *((c.x, c.y) for c in clicks)], _MARGIN)
        if _area(region) < _SMALL:
            closer = self._look(picture, region, clicks, only_clicked)
            if closer.clear and 0.4 < closer.area / first.area < 1.6:  # Else it saw something else.
                best = closer
        certainty = segmentation.certainty(first.patches, first.pixels)
        return AutomaticOutline(certainty, best.outline().to_json())

    def refine_boxes(self, picture: Picture, boxes: Iterable[Sequence[float]]) -> Outline:
        """The object within each of `Mask.boxes`. One in which too little is found stays a box."""
        outlines = []
        for box in boxes:
            outline, inside = Outline.box(*box), np.sort(np.reshape(box, (2, 2)), axis=0).clip(0, 1)
            if _area(inside) > 0:
                found = self._look(picture, _around(inside, _BOX_MARGIN), within=inside)
                if found.pixels.any() and _area(found.box) > _LEAST_SPAN * _area(inside):
                    outline = found.outline()
            outlines.append(outline)
        return Outline(polygon for each in outlines for polygon in each.polygons)

    def _look(
        self,
        picture: Picture,
        region: Floats,
        clicks: Sequence[Click] = (),
        only_clicked: bool = False,
        within: Floats | None = None,
    ) -> "_RegionFinding":
        rgb = _cropped(picture.rgba, region)
        start, extent = region[0], region[1] - region[0]
        (left, top), (width, height) = start.tolist(), extent.tolist()
        local = [Click((c.x - left) / width, (c.y - top) / height, c.on_object) for c in clicks]
        grid, allowed = self._patches(rgb), None
        if within is not None:
            corners = (within - start) / extent
            allowed = Outline.box(*corners.ravel()).rasterise(rgb.shape[1], rgb.shape[0])
        pixels = segmentation.segment(rgb, grid, local, allowed, only_clicked)
        return _RegionFinding(region, grid, pixels)

    def _patches(self, rgb: Bytes) -> patches.Patches:
        if self.rough:
            return patches.from_colours(rgb)
        cache, pixels = DiskCache("outlines"), hashlib.sha256(rgb.tobytes()).hexdigest()
        key = f"{_CACHE_VERSION} {self.fingerprint} {rgb.shape} {pixels}"
        if (stored := cache.read(key)) is None:
            grid = patches.grid_for(rgb)
            stored = patches.from_attention(*_transformer(self).run(rgb, grid), grid).to_bytes()
            cache.write(key, stored)
        return patches.Patches.from_bytes(stored)


@lru_cache(maxsize=1)
def _transformer(outliner: Outliner) -> VisionTransformer:
    """Built once in each process that runs it."""
    assert outliner.weights
    return VisionTransformer(outliner.weights, outliner.config)


@dataclass(frozen=True, eq=False)
class _RegionFinding:
    """What was found in one region of a picture."""

    region: Floats
    patches: patches.Patches
    pixels: Bools

    @property
    def clear(self) -> bool:
        return segmentation.has_clear_object(self.patches, self.pixels)

    @property
    def area(self) -> float:
        return float(self.pixels.mean()) * _area(self.region)

    @property
    def box(self) -> Floats:
        corners = np.argwhere(self.pixels)[:, ::-1]
        return self._in_picture(np.array([corners.min(axis=0), corners.max(axis=0) + 1]))

    def outline(self) -> Outline:
        polygons = (
            np.array(each) * self.pixels.shape[::-1] for each in trace(self.pixels).polygons
        )
        return Outline(self._in_picture(_simplified(each)).round(4).tolist() for each in polygons)

    def _in_picture(self, points: Floats) -> Floats:
        start, end = self.region
        return np.asarray(start + points / self.pixels.shape[::-1] * (end - start))


def _cropped(rgba: Bytes, region: Floats) -> Bytes:
    """RGB on mid-grey. A small picture is enlarged, so that edges are judged at one scale."""
    picture = Image.fromarray(rgba)
    (left, top), (right, bottom) = (region * picture.size).tolist()
    scale = _LONGEST / max(right - left, bottom - top)
    size = (max(round((right - left) * scale), 8), max(round((bottom - top) * scale), 8))
    part = picture.resize(size, Image.Resampling.BICUBIC, (left, top, right, bottom))
    return np.asarray(Image.alpha_composite(Image.new("RGBA", size, "grey"), part).convert("RGB"))


def _around(points: ArrayLike, margin: float) -> Floats:
    """With a margin, and widened to a grid, so that a small change still hits the cache."""
    start, end = np.min(points, axis=0), np.max(points, axis=0)
    reach = margin * (end - start) + 0.005
    steps = np.floor((start - reach) * 32), np.ceil((end + reach) * 32)
    return np.asarray(np.clip(steps, 0, 32) / 32)


def _area(box: Floats) -> float:
    return float(np.prod(box[1] - box[0]))


def _simplified(polygon: Floats) -> Floats:
    """Douglas and Peucker's method, on (corner, 2) pixels."""
    points = np.append(polygon @ (1, 1j), polygon[0] @ (1, 1j))
    kept, spans = [0], [(0, len(polygon))]
    while spans:
        first, last = spans.pop()
        chord, offsets = points[last] - points[first], points[first:last] - points[first]
        along = (offsets * chord.conjugate()).real / max(abs(chord) ** 2, 1e-9)
        strays = np.abs(offsets - along.clip(0, 1) * chord)
        if strays.max() > _TOLERANCE:
            kept.append(middle := first + int(strays.argmax()))
            spans += [(first, middle), (middle, last)]
    return polygon[sorted(kept)] if len(kept) >= 3 else polygon


def _weights_of(source: PathLike, folder: Path, *_: object) -> list[str]:
    config = hub.read_settings(folder / hub.CONFIG)
    if config.get("model_type") != "dinov2" or config.get("use_swiglu_ffn"):
        raise FileError(source, f"is not a model that can outline; {MODEL} is")
    return [hub.WEIGHTS]
