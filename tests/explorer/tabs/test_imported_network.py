"""What an imported network needs of the tabs: many classes, other names, and a slow way back."""

import pytest
from PyQt6.QtCore import Qt
from PyQt6.QtTest import QTest

from core import tour
from explorer import bundled
from explorer.panels.match_dialog import MatchDialog
from explorer.session.models import select_file
from explorer.session.preferences import ClassCorrections
from explorer.state.model_selection import ModelSelection
from explorer.state.requests import AddToTour, OpenPictures, OpenTour
from explorer.state.settings import Settings
from explorer.widgets.class_search import ClassSearch
from tests.core.families.onnx.graphs import residual_model
from tests.core.scene.helpers import sample_scene
from tests.explorer.driving import choose_entry, click, click_row, settle, wait_until
from tests.explorer.tabs.audit.steps import search
from tests.explorer.tabs.compose.steps import assert_true_to_the_export, drag
from tests.explorer.tabs.test_second_family import open_tab
from tests.imported import CHAIRS, coloured_grounds, many_class_model
from tests.tiny import TinyNetwork, tiny_model


@pytest.fixture
def window(open_window, tmp_path):
    folder = coloured_grounds(tmp_path)
    window = open_window(ModelSelection(many_class_model(folder), "many"))
    window.session.go(OpenPictures((folder,)))
    settle(window)
    return window


def test_the_top_five_and_the_search_set_the_pair(window):
    top, explored = window.tabs.current.top_classes, window.session.explored
    scores = explored.explained.why.verdict.scores
    assert top.names == sorted(scores, key=scores.get, reverse=True)[:5]
    winner, fourth = top.names[0], top.names[3]
    click_row(top, 3)
    settle(window)
    assert explored.explained.why.classes == (winner, fourth)
    menu = window.model_controls.pair.menus[1]
    for words, wanted in (("17 THING", "thing 17"), ("thing 2", "thing 2")):
        menu.popup(window.pos())
        QTest.keyClicks(field := menu.findChild(ClassSearch).search, words)
        QTest.keyClick(field, Qt.Key.Key_Return)
        settle(window)
        assert (explored.explained.why.classes, menu.isVisible()) == ((winner, wanted), False)


def match_chairs(window):
    footer = window.tabs.current.browser.summary
    click(footer.match_button)
    settle(window)
    dialog = footer.findChild(MatchDialog)
    click(dialog.apply_button)
    settle(window)


def test_a_corrected_match_reaches_gallery_and_kernels_and_is_kept(window):
    footer, session = window.tabs.current.browser.summary, window.session
    assert "8 of 8 right" in footer.counts.text()
    assert footer.match_button.text() == "Match 2 More Folders…"
    match_chairs(window)
    assert "16 of 16 right" in footer.counts.text()
    window.tabs.switch_to("Kernels")
    settle(window)
    book = window.tabs.current.book
    assert "2 of the model's 30 classes" in book.measurement.remark.text()
    session.settings.save()
    assert ClassCorrections(Settings()).of(session.models.current.task) == {"chair": list(CHAIRS)}


def test_channels_that_cannot_be_drawn_can_still_be_switched_off(window, monkeypatch):
    monkeypatch.setattr(TinyNetwork, "parameter_sets", ())
    window.tabs.switch_to("Kernels")
    settle(window)
    book = window.tabs.current.book
    assert list(book.page_bar.buttons) == ["Patterns", "What If"]
    assert "none can be replaced alone" in book.measurement.remark.text()
    click(book.detail.switch)
    click(book.page_bar.buttons["What If"])
    settle(window)
    assert book.page.figures["accuracy"].text().startswith("100.0% → ")


def test_a_search_waits_for_folders_to_be_matched_and_notices_a_correction(window):
    tab = search(window, window.session.gallery.folder)
    page, dialog = tab.findings, tab.findChild(MatchDialog)
    assert dialog.table.currentItem().text(1).startswith(f"suggested: {CHAIRS[0]}")
    assert tab.search.results is None
    click(dialog.apply_button)
    settle(window)
    assert "want of a class: sky" in page.scope.text()
    window.session.gallery.corrections.amend(window.session.models.current.task, {"chair": []})
    click(page.again_button)
    settle(window)
    assert "want of a class: chair, sky" in page.scope.text()


def test_a_slow_way_back_waits_for_the_drag_to_rest(open_window, tmp_path, monkeypatch):
    monkeypatch.setattr(TinyNetwork, "slow_backward", True)
    tab, answers = open_tab(open_window, tiny_model(), "Compose"), []
    inspection = tab.composition.inspection
    inspection.changed.connect(lambda: answers.append(inspection.explained))
    drag(tab, (470, 288), (400, 260), release=False)
    wait_until(lambda: not inspection.busy)
    draft, exact = answers[-2:]
    assert [each.maps[0].layer for each in (draft, exact)] == ["parts", "pixels"]
    total = draft.shares.backdrop + sum(draft.shares.objects.values())
    assert total == pytest.approx(draft.why.score - draft.why.bias, abs=1e-4)
    tab.composition.end_drag()
    assert_true_to_the_export(tab, tmp_path)


def test_an_onnx_network_says_what_sigma_means_and_serves_a_tour(open_window, tmp_path):
    (model := residual_model()).save(path := tmp_path / "residual.hmax")
    window = open_window(select_file(path))
    window.session.explored.show(bundled.welcome_picture_path())
    window.tabs.switch_to("Kernels")
    book, size = window.tabs.current.book, model.network.parameter_set().size
    choose_entry(book.kernels.subject, "this picture")
    settle(window)
    assert f"{size} incoming weights" in book.measurement.sigma.toolTip()
    assert "by construction" not in book.page.charts()[0].caption
    window.session.go(AddToTour(sample_scene()))
    settle(window)
    window.tabs.switch_to("Tour")
    settle(window)
    tour.save_tour(window.tabs.current.document.tour, tmp_path / "own.hmaxtour")
    window.session.settings.save()
    later = open_window()
    later.session.go(OpenTour(tmp_path / "own.hmaxtour"))
    settle(later)
    later.tabs.current.document.go_to(len(later.tabs.current.document.tour.steps) - 1)
    settle(later)
    why = later.tabs.current.player.inspection.explained.why
    assert why.network.fingerprint == model.network.fingerprint
