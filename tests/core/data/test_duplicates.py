import numpy as np
import pytest
from PIL import Image, ImageOps

from core.base.errors import Cancelled
from core.data.duplicates import fingerprint, group_duplicates
from core.data.survey import find_duplicates
from core.imaging.pictures import network_input
from core.scanning.layouts import scan_dataset
from tests.benchmarks.duplicate_figures import groups_of, resaved
from tests.core.imaging.scenery import scenery


@pytest.fixture(scope="module")
def strangers():
    return [resaved(scenery(seed)) for seed in range(12)]


@pytest.mark.parametrize(
    "change",
    [
        lambda image: image,
        lambda image: image.resize((96, 72)),
        lambda image: image.point(lambda level: 40 + level * 0.7),
        ImageOps.mirror,
        lambda image: image.crop((25, 8, 180, 120)),
        lambda image: ImageOps.mirror(image.crop((0, 0, 140, 144))),
        lambda image: image.rotate(90, expand=True),
        ImageOps.flip,
    ],
    ids=[
        "resaved",
        "rescaled",
        "faded",
        "mirrored",
        "cropped",
        "cropped and mirrored",
        "turned",
        "flipped",
    ],
)
def test_a_copy_joins_its_original_and_nothing_else(strangers, change):
    copy = resaved(change(scenery(3)), quality=50)
    assert groups_of([*strangers, copy]) == [[3, 12]]
    assert groups_of([copy, *strangers[:4]]) == [[0, 4]]


def test_two_cuts_from_one_photo_are_joined_by_what_they_share(strangers):
    tiles = [[np.asarray(scenery(20 + 2 * y + x, (160, 100))) for x in (0, 1)] for y in (0, 1)]
    photo = Image.fromarray(np.vstack([np.hstack(row) for row in tiles]))
    left, right = photo.crop((0, 0, 200, 190)), photo.crop((120, 10, 320, 200))
    assert groups_of([resaved(left), *strangers, resaved(right)]) == [[0, 13]]


def test_many_copies_do_not_hide_a_crop():
    wholes = [resaved(scenery(), quality) for quality in range(60, 68)]
    crops = [resaved(scenery().crop((20, 10, 180, 130)), quality) for quality in range(60, 68)]
    assert groups_of(wholes + crops) == [list(range(16))]


def test_equal_hashes_suffice(strangers):
    assert group_duplicates(strangers[:5], list("abbca")) == [[0, 4], [1, 2]]
    assert group_duplicates(strangers[:2], list("aa")) == [[0, 1]]
    assert group_duplicates([], []) == []


def test_patterns_and_lone_shapes_are_copies_only_as_they_lie():
    y, x = np.indices((256, 256))
    drawings = [x < 0, x >= 0]
    for shift in (0, 9, 20):
        drawings += [(y + shift) // 16 % 2, ((x + shift) // 20 + y // 20) % 2]
        drawings += [np.hypot(x - 100 - shift, y - 120) < 40]
    drawings.append(drawings[2])
    marks = [fingerprint(network_input(np.uint8(60 + 120 * each))) for each in drawings]
    assert groups_of(marks) == [[2, 11]]


def test_grouping_can_be_cancelled(strangers):
    def cancel(progress):
        if progress.done == 3:
            raise Cancelled

    with pytest.raises(Cancelled):
        groups_of(strangers, progress=cancel)


def test_copies_are_found_across_classes_past_a_broken_file(tmp_path):
    for name, seed in {"a/1.png": 1, "a/2.png": 2, "b/3.jpg": 2}.items():
        (tmp_path / name).parent.mkdir(exist_ok=True)
        scenery(seed).save(tmp_path / name)
    (tmp_path / "a/0.jpg").touch()
    groups = find_duplicates(scan_dataset(tmp_path).samples)
    assert [[sample.name for sample in group] for group in groups] == [["a/2.png", "b/3.jpg"]]


def test_the_dalmatians_cut_from_one_photo_are_found(caltech):
    groups = find_duplicates(scan_dataset(caltech, ["chair", "dalmatian"]).samples)
    assert {sample.label for group in groups for sample in group} == {"dalmatian"}
    numbers = [[int(sample.path.stem[-4:]) for sample in group] for group in groups]
    assert numbers == [[18, 26], [40, 41], [50, 61], [54, 56]]


def test_airliners_on_white_are_not_copies(caltech):
    paths = sorted((caltech / "airplanes").glob("*.jpg"))[:60]
    assert groups_of([resaved(Image.open(path)) for path in paths]) == []


def test_groups_reach_across_the_workers_runs(monkeypatch):
    rng = np.random.default_rng(0)
    originals = rng.integers(20, 230, (3, 64, 64), np.uint8)
    marks = [originals[n % 3] + rng.integers(0, 3, (64, 64), np.uint8) for n in range(30)]
    monkeypatch.setattr("core.data.duplicates._RUN", 2)
    groups = group_duplicates(marks, [str(n) for n in range(30)])
    assert groups == [list(range(first, 30, 3)) for first in range(3)]
