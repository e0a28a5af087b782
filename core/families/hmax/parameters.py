"""The numbers that define an HMAX network: its S1 filters and its learned S2 kernels."""

import hashlib
from dataclasses import dataclass
from functools import cached_property, lru_cache

import numpy as np

from core.base.arrays import Floats, frozen
from core.base.errors import UsageError
from core.families.hmax.config import NetworkConfig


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


@dataclass(frozen=True, eq=False)
class Parameters:
    config: NetworkConfig
    kernels: Floats
    """Unit-length S2 kernels, (kernel, orientation, row, column)."""

    def __post_init__(self) -> None:
        shape = (self.config.orientations, self.config.s2_size, self.config.s2_size)
        kernels = np.array(self.kernels, np.float32, order="C")
        if kernels.shape[1:] != shape or not len(kernels):
            raise UsageError(f"the kernels have shape {kernels.shape}; each must be {shape}")
        object.__setattr__(self, "kernels", frozen(kernels))
        lengths = np.linalg.norm(self.kernel_rows.astype(np.float64), axis=1)
        if not np.all(np.abs(lengths - 1) < 1e-3):
            raise UsageError("every kernel must have unit length")

    @property
    def kernel_count(self) -> int:
        return len(self.kernels)

    @property
    def kernel_rows(self) -> Floats:
        """The kernels as a (kernel, number) matrix."""
        return self.kernels.reshape(len(self.kernels), -1)

    @property
    def filters(self) -> Floats:
        """The S1 filters, (scale, orientation, phase, row, column)."""
        return gabor_filters(self.config)

    @cached_property
    def fingerprint(self) -> str:
        """Equal for networks that compute the same features."""
        return hashlib.sha256(repr(self.config).encode() + self.kernels.tobytes()).hexdigest()
