"""From an ONNX classifier in memory to a model."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import onnx

from core.families.onnx.graph import INPUT, Graph
from core.families.onnx.head import Head, head_of, plain_head, with_heads_joined, with_mean_first
from core.families.onnx.network import OnnxNetwork
from core.families.onnx.preprocessing import Preprocessing
from core.families.onnx.signals import Signals
from core.families.onnx.signature import GraphError, picture_input
from core.families.onnx.simplify import simplified
from core.families.onnx.storage import HEAD_BIASES, HEAD_WEIGHTS, Definition, ForeignGraph
from core.families.onnx.tracing import TrialPictures
from core.families.onnx.translation import Translation
from core.model.model import Model
from core.model.task import Task

TASK_NAME = "imported"


def classifier_model(
    network: OnnxNetwork,
    labels: Sequence[str] | None = None,
    multi_label: bool = False,
    temperature: float = 1.0,
) -> Model:
    """The network with the classifier that it came with. Classes are numbers without `labels`."""
    count, constants = network.class_count, network.definition.graph.constants
    classes = tuple(map(str, range(count)) if labels is None else labels)
    if len(classes) != count:
        raise GraphError(f"tells {count:,} classes apart, but there are {len(classes):,} labels")
    if repeated := [name for name, times in Counter(classes).items() if times > 1]:
        raise GraphError(f"needs a label of its own for each class, but {repeated[0]!r} repeats")
    weights, biases = constants[HEAD_WEIGHTS], constants[HEAD_BIASES]
    task = Task(TASK_NAME, classes, weights, biases, temperature, multi_label=multi_label)
    return Model(network, (), (task,))


def build_network(proto: onnx.ModelProto, preprocessing: Preprocessing, name: str) -> OnnxNetwork:
    """Of a graph that runs, and whose output holds logits. Unless it passes its trial, the network
    can only score, by the file's own graph.
    """
    picture, logits = picture_input(proto), proto.graph.output[0].name
    found = Translation(proto, picture, preprocessing)
    if logits not in found.names:
        raise GraphError(f"is no classifier: its output {logits!r} ignores the picture")
    graph = simplified(found.graph.until(found.names[logits]))
    shape, head = graph.shapes[INPUT], head_of(graph)
    trial = TrialPictures(preprocessing, shape, picture.reader(proto, logits), found.rounds)
    read = found.sources.get(head.name)

    def made(body: Graph, head: Head, stop: str = "") -> OnnxNetwork:
        features = read if head.name else None
        foreign = ForeignGraph(picture, features or logits, head.weights.shape[1], False, stop)
        definition = Definition.of(
            _with_head(body, head),
            proto,
            foreign=foreign if stop or found.quantised else None,
            scores_as_features=not (head.name or stop or found.quantised),
            last_layer=(features, logits),
        )
        return OnnxNetwork(definition, preprocessing, name)

    if not (stop := Signals(graph).obstacle):
        traced = graph if found.quantised else with_heads_joined(with_mean_first(graph))
        last = head_of(traced)
        network = made(_body(traced, last), last)
        if not (stop := trial.obstacle(network.passes)):
            return network
    empty = Graph((), {}, {INPUT: shape})
    network = made(empty, head, stop)
    if trial.agrees(network.passes):
        return network
    return made(empty, plain_head(logits, trial.wanted.shape[1]), stop)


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
