"""A network: a configuration and the S2 kernels learned for it."""

import hashlib
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from core.arrays import Floats, frozen
from core.errors import UsageError
from core.network.config import NetworkConfig
from core.network.gabors import gabor_filters


@dataclass(frozen=True, eq=False)
class Network:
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
