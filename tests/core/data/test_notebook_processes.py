"""The notebook under what only real processes meet: rivals, kills and limits."""

import subprocess
import sys
import tempfile
from pathlib import Path

from core.data.notebook import Entry, Notebook
from tests.platforms import posix_only

PRELUDE = """
import os, psutil, sys
from core.base.errors import SaveError
from core.data import notebook as storage
from core.data.notebook import Notebook
path = sys.argv[1]
"""
TYPE_AND_EXPORT = """
notebook = Notebook(path)
try:
    notebook.set_note("b", "typed " * 9000)
except SaveError as error:
    print(error)
assert notebook.entry("b").note == "typed " * 9000
lift_limit()
notebook.export(sys.argv[2])
"""


def start(script, *arguments):
    command = [sys.executable, "-c", PRELUDE + script, *map(str, arguments)]
    return subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True)


def test_two_processes_create_and_fill_one_file(tmp_path):
    script = """
print(flush=True)
input()
notebook = Notebook(path)
for n in range(25):
    notebook.set_note(str(n), sys.argv[2], replacing="")
"""
    writers = [start(script, tmp_path / "notes", text) for text in ("left", "right")]
    for writer in writers:
        writer.stdout.readline()
    for writer in writers:
        print(file=writer.stdin, flush=True)
    for writer in writers:
        writer.communicate()
        assert writer.returncode == 0
    notes = [
        sorted(entry.note.split()) for entry in Notebook(tmp_path / "notes").entries().values()
    ]
    assert notes == [["left", "right"]] * 25


def test_a_kill_in_mid_write_leaves_the_earlier_notes_whole(tmp_path):
    path = tmp_path / "notes"
    Notebook(path).set_note("a", "earlier")
    size = path.stat().st_size
    # The note outgrows SQLite's cache, so the file itself is half written at the kill.
    script = """
store = storage._store
def store_and_die(*arguments):
    store(*arguments)
    psutil.Process().kill()
storage._store = store_and_die
Notebook(path).set_note("a", "x" * 8_000_000)
"""
    writer = start(script, path)
    writer.communicate()
    assert writer.returncode not in (0, 1)
    assert path.stat().st_size > size
    notebook = Notebook(path)
    assert (notebook.entries(), notebook.warning) == ({"a": Entry(note="earlier")}, None)


def check_nothing_is_lost(limit, path, export, cause):
    Notebook(path).set_note("a", "earlier")
    writer = start(limit + TYPE_AND_EXPORT, path, export)
    message = writer.communicate()[0]
    assert message.startswith(f"{path}: could not be saved: {cause}")
    assert Notebook(path).entries() == {"a": Entry(note="earlier")}
    assert Notebook(export).entries() == {
        "a": Entry(note="earlier"),
        "b": Entry(note="typed " * 9000),
    }


@posix_only("limit on the size of a process's files")
def test_a_full_disk_loses_nothing(tmp_path):
    limit = """
import resource
before = resource.getrlimit(resource.RLIMIT_FSIZE)
resource.setrlimit(resource.RLIMIT_FSIZE, (20_000, before[1]))
lift_limit = lambda: resource.setrlimit(resource.RLIMIT_FSIZE, before)
"""
    check_nothing_is_lost(limit, tmp_path / "notes", tmp_path / "export", "the disk is full")


@posix_only("read-only mode for folders")
def test_a_read_only_home_loses_nothing(tmp_path):
    # Root may write anywhere, so a root process gives up that right for the while.
    limit = """
user = os.geteuid()
os.chmod(os.path.dirname(path), 0o555)
os.seteuid(user or 65534)
lift_limit = lambda: os.seteuid(user)
"""
    with tempfile.TemporaryDirectory() as home:
        cause = "the file or its folder is read-only"
        check_nothing_is_lost(limit, Path(home) / "notes", tmp_path / "export", cause)
