import os
import subprocess
import sys
from dataclasses import replace

import pytest

from explorer import bundled
from explorer.shell.help import HelpPage
from explorer.state.model_selection import ModelSelection
from explorer.state.requests import AddTask
from tests.drawn import small_model
from tests.explorer.driving import click, settle
from tests.explorer.tabs.training.steps import answer, command, entries, pick, requests_of


@pytest.fixture
def controls(window):
    return window.model_controls


def with_second_task(model, name="again"):
    return model.with_task(replace(model.task(), name=name))


def test_recent_models_say_what_they_are_or_that_they_are_gone(
    window, controls, tmp_path, monkeypatch
):
    for name in ("gone", "spoilt", "kept"):
        small_model().save(tmp_path / f"{name}.hmax")
        answer(monkeypatch, "ask_file", tmp_path / f"{name}.hmax")
        pick(window, controls.model_list, "Open a Model File…")
    (tmp_path / "gone.hmax").unlink()
    (tmp_path / "spoilt.hmax").write_bytes(b"no model")
    pick(window, controls.model_list, bundled.MODEL_TITLES["shapes"])
    assert controls.model_button.caption == bundled.MODEL_TITLES["shapes"]
    listed = entries(controls.model_list)
    assert "HMAX with 24 kernels · bars, rings" in listed["kept"].text()
    assert "4 held-out pictures" in listed["kept"].toolTip()
    assert "missing" in listed["gone"].text()
    assert "cannot be opened" in listed["spoilt"].text()
    pick(window, controls.model_list, "kept")
    assert window.session.models.current.path == tmp_path / "kept.hmax"


def test_the_pair_chooser_fixes_swaps_and_frees_the_pair(window, controls):
    models, pair = window.session.models, controls.pair
    assert not pair.isVisible()
    models.choose(ModelSelection(small_model(3), "three"))
    settle(window)
    winner, runner_up = window.session.explored.explained.why.classes
    (third,) = set(models.current.task.classes) - {winner, runner_up}
    pick(window, pair.menus[1], third)
    assert window.session.explored.explained.why.classes == (winner, third)
    click(pair.swap_button)
    assert [each.caption for each in pair.buttons] == [third, winner]
    pick(window, pair.menus[0], winner)
    assert models.current.classes == (winner, third)
    pick(window, pair.menus[0], "Automatic: Against the Runner-Up, or the True Class")
    assert models.current.classes is None


def test_tasks_are_chosen_and_added(window, controls):
    assert not controls.task_button.isVisible()
    window.session.models.choose(ModelSelection(with_second_task(small_model()), "two"))
    assert controls.task_button.isVisible()
    pick(window, controls.task_menu, "again")
    assert window.session.models.current.task.name == "again"
    window.session.requested.disconnect()
    requests = requests_of(window)
    command(window, "Add a Task…")
    assert requests == [AddTask()]


def test_what_if_is_undone_in_a_click(window, controls):
    window.session.models.switch_off(frozenset({1, 5}))
    assert controls.what_if_button.text() == "What if: 2 kernels off"
    click(controls.what_if_button)
    assert not window.session.models.current.switched_off
    assert not controls.what_if_button.isVisible()


def test_long_names_fit_the_header_and_stay_text(window, controls):
    names = tuple(f"<b>{letter * 200}</b>" for letter in "abc")
    model = small_model(3)
    model = model.with_task(replace(model.task(), name=names[0], classes=names))
    window.session.models.choose(
        ModelSelection(model, names[1], None, names[0], names[:2], frozenset({1}))
    )
    settle(window)
    assert window.width() == 1280
    assert controls.geometry().right() < 1280
    assert controls.minimumSizeHint().width() <= 600
    command(window, "About This Model")
    assert names[2] in controls.findChild(HelpPage).page.toPlainText()


def test_an_unsaved_model_outlives_a_switch_and_guards_closing(
    window, controls, tmp_path, monkeypatch
):
    window.session.models.choose(ModelSelection(small_model(), "mended"))
    pick(window, controls.model_list, bundled.MODEL_TITLES["default"])
    assert "mended" in entries(controls.model_list)
    asked = answer(monkeypatch, "ask", None)
    assert not window.close()
    assert "“mended”" in asked[0][2]

    answer(monkeypatch, "ask", "Save…")
    answer(monkeypatch, "ask_save_path", tmp_path / "nowhere" / "m.hmax")
    window.close()
    settle(window)
    assert window.isVisible()
    assert "m.hmax" in window.toasts.texts[-1]
    answer(monkeypatch, "ask_save_path", tmp_path / "m.hmax")
    window.close()
    settle(window)
    assert (tmp_path / "m.hmax").is_file()
    assert not window.isVisible()


def test_saving_keeps_the_view_and_covers_the_forerunner(window, controls, tmp_path, monkeypatch):
    models = window.session.models
    models.choose(ModelSelection(small_model(), "first"))
    models.choose(ModelSelection(with_second_task(small_model()), "second", None, "again"))
    answer(monkeypatch, "ask_save_path", tmp_path / "both.hmax")
    command(window, "Save Model As…")
    assert (models.current.name, models.current.task_name) == ("both", "again")
    assert not window.session.kept_models.unsaved


def test_the_launch_does_not_import_training():
    check = (
        "import sys, explorer.shell.model_menu;"
        "sys.exit('explorer.tabs.training.dialog' in sys.modules)"
    )
    assert subprocess.run([sys.executable, "-c", check], env=os.environ).returncode == 0
