"""Nodes of the network, and the links between them."""

import operator
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from core.base.arrays import Bools, Floats, Ints
from core.base.errors import UsageError


@dataclass(frozen=True)
class Node:
    """A layer, and an index along each of its axes, which `model.network.layers` names."""

    layer: str
    index: tuple[int, ...]

    def __post_init__(self) -> None:
        try:
            index = tuple(map(operator.index, np.atleast_1d(self.index)))
        except (TypeError, ValueError) as error:
            raise UsageError(f"an index needs whole numbers, not {self.index!r}") from error
        object.__setattr__(self, "index", index)


@dataclass(frozen=True)
class Link:
    """The link between a node and one of its children or parents, which is `node`."""

    node: Node
    share: float
    """The child's partial contribution to the parent: from 0 to 1, unless its layer is `signed`."""
    amount: float
    """The share times the parent's contribution."""
    tied: bool
    """Whether the child is one of several that hold the parent's maximum."""


@dataclass(frozen=True, eq=False)
class Links:
    """A sequence of `Link`, largest amount first, with its columns as arrays."""

    layer: str
    indices: Ints
    shares: Floats
    amounts: Floats
    tied: Bools

    def __len__(self) -> int:
        return len(self.shares)

    def __getitem__(self, row: int) -> Link:
        node = Node(self.layer, tuple(self.indices[row]))
        return Link(node, float(self.shares[row]), float(self.amounts[row]), bool(self.tied[row]))

    def __iter__(self) -> Iterator[Link]:
        return (self[row] for row in range(len(self)))

    def select(self, rows: Ints | Bools) -> "Links":
        """Some links, as in `links.select(links.amounts != 0)`."""
        return Links(
            self.layer, self.indices[rows], self.shares[rows], self.amounts[rows], self.tied[rows]
        )
