"""From any exporter's ONNX graph to our plain `Graph`.

One traced run gives every tensor's shape and every constant's value, so no opset's shape
arithmetic has to be understood.
"""

import math
from collections.abc import Callable, Iterable, Mapping
from graphlib import TopologicalSorter
from typing import Any

import numpy as np
import onnx
from numpy.typing import NDArray
from onnx import helper, numpy_helper
from scipy.special import erf

from core.base.arrays import Floats
from core.base.onnx_graphs import OPSET
from core.families.onnx.graph import INPUT, TYPES, UNKNOWN, Graph, Operation, Shape
from core.families.onnx.operators import Role, kinds_of
from core.families.onnx.preprocessing import Preprocessing
from core.families.onnx.signature import PictureInput

_LARGEST = float(np.finfo(np.float32).max)
_SHAPE_READERS = ("Shape", "Size")
_MOVING = ("Transpose", "Reshape", "Squeeze", "Unsqueeze", "Identity", "Gather")
_OF_ANY_TYPE = (*_MOVING, "QuantizeLinear")
_PLAIN = onnx.AttributeProto.FLOAT, onnx.AttributeProto.INT, onnx.AttributeProto.STRING
_PLAIN_ATTRIBUTES = (*_PLAIN, onnx.AttributeProto.INTS)


def _in_order(graph: onnx.GraphProto) -> list[onnx.NodeProto]:
    """Converters leave nodes out of order, and a branch that came early would look constant."""
    makers = {name: k for k, node in enumerate(graph.node) for name in node.output if name}
    needs = {k: {makers[n] for n in node.input if n in makers} for k, node in enumerate(graph.node)}
    if all(other < number for number, others in needs.items() for other in others):
        return list(graph.node)
    return [graph.node[number] for number in TopologicalSorter(needs).static_order()]


class _Unknown(Exception):
    """A use of an operator that we have no plain form for. It may say which use."""


class Translation:
    """Tensors keep their names, unless an operator merely passed one on."""

    def __init__(
        self, proto: onnx.ModelProto, picture: PictureInput, preprocessing: Preprocessing
    ) -> None:
        nodes = proto.graph.node
        used = {name for node in nodes for name in node.input}
        used |= {value.name for value in proto.graph.output}
        traced = [name for node in nodes for name in node.output if name and name in used]
        self.values, self._batch = picture.trace(proto, preprocessing, traced), picture.batch
        self._stored = {tensor.name: tensor for tensor in proto.graph.initializer}
        self._operations: list[Operation] = []
        self._constants: dict[str, Floats] = {}
        self._shapes: dict[str, Shape] = {}
        self.names: dict[str, str] = {}
        """Ours for each of the file's tensors that depends on the picture."""
        self.sources: dict[str, str] = {}
        """By a layer's weights, the file's tensor that it reads."""
        self.quantised = False
        """If so, the graph is the file's float twin, which leaves the rounding out."""
        self._enter(picture)
        for node in _in_order(proto.graph):
            self._take(node)
        self.graph = Graph(tuple(self._operations), self._constants, self._shapes)
        halved = any(_is_float(each) and each.itemsize < 4 for each in self.values.values())
        self.rounds = self.quantised or halved
        """Whether the file computes with fewer than 32 bits."""

    def _take(self, node: onnx.NodeProto) -> None:
        computed = tuple(self.names[name] for name in node.input if name in self.names)
        nested = any(each.HasField("g") for each in node.attribute)
        outputs = [name for name in node.output if name in self.values]
        if not outputs or node.op_type in _SHAPE_READERS or not (computed or nested):
            return
        attributes = {each.name: _attribute(each) for each in node.attribute}
        standard, single = node.domain in ("", "ai.onnx"), outputs == [node.output[0]]
        try:
            if not standard or node.op_type not in _TRANSLATORS:
                raise _Unknown
            if not single and node.op_type != "Split":
                raise _Unknown("with a second output")
            if node.op_type not in _OF_ANY_TYPE and not _is_float(self.values[outputs[0]]):
                raise _Unknown("of whole numbers")
            _TRANSLATORS[node.op_type](self, node, attributes)
        except _Unknown as use:
            operator = f"{node.op_type} {use}".strip()
            storable = all(each.type in _PLAIN_ATTRIBUTES for each in node.attribute)
            if standard and single and storable and onnx.defs.has(node.op_type, OPSET):
                self._run(node, attributes, operator)
            else:
                for name in outputs:
                    self._emit(UNKNOWN, computed or (INPUT,), name, operator=operator)

    def _run(self, node: onnx.NodeProto, attributes: dict[str, Any], operator: str) -> None:
        """As it is, without a rule. That is enough for whatever only feeds a gate."""
        operands = [
            self.names.get(name) or self._constant(node, place, np.zeros(0))
            for place, name in enumerate(node.input)
        ]
        types = [
            helper.np_dtype_to_tensor_dtype(each.dtype) if name and not isinstance(each, str) else 0
            for name, each in zip(node.input, operands, strict=True)
        ]
        if node.op_type == "Cast" and _is_float(self.values[node.output[0]]):
            attributes = {"to": int(onnx.TensorProto.FLOAT)}
        attributes |= {TYPES: types, "operator": operator}
        self._emit(node.op_type, operands, node.output[0], **attributes)

    def _enter(self, picture: PictureInput) -> None:
        shape = self._shape(picture.name)
        lengths = {"n": 1, "c": 1} | dict(zip(picture.axes, shape, strict=True))
        self._shapes[INPUT] = tuple(lengths[axis] for axis in "nchw")
        source = INPUT
        if picture.axes.endswith("c"):
            last = tuple(lengths[axis] for axis in "nhwc")
            source = self._emit("Transpose", [INPUT], f"{INPUT}:last", last, perm=[0, 2, 3, 1])
        self._reshaped(source, picture.name)

    def _shape(self, name: str) -> Shape:
        """For one picture, though the file may insist on several."""
        shape = getattr(self.values[name], "shape", ())
        return (max(shape[0] // self._batch, 1), *shape[1:]) if shape else shape

    def _emit(
        self,
        kind: str,
        inputs: Iterable[str | NDArray[Any]],
        output: str,
        shape: Shape | None = None,
        /,
        **attributes: Any,
    ) -> str:
        names = []
        for number, each in enumerate(inputs):
            if not isinstance(each, str):
                self._constants[f"{output}:{number}"] = np.asarray(each, np.float32, order="C")
            names.append(each if isinstance(each, str) else f"{output}:{number}")
        self._operations.append(Operation(kind, tuple(names), output, attributes))
        self._shapes[output] = self._shape(output) if shape is None else shape
        self.names[output] = output
        return output

    def _reshaped(self, source: str, output: str) -> None:
        if self._shapes[source] == self._shape(output):
            self.names[output] = source
        else:
            self._emit("Reshape", [source], output, shape=list(self._shape(output)))

    def _first(self, node: onnx.NodeProto) -> str:
        if node.input[0] not in self.names:
            raise _Unknown("with computed weights")
        return self.names[node.input[0]]

    def _constant(self, node: onnx.NodeProto, position: int, default: Any = None) -> Any:
        name = node.input[position] if position < len(node.input) else ""
        if name in self.names:
            raise _Unknown("with settings that depend on the picture")
        if name in self._stored:
            return numpy_helper.to_array(self._stored[name])
        return self.values[name] if name else default

    def _operands(self, node: onnx.NodeProto) -> list[str | NDArray[Any]]:
        given = ((place, name) for place, name in enumerate(node.input) if name)
        return [self.names.get(name) or self._constant(node, place) for place, name in given]

    def _same(self, node: onnx.NodeProto, attributes: dict[str, Any]) -> None:
        self._reshaped(self._first(node), node.output[0])

    def _cast(self, node: onnx.NodeProto, attributes: dict[str, Any]) -> None:
        """Our graph's input is float already."""
        if not _is_float(source := self.values[node.input[0]]) and source.dtype != np.uint8:
            raise _Unknown("of whole numbers")
        self._same(node, attributes)

    def _quantise(self, node: onnx.NodeProto, attributes: dict[str, Any]) -> None:
        """Quantisers drop a ReLU wherever the whole numbers' range does its work."""
        scale, zero = self._constant(node, 1), self._constant(node, 2, np.uint8(0))
        limits, self.quantised = np.iinfo(zero.dtype), True
        if zero.size > 1 or zero.item() > limits.min:
            self._same(node, attributes)
        else:
            high = float(scale.item() * (limits.max - limits.min))
            self._emit("Clip", [self._first(node)], node.output[0], min=0.0, max=high)

    def _unchanged(self, node: onnx.NodeProto, attributes: dict[str, Any]) -> None:
        self._emit(node.op_type, self._operands(node), node.output[0], **attributes)

    def _clip(self, node: onnx.NodeProto, attributes: dict[str, Any]) -> None:
        low = np.asarray(self._constant(node, 1, attributes.get("min", -_LARGEST))).item()
        high = np.asarray(self._constant(node, 2, attributes.get("max", _LARGEST))).item()
        limits = {"min": max(float(low), -_LARGEST), "max": min(float(high), _LARGEST)}
        self._emit("Clip", [self._first(node)], node.output[0], None, **limits)

    def _arithmetic(self, node: onnx.NodeProto, attributes: dict[str, Any]) -> None:
        """Leaves any constant second, and has it added or multiplied where it can."""
        kind, output, operands = node.op_type, node.output[0], self._operands(node)
        if len(operands) == 1:
            return self._same(node, attributes)
        if kind == "Mul" and self._took_gelu(operands, output):
            return None
        first, second = operands[:2]
        if kind == "Sub" and not isinstance(second, str):
            kind, operands = "Add", [first, -second]
        elif kind == "Sub" and isinstance(second, str) and not self._is_mean_of(second, first):
            negated = self._emit("Neg", [second], f"{output}:negated", self._shapes[second])
            kind, operands = "Add", [first, negated]
        elif kind == "Div" and not isinstance(second, str):
            kind, operands = "Mul", [first, 1 / second.astype(np.float64)]
        elif kind == "Mean":
            total = self._emit("Sum", operands, f"{output}:sum", self._shape(output))
            kind, operands = "Mul", [total, np.array(1 / len(operands))]
        elif kind == "Sum" and len(operands) == 2:
            kind = "Add"
        if kind not in ("Sub", "Div"):
            operands.sort(key=lambda each: not isinstance(each, str))
        self._emit(kind, operands, output)
        return None

    def _took_gelu(self, operands: Iterable[object], output: str) -> bool:
        """Exporters spell it in many ways, so it is known by its values. Whole, it is faster."""
        factors = [each for each in operands if isinstance(each, str)]
        products = (each for each in self._operations[-8:] if each.kind == "Mul")
        factors += [name for each in products if each.output in factors for name in each.inputs]
        result = self.values[output].ravel()[:4096]
        for name in factors:
            if name in self.values and self._shapes.get(name) == self._shape(output):
                x = self.values[name].ravel()[:4096].astype(float)
                forms = {"none": erf(x / 2**0.5), "tanh": np.tanh(0.797885 * x + 0.0356774 * x**3)}
                for form, gate in forms.items():
                    if x.min() < -0.5 and np.allclose(x * (1 + gate) / 2, result, 1e-5, 1e-5):
                        return bool(self._emit("Gelu", [name], output, approximate=form))
        return False

    def _is_mean_of(self, tensor: str, source: object) -> bool:
        return isinstance(source, str) and any(
            (each.kind, each.inputs, each.output) == ("ReduceMean", (source,), tensor)
            for each in self._operations
        )

    def _scaled(self, node: onnx.NodeProto, factors: Any, shifts: Any) -> None:
        output, shape = node.output[0], self._shape(node.output[0])
        along = (-1, *[1] * (len(shape) - 2))
        factors, shifts = np.reshape(factors, along), np.reshape(shifts, along)
        scaled = self._emit("Mul", [self._first(node), factors], f"{output}:scaled", shape)
        self._emit("Add", [scaled, shifts], output)

    def _batch_norm(self, node: onnx.NodeProto, attributes: dict[str, Any]) -> None:
        scale, shift, mean, variance = (
            self._constant(node, position).astype(np.float64) for position in range(1, 5)
        )
        if attributes.get("training_mode") or scale.ndim != 1:
            raise _Unknown("in training mode, or for each place")
        factors = scale / np.sqrt(variance + attributes.get("epsilon", 1e-5))
        self._scaled(node, factors, shift - mean * factors)

    def _image_scaler(self, node: onnx.NodeProto, attributes: dict[str, Any]) -> None:
        self._scaled(node, attributes.get("scale", 1.0), attributes.get("bias", 0.0))

    def _window(
        self, node: onnx.NodeProto, attributes: dict[str, Any], kernel: list[int]
    ) -> dict[str, Any]:
        """Kernel, strides, dilations and pads, all spelled out."""
        if len(kernel) != 2:
            raise _Unknown(f"in {len(kernel)}-D")
        strides, dilations = (attributes.get(name) or [1, 1] for name in ("strides", "dilations"))
        pads, mode = attributes.get("pads") or [0] * 4, attributes.get("auto_pad", "")
        if mode.startswith("SAME"):
            sides, counts = self._shapes[self._first(node)][2:], self._shape(node.output[0])[2:]
            ends = np.subtract(counts, 1) * strides + np.subtract(kernel, 1) * dilations + 1
            missing = (ends - sides).clip(0)
            less, more = (missing // 2).tolist(), (missing - missing // 2).tolist()
            pads = less + more if mode == "SAME_UPPER" else more + less
        return {"kernel_shape": kernel, "strides": strides, "dilations": dilations, "pads": pads}

    def _convolution(self, node: onnx.NodeProto, attributes: dict[str, Any]) -> None:
        weights = self._constant(node, 1)
        inputs = [self._first(node), weights, self._constant(node, 2, np.zeros(len(weights)))]
        window = self._window(node, attributes, list(weights.shape[2:]))
        self.sources[f"{node.output[0]}:1"] = node.input[0]
        self._emit("Conv", inputs, node.output[0], group=attributes.get("group", 1), **window)

    def _linear(self, node: onnx.NodeProto, attributes: dict[str, Any]) -> None:
        weights = self._constant(node, 1).astype(np.float32, copy=False)
        if weights.ndim != 2 or attributes.get("transA"):
            raise _Unknown("of a kind that is no linear layer")
        weights = weights if attributes.get("transB") else weights.T
        if attributes.get("alpha", 1) != 1:
            weights = weights * attributes["alpha"]
        bias = np.ravel(self._constant(node, 2, 0.0)) * attributes.get("beta", 1)
        if bias.size not in (1, len(weights)):
            raise _Unknown("with a bias for each row")
        inputs = [self._first(node), weights, np.broadcast_to(bias, len(weights))]
        self.sources[f"{node.output[0]}:1"] = node.input[0]
        self._emit("Linear", inputs, node.output[0])

    def _product(self, node: onnx.NodeProto, attributes: dict[str, Any]) -> None:
        first, second = self._operands(node)
        ranks = [len(self._shapes[x] if isinstance(x, str) else x.shape) for x in (first, second)]
        if not isinstance(second, str) and ranks[1] == 2:
            return self._linear(node, attributes)
        if min(ranks) < 2:
            raise _Unknown("with a vector")
        return self._unchanged(node, attributes)

    def _attention(self, node: onnx.NodeProto, attributes: dict[str, Any]) -> None:
        (queries, keys, values, *masks), output = self._operands(node), node.output[0]
        shape = self._shapes[keys] if isinstance(keys, str) else ()
        odd = any(value for name, value in attributes.items() if name in ("is_causal", "softcap"))
        if len(shape) != 4 or len(masks) > 1 or odd:
            raise _Unknown("of an unusual kind")
        turned, square = (*shape[:2], shape[3], shape[2]), (*self._shape(output)[:3], shape[2])
        keys = self._emit("Transpose", [keys], f"{output}:keys", turned, perm=[0, 1, 3, 2])
        scores = self._emit("MatMul", [queries, keys], f"{output}:products", square)
        scale = np.array(attributes.get("scale", shape[3] ** -0.5))
        scores = self._emit("Mul", [scores, scale], f"{output}:scores", square)
        if masks:
            scores = self._emit("Add", [scores, *masks], f"{output}:masked", square)
        weights = self._emit("Softmax", [scores], f"{output}:weights", square, **{TYPES: [0]})
        self._emit("MatMul", [weights, values], output)

    def _pool(self, node: onnx.NodeProto, attributes: dict[str, Any]) -> None:
        source, output = self._first(node), node.output[0]
        window = self._window(node, attributes, attributes["kernel_shape"])
        size, kernel = self._shapes[source][2:], window["kernel_shape"]
        covers = (np.subtract(kernel, window["pads"][:2]) >= size).all()
        whole = covers and self._shape(output)[2:] == (1, 1) and window["dilations"] == [1, 1]
        if whole and not (attributes.get("count_include_pad") and any(window["pads"])):
            self._global_pool(node, attributes)
        else:
            kept = {k: v for k, v in attributes.items() if k in ("ceil_mode", "count_include_pad")}
            self._emit(node.op_type, [source], output, **window, **kept)

    def _global_pool(self, node: onnx.NodeProto, attributes: dict[str, Any]) -> None:
        source, kind = self._first(node), "ReduceMax" if "Max" in node.op_type else "ReduceMean"
        self._emit(kind, [source], node.output[0], axes=list(range(2, len(self._shapes[source]))))

    def _reduction(self, node: onnx.NodeProto, attributes: dict[str, Any]) -> None:
        source, output = self._first(node), node.output[0]
        shape = self._shapes[source]
        asked = list(self._constant(node, 1, attributes.get("axes", []))) or range(len(shape))
        axes = sorted(int(axis) % len(shape) for axis in asked)
        kept = tuple(1 if axis in axes else length for axis, length in enumerate(shape))
        name = output if kept == self._shape(output) else f"{output}:kept"
        self._reshaped(self._emit(node.op_type, [source], name, kept, axes=axes), output)

    def _transpose(self, node: onnx.NodeProto, attributes: dict[str, Any]) -> None:
        source = self._first(node)
        order = attributes.get("perm") or list(range(len(self._shapes[source])))[::-1]
        self._emit("Transpose", [source], node.output[0], perm=order)

    def _concat(self, node: onnx.NodeProto, attributes: dict[str, Any]) -> None:
        axis = attributes["axis"] % len(self._shape(node.output[0]))
        parts = [  # A class token comes once for each picture of a fixed batch.
            each if isinstance(each, str) or not axis else each[: self._shape(node.output[0])[0]]
            for each in self._operands(node)
        ]
        self._emit("Concat", parts, node.output[0], axis=axis)

    def _expand(self, node: onnx.NodeProto, attributes: dict[str, Any]) -> None:
        output = node.output[0]
        self._emit("Expand", [self._first(node)], output, shape=list(self._shape(output)))

    def _picked(self, source: str, picks: Mapping[int, Any], output: str) -> None:
        """Some indices, along each of some axes."""
        for axis, indices in picks.items():
            shape = list(self._shapes[source])
            if list(indices) != list(range(shape[axis])):
                shape[axis] = len(indices)
                taken = {"axis": axis % len(shape), "indices": [int(index) for index in indices]}
                source = self._emit("Gather", [source], f"{output}:{axis}th", tuple(shape), **taken)
        self._reshaped(source, output)

    def _gather(self, node: onnx.NodeProto, attributes: dict[str, Any]) -> None:
        source, axis = self._first(node), attributes.get("axis", 0)
        indices = np.ravel(self._constant(node, 1)) % self._shapes[source][axis]
        self._picked(source, {axis: indices}, node.output[0])

    def _slice(self, node: onnx.NodeProto, attributes: dict[str, Any]) -> None:
        source = self._first(node)
        starts = self._constant(node, 1, attributes.get("starts"))
        ends = self._constant(node, 2, attributes.get("ends"))
        axes = self._constant(node, 3, attributes.get("axes", range(len(starts))))
        steps = self._constant(node, 4, [1] * len(starts))
        picks = {
            int(axis): range(self._shapes[source][axis])[start:end:step]
            for axis, start, end, step in zip(axes, starts, ends, steps, strict=True)
        }
        self._picked(source, picks, node.output[0])

    def _split(self, node: onnx.NodeProto, attributes: dict[str, Any]) -> None:
        source, axis, start = self._first(node), attributes.get("axis", 0), 0
        side, count = self._shapes[source][axis], len(node.output)
        even = [math.ceil(side / count)] * count
        lengths = self._constant(node, 1, attributes.get("split", even))
        for output, length in zip(node.output, lengths, strict=True):
            if output in self.values:
                self._picked(source, {axis: range(side)[start : start + length]}, output)
            start += length

    def _pad(self, node: onnx.NodeProto, attributes: dict[str, Any]) -> None:
        source, output = self._first(node), node.output[0]
        shape, mode = self._shapes[source], attributes.get("mode", "constant")
        pads = np.zeros((2, len(shape)), int)
        axes = self._constant(node, 3, np.arange(len(shape)))
        pads[:, axes] = np.reshape(self._constant(node, 1, attributes.get("pads")), (2, -1))
        if (pads < 0).any() or np.any(self._constant(node, 2, attributes.get("value", 0))):
            raise _Unknown("that crops, or adds anything but zeros")
        if mode == "constant" and pads.any():
            self._emit("Pad", [source], output, pads=pads.ravel().tolist())
        else:
            picks = [np.pad(np.arange(side), pads[:, k], mode) for k, side in enumerate(shape)]
            self._picked(source, dict(enumerate(picks)), output)


_Translator = Callable[[Translation, onnx.NodeProto, dict[str, Any]], None]
_SAME = ("Identity", "Dropout", "Reshape", "Flatten", "Squeeze", "Unsqueeze", "DequantizeLinear")
_ARITHMETIC = ("Add", "Sum", "Mean", "Sub", "Mul", "Div", "Max", "Min")
_TRANSLATORS: dict[str, _Translator] = {
    **dict.fromkeys(_SAME, Translation._same),
    **dict.fromkeys(kinds_of(Role.ACTIVATION, Role.NORMALISATION), Translation._unchanged),
    **dict.fromkeys(_ARITHMETIC, Translation._arithmetic),
    **dict.fromkeys(("Cast", "CastLike"), Translation._cast),
    **dict.fromkeys(("MaxPool", "AveragePool"), Translation._pool),
    **dict.fromkeys(("GlobalMaxPool", "GlobalAveragePool"), Translation._global_pool),
    **dict.fromkeys(("ReduceMax", "ReduceMean", "ReduceSum"), Translation._reduction),
    "Attention": Translation._attention,
    "BatchNormalization": Translation._batch_norm,
    "Clip": Translation._clip,
    "Concat": Translation._concat,
    "Conv": Translation._convolution,
    "Expand": Translation._expand,
    "Gather": Translation._gather,
    "Gemm": Translation._linear,
    "ImageScaler": Translation._image_scaler,
    "MatMul": Translation._product,
    "Pad": Translation._pad,
    "QuantizeLinear": Translation._quantise,
    "Slice": Translation._slice,
    "Split": Translation._split,
    "Transpose": Translation._transpose,
}


def _attribute(attribute: onnx.AttributeProto) -> Any:
    value = helper.get_attribute_value(attribute)
    return value.decode(errors="replace") if isinstance(value, bytes) else value


def _is_float(value: object) -> bool:
    return isinstance(value, np.ndarray) and value.dtype.kind == "f"
