import json

import pytest

from core.imaging.pictures import load_image
from core.model.model import Model
from explorer.cli import main
from tests.core.analysis.audit.planted import copy_some, demo

KEYS = {"path", "label", "correct", "score", "object", "rim", "background", "flagged"}


@pytest.fixture
def audit(tmp_path, capsys):
    """Audits five pictures a class with the demo's model: (status, output, errors)."""
    pictures, masks = copy_some(tmp_path)
    start = ["audit", pictures, "--model", demo().model_path, "--masks", masks]
    return lambda *more: (main([*map(str, [*start, *more])]), *capsys.readouterr())


def test_json_has_a_line_for_every_picture_whatever_is_wrong_with_it(audit, tmp_path):
    sorted((tmp_path / "masks" / "chair").iterdir())[0].unlink()
    (tmp_path / "pictures" / "dalmatian" / "zz.png").write_text("no picture")
    status, out, err = audit("--json")
    maskless, good, *_, broken = lines = [json.loads(line) for line in out.splitlines()]
    assert (status, len(lines)) == (1, 11)
    assert all(line.keys() >= KEYS | {"background_driven"} for line in lines)
    assert good["score"] == pytest.approx(demo().model.score(load_image(good["path"])), abs=1e-4)
    assert good["object"] + good["rim"] + good["background"] == pytest.approx(
        good["score"], abs=1e-4
    )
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
    options = ("--reject", "chair/chair-06a.png", "--out", tmp_path / "out")
    status, out, err = audit(*options, "--mend", tmp_path / "mended.hmax")
    assert status == 1
    assert "10 pictures: 10 background-driven, 0 passing." in out
    assert "1 donor rejected" in out
    assert "--training-folder" in err
    assert {path.name for path in (tmp_path / "out").iterdir()} == {"audit.html", "audit.csv"}


def test_mending_saves_a_new_model_and_never_over_the_old(audit, tmp_path):
    assert audit("--mend", demo().model_path)[0] == 2
    training = ("--training-folder", demo().pictures, "--training-masks", demo().masks)
    status, out, _ = audit("--mend", tmp_path / "mended.hmax", *training)
    assert status == 0
    assert "Right on the untouched pictures" in out
    assert "mended" in Model.load(tmp_path / "mended.hmax").task().source


def test_maps_are_checked_without_masks(tmp_path, capsys):
    pictures, _ = copy_some(tmp_path, 1)
    assert main(["audit", str(pictures), "--check-maps", "--json"]) == 0
    lines = capsys.readouterr().out.splitlines()
    assert [-1 <= json.loads(line)["agreement"] <= 1 for line in lines] == [True, True]


@pytest.mark.parametrize(
    "line", ["", "--demo folder", "--demo --model shapes", "x --training-masks y"]
)
def test_wrong_usage(line):
    assert main(["audit", *line.split()]) == 2
