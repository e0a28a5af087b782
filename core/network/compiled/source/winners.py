"""Each kernel's maximum and its ties, decided in float32 among the nodes that the bounds allow."""

from core.network.compiled.job import (
    LEADER_COUNT,
    LEVELS,
    PAIR_COUNT,
    PANEL,
    PLACE_BITS,
    S2_ROW,
    S2_SIZE,
)
from core.network.compiled.source import maths
from core.network.compiled.source.control import Variable, loop, set_bits, when
from core.network.compiled.source.frame import Frame
from core.network.compiled.source.maths import maximum, minimum
from core.network.compiled.source.values import FLOAT, INT, Value, constant

_PLACE_MASK = (1 << PLACE_BITS) - 1
_UNDERFLOW = 1e-9
"""More than any dot product of a patch that is too faint to be measured."""


def decide(job: Frame, panel: Value) -> None:
    """Find the maxima of a panel of kernels, and list the nodes that came near them."""
    first, bars = panel * PANEL, job.scratch.view(FLOAT)
    _set_first_bars(job, panel)
    listed = Variable(0)
    for index in loop(0, job.counts[LEADER_COUNT]):
        place = job.leaders[index]
        for lane in set_bits(maths.bits_of(_bounds(job, panel, place) >= bars.vector(0, PANEL))):
            dot = _exact_dot(job, first + lane, place)
            with when(dot >= job.best[first + lane] - job.tolerance):
                _raise_bar(job, first, lane, maximum(dot, job.best[first + lane]))
                with when(listed.value < job.room):
                    entry = panel * job.room + listed.value
                    job.near_nodes[entry] = ((first + lane) << PLACE_BITS) | place
                    job.near_dots[entry] = dot
                listed.value += 1
    job.near_counts[panel] = listed.value


def _set_first_bars(job: Frame, panel: Value) -> None:
    """Each kernel's maximum is at least its exact product where its bound is highest."""
    highest = Variable(constant([0] * PANEL, INT))
    for index in loop(0, job.counts[LEADER_COUNT]):
        place = job.leaders[index]
        tagged = (_bounds(job, panel, place).view(INT) & ~_PLACE_MASK) | place
        highest.value = maximum(highest.value, tagged)
    job.scratch.view(FLOAT)[0] = constant([float("inf")] * PANEL, FLOAT)
    places, first = job.scratch.view(INT) + PANEL, panel * PANEL
    places[0] = highest.value & _PLACE_MASK
    for lane in loop(0, minimum(job.kernel_count - first, PANEL)):
        _raise_bar(job, first, lane, _exact_dot(job, first + lane, places[lane]))


def _raise_bar(job: Frame, first: Value, lane: Value, best: Value) -> None:
    job.best[first + lane] = best
    job.scratch.view(FLOAT)[lane] = (best - job.tolerance - _UNDERFLOW) * LEVELS


def _bounds(job: Frame, panel: Value, place: Value) -> Value:
    """Upper bounds on a place's dot products, times LEVELS."""
    cosines: Value = job.bounds.vector((panel * job.places + place) * PANEL, PANEL)
    length: Value = job.lengths[place]
    return cosines.to(INT).to(FLOAT) * length


def _exact_dot(job: Frame, kernel: Value, place: Value) -> Value:
    """The kernel's rows are filled up with zeros, which cancel what lies beyond the patch."""
    weights, corner = job.kernels + kernel * (S2_SIZE * S2_ROW), job.planes + job.corners[place]
    sums = maths.zeros(S2_ROW)
    for y in range(S2_SIZE):
        row = corner.vector(job.plane_pitch * y, S2_ROW)
        sums = maths.multiply_add(row, weights.vector(y * S2_ROW, S2_ROW), sums)
    gain: Value = job.gains[place]
    return maths.across(sums) * gain


def collect(job: Frame, ticket: Value) -> None:
    """Keep the listed nodes that tie with the final maximum."""
    kept = Variable(0)
    for panel in loop(0, (job.kernel_count + (PANEL - 1)) // PANEL):
        first = panel * job.room
        for entry in loop(first, first + minimum(job.near_counts[panel], job.room)):
            kernel = job.near_nodes[entry] >> PLACE_BITS
            with when(job.near_dots[entry] >= job.best[kernel] - job.tolerance):
                job.pair_kernels[kept.value] = kernel + job.first_kernel
                job.pair_leaders[kept.value] = job.near_nodes[entry] & _PLACE_MASK
                kept.value += 1
    job.counts[PAIR_COUNT] = kept.value
