"""Features as they would be if a last-layer channel had other incoming weights (eq. A.4).

A channel's weights are scaled to unit length, get noise of deviation σ on each, and are scaled back
to their learned length; its bias stays. Since (w + ε)·x = w·x + ε·x, one convolution with the noise
serves all channels, and only what lies between them and the features runs again for each draw.
"""

from collections.abc import Sequence

import numpy as np

from core.base.arrays import Floats
from core.base.onnx_graphs import Program
from core.families.onnx.backward import Tensors
from core.families.onnx.graph import Graph, Operation
from core.families.onnx.operators import ELEMENTWISE, MEANS, POOLS, WEIGHTED
from core.families.onnx.runtime import TensorWriter
from core.model.draws import Draws

_NUMBERS_AT_ONCE = 2**22


class Perturbation:
    """The `drawn` operations make the features' channels, and the `tail` keeps those apart."""

    def __init__(self, graph: Graph, drawn: Sequence[Operation], tail: Sequence[Operation]) -> None:
        self._graph, self._drawn, self._tail = graph, drawn, tail
        self._program: Program | None = None

    @classmethod
    def of(cls, graph: Graph) -> "Perturbation | None":
        """None unless each feature comes from one channel's weights, and from no other's."""
        order = {each.output: number for number, each in enumerate(graph.operations)}
        wanted, drawn, tail = {graph.output}, [], []
        for operation in reversed(graph.operations):
            if operation.output not in wanted:
                continue
            wanted.remove(operation.output)
            if operation.kind == "Conv" or (
                operation.kind == "Linear" and len(graph.shapes[operation.output]) == 2
            ):
                drawn.append(operation)
                continue
            if not _keeps_channels_apart(graph, operation):
                return None
            tail.append(operation)
            inputs = graph.computed(operation)
            if operation.kind in ("Add", "Sum") and len(inputs) > 1:  # A shortcut stays as it is.
                inputs = [max(inputs, key=lambda name: (_depth(graph, name), order.get(name, -1)))]
            elif operation.kind != "Concat" and len({_depth(graph, n) for n in inputs[:2]}) > 1:
                return None  # Through a gate's own weights, every channel acts on every other.
            wanted.update(inputs)
        return None if wanted else cls(graph, drawn, tail[::-1])

    @property
    def size(self) -> int:
        """A channel's incoming weights; where they differ, those of the last operation."""
        return int(self._graph.constants[self._drawn[0].inputs[1]][0].size)

    def changes(self, tensors: Tensors, draws: Draws) -> Floats:
        """(feature, draw): what drawing its own channel's weights adds to each feature."""
        self._program = self._program or self._write(tensors)
        by_draw = {}
        for number, operation in enumerate(self._drawn):
            weights = self._graph.constants[operation.inputs[1]]
            rows, lengths = weights.reshape(len(weights), -1), _lengths(weights)
            growth = draws.growth(rows / np.maximum(lengths, 1e-30)[:, None]).T.astype(np.float32)
            noise = draws.noise(rows.shape[1]).reshape(-1, *weights.shape[1:])
            # The first draw changes nothing, and gives what the others are measured against.
            by_draw[f"noise{number}"] = np.concatenate([np.zeros_like(noise[:1]), noise])
            by_draw[f"growth{number}"] = np.concatenate([np.ones_like(growth[:1]), growth])
        size = sum(self._graph.size(each.output) for each in self._drawn)
        step, results = max(_NUMBERS_AT_ONCE // size, 1), []
        for start in range(0, draws.count + 1, step):
            some = {name: values[start : start + step] for name, values in by_draw.items()}
            results += self._program({**tensors, **some})
        features = np.concatenate(results).reshape(draws.count + 1, -1)
        return np.asarray((features[1:] - features[0]).T)

    def _write(self, kept: Tensors) -> Program:
        """Draws take the place of the batch."""
        writer = TensorWriter(self._graph, kept)
        changed = {
            operation.output: self._write_drawn(writer, operation, number)
            for number, operation in enumerate(self._drawn)
        }
        for operation in self._tail:
            if operation.kind == "Reshape":
                shape = [-1, *self._graph.shapes[operation.output][1:]]
                result = writer.add("Reshape", changed[operation.inputs[0]], shape)
            else:
                result = writer.write(operation, changed)
            changed[operation.output] = result
        return writer.program([changed[self._graph.output]])

    def _write_drawn(self, writer: TensorWriter, operation: Operation, number: int) -> str:
        child, weights, biases = operation.inputs
        kernels, shape = self._graph.constants[weights], self._graph.shapes[operation.output]
        along = [-1, shape[1], *[1] * (len(shape) - 2)]
        noise = writer.input(f"noise{number}", (None, *kernels.shape[1:]))
        growth = writer.add("Reshape", writer.input(f"growth{number}", (None, shape[1])), along)
        if operation.kind == "Linear":
            products = writer.add("Gemm", noise, writer.value(child), transB=1)
        else:
            groups, places = operation.attributes["group"], self._graph.shapes[child][2:]
            apart = writer.add("Reshape", writer.value(child), [groups, -1, *places])
            products = writer.add("Conv", apart, noise, **operation.attributes | {"group": 1})
            products = writer.add("Transpose", products, perm=[1, 0, 2, 3])
            if groups > 1:
                owners = np.arange(shape[1]) * groups // shape[1]
                products = writer.add("Gather", products, owners.tolist(), axis=1)
        bias = self._graph.constants[biases].reshape(along)
        added = writer.add("Mul", products, _lengths(kernels).reshape(along))
        drive = writer.add("Add", added, writer.add("Sub", writer.value(operation.output), bias))
        return writer.add("Add", writer.add("Div", drive, growth), bias)


def _lengths(weights: Floats) -> Floats:
    rows = weights.reshape(len(weights), -1)
    return np.asarray(np.sqrt(np.einsum("ij,ij->i", rows, rows)))


def _depth(graph: Graph, tensor: str) -> int:
    return sum(each.kind in WEIGHTED for each in graph.until(tensor).operations)


def _keeps_channels_apart(graph: Graph, operation: Operation) -> bool:
    after, attributes = graph.shapes[operation.output], operation.attributes
    if operation.kind == "Concat":
        return bool(attributes["axis"] == 1)
    if operation.kind in MEANS | {"ReduceMax"}:
        return bool(min(attributes["axes"]) > 1)
    same = all(graph.shapes[name][:2] == after[:2] for name in graph.computed(operation))
    return same and operation.kind in ELEMENTWISE | POOLS | {"Reshape"}
