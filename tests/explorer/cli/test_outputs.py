"""Writing never destroys what it did not write, whichever command or function does it."""

import json
import shutil
import stat
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

import core
from core.base.files import atomic_write, written_together
from core.base.folders import cache_folder, data_folder
from core.base.tables import write_csv
from explorer.cli import main
from tests.drawn import draw, small_model, write_folder

SAMPLES = Path(__file__).parents[2] / "samples"


@pytest.fixture(autouse=True)
def in_a_users_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("HMAX_EXPLORER_HOME", str(tmp_path / "home"))
    write_folder(tmp_path / "pets", {"bars": 4, "rings": 4})
    small_model().save("m.hmax")


def savers():
    model, picture = small_model(), core.picture_from_array(np.asarray(draw("bars", 0)), "a")
    why, scene, notes = model.explain(picture), core.scene.Scene((64, 64)), core.Notebook()
    notes.import_from(SAMPLES / "notebook-v2.sqlite")
    return {
        "a.hmax": model.save,
        "a.npz": lambda path: core.save_arrays(why, path),
        "a.png": lambda path: core.save_explanation_figure(why, picture, path),
        "a.svg": lambda path: core.save_explanation_figure(why, picture, path),
        "b.png": lambda path: core.save_mask(np.eye(4, dtype=bool), path),
        "c.png": lambda path: core.scene.export_scene(scene, path),
        "a.jpg": lambda path: core.scene.export_scene(scene, path),
        "a.tif": lambda path: core.scene.export_scene(scene, path),
        "a.hmaxscene": lambda path: core.scene.save_scene(scene, path),
        "a.hmaxtour": lambda path: core.tour.save_tour(core.tour.Tour("t"), path),
        "a.csv": lambda path: write_csv(path, ("a", "b", "c"), [(1, 2, 3)]),
        "b.csv": lambda path: write_csv(path, ("a", "b", "d"), [(1, 2, 3)]),
        "a.sqlite": notes.export,
    }


def test_each_kind_replaces_its_own_and_no_other():
    every = savers()
    for name, save in every.items():
        save(name)
        save(name)
    draw("bars", 1).save("photo.png")
    Path("labels.csv").write_text("a,b,c\n1,2,3\n")
    np.savez("own.npz", input=[1])
    pictures_of_scenes = {"c.png", "a.jpg", "a.tif"}
    for name, save in every.items():
        alike = next((x for x in (pictures_of_scenes, {"a.png", "a.svg"}) if name in x), {name})
        for other in {*every, "photo.png", "labels.csv", "own.npz"} - alike:
            target = Path(shutil.copy(other, f"target{Path(name).suffix}"))
            with pytest.raises(core.SaveError, match=f"{target}: is not known"):
                save(target)
            assert target.read_bytes() == Path(other).read_bytes()


@pytest.mark.parametrize("sample", sorted(SAMPLES.glob("model-*")), ids=lambda path: path.name)
def test_a_model_of_any_version_may_be_replaced(sample):
    small_model().save(shutil.copy(sample, "old.hmax"))
    assert core.Model.load("old.hmax").task().classes == small_model().task().classes


@pytest.mark.parametrize(
    ("command", "kept"),
    [
        ("train pets --labels labels.csv -o labels.csv", "labels.csv"),
        ("train pets --network m.hmax -o m.hmax", "m.hmax"),
        ("train pets --network m.hmax -o link.hmax", "m.hmax"),
        ("add-task pets --model m.hmax --labels labels.csv -o labels.csv", "labels.csv"),
        ("audit pets --model m.hmax --mend m.hmax", "m.hmax"),
        ("audit pets --model m.hmax --out net", "net/audit.html"),
        ("edits -o labels.csv", "labels.csv"),
    ],
)
def test_a_command_refuses_to_replace_an_input_or_a_foreign_file(command, kept, capsys):
    Path("net").mkdir()
    for name in ("labels.csv", "net/model.onnx", "net/audit.html"):
        Path(name).write_text("file,label\n")
    Path("link.hmax").hardlink_to("m.hmax")
    before = Path(kept).read_bytes()
    assert main(command.split()) in (1, 2)
    assert Path(kept).read_bytes() == before
    said = capsys.readouterr().err
    assert "was not replaced" in said
    assert command.split()[-1] in said


def test_a_model_is_not_saved_under_another_formats_name():
    with pytest.raises(core.SaveError, match=r"end the name in \.hmax, or export"):
        small_model().save("mended.ONNX")
    assert not Path("mended.ONNX").exists()


def test_an_empty_export_leaves_the_earlier_one():
    assert main(["edits", "-o", "new.csv"]) == 0
    shutil.copy(SAMPLES / "label-edits-v1.csv", "edits.csv")
    shutil.copy(SAMPLES / "notebook-v2.sqlite", "notes.sqlite")
    assert main(["edits", "-o", "edits.csv"]) == 1
    assert Path("edits.csv").read_bytes() == (SAMPLES / "label-edits-v1.csv").read_bytes()
    with pytest.raises(core.SaveError, match="no notes"):
        core.Notebook().export("notes.sqlite")


def test_files_that_belong_together_are_all_written_or_none():
    def write(text, fail):
        with written_together():
            for name in "ab":
                with atomic_write(name) as file:
                    file.write(text)
                    if fail == name:
                        raise OSError("full")

    write(b"old", None)
    with pytest.raises(core.SaveError):
        write(b"new", "b")
    assert [Path(name).read_bytes() for name in "ab"] == [b"old", b"old"]
    assert not list(Path().glob(".hmax-*"))


def test_two_runs_that_add_a_task_to_one_file_keep_both():
    start = [sys.executable, "-m", "explorer", "add-task", "pets", "--model", "m.hmax"]
    runs = [subprocess.Popen([*start, "-o", "m.hmax", "--name", name]) for name in "xy"]
    assert [run.wait() for run in runs] == [0, 0]
    assert {task.name for task in core.Model.load("m.hmax").tasks[1:]} == {"x", "y"}


def test_a_task_that_an_earlier_run_added_is_not_replaced_away(capsys):
    start = ["add-task", "pets", "--model", "m.hmax", "-o", "both.hmax", "--name"]
    assert [main([*start, name]) for name in "xxy"] == [0, 0, 1]
    assert "has the task 'x'" in capsys.readouterr().err


def explained(capsys, *names):
    assert main(["explain", *names, "--model", "m.hmax", "--out", ".", "--json"]) == 0
    return [json.loads(line)["figure"] for line in capsys.readouterr().out.splitlines()]


def test_explain_replaces_only_the_same_pictures_results(capsys):
    Path("other").mkdir()
    for number, name in enumerate(["scan.jpg", "other/scan.jpg", "scan.png"]):
        draw("bars", number).save(name)
    np.savez("scan.npz", input=[1])
    before = [Path(name).read_bytes() for name in ("scan.png", "scan.npz")]
    assert explained(capsys, "scan.jpg") == ["scan-2.png"]
    assert explained(capsys, "other/scan.jpg") == ["scan-3.png"]
    assert explained(capsys, "other/scan.jpg", "scan.jpg") == ["scan-3.png", "scan-2.png"]
    assert [Path(name).read_bytes() for name in ("scan.png", "scan.npz")] == before


def outcomes(capsys, *more):
    main(["outline", "a", "-o", "b", "--outline-model", "none", "--json", *more])
    return [json.loads(line)["outcome"] for line in capsys.readouterr().out.splitlines()]


def disc(size, colour):
    y, x = np.mgrid[:size, :size] - size / 2
    noise = np.random.default_rng(0).integers(90, 120, (size, size, 3))
    return Image.fromarray(
        np.where(np.hypot(x, y)[..., None] < size / 4, colour, noise).astype("B")
    )


def test_outline_leaves_photos_and_others_masks_and_renews_its_own(capsys):
    for folder in "ab":
        Path(folder).mkdir()
    for name in ("a/1.jpg", "a/2.jpg", "a/3.jpg", "b/1.png"):
        disc(96, (250, 20, 20)).save(name)
    Image.fromarray(np.pad(np.ones((48, 48), bool), 24)).save("b/2.png")
    before = [Path(name).read_bytes() for name in ("b/1.png", "b/2.png")]
    assert outcomes(capsys) == ["failed", "kept", "automatic"]
    assert outcomes(capsys) == ["failed", "kept", "kept"]
    disc(128, (20, 20, 250)).save("a/3.jpg")
    assert outcomes(capsys) == ["failed", "kept", "automatic"]
    assert Image.open("b/3.png").size == (128, 128)
    assert outcomes(capsys, "--replace") == ["failed", "failed", "automatic"]
    assert [Path(name).read_bytes() for name in ("b/1.png", "b/2.png")] == before


@pytest.mark.skipif(sys.platform == "win32", reason="Windows keeps a user's folders private itself")
@pytest.mark.parametrize("folder", [cache_folder, data_folder])
def test_no_other_account_can_read_the_apps_folders(folder):
    folder().chmod(0o755)
    assert stat.S_IMODE(folder().stat().st_mode) == 0o700
