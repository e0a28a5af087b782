import json
import shutil

import pytest

from core.model.model import Model
from explorer.cli import main
from tests.core.shortcuts.audit.planted import colour_shortcut
from tests.drawn import small_model, write_folder
from tests.tiny import tiny_model

KEYS = {"path", "label", "correct", "score", "object", "rim", "background", "flagged"}


@pytest.fixture
def audit(tmp_path, capsys):
    """Audits five unseen pictures a class: (status, output, errors). "all" has the rest too."""
    colour_shortcut(tmp_path / "all", tiny_model()).save(tmp_path / "model.hmax")
    pictures, masks = tmp_path / "pictures", tmp_path / "masks"
    for copy in (pictures, masks):
        trained = shutil.ignore_patterns("[02468].png")
        shutil.copytree(tmp_path / "all" / copy.name, copy, ignore=trained)
    start = ["audit", pictures, "--model", tmp_path / "model.hmax", "--masks", masks]
    return lambda *more: (main([*map(str, [*start, *more])]), *capsys.readouterr())


def test_json_has_a_line_for_every_picture_whatever_is_wrong_with_it(audit, tmp_path):
    sorted((tmp_path / "masks" / "chair").iterdir())[0].unlink()
    (tmp_path / "pictures" / "dalmatian" / "zz.png").write_text("no picture")
    status, out, err = audit("--json")
    maskless, good, *_, broken = lines = [json.loads(line) for line in out.splitlines()]
    assert (status, len(lines)) == (1, 11)
    assert all(line.keys() >= KEYS | {"background_driven"} for line in lines)
    why = Model.load(tmp_path / "model.hmax").explain(good["path"])
    assert good["score"] == pytest.approx(why.score, abs=1e-4)
    regions = good["object"] + good["rim"] + good["background"]
    assert regions == pytest.approx(why.score - why.bias, abs=1e-4)
    assert (good["label"], good["background_driven"], good["reason"]) == ("chair", True, None)
    assert (maskless["correct"], maskless["flagged"], maskless["background_driven"]) == (
        True,
        None,
        None,
    )
    assert (good["verdict"], maskless["verdict"], broken["verdict"]) == (
        "background_driven",
        None,
        None,
    )
    assert [good[key] for key in ("own_wrong", "own_tried", "other_wrong", "other_tried")] == [
        0,
        3,
        5,
        5,
    ]
    assert "no mask" in maskless["reason"]
    assert "zz.png" in broken["error"]
    assert "zz.png" in err


def test_the_report_is_written_even_if_mending_lacks_its_pictures(audit, tmp_path):
    options = ("--reject", "chair/1.png", "--out", tmp_path / "out")
    status, out, err = audit(*options, "--mend", tmp_path / "mended.hmax")
    assert status == 1
    assert "10 pictures: 10 background-driven, 0 background-proof." in out
    assert "1 donor rejected" in out
    assert "--training-folder" in err
    assert {path.name for path in (tmp_path / "out").iterdir()} == {"audit.html", "audit.csv"}


def test_mending_saves_a_new_model_and_never_over_the_old(audit, tmp_path):
    assert audit("--mend", tmp_path / "model.hmax")[0] == 2
    training = (
        "--training-folder",
        tmp_path / "all/pictures",
        "--training-masks",
        tmp_path / "all/masks",
    )
    status, out, _ = audit("--mend", tmp_path / "mended.hmax", *training)
    assert status == 0
    assert "Right on the untouched pictures" in out
    assert "mended" in Model.load(tmp_path / "mended.hmax").task().source


def test_maps_are_checked_without_masks(tmp_path, capsys):
    pictures = write_folder(tmp_path / "pictures", {"bars": 1, "rings": 1})
    small_model().save(model := tmp_path / "model.hmax")
    assert main(["audit", str(pictures), "--model", str(model), "--check-maps", "--json"]) == 0
    lines = capsys.readouterr().out.splitlines()
    assert [-1 <= json.loads(line)["agreement"] <= 1 for line in lines] == [True, True]


@pytest.mark.parametrize(
    "line", ["", "--demo folder", "--demo --model shapes", "x --training-masks y"]
)
def test_wrong_usage(line):
    assert main(["audit", *line.split()]) == 2
