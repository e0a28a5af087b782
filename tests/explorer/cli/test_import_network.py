import json
import shlex
from pathlib import Path

import onnx
import pytest
from PIL import Image
from scipy.special import expit

import core
from explorer.cli import main
from tests.drawn import drawn_folder, small_model
from tests.networks import COLOURS, colour_network, import_in_process, write_colours


@pytest.fixture
def run(tmp_path, monkeypatch, capsys):
    """Runs a command line beside net.onnx, names.txt and colours/: (status, output, errors)."""
    import_in_process(monkeypatch)
    monkeypatch.chdir(tmp_path)
    onnx.save(colour_network(), "net.onnx")
    Path("names.txt").write_text("\n".join(COLOURS), "utf-8")
    write_colours(Path("colours"))
    return lambda line: (main(shlex.split(line)), *capsys.readouterr())


def test_nameless_classes_are_pointed_out(run):
    status, out, err = run("import-network net.onnx -o net.hmax --preset unit")
    assert (status, "16×12 colour, stretched; unit, RGB" in out) == (0, True)
    assert "--labels" in err


def test_a_multi_label_network_is_explained_and_audited_one_label_at_a_time(run):
    run(
        "import-network net.onnx -o n.hmax --labels names.txt --preset caffe --mean 10 10 10 "
        "--multi-label"
    )
    Image.new("RGB", (9, 9), (90, 50, 0)).save("colours/green/both.png")
    record = json.loads(
        run("explain colours/green/both.png --model n.hmax --label green --json")[1]
    )
    assert (record["label"], record["classes"]) == ("red", ["green", "not green"])
    logits = [(90 - 30) / 20, (50 - 30) / 20, 0]
    assert list(record["probabilities"].values()) == pytest.approx(expit(logits), abs=1e-5)
    cases = core.run_audit("colours", core.Model.load("n.hmax")).cases
    (both,) = (case for case in cases if case.name.endswith("both.png"))
    assert (both.correct, both.rival, both.score) == (True, "not green", pytest.approx(1, abs=1e-5))


def test_the_check_shows_its_evidence_and_the_best_is_saved(run):
    status, out, err = run("import-network net.onnx -o net.hmax --labels names.txt --check colours")
    assert (status, err) == (0, "")
    assert "Best: bytes, BGR, with 12 of 12 right." in out
    assert core.Model.load("net.hmax").predict("colours/blue/0.png").label == "blue"


def test_a_choice_that_the_check_rejects_is_saved_as_asked_and_fails(run):
    line = "import-network net.onnx -o n --labels names.txt --preset bytes --check colours --json"
    status, out, err = run(line)
    record = json.loads(out)
    assert (status, record["preprocessing"]["bgr"]) == (1, False)
    assert record["check"]["trials"][0]["name"] == "bytes, BGR"
    assert "rejects your choice" in err
    assert run(f"{line} --bgr")[0] == 0


@pytest.mark.parametrize(
    ("options", "status", "cause"),
    [
        ("-o n --preset usual", 2, "no preset 'usual'"),
        ("-o n.hmax", 2, "--check FOLDER, or give --preset"),
        ("-o n.hmax --output scores", 1, "no output 'scores'; choose from logits"),
        ("-o n.hmax --labels gone.txt", 1, "gone.txt: could not be read"),
        ("-o n --size 9 9", 1, "net.onnx: takes only"),
        ("-o net.onnx", 2, "is an input of this run"),
    ],
)
def test_a_refusal_is_one_line_and_writes_nothing(run, options, status, cause):
    got, out, err = run(f"import-network net.onnx {options}")
    assert (got, out, len(err.splitlines()), Path("n").exists()) == (status, "", 1, False)
    assert cause in err


def test_train_and_evaluate_take_a_networks_features(run):
    run("import-network net.onnx -o net.hmax --preset bytes")
    status, out, _ = run("train colours -o own.hmax --network net.hmax --classes red blue --json")
    model = core.Model.load("own.hmax")
    assert (status, json.loads(out)["accuracy"]) == (0, 1)
    assert [task.classes for task in model.tasks] == [("red", "blue")]
    assert model.network.fingerprint == core.Model.load("net.hmax").network.fingerprint
    status, out, _ = run("evaluate colours --network net.hmax --per-class 2 --splits 2 --json")
    assert (status, json.loads(out)["accuracies"]) == (0, [1, 1])


def test_kernels_are_never_tested_on_the_pictures_that_they_came_from():
    model = small_model(3, bias=True)
    with pytest.raises(core.UsageError, match="flatter the accuracy"):
        core.evaluate(drawn_folder(), None, core.TrainingOptions(per_class=2), network=model)
    trained = core.train(drawn_folder(), options=core.TrainingOptions(seed=5), network=model)
    held_out = {entry.content_hash for entry in trained.task.split if entry.held_out}
    assert not any(origin.content_hash in held_out for origin in model.feature_origins)
