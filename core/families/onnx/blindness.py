"""A test of the way back on one network: does its map tell where which class is?

Two textures lie side by side, and the "class" is whatever tells their features apart. The map must
favour it where the first lies, on whichever side. A rule that is blind to the class paints both
halves alike. Real classes would not serve, since a network may know none that we can draw.
"""

from collections.abc import Iterator

import numpy as np

from core.base.arrays import Floats
from core.families.onnx.graph import INPUT, Shape
from core.families.onnx.passes import Passes
from core.families.onnx.preprocessing import Preprocessing

_LEAST_CONTRAST = 0.2
"""A map that gives each half just what it adds to the score has 1."""


def is_blind(passes: Passes, preprocessing: Preprocessing) -> bool:
    """Whether the map fails with most of three pairs."""
    planes = drawings(passes.graph.shapes[INPUT], preprocessing)
    passed = (contrast > _LEAST_CONTRAST for contrast in _contrasts(passes, planes))
    first, second = next(passed), next(passed)
    return not (first if first == second else next(passed))


def _contrasts(passes: Passes, planes: list[Floats]) -> Iterator[float]:
    """How far the map's balance between the halves moves when two textures change sides, as a part
    of how far its total moves when one replaces the other.
    """
    left = np.arange(width := planes[0].shape[2]) < width // 2
    textures = [passes.tensors(each) for each in planes]
    for first, second in zip(textures, [*textures[1:], textures[0]], strict=True):
        weights = np.ravel(first[passes.graph.output] - second[passes.graph.output])
        there = passes.tensors(np.where(left, first[INPUT][0], second[INPUT][0]))
        back = passes.tensors(np.where(left, second[INPUT][0], first[INPUT][0]))
        maps = [passes.contributions(each, weights)[-1] for each in (there, back, first, second)]
        moved = np.sum((maps[0] - maps[1]) * np.where(left, 1, -1))
        whole = abs(np.sum(maps[2] - maps[3]))
        # A network that sees no difference at all cannot be tested, and has not failed.
        yield float(moved / whole) if whole else float(not weights.any())


def drawings(shape: Shape, preprocessing: Preprocessing) -> list[Floats]:
    """Stripes, spots and a chessboard, each in two colours of its own, for such an input."""
    period = max(min(shape[2:]) / 10, 3)
    down, across = np.indices(shape[2:]) * 2 * np.pi / period
    patterns = [
        (np.sin(down + across / 3 + np.sin(across / 2)), (0.9, 0.6, 0.1), (0.1, 0.05, 0.0)),
        (np.cos(down / 1.5) + np.cos(across / 1.5) - 0.8, (0.1, 0.2, 0.7), (0.95, 0.95, 0.9)),
        (np.sin(down / 2 + 1) * np.sin(across / 2 + 1) * 4, (0.7, 0.1, 0.2), (0.2, 0.6, 0.3)),
    ]
    found = []
    for pattern, ink, paper in patterns:
        cover = np.clip(0.5 + 2 * pattern, 0, 1)[..., None]
        image = cover * ink + (1 - cover) * np.array(paper)
        found.append(preprocessing.apply(image if shape[1] > 1 else image @ [0.3, 0.59, 0.11]))
    return found
