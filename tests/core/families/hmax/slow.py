"""The network and contribution propagation as plain loops, written from the paper's equations.

Nothing here is shared with `core` but the configuration. Use it on `SMALL` only.

    run = slow.forward(config, kernels, image)   # kernels: (kernel, orientation, row, column)
    back = slow.backward(run, weights, "paper")  # {"c2", "s2", "c1", "s1", "pixels"}
"""

import math
from collections import defaultdict
from dataclasses import dataclass

import numpy as np

from core.families.hmax.config import NetworkConfig

SMALL = NetworkConfig(
    image_size=22,
    contrast_window=5,
    wavelengths=(2.75, 4.8125),
    orientations=3,
    s1_size=5,
    c1_size=3,
    s2_size=3,
)


def mirror(at, size):
    return -at if at < 0 else 2 * (size - 1) - at if at >= size else at


def window(row, column, size):
    reach = range(-(size // 2), size // 2 + 1)
    return [(row + down, column + across) for down in reach for across in reach]


def mirrored_window(row, column, size, side):
    return [(mirror(r, side), mirror(c, side)) for r, c in window(row, column, size)]


def contrast(config, image):
    out = np.zeros(image.shape)
    for row, column in np.ndindex(image.shape):
        around = mirrored_window(row, column, config.contrast_window, config.image_size)
        values = [float(image[at]) for at in around]
        mean = sum(values) / len(values)
        variance = sum((value - mean) ** 2 for value in values) / (len(values) - 1)
        out[row, column] = (float(image[row, column]) - mean) / math.sqrt(variance + 1)
    return out


def gabor(config, scale, orientation, phase):
    """One S1 kernel, flat, row after row."""
    theta = (orientation + 0.5) * math.pi / config.orientations
    wavelength = config.wavelengths[scale]
    values = []
    for y, x in window(0, 0, config.s1_size):
        u = x * math.cos(theta) + y * math.sin(theta)
        v = -x * math.sin(theta) + y * math.cos(theta)
        bell = math.exp(-(u**2 + (config.gabor_aspect * v) ** 2) / (2 * (wavelength / 2) ** 2))
        values.append(math.sin(2 * math.pi * u / wavelength + phase * math.pi) * bell)
    return np.array(values) / np.linalg.norm(values)


def s1_patch(config, enhanced, row, column):
    """The pixels beneath an S1 node, and their scaled values."""
    step = config.s1_stride
    pixels = mirrored_window(row * step, column * step, config.s1_size, config.image_size)
    patch = np.array([enhanced[at] for at in pixels])
    return pixels, patch / max(np.linalg.norm(patch), 1)


def c1_pool(config, index):
    """The S1 nodes beneath a C1 node."""
    scale, orientation, row, column = index
    return [
        (scale, orientation, phase, r, c)
        for phase in range(2)
        for r, c in window(row * config.c1_stride, column * config.c1_stride, config.c1_size)
        if 0 <= r < config.s1_side and 0 <= c < config.s1_side
    ]


def whiten(c1):
    out = np.zeros(c1.shape)
    for row, column in np.ndindex(c1.shape[2:]):
        centred = c1[:, :, row, column] - c1[:, :, row, column].mean()
        out[:, :, row, column] = centred / max(np.linalg.norm(centred), 1)
    return out


def s2_patch(config, whitened, scale, row, column):
    """The C1 nodes beneath an S2 node, with None outside the picture, and their scaled values."""
    side, step = config.c1_side, config.s2_stride
    nodes = [
        (scale, orientation, r, c) if 0 <= r < side and 0 <= c < side else None
        for orientation in range(config.orientations)
        for r, c in window(row * step, column * step, config.s2_size)
    ]
    patch = np.array([0.0 if at is None else whitened[at] for at in nodes])
    return nodes, patch / math.sqrt(max(patch @ patch, config.s2_norm_floor))


def response(beta, dot):
    """Eq. 4, for unit vectors."""
    return np.exp(-2 * beta * (1 - dot))


@dataclass
class Run:
    config: NetworkConfig
    kernels: np.ndarray
    contrast: np.ndarray
    s1_dots: np.ndarray
    s1: np.ndarray
    c1: np.ndarray
    whitened: np.ndarray
    s2_dots: np.ndarray
    s2: np.ndarray
    c2: np.ndarray


def forward(config, kernels, image):
    kernels = np.asarray(kernels, float).reshape(len(kernels), -1)
    enhanced = contrast(config, image)
    bank = (config.scales, config.orientations, 2)
    filters = {which: gabor(config, *which) for which in np.ndindex(bank)}
    s1_dots = np.zeros((*bank, config.s1_side, config.s1_side))
    for at in np.ndindex(s1_dots.shape[3:]):
        _, patch = s1_patch(config, enhanced, *at)
        for which, kernel in filters.items():
            s1_dots[which + at] = patch @ kernel
    s1 = response(config.s1_beta, s1_dots)
    c1 = np.zeros((*bank[:2], config.c1_side, config.c1_side))
    for index in np.ndindex(c1.shape):
        c1[index] = max(s1[child] for child in c1_pool(config, index))
    whitened = whiten(c1) if config.whiten else c1
    s2_dots = np.zeros((len(kernels), *config.place_shape))
    for place in np.ndindex(config.place_shape):
        _, patch = s2_patch(config, whitened, *place)
        for number, kernel in enumerate(kernels):
            s2_dots[(number, *place)] = patch @ kernel
    s2 = response(config.s2_beta, s2_dots)
    c2 = np.array([responses.max() for responses in s2])
    return Run(config, kernels, enhanced, s1_dots, s1, c1, whitened, s2_dots, s2, c2)


def tied_shares(dots, children, tolerance):
    """Eq. 8: the children that reach the maximum share equally."""
    best = max(dots[child] for child in children)
    winners = [child for child in children if dots[child] >= best - tolerance]
    return dict.fromkeys(winners, 1 / len(winners))


def tuned_shares(rule, beta, children, patch, kernel):
    """Eq. 6, or the sharp rule. A child named twice, being mirrored, gets both shares."""
    real = [(at, x, p) for at, x, p in zip(children, patch, kernel, strict=True) if at is not None]
    if rule == "paper":
        terms = [math.exp(-beta * (x - p) ** 2) for _, x, p in real]
    else:
        terms = [max(x * p, 0) if abs(x) > 1e-6 else 0 for _, x, p in real]
    if not any(terms):
        terms = [1] * len(real)
    shares, total = defaultdict(float), sum(terms)
    for (child, _, _), term in zip(real, terms, strict=True):
        shares[child] += term / total
    return dict(shares)


def shares(run, layer, index, rule):
    """The partial contribution of each child of a node, by the child's index."""
    config = run.config
    if layer == "c2":
        places = [(*index, *place) for place in np.ndindex(config.place_shape)]
        return tied_shares(run.s2_dots, places, config.tie_tolerance)
    if layer == "s2":
        children, patch = s2_patch(config, run.whitened, *index[1:])
        return tuned_shares(rule, config.s2_beta, children, patch, run.kernels[index[0]])
    if layer == "c1":
        return tied_shares(run.s1_dots, c1_pool(config, index), config.tie_tolerance)
    children, patch = s1_patch(config, run.contrast, *index[3:])
    return tuned_shares(rule, config.s1_beta, children, patch, gabor(config, *index[:3]))


def margins(run):
    """Each kernel's best response, less its best more than 4 rows or columns from the winner."""
    found = []
    for dots, responses in zip(run.s2_dots, run.s2, strict=True):
        places = list(np.ndindex(dots.shape))
        least = dots.max() - run.config.tie_tolerance
        _, row, column = next(at for at in places if dots[at] >= least)
        far = [at for at in places if abs(at[1] - row) > 4 or abs(at[2] - column) > 4]
        tied = any(dots[at] >= least for at in far)
        found.append(0 if tied else responses.max() - max((responses[at] for at in far), default=0))
    return np.array(found)


def backward(run, weights, rule):
    """Eq. 10 at C2, then eq. 1 downwards. S2 is (kernel, scale, row, column)."""
    shapes = {"s2": run.s2, "c1": run.c1, "s1": run.s1, "pixels": run.contrast}
    traced, rule = (margins(run), "sharp") if rule == "decisive" else (run.c2, rule)
    out, above = {"c2": np.asarray(weights, float) * traced}, "c2"
    for layer, like in shapes.items():
        out[layer] = np.zeros(like.shape)
        for parent in np.ndindex(out[above].shape):
            if out[above][parent]:
                for child, share in shares(run, above, parent, rule).items():
                    out[layer][child] += share * out[above][parent]
        above = layer
    return out
