"""The user's own ONNX file, kept without a second copy of the weights that our graph has too."""

from collections import defaultdict
from collections.abc import Mapping

import numpy as np
import onnx

from core.base.arrays import Floats

_SAME, _TRANSPOSED = "hmax:constant", "hmax:transposed"
_SMALL_BYTES = 1024


def hollowed(proto: onnx.ModelProto, constants: Mapping[str, Floats]) -> bytes:
    """The file, in which weights that are among the `constants` merely name them."""
    by_size = defaultdict(list)
    for name, values in constants.items():
        by_size[values.nbytes].append(name)
    hollow = onnx.ModelProto()
    hollow.CopyFrom(proto)
    for tensor in hollow.graph.initializer:
        if tensor.data_type != onnx.TensorProto.FLOAT or len(raw := tensor.raw_data) < _SMALL_BYTES:
            continue
        own = np.frombuffer(raw, "<u4")  # Bit for bit, as −0 would pass for 0.
        for name, way in ((n, way) for n in by_size[len(raw)] for way in (_SAME, _TRANSPOSED)):
            values = _read(constants[name], way).view(np.uint32)
            if values.flat[0] == own[0] and np.array_equal(values, own.reshape(values.shape)):
                tensor.ClearField("raw_data")
                tensor.external_data.add(key=way, value=name)
                break
    return bytes(hollow.SerializeToString())


def filled(file: bytes, constants: Mapping[str, Floats]) -> onnx.ModelProto:
    """The inverse of `hollowed`."""
    proto: onnx.ModelProto = onnx.ModelProto.FromString(file)
    for tensor in proto.graph.initializer:
        if tensor.external_data and tensor.external_data[-1].key in (_SAME, _TRANSPOSED):
            entry = tensor.external_data.pop()
            tensor.raw_data = _read(constants[entry.value], entry.key).astype("<f4").tobytes()
    return proto


def _read(values: Floats, way: str) -> Floats:
    return values.T if way == _TRANSPOSED else values
