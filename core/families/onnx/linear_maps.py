"""Linear maps from children to parents, each of which writes itself and its transpose in ONNX.

Contributions go down through the transposes. Asking where a node's contribution will end goes up
through the maps themselves.
"""

import itertools
from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, Protocol

import numpy as np

from core.base.arrays import Floats
from core.base.onnx_graphs import GraphWriter, Operand
from core.families.onnx.graph import Shape

_FEW_CHANNELS = 8
"""onnxruntime rounds a convolution's outputs up to a block, which wastes most of so few."""
_TILE = 4
"""Three colours at each pixel of a tile with this side fill whole blocks."""

Weights = Callable[[], Floats]
"""They are worked out only when a graph is written."""


class LinearMap(Protocol):
    def up(self, writer: GraphWriter, children: str) -> str: ...

    def down(self, writer: GraphWriter, parents: str) -> str: ...


class Chain:
    """Maps one after another, from the children up. With none, each node is its own parent."""

    def __init__(self, *maps: LinearMap) -> None:
        self._maps = maps

    def up(self, writer: GraphWriter, children: str) -> str:
        for each in self._maps:
            children = each.up(writer, children)
        return children

    def down(self, writer: GraphWriter, parents: str) -> str:
        for each in reversed(self._maps):
            parents = each.down(writer, parents)
        return parents


@dataclass(frozen=True)
class Reshaping:
    before: Shape
    after: Shape

    def up(self, writer: GraphWriter, children: str) -> str:
        same = self.before == self.after
        return children if same else writer.add("Reshape", children, list(self.after))

    def down(self, writer: GraphWriter, parents: str) -> str:
        return Reshaping(self.after, self.before).up(writer, parents)


@dataclass(frozen=True)
class Transposing:
    order: Sequence[int]

    def up(self, writer: GraphWriter, children: str) -> str:
        return writer.add("Transpose", children, perm=self.order)

    def down(self, writer: GraphWriter, parents: str) -> str:
        return writer.add("Transpose", parents, perm=np.argsort(self.order).tolist())


@dataclass(frozen=True)
class Placing:
    """The children become a block of a larger tensor, from `start` on."""

    before: Shape
    after: Shape
    start: Sequence[int]

    def up(self, writer: GraphWriter, children: str) -> str:
        rest = np.subtract(self.after, self.before) - self.start
        return writer.add("Pad", children, [*self.start, *rest.tolist()])

    def down(self, writer: GraphWriter, parents: str) -> str:
        stop = np.add(self.start, self.before).tolist()
        return writer.add("Slice", parents, list(self.start), stop)


@dataclass(frozen=True)
class Picking:
    """Some indices of one axis, which may repeat."""

    before: Shape
    axis: int
    indices: list[int]

    def up(self, writer: GraphWriter, children: str) -> str:
        return writer.add("Gather", children, self.indices, axis=self.axis)

    def down(self, writer: GraphWriter, parents: str) -> str:
        count, side = len(self.indices), self.before[self.axis]
        if len(set(self.indices)) == count:  # Each child fetches its parent, or an added zero.
            sources = np.full(side, count)
            sources[self.indices] = range(count)
            padded = writer.add("Pad", parents, [0, 1], "", [self.axis])
            return writer.add("Gather", padded, sources.tolist(), axis=self.axis)
        along = [-1 if axis == self.axis else 1 for axis in range(len(self.before))]
        targets = writer.add("Reshape", self.indices, along)
        targets = writer.add("Expand", targets, writer.add("Shape", parents))
        zeros = writer.add("Expand", 0.0, list(self.before))
        return writer.add(
            "ScatterElements", zeros, targets, parents, axis=self.axis, reduction="add"
        )


@dataclass(frozen=True)
class Summing:
    """Over the axes that have length 1 `after`."""

    before: Shape
    after: Shape

    def up(self, writer: GraphWriter, children: str) -> str:
        axes = np.flatnonzero(np.not_equal(self.before, self.after)).tolist()
        return writer.add("ReduceSum", children, axes) if axes else children

    def down(self, writer: GraphWriter, parents: str) -> str:
        same = self.before == self.after
        return parents if same else writer.add("Expand", parents, list(self.before))


@dataclass(frozen=True)
class Transposed:
    of: LinearMap

    def up(self, writer: GraphWriter, children: str) -> str:
        return self.of.down(writer, children)

    def down(self, writer: GraphWriter, parents: str) -> str:
        return self.of.up(writer, parents)


def broadcasting(before: Shape, after: Shape) -> LinearMap:
    full = (1,) * (len(after) - len(before)) + before
    return Chain(Reshaping(before, full), Transposed(Summing(after, full)))


@dataclass(frozen=True, eq=False)
class Scaling:
    """By factors that broadcast to the nodes' shape."""

    factors: Operand
    kind: str = "Mul"

    def up(self, writer: GraphWriter, children: str) -> str:
        return writer.add(self.kind, children, self.factors)

    def down(self, writer: GraphWriter, parents: str) -> str:
        return self.up(writer, parents)


@dataclass(frozen=True)
class Centring:
    """Takes away the mean over some axes."""

    axes: list[int]

    def up(self, writer: GraphWriter, children: str) -> str:
        return writer.add("Sub", children, writer.add("ReduceMean", children, self.axes))

    def down(self, writer: GraphWriter, parents: str) -> str:
        return self.up(writer, parents)


@dataclass(frozen=True, eq=False)
class Mixing:
    """A product with `held` matrices of that `rank`, which stand first or second."""

    held: Operand
    rank: int
    first: bool

    def up(self, writer: GraphWriter, children: str) -> str:
        return writer.add("MatMul", *(self.held, children)[:: 1 if self.first else -1])

    def down(self, writer: GraphWriter, parents: str) -> str:
        order = [*range(self.rank - 2), self.rank - 1, self.rank - 2]
        turned = writer.add("Transpose", self.held, perm=order)
        return Mixing(turned, self.rank, self.first).up(writer, parents)


def linear(writer: GraphWriter, operands: Sequence[Operand], shape: Shape, turned: int = 1) -> str:
    """`x @ weights.T + bias` over the last axis, with a result of that shape."""
    rows = writer.add("Flatten", operands[0], axis=-1)
    product = writer.add("Gemm", rows, *operands[1:], transB=turned)
    return writer.add("Reshape", product, [-1, *shape[1:]])


@dataclass(frozen=True, eq=False)
class Weighing:
    """A linear layer over the last axis, with (parent, child) weights."""

    before: Shape
    after: Shape
    weights: Weights

    def up(self, writer: GraphWriter, children: str) -> str:
        return linear(writer, [children, self.weights()], self.after)

    def down(self, writer: GraphWriter, parents: str) -> str:
        return linear(writer, [parents, self.weights()], self.before, turned=0)


@dataclass(frozen=True, eq=False)
class Convolving:
    """`window` holds a convolution's or pool's kernel_shape, strides, dilations and pads."""

    before: Shape
    after: Shape
    weights: Weights
    window: dict[str, Any]
    groups: int = 1

    def up(self, writer: GraphWriter, children: str) -> str:
        return writer.add("Conv", children, self.weights(), **self._attributes())

    def down(self, writer: GraphWriter, parents: str) -> str:
        if self.goes_by_phase:
            return self.interleaved(writer, self.phases(writer, parents))
        if self.window["strides"] == [2, 2]:
            return self._down_by_tile(writer, parents)
        extra = [max(-each, 0) for each in self._overhang()]
        attributes = self._attributes() | {"output_padding": extra}
        return writer.add("ConvTranspose", parents, self.weights(), **attributes)

    @property
    def goes_by_phase(self) -> bool:
        return self.groups > 1 or self.before[1] >= _FEW_CHANNELS

    @property
    def reads_padding(self) -> bool:
        return any(self._attributes()["pads"])

    def _overhang(self) -> list[int]:
        """How far the last window reaches past the children; negative if it stops short."""
        window = self.window
        spans = np.subtract(window["kernel_shape"], 1) * window["dilations"] + 1
        ends = np.subtract(self.after[2:], 1) * window["strides"] + spans - window["pads"][:2]
        return [int(each) for each in ends - self.before[2:]]

    def _attributes(self) -> dict[str, Any]:
        """The pads at the end are worked out anew, since a pool may have rounded its size up."""
        pads = [*self.window["pads"][:2], *(max(each, 0) for each in self._overhang())]
        kept = {name: self.window[name] for name in ("kernel_shape", "strides", "dilations")}
        return kept | {"pads": pads, "group": self.groups}

    def phases(self, writer: GraphWriter, parents: str) -> list[list[str]]:
        """The way down as ordinary convolutions, which run far faster than transposed ones.

        With a stride, children are read through different taps according to their position modulo
        the stride: their phase. Each phase gets one convolution, or none if nothing reads it.
        """
        strides, turned = self.window["strides"], self._turned()
        return [
            self._convolved(writer, parents, turned, [phase], strides)
            for phase in np.ndindex(*strides)
        ]

    def _down_by_tile(self, writer: GraphWriter, parents: str) -> str:
        """To the pixels: one convolution makes every phase of a tile."""
        tile = [_TILE, _TILE]
        terms = self._convolved(writer, parents, self._turned(), list(np.ndindex(*tile)), tile)
        whole = terms[0] if terms else writer.add("Expand", 0.0, list(self._shape(tile, _TILE**2)))
        return self._spread(writer, whole, tile)

    def interleaved(self, writer: GraphWriter, phases: Sequence[Sequence[str]]) -> str:
        """The children's maps, of the terms that make up each phase."""
        strides = self.window["strides"]
        parts = [
            writer.total(terms) if terms else writer.add("Expand", 0.0, list(self._shape(strides)))
            for terms in phases
        ]
        if len(parts) == 1:
            return parts[0]
        return self._spread(writer, writer.add("Concat", *parts, axis=1), strides)

    def _spread(self, writer: GraphWriter, phases: str, period: list[int]) -> str:
        """The children's maps, of all their phases one after another along the channels."""
        shape = self._shape(period)
        made = (*shape[:2], shape[2] * period[0], shape[3] * period[1])
        if period[0] == period[1]:
            whole = writer.add("DepthToSpace", phases, blocksize=period[0])
        else:
            whole = writer.add("Reshape", phases, [shape[0], *period, *shape[1:]])
            whole = writer.add("Transpose", whole, perm=[0, 3, 4, 1, 5, 2])
            whole = writer.add("Reshape", whole, list(made))
        return _cropped(writer, whole, made, self.before)

    def _shape(self, period: list[int], phases: int = 1) -> Shape:
        counts = (-(-side // step) for side, step in zip(self.before[2:], period, strict=True))
        return (self.before[0], phases * self.before[1], *counts)

    def _turned(self) -> Floats:
        """The weights by child first."""
        weights = self.weights()
        grouped = weights.reshape(self.groups, -1, *weights.shape[1:])
        return grouped.swapaxes(1, 2).reshape(self.before[1], -1, *weights.shape[2:])

    def _convolved(
        self,
        writer: GraphWriter,
        parents: str,
        turned: Floats,
        phases: Sequence[Shape],
        period: list[int],
    ) -> list[str]:
        """One convolution for these phases of a `period`, which is a multiple of the strides."""
        used = [
            (number, (y, x), turned[..., row, column])
            for number, phase in enumerate(phases)
            for y, row in self._taps(0, phase[0]).items()
            for x, column in self._taps(1, phase[1]).items()
            if turned[..., row, column].any()
        ]
        if not used:
            return []
        shifts = [(0, 0), *(shift for _, shift, _ in used)]
        low, high = np.min(shifts, axis=0), np.max(shifts, axis=0)
        steps = np.maximum(np.gcd.reduce(shifts), 1)
        kernels = np.zeros((len(phases), *turned.shape[:2], *(high - low) // steps + 1), np.float32)
        for number, shift, weights in used:
            row, column = (shift - low) // steps
            kernels[number, ..., row, column] = weights
        shape = self._shape(period, len(phases))
        strides = np.floor_divide(period, self.window["strides"])
        ends = np.subtract(shape[2:], 1) * strides + high + 1 - self.after[2:]
        result = writer.add(
            "Conv",
            parents,
            kernels.reshape(-1, *kernels.shape[2:]),
            pads=[*(-low).tolist(), *ends.clip(0).tolist()],
            strides=strides.tolist(),
            dilations=steps.tolist(),
            group=self.groups,
        )
        made = (*shape[:2], *(shape[2:] + (-ends).clip(0) // strides))
        return [_cropped(writer, result, made, shape)]

    def _taps(self, axis: int, phase: int) -> dict[int, int]:
        """By each parent's position, the tap through which it reads the child at `phase`."""
        size, stride, dilation, pad = (
            self.window[name][axis] for name in ("kernel_shape", "strides", "dilations", "pads")
        )
        offsets = {tap: phase + pad - tap * dilation for tap in range(size)}
        return {offset // stride: tap for tap, offset in offsets.items() if offset % stride == 0}


def summed_down(writer: GraphWriter, terms: Sequence[tuple[LinearMap, str]]) -> str:
    """The sum of each map's way down from its parents. Like strides are interleaved only once."""
    whole: list[str] = []
    by_strides: dict[Shape, list[tuple[Convolving, str]]] = defaultdict(list)
    for linear_map, parents in terms:
        if isinstance(linear_map, Convolving) and linear_map.goes_by_phase:
            by_strides[tuple(linear_map.window["strides"])].append((linear_map, parents))
        else:
            whole.append(linear_map.down(writer, parents))
    # Those without a stride come last, so that they can add the others as they go.
    for _, alike in sorted(by_strides.items(), reverse=True):
        each = [convolving.phases(writer, parents) for convolving, parents in alike]
        phases = [list(itertools.chain(*parts)) for parts in zip(*each, strict=True)]
        whole.append(alike[0][0].interleaved(writer, phases))
    return writer.total(whole)


def window_sums(before: Shape, after: Shape, window: dict[str, Any]) -> Convolving:
    """Each channel's sum over a pool's windows."""
    ones = np.ones((before[1], 1, *window["kernel_shape"]), np.float32)
    return Convolving(before, after, ones.view, window, before[1])


def pool_taps(before: Shape, after: Shape, window: dict[str, Any]) -> list[Convolving]:
    """For each tap of a pool's window, the map that copies the child there to its parent."""
    taps = []
    for tap in np.ndindex(*window["kernel_shape"]):
        offsets = np.multiply(tap, window["dilations"]) - window["pads"][:2]
        pads, place = (-offsets).clip(0), offsets.clip(0)
        # The smallest kernel that makes no more parents than there are.
        least = before[2:] + pads - np.multiply(after[2:], window["strides"]) + 1
        size = np.maximum(place + 1, least).tolist()
        weights = np.zeros((before[1], 1, *size), np.float32)
        weights[..., place[0], place[1]] = 1
        own = {"kernel_shape": size, "dilations": [1, 1], "pads": pads.tolist()}
        taps.append(Convolving(before, after, weights.view, window | own, before[1]))
    return taps


@dataclass(frozen=True, eq=False)
class Winning:
    """A pool in which each of the `taps` counts only where its mask in `wins` is 1."""

    taps: Sequence[Convolving]
    wins: Sequence[str]

    def up(self, writer: GraphWriter, children: str) -> str:
        pairs = zip(self.taps, self.wins, strict=True)
        return writer.total(
            [writer.add("Mul", tap.up(writer, children), won) for tap, won in pairs]
        )

    def down(self, writer: GraphWriter, parents: str) -> str:
        pairs = zip(self.taps, self.wins, strict=True)
        return summed_down(writer, [(tap, writer.add("Mul", parents, won)) for tap, won in pairs])


def _cropped(writer: GraphWriter, tensor: str, shape: Shape, wanted: Shape) -> str:
    return tensor if shape == wanted else Placing(wanted, shape, [0] * 4).down(writer, tensor)
