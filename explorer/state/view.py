"""How an explanation is shown, and which ways of showing it a network offers."""

from dataclasses import dataclass, replace

from core.analysis.measured_map import MEASURED
from core.model.network import PIXELS, Network

IMAGE = "image"
ALL = "all"
_SHARP = "sharp"

_HINTS = {
    IMAGE: "The picture itself. Step right to trace the score back through the network.",
    ALL: "Every layer side by side. Each holds the same total, spread more finely.",
}
_ALL_RESPONSES = "Each layer's strongest response at each place. Responses favour no class."
_SCORE_ONLY = "This network can only score, so its one map is measured by blurring."
_MEASURED = (
    "The measured map: what blurring each part really takes from the score. "
    "It does not add up to the score."
)

CAME_FROM, MISSED = "Where the score came from", "What would be missed"


@dataclass(frozen=True)
class View:
    """What must be computed."""

    layer: str = PIXELS
    """A layer's name, `IMAGE` or `ALL`."""
    rule: str = ""
    """One of the network's rules, or `MEASURED`; empty for the first of its `best_rules`."""
    split: str | None = None
    responses: bool = False

    @property
    def measured(self) -> bool:
        return self.rule == MEASURED

    @property
    def needs_layers(self) -> bool:
        """Whether it shows something that the measured map lacks."""
        return self.layer not in (IMAGE, PIXELS) or self.responses

    def fitted(self, network: Network) -> "View":
        """The nearest view that the network offers."""
        best = next(iter(best_rules(network).values()))
        rule = self.rule if self.rule in map_hints(network) else best
        if rule == MEASURED:
            return View(IMAGE if self.layer == IMAGE else PIXELS, rule)
        layer = self.layer if self.layer in layer_titles(network) else PIXELS
        split = self.split if self.split in split_axes(network, layer) else None
        return replace(self, layer=layer, rule=rule, split=split)


@dataclass(frozen=True)
class Look:
    """What only changes the painting."""

    opacity: float = 0.95
    network_view: bool = False
    clear_zero: bool = True
    """Whether a map of contributions fades out altogether towards zero."""
    locked: bool = False
    """Whether each kind of map keeps the colour scale that it had when first shown."""
    details: bool = False
    """Whether panels show the arithmetic: every layer's total, exact numbers, a node's parents."""


def map_hints(network: Network) -> dict[str, str]:
    """A line for every value that `View.rule` can take."""
    return {**network.rules, MEASURED: _MEASURED}


def question_of(network: Network, rule: str) -> str:
    """`CAME_FROM` or `MISSED`."""
    return MISSED if rule in (MEASURED, *network.predictive_rules) else CAME_FROM


def best_rules(network: Network) -> dict[str, str]:
    """For each question that a network can answer, the rule that does it best."""
    traced = [rule for rule in network.rules if question_of(network, rule) == CAME_FROM]
    best = {CAME_FROM: _SHARP if _SHARP in traced else traced[0]} if traced else {}
    return best | {MISSED: next(iter(network.predictive_rules), MEASURED)}


def layer_titles(network: Network) -> dict[str, str]:
    """Every value that `View.layer` can take, in the order in which the user steps through."""
    titles = {layer.name: layer.title for layer in network.map_layers}
    return {IMAGE: "Image", **titles, **({ALL: "All"} if titles else {PIXELS: "Map"})}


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
    return () if layer in (IMAGE, PIXELS, ALL) else network.layer(layer).split_axes


def nearest_map(network: Network, layer: str) -> str:
    """The layer itself if it lies on the picture, and otherwise the highest that does."""
    names = [each.name for each in network.map_layers]
    return layer if layer in names else next(iter(names), IMAGE)


def counterpart(view: View, network: Network) -> View:
    """The view to set beside another network's. It has no map if the network lacks that one."""
    own = view.fitted(network)
    return own if (own.layer, own.split) == (view.layer, view.split) else replace(own, layer=IMAGE)
