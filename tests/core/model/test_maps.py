import numpy as np
import pytest

from core.imaging.colours import PALETTES
from core.model.maps import MAP_LAYERS, fitting_scale, layer_maps, split_axes
from tests.core.families.hmax.cases import image_of, random_model


@pytest.mark.parametrize("layer", MAP_LAYERS)
def test_the_parts_of_any_split_add_up_to_the_whole(layer):
    why = random_model(kernels=20).explain(image_of("noise"))
    (whole,) = layer_maps(why, layer)
    assert whole.values.sum() == pytest.approx(why.score, rel=1e-4)
    for axis in split_axes(layer):
        parts = sum(each.values for each in layer_maps(why, layer, axis))
        assert parts == pytest.approx(whole.values, abs=1e-5 * np.abs(why.c2).sum())
        assert layer_maps(why, layer, axis, responses=True)[0].values.shape == whole.values.shape


@pytest.mark.parametrize("layer", MAP_LAYERS)
def test_a_cover_puts_each_node_around_the_middle_of_its_receptive_field(layer):
    grid = layer_maps(random_model().explain(image_of("noise")), layer)[0].grid
    cover = grid.cover(np.arange(grid.side**2).reshape(grid.side, grid.side))
    step = grid.image_size / len(cover)
    for row, column in np.ndindex(cover.shape):
        y, x = grid.node_at((row + 0.5) * step), grid.node_at((column + 0.5) * step)
        assert cover[row, column] == y * grid.side + x
    centre = (np.argwhere(cover == grid.side + 1).mean(axis=0) + 0.5) * step
    assert centre == pytest.approx([grid.stride + 0.5] * 2)


def test_an_empty_map_takes_the_colour_of_zero():
    (blank,) = layer_maps(random_model().explain(image_of("blank")), "pixels")
    blank = type(blank)("pixels", "", np.zeros_like(blank.values), blank.grid)
    assert (fitting_scale([blank]).colours(blank.values) == PALETTES["paper"].table[127]).all()
