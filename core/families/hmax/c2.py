"""C2: each kernel's maximum over all positions and scales."""

import numpy as np

from core.base.arrays import Floats, Ints
from core.base.geometry import Grid
from core.families.hmax.activations import Activations, S2Set, SparseS2, group_leaders
from core.families.hmax.config import NetworkConfig
from core.families.hmax.parameters import Parameters
from core.families.hmax.rules import DECISIVE_REACH
from core.families.hmax.s2 import S2, real_children, s2_patches

_KERNELS_AT_ONCE = 1000


def best_dots(network: Parameters, c1: Floats) -> Floats:
    """(kernel,): the largest dot products, without asking where they lie."""
    patches = s2_patches(c1, network.config)
    return np.concatenate([(rows @ patches.T).max(axis=1) for _, rows in _kernel_blocks(network)])


def find_winners(network: Parameters, c1: Floats) -> tuple[Floats, S2Set]:
    """Each kernel's largest dot product, and the nodes that tie with it."""
    config = network.config
    patches = s2_patches(c1, config)
    leader_of = group_leaders(patches, real_children(config))
    leaders = np.unique(leader_of)
    distinct = patches[leaders].T
    best, tied = [], []
    for first, rows in _kernel_blocks(network):
        dots = rows @ distinct
        best.append(dots.max(axis=1))
        thresholds = best[-1] - np.float32(config.tie_tolerance)
        tied.append(first * len(leaders) + np.flatnonzero(dots >= thresholds[:, None]))
    kernels, groups = np.divmod(np.concatenate(tied), len(leaders))
    return np.concatenate(best), S2Set(leader_of, kernels, leaders[groups])


def winning_places(run: Activations) -> tuple[Ints, Ints]:
    """(kernel,) rows and columns of the winners; of several that tie, the first."""
    first = np.full(len(run.features), run.config.places)
    np.minimum.at(first, run.winners.kernels, run.winners.leaders)
    _, rows, columns = np.unravel_index(first, run.config.place_shape)
    return rows, columns


def runner_up_dots(run: Activations) -> Floats:
    """(kernel,): the largest dot product out of the winner's reach, or −∞ if no node is."""
    patches, steps = s2_patches(run.c1, run.config), np.arange(run.config.s2_side)
    rows, columns = (abs(steps - at[:, None]) > DECISIVE_REACH for at in winning_places(run))
    found = []
    for first, kernels in _kernel_blocks(run.network):
        block = slice(first, first + len(kernels))
        dots = (kernels @ patches.T).reshape(-1, *run.config.place_shape).max(axis=1)
        far = rows[block, :, None] | columns[block, None, :]
        found.append(dots.max(axis=(1, 2), where=far, initial=-np.inf))
    return np.concatenate(found)


def _kernel_blocks(network: Parameters) -> list[tuple[int, Floats]]:
    firsts = range(0, network.kernel_count, _KERNELS_AT_ONCE)
    return [(first, network.kernel_rows[first : first + _KERNELS_AT_ONCE]) for first in firsts]


def tie_counts(run: Activations) -> Floats:
    """(kernel,): how many nodes hold each maximum."""
    return np.asarray(np.bincount(run.winners.kernels, run.winners.sizes), np.float64)


class C2:
    """Eq. 8: the tied maxima share equally."""

    name = "c2"
    axes: tuple[str, ...] = ("kernel",)

    def shape(self, network: Parameters) -> tuple[int, ...]:
        return (network.kernel_count,)

    def grid(self, config: NetworkConfig) -> Grid:
        return Grid.whole(config.image_size, config.image_size)

    def links(self, run: Activations, nodes: Ints, rule: str) -> tuple[Ints, Floats]:
        tied = np.array([run.winners.places_of(kernel) for kernel in nodes[:, 0]])
        children = nodes * run.config.places + np.arange(run.config.places)
        return children, tied / tied.sum(axis=1, keepdims=True)

    def readers(self, network: Parameters, child: tuple[int, ...]) -> Ints:
        return np.array([child[:1]])

    def propagate(self, run: Activations, contributions: Floats, rule: str) -> SparseS2:
        each = (contributions / tie_counts(run))[run.winners.kernels]
        return SparseS2(S2().shape(run.network), run.winners, each)

    def gather(self, run: Activations, beneath: SparseS2, rule: str) -> Floats:
        totals = np.bincount(run.winners.kernels, beneath.amounts * run.winners.sizes)
        return totals / tie_counts(run)
