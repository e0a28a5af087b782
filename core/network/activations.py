"""What one forward pass leaves behind."""

from dataclasses import dataclass, fields

import numpy as np

from core.arrays import Floats, frozen
from core.network.config import NetworkConfig
from core.network.network import Network
from core.network.sparse import S2Set


@dataclass(frozen=True, eq=False)
class Activations:
    """Responses rise with the dot product, so maxima and ties are found before any `exp`."""

    network: Network
    image: Floats
    """(row, column), in [0, 1]."""
    contrast: Floats
    """(row, column): the image as S1 sees it."""
    s1_dots: Floats
    """(scale, orientation, row, column) for phase 0. Phase π is the negation."""
    c1_dots: Floats
    """(scale, orientation, row, column): the largest S1 dot product of each pool."""
    c1: Floats
    """(scale, orientation, row, column): C1 as S2 sees it, after whitening."""
    winners: S2Set
    """The S2 nodes that hold or tie with their kernel's maximum."""
    c2: Floats
    """(kernel,): the features that the classifier reads."""

    def __post_init__(self) -> None:
        for field in fields(self):
            if isinstance(value := getattr(self, field.name), np.ndarray):
                frozen(value)

    @property
    def config(self) -> NetworkConfig:
        return self.network.config
