import json
import os
import re
import shlex
import shutil
import signal
import subprocess
import sys
import tarfile
from pathlib import Path

import numpy as np
import pytest

import core
from explorer import bundled
from explorer.cli import _commands, _parser, main
from tests.drawn import draw, drawn_folder, small_model, write_folder
from tests.platforms import WINDOWS, posix_only

ROOT = Path(__file__).parents[3]
PROGRAM = [sys.executable, "-m", "explorer"]


@pytest.fixture
def run(tmp_path, monkeypatch, capsys):
    """Runs a command line in a folder with photo.jpg and three.hmax: (status, output, errors)."""
    monkeypatch.chdir(tmp_path)
    draw("rings", 100).save("photo.jpg")
    small_model(3, bias=True).save("three.hmax")
    return lambda line, *more: (main([*shlex.split(line), *map(str, more)]), *capsys.readouterr())


def test_explain_gives_cores_numbers_and_carries_on_after_a_bad_file(run):
    status, out, err = run("explain gone.png ./photo.jpg --model three.hmax --json --rule sharp")
    bad, good = map(json.loads, out.splitlines())
    why = small_model(3, bias=True).explain(core.load_image("photo.jpg", 64), "sharp")
    assert (status, bad.keys(), len(err.splitlines())) == (1, {"path", "error"}, 1)
    assert "gone.png: could not be read" in err
    assert (good["path"], good["label"]) == ("./photo.jpg", "rings")
    assert (good["score"], good["bias"], good["totals"]) == (why.score, why.bias, why.totals)
    assert (good["classes"], good["undecided"]) == (list(why.classes), False)


def test_explain_tells_what_would_be_missed(run):
    _, out, _ = run(
        "explain photo.jpg --model three.hmax --rule decisive --measured --out o --json"
    )
    line, wanted = json.loads(out), core.measure_map(small_model(3, bias=True), "photo.jpg")
    traced = line["score"] - line["bias"] - line["elsewhere"]
    assert abs(line["elsewhere"]) > 0.01
    assert list(line["totals"].values()) == pytest.approx([traced] * 5, abs=1e-4)
    assert [each["fall"] for each in line["windows"]] == pytest.approx(wanted.falls, abs=1e-5)
    with np.load(line["arrays"]) as saved:
        assert saved["measured"] == pytest.approx(wanted.pixels, abs=1e-6)


def test_explain_takes_folders_and_scenes_and_passes_on_notes(run):
    draw("bars", 0).save("film.gif", save_all=True, append_images=[draw("bars", 1)])
    scene = ROOT / "tests/samples/scene-v1.hmaxscene"
    status, out, err = run("explain --model three.hmax film.gif", drawn_folder() / "bars", scene)
    assert (status, out.count("Score"), out.count("trained on this")) == (0, 10, 7)
    assert "film.gif: First of 2" in err


def test_results_replace_neither_each_other_nor_a_picture(run):
    draw("bars", 100).save("photo.png")
    original = Path("photo.png").read_bytes()
    for _ in range(2):
        _, out, _ = run("explain photo.jpg photo.png --model three.hmax --out . --json")
    assert sorted(path.stem for path in Path().glob("*.npz")) == ["photo-2", "photo-3"]
    assert Path("photo.png").read_bytes() == original
    for line in map(json.loads, out.splitlines()):
        with np.load(line["arrays"], allow_pickle=False) as saved:
            assert (saved["input"] == core.load_image(line["path"], 64)).all()
            assert (saved["s2"].ndim, saved["classes"].tolist()) == (3, line["classes"])
            assert {k: saved[k].sum() for k in line["totals"]} == pytest.approx(
                line["totals"], abs=1e-4
            )
        assert core.open_picture(line["figure"]).size[0] == 1600


@pytest.mark.skipif(sys.platform != "linux", reason="other systems refuse such names")
def test_an_undecodable_name_is_printed_on_one_line(run):
    name = os.fsdecode(b"caf\xe9\n.jpg")
    shutil.copy("photo.jpg", name)
    assert run("explain --model three.hmax", name)[1].startswith("caf\\udce9\\n.jpg: ")
    assert json.loads(run("explain --model three.hmax --json", name)[1])["path"] == name


@pytest.mark.parametrize(
    ("line", "status", "message"),
    [
        ("explain", 2, "IMAGE"),
        ("explian photo.jpg", 2, "did you mean 'explain'"),
        ("explain photo.jpg --classes chair cat", 2, "no class 'cat'"),
        ("explain photo.jpg --task other", 2, "no task 'other'"),
        ("explain photo.jpg --model photo.jpg", 1, "photo.jpg: is not an HMAX"),
        ("explain photo.jpg --out photo.jpg", 1, "could not create"),
        ("train nowhere -o missing/m.hmax", 1, "m.hmax: cannot be saved"),
        ("train . -o m.hmax", 1, "at least 2 classes"),
        ("train . -o m.hmax --held-out nan", 2, "cannot hold out"),
        ("evaluate . --splits 0", 2, "1 or more"),
        ("duplicates nowhere", 1, "nowhere"),
        ("caltech --archive photo.jpg --out here", 1, "photo.jpg"),
    ],
)
def test_mistakes_get_a_message_and_their_status(run, line, status, message):
    found, out, err = run(line)
    assert (found, out) == (status, "")
    assert message in err


def test_train_reports_everything_and_still_saves_after_a_bad_picture(run):
    pets = write_folder(Path.cwd() / "pets", {"bars": 6, "rings": 4})
    shutil.copy(pets / "bars/00.png", pets / "bars/copy.png")
    (pets / "bars/notes.txt").write_text("hello")
    (pets / "bars/broken.png").write_bytes(b"")
    status, out, err = run("train --classes rings bars -o m.hmax --kernels 20 --bias", pets)
    task = core.Model.load("m.hmax").task()
    assert (status, task.classes, task.has_bias) == (1, ("rings", "bars"), True)
    assert all(each in err for each in ("notes.txt", "broken.png", "bars/00.png, bars/copy.png"))
    assert all(each in out for each in ("differ in size", "chance", "taken for"))
    assert f"{task.held_out_accuracy:.1%}" in out


def test_a_model_that_cannot_be_saved_is_kept_elsewhere(run, monkeypatch):
    monkeypatch.setattr("core.base.outputs.check_writable", lambda path: None)
    status, out, err = run("train -o gone/m.hmax --kernels 8 --per-class 2 --json", drawn_folder())
    kept = json.loads(out)["model"]
    assert (status, core.Model.load(kept).network.kernel_count) == (1, 8)
    assert f"kept at {kept}" in err


def test_evaluate_and_duplicates_find_a_copy(run):
    pets = write_folder(Path.cwd() / "pets", {"bars": 4, "rings": 4})
    shutil.copy("pets/bars/00.png", "pets/bars/01.png")
    status, out, err = run("evaluate --per-class 2 --splits 2 --kernels 8 --json", pets)
    result = json.loads(out)
    assert (status, result["accuracy_mean"]) == (0, np.mean(result["accuracies"]))
    assert "one side" in err
    (group,) = json.loads(run("duplicates --json", pets)[1])["duplicates"]
    assert list(map(Path, group)) == [pets / "bars/00.png", pets / "bars/01.png"]


def test_caltech_unpacks_an_archive_and_then_needs_no_download(run):
    with tarfile.open("101_ObjectCategories.tar.gz", "w:gz") as archive:
        archive.add("photo.jpg", "101_ObjectCategories/chair/image_0001.jpg")
    status, out, _ = run("caltech --archive 101_ObjectCategories.tar.gz --out here")
    assert (status, Path(out.strip(), "chair/image_0001.jpg").is_file()) == (0, True)
    assert run("caltech --out here")[:2] == (0, out)


def test_the_window_is_the_default_command(run, monkeypatch):
    calls = []
    monkeypatch.setattr("explorer.app.run", lambda *given: calls.append(given) or 0)
    assert run("")[0] == run("photo.jpg --model shapes --screenshot s.png")[0] == 0
    assert calls == [
        ([], None, None, None),
        ([Path("photo.jpg")], bundled.model_path("shapes"), None, Path("s.png")),
    ]


def test_every_example_in_the_help_parses(run):
    parser = _parser(_commands())
    for command in _commands():
        examples = re.findall(r"^  hmax-explorer (.*)", run(f"{command} --help")[1], re.M)
        assert examples
        assert all(parser.parse_args(shlex.split(example)).run for example in examples)


def test_parsing_imports_nothing_heavy():
    script = "import sys, explorer.cli as c; c.main(['--help']); print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", script], text=True).split()
    assert "explorer.cli.explain" in loaded
    heavy = {"numpy", "PyQt6", "PIL", "tqdm", "matplotlib"}.intersection(loaded)
    assert not heavy, "a command's module imports one of these at its top; see python -X importtime"


@pytest.mark.parametrize(
    "ending", [pytest.param("interrupt", marks=posix_only("SIGINT for one process")), "closed pipe"]
)
def test_being_stopped_leaves_no_traceback(run, ending):
    line = [*PROGRAM, "explain", "--model", "three.hmax", *["photo.jpg"] * 2000]
    with subprocess.Popen(
        line,
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        text=True,
        # A job in a shell's background inherits an ignored Ctrl+C.
        preexec_fn=None
        if WINDOWS
        else lambda: signal.signal(signal.SIGINT, signal.default_int_handler),
    ) as process:
        assert process.stdout.readline()
        if ending == "interrupt":
            process.send_signal(signal.SIGINT)
            process.stdout.read()
        process.stdout.close()
        outcome = process.stderr.read(), process.wait()
    assert outcome == (("hmax-explorer: interrupted\n", 130) if ending == "interrupt" else ("", 1))
