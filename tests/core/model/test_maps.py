import numpy as np

from core.imaging.colours import PALETTES
from core.model.maps import fitting_scale, layer_maps
from tests.core.families.hmax.cases import image_of, random_model


def test_an_empty_map_takes_the_colour_of_zero():
    (blank,) = layer_maps(random_model().explain(image_of("blank")), "pixels")
    blank = type(blank)("pixels", "", np.zeros_like(blank.values), blank.grid)
    assert (fitting_scale([blank]).colours(blank.values) == PALETTES["paper"].table[127]).all()
