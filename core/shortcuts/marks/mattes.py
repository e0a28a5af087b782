"""Lifting a mark off the pictures that show it, with its own shape and transparency.

Once its examples are aligned, the median of their slopes holds the mark's edges and no
background's (Dekel et al., "On the Effectiveness of Visible Watermarks", 2017).
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from PIL import Image
from scipy import fft, ndimage
from scipy.spatial.distance import cdist

from core.base.arrays import Bytes, Floats, Ints
from core.base.geometry import Region, Size
from core.imaging.pictures import as_bytes
from core.masks.mask import along_edge

_STRETCHES = ((0.94, 0.97, 1, 1.03, 1.06), (0.98, 1, 1.02), (0.99, 1, 1.01))
_FARTHEST = 6
"""Pixels that an example may be moved in one round."""
_FAINTEST = 14
"""Levels. What changes a picture by less is noise."""
_STEADY = 14
_LEAST_ALIKE, _SURELY_ALIKE = 0.45, 0.7
_INK, _NOT_INK = 40, 110
"""Levels from an ink's colour: within which a pixel has it, and beyond which it has none."""
_LEAST_INK = 0.05
_MOST_SPRITES = 8
MARGIN = 8
"""Pixels of an example's crop that surround the mark."""

Example = tuple[Bytes, Region]


class Lifted(NamedTuple):
    sprites: tuple[Bytes, ...]
    """RGBA, each spanning an example's region."""
    alike: float = 0.0
    """The correlation of the examples' fine detail: near 1 for one thing stamped on them all."""
    inked: float = 0.0
    """From 0 to 1: how plainly they are all drawn in one colour."""
    ink: Floats | None = None
    """That colour, if the sprites were lifted by it."""


def lift(examples: Sequence[Example], size: Size) -> Lifted:
    """One matte of a mark that is always the same; the ink of some examples of one that changes;
    or else a few examples whole."""
    if len(examples) < 3:
        return Lifted(tuple(_cutout(cropped(*each, size)) for each in examples))
    crops = np.array([cropped(*each, size) for each in _aligned(examples, size)], np.float32)
    matte = _matte(crops)
    details = np.array([_detail(each)[matte[..., 3] > 64].ravel() for each in crops])
    rest = details.sum(axis=0) - details
    lengths = np.linalg.norm(details, axis=1) * np.linalg.norm(rest, axis=1)
    alike = float(np.median((details * rest).sum(axis=1) / (lengths + 1e-6)))
    ink, share = _ink(crops)
    # Grey, black and white are the colours of many things that nobody stamped.
    inked = min(share / (2 * _LEAST_INK), 1) * min(0.35 + float(np.ptp(ink)) / 200, 1)
    if alike < _SURELY_ALIKE and share >= _LEAST_INK and inked > alike - 0.2:
        return Lifted(_keyed(crops, ink), alike, inked, ink)
    whole = (matte,) if alike >= _LEAST_ALIKE else tuple(map(_cutout, crops[:_MOST_SPRITES]))
    return Lifted(whole, alike, inked)


def cropped(rgb: Bytes, region: Region, size: Size) -> Bytes:
    """Where the region overhangs the picture, the picture's edge is drawn out."""
    corners = np.reshape(region, (2, 2)) * rgb.shape[1::-1]
    start = np.floor(corners[0]).astype(int) - 2
    columns, rows = map(np.arange, start, corners[1].astype(int) + 3)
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
            fits = fft.irfft2(products, shape)[:, shifts[:, None], shifts]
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
    steady = within.all() or strays < min(_STEADY, 0.3 * np.median(strays[~within]))
    opaque = ndimage.binary_opening(within & steady)
    colour[opaque], alpha[opaque] = usual[opaque], 1
    return as_bytes(np.dstack([colour, 255 * alpha]))


def _integrated(crops: Floats) -> Floats:
    """The picture with the examples' median slopes, by Poisson's equation. Its rim is about 0."""
    down, across = (np.median(np.diff(crops, axis=axis), axis=0) for axis in (1, 2))
    divergence = np.diff(down, axis=0, prepend=0, append=0)
    divergence += np.diff(across, axis=1, prepend=0, append=0)
    rows, columns = (2 * np.cos(np.pi * np.arange(n) / n) - 2 for n in divergence.shape[:2])
    # The small constant keeps errors in the slopes from piling up across the picture.
    gains = 1 / (rows[:, None] + columns - 1e-3)
    whole = fft.idctn(fft.dctn(divergence, axes=(0, 1)) * gains[..., None], axes=(0, 1))
    return np.asarray(whole - np.median(along_edge(whole), axis=0))


def _depths(shape: tuple[int, ...]) -> Ints:
    """(row, column): how many pixels lie between each and the nearest side."""
    down, across = (np.minimum(np.arange(n), np.arange(n)[::-1]) for n in shape)
    return np.minimum.outer(down, across)


def _ink(crops: Floats) -> tuple[Floats, float]:
    """The colour that most examples have most of within, and not around; and how much of it."""
    rng, depths = np.random.default_rng(0), _depths(crops.shape[1:3])
    within = rng.choice(crops[:, depths >= MARGIN], 300, axis=1)
    around = rng.choice(crops[:, depths < MARGIN // 2], 300, axis=1)
    colours = rng.choice(within.reshape(-1, 3), 96)
    inner, outer = (
        (cdist(pixels.reshape(-1, 3), colours) < _INK).reshape(len(crops), -1, len(colours)).mean(1)
        for pixels in (within, around)
    )
    shares = np.quantile(inner - 2 * outer, 0.25, axis=0)
    return colours[shares.argmax()], max(float(shares.max()), 0.0)


def inkiness(pixels: Floats | Bytes, ink: Floats) -> Floats:
    """From 0 to 1, for each pixel."""
    distances = np.linalg.norm(pixels - ink, axis=-1)
    return np.asarray(((_NOT_INK - distances) / (_NOT_INK - _INK)).clip(0, 1))


def _keyed(crops: Floats, ink: Floats) -> tuple[Bytes, ...]:
    """From the examples whose surroundings are least like the ink."""
    alphas = inkiness(crops, ink)
    around = alphas[:, _depths(crops.shape[1:3]) < MARGIN // 2].mean(axis=1)
    cleanest = np.argsort(around, kind="stable")[: min(len(crops) // 2, _MOST_SPRITES)]
    # Thin strokes take on some of their surroundings' colour, so the truest are the farthest out.
    inky, sprites = crops[alphas > 0.5], []
    outward = inky @ (ink - crops.mean(axis=(0, 1, 2)))
    pure = inky[outward >= np.quantile(outward, 0.85)].mean(axis=0)
    for crop, alpha in zip(crops[cleanest], alphas[cleanest], strict=True):
        solid = ndimage.binary_fill_holes(alpha > 0.5)
        plate = ndimage.binary_opening(solid, iterations=5)  # With whatever is written on it.
        colour = np.where(plate[..., None], crop, pure)
        sprites.append(as_bytes(np.dstack([colour, 255 * np.maximum(alpha**2, plate)])))
    return tuple(sprites)


def _cutout(crop: Floats | Bytes) -> Bytes:
    """Fading out within the margin."""
    return as_bytes(np.dstack([crop, 64 * (_depths(crop.shape[:2]) - MARGIN + 4)]))
