"""The stages from S2 down to the pixels, as the layers' `propagate` defines them."""

from collections.abc import Iterator

from core.families.hmax.compiled.job import (
    BAND,
    C1_SIZE,
    CHANNELS,
    LANES,
    ORIENTATIONS,
    S1_NUMBERS,
    S1_SIZE,
    S2_ROW,
    S2_SIZE,
    SCALES,
    STRIDE,
    STRIP,
)
from core.families.hmax.compiled.source.frame import JobView, band, clear
from core.families.hmax.compiled.source.language import (
    FLOAT,
    INT,
    LOG2_E,
    LONG,
    Pointer,
    Value,
    Variable,
    across,
    added,
    as_long_as,
    as_value,
    bits_of,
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
    picked,
    set_bits,
    sum_of_squares,
    when,
    where,
    zeros,
)
from core.families.hmax.compiled.source.up import (
    MARGIN,
    patch_rows,
    pool,
    s1_gain,
    s2_gain,
    window_rows,
)
from core.families.hmax.rules import SHARP_ZERO

_LIFT = 2.0**40
"""Changes no share, and keeps the reciprocal of a tiny total finite."""

_NUMBERS = S2_SIZE * S2_ROW

_FILTERS = 2 * CHANNELS
_AREA = S1_SIZE**2


def prepared(patch: Value, sharp: bool) -> Value:
    """The part of a rule that is the same for every kernel."""
    return where(abs(patch) > SHARP_ZERO, patch * _LIFT, 0) if sharp else patch


def child_weights(patch: Value, kernel: Value, beta: Value, sharp: bool) -> Value:
    """The children's shares before they are divided by their total, from a `prepared` patch."""
    if sharp:
        return maximum(patch * kernel, 0)
    distance = patch - kernel
    return exp2(distance * distance * (beta * -LOG2_E))


class _Chains:
    """For each leader, a linked list of the items that name it. Links are items plus one."""

    def __init__(self, memory: Pointer, places: Value, leaders: Pointer, count: Value) -> None:
        self.heads, self._next = memory, memory + places
        clear(self.heads, places, constant([0] * LANES, INT))
        for item in loop(0, count):
            self._next[item] = self.heads[leaders[item]]
            self.heads[leaders[item]] = item + 1

    def of(self, leader: Value) -> Iterator[Value]:
        link = Variable(self.heads[leader])
        with as_long_as(lambda: link.value > 0):
            yield link.value - 1
            link.value = self._next[link.value - 1]


def s2_back(job: JobView, ticket: Value) -> None:
    """Share out each leader's pairs once, and add the result beneath every place of its group."""
    clear(job.c1_amounts, job.plane_side * job.plane_pitch * SCALES, zeros(LANES))
    members = _Chains(job.links, job.places, job.leader_of, job.places)
    pairs = _Chains(job.links + job.places * 2, job.places, job.pair_leaders, job.pair_count)
    parts = job.scratch.view(FLOAT)
    for leader in loop(0, job.places):
        with when(pairs.heads[leader] > 0):
            for sharp in either_way(job.sharp.differs(0)):
                _share_out(job, leader, pairs, parts, sharp)
            for place in members.of(leader):
                window = job.c1_amounts + job.corner(place)
                for y in range(S2_SIZE):
                    window.add(job.plane_pitch * y, parts.vector(y * S2_ROW, S2_ROW))


def _share_out(job: JobView, leader: Value, pairs: _Chains, parts: Pointer, sharp: bool) -> None:
    patch, real, weights = (parts + _NUMBERS * index for index in (1, 2, 3))
    rows = patch_rows(job, job.planes + job.corner(leader))
    gain = s2_gain(job, across(sum_of_squares(rows)))
    for y, row in enumerate(rows):
        patch[y * S2_ROW], parts[y * S2_ROW] = prepared(row * gain, sharp), zeros(S2_ROW)
    children = _mark_real_children(job, leader, real)
    for pair in pairs.of(leader):
        kernel, sums = job.kernels + job.pair_kernels[pair] * _NUMBERS, Variable(zeros(S2_ROW))
        for at in loop(0, _NUMBERS, S2_ROW):
            both = patch.vector(at, S2_ROW), kernel.vector(at, S2_ROW)
            row = child_weights(*both, job.s2_beta, sharp) * real.vector(at, S2_ROW)
            weights[at] = row
            sums.value += row
        total = across(sums.value)
        for weighted in either_way(total > 0):
            source, divisor = (weights, total) if weighted else (real, children)
            each = job.pair_amounts[pair].to(FLOAT) / divisor
            for at in loop(0, _NUMBERS, S2_ROW):
                parts.add(at, source.vector(at, S2_ROW) * each)


def _mark_real_children(job: JobView, place: Value, real: Pointer) -> Value:
    """Write 1 for each child inside the picture and 0 for the rest, and count the ones."""
    _, row, column = job.centre(place)
    reach = S2_SIZE // 2
    steps = constant([lane // ORIENTATIONS - reach for lane in range(S2_ROW)], INT)
    inside = (steps + column >= 0) & (steps + column < job.c1_side) & (steps <= reach)
    lines = [(row + dy >= 0) & (row + dy < job.c1_side) for dy in range(-reach, reach + 1)]
    marks = [where(line, where(inside, zeros(S2_ROW) + 1, 0), 0) for line in lines]
    for y, mark in enumerate(marks):
        real[y * S2_ROW] = mark
    return across(added(marks))


def c1_split(job: JobView, ticket: Value) -> None:
    """Eq. 8: what each of a C1 node's tied children gets."""
    for row in band(ticket):
        for column in loop(0, job.c1_side):
            node = (row * job.c1_side + column) * CHANNELS
            bar = job.c1_dots.vector(node, CHANNELS) - job.tolerance
            ties = Variable(zeros(CHANNELS))
            for dots in pool(job, row, column):
                both = where(-abs(dots) >= bar, zeros(CHANNELS) + 2, 1)
                ties.value = where(abs(dots) >= bar, ties.value + both, ties.value)
            starts = [job.in_planes(scale, row, column) for scale in range(SCALES)]
            amounts = joined([job.c1_amounts.vector(at, ORIENTATIONS) for at in starts])
            job.c1_each[node] = amounts / ties.value


def s1_back(job: JobView, ticket: Value) -> None:
    """A band's pixels go to a strip of its own, so the sums do not depend on which thread ran."""
    strip = job.strips + ticket * job.pitch * STRIP
    clear(strip, job.pitch * STRIP, zeros(LANES))
    for row in band(ticket):
        amounts = job.s1_amounts + row * job.s1_side * _FILTERS
        for column in loop(0, job.s1_side):
            amounts[column * _FILTERS] = _from_parents(job, row, column)
        for sharp in either_way(job.sharp.differs(0)):
            _share_row(job, row, amounts, strip + row % BAND * STRIDE * job.pitch, sharp)


def _from_parents(job: JobView, row: Value, column: Value) -> Value:
    """The contributions of one position's S1 nodes: phase 0, then phase π."""
    dots = job.s1_dots.vector((row * job.s1_side + column) * CHANNELS, CHANNELS)
    signed, sums = joined([dots, -dots]), Variable(zeros(_FILTERS))
    for y in loop(*_parents(job, row)):
        for x in loop(*_parents(job, column)):
            node = (y * job.c1_side + x) * CHANNELS
            bar = job.c1_dots.vector(node, CHANNELS) - job.tolerance
            each = joined([job.c1_each.vector(node, CHANNELS)] * 2)
            sums.value = where(signed >= joined([bar] * 2), sums.value + each, sums.value)
    return sums.value


def _parents(job: JobView, child: Value) -> tuple[Value, Value]:
    reach = C1_SIZE // 2
    first = (maximum(child - reach, 0) + (STRIDE - 1)) // STRIDE
    return first, minimum((child + reach) // STRIDE + 1, job.c1_side)


class _FilterWeights:
    """Each filter's weights for one patch, kept for as long as the next patch is the same."""

    def __init__(self, job: JobView) -> None:
        self.patch: Pointer = job.scratch.view(FLOAT)
        self.gains = self.patch + S1_NUMBERS
        self.weights = self.gains + _FILTERS
        self.known = Variable(0)
        self.patch[0] = zeros(S1_NUMBERS)

    def learn(self, job: JobView, patch: Value, wanted: Value, sharp: bool) -> None:
        same = identical(_vectors(patch), _vectors(self.patch.vector(0, S1_NUMBERS)))
        known = where(same, self.known.value, as_value(0, LONG))
        self.patch[0], self.known.value = patch, known | wanted
        real = first_lanes(_AREA, S1_NUMBERS)
        for index in set_bits(wanted & ~known):
            kernel = job.filters.vector(index * S1_NUMBERS, S1_NUMBERS)
            weights = where(real, child_weights(patch, kernel, job.s1_beta, sharp), 0)
            total = across(weights)
            self.weights[index * S1_NUMBERS], self.gains[index] = weights, 1 / total
            with when(total.equals(0)):
                self.weights[index * S1_NUMBERS] = constant([1 / _AREA] * S1_NUMBERS, FLOAT)
                self.gains[index] = 1


def _vectors(wide: Value) -> list[Value]:
    return [wide.take(range(first, first + LANES)) for first in range(0, wide.lanes, LANES)]


def _share_row(job: JobView, row: Value, amounts: Pointer, strip: Pointer, sharp: bool) -> None:
    shares = _FilterWeights(job)
    for column in loop(0, job.s1_side):
        own = amounts + column * _FILTERS
        active = bits_of(own.vector(0, _FILTERS).differs(0))
        with when(active.differs(0)):
            rows = window_rows(job, job.contrast + (row * job.pitch + column) * STRIDE)
            shares.learn(job, prepared(_packed(rows) * s1_gain(rows), sharp), active, sharp)
            parts = Variable(zeros(S1_NUMBERS))
            for index in set_bits(active):
                weights = shares.weights.vector(index * S1_NUMBERS, S1_NUMBERS)
                each = own[index] * shares.gains[index]
                parts.value = multiply_add(weights, each, parts.value)
            for y, line in enumerate(_unpacked(parts.value)):
                strip.add(job.pitch * y + column * STRIDE, line)


def _packed(rows: list[Value]) -> Value:
    """A window's 121 pixels side by side: 8 vectors, not 11. By way of memory it would stall."""
    picks = [divmod(index, S1_SIZE) if index < _AREA else None for index in range(S1_NUMBERS)]
    starts = range(0, S1_NUMBERS, LANES)
    return joined([picked(rows, picks[first : first + LANES]) for first in starts])


def _unpacked(packed: Value) -> list[Value]:
    vectors, beyond = _vectors(packed), [None] * (LANES - S1_SIZE)
    return [
        picked(vectors, [*(divmod(y * S1_SIZE + x, LANES) for x in range(S1_SIZE)), *beyond])
        for y in range(S1_SIZE)
    ]


def fold(job: JobView, ticket: Value) -> None:
    """Add up the strips. A mirrored pixel's share goes to the pixel that it mirrors."""
    last = job.size - 1
    clear(job.pixels_amounts, job.size * job.size, zeros(LANES))
    for index in loop(0, job.s1_side // BAND * STRIP):
        line = job.strips + index * job.pitch + MARGIN
        row = index // STRIP * (BAND * STRIDE) + index % STRIP - MARGIN
        pixels = job.pixels_amounts + (last - abs(last - abs(row))) * job.size
        for step in range(1, MARGIN + 1):
            line.add(step, line[-step])
            line.add(last - step, line[last + step])
        for x in loop(0, job.size, LANES):
            pixels.add(x, line.vector(x, LANES))
