"""The stages from the pixels up to each kernel's maximum, its ties and its runner-up.

With x and k rounded to x̂ and k̂, Cauchy and Schwarz give
x·k ≤ x̂·k̂ + ‖x − x̂‖‖k‖ + (‖x‖ + ‖x − x̂‖)‖k − k̂‖.
A processor that multiplies bytes rounds to bytes; any other keeps the floats, with no error.
"""

from collections.abc import Callable, Iterator
from functools import reduce

import numpy as np
from llvmlite import ir

from core.families.hmax.compiled.job import (
    BLOCK,
    C1_SIZE,
    CHANNELS,
    CONTRAST,
    LANES,
    LEADER_COUNT,
    LEVELS,
    ORIENTATIONS,
    PANEL,
    PLACE_BITS,
    S1_SIZE,
    S2_ROW,
    S2_ROW_USED,
    S2_SIZE,
    SCALES,
    STRIDE,
    UNSCREENED_COUNT,
)
from core.families.hmax.compiled.source.frame import JobView, around, band, clear
from core.families.hmax.compiled.source.language import (
    BIT,
    BYTE,
    DOUBLE,
    FLOAT,
    INT,
    LOG2_E,
    LONG,
    ROUNDER,
    Pointer,
    Value,
    Variable,
    across,
    added,
    any_bit,
    as_long_as,
    as_value,
    bits_of,
    call,
    constant,
    either_way,
    exp2,
    first_lanes,
    identical,
    joined,
    loop,
    maximum,
    minimum,
    multiply_add,
    set_bits,
    sqrt,
    sum_of_squares,
    when,
    where,
    zeros,
)
from core.families.hmax.rules import DECISIVE_REACH

MARGIN = S1_SIZE // 2

_MIXERS = [int(number) | 1 for number in np.random.default_rng(0).integers(2**31, size=S2_ROW)]
_GOLDEN = 0x61C88647

_TILE = 6
"""Patches whose sums stay in registers."""
_LONGEST_KERNEL = 1.001
_ROUNDING = 1e-4
"""More than float32 can lose in a cosine: 392 terms, at 6e-8 each, here and in the exact one."""
_FAINTEST = 1e-15

_PLACE_MASK = (1 << PLACE_BITS) - 1
_UNDERFLOW = 1e-9
"""More than any dot product of a patch that is too faint to be measured."""

_Allowed = Callable[[Value], Value]
"""For a place: which kernels of a panel may take it."""


def contrast(job: JobView, ticket: Value) -> None:
    """As `pixels.enhance_contrast`, with the mirrored border that S1 reads."""
    last = job.size - 1
    for row in band(ticket):
        line = job.contrast + (row + MARGIN) * job.pitch
        _contrast_row(job, row, line + MARGIN)
        _mirror_ends(line + MARGIN, job.size, MARGIN)
        for edge, mirrored in ((row, -row), (last - row, 2 * last - row)):
            with when((edge > 0) & (edge <= MARGIN)):
                for x in loop(0, job.pitch, LANES):
                    job.contrast[(mirrored + MARGIN) * job.pitch + x] = line.vector(x, LANES)


def _contrast_row(job: JobView, row: Value, result: Pointer) -> None:
    offsets, count = range(-(CONTRAST // 2), CONTRAST // 2 + 1), CONTRAST**2
    sums = job.scratch.view(DOUBLE) + LANES
    squares = sums + job.pitch
    last = job.size - 1
    lines = [job.image + (last - abs(last - abs(row + dy))) * job.size for dy in offsets]
    for x in loop(0, job.size, LANES):
        column = [line.vector(x, LANES).to(DOUBLE) for line in lines]
        sums[x], squares[x] = added(column), sum_of_squares(column)
    for totals in (sums, squares):
        _mirror_ends(totals, job.size, CONTRAST // 2)
    for x in loop(0, job.size, LANES):
        mean = added(sums.vector(x + dx, LANES) for dx in offsets) / count
        energy = added(squares.vector(x + dx, LANES) for dx in offsets)
        variance = (energy - count * mean * mean) / (count - 1)
        pixels = job.image.vector(row * job.size + x, LANES).to(DOUBLE)
        result[x] = (pixels - mean) / sqrt(variance + 1)


def _mirror_ends(line: Pointer, size: Value, margin: int) -> None:
    for step in range(1, margin + 1):
        line[-step], line[size - 1 + step] = line[step], line[size - 1 - step]


def s1(job: JobView, ticket: Value) -> None:
    """As `s1.s1_dots`. Tiles whose pixels are flat, or as they were before, need no product."""
    tile = 8 if job.processor.wide else 2
    for row in band(ticket):
        for column in loop(0, job.s1_side, tile):
            corner = (row * job.pitch + column) * STRIDE
            first = (row * job.s1_side + column) * CHANNELS
            seen = _tile_pixels(job, job.contrast + corner, tile)
            unchanged = Variable(as_value(0, BIT))
            with when(job.old_contrast.given):
                before = _tile_pixels(job, job.old_contrast + corner, tile)
                unchanged.value = identical(seen, before)
            for known in either_way(unchanged.value):
                if known:
                    job.s1_dots[first] = job.old_s1_dots.vector(first, tile * CHANNELS)
                    continue
                for textured in either_way(any_bit(seen)):
                    if textured:
                        _filter_tile(job, job.contrast + corner, job.s1_dots + first, tile)
                    else:
                        job.s1_dots[first] = zeros(tile * CHANNELS)


def _tile_pixels(job: JobView, corner: Pointer, tile: int) -> list[Value]:
    lanes = -(-((tile - 1) * STRIDE + S1_SIZE) // LANES) * LANES
    return [corner.vector(job.pitch * y, lanes) for y in range(S1_SIZE)]


def _filter_tile(job: JobView, corner: Pointer, dots: Pointer, tile: int) -> None:
    sums = [Variable(zeros(CHANNELS)) for _ in range(tile)]
    for y in loop(0, S1_SIZE):
        line = corner + y * job.pitch
        for x in loop(0, S1_SIZE):
            taps = job.taps.vector((y * S1_SIZE + x) * CHANNELS, CHANNELS)
            for position, total in enumerate(sums):
                total.value = multiply_add(taps, line[x + position * STRIDE], total.value)
    for position, total in enumerate(sums):
        gain = s1_gain(window_rows(job, corner + position * STRIDE))
        dots[position * CHANNELS] = total.value * gain


def window_rows(job: JobView, corner: Pointer) -> list[Value]:
    """An S1 window, a vector a row. The last lanes hold pixels beyond it."""
    return [corner.vector(job.pitch * y, LANES) for y in range(S1_SIZE)]


def s1_gain(rows: list[Value]) -> Value:
    """What `s1.scale_patches` multiplies a window by."""
    energy = across(where(first_lanes(S1_SIZE, LANES), sum_of_squares(rows), 0))
    return 1 / sqrt(maximum(energy, 1))


def c1(job: JobView, ticket: Value) -> None:
    """As `c1.pool` and `c1.c1_responses`, into one plane a scale, whose margin stays zero."""
    for row in band(ticket):
        for column in loop(0, job.c1_side):
            largest = Variable(zeros(CHANNELS))
            for dots in pool(job, row, column):
                largest.value = maximum(largest.value, abs(dots))
            job.c1_dots[(row * job.c1_side + column) * CHANNELS] = largest.value
            responses = _responses(job, largest.value)
            for scale in range(SCALES):
                own = range(scale * ORIENTATIONS, (scale + 1) * ORIENTATIONS)
                job.planes[job.in_planes(scale, row, column)] = responses.take(own)


def pool(job: JobView, row: Value, column: Value) -> Iterator[Value]:
    """Loop over the S1 positions beneath a C1 position, with the dot products there."""
    for y in around(row * STRIDE, C1_SIZE, job.s1_side):
        for x in around(column * STRIDE, C1_SIZE, job.s1_side):
            yield job.s1_dots.vector((y * job.s1_side + x) * CHANNELS, CHANNELS)


def _responses(job: JobView, dots: Value) -> Value:
    responses = exp2((dots - 1) * (job.s1_beta * (2 * LOG2_E)))
    centred = responses - across(responses) * (1 / CHANNELS)
    whitened = centred / maximum(sqrt(across(centred * centred)), 1)
    return where(job.whiten.differs(0), whitened, responses)


def patch_rows(job: JobView, corner: Pointer) -> list[Value]:
    """A patch as one vector a row, filled up with zeros."""
    used = first_lanes(S2_ROW_USED, S2_ROW)
    return [where(used, corner.vector(job.plane_pitch * y, S2_ROW), 0) for y in range(S2_SIZE)]


def s2_gain(job: JobView, energy: Value) -> Value:
    """What `s2.s2_patches` multiplies a patch by."""
    return 1 / sqrt(maximum(energy, job.norm_floor))


def describe(job: JobView, ticket: Value) -> None:
    """Measure and hash the patches of one row of places in each scale."""
    for line in loop(ticket, job.places // job.s2_side, job.s2_side):
        for place in loop(line * job.s2_side, (line + 1) * job.s2_side):
            corner = job.corners[place] = job.corner(place)
            rows = patch_rows(job, job.planes + corner)
            energy = across(sum_of_squares(rows))
            gain = job.gains[place] = s2_gain(job, energy)
            job.lengths[place] = sqrt(energy) * gain
            old_hash = job.hashes[place]
            job.hashes[place] = _hash(rows) + _overhang(job, place)
            still = Variable(as_value(0, BIT))
            with when(job.screened[place].differs(0) & job.hashes[place].equals(old_hash)):
                still.value = identical(rows, patch_rows(job, job.old_planes + corner))
            job.screened[place] = still.value


def _hash(rows: list[Value]) -> Value:
    mixed = rows[0].view(INT)
    for row in rows[1:]:
        mixed = mixed * _GOLDEN + row.view(INT)
    return across((mixed ^ (mixed >> 15)) * constant(_MIXERS, INT))


def _overhang(job: JobView, place: Value) -> Value:
    """Equal for patches that reach equally far over each edge, and so have the same children."""
    code = as_value(0, INT)
    for centre in job.centre(place)[1:]:
        for room in (centre, job.c1_side - 1 - centre):
            code = code * S2_SIZE + maximum(S2_SIZE // 2 - room, 0)
    return code


def group(job: JobView, ticket: Value) -> None:
    """As `activations.group_leaders`. It lists the leaders, and those that have no bounds yet."""
    slots = job.places * 4
    clear(job.links, slots, constant([0] * LANES, INT))
    leaders, unscreened = Variable(0), Variable(0)
    for place in loop(0, job.places):
        leader = job.leader_of[place] = _leader(job, place, slots)
        with when(leader.equals(place)):
            job.leaders[leaders.value] = job.unscreened[unscreened.value] = place
            leaders.value += 1
            unscreened.value += 1 - job.screened[place]
        job.screened[place] = leader.equals(place)
    job.counts[LEADER_COUNT], job.counts[UNSCREENED_COUNT] = leaders.value, unscreened.value


def _leader(job: JobView, place: Value, slots: Value) -> Value:
    """Look a patch up in a hash table that holds places plus one, and enter it if it is new."""
    slot = Variable(((job.hashes[place] * _GOLDEN & 0xFFFFFFFF) * slots) >> 32)
    found = Variable(-1)
    with as_long_as(lambda: found.value < 0):
        other = job.links[slot.value] - 1
        for free in either_way(other < 0):
            if free:
                job.links[slot.value], found.value = place + 1, place
                continue
            # Equal patches with equal hashes have an equal overhang too.
            with when(job.hashes[other].equals(job.hashes[place])):
                both = (patch_rows(job, job.planes + job.corners[p]) for p in (place, other))
                found.value = where(identical(*both), other, -1)
            slot.value = (slot.value + 1) % slots
    return found.value


class _Block:
    """Rounded patches in the thread's scratch memory, in words of one float or four bytes."""

    def __init__(self, job: JobView) -> None:
        per_word = 4 if job.processor.byte_products else 1
        self.words, self.pitch = S2_SIZE * S2_ROW_USED // per_word, S2_SIZE * S2_ROW // per_word
        self.steps = job.scratch.view(FLOAT)
        self.errors = self.steps + BLOCK
        self.places = (self.errors + BLOCK).view(INT)
        self.patches = self.places + BLOCK


def screen(job: JobView, ticket: Value) -> None:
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


def _round_patch(job: JobView, block: _Block, slot: Value, rows: list[Value]) -> None:
    peak = across(reduce(maximum, map(abs, rows)), maximum)
    stretch = 127 / maximum(peak, _FAINTEST)
    rows = [row * stretch for row in rows]
    step = block.steps[slot] = 1 / maximum(sqrt(across(sum_of_squares(rows))), 1)
    patch = block.patches + slot * block.pitch
    if not job.processor.byte_products:
        block.errors[slot] = 0
        for y, row in enumerate(rows):
            patch.view(FLOAT)[y * S2_ROW_USED] = row
        return
    shift = ROUNDER + 128  # The instruction takes one factor without a sign.
    rounded = [row + shift for row in rows]
    for y, row in enumerate(rounded):
        patch.view(BYTE)[y * S2_ROW_USED] = row.view(INT)
    errors = [row - (near - shift) for row, near in zip(rows, rounded, strict=True)]
    block.errors[slot] = sqrt(across(sum_of_squares(errors))) * step


def _products(job: JobView, block: _Block, slot: Value, kernel: Value) -> list[Value]:
    """For each patch of a tile, its products with a tile of kernels."""
    width, in_bytes = job.processor.tile_kernels, job.processor.byte_products
    kind = INT if in_bytes else FLOAT
    kernels: Pointer = (job.coarse_kernels + kernel * block.words).view(kind)
    patches = (block.patches + slot * block.pitch).view(kind)
    start = job.kernel_offsets.vector(kernel, width) if in_bytes else zeros(width)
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


def _add_byte_products(job: JobView, sums: Value, word: Value, weights: Value) -> Value:
    lanes = LANES if job.processor.wide else LANES // 2
    name, kind = f"llvm.x86.avx512.vpdpbusd.{32 * lanes}", ir.VectorType(INT, lanes)
    parts = [range(first, first + lanes) for first in range(0, sums.lanes, lanes)]
    spread = word.repeated(lanes).raw
    return joined(
        [Value(call(name, kind, sums.take(p).raw, spread, weights.take(p).raw)) for p in parts]
    )


def _store_bounds(job: JobView, block: _Block, slot: Value, kernel: Value, sums: Value) -> None:
    width, error = job.processor.tile_kernels, block.errors[slot]
    own = (error * _LONGEST_KERNEL + _ROUNDING) * LEVELS + 1  # Adding 1 and cutting rounds up.
    slack = multiply_add(job.kernel_errors.vector(kernel, width), (error + 1) * LEVELS, own)
    scaled = sums * job.kernel_steps.vector(kernel, width)
    bounds = multiply_add(scaled, block.steps[slot] * LEVELS, slack).to(INT)
    line = kernel // PANEL * job.places + block.places[slot]
    job.bounds[line * PANEL + kernel % PANEL] = minimum(maximum(bounds, 0), 255)


def _any_kernel(place: Value) -> Value:
    return first_lanes(PANEL, PANEL)


def decide(job: JobView, panel: Value, allowed: _Allowed = _any_kernel) -> None:
    """Find the maxima of a panel of kernels, and mark as ties the nodes that came near them."""
    first, bars = panel * PANEL, job.scratch.view(FLOAT)
    _set_first_bars(job, panel, allowed)
    for index in loop(0, job.counts[LEADER_COUNT]):
        place, near = job.leaders[index], Variable(0)
        possible = bits_of(_bounds(job, panel, place) >= bars.vector(0, PANEL))
        with when(possible.differs(0)):
            for lane in set_bits(possible & bits_of(allowed(place))):
                dot = _exact_dot(job, first + lane, place)
                with when(dot >= job.best[first + lane] - job.tolerance):
                    _raise_bar(job, first, lane, maximum(dot, job.best[first + lane]))
                    near.value |= as_value(1, LONG) << lane
        job.ties[panel * job.places + index] = near.value


def find_ties(job: JobView, panel: Value) -> None:
    """`decide`, and keep only the marks of those nodes that tie with the final maximum."""
    decide(job, panel)
    for index in loop(0, job.counts[LEADER_COUNT]):
        ties = job.ties + panel * job.places + index
        for lane in set_bits(ties[0]):
            kernel = panel * PANEL + lane
            dot = _exact_dot(job, kernel, job.leaders[index])
            with when(dot < job.best[kernel] - job.tolerance):
                ties[0] ^= as_value(1, LONG) << lane
        job.has_ties[panel * job.places + index] = ties[0].differs(0)  # An eighth to search.


def _set_first_bars(job: JobView, panel: Value, allowed: _Allowed) -> None:
    """Each kernel's maximum is at least its exact product where its bound is highest."""
    highest = Variable(constant([-1] * PANEL, INT))
    for index in loop(0, job.counts[LEADER_COUNT]):
        place = job.leaders[index]
        tagged = (_bounds(job, panel, place).view(INT) & ~_PLACE_MASK) | place
        highest.value = where(allowed(place), maximum(highest.value, tagged), highest.value)
    job.scratch.view(FLOAT)[0] = constant([float("inf")] * PANEL, FLOAT)
    places, first = job.scratch.view(INT) + PANEL, panel * PANEL
    places[0] = highest.value
    for lane in loop(0, minimum(job.kernel_count - first, PANEL)):
        job.best[first + lane] = float("-inf")
        with when(places.vector(lane, 0) >= 0):
            _raise_bar(job, first, lane, _exact_dot(job, first + lane, places[lane] & _PLACE_MASK))


def _raise_bar(job: JobView, first: Value, lane: Value, best: Value) -> None:
    job.best[first + lane] = best
    job.scratch.view(FLOAT)[lane] = (best - job.tolerance - _UNDERFLOW) * LEVELS


def _bounds(job: JobView, panel: Value, place: Value) -> Value:
    """Upper bounds on a place's dot products, times LEVELS."""
    cosines: Value = job.bounds.vector((panel * job.places + place) * PANEL, PANEL)
    length: Value = job.lengths[place]
    return cosines.to(INT).to(FLOAT) * length


def _exact_dot(job: JobView, kernel: Value, place: Value) -> Value:
    """The kernel's rows are filled up with zeros, which cancel what lies beyond the patch."""
    weights, corner = job.kernels + kernel * (S2_SIZE * S2_ROW), job.planes + job.corners[place]
    sums = zeros(S2_ROW)
    for y in range(S2_SIZE):
        row = corner.vector(job.plane_pitch * y, S2_ROW)
        sums = multiply_add(row, weights.vector(y * S2_ROW, S2_ROW), sums)
    gain: Value = job.gains[place]
    return across(sums) * gain


def span(job: JobView, ticket: Value) -> None:
    """For each group, the first and last row, then column, of a winner that has all of it in reach.

    Rows and columns count from `DECISIVE_REACH`, so that none is negative.
    """
    for index in loop(0, job.counts[LEADER_COUNT]):
        job.spans[job.leaders[index] * 4] = constant([0, 127] * 2, BYTE)
    for place in loop(0, job.places):
        limits = job.spans + job.leader_of[place] * 4
        for first, centre in zip((0, 2), job.centre(place)[1:], strict=True):
            limits[first] = maximum(limits[first], centre // STRIDE)
            limits[first + 1] = minimum(limits[first + 1], centre // STRIDE + 2 * DECISIVE_REACH)


def runner_up(job: JobView, panel: Value) -> None:
    """As `decide`, among the groups that have a place out of the winner's reach."""
    rows = job.winner_rows.vector(panel * PANEL, PANEL) + DECISIVE_REACH
    columns = job.winner_columns.vector(panel * PANEL, PANEL) + DECISIVE_REACH

    def far(place: Value) -> Value:
        top, bottom, left, right = (job.spans.vector(place * 4 + edge, 0) for edge in range(4))
        flags: Value = (rows < top) | (rows > bottom) | (columns < left) | (columns > right)
        return flags

    decide(job, panel, far)
