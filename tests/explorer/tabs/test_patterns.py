"""Crops of photos wherever a feature appears, each class's patterns, and the suspects."""

import pytest

from core.analysis.patterns.crops import against_rest
from core.base.text import signed
from explorer.session import atlas
from explorer.state.model_selection import ModelSelection
from explorer.state.requests import OpenPictures
from tests.core.analysis.patterns.marks import ALSO_RED, RED, colour_model, stamped_pictures
from tests.explorer.driving import choose_entry, click_row, press, settle, wait_until
from tests.explorer.tabs.explore.browsing import current_number, go_to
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
    window.grab()
    monkeypatch.setattr("core.analysis.patterns.crops.mosaic", None)
    strip = window.tabs.current.inspector.evidence_page.patterns
    go_to(window, 0)
    settle(window)
    assert "matches best in these" in strip.words(0)


def test_explore_shows_crops_with_their_classes_until_the_network_changes(window, folder):
    with_crops(window, folder)
    inspector = window.tabs.current.inspector
    strip, sources = inspector.evidence_page.patterns, inspector.node_page.sources
    assert strip.features[0] == RED
    click_row(strip, 0)
    settle(window)
    assert [sources.crop_tiles.tile(n).caption for n in range(5)].count("stamped") == 4
    wanted = sources.crops[2].sample.path
    click_row(sources.crop_tiles, 2)
    settle(window)
    assert window.session.explored.explained.picture.path == wanted
    press(window, "Alt+Left")
    settle(window)
    assert current_number(window) == 0
    other = tiny_model()
    window.session.models.choose(ModelSelection(other, "other"))
    assert window.session.atlas.tile(other.network, RED, 70) is None


def test_a_class_shows_its_patterns_for_and_against(window, folder):
    with_crops(window, folder)
    window.tabs.switch_to("Kernels")
    settle(window)
    book = window.tabs.current.book
    choose_entry(book.kernels.sorter, "Most for stamped")
    assert book.kernels.order[:2].tolist() == [RED, ALSO_RED]
    click_row(book.kernels.grid, 1)
    assert book.detail.title.text() == f"Motif {ALSO_RED}"
    choose_entry(book.kernels.sorter, "Most for plain")
    assert book.kernels.order[-1] == RED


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
    choose_entry(book.kernels.subject, f"class {DOG}")
    weights = against_rest(model.task(), DOG)
    study.pick(feature := int(weights.argmax()))
    bits = study.current.estimate(study.parameters.name, DOG).bits[feature]
    assert book.detail.weight.text() == f"Weight {signed(weights[feature], 3)}, for dalmatian"
    assert book.detail.importance.text().startswith(f"{bits:.3f} bits for dalmatian")
    assert "Red is for dalmatian, and blue for the other classes" in book.kernels.hint.text()
