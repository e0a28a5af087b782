"""HMAX's entry in the table of families."""

from typing import ClassVar

import numpy as np

from core.base.arrays import Bytes, Floats
from core.families.hmax.compiled.loader import warm_up
from core.families.hmax.glyphs import edge_angle, grey_glyph, stroke_glyph
from core.families.hmax.network import HmaxNetwork, HmaxRun
from core.families.hmax.s1 import S1
from core.families.hmax.s2 import S2
from core.model.network import Network, Run
from core.model.nodes import Links, Node
from explorer.panels.families.hmax.network_form import settings_of
from explorer.panels.families.table import FamilyPanels, Pattern, PatternSheet

_SCALES = {
    2: ("fine", "coarse"),
    3: ("fine", "medium", "coarse"),
    4: ("finest", "fine", "coarse", "coarsest"),
}
_STROKES = "Each stroke is an edge, the brighter the stronger; violet is less edge than usual."


class HmaxPanels(FamilyPanels):
    input_words = "grey, square, contrast-enhanced"
    feature_picture_hint = "Each stroke is an edge that a kernel looks for."
    share_cautions: ClassVar[dict[str, str]] = {
        "paper": "Paper spreads evidence over whole receptive fields, "
        "so even a plain backdrop gets a share.",
        "decisive": "Decisive foretells erasing small parts. "
        "A whole object takes its second-best matches with it too.",
    }
    feature_picture_tip = (
        "The edges that it looks for. A star is an edge of any direction; violet is none."
    )
    tile_hint = "A tile shows the edges that a kernel looks for; violet, none."
    response_tip = "How well it matches the current picture, from 0 to 1"
    sigma_tip = (
        "How far the random kernels stray from the learned one. At 1 they could be anything; "
        "at 0.05 they still resemble it."
    )
    shared_tip = "How much each edge detector matters"
    shared_hint = (
        "These edge detectors feed every kernel, so each draw runs the layers above again."
    )
    shared_grid_note = ": a row for each scale"

    def firing_words(self, response: float, ties: int) -> str:
        place = "The box is its best match" if ties == 1 else f"{ties:,} places tie for best"
        return f"{place}: {response:.2f} out of 1."

    def shared_sheet(self) -> PatternSheet:
        from explorer.panels.families.hmax.filter_sheet import FilterSheet  # Not needed at launch.

        return FilterSheet()

    def warm_up(self) -> None:
        warm_up(wait=False)

    def settings(self, network: Network) -> list[tuple[str, str]]:
        assert isinstance(network, HmaxNetwork)
        return [("S2 kernels", f"{network.kernel_count:,}"), *settings_of(network.config)]

    def seen_pixels(self, run: Run) -> Bytes:
        assert isinstance(run, HmaxRun)
        return np.asarray((run.contrast * 200 + 128).clip(0, 255), np.uint8)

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

    def edge_angles(self, network: Network, links: Links) -> Floats | None:
        assert isinstance(network, HmaxNetwork)
        if links.layer not in ("c1", "s1"):
            return None
        config = network.config
        return np.array([edge_angle(config, k) for k in range(config.orientations)])[
            links.indices[:, 1]
        ]

    def patterns(self, run: Run, node: Node) -> tuple[Pattern, Pattern] | None:
        assert isinstance(run, HmaxRun)
        nodes = np.array([node.index])
        if node.layer == "s2":
            name, key = f"kernel {node.index[0]}", _STROKES
            kernel = stroke_glyph(run.network.kernels[node.index[0]], run.config)
            patch = stroke_glyph(S2().patches(run, nodes)[0], run.config)
        elif node.layer == "s1":
            name, key = "filter", "Mid-grey is zero."
            kernel = grey_glyph(run.network.filters[node.index[:3]])
            patch = grey_glyph(S1().patches(run, nodes).reshape(kernel.shape[:2]))
        else:
            return None
        return (
            Pattern(kernel, name, f"The pattern looked for. {key}"),
            Pattern(patch, "what it saw", f"The input that it was compared with. {key}"),
        )


def _light_side(weights: Floats) -> str:
    """Of the edge that an S1 filter answers to. The filter is odd about its middle."""
    middle = len(weights) // 2
    right, below = weights[middle, middle + 1], weights[middle + 1, middle]
    if abs(right) > abs(below):
        return "right" if right > 0 else "left"
    return "below" if below > 0 else "above"
