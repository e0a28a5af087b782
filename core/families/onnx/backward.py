"""The way back between two neighbouring layers, as ONNX graphs over the forward pass's tensors."""

import threading
from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from typing import NamedTuple

import numpy as np

from core.base.arrays import Floats
from core.base.processes import is_child
from core.families.onnx.blocking import laid_out_as
from core.families.onnx.graph import Operation
from core.families.onnx.linear_maps import Chain, LinearMap, summed_down
from core.families.onnx.rules import Rules, ShareRule
from core.families.onnx.runtime import GraphWriter, Program

Tensors = Mapping[str, Floats]

_GIVEN = "hmax:given"
_ROUNDING = 2e-6
"""The part of all contributions' size by which float32 alone may change their total."""
_NEGLIGIBLE_PART, _NEGLIGIBLE = 1e-4, 2e-4
"""A loss that is below both, as a part of that size and in logits, is not worth a second run."""


class Amounts(NamedTuple):
    """A tensor's contributions in either layout, with what the next stretch need not find out."""

    values: Floats
    total: float
    on_positive: bool = False
    """Whether they are known to lie on positive nodes alone."""

    @classmethod
    def of(cls, values: Floats, on_positive: bool = False) -> "Amounts":
        with np.errstate(all="ignore"):
            return cls(values, float(values.sum()), on_positive)


class Stretch:
    """The signal path from the tensor `bottom`, through which every path runs, up to the next.

    The usual way down assumes that contributions lie on positive nodes wherever that is all but
    certain. When it is not so, a thorough graph gives the answer instead.
    """

    def __init__(self, rules: Rules, bottom: str, operations: Sequence[Operation]) -> None:
        self._rules, self._bottom, self._operations = rules, bottom, operations
        self._top = operations[-1].output
        self._positive = rules.positive_parents(operations)
        self._programs: dict[str, Program] = {}
        self._lock = threading.Lock()

    def reads(self) -> set[str]:
        """What the forward pass should keep for it."""
        reads = (
            self._rules.reads(each, each.output in self._positive) for each in self._operations
        )
        return {self._bottom, self._top}.union(*reads)

    def down(self, tensors: Tensors, amounts: Amounts) -> Amounts:
        """Eq. 1: the contributions at the bottom, of those at the top."""
        top = tensors[self._top]
        given = laid_out_as(top, amounts.values, self._rules.graph.shapes[self._top])
        if not self._positive or amounts.on_positive or not given[top <= 0].any():
            values = self._run("usual", tensors, given, self._write_usual)
            beneath = Amounts.of(values, self._bottom in self._positive)
            if not self._positive or _conserved(amounts, beneath):
                return beneath
        return Amounts.of(self._run("thorough", tensors, given, self._write_thorough))

    def up(self, tensors: Tensors, values: Floats) -> Floats:
        """The transpose of `down`: each top node's mean of `values`, weighted by its shares."""
        values = np.asarray(values, np.float32).reshape(self._rules.graph.shapes[self._bottom])
        return self._run("up", tensors, values, self._write_up)

    def _run(
        self, name: str, tensors: Tensors, given: Floats, write: Callable[[Tensors], Program]
    ) -> Floats:
        kept = {**tensors, _GIVEN: np.ascontiguousarray(given)}
        with self._lock:
            if name not in self._programs:
                self._programs[name] = write(kept)
        return self._programs[name]({**self._rules.graph.constants, **kept})[0]

    def _write_usual(self, kept: Tensors) -> Program:
        # Copies of the weights are twice the network's size: too much for each of eight workers.
        return self._write_down(GraphWriter(self._rules.graph, kept, is_child()), self._positive)

    def _write_thorough(self, kept: Tensors) -> Program:
        return self._write_down(GraphWriter(self._rules.graph, kept, lean=True), set())

    def _write_down(self, writer: GraphWriter, positive: set[str]) -> Program:
        # By tensor and factor: terms with the same factor are summed before it multiplies them.
        terms: dict[str, dict[str | None, list[tuple[LinearMap, str]]]]
        terms = defaultdict(lambda: defaultdict(list))
        given = writer.input(_GIVEN, writer.graph.shapes[self._top])
        terms[self._top][None].append((Chain(), given))

        def contributions(tensor: str) -> str:
            parts = terms[tensor].items()
            return writer.total(
                [_times(writer, summed_down(writer, some), by) for by, some in parts]
            )

        for operation in reversed(self._operations):
            amounts = contributions(operation.output)
            for sharing in self._rules.sharings(writer, operation, operation.output in positive):
                for_each_claim = _divided(writer, amounts, sharing)
                for child, linear_map, factor in sharing.routes:
                    terms[child][factor].append((linear_map, for_each_claim))
        return writer.program([contributions(self._bottom)], may_stay_blocked=True)

    def _write_up(self, kept: Tensors) -> Program:
        writer = GraphWriter(self._rules.graph, kept, lean=True)
        values = {self._bottom: writer.input(_GIVEN, writer.graph.shapes[self._bottom])}
        for operation in self._operations:
            parts = []
            for sharing in self._rules.sharings(writer, operation, positive=False):
                claimed = [
                    linear_map.up(writer, _times(writer, values[child], factor))
                    for child, linear_map, factor in sharing.routes
                ]
                parts.append(_divided(writer, writer.total(claimed), sharing))
            values[operation.output] = writer.total(parts)
        return writer.program([values[self._top]])


def _times(writer: GraphWriter, tensor: str, factor: str | None) -> str:
    return tensor if factor is None else writer.add("Mul", tensor, factor)


def _divided(writer: GraphWriter, tensor: str, sharing: ShareRule) -> str:
    masked = _times(writer, tensor, sharing.mask)
    return masked if sharing.total is None else writer.add("Div", masked, sharing.total)


def _conserved(above: Amounts, beneath: Amounts) -> bool:
    """The usual way down drops whatever a node with no claimants holds, so the totals tell."""

    def negligible(size: float) -> bool:
        allowed = max(_ROUNDING * size, min(_NEGLIGIBLE_PART * size, _NEGLIGIBLE))
        return abs(above.total - beneath.total) <= allowed

    # The total is a lower bound of the size, and spares adding that up.
    return negligible(abs(above.total)) or negligible(float(np.abs(above.values).sum()))
