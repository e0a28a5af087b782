import pytest

from core.base.errors import DatasetError, UsageError
from core.gallery.collection import Item, collect
from core.gallery.scoring import GalleryClassifier, read_features, read_thumbnail
from tests.drawn import draw, small_model, write_folder


def test_files_and_folders_are_listed_once_each(tmp_path):
    root = write_folder(tmp_path / "set", {"bars": 2})
    (tmp_path / "empty").mkdir()
    found = collect([root, root / "bars" / "01.png", tmp_path / "empty", tmp_path / "gone.png"])
    names = [item.full_name for item in found.items]
    assert names == ["set/bars/00.png", "set/bars/01.png", "gone.png"]
    assert [each.reason for each in found.skipped] == ["holds no pictures"]


def test_nothing_to_open_is_an_error(tmp_path):
    with pytest.raises(DatasetError, match="holds no pictures"):
        collect([tmp_path])
    with pytest.raises(UsageError, match="no pictures"):
        collect([tmp_path, tmp_path])


def test_the_nearest_folder_that_names_a_class_is_the_truth(tmp_path):
    for folder in ("Rings/2019", "Rings/bars", "other"):
        (tmp_path / folder).mkdir(parents=True)
        draw("bars", 0).save(tmp_path / folder / "a.png")
    judge = GalleryClassifier(small_model())
    truths = {item.folder: "".join(judge.true_classes(item)) for item in collect([tmp_path]).items}
    assert truths == {"Rings/2019": "rings", "Rings/bars": "bars", "other": ""}
    assert "".join(judge.true_classes(collect([tmp_path / "Rings" / "bars"]).items[0])) == "bars"
    assert "".join(judge.true_classes(Item.of(tmp_path / "Rings" / "bars" / "a.png"))) == "bars"


def test_a_missing_file_is_a_reading_with_its_cause(tmp_path):
    path = tmp_path / "gone.png"
    for reading in (read_features(path, small_model().network), read_thumbnail(path, 32)):
        assert (*reading.identity, reading.features, reading.thumbnail) == ("", "", None, None)
        assert "no such file" in reading.failure
