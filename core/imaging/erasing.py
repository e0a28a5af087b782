"""Blurring a region, which takes its detail but leaves its colour; `fill_in` takes both."""

from collections.abc import Iterable, Iterator
from functools import lru_cache

import numpy as np

from core.base.arrays import Bools, Floats, frozen
from core.base.errors import UsageError
from core.base.geometry import Box
from core.imaging.input_spec import REFERENCE_SIDE

BLUR_SIGMA = 10.0
"""Of the blur that replaces a region's detail, in pixels of the reference side."""
FEATHER_SIGMA = 2.0
"""Of the soft border of a blurred region, in pixels of the reference side."""


def erase(image: Floats, mask: Bools | Floats) -> Floats:
    """Blend the masked region into the picture's own blur, through a feathered mask.

    `image` is (rows, columns) or (rows, columns, channels), of any size; `mask` is (rows,
    columns), true or 1 where to blur. Pixels beyond the feather are returned unchanged.
    """
    if mask.shape != image.shape[:2]:
        raise UsageError(f"a mask of shape {mask.shape} does not fit a picture of {image.shape}")
    soft, size = blurred(image), (image.shape[1], image.shape[0])
    return blend(image, soft, blur(mask.astype(soft.dtype), picture_sigmas(FEATHER_SIGMA, size)))


def blur_boxes(image: Floats, boxes: Iterable[Box]) -> Iterator[Floats]:
    """As `erase`, for each box alone, but blurring only once."""
    soft = blurred(image)
    down, across = (
        _blur_matrix(side, FEATHER_SIGMA * side / REFERENCE_SIDE) for side in image.shape[:2]
    )
    for rows, columns in (box.slices for box in boxes):
        edges = down[:, rows].sum(1, soft.dtype), across[:, columns].sum(1, soft.dtype)
        yield blend(image, soft, np.outer(*edges))


def blurred(image: Floats) -> Floats:
    """What takes the place of a region's detail."""
    return blur(image, picture_sigmas(BLUR_SIGMA, (image.shape[1], image.shape[0])))


def blend(under: Floats, over: Floats, weight: Floats) -> Floats:
    """`over` where the (rows, columns) `weight` is 1, and exactly `under` where it is 0."""
    mixed: Floats = under + (weight[..., None] if under.ndim == 3 else weight) * (over - under)
    # Rounding must not push white past 1.
    return np.clip(mixed, min(under.min(), over.min()), max(under.max(), over.max()))


def picture_sigmas(sigma: float, size: tuple[int, int]) -> tuple[float, float]:
    """The (x, y) widths that become `sigma` once a picture is at the reference side."""
    return sigma * size[0] / REFERENCE_SIDE, sigma * size[1] / REFERENCE_SIDE


def blur(image: Floats, sigmas: tuple[float, float]) -> Floats:
    """A Gaussian blur by (x, y) pixels with mirrored borders, of each channel."""
    dtype = np.result_type(image.dtype, np.float32)
    down = _blur_matrix(image.shape[0], sigmas[1]).astype(dtype)
    across = _blur_matrix(image.shape[1], sigmas[0]).astype(dtype)
    planes = np.ascontiguousarray(np.moveaxis(np.atleast_3d(image), 2, 0), dtype=dtype)
    smooth: Floats = down @ planes @ across.T
    return np.moveaxis(smooth, 0, 2).reshape(image.shape)


@lru_cache(maxsize=8)
def _blur_matrix(length: int, sigma: float) -> Floats:
    """One axis's blur as a matrix: for kernels this wide a product beats a convolution."""
    reach = int(4 * sigma + 0.5)
    taps = np.exp(-0.5 * (np.arange(-reach, reach + 1) / max(sigma, 1e-6)) ** 2)
    rows = np.arange(length)
    mirrored = np.pad(rows, reach, mode="reflect")
    matrix = np.zeros((length, length))
    for offset, tap in enumerate(taps / taps.sum()):
        matrix[rows, mirrored[offset : offset + length]] += tap
    return frozen(matrix)
