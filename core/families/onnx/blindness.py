"""A test of the way back on one network: does its map tell where which class is?

Two textures lie side by side, and the "class" is whatever tells their features apart. The map must
favour it where the first lies, on whichever side. A rule that is blind to the class paints both
halves alike. Real classes would not serve, since a network may know none that we can draw.
"""

from collections.abc import Iterator

import numpy as np

from core.base.arrays import Floats
from core.model.network import PIXELS, Network

_LEAST_CONTRAST = 0.1
"""A map that gives each half just what it adds to the score has 1."""


def is_blind(network: Network) -> bool:
    """Whether the map fails with most of three pairs."""
    passed = (contrast > _LEAST_CONTRAST for contrast in contrasts(network))
    first, second = next(passed), next(passed)
    return not (first if first == second else next(passed))


def contrasts(network: Network) -> Iterator[float]:
    """How far the map's balance between the halves changes when two textures change sides."""
    shape, rule = network.input.shape, network.checked_rule(None)
    left = np.arange(shape[1]) < shape[1] // 2
    on_left = left.reshape(-1, *[1] * (len(shape) - 2))
    textures = drawings(shape)
    features = [network.features(each) for each in textures]
    for first, second in ((0, 1), (1, 2), (2, 0)):
        weights, balances = features[first] - features[second], []
        for one, other in ((first, second), (second, first)):
            run = network.run(np.where(on_left, textures[one], textures[other]))
            pixels = run.propagate(network.layers[0].name, weights * run.features, rule)[PIXELS]
            balances.append(float(np.sum(pixels * np.where(left, 1, -1))))
        # A network that sees no difference at all cannot be tested, and has not failed.
        yield (balances[0] - balances[1]) / float(weights @ weights) if weights.any() else 1.0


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
