import numpy as np
import pytest
from PIL import Image
from PyQt6.QtCore import QMimeData, QUrl
from PyQt6.QtGui import QGuiApplication

import core
from core import scene as sc
from core.imaging.outline import Outline
from explorer.state.requests import AddToTour, ComposePicture, ComposeScene
from explorer.widgets import document_file
from explorer.widgets.images import to_qimage
from tests.explorer.driving import click, settle, wait_until
from tests.explorer.tabs.compose.steps import dog, press, rest, told


def left_by_a_crash(home, folder="workspaces/dead"):
    (home / "data" / folder).mkdir(parents=True)
    sc.save_scene(sc.Scene(title="left behind"), home / "data" / folder / "1.hmaxscene")


def photo(folder):
    pixels = np.random.default_rng(0).integers(0, 256, (150, 200, 3), np.uint8)
    Image.fromarray(pixels).save(folder / "photo.png")
    return core.open_picture(folder / "photo.png")


def files(*paths):
    mime = QMimeData()
    mime.setUrls([QUrl.fromLocalFile(str(path)) for path in paths])
    return mime


def autosaved(home):
    return sorted(home.glob("data/workspaces/*/*.hmaxscene"))


def test_a_saved_scene_outlives_its_sources(tab, answers, tmp_path):
    assert tab.take(files(photo(tmp_path).path))
    rest(tab)
    scene, score = tab.composition.scene, tab.composition.inspection.explained.why.score
    answers.extend([tmp_path / "try 1.5", tmp_path / "out.png"])
    press(tab, "Ctrl+S", "Ctrl+Alt+E")
    assert np.array_equal(Image.open(tmp_path / "out.png"), sc.render_scene(scene))
    (tmp_path / "photo.png").unlink()
    press(tab, "Ctrl+N")
    tab.window().opener.open([tmp_path / "try 1.5.hmaxscene"])
    rest(tab)
    assert (tab.composition.scene, tab.file_bar.name.text()) == (scene, "try 1.5")
    assert abs(tab.composition.inspection.explained.why.score - score) < 1e-6


def test_bad_files_are_refused_by_name_and_the_scene_stays(tab, answers, tmp_path):
    press(tab, "S", "F")
    scene, cut = tab.composition.scene, tmp_path / "cut.hmaxscene"
    sc.save_scene(scene, cut)
    cut.write_bytes(cut.read_bytes()[:900])
    (tmp_path / "fake.png").write_text("words")
    tab.session.go(ComposeScene(cut))
    tab.take(files(tmp_path / "fake.png"))
    rest(tab)
    assert "cut.hmaxscene: is damaged" in told(tab)
    assert "fake.png" in told(tab)
    assert tab.composition.scene == scene


def test_unsaved_work_is_asked_about_before_it_is_replaced(tab, answers, tmp_path):
    press(tab, "S", "F")
    mine, other = tab.composition.scene, sc.Scene(title="other")
    for replies, expected in (
        ([None], mine),
        (["Save", None], mine),
        (["Save", tmp_path / "missing" / "a.hmaxscene"], mine),
        (["Save", tmp_path / "a.hmaxscene"], other),
    ):
        answers.extend(replies)
        tab.session.go(ComposeScene(other))
        rest(tab)
        assert tab.composition.scene == expected
    assert sc.load_scene(tmp_path / "a.hmaxscene") == mine


def test_closing_asks_and_leaves_no_autosave(open_composer, answers, home):
    tab = open_composer(keeps_work=True)
    press(tab, "S", "F")
    tab.rescue()
    answers.extend([None, "Discard"])
    assert not tab.window().close()
    rest(tab)
    assert autosaved(home)
    assert tab.window().close()
    assert not autosaved(home)


def test_two_windows_each_keep_their_own_autosave(open_composer, home, monkeypatch):
    monkeypatch.setattr(document_file, "AUTOSAVE_MS", 10)
    tabs = []
    for key in ("F", "H"):
        tabs.append(tab := open_composer(keeps_work=True))
        assert not tab.file.unsaved
        press(tab, "S", key)
        wait_until(lambda: len(autosaved(home)) == len(tabs))
    assert {sc.load_scene(path) for path in autosaved(home)} == {t.composition.scene for t in tabs}
    press(tab, "Ctrl+Z")
    wait_until(lambda: len(autosaved(home)) == 1)


@pytest.mark.parametrize("folder", ["workspaces/dead", "autosave"])
def test_a_crash_is_recovered_by_one_window_only(open_composer, home, folder):
    left_by_a_crash(home, folder)
    first, second = open_composer(keeps_work=True), open_composer(keeps_work=True)
    assert first.composition.scene.title == "left behind"
    assert first.file.unsaved
    assert "recovered" in told(first)
    assert second.composition.scene.title == "Chair and dalmatian"


def test_a_crashed_scene_is_mentioned_at_launch(open_window, home):
    left_by_a_crash(home)
    window = open_window(keeps_work=True)
    settle(window)
    assert "waiting in Compose" in window.toasts.texts[0]
    window.tabs.switch_to("Compose")
    settle(window)
    assert window.tabs.current.composition.scene.title == "left behind"
    assert "waiting" not in told(window.tabs.current)


def test_the_figure_has_the_shares_and_the_comparison(tab):
    press(tab, "P", "S", "H")
    figure = tab.exporter._figure()
    assert [panel.title.split()[0] for panel in figure.panels] == ["Before", "After", "Difference"]
    before, after, change = (panel.layer_map.values for panel in figure.panels)
    np.testing.assert_allclose(before + change, after, atol=1e-6)
    assert "Shares: Dalmatian " in figure.subtitle
    press(tab, "Esc", "Ctrl+C")
    assert QGuiApplication.clipboard().image().width() == 1600
    QGuiApplication.clipboard().clear()


def test_a_damaged_autosave_is_set_aside(open_composer, home):
    (home / "data/autosave").mkdir(parents=True)
    (home / "data/autosave/old.hmaxscene").write_text("nothing")
    tab = open_composer(keeps_work=True)
    assert "old.hmaxscene: could not be recovered" in told(tab)
    assert list(home.glob("data/workspaces/*/unreadable/old.hmaxscene"))
    assert dog(tab)


def test_a_picture_is_lifted_or_cut_by_its_mask(tab, tmp_path):
    picture = photo(tmp_path)
    tab.session.notes.set_outline(picture.content_hash, Outline.box(0.25, 0.2, 0.75, 0.8))
    tab.session.go(ComposePicture(picture))
    rest(tab)
    assert tab.composition.selected_object.centre == (100, 75)
    assert np.array_equal(sc.render_scene(tab.composition.scene), picture.rgba[..., :3])
    press(tab, "C")
    assert not tab.tool_bar.by_mask.isEnabled()
    tab.take(files(picture.path))
    rest(tab)
    click(tab.tool_bar.by_mask)
    rest(tab)
    assert np.allclose(tab.composition.selected_object.sprite.size, (100, 90), atol=6)


def test_pasting_makes_an_object_or_the_backdrop(tab, tmp_path):
    picture = photo(tmp_path)
    QGuiApplication.clipboard().setImage(to_qimage(picture.rgba))
    press(tab, "Ctrl+V", "Ctrl+Shift+V")
    QGuiApplication.clipboard().clear()
    scene = tab.composition.scene
    assert scene.objects[-1].sprite == scene.backdrop.picture == sc.Sprite(picture.rgba)


def test_the_scene_travels_to_the_tour_and_to_explore(tab):
    requests, score = [], tab.composition.inspection.explained.why.score
    tab.session.requested.connect(requests.append)
    click(tab.add_to_tour)
    assert requests == [AddToTour(tab.composition.scene, "Chair and dalmatian", "sharp")]
    click(tab.explore)
    rest(tab)
    assert tab.window().tabs.current_name == "Explore"
    assert abs(tab.session.explored.explained.why.score - score) < 1e-6
