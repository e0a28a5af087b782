"""Writing an ONNX graph node by node, and running it."""

import threading
from collections.abc import Callable, Container, Iterable, Mapping, Sequence
from functools import partial, reduce
from typing import Any

import numpy as np
import onnx
from numpy.typing import NDArray
from onnx import helper, numpy_helper

from core.base.arrays import Floats
from core.base.onnx_sessions import GraphSession

Weights = Callable[[], Floats]
"""A constant that is worked out only if its graph comes to run."""
Operand = str | float | list[int] | NDArray[Any] | Weights
"""A tensor's name, or a constant."""

OPSET = 20
_IR_VERSION = 9
_SMALL = 20_000
"""Numbers in a constant that is not worth keeping out of a graph."""


class Program:
    """Picks its inputs from the tensors at hand. Its session is made at the first use."""

    def __init__(
        self, make: Callable[[], GraphSession], inputs: Sequence[str], outputs: Sequence[str]
    ) -> None:
        self._session: GraphSession | Callable[[], GraphSession] = make
        self.inputs, self.outputs, self._lock = inputs, outputs, threading.Lock()

    def session(self) -> GraphSession:
        with self._lock:
            if callable(self._session):
                self._session = self._session()
            return self._session

    def __call__(self, tensors: Mapping[str, NDArray[Any]]) -> list[Floats]:
        return self.session().run(self.outputs, {name: tensors[name] for name in self.inputs})


class GraphWriter:
    """Inputs are float32, and so is any constant of floats."""

    def __init__(self, prefix: str = "hmax") -> None:
        """A graph that will itself be imported needs another `prefix`, or names would clash."""
        self._prefix = prefix
        self.inputs: dict[str, Sequence[int | str | None]] = {}
        self._nodes: list[onnx.NodeProto] = []
        self._constants: dict[str, Any] = {}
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

    def total(self, terms: Iterable[str]) -> str:
        return reduce(partial(self.add, "Add"), terms)

    def program(self, outputs: Sequence[str]) -> Program:
        return Program(partial(self._session, outputs), list(self.inputs), outputs)

    def _session(self, outputs: Sequence[str]) -> GraphSession:
        self._constants = {name: _array(each) for name, each in self._constants.items()}
        large = {name: each for name, each in self._constants.items() if each.size > _SMALL}
        # Without weights, waking further threads takes longer than the work.
        threaded = any(node.op_type in ("Conv", "ConvTranspose", "Gemm") for node in self._nodes)
        model = self.proto(outputs, large).SerializeToString()
        return GraphSession(model, large, threaded=threaded)

    def proto(self, outputs: Sequence[str], external: Container[str] = ()) -> onnx.ModelProto:
        graph = helper.make_graph(
            self._nodes,
            "hmax",
            [
                helper.make_tensor_value_info(name, onnx.TensorProto.FLOAT, shape)
                for name, shape in self.inputs.items()
            ],
            [onnx.ValueInfoProto(name=name) for name in dict.fromkeys(outputs)],
            [
                (_external if name in external else numpy_helper.from_array)(_array(each), name)
                for name, each in self._constants.items()
            ],
        )
        opsets = [helper.make_opsetid("", OPSET)]
        return helper.make_model(graph, opset_imports=opsets, ir_version=_IR_VERSION)

    def _constant(self, value: Operand) -> str:
        # The value is kept, so no other takes its id.
        key = repr(value) if isinstance(value, float | list) else id(value)
        if key not in self._written:
            self._written[key] = name = f"{self._prefix}:constant:{len(self._constants)}"
            self._constants[name] = value
        return self._written[key]


def _array(value: Operand) -> NDArray[Any]:
    kind = np.int64 if isinstance(value, list) else None
    array = np.asarray(value() if callable(value) else value, kind, "C")
    return array.astype(np.float32, copy=False) if array.dtype.kind == "f" else array


def _external(values: NDArray[Any], name: str) -> onnx.TensorProto:
    """A stand-in, so that no serialised copy of the weights is ever made."""
    return onnx.TensorProto(
        name=name,
        dims=values.shape,
        data_type=helper.np_dtype_to_tensor_dtype(values.dtype),
        data_location=onnx.TensorProto.EXTERNAL,
        external_data=[onnx.StringStringEntryProto(key="location", value="memory")],
    )
