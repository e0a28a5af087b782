"""Every S2 kernel's C2 value under every draw, from one forward pass.

(p + ε)·x = p·x + ε·x, so two matrix products give every dot product. What remains is a maximum
over places for each kernel and draw, and nearly all places can be ruled out beforehand.
"""

import itertools

import numpy as np

from core.arrays import Floats, Ints
from core.importance.draws import Draws
from core.network.network import Network
from core.network.rules import radial_response
from core.network.s2 import s2_patches

_AT_ONCE = 1000
_NOISY = 0.25
"""From this σ on, the noise does more than the kernel to decide which place wins."""
_FIRST_TRIED = 24


def kernel_changes(network: Network, c1: Floats, draws: Draws) -> tuple[Floats, Floats]:
    """The (kernel,) C2 values, and (kernel, draw) what replacing that kernel adds to its own."""
    config = network.config
    patches, noise = s2_patches(c1, config), draws.noise(config.s2_length)
    known, drawn = np.empty(network.kernel_count), np.empty((network.kernel_count, draws.count))
    for kernels, some in itertools.product(_blocks(network.kernel_count), _blocks(draws.count)):
        rows = network.kernel_rows[kernels]
        if draws.sigma >= _NOISY:
            sums, known[kernels] = best_sums(noise[some] @ patches.T, patches @ rows.T)
            drawn[kernels, some] = sums.T
        else:
            dots = rows @ patches.T
            known[kernels] = dots.max(axis=1)
            drawn[kernels, some], _ = best_sums(dots, patches @ noise[some].T)
    drawn /= draws.growth(network.kernel_rows)
    features = radial_response(known, config.s2_beta)
    return features, radial_response(drawn, config.s2_beta) - features[:, None]


def best_sums(leading: Floats, other: Floats) -> tuple[Floats, Floats]:
    """The (a, b) maxima over places of leading[a, place] + other[place, b], and other's own (b,).

    A row's most promising places give lower bounds; of the rest, only those that could beat a bound
    are tried. That prunes best when `leading` is the side that varies more.
    """
    peaks = other.max(axis=0)
    shortfall = np.concatenate([(other[b] - peaks).max(axis=1) for b in _blocks(len(other), 128)])
    found = np.empty((len(leading), len(peaks)), np.float32)
    tried = min(_FIRST_TRIED, len(other))
    for row, values in enumerate(leading):
        hopes = values + shortfall
        first = np.argpartition(hopes, -tried)[-tried:]
        bounds = _best_among(first, values, other)
        hopes[first] = -np.inf
        rest = (hopes > (bounds - peaks).min()).nonzero()[0]
        found[row] = np.maximum(bounds, _best_among(rest, values, other)) if len(rest) else bounds
    return found, peaks


def _best_among(places: Ints, values: Floats, other: Floats) -> Floats:
    sums = other[places]
    sums += values[places, None]
    return np.asarray(sums.max(axis=0))


def _blocks(count: int, size: int = _AT_ONCE) -> list[slice]:
    return [slice(first, first + size) for first in range(0, count, size)]
