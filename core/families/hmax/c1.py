"""C1: the maximum over phases and nearby S1 nodes, then whitening.

By eq. 8 the tied maxima share equally. Whitening hands contributions straight down.
"""

import numpy as np

from core.base.arrays import Bools, Floats, Ints
from core.families.hmax.activations import Activations
from core.families.hmax.config import NetworkConfig
from core.families.hmax.rules import radial_response
from core.families.hmax.windows import numbered, pad, pooled, windows


def pool(s1_dots: Floats, config: NetworkConfig) -> Floats:
    """The largest dot product of each pool. The better phase is the absolute value."""
    return pooled(np.abs(s1_dots), config.c1_size, config.c1_stride, np.maximum)


def c1_responses(c1_dots: Floats, config: NetworkConfig) -> Floats:
    """C1 as S2 reads it: at each position, centred over all channels and at most of unit length."""
    responses = radial_response(c1_dots, config.s1_beta)
    if not config.whiten:
        return responses
    # In double precision the mean of equal numbers is exact, so flat regions are exactly zero.
    responses -= responses.mean(axis=(0, 1), dtype=np.float64).astype(np.float32)
    responses /= np.maximum(np.sqrt(np.square(responses).sum(axis=(0, 1))), 1)
    return responses


def links(run: Activations, nodes: Ints, rule: str) -> tuple[Ints, Floats]:
    config = run.config
    own = np.s_[nodes[:, 0], nodes[:, 1], :, nodes[:, 2], nodes[:, 3]]
    children = windows(numbered(config.s1_shape), config.c1_size, config.c1_stride)[own]
    children = children.reshape(len(nodes), -1)
    dots = np.where(children, run.signed_dots().take(children - 1), -np.inf)
    tied = dots >= dots.max(axis=1, keepdims=True) - np.float32(config.tie_tolerance)
    return children, tied / tied.sum(axis=1, keepdims=True)


def propagate(run: Activations, contributions: Floats, rule: str) -> Floats:
    config, margin = run.config, run.config.c1_size // 2
    ties, counts = _ties(run)
    each = (contributions / counts).astype(np.float32)[:, :, None]
    padded = pad(np.zeros(config.s1_shape, np.float32), margin)
    for children, tied in zip(_by_offset(padded, config), ties, strict=True):
        children += each * tied
    inner = slice(margin, margin + config.s1_side)
    return padded[..., inner, inner].copy()


def gather(run: Activations, beneath: Floats, rule: str) -> Floats:
    ties, counts = _ties(run)
    pools = _by_offset(pad(beneath, run.config.c1_size // 2), run.config)
    totals = np.zeros(run.c1.shape)
    for children, tied in zip(pools, ties, strict=True):
        totals += (children * tied).sum(axis=2)
    return totals / counts


def _by_offset(padded: Floats, config: NetworkConfig) -> list[Floats]:
    """For each offset in the pools, a view of the S1 nodes there, with C1's rows and columns."""
    centres = slice(0, config.s1_side, config.c1_stride)
    offsets = np.ndindex(config.c1_size, config.c1_size)
    return [padded[..., y:, x:][..., centres, centres] for y, x in offsets]


def _ties(run: Activations) -> tuple[list[Bools], Ints]:
    """`_by_offset`, which S1 nodes tie with their pool's maximum; and how many in each pool."""
    least = run.c1_dots[:, :, None] - np.float32(run.config.tie_tolerance)
    padded = pad(run.signed_dots(), run.config.c1_size // 2, -np.inf)
    ties = [dots >= least for dots in _by_offset(padded, run.config)]
    return ties, np.sum(ties, axis=(0, 3), dtype=np.int16)
