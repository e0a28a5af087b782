"""C1: the maximum over phases and nearby S1 nodes, then whitening."""

from collections.abc import Iterator

import numpy as np

from core.base.arrays import Bools, Floats, Ints
from core.base.geometry import Grid, combinations
from core.families.hmax.activations import Activations
from core.families.hmax.config import PHASES, NetworkConfig
from core.families.hmax.parameters import Parameters
from core.families.hmax.rules import radial_response
from core.families.hmax.s1 import S1
from core.families.hmax.windows import (
    nodes_reading,
    pad,
    sliding_windows,
    window_cells,
)


def pool(s1_dots: Floats, config: NetworkConfig) -> Floats:
    """The largest dot product of each pool. The better phase is the absolute value."""
    pools = _pools(np.abs(s1_dots), config, outside=0.0)
    largest = pools[..., 0, 0].copy()
    for y, x in np.ndindex(config.c1_size, config.c1_size):
        np.maximum(largest, pools[..., y, x], out=largest)
    return largest


def c1_responses(c1_dots: Floats, config: NetworkConfig) -> Floats:
    """C1 as S2 reads it: at each position, centred over all channels and at most of unit length."""
    responses = radial_response(c1_dots, config.s1_beta)
    if not config.whiten:
        return responses
    # In double precision the mean of equal numbers is exact, so flat regions are exactly zero.
    responses -= responses.mean(axis=(0, 1), dtype=np.float64).astype(np.float32)
    responses /= np.maximum(np.sqrt(np.square(responses).sum(axis=(0, 1))), 1)
    return responses


def _pools(maps: Floats, config: NetworkConfig, outside: float) -> Floats:
    padded = pad(maps, config.c1_size // 2, outside)
    return sliding_windows(padded, config.c1_size, config.c1_stride)


def _signed_pools(run: Activations) -> Floats:
    """(scale, orientation, phase, row, column, size, size) dot products; −∞ outside the picture."""
    return _pools(np.stack([run.s1_dots, -run.s1_dots], axis=2), run.config, -np.inf)


def _thresholds(run: Activations) -> Floats:
    return run.c1_dots - np.float32(run.config.tie_tolerance)


def _winners(run: Activations) -> Iterator[tuple[int, int, Bools]]:
    """For each offset in the pool, whether the S1 node there ties with the maximum."""
    pools, thresholds = _signed_pools(run), _thresholds(run)[:, :, None]
    for y, x in np.ndindex(run.config.c1_size, run.config.c1_size):
        yield y, x, pools[..., y, x] >= thresholds


class C1:
    """Eq. 8: the tied maxima share equally. Whitening hands contributions straight down."""

    name = "c1"
    axes: tuple[str, ...] = ("scale", "orientation", "row", "column")

    def shape(self, network: Parameters) -> tuple[int, ...]:
        config = network.config
        return (config.scales, config.orientations, config.c1_side, config.c1_side)

    def grid(self, config: NetworkConfig) -> Grid:
        return S1().grid(config).above(config.c1_size, config.c1_stride)

    def links(self, run: Activations, nodes: Ints, rule: str) -> tuple[Ints, Floats]:
        config, area = run.config, run.config.s1_side**2
        scale, orientation, row, column = nodes.T
        cells = window_cells(row, column, config.c1_size, config.c1_stride, config.s1_side)
        cells = cells[:, None, :]
        channel = (scale * config.orientations + orientation)[:, None, None]
        phase = np.arange(PHASES)[:, None]
        dots = run.s1_dots.ravel()[channel * area + cells] * (1 - 2 * phase)
        tied = (dots >= _thresholds(run)[tuple(nodes.T)][:, None, None]) & (cells >= 0)
        children = np.where(cells >= 0, (channel * PHASES + phase) * area + cells, -1)
        shares = tied / tied.sum(axis=(1, 2), keepdims=True)
        return children.reshape(len(nodes), -1), shares.reshape(len(nodes), -1)

    def readers(self, network: Parameters, child: tuple[int, ...]) -> Ints:
        config = network.config
        rows, columns = (
            nodes_reading(index, config.c1_size, config.c1_stride, config.c1_side)
            for index in child[3:]
        )
        return combinations([child[0]], [child[1]], rows, columns)

    def propagate(self, run: Activations, contributions: Floats, rule: str) -> Floats:
        config = run.config
        winners = list(_winners(run))
        each = (contributions / _tie_counts(winners)).astype(np.float32)[:, :, None]
        margin, stride = config.c1_size // 2, config.c1_stride
        padded = pad(np.zeros(S1().shape(run.network), np.float32), margin)
        span = (config.c1_side - 1) * stride + 1
        for y, x, tied in winners:
            padded[..., y : y + span : stride, x : x + span : stride] += each * tied
        inner = slice(margin, margin + config.s1_side)
        return padded[..., inner, inner].copy()

    def gather(self, run: Activations, beneath: Floats, rule: str) -> Floats:
        winners, pools = list(_winners(run)), _pools(beneath, run.config, outside=0.0)
        totals = np.zeros(run.c1.shape)
        for y, x, tied in winners:
            totals += (pools[..., y, x] * tied).sum(axis=2)
        return totals / _tie_counts(winners)


def _tie_counts(winners: list[tuple[int, int, Bools]]) -> Ints:
    counts = np.zeros(winners[0][2].shape, np.int16)
    for _, _, tied in winners:
        counts += tied
    total: Ints = counts.sum(axis=2)
    return total
