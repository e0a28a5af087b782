"""The joints between training, exploring and auditing, in the order that an analyst meets them."""

import shutil
from dataclasses import replace

import pytest
from PyQt6.QtCore import QEvent, QPointF
from PyQt6.QtGui import QFont, QFontMetrics

from core.analysis.importance.held_out import find_held_out
from core.analysis.importance.tasks import measure_tasks
from core.base.progress import ignore_progress
from core.imaging.colours import PALETTES, ColourScale
from core.model.draws import Draws
from core.model.model import Model
from core.scanning.layouts import scan_dataset
from core.shortcuts.audit import wording
from explorer.panels.map_check import MapCheckDialog
from explorer.state.model_selection import ModelSelection
from explorer.state.requests import AddToTour, OpenPictures
from explorer.tabs.training.dialog import TrainingDialog
from explorer.widgets.controls import Slider
from explorer.widgets.legend import Legend
from tests.core.shortcuts.audit.planted import colour_shortcut
from tests.drawn import drawn_folder, small_model
from tests.explorer.driving import NO_BUTTON, click, mouse, press, settle
from tests.explorer.tabs.audit.steps import audit, planted, reject_first_donor
from tests.explorer.tabs.explore.browsing import browse, browser_of, heard, rows_of
from tests.explorer.tabs.training.steps import answer, command, open_training, pick
from tests.tiny import tiny_model


def test_the_folder_above_caltechs_classes_serves_as_well(tmp_path):
    inner = shutil.copytree(drawn_folder(), tmp_path / "101_ObjectCategories")
    (tmp_path / "Annotations").mkdir()
    assert scan_dataset(tmp_path) == scan_dataset(inner)
    found = find_held_out(small_model(), tmp_path)
    assert found.samples == find_held_out(small_model(), inner).samples


def test_training_starts_from_the_open_folder_if_it_holds_classes(open_window):
    window = browse(open_window, drawn_folder() / "bars")
    press(window, "Ctrl+T")
    settle(window)
    dialog = window.findChild(TrainingDialog)
    assert dialog.setup.dataset is None
    assert not dialog.setup.obstacle.isVisible()
    dialog.reject()
    window.opener.open([drawn_folder()])
    settle(window)
    command(window, "Train a Model…")
    assert dialog.setup.dataset.classes == ("bars", "rings")


def test_a_new_model_is_shown_its_own_pictures_rather_than_the_samples(window, monkeypatch):
    dialog = open_training(window, drawn_folder(), monkeypatch)
    dialog.setup.form.kernels.setValue(8)
    click(dialog.train_button)
    settle(window)
    click(dialog.use_button)
    settle(window)
    assert window.session.gallery.folder == drawn_folder()


def test_a_few_pictures_of_a_known_folder_still_lead_to_it(open_window, tmp_path):
    window = browse(open_window, drawn_folder())
    few = (drawn_folder() / "bars/00.png", drawn_folder() / "rings/01.png")
    window.session.go(OpenPictures(few, "Mistakes"))
    settle(window)
    assert window.session.gallery.folder == drawn_folder()
    window.opener.open([few[0], tmp_path / "elsewhere.png"])
    settle(window)
    assert window.session.gallery.folder is None


def test_the_gallery_says_when_its_folders_are_not_the_models_classes(window):
    mismatch = browser_of(window).summary.mismatch
    assert not mismatch.isVisible()
    window.opener.open([drawn_folder()])
    settle(window)
    assert mismatch.isVisible()
    window.session.models.choose(ModelSelection(small_model(), "small"))
    settle(window)
    assert not mismatch.isVisible()


def test_a_task_from_a_csv_has_truths_an_audit_and_test_pictures(open_window, tmp_path):
    model = colour_shortcut(tmp_path, tiny_model())
    inner = (tmp_path / "pictures").rename(tmp_path / "101_ObjectCategories")
    task, names = model.task(), {"chair": "furniture", "dalmatian": "animal"}
    split = tuple(
        replace(each, name=f"{inner.name}/{each.name}", label=names[each.label])
        for each in task.split
    )
    task = replace(task, name="kind", classes=tuple(map(names.get, task.classes)), split=split)
    choice = ModelSelection(Model(model.network, (), (task,)), "labelled", tmp_path / "m.hmax")
    window = browse(open_window, tmp_path, model_selection=choice)
    window.session.gallery.scores.start()
    settle(window)
    rows = [row for row in rows_of(window) if row.item.folder.startswith(inner.name)]
    assert {(row.item.source.parent.name, row.prediction.truth) for row in rows} == set(
        names.items()
    )
    assert not browser_of(window).summary.mismatch.isVisible()
    headline = audit(window, window.session.gallery.folder).results.banner.headline
    assert (
        " ".join(headline.text().split())
        == "10 pictures: 10 background-driven, 0 background-proof."
    )
    found = measure_tasks(choice.model, [], [tmp_path], Draws(count=2), ignore_progress)
    assert found["kind"].features.images == 10


def test_explore_checks_a_map_and_adds_to_the_tour_what_is_on_show(window):
    menu, requests = window.menu_bar.menus["Edit"], heard(window.session.requested)
    press(window, "2")
    settle(window)
    view = window.session.explored.view
    pick(window, menu, "Add to Tour")
    assert isinstance(requests[0], AddToTour)
    step = window.tabs.tab("Tour").document.tour.steps[-1]
    assert (step.layer, step.rule) == (view.layer, view.rule) == ("s2", "sharp")
    pick(window, menu, "Check This Map…")
    assert window.findChild(MapCheckDialog).isVisible()


def test_the_audits_model_is_only_borrowed(open_window, tmp_path, monkeypatch):
    window = open_window(planted(tmp_path))
    tab, controls = audit(window, tmp_path / "unseen/pictures"), window.model_controls
    own = ModelSelection(small_model(), "mine")
    window.session.models.choose(own)
    asked = answer(monkeypatch, "ask", None)
    click(tab.results.case_view.explore_button)
    assert (window.session.models.current.name, asked) == ("planted", [])
    assert "returns to “mine”" in window.toasts.texts[-1]
    click(controls.back_button)
    assert window.session.models.current == own
    assert not controls.back_button.isVisible()


def test_a_model_saved_after_its_audit_stays_saved(open_window, tmp_path, monkeypatch):
    window = open_window(planted(tmp_path, saved=False))
    tab = audit(window, tmp_path / "unseen/pictures")
    answer(monkeypatch, "ask_save_path", tmp_path / "kept.hmax")
    command(window, "Save Model As…")
    click(tab.results.case_view.explore_button)
    assert window.session.models.current.path == tmp_path / "kept.hmax"
    assert not window.session.kept_models.unsaved


def test_rejected_donors_outlast_a_move_and_verdicts_are_written_out(open_window, tmp_path):
    window = open_window(planted(tmp_path))
    folder = tmp_path / "unseen/pictures"
    tab = audit(window, folder)
    donor = reject_first_donor(tab)
    moved = (tmp_path / "unseen").rename(tmp_path / "there") / folder.name
    assert audit(window, moved).run.shown.rejected == {donor}
    assert tab.run.shown.root == moved

    font = QFont(tab.font())
    font.setPixelSize(12)
    widest = max(map(QFontMetrics(font).horizontalAdvance, wording.TITLES.values()))
    assert widest <= tab.results.gallery.gridSize().width() - 6


@pytest.mark.parametrize("width", [230, 300, 400, 700])
def test_a_narrow_legend_keeps_the_class_names_whole(qtbot, width):
    legend = Legend()
    qtbot.addWidget(legend)
    legend.resize(width, 34)
    legend.set_scale(ColourScale(PALETTES["paper"], -1, 1), ("chair", "Motorbikes"))
    names = legend.fitted_names(legend.fontMetrics())
    assert [name.removeprefix("for ") for name in names] == ["Motorbikes", "chair"]


def test_a_slider_goes_where_it_is_clicked_and_drags_on_from_there(window):
    slider = Slider()
    slider.setParent(window)
    slider.setGeometry(0, 0, 400, 18)
    slider.setRange(0, 1000)
    mouse(slider, QEvent.Type.MouseButtonPress, QPointF(300, 2))
    assert slider.value() == pytest.approx(750, abs=20)
    mouse(slider, QEvent.Type.MouseMove, QPointF(100, 2), NO_BUTTON)
    mouse(slider, QEvent.Type.MouseButtonRelease, QPointF(100, 2), held=NO_BUTTON)
    assert slider.value() == pytest.approx(250, abs=20)
    assert not slider.isSliderDown()
