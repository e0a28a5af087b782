import pickle

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from core.base.errors import UsageError
from core.imaging.outline import Outline
from core.imaging.pictures import network_input
from core.masks.mask import Mask


def winding_by_angles(polygon, x, y):
    angles = np.angle([complex(px - x, py - y) for px, py in [*polygon, polygon[0]]])
    return round(((np.diff(angles) + np.pi) % (2 * np.pi) - np.pi).sum() / (2 * np.pi))


@given(st.integers(0, 1000), st.integers(1, 14), st.integers(1, 14))
def test_rasterising_agrees_with_a_slow_loop(seed, width, height):
    polygons = np.random.default_rng(seed).uniform(-0.3, 1.3, (2, 7, 2))
    expected = [
        [
            any(
                winding_by_angles(p, (column + 0.5) / width, (row + 0.5) / height) for p in polygons
            )
            for column in range(width)
        ]
        for row in range(height)
    ]
    assert Outline(polygons).rasterise(width, height).tolist() == expected


def test_a_box_covers_exactly_its_pixels_however_it_was_dragged():
    expected = np.zeros((10, 20), bool)
    expected[2:5, 2:16] = True
    assert np.array_equal(Outline.box(0.1, 0.2, 0.8, 0.5).rasterise(20, 10), expected)
    assert np.array_equal(Outline.box(0.8, 0.2, 0.1, 0.5).rasterise(20, 10), expected)
    assert Outline.box(0, 0, 1, 1).rasterise(7, 3).all()


def test_an_outline_survives_json_and_the_trip_to_a_worker():
    outline = Outline(np.random.default_rng(0).random((2, 5, 2)))
    assert {Outline.from_json(outline.to_json()), pickle.loads(pickle.dumps(outline))} == {outline}


@pytest.mark.parametrize(
    "polygons",
    [
        [],
        [[(0, 0), (1, 1)]],
        [(0, 0), (1, 1), (0, 1)],
        [[(0, 0), (1, np.nan), (0, 1)]],
        [[(0, 0), (300, 0), (0, 200)]],
    ],
)
def test_impossible_outlines_are_refused(polygons):
    with pytest.raises(UsageError, match="outline"):
        Outline(polygons)


@pytest.mark.parametrize(
    ("text", "cause"),
    [("[", "not an outline"), ("[]", "not an outline"), ('{"version": 2}', "newer version")],
)
def test_foreign_and_newer_json_is_refused(text, cause):
    with pytest.raises(UsageError, match=cause):
        Outline.from_json(text)


@pytest.mark.parametrize("size", [(600, 200), (200, 600), (90, 70)])
def test_a_mask_is_stretched_as_its_picture_is(size):
    pixels = Outline([[(0.1, 0.2), (0.9, 0.05), (0.4, 0.7)]]).rasterise(*size)
    picture = network_input(pixels.astype(np.uint8) * 255)
    stretched = Mask(pixels, "test").at_size(256)
    assert (stretched != (picture > 0.5)).mean() < 0.002


def test_contours_follow_the_border_and_its_holes():
    pixels = Outline.box(0, 0.2, 0.8, 1).rasterise(20, 10)
    pixels[4:6, 4:8] = False
    lines = Mask(pixels, "test").contours()
    bounds = sorted((*line.min(axis=0), *line.max(axis=0)) for line in lines)
    np.testing.assert_allclose(bounds, [(0, 0.2, 0.8, 1), (0.2, 0.4, 0.4, 0.6)])
    assert all(np.array_equal(line[0], line[-1]) for line in lines)
