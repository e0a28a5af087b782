import csv
import os
import shutil
from dataclasses import replace

import numpy as np
import pytest
from PIL import Image
from PyQt6.QtCore import Qt
from PyQt6.QtTest import QTest
from PyQt6.QtWidgets import QApplication

from core.base.files import content_hash
from core.base.workers import pause_workers
from core.imaging.pictures import load_image, picture_from_array
from core.scene import load_scene, scene_picture
from explorer import bundled
from explorer.state import gallery as gallery_scoring
from explorer.state.requests import AuditFolder, ComposePicture, ExplorePicture, OpenPictures
from explorer.tabs.explore import thumbnails
from explorer.widgets import dialogs
from explorer.widgets.images import to_qimage
from tests.drawn import draw, drawn_folder, write_folder
from tests.explorer.driving import LEFT, click, click_at, click_row, press, settle, wait_until
from tests.explorer.tabs.explore.browsing import (
    browse,
    browser_of,
    choose,
    core_score,
    current_number,
    heard,
    names_of,
    rows_of,
    selected,
    small_selection,
)


@pytest.fixture
def mixed(tmp_path):
    """Unseen bars and rings, one that was trained on, one misfiled, one broken and one note."""
    root = write_folder(tmp_path / "mixed", {"bars": 3, "rings": 3}, first_seed=50)
    task = small_selection().task
    trained = next(e for e in task.split if not e.held_out and e.label == "bars")
    shutil.copy(drawn_folder() / trained.name, root / "bars" / "=1+1.png")
    draw("rings", 77).save(root / "bars" / "<b>x.png")
    (root / "rings" / "cut.png").write_bytes((root / "rings" / "00.png").read_bytes()[:300])
    (root / "readme.txt").write_text("no picture")
    return root


def assert_rows_are_cores(window):
    choice = window.session.models.current
    for row in rows_of(window):
        if not row.failure:
            assert row.prediction.score == pytest.approx(
                core_score(choice, row.item.source, row.prediction.classes), abs=1e-4
            )
            assert row.prediction.trained_on == choice.model.trained_on(
                content_hash(row.item.source)
            )


def test_the_samples_are_listed_at_once_but_wait_their_turn(window):
    assert selected(window).item.source == bundled.welcome_picture_path()
    assert selected(window).prediction.score == window.session.explored.explained.why.score
    assert {"Wooden chair", "Pebble beach"} < set(names_of(window))
    assert [row.prediction for row in rows_of(window)[1:]] == [None] * (len(rows_of(window)) - 1)


def test_a_folder_is_scored_and_summed_up(open_window, mixed):
    window = browse(open_window, mixed)
    assert_rows_are_cores(window)
    (broken,) = [row for row in rows_of(window) if row.failure]
    assert (broken.item.name, broken.prediction) == ("cut.png", None)
    assert "cut off" in broken.failure
    unseen = [
        row.prediction
        for row in rows_of(window)
        if row.prediction and not row.prediction.trained_on
    ]
    right = sum(said.label == said.truth for said in unseen)
    summary = browser_of(window).summary
    first, second, third = summary.counts.text().splitlines()
    assert first == "9 pictures, 1 broken"
    assert second.startswith(f"Unseen: {right} of 7 right")
    assert third == "Trained on: 1 of 1 right (100%)"
    assert "readme.txt: not a picture" in summary.skipped.toolTip()
    assert not summary.work.isVisible()
    assert rows_of(window)[0].small.thumbnail.any()
    assert mixed in window.session.gallery.known_folders()


def test_names_stay_text_in_tooltips_and_the_table(open_window, mixed, tmp_path, monkeypatch):
    window = browse(open_window, mixed)
    view = browser_of(window).view
    index = view.model().index(names_of(window).index("bars/<b>x.png"), 0)
    assert "&lt;b&gt;x.png" in index.data(Qt.ItemDataRole.ToolTipRole)
    monkeypatch.setattr(dialogs, "ask_save_path", lambda *_: tmp_path / "table.csv")
    press(window, "Ctrl+Shift+E")
    settle(window)
    with (tmp_path / "table.csv").open(encoding="utf-8-sig") as file:
        table = {line["name"]: line for line in csv.DictReader(file)}
    assert table["'=1+1.png"]["trained_on"] == "yes"
    assert table["<b>x.png"]["correct"] == "no"
    assert float(table["<b>x.png"]["score"]) == view.at(index.row()).prediction.score
    assert "cut off" in table["cut.png"]["error"]


def test_sorting_and_filtering(open_window, mixed):
    window = browse(open_window, mixed)
    bar, everything = browser_of(window).order_bar, rows_of(window)
    choose(bar.sort, "Highest score")
    scores = [row.prediction.score for row in rows_of(window)[:-1]]
    assert scores == sorted(scores, reverse=True)
    assert rows_of(window)[-1].failure
    assert selected(window).item is everything[0].item
    for title, wanted in {
        "Wrong": lambda said: said.label != said.truth,
        "Undecided": lambda said: said.undecided,
    }.items():
        choose(bar.keep, title)
        expected = {row.item for row in everything if row.prediction and wanted(row.prediction)}
        assert {row.item for row in rows_of(window)} == expected
    choose(bar.keep, "All")
    bar.search.setText("rings")
    said = {row.item for row in everything if row.prediction and row.prediction.label == "rings"}
    filed = {row.item for row in everything if row.item.folder == "rings"}
    assert {row.item for row in rows_of(window)} == said | filed != filed
    press(window, "Ctrl+F")
    QTest.keyClicks(QApplication.focusWidget(), "<B>")
    settle(window)
    assert names_of(window) == ["bars/<b>x.png"]
    assert window.session.explored.explained.picture.name == "<b>x.png"


def test_keys_and_clicks_move_on_and_keep_layer_and_zoom(open_window):
    window = browse(open_window, drawn_folder())
    tab = window.tabs.current
    press(window, "3")
    press(window, "Ctrl++")
    for keys, number in (("Down", 1), ("Right", 2), ("Up", 1), ("End", 15), ("Home", 0)):
        press(window, keys)
        assert selected(window).item is rows_of(window)[number].item
    press(window, "PgDown")
    assert current_number(window) > 2
    gallery = tab.browser.view
    press(window, "Home")
    QTest.mouseClick(
        gallery.viewport(), LEFT, pos=gallery.visualRect(gallery.model().index(2, 0)).center()
    )
    settle(window)
    click_at(tab.stage.view.canvases[0], 0.5, 0.5)
    tab.browser.order_bar.search.setFocus()
    press(window, "Down")
    settle(window)
    shown = window.session.explored.explained
    assert shown.picture.path == drawn_folder() / "bars" / "03.png"
    assert (shown.request.view.layer, tab.stage.camera.zoom) == ("c1", 1.5)


def test_holding_an_arrow_key_never_mismatches_picture_and_map(open_window):
    window = browse(open_window, drawn_folder())
    explored, seen = window.session.explored, []
    explored.changed.connect(
        lambda: seen.append((explored.explained, selected(window).item.source))
    )
    for step in range(40):
        press(window, "Down" if step % 20 < 14 else "Up")
        QTest.qWait(step % 4 * 3)
    settle(window)
    assert explored.explained.picture.path == selected(window).item.source
    for shown, path in seen:
        if shown:
            assert shown.picture.path == path
            assert np.array_equal(shown.why.image, load_image(path, 64))


def test_no_row_keeps_another_models_verdict(open_window, monkeypatch):
    window = browse(open_window, drawn_folder(3))
    models = window.session.models
    models.choose(small_selection(3))
    assert [row.prediction for row in rows_of(window)] == [None] * 24
    QTest.qWait(5)
    models.choose(small_selection(2))
    models.choose(small_selection(3))
    settle(window)
    assert_rows_are_cores(window)
    monkeypatch.setattr(gallery_scoring, "map_in_workers", None)  # A new pair needs no network.
    models.choose(replace(models.current, classes=("slants", "bars")))
    settle(window)
    assert_rows_are_cores(window)


def test_pausing_and_a_dead_worker(open_window, monkeypatch):
    window = browse(open_window, drawn_folder(3))
    summary, warnings = browser_of(window).summary, heard(window.session.messages.warned)
    pause_workers(True)
    window.session.models.choose(small_selection(3))
    wait_until(summary.pause.isVisible)
    click(summary.pause)
    pause_workers(False)
    settle(window)
    assert summary.activity.text() == "Paused at 1 of 24"
    working = gallery_scoring.map_in_workers
    with monkeypatch.context() as patch:
        patch.setattr(gallery_scoring, "map_in_workers", lambda *_: working(os._exit, [1]))
        click(summary.pause)
        settle(window)
    assert "worker process stopped" in warnings[0]
    assert summary.activity.text().startswith("Paused")
    click(summary.pause)
    settle(window)
    assert_rows_are_cores(window)


def test_a_flat_folder_takes_its_truths_from_its_table(open_window, tmp_path):
    first, second = small_selection().task.classes
    for name in "abc":
        Image.new("L", (8, 8), ord(name)).save(tmp_path / f"{name}.png")
    (tmp_path / "labels.csv").write_text(f"file,label\na.png,{second}\nb.png,{first}\n")
    rows = rows_of(browse(open_window, tmp_path))
    assert [row.prediction.truth for row in rows] == [second, first, None]


def test_thumbnails_are_bounded(open_window, monkeypatch):
    monkeypatch.setattr(thumbnails, "MOST_KEPT", 10)
    window = browse(open_window, drawn_folder(3))
    press(window, "End")
    settle(window)
    made = browser_of(window).view.thumbnails
    assert len(made.kept) == 10
    assert rows_of(window)[0].small is None
    assert rows_of(window)[23].small.thumbnail.any()


def test_an_empty_or_missing_folder_keeps_what_was_open(open_window, mixed, tmp_path, monkeypatch):
    window = browse(open_window, mixed)
    before, warnings = names_of(window), heard(window.session.messages.warned)
    (tmp_path / "empty").mkdir()
    for name in ("empty", "gone"):
        monkeypatch.setattr(dialogs, "ask_folder", lambda *_, name=name: tmp_path / name)
        click(browser_of(window).folder_button)
        settle(window)
        assert name in warnings.pop()
    assert names_of(window) == before


def test_a_file_that_changes_or_goes_is_marked_anew(open_window, mixed):
    window = browse(open_window, mixed)
    draw("rings", 90).save(mixed / "bars" / "01.png")
    (mixed / "bars" / "02.png").unlink()
    press(window, "Down")
    settle(window)
    assert selected(window).prediction.score == window.session.explored.explained.why.score
    press(window, "Down")
    settle(window)
    assert "02.png" in window.session.explored.failure
    assert selected(window).failure
    assert_rows_are_cores(window)
    draw("bars", 91).save(mixed / "bars" / "02.png")
    click_row(browser_of(window).view, current_number(window))
    settle(window)
    assert selected(window).prediction.score == window.session.explored.explained.why.score


def test_given_truths_scenes_and_pasted_pictures(open_window, mixed, request):
    scene = shutil.copy(request.config.rootpath / "tests/samples/scene-v1.hmaxscene", mixed)
    window = browse(open_window, mixed)
    model = window.session.models.current.model
    press(window, "End")
    settle(window)
    score = model.score(scene_picture(load_scene(scene), size=64).image)
    assert window.session.explored.explained.why.score == pytest.approx(score, abs=1e-4)
    paths = (mixed / "bars" / "00.png", mixed / "scene-v1.hmaxscene")
    window.session.go(OpenPictures(paths, "Mistakes", ("rings", "bars")))
    settle(window)
    assert browser_of(window).title.text() == "Mistakes"
    assert [row.prediction.truth for row in rows_of(window)] == ["rings", "bars"]
    assert rows_of(window)[1].prediction.score == pytest.approx(score, abs=1e-4)
    pixels = np.asarray(draw("rings", 5).convert("RGB"))
    QApplication.clipboard().setImage(to_qimage(pixels))
    for _ in range(2):
        press(window, "Ctrl+V")
        settle(window)
    assert names_of(window)[2:] == ["Pasted picture"]
    assert selected(window).prediction.score == window.session.explored.explained.why.score
    window.session.go(ExplorePicture(picture_from_array(pixels[::-1], "Sent")))
    wait_until(lambda: selected(window).item.name == "Sent" and selected(window).prediction)


def test_the_picture_and_folder_go_to_other_tabs(open_window, mixed):
    window = browse(open_window, mixed)
    window.session.requested.disconnect()
    requests = heard(window.session.requested)
    press(window, "E")
    click(browser_of(window).invitation.button)
    assert requests == [
        ComposePicture(window.session.explored.explained.picture),
        AuditFolder(mixed),
    ]
    press(window, "M")
    editor = QApplication.activeModalWidget()
    assert editor.picture is window.session.explored.explained.picture
    settle(window)
    editor.reject()


def test_the_list_keeps_its_place_and_selection_while_it_changes(open_window):
    window = browse(open_window, drawn_folder(3))
    view, notes = browser_of(window).view, window.session.notes
    pictures = list(view.listed)
    for each in pictures:
        notes.set_star(each.identity, True)
    choose(browser_of(window).order_bar.keep, "Starred")
    view.setFocus()
    for keys in ("Down", "Shift+Down", "Shift+Down"):
        press(window, keys)
    view.verticalScrollBar().setValue(500)
    notes.set_star(pictures[0].identity, False)
    settle(window)
    assert (view.selected_pictures(), view.verticalScrollBar().value()) == (pictures[1:4], 500)
    press(window, "Down")
    press(window, "S")
    browser_of(window).order_bar.search.setFocus()
    view.setFocus()
    assert (view.selected(), window.session.gallery.current) == ([], pictures[4])
    press(window, "Down")
    assert window.session.gallery.current is pictures[5]
    press(window, "Ctrl+A")
    assert (view.selected_pictures(), window.session.gallery.current) == (view.listed, pictures[5])


def test_a_click_beneath_the_rows_leaves_the_current_one_selected(open_window):
    window = browse(open_window, drawn_folder() / "bars" / "00.png")
    view = browser_of(window).view
    QTest.mouseClick(view.viewport(), LEFT)
    assert view.selected() == [0]


def test_end_and_the_page_keys_work_after_the_current_picture_has_left_the_list(open_window):
    window = browse(open_window, drawn_folder(3))
    view, gallery = browser_of(window).view, window.session.gallery
    for each in view.listed:
        window.session.notes.set_star(each.identity, True)
    choose(browser_of(window).order_bar.keep, "Starred")
    view.setFocus()
    for keys in ("S", "End"):
        press(window, keys)
    assert gallery.current is view.listed[-1]
    for keys in ("S", "PgUp"):
        press(window, keys)
    assert view.count / 2 < view.listed.index(gallery.current) < view.count - 1
