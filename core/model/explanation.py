"""An explanation: a score traced through every layer, and the questions that it can answer."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from core.base.arrays import Bools, Floats, Ints, frozen
from core.base.errors import UsageError
from core.base.geometry import Box, combinations
from core.base.hooks import Displayable
from core.base.text import percent, signed
from core.model.network import PIXELS, Contributions, LayerInfo, Network, Run, Shares
from core.model.nodes import Links, Node
from core.model.task import Task, Verdict

_ROUNDING = 2e-6


@dataclass(frozen=True, eq=False)
class Explanation(Displayable):
    """Contributions are positive for `classes[0]` (red) and negative for `classes[1]` (blue).

    The features' add up to `score - bias - elsewhere`, and the pixels' to that less `unplaced`.
    """

    run: Run
    task: Task
    verdict: Verdict
    classes: tuple[str, str]
    rule: str
    bias: float
    _layers: Contributions
    """A layer that is missing holds only zeros."""
    _part_of: "tuple[Explanation, Node] | None" = None
    """Set by `only`: the explanation that this was taken from, and the node."""

    def __repr__(self) -> str:
        red, blue = map(self.task.short_name, self.classes)
        said = f"{self.task.short_name(self.label)} ({percent(self.verdict.probability)})"
        rule = f"; {self.rule} rule" if self.rule else ""
        return f"<Explanation: {said}; {signed(self.score)} for {red} against {blue}{rule}>"

    @property
    def network(self) -> Network:
        return self.run.network

    @property
    def score(self) -> float:
        return self.verdict.score(self.classes)

    @cached_property
    def elsewhere(self) -> float:
        """Evidence that is found elsewhere too, and so lies on no pixel; zero under most rules."""
        run, (weights, _) = self.run, self.task.difference(self.classes)
        return float(weights @ np.subtract(run.features, run.placed(self.rule), dtype=np.float64))

    @cached_property
    def unplaced(self) -> float:
        """Evidence from inner biases or a class token, which lies on no pixel; zero for HMAX."""
        if self._part_of:
            return self._part_of[0].unplaced
        if not self.network.layers or not self.network.layers[0].signed:
            return 0.0
        rest = self.by_feature.sum() - self.contributions(self.network.anchor.name).sum(dtype=float)
        return float(rest) if abs(rest) > _ROUNDING * np.abs(self.by_feature).sum() else 0.0

    @property
    def label(self) -> str:
        """The overall winner, which may lie outside `classes`."""
        return self.verdict.label

    @property
    def image(self) -> Floats:
        return self.run.image

    @property
    def c2(self) -> Floats:
        """HMAX only: (kernel,), by eq. 10."""
        return self.contributions("c2")

    @property
    def pixels(self) -> Floats:
        """(row, column), at the size of the network's input."""
        return self.contributions(PIXELS)

    @property
    def by_feature(self) -> Floats:
        """(feature,), by eq. 10, less what is found `elsewhere` too."""
        if layers := self.network.layers:
            return self.contributions(layers[0].name)
        return self.task.difference(self.classes)[0] * self.run.features

    def contributions(self, layer: str, part: int | None = None) -> Floats:
        """A layer's, or one `part` of its first axis. A sparse layer's are summed over that."""
        info = self.network.layer(layer)
        if part is not None:
            self._layer_of(Node(layer, (part, *[0] * len(info.shape[1:]))))
        found = self._layers.get(layer)
        if found is None:
            return np.zeros(info.shape[info.sparse or part is not None :], np.float32)
        if isinstance(found, np.ndarray):
            return frozen(found) if part is None else frozen(found)[part]
        return found.part(part)

    @cached_property
    def totals(self) -> dict[str, float]:
        """Each layer's own sum."""
        names = (layer.name for layer in self.network.layers)
        return {name: float(self.contributions(name).sum(dtype=np.float64)) for name in names}

    @property
    def evidence(self) -> tuple[float, float]:
        """The features' positive contributions together, and their negative ones."""
        each = self.by_feature
        return float(each[each > 0].sum()), float(each[each < 0].sum())

    def value(self, node: Node) -> float:
        """What a node passes to its parents, after any normalisation."""
        self._layer_of(node)
        return self.run.value(node)

    def contribution(self, node: Node) -> float:
        return float(self._contributions_at(self._layer_of(node).name, np.array([node.index]))[0])

    def receptive_field(self, node: Node) -> Box:
        """The pixels that the node's contribution can reach."""
        layer = self._layer_of(node)
        return layer.grid.field(*layer.place(node))

    def children(self, node: Node) -> Links:
        """Every child. Their amounts total the node's contribution, less what has no place."""
        if (layer := self._layer_of(node)).name == PIXELS:
            return _no_links(node)
        found = self.run.children(node, self.rule)
        return _ranked(found, found.shares * self.contribution(node), layer.takes_maximum)

    def parents(self, node: Node) -> Links:
        """Every parent, with this node's share in it. The amounts total its contribution."""
        if self._layer_of(node).name == self.network.layers[0].name:
            return _no_links(node)
        if self._part_of and node == self._part_of[1]:
            return self._part_of[0].parents(node)
        found = self.run.parents(node, self.rule)
        amounts = found.shares * self._contributions_at(found.layer, found.indices)
        return _ranked(found, amounts, self.network.layer(found.layer).takes_maximum)

    def nodes_at(self, layer: str, y: float, x: float) -> list[tuple[Node, float]]:
        """The nodes at a point of the input, with their contributions, largest in size first."""
        indices, amounts = self._ranked_at(layer, y, x)
        pairs = zip(indices.tolist(), amounts.tolist(), strict=True)
        return [(Node(layer, tuple(index)), amount) for index, amount in pairs]

    def strongest_at(
        self, layer: str, y: float, x: float, part: tuple[str, int] | None = None
    ) -> Node:
        """The first of `nodes_at`, or the first with one index, such as `part=("scale", 2)`."""
        indices, _ = self._ranked_at(layer, y, x)
        if part is not None:
            indices = indices[indices[:, self.network.layer(layer).axes.index(part[0])] == part[1]]
        return Node(layer, tuple(indices[0]))

    def _ranked_at(self, layer: str, y: float, x: float) -> tuple[Ints, Floats]:
        info = self.network.layer(layer)
        place = [[index] for index in info.grid.node_at(y, x)] if len(info.shape) > 1 else []
        indices = combinations(*map(range, info.shape[: len(info.shape) - len(place)]), *place)
        amounts = self._contributions_at(layer, indices)
        order = np.argsort(-np.abs(amounts), kind="stable")
        return indices[order], amounts[order]

    def only(self, node: Node) -> "Explanation":
        """One node's contribution alone, propagated down. Every other node from there up is zero.

        So the totals from the node's layer down equal its contribution, while `score`, `bias`,
        `elsewhere` and `verdict` stay the picture's. Links' amounts still total their node's.
        """
        layers = self.run.propagate_node(node, self.contribution(node), self.rule)
        return replace(self, _layers=layers, _part_of=(self, node))

    def evidence_in(self, region: Box | Bools) -> Floats:
        """(feature,): what each one puts on the pixels of a box or a (row, column) mask."""
        inside = _region_mask(region, self.network.layer(PIXELS).shape)
        if self._part_of and self._part_of[1].layer != self.network.layers[0].name:
            noun = self.network.feature_noun
            raise UsageError(f"one node's part has no account by {noun}; ask the whole explanation")
        return self.by_feature * self.run.fractions_inside(inside, self.rule)

    def _contributions_at(self, layer: str, indices: Ints) -> Floats:
        found = self._layers.get(layer)
        if found is None:
            return np.zeros(len(indices))
        if isinstance(found, np.ndarray):
            return np.asarray(found[tuple(indices.T)], np.float64)
        return found.at(indices)

    def _layer_of(self, node: Node) -> LayerInfo:
        """Raises `UsageError` unless the node exists."""
        layer = self.network.layer(node.layer)
        shape, axes = layer.shape, ", ".join(layer.axes)
        if len(node.index) != len(shape) or not all(
            0 <= index < size for index, size in zip(node.index, shape, strict=True)
        ):
            raise UsageError(f"{node.layer} has no node {node.index}; its ({axes}) are {shape}")
        return layer


def explain(run: Run, task: Task, rule: str, classes: tuple[str, str] | None = None) -> Explanation:
    """Eq. 10 at the features, then eq. 1 down to the pixels."""
    verdict = task.verdict(run.features)
    pair = task.pair(verdict, classes)
    weights, bias = task.difference(pair)
    layers = run.network.layers
    found = run.propagate(layers[0].name, weights * run.placed(rule), rule) if layers else {}
    return Explanation(run, task, verdict, pair, rule, bias, found)


def part_totals(why: Explanation, layer: str) -> Floats:
    """A layer's contributions, summed at each index of its first axis."""
    found = why._layers.get(layer)
    if found is None:
        return np.zeros(why.network.layer(layer).shape[0])
    if isinstance(found, np.ndarray):
        return np.asarray(found.reshape(len(found), -1).sum(axis=1))
    return found.part_totals()


def _region_mask(region: Box | Bools, shape: tuple[int, ...]) -> Floats:
    """A box may overhang the picture, as one that is dragged often does."""
    if isinstance(region, Box):
        inside = np.zeros(shape, np.float32)
        inside[Box(*(max(edge, 0) for edge in region)).slices] = 1
        return inside
    if np.shape(region) != shape:
        raise UsageError(f"the mask has shape {np.shape(region)}; it must be {shape}")
    return np.asarray(region, bool).astype(np.float32)


def _ranked(found: Shares, amounts: Floats, maximum: bool) -> Links:
    tied = maximum & (found.shares > 0) & (found.shares < 1)
    return Links(*found, amounts, tied).select(np.lexsort((-found.shares, -np.abs(amounts))))


def _no_links(node: Node) -> Links:
    nothing = np.zeros(0)
    return _ranked(Shares(node.layer, np.zeros((0, len(node.index)), int), nothing), nothing, False)
