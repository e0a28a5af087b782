"""A model as an ONNX file: the user's own with other numbers in its last layer, or one of ours."""

from collections import Counter
from collections.abc import Iterator
from copy import deepcopy
from typing import Any

import numpy as np
import onnx
from onnx import TensorProto, helper, numpy_helper

from core.base.arrays import Floats
from core.base.errors import PathLike, UsageError
from core.base.outputs import NETWORK, check_output, write_output
from core.base.progress import OnProgress, Progress, ignore_progress
from core.families.onnx.graph import INPUT
from core.families.onnx.metadata import KEY, Metadata, write_metadata
from core.families.onnx.network import OnnxNetwork
from core.families.onnx.passes import LEAST_PROBABILITY
from core.families.onnx.runtime import TensorWriter
from core.families.onnx.signature import PictureInput, picture_input
from core.families.onnx.storage import HEAD_BIASES, HEAD_WEIGHTS
from core.families.onnx.wiring import END, Wiring, remove_where, restore_ends
from core.model.model import Model
from core.model.task import Task

_TOLERANCE = 1e-4
"""Of the largest score."""
_CHECKING = Progress("Checking the file in onnxruntime", 0, 0)

Layer = tuple[Floats, Floats]
"""(output, feature) weights and (output,) biases."""


def export_obstacle(model: Model, task: str | None = None) -> str | None:
    """Why `export_onnx` would refuse it, if that can be told without any work."""
    if not isinstance(network := model.network, OnnxNetwork):
        return (
            f"{network.describe()} is no ONNX network, so it cannot be exported; save it as a "
            "model, or train on an imported network's features"
        )
    if layers := _own_layers(network, model.task(task)):
        old, new = layers
        changed = not all(map(np.array_equal, old, new))
        if changed and np.array_equal(old[0], np.eye(len(old[0]))):
            return (
                f"{network.name} does not end in a linear layer that can be changed, so it cannot "
                "be exported as mended; save it as a model, or import a version that does"
            )
    return None


def export_onnx(
    model: Model, path: PathLike, task: str | None = None, progress: OnProgress = ignore_progress
) -> None:
    """Write an ONNX file, once it has given the task's scores in plain onnxruntime.

    An imported file comes back as it was, but for its last layer. Any other model gives `logits`
    and `probabilities`, and its metadata hold its classes and preprocessing.
    Raises `UsageError` for a model that cannot be exported, and `SaveError`.
    """
    if obstacle := export_obstacle(model, task):
        raise UsageError(obstacle)
    check_output(path, NETWORK)
    network, chosen = model.network, model.task(task)
    assert isinstance(network, OnnxNetwork)
    progress(_CHECKING)
    layers = network.definition.structure.last_layer and _own_layers(network, chosen)
    proto = _drop_in(network, *layers, progress) if layers else _own_making(network, chosen)
    if not layers or any(entry.key == KEY for entry in proto.metadata_props):
        stated = (chosen.classes, network.preprocessing, chosen.multi_label)
        write_metadata(proto, Metadata(*stated, float(chosen.temperature)))
    progress(_CHECKING)
    # A field's last value counts, so the mark lets a later export know the file, and no reader.
    mark = onnx.ModelProto(ir_version=proto.ir_version, graph=onnx.GraphProto(name=NETWORK.mark))
    proto.graph.name = proto.graph.name
    with write_output(path, NETWORK) as file:
        file.writelines([mark.SerializeToString(), proto.SerializeToString()])


def _own_layers(network: OnnxNetwork, task: Task) -> tuple[Layer, Layer] | None:
    """The file's last layer and the task's, unless the task was trained here."""
    constants = network.definition.graph.constants
    if task.split or np.shape(constants.get(HEAD_WEIGHTS, ())) != task.weights.shape:
        return None
    old, new = (constants[HEAD_WEIGHTS], constants[HEAD_BIASES]), (task.weights, task.biases)
    if len(task.classes) == 2 and not (old[0][0].any() or old[1][0]):  # A lone output.
        return (old[0][1:], old[1][1:]), (np.diff(new[0], axis=0), np.diff(new[1]))
    return old, new


def _drop_in(network: OnnxNetwork, old: Layer, new: Layer, progress: OnProgress) -> onnx.ModelProto:
    original, names = network.definition.proto(), network.definition.structure.last_layer
    assert names
    logits, picture = names[1], picture_input(original)  # `final` may leave its colours open.
    # A file of 8 or 16 bits is itself some way from the app's scores.
    allowed = _TOLERANCE + 4 * _error(network, original, picture, logits, old)
    for edited in _edits(original, *names, old, new):
        progress(_CHECKING)
        restore_ends(final := deepcopy(edited))
        # Where importing had to adapt its ends, we can only feed and read it in that form.
        adapted = any(node.name.startswith(END) for node in edited.graph.node)
        if _error(network, edited if adapted else final, picture, logits, new) <= allowed:
            return final
    raise UsageError(
        f"{network.name} has a last layer that could not be changed to give the model's scores, so "
        "nothing was written; save it as a model, or import it without quantisation"
    )


def _edits(
    original: onnx.ModelProto, features: str | None, logits: str, old: Layer, new: Layer
) -> Iterator[onnx.ModelProto]:
    """Other numbers in the same tensors if they are plain to see, or else a correction beside."""
    for order in ("C", "F"):  # The weights may be stored transposed.
        proto = deepcopy(original)
        if all(_overwrite(proto.graph, *pair, order) for pair in zip(old, new, strict=True)):
            yield proto
    if features:
        wiring = Wiring(proto := deepcopy(original), "last_layer")
        outputs = wiring.makers[logits].output
        outputs[list(outputs).index(logits)] = old_logits = f"{logits}:original"
        change = _add_layer(wiring, features, (new[0] - old[0], new[1] - old[1]))
        change = wiring.add("Reshape", change, wiring.add("Shape", old_logits))
        if any(each.data_type == TensorProto.FLOAT16 for each in proto.graph.initializer):
            change = wiring.add("Cast", change, to=TensorProto.FLOAT16)
        wiring.add("Add", old_logits, change, output=logits)
        yield proto


def _overwrite(graph: onnx.GraphProto, old: Floats, new: Floats, order: Any) -> bool:
    """Whether a tensor that one node reads held the `old` numbers, and now holds the `new`."""
    if np.array_equal(old, new):
        return True
    readers = Counter(name for node in graph.node for name in node.input)
    tensors = {each.name: each for each in graph.initializer}
    tensors |= {n.output[0]: n.attribute[0].t for n in graph.node if n.op_type == "Constant"}
    for name in reversed(readers):
        if readers[name] == 1 and name in tensors and np.prod(tensors[name].dims) == old.size:
            tensor = tensors[name]
            values = numpy_helper.to_array(tensor) if tensor.data_type else np.zeros(0, int)
            if values.dtype.kind == "f" and np.allclose(values.ravel(), old.ravel(order)):
                changed = new.ravel(order).reshape(values.shape).astype(values.dtype)
                tensor.CopyFrom(numpy_helper.from_array(changed, tensor.name))
                return True
    return False


def _own_making(network: OnnxNetwork, task: Task) -> onnx.ModelProto:
    """The file up to its features if it names them, which keeps its input; or our plain graph."""
    definition, foreign = network.definition, network.passes.foreign
    names = definition.structure.last_layer
    features = foreign.features if foreign else names and names[0]
    if features:
        proto: onnx.ModelProto = definition.proto()
    else:
        writer = TensorWriter(definition.graph)
        features = writer.value(definition.graph.output)
        proto = writer.proto([features])
    graph = proto.graph
    _cut_after(graph, features)
    for part in (*graph.node, *graph.initializer, *graph.input):
        part.name = _outward(part.name)
    for node in graph.node:
        node.input[:], node.output[:] = (
            [*map(_outward, each)] for each in (node.input, node.output)
        )
    del proto.metadata_props[:]
    wiring, features = Wiring(proto, "last_layer"), _outward(features)
    if foreign and foreign.probabilities:
        floats = wiring.add("Cast", features, to=TensorProto.FLOAT)
        features = wiring.add("Log", wiring.add("Add", floats, LEAST_PROBABILITY))
    layer = (task.weights, task.biases)
    logits = _add_layer(wiring, features, layer, "logits")
    cooled = wiring.add("Div", logits, task.temperature)
    wiring.add("Sigmoid" if task.multi_label else "Softmax", cooled, output="probabilities")
    graph.output.extend(
        helper.make_tensor_value_info(each, TensorProto.FLOAT, [None, len(task.classes)])
        for each in ("logits", "probabilities")
    )
    if not _error(network, proto, picture_input(proto), logits, layer) <= _TOLERANCE:
        raise UsageError(
            f"{network.name} gave other scores once exported, so nothing was written; "
            "import its file again, and train on that"
        )
    return proto


def _outward(name: str) -> str:
    """Clear of the new outputs' names, and of those that importing the file would use itself."""
    taken = name.startswith("hmax:") or name in ("logits", "probabilities")
    return "picture" if name == INPUT else f"body/{name}" if taken else name


def _cut_after(graph: onnx.GraphProto, tensor: str) -> None:
    """Take out all that is computed from it, and the weights that only this read."""
    later, read = {tensor}, set[str]()
    for node in list(graph.node):
        if later.intersection(node.input):
            later.update(node.output)
            read.update(node.input)
            graph.node.remove(node)
    read -= {tensor, *(name for node in graph.node for name in node.input)}
    for parts in (graph.initializer, graph.input):
        remove_where(parts, lambda part: part.name in read)
    del graph.output[:], graph.value_info[:]


def _add_layer(wiring: Wiring, features: str, layer: Layer, output: str = "") -> str:
    """In forms that every opset from 7 on has."""
    weights, biases = (np.asarray(each, np.float32) for each in layer)
    floats = wiring.add("Cast", features, to=TensorProto.FLOAT)
    rows = wiring.add("Reshape", floats, np.array([-1, weights.shape[1]], np.int64))
    return wiring.add("Gemm", rows, weights, biases, output=output, transB=1)


def _error(
    network: OnnxNetwork, proto: onnx.ModelProto, picture: PictureInput, logits: str, layer: Layer
) -> float:
    """The most by which the file misses the layer's scores, as a share of the largest, or of 1."""
    read, rng, errors = picture.reader(proto, logits), np.random.default_rng(0), []
    for block in (1, 4, 32):  # Noise, from fine to coarse.
        rows, columns = (np.arange(side) // block for side in network.input.shape[:2])
        image = (rng.integers(0, 256, network.input.shape)[rows][:, columns] / 255).astype("f4")
        wanted = layer[0] @ network.features(image) + layer[1]
        found = read(network.preprocessing.apply(image))
        errors.append(np.abs(found - wanted).max() / max(np.abs(wanted).max(), 1))
    return float(np.max(errors))
