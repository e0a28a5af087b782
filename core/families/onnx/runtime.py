"""Writing ONNX graphs over a network's tensors, and running them."""

import itertools
from collections.abc import Collection, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cache
from importlib.metadata import version
from typing import Any

import numpy as np
import onnx
from numpy.typing import NDArray
from onnx import helper, numpy_helper

from core.base.arrays import Floats
from core.base.onnx_sessions import GraphSession
from core.families.onnx.blocking import DOMAIN, BlockedGraph
from core.families.onnx.graph import Graph, Operation, Shape

Operand = str | float | list[int] | NDArray[Any]
"""A tensor's name, or a constant."""

_OPSET, _IR_VERSION = 20, 9
_SMALL = 20_000
"""Numbers in a constant that is not worth keeping out of a graph."""
_INPUT_ATTRIBUTES = {
    "Clip": ("min", "max"),
    "Expand": ("shape",),
    "Gather": ("indices",),
    "Pad": ("pads",),
    "ReduceMax": ("axes",),
    "ReduceMean": ("axes",),
    "ReduceSum": ("axes",),
    "Reshape": ("shape",),
}


@cache
def runtime_version() -> str:
    return version("onnxruntime")


@dataclass(frozen=True)
class Program:
    """A session that picks what it needs from the tensors at hand."""

    session: GraphSession
    inputs: Sequence[str]
    outputs: Sequence[str]
    blocked: Collection[str] = ()
    """The inputs and outputs that are in the blocked layout."""

    def __call__(self, tensors: Mapping[str, Floats]) -> list[Floats]:
        inputs = {name: tensors[name] for name in self.inputs}
        for name in inputs.keys() & self.blocked:
            batch, _, rows, columns, _ = inputs[name].shape
            inputs[name] = inputs[name].reshape(batch, -1, rows, columns)
        results = self.session.run(self.outputs, inputs)
        return [
            each.reshape(len(each), -1, *each.shape[2:], block_size())
            if name in self.blocked
            else each
            for name, each in zip(self.outputs, results, strict=True)
        ]


@cache
def block_size() -> int:
    """Channels in a block; 0 unless blocked operators give here what the plain ones do."""
    rng, shape = np.random.default_rng(0), (1, 32, 5, 4)
    given = {"x": rng.random(shape, np.float32)}
    writer = GraphWriter(Graph((), {}, {}), {})
    x = writer.input("x", shape)
    for reads, groups in ((32, 1), (1, 32)):
        weights = rng.random((32, reads, 3, 3), np.float32) - 0.5
        x = writer.add("Conv", x, weights, group=groups, pads=[1] * 4)
        x = writer.add("Relu", writer.add("Add", x, "x"))
    (wanted,) = writer.program([x], block=0)(given)
    for block in (16, 8):
        with suppress(Exception):  # onnxruntime's errors share no base of their own.
            if np.allclose(writer.program([x], block=block)(given)[0], wanted, atol=1e-3):
                return block
    return 0


class GraphWriter:
    """Writes an ONNX graph over the tensors of a `Graph`.

    Those that are `kept` become inputs, and any other is computed again from them. A `lean` graph
    takes large weights as inputs too: it runs more slowly, but holds no copy of them.
    """

    def __init__(self, graph: Graph, kept: Mapping[str, Floats | None], lean: bool = False) -> None:
        self.graph, self._kept, self._lean = graph, kept, lean
        self._nodes: list[onnx.NodeProto] = []
        self._inputs: dict[str, Sequence[int | None]] = {}
        self._constants: dict[str, NDArray[Any]] = {}
        self._written: dict[object, str] = {}

    def input(self, name: str, shape: Sequence[int | None]) -> str:
        self._inputs[name] = shape
        return name

    def add(self, kind: str, *operands: Operand, **attributes: Any) -> str:
        """Write a node, unless the same has been written, and name its output."""
        inputs = [each if isinstance(each, str) else self._constant(each) for each in operands]
        key = (kind, *inputs, repr(attributes))
        if key not in self._written:
            self._written[key] = output = f"hmax:{len(self._nodes)}"
            self._nodes.append(helper.make_node(kind, inputs, [output], **attributes))
        return self._written[key]

    def total(self, terms: Sequence[str]) -> str:
        return terms[0] if len(terms) == 1 else self.add("Add", self.total(terms[:-1]), terms[-1])

    def weights(self, name: str) -> str | Floats:
        """A constant of the graph: as an array, or as the input through which it will come."""
        values = self.graph.constants[name]
        return self.input(name, values.shape) if self._lean and values.size > _SMALL else values

    def value(self, name: str) -> str:
        """A computed tensor of the graph."""
        if name in self._kept:
            return self.input(name, self.graph.shapes[name])
        if name not in self._written:
            self.write(self.graph.makers[name])
        return self._written[name]

    def write(self, operation: Operation, changed: Mapping[str, str] | None = None) -> str:
        """Write one of the graph's operations, perhaps with some of its inputs `changed`."""
        operands: list[Operand] = [
            self.weights(name)
            if name in self.graph.constants
            else (changed or {}).get(name) or self.value(name)
            for name in operation.inputs
        ]
        kind, attributes = operation.kind, dict(operation.attributes)
        operands += [attributes.pop(name) for name in _INPUT_ATTRIBUTES.get(kind, ())]
        if kind != "Linear":
            output = self.add(kind, *operands, **attributes)
        else:
            shape = self.graph.shapes[operation.output]
            output = self.add("Add", self.linear(operands[0], operands[1], shape), operands[2])
        if changed is None:
            self._written[operation.output] = output
        return output

    def linear(self, x: Operand, weights: Operand, shape: Sequence[int], back: bool = False) -> str:
        """`x @ weights.T`, or `x @ weights` for the way `back`, with a result of that shape."""
        rows = self.add("Flatten", x, axis=-1)
        product = self.add("Gemm", rows, weights, transB=int(not back))
        return self.add("Reshape", product, [-1, *shape[1:]])

    def program(
        self, outputs: Sequence[str], may_stay_blocked: bool = False, block: int | None = None
    ) -> Program:
        """`block` is by default this machine's, and 0 for plain operators only."""
        nodes, constants, blocked = self._nodes, self._constants, self._blocked_inputs()
        if block := block_size() if block is None else block:
            graph = BlockedGraph(nodes, constants, self._shapes(), blocked, block)
            nodes, outputs, stays = graph.finished(outputs, may_stay_blocked)
            constants = graph.constants
            blocked |= set(itertools.compress(outputs, stays))
        large = {name: each for name, each in constants.items() if each.size > _SMALL}
        model = self._model(nodes, constants, outputs).SerializeToString()
        # Without weights, waking further threads takes longer than the work.
        threaded = any(node.op_type in ("Conv", "ConvTranspose", "Gemm") for node in nodes)
        session = GraphSession(model, large, lean=self._lean, threaded=threaded)
        return Program(session, list(self._inputs), outputs, blocked)

    def _blocked_inputs(self) -> set[str]:
        kept = {name: self._kept.get(name) for name in self._inputs}
        return {
            n for n, each in kept.items() if each is not None and each.ndim > len(self._inputs[n])
        }

    def _shapes(self) -> dict[str, Shape]:
        """Those that are wholly known."""
        graph = onnx.shape_inference.infer_shapes(
            self._model(self._nodes, self._constants, ())
        ).graph
        tensors = {each.name: each.type.tensor_type for each in [*graph.input, *graph.value_info]}
        shapes = {
            name: tuple(axis.dim_value for axis in tensor.shape.dim)
            for name, tensor in tensors.items()
            if tensor.HasField("shape")
        }
        known = {name: shape for name, shape in shapes.items() if all(shape)}
        return known | {name: each.shape for name, each in self._constants.items()}

    def _model(
        self,
        nodes: Sequence[onnx.NodeProto],
        constants: Mapping[str, NDArray[Any]],
        outputs: Sequence[str],
    ) -> onnx.ModelProto:
        graph = helper.make_graph(
            nodes,
            "hmax",
            [
                helper.make_tensor_value_info(name, onnx.TensorProto.FLOAT, shape)
                for name, shape in self._inputs.items()
            ],
            [onnx.ValueInfoProto(name=name) for name in dict.fromkeys(outputs)],
            [
                _external(name, each) if each.size > _SMALL else numpy_helper.from_array(each, name)
                for name, each in constants.items()
            ],
        )
        opsets = [helper.make_opsetid("", _OPSET), helper.make_opsetid(DOMAIN, 1)]
        return helper.make_model(graph, opset_imports=opsets, ir_version=_IR_VERSION)

    def _constant(self, value: float | list[int] | NDArray[Any]) -> str:
        key = id(value) if isinstance(value, np.ndarray) else repr(value)
        name = f"hmax:constant:{len(self._constants)}"
        if key not in self._written:
            array = np.asarray(value, np.int64 if isinstance(value, list) else np.float32, "C")
            self._constants[name] = array
            if array is not value and isinstance(value, np.ndarray):
                return name  # The original may be freed, and its id used again.
            self._written[key] = name
        return self._written[key]


def _external(name: str, values: NDArray[Any]) -> onnx.TensorProto:
    """A stand-in, so that no serialised copy of the weights is ever made."""
    return onnx.TensorProto(
        name=name,
        dims=values.shape,
        data_type=helper.np_dtype_to_tensor_dtype(values.dtype),
        data_location=onnx.TensorProto.EXTERNAL,
        external_data=[onnx.StringStringEntryProto(key="location", value="memory")],
    )
