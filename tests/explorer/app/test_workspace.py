"""Carrying on in the next window."""

import json
import shutil
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

from core.imaging.pictures import open_picture, picture_from_array
from core.model.model import Model
from core.scanning.layouts import scan_dataset
from core.scene import load_scene
from core.shortcuts.audit import running
from core.shortcuts.audit.mending import mend_audit
from core.shortcuts.calls import Call
from core.training.options import TrainingOptions
from explorer import bundled
from explorer.app import launch
from explorer.session.model_store import ModelStore
from explorer.session.models import select_file
from explorer.session.session import Session
from explorer.session.stored_results import format_of
from explorer.session.workspaces import other_work_waits, take_workspace
from explorer.shell.main_window import MainWindow
from explorer.state.audit import AuditInputs, AuditResults, SearchRequest
from explorer.state.model_selection import ModelSelection
from explorer.state.requests import ComposePicture, ExplorePicture
from explorer.state.training import TrainingRecipe
from explorer.state.workspace import AUDIT, SEARCH, TRAINING
from explorer.tabs.training.dialog import TrainingDialog
from explorer.widgets import dialogs
from explorer.widgets.outline_editor import OutlineEditor
from tests.core.shortcuts.audit.planted import colour_shortcut
from tests.explorer.driving import click, press, settle, wait_until
from tests.stored import assert_same, fields_not_carried
from tests.tiny import tiny_model

ROOT = Path(__file__).parents[3]
SAMPLES = ROOT / "tests" / "samples"


@pytest.fixture
def start(qtbot, monkeypatch, no_marks):
    """Opens a window as a launch does. Any question that it asks is answered with Discard."""
    windows, crashes, asked = [], [], []
    monkeypatch.setattr(dialogs, "ask", lambda *words: asked.append(words[2]) or words[-1])

    def started(*paths):
        session, said = Session(), []
        session.messages.crashed.connect(crashes.append)
        session.messages.warned.connect(said.append)
        session.workspace.begin(restore=not paths)
        if not (paths or session.workspace.returning):
            session.explored.show(bundled.welcome_picture_path())
        windows.append(window := MainWindow(session))
        window.said, window.asked = said, asked
        launch._open(window, list(paths))
        settle(window)
        return window

    yield started
    for window in windows:
        window.close()
        window.deleteLater()
    qtbot.wait(1)
    if crashes:
        raise crashes[0]


@pytest.fixture
def model(tmp_path):
    return colour_shortcut(tmp_path, tiny_model(), count=12)


def browse(window, selection, folder):
    window.session.models.choose(selection)
    window.opener.open([folder / "pictures"])
    settle(window)
    window.session.gallery.go_to(window.session.gallery.scores.pictures[5])
    settle(window)
    return window.session.explored.source


def audit(window, folder):
    """With masks that nothing would find unless told."""
    masks = (folder / "masks").rename(folder / "by hand")
    window.tabs.switch_to("Audit")
    tab, inputs = window.tabs.current, AuditInputs(folder / "pictures", masks)
    tab.search.start(SearchRequest(inputs, window.session.models.current))
    settle(window)
    tab.search.detail_wanted.emit()
    settle(window)
    return tab.run


def train(window, folder):
    current = window.session.models.current
    recipe = TrainingRecipe(scan_dataset(folder / "pictures"), TrainingOptions(), current.model)
    TrainingDialog.shown(window.session, window)._start(lambda _: recipe, current)
    settle(window)
    return window.session.training.last


def large_files(home):
    paths = home.glob("data/workspaces/*/*.*")
    return {path: path.stat().st_mtime_ns for path in paths if path.suffix != ".json"}


def test_everything_comes_back_and_nothing_is_run_or_written_again(
    start, model, tmp_path, home, monkeypatch
):
    first = start()
    picture = browse(first, ModelSelection(model, "mine"), tmp_path)
    last, run = train(first, tmp_path), audit(first, tmp_path)
    search = first.tabs.current.search
    search.set_call(search.results.found.findings[0], Call("should_not_matter", "Red"))
    search.mend()
    settle(first)
    first.session.workspace.write_now()
    first.close()
    assert not first.asked
    files = large_files(home)
    assert sum(path.suffix == ".hmax" for path in files) == 1  # Three models, one network.

    monkeypatch.setattr(running, "map_in_workers", None)
    second = start()
    session, again = second.session, second.tabs.current.run
    assert (second.said, second.tabs.current_name) == ([], "Audit")
    assert_same(session.models.current, first.session.models.current)
    assert session.gallery.folder == tmp_path / "pictures"
    assert session.explored.explained.picture.path == picture
    assert session.gallery.current is session.gallery.scores.pictures[5]
    assert_same(session.training.last, last)
    assert_same(again.results, run.results)
    assert_same(second.tabs.current.search.results, search.results)
    assert second.tabs.current.search.calls == search.calls
    assert again.results.audit.model is session.models.current.whole_model
    assert len(session.kept_models.unsaved) == 3
    second.model_controls.launcher.train()
    assert second.findChild(TrainingDialog).outcome.isVisible()
    second.close()
    assert files == large_files(home)

    start(picture).close()  # A look at one photo costs none of it.
    assert_same(start().session.training.last, last)


@pytest.mark.parametrize("name", [SEARCH, AUDIT, TRAINING])
def test_every_field_of_a_result_is_carried(name):
    form = format_of(name)
    assert fields_not_carried(form.kind) == []


def test_what_changed_or_moved_is_named_and_not_shown(start, model, tmp_path):
    model.save(path := tmp_path / "mine.hmax")
    first = start()
    picture = browse(first, select_file(path), tmp_path)
    train(first, tmp_path)
    audit(first, tmp_path)
    first.close()

    shutil.copy(tmp_path / "pictures/dalmatian/0.png", picture)
    second = start()
    assert sum(f"{picture.name} has changed" in words for words in second.said) == 4
    assert second.tabs.current.run.results.audit.case(f"chair/{picture.name}").failed
    second.close()

    tiny_model().save(path)
    third = start()
    assert all("mine.hmax" in words and "has changed" in words for words in third.said)
    assert len(third.said) == 4
    assert third.tabs.current.run.results is third.session.training.last is None
    assert not third.session.models.current.task.split
    third.close()

    path.unlink()
    for name in ("pictures", "by hand"):
        (tmp_path / name).rename(tmp_path / f"{name} 2")
    fourth = start()
    assert "mine.hmax: has been moved" in fourth.said[0]
    assert "pictures has been moved" in fourth.said[0]
    assert fourth.session.explored.explained.picture.path == bundled.welcome_picture_path()


def test_saving_over_the_earlier_model_keeps_the_training_result(start, model, tmp_path):
    model.save(path := tmp_path / "mine.hmax")
    first = start()
    browse(first, select_file(path), tmp_path)
    last = train(first, tmp_path)
    first.session.kept_models.save(last.model_selection, path, first.session.models.choose)
    settle(first)
    first.close()
    second = start()
    assert (second.said, second.session.models.current.path) == ([], path)
    assert_same(second.session.training.last.previous, replace(last.previous, path=None))


def test_a_model_that_repeats_a_lost_file_is_copied(tmp_path):
    tiny_model().save(path := tmp_path / "mine.hmax")
    store, filed, again = ModelStore(tmp_path, {}), select_file(path), tiny_model()
    key = store.key_of(filed.whole_model)
    assert key == store.key_of(again)
    assert store.store([key])[key].path == str(path)
    path.unlink()
    assert_same(ModelStore(tmp_path, store.store([key])).find(key), again)


def test_a_result_that_cannot_be_opened_is_complained_of_once(start, model, tmp_path):
    first = start()
    browse(first, ModelSelection(model, "mine"), tmp_path)
    train(first, tmp_path)
    first.close()
    (tmp_path / "pictures").rename(tmp_path / "elsewhere")
    for complaints in (1, 0):
        window = start()
        assert sum("last training is not shown" in words for words in window.said) == complaints
        window.close()
    (tmp_path / "elsewhere").rename(tmp_path / "pictures")
    assert start().session.training.last


def test_saving_with_kernels_switched_off_saves_what_answers(start, model, tmp_path):
    session = (window := start()).session
    session.models.choose(ModelSelection(model, "whole", switched_off=frozenset({0})))
    session.kept_models.save(session.models.current, tmp_path / "less.hmax")
    settle(window)
    weights = Model.load(tmp_path / "less.hmax").task().weights
    assert not weights[:, 0].any()
    assert np.array_equal(weights[:, 1:], model.task().weights[:, 1:])
    assert (session.models.current.name, session.models.current.switched_off) == ("less", set())
    assert [each.name for each in session.kept_models.unsaved] == ["whole"]


def test_one_restart_brings_back_the_work_of_two_windows(start, model, tmp_path):
    first = start()
    browse(first, ModelSelection(model, "one"), tmp_path)
    last = train(first, tmp_path)
    first.session.workspace.write_now()
    second = start()
    second.session.models.choose(ModelSelection(tiny_model(), "two"))
    names = {x.name for each in (first, second) for x in each.session.kept_models.unsaved}
    for window in (first, second):
        launch.leave_keeping_work(window)
    for _ in range(2):
        again = start()
        assert again.session.models.current.name == "two"
        assert {each.name for each in again.session.kept_models.unsaved} == names
        assert_same(again.session.training.last, last)
        assert not other_work_waits()
        launch.leave_keeping_work(again)


def test_two_windows_keep_their_own_work_and_the_menu_returns_to_the_demo(start, model, tmp_path):
    first = start()
    browse(first, ModelSelection(model, "one"), tmp_path)
    first.session.workspace.write_now()
    second = start()
    assert second.session.gallery.shows_samples
    second.session.models.choose(ModelSelection(tiny_model(), "two"))
    pasted = picture_from_array(np.arange(1200, dtype=np.uint8).reshape(30, 40), "Pasted")
    second.session.go(ExplorePicture(pasted))
    second.session.workspace.write_now()
    first.close()
    second.close()
    windows = {each.session.models.current.name: each for each in (start(), start())}
    assert_same(windows["two"].session.explored.source, pasted)
    windows["two"].close()  # It took over the other's model, and so asks before letting it go.
    assert windows["two"].asked.pop() == "The model “one” has not been saved."

    window = windows["one"]
    window.tabs.switch_to("Audit")
    window.opener.recent_menu.aboutToShow.emit()
    window.opener.recent_menu.actions()[-1].trigger()
    window.session.workspace.write_now()
    window.close()
    assert window.asked == ["The model “one” has not been saved."]
    for each, unsaved in ((window, []), (start(), ["two"])):
        session = each.session
        assert each.tabs.current_name == "Explore"
        assert [kept.name for kept in session.kept_models.unsaved] == unsaved
        assert session.models.current.path == bundled.model_path()
        assert session.gallery.shows_samples
        assert session.explored.source == bundled.welcome_picture_path()


@pytest.mark.parametrize(("text", "cause"), [("{", "cannot be read"), ('{"version": 2}', "newer")])
def test_an_unusable_record_is_named_and_kept(start, home, text, cause):
    (folder := home / "data/workspaces/old").mkdir(parents=True)
    (folder / "workspace.json").write_text(text, encoding="utf-8")
    window = start()
    assert window.session.explored.explained
    assert cause in window.said[0]
    window.tabs.switch_to("Audit")
    window.close()
    assert [path.read_text(encoding="utf-8") for path in folder.iterdir()] == [text]


def test_work_that_twice_killed_the_launch_is_passed_over(start, home):
    folder = shutil.copytree(SAMPLES / "workspace-v1", home / "data/workspaces/old")
    (folder / "attempts").write_bytes(b"..")
    window = start()
    assert "stopped twice" in window.said[0]
    window.close()
    assert start().session.kept_models.unsaved


def test_version_1_opens(home):
    shutil.copytree(SAMPLES / "workspace-v1", home / "data/workspaces/old")
    folder, warnings = take_workspace()
    (place, _), (unsaved, said) = folder.read_place(), folder.read_unsaved()
    assert (warnings, said, place.tab, place.selection.name) == ([], [], "Audit", "mine")
    assert (len(unsaved), folder.record.shows_mended) == (3, True)
    files = {name: folder.path / each.file for name, each in folder.record.results.items()}
    found = {name: format_of(name).load(files[name], folder.models.find) for name in files}
    assert found[AUDIT].value.mending.model is unsaved[2].whole_model
    assert found[TRAINING].value.result.accuracy == 1
    folder.release()


def test_an_audit_without_findings_is_shown_with_its_mending(window, model, tmp_path):
    mending = mend_audit(running.run_audit(tmp_path / "pictures", model, masks=tmp_path / "masks"))
    own, mended = ModelSelection(model, "mine"), ModelSelection(mending.model, "better")
    window.tabs.switch_to("Audit")
    tab = window.tabs.current
    tab.run.show(AuditResults(mending.before, own, False, mending, mended), mended=True)
    assert (tab.results.which.isVisible(), tab.run.shown) == (True, mending.after)
    assert mending.judgement.sentence in tab.results.banner.notes.text()
    click(tab.results.banner.back_button)
    settle(window)
    assert tab.findings.isVisible()
    assert tab.search.results.found.model is model


def test_the_mended_models_audit_is_still_on_show_after_a_restart(start, model, tmp_path):
    mending = mend_audit(running.run_audit(tmp_path / "pictures", model, masks=tmp_path / "masks"))
    own, mended = ModelSelection(model, "mine"), ModelSelection(mending.model, "better")
    (window := start()).tabs.switch_to("Audit")
    window.tabs.current.run.show(AuditResults(mending.before, own, False, mending, mended), True)
    window.close()
    assert start().tabs.current.run.shows_mended


def test_findings_with_kernels_off_are_outdated_only_by_other_kernels(start, model, tmp_path):
    first = start()
    browse(first, ModelSelection(model, "mine", switched_off=frozenset({0})), tmp_path)
    audit(first, tmp_path)
    first.close()
    second = start()
    outdated = second.tabs.current.findings.outdated
    assert outdated.text() == ""
    for off, wanted in (({1}, "The model in use is now “mine”."), ({0}, "")):
        second.session.models.switch_off(frozenset(off))
        settle(second)
        assert outdated.text() == wanted


def test_a_network_that_is_on_disk_is_not_written_again(tmp_path, monkeypatch):
    store, model = ModelStore(tmp_path, {}), tiny_model()
    other = model.with_tasks([replace(model.task(), name="other")])
    store.store([store.key_of(model)])
    monkeypatch.setattr(Model, "save", None)
    records = store.store([store.key_of(model), key := store.key_of(other)])
    assert_same(ModelStore(tmp_path, records).find(key), other)


_KILLED = """
import sys
from PyQt6.QtCore import QTimer
from core.model.model import Model
from explorer.app import launch
from explorer.state.model_selection import ModelSelection
import tests.tiny

class Window(launch.MainWindow):
    def show(self):
        super().show()
        self.session.models.choose(ModelSelection(Model.load(sys.argv[1]), "never saved"))

launch.MainWindow = Window
launch.launch([launch.Path(sys.argv[2])], None, None, None)
"""


def test_after_a_kill_the_unsaved_model_is_back_and_a_screenshot_leaves_it_alone(
    start, model, tmp_path, home
):
    model.save(path := tmp_path / "m.hmax")

    def recorded():
        texts = [x.read_text(encoding="utf-8") for x in home.glob("data/*/*/workspace.json")]
        return texts if texts and json.loads(texts[0])["place"]["picture_hash"] else None

    command = [sys.executable, "-c", _KILLED, path, tmp_path / "pictures"]
    with subprocess.Popen(command, cwd=ROOT) as program:
        try:
            wait_until(lambda: program.poll() is not None or recorded())
        finally:
            program.kill()
    path.unlink()
    before = recorded()
    # It does not know the tiny family, so it would fail if it restored the model.
    shot = [sys.executable, "-m", "explorer", "--screenshot", tmp_path / "shot.png"]
    subprocess.run(shot, cwd=ROOT, check=True)
    assert recorded() == before
    session = start().session
    assert (session.models.current.name, session.models.current.path) == ("never saved", None)
    assert_same(session.explored.explained.request.model_selection.model, model)
    assert session.gallery.folder == tmp_path / "pictures"


def test_masks_chosen_in_the_audit_are_known_everywhere(start, model, tmp_path):
    window = start()
    picture = browse(window, ModelSelection(model, "mine"), tmp_path)
    audit(window, tmp_path)
    window.tabs.current.search.find_in(tmp_path / "pictures")
    settle(window)
    assert window.tabs.current.search.results.found.masks.folder == tmp_path / "by hand"
    window.close()
    window = start()
    window.tabs.switch_to("Explore")
    press(window, "M")
    settle(window)
    editor = window.findChild(OutlineEditor)
    assert f"the mask from {picture.name}" in editor.status.text()
    editor.reject()
    window.session.go(ComposePicture(open_picture(picture)))
    settle(window)
    assert len(window.tabs.current.composition.scene.objects) == 1


def test_a_saved_scene_is_recent_and_knows_its_model(start, tmp_path, monkeypatch):
    window, path = start(), tmp_path / "try.hmaxscene"
    models, own = window.session.models, ModelSelection(tiny_model(), "mine")
    models.choose(own)
    window.tabs.switch_to("Compose")
    settle(window)
    monkeypatch.setattr(dialogs, "ask_save_path", lambda *_: path)
    wait_until(window.isActiveWindow)
    press(window, "Ctrl+S")
    settle(window)
    assert load_scene(path).model.name == "mine"
    models.choose(ModelSelection(tiny_model(seed=1), "other"))
    window.opener.recent_menu.aboutToShow.emit()
    window.opener.recent_menu.actions()[0].trigger()
    settle(window)
    assert window.said == [
        "The scene “try” was saved with the model “mine”, but is explained here by “other”."
    ]
    models.choose(replace(own, name="renamed"))
    settle(window)
    assert window.said[0] not in window.toasts.texts
    window.opener.open([SAMPLES / "scene-v1.hmaxscene"])  # From before scenes knew their models.
    settle(window)
    assert len(window.said) == 1
    assert window.tabs.current.composition.scene == load_scene(SAMPLES / "scene-v1.hmaxscene")
