"""The C2 values under random draws of an S2 kernel or an S1 filter, for parameter contribution.

(p + ε)·x = p·x + ε·x, so two matrix products give every dot product. What remains is a maximum
over places for each kernel and draw, and nearly all places can be ruled out beforehand.

Only one channel of S1 and of pooling is redone. Whitening then spreads the change to every scale,
so S2 cannot be confined to one. Instead S2 is run once on the draws' mean C1, and each draw is
tried only at those places that could, by the Cauchy–Schwarz inequality, hold a kernel's maximum.
"""

import itertools

import numpy as np

from core.base.arrays import Floats, Ints, blocks
from core.families.hmax.activations import Activations
from core.families.hmax.c2 import dots_by_block
from core.families.hmax.config import NetworkConfig
from core.families.hmax.parameters import Parameters
from core.families.hmax.rules import radial_response
from core.families.hmax.s1 import s1_patches
from core.families.hmax.s2 import s2_patches
from core.families.hmax.windows import pooled
from core.model.draws import Draws

_NOISY = 0.3
"""From this σ on, the noise does more than the kernel to decide which place wins."""
_FIRST_TRIED = 24

_DRAWS_AT_ONCE = 100
_ROUNDING = 2e-6
"""Added to squared distances, which are differences of float32 numbers near 1."""


def kernel_changes(network: Parameters, c1: Floats, draws: Draws) -> tuple[Floats, Floats]:
    """The (kernel,) C2 values, and (kernel, draw) what replacing that kernel adds to its own."""
    config = network.config
    patches, noise = s2_patches(c1, config), draws.noise(config.s2_length)
    known, drawn = np.empty(network.kernel_count), np.empty((network.kernel_count, draws.count))
    for kernels, some in itertools.product(blocks(network.kernel_count), blocks(draws.count)):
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
    shortfall = np.concatenate([(other[b] - peaks).max(axis=1) for b in blocks(len(other), 128)])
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


def filter_changes(run: Activations, index: int, draws: Draws) -> Floats:
    """(kernel, draw): what replacing one filter adds to each C2 value. Its other phase stays.

    Filters are numbered in the order (scale, orientation, phase).
    """
    config, network = run.config, run.network
    if draws.sigma == 0:
        return np.zeros((network.kernel_count, draws.count))
    scale, orientation, phase = map(int, np.unravel_index(index, network.filters.shape[:3]))
    own = run.s1_dots[scale, orientation][..., None] * np.float32(1 - 2 * phase)
    patches = s1_patches(run.contrast, config)
    noise = draws.noise(config.s1_size**2)
    growth = draws.growth(network.filters[scale, orientation, phase].reshape(1, -1))[0]
    best = []
    for some in blocks(draws.count, _DRAWS_AT_ONCE):
        dots = (patches @ noise[some].T).reshape(*own.shape[:2], -1) + own
        dots /= growth[some].astype(np.float32)
        np.maximum(dots, -own, out=dots)
        largest = pooled(dots, config.c1_size, config.c1_stride, np.maximum, -np.inf, axes=(0, 1))
        best.append(_best_dots(network, _padded_c1(run, scale, orientation, largest)))
    drawn = radial_response(np.concatenate(best, axis=1).astype(np.float64), config.s2_beta)
    return drawn - run.features[:, None]


def _padded_c1(run: Activations, scale: int, orientation: int, largest: Floats) -> Floats:
    """(scale, row, column, orientation, draw) C1 with one channel replaced, in S2's zero border."""
    config = run.config
    known = radial_response(run.c1_dots, config.s1_beta)
    change = radial_response(largest, config.s1_beta) - known[scale, orientation][..., None]
    shift, gain = np.zeros_like(change), np.ones_like(change)
    if config.whiten:
        known = known - known.mean(axis=(0, 1), dtype=np.float64).astype(np.float32)
        shift = change / np.float32(config.channels)
        growth = change * (2 * known[scale, orientation][..., None] + change - shift)
        gain /= np.sqrt(np.maximum(np.square(known).sum(axis=(0, 1))[..., None] + growth, 1))
    margin, side = config.s2_size // 2, config.c1_side
    shape = (config.scales, *(side + 2 * margin,) * 2, config.orientations, largest.shape[-1])
    padded = np.zeros(shape, np.float32)
    inner = padded[:, margin : margin + side, margin : margin + side]
    np.subtract(known.transpose(0, 2, 3, 1)[..., None], shift[:, :, None], out=inner)
    inner[scale, :, :, orientation] += change
    inner *= gain[:, :, None]
    return padded


def _best_dots(network: Parameters, padded: Floats) -> Floats:
    """(kernel, draw): each kernel's largest dot product in each version of C1."""
    config = network.config
    centre, lengths, radii = _around_mean(padded, config)
    rows = np.ascontiguousarray(network.kernels.transpose(0, 2, 3, 1)).reshape(-1, config.s2_length)
    best = np.full((len(rows), padded.shape[-1]), -np.inf, np.float32)
    size, stride = config.s2_size, config.s2_stride
    for block, dots in dots_by_block(network, s2_patches(centre, config)):
        hopeful = (dots + radii >= (dots - radii).max(axis=1, keepdims=True)).T.copy()
        for place in np.flatnonzero(hopeful.any(axis=1)).tolist():
            scale, cell = divmod(place, config.s2_side**2)
            y, x = (stride * each for each in divmod(cell, config.s2_side))
            patch = padded[scale, y : y + size, x : x + size].reshape(config.s2_length, -1)
            kernels = block.start + hopeful[place].nonzero()[0]
            best[kernels] = np.maximum(best[kernels], rows[kernels] @ patch / lengths[place])
    return best


def _around_mean(padded: Floats, config: NetworkConfig) -> tuple[Floats, Floats, Floats]:
    """The draws' mean C1; (place, draw) what S2 divides each patch by; and (place,) how far any
    draw's scaled patch lies from the mean's."""
    inner = slice(config.s2_size // 2, config.s2_size // 2 + config.c1_side)
    c1, count = padded[:, inner, inner], padded.shape[-1]
    mean = c1 @ np.full(count, 1 / count, np.float32)

    def by_place(maps: Floats) -> Floats:
        sums = pooled(maps, config.s2_size, config.s2_stride, np.add, axes=(1, 2))
        return sums.reshape(config.places, -1)

    own = by_place(np.einsum("syxod,syxod->syxd", c1, c1))
    shared = by_place((mean[..., None, :] @ c1)[..., 0, :])
    central = by_place(np.square(mean).sum(axis=-1, keepdims=True))
    own_floor, central_floor = (np.maximum(e, config.s2_norm_floor) for e in (own, central))
    apart = own / own_floor + central / central_floor
    apart -= 2 * shared / np.sqrt(own_floor * central_floor)
    radii = np.sqrt(apart.max(axis=1).clip(0) + _ROUNDING)
    return mean.transpose(0, 3, 1, 2), np.sqrt(own_floor), radii
