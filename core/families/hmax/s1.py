"""S1: Gabor filters on the contrast-enhanced picture."""

import numpy as np

from core.base.arrays import Floats, Ints
from core.base.geometry import Grid, combinations
from core.families.hmax.activations import Activations, group_leaders
from core.families.hmax.config import PHASES, NetworkConfig
from core.families.hmax.parameters import Parameters, gabor_filters
from core.families.hmax.pixels import Pixels
from core.families.hmax.rules import child_shares, radial_response
from core.families.hmax.windows import (
    add_windows,
    nodes_reading,
    sliding_windows,
    window_indices,
)

_LARGE_GROUP = 8
_POSITIONS_AT_ONCE = 128


def pixel_windows(image: Floats, config: NetworkConfig) -> Floats:
    """A view (row, column, size, size) of each S1 position's pixels, mirrored at the borders."""
    padded = np.pad(image, config.s1_size // 2, mode="reflect")
    return sliding_windows(padded, config.s1_size, config.s1_stride)


def scale_patches(windows: Floats) -> Floats:
    """(..., size, size) windows as rows, each divided by its norm where that exceeds 1."""
    rows = np.array(windows, order="C").reshape(-1, windows.shape[-1] ** 2)
    rows /= np.maximum(np.sqrt(np.einsum("ij,ij->i", rows, rows)), 1)[:, None]
    return rows


def s1_dots(contrast: Floats, config: NetworkConfig) -> Floats:
    """(scale, orientation, row, column) dot products with the filters of phase 0."""
    filters = gabor_filters(config)[:, :, 0].reshape(config.channels, -1)
    dots: Floats = filters @ scale_patches(pixel_windows(contrast, config)).T
    return dots.reshape(config.scales, config.orientations, config.s1_side, config.s1_side)


def _mirrored(indices: Ints, side: int) -> Ints:
    return np.asarray(side - 1 - np.abs(side - 1 - np.abs(indices)), np.intp)


def _fold_borders(padded: Floats, side: int) -> Floats:
    """A mirrored pixel's share goes to the pixel that it mirrors."""
    source = _mirrored(np.arange(len(padded)) - (len(padded) - side) // 2, side)
    pixels = np.bincount((source[:, None] * side + source).ravel(), padded.ravel())
    return pixels.astype(np.float32).reshape(side, side)


class S1:
    name = "s1"
    axes: tuple[str, ...] = ("scale", "orientation", "phase", "row", "column")

    def shape(self, network: Parameters) -> tuple[int, ...]:
        config = network.config
        return (config.scales, config.orientations, PHASES, config.s1_side, config.s1_side)

    def grid(self, config: NetworkConfig) -> Grid:
        return Pixels().grid(config).above(config.s1_size, config.s1_stride)

    def values(self, run: Activations, nodes: Ints) -> Floats:
        scale, orientation, phase, row, column = nodes.T
        dots = run.s1_dots[scale, orientation, row, column] * (1 - 2 * phase)
        return radial_response(dots, run.config.s1_beta)

    def patches(self, run: Activations, nodes: Ints) -> Floats:
        """(n, size²): what the nodes compared with their filters."""
        return scale_patches(pixel_windows(run.contrast, run.config)[nodes[:, 3], nodes[:, 4]])

    def links(self, run: Activations, nodes: Ints, rule: str) -> tuple[Ints, Floats]:
        config, side = run.config, run.config.image_size
        y, x = (
            _mirrored(window_indices(centres, config.s1_size, config.s1_stride), side)
            for centres in nodes.T[3:]
        )
        children = (y[:, :, None] * side + x[:, None, :]).reshape(len(nodes), -1)
        filters = run.network.filters[tuple(nodes.T[:3])].reshape(len(nodes), -1)
        return children, child_shares(rule, self.patches(run, nodes), filters, config.s1_beta)

    def readers(self, network: Parameters, child: tuple[int, ...]) -> Ints:
        config = network.config
        rows, columns = (
            nodes_reading(pixel, config.s1_size, config.s1_stride, config.s1_side)
            for pixel in child
        )
        return combinations(*map(range, self.shape(network)[:3]), rows, columns)

    def propagate(self, run: Activations, contributions: Floats, rule: str) -> Floats:
        config = run.config
        filters = run.network.filters.reshape(PHASES * config.channels, -1)
        amounts = contributions.reshape(len(filters), -1)
        active = np.flatnonzero(amounts.any(axis=0))
        windows = pixel_windows(run.contrast, config)
        patches = scale_patches(windows[np.divmod(active, config.s1_side)])
        parts = np.zeros((amounts.shape[1], filters.shape[1]), np.float32)
        parts[active] = _share_out(patches, filters, amounts[:, active], rule, config.s1_beta)
        padded = add_windows(parts.reshape(windows.shape), config.s1_stride, config.image_size)
        return _fold_borders(padded, config.image_size)

    def gather(self, run: Activations, beneath: Floats, rule: str) -> Floats:
        config = run.config
        filters = run.network.filters.reshape(PHASES * config.channels, 1, -1)
        seen = pixel_windows(beneath, config).reshape(config.s1_side**2, -1)
        # Shares total 1, so they matter only where a window is not uniform.
        means = np.tile(seen[:, 0], (len(filters), 1))
        mixed = np.flatnonzero(np.ptp(seen, axis=1))
        windows = pixel_windows(run.contrast, config)
        for start in range(0, len(mixed), _POSITIONS_AT_ONCE):
            some = mixed[start : start + _POSITIONS_AT_ONCE]
            patches = scale_patches(windows[np.divmod(some, config.s1_side)])
            shares = child_shares(rule, patches, filters, config.s1_beta)
            means[:, some] = np.einsum("fpi,pi->fp", shares, seen[some])
        return means.reshape(self.shape(run.network))


def _share_out(patches: Floats, filters: Floats, amounts: Floats, rule: str, beta: float) -> Floats:
    """(position, size²): what each patch's pixels get from the (filter, position) amounts."""
    parts = np.zeros_like(patches)
    if not len(patches):
        return parts
    # Flat and repeating regions hold one patch many times over; its shares are computed once.
    leader_of = group_leaders(patches)
    sizes = np.bincount(leader_of)
    for leader in np.flatnonzero(sizes >= _LARGE_GROUP):
        members = np.flatnonzero(leader_of == leader)
        parts[members] = amounts[:, members].T @ child_shares(rule, patches[leader], filters, beta)
    ungrouped = sizes[leader_of] < _LARGE_GROUP
    for kernel, row in zip(filters, amounts, strict=True):
        where = np.flatnonzero((row != 0) & ungrouped)
        shares = child_shares(rule, patches[where], kernel, beta)
        shares *= row[where, None]
        parts[where] += shares
    return parts
