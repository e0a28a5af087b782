import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

from core.base.errors import UsageError
from core.imaging.outline import trace


@settings(derandomize=True, max_examples=150, deadline=None)
@given(arrays(bool, st.tuples(st.integers(1, 12), st.integers(1, 12))).filter(np.any))
def test_an_outline_gives_back_the_very_pixels(pixels):
    assert (trace(pixels).rasterise(*pixels.shape[::-1]) == pixels).all()


def test_each_piece_is_one_polygon_with_its_holes():
    pixels = np.zeros((40, 60), bool)
    pixels[2:30, 2:30] = pixels[5:20, 40:55] = True
    pixels[5:10, 5:10] = pixels[15:25, 12:28] = False
    outline = trace(pixels)
    assert len(outline.polygons) == 2
    assert min(map(len, outline.polygons)) == 8
    assert (outline.rasterise(60, 40) == pixels).all()


def test_an_empty_mask_is_refused():
    with pytest.raises(UsageError):
        trace(np.zeros((4, 4), bool))
