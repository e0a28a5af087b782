"""From the pixels to C1. A position's 32 channels lie side by side, and make one vector."""

from core.network.compiled.job import (
    C1_SIZE,
    CHANNELS,
    CONTRAST,
    LANES,
    ORIENTATIONS,
    S1_SIZE,
    S2_SIZE,
    SCALES,
    SPARE_COLUMNS,
    STRIDE,
)
from core.network.compiled.source import maths
from core.network.compiled.source.control import Variable, either_way, loop, when
from core.network.compiled.source.frame import Frame, around, band, clear
from core.network.compiled.source.maths import across, added, maximum, where, zeros
from core.network.compiled.source.values import BIT, DOUBLE, FLOAT, Pointer, Value, as_value

MARGIN = S1_SIZE // 2


def contrast(job: Frame, ticket: Value) -> None:
    """As `pixels.enhance_contrast`, with the mirrored border that S1 reads."""
    last = job.size - 1
    for row in band(ticket):
        line = job.contrast + (row + MARGIN) * job.pitch
        line[job.size] = zeros(SPARE_COLUMNS)
        _contrast_row(job, row, line + MARGIN)
        _mirror_ends(line + MARGIN, job.size, MARGIN)
        for edge, mirrored in ((row, -row), (last - row, 2 * last - row)):
            with when((edge > 0) & (edge <= MARGIN)):
                for x in loop(0, job.pitch, LANES):
                    job.contrast[(mirrored + MARGIN) * job.pitch + x] = line.vector(x, LANES)


def _contrast_row(job: Frame, row: Value, result: Pointer) -> None:
    offsets, count = range(-(CONTRAST // 2), CONTRAST // 2 + 1), CONTRAST**2
    sums = job.scratch.view(DOUBLE) + LANES
    squares = sums + job.pitch
    last = job.size - 1
    lines = [job.image + (last - abs(last - abs(row + dy))) * job.size for dy in offsets]
    for x in loop(0, job.size, LANES):
        column = [line.vector(x, LANES).to(DOUBLE) for line in lines]
        sums[x], squares[x] = added(column), maths.sum_of_squares(column)
    for totals in (sums, squares):
        _mirror_ends(totals, job.size, CONTRAST // 2)
    for x in loop(0, job.size, LANES):
        mean = added(sums.vector(x + dx, LANES) for dx in offsets) / count
        energy = added(squares.vector(x + dx, LANES) for dx in offsets)
        variance = (energy - count * mean * mean) / (count - 1)
        pixels = job.image.vector(row * job.size + x, LANES).to(DOUBLE)
        result[x] = (pixels - mean) / maths.sqrt(variance + 1)


def _mirror_ends(line: Pointer, size: Value, margin: int) -> None:
    for step in range(1, margin + 1):
        line[-step], line[size - 1 + step] = line[step], line[size - 1 - step]


def s1(job: Frame, ticket: Value) -> None:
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
                unchanged.value = maths.identical(seen, before)
            for known in either_way(unchanged.value):
                if known:
                    job.s1_dots[first] = job.old_s1_dots.vector(first, tile * CHANNELS)
                    continue
                for textured in either_way(maths.any_bit(seen)):
                    if textured:
                        _filter_tile(job, job.contrast + corner, job.s1_dots + first, tile)
                    else:
                        job.s1_dots[first] = zeros(tile * CHANNELS)


def _tile_pixels(job: Frame, corner: Pointer, tile: int) -> list[Value]:
    lanes = -(-((tile - 1) * STRIDE + S1_SIZE) // LANES) * LANES
    return [corner.vector(job.pitch * y, lanes) for y in range(S1_SIZE)]


def _filter_tile(job: Frame, corner: Pointer, dots: Pointer, tile: int) -> None:
    sums = [Variable(zeros(CHANNELS)) for _ in range(tile)]
    for y in loop(0, S1_SIZE):
        line = corner + y * job.pitch
        for x in loop(0, S1_SIZE):
            taps = job.taps.vector((y * S1_SIZE + x) * CHANNELS, CHANNELS)
            for position, total in enumerate(sums):
                total.value = maths.multiply_add(taps, line[x + position * STRIDE], total.value)
    for position, total in enumerate(sums):
        gain = s1_gain(window_rows(job, corner + position * STRIDE))
        dots[position * CHANNELS] = total.value * gain


def window_rows(job: Frame, corner: Pointer) -> list[Value]:
    """An S1 window, a vector a row. The last lanes hold pixels beyond it."""
    return [corner.vector(job.pitch * y, LANES) for y in range(S1_SIZE)]


def s1_gain(rows: list[Value]) -> Value:
    """What `s1.scale_patches` multiplies a window by."""
    energy = across(where(maths.first_lanes(S1_SIZE, LANES), maths.sum_of_squares(rows), 0))
    return 1 / maths.sqrt(maximum(energy, 1))


def c1(job: Frame, ticket: Value) -> None:
    """As `c1.pool` and `c1.c1_responses`, into one plane a scale with zeros around it."""
    _clear_margins(job, ticket)
    for row in band(ticket):
        columns = job.scratch.view(FLOAT)
        _pool_rows(job, row, columns + C1_SIZE // 2 * CHANNELS)
        for column in loop(0, job.c1_side):
            largest = columns.vector(column * (STRIDE * CHANNELS), CHANNELS)
            for x in range(1, C1_SIZE):
                largest = maximum(
                    largest, columns.vector((column * STRIDE + x) * CHANNELS, CHANNELS)
                )
            job.c1_dots[(row * job.c1_side + column) * CHANNELS] = largest
            responses = _responses(job, largest)
            for scale in range(SCALES):
                own = range(scale * ORIENTATIONS, (scale + 1) * ORIENTATIONS)
                job.planes[job.in_planes(scale, row, column)] = responses.take(own)


def _pool_rows(job: Frame, row: Value, columns: Pointer) -> None:
    """The largest size down each column of S1, with zeros to either side."""
    margin, width = C1_SIZE // 2 * CHANNELS, job.s1_side * CHANNELS
    columns[-margin] = columns[width] = zeros(margin)
    for x in loop(0, width, 4 * CHANNELS):
        largest = Variable(zeros(4 * CHANNELS))
        for y in around(row * STRIDE, C1_SIZE, job.s1_side):
            sizes = abs(job.s1_dots.vector(y * width + x, 4 * CHANNELS))
            largest.value = maximum(largest.value, sizes)
        columns[x] = largest.value


def _responses(job: Frame, dots: Value) -> Value:
    responses = maths.exp2((dots - 1) * (job.s1_beta * (2 * maths.LOG2_E)))
    centred = responses - across(responses) * (1 / CHANNELS)
    whitened = centred / maximum(maths.sqrt(across(centred * centred)), 1)
    return where(job.whiten.differs(0), whitened, responses)


def _clear_margins(job: Frame, ticket: Value) -> None:
    margin, nothing = S2_SIZE // 2, zeros(ORIENTATIONS)
    for scale in loop(0, SCALES):
        plane = job.planes + scale * job.plane_side * job.plane_pitch
        for row in band(ticket):
            clear(plane + (row + margin) * job.plane_pitch, job.plane_pitch, nothing)
        with when(ticket.equals(0)):
            for first in (0, job.c1_side + margin):
                clear(plane + job.plane_pitch * first, job.plane_pitch * margin, nothing)
