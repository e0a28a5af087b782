"""From a mistake to a better model, by clicks and keys."""

import shutil
from dataclasses import replace

from PyQt6.QtCore import Qt
from PyQt6.QtTest import QTest

from core.base.files import content_hash
from core.base.text import percent
from core.data.edit_files import read_label_edits
from core.data.label_edits import LabelEdit
from core.data.notebook import Notebook
from explorer.state.model_selection import ModelSelection
from explorer.state.requests import OpenPictures
from explorer.tabs.training.comparing import CompareDialog
from tests.drawn import SMALL_CONFIG, drawn_folder, small_model, write_folder
from tests.explorer.driving import LEFT, PLAIN, click, press, settle
from tests.explorer.tabs.training.steps import (
    answer,
    command,
    entries,
    figures,
    open_training,
    pick,
)

SHIFT, CONTROL = Qt.KeyboardModifier.ShiftModifier, Qt.KeyboardModifier.ControlModifier


def show_folder(window, folder):
    window.session.go(OpenPictures((folder,)))
    settle(window)
    return window.tabs.current.browser


def click_row(view, place, modifiers=PLAIN):
    QTest.mouseClick(
        view.viewport(), LEFT, modifiers, view.visualRect(view.model().index(place, 0)).center()
    )


def run_training(window, dialog):
    dialog.setup.form.network.show_config(SMALL_CONFIG)
    dialog.setup.form.kernels.setValue(24)
    click(dialog.train_button)
    settle(window)


def test_each_copy_of_a_picture_is_excluded_by_itself(open_window, tmp_path):
    folder = write_folder(tmp_path / "drawn", {"bars": 2, "rings": 1})
    shutil.copy(folder / "bars/00.png", folder / "bars/01.png")
    window = open_window(ModelSelection(small_model(), "small"))
    browser = show_folder(window, folder)

    def remarks_after(place, label=None):
        click_row(browser.view, place)
        bar = browser.label_bar
        pick(window, bar.class_menu, label) if label else click(bar.exclude_button)
        settle(window)
        return [browser.view.at(n).remark for n in (0, 1)]

    assert remarks_after(1) == ["", "excluded"]
    assert remarks_after(0, "rings") == ["relabelled rings", "excluded"]
    assert remarks_after(1) == ["relabelled rings"] * 2
    assert remarks_after(0) == ["excluded", "relabelled rings"]
    assert remarks_after(1) == ["excluded"] * 2
    assert remarks_after(0) == ["", "excluded"]


def test_a_selection_is_relabelled_or_excluded_with_undo(open_window, monkeypatch, tmp_path):
    window = open_window(ModelSelection(small_model(), "small"))
    browser = show_folder(window, drawn_folder())
    view, bar, scores = browser.view, browser.label_bar, window.session.gallery.scores
    click_row(view, 2, SHIFT)
    click_row(view, 1, CONTROL)
    assert view.selected() == [0, 2]
    pick(window, bar.class_menu, "rings")
    assert Notebook().label_edits() == {
        scores.pictures[n].identity.content_hash: LabelEdit("rings", "bars", f"bars/0{n}.png")
        for n in (0, 2)
    }
    assert [scores.pictures[n].prediction.wrong for n in range(3)] == [True, False, True]
    click_row(view, 1)
    QTest.keyClick(view, Qt.Key.Key_Down, SHIFT)
    click(bar.exclude_button)
    settle(window)
    remarks = [view.at(n).remark for n in range(4)]
    assert remarks == ["relabelled rings", "excluded", "excluded", ""]
    assert scores.count("labelled") == 14
    window.activateWindow()
    press(window, "Ctrl+Z")
    settle(window)
    assert [view.at(n).remark for n in (1, 2)] == ["", "relabelled rings"]
    press(window, "Ctrl+Shift+Z")
    click_row(view, 0)
    pick(window, bar.class_menu, "bars")
    answer(monkeypatch, "ask_save_path", tmp_path / "edits.csv")
    entries(window.menu_bar.export_menu)["Label Edits…"].trigger()
    settle(window)
    exported = read_label_edits(tmp_path / "edits.csv")
    assert {key: edit.label for key, edit in exported.items()} == dict.fromkeys(
        each.identity.content_hash for each in scores.pictures[1:3]
    )

    click(bar.again_button)  # The model came from elsewhere, so its own record gives the split.
    settle(window)
    before, last = small_model().task().split, window.session.training.last
    assert set(last.result.task.split) == {e for e in before if e.content_hash not in exported}
    assert (last.result.model.network.config, len(last.result.model.feature_origins)) == (
        SMALL_CONFIG,
        24,
    )


def test_a_wrong_label_is_found_and_put_right(open_window, monkeypatch, tmp_path):
    root = write_folder(tmp_path / "set/train", {"bars": 7, "rings": 7})
    write_folder(tmp_path / "set/test", {"bars": 2, "rings": 2}, first_seed=20)
    stray = shutil.move(root / "rings/03.png", root / "bars/stray.png")
    window = open_window()
    dialog = open_training(window, tmp_path / "set", monkeypatch)
    run_training(window, dialog)
    first, browser = dialog.model_selection, window.tabs.current.browser
    assert figures(dialog.outcome)["on its training pictures"] == percent(
        window.session.training.last.result.training_accuracy
    )
    click(dialog.outcome.doubts_button)
    settle(window)
    top = browser.view.at(0)
    assert (top.item.source, top.remark) == (stray, "really bars?")
    pick(window, browser.label_bar.class_menu, "rings")
    click(browser.label_bar.again_button)
    settle(window)
    last = window.session.training.last
    assert (last.previous, last.result.training_counts) == (first, {"bars": 7, "rings": 7})
    assert "1 picture relabelled" in dialog.outcome.summary.text()
    assert content_hash(stray) in Notebook().label_edits()
    click(dialog.compare_button)
    settle(window)
    assert "on 4 held-out pictures" in window.findChild(CompareDialog).headline.text()


def test_two_models_are_compared_with_both_maps(open_window, monkeypatch, tmp_path):
    good = small_model()
    good.with_task(replace(good.task(), weights=-good.task().weights)).save(tmp_path / "bad.hmax")
    edited = next(entry for entry in good.task().split if entry.held_out)
    Notebook().set_label_edits({edited.content_hash: LabelEdit("rings", "bars")})
    window = open_window(ModelSelection(good, "good"))
    show_folder(window, drawn_folder())
    command(window, "Compare Models…")
    dialog = window.findChild(CompareDialog)
    answer(monkeypatch, "ask_file", tmp_path / "bad.hmax")
    QTest.keyClick(dialog.boxes[0], Qt.Key.Key_End)
    settle(window)
    assert dialog.headline.text().endswith("3 mended, 1 broken")
    assert "could be chance" in dialog.chance.text()
    assert "held-out labels were edited" in dialog.caution.text()
    QTest.keyClick(dialog.changes, Qt.Key.Key_Right)
    settle(window)
    name = dialog.changes.tile(1).note
    expected = good.explain(drawn_folder() / name, "sharp").pixels
    before, after = (side.canvas.layer_map.values for side in dialog.sides)
    assert abs(after - expected).max() + abs(before + expected).max() < 1e-6 < abs(expected).max()


def test_training_starts_from_the_open_folder_and_old_complaints_go(open_window, monkeypatch):
    bars = {content_hash(path): LabelEdit(None) for path in (drawn_folder() / "bars").iterdir()}
    Notebook().set_label_edits(bars)
    window = open_window()
    dialog = open_training(window, drawn_folder(), monkeypatch)
    run_training(window, dialog)
    assert "too few training pictures" in dialog.problem.text()
    QTest.keyClick(dialog.setup.form.edits, Qt.Key.Key_Space)
    run_training(window, dialog)
    assert dialog.model_selection
    assert not window.toasts.texts
    assert not dialog.problem.isVisible()
    assert not dialog.outcome.remedy_button.isVisible()
    Notebook().set_label_edits(dict.fromkeys(bars))
    window.session.notes.load()
    settle(window)
    last = window.session.training.last
    poor = replace(last.result, task=replace(last.result.task, held_out_accuracy=0.72))
    window.session.training.show(replace(last, result=poor))
    assert "(100%) better than the classes (72%)" in dialog.outcome.caution.text()
    click(dialog.outcome.remedy_button)
    settle(window)
    assert "mirrored. Cross-validation chose C" in dialog.outcome.summary.text()
    show_folder(window, drawn_folder(3))
    click(dialog.back_button)
    settle(window)
    assert dialog.setup.dataset.root == drawn_folder(3)
