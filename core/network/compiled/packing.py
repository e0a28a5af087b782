"""A network's numbers in the order in which the machine code reads them."""

from functools import lru_cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

from core.arrays import Floats
from core.network.compiled import job
from core.network.compiled.job import CHANNELS, PANEL, S2_ROW, S2_ROW_USED, S2_SIZE, Processor
from core.network.compiled.layouts import aligned
from core.network.config import PHASES, NetworkConfig
from core.network.gabors import gabor_filters
from core.network.network import Network

KERNELS_AT_ONCE = 1024
"""As many as stay in a core's own cache when rounded to bytes."""

Fields = dict[str, Any]


@lru_cache(maxsize=8)
def config_fields(config: NetworkConfig) -> Fields:
    """The constants, and the S1 filters both by pixel (`taps`) and by filter."""
    by_phase = gabor_filters(config).transpose(2, 0, 1, 3, 4).reshape(PHASES * CHANNELS, -1)
    return {
        "size": config.image_size,
        "whiten": config.whiten,
        "s1_beta": config.s1_beta,
        "s2_beta": config.s2_beta,
        "norm_floor": config.s2_norm_floor,
        "tolerance": config.tie_tolerance,
        "taps": _copy(by_phase[:CHANNELS].T),
        "filters": _copy(np.pad(by_phase, [(0, 0), (0, job.S1_NUMBERS - by_phase.shape[1])])),
    }


class PackedKernels:
    """`exact` is (kernel, row, column and orientation); `batches` are the fields of each search."""

    def __init__(self, network: Network, processor: Processor) -> None:
        count = network.kernel_count
        self.exact = aligned((count, S2_SIZE, S2_ROW))
        self.exact[..., S2_ROW_USED:] = 0
        by_row = network.kernels.transpose(0, 2, 3, 1)
        self.exact[..., :S2_ROW_USED] = by_row.reshape(count, S2_SIZE, -1)
        self.batches = [
            {"first_kernel": first} | _batch(self.exact[first : first + KERNELS_AT_ONCE], processor)
            for first in range(0, count, KERNELS_AT_ONCE)
        ]


def _batch(exact: Floats, processor: Processor) -> Fields:
    rows = exact[..., :S2_ROW_USED].reshape(len(exact), -1)
    rows = np.pad(rows, [(0, -len(rows) % PANEL), (0, 0)])
    steps, coarse, words = np.ones(len(rows), np.float32), rows, rows.view(np.int32)
    if processor.byte_products:
        steps = np.maximum(np.abs(rows).max(axis=1), 1e-3) / 127
        coarse = np.rint(rows / steps[:, None])
        words = coarse.astype(np.int8).view(np.int32)
    tiles = words.reshape(-1, processor.tile_kernels, words.shape[1])
    return {
        "kernel_count": len(exact),
        "kernels": exact,
        "coarse_kernels": _copy(tiles.transpose(0, 2, 1)),
        "kernel_steps": steps,
        "kernel_errors": np.linalg.norm(rows - coarse * steps[:, None], axis=1),
        # Patches are stored with 128 added, which this takes out of the sums again.
        "kernel_offsets": (-128 * coarse.sum(axis=1)).astype(np.int32),
    }


def _copy(array: NDArray[Any]) -> NDArray[Any]:
    copy = aligned(array.shape, array.dtype.type)
    copy[...] = array
    return copy
