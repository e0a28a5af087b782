"""Local contrast enhancement, which hands each contribution straight to the pixel beneath."""

import numpy as np

from core.base.arrays import Floats
from core.families.hmax.config import NetworkConfig
from core.families.hmax.windows import pooled


def enhance_contrast(image: Floats, config: NetworkConfig) -> Floats:
    """(x − mean) / √(variance + 1) over a window, with mirrored borders."""
    size, count = config.contrast_window, config.contrast_window**2
    exact = image.astype(np.float64)
    sums, squares = pooled(np.stack([exact, exact * exact]), size, 1, np.add, outside=None)
    mean = sums / count
    variance = (squares - count * mean * mean) / (count - 1)
    enhanced: Floats = ((image - mean) / np.sqrt(variance + 1)).astype(np.float32)
    return enhanced
