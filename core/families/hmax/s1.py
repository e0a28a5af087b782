"""S1: Gabor filters on the contrast-enhanced picture.

Its borders are mirrored, and a mirrored pixel's share goes to the pixel that it mirrors.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from core.base.arrays import Floats, Ints
from core.families.hmax.activations import Activations, group_leaders
from core.families.hmax.config import NetworkConfig
from core.families.hmax.parameters import gabor_filters
from core.families.hmax.rules import child_shares
from core.families.hmax.windows import added_up, numbered, windows

_LARGE_GROUP = 8


def _pixels(image: NDArray[Any], config: NetworkConfig, positions: Ints | None) -> NDArray[Any]:
    """(position, size²): the pixels beneath some flat positions, or beneath all."""
    beneath = windows(image, config.s1_size, config.s1_stride, outside=None)
    chosen = beneath.copy() if positions is None else beneath[np.divmod(positions, config.s1_side)]
    return chosen.reshape(-1, config.s1_size**2)


def s1_patches(contrast: Floats, config: NetworkConfig, positions: Ints | None = None) -> Floats:
    """`_pixels`, each row divided by its norm where that exceeds 1."""
    rows = _pixels(contrast, config, positions)
    rows /= np.maximum(np.sqrt(np.einsum("ij,ij->i", rows, rows)), 1)[:, None]
    return rows


def s1_dots(contrast: Floats, config: NetworkConfig) -> Floats:
    """(scale, orientation, row, column) dot products with the filters of phase 0."""
    filters = gabor_filters(config)[:, :, 0].reshape(config.channels, -1)
    dots: Floats = filters @ s1_patches(contrast, config).T
    return dots.reshape(config.scales, config.orientations, config.s1_side, config.s1_side)


def links(run: Activations, nodes: Ints, rule: str) -> tuple[Ints, Floats]:
    config = run.config
    positions = nodes[:, 3] * config.s1_side + nodes[:, 4]
    filters = run.network.filters[tuple(nodes.T[:3])].reshape(len(nodes), -1)
    shares = child_shares(
        rule, s1_patches(run.contrast, config, positions), filters, config.s1_beta
    )
    return _pixels(numbered(run.image.shape), config, positions), shares


def propagate(run: Activations, contributions: Floats, rule: str) -> Floats:
    config, shape = run.config, run.image.shape
    filters = run.network.filters.reshape(-1, config.s1_size**2)
    amounts = contributions.reshape(len(filters), -1)
    active = np.flatnonzero(amounts.any(axis=0))
    patches = s1_patches(run.contrast, config, active)
    parts = _share_out(patches, filters, amounts[:, active], rule, config.s1_beta)
    return added_up(_pixels(numbered(shape), config, active), parts, shape)


def _share_out(patches: Floats, filters: Floats, amounts: Floats, rule: str, beta: float) -> Floats:
    """(position, size²): what each patch's pixels get from the (filter, position) amounts."""
    parts = np.zeros_like(patches)
    # Flat and repeating regions hold one patch many times over; its shares are computed once.
    leader_of = group_leaders(patches)
    sizes = np.bincount(leader_of)
    for leader in np.flatnonzero(sizes >= _LARGE_GROUP):
        members = np.flatnonzero(leader_of == leader)
        parts[members] = amounts[:, members].T @ child_shares(rule, patches[leader], filters, beta)
    ungrouped = sizes[leader_of] < _LARGE_GROUP
    for kernel, row in zip(filters, amounts, strict=True):
        where = np.flatnonzero((row != 0) & ungrouped)
        parts[where] += child_shares(rule, patches[where], kernel, beta) * row[where, None]
    return parts


def gather(run: Activations, beneath: Floats, rule: str) -> Floats:
    config = run.config
    filters = run.network.filters.reshape(-1, config.s1_size**2)
    seen = _pixels(beneath, config, None)
    # Shares total 1, so they matter only where a window is not uniform.
    means = np.tile(seen[:, 0], (len(filters), 1))
    mixed = np.flatnonzero(np.ptp(seen, axis=1))
    patches, seen = s1_patches(run.contrast, config, mixed), seen[mixed]
    for kernel, row in zip(filters, means, strict=True):
        row[mixed] = np.vecdot(child_shares(rule, patches, kernel, config.s1_beta), seen)
    return means.reshape(config.s1_shape)
