"""Damaged, abandoned and odd files."""

import io
import json
import os
import struct
import tracemalloc

import numpy as np
import pytest

from core.analysis.importance import measuring
from core.analysis.importance.held_out import find_held_out
from core.analysis.importance.measuring import measure_importance
from core.base.errors import PictureError, SaveError
from core.base.files import atomic_write
from core.imaging.pictures import load_image
from core.model.draws import Draws
from core.scene import Scene, save_scene
from explorer.cli import main
from explorer.cli._common import say_json
from explorer.session.workspaces import take_workspace
from tests.drawn import draw, drawn_folder, small_model


def encoded(kind, **options):
    draw("rings", 0).save(buffer := io.BytesIO(), kind, **options)
    return buffer.getvalue()


def test_a_damaged_length_does_not_ask_for_gigabytes(tmp_path):
    data = encoded("PNG")
    at = data.index(b"IDAT") - 4
    (path := tmp_path / "long.png").write_bytes(data[:at] + b"\xff" * 4 + data[at + 4 :])
    tracemalloc.start()
    try:
        with pytest.raises(PictureError, match="damaged"):
            load_image(path)
        assert tracemalloc.get_traced_memory()[1] < 50e6
    finally:
        tracemalloc.stop()


def test_libtiff_prints_nothing_of_its_own(tmp_path, capfd):
    data = encoded("TIFF", compression="tiff_lzw")
    (directory,) = struct.unpack("<I", data[4:8])
    (path := tmp_path / "bad.tif").write_bytes(
        data[:8].ljust(directory, b"\xff") + data[directory:]
    )
    with pytest.raises(PictureError, match=r"bad\.tif"):
        load_image(path)
    assert capfd.readouterr().err == ""


def test_what_a_killed_save_left_is_cleared_but_not_a_save_under_way(tmp_path):
    left, busy, users = (tmp_path / f".hmax-{n}.partial" for n in ("a" * 12, "b" * 12, "mine"))
    for path in (left, busy, users):
        path.touch()
    for path in (left, users):
        os.utime(path, (0, 0))
    with atomic_write(tmp_path / "file"):
        pass
    assert set(tmp_path.glob(".*")) == {busy, users}


def test_a_read_only_file_is_not_replaced(tmp_path, monkeypatch):
    (path := tmp_path / "file").write_text("precious")
    monkeypatch.setattr(os, "access", lambda *_: False)  # Permissions do not stop root.
    with pytest.raises(SaveError, match="read-only"), atomic_write(path):
        pass
    assert path.read_text() == "precious"


def test_any_damage_to_the_importance_cache_is_a_miss(home):
    model, draws = small_model(), Draws(2)
    test = find_held_out(model, drawn_folder())
    (found,) = measure_importance(model, [test], draws=draws)
    (path,) = home.glob("cache/importance/*/*")
    whole = path.read_bytes()
    assert not measuring.pictures_to_do(model, [test], "s2", draws)
    for at in (*range(200), *range(len(whole) - 100, len(whole))):
        path.write_bytes(whole[:at] + bytes([whole[at] ^ 0x21]) + whole[at + 1 :])
        assert measuring.pictures_to_do(model, [test], "s2", draws)
    (again,) = measure_importance(model, [test], draws=draws)
    assert np.array_equal(again.bits, found.bits)


@pytest.mark.parametrize("command", [["train", "", "-o", "m"], ["explain", "a", "--out", ""]])
def test_an_unset_shell_variable_is_not_the_working_folder(command, capsys):
    assert main(command) == 2
    assert "is empty" in capsys.readouterr().err


@pytest.mark.skipif(not hasattr(os, "mkfifo"), reason="needs named pipes")
@pytest.mark.parametrize("command", [["info"], ["explain"], ["caltech", "--archive"]])
def test_a_pipe_is_refused_and_not_waited_for(command, tmp_path, capsys):
    os.mkfifo(tmp_path / "pipe")
    assert main([*command, str(tmp_path / "pipe")]) == 1
    assert "ordinary file" in capsys.readouterr().err


def test_json_has_null_for_what_is_no_number(capsys):
    say_json({"a": (np.float32("nan"), np.array([1, np.inf]))})
    assert json.loads(capsys.readouterr().out) == {"a": [None, [1, None]]}


def test_add_task_keeps_a_model_that_cannot_be_saved(tmp_path, home, monkeypatch, capsys):
    small_model().save(tmp_path / "m.hmax")
    command = ["add-task", drawn_folder(), "--model", tmp_path / "m.hmax", "--name", "again"]
    command = [*map(str, command), "--json", "-o", str(tmp_path / "gone/new.hmax")]
    assert main(command) == 1
    assert capsys.readouterr().out == ""  # Refused before the work.
    monkeypatch.setattr("core.base.outputs.check_writable", lambda _: None)
    assert main(command) == 1
    (kept,) = home.glob("data/models/*.hmax")
    assert json.loads(capsys.readouterr().out)["model"] == str(kept)


def test_a_garbled_lock_does_not_hide_a_scene_but_an_old_live_one_does(home):
    live, later = take_workspace()[0], take_workspace()[0]
    live.keep_document("live.hmaxscene", lambda path: save_scene(Scene(), path))
    os.utime(live.path.with_suffix(".lock"), (1e9, 1e9))
    assert later.left_documents(".hmaxscene") == []
    (dead := live.path.with_name("dead")).mkdir()
    save_scene(Scene(), dead / "left.hmaxscene")
    dead.with_suffix(".lock").write_bytes(bytes(40))
    os.utime(dead.with_suffix(".lock"), (1e9, 1e9))
    assert later.left_documents(".hmaxscene") == [later.path / "left.hmaxscene"]
