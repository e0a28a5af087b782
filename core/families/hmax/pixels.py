"""The input layer and its local contrast enhancement."""

import numpy as np

from core.base.arrays import Floats
from core.base.geometry import Grid
from core.families.hmax.config import NetworkConfig
from core.families.hmax.parameters import Parameters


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
        return Grid.of_pixels(config.image_size, config.image_size)
