"""Where nodes lie on the input."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from core.base.geometry import Box, Grid

windows = st.tuples(st.integers(1, 4), st.integers(1, 2), st.integers(0, 1))


@given(st.lists(windows, min_size=1, max_size=3))
def test_a_field_is_all_that_a_node_reads_through_the_layers(layers):
    grid, reads = Grid.of_pixels(40, 50), [[(n, n) for n in range(side)] for side in (40, 50)]
    for size, stride, padding in layers:
        padding = min(padding, (size - 1) // 2)
        grid = grid.above(size, stride, padding)
        for axis, beneath in enumerate(reads):
            starts = range(-padding, len(beneath) + padding - size + 1, stride)
            spans = (beneath[max(start, 0) : start + size] for start in starts)
            reads[axis] = [(span[0][0], span[-1][1]) for span in spans]
    assert [grid.rows.count, grid.columns.count] == [len(each) for each in reads]
    row, column = grid.rows.count // 2, grid.columns.count // 2
    (top, bottom), (left, right) = reads[0][row], reads[1][column]
    assert grid.field(row, column) == Box(top, left, bottom + 1, right + 1)


@pytest.mark.parametrize("window", [(1, 1, 0), (11, 2, 5), (4, 4, 0), (3, 2, 0)])
def test_a_cover_puts_each_node_around_the_middle_of_its_receptive_field(window):
    grid = Grid.of_pixels(24, 36).above(*window)
    nodes = np.arange(grid.rows.count * grid.columns.count).reshape(grid.rows.count, -1)
    cover = grid.cover(nodes)
    step = 24 / len(cover)
    for row, column in np.ndindex(cover.shape):
        assert cover[row, column] == nodes[grid.node_at((row + 0.5) * step, (column + 0.5) * step)]
    covered, field = np.argwhere(cover == nodes[3, 4]), grid.field(3, 4)
    middle = [(field.top + field.bottom) / 2, (field.left + field.right) / 2]
    assert (covered.mean(axis=0) + 0.5) * step == pytest.approx(middle)
    assert (*covered.min(axis=0) * step, *(covered.max(axis=0) + 1) * step) == grid.cell(3, 4)
