"""Crops of photos wherever a feature appears, each class's patterns, and the suspects."""

import csv

import pytest
from PyQt6.QtCore import Qt
from PyQt6.QtTest import QTest

from core.analysis.patterns.crops import against_rest
from core.base.text import signed
from explorer.session import atlas
from explorer.state.model_selection import ModelSelection
from explorer.state.requests import AuditFolder, OpenPictures
from explorer.widgets import dialogs
from tests.core.analysis.patterns.marks import ALSO_RED, RED, colour_model, stamped_pictures
from tests.explorer.driving import click, press, settle, wait_until
from tests.imported import DOG, coloured_grounds, many_class_model
from tests.tiny import tiny_model


@pytest.fixture(autouse=True)
def crops_wait(monkeypatch):
    monkeypatch.setattr(atlas, "DELAY_MS", 0)


@pytest.fixture
def folder(tmp_path):
    return stamped_pictures(tmp_path)


@pytest.fixture
def window(open_window):
    return open_window(ModelSelection(colour_model(), "colours"))


def with_crops(window, folder):
    window.session.go(OpenPictures((folder,)))
    settle(window)
    wait_until(lambda: window.session.atlas.of(window.session.explored.network))
    settle(window)


def test_browsing_cuts_no_tile_twice(window, folder, monkeypatch):
    with_crops(window, folder)
    monkeypatch.setattr("core.analysis.patterns.crops.mosaic", None)
    strip = window.tabs.current.inspector.evidence_page.for_red
    strip.tiles[0].setToolTip("")
    window.session.gallery.go_to(0)
    settle(window)
    assert "excited most by these" in strip.tiles[0].toolTip()


def test_explore_shows_crops_with_their_classes_until_the_network_changes(window, folder):
    with_crops(window, folder)
    inspector = window.tabs.current.inspector
    strip, crops = inspector.evidence_page.for_red, inspector.node_page.sources.crops
    assert strip.kernels[0] == RED
    assert "excited most by these, from: " in strip.tiles[0].toolTip()
    assert not inspector.strokes.isVisible()
    click(strip.tiles[0])
    settle(window)
    assert sorted(tile.caption for tile in crops.tiles) == ["plain", *["stamped"] * 4]
    wanted = crops.crops[2].sample.path
    click(crops.tiles[2])
    settle(window)
    assert window.session.explored.explained.picture.path == wanted
    press(window, "Alt+Left")
    settle(window)
    assert window.session.gallery.current == 0
    other = tiny_model()
    window.session.models.choose(ModelSelection(other, "other"))
    assert window.session.atlas.tile(other.network, RED, 70) is None


def test_strokes_are_the_second_view(open_window):
    window = open_window()
    window.session.gallery.go_to(0)
    inspector = window.tabs.current.inspector
    wait_until(inspector.strokes.isVisible)
    tile = inspector.evidence_page.for_red.tiles[0]
    photos = tile.grab().toImage()
    click(inspector.strokes)
    assert tile.grab().toImage() != photos
    assert "Each stroke" in inspector.evidence_page.hint.text()


def test_a_class_shows_its_patterns_for_and_against(window, folder, tmp_path, monkeypatch):
    with_crops(window, folder)
    window.tabs.switch_to("Kernels")
    settle(window)
    book = window.tabs.current.book
    click(book.page_bar.buttons["By Class"])
    page = book.page
    assert [row.feature for row in page.sides[0][:2]] == [RED, ALSO_RED]
    assert not page.sides[1][0].isVisible()
    QTest.keyClick(page.subject, Qt.Key.Key_Down)
    assert (page.headings[1].text(), page.sides[1][0].feature) == ("Most against plain", RED)
    click(page.sides[1][1].crops.tiles[0])
    assert book.detail.title.text() == f"Motif {ALSO_RED}"
    monkeypatch.setattr(dialogs, "ask_save_path", lambda *_: tmp_path / "out.csv")
    press(window, "Ctrl+Shift+E")
    settle(window)
    rows = list(csv.reader((tmp_path / "out.csv").read_text("utf-8-sig").splitlines()))
    assert rows[1][:2] == ["plain", str(RED)]


def test_the_panel_follows_the_class_whose_importance_is_shown(open_window, tmp_path):
    folder = coloured_grounds(tmp_path)
    window = open_window(ModelSelection(model := many_class_model(folder), "many"))
    window.session.gallery.corrections.amend(
        model.task(), {"chair": ["folding chair", "rocking chair"]}
    )
    window.session.go(OpenPictures((folder,)))
    settle(window)
    window.session.models.choose_classes(("thing 1", "thing 2"))
    window.tabs.switch_to("Kernels")
    settle(window)
    book, study = window.tabs.current.book, window.tabs.current.study
    QTest.keyClick(book.kernels.subject, Qt.Key.Key_End)
    weights = against_rest(model.task(), DOG)
    study.pick(feature := int(weights.argmax()))
    bits = study.current.estimate(study.parameters.name, DOG).bits[feature]
    assert book.detail.weight.text() == f"Weight {signed(weights[feature], 3)}, for dalmatian"
    assert book.detail.importance.text().startswith(f"{bits:.3f} bits for dalmatian")
    assert book.kernels.rows.weights == pytest.approx(weights)
    assert "red for dalmatian, blue for the other classes" in book.kernels.hint.text()


def test_one_click_lists_a_suspects_pictures_and_one_tries_the_model_without(window, folder):
    window.session.go(AuditFolder(folder))
    settle(window)
    results = window.tabs.current.results
    click(results.views.buttons["suspects"])
    settle(window)
    red, green, third = results.suspects.rows[:3]
    assert red.title.text().endswith("of the evidence for stamped")
    assert not third.isVisible()
    click(green.list_button)
    assert {case.name for case in results.gallery.shown} == {
        f"stamped/{number}.png" for number in (1, 3, 5)
    }
    click(red.try_button)
    assert window.session.models.current.switched_off == {RED, ALSO_RED}
    assert "stamped 6 → 0 of 6, the others 5 → 6 of 6" in red.trial.text()
    click(red.try_button)
    assert not window.session.models.current.switched_off
    click(red.crops.tiles[6])
    settle(window)
    assert results.case_view.isVisible()
    assert (results.case_view.case.name, len(results.gallery.shown)) == ("plain/0.png", 12)
