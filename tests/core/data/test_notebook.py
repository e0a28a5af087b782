import shutil
import sqlite3
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from pathlib import Path

import pytest

from core.base.errors import SaveError, UsageError
from core.base.folders import data_folder
from core.data import notebook as storage
from core.data.label_edits import LabelEdit
from core.data.notebook import Entry, ImportSummary, Notebook, NotebookError
from core.data.reviews import Click, Review
from core.imaging.identity import Identity
from core.imaging.outline import Outline
from tests.platforms import file_name

SAMPLE = Path(__file__).parents[2] / "samples" / "notebook-v1.sqlite"
BOX = Outline.box(0.25, 0.125, 0.75, 0.5)
TRIANGLE = Outline([[(0, 0), (1, 0), (0.5, 1)]])


@pytest.fixture
def path(tmp_path):
    return tmp_path / file_name("my notes #1 100%?") / "notebook.sqlite"


def run_sql(path, statement):
    with closing(sqlite3.connect(path, isolation_level=None)) as database:
        database.execute(statement)


def test_version_1_opens(tmp_path):
    assert Notebook(shutil.copy(SAMPLE, tmp_path)).entries() == {
        "a" * 64: Entry(starred=True),
        "b" * 64: Entry(note="Looks at the grass.\n\n草を見ている"),
        "c" * 64: Entry(True, "<b>both</b>", Outline([*BOX.polygons, *TRIANGLE.polygons])),
    }


def test_version_2_opens(tmp_path):
    notebook = Notebook(shutil.copy(SAMPLE.with_name("notebook-v2.sqlite"), tmp_path))
    assert notebook.entries() == {
        "a" * 64: Entry(True, "all", BOX, Review(TRIANGLE, (Click(0.5, 0.25, False),), True)),
        "b" * 64: Entry(review=Review(None)),
        "c" * 64: Entry(label_edit=LabelEdit("犬", "cat", "cat/1.png")),
        "d" * 64: Entry(label_edit=LabelEdit(None, "cat", "cat/2.png")),
    }


def test_version_3_opens(tmp_path):
    notebook = Notebook(shutil.copy(SAMPLE.with_name("notebook-v3.sqlite"), tmp_path))
    edit = LabelEdit("cat", "dog", "dog/1.png", copies=("dog/copy.png",))
    assert notebook.entry(Identity("another file", "1" * 64)) == Entry(True, label_edit=edit)


def test_version_1_is_migrated_by_its_first_change_and_not_by_reading(tmp_path):
    path = Path(shutil.copy(SAMPLE, tmp_path))
    before = Notebook(path).entries()
    assert path.read_bytes() == SAMPLE.read_bytes()
    Notebook(path).set_review("d", Review(BOX))
    Notebook(path).set_label_edits({"d": LabelEdit("dog")})
    Notebook(path).export(tmp_path / "export")
    other = Notebook(tmp_path / "other")
    other.import_from(tmp_path / "export")
    assert other.entries() == before | {"d": Entry(review=Review(BOX), label_edit=LabelEdit("dog"))}


def test_a_migration_that_is_killed_half_way_loses_nothing(tmp_path):
    path = Path(shutil.copy(SAMPLE, tmp_path))
    before = Notebook(path).entries()
    script = """
import os, sys
from core.data import notebook
def die(database, entries):
    database.execute("PRAGMA cache_size = 1")  # So that the changed pages reach the file.
    database.execute("UPDATE entries SET note = ?, review = 'half'", ["x" * 200_000])
    os._exit(9)
notebook._store = die
notebook.Notebook(sys.argv[1]).set_star("d", True)
"""
    assert subprocess.run([sys.executable, "-c", script, path], check=False).returncode == 9
    assert path.read_bytes() != SAMPLE.read_bytes()
    assert Notebook(path).entries() == before
    Notebook(path).set_review("d", Review(None))
    assert Notebook(path).entries() == before | {"d": Entry(review=Review(None))}


def test_the_default_is_in_the_data_folder_and_reading_creates_nothing(tmp_path, monkeypatch):
    monkeypatch.setenv("HMAX_EXPLORER_HOME", str(tmp_path))
    notebook = Notebook()
    assert (notebook.path.parent, notebook.entry("a"), notebook.entries()) == (
        data_folder(),
        Entry(),
        {},
    )
    assert not any(data_folder().iterdir())


@pytest.mark.parametrize("text", ["'; DROP TABLE entries; --", " 猫 🐕\r\n\0end ", "007"])
def test_everything_survives_a_restart_and_can_be_taken_back(path, text):
    notebook = Notebook(path)
    notebook.set_star("a", True)
    notebook.set_note("a", text)
    notebook.set_outline("a", BOX)
    assert Notebook(path).entries() == {"a": Entry(True, text, BOX)}
    notebook.set_star("a", False)
    notebook.set_note("a", "")
    notebook.set_outline("a", None)
    assert Notebook(path).entries() == {}


def test_half_an_emoji_does_not_cost_the_note(path):
    assert Notebook(path).set_note("a", "dog \ud83d").note == "dog ?"


def test_two_windows_see_and_keep_each_others_changes(path):
    first, second = Notebook(path), Notebook(path)
    first.set_note("a", "draft")
    second.set_star("a", True)
    assert second.set_note("a", "grass", replacing="draft") == Entry(True, "grass")
    first.set_note("a", "fence", replacing="draft")
    assert second.entry("a") == Entry(True, "fence\n\ngrass")


def test_threads_share_one_notebook(path):
    notebook = Notebook(path)
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(lambda n: notebook.set_note(str(n), f"note {n}"), range(24)))
    assert Notebook(path).entries() == {str(n): Entry(note=f"note {n}") for n in range(24)}


def test_import_keeps_both_sides_and_repeats_nothing(path, tmp_path):
    ours, theirs = Notebook(path), Notebook(tmp_path / "theirs")
    ours.set_note("a", "not ok")
    ours.set_outline("a", BOX)
    theirs.set_note("a", "ok")
    theirs.set_star("a", True)
    theirs.set_outline("a", TRIANGLE)
    theirs.set_outline("b", TRIANGLE)
    theirs.export(tmp_path / "export")
    assert ours.import_from(tmp_path / "export") == ImportSummary(2, changed=2, outlines_kept=1)
    assert ours.import_from(tmp_path / "export").changed == 0
    assert Notebook(path).entries() == {
        "a": Entry(True, "not ok\n\nok", BOX),
        "b": Entry(outline=TRIANGLE),
    }


def test_ten_thousand_entries_go_in_and_come_out_at_once(path, tmp_path):
    entries = {f"{n:064x}": Entry(n % 2 == 0, f"note {n}") for n in range(10_000)}
    (tmp_path / "many").write_bytes(storage.to_bytes(entries))
    Notebook(path).import_from(tmp_path / "many")
    assert Notebook(path).entries() == entries


@pytest.mark.parametrize(
    "content",
    [None, b"", b"some text" * 50, SAMPLE.read_bytes()[:5000]],
    ids=["missing", "empty", "text", "cut off"],
)
def test_a_bad_import_is_refused_by_name_and_left_alone(path, tmp_path, content):
    if content is not None:
        (tmp_path / "bad").write_bytes(content)
    with pytest.raises(NotebookError, match="bad: "):
        Notebook(path).import_from(tmp_path / "bad")
    assert [each.read_bytes() for each in tmp_path.iterdir()] == [content] * (content is not None)


def test_a_failed_export_says_so(path, tmp_path):
    with pytest.raises(SaveError, match="the notebook itself"):
        Notebook(path).export(path)
    with pytest.raises(SaveError, match="no such file"):
        Notebook(path).export(tmp_path / "missing" / "export")


@pytest.mark.parametrize(
    ("statement", "cause"),
    [
        ("PRAGMA user_version = 4", "newer version"),
        ("PRAGMA application_id = 7", "another program"),
    ],
)
def test_a_newer_or_foreign_file_is_refused_untouched(tmp_path, statement, cause):
    path = Path(shutil.copy(SAMPLE, tmp_path))
    run_sql(path, statement)
    before = path.read_bytes()
    with pytest.raises(NotebookError, match=cause):
        Notebook(path)
    with pytest.raises(NotebookError, match=cause):
        Notebook(tmp_path / "other").import_from(path)
    lenient = Notebook(path, strict=False)
    assert cause in lenient.warning
    with pytest.raises(SaveError, match=cause):
        lenient.set_note("a", "typed")
    assert lenient.entry("a").note == "typed"
    assert [each.read_bytes() for each in tmp_path.iterdir()] == [before]


DAMAGE = {
    "header": lambda data: bytes(100) + data[100:],
    "cut off": lambda data: data[:5000],
    "page": lambda data: data[:4096] + b"\xff" * 4096 + data[8192:],
    "outline": lambda data: data.replace(b"polygons", b"polyg\xff\xffs"),
}


@pytest.mark.parametrize("damage", DAMAGE)
def test_a_damaged_file_is_set_aside_whole(tmp_path, damage):
    path, damaged = tmp_path / "notebook.sqlite", DAMAGE[damage](SAMPLE.read_bytes())
    path.write_bytes(damaged)
    notebook = Notebook(path)
    assert notebook.set_aside.read_bytes() == damaged
    assert notebook.set_aside.name in notebook.warning
    notebook.set_star("d", True)
    assert Notebook(path).entry("d").starred


@pytest.mark.parametrize("accident", [Path.unlink, lambda path: path.write_bytes(b"junk" * 500)])
def test_a_file_lost_while_open_is_written_again(path, accident):
    Notebook(path).set_note("a", "earlier")
    notebook = Notebook(path)
    accident(path)
    notebook.set_note("b", "later")
    assert Notebook(path).entries() == {"a": Entry(note="earlier"), "b": Entry(note="later")}


def test_a_locked_file_is_not_mistaken_for_a_damaged_one(path, monkeypatch):
    monkeypatch.setattr(storage, "LOCK_WAIT_SECONDS", 0)
    notebook = Notebook(path)
    notebook.set_note("a", "earlier")
    with closing(sqlite3.connect(path, isolation_level=None)) as other:
        other.execute("BEGIN EXCLUSIVE")
        with pytest.raises(SaveError, match="locked"):
            notebook.set_star("a", True)
        assert notebook.entries() == {"a": Entry(True, "earlier")}
    notebook.save()
    assert notebook.set_aside is None
    assert Notebook(path).entries() == {"a": Entry(True, "earlier")}


@pytest.mark.parametrize("x", ["NaN", "Infinity"])
def test_a_stored_click_must_be_somewhere(x):
    with pytest.raises(UsageError, match="clicks"):
        Review.from_json(f'{{"polygons": null, "clicks": [[{x}, 0, true]], "rough": false}}')
