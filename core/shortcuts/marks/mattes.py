"""Lifting a mark off the pictures that show it, with its own shape and transparency.

Once its examples are aligned, the median of their slopes holds the mark's edges and no
background's (Dekel et al., "On the Effectiveness of Visible Watermarks", 2017).
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from PIL import Image
from scipy import fft, ndimage

from core.base.arrays import Bytes, Floats
from core.base.geometry import Region, Size
from core.imaging.pictures import as_bytes

_STRETCHES = ((0.94, 0.97, 1, 1.03, 1.06), (0.98, 1, 1.02), (0.99, 1, 1.01))
_FARTHEST = 6
"""Pixels that an example may be moved in one round."""
_FAINTEST = 14
"""Levels. What changes a picture by less is noise."""
_STEADY = 14
_LEAST_ALIKE = 0.45

Example = tuple[Bytes, Region]


class Lifted(NamedTuple):
    sprites: tuple[Bytes, ...]
    """RGBA, spanning an example's region: one clean matte, or else cut-outs of a few examples."""
    alike: float
    """The correlation of the examples' fine detail: near 1 for one thing stamped on them all."""


def lift(examples: Sequence[Example], size: Size) -> Lifted:
    if len(examples) < 3:
        return Lifted(_cutouts(examples, size), 0.0)
    crops = np.array([cropped(*each, size) for each in _aligned(examples, size)], np.float32)
    matte = _matte(crops)
    details = np.array([_detail(each)[matte[..., 3] > 64].ravel() for each in crops])
    rest = details.sum(axis=0) - details
    lengths = np.linalg.norm(details, axis=1) * np.linalg.norm(rest, axis=1)
    alike = float(np.median((details * rest).sum(axis=1) / (lengths + 1e-6)))
    return Lifted((matte,) if alike >= _LEAST_ALIKE else _cutouts(examples, size), alike)


def cropped(rgb: Bytes, region: Region, size: Size) -> Bytes:
    """Where the region overhangs the picture, the picture's edge is drawn out."""
    corners = np.reshape(region, (2, 2)) * rgb.shape[1::-1]
    start = np.floor(corners[0]).astype(int) - 2
    columns, rows = (
        np.arange(a, b + 3) for a, b in zip(start, corners[1].astype(int), strict=True)
    )
    part = Image.fromarray(rgb.take(rows, 0, mode="clip").take(columns, 1, mode="clip"))
    box = tuple((corners - start).ravel().tolist())
    return np.asarray(part.resize(size, Image.Resampling.BICUBIC, box))


def _detail(crop: Floats | Bytes) -> Floats:
    """Strong edges count for little more than faint ones."""
    values = np.asarray(crop, np.float32)
    return np.asarray(np.tanh((values - ndimage.uniform_filter(values, (7, 7, 1))) / 24))


def _aligned(examples: Sequence[Example], size: Size) -> list[Example]:
    """Each is moved and stretched to where its detail best fits the mean of all."""
    aligned, shifts = list(examples), np.arange(-_FARTHEST, _FARTHEST + 1)
    shape = [fft.next_fast_len(side + _FARTHEST, True) for side in size[::-1]]

    def spectrum(rgb: Bytes, region: Region) -> Floats:
        return np.asarray(fft.rfft2(_detail(cropped(rgb, region, size)), shape, (0, 1)))

    for stretches in _STRETCHES:
        spectra = [spectrum(*each) for each in aligned]
        total = np.sum(spectra, axis=0)
        for index, (rgb, region) in enumerate(aligned):
            corners, others = np.reshape(region, (2, 2)), (total - spectra[index]).conj()
            middle = corners.mean(axis=0)
            tried = [middle + (corners - middle) * stretch for stretch in stretches]
            products = [(spectrum(rgb, Region(*x.ravel())) * others).sum(axis=2) for x in tried]
            fits = (
                fft.irfft2(products, shape)
                .take(shifts, 1, mode="wrap")
                .take(shifts, 2, mode="wrap")
            )
            best, down, across = np.unravel_index(fits.argmax(), fits.shape)
            move = (tried[best][1] - tried[best][0]) * shifts[[across, down]] / size
            aligned[index] = rgb, Region(*(tried[best] + move).ravel().tolist())
    return aligned


def _matte(crops: Floats) -> Bytes:
    """As clear as can be, where the examples differ; opaque, where they do not."""
    usual, change = np.median(crops, axis=0), _integrated(crops)
    behind = ndimage.gaussian_filter(usual - change, (4, 4, 0)).clip(8, 247)
    needed = np.maximum(change / (255 - behind), -change / behind).max(axis=2).clip(0, 1)
    size = np.abs(change).max(axis=2)
    floor = max(_FAINTEST, 0.2 * np.quantile(size, 0.98))
    alpha = needed * (size / floor - 0.5).clip(0, 1)
    colour = behind + change / np.maximum(needed, 0.05)[..., None]
    strays = np.median(np.abs(crops - usual).max(axis=3), axis=0)
    within = ndimage.binary_fill_holes(size > floor)
    steady = (
        (strays < min(_STEADY, 0.3 * np.median(strays[~within]))) if not within.all() else within
    )
    opaque = within & ndimage.binary_fill_holes(ndimage.binary_opening(within & steady))
    colour[opaque], alpha[opaque] = usual[opaque], 1
    return as_bytes(np.dstack([colour, 255 * alpha]))


def _integrated(crops: Floats) -> Floats:
    """The picture with the examples' median slopes, by Poisson's equation. Its rim is about 0."""
    down, across = (np.median(np.diff(crops, axis=axis), axis=0) for axis in (1, 2))
    divergence = np.diff(down, axis=0, prepend=0, append=0) + np.diff(
        across, axis=1, prepend=0, append=0
    )
    rows, columns = (2 * np.cos(np.pi * np.arange(n) / n) - 2 for n in divergence.shape[:2])
    # The small constant keeps errors in the slopes from piling up across the picture.
    gains = 1 / (rows[:, None] + columns - 1e-3)
    whole = fft.idctn(fft.dctn(divergence, axes=(0, 1)) * gains[..., None], axes=(0, 1))
    rim = np.concatenate([whole[0], whole[-1], whole[:, 0], whole[:, -1]])
    return np.asarray(whole - np.median(rim, axis=0))


def _cutouts(examples: Sequence[Example], size: Size) -> tuple[Bytes, ...]:
    across, down = (np.minimum(np.arange(side), np.arange(side)[::-1]) + 1 for side in size)
    alpha = as_bytes(85 * np.minimum.outer(down, across))
    return tuple(np.dstack([cropped(*each, size), alpha]) for each in examples[:8])
