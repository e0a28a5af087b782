"""The audit and importance take each picture's class from the same places as the gallery."""

import shutil

import pytest

from core import LabelEdit, Notebook, find_held_out, load_audit, mend, run_audit, save_audit
from core.base.errors import DatasetError
from core.base.files import content_hash
from core.scanning.layouts import scan_dataset
from core.shortcuts.audit.running import edits_changed, with_edits
from tests.core.shortcuts.audit.planted import colour_shortcut
from tests.imported import CHAIRS, DOG, coloured_grounds, many_class_model
from tests.tiny import tiny_model


def edits_of(folder, labels):
    return {
        content_hash(folder / name): LabelEdit(label, name.split("/")[0], name)
        for name, label in labels.items()
    }


def test_relabelled_pictures_keep_their_masks_and_excluded_ones_go(tmp_path):
    model, folder = colour_shortcut(tmp_path, tiny_model()), tmp_path / "pictures"
    # The even ones were trained on.
    labels = {"chair/0.png": "dalmatian", "chair/1.png": "dalmatian"}
    edits = edits_of(folder, labels | dict.fromkeys(["dalmatian/0.png", "dalmatian/1.png"]))
    notebook = Notebook(tmp_path / "notes.sqlite")
    notebook.set_label_edits(edits)
    audit = run_audit(folder, model, masks=tmp_path / "masks", notebook=notebook)
    case = audit.case("chair/1.png")
    assert (case.sample.label, case.correct, case.mask_kind) == ("dalmatian", False, "file")
    assert len(audit.cases) == 18
    assert "Label edits: 2 pictures relabelled and 2 excluded." in audit.notes
    assert not edits_changed(audit, edits | {"of another folder": LabelEdit(None)})
    assert edits_changed(audit, edits | edits_of(folder, {"chair/3.png": None}))
    assert edits_changed(audit, edits_of(folder, labels))
    save_audit(audit, tmp_path / "audit")
    assert load_audit(tmp_path / "audit", model).edits == edits

    split = {entry.name: entry.label for entry in mend(audit).model.task().split}
    assert split == {case.name: case.sample.label for case in audit.cases}

    test = find_held_out(model, folder, edits=edits)
    unseen = {case.name: case.sample.label for case in audit.ranked()}
    assert {each.name: each.label for each in test.samples} == unseen
    assert test.notes == ("Label edits: 1 picture relabelled and 1 excluded.",)
    with pytest.raises(DatasetError, match="exclude them all"):
        run_audit(
            folder, model, edits={content_hash(p): LabelEdit(None) for p in folder.glob("*/*")}
        )


def test_an_edit_may_name_a_folder_or_one_of_the_models_classes(tmp_path):
    folder = coloured_grounds(tmp_path, 5)
    labels = {"chair/0.png": DOG, "sky/0.png": "chair", "Dalmatians/0.png": CHAIRS[1]}
    edits = edits_of(folder, labels | {"chair/1.png": "thing 3", "chair/2.png": "unknown"})
    edits[content_hash(folder / "chair/3.png")] = LabelEdit("cheerful", "sad")  # Another task's.
    audit = run_audit(folder, many_class_model(folder), matches={"chair": CHAIRS}, edits=edits)
    found = {case.name: case.sample.label for case in audit.cases}
    assert [found[name] for name in labels] == ["Dalmatians", "chair", "chair"]
    assert [found.get(f"chair/{n}.png") for n in (1, 2, 3)] == ["thing 3", None, "chair"]
    assert audit.matches == {"chair": CHAIRS, "Dalmatians": (DOG,), "thing 3": ("thing 3",)}


def test_a_network_from_elsewhere_is_judged_on_val_and_mended_on_train(tmp_path):
    model = many_class_model(coloured_grounds(tmp_path / "all", 10))
    for path in (tmp_path / "all").glob("*/*/*"):
        kind, label, name = path.parts[-3:]
        place = tmp_path / kind / ("train" if int(path.stem) < 6 else "val") / label
        place.mkdir(parents=True, exist_ok=True)
        shutil.copy(path, place / name)
    folder, matches = tmp_path / "pictures", {"chair": CHAIRS}
    audit = run_audit(folder, model, masks=tmp_path / "masks", matches=matches)
    unseen = {case.name for case in audit.ranked()}
    assert (len(unseen), {name.split("/")[0] for name in unseen}) == (8, {"val"})
    mending = mend(audit)
    assert {case.name for case in mending.after.cases} == unseen
    test = find_held_out(model, folder, matches=matches)
    assert ({each.name for each in test.samples}, test.trained_on) == (unseen, 12)


def test_a_picture_that_comes_back_costs_only_the_exchanges_that_it_is_in(tmp_path):
    model, folder = colour_shortcut(tmp_path, tiny_model()), tmp_path / "pictures"
    whole, without = (
        run_audit(folder, model, masks=tmp_path / "masks", edits=edits)
        for edits in ({}, edits_of(folder, {"chair/1.png": None}))
    )
    steps = []
    back = with_edits(without, scan_dataset(folder), {}, {}, steps.append)
    assert (back.cases, back.notes) == (whole.cases, whole.notes)
    assert {x.total for x in steps if x.stage == "Exchanging backgrounds"} == {len(whole.ranked())}
