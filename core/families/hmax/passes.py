"""Whole passes through the layers: up to the features, and back down to the pixels.

Compiled code serves when it is ready and fits the network. The NumPy here defines the results.
"""

from typing import Any, Protocol

import numpy as np

from core.base.arrays import Floats, Ints
from core.base.geometry import Grid
from core.families.hmax import c1, c2, pixels, s1
from core.families.hmax.activations import Activations
from core.families.hmax.c1 import C1
from core.families.hmax.c2 import C2
from core.families.hmax.compiled.loader import engine_for, engine_in_use
from core.families.hmax.config import NetworkConfig
from core.families.hmax.parameters import Parameters
from core.families.hmax.pixels import Pixels
from core.families.hmax.rules import radial_response
from core.families.hmax.s1 import S1
from core.families.hmax.s2 import S2
from core.imaging.input_spec import InputSpec


class HmaxLayer(Protocol):
    """A stateless layer. `nodes` is always an (n, len(axes)) array of indices."""

    name: str
    axes: tuple[str, ...]

    def shape(self, network: Parameters) -> tuple[int, ...]: ...

    def grid(self, config: NetworkConfig) -> Grid:
        """Where the last two axes lie on the picture, and how far each node sees."""


class ParentLayer(HmaxLayer, Protocol):
    """A layer that reads the one beneath. Contributions are arrays, or `SparseS2` for S2."""

    def links(self, run: Activations, nodes: Ints, rule: str) -> tuple[Ints, Floats]:
        """(n, m) flat indices of the nodes' children, and the children's shares.

        An index may repeat, and is -1 where no child exists. This defines the layer's way back;
        `propagate` and `gather` are quick ways to apply it to all nodes.
        """

    def readers(self, network: Parameters, child: tuple[int, ...]) -> Ints:
        """The nodes that have `child` among their children."""

    def propagate(self, run: Activations, contributions: Any, rule: str) -> Any:
        """Eq. 1: the contributions of the layer beneath."""

    def gather(self, run: Activations, beneath: Any, rule: str) -> Any:
        """The transpose of `propagate`: each node's mean of `beneath`, weighted by its shares."""


PARENT_LAYERS: tuple[ParentLayer, ...] = (C2(), S2(), C1(), S1())

LAYERS: tuple[HmaxLayer, ...] = (*PARENT_LAYERS, Pixels())

LAYER_NAMES = tuple(layer.name for layer in LAYERS)


def depth_of(name: str) -> int:
    """A layer's place in `LAYERS`."""
    return LAYER_NAMES.index(name)


def c1_of(config: NetworkConfig, image: Floats) -> Floats:
    """C1 as S2 reads it. It needs no kernels, so imprinting starts here."""
    image = _checked(image, config)
    if engine := engine_for(config):
        return engine.c1_of(config, image)
    return _c1_in_numpy(config, image)


def _c1_in_numpy(config: NetworkConfig, image: Floats) -> Floats:
    contrast = pixels.enhance_contrast(image, config)
    return c1.c1_responses(c1.pool(s1.s1_dots(contrast, config), config), config)


def features(network: Parameters, image: Floats) -> Floats:
    """(kernel,) C2 values, when no explanation is wanted."""
    image = _checked(image, network.config)
    if engine := engine_for(network.config):
        return engine.features(network, image)
    best = c2.best_dots(network, _c1_in_numpy(network.config, image))
    return radial_response(best, network.config.s2_beta)


def forward(network: Parameters, image: Floats, previous: Activations | None = None) -> Activations:
    """Run the network. Work that `previous` already holds may be reused; the result is the same."""
    config = network.config
    image = _checked(image, config)
    if engine := engine_for(config):
        return engine.forward(network, image, previous)
    contrast = pixels.enhance_contrast(image, config)
    s1_dots = s1.s1_dots(contrast, config)
    c1_dots = c1.pool(s1_dots, config)
    responses = c1.c1_responses(c1_dots, config)
    best, winners = c2.find_winners(network, responses)
    top = radial_response(best, config.s2_beta)
    return Activations(network, image, contrast, s1_dots, c1_dots, responses, winners, top)


def margins(run: Activations) -> Floats:
    """(kernel,): how far each C2 value would fall if its best match were gone."""
    config, engine = run.config, engine_in_use()
    dots = engine.runner_up_dots(run) if engine and engine.made(run) else c2.runner_up_dots(run)
    tied = radial_response(dots + np.float32(config.tie_tolerance), config.s2_beta) >= run.features
    return np.where(tied, 0, run.features - radial_response(dots, config.s2_beta))


def propagate(run: Activations, layer: str, contributions: Any, rule: str) -> dict[str, Any]:
    """Eq. 1, from `layer` downwards: the contributions of it and of each layer beneath, by name."""
    engine = engine_in_use()
    if engine and engine.made(run) and layer != LAYER_NAMES[-1]:
        return engine.propagate(run, layer, contributions, rule)
    found = {layer: contributions}
    for depth in range(depth_of(layer), len(PARENT_LAYERS)):
        contributions = PARENT_LAYERS[depth].propagate(run, contributions, rule)
        found[LAYER_NAMES[depth + 1]] = contributions
    return found


def fractions_inside(run: Activations, region: Floats, rule: str) -> Floats:
    """(kernel,): how much of each C2 node's contribution ends up in a (row, column) region."""
    fractions: Any = region
    for layer in reversed(PARENT_LAYERS):
        fractions = layer.gather(run, fractions, rule)
    by_kernel: Floats = fractions
    return by_kernel


def _checked(image: Floats, config: NetworkConfig) -> Floats:
    """Machine code checks no index, so no image reaches it unchecked."""
    return InputSpec.of(config.image_size).checked(image)
