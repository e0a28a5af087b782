"""Which of a graph's tensors users are shown as layers, and where their nodes lie."""

import math
from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from core.base.geometry import Grid, GridAxis
from core.base.text import counted
from core.families.onnx.graph import INPUT, MEANS, MOVES, POOLS, WEIGHTED, Graph, Operation
from core.families.onnx.rules import children_of, signal_path
from core.model.network import PIXELS, LayerInfo

FEATURES = "features"

_MOST_STAGES = 4
_MAP_AXES = (2, 3)


class ShownLayer(NamedTuple):
    info: LayerInfo
    tensor: str
    operations: Sequence[Operation]
    """The signal path from the layer beneath."""


class _PictureAxes(NamedTuple):
    """Which of a tensor's axes are the picture's rows and columns, and where they lie."""

    axes: tuple[int, ...]
    sides: tuple[GridAxis, ...]


def shown_layers(graph: Graph) -> list[ShownLayer]:
    """From the features down: the last map of each of the smallest sizes, then the pixels."""
    path, (_, _, height, width) = signal_path(graph), graph.shapes[INPUT]
    grids = _grids(graph, path)
    last_of_size = {graph.shapes[name][2:]: name for name in _cuts(graph) if name in grids}
    stages = [name for name in last_of_size.values() if not _is_picture(graph, name)]
    ends = {each.output: number + 1 for number, each in enumerate(path)}
    tensors = [*sorted(stages, key=ends.__getitem__)[-_MOST_STAGES:], graph.output]
    layers = [ShownLayer(_pixels(height, width), INPUT, ())]
    for number, tensor in enumerate(tensors, 1):
        operations = path[ends.get(layers[-1].tensor, 0) : ends[tensor]]
        kinds = {each.kind for each in operations} - MOVES
        if tensor == graph.output:
            info = _features(graph, Grid.whole(height, width))
        else:
            info = _stage(number, len(tensors) - 1, graph.shapes[tensor][1:], grids[tensor])
        maximum = kinds in ({"MaxPool"}, {"ReduceMax"})
        layers.append(ShownLayer(replace(info, takes_maximum=maximum), tensor, operations))
    return layers[::-1]


def _cuts(graph: Graph) -> list[str]:
    """The tensors through which every path runs, but for the output."""
    open_ends, cuts = {graph.output}, []
    for operation in reversed(graph.operations):
        if open_ends == {operation.output}:
            cuts.append(operation.output)
        open_ends = (open_ends - {operation.output}) | set(graph.computed(operation))
    return cuts[:0:-1]


def _is_picture(graph: Graph, tensor: str) -> bool:
    """Whether it is still the input, but for scaling and padding within the graph."""
    return not any(each.kind in WEIGHTED | POOLS for each in graph.until(tensor).operations)


def _pixels(height: int, width: int) -> LayerInfo:
    return LayerInfo(
        PIXELS,
        "Pixels",
        ("row", "column"),
        (height, width),
        Grid.of_pixels(height, width),
        "Pixels: colour and place come from the last stage; the fine detail just follows edges.",
        "The brightness of the pixels that the network reads.",
        "One pixel of the network's input, with its colours together.",
    )


def _features(graph: Graph, grid: Grid) -> LayerInfo:
    pooled = graph.behind(graph.output, MEANS | {"ReduceMax", "Reshape"})
    by_channel = any(each.kind != "Reshape" for each in pooled)
    what = "A channel of the last stage, over the whole picture" if by_channel else "A feature"
    return LayerInfo(
        FEATURES,
        "Features",
        ("channel" if by_channel else "feature",),
        (math.prod(graph.shapes[graph.output]),),
        grid,
        node_hint=f"{what}; the classifier weighs it.",
    )


def _stage(number: int, count: int, shape: tuple[int, ...], grid: Grid) -> LayerInfo:
    title, size = f"Stage {number}", f"{counted(shape[0], 'channel')}, {shape[2]}×{shape[1]}"
    if number == count:
        meaning = "where the network found what it decided on"
    elif number == 1:
        meaning = "the edges and textures behind it; strides may chequer it"
    else:
        meaning = f"the parts that made up stage {number + 1}; strides may chequer it"
    return LayerInfo(
        f"stage{number}",
        title,
        ("channel", "row", "column"),
        shape,
        grid,
        f"{title} ({size}): {meaning}.",
        f"{title} responses: the strongest channel at each place, for whichever class.",
        f"One learned pattern of stage {number} at one place.",
    )


def _grids(graph: Graph, path: Sequence[Operation]) -> dict[str, Grid]:
    """Of the tensors that are (1, channel, row, column) maps of the picture."""
    pixels = Grid.of_pixels(*graph.shapes[INPUT][2:])
    places = {INPUT: _PictureAxes(_MAP_AXES, (pixels.rows, pixels.columns))}
    for operation in path:
        found = [
            _carried(graph, operation, child, places[child]) if child in places else None
            for child in children_of(graph, operation)
        ]
        if place := _joined(found):
            places[operation.output] = place
    return {
        name: Grid(*place.sides)
        for name, place in places.items()
        if place.axes == _MAP_AXES
        and len(shape := graph.shapes[name]) == 4
        and shape[0] == 1
        and math.prod(shape[2:]) > 1
    }


def _carried(
    graph: Graph, operation: Operation, child: str, place: _PictureAxes
) -> _PictureAxes | None:
    """Where the operation puts this child's places; None if it mixes them up."""
    before, after = graph.shapes[child], graph.shapes[operation.output]
    kind, attributes, axes = operation.kind, operation.attributes, place.axes
    if kind == "Transpose":
        return place._replace(axes=tuple(attributes["perm"].index(axis) for axis in axes))
    if kind == "Reshape" or len(before) != len(after):
        # An axis survives if one of the same length has as many numbers before it.
        found = {(math.prod(after[:axis]), length): axis for axis, length in enumerate(after)}
        kept = tuple(found.get((math.prod(before[:axis]), before[axis]), -1) for axis in axes)
        return None if -1 in kept else place._replace(axes=kept)
    if kind in {"Conv", *POOLS} and axes != _MAP_AXES:
        return None
    if kind == "Linear" and len(before) - 1 in axes:
        return None
    sides = [
        _side_above(operation, axis, side, after[axis])
        for axis, side in zip(axes, place.sides, strict=True)
    ]
    return _PictureAxes(axes, (sides[0], sides[1])) if sides[0] and sides[1] else None


def _side_above(operation: Operation, axis: int, side: GridAxis, count: int) -> GridAxis | None:
    attributes = operation.attributes
    stride, first, half = 1.0, 0.0, 0.0
    if operation.kind in {"Conv", *POOLS}:
        size, stride, dilation, pad = (
            attributes[name][axis - 2] for name in ("kernel_shape", "strides", "dilations", "pads")
        )
        half = (size - 1) * dilation / 2
        first = half - pad
    elif operation.kind == "Pad":
        first = -attributes["pads"][axis]
    elif operation.kind == "Gather" and attributes["axis"] == axis:
        # A slice is regular throughout, and mirrored padding in its middle.
        indices, middle = attributes["indices"], (count - 1) // 2
        stride = indices[middle + 1] - indices[middle] if count > 1 else 1
        first = indices[middle] - middle * stride
        if stride < 1:
            return None
    elif operation.kind in MEANS | {"ReduceMax"} and axis in attributes["axes"]:
        first = half = (side.count - 1) / 2
    elif count != side.count:  # A single node that is broadcast, or maps laid side by side.
        stride = side.length / count
        whole = GridAxis(side.length, count, stride, side.length, (stride - 1) / 2)
        return whole if side.count == 1 else None
    reach, offset = side.reach + half * side.stride, side.offset + first * side.stride
    return GridAxis(side.length, count, side.stride * stride, reach, offset)


def _joined(places: Sequence[_PictureAxes | None]) -> _PictureAxes | None:
    """Where branches meet, a node sees all that any of them does."""
    known = [place for place in places if place]
    if len(known) < len(places) or len({place.axes for place in known}) != 1:
        return None
    sides = []
    for branches in zip(*(place.sides for place in known), strict=True):
        main = min(branches, key=lambda side: side.reach >= side.length)
        last = main.count - 1
        apart = [
            max(abs(side.centre(node) - main.centre(node)) for node in (0, last))
            for side in branches
        ]
        reach = np.add(apart, [side.reach for side in branches]).max()
        sides.append(replace(main, reach=float(reach)))
    return _PictureAxes(known[0].axes, tuple(sides))
