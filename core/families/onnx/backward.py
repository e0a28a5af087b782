"""The way back between two neighbouring layers, as ONNX graphs over the forward pass's tensors."""

import threading
from collections import defaultdict
from collections.abc import Callable

import numpy as np

from core.base.arrays import Floats
from core.base.onnx_graphs import Operand, Program
from core.families.onnx.linear_maps import Chain, LinearMap, summed_down
from core.families.onnx.rules import Claims, sharp_rule, signed_rule
from core.families.onnx.runtime import TensorWriter
from core.families.onnx.signals import Signals

Tensors = dict[str, Floats]

_GIVEN = "hmax:given"
_NOTHING = 1e-30


class Segment:
    """From the tensor `top` down to `bottom`, through both of which every path runs."""

    def __init__(self, signals: Signals, bottom: str, top: str, signed: bool) -> None:
        self._signals, self._bottom, self._top, self.signed = signals, bottom, top, signed
        children = signals.signed if signed else signals.conserving
        self.operations = signals.path(children, [top], bottom)
        self._programs: dict[object, Program] = {}
        self._lock = threading.Lock()

    def reads(self) -> set[str]:
        """What the forward pass should keep for it."""
        return {self._bottom, self._top, *self._sharings()[0].inputs}

    def down(self, tensors: Tensors, amounts: Floats) -> Floats:
        """Eq. 1: the contributions at the bottom, of those at the top."""
        if not self.signed:
            return self._run(self._write_down, tensors, amounts)
        slopes = _over(amounts, tensors[self._top])
        return self._run(self._write_down, tensors, slopes) * tensors[self._bottom]

    def up(self, tensors: Tensors, values: Floats) -> Floats:
        """The transpose of `down`: each top node's sum of `values`, weighted by its shares."""
        if not self.signed:
            return self._run(self._write_up, tensors, values)
        parts = self._run(self._write_up, tensors, values * tensors[self._bottom])
        return _over(parts, tensors[self._top])

    def _run(self, write: Callable[[], Program], tensors: Tensors, given: Floats) -> Floats:
        with self._lock:
            if write.__name__ not in self._programs:
                self._programs[write.__name__] = write()
        given = np.ascontiguousarray(given, np.float32)
        return self._programs[write.__name__]({**tensors, _GIVEN: given})[0]

    def _sharings(self) -> tuple[TensorWriter, dict[str, Claims]]:
        graph, rule = self._signals.graph, signed_rule if self.signed else sharp_rule
        writer = TensorWriter(graph, graph.shapes)
        return writer, {each.output: rule(writer, self._signals, each) for each in self.operations}

    def _write_down(self) -> Program:
        writer, sharings = self._sharings()
        # By tensor and factor: terms with the same factor are summed before it multiplies them.
        terms: dict[str, dict[str | None, list[tuple[LinearMap, str]]]]
        terms = defaultdict(lambda: defaultdict(list))
        given = writer.input(_GIVEN, writer.graph.shapes[self._top])
        terms[self._top][None].append((Chain(), given))

        def gathered(tensor: str) -> str:
            parts = terms[tensor].items()
            return writer.total(
                [_times(writer, summed_down(writer, some), by) for by, some in parts]
            )

        for tensor, sharing in reversed(sharings.items()):
            for_each_claim = _divided(writer, gathered(tensor), sharing)
            for child, linear_map, factor, scale in sharing.routes:
                terms[child][factor].append((linear_map, _times(writer, for_each_claim, scale)))
        return writer.program([gathered(self._bottom)])

    def _write_up(self) -> Program:
        writer, sharings = self._sharings()
        values = {self._bottom: writer.input(_GIVEN, writer.graph.shapes[self._bottom])}
        for tensor, sharing in sharings.items():
            claimed = [
                _times(writer, linear_map.up(writer, _times(writer, values[child], factor)), scale)
                for child, linear_map, factor, scale in sharing.routes
            ]
            values[tensor] = _divided(writer, writer.total(claimed), sharing)
        return writer.program([values[self._top]])


def _times(writer: TensorWriter, tensor: str, factor: Operand | None) -> str:
    return tensor if factor is None else writer.add("Mul", tensor, factor)


def _divided(writer: TensorWriter, tensor: str, sharing: Claims) -> str:
    total = sharing.total
    if sharing.rivals:
        claims = [
            _times(writer, each.map.up(writer, str(each.factor)), each.scale)
            for each in sharing.routes
        ]
        total = writer.total(claims)
    return tensor if total is None else writer.add("Div", tensor, total)


def _over(amounts: Floats, values: Floats) -> Floats:
    """Zero where the value is: such a node has nothing to share."""
    result = np.zeros(values.shape, np.float32)
    return np.divide(amounts, values, out=result, where=np.abs(values) > _NOTHING)
