import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

from core.base.errors import UsageError
from core.base.files import content_hash
from core.imaging.pictures import (
    load_image,
    network_input,
    open_picture,
    picture_from_array,
    thumbnail,
)

sides = st.integers(1, 700)


def noise(*shape):
    return np.random.default_rng(0).integers(0, 256, shape, dtype=np.uint8)


@pytest.mark.parametrize("channels", [(), (3,), (4,)])
def test_every_way_in_gives_the_same_bits(tmp_path, channels):
    pixels = noise(120, 330, *channels)
    path = tmp_path / "noise.png"
    Image.fromarray(pixels).save(path)
    image = load_image(path)
    assert (image.dtype, image.shape) == (np.float32, (256, 256))
    assert np.array_equal(network_input(pixels), image)
    opened, drawn = open_picture(path), picture_from_array(pixels, "drawn")
    for picture in (opened, drawn):
        assert np.array_equal(picture.image, image)
        assert (picture.size, picture.rgba.shape) == ((330, 120), (120, 330, 4))
    assert opened.content_hash == content_hash(path)
    assert (opened.name, opened.path, drawn.path) == ("noise.png", path, None)


@given(sides, sides, st.sampled_from([13, 64, 256]))
def test_stretching_is_lanczos(height, width, size):
    grey = noise(height, width)
    expected = Image.fromarray(grey / np.float32(255)).resize((size, size), Image.LANCZOS)
    assert np.abs(network_input(grey, size) - np.clip(expected, 0, 1)).max() < 1e-5


def test_grey_of_the_right_size_is_only_divided():
    grey = noise(256, 256)
    assert np.array_equal(network_input(grey), grey / np.float32(255))


@given(sides, sides, st.integers(0, 255))
def test_flat_stays_flat_and_stripes_stay_level(height, width, level):
    flat = network_input(np.full((height, width, 3), level, dtype=np.uint8))
    assert (flat == np.float32(level / 255)).all()
    stripes = np.broadcast_to(noise(height, 1), (height, width))
    assert not np.ptp(network_input(stripes), axis=1).any()
    assert not np.ptp(network_input(stripes.T), axis=0).any()


def test_an_edit_changes_only_pixels_near_it():
    pixels = noise(480, 640, 3)
    before = network_input(pixels)
    pixels[150:300, 200:400] = 0
    changed = network_input(pixels) != before
    assert changed[80:160, 80:160].any()
    changed[77:163, 77:163] = False
    assert not changed.any()


@pytest.mark.parametrize(
    ("shape", "shown"), [((1, 1), (1, 1)), ((2, 100_000), (1, 2048)), ((4096, 300), (2048, 150))]
)
def test_tiny_and_very_long_pictures(shape, shown):
    picture = picture_from_array(np.full(shape, 51, dtype=np.uint8), "odd")
    assert picture.rgba.shape[:2] == shown
    assert (picture.image == np.float32(0.2)).all()


def test_a_picture_is_unmoved_by_later_changes_to_its_array():
    pixels = noise(8, 8, 4)
    picture = picture_from_array(pixels, "drawn")
    pixels[:] = 0
    assert np.array_equal(picture.rgba, noise(8, 8, 4))
    assert picture.content_hash != picture_from_array(pixels, "drawn").content_hash


def test_thumbnails_keep_proportions_and_leak_no_hidden_colour():
    pixels = np.zeros((200, 600, 4), dtype=np.uint8)
    pixels[:, :301] = (255, 0, 0, 0)
    pixels[:, 301:] = (0, 0, 255, 255)
    small = thumbnail(picture_from_array(pixels, "half"))
    assert small.shape == (32, 96, 4)
    assert not small[small[..., 3] > 0, 0].any()
    assert thumbnail(pixels[:10, :20]).shape == (10, 20, 4)


@pytest.mark.parametrize("pixels", [np.zeros((4, 4)), noise(4, 4, 2), noise(4), noise(0, 4)])
def test_other_arrays_are_refused(pixels):
    with pytest.raises(UsageError, match="uint8 of shape"):
        network_input(pixels)
