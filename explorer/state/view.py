"""How an explanation is shown, and which ways of showing it a network offers."""

from dataclasses import dataclass, replace

from core.model.network import PIXELS, Network

IMAGE = "image"
ALL = "all"

_HINTS = {
    IMAGE: "The picture itself. Step right to trace the score back through the network.",
    ALL: "Every layer side by side. Each holds the same total, spread more finely.",
}
_ALL_RESPONSES = "Each layer's strongest response at each place. Responses favour no class."
_SCORE_ONLY = "This network can only score: its layers cannot be traced back."


@dataclass(frozen=True)
class View:
    """What must be computed."""

    layer: str = PIXELS
    """A layer's name, `IMAGE` or `ALL`."""
    rule: str = ""
    """Empty for the network's first."""
    split: str | None = None
    responses: bool = False

    def fitted(self, network: Network) -> "View":
        """The nearest view that the network offers."""
        titles = layer_titles(network)
        layer = next(each for each in (self.layer, PIXELS, IMAGE) if each in titles)
        rule = self.rule if self.rule in network.rules else network.checked_rule(None)
        split = self.split if self.split in split_axes(network, layer) else None
        return replace(self, layer=layer, rule=rule, split=split)


@dataclass(frozen=True)
class Look:
    """What only changes the painting."""

    opacity: float = 0.85
    network_view: bool = False
    clear_zero: bool = False
    """Whether a map of contributions fades out altogether towards zero."""
    locked: bool = False
    """Whether each kind of map keeps the colour scale that it had when first shown."""


def layer_titles(network: Network) -> dict[str, str]:
    """Every value that `View.layer` can take, in the order in which the user steps through."""
    titles = {layer.name: layer.title for layer in network.map_layers}
    return {IMAGE: "Image", **titles, **({ALL: "All"} if titles else {})}


def layer_hint(network: Network, layer: str, responses: bool = False) -> str:
    """One line on what is shown for a key of `layer_titles`."""
    if not network.layers:
        return _SCORE_ONLY
    if layer in _HINTS:
        return _ALL_RESPONSES if responses and layer == ALL else _HINTS[layer]
    info = network.layer(layer)
    return info.response_hint if responses else info.hint


def mapped_layers(network: Network, layer: str) -> list[str]:
    """The layers that get a map, for a key of `layer_titles`."""
    return [each.name for each in network.map_layers if layer in (each.name, ALL)]


def split_axes(network: Network, layer: str) -> tuple[str, ...]:
    return () if layer in (IMAGE, ALL) else network.layer(layer).split_axes


def nearest_map(network: Network, layer: str) -> str:
    """The layer itself if it lies on the picture, and otherwise the highest that does."""
    names = [each.name for each in network.map_layers]
    return layer if layer in names else next(iter(names), IMAGE)
