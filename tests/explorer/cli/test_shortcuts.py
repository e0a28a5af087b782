import json

import pytest

from core.shortcuts import searching
from explorer.cli import main
from tests.core.shortcuts.stamped import CLASSES, write
from tests.tiny import tiny_model

KEYS = {"id", "kind", "class", "pictures", "verdict", "effect", "effect_interval", "flips", "tried"}


@pytest.fixture
def shortcuts(tmp_path, capsys):
    """Gives (status, output, errors). The first picture's stamp is boxed by `shortcuts.box`."""
    left, top = write(tmp_path, count=8, stamped=range(6))["light/0.png"]
    tiny_model(CLASSES).save(tmp_path / "model.hmax")

    def run(*more):
        start = ["shortcuts", tmp_path / "pictures", "--model", tmp_path / "model.hmax"]
        return main(
            [*map(str, [*start, "--masks", tmp_path / "masks", *more])]
        ), *capsys.readouterr()

    run.box = ["--mark", "light/0.png", top, left, top + 26, left + 52]
    return run


def test_json_has_a_line_for_each_finding_and_out_has_the_masks(shortcuts, tmp_path):
    status, out, _ = shortcuts("--json", "--out", tmp_path / "out")
    mark, ground = lines = [json.loads(line) for line in out.splitlines()]
    assert (status, mark["kind"], mark["class"], ground["kind"]) == (
        0,
        "mark",
        "light",
        "background",
    )
    assert all(line.keys() >= KEYS for line in lines)
    assert mark["pictures"] == [str(tmp_path / "pictures" / "light" / f"{n}.png") for n in range(6)]
    assert len(list((tmp_path / "out" / "masks" / mark["id"] / "light").glob("[0-5].png"))) == 6
    assert "in 6 of 8 light pictures" in (tmp_path / "out" / "shortcuts.html").read_text("utf-8")


def test_an_interruption_keeps_what_was_found(shortcuts, monkeypatch):
    def interrupt(search):
        raise KeyboardInterrupt

    monkeypatch.setattr(searching._Search, "test_marks", interrupt)
    status, out, _ = shortcuts(*shortcuts.box)
    assert status == 130
    assert "A mark, in 6 of 8 light pictures, and no dark" in out
    assert "has not ended" in out


@pytest.mark.parametrize(("box", "words"), [("0 0 900 9", "144 high"), ("0 0 x 9", "four numbers")])
def test_a_wrong_box_is_refused_with_its_cure(shortcuts, box, words):
    status, _, err = shortcuts("--mark", "light/0.png", *box.split())
    assert (status, words in err) == (2, True)
