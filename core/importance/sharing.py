"""Whether two tasks depend on the same representations."""

from dataclasses import dataclass

import numpy as np

from core.arrays import Bytes, Floats
from core.errors import UsageError
from core.importance.result import Estimate

_YELLOW, _BLUE = np.array([255, 199, 0]), np.array([0, 56, 255])
"""They add up to white."""
_UNSATURATED = 0.95


@dataclass(frozen=True, eq=False)
class Sharing:
    """Two tasks, or two classes, side by side. A correlation is None if either side is constant."""

    first: Estimate
    second: Estimate

    def __post_init__(self) -> None:
        if self.first.bits.shape != self.second.bits.shape:
            raise UsageError("only importances of the same layer of one network can be compared")

    @property
    def correlation(self) -> float | None:
        """Pearson's."""
        return correlation(self.first.bits, self.second.bits)

    @property
    def rank_correlation(self) -> float | None:
        """Spearman's."""
        return rank_correlation(self.first.bits, self.second.bits)

    def colours(self) -> Bytes:
        """(representation, 3) RGB: yellow serves the first, blue the second, white both."""
        return mixed_colours(_brightness(self.first.bits), _brightness(self.second.bits))

    def grid(self, columns: int) -> Bytes:
        """The paper's picture as (row, column, 4) RGBA. Cells after the last are transparent."""
        colours = self.colours()
        cells = np.zeros((-(-len(colours) // columns) * columns, 4), np.uint8)
        cells[: len(colours), :3], cells[: len(colours), 3] = colours, 255
        return cells.reshape(-1, columns, 4)


def mixed_colours(first: Floats, second: Floats) -> Bytes:
    """(..., 3) RGB for two brightnesses from 0 to 1."""
    return np.asarray(np.rint(first[..., None] * _YELLOW + second[..., None] * _BLUE), np.uint8)


def correlation(first: Floats, second: Floats) -> float | None:
    if np.ptp(first) == 0 or np.ptp(second) == 0:
        return None
    return float(np.corrcoef(first, second)[0, 1])


def rank_correlation(first: Floats, second: Floats) -> float | None:
    return correlation(_ranks(first), _ranks(second))


def _ranks(values: Floats) -> Floats:
    """Ties share their mean rank. SciPy has this, but importing it would stall the window."""
    _, which, counts = np.unique(values, return_inverse=True, return_counts=True)
    return np.asarray((np.cumsum(counts) - (counts - 1) / 2)[which])


def _brightness(bits: Floats) -> Floats:
    """Each task has a scale of its own, since a surer classifier has more bits throughout."""
    full = float(np.quantile(bits, _UNSATURATED)) or float(bits.max()) or 1.0
    return (bits / full).clip(0, 1)
