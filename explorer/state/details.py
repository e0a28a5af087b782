"""Everything that the inspector shows about a node or a box, computed off the window's thread."""

from dataclasses import dataclass

import numpy as np

from core.analysis.patterns.pointing import box_around
from core.base.arrays import Bytes, Floats
from core.base.geometry import Box
from core.imaging.colours import contribution_scale
from core.imaging.inpainting import fill_in
from core.model.explanation import Explanation
from core.model.maps import LayerMap, closeup, fitting_limit, layer_maps
from core.model.network import PIXELS, LayerInfo, Network
from core.model.nodes import Links, Node
from explorer.state.explained import ExplainedPicture
from explorer.state.scales import as_painted
from explorer.state.view import Look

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
    by_feature: Floats | None
    """For a pixel: what each feature puts on it."""
    part: LayerMap
    """Its own contribution, carried down to the pixels."""

    def closeups(self, palette: str, longest: int) -> tuple[Bytes, Bytes]:
        """Where its evidence lies: the picture there, plain and under its `part`."""
        picture, look, region = self.explained.picture, Look(), self.network.input.region
        pixel = region(picture.size, Box(0, 0, 1, 1))
        sides = np.multiply((pixel.right - pixel.left, pixel.bottom - pixel.top), picture.size)
        box = box_around(self.part.values, sides[0] / sides[1])
        zoom = region(picture.size, box or self.explained.why.receptive_field(self.target))
        scale = as_painted(contribution_scale(fitting_limit([self.part], 1e-12), palette), look)
        mapped = self.part.over(picture.rgba, scale, look.opacity, zoom, longest)
        return closeup(picture.rgba, zoom, longest), mapped

    @property
    def network(self) -> Network:
        return self.explained.why.network

    @property
    def layer(self) -> LayerInfo:
        return self.network.layer(self.target.layer)

    def counting(self, parents: bool) -> Links:
        """The parents that hand something down, or the children that have a share."""
        if parents:
            return self.parents.select(self.parents.amounts != 0)
        return self.children.select(self.children.shares != 0)


@dataclass(frozen=True, eq=False)
class BoxDetails:
    explained: ExplainedPicture
    target: Box
    by_feature: Floats | None
    """What each feature puts there; None under the measured map."""
    erased: float
    """The real score with the box erased."""


Details = NodeDetails | BoxDetails


def details_of(explained: ExplainedPicture, target: Target) -> Details:
    why = explained.why
    if isinstance(target, Box):
        model, task = explained.request.model_selection.model, why.task.name
        region = np.zeros(why.image.shape[:2], bool)
        region[target.slices] = True
        erased = model.score(fill_in(why.image, region), task, why.classes)
        inside = None if explained.measured else why.evidence_in(target)
        return BoxDetails(explained, target, inside, erased)
    by_feature = why.evidence_in(why.receptive_field(target)) if target.layer == PIXELS else None
    facts = why.value(target), why.contribution(target), why.children(target), why.parents(target)
    (part,) = layer_maps(why.only(target), PIXELS)
    return NodeDetails(explained, target, *facts, _neighbours(why, target), by_feature, part)


def _neighbours(why: Explanation, node: Node) -> list[tuple[Node, float]]:
    layer = why.network.layer(node.layer)
    found = why.nodes_at(node.layer, *layer.grid.centre(*layer.place(node)))
    return [(each, amount) for each, amount in found if amount or each == node]


def feature_node(network: Network, feature: int) -> Node:
    return Node(network.layers[0].name, (feature,))


def feature_of(network: Network, target: Target | None) -> int | None:
    """The one feature that a node feeds, if there is only one."""
    names = [layer.name for layer in network.layers[: 2 if network.pooled_layer else 1]]
    return target.index[0] if isinstance(target, Node) and target.layer in names else None
