"""From C1 down to the pixels, as `C1.propagate` and `S1.propagate`."""

from core.network.compiled.job import (
    BAND,
    C1_SIZE,
    CHANNELS,
    LANES,
    ORIENTATIONS,
    S1_NUMBERS,
    S1_SIZE,
    SCALES,
    STRIDE,
    STRIP,
)
from core.network.compiled.source import maths, sharing
from core.network.compiled.source.control import Variable, either_way, loop, set_bits, when
from core.network.compiled.source.frame import Frame, around, band, clear
from core.network.compiled.source.front import MARGIN, s1_gain, window_rows
from core.network.compiled.source.maths import maximum, minimum, where, zeros
from core.network.compiled.source.values import FLOAT, LONG, Pointer, Value, as_value, constant

_FILTERS = 2 * CHANNELS
_AREA = S1_SIZE**2


def c1_split(job: Frame, ticket: Value) -> None:
    """Eq. 8: what each of a C1 node's tied children gets."""
    for row in band(ticket):
        for column in loop(0, job.c1_side):
            node = (row * job.c1_side + column) * CHANNELS
            bar = job.c1_dots.vector(node, CHANNELS) - job.tolerance
            ties = Variable(zeros(CHANNELS))
            for y in around(row * STRIDE, C1_SIZE, job.s1_side):
                for x in around(column * STRIDE, C1_SIZE, job.s1_side):
                    dots = job.s1_dots.vector((y * job.s1_side + x) * CHANNELS, CHANNELS)
                    both = where(-abs(dots) >= bar, zeros(CHANNELS) + 2, 1)
                    ties.value = where(abs(dots) >= bar, ties.value + both, ties.value)
            starts = [job.in_planes(scale, row, column) for scale in range(SCALES)]
            amounts = maths.joined([job.c1_amounts.vector(at, ORIENTATIONS) for at in starts])
            job.c1_each[node] = amounts / ties.value


def s1_back(job: Frame, ticket: Value) -> None:
    """A band's pixels go to a strip of its own, so the sums do not depend on which thread ran."""
    strip = job.strips + ticket * job.pitch * STRIP
    clear(strip, job.pitch * STRIP, zeros(LANES))
    for row in band(ticket):
        amounts = job.s1_amounts + row * job.s1_side * _FILTERS
        with when(job.c1_each.given):
            for column in loop(0, job.s1_side):
                amounts[column * _FILTERS] = _from_parents(job, row, column)
        for sharp in either_way(job.sharp.differs(0)):
            _share_row(job, row, amounts, strip + row % BAND * STRIDE * job.pitch, sharp)


def _from_parents(job: Frame, row: Value, column: Value) -> Value:
    """The contributions of one position's S1 nodes: phase 0, then phase π."""
    dots = job.s1_dots.vector((row * job.s1_side + column) * CHANNELS, CHANNELS)
    signed, sums = maths.joined([dots, -dots]), Variable(zeros(_FILTERS))
    for y in loop(*_parents(job, row)):
        for x in loop(*_parents(job, column)):
            node = (y * job.c1_side + x) * CHANNELS
            bar = job.c1_dots.vector(node, CHANNELS) - job.tolerance
            each = maths.joined([job.c1_each.vector(node, CHANNELS)] * 2)
            sums.value = where(signed >= maths.joined([bar] * 2), sums.value + each, sums.value)
    return sums.value


def _parents(job: Frame, child: Value) -> tuple[Value, Value]:
    reach = C1_SIZE // 2
    first = (maximum(child - reach, 0) + (STRIDE - 1)) // STRIDE
    return first, minimum((child + reach) // STRIDE + 1, job.c1_side)


class _Shares:
    """Each filter's weights for one patch, kept for as long as the next patch is the same."""

    def __init__(self, job: Frame) -> None:
        self.patch: Pointer = job.scratch.view(FLOAT)
        self.gains = self.patch + S1_NUMBERS
        self.weights = self.gains + _FILTERS
        self.known = Variable(0)
        self.patch[0] = zeros(S1_NUMBERS)

    def learn(self, job: Frame, patch: Value, wanted: Value, sharp: bool) -> None:
        same = maths.identical(_vectors(patch), _vectors(self.patch.vector(0, S1_NUMBERS)))
        known = where(same, self.known.value, as_value(0, LONG))
        self.patch[0], self.known.value = patch, known | wanted
        real = maths.first_lanes(_AREA, S1_NUMBERS)
        for index in set_bits(wanted & ~known):
            kernel = job.filters.vector(index * S1_NUMBERS, S1_NUMBERS)
            weights = where(real, sharing.weights(patch, kernel, job.s1_beta, sharp), 0)
            total = maths.across(weights)
            self.weights[index * S1_NUMBERS], self.gains[index] = weights, 1 / total
            with when(total.equals(0)):
                self.weights[index * S1_NUMBERS] = constant([1 / _AREA] * S1_NUMBERS, FLOAT)
                self.gains[index] = 1


def _vectors(wide: Value) -> list[Value]:
    return [wide.take(range(first, first + LANES)) for first in range(0, wide.lanes, LANES)]


def _share_row(job: Frame, row: Value, amounts: Pointer, strip: Pointer, sharp: bool) -> None:
    shares = _Shares(job)
    for column in loop(0, job.s1_side):
        own = amounts + column * _FILTERS
        active = maths.bits_of(own.vector(0, _FILTERS).differs(0))
        with when(active.differs(0)):
            rows = window_rows(job, job.contrast + (row * job.pitch + column) * STRIDE)
            shares.learn(job, sharing.prepared(_packed(rows) * s1_gain(rows), sharp), active, sharp)
            parts = Variable(zeros(S1_NUMBERS))
            for index in set_bits(active):
                weights = shares.weights.vector(index * S1_NUMBERS, S1_NUMBERS)
                each = own[index] * shares.gains[index]
                parts.value = maths.multiply_add(weights, each, parts.value)
            for y, line in enumerate(_unpacked(parts.value)):
                strip.add(job.pitch * y + column * STRIDE, line)


def _packed(rows: list[Value]) -> Value:
    """A window's 121 pixels side by side: 8 vectors, where its rows are 11."""
    picks = [divmod(index, S1_SIZE) if index < _AREA else None for index in range(S1_NUMBERS)]
    starts = range(0, S1_NUMBERS, LANES)
    return maths.joined([maths.picked(rows, picks[first : first + LANES]) for first in starts])


def _unpacked(packed: Value) -> list[Value]:
    vectors, beyond = _vectors(packed), [None] * (LANES - S1_SIZE)
    return [
        maths.picked(vectors, [*(divmod(y * S1_SIZE + x, LANES) for x in range(S1_SIZE)), *beyond])
        for y in range(S1_SIZE)
    ]


def fold(job: Frame, ticket: Value) -> None:
    """Add up the strips. A mirrored pixel's share goes to the pixel that it mirrors."""
    last = job.size - 1
    clear(job.pixels, job.size * job.size, zeros(LANES))
    for index in loop(0, job.s1_side // BAND * STRIP):
        line = job.strips + index * job.pitch + MARGIN
        row = index // STRIP * (BAND * STRIDE) + index % STRIP - MARGIN
        pixels = job.pixels + (last - abs(last - abs(row))) * job.size
        for step in range(1, MARGIN + 1):
            line.add(step, line[-step])
            line.add(last - step, line[last + step])
        for x in loop(0, job.size, LANES):
            pixels.add(x, line.vector(x, LANES))
