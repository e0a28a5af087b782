from pathlib import Path

import numpy as np
import pytest
from PyQt6.QtCore import QEvent
from PyQt6.QtGui import QGuiApplication

from core import scene as sc
from core.imaging.pictures import open_picture
from explorer.state.requests import ComposePicture, OpenPictures
from explorer.widgets import outline_model
from tests.core.masks.automatic.scenes import RED, YELLOW, disc, save, write_model
from tests.explorer.driving import LEFT, NO_BUTTON, click, click_row, mouse
from tests.explorer.tabs.compose.steps import dog, drag, press, rest, told


@pytest.fixture
def balls(tmp_path, monkeypatch):
    """A photo of two, 48 pixels across, on a computer that lacks the outline model."""
    monkeypatch.setattr(outline_model, "outliner_at_hand", lambda _: None)
    things = (disc(0.3, 0.5, 0.2), RED), (disc(0.72, 0.5, 0.2), YELLOW)
    return save(tmp_path / "photos/balls.png", *things)


def own_tiles(tab):
    click(tab.shelf.page_switch.buttons["own"])
    rest(tab)
    return tab.shelf.own


def test_a_click_lifts_an_object_which_the_shelf_keeps(tab, open_composer, balls, answers):
    tab.session.go(ComposePicture(open_picture(balls)))
    rest(tab)
    answers.extend([None, outline_model.ROUGH])
    drag(tab, (115, 60))
    assert not tab.composition.scene.objects
    drag(tab, (115, 60))
    ball = tab.composition.selected_object
    assert np.allclose([*ball.centre, *ball.sprite.size], (115, 60, 56, 56), atol=4)
    press(tab, "C")
    drag(tab, (22, 33), (50, 60), (74, 87))
    assert np.allclose(tab.composition.selected_object.centre, (48, 60), atol=3)
    later = open_composer()
    tiles = own_tiles(later)
    assert tiles.count == 2
    click_row(tiles, 1)
    rest(later)
    assert later.composition.selected_object.sprite == ball.sprite
    tiles.actions()[0].trigger()
    rest(later)
    assert own_tiles(open_composer()).count == 1


def test_a_folder_with_the_model_is_remembered(tab, balls, answers, tmp_path, monkeypatch):
    write_model(tmp_path / "dino")
    folders = [tmp_path / "dino", balls.parent]
    monkeypatch.setattr(outline_model.dialogs, "ask_folder", lambda *_: folders.pop())
    answers.extend([outline_model.FOLDER] * 2)
    press(tab, "C")
    drag(tab, (5, 5))
    assert "photos: holds no config.json" in told(tab)
    drag(tab, (5, 5))
    assert tab.session.settings.get("outline_model", "") == str(tmp_path / "dino")
    assert "there is no photo here" in told(tab)


def test_open_photos_are_offered_and_kept_once_used(tab, balls):
    tab.session.gallery.open(OpenPictures((balls.parent,)))
    rest(tab)
    click_row(own_tiles(tab), 0)
    rest(tab)
    assert tab.composition.selected_object.name == "balls"
    assert [e.name for e in tab.shelf.own.entries if isinstance(e.source, Path)] == ["balls"]


def test_restore_brushes_back_a_trim_or_undoes_it_whole(tab):
    press(tab, "S", "S", "]", "F")
    before, (x, y) = tab.composition.scene, dog(tab).centre
    press(tab, "C")
    click(tab.tool_bar.cut_shape.buttons["lasso"])
    drag(tab, (x - 30, y - 30), (x + 30, y - 30), (x + 30, y + 30), (x - 30, y + 30))
    trimmed = tab.composition.scene
    press(tab, "U")
    drag(tab, (x, y), (x + 70, y))
    whole, cut, now = (
        sc.render_scene(s).astype(int) for s in (before, trimmed, tab.composition.scene)
    )
    brushed, beyond = (
        np.s_[int(y) - 20 : int(y) + 20, int(x) + a : int(x) + a + 30] for a in (40, -80)
    )
    assert abs(now - whole)[brushed].mean() < 4 < abs(cut - whole)[brushed].mean()
    assert np.array_equal(now[beyond], cut[beyond])
    press(tab, "Ctrl+Z")
    assert tab.composition.scene == trimmed
    press(tab, "Ctrl+Y")
    click(tab.tool_bar.restore_all)
    assert dog(tab).sprite == before.find(2).sprite
    assert dog(tab).centre == pytest.approx((x, y))


def test_copy_and_paste_carry_the_selected_object(tab):
    press(tab, "S", "S", "]", "Ctrl+C", "Ctrl+V", "Ctrl+V")
    assert QGuiApplication.clipboard().image().width() == dog(tab).sprite.size[0]
    QGuiApplication.clipboard().clear()
    copies = tab.composition.scene.objects[1:]
    assert {(each.sprite, each.angle, each.scale) for each in copies} == {
        (dog(tab).sprite, 5, dog(tab).scale)
    }
    assert len({each.centre for each in copies}) == 3


def test_a_damaged_file_on_the_shelf_is_named_once_and_hides_no_other(tab, home):
    tab.own_shelf.keep("dog", dog(tab).sprite)
    rest(tab)
    (home / "data/shelf/bad.hmaxscene").write_text("nothing")
    warnings = []
    tab.session.messages.warned.connect(warnings.append)
    assert own_tiles(tab).count == own_tiles(tab).count == 1
    assert ["bad.hmaxscene" in each for each in warnings] == [True]


def test_an_open_photo_is_carried_in_and_can_become_the_backdrop(tab, balls):
    tab.session.gallery.open(OpenPictures((balls.parent,)))
    rest(tab)
    grid = own_tiles(tab)
    tile, view = grid.viewport(), tab.stage.view
    over = tile.mapFromGlobal(view.mapToGlobal(view.rect().center()))
    mouse(tile, QEvent.Type.MouseButtonPress, grid.visualRect(grid.model().index(0, 0)).center())
    rest(tab)
    mouse(tile, QEvent.Type.MouseMove, over, NO_BUTTON)
    mouse(tile, QEvent.Type.MouseButtonRelease, over, LEFT, NO_BUTTON)
    rest(tab)
    photo = tab.composition.selected_object
    assert (photo.name, isinstance(grid.entries[0].source, Path)) == ("balls", True)
    click(tab.account.object_panel.buttons["Use as the Backdrop"])
    assert tab.composition.scene.backdrop.picture == photo.sprite


def test_a_cut_is_dropped_if_the_scene_changed_meanwhile(tab):
    before = tab.composition.scene
    tab.tool_bar.cutter.cut(before, 2, lambda: sc.delete_object(before, 1))
    tab.composition.edit(flipped := sc.flip_object(before, 2))
    rest(tab)
    assert tab.composition.scene == flipped
    assert "nothing was cut out" in told(tab)
