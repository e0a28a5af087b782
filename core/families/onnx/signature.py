"""What an ONNX graph takes, whether that is a picture, and running the graph on one."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import onnx
from numpy.typing import NDArray
from onnx import TensorProto

from core.base.arrays import Floats
from core.base.errors import UsageError
from core.base.onnx_graphs import Program
from core.base.onnx_sessions import GraphSession
from core.families.onnx.preprocessing import Preprocessing

DEFAULT_SIDE = 224
_COLOUR_COUNTS = (1, 3)
_PICTURE_TYPES = {TensorProto.FLOAT, TensorProto.FLOAT16, TensorProto.DOUBLE, TensorProto.UINT8}


class GraphError(UsageError):
    """A graph that is no picture classifier. The message reads on from the file's name."""


@dataclass(frozen=True)
class PictureInput:
    """A graph's picture input. `height` and `width` are None where it takes any."""

    name: str
    axes: str
    """One letter an axis: batch n, colour c, row h, column w. As in "nchw", "nhwc" or "hw"."""
    batch: int
    channels: int
    height: int | None
    width: int | None
    element_type: int

    def size(self, wanted: tuple[int, int] | None) -> tuple[int, int]:
        """(height, width): as wanted, if the graph allows that."""
        if wanted is None:
            return self.height or DEFAULT_SIDE, self.width or DEFAULT_SIDE
        if self.height not in (None, wanted[0]) or self.width not in (None, wanted[1]):
            raise GraphError(
                f"takes only pictures {self.height or 'any number of'} pixels high and "
                f"{self.width or 'any number'} wide, not {wanted[0]} by {wanted[1]}"
            )
        return wanted

    def trace(
        self, proto: onnx.ModelProto, preprocessing: Preprocessing, tensors: Sequence[str]
    ) -> dict[str, Any]:
        """The values of the input and of these tensors, for a picture of noise."""
        shape = preprocessing.spec(*self.size(preprocessing.size), self.channels).shape
        feed = self._feed(preprocessing.apply(np.random.default_rng(0).random(shape, np.float32)))
        values = GraphSession(_with_outputs(proto, tensors), optimised=False).run(tensors, feed)
        return feed | dict(zip(tensors, values, strict=True))

    def reader(self, proto: onnx.ModelProto, tensor: str) -> Callable[[Floats], Floats]:
        """From (colour, row, column) values to a tensor's numbers, as its owner gets them."""
        run = Program(lambda: GraphSession(_with_outputs(proto, [tensor])), [self.name], [tensor])
        return lambda planes: run(self._feed(planes))[0].reshape(self.batch, -1)[0].astype("f4")

    def _feed(self, planes: Floats) -> dict[str, NDArray[Any]]:
        batch = np.repeat(planes[None], self.batch, axis=0)
        values = np.einsum(f"nchw->{self.axes}", batch)  # Any axis that it lacks has length 1.
        if self.element_type == TensorProto.UINT8:
            values = values.round().clip(0, 255)
        kind = onnx.helper.tensor_dtype_to_np_dtype(self.element_type)
        return {self.name: np.ascontiguousarray(values, kind)}


def _with_outputs(proto: onnx.ModelProto, names: Sequence[str]) -> bytes:
    """The model, serialised with more outputs. Joined messages merge, which spares a copy."""
    known = {value.name for value in proto.graph.output}
    outputs = [onnx.ValueInfoProto(name=name) for name in names if name not in known]
    addition = onnx.ModelProto(graph=onnx.GraphProto(output=outputs))
    return bytes(proto.SerializeToString() + addition.SerializeToString())


def only_input(proto: onnx.ModelProto) -> onnx.ValueInfoProto:
    """The graph's one real input. Old exporters list the weights as inputs too."""
    weights = {tensor.name for tensor in proto.graph.initializer}
    inputs: list[onnx.ValueInfoProto] = [
        value for value in proto.graph.input if value.name not in weights
    ]
    if len(inputs) != 1:
        names = ", ".join(repr(value.name) for value in inputs[:4]) or "none"
        raise GraphError(f"takes {len(inputs)} inputs ({names}), where one picture is needed")
    return inputs[0]


def picture_input(proto: onnx.ModelProto) -> PictureInput:
    given = only_input(proto)
    name, tensor = given.name, given.type.tensor_type
    lengths = [axis.dim_value if axis.dim_value > 0 else None for axis in tensor.shape.dim]
    axes = _axes(lengths) if tensor.HasField("shape") else "nchw"
    if axes is None or tensor.elem_type not in _PICTURE_TYPES:
        kind = TensorProto.DataType.Name(tensor.elem_type).lower()
        shown = " × ".join(str(length or "any") for length in lengths) or "no shape"
        raise GraphError(
            f"takes no grey or colour picture: its input {name!r} is {shown}, of type {kind}"
        )
    of = dict(zip(axes, lengths or [None] * 4, strict=True))
    channels = (of["c"] or 3) if "c" in of else 1
    return PictureInput(name, axes, of.get("n") or 1, channels, of["h"], of["w"], tensor.elem_type)


def _axes(lengths: list[int | None]) -> str | None:
    if len(lengths) == 4:
        if lengths[1] in _COLOUR_COUNTS:
            return "nchw"
        if lengths[3] in _COLOUR_COUNTS:
            return "nhwc"
        return "nchw" if lengths[1] is None else None
    if len(lengths) == 3:
        if lengths[0] == 3:
            return "chw"
        if lengths[2] in _COLOUR_COUNTS:
            return "hwc"
        return "nhw" if lengths[0] in (None, 1) else None
    if len(lengths) == 2 and all(length is not None and length > 1 for length in lengths):
        return "hw"
    return None
