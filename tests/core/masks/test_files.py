import io
import random
import struct
import tracemalloc
import zlib

import numpy as np
import pytest
import scipy.io
from PIL import Image, ImageFilter, ImageOps

from core.base.errors import MaskError
from core.imaging.pictures import open_picture, picture_from_array
from core.masks.files import save_mask
from core.masks.mask import Mask
from core.masks.matfile import read_matrices
from core.masks.search import load_mask

pytestmark = pytest.mark.filterwarnings("ignore:.*(background|object):UserWarning")

OBJECT = np.zeros((30, 40), bool)
OBJECT[4:14, 6:26] = True
PICTURE = picture_from_array(np.zeros((30, 40), np.uint8), "photo.jpg")


def painted(on, off=0, dtype=np.uint8, pixels=OBJECT):
    return Image.fromarray(np.array([np.broadcast_to(off, np.shape(on)), on], dtype)[pixels * 1])


def indexed(palette, on=1, off=0, **info):
    image = painted(on, off)
    image.putpalette(palette)
    image.info.update(info)
    return image


def tagged(orientation):
    exif = Image.Exif()
    exif[0x0112] = orientation
    return exif


def mat_bytes(compress=False, **changes):
    """OBJECT as Caltech101 has it: one-based, and relative to a box (top, bottom, left, right)."""
    contour = np.array([[1.5, 21.5, 21.5, 1.5], [2.5, 2.5, 12.5, 12.5]])
    fields = {"box_coord": np.array([[2, 16, 5, 28]], np.uint16), "obj_contour": contour}
    file = io.BytesIO()
    scipy.io.savemat(file, fields | changes, do_compression=compress)
    return file.getvalue()


def png_bytes(image):
    file = io.BytesIO()
    image.save(file, "PNG", exif=tagged(1))
    return file.getvalue()


FORMS = {
    "one bit": Image.fromarray(OBJECT),
    "0 and 1": painted(1),
    "0 and 255": painted(255),
    "16-bit 0 and 1": painted(1, dtype=np.uint16),
    "16-bit 0 and 255": painted(255, dtype=np.uint16),
    "16-bit full": painted(65535, dtype=np.uint16),
    "soft edge": painted(255).filter(ImageFilter.GaussianBlur(0.5)),
    "rgb": painted((255, 255, 255)),
    "rgb 0 and 1": painted((1, 1, 1)),
    "dark blue": painted((0, 0, 64)),
    "opaque rgba": painted((255, 255, 255, 255), (0, 0, 0, 255)),
    "black cut-out on hidden white": painted((0, 0, 0, 255), (255, 255, 255, 0)),
    "translucent overlay": painted((255, 0, 0, 90)),
    "grey and alpha": painted((0, 255), (255, 0)),
    "palette": indexed([0, 0, 0, 128, 0, 0]),
    "palette with white first": indexed([255, 255, 255, 0, 0, 0], on=0, off=1),
    "palette without black": indexed([250, 230, 30, 68, 1, 84]),
    "palette all black": indexed([0] * 6),
    "palette with alpha": indexed([0, 0, 0, 255, 255, 255], on=0, off=1, transparency=1),
}


@pytest.mark.parametrize("form", FORMS)
def test_every_form_of_png_gives_the_same_mask(form, tmp_path):
    FORMS[form].save(tmp_path / "mask.png")
    mask = load_mask(tmp_path / "mask.png", PICTURE)
    assert mask.dtype == bool
    assert np.array_equal(mask, OBJECT)


def test_numbered_objects_all_count(tmp_path):
    labels = OBJECT.astype(np.uint8)
    labels[4:8, 6:26] = 5
    Image.fromarray(labels).save(tmp_path / "mask.png")
    assert np.array_equal(load_mask(tmp_path / "mask.png", PICTURE), OBJECT)


@pytest.mark.parametrize("orientation", range(1, 9))
@pytest.mark.parametrize("width", [40, 30])
def test_masks_follow_all_eight_orientations(orientation, width, tmp_path):
    stored = painted(255, pixels=OBJECT[:, :width])
    stored.save(tmp_path / "photo.jpg", exif=tagged(orientation), quality=95)
    upright = np.asarray(ImageOps.exif_transpose(Image.open(tmp_path / "photo.jpg"))) > 127
    picture = open_picture(tmp_path / "photo.jpg")
    assert np.array_equal(picture.rgba[..., 0] > 127, upright)

    stored.save(tmp_path / "stored.png")
    stored.save(tmp_path / "tagged.png", exif=tagged(orientation))
    save_mask(Mask(upright, "test"), tmp_path / "saved.png")
    (tmp_path / "outline.mat").write_bytes(mat_bytes())
    Image.fromarray(upright).save(tmp_path / "upright.png")
    for path in set(tmp_path.iterdir()) - {picture.path}:
        assert np.array_equal(load_mask(path, picture), upright), path.name


def test_the_mask_of_a_large_picture_is_reduced_with_it_and_can_be_saved(tmp_path):
    pixels = np.zeros((60, 4096), np.uint8)
    pixels[10:30, 1000:3000] = 255
    picture = picture_from_array(pixels, "long.png")
    Image.fromarray(pixels).save(tmp_path / "mask.png")
    mask = load_mask(tmp_path / "mask.png", picture)
    assert np.array_equal(mask, picture.rgba[..., 0] > 127)
    save_mask(mask, tmp_path / "again.png")
    assert np.array_equal(load_mask(tmp_path / "again.png", picture), mask)


def with_checksums(png):
    """Mend a PNG's checksums, so that damage gets as far as the decoder."""
    png, at = bytearray(png), 8
    while (end := at + 8 + int.from_bytes(png[at : at + 4])) + 4 <= len(png):
        png[end : end + 4] = zlib.crc32(png[at + 4 : end]).to_bytes(4)
        at = end + 4
    return bytes(png)


def claiming(width, height):
    png = png_bytes(painted(255))
    return with_checksums(png[:16] + struct.pack(">II", width, height) + png[24:])


def mat_bomb():
    packed = zlib.compress(bytes(30_000_000))
    return mat_bytes()[:128] + struct.pack("<II", 15, len(packed)) + packed


NOISE = np.random.default_rng(0).integers(0, 256, OBJECT.shape, np.uint8)
REFUSED = {
    "transposed.png": (
        lambda: png_bytes(painted(255, pixels=OBJECT.T)),
        "30×40 .* photo.jpg is 40×30",
    ),
    "squat.png": (lambda: png_bytes(painted(255, pixels=OBJECT[::2])), "40×15"),
    "vast.png": (lambda: claiming(20_000, 20_000), "far larger, but photo.jpg is 40×30"),
    "black.png": (lambda: png_bytes(painted(0)), "marks no object"),
    "photo.png": (lambda: png_bytes(Image.fromarray(NOISE)), "photograph"),
    "empty.png": (bytes, "empty"),
    "text.mat": (lambda: b"hello", "not a MAT-file"),
    "cut.mat": (lambda: mat_bytes()[:-9], "cut off"),
    "bomb.mat": (mat_bomb, "too large"),
    "other.mat": (lambda: mat_bytes(obj_contour="text"), "obj_contour"),
    "dot.mat": (lambda: mat_bytes(obj_contour=np.ones((2, 1))), "three points"),
    "nan.mat": (lambda: mat_bytes(obj_contour=np.full((2, 4), np.nan)), "does not fit"),
    "far.mat": (lambda: mat_bytes(box_coord=np.array([[2, 16, 45, 68]])), "does not fit"),
}


@pytest.mark.parametrize("name", REFUSED)
def test_an_unusable_mask_is_refused_by_name(name, tmp_path):
    content, cause = REFUSED[name]
    (tmp_path / name).write_bytes(content())
    with pytest.raises(MaskError, match=f"{name}: .*{cause}"):
        load_mask(tmp_path / name, PICTURE)


def test_a_missing_mask_is_refused_by_name(tmp_path):
    with pytest.raises(MaskError, match=r"gone\.png: .*no such file"):
        load_mask(tmp_path / "gone.png", PICTURE)


def mutated(content, rng):
    data = bytearray(content)
    for _ in range(rng.randint(1, 3)):
        at = rng.randrange(len(data))
        new = rng.choice([rng.randbytes(1), rng.randbytes(4), b"\xff\xff\xff\x7f", b"\0", b""])
        data[at : at + max(len(new), 1)] = new
    return bytes(data[: rng.randrange(len(data))] if rng.random() < 0.1 else data)


@pytest.mark.filterwarnings("error::RuntimeWarning", "ignore::UserWarning:PIL.TiffImagePlugin")
@pytest.mark.parametrize(
    "form", ["mat", "compressed mat", "0 and 255", "16-bit full", "palette with alpha", "rgb"]
)
def test_mutations_load_or_are_refused_by_name_in_little_memory(form, tmp_path):
    content = png_bytes(FORMS[form]) if form in FORMS else mat_bytes("compressed" in form)
    path, rng, outcomes = tmp_path / "mutant", random.Random(0), set()
    tracemalloc.start()
    try:
        for _ in range(250):
            mutant = mutated(content, rng)
            path.write_bytes(with_checksums(mutant) if form in FORMS else mutant)
            try:
                outcomes.add(load_mask(path, PICTURE).shape)
            except MaskError as error:
                outcomes.add(error.path)
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert outcomes == {OBJECT.shape, str(path)}
    assert peak < 20_000_000


def test_real_outlines_read_as_scipy_reads_them(caltech):
    paths = sorted(caltech.parent.glob("Annotations/*/*.mat"))[::10]
    assert paths
    for path in paths:
        ours, theirs = read_matrices(path.read_bytes()), scipy.io.loadmat(path)
        assert all(np.array_equal(ours[key], theirs[key]) for key in ("box_coord", "obj_contour"))
