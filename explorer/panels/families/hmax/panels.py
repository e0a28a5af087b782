"""HMAX's entry in the table of families."""

from typing import ClassVar

from core.base.arrays import Bytes, Floats
from core.families.hmax.compiled.loader import warm_up
from core.families.hmax.glyphs import edge_angle, grey_glyph, stroke_glyph
from core.families.hmax.network import HmaxNetwork
from core.model.network import Network
from core.model.nodes import Node
from explorer.panels.families.hmax.network_form import settings_of
from explorer.panels.families.table import FamilyPanels

_SCALES = {
    2: ("fine", "coarse"),
    3: ("fine", "medium", "coarse"),
    4: ("finest", "fine", "coarse", "coarsest"),
}
_STROKES = "Each stroke is an edge, the brighter the stronger; violet is less edge than usual."


class HmaxPanels(FamilyPanels):
    share_cautions: ClassVar[dict[str, str]] = {
        "paper": "The paper's rule spreads evidence over each pattern's whole area, "
        "so even a plain backdrop gets a share.",
        "decisive": "This map foretells blurring small parts. "
        "A whole object takes its second-best matches with it too.",
    }
    sigma_tip = (
        "How far the random kernels stray from the learned one. At 1 they could be anything; "
        "at 0.05 they still resemble it."
    )
    shared_grid_note = ": a row for each scale"

    def firing_words(self, response: float, ties: int) -> str:
        place = "The box is its best match" if ties == 1 else f"{ties:,} places tie for best"
        return f"{place}: {response:.2f} out of 1."

    def shared_picture(self, network: Network, index: int) -> Bytes:
        assert isinstance(network, HmaxNetwork)
        return grey_glyph(network.filters.reshape(-1, *network.filters.shape[-2:])[index])

    def warm_up(self) -> None:
        warm_up(wait=False)

    def settings(self, network: Network) -> list[tuple[str, str]]:
        assert isinstance(network, HmaxNetwork)
        return [("S2 kernels", f"{network.kernel_count:,}"), *settings_of(network.config)]

    def node_name(self, network: Network, node: Node, brief: bool) -> str:
        assert isinstance(network, HmaxNetwork)
        if node.layer == "c2" or (brief and node.layer == "s2"):
            return f"kernel {node.index[0]}"
        wavelengths = network.config.wavelengths
        scale = node.index[node.layer == "s2"]
        words = _SCALES.get(len(wavelengths)) if list(wavelengths) == sorted(wavelengths) else None
        size = words[scale] if words else f"{wavelengths[scale]:.1f} px"
        if node.layer == "s2":
            return f"kernel {node.index[0]}, {size} edges"
        edge = f"{edge_angle(network.config, node.index[1]):.0f}° edge"
        if brief:
            return edge
        light = (
            f", light {_light_side(network.filters[node.index[:3]])}" if node.layer == "s1" else ""
        )
        return f"{size} {edge}{light}"

    def pattern(self, network: Network, node: Node) -> tuple[Bytes, str] | None:
        assert isinstance(network, HmaxNetwork)
        if node.layer == "s2":
            return stroke_glyph(network.kernels[node.index[0]], network.config), _STROKES
        if node.layer == "s1":
            return grey_glyph(network.filters[node.index[:3]]), "Mid-grey is zero."
        return None


def _light_side(weights: Floats) -> str:
    """Of the edge that an S1 filter answers to. The filter is odd about its middle."""
    middle = len(weights) // 2
    right, below = weights[middle, middle + 1], weights[middle + 1, middle]
    if abs(right) > abs(below):
        return "right" if right > 0 else "left"
    return "below" if below > 0 else "above"
