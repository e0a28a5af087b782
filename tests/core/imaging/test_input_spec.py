"""Bringing pictures and masks to a network's input, and back."""

from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

from core import Mask, picture_from_array
from core.base.arrays import frozen
from core.imaging.input_spec import InputSpec
from core.imaging.pictures import as_image, made_for, network_input
from core.imaging.resizing import Resizing
from tests.core.imaging.scenery import scenery


def test_each_colour_is_stretched_as_a_grey_picture_is():
    pixels = np.array(scenery())
    planes = [network_input(pixels[..., each].copy(), InputSpec(20, 30)) for each in range(3)]
    assert np.array_equal(network_input(pixels, InputSpec(20, 30, 3)), np.dstack(planes))


def test_transparency_lies_on_mid_grey_in_colour_too():
    clear = np.zeros((9, 9, 4), np.uint8)
    assert network_input(clear, InputSpec(4, 6, 3)) == pytest.approx(np.full((4, 6, 3), 128 / 255))


def test_a_crop_is_the_middle_of_the_resized_picture():
    picture = scenery(size=(192, 144))
    wanted = np.asarray(picture.resize((40, 30), Image.Resampling.LANCZOS))[3:27, 8:32] / 255
    assert as_image(picture, InputSpec(24, 24, 3, crop=0.8)) == pytest.approx(wanted, abs=0.02)


@pytest.mark.parametrize(
    ("resizing", "whole", "top", "left"),
    [  # From 500×375 at 224 / 0.95, by hand.
        (Resizing("bicubic"), (313, 235), 6, 44),
        (Resizing("bicubic", floor=True), (313, 235), 5, 44),
        (Resizing("bicubic", squash=True), (235, 235), 6, 6),
    ],
)
def test_an_owners_crop_is_theirs_to_the_bit(resizing, whole, top, left):
    picture, spec = scenery(size=(500, 375)), InputSpec(224, 224, 3, 0.95, resizing)
    wanted = picture.resize(whole, Image.Resampling.BICUBIC).crop(
        (left, top, left + 224, top + 224)
    )
    image = as_image(picture, spec)
    assert np.array_equal(image, np.array(wanted, np.float32) / 255)
    laid = spec.over_picture(image, picture.size)
    assert laid.shape == (whole[1], whole[0], 3)
    assert np.array_equal(laid[top : top + 224, left : left + 224], image)


def test_the_linear_filter_reads_only_the_four_nearest_pixels():
    pixels = np.random.default_rng(0).integers(0, 256, (16, 16), np.uint8)
    wanted = pixels.reshape(4, 4, 4, 4)[:, 1:3, :, 1:3].mean(axis=(1, 3)) / 255
    assert as_image(pixels, InputSpec(4, 4, resizing=Resizing("linear"))) == pytest.approx(wanted)


@pytest.mark.parametrize("resizing", [None, Resizing()])
@pytest.mark.parametrize("crop", [None, 0.75, 1])
def test_a_mask_a_box_and_a_map_agree_on_where_a_mark_is(crop, resizing):
    spec, size = InputSpec(30, 60, 1, crop, resizing), (240, 240)
    marked = np.zeros((240, 240), bool)
    marked[96:144, 48:120] = True
    inside = Mask(marked, "mark").at_size(spec)
    assert np.array_equal(inside, network_input(255 * marked.astype(np.uint8), spec) > 0.5)
    rows, columns = np.nonzero(inside)
    box = (rows.min(), columns.min(), rows.max() + 1, columns.max() + 1)
    assert spec.region(size, box) == pytest.approx((0.2, 0.4, 0.5, 0.6), abs=1e-9)
    assert spec.point(size, 0.2, 0.4) == pytest.approx(box[:2])
    laid = Image.fromarray(spec.over_picture(inside, size)).resize(size, Image.Resampling.NEAREST)
    assert np.array_equal(laid, marked)


def test_equal_shapes_are_not_equal_inputs():
    whole, cropped = InputSpec(16, 16), InputSpec(16, 16, crop=0.5)
    picture = picture_from_array(np.array(scenery()), "scenery", whole)
    assert (made_for(picture, whole), made_for(picture, cropped)) == (True, False)
    assert np.array_equal(as_image(picture, cropped), network_input(picture.rgba, cropped))


@given(st.data())
def test_preparing_an_edit_again_gives_the_same_bits_as_preparing_it_anew(data):
    height, width, *sides = (data.draw(st.integers(1, 90)) for _ in range(4))
    spec = InputSpec(*sides, *map(data.draw, map(st.sampled_from, ([1, 3], [None, 0.3, 1]))))
    spec = replace(spec, resizing=data.draw(st.sampled_from([None, Resizing()])))
    rng = np.random.default_rng(height)
    before = rng.integers(0, 256, (height, width, 3), np.uint8)
    rows, columns = (slice(*sorted(rng.integers(0, side + 1, 2))) for side in (height, width))
    pixels = before.copy()
    pixels[rows, columns, data.draw(st.integers(0, 2))] ^= 255
    image = frozen(network_input(before, spec))
    assert np.array_equal(spec.prepare_again(pixels, before, image), network_input(pixels, spec))
