"""An explanation: a score traced through every layer, and the questions that it can answer."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from core.base import geometry
from core.base.arrays import Bools, Floats, Ints, frozen
from core.base.errors import UsageError
from core.base.geometry import Box
from core.families.hmax import passes
from core.families.hmax.activations import Activations, SparseS2
from core.families.hmax.passes import LAYER_NAMES, LAYERS, PARENT_LAYERS, depth_of, layer_named
from core.families.hmax.rules import Rule
from core.families.hmax.s2 import places_of
from core.model.nodes import Links, Node
from core.model.task import Task, Verdict

_PARENTS_AT_ONCE = 1000


@dataclass(frozen=True, eq=False)
class Explanation:
    """Contributions are positive for `classes[0]` (red) and negative for `classes[1]` (blue).

    Those of each layer add up to `score - bias`.
    """

    activations: Activations
    task: Task
    verdict: Verdict
    classes: tuple[str, str]
    rule: Rule
    bias: float
    _layers: Mapping[str, Any]
    _part_of: "tuple[Explanation, Node] | None" = None
    """Set by `only`: the explanation that this was taken from, and the node."""

    def __post_init__(self) -> None:
        for contributions in self._layers.values():
            if isinstance(contributions, np.ndarray):
                frozen(contributions)

    @property
    def score(self) -> float:
        return self.verdict.score(self.classes)

    @property
    def label(self) -> str:
        """The overall winner, which may lie outside `classes`."""
        return self.verdict.label

    @property
    def image(self) -> Floats:
        return self.activations.image

    @property
    def c2(self) -> Floats:
        """(kernel,), by eq. 10."""
        return self.contributions("c2")

    @property
    def s2(self) -> Floats:
        """(scale, row, column), summed over kernels. `s2_of` gives one kernel's."""
        return self.contributions("s2")

    @property
    def c1(self) -> Floats:
        """(scale, orientation, row, column)."""
        return self.contributions("c1")

    @property
    def s1(self) -> Floats:
        """(scale, orientation, phase, row, column)."""
        return self.contributions("s1")

    @property
    def pixels(self) -> Floats:
        """(row, column)."""
        return self.contributions("pixels")

    def contributions(self, layer: str) -> Floats:
        """The attribute of that name."""
        found = self._layers[layer_named(layer).name]
        return self.s2_of(None) if isinstance(found, SparseS2) else np.asarray(found)

    def s2_of(self, kernel: int | None) -> Floats:
        """(scale, row, column) contributions of one kernel's S2 nodes, or the sum over all."""
        sparse: SparseS2 = self._layers["s2"]
        return sparse.by_place(kernel).reshape(self.activations.config.place_shape)

    @cached_property
    def totals(self) -> dict[str, float]:
        """Each layer's own sum."""
        return {name: float(self.contributions(name).sum(dtype=np.float64)) for name in LAYER_NAMES}

    @property
    def evidence(self) -> tuple[float, float]:
        """The positive C2 contributions together, and the negative ones."""
        return float(self.c2[self.c2 > 0].sum()), float(self.c2[self.c2 < 0].sum())

    def value(self, node: Node) -> float:
        """What a node passes to its parents: after whitening for C1, after contrast for a pixel."""
        return float(layer_named(node.layer).values(self.activations, self._checked(node))[0])

    def contribution(self, node: Node) -> float:
        return float(self._contributions_at(node.layer, self._checked(node))[0])

    def receptive_field(self, node: Node) -> Box:
        """The pixels that the node's contribution can reach."""
        self._checked(node)
        row, column = node.index[-2:] if len(node.index) > 1 else (0, 0)
        return layer_named(node.layer).grid(self.activations.config).field(row, column)

    def children(self, node: Node) -> Links:
        """Every child. Their shares total 1, and their amounts the node's contribution."""
        nodes, depth = self._checked(node), depth_of(node.layer)
        if depth == len(PARENT_LAYERS):
            return _no_links(node)
        layer, beneath = PARENT_LAYERS[depth], LAYERS[depth + 1]
        cells, parts = layer.links(self.activations, nodes, self.rule)
        flat, which = np.unique(cells[cells >= 0], return_inverse=True)
        shares = np.asarray(np.bincount(which, parts[cells >= 0]), np.float64)
        indices = np.stack(np.unravel_index(flat, beneath.shape(self.activations.network)), 1)
        amounts = shares * self.contribution(node)
        return _ranked(beneath.name, indices, shares, amounts, layer.takes_maximum)

    def parents(self, node: Node) -> Links:
        """Every parent, with this node's share in it. The amounts total its contribution."""
        self._checked(node)
        if self._part_of and node == self._part_of[1]:
            return self._part_of[0].parents(node)
        depth, run = depth_of(node.layer), self.activations
        if depth == 0:
            return _no_links(node)
        layer = PARENT_LAYERS[depth - 1]
        flat = np.ravel_multi_index(node.index, LAYERS[depth].shape(run.network))
        indices = layer.readers(run.network, node.index)
        shares = np.zeros(len(indices))
        for start in range(0, len(indices), _PARENTS_AT_ONCE):
            some = slice(start, start + _PARENTS_AT_ONCE)
            cells, parts = layer.links(run, indices[some], self.rule)
            shares[some] = (parts * (cells == flat)).sum(axis=1)
        amounts = shares * self._contributions_at(layer.name, indices)
        return _ranked(layer.name, indices, shares, amounts, layer.takes_maximum)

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
            indices = indices[indices[:, layer_named(layer).axes.index(part[0])] == part[1]]
        return Node(layer, tuple(indices[0]))

    def _ranked_at(self, layer: str, y: float, x: float) -> tuple[Ints, Floats]:
        found = layer_named(layer)
        grid, shape = found.grid(self.activations.config), found.shape(self.activations.network)
        position = [[grid.node_at(y)], [grid.node_at(x)]] if len(shape) > 1 else []
        indices = geometry.combinations(*map(range, shape[: len(shape) - len(position)]), *position)
        amounts = self._contributions_at(layer, indices)
        order = np.argsort(-np.abs(amounts), kind="stable")
        return indices[order], amounts[order]

    def only(self, node: Node) -> "Explanation":
        """One node's contribution alone, propagated down. Every other node from there up is zero.

        So the totals from the node's layer down equal its contribution, while `score`, `bias` and
        `verdict` stay the picture's. Links' amounts still total their node's contribution.
        """
        run, amount = self.activations, self.contribution(node)
        layers: dict[str, Any] = {
            layer.name: np.zeros(layer.shape(run.network), np.float32)
            for layer in LAYERS
            if layer.name != "s2"
        }
        layers["s2"] = SparseS2.single(run.config.places, 0, 0, 0.0)
        if node.layer == "s2":
            (place,) = places_of(self._checked(node), run.config)
            layers["s2"] = SparseS2.single(run.config.places, node.index[0], place, amount)
        else:
            layers[node.layer][node.index] = amount
        layers |= passes.propagate(run, node.layer, layers[node.layer], self.rule)
        return replace(self, _layers=layers, _part_of=(self, node))

    def evidence_in(self, region: Box | Bools) -> Floats:
        """(kernel,): what each kernel puts on the pixels of a box or a (row, column) mask."""
        if self._part_of and self._part_of[1].layer != "c2":
            raise UsageError("one node's part has no account by kernel; ask the whole explanation")
        inside = _region_mask(region, self.pixels.shape)
        return self.c2 * passes.fractions_inside(self.activations, inside, self.rule)

    def _contributions_at(self, layer: str, indices: Ints) -> Floats:
        found = self._layers[layer]
        if isinstance(found, SparseS2):
            return found.at(indices[:, 0], places_of(indices, self.activations.config))
        return np.asarray(found[tuple(indices.T)], np.float64)

    def _checked(self, node: Node) -> Ints:
        layer = layer_named(node.layer)
        shape = layer.shape(self.activations.network)
        if len(node.index) != len(shape) or not all(
            0 <= index < size for index, size in zip(node.index, shape, strict=True)
        ):
            axes = ", ".join(layer.axes)
            raise UsageError(f"{node.layer} has no node {node.index}; its ({axes}) are {shape}")
        return np.array([node.index])


def explain(
    run: Activations, task: Task, rule: Rule, classes: tuple[str, str] | None = None
) -> Explanation:
    """Eq. 10 at C2, then eq. 1 down to the pixels."""
    verdict = task.verdict(run.c2)
    pair = task.pair(verdict, classes)
    weights, bias = task.difference(pair)
    layers = passes.propagate(run, "c2", weights * run.c2, rule)
    return Explanation(run, task, verdict, pair, rule, bias, layers)


def _region_mask(region: Box | Bools, shape: tuple[int, ...]) -> Floats:
    """A box may overhang the picture, as one that is dragged often does."""
    if isinstance(region, Box):
        inside = np.zeros(shape, np.float32)
        inside[Box(*(max(edge, 0) for edge in region)).slices] = 1
        return inside
    if np.shape(region) != shape:
        raise UsageError(f"the mask has shape {np.shape(region)}; it must be {shape}")
    return np.asarray(region, bool).astype(np.float32)


def _ranked(layer: str, indices: Ints, shares: Floats, amounts: Floats, maximum: bool) -> Links:
    tied = maximum & (shares > 0) & (shares < 1)
    links = Links(layer, indices, shares, amounts, tied)
    return links.select(np.lexsort((-shares, -np.abs(amounts))))


def _no_links(node: Node) -> Links:
    nothing = np.zeros(0)
    return _ranked(node.layer, np.zeros((0, len(node.index)), int), nothing, nothing, False)
