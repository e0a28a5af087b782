"""The command line on each system's terms: wildcards, encodings, Ctrl+C and a closed terminal."""

import os
import subprocess
import sys

import psutil

from explorer import cli
from tests.core.base.processes import wait_until_gone
from tests.drawn import draw, drawn_folder
from tests.platforms import WINDOWS, windows_only

PROGRAM = [sys.executable, "-m", "explorer"]
PIPES = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE}

# Trains until a line on its input says how it is to be stopped.
_TRAINING = """
import ctypes, os, signal, sys, threading, time
import core.training.pipeline
from core.base.processes import take_input
from core.base.workers import map_in_workers
from explorer.cli import main

def stop(orders):
    orders.readline()
    if sys.platform == "win32":
        ctypes.windll.kernel32.SetConsoleCtrlHandler(None, False)
        ctypes.windll.kernel32.GenerateConsoleCtrlEvent(signal.CTRL_C_EVENT, 0)
    else:
        os.killpg(0, signal.SIGINT)

def endless(*_, **__):
    for _ in map_in_workers(time.sleep, [0, 600, 600], batch=1):
        print(flush=True)

signal.signal(signal.SIGINT, signal.default_int_handler)
threading.Thread(target=stop, args=(take_input(),), daemon=True).start()
core.training.pipeline.train = core.train = endless
sys.exit(main())
"""


def test_wildcards_are_expanded_as_a_shell_would(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name in ("b.jpg", "a.jpg", "[1] c.png", "1 c.png"):
        (tmp_path / name).touch()
    typed = ["explain", "*.jpg", "[1]*.png", "*.gif", "--task=*"]
    wanted = ["explain", "a.jpg", "b.jpg", "[1] c.png", "*.gif", "--task=*"]
    assert cli.expand_wildcards(typed) == wanted


@windows_only
def test_a_wildcard_works_and_redirected_output_keeps_its_letters(tmp_path):
    draw("rings", 0).save(tmp_path / "кошка.png")
    command = [*PROGRAM, "explain", str(tmp_path / "*.png")]
    said = subprocess.check_output(command, stdin=subprocess.DEVNULL, stderr=subprocess.STDOUT)
    assert "кошка.png" in said.decode("utf-8")


def test_ctrl_c_in_a_long_call_ends_the_command_and_every_worker(tmp_path):
    own = {"creationflags": subprocess.CREATE_NO_WINDOW} if WINDOWS else {"process_group": 0}
    command = [sys.executable, "-c", _TRAINING, "train", drawn_folder(), "-o", tmp_path / "model"]
    with subprocess.Popen(command, **PIPES, **own) as app:
        assert app.stdout.readline().strip() == b""
        family = psutil.Process(app.pid).children(recursive=True)
        _, complaints = app.communicate(b"\n", timeout=60)
    assert (complaints.splitlines()[-1], app.returncode) == (b"hmax-explorer: interrupted", 130)
    assert family
    wait_until_gone(family)


@windows_only
def test_a_closing_terminal_waits_for_the_work_to_be_kept():
    # As Windows does: the handler runs on a thread of its own, and then the process is ended.
    script = """
import os, threading, time
from explorer.app.interruption import Interruption
stopped = []
with Interruption(lambda: stopped.append(1)) as interruption:
    threading.Thread(target=lambda: (interruption._handler(2), os._exit(3))).start()
    while not stopped:
        time.sleep(0.01)
    time.sleep(0.3)
    print("kept", flush=True)
time.sleep(60)
"""
    ended = subprocess.run([sys.executable, "-c", script], check=False, **PIPES)
    assert (ended.stdout.strip(), ended.returncode) == (b"kept", 3)


@windows_only
def test_without_a_console_a_failure_is_shown_in_a_box(tmp_path, monkeypatch):
    boxes = []
    monkeypatch.setattr("ctypes.windll.user32.MessageBoxW", lambda *given: boxes.append(given[1]))
    monkeypatch.setattr(sys, "argv", ["window", "--model", str(tmp_path / "gone.hmax")])
    for stream in ("stdout", "stderr"):
        monkeypatch.setattr(sys, stream, None)
    assert cli.window() == 1
    assert "gone.hmax" in boxes[0]


def test_the_launcher_opens_what_it_is_given(monkeypatch):
    calls = []
    monkeypatch.setattr("explorer.app.run", lambda *given: calls.append(given) or 0)
    monkeypatch.setattr(sys, "argv", ["window", "train"])
    assert cli.window() == 0
    assert [os.fspath(path) for path in calls[0][0]] == ["train"]
