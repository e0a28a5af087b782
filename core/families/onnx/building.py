"""From an ONNX classifier in memory to a model."""

import math
import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import onnx
import onnx.inliner

from core.base.arrays import Floats
from core.families.onnx.graph import INPUT, Graph
from core.families.onnx.head import Head, head_of, logits_of, plain_head, with_mean_first
from core.families.onnx.network import OnnxNetwork
from core.families.onnx.preprocessing import Preprocessing
from core.families.onnx.rules import obstacle
from core.families.onnx.signature import GraphError, PictureInput, picture_input
from core.families.onnx.simplify import simplified
from core.families.onnx.storage import HEAD_BIASES, HEAD_WEIGHTS, Definition, ForeignGraph
from core.families.onnx.translation import Trace, is_float, trace, translate, with_outputs
from core.imaging.input_spec import InputSpec
from core.model.model import Model
from core.model.task import Task

TASK_NAME = "imported"

_TOLERANCES = {2: 2e-2, 4: 1e-3, 8: 1e-3}
"""By a number's bytes: the part of the largest logit by which our graph may miss the file's."""


def classifier_model(network: OnnxNetwork, labels: Sequence[str] | None = None) -> Model:
    """The network with the classifier that it came with. Classes are numbers without `labels`."""
    count, constants = network.class_count, network.definition.graph.constants
    classes = tuple(map(str, range(count)) if labels is None else labels)
    if len(classes) != count:
        raise GraphError(f"tells {count:,} classes apart, but there are {len(classes):,} labels")
    if repeated := [name for name, times in Counter(classes).items() if times > 1]:
        raise GraphError(f"needs a label of its own for each class, but {repeated[0]!r} repeats")
    task = Task(TASK_NAME, classes, constants[HEAD_WEIGHTS], constants[HEAD_BIASES], 1.0)
    return Model(network, (), (task,))


def build_network(proto: onnx.ModelProto, preprocessing: Preprocessing, name: str) -> OnnxNetwork:
    """One that we can look inside only if our plain graph gives the file's logits, and adds up.

    Raises `GraphError` if the graph is no picture classifier, or does not run.
    """
    proto = onnx.inliner.inline_local_functions(proto) if proto.functions else proto
    picture = picture_input(proto)
    spec = preprocessing.spec(*picture.size(preprocessing.size), picture.channels)
    image = np.random.default_rng(0).random(spec.shape, np.float32)
    values = _traced(proto, picture, preprocessing.apply(image), spec)
    translation = translate(proto, picture, values)
    output = _class_output(proto, picture, values)
    if output not in translation.names:
        raise GraphError(f"is no classifier: its output {output!r} ignores the picture")
    graph = translation.graph
    graph = simplified(graph.until(logits := logits_of(graph, translation.names[output])))
    squashed = logits != translation.names[output]
    wanted = _first_picture(values[logits if squashed else output], picture)
    if not np.isfinite(wanted).all():
        raise GraphError("gives no numbers for a picture; check its weights and preprocessing")
    probabilities = not squashed and _are_probabilities(wanted, proto)
    tolerance = max(_TOLERANCES[each.itemsize] for each in values.values() if is_float(each))
    allowed = tolerance * max(np.abs(wanted).max(), 1)

    def faithful(definition: Definition) -> OnnxNetwork | None:
        try:
            network = OnnxNetwork(definition, preprocessing, name)
            why = classifier_model(network).explain(image)
            errors = [*why.verdict.scores.values()][-len(wanted) :] - wanted
            losses = [total - (why.score - why.bias) for total in why.totals.values()]
        except (MemoryError, ImportError):
            raise
        except Exception:  # The file's own graph has run, so it can still score.
            return None
        return network if (np.abs([*errors, *losses]) <= allowed).all() else None

    stop = obstacle(graph) or ("a softmax that is spelled out" if probabilities else None)
    if stop is None and (network := faithful(_plain(graph))):
        return network
    stop = stop or "operators in a way that we could not reproduce"
    head = head_of(graph)
    linear = head.features != graph.output and is_float(values.get(head.features))
    if linear and (network := faithful(_foreign(proto, picture, graph, head, stop, False))):
        return network
    head = plain_head(logits if squashed else output, len(wanted))
    definition = _foreign(proto, picture, graph, head, stop, probabilities)
    return OnnxNetwork(definition, preprocessing, name)


def _traced(
    proto: onnx.ModelProto, picture: PictureInput, planes: Floats, spec: InputSpec
) -> Trace:
    try:
        return trace(proto, picture, planes)
    except (MemoryError, ImportError):
        raise
    except Exception as error:  # onnxruntime's errors share no base of their own.
        cause = re.sub(
            r"\[ONNXRuntimeError\] : \d+ : \w+ : |\S+\.(cc|h):\d+ .*?\) ", "", str(error)
        )
        raise GraphError(
            f"does not run in onnxruntime on a {spec.describe()} picture "
            f"({' '.join(cause.split())[:300]})"
        ) from error


def _class_output(proto: onnx.ModelProto, picture: PictureInput, values: Trace) -> str:
    """The first output that is a number for each class, rather than a label or a picture."""
    zipped = {
        node.output[0]: node.input[0] for node in proto.graph.node if node.op_type == "ZipMap"
    }
    names = [zipped.get(value.name, value.name) for value in proto.graph.output]
    shapes = {name: np.shape(values[name]) for name in names if name in values}
    lists = [
        name
        for name, shape in shapes.items()
        if isinstance(values[name], np.ndarray)
        and 0 < math.prod(shape) // picture.batch in (1, *shape)
        and (is_float(values[name]) or math.prod(shape) > picture.batch)
    ]
    if not lists:
        found = " and ".join(" × ".join(map(str, each)) or "one label" for each in shapes.values())
        raise GraphError(
            f"is no classifier: it gives {found or 'nothing'}, where a score for each class "
            "is needed"
        )
    return str(min(lists, key=lambda name: values[name].size == picture.batch))


def _first_picture(values: Floats, picture: PictureInput) -> Floats:
    return np.asarray(np.reshape(values, (picture.batch, -1))[0], np.float64)


def _are_probabilities(outputs: Floats, proto: onnx.ModelProto) -> bool:
    """Those of a quantised softmax are too coarse to add up to 1."""
    coarse = any(node.op_type == "QLinearSoftmax" for node in proto.graph.node[-3:])
    return bool(
        len(outputs) > 1 and outputs.min() >= 0 and (coarse or abs(outputs.sum() - 1) < 2e-3)
    )


def _plain(graph: Graph) -> Definition:
    graph = with_mean_first(graph)
    head = head_of(graph)
    body = graph.until(head.features)
    if not body.operations:  # The classifier reads the picture itself.
        body = body.then("Reshape", (1, head.weights.shape[1]), shape=[1, -1])
    return Definition.of(_with_head(body, head), scores_as_features=head.features == graph.output)


def _foreign(
    proto: onnx.ModelProto,
    picture: PictureInput,
    graph: Graph,
    head: Head,
    stop: str,
    probabilities: bool,
) -> Definition:
    foreign = ForeignGraph(picture, head.features, head.weights.shape[1], probabilities, stop)
    empty = _with_head(Graph((), {}, {INPUT: graph.shapes[INPUT]}), head)
    return Definition.of(empty, with_outputs(proto, [head.features]), foreign=foreign)


def _with_head(graph: Graph, head: Head) -> Graph:
    """A lone output is the logit of the second class, against 0 for the first."""
    first = int(len(head.biases) == 1)
    weights, biases = np.pad(head.weights, [(first, 0), (0, 0)]), np.pad(head.biases, (first, 0))
    return replace(graph, constants={**graph.constants, HEAD_WEIGHTS: weights, HEAD_BIASES: biases})
