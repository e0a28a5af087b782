"""The real program, treated roughly: stopped, killed, starved of memory, and on damaged files."""

import json
import os
import signal
import struct
import subprocess
import sys
import zlib
from contextlib import contextmanager
from pathlib import Path

import psutil
import pytest

from core.data.notebook import Notebook
from core.model.model import Model
from core.scene import Scene, load_scene, save_scene
from core.tour import load_tour
from tests.core.base.processes import wait_until_gone
from tests.drawn import drawn_folder, write_folder
from tests.explorer.rough_app import KEPT

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="uses Linux's signals and limits")
ROOT = Path(__file__).parents[2]
TEXT = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}


def heed_ctrl_c():
    signal.signal(signal.SIGINT, signal.SIG_DFL)  # A shell's background jobs ignore it.


@contextmanager
def running(*arguments):
    command = [sys.executable, "-m", *map(str, arguments)]
    options = {"stdin": subprocess.PIPE, "process_group": 0, "preexec_fn": heed_ctrl_c}
    with subprocess.Popen(command, cwd=ROOT, **options, **TEXT) as program:
        try:
            yield program
        finally:
            program.kill()


@contextmanager
def window_at(work, folder):
    with running("tests.explorer.rough_app", work, folder) as app:
        app.prediction = "".join(iter(lambda: app.stdout.readline().replace("working\n", ""), ""))
        assert app.poll() is None, app.stderr.read()
        yield app


def stop(program, how):
    """Returns what it said on standard error, once nothing of it is left."""
    family = psutil.Process(program.pid).children(recursive=True)
    if how in ("close", "quit"):
        print(how, file=program.stdin, flush=True)
    else:
        os.killpg(program.pid, how)  # As a terminal does.
    program.wait(30)
    wait_until_gone(family)
    complaints = program.stderr.read()
    assert "Traceback" not in complaints
    return complaints


def assert_documents_kept(home):
    (scene,) = home.glob("data/workspaces/*/*.hmaxscene")
    (tour,) = home.glob("data/workspaces/*/*.hmaxtour")
    assert load_scene(scene).objects[0].name == load_tour(tour).title == KEPT
    assert [entry.note for entry in Notebook().entries().values()] == [KEPT]


def test_a_signal_ends_the_window_without_questions_and_loses_nothing(home, tmp_path):
    with window_at("edits", tmp_path) as app:
        complaints = stop(app, signal.SIGTERM)
    assert app.returncode == 143
    assert_documents_kept(home)
    (model,) = home.glob("data/workspaces/*/*.hmax")
    assert Model.load(model).task().name == KEPT
    assert complaints == ""


def test_an_unexpected_error_is_shown_and_logged_and_the_work_is_kept(home, tmp_path):
    with window_at("fault", tmp_path) as app:
        stop(app, signal.SIGKILL)
    assert "dialog True" in app.prediction
    assert "ZeroDivisionError" in (home / "data/errors.log").read_text()
    assert_documents_kept(home)


@pytest.mark.parametrize(("how", "status"), [("quit", 0), (signal.SIGINT, 130)])
def test_leaving_in_mid_training_leaves_no_process(tmp_path, how, status):
    write_folder(tmp_path / "pictures")
    with window_at("training", tmp_path) as app:
        assert stop(app, how) == ""
    assert app.returncode == status


@pytest.mark.parametrize("how", [signal.SIGINT, signal.SIGTERM, signal.SIGKILL])
def test_a_command_that_is_stopped_as_its_workers_start_says_one_line_at_most(tmp_path, how):
    with running("explorer", "train", drawn_folder(), "-o", tmp_path / "m.hmax") as command:
        while command.poll() is None and not psutil.Process(command.pid).children():
            pass
        complaints = stop(command, how)
    killed = how == signal.SIGKILL
    assert complaints == ("" if killed else "hmax-explorer: interrupted\n")
    assert command.returncode == (-how if killed else 128 + how)
    assert not list(tmp_path.glob("*hmax*"))


def chunk(kind, data):
    return struct.pack(">I", len(data)) + kind + data + struct.pack(">I", zlib.crc32(kind + data))


def test_in_a_gigabyte_a_huge_picture_is_refused_and_the_rest_are_done(tmp_path):
    header = chunk(b"IHDR", struct.pack(">IIBBBBB", 40_000, 40_000, 8, 0, 0, 0, 0))
    huge = b"\x89PNG\r\n\x1a\n" + header + chunk(b"IDAT", zlib.compress(bytes(40_001)))
    (tmp_path / "huge.png").write_bytes(huge)
    inputs = [tmp_path / "huge.png", drawn_folder() / "bars/00.png"]
    capped = ["sh", "-c", 'ulimit -v 1048576; exec "$@"', "sh", sys.executable, "-m", "explorer"]
    done = subprocess.run([*capped, "explain", *inputs, "--json", "--out", tmp_path], **TEXT)
    refused, explained = map(json.loads, done.stdout.splitlines())
    assert done.returncode == 1
    assert "40,000×40,000" in refused["error"]
    assert Path(explained["figure"]).is_file()


def test_a_script_needs_no_guard_and_its_working_folder_may_hold_anything(tmp_path):
    (elsewhere := tmp_path / "elsewhere").mkdir()
    for name in ("core", "resources", "pickle", "numpy"):
        (elsewhere / f"{name}.py").write_text("raise SystemExit('the wrong module')")
    (tmp_path / "resources").mkdir()
    (tmp_path / "resources/__init__.py").touch()
    write_folder(elsewhere / "pets", {"bars": 3, "rings": 3})
    (tmp_path / "script.py").write_text(
        "import core, explorer\n"
        "print(explorer.bundled.load_model().task().classes)\n"
        "print(core.train('pets', options=core.TrainingOptions(kernels=4)).task.classes)\n"
    )
    done = subprocess.run([sys.executable, tmp_path / "script.py"], cwd=elsewhere, **TEXT)
    assert done.stderr == ""
    assert done.stdout == "('chair', 'dalmatian')\n('bars', 'rings')\n"
    done = subprocess.run([sys.executable, "-m", "explorer", "info"], cwd=elsewhere, **TEXT)
    assert done.returncode == 0, done.stderr


def test_a_screenshot_neither_asks_about_nor_touches_the_users_own_files(home, tmp_path):
    for path in (home / "data/autosave/left.hmaxscene", tmp_path / "wanted.hmaxscene"):
        path.parent.mkdir(parents=True, exist_ok=True)
        save_scene(Scene(title=path.stem), path)
    for name in ("settings.json", "notebook.sqlite"):
        (home / "data" / name).write_text("damaged")
    before = sorted(home.glob("data/**/*"))
    with running("explorer", path, "--screenshot", tmp_path / "window.png") as app:
        assert app.communicate(timeout=60) == ("", "")
    assert app.returncode == 0
    assert (tmp_path / "window.png").is_file()
    assert sorted(home.glob("data/**/*")) == before


def test_ctrl_c_while_the_window_is_built_does_not_abort(tmp_path):
    with running("tests.explorer.rough_app", "interrupted_early", tmp_path) as app:
        assert app.communicate(timeout=60) == ("", "")
    assert app.returncode == 130


def test_notes_that_the_home_cannot_take_are_kept_elsewhere(home, tmp_path, monkeypatch):
    home.touch()  # Unlike a read-only folder, this also stops root.
    for name in ("HOME", "TMPDIR"):
        monkeypatch.setenv(name, str(tmp_path))
    with window_at("edits", tmp_path) as app:
        complaints = stop(app, signal.SIGHUP)
    (notes,), (model,) = tmp_path.glob("rescued-*.sqlite"), tmp_path.glob("rescued-*.hmax")
    assert [entry.note for entry in Notebook(notes).entries().values()] == [KEPT]
    assert str(notes) in complaints
    assert str(model) in complaints
