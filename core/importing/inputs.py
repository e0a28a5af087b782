"""What a graph itself shows of its input: the number of colours, and any scaling that it does."""

from dataclasses import replace

import numpy as np
import onnx
from onnx import TensorProto

from core.families.onnx.preprocessing import Preprocessing
from core.families.onnx.signature import only_input
from core.families.onnx.wiring import MOVES, QUANTISERS, Wiring
from core.importing.presets import PRESETS, three

EIGHT_BITS: dict[int, int] = {TensorProto.UINT8: 0, TensorProto.INT8: -128}
"""The lowest value of each."""

_ARITHMETIC = {"Add": np.add, "Sub": np.subtract, "Mul": np.multiply, "Div": np.divide}
_PICKING = {"Slice", "Gather"}
_PASSED = MOVES | QUANTISERS | _PICKING | {"Resize", "Pad", "BatchNormalization", *_ARITHMETIC}
_MOST_STEPS = 24


def fit_input(proto: onnx.ModelProto) -> Preprocessing | None:
    """Give the input its colours, and a type that we can feed. Returns any scaling shown."""
    given = only_input(proto)
    wiring, tensor = Wiring(proto), given.type.tensor_type
    steps, name = list[onnx.NodeProto](), given.name
    while len(steps) < _MOST_STEPS and len(wiring.readers[name]) == 1:
        steps.append(node := wiring.readers[name][0])
        if node.op_type not in _PASSED:
            break
        name = node.output[0]
    _fix_colours(tensor, steps, wiring)
    if tensor.elem_type in EIGHT_BITS:
        return _take_bytes(given, steps, wiring)
    return _rescaling(steps, wiring)


def _fix_colours(
    tensor: onnx.TypeProto.Tensor, steps: list[onnx.NodeProto], wiring: Wiring
) -> None:
    """Where the file leaves them open, as transformers' exports do, the first filters tell."""
    axes = tensor.shape.dim
    convolution = steps[-1] if steps and steps[-1].op_type == "Conv" and len(axes) == 4 else None
    if convolution and (filters := wiring.constant(convolution.input[1])) is not None:
        groups = next((each.i for each in convolution.attribute if each.name == "group"), 1)
        colours = axes[3 if any(node.op_type == "Transpose" for node in steps) else 1]
        if colours.dim_value <= 0 and filters.ndim == 4:
            colours.dim_value = filters.shape[1] * groups


def _take_bytes(
    given: onnx.ValueInfoProto, steps: list[onnx.NodeProto], wiring: Wiring
) -> Preprocessing:
    """An input of 8 bits is fed 0 to 255. Dequantising becomes arithmetic, which can be traced."""
    tensor, scaling = given.type.tensor_type, PRESETS["bytes"]
    lowest = EIGHT_BITS[tensor.elem_type]
    moves = MOVES - {"Cast"}
    first = next((node for node in steps if node.op_type not in moves), onnx.NodeProto())
    step, zero = map(wiring.constant, [*first.input, "", "", ""][1:3])
    if first.op_type in ("DequantizeLinear", "QLinearConv") and step is not None and step.size == 1:
        offset = float(0 if zero is None else zero.flat[0]) - lowest
        scaling = _quantised(step.item(), offset)
        if first.op_type == "DequantizeLinear":
            wiring.graph.node.remove(first)
            shifted = wiring.add("Sub", first.input[0], offset)
            wiring.add("Mul", shifted, step.item(), output=first.output[0])
            tensor.elem_type = TensorProto.FLOAT
            wiring.graph.ClearField("value_info")
            return scaling
    if lowest:
        name, given.name = given.name, f"{given.name}:bytes"
        whole = wiring.add("Add", wiring.add("Cast", given.name, to=TensorProto.FLOAT), lowest)
        wiring.add("Cast", whole, output=name, to=TensorProto.INT8)
        tensor.elem_type = TensorProto.UINT8
    return scaling


def _quantised(step: float, zero: float) -> Preprocessing:
    """The 256 levels are the picture's own, unless they span a preset whose colours differ."""
    for preset in (PRESETS["imagenet"], PRESETS["caffe"]):
        ends = preset.apply(np.array([[[0] * 3, [1] * 3]], np.float32))
        if np.allclose([-zero, 255 - zero], [ends.min() / step, ends.max() / step], atol=2):
            std = np.multiply(preset.std, step)
            return replace(preset, mean=three(np.subtract(preset.mean, zero * std)), std=three(std))
    return PRESETS["bytes"]


def _rescaling(steps: list[onnx.NodeProto], wiring: Wiring) -> Preprocessing | None:
    """A graph that divides by about 255, or subtracts about 120, wants bytes; and so on."""
    at_0, at_1, picked = np.zeros(3), np.ones(3), False
    for node in steps:
        picked |= node.op_type in _PICKING
        if node.op_type == "BatchNormalization":
            break
        if apply := _ARITHMETIC.get(node.op_type):
            first = bool(wiring.computed(node)[:1] == node.input[:1])
            number = wiring.constant(node.input[first])
            if number is None or number.size not in (1, 3) or number.dtype.kind != "f":
                break
            number = number.ravel().astype(np.float64)
            at_0, at_1 = (apply(x, number) if first else apply(number, x) for x in (at_0, at_1))
    if not (np.isfinite(gain := at_1 - at_0).all() and (gain > 0).all()):
        return None
    centre = -at_0 / gain
    if ((centre > 50) & (centre < 200)).all() or (gain < 1 / 40).all():
        # ImageNet's mean is least in blue.
        bgr = not picked and np.allclose(centre, PRESETS["caffe"].mean[::-1], atol=2)
        return replace(PRESETS["bytes"], bgr=bool(bgr))
    if ((centre > 0.1) & (centre < 0.8) & (gain > 1.5)).all() or np.allclose(gain, 255):
        return PRESETS["unit"]
    return None
