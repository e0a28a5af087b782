"""A network in the plain form that we explain: float32, one picture, and every shape known.

Kinds are operators of ONNX's opset 20, with whatever is not a float tensor given as an attribute.
"Linear" is ours: `x @ weights.T + bias`. Model files hold these graphs, so no kind may change.
"""

import math
from collections import defaultdict
from collections.abc import Container, Iterable, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

from core.base.arrays import Floats

Shape = tuple[int, ...]

INPUT = "hmax:input"
"""Every graph's input: (1, colour, row, column), after preprocessing."""

UNKNOWN = "Unknown"
"""The kind of an operation that we cannot run. Its attribute "operator" names it."""

TYPES = "hmax:types"
"""An attribute of operations that simply run: each input's ONNX type, or 0 where it is left out."""


@dataclass(frozen=True, eq=False)
class Operation:
    """One step of a graph. Its inputs name tensors: computed ones first, as a rule."""

    kind: str
    inputs: tuple[str, ...]
    output: str
    attributes: dict[str, Any] = field(default_factory=dict)


@dataclass(frozen=True, eq=False)
class Graph:
    """Operations in the order in which they run. The last one's output is the graph's."""

    operations: tuple[Operation, ...]
    constants: Mapping[str, Floats]
    shapes: Mapping[str, Shape]
    """Of `INPUT` and each operation's output."""

    @property
    def output(self) -> str:
        return self.operations[-1].output if self.operations else INPUT

    @cached_property
    def makers(self) -> dict[str, Operation]:
        return {operation.output: operation for operation in self.operations}

    @cached_property
    def readers(self) -> Mapping[str, list[Operation]]:
        readers = defaultdict(list)
        for operation in self.operations:
            for name in operation.inputs:
                readers[name].append(operation)
        return readers

    def computed(self, operation: Operation) -> list[str]:
        """The inputs that depend on the picture."""
        return [name for name in operation.inputs if name not in self.constants]

    def shape(self, name: str) -> Shape:
        """Of a tensor or a constant."""
        return self.constants[name].shape if name in self.constants else self.shapes[name]

    def size(self, tensor: str) -> int:
        return math.prod(self.shapes[tensor])

    def ancestors(self, tensor: str, known: Container[str] = ()) -> set[str]:
        """The tensor, and all from which it is computed, as far back as those that are `known`."""
        found, waiting = set(), [tensor]
        while waiting:
            if (name := waiting.pop()) not in found:
                found.add(name)
                if name in self.makers and name not in known:
                    waiting += self.makers[name].inputs
        return found

    def behind(self, tensor: str, kinds: Iterable[str]) -> list[Operation]:
        """The unbranched run of operations of these kinds that ends in `tensor`, last first."""
        run, kinds = [], set(kinds)
        while (maker := self.makers.get(tensor)) and maker.kind in kinds:
            if len(inputs := self.computed(maker)) != 1:
                break
            run.append(maker)
            tensor = inputs[0]
        return run

    def source(self, tensor: str, kinds: Iterable[str]) -> str:
        """The tensor that enters the run of operations which `behind` finds."""
        run = self.behind(tensor, kinds)
        return self.computed(run[-1])[0] if run else tensor

    def until(self, tensor: str) -> "Graph":
        """Only what is needed to compute `tensor`."""
        needed = self.ancestors(tensor) | {INPUT}
        return Graph(
            tuple(each for each in self.operations if each.output in needed),
            {name: value for name, value in self.constants.items() if name in needed},
            {name: shape for name, shape in self.shapes.items() if name in needed},
        )

    def then(self, kind: str, shape: Shape, /, **attributes: Any) -> "Graph":
        """With one more operation on the output."""
        last = Operation(kind, (self.output,), f"{self.output}:{kind}", attributes)
        shapes = {**self.shapes, last.output: shape}
        return replace(self, operations=(*self.operations, last), shapes=shapes)
