"""Small summaries of pictures, and a quick search for the ones that may be copies or crops."""

import itertools
import math
from collections.abc import Sequence
from functools import cache

import numpy as np
from PIL import Image

from core.arrays import Bytes, Floats, frozen

SIDE = 64

_WAVES = 7
_TRIMS = (0.0, 0.1, 0.2, 0.3)
# The parts of a side, as fractions, that the search tries as crops. The first is all of it.
_SPANS = tuple((a, 1 - b) for a, b in itertools.product(_TRIMS, _TRIMS) if a + b < 0.35)

_BLOCK = 48  # Products this small stay on one thread, and leave the other cores to the window.


def fingerprint(image: Floats) -> Bytes:
    """A network input as a 64×64 uint8 miniature: all that `group_duplicates` needs of it."""
    full = Image.fromarray(np.asarray(image, dtype=np.float32))
    small = np.asarray(full.resize((SIDE, SIDE), Image.Resampling.BILINEAR))
    return np.asarray(np.rint(small.clip(0, 1) * 255), dtype=np.uint8)


class Search:
    """Compares coarse layouts: crops of one picture, mirrored or not, against all others whole."""

    def __init__(self, fingerprints: Sequence[Bytes]) -> None:
        self._wholes = np.array([_layouts(mark, 1)[0] for mark in fingerprints])
        padded = np.pad(self._wholes, ((0, -len(fingerprints) % _BLOCK), (0, 0)))
        self._blocks = padded.reshape(-1, _BLOCK, _WAVES**2)

    def likeness(self, crops: Floats) -> Floats:
        """For each picture, its best correlation with any of these `crop_layouts`."""
        columns = np.ascontiguousarray(crops.T)
        starts = range(0, len(self._blocks), 16)
        best = [(self._blocks[start : start + 16] @ columns).max(axis=2) for start in starts]
        return np.concatenate(best).ravel()[: len(self._wholes)]

    def best_crop(self, crops: Floats, other: int) -> tuple[bool, Floats]:
        """Whether `other` is mirrored, and its place: [[top, bottom], [left, right]]."""
        best = np.argmax(crops @ self._wholes[other])
        mirrored, down, across = np.unravel_index(best, (2, len(_SPANS), len(_SPANS)))
        return bool(mirrored), np.array([_SPANS[down], _SPANS[across]])


def crop_layouts(mark: Bytes) -> Floats:
    """The layout of each crop of a fingerprint, then of each one's mirror image."""
    layouts = _layouts(mark, len(_SPANS))
    return np.concatenate([layouts, mirrored_layouts(layouts)])


def tapered_waves(starts: Floats, ends: Floats, count: int) -> Floats:
    """(..., wave, pixel): cosines over spans of pixels. All but the first ignore brightness."""
    x = (np.arange(SIDE) + 0.5 - starts[..., None, None]) / (ends - starts)[..., None, None]
    angle = np.pi * x.clip(0, 1).astype(np.float32)
    taper = np.sqrt(np.sin(angle).clip(0))
    taper /= taper.sum(axis=-1, keepdims=True)
    waves: Floats = np.cos(np.arange(count, dtype=np.float32)[:, None] * angle) * taper
    waves[..., 1:, :] -= waves[..., 1:, :].sum(axis=-1, keepdims=True) * taper
    return waves


def unit_layouts(strengths: Floats, emphasis: float) -> Floats:
    """Unit vectors from the strengths of waves, given as (layout, down, across)."""
    # Long waves are strong in every photo, and would drown what tells photos apart.
    weights = np.hypot(*np.indices(strengths.shape[1:], dtype=np.float32)) ** emphasis
    layouts = (strengths * weights).reshape(len(strengths), weights.size)
    unit: Floats = layouts / np.maximum(np.linalg.norm(layouts, axis=1, keepdims=True), 1e-2)
    return unit


def mirrored_layouts(layouts: Floats) -> Floats:
    """Mirroring left to right changes the sign of the odd waves across."""
    count = math.isqrt(layouts.shape[1])
    return np.where(np.tile(np.arange(count) % 2 == 1, count), -layouts, layouts)


def _layouts(mark: Bytes, spans: int) -> Floats:
    waves = _crop_waves()[: spans * _WAVES]
    grid = (waves @ mark.astype(np.float32) @ waves.T).reshape(spans, _WAVES, spans, _WAVES)
    return unit_layouts(grid.transpose(0, 2, 1, 3).reshape(-1, _WAVES, _WAVES), 1)


@cache
def _crop_waves() -> Floats:
    starts, ends = np.array(_SPANS).T * SIDE
    return frozen(tapered_waves(starts, ends, _WAVES).reshape(-1, SIDE))
