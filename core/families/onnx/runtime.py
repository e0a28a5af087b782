"""Writing ONNX graphs over a network's tensors."""

from collections.abc import Container, Mapping

import numpy as np
import onnx
from onnx import helper

from core.base.onnx_graphs import OPSET, GraphWriter, Operand
from core.families.onnx.graph import INPUT, TYPES, Graph, Operation
from core.families.onnx.linear_maps import linear


class TensorWriter(GraphWriter):
    """The graph's tensors that are `kept` become inputs, and any other is computed from them."""

    def __init__(self, graph: Graph, kept: Container[str] = (INPUT,)) -> None:
        super().__init__()
        self.graph, self._kept = graph, kept
        self._values: dict[str, str] = {}

    def value(self, name: str) -> str:
        """A computed tensor of the graph."""
        if name in self._kept:
            return self.input(name, self.graph.shapes[name])
        if name not in self._values:
            needed = self.graph.ancestors(name, self._kept) - self._values.keys()
            for operation in self.graph.operations:
                if operation.output in needed and operation.output not in self._kept:
                    self._values[operation.output] = self.write(operation)
        return self._values[name]

    def operand(self, name: str) -> Operand:
        return self.graph.constants[name] if name in self.graph.constants else self.value(name)

    def write(self, operation: Operation, changed: Mapping[str, Operand] | None = None) -> str:
        """Write one of the graph's operations, perhaps with some of its inputs `changed`."""
        changed, attributes = changed or {}, dict(operation.attributes)
        operands = [changed[n] if n in changed else self.operand(n) for n in operation.inputs]
        if operation.kind == "Linear":
            layer = linear(self.graph.shapes[operation.output], *operands[1:])
            return layer(self, str(operands[0]))
        attributes.pop("operator", None)
        for place, kind in enumerate(attributes.pop(TYPES, ())):
            if isinstance(constant := operands[place], np.ndarray):
                typed = kind and constant.astype(helper.tensor_dtype_to_np_dtype(kind))
                operands[place] = typed if kind else ""
        for formal in onnx.defs.get_schema(operation.kind, OPSET).inputs[len(operands) :]:
            operands.append(attributes.pop(formal.name, ""))
        while isinstance(operands[-1], str) and not operands[-1]:
            operands.pop()
        return self.add(operation.kind, *operands, **attributes)
