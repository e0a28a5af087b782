"""The real program, in a process of its own."""

import os
import shutil
import subprocess
import sys

import numpy as np
import pytest
from PIL import Image

from explorer import bundled
from explorer.app.qt_libraries import install_advice, missing_libraries

linux_only = pytest.mark.skipif(sys.platform != "linux", reason="concerns Linux's libraries")


def run(*arguments, prefix=(), **environment):
    command = [*prefix, sys.executable, "-m", "explorer", *map(str, arguments)]
    return subprocess.run(
        command, env=os.environ | environment, capture_output=True, text=True, check=False
    )


def shows_a_map(path):
    red, green, blue = np.asarray(Image.open(path).convert("RGB"), int).transpose(2, 0, 1)
    strong = (np.maximum(red, blue) > 200) & (green < 60) & (np.minimum(red, blue) < 60)
    return strong[150:650, 260:900].mean() > 0.003


def test_screenshot_saves_the_explained_window(tmp_path):
    done = run("--screenshot", tmp_path / "window.png")
    assert done.returncode == 0, done.stderr
    assert shows_a_map(tmp_path / "window.png")


@pytest.mark.skipif(not shutil.which("xvfb-run"), reason="needs xvfb-run")
def test_it_opens_on_a_real_display(tmp_path):
    picture, shot = bundled.cutouts()["dalmatian"].path, tmp_path / "window.png"
    done = run(picture, "--screenshot", shot, prefix=("xvfb-run", "-a"), QT_QPA_PLATFORM="xcb")
    assert done.returncode == 0, done.stderr
    assert shows_a_map(shot)


@pytest.mark.parametrize("option", [(), ("--model",)])
def test_a_missing_file_is_named_without_a_traceback(tmp_path, option):
    done = run("open", *option, tmp_path / "gone.png", "--screenshot", tmp_path / "window.png")
    assert done.returncode == 1
    assert "gone.png" in done.stderr
    assert "Traceback" not in done.stderr


def test_a_home_that_cannot_be_written_still_gives_a_map(tmp_path):
    (tmp_path / "file").touch()  # Unlike a read-only folder, this also stops root.
    done = run("--screenshot", tmp_path / "window.png", HMAX_EXPLORER_HOME=str(tmp_path / "file"))
    assert "Traceback" not in done.stderr
    assert shows_a_map(tmp_path / "window.png")


@linux_only
def test_without_a_display_it_says_so_instead_of_aborting():
    done = run(QT_QPA_PLATFORM="xcb", DISPLAY="")
    assert done.returncode == 1
    assert "no display" in done.stderr or "system libraries" in done.stderr


@linux_only
@pytest.mark.skipif(not shutil.which("cc"), reason="needs a C compiler")
def test_the_libraries_that_are_really_missing_are_named(tmp_path):
    (source := tmp_path / "empty.c").write_text("int nothing;")
    absent = [tmp_path / "libxcb-absent.so.4", tmp_path / "libgone-x11.so.0"]
    for library in absent:
        subprocess.run(
            ["cc", "-shared", f"-Wl,-soname,{library.name}", source, "-o", library], check=True
        )
    plugin = tmp_path / "plugin.so"
    subprocess.run(
        ["cc", "-shared", source, "-Wl,--no-as-needed", *absent, "-o", plugin], check=True
    )
    for library in absent:
        library.unlink()
    advice = install_advice(missing_libraries([plugin]))
    assert "apt-get install libgone-x11-0 libxcb-absent4\n" in advice
