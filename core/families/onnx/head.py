"""A graph's classifier: the features that its logits weigh."""

from typing import NamedTuple

import numpy as np

from core.base.arrays import Floats
from core.families.onnx.graph import TYPES, Graph, Operation
from core.families.onnx.operators import ACTIVATIONS, MEANS, WEIGHTED
from core.families.onnx.signature import GraphError

_RESHAPING = {"Reshape", "Transpose"}
_MOST_PLAIN_CLASSES = 5000
"""Without a linear layer, the classifier's weights are a square matrix of this side."""


class Head(NamedTuple):
    """The logits are `weights @ features + biases`."""

    features: str
    weights: Floats
    biases: Floats
    name: str = ""
    """Of those weights in the graph."""


def head_of(graph: Graph) -> Head:
    """The last linear layer of a graph that ends in logits; failing that, the logits themselves."""
    last = graph.makers.get(graph.source(graph.output, _RESHAPING))
    if last is None or not _is_linear_layer(graph, last):
        return plain_head(graph.output, graph.size(graph.output))
    features, weights, biases = last.inputs
    matrix = graph.constants[weights]
    return Head(features, matrix.reshape(len(matrix), -1), graph.constants[biases], weights)


def plain_head(logits: str, count: int) -> Head:
    if count > _MOST_PLAIN_CLASSES:
        raise GraphError(
            f"has {count:,} outputs and no last linear layer; the limit for such a network is "
            f"{_MOST_PLAIN_CLASSES:,} classes"
        )
    return Head(logits, np.eye(count, dtype=np.float32), np.zeros(count, np.float32))


def _is_linear_layer(graph: Graph, operation: Operation) -> bool:
    """Whether each output weighs all of the input once, as a convolution may too."""
    attributes = operation.attributes
    if operation.kind not in WEIGHTED or TYPES in attributes or any(attributes.get("pads", ())):
        return False
    child, weights, _ = operation.inputs
    return bool(graph.constants[weights][0].size == graph.size(child))


def classifying_convolution(graph: Graph) -> Operation | None:
    """The convolution that makes a map for each class, where the output is those maps' means."""
    pooling = graph.behind(graph.output, MEANS | _RESHAPING)
    if not any(each.kind in MEANS for each in pooling):
        return None
    maker = graph.makers.get(graph.source(pooling[-1].inputs[0], ACTIVATIONS))
    return maker if maker and maker.kind == "Conv" else None


def mean_of_input(graph: Graph, convolution: Operation) -> Graph:
    """The graph whose output is the mean, over places, of what the convolution reads."""
    tensor = convolution.inputs[0]
    return graph.until(tensor).then("ReduceMean", (*graph.shapes[tensor][:2], 1, 1), axes=[2, 3])


def with_mean_first(graph: Graph) -> Graph:
    """A mean straight after a 1×1 convolution is a linear layer on a mean, bias and all."""
    convolution = classifying_convolution(graph)
    if convolution is None:
        return graph
    window, after = convolution.attributes, graph.readers[convolution.output][0]
    pointwise = window["kernel_shape"] == window["strides"] == [1, 1] and not any(window["pads"])
    if not pointwise or after.kind != "ReduceMean" or after.attributes["axes"] != [2, 3]:
        return graph
    pooled = mean_of_input(graph, convolution)
    last = Operation("Conv", (pooled.output, *convolution.inputs[1:]), graph.output, window)
    shapes = {**pooled.shapes, last.output: graph.shapes[after.output]}
    return Graph((*pooled.operations, last), graph.constants, shapes)


def with_heads_joined(graph: Graph) -> Graph:
    """The mean or sum of two linear layers, as in a distilled DeiT, is one on both their inputs."""
    total, factor, last = graph.output, np.ones(1, np.float32), graph.makers.get(graph.output)
    if last and last.kind == "Mul" and last.inputs[1] in graph.constants:
        total, factor = last.inputs[0], graph.constants[last.inputs[1]]
    adding = graph.makers.get(total)
    heads = map(graph.makers.get, adding.inputs if adding and adding.kind == "Add" else ())
    linear = [each for each in heads if each and each.kind == "Linear"]
    single_rows = all(graph.shapes[each.output][:-1] == (1,) for each in linear)
    if len(linear) != 2 or factor.size > 1 or not single_rows:
        return graph
    reads, weights, biases = zip(*(each.inputs for each in linear), strict=True)
    joined = "hmax:joined", "hmax:joined:weights", "hmax:joined:biases"
    constants = {
        joined[1]: np.hstack([graph.constants[name] for name in weights]) * factor.item(),
        joined[2]: np.sum([graph.constants[name] for name in biases], axis=0) * factor.item(),
    }
    steps = (
        Operation("Concat", reads, joined[0], {"axis": 1}),
        Operation("Linear", joined, graph.output),
    )
    shapes = {**graph.shapes, joined[0]: (1, constants[joined[1]].shape[1])}
    whole = Graph((*graph.operations[:-1], *steps), {**graph.constants, **constants}, shapes)
    return whole.until(graph.output)
