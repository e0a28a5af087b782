import io
import os
import subprocess
import sys

import numpy as np
import pillow_heif
import pytest
import tifffile
from PIL import Image, ImageOps

from core.base.errors import PictureError
from core.data.datasets import list_pictures
from core.imaging.pictures import load_image, network_input, open_picture
from tests.core.imaging.scenery import picture_from_bytes, png_bytes, scenery
from tests.platforms import file_name

PHOTO = scenery()
EXPECTED = network_input(np.asarray(PHOTO))
# The largest mean difference from the original that each format's compression explains.
FORMATS = {
    **dict.fromkeys(["PNG", "TIFF", "BMP", "PPM"], 0),
    **dict.fromkeys(["JPEG", "WEBP", "AVIF", "HEIF", "GIF"], 0.02),
}


def encoded(image, kind, **options):
    file = io.BytesIO()
    if kind == "HEIF":
        pillow_heif.from_pillow(image).save(file, quality=80, **options)
    else:
        image.save(file, kind, **options)
    return file.getvalue()


def cause(path):
    with pytest.raises(PictureError) as caught:
        load_image(path)
    assert str(path) in str(caught.value)
    return caught.value.cause


@pytest.mark.parametrize("kind", FORMATS)
def test_content_decides_whatever_the_name(tmp_path, kind):
    path = tmp_path / file_name("<b>é 犬 =1+1.TXT")
    path.write_bytes(encoded(PHOTO, kind))
    assert np.abs(load_image(path) - EXPECTED).mean() <= FORMATS[kind]
    assert list_pictures(tmp_path).paths == (path,)


@pytest.mark.parametrize("orientation", range(1, 9))
@pytest.mark.parametrize("kind", ["JPEG", "PNG", "TIFF", "WEBP", "AVIF", "HEIF", "float TIFF"])
def test_every_orientation_comes_out_upright(tmp_path, kind, orientation):
    upright = PHOTO.resize((96, 64))
    stored = upright.copy()
    stored.getexif()[274] = {6: 8, 8: 6}.get(orientation, orientation)
    stored = ImageOps.exif_transpose(stored)
    exif = Image.Exif()
    exif[274] = orientation
    path = tmp_path / "turned"
    if kind == "float TIFF":
        tag = (274, "H", 1, orientation)
        tifffile.imwrite(path, np.asarray(stored) / 255, photometric="rgb", extratags=[tag])
    else:
        path.write_bytes(encoded(stored, kind, exif=exif.tobytes()))
    picture = open_picture(path)
    assert picture.size == (96, 64)
    assert np.abs(picture.image - network_input(np.asarray(upright))).mean() < 0.02
    assert picture.orientation == (1 if kind == "HEIF" else orientation)


@pytest.mark.parametrize("kind", ["GIF", "PNG", "TIFF", "WEBP", "AVIF"])
def test_the_first_frame_is_taken_and_noted(kind):
    data = encoded(PHOTO, kind, save_all=True, append_images=[scenery(1), scenery(2)])
    picture = picture_from_bytes(data, "film")
    assert picture.notes == ("First of 3 frames",)
    assert np.abs(picture.image - EXPECTED).mean() < 0.02


def test_files_that_are_no_pictures_get_their_cause(tmp_path):
    (tmp_path / "empty.png").touch()
    (tmp_path / "text.jpg").write_text("BMW and P5 are not pictures")
    assert "no such file" in cause(tmp_path / "missing.png")
    assert "empty" in cause(tmp_path / "empty.png")
    assert "not a picture" in cause(tmp_path / "text.jpg")
    assert "folder" in cause(tmp_path)


@pytest.mark.skipif(not hasattr(os, "mkfifo"), reason="needs named pipes")
def test_a_pipe_is_refused_without_waiting(tmp_path):
    os.mkfifo(tmp_path / "pipe.png")
    assert "not an ordinary file" in cause(tmp_path / "pipe.png")


@pytest.mark.parametrize("kind", FORMATS)
@pytest.mark.parametrize("share", [0.02, 0.5, 0.9])
def test_a_cut_off_file_says_so(tmp_path, kind, share):
    data = encoded(PHOTO, kind)
    (tmp_path / "cut").write_bytes(data[: int(len(data) * share)])
    assert "cut off" in cause(tmp_path / "cut")


@pytest.mark.filterwarnings("ignore::UserWarning")
@pytest.mark.parametrize("kind", FORMATS)
def test_mutated_files_load_or_are_refused(kind):
    rng = np.random.default_rng(0)
    data = np.frombuffer(encoded(PHOTO.resize((32, 24)), kind), dtype=np.uint8)
    refused = 0
    for _ in range(25):
        mutated = data.copy()
        mutated[rng.integers(0, min(len(data), 300), 5)] = rng.integers(0, 256, 5)
        try:
            assert np.isfinite(picture_from_bytes(mutated.tobytes(), "mutant").image).all()
        except PictureError:
            refused += 1
    assert refused


@pytest.mark.skipif(sys.platform != "linux", reason="needs a cap on memory")
def test_under_a_memory_cap_huge_pictures_are_refused_and_the_next_is_read(tmp_path):
    (tmp_path / "past.png").write_bytes(png_bytes(40_000, 40_000, 8, 2, [bytes(120_000)]))
    (tmp_path / "within.png").write_bytes(png_bytes(20_000, 20_000, 8, 2, [bytes(60_000)]))
    PHOTO.save(tmp_path / "small.png")
    script = """
import resource, sys
resource.setrlimit(resource.RLIMIT_AS, (2**30, 2**30))
from core.base.errors import PictureError
from core.imaging.pictures import load_image
for path in sys.argv[1:]:
    try:
        print(load_image(path).shape)
    except PictureError as error:
        print(error.cause)
print([name for name in ("scipy", "pillow_heif", "tifffile") if name in sys.modules])
"""
    paths = [tmp_path / f"{name}.png" for name in ("past", "within", "small")]
    past, within, small, heavy_imports = subprocess.check_output(
        [sys.executable, "-c", script, *paths],
        env={**os.environ, "OPENBLAS_NUM_THREADS": "1"},
        text=True,
    ).splitlines()
    assert "40,000×40,000" in past
    assert "500 megapixels" in past
    assert "memory" in within
    assert (small, heavy_imports) == ("(256, 256)", "[]")


def test_the_callers_settings_of_pillow_are_neither_changed_nor_in_the_way(tmp_path):
    for kind in FORMATS:
        (tmp_path / kind).write_bytes(encoded(PHOTO.resize((200, 400)), kind))
    PHOTO.resize((200, 400)).convert("YCbCr").save(tmp_path / "YCbCr", "TIFF", compression="jpeg")
    script = """
import sys, warnings
from PIL import Image
Image.MAX_IMAGE_PIXELS = 30_000
import core
print(*{core.open_picture(path).size for path in sys.argv[2:]}, Image.MAX_IMAGE_PIXELS)
print([each for each in warnings.filters if "PIL" in str(each)])
try:
    Image.open(sys.argv[1])
except Image.DecompressionBombError:
    print("guarded")
"""
    command = [sys.executable, "-c", script, tmp_path / "JPEG", *tmp_path.iterdir()]
    said = subprocess.check_output(command, text=True)
    assert said.splitlines() == ["(200, 400) 30000", "[]", "guarded"]


def test_a_jpeg_far_past_the_limit_is_refused_by_our_limit(tmp_path):
    data = encoded(PHOTO.resize((200, 400)), "JPEG")
    (tmp_path / "huge").write_bytes(
        data.replace(b"\x08\x01\x90\x00\xc8", b"\x08" + b"\xea\x60" * 2)
    )
    assert "60,000×60,000 pixels, and the limit is 500 megapixels" in cause(tmp_path / "huge")


def test_every_public_sample_opens(test_data):
    listing = list_pictures(test_data / "formats")
    assert all(skipped.path.stem == "LICENSE" for skipped in listing.skipped)
    pictures = {path.name: open_picture(path) for path in listing.paths}
    for name in ("tbbn0g04.png", "tbbn2c16.png", "tbbn3p08.png", "star.gif", "transparent.webp"):
        assert pictures[name].rgba[0, 0, 3] == 0
        assert pictures[name].image[0, 0] == np.float32(128 / 255)
    for orientation in range(2, 9):  # They differ in the digit that each shows.
        turned = pictures[f"Landscape_{orientation}.jpg"]
        assert np.abs(turned.image - pictures["Landscape_1.jpg"].image).mean() < 0.005
