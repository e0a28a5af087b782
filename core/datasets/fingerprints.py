"""Small summaries of pictures, and a quick search for the ones that may be copies or crops."""

import itertools
from collections.abc import Sequence
from functools import cache

import numpy as np
from PIL import Image

from core.arrays import Bytes, Floats, frozen

SIDE = 64

_WAVES = 7
_TRIMS = (0.0, 0.1, 0.2, 0.3)
SPANS = tuple((a, 1 - b) for a, b in itertools.product(_TRIMS, _TRIMS) if a + b < 0.35)
"""The parts of a side, as fractions, that the search tries as crops. The first is all of it."""

_BLOCK = 2048


def fingerprint(image: Floats) -> Bytes:
    """A network input as a 64×64 uint8 miniature: all that `group_duplicates` needs of it."""
    full = Image.fromarray(np.asarray(image, dtype=np.float32))
    small = np.asarray(full.resize((SIDE, SIDE), Image.Resampling.BILINEAR))
    return np.asarray(np.rint(small.clip(0, 1) * 255), dtype=np.uint8)


class Search:
    """Compares coarse layouts: crops of one picture, mirrored or not, against all others whole."""

    def __init__(self, fingerprints: Sequence[Bytes]) -> None:
        self._wholes = np.array([_layouts(mark, 1)[0] for mark in fingerprints])

    def likeness(self, crops: Floats) -> Floats:
        """For each picture, its best correlation with any of these `crop_layouts`."""
        blocks = range(0, len(self._wholes), _BLOCK)
        return np.concatenate(
            [(crops @ self._wholes[i : i + _BLOCK].T).max(axis=0) for i in blocks]
        )

    def best_crop(self, crops: Floats, other: int) -> tuple[bool, Floats]:
        """Whether `other` is mirrored, and its place: [[top, bottom], [left, right]]."""
        best = np.argmax(crops @ self._wholes[other])
        mirrored, down, across = np.unravel_index(best, (2, len(SPANS), len(SPANS)))
        return bool(mirrored), np.array([SPANS[down], SPANS[across]])


def crop_layouts(mark: Bytes) -> Floats:
    """The layout of each crop of a fingerprint, then of each one's mirror image."""
    layouts = _layouts(mark, len(SPANS))
    odd = np.tile(np.arange(_WAVES) % 2 == 1, _WAVES)
    return np.concatenate([layouts, np.where(odd, -layouts, layouts)])


def _layouts(mark: Bytes, spans: int) -> Floats:
    """Unit vectors of the lowest cosine waves in each pair of the first `spans` spans."""
    waves = _waves()[: spans * _WAVES]
    grid = (waves @ mark.astype(np.float32) @ waves.T).reshape(spans, _WAVES, spans, _WAVES)
    # Long waves are strong in every photo, and would drown what tells photos apart.
    weights = np.hypot(*np.indices((_WAVES, _WAVES), dtype=np.float32))
    layouts = (grid.transpose(0, 2, 1, 3) * weights).reshape(spans * spans, -1)
    unit: Floats = layouts / np.maximum(np.linalg.norm(layouts, axis=1, keepdims=True), 1e-2)
    return unit


@cache
def _waves() -> Floats:
    """Rows of tapered cosines over each span. All but each span's first ignore brightness."""
    rows = []
    for start, end in SPANS:
        x = (((np.arange(SIDE) + 0.5) / SIDE - start) / (end - start)).clip(0, 1)
        taper = np.sqrt(np.sin(np.pi * x).clip(0))
        taper /= taper.sum()
        waves = np.cos(np.pi * np.arange(_WAVES)[:, None] * x) * taper
        waves[1:] -= waves[1:].sum(axis=1, keepdims=True) * taper
        rows.append(waves)
    return frozen(np.concatenate(rows).astype(np.float32))
