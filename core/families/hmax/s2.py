"""S2: learned kernels compared with patches of C1, one scale at a time."""

from collections.abc import Iterator
from functools import lru_cache

import numpy as np

from core.base.arrays import Bools, Floats, Ints, frozen
from core.base.geometry import Grid, combinations
from core.families.hmax.activations import Activations, S2Set, SparseS2
from core.families.hmax.c1 import C1
from core.families.hmax.config import NetworkConfig
from core.families.hmax.parameters import Parameters
from core.families.hmax.rules import child_shares, radial_response
from core.families.hmax.windows import (
    add_windows,
    nodes_reading,
    pad,
    sliding_windows,
    window_cells,
)

_PAIRS_AT_ONCE = 1024


def raw_patches(c1: Floats, config: NetworkConfig, places: Ints | None = None) -> Floats:
    """(place, number): C1 around the given places, or all, with zeros outside the picture."""
    padded = pad(c1, config.s2_size // 2)
    windows = sliding_windows(padded, config.s2_size, config.s2_stride).transpose(0, 2, 3, 1, 4, 5)
    if places is not None:
        windows = windows[np.unravel_index(places, config.place_shape)]
    return np.array(windows, order="C").reshape(-1, config.s2_length)


def s2_patches(c1: Floats, config: NetworkConfig, places: Ints | None = None) -> Floats:
    """`raw_patches` at unit length, except that faint ones stay short rather than be amplified."""
    patches = raw_patches(c1, config, places)
    energy = np.einsum("ij,ij->i", patches, patches)
    patches /= np.sqrt(np.maximum(energy, config.s2_norm_floor))[:, None]
    return patches


@lru_cache(maxsize=4)
def real_children(config: NetworkConfig) -> Bools:
    """(place, number): false for the zeros outside the picture, which get no share."""
    shape = (config.scales, config.orientations, config.c1_side, config.c1_side)
    return frozen(raw_patches(np.ones(shape, np.float32), config) > 0)


def s2_responses(run: Activations, kernels: Ints) -> Floats:
    """(kernel, scale, row, column) responses of some kernels, computed on demand."""
    dots = run.network.kernel_rows[kernels] @ s2_patches(run.c1, run.config).T
    return radial_response(dots, run.config.s2_beta).reshape(-1, *run.config.place_shape)


def places_of(nodes: Ints, config: NetworkConfig) -> Ints:
    return np.asarray(np.ravel_multi_index(tuple(nodes.T[1:]), config.place_shape))


def _pair_shares(run: Activations, nodes: S2Set, rule: str) -> Iterator[tuple[Ints, Floats]]:
    """Batches of pairs, ordered by leader, with their children's shares."""
    config = run.config
    patches, real = s2_patches(run.c1, config), real_children(config)
    order = np.argsort(nodes.leaders, kind="stable")
    for start in range(0, len(order), _PAIRS_AT_ONCE):
        pairs = order[start : start + _PAIRS_AT_ONCE]
        leaders, kernels = nodes.leaders[pairs], run.network.kernel_rows[nodes.kernels[pairs]]
        yield pairs, child_shares(rule, patches[leaders], kernels, config.s2_beta, real[leaders])


class S2:
    name = "s2"
    axes: tuple[str, ...] = ("kernel", "scale", "row", "column")

    def shape(self, network: Parameters) -> tuple[int, ...]:
        return (network.kernel_count, *network.config.place_shape)

    def grid(self, config: NetworkConfig) -> Grid:
        return C1().grid(config).above(config.s2_size, config.s2_stride)

    def patches(self, run: Activations, nodes: Ints) -> Floats:
        """(n, number): what the nodes compared with their kernels."""
        return s2_patches(run.c1, run.config, places_of(nodes, run.config))

    def values(self, run: Activations, nodes: Ints) -> Floats:
        dots = np.einsum("ij,ij->i", self.patches(run, nodes), run.network.kernel_rows[nodes[:, 0]])
        return radial_response(dots, run.config.s2_beta)

    def links(self, run: Activations, nodes: Ints, rule: str) -> tuple[Ints, Floats]:
        config = run.config
        kernel, scale, row, column = nodes.T
        cells = window_cells(row, column, config.s2_size, config.s2_stride, config.c1_side)
        cells = cells[:, None, :]
        channel = (scale[:, None] * config.orientations + np.arange(config.orientations))[..., None]
        children = np.where(cells >= 0, channel * config.c1_side**2 + cells, -1)
        children = children.reshape(len(nodes), -1)
        patches, kernels = self.patches(run, nodes), run.network.kernel_rows[kernel]
        return children, child_shares(rule, patches, kernels, config.s2_beta, children >= 0)

    def readers(self, network: Parameters, child: tuple[int, ...]) -> Ints:
        config = network.config
        rows, columns = (
            nodes_reading(index, config.s2_size, config.s2_stride, config.s2_side)
            for index in child[2:]
        )
        return combinations(range(network.kernel_count), [child[0]], rows, columns)

    def propagate(self, run: Activations, contributions: SparseS2, rule: str) -> Floats:
        config, nodes = run.config, contributions.nodes
        parts = np.zeros((config.places, config.s2_length), np.float32)
        for pairs, shares in _pair_shares(run, nodes, rule):
            leaders, starts = np.unique(nodes.leaders[pairs], return_index=True)
            parts[leaders] += np.add.reduceat(shares * contributions.amounts[pairs, None], starts)
        windows = parts[nodes.leader_of].reshape(
            *config.place_shape, config.orientations, config.s2_size, config.s2_size
        )
        padded = add_windows(windows.transpose(0, 3, 1, 2, 4, 5), config.s2_stride, config.c1_side)
        inner = slice(config.s2_size // 2, config.s2_size // 2 + config.c1_side)
        return padded[..., inner, inner].copy()

    def gather(self, run: Activations, beneath: Floats, rule: str) -> SparseS2:
        """For the winners only. The nodes of one pair get their common mean."""
        nodes = run.winners
        seen = np.zeros((run.config.places, run.config.s2_length))
        np.add.at(seen, nodes.leader_of, raw_patches(beneath, run.config))
        totals = np.empty(len(nodes.kernels))
        for pairs, shares in _pair_shares(run, nodes, rule):
            totals[pairs] = (shares * seen[nodes.leaders[pairs]]).sum(axis=1)
        return SparseS2(self.shape(run.network), nodes, totals / nodes.sizes)
