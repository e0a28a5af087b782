"""The layers in order, from the classifier's features down to the pixels."""

from core.errors import UsageError
from core.network.c1 import C1
from core.network.c2 import C2
from core.network.layer import Layer, ParentLayer
from core.network.pixels import Pixels
from core.network.s1 import S1
from core.network.s2 import S2

PARENT_LAYERS: tuple[ParentLayer, ...] = (C2(), S2(), C1(), S1())
LAYERS: tuple[Layer, ...] = (*PARENT_LAYERS, Pixels())
LAYER_NAMES = tuple(layer.name for layer in LAYERS)


def depth_of(name: str) -> int:
    """A layer's place in `LAYERS`."""
    if name not in LAYER_NAMES:
        raise UsageError(f"there is no layer {name!r}; choose from {', '.join(LAYER_NAMES)}")
    return LAYER_NAMES.index(name)


def layer_named(name: str) -> Layer:
    return LAYERS[depth_of(name)]
