"""The random values that stand in for a representation (eq. A.4)."""

from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from core.base.arrays import Floats, frozen
from core.base.errors import UsageError

MOST_DRAWS = 10_000
MOST_SIGMA = 100.0
MOST_SEED = 2**32 - 1


@dataclass(frozen=True)
class Draws:
    """`count` draws from N(learned value, σ²I), each scaled to unit length.

    Every representation and every picture gets the same noise, so their errors are correlated.
    """

    count: int = 100
    sigma: float = 1.0
    seed: int = 0

    def __post_init__(self) -> None:
        if not 1 <= self.count <= MOST_DRAWS:
            raise UsageError(f"the number of draws is {self.count}; use 1 to {MOST_DRAWS:,}")
        if not 0 <= self.sigma <= MOST_SIGMA:
            raise UsageError(f"σ is {self.sigma}; it must be from 0 to {MOST_SIGMA:g}")
        if not 0 <= self.seed <= MOST_SEED:
            raise UsageError(f"the seed is {self.seed}; it must be from 0 to {MOST_SEED}")
        object.__setattr__(self, "sigma", float(self.sigma))

    def noise(self, length: int) -> Floats:
        """(draw, length): what is added to a representation of that many numbers."""
        return _noise(self, length)

    def growth(self, rows: Floats) -> Floats:
        """(row, draw): by how much the noise lengthens each row. Exactly 1 when σ is 0."""
        noise = self.noise(rows.shape[1])
        gain = 2 * (rows @ noise.T) + np.einsum("ij,ij->i", noise, noise)
        return np.asarray(np.sqrt(1 + gain.astype(np.float64)))


@lru_cache(maxsize=4)
def _noise(draws: Draws, length: int) -> Floats:
    normal = np.random.default_rng(draws.seed).standard_normal((draws.count, length))
    return frozen((draws.sigma * normal).astype(np.float32))
