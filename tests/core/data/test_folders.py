import pytest

from core.base.errors import DatasetError, UsageError
from core.data.datasets import list_pictures, scan_dataset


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
