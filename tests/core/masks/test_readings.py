import io

import numpy as np
import pytest
from PIL import Image, ImageFilter

from core.base.errors import MaskError, UsageError
from core.base.progress import ignore_progress
from core.data.datasets import Sample
from core.imaging.pictures import open_picture
from core.masks.mask import doubts_about
from core.masks.readings import MaskLevels, MaskReading
from core.masks.search import AmbiguousMasksError, find_mask, load_mask, open_mask, plan_masks
from core.shortcuts.audit.mask_checks import preview_masks
from tests.core.masks.encodings import with_border

SQUARE = np.zeros((60, 60), bool)
SQUARE[15:45, 20:50] = True
LEVELS = with_border(SQUARE)
HALVES = np.indices(SQUARE.shape)[1] >= 30


def read(image, text=None):
    image = Image.fromarray(image) if isinstance(image, np.ndarray) else image
    return MaskLevels(image).object_pixels(MaskReading.parse(text) if text else MaskReading())[0]


def as_jpeg(pixels):
    file = io.BytesIO()
    Image.fromarray(pixels).save(file, "JPEG", quality=85)
    return Image.open(file)


@pytest.fixture
def folder(tmp_path):
    def plan(*masks, background=None):
        samples = []
        for number, values in enumerate(masks):
            for kind, pixels in (("cat", 0 * LEVELS), ("masks/cat", values)):
                (tmp_path / kind).mkdir(parents=True, exist_ok=True)
                Image.fromarray(np.uint8(pixels)).save(tmp_path / kind / f"{number}.png")
            samples.append(Sample(tmp_path / "cat" / f"{number}.png", f"{number}.png", "cat"))
        return plan_masks(tmp_path / "masks", samples, background)

    return plan


def found(plan, number):
    return find_mask(open_picture(list(plan.places)[number]), masks_folder=plan)


@pytest.mark.parametrize(
    "name", ["ignored-border", "trimap", "coloured-background", "grey-labels", "half-size"]
)
def test_the_shared_faulty_masks(name, test_data):
    folder, square = test_data / "faults" / "masks", np.zeros((100, 100), bool)
    square[30:70, 30:70] = True
    with pytest.warns(
        UserWarning, match="enlarged" if name == "half-size" else "is the background"
    ):
        pixels = load_mask(folder / f"{name}.png", open_picture(folder / "picture.png"))
    assert np.array_equal(pixels, with_border(square) > 0 if name == "grey-labels" else square)


def test_many_labels_deep_labels_and_negative_marks():
    cells = SQUARE * (1 + np.indices(SQUARE.shape)[0] // 5 * 12 + np.indices(SQUARE.shape)[1] // 5)
    assert np.array_equal(read(cells.astype(np.uint8)), SQUARE)
    assert np.array_equal(read(cells.astype(np.uint16) * 300), SQUARE)
    assert np.array_equal(read(np.int32([0, 3, -1])[LEVELS]), SQUARE)
    assert np.array_equal(read(np.uint16([0, 3, 65535])[LEVELS]), SQUARE)
    assert np.array_equal(read(np.float32([0, 1, 255])[LEVELS]), SQUARE)
    assert np.array_equal(read(np.uint8([0, 1, 2])[LEVELS]), LEVELS > 0)
    assert np.array_equal(read(np.uint8([0, 128, 255])[SQUARE * (1 + HALVES)]), SQUARE)


@pytest.mark.parametrize(
    "colours",
    [(0, 255, 255), (0, 100, 220), (230, 40, 40), [(0, 200, 250), (200, 150, 50), (250, 0, 250)]],
)
def test_soft_edges_and_lossy_files_keep_every_label(colours):
    pixels = np.uint8(colours)[SQUARE * (1 + HALVES)]
    for image in (Image.fromarray(pixels).filter(ImageFilter.GaussianBlur(0.6)), as_jpeg(pixels)):
        assert np.count_nonzero(read(image) != SQUARE) < 0.1 * SQUARE.sum()


def test_a_preview_knows_whether_its_mask_seems_inverted(folder):
    plan = folder(SQUARE * 255, ~SQUARE * 255, np.full(SQUARE.shape, 255))
    samples = [Sample(path, path.name, "cat") for path in plan.places]
    previews = preview_masks(plan, samples, 3, ignore_progress)
    assert [each.inverted for each in previews] == [False, True, False]


def test_black_and_white_is_never_inverted_unasked(folder):
    inverted = np.uint8(~SQUARE * 255)
    mask = found(folder(inverted, inverted), 0)
    assert np.array_equal(mask.pixels, ~SQUARE)
    assert "may be inverted" in mask.notes[0]
    assert np.array_equal(found(folder(inverted, background="white"), 0).pixels, SQUARE)
    assert np.array_equal(read(as_jpeg(inverted), "white"), SQUARE)


def test_the_folder_decides_for_a_file_whose_edge_would_mislead(folder):
    usual, close_up = np.uint8([5, 9])[SQUARE * 1], np.uint8([9, 5])[SQUARE * 1]
    plan = folder(usual, usual, usual, close_up)
    plan.check_settled()
    assert "5 is the background, and 9 is the object" in plan.sentence
    assert np.array_equal(found(plan, 3).pixels, ~SQUARE)
    picture = open_picture(list(plan.places)[3])
    assert np.array_equal(find_mask(picture, masks_folder=plan.source).pixels, ~SQUARE)
    assert np.array_equal(open_mask(plan.source / "cat/3.png", picture).pixels, SQUARE)


def test_a_border_alone_is_no_object_where_the_folder_ignores_borders(folder):
    plan = folder(*(np.uint8([0, n, 255])[LEVELS] for n in (1, 2, 0)), SQUARE * 255)
    assert "255 is taken as an ignored border" in plan.sentence
    with pytest.raises(MaskError, match="marks no object.*ignored border"):  # noqa: RUF043
        found(plan, 2)
    assert np.array_equal(found(plan, 3).pixels, SQUARE)


@pytest.mark.parametrize("trimaps", [1, 2, 3])
def test_masks_from_two_tools_in_one_folder(folder, trimaps):
    kinds = [[2, 1, 3]] * trimaps + [[0, 1, 255]] * (4 - trimaps)
    plan = folder(*(np.uint8(kind)[LEVELS] for kind in kinds))
    assert all(np.array_equal(found(plan, number).pixels, SQUARE) for number in range(4))


@pytest.mark.parametrize(
    ("masks", "texts"),
    [
        ([1 + HALVES] * 2, ["1", "2"]),
        ([1 + SQUARE, 2 - SQUARE], ["1", "2", "edge"]),
        ([np.uint8([0, 1, 255])[SQUARE * (1 + HALVES)]], ["0,255", "0"]),
    ],
)
def test_two_plausible_readings_need_a_choice(folder, masks, texts):
    plan = folder(*masks)
    assert [reading.text for reading in plan.readings] == texts
    with pytest.raises(AmbiguousMasksError, match="--mask-background"):
        plan.check_settled()
    chosen = folder(*masks, background=texts[1])
    chosen.check_settled()
    assert np.array_equal(found(chosen, 0).pixels, masks[0] != int(texts[1]))


def test_a_reading_is_spelt_as_it_is_parsed():
    assert MaskReading.parse("#00C8FA, white").text == "#00c8fa,255"
    with pytest.raises(UsageError, match="'blue' is no value"):
        MaskReading.parse("blue")


def test_implausible_objects_are_doubted():
    assert not doubts_about(SQUARE)
    assert "thin ring" in doubts_about(LEVELS == 2)[0]
    assert "whole frame" in doubts_about(SQUARE | True)[0]
