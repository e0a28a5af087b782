import io
import itertools
import zlib

import numpy as np
import pytest
import tifffile
from PIL import Image, PngImagePlugin

from core.base.errors import PictureError
from core.imaging.pictures import open_picture, picture_from_array
from tests.core.imaging.scenery import picture_from_bytes, scenery

RGB = np.asarray(scenery().resize((24, 18))) // 2 + 60  # Neither black nor white is in it.
TYPES = ["u1", "i1", "u2", "i2", "u4", "i4", "f2", "f4", "f8"]


def as_type(pixels, kind):
    if kind[0] == "f":
        return (pixels / 255).astype(kind)
    limits = np.iinfo(kind)
    return (pixels.astype(np.int64) * ((limits.max - limits.min) // 255) + limits.min).astype(kind)


def read_tiff(values, **options):
    file = io.BytesIO()
    tifffile.imwrite(file, values, **options)
    return picture_from_bytes(file.getvalue(), "picture", 8).rgba


@pytest.mark.parametrize("kind", TYPES)
def test_the_product_of_a_tiffs_options(kind):
    alpha = RGB[::-1, :, :1]
    grey = np.dstack([RGB[..., 0]] * 3)
    meanings = {
        "grey": (RGB[..., 0], grey, {"photometric": "minisblack"}),
        "white is zero": (255 - RGB[..., 0], grey, {"photometric": "miniswhite"}),
        "colour": (RGB, RGB, {"photometric": "rgb"}),
        "planes": (np.moveaxis(RGB, 2, 0), RGB, {"photometric": "rgb", "planarconfig": "separate"}),
        "alpha": (np.dstack([RGB, alpha]), np.dstack([RGB, alpha]), {"photometric": "rgb"}),
    }
    packings = [(None, None), ("packbits", None), ("zlib", None), ("lzw", True), ("zstd", None)]
    for case in itertools.product(meanings, "<>", packings, [False, True]):
        meaning, order, (compression, predictor), big = case
        stored, wanted, options = meanings[meaning]
        pixels = read_tiff(
            as_type(stored, kind),
            byteorder=order,
            compression=compression,
            predictor=predictor,
            bigtiff=big,
            tile=(16, 16) if compression == "zlib" else None,
            **options,
        )
        assert np.array_equal(pixels[..., : wanted.shape[2]], wanted), case


def test_tiffs_of_bits_palettes_inks_and_further_channels():
    dark = RGB[..., 0] < 120
    assert np.array_equal(read_tiff(dark, photometric="miniswhite")[..., 0], ~dark * 255)
    assert np.array_equal(read_tiff(dark, photometric="minisblack")[..., 0], dark * 255)
    colours = np.arange(768, dtype=np.uint16).reshape(3, 256) * 85
    indexed = read_tiff(RGB[..., 0], colormap=colours, bigtiff=True, byteorder=">")
    assert np.array_equal(indexed[..., :3], colours.T[RGB[..., 0]] >> 8)
    inks = np.dstack([255 - RGB, 0 * RGB[..., 0]]).astype(np.uint16) * 257
    assert np.array_equal(read_tiff(inks, photometric="separated")[..., :3], RGB)
    infrared = read_tiff(np.dstack([RGB, RGB[..., 0]]), photometric="rgb", extrasamples=[0])
    assert (infrared[..., 3] == 255).all()
    halved = np.dstack([RGB // 2, np.full(dark.shape, 128, np.uint8)])
    assert np.abs(read_tiff(halved, extrasamples=[1])[..., :3] - RGB.astype(int)).max() <= 2
    assert np.abs(read_tiff(RGB, compression="jpeg")[..., :3] - RGB.astype(int)).mean() < 6


def test_signed_values_in_a_narrow_range_keep_their_contrast():
    assert read_tiff(np.int16([[-1000, -600, 1000]]))[0, :, 0].tolist() == [0, 51, 255]


@pytest.mark.parametrize("chunk", ["profile", "text", "text after the pixels"])
def test_large_metadata_in_a_png_is_passed_over(chunk):
    file, info = io.BytesIO(), PngImagePlugin.PngInfo()
    info.add_itxt("XML:com.adobe.xmp", "x" * 2_000_000, zip=True)
    options = {"profile": {"icc_profile": bytes(2_000_000)}, "text": {"pnginfo": info}}
    Image.fromarray(RGB).save(file, "PNG", **options.get(chunk, {}))
    png = file.getvalue()
    if chunk not in options:
        body = b"zTXtkey\0\0" + zlib.compress(bytes(2_000_000))
        png = (
            png[:-12]
            + (len(body) - 4).to_bytes(4)
            + body
            + zlib.crc32(body).to_bytes(4)
            + png[-12:]
        )
    assert np.array_equal(picture_from_bytes(png, "picture").rgba[..., :3], RGB)


@pytest.mark.parametrize("options", [{}, {"progressive": True}, {"restart_marker_blocks": 1}])
@pytest.mark.parametrize("mode", ["RGB", "L", "CMYK"])
def test_a_jpeg_may_lack_its_end_but_no_more_than_its_last_block(options, mode):
    file = io.BytesIO()
    Image.fromarray(RGB).convert(mode).save(file, "JPEG", quality=60, **options)
    jpeg = file.getvalue()
    whole, read = picture_from_bytes(jpeg, "whole"), []
    for length in range(jpeg.index(b"\xff\xda"), len(jpeg)):
        try:
            cut = picture_from_bytes(jpeg[:length], "cut")
        except PictureError as error:
            assert "cut off" in error.cause  # noqa: PT017
            continue
        wrong = (cut.rgba != whole.rgba).any(axis=2)
        assert not wrong.any() or "lacks its end" in cut.notes[0]
        wrong[15:, 15:] = False
        assert not wrong.any(), length
        read.append(len(jpeg) - length)
    assert not whole.notes
    assert read[-2:] == ([] if "progressive" in options else [2, 1])


def test_the_shared_faulty_pictures_equal_the_plain_one(test_data):
    pictures = {p.name: open_picture(p) for p in (test_data / "faults" / "pictures").iterdir()}
    assert len(pictures) == 8
    for name, picture in pictures.items():
        difference = np.abs(picture.rgba - pictures["plain.png"].rgba.astype(int))
        assert difference.mean() <= (2 if name.endswith(".jpg") else 0), name


def test_an_array_of_one_channel_is_grey():
    deep, flat = picture_from_array(RGB[..., :1], "deep"), picture_from_array(RGB[..., 0], "flat")
    assert np.array_equal(deep.rgba, flat.rgba)
    assert np.array_equal(deep.image, flat.image)
