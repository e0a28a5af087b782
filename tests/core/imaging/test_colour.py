import io

import numpy as np
import pytest
import tifffile
from PIL import Image, ImageCms

from core.imaging.pictures import network_input
from tests.core.imaging.scenery import deep_png, picture_from_bytes, png_bytes, scenery

PHOTO = scenery()
RGB = np.asarray(PHOTO)
GREY = np.asarray(PHOTO.convert("L"))
MID_GREY = np.float32(128 / 255)


def saved(image, kind="TIFF", **options):
    file = io.BytesIO()
    image.save(file, kind, **options)
    return picture_from_bytes(file.getvalue(), "picture")


def as_tiff(values, **options):
    file = io.BytesIO()
    options.setdefault("photometric", "rgb" if values.ndim == 3 else "minisblack")
    tifffile.imwrite(file, values, **options)
    return picture_from_bytes(file.getvalue(), "picture")


def scaled(pixels, white, dtype):
    values = pixels / 255 * white
    return (values if np.dtype(dtype).kind == "f" else np.rint(values)).astype(dtype)


@pytest.mark.parametrize("mode", ["1", "L", "P", "LA", "RGBA", "CMYK"])
def test_a_mode_gives_what_its_visible_pixels_give(mode):
    image = PHOTO.convert(mode)
    assert np.array_equal(saved(image).image, network_input(np.asarray(image.convert("RGB"))))


def test_lab_is_converted():
    lab = ImageCms.profileToProfile(
        PHOTO, ImageCms.createProfile("sRGB"), ImageCms.createProfile("LAB"), outputMode="LAB"
    )
    assert np.array_equal(saved(lab).image, network_input(np.asarray(lab.convert("RGB"))))
    assert np.abs(saved(lab).image - network_input(RGB)).mean() < 1 / 255


def test_cmyk_with_an_unusable_profile_is_still_read():
    picture = saved(PHOTO.convert("CMYK"), icc_profile=b"no profile")
    assert np.array_equal(picture.image, network_input(RGB))


@pytest.mark.parametrize("pixels", [GREY, RGB], ids=["grey", "colour"])
@pytest.mark.parametrize(
    ("white", "dtype", "noted"),
    [
        (65535, "<u2", False),
        (65535, ">u2", False),
        (16383, "<u2", True),
        (1023, "<u2", True),
        (4095, "<u2", True),
        (4095, ">u2", True),
        (255, "<u2", True),
        (1, "f2", False),
        (1, "f4", False),
        (1, "f8", False),
        (255, "f4", True),
    ],
)
@pytest.mark.parametrize("compression", [None, "zlib"])
def test_deep_tiffs_equal_their_eight_bit_original(pixels, white, dtype, noted, compression):
    picture = as_tiff(scaled(pixels, white, dtype), compression=compression)
    assert np.array_equal(picture.image, network_input(pixels))
    assert picture.notes == noted * (f"Values read with 0 as black and {white} as white",)


@pytest.mark.parametrize("white", [65535, 4095])
def test_deep_pngs_and_pgms_equal_their_eight_bit_original(white):
    colour = picture_from_bytes(deep_png(scaled(RGB, white, "u2")), "colour")
    assert np.array_equal(colour.image, network_input(RGB))
    for kind in ("PNG", "PPM"):
        grey = saved(Image.fromarray(scaled(GREY, white, "u2")), kind)
        assert np.array_equal(grey.image, network_input(GREY))


@pytest.mark.parametrize("pixels", [GREY // 20, RGB // 5], ids=["grey", "colour"])
def test_a_dark_picture_widened_to_sixteen_bits_stays_dark(pixels):
    assert np.array_equal(as_tiff(pixels.astype(np.uint16) * 257).image, network_input(pixels))


def test_floats_in_planes_and_with_alpha():
    rgba = np.dstack([RGB, GREY[::-1]])
    picture = as_tiff(np.moveaxis(rgba / 255, 2, 0), planarconfig="separate")
    assert np.array_equal(picture.rgba, rgba)


@pytest.mark.parametrize(
    ("values", "expected"),
    [
        ([-0.1, 0.2, 1.2], [0, 51, 255]),
        ([-1000, -600, 1000], [0, 51, 255]),
        ([-1, -0.6, 1], [0, 51, 255]),
        ([-7, -7, -7], [128, 128, 128]),
    ],
)
def test_floats_outside_the_unit_range(values, expected):
    assert as_tiff(np.float32([values])).rgba[0, :, 0].tolist() == expected


def test_values_that_are_not_finite_are_transparent():
    assert as_tiff(np.float32([[np.nan, np.inf, 0.2]])).rgba[0, :, 3].tolist() == [0, 0, 255]
    assert (as_tiff(np.full((2, 2), np.nan)).image == MID_GREY).all()


@pytest.mark.parametrize("kind", ["PNG", "TIFF", "WEBP"])
def test_hidden_pixels_never_reach_the_network(kind):
    alpha = np.where(GREY > 128, 255, 0).astype(np.uint8)
    picture = saved(Image.fromarray(np.dstack([RGB, alpha])), kind, lossless=True, exact=True)
    flattened = np.where(alpha[..., None], RGB, 128).astype(np.uint8)
    assert np.array_equal(picture.image, network_input(flattened))


@pytest.mark.parametrize(
    "data",
    [
        png_bytes(2, 1, 2, 0, [bytes([0b1001_0000])], transparent=b"\0\2"),
        png_bytes(2, 1, 4, 0, [b"\x73"], transparent=b"\0\7"),
        png_bytes(2, 1, 8, 0, [b"\x07\x03"], transparent=b"\0\7"),
        png_bytes(2, 1, 16, 0, [b"\x70\x01\x70\x02"], transparent=b"\x70\x01"),
        deep_png(np.array([[[0x7001] * 3, [0x0101] * 3]]), transparent=b"\x70\x01" * 3),
    ],
    ids=["2-bit", "4-bit", "8-bit", "16-bit", "16-bit colour"],
)
def test_a_transparent_colour_counts_at_every_depth(data):
    assert picture_from_bytes(data, "keyed").rgba[0, :, 3].tolist() == [0, 255]
