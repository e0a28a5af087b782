"""The one table from a family of networks to what only that family shows."""

from pkgutil import resolve_name
from typing import ClassVar

from core.base.arrays import Bytes
from core.model.network import Network
from core.model.nodes import Node

# By name, so that a family's code loads only with one of its models.
_PANELS = {"hmax": "explorer.panels.families.hmax.panels:HmaxPanels"}


class FamilyPanels:
    """What a family shows unless it has more to say."""

    share_cautions: ClassVar[dict[str, str]] = {}
    """By rule: what to know before reading the shares of a scene's parts."""
    sigma_tip = (
        "How far the random weights stray from the learned ones. At 0.05 they still resemble them."
    )
    shared_grid_note = ""

    def firing_words(self, response: float, ties: int) -> str:
        """Of one feature in one picture, where it is strongest at `ties` places."""
        return f"Its response is {response:.2f}" + ("; the box is its peak." if ties == 1 else ".")

    def shared_picture(self, network: Network, index: int) -> Bytes | None:
        """Of a pattern that serves all features."""
        return None

    def warm_up(self) -> None:
        """Start, without waiting, whatever makes later explanations quicker."""

    def settings(self, network: Network) -> list[tuple[str, str]]:
        """(name, value) for About This Model."""
        return [("Network", network.describe()), ("Input", network.input.describe())]

    def node_name(self, network: Network, node: Node, brief: bool) -> str:
        """What a node looks for, wherever it lies. `brief` is for a row of a list."""
        layer = network.layer(node.layer)
        return ", ".join(map(layer.label, layer.split_axes or layer.axes, node.index))

    def pattern(self, network: Network, node: Node) -> tuple[Bytes, str] | None:
        """A picture of what a node looks for, and how to read it."""
        return None


def panels_of(network: Network) -> FamilyPanels:
    name = _PANELS.get(network.family)
    panels: FamilyPanels = resolve_name(name)() if name else FamilyPanels()
    return panels
