"""Following the wires of a file's own graph, and adding operators at its ends."""

from collections import defaultdict
from typing import Any

import numpy as np
import onnx
from numpy.typing import NDArray
from onnx import helper, numpy_helper

from core.families.onnx.signature import END, insert_node

MOVES = frozenset({"Identity", "Cast", "Reshape", "Flatten", "Squeeze", "Unsqueeze", "Transpose"})
QUANTISERS = frozenset({"QuantizeLinear", "DequantizeLinear"})


class Wiring:
    """The nodes may be in any order."""

    def __init__(self, proto: onnx.ModelProto, picture: str) -> None:
        self.graph = proto.graph
        self.makers = {name: node for node in self.graph.node for name in node.output}
        self.readers: dict[str, list[onnx.NodeProto]] = defaultdict(list)
        for node in self.graph.node:
            if node.op_type not in ("Shape", "Size"):
                for name in dict.fromkeys(node.input):
                    self.readers[name].append(node)
        self._stored = {tensor.name: tensor for tensor in self.graph.initializer}
        self._computed = self.above(picture) | {picture}

    def above(self, tensor: str) -> set[str]:
        """All that is computed from its values."""
        found, waiting = set[str](), [tensor]
        while waiting:
            new = {name for node in self.readers[waiting.pop()] for name in node.output if name}
            waiting += new - found
            found |= new
        return found

    def computed(self, node: onnx.NodeProto) -> list[str]:
        """The inputs that depend on the picture."""
        return [name for name in node.input if name in self._computed]

    def constant(self, name: str) -> NDArray[Any] | None:
        """As it is stored, before any cast, reshaping or dequantising."""
        for _ in self.makers:  # A damaged graph may run in a circle.
            if not (node := self.makers.get(name)) or node.op_type not in MOVES | QUANTISERS:
                break
            name = node.input[0]
        if (node := self.makers.get(name)) and node.op_type == "Constant":
            value = helper.get_attribute_value(node.attribute[0])
        else:
            value = self._stored.get(name)
        if isinstance(value, onnx.TensorProto):
            return numpy_helper.to_array(value)
        return None if value is None else np.asarray(value)

    def add(self, operator: str, *inputs: str | float, output: str = "", **attributes: Any) -> str:
        """One more node, whose output's name is returned. A number becomes a float32 constant."""
        own, names = f"{END}:{len(self.graph.node)}:{operator}", []
        for number, each in enumerate(inputs):
            names.append(each if isinstance(each, str) else f"{own}:{number}")
            if not isinstance(each, str):
                constant = numpy_helper.from_array(np.array(each, np.float32), names[-1])
                self.graph.initializer.append(constant)
        node = helper.make_node(operator, names, [output or own], own, **attributes)
        insert_node(self.graph, node)
        return output or own
