"""Which of a graph's tensors users are shown as layers, and which of them is the anchor."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from core.base.arrays import Floats
from core.base.geometry import Grid
from core.base.text import counted
from core.families.onnx.graph import INPUT, Graph, Shape
from core.families.onnx.operators import MOVES, POOLS, WEIGHTED
from core.families.onnx.places import PlaceLayout, layouts
from core.families.onnx.signals import Signals
from core.model.network import PIXELS, LayerInfo

FEATURES = "features"

_MOST_STAGES, _FEWEST_OF_A_STREAM = 4, 3
_ANCHOR_HEIGHT = 2 / 3
"""Of a transformer's blocks. Higher up the tokens have lost their place; lower, noise wins."""


class ShownLayer(NamedTuple):
    info: LayerInfo
    tensor: str
    shape: Shape
    """The tensor's."""
    layout: PlaceLayout | None = None

    def as_tensor(self, values: Floats) -> Floats:
        """Values in the layer's shape, in the tensor's. A pixel's goes to each colour."""
        if self.tensor == INPUT:
            return np.broadcast_to(values, self.shape)
        return self.layout.unmapped(values) if self.layout else values.reshape(self.shape)

    def shown(self, tensor: Floats) -> Floats:
        """In the layer's shape. A pixel's colours are summed."""
        if self.tensor == INPUT:
            return np.asarray(tensor[0].sum(axis=0))
        return self.layout.mapped(tensor) if self.layout else tensor.reshape(self.info.shape)


def shown_layers(signals: Signals) -> list[ShownLayer]:
    """From the features down: the last map, the anchor, the last map of each size, the pixels."""
    graph, (_, _, height, width) = signals.graph, signals.graph.shapes[INPUT]
    maps = _maps(signals)
    names = list(maps)
    beneath = names[: _anchor(signals, maps) + 1]
    on_stream = [name for name in beneath if name in signals.streams]
    stages = list({maps[n].index.shape: n for n in (*beneath, *on_stream, *beneath[-1:])}.values())
    if signals.streams and len(stages) < _FEWEST_OF_A_STREAM:  # Tokens keep one size throughout.
        stages += beneath[:1] + beneath[len(beneath) // 2 :][:1]
    stages += [name for name in names[-1:] if maps[name].whole]
    stages = sorted(set(stages), key=names.index)[-_MOST_STAGES:]
    layers = [ShownLayer(_pixels(height, width), INPUT, graph.shapes[INPUT])]
    for number, tensor in enumerate(stages, 1):
        path = signals.path(signals.conserving, [tensor], layers[-1].tensor)
        maximum = {each.kind for each in path} - MOVES == {"MaxPool"}
        info = _stage(number, len(stages), maps[tensor], tensor not in beneath, signals.settles)
        info = replace(info, takes_maximum=maximum)
        layers.append(ShownLayer(info, tensor, graph.shapes[tensor], maps[tensor]))
    top = ShownLayer(_features(signals, layers[-1]), graph.output, graph.shapes[graph.output])
    return [top, *layers[::-1]]


def _maps(signals: Signals) -> dict[str, PlaceLayout]:
    """Those through which every path runs, in order, while they can still reach the features."""
    graph, cuts = signals.graph, []
    open_ends, attended = {graph.output}, False
    for operation in reversed(graph.operations):
        if open_ends == {operation.output} and operation.output != graph.output:
            cuts.append((operation.output, attended))
        open_ends = (open_ends - {operation.output}) | set(graph.computed(operation))
        attended |= operation.kind == "MatMul"
    learned = _learned(graph)
    found = layouts(signals, [name for name, _ in cuts if name in learned])
    # Beside a class token, the others count only through later attention.
    return {n: found[n] for n, heard in cuts[::-1] if n in found and (heard or found[n].whole)}


def _learned(graph: Graph) -> set[str]:
    """The tensors that are more than the input, scaled and padded within the graph."""
    found: set[str] = set()
    for operation in graph.operations:
        if operation.kind in WEIGHTED | POOLS or found.intersection(operation.inputs):
            found.add(operation.output)
    return found


def _anchor(signals: Signals, maps: dict[str, PlaceLayout]) -> int:
    """The last map, or else part of the way up a stream."""
    graph, names, sums = signals.graph, list(maps), list(signals.streams)
    if sums and signals.attends:
        first_above = sums[int(len(sums) * _ANCHOR_HEIGHT)]
        return len(graph.ancestors(first_above).intersection(names) - {first_above}) - 1
    larger = [n for n in sums if n in maps and maps[n].index.size > maps[names[-1]].index.size]
    return names.index(larger[-1]) if larger else len(names) - 1


def _pixels(height: int, width: int) -> LayerInfo:
    return LayerInfo(
        PIXELS,
        "Pixels",
        ("row", "column"),
        (height, width),
        Grid.of_pixels(height, width),
        "Pixels: colour and place come from the late stages; the fine detail just follows edges.",
        "The brightness of the pixels that the network reads.",
        "One pixel of the network's input, with its colours together.",
    )


def _features(signals: Signals, beneath: ShownLayer) -> LayerInfo:
    graph = signals.graph
    count = graph.size(graph.output)
    kinds = {each.kind for each in signals.path(signals.conserving, [graph.output], beneath.tensor)}
    by_channel = beneath.layout and beneath.layout.channels == count and not kinds & WEIGHTED
    what = "A channel of the last stage, over the whole picture" if by_channel else "A feature"
    return LayerInfo(
        FEATURES,
        "Features",
        ("channel" if by_channel else "feature",),
        (count,),
        Grid.whole(*graph.shapes[INPUT][2:]),
        node_hint=f"{what}; the classifier weighs it.",
        takes_maximum=kinds - MOVES == {"ReduceMax"},
        signed=True,
    )


def _stage(number: int, count: int, layout: PlaceLayout, signed: bool, settles: bool) -> LayerInfo:
    (rows, columns), grid = layout.index.shape, layout.grid
    title, size = f"Stage {number}", f"{counted(layout.channels, 'channel')}, {columns}×{rows}"
    if number == count:
        meaning = "where the network found what it decided on"
    elif number == 1:
        meaning = "the edges and textures behind it"
    else:
        meaning = f"the parts that made up stage {number + 1}"
    if signed or settles:  # Its nodes draw on the whole picture, or settle about their cells.
        sides = (grid.rows, grid.columns)
        reaches = [
            e.length if signed else e.reach + 2 * (e.stride - max(e.offset, 0)) for e in sides
        ]
        grid = Grid(*(replace(e, reach=reach) for e, reach in zip(sides, reaches, strict=True)))
    return LayerInfo(
        f"stage{number}",
        title,
        ("channel", "row", "column"),
        (layout.channels, rows, columns),
        grid,
        f"{title} ({size}): {meaning}.",
        f"{title} responses: the strongest channel at each place, for whichever class.",
        f"One learned pattern of stage {number} at one place.",
        signed=signed,
    )
