import shutil
import threading

import numpy as np
import pytest
from PyQt6.QtCore import Qt
from PyQt6.QtTest import QTest

from core.base.errors import UsageError
from core.base.progress import Progress
from core.base.text import percent
from core.families.hmax.config import NetworkConfig
from core.model.model import Model
from core.training.options import TrainingOptions
from core.training.pipeline import train
from core.training.plan import TrainingPlan
from explorer.panels.families.hmax.network_form import NetworkForm
from explorer.tabs.training import dialog as dialog_module
from explorer.tabs.training.confusion_matrix import ConfusionMatrix
from tests.drawn import SMALL_CONFIG, drawn_folder, small_options, write_folder
from tests.explorer.driving import LEFT, click, settle, wait_until
from tests.explorer.tabs.training.steps import (
    answer,
    click_item,
    figures,
    open_training,
    requests_of,
    toggle_class,
)


def run_training(window, dialog):
    dialog.setup.form.network.show_config(SMALL_CONFIG)
    dialog.setup.form.kernels.setValue(24)
    click(dialog.train_button)
    settle(window)


def click_cell(matrix, row, column):
    index = matrix.model().index(row, column)
    matrix.scrollTo(index)
    QTest.mouseClick(matrix.viewport(), LEFT, pos=matrix.visualRect(index).center())


def test_the_choices_give_the_model_that_core_gives(open_window, monkeypatch, tmp_path):
    window = open_window()
    dialog = open_training(window, drawn_folder(3), monkeypatch)
    form = dialog.setup.form
    toggle_class(dialog, "rings")
    QTest.keyClicks(form.red, "s")
    QTest.keyClick(form.seed, Qt.Key.Key_Up)
    QTest.keyClick(form.bias, Qt.Key.Key_Space)
    form.held_out.setValue(50)
    assert "8 pictures to train on, about 8 held out" in dialog.setup.summary.text()
    run_training(window, dialog)
    options = small_options(seed=1, bias=True, held_out=0.5)
    expected = train(drawn_folder(3), ["slants", "bars"], options)
    assert dialog.model_selection.task.classes == ("slants", "bars")
    assert np.array_equal(dialog.model_selection.task.weights, expected.task.weights)
    shown = figures(dialog.outcome)
    assert (shown["right"], shown["by chance"]) == (percent(expected.accuracy), "50%")
    assert "balanced" not in shown
    assert drawn_folder(3) in window.session.gallery.known_folders()

    answer(monkeypatch, "ask_save_path", tmp_path / "no such folder" / "m.hmax")
    click(dialog.save_button)
    settle(window)
    assert "m.hmax" in dialog.problem.text()
    answer(monkeypatch, "ask_save_path", tmp_path / "m.hmax")
    click(dialog.save_button)
    settle(window)
    assert not dialog.problem.isVisible()
    assert np.array_equal(Model.load(tmp_path / "m.hmax").task().weights, expected.task.weights)
    click(dialog.use_button)
    assert window.session.models.current.path == tmp_path / "m.hmax"
    assert window.model_controls.may_close()


def test_a_messy_folder_is_reported_and_cells_open(open_window, monkeypatch, tmp_path):
    root = write_folder(tmp_path / "set", {"bars": 12, "rings": 5, "slants": 6})
    shutil.copy(root / "bars/00.png", root / "bars/copy.png")
    (root / "rings/broken.png").write_bytes(b"")
    (root / "rings/<b>notes.txt").write_text("x")
    window = open_window()
    requests, dialog = requests_of(window), open_training(window, root, monkeypatch)
    assert "Sizes differ" in dialog.setup.summary.text()
    assert "<b>notes.txt" in dialog.setup.issues.topLevelItem(0).child(0).text(0)
    run_training(window, dialog)
    expected, page = train(root, options=small_options()), dialog.outcome
    assert figures(page)["balanced"] == percent(expected.balanced_accuracy)
    assert "broken.png" in page.issues.topLevelItem(1).child(0).text(0)
    cells = page.matrix.model()
    shown = [[cells.index(row, column).data() for column in range(3)] for row in range(3)]
    assert shown == expected.confusion.tolist()

    click_cell(page.matrix, 0, 0)
    right = [o.sample.path for o in expected.outcomes if o.sample.label == o.predicted == "bars"]
    assert (requests[0].paths, requests[0].truths) == (tuple(right), ("bars",) * len(right))
    assert window.session.models.current == dialog.model_selection
    copies = page.issues.topLevelItem(0)
    click_item(page.issues, copies)
    click_item(page.issues, copies.child(0))
    assert {path.name for path in requests[1].paths} == {"00.png", "copy.png"}


def test_the_dialog_says_what_is_needed(open_window, monkeypatch, tmp_path):
    root, window = write_folder(tmp_path / "set", {"bars": 3}), open_window()
    dialog = open_training(window, root, monkeypatch)
    assert "at least 2 classes" in dialog.setup.obstacle.text()
    write_folder(root, {"rings": 1})
    click(dialog.setup.chooser.button)
    settle(window)
    assert "“rings” has 1 picture" in dialog.setup.obstacle.text()
    toggle_class(dialog, "rings")
    assert dialog.setup.obstacle.text() == "Tick at least two classes."
    assert not dialog.train_button.isEnabled()


def test_many_classes_are_found_and_ticked_by_keys(open_window, monkeypatch, tmp_path):
    root = write_folder(tmp_path / "set", {"bars": 2})
    for number in range(13):
        shutil.copytree(root / "bars", root / f"kind {number}")
    picker = open_training(open_window(), root, monkeypatch).setup.classes
    assert picker.ticked == ()
    QTest.keyClick(picker.grid, Qt.Key.Key_Home)
    QTest.keyClick(picker.grid, Qt.Key.Key_Space)
    QTest.keyClicks(picker.search, "KIND 1")
    click(picker.all_button)
    assert set(picker.ticked) == {"bars", "kind 1", "kind 10", "kind 11", "kind 12"}
    click(picker.none_button)
    assert picker.ticked == ("bars",)


def test_every_class_in_view_keeps_its_picture(open_window, monkeypatch):
    monkeypatch.setattr("explorer.widgets.file_grid._MOST_KEPT", 1)
    grid = open_training(open_window(), drawn_folder(3), monkeypatch).setup.classes.grid
    wait_until(lambda: all(grid.tile(number).image is not None for number in range(3)))


def test_train_and_test_folders_fix_the_split(open_window, monkeypatch, tmp_path):
    write_folder(tmp_path / "set/train", {"bars": 3, "rings": 3})
    write_folder(tmp_path / "set/test", {"bars": 1, "rings": 2}, first_seed=20)
    setup = open_training(open_window(), tmp_path / "set", monkeypatch).setup
    assert setup.classes.grid.words(1) == "rings\n3 to train on, 2 held out"
    assert setup.classes.grid.tile(1).note == "3 train, 2 test"
    assert not setup.form.held_out.isEnabled()
    assert (setup.plan.trained, setup.plan.held_out) == ({"bars": 3, "rings": 3}, 3)


def test_training_guards_the_window_and_can_be_cancelled(open_window, monkeypatch):
    def endless(folder, classes, options, progress, network, edits):
        while not threading.Event().wait(0.005):
            progress(Progress("Imprinting", 1, 2))

    monkeypatch.setattr(dialog_module, "train", endless)
    window = open_window()
    dialog = open_training(window, drawn_folder(), monkeypatch)
    click(dialog.train_button)
    wait_until(lambda: "imprinting" in dialog.job_bar.text.text())
    assert not dialog.isModal()
    asked = answer(monkeypatch, "ask", None)
    assert not window.close()
    assert "still being trained" in asked[0][2]
    click(dialog.job_bar.cancel_button)
    settle(window)
    assert dialog.model_selection is None
    assert dialog.train_button.isEnabled()


def test_overall_progress_runs_once_from_start_to_end():
    seen, plan = [], TrainingPlan(TrainingOptions(), {"bars": 6, "rings": 6}, 4)
    train(drawn_folder(), options=small_options(), progress=plan.overall(seen.append))
    shares = [step.done / step.total for step in seen]
    assert shares == sorted(shares)
    assert (shares[0], shares[-1]) == pytest.approx((0, 1), abs=0.002)


@pytest.mark.parametrize(
    ("name", "typed", "message"),
    [
        ("s2_size", "6", "S2 size is 6; it must be odd and at most Image size."),
        ("orientations", "many", "Orientations is 'many'; it must be a whole number from 2 to 16."),
        ("wavelengths", "3, 1", "A wavelength is 1.0; it must be a number from 2 to 64."),
        ("s2_beta", "nan", "S2 sharpness is nan; it must be a number from 0.01 to 20.0."),
    ],
)
def test_a_bad_setting_is_named_as_in_the_form(qtbot, name, typed, message):
    form = NetworkForm()
    qtbot.addWidget(form)
    form.editors[name].selectAll()
    QTest.keyClicks(form.editors[name], typed)
    with pytest.raises(UsageError) as refusal:
        form.config()
    assert str(refusal.value) == message
    form.reset_button.click()
    assert form.config() == NetworkConfig()


def test_a_hundred_classes_scroll_and_answer_to_mouse_and_keys(qtbot):
    chosen, counts = [], np.eye(100, dtype=int)
    counts[98, 99] = 3
    matrix = ConfusionMatrix()
    qtbot.addWidget(matrix)
    matrix.chosen.connect(lambda *pair: chosen.append(pair))
    matrix.resize(600, 400)
    matrix.show()
    matrix.show_counts(["cat", "dog"], np.eye(2, dtype=int))
    roomy = matrix.columnWidth(0)
    matrix.show_counts([f"class {number}" for number in range(100)], counts)
    assert matrix.columnWidth(0) == matrix.columnWidth(99) < roomy / 5
    click_cell(matrix, 98, 99)
    for key in (
        Qt.Key.Key_Up,
        Qt.Key.Key_Return,
        Qt.Key.Key_Down,
        Qt.Key.Key_Left,
        Qt.Key.Key_Return,
    ):
        QTest.keyClick(matrix, key)
    assert chosen == [("class 98", "class 99"), ("class 98", "class 98")]
    assert matrix.rowHeight(0) >= matrix.fontMetrics().height()
