"""A picture as a coarse grid: how likely each patch is the object's, and which patches are alike.

DINOv2 gives the good grid. Colour and texture give a rough one, with no download.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np
from PIL import Image
from scipy import ndimage

from core.base.arrays import Bools, Bytes, Floats

_PATCHES = 400
_CHANNELS = 48

# Chosen on Caltech101's airplanes, chairs, dalmatians and leopards.
_TEMPERATURE = 0.2
_LEAST_ATTENTION = 0.05
_EVEN_ODDS = -0.85
_STEEPNESS = 3.5

_PATCH_SIDE = 10
_TEXTURE_WEIGHT = 8.0
_UNLIKE_WEIGHT = 1.5
_CENTRAL_WEIGHT = 3.5
_NEAREST = 10


@dataclass(frozen=True, eq=False)
class Patches:
    odds: Floats
    """(row, column): the log odds of belonging to the main object."""
    tokens: Floats
    """(row, column, channel), of length 1. Patches of one thing have a high dot product."""

    def to_bytes(self) -> bytes:
        values = np.concatenate([self.odds[..., None], self.tokens], axis=2)
        return np.array(values.shape, "<u2").tobytes() + values.astype("<f2").tobytes()

    @classmethod
    def from_bytes(cls, data: bytes) -> Self:
        shape = np.frombuffer(data, "<u2", count=3)
        values = np.frombuffer(data, "<f2", offset=shape.nbytes).reshape(shape).astype(np.float32)
        return cls(values[..., 0], values[..., 1:])


def grid_for(rgb: Bytes) -> tuple[int, int]:
    """(rows, columns) of about 400 patches, as square as the picture's proportions allow."""
    rows = int(np.clip(round((_PATCHES * rgb.shape[0] / rgb.shape[1]) ** 0.5), 8, _PATCHES // 8))
    return rows, round(_PATCHES / rows)


def border(grid: tuple[int, ...]) -> Bools:
    return np.pad(np.zeros((grid[0] - 2, grid[1] - 2), bool), 1, constant_values=True)


def from_attention(tokens: Floats, attention: Floats, grid: tuple[int, int]) -> Patches:
    """From `VisionTransformer.run`.

    Attention picks out an object's telling parts. Averaging it over patches that are alike spreads
    it to the whole object, and evens out the stray patches that DINOv2 uses as scratch space.
    """
    tokens = _unit(tokens)
    relative = attention / attention.mean(axis=1, keepdims=True)
    likeness = tokens @ tokens.T
    weights = np.exp((likeness - 1) / _TEMPERATURE)
    spread = weights @ np.log(relative + _LEAST_ATTENTION).mean(axis=0) / weights.sum(axis=1)
    odds = _STEEPNESS * (spread - _EVEN_ODDS)
    return Patches(odds.reshape(grid), _embedding(likeness).reshape(*grid, -1))


def from_colours(rgb: Bytes) -> Patches:
    """The object is what lies near the middle and looks unlike the picture's border."""
    grid = grid_for(rgb)
    looks = _looks(rgb, grid)
    squares = (looks**2).sum(axis=1)
    distances = np.sqrt((squares[:, None] + squares - 2 * looks @ looks.T).clip(0))
    tokens = _embedding(np.exp(-distances / (distances.mean() + 0.02)))
    unlike = np.sort(distances[:, border(grid).ravel()], axis=1)[:, :_NEAREST].mean(axis=1)
    unlike = np.log(unlike + 0.03)
    across, down = np.meshgrid(*(np.linspace(-1, 1, side) for side in grid[::-1]))
    central = 0.7 - np.hypot(across, down).ravel()
    weights = np.exp(-((distances / (distances.mean() / 4 + 0.02)) ** 2))
    central = (central + weights @ central / weights.sum(axis=1)) / 2
    central *= min(1, 4 * unlike.std())  # The middle of an even texture is no object.
    odds = _UNLIKE_WEIGHT * (unlike - unlike.mean()) + _CENTRAL_WEIGHT * central
    return Patches(ndimage.gaussian_filter(odds.reshape(grid), 0.7), tokens.reshape(*grid, -1))


def opponent_colours(rgb: Bytes) -> Floats:
    """(3, row, column): brightness, red less brightness and blue less it, each about 0 to 1."""
    red, green, blue = np.moveaxis(rgb, 2, 0).astype(np.float32) / 256
    grey = (red + green + blue) / 3
    return np.stack([grey, 2 * (red - grey) + 0.5, 2 * (blue - grey) + 0.5])


def _looks(rgb: Bytes, grid: tuple[int, int]) -> Floats:
    """(patch, 7): the mean colour, and the strength of edges in four directions."""
    size = (grid[1] * _PATCH_SIDE, grid[0] * _PATCH_SIDE)
    colours = opponent_colours(np.asarray(Image.fromarray(rgb).resize(size)))
    down, across = np.gradient(colours[0])
    slopes = np.abs([down, across, (down + across) / 2**0.5, (down - across) / 2**0.5])
    planes = np.concatenate([colours, _TEXTURE_WEIGHT * slopes])
    means = planes.reshape(-1, grid[0], _PATCH_SIDE, grid[1], _PATCH_SIDE).mean(axis=(2, 4))
    return np.asarray(means.reshape(len(planes), -1).T)


def _embedding(products: Floats) -> Floats:
    """Unit vectors, short enough to cache, with about these dot products: by random probes."""
    probes = np.random.default_rng(0).normal(size=(len(products), _CHANNELS)).astype(np.float32)
    basis = np.linalg.qr(products @ probes)[0]
    values, vectors = np.linalg.eigh(basis.T @ products @ basis)
    return _unit(basis @ vectors * np.sqrt(values.clip(0)))


def _unit(vectors: Floats) -> Floats:
    return np.asarray(vectors / (np.linalg.norm(vectors, axis=-1, keepdims=True) + 1e-12))
