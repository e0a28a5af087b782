"""Keeping maps in onnxruntime's blocked layout, (batch, block, row, column, channel in block).

Its fast convolutions need that layout, and it would convert every map that enters or leaves a
graph or meets a division: a sixth of an explanation's time. So we write its blocked operators
ourselves, as its own saved graphs have them. `runtime.block_size` first checks that they work.
"""

from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from typing import Any

import numpy as np
import onnx
from numpy.typing import NDArray
from onnx import helper

from core.base.arrays import Floats
from core.families.onnx.graph import ELEMENTWISE, Shape

DOMAIN = "com.microsoft.nchwc"

_ANY_LAYOUT = ELEMENTWISE | {"Greater", "Less", "Equal", "Cast"}


def unblocked(values: NDArray[Any], shape: Shape) -> NDArray[Any]:
    """A tensor of that shape, from either layout."""
    return np.moveaxis(values, -1, 2).reshape(shape) if values.ndim > len(shape) else values


def laid_out_as(other: NDArray[Any], values: NDArray[Any], shape: Shape) -> Floats:
    """The values of a tensor of that shape, from either layout, in that of the `other`."""
    if values.shape != other.shape:
        values = unblocked(values, shape).reshape(shape)
        if other.ndim > len(shape):
            values = np.moveaxis(values.reshape(shape[0], -1, other.shape[-1], *shape[2:]), 2, -1)
    return np.asarray(values, np.float32)


class BlockedGraph:
    """A graph rewritten so that maps stay blocked from one convolution to the next.

    Inputs named in `given` come blocked. Within ONNX, a blocked map keeps its plain shape.
    """

    def __init__(
        self,
        nodes: Sequence[onnx.NodeProto],
        constants: Mapping[str, NDArray[Any]],
        shapes: Mapping[str, Shape],
        given: Collection[str],
        block: int,
    ) -> None:
        self.constants, self._shapes, self._block = dict(constants), shapes, block
        self._nodes: list[onnx.NodeProto] = []
        self._blocked = {name: name for name in given}
        self._plain: dict[str, str] = {}
        self._born_blocked = set(given)
        self._makers = {node.output[0]: node for node in nodes}
        for node in nodes:
            if not self._took_blocked(node):
                self._write(node, [self._as_plain(name) for name in node.input])

    def finished(
        self, outputs: Sequence[str], may_stay_blocked: bool
    ) -> tuple[list[onnx.NodeProto], list[str], list[bool]]:
        """The nodes, the outputs' new names, and which of those are blocked."""
        stays = [may_stay_blocked and name in self._born_blocked for name in outputs]
        names = [
            name if stay else self._as_plain(name)
            for name, stay in zip(outputs, stays, strict=True)
        ]
        used = set(names)
        for node in reversed(self._nodes):
            used.update(node.input if node.output[0] in used else ())
        nodes = _fused([n for n in self._nodes if n.output[0] in used], names, self.constants)
        self.constants = {name: each for name, each in self.constants.items() if name in used}
        return nodes, names, stays

    def _write(self, node: onnx.NodeProto, inputs: Sequence[str], domain: str = "") -> None:
        written = helper.make_node(node.op_type, inputs, node.output, domain=domain)
        written.attribute.extend(node.attribute)
        self._nodes.append(written)

    def _as_plain(self, name: str) -> str:
        if name in self._born_blocked and name not in self._plain:
            self._plain[name] = self._reordered("Output", name, channels=self._shapes[name][1])
        return self._plain.get(name, name)

    def _as_blocked(self, name: str) -> str:
        if name not in self._blocked:
            self._blocked[name] = self._reordered("Input", name)
        return self._blocked[name]

    def _reordered(self, side: str, name: str, **attributes: Any) -> str:
        node = helper.make_node(f"Reorder{side}", [name], [f"{name}:{side}"], **attributes)
        self._write(node, [name], DOMAIN)
        return str(node.output[0])

    def _took_blocked(self, node: onnx.NodeProto) -> bool:
        """Write the node's blocked form, if it has one that is worth it."""
        output, inputs, kind = node.output[0], list(node.input), node.op_type
        shape = self._shapes.get(output, ())
        if len(shape) != 4 or shape[1] % self._block:
            return False
        maps = [name for name in inputs if self._shapes.get(name) != ()]
        born = [name in self._born_blocked for name in maps]
        alike = all(self._shapes.get(name) == shape for name in maps)
        if kind == "Conv" and (operands := self._convolution_operands(node)):
            self._write(node, operands, DOMAIN)
        elif kind == "MaxPool" and born[0]:
            self._write(node, inputs, DOMAIN)
        elif kind == "DepthToSpace" and born[0] and self._makers[inputs[0]].op_type == "Concat":
            self._interleave(self._makers[inputs[0]], output, node.attribute[0].i)
        elif any(born) and ((kind in _ANY_LAYOUT and alike) or self._joins_blocks(node)):
            self._write(node, [self._as_blocked(name) if name in maps else name for name in inputs])
        else:
            return False
        self._blocked[output] = output
        self._born_blocked.add(output)
        return True

    def _joins_blocks(self, node: onnx.NodeProto) -> bool:
        if node.op_type != "Concat" or node.attribute[0].i != 1:
            return False
        return all(
            name in self._shapes and self._shapes[name][1] % self._block == 0 for name in node.input
        )

    def _interleave(self, phases: onnx.NodeProto, output: str, stride: int) -> None:
        """DepthToSpace of joined `phases`, moving whole blocks. A Transpose takes one thread."""
        parts, shape = [self._as_blocked(name) for name in phases.input], self._shapes[output]
        rows = [
            self._joined(parts[row * stride :][:stride], self._block, f"{output}:row{row}")
            for row in range(stride)
        ]
        self._reshaped(self._joined(rows, shape[3] * self._block, f"{output}:all"), shape, output)

    def _joined(self, parts: Sequence[str], length: int, output: str) -> str:
        """Runs of that many numbers, from each part in turn."""
        runs = [self._reshaped(x, (-1, length), f"{output}:{k}") for k, x in enumerate(parts)]
        self._nodes.append(helper.make_node("Concat", runs, [output], axis=1))
        return output

    def _reshaped(self, source: str, shape: Shape, output: str) -> str:
        self.constants[f"{output}:shape"] = np.array(shape, np.int64)
        self._nodes.append(helper.make_node("Reshape", [source, f"{output}:shape"], [output]))
        return output

    def _convolution_operands(self, node: onnx.NodeProto) -> list[str] | None:
        source, name, *bias = node.input
        if name not in self.constants or source not in self._shapes:
            return None
        weights, block, channels = self.constants[name], self._block, self._shapes[source][1]
        count, reads = weights.shape[:2]
        if reads == channels and reads % block == 0:
            split = weights.reshape(count // block, block, reads // block, block, -1)
            laid_out, source = split.transpose(0, 2, 4, 3, 1), self._as_blocked(source)
        elif reads == 1 and channels == count:
            laid_out = weights.reshape(count // block, block, -1).transpose(0, 2, 1)
            source = self._as_blocked(source)
        elif reads == channels < block:  # The first layer reads plain maps.
            laid_out = weights.reshape(count // block, block, -1).transpose(0, 2, 1)
            source = self._as_plain(source)
        else:
            return None
        if (blocked := f"{name}:blocked") not in self.constants:
            self.constants[blocked] = np.ascontiguousarray(laid_out).reshape(weights.shape)
        return [source, blocked, *bias]


def _fused(
    nodes: Sequence[onnx.NodeProto], outputs: Sequence[str], constants: Collection[str]
) -> list[onnx.NodeProto]:
    """A blocked convolution can add a map to its result, and then rectify that."""
    uses = Counter([*outputs, *(name for node in nodes for name in node.input)])
    made: dict[str, onnx.NodeProto] = {}
    for node in nodes:
        output = node.output[0]
        for position, name in enumerate(node.input):
            before = made.get(name)
            if not before or (before.domain, before.op_type, uses[name]) != (DOMAIN, "Conv", 1):
                continue
            if any(each.name == "activation" for each in before.attribute):
                continue
            other = node.input[position - 1]
            if node.op_type == "Relu":
                before.attribute.append(helper.make_attribute("activation", "Relu"))
            elif node.op_type == "Add" and len(before.input) < 4 and other not in constants:
                before.input.extend([""] * (3 - len(before.input)) + [other])
            else:
                continue
            node = made.pop(name)
            node.output[0] = output
            break
        made[output] = node
    return list(made.values())
