"""From an ONNX classifier in memory to a model."""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial

import numpy as np
import onnx

from core.base.arrays import Floats
from core.base.onnx_sessions import GraphSession
from core.families.onnx.graph import INPUT, Graph
from core.families.onnx.head import Head, head_of, plain_head, with_heads_joined, with_mean_first
from core.families.onnx.network import OnnxNetwork
from core.families.onnx.preprocessing import Preprocessing
from core.families.onnx.signature import GraphError, PictureInput, picture_input
from core.families.onnx.simplify import simplified
from core.families.onnx.storage import HEAD_BIASES, HEAD_WEIGHTS, Definition, ForeignGraph
from core.families.onnx.tracing import TrialPictures, operator_obstacle
from core.families.onnx.translation import translate
from core.model.model import Model
from core.model.task import Task

TASK_NAME = "imported"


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
    """Of a graph that runs, and whose output holds logits. Unless it passes its trial, the network
    can only score, by the file's own graph.
    """
    picture, make = picture_input(proto), partial(OnnxNetwork, name=name)
    spec = preprocessing.spec(*picture.size(preprocessing.size), picture.channels)
    noise = np.random.default_rng(0).random(spec.shape, np.float32)
    found, logits = (
        translate(proto, picture, preprocessing.apply(noise)),
        proto.graph.output[0].name,
    )
    if logits not in found.names:
        raise GraphError(f"is no classifier: its output {logits!r} ignores the picture")
    graph = simplified(found.graph.until(found.names[logits]))
    trial = TrialPictures(preprocessing, spec.shape, _answering(proto, picture), found.rounds)
    head = head_of(graph)
    read = found.sources.get(head.name)

    def defined(body: Graph, head: Head, stop: str = "") -> Definition:
        features = read if head.name else None
        foreign = ForeignGraph(picture, features or logits, head.weights.shape[1], False, stop)
        return Definition.of(
            _with_head(body, head),
            proto,
            foreign=foreign if stop or found.quantised else None,
            scores_as_features=not (head.name or stop or found.quantised),
            last_layer=(features, logits),
        )

    if not (stop := operator_obstacle(graph)):
        last = head_of(
            traced := graph if found.quantised else with_heads_joined(with_mean_first(graph))
        )
        definition = defined(_body(traced, last), last)
        if not (stop := trial.obstacle(definition, make)):
            return make(definition, preprocessing)
    empty = Graph((), {}, {INPUT: graph.shapes[INPUT]})
    if not trial.agrees(definition := defined(empty, head, stop)):
        definition = defined(empty, plain_head(logits, trial.wanted.shape[1]), stop)
    return make(definition, preprocessing)


def _answering(proto: onnx.ModelProto, picture: PictureInput) -> Callable[[Floats], Floats]:
    """The file's logits, as onnxruntime gives them to its owner."""
    session = GraphSession(proto.SerializeToString())

    def answer(planes: Floats) -> Floats:
        values = session.run((), {picture.name: picture.arranged(planes)})[0]
        if not np.isfinite(values).all():
            raise GraphError("gives no numbers for a picture; check its weights and preprocessing")
        return np.asarray(np.reshape(values, (picture.batch, -1))[0], np.float64)

    return answer


def _body(graph: Graph, head: Head) -> Graph:
    body = graph.until(head.features)
    if not body.operations:  # The classifier reads the picture itself.
        return body.then("Reshape", (1, head.weights.shape[1]), shape=[1, -1])
    return body


def _with_head(graph: Graph, head: Head) -> Graph:
    """A lone output is the logit of the second class, against 0 for the first."""
    first = int(len(head.biases) == 1)
    weights, biases = np.pad(head.weights, [(first, 0), (0, 0)]), np.pad(head.biases, (first, 0))
    return replace(graph, constants={**graph.constants, HEAD_WEIGHTS: weights, HEAD_BIASES: biases})
