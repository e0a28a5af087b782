"""S2's patches: their lengths, which of them are identical, and which are new."""

import numpy as np

from core.network.compiled.job import (
    LANES,
    LEADER_COUNT,
    S2_ROW,
    S2_ROW_USED,
    S2_SIZE,
    UNSCREENED_COUNT,
)
from core.network.compiled.source import maths
from core.network.compiled.source.control import Variable, as_long_as, either_way, loop, when
from core.network.compiled.source.frame import Frame, clear
from core.network.compiled.source.maths import across, maximum, where
from core.network.compiled.source.values import BIT, INT, Pointer, Value, as_value, constant

_MIXERS = [int(number) | 1 for number in np.random.default_rng(0).integers(2**31, size=S2_ROW)]
_GOLDEN = 0x61C88647


def patch_rows(job: Frame, corner: Pointer) -> list[Value]:
    """A patch as one vector a row, filled up with zeros."""
    used = maths.first_lanes(S2_ROW_USED, S2_ROW)
    return [where(used, corner.vector(job.plane_pitch * y, S2_ROW), 0) for y in range(S2_SIZE)]


def s2_gain(job: Frame, energy: Value) -> Value:
    """What `s2.s2_patches` multiplies a patch by."""
    return 1 / maths.sqrt(maximum(energy, job.norm_floor))


def describe(job: Frame, ticket: Value) -> None:
    """Measure and hash the patches of one row of places in each scale."""
    for line in loop(ticket, job.places // job.s2_side, job.s2_side):
        for place in loop(line * job.s2_side, (line + 1) * job.s2_side):
            corner = job.corners[place] = job.corner(place)
            rows = patch_rows(job, job.planes + corner)
            energy = across(maths.sum_of_squares(rows))
            gain = job.gains[place] = s2_gain(job, energy)
            job.lengths[place] = maths.sqrt(energy) * gain
            job.hashes[place] = _hash(rows) + _overhang(job, place)
            still = Variable(as_value(0, BIT))
            with when(job.old_planes.given & job.screened[place].differs(0)):
                still.value = maths.identical(rows, patch_rows(job, job.old_planes + corner))
            job.screened[place] = still.value


def _hash(rows: list[Value]) -> Value:
    mixed = rows[0].view(INT)
    for row in rows[1:]:
        mixed = mixed * _GOLDEN + row.view(INT)
    return across((mixed ^ (mixed >> 15)) * constant(_MIXERS, INT))


def _overhang(job: Frame, place: Value) -> Value:
    """Equal for patches that reach equally far over each edge, and so have the same children."""
    code = as_value(0, INT)
    for centre in job.centre(place)[1:]:
        for room in (centre, job.c1_side - 1 - centre):
            code = code * S2_SIZE + maximum(S2_SIZE // 2 - room, 0)
    return code


def group(job: Frame, ticket: Value) -> None:
    """As `sparse.group_leaders`. It lists the leaders, and those that have no bounds yet."""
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


def _leader(job: Frame, place: Value, slots: Value) -> Value:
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
                found.value = where(maths.identical(*both), other, -1)
            slot.value = where(
                (slot.value + 1).equals(slots), as_value(0, slots.kind), slot.value + 1
            )
    return found.value
