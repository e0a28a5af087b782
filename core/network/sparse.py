"""S2 has millions of nodes, of which few contribute. These types hold only those."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from core.arrays import Bools, Floats, Ints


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

    nodes: S2Set
    amounts: Floats
    """One for each pair: the number that each of its nodes holds."""

    @classmethod
    def single(cls, places: int, kernel: int, place: int, amount: float) -> "SparseS2":
        alone = S2Set(np.arange(places), np.array([kernel]), np.array([place]))
        return cls(alone, np.array([amount]))

    def at(self, kernels: Ints, places: Ints) -> Floats:
        pairs = self.nodes.pairs_at(kernels, places)
        return np.where(pairs >= 0, self.amounts[pairs], 0.0)

    def by_place(self, kernel: int | None = None) -> Floats:
        """One kernel's numbers, or the sum over all kernels, at each place."""
        nodes = self.nodes
        amounts = self.amounts if kernel is None else self.amounts * (nodes.kernels == kernel)
        totals = np.bincount(nodes.leaders, amounts, minlength=len(nodes.leader_of))
        return np.asarray(totals[nodes.leader_of], np.float64)


def group_leaders(*keys: Floats | Bools) -> Ints:
    """For each row, the first row that equals it in all of the given (row, number) arrays."""
    first: dict[tuple[bytes, ...], int] = {}
    rows = zip(*([row.tobytes() for row in key] for key in keys), strict=True)
    return np.array([first.setdefault(row, index) for index, row in enumerate(rows)])
