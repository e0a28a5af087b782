"""The input layer and its local contrast enhancement."""

import numpy as np

from core.base.arrays import Floats, Ints
from core.base.errors import UsageError
from core.base.geometry import Grid
from core.families.hmax.activations import Activations
from core.families.hmax.config import NetworkConfig
from core.families.hmax.parameters import Parameters


def checked_image(image: Floats, config: NetworkConfig) -> Floats:
    """A float32 copy of a valid input, so that the caller may go on changing the original."""
    copy = np.array(image, np.float32, order="C")
    size = config.image_size
    if copy.shape != (size, size):
        raise UsageError(
            f"the image has shape {copy.shape}, but this network takes {size}×{size} grey values; "
            f"use load_image(path, {size})"
        )
    # The slack admits added noise, and still catches NaN and 0 to 255.
    if not (copy.min() >= -1 and copy.max() <= 2):
        raise UsageError(
            f"the image's values run from {copy.min()} to {copy.max()}; they must lie in [0, 1]"
        )
    return copy


def enhance_contrast(image: Floats, config: NetworkConfig) -> Floats:
    """(x − mean) / √(variance + 1) over a window, with mirrored borders."""
    size = config.contrast_window
    count = size * size
    padded = np.pad(image.astype(np.float64), size // 2, mode="reflect")
    mean = _window_sums(padded, size) / count
    variance = (_window_sums(padded * padded, size) - count * mean * mean) / (count - 1)
    enhanced: Floats = ((image - mean) / np.sqrt(variance + 1)).astype(np.float32)
    return enhanced


def _window_sums(padded: Floats, size: int) -> Floats:
    """Each window is summed afresh: running sums would round equal windows differently."""
    side = len(padded) - size + 1
    rows = padded[:side].copy()
    for offset in range(1, size):
        rows += padded[offset : offset + side]
    sums = rows[:, :side].copy()
    for offset in range(1, size):
        sums += rows[:, offset : offset + side]
    return sums


class Pixels:
    """Contrast enhancement hands each contribution straight to the pixel beneath."""

    name = "pixels"
    axes: tuple[str, ...] = ("row", "column")

    def shape(self, network: Parameters) -> tuple[int, ...]:
        return (network.config.image_size,) * 2

    def grid(self, config: NetworkConfig) -> Grid:
        return Grid(config.image_size, config.image_size, stride=1, reach=0)

    def values(self, run: Activations, nodes: Ints) -> Floats:
        values: Floats = run.contrast[tuple(nodes.T)]
        return values
