"""A mark as parts at fixed offsets: learning one from examples, and finding it in a picture."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import NamedTuple, Self

import numpy as np
from scipy import ndimage

from core.base.arrays import Floats, Ints
from core.base.geometry import Region, combinations

STEP = 2
"""Cells from one part to the next."""
_SCALES = 1.09 ** np.arange(-4, 5)
_REACH = 20
"""Steps from an example's origin to the farthest part."""
_MOST_PARTS = 80
_WEAKEST = 0.35
_NUDGES = np.array([(y, x) for y in (0, -1, 1) for x in (0, -1, 1)])


class Match(NamedTuple):
    """Where a template's origin lies, in cells, and by how much its offsets are stretched."""

    score: float
    row: int
    column: int
    scale: float = 1.0


@dataclass(frozen=True, eq=False)
class Template:
    offsets: Ints = field(repr=False)
    """(part, 2) cells."""
    vectors: Floats = field(repr=False)
    """(part, value), scaled so that a score is about the mean cosine of the parts."""
    reach: tuple[float, float]
    """Cells from the origin to the mark's edges, down and across."""

    @classmethod
    def boxed(cls, grid: Floats, region: Region) -> tuple[Self, Match]:
        """What one picture has within a box, and the box's middle."""
        corners = np.reshape(region, (2, 2))[:, ::-1] * grid.shape[:2]
        middle, reach = corners.mean(axis=0).astype(int), (corners[1] - corners[0]) / 2
        match, steps = Match(1.0, *middle.tolist()), (reach - 1).clip(0).astype(int) // STEP
        offsets = combinations(*(range(-each, each + 1) for each in steps)) * STEP
        vectors = read(grid, match, offsets)
        parts = np.argsort(-np.linalg.norm(vectors, axis=1))[:_MOST_PARTS]
        return cls(offsets[parts], scaled(vectors[parts]), tuple(reach.tolist())), match

    @classmethod
    def grown(cls, examples: Sequence[tuple[Floats, Match]]) -> Self:
        """All that two or more examples have in common, in one piece around their origins."""
        steps = np.arange(-_REACH, _REACH + 1) * STEP
        offsets = np.stack(np.meshgrid(steps, steps, indexing="ij"), axis=2)
        total: Floats = np.zeros(1, np.float32)
        squares = total
        for grid, match in examples:
            seen = read(grid, match, offsets)
            total, squares = total + seen, squares + np.einsum("yxv,yxv->yx", seen, seen)
        pairs = len(examples) * (len(examples) - 1)
        alike = (np.einsum("yxv,yxv->yx", total, total) - squares) / pairs
        smooth = ndimage.uniform_filter(alike, 3) / 2 + alike / 2
        near = np.abs(offsets).max(axis=2) <= 2 * STEP
        peak = np.unravel_index(np.where(near, smooth, -1).argmax(), near.shape)
        kept = smooth >= min(max(_WEAKEST * smooth[peak], 0.3 / pairs**0.5), smooth[peak])
        pieces = ndimage.label(ndimage.binary_dilation(kept))[0]
        strength = np.where(kept & (pieces == pieces[peak]), alike, -1).ravel()
        parts = np.argsort(-strength)[: max(min((strength > 0).sum(), _MOST_PARTS), 1)]
        chosen = offsets.reshape(-1, 2)[parts]
        whole = np.concatenate([chosen, offsets.reshape(-1, 2)[strength > 0]])
        middle = (whole.min(axis=0) + whole.max(axis=0)) // 2
        reach = tuple((whole.max(axis=0) - middle + 1.5).tolist())
        return cls(chosen - middle, scaled(total.reshape(len(strength), -1)[parts]), reach)

    @property
    def intricacy(self) -> float:
        """About how many of its parts differ: a few for a line or a curve, dozens for a word."""
        products = self.vectors @ self.vectors.T
        return float(np.trace(products) ** 2 / ((products**2).sum() + 1e-12))

    def region(self, match: Match, grid: tuple[int, ...]) -> Region:
        """Around a match. It may overhang the picture."""
        middle, reach = np.add(match[1:3], 0.5), match.scale * np.array(self.reach)
        return Region(
            *(np.array([middle - reach, middle + reach]) / grid[:2])[:, ::-1].ravel().tolist()
        )

    def best(self, grid: Floats) -> Match:
        """Each part's best place proposes an origin at each scale, and all parts judge those."""
        rows, columns, length = grid.shape
        responses = self.vectors @ grid.reshape(-1, length).T
        peaks = np.stack(np.divmod(responses.argmax(axis=1), columns), axis=1)
        offsets = np.rint(_SCALES[:, None, None] * self.offsets).astype(int)
        starts = np.arange(len(peaks)) * rows * columns

        def scores(origins: Ints) -> Floats:
            """(scale, origin) for (scale, origin, 2)."""
            y, x = (origins[..., None, axis] + offsets[:, None, :, axis] for axis in (0, 1))
            inside = (y >= 0) & (y < rows) & (x >= 0) & (x < columns)
            return np.asarray(
                (responses.take(starts + y * columns + x, mode="clip") * inside).sum(2)
            )

        proposers = np.argsort(-responses.max(axis=1))[:16]
        origins = (peaks - offsets)[:, proposers]
        origins = origins[np.arange(len(_SCALES)), scores(origins).argmax(axis=1), None] + _NUDGES
        final = scores(origins) * (1 - 0.02 * np.abs(np.log(_SCALES)))[:, None]
        scale, nudge = np.unravel_index(final.argmax(), final.shape)
        row, column = origins[scale, nudge].tolist()
        return Match(float(final.max()), row, column, float(_SCALES[scale]))


def scaled(vectors: Floats) -> Floats:
    return np.asarray(vectors / (np.linalg.norm(vectors) * len(vectors) ** 0.5 + 1e-9))


def read(grid: Floats, match: Match, offsets: Ints) -> Floats:
    """(..., value): the vectors at (..., 2) offsets from a match. Zero outside the picture."""
    places = np.rint(match.scale * offsets).astype(int) + match[1:3]
    within = places.clip(0, np.array(grid.shape[:2]) - 1)
    inside = (places == within).all(axis=-1, keepdims=True)
    return np.asarray(grid[within[..., 0], within[..., 1]] * inside)
