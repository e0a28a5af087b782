"""Linear maps from children to parents, each of which writes itself and its transpose in ONNX.

Contributions go down through the transposes. Asking where a node's contribution will end goes up
through the maps themselves.
"""

import itertools
import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Protocol

import numpy as np

from core.base.arrays import Floats
from core.families.onnx.graph import Shape
from core.families.onnx.runtime import GraphWriter, Operand

_FEW_CHANNELS = 8
"""onnxruntime rounds a convolution's outputs up to a block, which wastes most of so few."""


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


@dataclass(frozen=True)
class Masking:
    mask: str

    def up(self, writer: GraphWriter, children: str) -> str:
        return writer.add("Mul", children, self.mask)

    def down(self, writer: GraphWriter, parents: str) -> str:
        return self.up(writer, parents)


@dataclass(frozen=True, eq=False)
class Weighing:
    """A linear layer over the last axis, with (parent, child) weights."""

    before: Shape
    after: Shape
    weights: Operand

    def up(self, writer: GraphWriter, children: str) -> str:
        return writer.linear(children, self.weights, self.after)

    def down(self, writer: GraphWriter, parents: str) -> str:
        return writer.linear(parents, self.weights, self.before, back=True)


@dataclass(frozen=True, eq=False)
class Convolving:
    """`window` holds a convolution's or pool's kernel_shape, strides, dilations and pads."""

    before: Shape
    after: Shape
    weights: str | Floats
    window: dict[str, Any]
    groups: int = 1

    def up(self, writer: GraphWriter, children: str, added: float = 0) -> str:
        """A constant is `added` at next to no cost."""
        biases = [np.full(self.after[1], added, np.float32)] if added else []
        return writer.add("Conv", children, self.weights, *biases, **self._attributes())

    def down(self, writer: GraphWriter, parents: str) -> str:
        few = self.groups == 1 and self.before[1] < _FEW_CHANNELS
        if few or isinstance(self.weights, str):
            extra = [max(-each, 0) for each in self._overhang()]
            attributes = self._attributes() | {"output_padding": extra}
            return writer.add("ConvTranspose", parents, self.weights, **attributes)
        return self._down_by_phase(writer, parents, self.weights)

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

    def _down_by_phase(self, writer: GraphWriter, parents: str, weights: Floats) -> str:
        """As ordinary convolutions, which onnxruntime runs far faster than transposed ones.

        With a stride, children are read through different taps according to their position modulo
        the stride: their phase. Each phase is one convolution, and the results are interleaved.
        """
        batch, channels, height, width = self.before
        strides = self.window["strides"]
        counts = [-(-height // strides[0]), -(-width // strides[1])]
        grouped = weights.reshape(self.groups, -1, *weights.shape[1:])
        turned = grouped.swapaxes(1, 2).reshape(channels, -1, *weights.shape[2:])
        parts = [
            self._phase(writer, parents, turned, phase, counts) for phase in np.ndindex(*strides)
        ]
        made = (batch, channels, counts[0] * strides[0], counts[1] * strides[1])
        whole = _interleaved(writer, parts, made, strides)
        return _cropped(writer, whole, made, self.before)

    def _phase(
        self, writer: GraphWriter, parents: str, turned: Floats, phase: Shape, counts: list[int]
    ) -> str:
        shape = (*self.before[:2], *counts)
        rows, columns = (self._taps(axis, phase[axis]) for axis in (0, 1))
        if not rows or not columns:
            return writer.add("Expand", 0.0, list(shape))
        low, high = np.array([[min(0, *each), max(each)] for each in (rows, columns)]).T
        steps = np.array([math.gcd(*each) or 1 for each in (rows, columns)])
        kernels = np.zeros((*turned.shape[:2], *(high - low) // steps + 1), np.float32)
        for y, x in itertools.product(rows, columns):
            row, column = ((y, x) - low) // steps
            kernels[..., row, column] = turned[..., rows[y], columns[x]]
        ends = high + counts - self.after[2:]
        result = writer.add(
            "Conv",
            parents,
            kernels,
            pads=[*(-low).tolist(), *ends.clip(0).tolist()],
            dilations=steps.tolist(),
            group=self.groups,
        )
        return _cropped(writer, result, (*shape[:2], *(counts - ends.clip(None, 0))), shape)

    def _taps(self, axis: int, phase: int) -> dict[int, int]:
        """For child `j * stride + phase`: by each shift, the tap of the parent `j + shift`."""
        size, stride, dilation, pad = (
            self.window[name][axis] for name in ("kernel_shape", "strides", "dilations", "pads")
        )
        offsets = {tap: phase + pad - tap * dilation for tap in range(size)}
        return {offset // stride: tap for tap, offset in offsets.items() if offset % stride == 0}


@dataclass(frozen=True, eq=False)
class Winning:
    """A pool in which each tap of the window counts only where its mask in `wins` is 1."""

    before: Shape
    after: Shape
    window: dict[str, Any]
    wins: Sequence[str] = ()

    def taps(self, writer: GraphWriter, children: str, outside: float) -> list[str]:
        """For each tap, the child that each window has there."""
        padding, phases = self._padding(), self._phases()
        rest = np.subtract(padding.after, self.before) - padding.start
        padded = writer.add("Pad", children, [*padding.start, *rest.tolist()], outside)
        apart = _separated(writer, padded, padding.after, self.window["strides"])
        every = (math.prod(self.window["strides"]), *phases)
        one = (1, *self.after)
        return [
            Chain(Reshaping(self.after, one), Placing(one, every, [phase, 0, 0, *shift])).down(
                writer, apart
            )
            for phase, shift in self._places()
        ]

    def up(self, writer: GraphWriter, children: str) -> str:
        pairs = zip(self.taps(writer, children, 0.0), self.wins, strict=True)
        return writer.total([writer.add("Mul", *pair) for pair in pairs])

    def down(self, writer: GraphWriter, parents: str) -> str:
        phases, strides = self._phases(), self.window["strides"]
        terms: list[list[str]] = [[] for _ in range(math.prod(strides))]
        for (phase, shift), wins in zip(self._places(), self.wins, strict=True):
            won = writer.add("Mul", parents, wins)
            terms[phase].append(Placing(self.after, phases, [0, 0, *shift]).up(writer, won))
        parts = [
            writer.total(some) if some else writer.add("Expand", 0.0, list(phases))
            for some in terms
        ]
        padding = self._padding()
        return padding.down(writer, _interleaved(writer, parts, padding.after, strides))

    def _places(self) -> list[tuple[int, list[int]]]:
        """Each tap's phase, and its shift within that phase."""
        strides, places = self.window["strides"], []
        for tap in np.ndindex(*self.window["kernel_shape"]):
            shift, phase = np.divmod(np.multiply(tap, self.window["dilations"]), strides)
            places.append((int(phase[0] * strides[1] + phase[1]), shift.tolist()))
        return places

    def _phases(self) -> Shape:
        """The shape of one: large enough for every window, and for every child."""
        reach = np.add(self.after[2:], self._places()[-1][1])
        held = -(-np.add(self.before[2:], self.window["pads"][:2]) // self.window["strides"])
        return (*self.before[:2], *np.maximum(reach, held).tolist())

    def _padding(self) -> Placing:
        size = np.multiply(self._phases()[2:], self.window["strides"]).tolist()
        return Placing(self.before, (*self.before[:2], *size), [0, 0, *self.window["pads"][:2]])


def _interleaved(writer: GraphWriter, parts: list[str], shape: Shape, strides: list[int]) -> str:
    """Whole maps, of one part for each phase.

    It takes two steps, because onnxruntime is quick only at moving one axis at a time.
    """
    if len(parts) == 1:
        return parts[0]
    phases = writer.add("Concat", *parts, axis=0)
    columns = writer.add("Reshape", phases, [*strides, -1])
    columns = writer.add("Transpose", columns, perm=[0, 2, 1])
    rows = writer.add("Reshape", columns, [strides[0], -1, shape[3]])
    return writer.add("Reshape", writer.add("Transpose", rows, perm=[1, 0, 2]), list(shape))


def _separated(writer: GraphWriter, whole: str, shape: Shape, strides: list[int]) -> str:
    """(phase, batch, channel, row, column), of whole maps."""
    rows = writer.add("Reshape", whole, [-1, strides[0], shape[3]])
    rows = writer.add("Transpose", rows, perm=[1, 0, 2])
    columns = writer.add("Reshape", rows, [strides[0], -1, strides[1]])
    columns = writer.add("Transpose", columns, perm=[0, 2, 1])
    counts = np.floor_divide(shape[2:], strides).tolist()
    return writer.add("Reshape", columns, [-1, *shape[:2], *counts])


def _cropped(writer: GraphWriter, tensor: str, shape: Shape, wanted: Shape) -> str:
    return tensor if shape == wanted else Placing(wanted, shape, [0] * 4).down(writer, tensor)
