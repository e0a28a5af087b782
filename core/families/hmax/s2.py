"""S2: learned kernels compared with patches of C1, one scale at a time."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from core.base.arrays import Floats, Ints, blocks
from core.families.hmax.activations import Activations, SparseS2
from core.families.hmax.config import NetworkConfig
from core.families.hmax.rules import child_shares, radial_response
from core.families.hmax.windows import added_up, numbered, windows


def raw_patches(
    c1: NDArray[Any], config: NetworkConfig, places: Ints | None = None
) -> NDArray[Any]:
    """(place, number): C1 around the given places, or all, with zeros outside the picture."""
    beneath = windows(c1, config.s2_size, config.s2_stride).transpose(0, 2, 3, 1, 4, 5)
    if places is not None:
        beneath = beneath[np.unravel_index(places, config.place_shape)]
    return beneath.copy().reshape(-1, config.s2_length)


def s2_patches(c1: Floats, config: NetworkConfig, places: Ints | None = None) -> Floats:
    """`raw_patches` at unit length, except that faint ones stay short rather than be amplified."""
    patches = raw_patches(c1, config, places)
    energy = np.einsum("ij,ij->i", patches, patches)
    patches /= np.sqrt(np.maximum(energy, config.s2_norm_floor))[:, None]
    return patches


def s2_responses(run: Activations, kernels: Ints | slice, places: Ints | None = None) -> Floats:
    """(kernel, place) responses, computed on demand."""
    dots = run.network.kernel_rows[kernels] @ s2_patches(run.c1, run.config, places).T
    return radial_response(dots, run.config.s2_beta)


def links(run: Activations, nodes: Ints, rule: str) -> tuple[Ints, Floats]:
    config, places = run.config, run.config.places_of(nodes)
    children = raw_patches(numbered(run.c1.shape), config, places)
    patches, kernels = s2_patches(run.c1, config, places), run.network.kernel_rows[nodes[:, 0]]
    return children, child_shares(rule, patches, kernels, config.s2_beta, children > 0)


def propagate(run: Activations, contributions: SparseS2, rule: str) -> Floats:
    parts = np.zeros((run.config.places, run.config.s2_length), np.float32)
    for pairs, shares in _pair_shares(run, contributions, rule):
        leaders, starts = np.unique(contributions.leaders[pairs], return_index=True)
        parts[leaders] += np.add.reduceat(shares * contributions.amounts[pairs, None], starts)
    children = raw_patches(numbered(run.c1.shape), run.config)
    return added_up(children, parts[contributions.leader_of], run.c1.shape)


def gather(run: Activations, beneath: Floats, rule: str) -> SparseS2:
    """For the winners only. The nodes of one pair get their common mean."""
    winners = run.winners
    seen = np.zeros((run.config.places, run.config.s2_length))
    np.add.at(seen, winners.leader_of, raw_patches(beneath.astype(float), run.config))
    totals = np.empty(len(winners.kernels))
    for pairs, shares in _pair_shares(run, winners, rule):
        totals[pairs] = (shares * seen[winners.leaders[pairs]]).sum(axis=1)
    return replace(winners, amounts=totals / winners.sizes)


def _pair_shares(run: Activations, nodes: SparseS2, rule: str) -> Iterator[tuple[Ints, Floats]]:
    """Batches of pairs, ordered by leader, with their children's shares."""
    order = np.argsort(nodes.leaders, kind="stable")
    for block in blocks(len(order)):
        pairs = order[block]
        places = np.unravel_index(nodes.leaders[pairs], run.config.place_shape)
        yield pairs, links(run, np.stack([nodes.kernels[pairs], *places], axis=1), rule)[1]
