"""The one table from a family of networks to what only that family shows."""

from pkgutil import resolve_name
from typing import TYPE_CHECKING, ClassVar, NamedTuple

import numpy as np
from PyQt6.QtWidgets import QWidget

from core.base.arrays import Bytes, Floats
from core.model.network import Network, Run
from core.model.nodes import Links, Node

if TYPE_CHECKING:
    from core.analysis.importance.evidence import Estimate, Evidence

# By name, so that a family's code loads only with one of its models.
_PANELS = {"hmax": "explorer.panels.families.hmax.panels:HmaxPanels"}


class Pattern(NamedTuple):
    """A small picture of something inside a network."""

    pixels: Bytes
    caption: str
    tip: str


class PatternSheet(QWidget):
    """Draws the patterns that all features share, each with what was measured of it."""

    def show_patterns(self, network: Network, found: "Estimate | Evidence | None") -> None:
        raise NotImplementedError


class FamilyPanels:
    """What a family shows unless it has more to say."""

    input_words = "at its size, and in its colours"
    """How the network sees a picture."""
    feature_picture_hint = "Each tile is lit where its evidence lies."
    share_cautions: ClassVar[dict[str, str]] = {}
    """By rule: what to know before reading the shares of a scene's parts."""
    feature_picture_tip = "The crops that excite it most; until there are any, its evidence here"
    tile_hint = "A tile is the current picture, lit where that evidence lies."
    response_tip = "How strongly it responds to the current picture"
    sigma_tip = (
        "How far the random weights stray from the learned ones. At 0.05 they still resemble them."
    )
    shared_tip = "How much each pattern of an earlier layer matters"
    shared_hint = "These feed every feature, so each draw runs the layers above again."
    shared_grid_note = ""

    def firing_words(self, response: float, ties: int) -> str:
        """Of one feature in one picture, where it is strongest at `ties` places."""
        return f"Its response is {response:.2f}" + ("; the box is its peak." if ties == 1 else ".")

    def shared_sheet(self) -> PatternSheet | None:
        """None leaves the shared patterns to a chart."""
        return None

    def warm_up(self) -> None:
        """Start, without waiting, whatever makes later explanations quicker."""

    def settings(self, network: Network) -> list[tuple[str, str]]:
        """(name, value) for About This Model."""
        return [("Network", network.describe()), ("Input", network.input.describe())]

    def seen_pixels(self, run: Run) -> Bytes:
        """The input as the first layer reads it."""
        return np.asarray(np.rint(255 * run.seen()), np.uint8)

    def node_name(self, network: Network, node: Node, brief: bool) -> str:
        """What a node looks for, wherever it lies. `brief` is for a row of a list."""
        layer = network.layer(node.layer)
        return ", ".join(map(layer.label, layer.split_axes or layer.axes, node.index))

    def edge_angles(self, network: Network, links: Links) -> Floats | None:
        """If the linked nodes are edges: their slopes, in degrees anticlockwise from level."""
        return None

    def patterns(self, run: Run, node: Node) -> tuple[Pattern, Pattern] | None:
        """What a node looks for, and the input that it was compared with."""
        return None


def panels_of(network: Network) -> FamilyPanels:
    name = _PANELS.get(network.family)
    panels: FamilyPanels = resolve_name(name)() if name else FamilyPanels()
    return panels
