"""What one forward pass leaves behind. Of S2's millions of nodes, only the winners are kept."""

import math
from dataclasses import dataclass, fields
from functools import cached_property

import numpy as np

from core.base.arrays import Bools, Floats, Ints, frozen
from core.families.hmax.config import NetworkConfig
from core.families.hmax.parameters import Parameters


@dataclass(frozen=True, eq=False)
class S2Set:
    """A set of S2 nodes, as (kernel, leader) pairs in any order.

    Places that see identical patches form a group under one leader, and a pair stands for its
    kernel at every place of the group. That keeps a blank picture, where all nodes tie, small.
    """

    leader_of: Ints
    """For each place, the place that leads its group; a leader leads itself."""
    kernels: Ints
    leaders: Ints

    @cached_property
    def sizes(self) -> Ints:
        """How many nodes each pair stands for."""
        return np.bincount(self.leader_of, minlength=len(self.leader_of))[self.leaders]

    def places_of(self, kernel: int) -> Bools:
        return np.isin(self.leader_of, self.leaders[self.kernels == kernel])

    def pairs_at(self, kernels: Ints, places: Ints) -> Ints:
        """The pair that holds each given node, or -1."""
        wanted = kernels.astype(np.int64) * len(self.leader_of) + self.leader_of[places]
        keys, order = self._sorted_keys
        found = np.searchsorted(keys, wanted).clip(max=len(keys) - 1)
        return np.where(keys[found] == wanted, order[found], -1)

    @cached_property
    def _sorted_keys(self) -> tuple[Ints, Ints]:
        keys = self.kernels.astype(np.int64) * len(self.leader_of) + self.leaders
        order = np.argsort(keys)
        return keys[order], order


@dataclass(frozen=True, eq=False)
class SparseS2:
    """A number for each node of a set, and zero for every other S2 node."""

    shape: tuple[int, ...]
    """(kernel, scale, row, column)."""
    nodes: S2Set
    amounts: Floats
    """One for each pair: the number that each of its nodes holds."""

    @classmethod
    def single(cls, shape: tuple[int, ...], node: tuple[int, ...], amount: float) -> "SparseS2":
        place = np.ravel_multi_index(node[1:], shape[1:])
        alone = S2Set(np.arange(math.prod(shape[1:])), np.array(node[:1]), np.array([place]))
        return cls(shape, alone, np.array([amount]))

    def at(self, indices: Ints) -> Floats:
        places = np.asarray(np.ravel_multi_index(tuple(indices.T[1:]), self.shape[1:]))
        pairs = self.nodes.pairs_at(indices[:, 0], places)
        return np.where(pairs >= 0, self.amounts[pairs], 0.0)

    def part(self, index: int | None) -> Floats:
        """(scale, row, column): one kernel's numbers, or the sum over all kernels."""
        nodes = self.nodes
        amounts = self.amounts if index is None else self.amounts * (nodes.kernels == index)
        totals = np.bincount(nodes.leaders, amounts, minlength=len(nodes.leader_of))
        return np.asarray(totals[nodes.leader_of], np.float64).reshape(self.shape[1:])

    def part_totals(self) -> Floats:
        totals = np.bincount(self.nodes.kernels, self.amounts * self.nodes.sizes, self.shape[0])
        return np.asarray(totals, np.float64)


def group_leaders(*keys: Floats | Bools) -> Ints:
    """For each row, the first row that equals it in all of the given (row, number) arrays."""
    first: dict[tuple[bytes, ...], int] = {}
    rows = zip(*([row.tobytes() for row in key] for key in keys), strict=True)
    return np.array([first.setdefault(row, index) for index, row in enumerate(rows)])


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
    winners: S2Set
    """The S2 nodes that hold or tie with their kernel's maximum."""
    features: Floats
    """(kernel,): the C2 values, which the classifier reads."""

    def __post_init__(self) -> None:
        for field in fields(self):
            if isinstance(value := getattr(self, field.name), np.ndarray):
                frozen(value)

    @property
    def config(self) -> NetworkConfig:
        return self.network.config
