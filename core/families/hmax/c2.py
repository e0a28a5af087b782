"""C2: each kernel's maximum over all positions and scales. By eq. 8, ties share equally."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from core.base.arrays import Floats, Ints, blocks
from core.families.hmax.activations import Activations, SparseS2, group_leaders
from core.families.hmax.parameters import Parameters
from core.families.hmax.rules import DECISIVE_REACH
from core.families.hmax.s2 import raw_patches, s2_patches


def dots_by_block(network: Parameters, patches: Floats) -> Iterator[tuple[slice, Floats]]:
    """Some kernels at a time, with their (kernel, patch) dot products."""
    for block in blocks(network.kernel_count):
        yield block, network.kernel_rows[block] @ patches.T


def find_winners(network: Parameters, c1: Floats) -> tuple[Floats, SparseS2]:
    """Each kernel's largest dot product, and the nodes that tie with it."""
    config = network.config
    patches = s2_patches(c1, config)
    # Equal patches that reach unequally far over the border have other children.
    leader_of = group_leaders(patches, raw_patches(np.ones(c1.shape, bool), config))
    leaders = np.unique(leader_of)
    best, tied = np.empty(network.kernel_count, np.float32), []
    for block, dots in dots_by_block(network, patches[leaders]):
        best[block] = dots.max(axis=1)
        least = best[block, None] - np.float32(config.tie_tolerance)
        tied.append(block.start * len(leaders) + np.flatnonzero(dots >= least))
    kernels, groups = np.divmod(np.concatenate(tied), len(leaders))
    return best, SparseS2.shared(network, leader_of, kernels, leaders[groups])


def winning_places(run: Activations) -> tuple[Ints, Ints]:
    """(kernel,) rows and columns of the winners; of several that tie, the first."""
    first = np.full(len(run.features), run.config.places)
    np.minimum.at(first, run.winners.kernels, run.winners.leaders)
    _, rows, columns = np.unravel_index(first, run.config.place_shape)
    return rows, columns


def runner_up_dots(run: Activations) -> Floats:
    """(kernel,): the largest dot product out of the winner's reach, or −∞ if no node is."""
    steps, found = np.arange(run.config.s2_side), np.empty_like(run.features)
    rows, columns = (abs(steps - at[:, None]) > DECISIVE_REACH for at in winning_places(run))
    for block, dots in dots_by_block(run.network, s2_patches(run.c1, run.config)):
        any_scale = dots.reshape(-1, *run.config.place_shape).max(axis=1)
        far = rows[block, :, None] | columns[block, None, :]
        found[block] = any_scale.max(axis=(1, 2), where=far, initial=-np.inf)
    return found


def links(run: Activations, nodes: Ints, rule: str) -> tuple[Ints, Floats]:
    shares = np.array([run.winners.part(kernel).ravel() for kernel in nodes[:, 0]])
    return nodes * run.config.places + np.arange(1, run.config.places + 1), shares


def propagate(run: Activations, contributions: Floats, rule: str) -> SparseS2:
    return replace(run.winners, amounts=run.winners.amounts * contributions[run.winners.kernels])


def gather(run: Activations, beneath: SparseS2, rule: str) -> Floats:
    return replace(run.winners, amounts=run.winners.amounts * beneath.amounts).part_totals()
