"""The stored parts that the samples of whole audits, workspaces and settings do not hold."""

import shutil
import sys
from pathlib import Path

import pytest

from core.base.errors import FileError
from core.base.snapshots import SnapshotFormat
from core.data.edit_files import read_label_edits
from core.data.label_edits import LabelEdit
from core.masks.search import MaskPlan
from explorer.session.preferences import ClassCorrections
from explorer.session.stored_results import format_of
from explorer.session.workspaces import take_workspace
from explorer.state.annotation_sources import masks_chosen_for
from explorer.state.settings import Settings
from explorer.state.workspace import SEARCH
from tests.tiny import tiny_model

SAMPLES = Path(__file__).parents[1] / "samples"


def test_an_audits_annotations():
    plan = SnapshotFormat("masks", MaskPlan, 1).load(SAMPLES / "audit-v1-annotations.snapshot")
    coco, cvat, yolo, image, error, missing = plan.places.values()
    assert coco.labels() == [shape.label for shape in cvat.record.read().shapes] == ["cat"]
    assert (yolo.yolo_classes.names, image.map_classes[0].colour) == ({0: "cat"}, (128, 0, 0))
    assert (error.cause, missing, plan.chosen.text) == ("is damaged", None, "0,255")


@pytest.mark.parametrize("file", ["pasted.snapshot", r"a\u0000b", r"\ud800"])
def test_a_workspaces_pasted_picture_opens_or_is_missed(file, tmp_path, monkeypatch):
    monkeypatch.setenv("HMAX_EXPLORER_HOME", str(tmp_path))
    (old := tmp_path / "data/workspaces/old").mkdir(parents=True)
    shutil.copy(SAMPLES / "workspace-v1-pasted.snapshot", old / "pasted.snapshot")
    record = '{"version": 1, "results": {"pasted": {"file": "FILE"}}}'
    (old / "workspace.json").write_text(record.replace("FILE", file))
    folder, _ = take_workspace()
    place, said = folder.read_place()
    folder.release()
    if file == "pasted.snapshot":
        assert (place.picture.rgba[..., 0].ravel().tolist(), said) == (list(range(12)), [])
    else:
        assert "The pasted picture could not be opened" in said[0]


def test_a_workspaces_search_with_its_mending():
    path = SAMPLES / "workspace-v1-search.snapshot"
    results = format_of(SEARCH).load(path, lambda _: tiny_model()).value
    request, mended = results.request, results.mended
    assert (request.marks[0].region.top, request.counterexamples.name) == (0.2, "more")
    assert (mended.judgement.twins.before, mended.suggested) == (0.5, results.mended_with)


def test_chosen_masks_and_class_corrections(tmp_path):
    settings = Settings(Path(shutil.copy(SAMPLES / "settings-v1-choices.json", tmp_path)))
    assert ClassCorrections(settings).of(tiny_model().task()) == {"dogs": ["dalmatian"]}
    if sys.platform != "win32":  # The sample's paths have no drive.
        masks = masks_chosen_for(settings, Path("/example/pictures/cat/1.png"))
        assert (masks.source.name, masks.background) == ("masks", "0,255")


def test_exported_label_edits(tmp_path):
    assert read_label_edits(SAMPLES / "label-edits-v1.csv") == {
        "a" * 64: LabelEdit("cat", "dog", "dog/1.png"),
        "b" * 64: LabelEdit(None, "cat", "cat/2.png"),
    }
    edits = read_label_edits(SAMPLES / "label-edits-v2.csv")
    assert edits["a" * 64] == LabelEdit("cat", "dog", "dog/1.png", copies=("dog/copy.png",))
    assert (edits["b" * 64].label, edits["b" * 64].pixel_hash) == (None, "2" * 64)
    newer = (SAMPLES / "label-edits-v1.csv").read_bytes().replace(b'",1', b'",3')
    (tmp_path / "newer.csv").write_bytes(newer)
    with pytest.raises(FileError, match="update the app"):
        read_label_edits(tmp_path / "newer.csv")
