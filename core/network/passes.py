"""Whole passes through the network: up to the features, and back down to the pixels.

Compiled code serves when it is ready and fits the network. The NumPy here defines the results.
"""

from typing import Any

from core.arrays import Floats
from core.network import c1, c2, pixels, s1
from core.network.activations import Activations
from core.network.compiled.switch import engine_for, engine_in_use
from core.network.config import NetworkConfig
from core.network.network import Network
from core.network.rules import Rule, radial_response
from core.network.stack import LAYER_NAMES, PARENT_LAYERS, depth_of


def c1_of(config: NetworkConfig, image: Floats) -> Floats:
    """C1 as S2 reads it. It needs no kernels, so imprinting starts here."""
    image = pixels.checked_image(image, config)
    if engine := engine_for(config):
        return engine.c1_of(config, image)
    return _c1_in_numpy(config, image)


def _c1_in_numpy(config: NetworkConfig, image: Floats) -> Floats:
    contrast = pixels.enhance_contrast(image, config)
    return c1.c1_responses(c1.pool(s1.s1_dots(contrast, config), config), config)


def features(network: Network, image: Floats) -> Floats:
    """(kernel,) C2 values, when no explanation is wanted."""
    image = pixels.checked_image(image, network.config)
    if engine := engine_for(network.config):
        return engine.features(network, image)
    best = c2.best_dots(network, _c1_in_numpy(network.config, image))
    return radial_response(best, network.config.s2_beta)


def forward(network: Network, image: Floats, previous: Activations | None = None) -> Activations:
    """Run the network. Work that `previous` already holds may be reused; the result is the same."""
    config = network.config
    image = pixels.checked_image(image, config)
    if engine := engine_for(config):
        return engine.forward(network, image, previous)
    contrast = pixels.enhance_contrast(image, config)
    s1_dots = s1.s1_dots(contrast, config)
    c1_dots = c1.pool(s1_dots, config)
    responses = c1.c1_responses(c1_dots, config)
    best, winners = c2.find_winners(network, responses)
    top = radial_response(best, config.s2_beta)
    return Activations(network, image, contrast, s1_dots, c1_dots, responses, winners, top)


def propagate(run: Activations, layer: str, contributions: Any, rule: Rule) -> dict[str, Any]:
    """Eq. 1, from `layer` downwards: the contributions of it and of each layer beneath, by name."""
    engine = engine_in_use()
    if engine and engine.made(run) and rule in engine.RULES and layer != LAYER_NAMES[-1]:
        return engine.propagate(run, layer, contributions, rule)
    found = {layer: contributions}
    for depth in range(depth_of(layer), len(PARENT_LAYERS)):
        contributions = PARENT_LAYERS[depth].propagate(run, contributions, rule)
        found[LAYER_NAMES[depth + 1]] = contributions
    return found


def fractions_inside(run: Activations, region: Floats, rule: Rule) -> Floats:
    """(kernel,): how much of each C2 node's contribution ends up in a (row, column) region."""
    fractions: Any = region
    for layer in reversed(PARENT_LAYERS):
        fractions = layer.gather(run, fractions, rule)
    by_kernel: Floats = fractions
    return by_kernel
