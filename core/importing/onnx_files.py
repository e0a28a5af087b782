"""Reading an .onnx file whole, or saying why it cannot be, and the limits on a network's size."""

import math
from collections.abc import Iterator
from pathlib import Path

import onnx
from google.protobuf.message import DecodeError, Message

from core.base.errors import os_cause
from core.base.files import open_ordinary
from core.base.suffixes import MODEL_SUFFIX
from core.data.hub import MOST_BYTES, refuse_lfs_pointer
from core.families.onnx.signature import GraphError, picture_input
from core.importing.presets import MOST_SIDE
from core.importing.suffixes import PYTORCH_SUFFIXES, TENSORFLOW_SUFFIXES

MOST_WORKING_BYTES = 2_000_000_000
"""Of the tensors of one pass, all of which an explanation keeps."""

_FROM_PYTORCH = (
    "is a PyTorch checkpoint, which is never opened here because it can run code. Load your model "
    'in Python and call torch.onnx.export(model.eval(), torch.zeros(1, 3, 224, 224), "net.onnx"), '
    "or pass the module to core.import_network"
)
_FROM_TENSORFLOW = "is a TensorFlow or Keras file; convert it to ONNX with tf2onnx"
_BY_SUFFIX = {
    **dict.fromkeys(PYTORCH_SUFFIXES, _FROM_PYTORCH),
    **dict.fromkeys(TENSORFLOW_SUFFIXES, _FROM_TENSORFLOW),
    ".safetensors": "holds only weights; choose its folder, with config.json in it",
    MODEL_SUFFIX: "is a model already, and needs no importing; open it as it is",
}

_ONNX_START = b"\x08"  # Every exporter writes the format's version first.
_SHAPE_NUMBERS = 64
_NUMBER_FIELDS = ("float_data", "int32_data", "int64_data", "double_data", "uint64_data")


def read_onnx(path: Path) -> onnx.ModelProto:
    """The graph with all its weights, those of a second file included."""
    try:
        refuse_lfs_pointer(path)
        _check_bytes(size := path.stat().st_size)
        with open_ordinary(path) as file:
            data = file.read(size)
    except OSError as error:
        raise GraphError(f"could not be read: {os_cause(error)}") from error
    try:
        proto = onnx.load_model_from_string(data)
    except DecodeError as error:
        raise GraphError(_why_unreadable(path, data)) from error
    if not (proto.graph.output and proto.opset_import):
        raise GraphError(_why_unreadable(path, data))
    for tensor in _tensors(proto):
        if tensor.data_location == onnx.TensorProto.EXTERNAL:
            size += _load_weights(tensor, path, size)
        elif math.prod(tensor.dims) and not _holds_numbers(tensor):
            raise GraphError(f"is missing weights: {tensor.name!r} is empty; export it again")
    return proto


def check_limits(proto: onnx.ModelProto, size: tuple[int, int] | None) -> None:
    """Refuse a network that would exhaust the memory at this size, without running it."""
    picture = picture_input(proto)
    height, width = size = picture.size(size)
    if max(size) > MOST_SIDE:
        raise GraphError(f"takes {width}×{height} pixels; the limit is {MOST_SIDE:,} a side")
    outline = _without_weights(proto)
    lengths = {"n": picture.batch, "c": picture.channels, "h": height, "w": width}
    shape = [lengths[axis] for axis in picture.axes]
    given = onnx.helper.make_tensor_value_info(picture.name, picture.element_type, shape)
    outline.graph.input.append(given)
    try:
        tensors = onnx.shape_inference.infer_shapes(outline, data_prop=True).graph.value_info
    except (onnx.shape_inference.InferenceError, onnx.checker.ValidationError):
        return  # What is wrong with such a graph, onnxruntime says better.
    shapes = (tensor.type.tensor_type.shape.dim for tensor in (given, *tensors))
    needed = 4 * sum(math.prod(max(axis.dim_value, 1) for axis in shape) for shape in shapes)
    if needed > MOST_WORKING_BYTES:
        raise GraphError(
            f"needs {needed / 1e9:,.1f} GB of memory for a picture of {width}×{height}; the limit "
            f"is {MOST_WORKING_BYTES / 1e9:g} GB. Use a smaller input, or a smaller network"
        )


def _check_bytes(size: int) -> None:
    if size > MOST_BYTES:
        raise GraphError(f"has over {size // 10**6:,} MB; the limit is {MOST_BYTES // 10**6:,} MB")


def _why_unreadable(path: Path, data: bytes) -> str:
    head = data[:512]
    if not data:
        return "is empty; copy or download it again"
    if head.startswith(b"\x80\x02\x8a\x0a") or (head.startswith(b"PK") and b"data.pkl" in head):
        return _FROM_PYTORCH
    if head.startswith(_ONNX_START):
        return "is cut off or damaged; copy or download it again"
    if head.lstrip().lower().startswith((b"<!doctype html", b"<html")):
        return "is a web page; download the file that the page offers"
    return _BY_SUFFIX.get(path.suffix.lower(), "is not an ONNX file")


def _tensors(message: Message) -> Iterator[onnx.TensorProto]:
    """Weights may also lie in attributes, subgraphs and functions."""
    if isinstance(message, onnx.TensorProto):
        yield message
        return
    for field, value in message.ListFields():
        if field.message_type is not None and not isinstance(message, onnx.ValueInfoProto):
            for part in [value] if isinstance(value, Message) else value:
                yield from _tensors(part)


def _holds_numbers(tensor: onnx.TensorProto) -> bool:
    lists = (getattr(tensor, field) for field in (*_NUMBER_FIELDS, "string_data"))
    return tensor.HasField("raw_data") or any(map(len, lists))


def _load_weights(tensor: onnx.TensorProto, path: Path, size_so_far: int) -> int:
    """Bring one tensor in from its second file, and return its length."""
    entries = {entry.key: entry.value for entry in tensor.external_data}
    name = entries.get("location", "")
    try:
        second = (path.parent / name).resolve()
        # In a hub's cache, both files are links into one other folder.
        if not any(map(second.is_relative_to, (path.parent.resolve(), path.resolve().parent))):
            raise GraphError(
                f"keeps its weights outside its own folder, at {name!r}, which is not read; "
                "export it with the weights inside it or beside it"
            )
        refuse_lfs_pointer(second)
        offset, available = int(entries.get("offset", 0)), second.stat().st_size
        length = int(entries.get("length", available - offset))
        if not 0 <= offset <= offset + length <= available:
            raise GraphError(f"keeps its weights in {name!r}, which is cut off; copy it again")
        _check_bytes(size_so_far + length)
        with open_ordinary(second) as file:
            file.seek(offset)
            tensor.raw_data = file.read(length)
    except FileNotFoundError as error:
        raise GraphError(f"is missing its weights: put {name!r} beside it") from error
    except GraphError:
        raise
    except (OSError, ValueError, RuntimeError) as error:
        cause = os_cause(error) if isinstance(error, OSError) else error
        raise GraphError(f"keeps its weights in {name!r}, which cannot be read: {cause}") from error
    tensor.ClearField("data_location")
    tensor.ClearField("external_data")
    return length


def _without_weights(proto: onnx.ModelProto) -> onnx.ModelProto:
    """Shape inference copies its graph twice over, and needs only the weights' shapes."""
    outline = onnx.ModelProto(
        ir_version=onnx.IR_VERSION, opset_import=proto.opset_import, functions=proto.functions
    )
    outline.graph.node.extend(proto.graph.node)
    for tensor in proto.graph.initializer:
        if math.prod(tensor.dims) <= _SHAPE_NUMBERS:
            outline.graph.initializer.append(tensor)
        else:
            shaped = onnx.helper.make_tensor_value_info(tensor.name, tensor.data_type, tensor.dims)
            outline.graph.input.append(shaped)
    return outline
