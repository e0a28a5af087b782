"""A job as a stage sees it."""

from collections.abc import Iterator
from types import SimpleNamespace

import numpy as np

from core.families.hmax.compiled import job
from core.families.hmax.compiled.job import BAND, ORIENTATIONS, S2_SIZE, SCALES, STRIDE, Processor
from core.families.hmax.compiled.source.language import (
    ADDRESS,
    BYTE,
    DOUBLE,
    FLOAT,
    INT,
    LONG,
    Operand,
    Pointer,
    Value,
    loop,
    maximum,
    minimum,
)

_KINDS = {np.float32: FLOAT, np.float64: DOUBLE, np.uint8: BYTE, np.int32: INT, np.int64: LONG}


class JobView(SimpleNamespace):
    """The job's fields by name, the sizes that follow from them, and the thread's `scratch`."""

    def __init__(self, record: Pointer, scratch: Pointer, processor: Processor) -> None:
        super().__init__(scratch=scratch, processor=processor)
        for index, name in enumerate(job.FIELDS):
            setattr(self, name, _field(record + index, name))
        self.pitch = self.size + job.SPARE_COLUMNS
        self.s1_side = self.size // STRIDE
        self.c1_side = self.s1_side // STRIDE
        self.s2_side = self.c1_side // STRIDE
        self.places = self.s2_side * self.s2_side * SCALES
        self.plane_side = self.c1_side + (S2_SIZE - 1)
        self.plane_pitch = self.plane_side * ORIENTATIONS

    def in_planes(self, scale: Operand, row: Value, column: Value) -> Value:
        """Where a C1 position lies in planes (scale, row, column, orientation) with a margin."""
        line = self.plane_side * scale + row + S2_SIZE // 2
        offset: Value = (line * self.plane_side + column + S2_SIZE // 2) * ORIENTATIONS
        return offset

    def centre(self, place: Value) -> tuple[Value, Value, Value]:
        """The scale, row and column in C1 on which an S2 place is centred."""
        side, short = self.s2_side.to(INT), place.to(INT)
        line = short // side
        row, column = (line % side).to(LONG), (short % side).to(LONG)
        return (line // side).to(LONG), row * STRIDE, column * STRIDE

    def corner(self, place: Value) -> Value:
        """Where a place's patch starts in the planes."""
        scale, row, column = self.centre(place)
        return self.in_planes(scale, row - S2_SIZE // 2, column - S2_SIZE // 2)


def band(ticket: Value) -> Iterator[Value]:
    """Loop over the rows that a ticket stands for."""
    return loop(ticket * BAND, (ticket + 1) * BAND)


def around(centre: Value, size: int, side: Value) -> Iterator[Value]:
    """Loop along one axis of a window, as far as it lies inside the layer."""
    return loop(maximum(centre - size // 2, 0), minimum(centre + (size // 2 + 1), side))


def clear(array: Pointer, count: Value, filling: Value) -> None:
    for index in loop(0, count, filling.lanes):
        array[index] = filling


def _field(slot: Pointer, name: str) -> Value | Pointer:
    if name in job.ARRAYS:
        return Pointer(slot.view(ADDRESS).vector(0, 0).raw, _KINDS[job.ARRAYS[name]])
    return slot.view(DOUBLE)[0].to(FLOAT) if name in job.REAL_NUMBERS else slot[0]
