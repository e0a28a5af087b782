import csv
import json

import pytest
from PIL import Image

from core.model.model import Model
from explorer.cli import main
from tests.core.analysis.importance.small import (
    stripes_folder,
    stripes_model,
    tiny_stripes_model,
    width_labels,
)
from tests.imported import DOG, coloured_grounds, many_class_model


@pytest.fixture(scope="module")
def files(tmp_path_factory):
    """Pictures, a model of them, and a CSV of further labels."""
    files = tmp_path_factory.mktemp("importance")
    stripes_model(stripes_folder(files / "stripes")).save(files / "one.hmax")
    width_labels(files / "stripes", files / "widths.csv")
    return files


@pytest.fixture
def run(files, capsys):
    """A word that starts with @ is a path among the files."""

    def run(line):
        words = [str(files / w[1:]) if w.startswith("@") else w for w in line.split()]
        return main(words), *capsys.readouterr()

    return run


def test_json_has_a_number_for_each_kernel(run):
    status, out, _ = run("importance @stripes --model @one.hmax --samples 1 --json")
    (task,) = json.loads(out, parse_constant=pytest.fail)["tasks"].values()
    assert (status, task["images"], len(task["s2"])) == (0, 8, 30)
    assert task["training_images_left_out"] == 8
    assert task["s2_error"] == [None] * 30


def test_a_task_from_a_csv_is_compared_with_the_first(run, files):
    status, out, _ = run("add-task @stripes --labels @widths.csv --model @one.hmax -o @two.hmax")
    assert status == 0
    assert "stayed on their side" in out
    status, out, err = run("importance @stripes --model @two.hmax --s1-samples 3 --out @results")
    assert status == 0
    assert "The S1 filters will take about" in err
    assert "S1 shared by level against upright and width: Rank correlation" in out
    with (files / "results" / "importance.csv").open(encoding="utf-8-sig") as file:
        assert len(list(csv.DictReader(file))) == 2 * 3 * (30 + 16)
    with Image.open(files / "results" / "importance.png") as figure:
        assert figure.width > 1000


def test_a_row_that_matches_nothing_is_reported_and_the_rest_are_used(run, files):
    (files / "odd.csv").write_text((files / "widths.csv").read_text() + "\nnone.png,wide")
    status, _, err = run("add-task @stripes --labels @odd.csv --model @one.hmax -o @odd.hmax")
    assert status == 1
    assert "odd.csv: line 18: 'none.png' matches no picture" in err
    assert Model.load(files / "odd.hmax").task("width").classes == ("narrow", "wide")


def test_one_picture(run):
    line = "importance @stripes/level/l0.png --model @one.hmax --json --class "
    level, upright = (json.loads(run(line + label)[1]) for label in ("level", "upright"))
    assert level["s2"] == pytest.approx([-bits for bits in upright["s2"]], abs=1e-9)
    assert max(level["s2"]) > 0


@pytest.mark.parametrize(
    ("line", "status", "words"),
    [
        ("importance @stripes", 1, "holds no pictures of the task 'chair against dalmatian'"),
        ("importance @nowhere --model @one.hmax", 1, "nowhere: could not be read"),
        ("importance @stripes --model @one.hmax --task x", 2, "no task 'x'"),
        ("importance @stripes --sigma -1", 2, "σ is -1"),
        ("add-task @stripes --model @one.hmax -o @x.hmax", 2, "already has a task"),
    ],
)
def test_failures_are_explained(run, line, status, words):
    result, out, err = run(line)
    assert (result, out) == (status, "")
    assert words in err


def test_the_commands_take_a_model_of_another_family(run, files):
    model = tiny_stripes_model(files / "stripes")
    model.save(files / "tiny.hmax")
    assert "a tiny network, 36×24 colour input" in run("info @tiny.hmax")[1]
    line = "explain @stripes/level/l0.png --model @tiny.hmax --json --out @why --rule "
    record = json.loads(run(line + "even")[1])
    total = pytest.approx(record["score"] - record["bias"], abs=1e-4)
    assert record["totals"] == dict.fromkeys(["means", "parts", "spots", "pixels"], total)
    assert run(line + "paper")[::2] == (
        2,
        "hmax-explorer: there is no rule 'paper'; choose positive or even\n",
    )
    assert run("add-task @stripes --labels @widths.csv --model @tiny.hmax -o @tiny2.hmax")[0] == 0
    status, out, _ = run("importance @stripes --model @tiny2.hmax --samples 5 --out @motifs")
    assert (status, "kernel" in out) == (0, False)
    assert "Parts shared by level against upright and width" in out
    one = json.loads(run("importance @stripes/level/l0.png --model @tiny.hmax --json")[1])
    assert len(one["means"]) == len(one["parts"]) == 20
    assert run("importance @stripes --model @tiny.hmax --s1")[0] == 2


def test_folders_are_matched_to_classes_on_the_command_line(run, files):
    many_class_model(coloured_grounds(files / "grounds", 4)).save(files / "many.hmax")
    common = " @grounds/pictures --model @many.hmax --json --match "
    (task,) = json.loads(run(f"importance{common}chair")[1])["tasks"].values()
    assert list(task["classes"]) == ["folding chair", DOG]
    _, out, err = run(f"audit{common}chair=folding_chair --masks @grounds/masks")
    assert [json.loads(line)["correct"] for line in out.splitlines()] == [True] * 8
    assert "Counted Dalmatians as dalmatian, chair as folding chair." in err
    status, _, err = run(f"audit{common}sky=chair")
    assert (status, "choose from folding chair, rocking chair" in err) == (2, True)
