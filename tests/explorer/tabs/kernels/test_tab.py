import csv
import threading

import numpy as np
import pytest
from PyQt6.QtCore import QPointF, Qt
from PyQt6.QtTest import QTest
from PyQt6.QtWidgets import QLabel, QPushButton

from core.analysis.importance.ablation import performance
from core.analysis.importance.held_out import find_held_out
from core.analysis.importance.measuring import measure_importance, picture_evidence
from core.model.model import Model
from core.model.nodes import Node
from explorer.session.models import select_bundled
from explorer.state.model_selection import ModelSelection
from explorer.state.requests import ShowKernel
from explorer.widgets import dialogs
from explorer.widgets.theme import DARK, apply_theme
from tests.core.analysis.importance.small import (
    random_model,
    stripes_folder,
    stripes_model,
    tiny_stripes_model,
    width_labels,
)
from tests.explorer.driving import LEFT, PLAIN, choose_entry, click, press, settle
from tests.explorer.tabs.training.steps import command


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return stripes_folder(tmp_path_factory.mktemp("kernels") / "stripes")


@pytest.fixture(scope="module")
def model(folder):
    return stripes_model(folder)


@pytest.fixture
def tab(open_window, model, folder):
    window = open_window(ModelSelection(model, "stripes"))
    window.session.gallery.remember_folder(folder)
    window.session.explored.show(folder / "level" / "l0.png")
    window.tabs.switch_to("Kernels")
    settle(window)
    return window.tabs.current


def turn_to(tab, name):
    click(tab.book.page_bar.buttons[name])
    settle(tab.window())
    return tab.book.page


def for_this_picture(tab):
    choose_entry(turn_to(tab, "Patterns").subject, "this picture")
    settle(tab.window())
    return tab.book.page


def answer(monkeypatch, **answers):
    for name, value in answers.items():
        monkeypatch.setattr(dialogs, name, lambda *_, value=value: value)


def click_tile(tab, row):
    grid = tab.book.kernels.grid
    QTest.mouseClick(
        grid.viewport(), LEFT, PLAIN, grid.visualRect(grid.model().index(row, 0)).center()
    )
    settle(tab.window())


def test_it_measures_at_once_and_shows_where_a_kernel_fires(tab, model, folder):
    (wanted,) = measure_importance(model, [find_held_out(model, folder)])
    assert np.array_equal(tab.book.kernels.order, wanted.ranking)
    assert "8 training pictures left out" in tab.book.measurement.remark.text()
    click_tile(tab, 2)
    kernel, why = int(wanted.ranking[2]), tab.session.explored.explained.why
    assert tab.book.detail.title.text() == f"Kernel {kernel}"
    assert tab.book.detail.canvas.layer_map.values.max() == pytest.approx(
        why.run.features[kernel], 1e-4
    )
    box = why.receptive_field(why.children(Node("c2", (kernel,)))[0].node)
    assert tab.book.detail.field.topLeft() == QPointF(box.left / 32, box.top / 32)


def test_another_order_keeps_the_kernel_that_was_asked_for(tab):
    tab.session.go(ShowKernel(7))
    choose_entry(tab.book.kernels.sorter, "By number")
    assert tab.book.kernels.grid.selected() == [7]


def test_what_if_changes_score_map_and_accuracy_and_is_undone(tab):
    explored = tab.session.explored
    whole = explored.explained.why
    click_tile(tab, 0)
    press(tab.window(), "Space")
    settle(tab.window())
    assert explored.explained.why.score == pytest.approx(
        whole.score - whole.c2[tab.study.feature], abs=1e-4
    )
    page = turn_to(tab, "What If")
    for _ in range(4):
        QTest.keyClick(page.slider, Qt.Key.Key_Right)
    settle(tab.window())
    off = set(tab.study.current.features.ranking[:5].tolist())
    assert tab.study.model_selection.switched_off == off
    assert page.after.layer_map.values.sum() == pytest.approx(
        explored.explained.why.score, abs=1e-4
    )
    assert page.before.layer_map.values.sum() == pytest.approx(whole.score, abs=1e-4)
    accuracy = performance(tab.study.current.test, off).accuracy
    assert page.figures["accuracy"].text() == f"100.0% → {accuracy:.1%}"
    press(tab.window(), "Ctrl+Z")
    settle(tab.window())
    assert (explored.explained.why.score, page.slider.value()) == (
        pytest.approx(whole.score, abs=1e-4),
        0,
    )


def test_one_picture_follows_sigma_and_the_picture(tab, model, folder):
    page = for_this_picture(tab)
    tab.book.measurement.sigma.setValue(0.05)
    tab.session.explored.show(folder / "upright" / "u1.png")
    settle(tab.window())
    wanted = picture_evidence(model, tab.study.explained.why.image, draws=tab.study.draws)
    assert (tab.book.measurement.sigma.value(), wanted.label) == (0.05, "upright")
    assert np.allclose(page.found.bits, wanted.bits)
    assert "by construction" in page.charts()[0].caption
    assert "Press Measure" in tab.book.measurement.remark.text()


def test_filters_wait_to_be_asked(tab):
    page = tab.book.kernels
    choose_entry(page.layer, "S1 filters")
    assert (page.found, page.grid.tile(0).caption) == (None, "?")
    click(page.start)
    settle(tab.window())
    assert (page.found.images, page.grid.tile(3).caption) == (4, f"{page.found.bits[3]:.3f}")
    assert set(turn_to(tab, "Sharing").sharings) == {"s1", "s2"}


def test_a_task_is_added_from_a_csv_compared_saved_and_exported(tab, folder, tmp_path, monkeypatch):
    table = width_labels(folder, tmp_path / "w.csv")
    table.write_text(table.read_text() + "\n<b>none.png,wide")
    answer(monkeypatch, ask_folder=folder, ask_file=table, ask_save_path=tmp_path / "two.hmax")
    command(tab.window(), "Add a Task…")
    dialog = tab.dialog
    for control in (dialog.picker.chooser.button, dialog.picker.labels.button):
        click(control)
    settle(tab.window())
    skipped = dialog.picker.issues.topLevelItem(0).child(0).text(0)
    assert "line 18: '<b>none.png' matches no picture" in skipped
    for control in (dialog.start, dialog.save):
        click(control)
        settle(tab.window())
    assert not dialog.isVisible()
    assert Model.load(tmp_path / "two.hmax").tasks[1].name == tab.study.task.name == "width"
    assert tab.book.page.sharings["s2"].second.name == "width"
    grid = tab.book.page.grids["s2"]
    QTest.mouseClick(grid, LEFT, PLAIN, grid.cell_rect(11).center().toPoint())
    assert tab.study.feature == 11
    for entry, name in zip(tab.menus()["Export"], ("a.svg", "a.csv"), strict=True):
        answer(monkeypatch, ask_save_path=tmp_path / name)
        entry.trigger()
        settle(tab.window())
    assert "Rank correlation" in (tmp_path / "a.svg").read_text("utf-8")
    with (tmp_path / "a.csv").open(encoding="utf-8-sig") as file:
        assert {row["task"] for row in csv.DictReader(file)} == {"level against upright", "width"}
    assert tab.minimumSizeHint().width() <= 1260


def test_a_task_may_come_from_any_column_of_a_table(tab, folder, tmp_path, monkeypatch):
    rows = width_labels(folder, tmp_path / "w.csv").read_text().splitlines()
    more = [f"{row},{'ab'[n % 2] if n else 'label'}" for n, row in enumerate(rows)]
    (tmp_path / "w.csv").write_text("\n".join(more))
    answer(monkeypatch, ask_folder=folder, ask_file=tmp_path / "w.csv")
    command(tab.window(), "Add a Task…")
    picker = tab.dialog.picker
    click(picker.chooser.button)
    click(picker.labels.button)
    settle(tab.window())
    assert picker.classes.ticked == ("a", "b")
    QTest.keyClicks(picker.labels.column, "w")
    settle(tab.window())
    assert ("wide" in picker.classes.ticked, tab.dialog.name.placeholderText()) == (True, "width")


def test_a_wrong_folder_or_a_cancel_loses_nothing(tab, tmp_path, monkeypatch):
    before, warnings = tab.study.current, []
    tab.session.messages.warned.connect(warnings.append)
    answer(monkeypatch, ask_folder=tmp_path)
    click(tab.book.measurement.choose)
    settle(tab.window())
    assert "holds no pictures of the task" in warnings[0]
    click(tab.book.measurement.more_button)
    QTest.keyClick(tab.book.measurement.seed, Qt.Key.Key_Up)
    click(tab.book.measurement.measure)
    tab.book.measurement.job_bar.cancel()
    settle(tab.window())
    assert tab.study.current is before
    assert tab.book.measurement.measure.isVisible()


def test_results_go_with_their_model(tab):
    for name in tab.book.page_bar.buttons:
        turn_to(tab, name)
    tab.session.go(ShowKernel(29))
    tab.session.models.choose(ModelSelection(random_model(np.random.default_rng(0), 3), "other"))
    assert tab.study.current.features is None
    assert tab.book.kernels.grid.count == 6
    for name in tab.book.page_bar.buttons:
        turn_to(tab, name).grab()
    assert "Choose a folder with test pictures" in tab.book.measurement.remark.text()
    assert not tab.book.pages["What If"].charts()
    assert len(for_this_picture(tab).found.bits) == 6
    QTest.keyClick(turn_to(tab, "What If").slider, Qt.Key.Key_Right)
    assert tab.study.model_selection.switched_off == {abs(tab.study.weights).argmax()}


def test_a_bundled_model_is_measured_on_our_drawings(open_window):
    window = open_window(select_bundled("shapes"))
    window.tabs.switch_to("Kernels")
    settle(window)
    assert "from our own drawings" in window.tabs.current.book.measurement.pictures.text()


def test_a_change_of_model_reaches_hidden_pages_and_a_failed_picture(tab, model, tmp_path):
    """Each once looked up one model's kernel in the other."""
    session = tab.session
    turn_to(tab, list(tab.book.page_bar.buttons)[-1])
    turn_to(tab, next(iter(tab.book.page_bar.buttons)))
    session.models.choose(select_bundled())
    session.go(ShowKernel(999))
    session.explored.show(tmp_path / "gone.png")
    settle(tab.window())
    assert tab.book.detail.title.text() == "Kernel 999"
    session.models.choose(ModelSelection(model, "stripes"))
    settle(tab.window())
    assert tab.study.feature < model.network.feature_count


def test_a_late_result_for_the_old_model_is_dropped_by_a_hidden_page(tab):
    session, gate, page = tab.session, threading.Event(), tab.book.kernels
    session.jobs.details.run(gate.wait)
    choose_entry(page.subject, "this picture")
    click(tab.book.page_bar.buttons["Sharing"])
    session.models.choose(select_bundled())
    gate.set()
    settle(tab.window())
    assert page.found is None
    assert len(for_this_picture(tab).found.bits) == 1000


def test_another_family_passes_through_every_page(tab, folder, tmp_path, monkeypatch):
    window, model = tab.window(), tiny_stripes_model(folder)
    tab.session.models.choose(ModelSelection(model, "tiny"))
    settle(window)
    answer(monkeypatch, ask_folder=folder, ask_save_path=tmp_path / "tiny.csv")
    click(tab.book.measurement.choose)
    settle(window)
    (wanted,) = measure_importance(model, [find_held_out(model, folder)])
    assert np.array_equal(tab.book.kernels.order, wanted.ranking)
    click_tile(tab, 1)
    motif, why = int(wanted.ranking[1]), tab.session.explored.explained.why
    assert tab.book.detail.title.text() == f"Motif {motif}"
    responses = why.run.responses("parts")[motif]
    assert np.array_equal(tab.book.detail.canvas.layer_map.values, responses)
    assert tab.book.detail.canvas.layer_map.region((32, 32)).top > 0.1
    press(window, "Space")
    page = turn_to(tab, "What If")
    assert page.count.text() == "1 motif"
    left = why.score - why.bias - why.by_feature[motif]
    assert page.after.layer_map.values.sum() == pytest.approx(left, abs=1e-4)
    press(window, "Ctrl+Z")
    assert set(turn_to(tab, "Sharing").sharings) == {"parts"}
    assert np.allclose(for_this_picture(tab).found.bits, picture_evidence(model, why.image).bits)
    press(window, "Ctrl+Shift+E")
    settle(window)
    assert (tmp_path / "tiny.csv").read_text("utf-8").count('"parts"') == 20
    words = [
        each.text() + each.toolTip()
        for each in tab.book.findChildren((QLabel, QPushButton))
        if each.isVisible()
    ]
    assert not [each for each in words if "kernel" in each.lower() or "S2" in each]
    click(tab.book.detail.explore)
    settle(window)
    assert window.tabs.current is not tab


def test_the_weight_follows_the_theme(tab):
    apply_theme("dark")
    try:
        settle(tab.window())
        assert tab.book.detail.weight.colour in (DARK.red, DARK.blue)
    finally:
        apply_theme("light")
