"""How each operation's nodes share their contributions among their children.

Down to an anchor the shares are eq. 10's signed ones: every non-linear factor is held at its value
for this picture, and a node's contribution is its value times the transposed map of what lies
above. Beneath the anchor they are `sharp`: in proportion to max(s·xᵢwᵢ, 0), where s is the sign of
the parent. docs/reference/method.md has the table for all operations.
"""

from collections.abc import Iterable
from functools import cache, partial
from typing import NamedTuple

import numpy as np

from core.base.arrays import Floats
from core.base.onnx_graphs import Operand, Weights
from core.families.onnx import linear_maps as maps
from core.families.onnx.graph import Operation
from core.families.onnx.linear_maps import LinearMap, Wire, chain, scaling
from core.families.onnx.operators import Role, operator_of
from core.families.onnx.runtime import TensorWriter
from core.families.onnx.signals import Signals, is_depthwise

RULE_HINTS = {
    "sharp": "Signed shares find the place; beneath it, what pushed a node gets its share."
}

_LEAST_VALUE, _LEAST_WEIGHT = 1e-8, 1e-12
"""So every node has claimants, and one that its bias alone raised shares by its weights."""
_NOTHING = 1e-30


class Route(NamedTuple):
    """An input, and the map that weighs its nodes by their shares in each parent."""

    child: str
    map: LinearMap

    def scaled(self, factors: Operand, kind: str = "Mul") -> "Route":
        """With a factor for each parent."""
        return Route(self.child, chain(self.map, scaling(factors, kind)))


class Rules:
    """The routes of one operation under each rule. The `writer` gets what they are made of."""

    def __init__(self, writer: TensorWriter, signals: Signals, operation: Operation) -> None:
        self._writer, self._signals, self._operation = writer, signals, operation
        self._graph, self._role = writer.graph, operator_of(operation).role
        self._child, self._output = operation.inputs[0], operation.output
        # The maximum of a tensor and a constant is an activation.
        computed = len(writer.graph.computed(operation)) == len(operation.inputs)
        self._competes = self._role == Role.MAXIMUM and computed

    def signed(self) -> list[Route]:
        """The operation as a linear map of its children."""
        writer, operation = self._writer, self._operation
        places = self._signals.signed(operation)
        if self._role == Role.WEIGHTED:
            weights = self._graph.constants[operation.inputs[1]]
            return [Route(self._child, self._weighted(weights.view))]
        if self._competes:
            return self._winners()
        if self._role == Role.PRODUCT:
            return _halved([self._times_held(place) for place in places])
        if operation.kind in ("LayerNormalization", "InstanceNormalization"):
            return [Route(self._child, self._normalising())]
        first, *others = routes = self._wired(places)
        if self._role == Role.MEAN:
            ones = self._ones(self._child)
            means = writer.write(operation, {self._child: ones})
            return [first.scaled(writer.add("Div", means, first.map.up(writer, ones)))]
        if operation.kind == "Sub":
            return [first, others[0].scaled(-1.0)]
        if self._role in (Role.SUM, Role.MOVE):
            return routes
        return [first.scaled(self._gain(first.child))]

    def sharp(self) -> list[Route]:
        """Activations, normalisations, gates and moves pass everything to the node beneath."""
        if self._competes:
            return self._winners()
        if is_depthwise(self._graph, self._operation):
            return self._by_response()
        if self._role in (Role.WEIGHTED, Role.MEAN):
            return self._pushers()
        routes = self._wired(self._signals.conserving(self._operation))
        if self._role == Role.SUM and len(routes) > 1:
            return self._branches(routes)
        return _halved(routes) if self._role == Role.PRODUCT else routes

    def _wire(self, place: int = 0) -> Wire:
        shapes = [self._graph.shape(name) for name in self._operation.inputs]
        after = self._graph.shapes[self._output]
        return Wire(shapes[place], after, self._operation.attributes, shapes[:place])

    def _wired(self, places: Iterable[int]) -> list[Route]:
        wiring = operator_of(self._operation).wiring
        return [Route(self._operation.inputs[place], wiring(self._wire(place))) for place in places]

    def _weighted(self, weights: Weights) -> LinearMap:
        kind = maps.weighing if self._operation.kind == "Linear" else maps.convolving
        return kind(self._wire(), weights)

    def _gain(self, child: str) -> str:
        """f(x)/x. What f gives for nothing at all, as a sigmoid's half, has no place."""
        writer, operation = self._writer, self._operation
        result = writer.value(self._output)
        if operation.kind in ("Sigmoid", "HardSigmoid", "Softplus", "Exp", "Clip", "Max", "Min"):
            result = writer.add("Sub", result, writer.write(operation, {child: 0.0}))
        return writer.add("Div", result, writer.add("Add", writer.value(child), _NOTHING))

    def _times_held(self, place: int) -> Route:
        kind, inputs, wire = self._operation.kind, self._operation.inputs, self._wire(place)
        held, rank = self._writer.operand(inputs[1 - place]), len(self._wire(1 - place).before)
        if kind != "MatMul":
            return Route(inputs[place], maps.broadcasting(wire)).scaled(held, kind)
        stacking = maps.broadcasting(Wire(wire.before, wire.after[:-2] + wire.before[-2:]))
        return Route(inputs[place], chain(stacking, maps.mixing(held, rank, first=place == 1)))

    def _normalising(self) -> LinearMap:
        """With the deviation held."""
        writer, operation, rank = self._writer, self._operation, len(self._wire().before)
        gains = self._graph.constants[operation.inputs[1]]
        first = operation.attributes.get("axis", -1) % rank
        if operation.kind == "InstanceNormalization":
            first, gains = 2, gains.reshape(-1, *[1] * (rank - 2))
        centring = maps.centring(axes := list(range(first, rank)))
        centred = centring.up(writer, writer.value(self._child))
        variance = writer.add("ReduceMean", writer.add("Mul", centred, centred), axes)
        variance = writer.add("Add", variance, operation.attributes.get("epsilon", 1e-5))
        return chain(centring, scaling(writer.add("Sqrt", variance), "Div"), scaling(gains))

    def _winners(self) -> list[Route]:
        """Eq. 8: the children that hold the maximum share equally."""
        writer, kind, routes = self._writer, self._operation.kind, []
        for child, wiring in self._wired(range(len(self._operation.inputs))):
            # The first half lays the rivals side by side, and the second sums them.
            lay_out, add_up = (chain(), wiring) if kind == "ReduceMax" else (wiring, chain())
            if kind == "MaxPool":
                lay_out, add_up = maps.unfolding(self._wire())
            largest = add_up.down(writer, writer.value(self._output))
            wins = writer.add("Equal", lay_out.up(writer, writer.value(child)), largest)
            mask = scaling(writer.add("Cast", wins, to=1))
            routes.append(Route(child, chain(lay_out, mask, add_up)))
        # Padding may tie with a maximum of 0, but is not counted.
        count = writer.total(each.map.up(writer, self._ones(each.child)) for each in routes)
        return [each.scaled(count, "Div") for each in routes]

    def _ones(self, tensor: str) -> str:
        return self._writer.add("Expand", 1.0, list(self._graph.shapes[tensor]))

    def _part(self, value: str, sign: int = 1) -> str:
        """x⁺, or the size of x⁻."""
        signed = value if sign > 0 else self._writer.add("Neg", value)
        return self._writer.add("Clip", signed, _LEAST_VALUE)

    def _signs(self) -> dict[int, LinearMap]:
        """For each sign that the parents may count with, a mask of those that do."""
        if self._output in self._signals.excited:
            return {1: chain()}
        writer = self._writer
        negative = writer.add("Cast", writer.add("Less", writer.value(self._output), 0.0), to=1)
        return {1: scaling(writer.add("Sub", 1.0, negative)), -1: scaling(negative)}

    def _in_proportion(self, claims: list[tuple[str, LinearMap]]) -> list[Route]:
        """Each claim is a value for every child, and the map that weighs it."""
        total = self._writer.total(weighing.up(self._writer, values) for values, weighing in claims)
        return [
            Route(self._child, chain(scaling(values), weighing)).scaled(total, "Div")
            for values, weighing in claims
        ]

    def _by_response(self) -> list[Route]:
        """A depthwise convolution's weights are lopsided, and would carry the map aside."""
        value = self._writer.value(self._child)
        size = value if self._child in self._signals.rectified else self._writer.add("Abs", value)
        return self._in_proportion([(self._part(size), maps.window_sums(self._wire()))])

    def _pushers(self) -> list[Route]:
        if self._role == Role.WEIGHTED:
            weights = self._graph.constants[self._operation.inputs[1]]
            by_sign = {s: self._weighted(cache(partial(_signed_part, weights, s))) for s in (1, -1)}
        else:
            by_sign = {1: self._wired([0])[0].map}
        value = self._writer.value(self._child)
        claims = [
            (self._part(value, sign * parent_sign), chain(weighing, mask))
            for parent_sign, mask in self._signs().items()
            for sign, weighing in by_sign.items()
            if sign == parent_sign or self._child not in self._signals.rectified
        ]
        return self._in_proportion(claims)

    def _branches(self, routes: list[Route]) -> list[Route]:
        writer, graph, readers = self._writer, self._graph, self._graph.readers[self._output]
        alike = len({graph.shapes[each.child] for each in routes}) == 1
        if alike and len(self._operation.inputs) == 2 and [e.kind for e in readers] == ["Relu"]:
            # Of the shortcut and the result alone, so that the forward pass can fuse the rest.
            routes = sorted(routes, key=lambda each: len(graph.ancestors(each.child)))
            shortcut = self._part(writer.value(routes[0].child))
            total = writer.add("Max", writer.value(readers[0].output), shortcut)
            claims = [shortcut, writer.add("Sub", total, shortcut)]
        else:
            values = [each.map.up(writer, writer.value(each.child)) for each in routes]
            if self._output not in self._signals.excited:
                sign = writer.add("Sign", writer.value(self._output))
                values = [writer.add("Mul", value, sign) for value in values]
            total = writer.total(claims := [self._part(value) for value in values])
        pairs = zip(routes, claims, strict=True)
        return [route.scaled(claim).scaled(total, "Div") for route, claim in pairs]


def _halved(factors: list[Route]) -> list[Route]:
    """Two factors take half each."""
    return [each.scaled(0.5) for each in factors] if len(factors) > 1 else factors


def _signed_part(weights: Floats, sign: int) -> Floats:
    """w⁺, or the size of w⁻. Scaling a parent's weights changes no share, and avoids denormals."""
    largest = np.abs(weights).max(axis=tuple(range(1, weights.ndim)), keepdims=True)
    part: Floats = weights * (sign / np.maximum(largest, _NOTHING))
    return np.maximum(part, _LEAST_WEIGHT, out=part)
