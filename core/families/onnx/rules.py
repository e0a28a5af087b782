"""How each operation's nodes share their contributions among their children.

Down to an anchor the shares are eq. 10's signed ones: every non-linear factor is held at its value
for this picture, and a node's contribution is its value times the transposed map of what lies
above. Beneath the anchor they are `sharp`: in proportion to max(s·xᵢwᵢ, 0), where s is the sign of
the parent. docs/reference/method.md has the table for all operations.
"""

from collections.abc import Sequence
from functools import cache, partial
from typing import NamedTuple

import numpy as np

from core.base.arrays import Floats
from core.base.onnx_graphs import Operand
from core.families.onnx.graph import Graph, Operation
from core.families.onnx.linear_maps import (
    Centring,
    Chain,
    Convolving,
    LinearMap,
    Mixing,
    Scaling,
    Weighing,
    Weights,
    Winning,
    broadcasting,
    pool_taps,
    window_sums,
)
from core.families.onnx.operators import WEIGHTED, Role, operator_of
from core.families.onnx.runtime import TensorWriter
from core.families.onnx.signals import Signals, is_depthwise

RULE_HINTS = {
    "sharp": "Signed shares find the place; beneath it, what pushed a node gets its share."
}

_LEAST_VALUE, _LEAST_WEIGHT = 1e-8, 1e-12
"""So every node has claimants, and one that its bias alone raised shares by its weights."""
_NOTHING = 1e-30


class Route(NamedTuple):
    """A child's claim on each parent: its `factor`, their weight in `map`, the parent's `scale`."""

    child: str
    map: LinearMap
    factor: str | None = None
    scale: Operand | None = None


class Claims(NamedTuple):
    """Each parent's claims are divided by `total`, or else by their sum if they are `rivals`."""

    routes: Sequence[Route]
    total: str | None = None
    rivals: bool = False


def signed_rule(writer: TensorWriter, signals: Signals, operation: Operation) -> Claims:
    """The operation as a linear map of its children."""
    graph, role, places = writer.graph, operator_of(operation).role, signals.signed(operation)
    child = operation.inputs[places[0]]
    if role == Role.WEIGHTED:
        weights = graph.constants[operation.inputs[1]]
        return Claims([Route(child, _weighted(graph, operation, lambda: weights))])
    if role == Role.MAXIMUM and not _has_constant(graph, operation):
        return _winners(writer, operation, signals)
    if role == Role.PRODUCT:
        half = 0.5 if len(places) > 1 else None
        held = ((operation.inputs[k], _times_held(writer, operation, k)) for k in places)
        return Claims([Route(name, each, scale=half) for name, each in held])
    if operation.kind in ("LayerNormalization", "InstanceNormalization"):
        return Claims([Route(child, _normalising(writer, operation))])
    routes = _wired(graph, operation, places)
    if role == Role.MEAN:
        ones = writer.add("Expand", 1.0, list(graph.shapes[child]))
        each = writer.add(
            "Div", writer.write(operation, {child: ones}), routes[0].map.up(writer, ones)
        )
        return Claims([routes[0]._replace(scale=each)])
    if operation.kind == "Sub":
        return Claims([routes[0], routes[1]._replace(scale=-1.0)])
    if role in (Role.SUM, Role.MOVE):
        return Claims(routes)
    return Claims([routes[0]._replace(scale=_gain(writer, operation, child))])


def sharp_rule(writer: TensorWriter, signals: Signals, operation: Operation) -> Claims:
    """Activations, normalisations, gates and moves pass everything to the node beneath."""
    graph, role, places = writer.graph, operator_of(operation).role, signals.conserving(operation)
    if role == Role.MAXIMUM and not _has_constant(graph, operation):
        return _winners(writer, operation, signals)
    if is_depthwise(graph, operation):
        return _by_response(writer, signals, operation)
    if role == Role.SUM and len(places) > 1:
        return _branches(writer, signals, operation, places)
    if role in (Role.WEIGHTED, Role.MEAN):
        return _pushers(writer, signals, operation)
    halves = role == Role.PRODUCT and len(places) > 1
    return Claims(
        [e._replace(scale=0.5) if halves else e for e in _wired(graph, operation, places)]
    )


def _wired(graph: Graph, operation: Operation, places: Sequence[int]) -> list[Route]:
    wiring = operator_of(operation).wiring
    return [Route(operation.inputs[place], wiring(graph, operation, place)) for place in places]


def _weighted(graph: Graph, operation: Operation, weights: Weights) -> LinearMap:
    before, after = graph.shapes[operation.inputs[0]], graph.shapes[operation.output]
    if operation.kind == "Linear":
        return Weighing(before, after, weights)
    return Convolving(before, after, weights, operation.attributes, operation.attributes["group"])


def _has_constant(graph: Graph, operation: Operation) -> bool:
    return len(graph.computed(operation)) < len(operation.inputs)


def _gain(writer: TensorWriter, operation: Operation, child: str) -> str:
    """f(x)/x. What f gives for nothing at all, as a sigmoid's half, has no place."""
    result = writer.value(operation.output)
    if operation.kind in ("Sigmoid", "HardSigmoid", "Softplus", "Exp", "Clip", "Max", "Min"):
        result = writer.add("Sub", result, writer.write(operation, {child: 0.0}))
    return writer.add("Div", result, writer.add("Add", writer.value(child), _NOTHING))


def _times_held(writer: TensorWriter, operation: Operation, place: int) -> LinearMap:
    graph, other = writer.graph, operation.inputs[1 - place]
    before, after = graph.shapes[operation.inputs[place]], graph.shapes[operation.output]
    if operation.kind != "MatMul":
        return Chain(broadcasting(before, after), Scaling(writer.operand(other), operation.kind))
    mixing = Mixing(writer.operand(other), len(graph.shape(other)), first=place == 1)
    return Chain(broadcasting(before, (*after[:-2], *before[-2:])), mixing)


def _normalising(writer: TensorWriter, operation: Operation) -> LinearMap:
    """With the deviation held."""
    child, attributes = operation.inputs[0], operation.attributes
    gains, rank = writer.graph.constants[operation.inputs[1]], len(writer.graph.shapes[child])
    first = attributes.get("axis", -1) % rank
    if operation.kind == "InstanceNormalization":
        first, gains = 2, gains.reshape(-1, *[1] * (rank - 2))
    centring = Centring(list(range(first, rank)))
    centred = centring.up(writer, writer.value(child))
    variance = writer.add("ReduceMean", writer.add("Mul", centred, centred), centring.axes)
    deviation = writer.add("Sqrt", writer.add("Add", variance, attributes.get("epsilon", 1e-5)))
    return Chain(centring, Scaling(deviation, "Div"), Scaling(gains))


def _winners(writer: TensorWriter, operation: Operation, signals: Signals) -> Claims:
    """Eq. 8: the children that hold the maximum share equally."""
    graph, largest = writer.graph, writer.value(operation.output)
    if operation.kind == "MaxPool":
        return _pool_winners(writer, operation)
    routes, counts = [], []
    for route in _wired(graph, operation, signals.signed(operation)):
        wins = writer.add("Cast", writer.add("Equal", writer.value(route.child), largest), to=1)
        reduces = operation.kind == "ReduceMax"
        routes.append(route._replace(factor=wins) if reduces else route._replace(scale=wins))
        counts.append(route.map.up(writer, wins) if reduces else wins)
    return Claims(routes, writer.total(counts))


def _pool_winners(writer: TensorWriter, operation: Operation) -> Claims:
    child, shapes, wins = operation.inputs[0], writer.graph.shapes, []
    taps = pool_taps(shapes[child], shapes[operation.output], operation.attributes)
    ones = writer.add("Expand", 1.0, list(shapes[child]))
    for tap in taps:
        value = tap.up(writer, writer.value(child))
        behind = writer.add("Sub", value, writer.value(operation.output))
        # 1 at zero and 0 beneath. It works in place, unlike a comparison and a cast.
        won = writer.add("HardSigmoid", behind, alpha=1 / _NOTHING, beta=1.0)
        if tap.reads_padding:  # It reads as 0, and must not tie with a maximum of 0.
            won = writer.add("Mul", won, tap.up(writer, ones))
        wins.append(won)
    return Claims([Route(child, Winning(taps, wins))], writer.total(wins))


def _part(writer: TensorWriter, value: str, sign: int = 1) -> str:
    """x⁺, or the size of x⁻."""
    return writer.add("Clip", value if sign > 0 else writer.add("Neg", value), _LEAST_VALUE)


def _signs(writer: TensorWriter, signals: Signals, tensor: str) -> dict[int, str | None]:
    """For each sign that its nodes may count with, a mask of those that do."""
    if tensor in signals.excited:
        return {1: None}
    negative = writer.add("Cast", writer.add("Less", writer.value(tensor), 0.0), to=1)
    return {1: writer.add("Sub", 1.0, negative), -1: negative}


def _by_response(writer: TensorWriter, signals: Signals, operation: Operation) -> Claims:
    """A depthwise convolution's weights are lopsided, and would carry the map aside."""
    child, shapes = operation.inputs[0], writer.graph.shapes
    value = writer.value(child)
    claim = _part(writer, value if child in signals.rectified else writer.add("Abs", value))
    sums = window_sums(shapes[child], shapes[operation.output], operation.attributes)
    return Claims([Route(child, sums, claim)], rivals=True)


def _pushers(writer: TensorWriter, signals: Signals, operation: Operation) -> Claims:
    graph, child = writer.graph, operation.inputs[0]
    if operation.kind in WEIGHTED:
        parts = {sign: cache(partial(_signed_part, graph, operation, sign)) for sign in (1, -1)}
        maps = {sign: _weighted(graph, operation, part) for sign, part in parts.items()}
    else:
        maps = {1: _wired(graph, operation, [0])[0].map}
    routes = [
        Route(child, each, _part(writer, writer.value(child), sign * parent_sign), mask)
        for parent_sign, mask in _signs(writer, signals, operation.output).items()
        for sign, each in maps.items()
        if sign == parent_sign or child not in signals.rectified
    ]
    return Claims(routes, rivals=True)


def _signed_part(graph: Graph, operation: Operation, sign: int) -> Floats:
    """w⁺, or the size of w⁻. Scaling a parent's weights changes no share, and avoids denormals."""
    weights = graph.constants[operation.inputs[1]]
    largest = np.abs(weights).max(axis=tuple(range(1, weights.ndim)), keepdims=True)
    part: Floats = weights * (sign / np.maximum(largest, _NOTHING))
    return np.maximum(part, _LEAST_WEIGHT, out=part)


def _branches(
    writer: TensorWriter, signals: Signals, operation: Operation, places: Sequence[int]
) -> Claims:
    graph, routes = writer.graph, _wired(writer.graph, operation, places)
    readers = graph.readers[operation.output]
    alike = len({graph.shapes[each.child] for each in routes}) == 1
    if alike and len(operation.inputs) == 2 and [each.kind for each in readers] == ["Relu"]:
        # Of the shortcut and the result alone, so that the forward pass can fuse the rest.
        shortcut, branch = sorted(routes, key=lambda each: len(graph.ancestors(each.child)))
        claim = _part(writer, writer.value(shortcut.child))
        total = writer.add("Max", writer.value(readers[0].output), claim)
        rest = writer.add("Sub", total, claim)
        return Claims([shortcut._replace(scale=claim), branch._replace(scale=rest)], total)
    values = [each.map.up(writer, writer.value(each.child)) for each in routes]
    if operation.output not in signals.excited:
        sign = writer.add("Sign", writer.value(operation.output))
        values = [writer.add("Mul", value, sign) for value in values]
    claims = [_part(writer, value) for value in values]
    pairs = zip(routes, claims, strict=True)
    return Claims([route._replace(scale=claim) for route, claim in pairs], writer.total(claims))
