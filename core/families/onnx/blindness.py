"""A test of the way back on one network: does its map tell where which class is?

Two textures lie side by side, and the "class" is whatever tells their features apart. The map must
favour it where the first lies, on whichever side. A rule that is blind to the class paints both
halves alike. Real classes would not serve, since a network may know none that we can draw.
"""

from collections.abc import Iterator

import numpy as np

from core.base.arrays import Floats
from core.model.network import PIXELS, Network, Run

_LEAST_CONTRAST = 0.2
"""A map that gives each half just what it adds to the score has 1."""


def is_blind(network: Network) -> bool:
    """Whether the map fails with most of three pairs."""
    passed = (contrast > _LEAST_CONTRAST for contrast in contrasts(network))
    first, second = next(passed), next(passed)
    return not (first if first == second else next(passed))


def contrasts(network: Network) -> Iterator[float]:
    """How far the map's balance between the halves moves when two textures change sides, as a part
    of how far its total moves when one replaces the other.
    """
    shape = network.input.shape
    left = np.arange(shape[1]) < shape[1] // 2
    on_left, sides = left.reshape(-1, *[1] * (len(shape) - 2)), np.where(left, 1, -1)
    textures = [network.run(each) for each in drawings(shape)]
    for first, second in zip(textures, [*textures[1:], textures[0]], strict=True):
        weights = first.features - second.features
        there = network.run(np.where(on_left, first.image, second.image))
        back = network.run(np.where(on_left, second.image, first.image))
        moved = np.sum((_map(there, weights) - _map(back, weights)) * sides)
        whole = abs(np.sum(_map(first, weights) - _map(second, weights)))
        # A network that sees no difference at all cannot be tested, and has not failed.
        yield float(moved / whole) if whole else float(not weights.any())


def _map(run: Run, weights: Floats) -> Floats:
    top, rule = run.network.layers[0].name, run.network.checked_rule(None)
    return np.asarray(run.propagate(top, weights * run.features, rule)[PIXELS])


def drawings(shape: tuple[int, ...]) -> list[Floats]:
    """Stripes, spots and a chessboard, each in two colours of its own."""
    period = max(min(shape[:2]) / 10, 3)
    down, across = np.indices(shape[:2]) * 2 * np.pi / period
    patterns = [
        (np.sin(down + across / 3 + np.sin(across / 2)), (0.9, 0.6, 0.1), (0.1, 0.05, 0.0)),
        (np.cos(down / 1.5) + np.cos(across / 1.5) - 0.8, (0.1, 0.2, 0.7), (0.95, 0.95, 0.9)),
        (np.sin(down / 2 + 1) * np.sin(across / 2 + 1) * 4, (0.7, 0.1, 0.2), (0.2, 0.6, 0.3)),
    ]
    found = []
    for pattern, ink, paper in patterns:
        cover = np.clip(0.5 + 2 * pattern, 0, 1)[..., None]
        image = (cover * ink + (1 - cover) * np.array(paper)).astype(np.float32)
        found.append(image if len(shape) > 2 else image @ np.array([0.3, 0.59, 0.11], np.float32))
    return found
