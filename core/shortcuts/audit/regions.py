"""How much of a map's evidence lies on the object, its rim and the background."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from core.base.arrays import Bools, Floats
from core.imaging.input_spec import length_scale
from core.model.explanation import Explanation

RIM_WIDTH = 8
"""At the reference side. Nodes that straddle the outline spill the object's evidence this far."""


@dataclass(frozen=True)
class RegionEvidence:
    """Sums of the map, positive where they support the predicted class."""

    object: float
    rim: float
    background: float

    @property
    def lead(self) -> float:
        """By how much the background outweighs the rest."""
        return self.background - self.object - self.rim

    @property
    def flagged(self) -> bool:
        return self.lead > 0


@dataclass(frozen=True)
class PackedMask:
    """A mask at network size, small enough to keep one for every picture."""

    bits: bytes
    shape: tuple[int, ...]

    def __post_init__(self) -> None:
        height, width = self.shape
        if min(height, width) < 1 or len(self.bits) != -(-height * width // 8):
            raise ValueError(f"a mask's bits do not fill its shape of {self.shape}")

    @classmethod
    def of(cls, pixels: Bools) -> Self:
        return cls(np.packbits(pixels).tobytes(), pixels.shape)

    @property
    def pixels(self) -> Bools:
        flat = np.unpackbits(
            np.frombuffer(self.bits, np.uint8), count=self.shape[0] * self.shape[1]
        )
        return flat.reshape(self.shape).astype(bool)


def with_rim(mask: Bools) -> Bools:
    """The object and every pixel within `RIM_WIDTH` of it (Euclidean)."""
    from scipy.ndimage import distance_transform_edt

    rim = max(round(RIM_WIDTH * length_scale(mask.shape)), 1)
    return np.asarray((distance_transform_edt(~mask) <= rim) & mask.any())


def weigh(why: Explanation, mask: Bools) -> RegionEvidence:
    """`mask` is (row, column) at network size."""
    support: Floats = why.pixels if why.label == why.classes[0] else -why.pixels
    near = with_rim(mask)
    regions = (mask, near & ~mask, ~near)
    return RegionEvidence(*(float(support[region].sum(dtype=np.float64)) for region in regions))
