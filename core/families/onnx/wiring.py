"""Following the wires of a file's own graph, and adding operators at its ends."""

from collections import defaultdict
from collections.abc import Callable, MutableSequence
from typing import Any

import numpy as np
import onnx
from numpy.typing import NDArray
from onnx import helper, numpy_helper

from core.families.onnx.signature import only_input

END = "hmax:end"
"""Begins the name of whatever importing adds to a graph."""
MOVES = frozenset({"Identity", "Cast", "Reshape", "Flatten", "Squeeze", "Unsqueeze", "Transpose"})
QUANTISERS = frozenset({"QuantizeLinear", "DequantizeLinear"})


class Wiring:
    """The nodes may be in any order."""

    def __init__(self, proto: onnx.ModelProto, prefix: str = END) -> None:
        """The names of what is added begin with the `prefix`."""
        self._proto, self.graph, self._prefix = proto, proto.graph, prefix
        self.makers = {name: node for node in self.graph.node for name in node.output}
        self.readers: dict[str, list[onnx.NodeProto]] = defaultdict(list)
        for node in self.graph.node:
            if node.op_type not in ("Shape", "Size"):
                for name in dict.fromkeys(node.input):
                    self.readers[name].append(node)
        self._stored = {tensor.name: tensor for tensor in self.graph.initializer}
        picture = only_input(proto).name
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

    def add(
        self, kind: str, *inputs: str | float | NDArray[Any], output: str = "", **attributes: Any
    ) -> str:
        """One more node, whose output's name is returned. A number becomes a float32 constant."""
        own = f"{self._prefix}:{len(self.graph.node)}:{kind}"
        names = [
            each if isinstance(each, str) else self._store(each, f"{own}:{number}")
            for number, each in enumerate(inputs)
        ]
        _insert(self.graph, helper.make_node(kind, names, [output or own], own, **attributes))
        return output or own

    def _store(self, values: float | NDArray[Any], name: str) -> str:
        array = values if isinstance(values, np.ndarray) else np.array(values, np.float32)
        self.graph.initializer.append(stored := numpy_helper.from_array(array, name))
        if self._proto.ir_version < 4:  # Such files list their weights as inputs too.
            listed = helper.make_tensor_value_info(name, stored.data_type, stored.dims)
            self.graph.input.append(listed)
        return name


def keep_ends(proto: onnx.ModelProto) -> None:
    """Record what importing may change: the inputs, the outputs and any dequantising."""
    graph = proto.graph
    weights = {tensor.name for tensor in graph.initializer}
    removable = [
        n for n in graph.node if n.op_type == "DequantizeLinear" and n.input[0] not in weights
    ]
    ends = onnx.GraphProto(input=graph.input, output=graph.output, node=removable)
    proto.metadata_props.add(key=END, value=ends.SerializeToString().hex())


def restore_ends(proto: onnx.ModelProto) -> None:
    """Make it the user's own graph again, if `keep_ends` was called."""
    graph = proto.graph
    for entry in [each for each in proto.metadata_props if each.key == END]:
        ends = onnx.GraphProto.FromString(bytes.fromhex(entry.value))
        proto.metadata_props.remove(entry)
        for parts in (graph.node, graph.initializer):
            remove_where(parts, lambda part: part.name.startswith(END))
        made = {name for node in graph.node for name in node.output}
        for node in ends.node:
            if node.output[0] not in made:
                _insert(graph, node)
        for field in ("input", "output"):
            graph.ClearField(field)
            getattr(graph, field).extend(getattr(ends, field))


def remove_where(parts: MutableSequence[Any], unwanted: Callable[[Any], object]) -> None:
    """From one of a graph's lists, without a copy of the weights that stay."""
    for place in reversed(range(len(parts))):
        if unwanted(parts[place]):
            del parts[place]


def _insert(graph: onnx.GraphProto, node: onnx.NodeProto) -> None:
    """Straight after what it reads, so that a sorted graph stays sorted."""
    makers = (n for n, each in enumerate(graph.node) if set(each.output) & set(node.input))
    graph.node.insert(max(makers, default=-1) + 1, node)
