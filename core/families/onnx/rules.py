"""How each operation's nodes share their contributions among their children.

The one rule is `sharp`: child i gets a share in proportion to max(s·xᵢwᵢ, 0), where s is the sign
of the parent's value. docs/reference/method.md has the table for all operations.
"""

import math
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from core.base.arrays import Floats
from core.families.onnx.graph import (
    ACTIVATIONS,
    MEANS,
    MOVES,
    NORMALISATIONS,
    POOLS,
    UNKNOWN,
    WEIGHTED,
    Graph,
    Operation,
)
from core.families.onnx.linear_maps import (
    Chain,
    Convolving,
    LinearMap,
    Masking,
    Picking,
    Placing,
    Reshaping,
    Summing,
    Transposed,
    Transposing,
    Weighing,
    Winning,
    broadcasting,
    pool_taps,
)
from core.families.onnx.runtime import GraphWriter

RULE_HINTS = {"sharp": "Each node's contribution goes to the inputs that pushed it its own way."}

_NOTHING = 1e-30
"""Added to divisors. Claims count as none unless they are far larger."""
_NEGLIGIBLE = 1e-9
"""Of a node's largest weight. Smaller ones would only breed slow denormal numbers."""
_SQUASHING = frozenset({"Sigmoid", "HardSigmoid", "Tanh", "Erf", "Clip"})
_FEW_CHILDREN = 32
"""With fewer, it is common that none pushed a node its own way, and only its bias did."""


class Route(NamedTuple):
    """A child's claim on each parent is its `factor` (by default 1) times their weight in `map`."""

    child: str
    map: LinearMap
    factor: str | None = None


class ShareRule(NamedTuple):
    """The parents where `mask` is 1 (by default all) meet their claims divided by `total`."""

    routes: Sequence[Route]
    total: str | None = None
    mask: str | None = None


class _Residual(NamedTuple):
    """`result` is max(branch + shortcut, 0)."""

    branch: str
    shortcut: str
    result: str


def children_of(graph: Graph, operation: Operation) -> list[str]:
    """The inputs that get a share. None do where we have no rule."""
    kind, inputs = operation.kind, graph.computed(operation)
    if kind == UNKNOWN or (kind == "Pad" and not _only_summed(graph, operation.output)):
        return []
    if kind in ("Add", "Sum", "Concat", "Max") and len(inputs) == len(operation.inputs):
        return inputs
    if kind == "Sum" and len(inputs) > 1:
        return inputs
    if len(inputs) > 1:
        inputs = _signal(graph, operation)
    if kind in ACTIVATIONS | NORMALISATIONS or kind in ("Add", "Sum", "Mul", "Div", "Max", "Min"):
        size = math.prod(graph.shapes[operation.output])
        return [name for name in inputs if math.prod(graph.shapes[name]) == size]
    return inputs


def _only_summed(graph: Graph, tensor: str) -> bool:
    """Zeros that pad a shortcut get no share of a sum, as they would of a maximum or a mean."""
    return all(_is_sum(graph, reader) for reader in graph.readers[tensor])


def _is_sum(graph: Graph, operation: Operation) -> bool:
    return operation.kind in ("Add", "Sum") and len(graph.computed(operation)) > 1


def _signal(graph: Graph, operation: Operation) -> list[str]:
    """Of two computed inputs, the one that the other merely gates, centres or rescales."""
    first, second = operation.inputs[:2]
    if operation.kind == "Sub":  # Translation leaves only the subtraction of one's own mean.
        return [first]
    if operation.kind == "Div":
        return [first] if _made_by(graph, second) == "Sqrt" else []
    if operation.kind != "Mul":
        return []
    pairs = [(first, second), (second, first)]
    gated = [(signal, gate) for signal, gate in pairs if _made_by(graph, gate) in _SQUASHING]
    if len(gated) > 1:
        gated = [(signal, gate) for signal, gate in gated if signal in graph.ancestors(gate)]
    return [gated[0][0]] if len(gated) == 1 else []


def _made_by(graph: Graph, tensor: str) -> str:
    """The last kind of operation that did more than move, scale or shift it."""
    maker = graph.makers.get(graph.source(tensor, MOVES | {"Add", "Mul"}))
    return maker.kind if maker else ""


def signal_path(graph: Graph) -> list[Operation]:
    """The operations that contributions pass through, in the graph's order."""
    reached, path = {graph.output}, []
    for operation in reversed(graph.operations):
        if operation.output in reached:
            reached.update(children_of(graph, operation))
            path.append(operation)
    return path[::-1]


def obstacle(graph: Graph) -> str | None:
    """The operator that keeps us from looking inside, if any: of several, the most frequent."""
    names = [each.attributes["operator"] for each in graph.operations if each.kind == UNKNOWN]
    names = names or [
        each.kind + (" of two computed tensors" if len(graph.computed(each)) > 1 else "")
        for each in signal_path(graph)
        if not children_of(graph, each)
    ]
    return Counter(names).most_common(1)[0][0] if names else None


def nonnegative_tensors(graph: Graph) -> set[str]:
    """Those that no picture can make negative."""
    found: set[str] = set()
    keeping = MOVES | POOLS | MEANS | {"ReduceMax", "Add", "Sum", "Mul", "Max", "LRN"}
    for operation in graph.operations:
        kept = operation.kind in keeping and all(
            graph.constants[name].min() >= 0 if name in graph.constants else name in found
            for name in operation.inputs
        )
        if kept or _rectifies(operation) or operation.kind in ("Sigmoid", "HardSigmoid"):
            found.add(operation.output)
    return found


def _rectifies(operation: Operation) -> bool:
    return operation.kind == "Relu" or (
        operation.kind == "Clip" and operation.attributes["min"] == 0
    )


@dataclass(frozen=True)
class Rules:
    """The rule of each of a graph's operations."""

    graph: Graph
    nonnegative: set[str]
    signed: set[str]
    """The outputs of the means just before the classifier, which eq. 10 passes through."""

    @classmethod
    def of(cls, graph: Graph) -> "Rules":
        last = graph.behind(graph.output, MEANS | {"Reshape", "Transpose"})
        signed = {each.output for each in last if each.kind in MEANS}
        return cls(graph, nonnegative_tensors(graph), signed)

    def positive_parents(self, operations: Sequence[Operation]) -> set[str]:
        """The tensors of a stretch of the signal path whose contributions lie on positive nodes.

        Their rule is a third of the work. It holds if no zero at the top has a contribution, and no
        node among them owes its sign to its bias alone; the caller must check both.
        """
        top = operations[-1].output
        verdicts = {top: top in self.nonnegative}
        for operation in reversed(operations):
            if operation.kind in WEIGHTED and self._has_few_children(operation):
                verdicts[operation.output] = False
            for child in children_of(self.graph, operation):
                passed = verdicts[operation.output] and self._keeps_positive(operation, child)
                verdicts[child] = verdicts.get(child, True) and passed
        return {tensor for tensor, positive in verdicts.items() if positive}

    def _has_few_children(self, operation: Operation) -> bool:
        child, weights, _ = operation.inputs
        few = self.graph.constants[weights][0].size < _FEW_CHILDREN
        return few and (child in self.nonnegative or operation.attributes.get("group", 1) > 1)

    def _keeps_positive(self, operation: Operation, child: str) -> bool:
        """Whether positive parents give only to positive nodes of this child."""
        if operation.kind in WEIGHTED or operation.output in self.signed:
            return child in self.nonnegative
        return (
            operation.kind in MOVES | POOLS | MEANS | {"ReduceMax", "LRN"}
            or _rectifies(operation)
            or _is_sum(self.graph, operation)
        )

    def reads(self, operation: Operation, positive: bool) -> list[str]:
        """The tensors of the forward pass that `sharings` will ask for."""
        children = children_of(self.graph, operation)
        if self._is_maximum(operation) or operation.output in self.signed:
            return [*children, operation.output]
        if positive and (block := self._residual(operation)):
            return [block.shortcut, block.result]
        if self._is_weighted_sum(operation):
            return children if positive else [*children, operation.output]
        return []

    def sharings(
        self, writer: GraphWriter, operation: Operation, positive: bool
    ) -> list[ShareRule]:
        """Together they cover each parent once; if `positive`, only parents above zero."""
        if operation.kind == "MaxPool":
            return [self._pool_winners(writer, operation, positive)]
        if self._is_maximum(operation):
            return [self._maximum(writer, operation)]
        if operation.output in self.signed:
            return self._signed_mean(writer, operation)
        if positive and (block := self._residual(operation)):
            return [_residual_sharing(writer, block, self._part(writer, block.shortcut, 1))]
        if self._is_weighted_sum(operation):
            return self._sharp(writer, operation, positive)
        return [ShareRule(self._moves(operation))]

    def _is_maximum(self, operation: Operation) -> bool:
        between = operation.kind == "Max" and len(self.graph.computed(operation)) > 1
        return between or operation.kind in ("MaxPool", "ReduceMax")

    def _is_weighted_sum(self, operation: Operation) -> bool:
        kinds = WEIGHTED | MEANS | {"AveragePool"}
        return operation.kind in kinds or _is_sum(self.graph, operation)

    def _residual(self, operation: Operation) -> _Residual | None:
        readers, inputs = self.graph.readers[operation.output], operation.inputs
        if operation.kind != "Add" or [each.kind for each in readers] != ["Relu"]:
            return None
        shortcut, branch = sorted(inputs, key=lambda name: len(self.graph.ancestors(name)))
        alike = self.graph.shapes.get(branch) == self.graph.shapes.get(shortcut)
        found = _Residual(branch, shortcut, readers[0].output)
        return found if alike and _is_sum(self.graph, operation) else None

    def _moves(self, operation: Operation) -> list[Route]:
        """Along with the value. Activations, normalisations and gates move nothing."""
        shapes, attributes = self.graph.shapes, operation.attributes
        after, routes, start = shapes[operation.output], [], 0
        for child in children_of(self.graph, operation):
            before = shapes[child]
            move: LinearMap = Reshaping(before, after)
            if operation.kind == "Transpose":
                move = Transposing(attributes["perm"])
            elif operation.kind == "Gather":
                move = Picking(before, attributes["axis"], attributes["indices"])
            elif operation.kind == "Expand":
                move = broadcasting(before, after)
            elif operation.kind == "Pad":
                move = Placing(before, after, attributes["pads"][: len(before)])
            elif operation.kind == "Concat":
                axis = attributes["axis"]
                move = Placing(before, after, [start * (k == axis) for k in range(len(before))])
                start += before[axis]
            routes.append(Route(child, move))
        return routes

    def _sharp(self, writer: GraphWriter, operation: Operation, positive: bool) -> list[ShareRule]:
        maps = [
            (child, sign, each)
            for child in children_of(self.graph, operation)
            for sign, each in self._weights_by_sign(writer, operation, child, positive)
        ]
        sharings = []
        for parent_sign in (1,) if positive else (1, -1):
            routes = [
                Route(child, each, self._part(writer, child, sign * parent_sign))
                for child, sign, each in maps
                if sign * parent_sign > 0 or child not in self.nonnegative
            ]
            if not routes:
                continue
            claims, mask = _claims(writer, routes), None
            if not positive:
                value = writer.value(operation.output)
                has_sign = writer.add("Greater" if parent_sign > 0 else "Less", value, 0.0)
                claimed = writer.add("Greater", claims, _NOTHING * 1e6)
                mask = writer.add("Mul", _as_mask(writer, has_sign), _as_mask(writer, claimed))
            sharings.append(ShareRule(routes, claims, mask))
        return sharings if positive else [*sharings, self._equal(writer, operation, sharings)]

    def _part(self, writer: GraphWriter, tensor: str, sign: int) -> str:
        """x⁺, or the size of x⁻."""
        value = writer.value(tensor)
        if tensor in self.nonnegative:
            return value
        return writer.add("Relu", value if sign > 0 else writer.add("Neg", value))

    def _weights_by_sign(
        self, writer: GraphWriter, operation: Operation, child: str, positive: bool
    ) -> list[tuple[int, LinearMap]]:
        """The maps of w⁺ and of the size of w⁻, as far as they are needed."""
        if operation.kind not in WEIGHTED:
            return [(1, self._unweighted(operation, child))]
        before, after = self.graph.shapes[child], self.graph.shapes[operation.output]
        weights, window = writer.weights(operation.inputs[1]), operation.attributes
        maps: list[tuple[int, LinearMap]] = []
        for sign in (1,) if positive and child in self.nonnegative else (1, -1):
            part = (
                writer.add("Relu", weights if sign > 0 else writer.add("Neg", weights))
                if isinstance(weights, str)
                else _signed_part(weights, sign)
            )
            if operation.kind == "Linear":
                maps.append((sign, Weighing(before, after, part)))
            else:
                maps.append((sign, Convolving(before, after, part, window, window["group"])))
        return maps

    def _unweighted(self, operation: Operation, child: str) -> LinearMap:
        """The operation with every weight 1."""
        before, after = self.graph.shapes[child], self.graph.shapes[operation.output]
        if operation.kind in MEANS | {"ReduceMax"}:
            return Summing(before, after)
        if operation.kind == "Linear":
            one = (*before[:-1], 1)
            return Chain(Summing(before, one), broadcasting(one, after))
        if operation.kind not in ("Conv", "AveragePool"):
            return broadcasting(before, after)
        window, batch = operation.attributes, before[0]
        groups = window.get("group", before[1])
        ones = np.ones((groups, 1, *window["kernel_shape"]), np.float32)
        sums = [(batch, groups, *shape[2:]) for shape in (before, after)]
        return Chain(
            _summing_groups(before, groups),
            Convolving(sums[0], sums[1], ones, window, groups),
            Transposed(_summing_groups(after, groups)),
        )

    def _equal(
        self, writer: GraphWriter, operation: Operation, others: list[ShareRule]
    ) -> ShareRule:
        """Equal shares, for the parents that the `others` leave."""
        children = children_of(self.graph, operation)
        routes = [Route(child, self._unweighted(operation, child)) for child in children]
        counts = [each.map.up(writer, self._ones(writer, each.child)) for each in routes]
        rest = writer.add("Sub", 1.0, writer.total([str(each.mask) for each in others]))
        return ShareRule(routes, writer.add("Max", writer.total(counts), 1.0), rest)

    def _ones(self, writer: GraphWriter, tensor: str) -> str:
        return writer.add("Expand", 1.0, list(self.graph.shapes[tensor]))

    def _signed_mean(self, writer: GraphWriter, operation: Operation) -> list[ShareRule]:
        """Eq. 10: each place gets what it adds to the score, whichever its sign."""
        child, shapes = operation.inputs[0], self.graph.shapes
        count = math.prod(shapes[child]) / math.prod(shapes[operation.output])
        # The forward pass's own value, so that it cancels exactly even where it is nearly zero.
        value = writer.value(operation.output)
        total = writer.add("Mul", value, count) if operation.kind == "ReduceMean" else value
        claimed = writer.add("Greater", writer.add("Abs", total), _NOTHING)
        route = Route(child, self._unweighted(operation, child), writer.value(child))
        exact = ShareRule(
            [route], writer.add("Where", claimed, total, 1.0), _as_mask(writer, claimed)
        )
        return [exact, self._equal(writer, operation, [exact])]

    def _maximum(self, writer: GraphWriter, operation: Operation) -> ShareRule:
        """Eq. 8: the children that hold the maximum share equally."""
        largest = writer.value(operation.output)
        routes, counts = [], []
        for child in children_of(self.graph, operation):
            wins = _as_mask(writer, writer.add("Equal", writer.value(child), largest))
            spread = self._unweighted(operation, child)
            if operation.kind == "ReduceMax":
                routes.append(Route(child, spread, wins))
                counts.append(spread.up(writer, wins))
            else:
                routes.append(Route(child, Chain(spread, Masking(wins))))
                counts.append(wins)
        return ShareRule(routes, writer.total(counts))

    def _pool_winners(self, writer: GraphWriter, operation: Operation, positive: bool) -> ShareRule:
        child, shapes, wins = operation.inputs[0], self.graph.shapes, []
        taps = pool_taps(shapes[child], shapes[operation.output], operation.attributes)
        for tap in taps:
            value = tap.up(writer, writer.value(child))
            behind = writer.add("Sub", value, writer.value(operation.output))
            # 1 at zero and 0 beneath. It works in place, unlike a comparison and a cast.
            won = writer.add("HardSigmoid", behind, alpha=1 / _NOTHING, beta=1.0)
            if not positive:  # Padding reads as 0, and must not tie with a maximum of 0.
                won = writer.add("Mul", won, tap.up(writer, self._ones(writer, child)))
            wins.append(won)
        return ShareRule([Route(child, Winning(taps, wins))], writer.total(wins))


def _residual_sharing(writer: GraphWriter, block: _Residual, claim: str) -> ShareRule:
    """Of the shortcut's `claim` and the result alone, so that the forward pass can fuse the rest.

    Where the result is the larger, the branch brought the difference; elsewhere it has no claim.
    """
    claims = writer.add("Max", writer.value(block.result), claim)
    branch = Route(block.branch, Chain(), writer.add("Sub", claims, claim))
    routes = [branch, Route(block.shortcut, Chain(), claim)]
    return ShareRule(routes, writer.add("Add", claims, _NOTHING))


def _claims(writer: GraphWriter, routes: Sequence[Route]) -> str:
    """Each parent's sum of claims, and `_NOTHING` more, so that it can always be divided by."""
    first, *others = routes
    rest = [each.map.up(writer, str(each.factor)) for each in others]
    if isinstance(first.map, Convolving):
        return writer.total([first.map.up(writer, str(first.factor), _NOTHING), *rest])
    return writer.add(
        "Add", writer.total([first.map.up(writer, str(first.factor)), *rest]), _NOTHING
    )


def _signed_part(weights: Floats, sign: int) -> Floats:
    """w⁺, or the size of w⁻. Scaling a parent's weights changes no share, and avoids denormals."""
    largest = np.abs(weights).max(axis=tuple(range(1, weights.ndim)), keepdims=True)
    part: Floats = weights * (sign / np.maximum(largest, _NOTHING))
    part[part < _NEGLIGIBLE] = 0
    return part


def _summing_groups(shape: tuple[int, ...], groups: int) -> LinearMap:
    if shape[1] == groups:
        return Chain()
    split = (shape[0], groups, shape[1] // groups, math.prod(shape[2:]))
    summed = (*split[:2], 1, split[3])
    joined = (shape[0], groups, *shape[2:])
    return Chain(Reshaping(shape, split), Summing(split, summed), Reshaping(summed, joined))


def _as_mask(writer: GraphWriter, condition: str) -> str:
    return writer.add("Cast", condition, to=1)
