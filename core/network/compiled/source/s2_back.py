"""From S2 down to C1, as `S2.propagate`."""

from collections.abc import Iterator

from core.network.compiled.job import LANES, ORIENTATIONS, S2_ROW, S2_SIZE, SCALES
from core.network.compiled.source import maths, sharing
from core.network.compiled.source.control import Variable, as_long_as, either_way, loop, when
from core.network.compiled.source.frame import Frame, clear
from core.network.compiled.source.maths import across, where, zeros
from core.network.compiled.source.patches import patch_rows, s2_gain
from core.network.compiled.source.values import FLOAT, INT, Pointer, Value, constant

_NUMBERS = S2_SIZE * S2_ROW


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


def s2_back(job: Frame, ticket: Value) -> None:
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


def _share_out(job: Frame, leader: Value, pairs: _Chains, parts: Pointer, sharp: bool) -> None:
    patch, real, weights = (parts + _NUMBERS * index for index in (1, 2, 3))
    rows = patch_rows(job, job.planes + job.corner(leader))
    gain = s2_gain(job, across(maths.sum_of_squares(rows)))
    for y, row in enumerate(rows):
        patch[y * S2_ROW], parts[y * S2_ROW] = sharing.prepared(row * gain, sharp), zeros(S2_ROW)
    children = _mark_real_children(job, leader, real)
    for pair in pairs.of(leader):
        kernel, sums = job.kernels + job.pair_kernels[pair] * _NUMBERS, Variable(zeros(S2_ROW))
        for at in loop(0, _NUMBERS, S2_ROW):
            both = patch.vector(at, S2_ROW), kernel.vector(at, S2_ROW)
            row = sharing.weights(*both, job.s2_beta, sharp) * real.vector(at, S2_ROW)
            weights[at] = row
            sums.value += row
        total = across(sums.value)
        for weighted in either_way(total > 0):
            source, divisor = (weights, total) if weighted else (real, children)
            each = job.pair_amounts[pair].to(FLOAT) / divisor
            for at in loop(0, _NUMBERS, S2_ROW):
                parts.add(at, source.vector(at, S2_ROW) * each)


def _mark_real_children(job: Frame, place: Value, real: Pointer) -> Value:
    """Write 1 for each child inside the picture and 0 for the rest, and count the ones."""
    _, row, column = job.centre(place)
    reach = S2_SIZE // 2
    steps = constant([lane // ORIENTATIONS - reach for lane in range(S2_ROW)], INT)
    inside = (steps + column >= 0) & (steps + column < job.c1_side) & (steps <= reach)
    lines = [(row + dy >= 0) & (row + dy < job.c1_side) for dy in range(-reach, reach + 1)]
    marks = [where(line, where(inside, zeros(S2_ROW) + 1, 0), 0) for line in lines]
    for y, mark in enumerate(marks):
        real[y * S2_ROW] = mark
    return across(maths.added(marks))
