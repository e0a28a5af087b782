"""Linear maps from children to parents, each of which writes itself and its transpose in ONNX.

Contributions go down through the transposes. Asking where a node's contribution will end goes up
through the maps themselves.
"""

import math
from collections.abc import Callable, Mapping, Sequence
from functools import reduce
from itertools import zip_longest
from typing import Any, NamedTuple

import numpy as np

from core.base.arrays import Floats
from core.base.onnx_graphs import GraphWriter, Operand, Weights
from core.families.onnx.graph import Shape

_FEW_CHANNELS = 8
"""onnxruntime rounds a convolution's outputs up to a block, which wastes most of so few."""

Way = Callable[[GraphWriter, str], str]
"""Writes nodes that read a tensor, and names their result."""


class LinearMap(NamedTuple):
    up: Way
    down: Way


class Wire(NamedTuple):
    """From one input of an operation to its output."""

    before: Shape
    after: Shape
    attributes: Mapping[str, Any] = {}
    earlier: Sequence[Shape] = ()
    """The shapes of the inputs in front of this one."""


def _node(kind: str, *operands: Operand, **attributes: Any) -> Way:
    return lambda writer, tensor: writer.add(kind, tensor, *operands, **attributes)


def _in_turn(*ways: Way) -> Way:
    return lambda writer, tensor: reduce(lambda last, way: way(writer, last), ways, tensor)


def chain(*maps: LinearMap) -> LinearMap:
    """Maps one after another, from the children up. With none, each node is its own parent."""
    ups, downs = [each.up for each in maps], [each.down for each in maps]
    return LinearMap(_in_turn(*ups), _in_turn(*reversed(downs)))


def reshaping(wire: Wire) -> LinearMap:
    if wire.before == wire.after:
        return chain()
    return LinearMap(_node("Reshape", list(wire.after)), _node("Reshape", list(wire.before)))


def transposing(wire: Wire) -> LinearMap:
    order = wire.attributes["perm"]
    back = np.argsort(order).tolist()
    return LinearMap(_node("Transpose", perm=order), _node("Transpose", perm=back))


def placing(wire: Wire) -> LinearMap:
    """The children become a block of a larger tensor: within padding, or after those `earlier`."""
    rank = len(wire.before)
    start = list(wire.attributes.get("pads", [0] * rank)[:rank])
    for shape in wire.earlier:
        start[wire.attributes["axis"]] += shape[wire.attributes["axis"]]
    stop = np.add(start, wire.before)
    pads = start + (wire.after - stop).tolist()
    return LinearMap(_node("Pad", pads), _node("Slice", start, stop.tolist()))


def picking(wire: Wire) -> LinearMap:
    """Some indices of one axis, which may repeat. Each child fetches its parents, or a zero."""
    axis, indices = wire.attributes["axis"], wire.attributes["indices"]
    readers: list[list[int]] = [[] for _ in range(wire.before[axis])]
    for parent, child in enumerate(indices):
        readers[child].append(parent)

    def down(writer: GraphWriter, parents: str) -> str:
        padded = writer.add("Pad", parents, [0, 1], "", [axis])
        rounds = zip_longest(*(each or [-1] for each in readers), fillvalue=-1)
        return writer.total(writer.add("Gather", padded, list(each), axis=axis) for each in rounds)

    return LinearMap(_node("Gather", indices, axis=axis), down)


def summing(wire: Wire) -> LinearMap:
    """Over the axes that have length 1 `after`."""
    if axes := np.flatnonzero(np.not_equal(wire.before, wire.after)).tolist():
        return LinearMap(_node("ReduceSum", axes), _node("Expand", list(wire.before)))
    return chain()


def broadcasting(wire: Wire) -> LinearMap:
    full = (1,) * (len(wire.after) - len(wire.before)) + wire.before
    add_up, expand = summing(Wire(wire.after, full))
    return chain(reshaping(Wire(wire.before, full)), LinearMap(expand, add_up))


def scaling(factors: Operand, kind: str = "Mul") -> LinearMap:
    """By factors that broadcast to the nodes' shape."""
    return LinearMap(_node(kind, factors), _node(kind, factors))


def centring(axes: list[int]) -> LinearMap:
    """Takes away the mean over some axes."""

    def centred(writer: GraphWriter, tensor: str) -> str:
        return writer.add("Sub", tensor, writer.add("ReduceMean", tensor, axes))

    return LinearMap(centred, centred)


def mixing(held: Operand, rank: int, first: bool) -> LinearMap:
    """A product with `held` matrices of that `rank`, which stand first or second."""

    def up(writer: GraphWriter, tensor: str, matrices: Operand = held) -> str:
        return writer.add("MatMul", *((matrices, tensor) if first else (tensor, matrices)))

    def down(writer: GraphWriter, tensor: str) -> str:
        order = [*range(rank - 2), rank - 1, rank - 2]
        return up(writer, tensor, writer.add("Transpose", held, perm=order))

    return LinearMap(up, down)


def linear(shape: Shape, *parameters: Operand, turned: int = 1) -> Way:
    """`x @ weights.T + bias` over the last axis, with a result of that shape."""
    product = _node("Gemm", *parameters, transB=turned)
    return _in_turn(_node("Flatten", axis=-1), product, _node("Reshape", [-1, *shape[1:]]))


def weighing(wire: Wire, weights: Weights) -> LinearMap:
    """A linear layer over the last axis, with (parent, child) weights."""
    return LinearMap(linear(wire.after, weights), linear(wire.before, weights, turned=0))


def convolving(wire: Wire, weights: Weights, groups: int = 0) -> LinearMap:
    """Over a convolution's or pool's windows, in the wire's own `groups` unless they are given."""
    (window, unread), groups = _window(wire), groups or wire.attributes["group"]
    up = _node("Conv", weights, group=groups, **window)

    def turned() -> Floats:
        """By child first, and mirrored."""
        grouped = weights().reshape(groups, wire.after[1] // groups, -1, *window["kernel_shape"])
        mirrored = grouped.swapaxes(1, 2)[..., ::-1, ::-1]
        return mirrored.reshape(wire.before[1], -1, *window["kernel_shape"])

    rest = np.tile(np.subtract(window["kernel_shape"], 1) * window["dilations"], 2) - window["pads"]
    few = groups == 1 and wire.before[1] < _FEW_CHANNELS
    if few or max(window["strides"]) > 1 or rest.min() < 0:
        down = _node("ConvTranspose", weights, group=groups, output_padding=unread, **window)
    else:  # An ordinary convolution runs faster.
        down = _node("Conv", turned, group=groups, **window | {"pads": rest.tolist()})
    return LinearMap(up, down)


def window_sums(wire: Wire) -> LinearMap:
    """Each channel's sum over its windows."""
    ones = np.ones((wire.before[1], 1, *wire.attributes["kernel_shape"]), np.float32)
    return convolving(wire, ones.view, groups=len(ones))


def unfolding(wire: Wire) -> tuple[LinearMap, LinearMap]:
    """`window_sums` in two halves, between which lie (channel, tap, row, column) children.

    The way down leaves them to be broadcast over the taps, by a scaling there.
    """
    channels, kernel = wire.before[1], wire.attributes["kernel_shape"]
    taps = np.eye(math.prod(kernel), dtype=np.float32).reshape(-1, 1, *kernel)
    apart, summed = (channels, 1, *wire.before[2:]), (channels, 1, *wire.after[2:])
    windows = Wire(apart, (channels, len(taps), *summed[2:]), wire.attributes)
    unfold = chain(reshaping(Wire(wire.before, apart)), convolving(windows, taps.view, groups=1))
    over_taps = LinearMap(_node("ReduceSum", [1]), _in_turn())
    return unfold, chain(over_taps, reshaping(Wire(summed, wire.after)))


def _window(wire: Wire) -> tuple[dict[str, Any], list[int]]:
    """The attributes that make just these parents, and how many children lie beyond the last.

    The pads at the end are worked out anew, since a pool may have rounded its size up.
    """
    window = {name: wire.attributes[name] for name in ("kernel_shape", "strides", "dilations")}
    pads = wire.attributes["pads"][:2]
    spans = np.subtract(window["kernel_shape"], 1) * window["dilations"] + 1
    overhang = np.subtract(wire.after[2:], 1) * window["strides"] + spans - pads - wire.before[2:]
    return window | {"pads": pads + overhang.clip(0).tolist()}, (-overhang).clip(0).tolist()
