from dataclasses import replace

import pytest
from PyQt6.QtCore import QModelIndex, Qt
from PyQt6.QtTest import QTest

from core import scene as sc
from core import tour
from core.base.text import signed
from explorer import bundled
from explorer.session.models import select_bundled, select_file
from explorer.state.bundled_tour import bundled_tour
from explorer.state.requests import AddToTour, OpenTour
from explorer.state.settings import RECENT_FILES
from explorer.widgets import dialogs
from tests.core.scene.helpers import sample_scene
from tests.drawn import small_model
from tests.explorer.driving import click, press, settle


def titles(tab):
    return [step.title for step in tab.document.tour.steps]


def answer(monkeypatch, reply, path=None):
    monkeypatch.setattr(dialogs, "ask", lambda *_: reply)
    monkeypatch.setattr(dialogs, "ask_save_path", lambda *_: path)


def open_tour(window, path, *steps):
    if steps:
        tour.save_tour(tour.Tour("Mine", steps), path)
    window.session.go(OpenTour(path))
    settle(window)
    return window.tabs.current


def test_a_tour_is_made_edited_and_saved(window, tab, tmp_path, monkeypatch):
    sc.save_scene(replace(sample_scene(), title="Rings"), tmp_path / "a.hmaxscene")
    (tmp_path / "bad.png").write_text("no picture")
    files = [tmp_path / "bad.png", tmp_path / "a.hmaxscene"]
    monkeypatch.setattr(dialogs, "ask_files", lambda *_: files)
    press(window, "Ctrl+N")
    settle(window)
    assert not tab.sidebar.present_button.isEnabled()
    tab.sidebar.add_button.menu().actions()[0].trigger()
    settle(window)
    assert signed(window.session.explored.explained.why.score) in tab.slide.caption.text
    tab.sidebar.add_button.menu().actions()[1].trigger()
    settle(window)
    assert titles(tab) == ["welcome", "Rings"]
    assert "bad.png" in window.toasts.texts[0]

    tab.editor.caption.selectAll()
    QTest.keyClicks(tab.editor.caption, "<b>Ring</b> ")
    menu = tab.editor.values_menu
    menu.aboutToShow.emit()
    next(each for each in menu.actions() if each.text() == "ring").menu().actions()[0].trigger()
    QTest.keyClick(tab.editor.rule, Qt.Key.Key_Up)
    settle(window)
    share = signed(tab.player.composition.inspection.explained.shares.objects[1])
    assert tab.slide.caption.text == f"<b>Ring</b> {share}"
    assert tab.player.inspection.explained.why.rule == "paper"

    answer(monkeypatch, None, tmp_path / "mine 1.5")
    press(window, "Ctrl+S")
    settle(window)
    assert window.session.settings.recent(RECENT_FILES)[0] == tab.file.path
    assert tour.load_tour(tmp_path / "mine 1.5.hmaxtour") == tab.document.tour
    assert tab.may_close()


def test_every_edit_can_be_undone(window, tab):
    first, second, third = titles(tab)[:3]
    QTest.keyClicks(tab.editor.title, " Really?")
    tab.sidebar.steps.setFocus()
    for key, expected in [
        ("Ctrl+Z", [first, second, third]),
        ("Ctrl+Down", [second, first, third]),
        ("Ctrl+D", [second, first, first]),
        ("Del", [second, first, third]),
        ("Ctrl+Z", [second, first, first]),
        ("Ctrl+Shift+Z", [second, first, third]),
    ]:
        press(window, key)
        assert titles(tab)[:3] == expected
        assert tab.sidebar.steps.currentRow() == tab.document.index
    for _ in range(3):
        press(window, "Ctrl+Z")
    assert tab.document.tour == bundled_tour()
    assert not tab.file.unsaved


def test_a_row_that_is_dragged_moves_its_step(tab):
    first, second, third = titles(tab)[:3]
    steps = tab.sidebar.steps
    steps.model().moveRow(QModelIndex(), 0, QModelIndex(), 3)  # As Qt does on a drop.
    assert (titles(tab)[:3], tab.document.index) == ([second, third, first], 2)
    assert (steps.currentRow(), steps.item(0).text()) == (2, f"1. {second}")


def test_an_arrangement_survives_typing_and_can_be_kept(window, tab):
    moved = sc.move_object(tab.document.step.scene, 1, (200, 300))
    tab.player.composition.edit(moved)
    QTest.keyClicks(tab.editor.title, "!")
    click(tab.editor.keep)
    settle(window)
    assert tab.document.step.scene == moved
    assert not tab.player.edited


def test_another_tab_adds_a_step_without_waking_the_tour(window):
    window.session.go(AddToTour(sample_scene(), "Mine"))
    settle(window)
    tab = window.tabs.tab("Tour")
    assert window.tabs.current_name == "Explore"
    assert (tab.document.step.title, tab.document.step.model) == ("Mine", "default")
    assert f"step {len(bundled_tour().steps) + 1}" in window.toasts.texts[-1]
    assert tab.player.inspection.source is None


def test_a_step_keeps_its_own_model_or_says_that_it_cannot(open_window, tmp_path):
    small_model(3).save(tmp_path / "marks.hmax")
    window = open_window(select_file(tmp_path / "marks.hmax"))
    window.session.go(AddToTour(sample_scene(), "Mine"))
    window.session.models.choose(select_bundled())
    window.tabs.switch_to("Tour")
    settle(window)
    made = window.tabs.current
    words = made.slide.caption.text
    assert made.player.inspection.explained.request.model_selection.name == "marks"
    tour.save_tour(tour.Tour("Mine", (made.document.step,)), path := tmp_path / "t.hmaxtour")
    window.session.settings.save()

    found = open_tour(open_window(), path)
    assert (found.slide.caption.text, found.slide.caption.dimmed) == (words, False)

    (tmp_path / "marks.hmax").rename(tmp_path / "moved.hmax")
    small_model(2).save(tmp_path / "marks.hmax")
    window = open_window()
    lost = open_tour(window, path)
    assert lost.slide.caption.dimmed
    assert "“marks”, which is not open" in lost.slide.warning.text()
    window.session.models.open(tmp_path / "moved.hmax")
    settle(window)
    assert (lost.slide.caption.text, lost.slide.caption.dimmed) == (words, False)


@pytest.mark.parametrize("odd", [{"model": "gone"}, {"task": "gone"}, {"classes": ("a", "b")}])
def test_a_step_that_names_what_is_not_there_can_be_given_the_open_model(window, tmp_path, odd):
    step = tour.TourStep("Odd", "{score}", sample_scene(), layer="c2", **odd)
    tab = open_tour(window, tmp_path / "t.hmaxtour", step)
    assert tab.slide.caption.dimmed
    click(tab.editor.rebind)
    settle(window)
    score = bundled.load_model().score(sc.scene_picture(step.scene).image)
    assert (tab.slide.caption.text, tab.slide.caption.dimmed) == (signed(score), False)


def test_unsaved_work_is_not_lost(window, tab, tmp_path, monkeypatch):
    QTest.keyClicks(tab.editor.title, "!")
    mine = tab.document.tour
    (tmp_path / "bad.hmaxtour").write_text("no tour")
    open_tour(window, tmp_path / "bad.hmaxtour")
    assert "bad.hmaxtour" in window.toasts.texts[-1]
    for reply, path in [(None, None), ("Save", None), ("Save", tmp_path / "bad.hmaxtour" / "x")]:
        answer(monkeypatch, reply, path)
        press(window, "Ctrl+N")
        settle(window)
        assert not window.close()
        assert tab.document.tour == mine
    answer(monkeypatch, "Save", tmp_path / "kept.hmaxtour")
    assert window.close()
    assert tour.load_tour(tmp_path / "kept.hmaxtour") == mine


def test_a_rescued_tour_is_offered_next_time(window, tab, open_window, home, monkeypatch):
    window.session.workspace.begin(restore=False)
    QTest.keyClicks(tab.editor.title, "!")
    tab.rescue()
    settle(window)
    meanwhile = open_window(keeps_work=True)
    settle(meanwhile)
    assert not meanwhile.toasts.texts  # The first window still holds its copy.
    window.session.workspace.folder.release()  # As the end of its process would.
    later = open_window(keeps_work=True)
    later.tabs.switch_to("Tour")
    settle(later)
    assert later.tabs.current.document.tour == bundled_tour()
    assert "left unsaved" in later.toasts.texts[-1]
    later.tabs.current.file.recover()
    settle(later)
    assert later.tabs.current.document.tour == tab.document.tour
    assert later.tabs.current.file.unsaved
    answer(monkeypatch, "Discard")
    assert later.close()
    assert not list(home.rglob("*.hmaxtour"))
