"""The S1 filters."""

from functools import lru_cache

import numpy as np

from core.arrays import Floats, frozen
from core.network.config import NetworkConfig


@lru_cache(maxsize=8)
def gabor_filters(config: NetworkConfig) -> Floats:
    """Unit-length filters, (scale, orientation, phase, row, column)."""
    half = config.s1_size // 2
    y, x = np.mgrid[-half : half + 1, -half : half + 1]
    angles = np.radians([config.angle(k) for k in range(config.orientations)])[:, None, None]
    wavelengths = np.array(config.wavelengths)[:, None, None, None]
    across = x * np.cos(angles) + y * np.sin(angles)
    along = -x * np.sin(angles) + y * np.cos(angles)
    envelope = np.exp(-(across**2 + (config.gabor_aspect * along) ** 2) / (wavelengths**2 / 2))
    filters = np.sin(2 * np.pi * across / wavelengths) * envelope
    filters /= np.linalg.norm(filters, axis=(-2, -1), keepdims=True)
    return frozen(np.stack([filters, -filters], axis=2).astype(np.float32))
