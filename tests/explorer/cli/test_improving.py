import json
from pathlib import Path

from core.data.label_edits import LabelEdit
from core.data.notebook import Notebook
from core.model.model import Model
from explorer.cli import main
from tests.drawn import drawn_folder, small_model
from tests.imported import coloured_grounds, many_class_model


def test_the_windows_edits_reach_training_and_comparing(tmp_path, monkeypatch, capsys):
    def run(*words):
        assert main([*map(str, words)]) == 0
        return capsys.readouterr().out

    monkeypatch.chdir(tmp_path)
    small_model().save("old.hmax")
    moved = next(entry for entry in small_model().task().split if entry.held_out)
    Notebook().set_label_edits({moved.content_hash: LabelEdit("rings", "bars", moved.name)})
    assert run("edits") == f"{moved.name}: relabelled rings\n"
    run("edits", "-o", "edits.csv")
    training = ("train", drawn_folder(), "--network", "old.hmax", "-o", "new.hmax")
    assert json.loads(run(*training, "--json", "--edits", "none"))["edited"] == []
    (edited,) = json.loads(run(*training, "--json", "--edits", "edits.csv"))["edited"]
    assert (edited["was"], edited["label"], edited["held_out"]) == ("bars", "rings", True)
    said = run(*training, "--mirror")
    assert "Accuracy on the training pictures" in said
    assert "Try --regularise." in said
    assert {e.name: e.label for e in Model.load("new.hmax").task().split}[moved.name] == "rings"
    comparing = ("compare", "old.hmax", "new.hmax", drawn_folder())
    assert "held-out labels were edited" in run(*comparing)
    record = json.loads(run(*comparing, "--json"))
    assert (record["pictures"], record["relabelled"], record["accuracy_before"]) == (4, 1, 0.75)
    evaluating = ("evaluate", "--per-class", 2, "--splits", 1, "--kernels", 4)
    for words in (evaluating, ("add-task", "--model", "old.hmax", "--name", "t", "-o", "2.hmax")):
        assert main([*map(str, words), str(drawn_folder())]) == 0
        assert "Label edits: 1 picture relabelled." in capsys.readouterr().err
    assert main([*map(str, training), "--edits", "missing.csv"]) == 1
    assert "missing.csv" in capsys.readouterr().err

    def true_label(*more):
        lines = run("audit", drawn_folder(), "--model", "old.hmax", "--json", *more).splitlines()
        records = (json.loads(line) for line in lines)
        return next(r["true_label"] for r in records if Path(r["path"]).match(moved.name))

    assert (true_label(), true_label("--edits", "none")) == ("rings", "bars")
    weighing = ("importance", drawn_folder(), "--model", "old.hmax", "--samples", "2", "--json")
    for more, accuracy in (((), 0.75), (("--edits", "none"), 1)):
        (task,) = json.loads(run(*weighing, *more))["tasks"].values()
        assert task["accuracy"] == accuracy


def test_compare_takes_matches(tmp_path, capsys):
    folder = coloured_grounds(tmp_path)
    many_class_model(folder).save(model := tmp_path / "many.hmax")
    words = ["compare", str(model), str(model), str(folder), "--json"]
    for more, count in (([], 8), (["--match", "chair"], 16)):
        assert main([*words, *more]) == 0
        record = json.loads(capsys.readouterr().out)
        assert (record["pictures"], record["accuracy_after"]) == (count, 1)
    assert main([*words, "--match", "chair=sofa"]) != 0
    assert "sofa" in capsys.readouterr().err
