"""Everything that the inspector shows about a node or a box, computed off the window's thread."""

from dataclasses import dataclass

from core.base.arrays import Floats
from core.base.geometry import Box
from core.families.hmax.passes import layer_named
from core.model.explanation import Explanation
from core.model.nodes import Links, Node
from explorer.state.explained import ExplainedPicture

Target = Node | Box


@dataclass(frozen=True, eq=False)
class NodeDetails:
    explained: ExplainedPicture
    target: Node
    value: float
    contribution: float
    children: Links
    parents: Links
    neighbours: list[tuple[Node, float]]
    """It and the nodes at its position that contribute, with how much, largest first."""
    by_kernel: Floats | None
    """For a pixel: what each kernel puts on it."""


@dataclass(frozen=True, eq=False)
class BoxDetails:
    explained: ExplainedPicture
    target: Box
    by_kernel: Floats


Details = NodeDetails | BoxDetails


def details_of(explained: ExplainedPicture, target: Target) -> Details:
    why = explained.why
    if isinstance(target, Box):
        return BoxDetails(explained, target, why.evidence_in(target))
    by_kernel = why.evidence_in(why.receptive_field(target)) if target.layer == "pixels" else None
    facts = why.value(target), why.contribution(target), why.children(target), why.parents(target)
    return NodeDetails(explained, target, *facts, _neighbours(why, target), by_kernel)


def _neighbours(why: Explanation, node: Node) -> list[tuple[Node, float]]:
    stride = layer_named(node.layer).grid(why.activations.config).stride
    row, column = (0, 0) if node.layer == "c2" else node.index[-2:]
    found = why.nodes_at(node.layer, row * stride + 0.5, column * stride + 0.5)
    return [(each, amount) for each, amount in found if amount or each == node]
