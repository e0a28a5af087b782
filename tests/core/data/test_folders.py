import numpy as np
import pytest
from PIL import Image

from core.base.errors import DatasetError, UsageError
from core.data.datasets import list_pictures
from core.data.tables import LabelsError
from core.masks.search import plan_masks
from core.scanning.layouts import scan_dataset
from tests.platforms import posix_only


def make(root, *names):
    for name in names:
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_text("BM is how some text starts")


def reasons(root, skipped):
    return {each.path.relative_to(root).as_posix(): each.reason for each in skipped}


def test_listing_is_natural_recursive_and_says_what_it_skips(tmp_path):
    pictures = ["a/deep/1.png", "B2.JPG", "b10.jpg", "c².gif"]
    make(tmp_path, *pictures, ".git/x.png", "._b.jpg", "__MACOSX/x.png", "Thumbs.db", "a/notes")
    listing = list_pictures(tmp_path)
    assert listing.paths == tuple(tmp_path / name for name in pictures)
    assert reasons(tmp_path, listing.skipped) == {
        ".git": "hidden",
        "._b.jpg": "hidden",
        "__MACOSX": "made by the operating system",
        "Thumbs.db": "made by the operating system",
        "a/notes": "not a picture",
    }


@posix_only("symbolic links for ordinary users")
def test_links_are_followed_but_never_in_circles(tmp_path):
    make(tmp_path, "root/real/1.png", "outside/2.png", "beside.png")
    root = tmp_path / "root"
    links = {"alias": "real", "real/up": "..", "above": "..", "gone.png": "x", "self": "self"}
    for name, target in {**links, "more": "../outside"}.items():
        (root / name).symlink_to(target)
    listing = list_pictures(root)
    assert listing.paths == (root / "more/2.png", root / "real/1.png")
    assert reasons(root, listing.skipped).keys() == links.keys()


def test_a_missing_folder_or_a_file_is_refused(tmp_path):
    make(tmp_path, "1.png")
    with pytest.raises(DatasetError, match="no such file"):
        list_pictures(tmp_path / "missing")
    with pytest.raises(DatasetError, match="folder is needed"):
        scan_dataset(tmp_path / "1.png")


def test_classes_are_sorted_unless_named(tmp_path):
    make(tmp_path, "dog/1.png", "dog/pups/2.png", "cat/1.png", "none/a.txt", "stray.png")
    dataset = scan_dataset(tmp_path)
    assert list(dataset.counts.items()) == [("cat", 1), ("dog", 2)]
    assert [sample.name for sample in dataset.of_class("dog")] == ["dog/1.png", "dog/pups/2.png"]
    assert reasons(tmp_path, dataset.skipped).keys() == {"none", "none/a.txt", "stray.png"}
    assert not dataset.has_given_split
    assert scan_dataset(tmp_path, ["dog", "cat"]).classes == ("dog", "cat")


def test_names_are_relative_however_the_root_is_given(tmp_path, monkeypatch):
    make(tmp_path, "a/1.png", "b/1.png")
    monkeypatch.chdir(tmp_path)
    for root in (".", "a/..", tmp_path):
        assert [sample.name for sample in scan_dataset(root).samples] == ["a/1.png", "b/1.png"]


def test_train_and_test_folders_give_the_split(tmp_path):
    make(tmp_path, "Train/a/1.png", "Train/b/1.png", "test/a/2.png", "val/a/3.png")
    dataset = scan_dataset(tmp_path)
    assert dataset.has_given_split
    assert [(sample.name, sample.label, sample.part) for sample in dataset.samples] == [
        ("Train/a/1.png", "a", "train"),
        ("test/a/2.png", "a", "test"),
        ("Train/b/1.png", "b", "train"),
    ]
    assert reasons(tmp_path, dataset.skipped).keys() == {"val"}


def test_a_train_can_be_a_class(tmp_path):
    make(tmp_path, "train/steam/1.png", "bus/1.png")
    assert scan_dataset(tmp_path).classes == ("bus", "train")


@pytest.mark.parametrize(
    ("classes", "message"),
    [
        (None, r"at least 2 classes are needed, and only 'a' has pictures \(none in 'b'\)"),
        (["a"], "at least 2 classes are needed, and only 'a' was chosen"),
        (["a", "b"], "no pictures in 'b'"),
        (["a", "c"], "has no class 'c'; the classes here are 'a', 'b'"),
    ],
)
def test_a_refusal_says_what_is_needed(tmp_path, classes, message):
    make(tmp_path, "a/1.png", "b/notes.txt")
    with pytest.raises(DatasetError, match=message):
        scan_dataset(tmp_path, classes)
    assert scan_dataset(tmp_path, least_classes=1).classes == ("a",)


def test_a_class_cannot_be_named_twice(tmp_path):
    with pytest.raises(UsageError, match="once"):
        scan_dataset(tmp_path, ["a", "a"])


def draw(root, *names, mask=False):
    rng = np.random.default_rng(0)
    for name in names:
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        square = np.pad(np.full((8, 8), 255, np.uint8), 6)
        Image.fromarray(square if mask else rng.integers(0, 256, (20, 20), np.uint8)).save(
            root / name
        )


@pytest.mark.parametrize(
    ("splits", "sentence"),
    [
        (["train", "val"], "train is trained on, and val is held out."),
        (["Training", "VALIDATION"], "Training is trained on, and VALIDATION is held out."),
        (["train", "valid", "Test"], "Test is held out; valid is not used."),
        (["val", "test"], "val is trained on, and test is held out."),
    ],
)
def test_splits_under_their_usual_names(tmp_path, splits, sentence):
    make(tmp_path, *(f"{split}/{label}/1.png" for split in splits for label in "ab"))
    dataset = scan_dataset(tmp_path)
    assert dataset.classes == ("a", "b")
    sides = {sample.name.split("/")[0]: sample.part for sample in dataset.samples}
    assert sides == {splits[0]: "train", splits[-1]: "test"}
    assert dataset.notes[0].endswith(sentence)


@pytest.mark.parametrize(
    ("picture", "mask"),
    [
        ("{0}/{1}.png", "masks/{0}/{1}.png"),
        ("{0}/{1}.png", "silhouettes/{0}/{1}.png"),
        ("{0}/{0}{1}.png", "silhouettes/{0}{1}.png"),
        ("{0}/{1}.png", "{0}/masks/{1}.png"),
        ("{0}/{1}.png", "{0}/{1}_mask.png"),
        ("images/{0}/{1}.png", "masks/{0}/{1}.png"),
    ],
)
def test_masks_within_a_data_set_are_no_pictures(tmp_path, picture, mask):
    places = [(label, number) for label in ("cat", "dog") for number in range(2)]
    draw(tmp_path, *(picture.format(*each) for each in places))
    draw(tmp_path, *(mask.format(*each) for each in places), mask=True)
    dataset = scan_dataset(tmp_path)
    assert dataset.counts == {"cat": 2, "dog": 2}
    plan = plan_masks(dataset.masks, dataset.samples)
    assert [x.path for x in plan.places.values()] == [tmp_path / mask.format(*x) for x in places]


def test_photos_of_masks_and_classes_of_silhouettes_are_classes(tmp_path):
    draw(tmp_path / "photos", "masks/1.png", "hats/1.png", "hats/labels/1.png")
    assert scan_dataset(tmp_path / "photos").counts == {"hats": 2, "masks": 1}
    draw(tmp_path / "drawn", "masks/1.png", "hats/1.png", "caps/1.png", mask=True)
    assert scan_dataset(tmp_path / "drawn").classes == ("caps", "hats", "masks")


def test_accents_match_however_they_are_stored(tmp_path):
    draw(tmp_path, "train/cafe\u0301/e\u0301.png", "val/café/2.png", "train/tea/1.png")
    draw(tmp_path, "masks/train/café/é.png", mask=True)
    dataset = scan_dataset(tmp_path)
    assert dataset.counts == {"café": 2, "tea": 1}
    assert scan_dataset(tmp_path, ["tea", "cafe\u0301"]).counts == {"tea": 1, "cafe\u0301": 2}
    assert plan_masks(dataset.masks, dataset.samples).places[dataset.samples[0].path]


def test_a_flat_folder_takes_its_classes_from_its_one_csv(tmp_path):
    make(tmp_path, "1.png", "2.png", "3.png")
    (tmp_path / "l.csv").write_text("1.png,cat\n2.png,dog\n4.png,dog")
    dataset = scan_dataset(tmp_path)
    assert dataset.counts == {"cat": 1, "dog": 1}
    assert dataset.skipped[0].reason == "line 3: '4.png' matches no picture"
    assert scan_dataset(tmp_path, ["dog", "cat"], labels=tmp_path / "l.csv").classes[0] == "dog"


def test_a_folder_of_one_labelled_class_is_not_said_to_lack_pictures(tmp_path):
    make(tmp_path, "images/1.png", "images/2.png")
    (tmp_path / "images/1.txt").write_text("0 .5 .5 .2 .2")
    with pytest.raises(DatasetError, match="only '0' has pictures; put"):
        scan_dataset(tmp_path)


def test_the_shared_faulty_folders(test_data):
    split = scan_dataset(test_data / "faults" / "train-val")
    assert split.counts == {"cat": 6, "dog": 6}
    assert all((each.part == "test") == each.name.startswith("val/") for each in split.samples)
    assert scan_dataset(test_data / "faults" / "masks-inside").counts == {"cat": 3, "dog": 3}
    folder = test_data / "faults" / "labels"
    assert scan_dataset(folder, labels=folder / "numbers.csv").counts == {"0": 3, "1": 3}
    with pytest.raises(LabelsError, match=r"cp1251 .*--encoding"):
        scan_dataset(folder, labels=folder / "cp1251.csv")
    russian = scan_dataset(folder, labels=folder / "cp1251.csv", encoding="cp1251")
    assert russian.classes == ("кошка", "собака")
