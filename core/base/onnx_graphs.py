"""Writing an ONNX graph node by node, and running it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import onnx
from numpy.typing import NDArray
from onnx import helper, numpy_helper

from core.base.arrays import Floats
from core.base.onnx_sessions import GraphSession

Operand = str | float | list[int] | NDArray[Any]
"""A tensor's name, or a constant."""

OPSET = 20
_IR_VERSION = 9
_SMALL = 20_000
"""Numbers in a constant that is not worth keeping out of a graph."""


@dataclass(frozen=True)
class Program:
    """A session that picks what it needs from the tensors at hand."""

    session: GraphSession
    inputs: Sequence[str]
    outputs: Sequence[str]

    def __call__(self, tensors: Mapping[str, Floats]) -> list[Floats]:
        return self.session.run(self.outputs, {name: tensors[name] for name in self.inputs})


class GraphWriter:
    """Inputs are float32, and so is any constant of floats."""

    def __init__(self, prefix: str = "hmax") -> None:
        """A graph that will itself be imported needs another `prefix`, or names would clash."""
        self._prefix = prefix
        self.inputs: dict[str, Sequence[int | str | None]] = {}
        self._nodes: list[onnx.NodeProto] = []
        self._constants: dict[str, NDArray[Any]] = {}
        self._written: dict[object, str] = {}

    def input(self, name: str, shape: Sequence[int | str | None]) -> str:
        self.inputs[name] = shape
        return name

    def add(self, kind: str, *operands: Operand, **attributes: Any) -> str:
        """Write a node, unless the same has been written, and name its output."""
        inputs = [each if isinstance(each, str) else self._constant(each) for each in operands]
        key = (kind, *inputs, repr(attributes))
        if key not in self._written:
            self._written[key] = output = f"{self._prefix}:{len(self._nodes)}"
            self._nodes.append(helper.make_node(kind, inputs, [output], **attributes))
        return self._written[key]

    def total(self, terms: Sequence[str]) -> str:
        return terms[0] if len(terms) == 1 else self.add("Add", self.total(terms[:-1]), terms[-1])

    def program(self, outputs: Sequence[str]) -> Program:
        large = {name: each for name, each in self._constants.items() if each.size > _SMALL}
        # Without weights, waking further threads takes longer than the work.
        threaded = any(node.op_type in ("Conv", "ConvTranspose", "Gemm") for node in self._nodes)
        model = self.proto(outputs, large).SerializeToString()
        return Program(GraphSession(model, large, threaded=threaded), list(self.inputs), outputs)

    def proto(
        self, outputs: Sequence[str], external: Mapping[str, Floats] | None = None
    ) -> onnx.ModelProto:
        graph = helper.make_graph(
            self._nodes,
            "hmax",
            [
                helper.make_tensor_value_info(name, onnx.TensorProto.FLOAT, shape)
                for name, shape in self.inputs.items()
            ],
            [onnx.ValueInfoProto(name=name) for name in dict.fromkeys(outputs)],
            [
                (_external if name in (external or ()) else numpy_helper.from_array)(each, name)
                for name, each in self._constants.items()
            ],
        )
        opsets = [helper.make_opsetid("", OPSET)]
        return helper.make_model(graph, opset_imports=opsets, ir_version=_IR_VERSION)

    def _constant(self, value: float | list[int] | NDArray[Any]) -> str:
        array = np.asarray(value, np.int64 if isinstance(value, list) else None, "C")
        if array.dtype.kind == "f":
            array = array.astype(np.float32, copy=False)
        # The array is kept, so no other takes its id.
        key = id(array) if isinstance(value, np.ndarray) else repr(value)
        if key not in self._written:
            self._written[key] = name = f"{self._prefix}:constant:{len(self._constants)}"
            self._constants[name] = array
        return self._written[key]


def _external(values: NDArray[Any], name: str) -> onnx.TensorProto:
    """A stand-in, so that no serialised copy of the weights is ever made."""
    return onnx.TensorProto(
        name=name,
        dims=values.shape,
        data_type=helper.np_dtype_to_tensor_dtype(values.dtype),
        data_location=onnx.TensorProto.EXTERNAL,
        external_data=[onnx.StringStringEntryProto(key="location", value="memory")],
    )
