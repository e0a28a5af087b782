"""The way back between two neighbouring layers, as ONNX graphs over the forward pass's tensors."""

from collections import defaultdict
from functools import cached_property

import numpy as np

from core.base.arrays import Floats
from core.base.onnx_graphs import Program
from core.families.onnx.rules import Route, Rules
from core.families.onnx.runtime import TensorWriter
from core.families.onnx.signals import Signals

Tensors = dict[str, Floats]

_GIVEN = "hmax:given"
_NOTHING = 1e-30


class Segment:
    """From the tensor `top` down to `bottom`, through both of which every path runs."""

    def __init__(self, signals: Signals, bottom: str, top: str, signed: bool) -> None:
        self._signals, self._bottom, self._top, self._signed = signals, bottom, top, signed

    def reads(self) -> set[str]:
        """What the forward pass should keep for it."""
        return {self._bottom, self._top, *self._down.inputs} - {_GIVEN}

    def down(self, tensors: Tensors, amounts: Floats) -> Floats:
        """Eq. 1: the contributions at the bottom, of those at the top."""
        if not self._signed:
            return _run(self._down, tensors, amounts)
        slopes = _over(amounts, tensors[self._top])
        return _run(self._down, tensors, slopes) * tensors[self._bottom]

    def up(self, tensors: Tensors, values: Floats) -> Floats:
        """The transpose of `down`: each top node's sum of `values`, weighted by its shares."""
        if not self._signed:
            return _run(self._up, tensors, values)
        return _over(_run(self._up, tensors, values * tensors[self._bottom]), tensors[self._top])

    def _routes(self) -> tuple[TensorWriter, dict[str, list[Route]]]:
        signals, rule = self._signals, Rules.signed if self._signed else Rules.sharp
        writer = TensorWriter(signals.graph, signals.graph.shapes)
        children = signals.signed if self._signed else signals.conserving
        path = signals.path(children, [self._top], self._bottom)
        return writer, {each.output: rule(Rules(writer, signals, each)) for each in path}

    @cached_property
    def _down(self) -> Program:
        writer, routes = self._routes()
        terms = defaultdict(list)
        terms[self._top].append(writer.input(_GIVEN, writer.graph.shapes[self._top]))
        for tensor, own in reversed(routes.items()):
            for child, shares in own:
                terms[child].append(shares.down(writer, writer.total(terms[tensor])))
        return writer.program([writer.total(terms[self._bottom])])

    @cached_property
    def _up(self) -> Program:
        writer, routes = self._routes()
        values = {self._bottom: writer.input(_GIVEN, writer.graph.shapes[self._bottom])}
        for tensor, own in routes.items():
            values[tensor] = writer.total(shares.up(writer, values[child]) for child, shares in own)
        return writer.program([values[self._top]])


def _run(program: Program, tensors: Tensors, given: Floats) -> Floats:
    return program({**tensors, _GIVEN: np.ascontiguousarray(given, np.float32)})[0]


def _over(amounts: Floats, values: Floats) -> Floats:
    """Zero where the value is: such a node has nothing to share."""
    result = np.zeros(values.shape, np.float32)
    return np.divide(amounts, values, out=result, where=np.abs(values) > _NOTHING)
