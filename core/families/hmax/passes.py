"""Whole passes in NumPy. They define the results of their namesakes in the compiled `Engine`."""

from typing import Any, Protocol

import numpy as np

from core.base.arrays import Floats, Ints
from core.families.hmax import c1, c2, pixels, s1, s2
from core.families.hmax.activations import Activations
from core.families.hmax.config import NetworkConfig
from core.families.hmax.parameters import Parameters
from core.families.hmax.rules import radial_response


class WayBack(Protocol):
    """What a layer's module offers. Contributions are arrays, or `SparseS2` for S2."""

    def links(self, run: Activations, nodes: Ints, rule: str) -> tuple[Ints, Floats]:
        """For (n, axes) indices: (n, m) `numbered` children, which may repeat, and their shares.

        This defines the layer's way back; the others are quick ways to apply it to all nodes.
        """

    def propagate(self, run: Activations, contributions: Any, rule: str) -> Any:
        """Eq. 1: the contributions of the layer beneath."""

    def gather(self, run: Activations, beneath: Any, rule: str) -> Any:
        """The transpose of `propagate`: each node's mean of `beneath`, weighted by its shares."""


WAYS_BACK: dict[str, WayBack] = {"c2": c2, "s2": s2, "c1": c1, "s1": s1}
BENEATH = {"c2": "s2", "s2": "c1", "c1": "s1", "s1": "pixels"}


def _front(config: NetworkConfig, image: Floats) -> tuple[Floats, Floats, Floats, Floats]:
    """The layers up to C1, in the order of `Activations`."""
    contrast = pixels.enhance_contrast(image, config)
    s1_dots = s1.s1_dots(contrast, config)
    c1_dots = c1.pool(s1_dots, config)
    return contrast, s1_dots, c1_dots, c1.c1_responses(c1_dots, config)


def c1_of(config: NetworkConfig, image: Floats) -> Floats:
    return _front(config, image)[-1]


def features(network: Parameters, image: Floats) -> Floats:
    patches = s2.s2_patches(c1_of(network.config, image), network.config)
    best = np.concatenate([dots.max(axis=1) for _, dots in c2.dots_by_block(network, patches)])
    return radial_response(best, network.config.s2_beta)


def forward(network: Parameters, image: Floats) -> Activations:
    front = _front(network.config, image)
    best, winners = c2.find_winners(network, front[-1])
    top = radial_response(best, network.config.s2_beta)
    return Activations(network, image, *front, winners, top)


def propagate(run: Activations, layer: str, amounts: Any, rule: str) -> dict[str, Any]:
    """Eq. 1: the contributions of `layer`, which are `amounts`, and of each layer beneath."""
    if layer not in BENEATH:
        return {layer: amounts}
    beneath = WAYS_BACK[layer].propagate(run, amounts, rule)
    return {layer: amounts} | propagate(run, BENEATH[layer], beneath, rule)
