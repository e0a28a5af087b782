"""A picture has one identity and one label, in all that reads a folder."""

import shutil
from dataclasses import replace

import numpy as np
import pytest
from PIL import Image, PngImagePlugin

import core
from core.data.label_edits import LabelEdit
from core.gallery.collection import collect
from core.gallery.scoring import GalleryClassifier, PictureData
from core.imaging.identity import identify
from core.shortcuts.reading import read_folder
from tests.drawn import draw, drawn_folder, small_model, small_options, write_folder
from tests.tiny import tiny_model


@pytest.fixture
def folder(tmp_path):
    return shutil.copytree(drawn_folder(), tmp_path / "drawn")


def comment(*paths):
    (info := PngImagePlugin.PngInfo()).add_text("Comment", "checked")
    for path in paths:
        Image.open(path).convert("RGBA").save(path, pnginfo=info)


def edit(path, label, **more):
    digest, pixels = identify(path)
    name = f"{path.parent.name}/{path.name}"
    return {digest: LabelEdit(label, path.parent.name, name, pixels, **more)}


def held_out(model):
    return [entry.name for entry in model.task().split if entry.held_out]


def labels(model, folder, edits=None):
    """Of the unseen pictures, by name, once Explore, the audit and the comparison agree on them."""
    classifier, explored = GalleryClassifier(model, edits=edits), {}
    for item in collect([folder]).items:
        data = PictureData(identify(item.path), np.zeros(model.network.feature_count))
        said = classifier.judge(item, data)
        if said.truth and not said.trained_on:
            explored[item.full_name] = said.truth
    audited = read_folder(folder, model, edits=edits).samples
    unseen = [s for s in audited if not model.trained_on(identify(s.path), part=s.part)]
    assert {sample.name: sample.label for sample in unseen} == explored
    compared = core.compare_models(model, model, folder, edits=edits).pictures
    assert {each.sample.name: each.sample.label for each in compared} == explored
    return explored


def test_a_picture_is_known_through_a_change_of_metadata_but_not_of_a_pixel(folder, tmp_path):
    small_model().save(tmp_path / "m.hmax")
    model, notebook = core.Model.load(tmp_path / "m.hmax"), core.Notebook(tmp_path / "notes")
    first, *_ = names = held_out(model)
    notebook.set_note(core.open_picture(folder / first), "blurred")
    notebook.set_label_edits({identify(folder / first): LabelEdit(None)})
    comment(*folder.glob("*/*"))
    notebook = core.Notebook(notebook.path)
    assert list(labels(model, folder, notebook.label_edits())) == names[1:]
    assert notebook.set_star(core.open_picture(folder / first), True).note == "blurred"
    assert len(notebook.entries()) == 1
    pixels = np.array(Image.open(folder / model.feature_origins[0].name))
    assert model.imprinted_from(core.picture_from_array(pixels, "pasted"))
    pixels[-1, -1, 0] ^= 1
    assert not model.trained_on(core.picture_from_array(pixels, "touched"))


@pytest.mark.parametrize("size", [(96, 96), (1300, 1000)])
def test_the_same_pixels_have_one_hash_in_any_form(tmp_path, size):
    grey = draw("bars", 0, size)
    grey.save(tmp_path / "a.bmp")
    arrays = [np.asarray(grey.convert(mode)) for mode in ("L", "RGB", "RGBA")]
    hashes = [
        core.picture_from_array(each, "", 8).pixel_hash for each in (*arrays, arrays[0][::-1])
    ]
    assert [each == identify(tmp_path / "a.bmp").pixel_hash for each in hashes] == [True] * 3 + [
        False
    ]


def test_what_was_stored_by_the_files_hash_alone_still_matches(tmp_path):
    task, picture = small_model().task(), core.open_picture(drawn_folder() / "bars/00.png")
    old = replace(task, split=tuple(replace(each, pixel_hash="") for each in task.split))
    assert list(labels(small_model().with_task(old), drawn_folder())) == held_out(small_model())
    core.Notebook(tmp_path / "notes").set_star(picture.content_hash, True)
    assert core.Notebook(tmp_path / "notes").entry(picture).starred


def test_a_moved_picture_has_its_new_folders_class_whatever_was_said_before(folder):
    name = held_out(small_model())[0]
    edits = edit(folder / name, "slants")
    (folder / name).rename(folder / "rings/moved.png")
    assert labels(small_model(), folder)["rings/moved.png"] == "rings"
    assert labels(small_model(), folder, edits)["rings/moved.png"] == "rings"


def test_a_table_overrules_a_folder_for_good_and_an_edit_until_it_is_undone(folder):
    dataset, how = core.scan_dataset(folder), {"network": tiny_model()}
    name = held_out(core.train(dataset, **how).model)[0]
    model = core.train(dataset, edits=edit(folder / name, "Ring"), **how).model
    assert labels(model, folder, edit(folder / name, "Ring"))[name] == "rings"
    assert labels(model, folder)[name] == "bars"
    split = tuple(replace(each, edited=False) for each in model.task().split)
    assert labels(model.with_task(replace(model.task(), split=split)), folder)[name] == "rings"


def test_excluding_a_copy_leaves_its_original(folder):
    name = held_out(small_model())[0]
    copy = shutil.copy(folder / name, folder / "rings/copy.png")
    plain, named = edit(copy, None), edit(copy, "", copies=("rings/copy.png",))
    for edits in (plain, named):
        assert list(labels(small_model(), folder, edits)) == held_out(small_model())
        assert core.with_label_edits(core.scan_dataset(folder), edits).counts == {
            "bars": 8,
            "rings": 8,
        }
    copy.unlink()
    assert name in labels(small_model(), folder, named)
    assert name not in labels(small_model(), folder, plain)  # As if it had been moved.


def test_a_label_that_is_no_class_is_named(folder):
    edited = core.with_label_edits(core.scan_dataset(folder), edit(folder / "bars/00.png", "rnigs"))
    assert "1 picture excluded, counting any relabelled 'rnigs'" in edited.notes[-1]


def test_an_imported_network_is_taken_to_know_the_training_part(tmp_path):
    write_folder(tmp_path / "train", {"bars": 2, "rings": 2})
    write_folder(tmp_path / "val", {"bars": 1, "rings": 1}, first_seed=9)
    model = small_model().with_task(replace(small_model().task(), split=()))
    assert labels(model, tmp_path) == {"val/bars/00.png": "bars", "val/rings/00.png": "rings"}


def test_no_copy_crosses_a_split_of_evaluate(tmp_path, monkeypatch):
    for number in range(24):
        (tmp_path / "ab"[number % 2]).mkdir(exist_ok=True)
        draw("bars", number % 8).save(tmp_path / "ab"[number % 2] / f"{number}.png")
    sides = []

    def run_splits(_, pictures, halves, *others):
        sides.extend(half[np.array(pictures.groups)] for half in halves)
        return [0.5], ()

    monkeypatch.setattr("core.training.evaluation._run_splits", run_splits)
    core.evaluate(tmp_path, options=small_options(per_class=6), splits=5)
    assert [sorted(each.sum(axis=1)) for each in sides] == [[0] * 4 + [3] * 4] * 5
    assert len({each.tobytes() for each in sides}) > 1
    with pytest.raises(core.UsageError, match="use 1 to 1,000"):
        core.evaluate(tmp_path, splits=10**9)


EDITS = {
    "a1": LabelEdit("bee", "ant", "ant/1, é.png", "f0", ("ant/copy.png",)),
    "b2": LabelEdit(None, "bee", "bee/2.png", copies=("bee/2.png", "bee/3.png")),
    "c3": LabelEdit("", "bee", "bee/4.png", copies=("bee/4.png",)),
}


@pytest.mark.parametrize(
    "change",
    [
        lambda text: text.encode("utf-16"),
        lambda text: text.replace('",', '";').replace(',"', ';"').encode("cp1252"),
        lambda text: (
            text.replace('",', '"\t').replace(',"', '\t"').replace("2\t", "2.0\t").encode()
        ),
        lambda text: text.replace("content_hash", " Content Hash ").replace("yes", "TRUE").encode(),
        lambda text: ("My edits\n\n" + text.replace("\n", "\n,,\n") + text).encode(),
    ],
)
def test_an_export_is_read_however_it_was_saved_again(tmp_path, change):
    core.save_label_edits(EDITS, path := tmp_path / "edits.csv")
    path.write_bytes(change(path.read_text("utf-8-sig")))
    assert core.read_label_edits(path) == EDITS


def test_a_huge_file_of_edits_is_refused_unread(tmp_path):
    with (tmp_path / "edits.csv").open("wb") as file:
        file.truncate(60_000_000)
    with pytest.raises(core.LabelsError, match="limit of 50 MB"):
        core.read_label_edits(tmp_path / "edits.csv")
