import json
import re

import pytest

import core
from explorer.cli import main
from tests.core.shortcuts.test_mending import found, reversed_pattern  # noqa: F401


@pytest.fixture
def mend(found, tmp_path, capsys):  # noqa: F811
    found.model.save(tmp_path / "model.hmax")
    start = ["mend", found.root, "--model", tmp_path / "model.hmax", "-o", tmp_path / "new.hmax"]
    return lambda *more: (main([*map(str, [*start, *more])]), *capsys.readouterr())


def test_counterexamples_need_no_search_and_give_one_object(mend, tmp_path):
    given = reversed_pattern(tmp_path / "given", 8, 2)
    status, output, _ = mend("--counterexamples", tmp_path / "given", "--json")
    record = json.loads(output)
    assert (status, record["advice"], record["twins"]) == (0, "use", None)
    assert record["exceptions"]["after"] > record["exceptions"]["before"]
    assert core.Model.load(record["model"]).predict(given[-1].path).label == "dark"


def test_nothing_is_mended_unasked_and_the_report_says_what_the_command_does(mend, tmp_path):
    status, _, errors = mend()
    assert (status, "--against" in errors, (tmp_path / "new.hmax").exists()) == (2, True, False)
    first = re.search(r"^(\w+-\w+)  ", errors, re.M)[1]
    status, output, errors = mend("--against", first, "--out", tmp_path / "out")
    assert status == 0, errors
    (sentence,) = (line for line in output.splitlines() if "right answers go" in line)
    assert sentence in (tmp_path / "out" / "shortcuts.html").read_text("utf-8")


def test_bad_outputs_and_counterexamples_are_refused_before_any_work(mend, tmp_path, monkeypatch):
    monkeypatch.setattr("explorer.cli.shortcuts.search", pytest.fail)
    assert "is an input" in mend("-o", tmp_path / "model.hmax")[2]
    assert "nowhere" in mend("--counterexamples", tmp_path / "nowhere")[2]
