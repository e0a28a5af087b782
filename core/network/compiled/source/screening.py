"""An upper bound on the cosine between every kernel and every patch.

With x and k rounded to x̂ and k̂, Cauchy and Schwarz give
x·k ≤ x̂·k̂ + ‖x − x̂‖‖k‖ + (‖x‖ + ‖x − x̂‖)‖k − k̂‖.
A processor that multiplies bytes rounds to bytes; any other keeps the floats, with no error.
"""

from functools import reduce

from llvmlite import ir

from core.network.compiled.job import (
    BLOCK,
    LANES,
    LEVELS,
    PANEL,
    S2_ROW,
    S2_ROW_USED,
    S2_SIZE,
    UNSCREENED_COUNT,
)
from core.network.compiled.source import maths
from core.network.compiled.source.control import Variable, loop, when
from core.network.compiled.source.frame import Frame
from core.network.compiled.source.maths import across, maximum, minimum, multiply_add
from core.network.compiled.source.patches import patch_rows
from core.network.compiled.source.values import BYTE, FLOAT, INT, Pointer, Value, call

_TILE = 6
"""Patches whose sums stay in registers."""
_LONGEST_KERNEL = 1.001
_ROUNDING = 1e-4
"""More than float32 can lose in a cosine: 392 terms, at 6e-8 each, here and in the exact one."""
_FAINTEST = 1e-15


class _Block:
    """Rounded patches in the thread's scratch memory, in words of one float or four bytes."""

    def __init__(self, job: Frame) -> None:
        per_word = 4 if job.processor.byte_products else 1
        self.words, self.pitch = S2_SIZE * S2_ROW_USED // per_word, S2_SIZE * S2_ROW // per_word
        self.steps = job.scratch.view(FLOAT)
        self.errors = self.steps + BLOCK
        self.places = (self.errors + BLOCK).view(INT)
        self.patches = self.places + BLOCK


def screen(job: Frame, ticket: Value) -> None:
    """Fill in the bounds of one block of the unscreened patches."""
    block, first = _Block(job), ticket * BLOCK
    count = minimum(job.counts[UNSCREENED_COUNT] - first, BLOCK)
    with when(count > 0):
        # The last patch is repeated to fill its tile.
        for slot in loop(0, (count + (_TILE - 1)) // _TILE * _TILE):
            place = block.places[slot] = job.unscreened[first + minimum(slot, count - 1)]
            _round_patch(job, block, slot, patch_rows(job, job.planes + job.corners[place]))
        kernels = (job.kernel_count + (PANEL - 1)) // PANEL * PANEL
        for kernel in loop(0, kernels, job.processor.tile_kernels):
            for slot in loop(0, count, _TILE):
                for offset, sums in enumerate(_products(job, block, slot, kernel)):
                    _store_bounds(job, block, slot + offset, kernel, sums)


def _round_patch(job: Frame, block: _Block, slot: Value, rows: list[Value]) -> None:
    peak = across(reduce(maximum, map(abs, rows)), maximum)
    stretch = 127 / maximum(peak, _FAINTEST)
    rows = [row * stretch for row in rows]
    step = block.steps[slot] = 1 / maximum(maths.sqrt(across(maths.sum_of_squares(rows))), 1)
    patch = block.patches + slot * block.pitch
    if not job.processor.byte_products:
        block.errors[slot] = 0
        for y, row in enumerate(rows):
            patch.view(FLOAT)[y * S2_ROW_USED] = row
        return
    shift = maths.ROUNDER + 128  # The instruction takes one factor without a sign.
    rounded = [row + shift for row in rows]
    for y, row in enumerate(rounded):
        patch.view(BYTE)[y * S2_ROW_USED] = row.view(INT)
    errors = [row - (near - shift) for row, near in zip(rows, rounded, strict=True)]
    block.errors[slot] = maths.sqrt(across(maths.sum_of_squares(errors))) * step


def _products(job: Frame, block: _Block, slot: Value, kernel: Value) -> list[Value]:
    """For each patch of a tile, its products with a tile of kernels."""
    width, in_bytes = job.processor.tile_kernels, job.processor.byte_products
    kind = INT if in_bytes else FLOAT
    kernels: Pointer = (job.coarse_kernels + kernel * block.words).view(kind)
    patches = (block.patches + slot * block.pitch).view(kind)
    start = job.kernel_offsets.vector(kernel, width) if in_bytes else maths.zeros(width)
    sums = [Variable(start) for _ in range(_TILE)]
    for word in loop(0, block.words):
        weights = kernels.vector(word * width, width)
        for offset, total in enumerate(sums):
            number = patches.vector(word + offset * block.pitch, 0)
            if in_bytes:
                total.value = _add_byte_products(job, total.value, number, weights)
            else:
                total.value = multiply_add(weights, number, total.value)
    return [total.value.to(FLOAT) for total in sums]


def _add_byte_products(job: Frame, sums: Value, word: Value, weights: Value) -> Value:
    lanes = LANES if job.processor.wide else LANES // 2
    name, kind = f"llvm.x86.avx512.vpdpbusd.{32 * lanes}", ir.VectorType(INT, lanes)
    parts = [range(first, first + lanes) for first in range(0, sums.lanes, lanes)]
    spread = word.repeated(lanes).raw
    return maths.joined(
        [Value(call(name, kind, sums.take(p).raw, spread, weights.take(p).raw)) for p in parts]
    )


def _store_bounds(job: Frame, block: _Block, slot: Value, kernel: Value, sums: Value) -> None:
    width, error = job.processor.tile_kernels, block.errors[slot]
    own = (error * _LONGEST_KERNEL + _ROUNDING) * LEVELS + 1  # Adding 1 and cutting rounds up.
    slack = multiply_add(job.kernel_errors.vector(kernel, width), (error + 1) * LEVELS, own)
    scaled = sums * job.kernel_steps.vector(kernel, width)
    bounds = multiply_add(scaled, block.steps[slot] * LEVELS, slack).to(INT)
    line = kernel // PANEL * job.places + block.places[slot]
    job.bounds[line * PANEL + kernel % PANEL] = minimum(maximum(bounds, 0), 255)
