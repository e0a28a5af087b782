"""Where on the picture each tensor's nodes lie, be they a map's, or tokens in any order.

Each node's centre is carried along with its value, as the complex number row + column·i. A node
without a place, such as a class token's, has NaN. Axes along which nothing changes have length 1.
"""

import math
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from core.base.arrays import Floats, Ints
from core.base.geometry import Grid, GridAxis
from core.families.onnx.graph import INPUT, Graph, Operation, Shape
from core.families.onnx.operators import MEANS, POOLS
from core.families.onnx.signals import Signals

_NOWHERE = complex(math.nan, math.nan)


class Places(NamedTuple):
    centres: NDArray[Any]
    reach: Floats
    """(2,): pixels from a node's centre to the edge of what its contribution can reach."""


@dataclass(frozen=True, eq=False)
class PlaceLayout:
    """How a tensor of that `shape` reads as a (channel, row, column) map."""

    shape: Shape
    order: tuple[int, ...]
    """Its axes, with those of the channels first."""
    channels: int
    index: Ints
    """(row, column): each place's number along the other axes."""
    grid: Grid

    @property
    def whole(self) -> bool:
        """Whether every node has a place."""
        return self.channels * self.index.size == math.prod(self.shape)

    @cached_property
    def _in_order(self) -> bool:
        return self.whole and bool((np.diff(self.index.ravel()) == 1).all())

    def mapped(self, tensor: Floats) -> Floats:
        rows = tensor.transpose(self.order).reshape(self.channels, -1)
        return (
            rows.reshape(-1, *self.index.shape) if self._in_order else rows.take(self.index, axis=1)
        )

    def unmapped(self, values: Floats) -> Floats:
        rows = values
        if not self._in_order:
            rows = np.zeros((self.channels, math.prod(self.shape) // self.channels), np.float32)
            rows[:, self.index] = values
        turned = rows.reshape([self.shape[axis] for axis in self.order])
        return turned.transpose(np.argsort(self.order))


def layouts(signals: Signals, tensors: Iterable[str]) -> dict[str, PlaceLayout]:
    """Of those tensors that are maps, and from which `sharp` leads down to the pixels."""
    graph, tensors = signals.graph, list(tensors)
    rows, columns = np.ogrid[: graph.shapes[INPUT][2], : graph.shapes[INPUT][3]]
    places = {INPUT: Places((rows + 1j * columns).astype(np.complex64)[None, None], np.zeros(2))}
    for operation in signals.path(signals.conserving, tensors):
        children = [operation.inputs[place] for place in signals.conserving(operation)]
        known = children and all(name in places for name in children)
        if known and (found := _carried(graph, operation, {n: places[n] for n in children})):
            places[operation.output] = found
    found_layouts = {name: _layout(graph, name, places[name]) for name in tensors if name in places}
    return {name: layout for name, layout in found_layouts.items() if layout}


def _carried(graph: Graph, operation: Operation, children: dict[str, Places]) -> Places | None:
    kind, attributes, shape = operation.kind, operation.attributes, graph.shapes[operation.output]
    first, (centres, reach) = next(iter(children.items()))
    whole = np.broadcast_to(centres, graph.shapes[first])
    if kind in {"Conv", *POOLS}:
        return _windows(children[first], whole.shape, operation, shape)
    if kind in {"Linear", "ReduceMax", *MEANS}:
        means = centres.mean(axis=tuple(attributes.get("axes", [-1])), keepdims=True)
        return Places(_compact(means), reach + _spread(centres - means))
    if kind == "Reshape":
        return Places(_compact(whole.reshape(shape)), reach)
    if kind == "Transpose":
        return Places(centres.transpose(attributes["perm"]), reach)
    if kind == "Gather":
        axis = attributes["axis"]
        same = centres.shape[axis] == 1
        return Places(centres if same else centres.take(attributes["indices"], axis), reach)
    if kind == "Pad":
        widths = np.reshape(attributes["pads"], (2, -1)).T * (np.array(centres.shape) > 1)[:, None]
        return Places(np.pad(centres, widths, constant_values=_NOWHERE), reach)
    main = max((each.centres for each in children.values()), key=np.size)
    if kind == "Concat" and len({each.centres.shape for each in children.values()}) == 1:
        main = np.asarray(sum(each.centres for each in children.values()) / len(children))
    # Maps that are stacked along their channels need no more than a sum does.
    if kind == "Concat" and (main.size == 1 or main.shape[attributes["axis"]] > 1):
        parts = [
            np.broadcast_to(children[n].centres if n in children else _NOWHERE, graph.shape(n))
            for n in operation.inputs
        ]
        reach = np.max([each.reach for each in children.values()], axis=0)
        return Places(_compact(np.concatenate(parts, attributes["axis"])), reach)
    # Where branches meet, a node sees all that any of them does.
    reach = np.max(
        [each.reach + _spread(each.centres - main) for each in children.values()], axis=0
    )
    return Places(np.array(main, ndmin=len(shape)), reach)


def _windows(places: Places, before: Shape, operation: Operation, after: Shape) -> Places | None:
    centres, window = places.centres, operation.attributes
    if centres.shape not in ((1, 1, *before[2:]), (1, 1, 1, 1)):
        return None
    middle = [(side - 1) // 2 for side in centres.shape[2:]]
    lines = centres[0, 0, :, middle[1]].real, centres[0, 0, middle[0]].imag
    sides, reach = [], places.reach.copy()
    for axis, (line, at) in enumerate(zip(lines, middle, strict=True)):
        # A slice is regular throughout, and padding in its middle.
        step = line[at + 1] - line[at] if len(line) > 1 else 0
        half = (window["kernel_shape"][axis] - 1) * window["dilations"][axis] / 2
        nodes = np.arange(after[2 + axis]) * window["strides"][axis] + half - window["pads"][axis]
        sides.append(line[at] + (nodes - at) * step)
        reach[axis] += half * abs(step)
    found = (sides[0][:, None] + 1j * sides[1]).astype(np.complex64)[None, None]
    return Places(_compact(found), reach)


def _compact(centres: NDArray[Any]) -> NDArray[Any]:
    for axis in range(centres.ndim):
        first, last = centres.take([0], axis), centres.take([-1], axis)
        if _same(first, last) and _same(first, centres):
            centres = first
    return centres


def _same(first: NDArray[Any], second: NDArray[Any]) -> bool:
    return bool(((first == second) | (np.isnan(first) & np.isnan(second))).all())


def _spread(offsets: NDArray[Any]) -> Floats:
    return np.array([np.nan_to_num(np.abs(part)).max() for part in (offsets.real, offsets.imag)])


def _layout(graph: Graph, tensor: str, places: Places) -> PlaceLayout | None:
    """None unless the places form a regular grid, with the same channels at each."""
    shape, centres = graph.shapes[tensor], places.centres.ravel()
    placed = np.flatnonzero(~np.isnan(centres))
    lines = [np.unique(part) for part in (centres[placed].real, centres[placed].imag)]
    if len(placed) < 2 or len(placed) != len(lines[0]) * len(lines[1]):
        return None
    sides = []
    for line, length, reach in zip(lines, graph.shapes[INPUT][2:], places.reach, strict=True):
        steps = np.diff(line) if len(line) > 1 else [length]
        if np.ptp(steps) > 1e-3:
            return None
        sides.append(GridAxis(length, len(line), float(steps[0]), float(reach), float(line[0])))
    index = placed[np.argsort(centres[placed])].reshape(len(lines[0]), -1)
    order = tuple(sorted(range(len(shape)), key=lambda axis: places.centres.shape[axis] > 1))
    return PlaceLayout(shape, order, math.prod(shape) // centres.size, index, Grid(*sides))
