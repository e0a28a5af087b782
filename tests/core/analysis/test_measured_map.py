from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose

import core
from core.analysis.faithfulness import box_sums, rectangles
from core.analysis.measured_map import MeasuredMap, measure_further, windows
from core.imaging.erasing import blur_boxes, erase
from tests.core.imaging.scenery import scenery
from tests.tiny import scoring_model, tiny_model

sides = st.integers(1, 70)


def region(shape, box):
    inside = np.zeros(shape[:2], bool)
    inside[box.slices] = True
    return inside


def test_each_fall_is_what_erasing_its_window_does():
    model = tiny_model("abc")
    found = core.measure_map(model, scenery(0, (60, 44)), classes=("c", "a"))
    assert (found.complete, found.classes, found.pixels.shape) == (True, ("c", "a"), (24, 36))
    for box, fall in zip(found.windows, found.falls, strict=True):
        erased = erase(found.image, region(found.image.shape, box))
        assert fall == pytest.approx(
            found.score - model.score(erased, classes=["c", "a"]), abs=1e-5
        )


def test_windows_are_a_quarter_wide_and_an_eighth_apart_and_the_first_tile_the_image():
    found = windows((64, 128))
    assert set(found) == {(8 * y, 16 * x, 8 * y + 16, 16 * x + 32) for y, x in np.ndindex(7, 7)}
    assert (sum(region((64, 128), box) for box in found[:16]) == 1).all()


@given(sides, sides, st.booleans())
def test_any_shape_can_be_erased_and_mapped(height, width, colour):
    rng = np.random.default_rng(0)
    image = rng.random((height, width, 3) if colour else (height, width), np.float32)
    boxes = windows(image.shape) + rectangles(image.shape, rng)
    assert all(0 <= b.top < b.bottom <= height and 0 <= b.left < b.right <= width for b in boxes)
    for box, erased in zip(boxes[::20], blur_boxes(image, boxes[::20]), strict=True):
        assert_allclose(erased, erase(image, region(image.shape, box)), atol=1e-5)
    pixels = MeasuredMap(image, ("a", "b"), 0, tuple(boxes[:49]), (1.0,) * 49).pixels
    assert pixels.shape == (height, width)
    assert 0 < pixels.sum() < np.inf


@pytest.mark.parametrize("shape", [(256, 256), (30, 100)])
def test_where_falls_add_up_the_map_predicts_other_boxes_in_size_and_place(shape):
    y, x = np.meshgrid(*(np.linspace(0, 1, side) for side in shape), indexing="ij")
    truth = np.exp(-60 * ((y - 0.3) ** 2 + (x - 0.7) ** 2)) - np.exp(-40 * ((y - 0.8) ** 2 + x**2))
    boxes, others = windows(shape), rectangles(shape, np.random.default_rng(0))
    found = MeasuredMap(np.zeros(shape), ("a", "b"), 0, boxes, tuple(box_sums(truth, boxes)))
    wanted = box_sums(truth, others)
    assert_allclose(box_sums(found.pixels, others), wanted, atol=0.15 * np.abs(wanted).max())


def test_it_fills_in_and_can_be_cancelled():
    model, picture = tiny_model(), scenery(0, (60, 44))
    whole = core.measure_map(model, picture)
    steps = list(measure_further(replace(whole, windows=(), falls=()), model, None))
    assert next(measure_further(steps[47], model, None)).falls == whole.falls
    assert [(len(each.falls), each.complete) for each in steps[47:]] == [(48, False), (49, True)]
    assert steps[0].pixels[:6, :9].any()
    assert not steps[0].pixels[18:].any()

    def cancel(progress):
        if progress.done == 3:
            raise core.Cancelled("Enough.")

    with pytest.raises(core.Cancelled):
        core.measure_map(model, picture, progress=cancel)


def test_a_network_that_can_only_score_has_its_measured_map_checked():
    model, picture = scoring_model(), scenery(0, (60, 44))
    check = core.check_map(model, picture)
    assert_allclose(check.pixels, core.measure_map(model, picture).pixels)
    assert check.prediction > 0.3
