"""Rewrites that leave a graph's result alone, and make its nodes the ones that users think of."""

from dataclasses import replace

import numpy as np

from core.base.arrays import Floats
from core.families.onnx.graph import TYPES, Graph, Operation
from core.families.onnx.operators import ELEMENTWISE, POOLS, WEIGHTED
from core.families.onnx.signals import Signals

_NEGLIGIBLE = 1e-25
"""Weight decay leaves weights so small that their products are denormal, and very slow."""


def simplified(graph: Graph) -> Graph:
    for rewrite in (_sink_transposes, _merge_padding, _fold_scaling, _flush_weights):
        graph = rewrite(graph).until(graph.output)
    return graph


def _sink_transposes(graph: Graph) -> Graph:
    """Move transposes down past elementwise work, where those of colours-last graphs cancel."""
    constants, shapes = dict(graph.constants), dict(graph.shapes)
    operations: list[Operation] = []
    turned: dict[str, tuple[str, list[int]]] = {}
    same: dict[str, str] = {}
    for original in graph.operations:
        step = replace(original, inputs=tuple(same.get(name, name) for name in original.inputs))
        sources = [turned.get(name) for name in graph.computed(step)]
        orders = {tuple(each[1]) if each else None for each in sources}
        plain = TYPES not in step.attributes
        if plain and step.kind == "Transpose":
            source, order = sources[0] or (step.inputs[0], sorted(step.attributes["perm"]))
            order = [order[axis] for axis in step.attributes["perm"]]
        elif plain and step.kind in ELEMENTWISE and sources[0] and len(orders) == 1:
            source, order = f"{step.output}:unturned", sources[0][1]
            back = np.argsort(order)
            for name in set(step.inputs) & set(constants):
                constants[name] = np.array(constants[name], ndmin=len(order)).transpose(back).copy()
            inputs = tuple(turned[name][0] if name in turned else name for name in step.inputs)
            operations.append(replace(step, inputs=inputs, output=source))
            shapes[source] = tuple(shapes[step.output][axis] for axis in back)
        else:
            operations.append(step)
            continue
        if order == sorted(order):
            same[step.output] = source
        else:
            turned[step.output] = source, order
        operations.append(Operation("Transpose", (source,), step.output, {"perm": order}))
    return Graph(tuple(operations), constants, shapes)


def _merge_padding(graph: Graph) -> Graph:
    """Make a separate Pad part of the window that reads it, where it gets no share."""
    nonnegative = Signals(graph).rectified

    def merged(step: Operation) -> Operation:
        pad, window = graph.makers.get(step.inputs[0]), step.attributes
        if step.kind not in {"Conv", *POOLS} or pad is None or pad.kind != "Pad":
            return step
        if TYPES in window or TYPES in pad.attributes:
            return step
        added = np.reshape(pad.attributes["pads"], (2, 4))
        pads = added[:, 2:].ravel() + window["pads"]
        changes = {"pads": pads.tolist()}
        possible = not added[:, :2].any()
        if step.kind in POOLS:
            possible &= not window.get("ceil_mode") and (pads < window["kernel_shape"] * 2).all()
        if step.kind == "MaxPool":
            possible &= pad.inputs[0] in nonnegative
        if step.kind == "AveragePool":
            possible &= bool(window.get("count_include_pad")) or not any(window["pads"])
            changes["count_include_pad"] = 1
        inputs = (pad.inputs[0], *step.inputs[1:])
        return replace(step, inputs=inputs, attributes=window | changes) if possible else step

    return replace(graph, operations=tuple(map(merged, graph.operations)))


def _fold_scaling(graph: Graph) -> Graph:
    """Fold each channel's factor or shift into the weights before it: batch norms, lone biases."""
    constants = dict(graph.constants)
    made: dict[str, Operation] = {}
    for step in graph.operations:
        before = made.get(step.inputs[0]) if step.inputs else None
        if before and _has_weights(before) and len(graph.readers[before.output]) == 1:
            values = _channel_values(graph, before, step)
            if values is not None:
                _, weights, bias = before.inputs
                if step.kind == "Mul":
                    along = values.reshape(-1, *[1] * (constants[weights].ndim - 1))
                    constants[weights] = constants[weights] * along
                combine = np.multiply if step.kind == "Mul" else np.add
                constants[bias] = combine(constants[bias], values)
                made[step.output] = replace(made.pop(before.output), output=step.output)
                continue
        made[step.output] = step
    return Graph(tuple(made.values()), constants, graph.shapes)


def _channel_values(graph: Graph, weighted: Operation, step: Operation) -> Floats | None:
    """What `step` adds to each channel or multiplies it by, if that is all it does."""
    shape = graph.shapes[weighted.output]
    if step.kind not in ("Add", "Mul") or step.inputs[1] not in graph.constants:
        return None
    values = np.array(graph.constants[step.inputs[1]], ndmin=len(shape))
    channels = values.shape[1 if weighted.kind == "Conv" else -1]
    by_channel = graph.shapes[step.output] == shape and values.size == channels
    return values.ravel() if by_channel else None


def _flush_weights(graph: Graph) -> Graph:
    constants = dict(graph.constants)
    for name in (step.inputs[1] for step in graph.operations if _has_weights(step)):
        if (tiny := np.abs(constants[name]) < _NEGLIGIBLE).any():
            constants[name] = np.where(tiny, np.float32(0), constants[name])
    return replace(graph, constants=constants)


def _has_weights(step: Operation) -> bool:
    return step.kind in WEIGHTED and TYPES not in step.attributes
