"""What one forward pass leaves behind. Of S2's millions of nodes, only the winners are kept."""

from dataclasses import dataclass, replace

import numpy as np

from core.base.arrays import Bools, Floats, Ints, frozen
from core.families.hmax.config import NetworkConfig
from core.families.hmax.parameters import Parameters


@dataclass(frozen=True, eq=False)
class SparseS2:
    """A number for some S2 nodes, given as (kernel, leader) pairs in any order; zero for the rest.

    Places that see identical patches form a group under one leader, and a pair stands for its
    kernel at every place of the group. That keeps a blank picture, where all nodes tie, small.
    """

    network: Parameters
    leader_of: Ints
    """For each place, the place that leads its group; a leader leads itself."""
    kernels: Ints
    leaders: Ints
    amounts: Floats
    """One for each pair: the number that each of its nodes holds."""

    @classmethod
    def shared(
        cls, network: Parameters, leader_of: Ints, kernels: Ints, leaders: Ints
    ) -> "SparseS2":
        """Each kernel's nodes share 1 equally."""
        ones = cls(network, leader_of, kernels, leaders, np.ones(len(kernels)))
        return replace(ones, amounts=1 / ones.part_totals()[kernels])

    @property
    def sizes(self) -> Ints:
        """How many nodes each pair stands for."""
        return np.bincount(self.leader_of)[self.leaders]

    def at(self, indices: Ints) -> Floats:
        config = self.network.config
        keys = self.kernels * config.places + self.leaders
        wanted = indices[:, 0] * config.places + self.leader_of[config.places_of(indices)]
        order = np.argsort(keys)
        pairs = order.take(np.searchsorted(keys, wanted, sorter=order), mode="clip")
        return np.where(keys[pairs] == wanted, self.amounts[pairs], 0.0)

    def part(self, index: int | None) -> Floats:
        """(scale, row, column): one kernel's numbers, or the sum over all kernels."""
        amounts = self.amounts if index is None else self.amounts * (self.kernels == index)
        totals = np.asarray(np.bincount(self.leaders, amounts, len(self.leader_of)), np.float64)
        return totals[self.leader_of].reshape(self.network.config.place_shape)

    def part_totals(self) -> Floats:
        totals = np.bincount(self.kernels, self.amounts * self.sizes, self.network.kernel_count)
        return np.asarray(totals, np.float64)


def group_leaders(*keys: Floats | Bools) -> Ints:
    """For each row, the first row that equals it in all of the given (row, number) arrays."""
    first: dict[tuple[bytes, ...], int] = {}
    rows = zip(*([row.tobytes() for row in key] for key in keys), strict=True)
    return np.array([first.setdefault(row, index) for index, row in enumerate(rows)], int)


@dataclass(frozen=True, eq=False)
class Activations:
    """Responses rise with the dot product, so maxima and ties are found before any `exp`."""

    network: Parameters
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
    winners: SparseS2
    """The S2 nodes that hold or tie with their kernel's maximum, and their shares in it."""
    features: Floats
    """(kernel,): the C2 values, which the classifier reads."""

    def __post_init__(self) -> None:
        for value in vars(self).values():
            if isinstance(value, np.ndarray):
                frozen(value)

    @property
    def config(self) -> NetworkConfig:
        return self.network.config

    def signed_dots(self) -> Floats:
        """(scale, orientation, phase, row, column): the dot product of every S1 node."""
        return np.stack([self.s1_dots, -self.s1_dots], axis=2)
