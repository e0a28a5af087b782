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
"""onnxruntime rounds a convolution's outputs up to a block, so so few are better made together."""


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

    def up(self, writer: GraphWriter, children: str) -> str:
        return writer.add("Conv", children, self.weights, **self._attributes())

    def down(self, writer: GraphWriter, parents: str) -> str:
        if isinstance(self.weights, str):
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
        phases = list(np.ndindex(*strides))
        together = self.groups == 1 and channels < _FEW_CHANNELS
        parts = [
            self._phases(writer, parents, turned, some, counts)
            for some in ([phases] if together else [[phase] for phase in phases])
        ]
        whole = writer.add("Concat", *parts, axis=1) if len(parts) > 1 else parts[0]
        made = (batch, channels, counts[0] * strides[0], counts[1] * strides[1])
        if len(phases) > 1:
            whole = writer.add("Reshape", whole, [batch, *strides, channels, *counts])
            whole = writer.add("Transpose", whole, perm=[0, 3, 4, 1, 5, 2])
            whole = writer.add("Reshape", whole, list(made))
        return _cropped(writer, whole, made, self.before)

    def _phases(
        self,
        writer: GraphWriter,
        parents: str,
        turned: Floats,
        phases: Sequence[tuple[int, ...]],
        counts: list[int],
    ) -> str:
        shape = (self.before[0], len(phases) * len(turned), *counts)
        taps = [[self._taps(axis, phase[axis]) for axis in (0, 1)] for phase in phases]
        if not any(all(each) for each in taps):
            return writer.add("Expand", 0.0, list(shape))
        shifts = [[0, *(shift for each in taps for shift in each[axis])] for axis in (0, 1)]
        low, high = np.array([[min(each), max(each)] for each in shifts]).T
        steps = np.array([math.gcd(*each) or 1 for each in shifts])
        kernels = np.zeros((len(phases), *turned.shape[:2], *(high - low) // steps + 1), np.float32)
        for kernel, (rows, columns) in zip(kernels, taps, strict=True):
            for y, x in itertools.product(rows, columns):
                row, column = ((y, x) - low) // steps
                kernel[..., row, column] = turned[..., rows[y], columns[x]]
        ends = high + counts - self.after[2:]
        result = writer.add(
            "Conv",
            parents,
            kernels.reshape(-1, *kernels.shape[2:]),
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


def _cropped(writer: GraphWriter, tensor: str, shape: Shape, wanted: Shape) -> str:
    return tensor if shape == wanted else Placing(wanted, shape, [0] * 4).down(writer, tensor)
