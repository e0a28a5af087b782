import random
from dataclasses import replace

import numpy as np
import pytest
from PyQt6.QtCore import QEvent, QPoint, QPointF, Qt
from PyQt6.QtGui import QIcon
from PyQt6.QtTest import QTest
from PyQt6.QtWidgets import QPushButton, QWidget

from core import scene as sc
from core.scene.geometry import corners
from explorer.state import shelf
from explorer.widgets.images import to_array
from explorer.widgets.theme import apply_theme
from tests.explorer.driving import LEFT, NO_BUTTON, click, hover_at, mouse, place_of
from tests.explorer.tabs.compose.steps import (
    assert_true_to_the_export,
    canvas,
    choose,
    dog,
    drag,
    press,
    rest,
    told,
)

BELLY = (470, 330)


def test_handles_move_scale_and_turn_and_each_drag_is_one_step(tab):
    start = dog(tab)
    drag(tab, BELLY, (450, 320), (420, 300))
    centre = np.array(dog(tab).centre)
    assert centre == pytest.approx(np.add(start.centre, (-50, -30)))
    corner = np.array(corners(dog(tab))[2])
    drag(tab, corner, corner - 10, (corner + centre) / 2)
    assert dog(tab).scale == pytest.approx(start.scale / 2)
    knob = np.mean(corners(dog(tab))[:2], axis=0) - (0, 21)
    drag(tab, knob, centre + np.array([90, 4]), modifiers=Qt.KeyboardModifier.ShiftModifier)
    assert dog(tab).angle == 90
    end = dog(tab)
    press(tab, "Ctrl+Z", "Ctrl+Z", "Ctrl+Z")
    assert (dog(tab), tab.undo.isEnabled()) == (start, False)
    press(tab, *["Ctrl+Shift+Z"] * 3)
    assert dog(tab) == end


def test_a_click_selects_without_editing_and_escape_abandons_a_drag(tab):
    start = tab.composition.scene
    drag(tab, BELLY, (471, 330))
    assert (tab.composition.selected, tab.composition.scene) == (2, start)
    drag(tab, BELLY, (300, 200), release=False)
    press(tab, "Esc")
    mouse(canvas(tab), QEvent.Type.MouseMove, QPointF(50, 50), NO_BUTTON)
    assert (tab.composition.scene, tab.composition.history.past) == (start, ())


def test_every_edit_has_a_key(tab):
    start = dog(tab)
    press(tab, "S", "S", "Right", "Right", "Shift+Up")
    assert dog(tab).centre == (start.centre[0] + 2, start.centre[1] - 10)
    assert len(tab.composition.history.past) == 2  # A run of one key is one step.
    press(tab, "F", "]", "+", "T", "H", "Ctrl+[")
    item = tab.composition.scene.objects[0]
    assert (item.id, item.flipped, item.angle, item.opacity) == (2, True, 5, 0.9)
    assert item.scale > start.scale
    assert not item.visible
    press(tab, "Ctrl+D")
    assert tab.composition.selected_object.name == "Dalmatian 2"
    press(tab, "Del")
    assert (len(tab.composition.scene.objects), tab.composition.selected) == (2, None)


def test_a_run_of_keys_that_returns_to_its_start_spares_earlier_steps(tab):
    press(tab, "Shift+S", "F")
    flipped = tab.composition.scene
    tab.account.object_panel.angle.setFocus()
    press(tab, "Right", "Left", "Left", "Ctrl+Z")
    assert tab.composition.scene == flipped


def test_no_tool_resizes_the_window(tab):
    size = tab.window().size()
    press(tab, "R", "S", "I", "B", "C", "U", "C", "I", "V")
    assert tab.window().size() == size


def test_sliders_and_the_name_keep_their_own_keys(tab):
    press(tab, "Shift+S")
    panel, start = tab.account.object_panel, dog(tab)
    panel.angle.setFocus()
    press(tab, "Right")
    assert (dog(tab).centre, dog(tab).angle) == (start.centre, 5)
    panel.name.setFocus()
    panel.name.selectAll()
    QTest.keyClicks(panel.name, "<b>fhs")
    press(tab, "Return")
    assert dog(tab) == replace(start, angle=5, name="<b>fhs")


def test_a_thing_is_explained_while_it_is_carried_from_the_shelf(tab):
    grid = tab.shelf.drawings
    tile, mug = grid.viewport(), grid.model().index(place_of(grid, "Mug"), 0)
    grid.scrollTo(mug)
    over = tile.mapFromGlobal(canvas(tab).mapToGlobal(canvas(tab).to_widget(QPointF(0.5, 0.25))))
    mouse(tile, QEvent.Type.MouseButtonPress, grid.visualRect(mug).center())
    for position, count in ((over, 3), (QPointF(-9, 90), 2), (over, 3)):
        mouse(tile, QEvent.Type.MouseMove, position, NO_BUTTON)
        rest(tab)
        assert len(tab.composition.inspection.explained.shares.objects) == count
    mouse(tile, QEvent.Type.MouseButtonRelease, over, LEFT, NO_BUTTON)
    assert tab.composition.selected_object.centre == pytest.approx((320, 120))
    choose(tab.shelf.drawings, "Lamp")
    assert [item.name for item in tab.composition.scene.objects[2:]] == ["Mug", "Lamp"]
    assert len(tab.composition.history.past) == 2


def test_a_backdrop_follows_its_slider_in_one_step(tab, tmp_path):
    slider = tab.backdrops.angle
    assert not slider.isVisible()
    choose(tab.backdrops.grid, "Stripes")
    rest(tab)
    mouse(slider, QEvent.Type.MouseButtonPress, QPointF(6, 9))
    for x in (20, 40, 60):
        mouse(slider, QEvent.Type.MouseMove, QPointF(x, 9), NO_BUTTON)
        assert_true_to_the_export(tab, tmp_path)
    mouse(slider, QEvent.Type.MouseButtonRelease, QPointF(60, 9), LEFT, NO_BUTTON)
    assert tab.composition.scene.backdrop.angle > 45
    press(tab, "Ctrl+Z")
    assert tab.composition.scene.backdrop.kind == "stripes"
    assert slider.value() == tab.composition.scene.backdrop.angle == 0


def test_strokes_belong_to_where_they_begin_and_restore_takes_them_away(tab):
    before = sc.render_scene(tab.composition.scene)
    press(tab, "D")
    drag(tab, BELLY, (470, 280))
    press(tab, "B")
    drag(tab, (600, 40), (560, 60))
    assert [stroke.tool for stroke in dog(tab).strokes] == ["erase"]
    assert tab.account.bars.rows.lines[0].name == "Paint"
    press(tab, "U")
    drag(tab, (600, 40), (560, 60))
    now = sc.render_scene(tab.composition.scene)
    assert np.array_equal(now[:120], before[:120])
    assert not np.array_equal(now, before)
    click(tab.tool_bar.restore_all)
    assert np.array_equal(sc.render_scene(tab.composition.scene), before)


def test_a_box_trims_an_object_in_place_and_a_lasso_lifts_the_backdrop(tab):
    press(tab, "C")
    click(tab.tool_bar.cut_shape.buttons["box"])
    drag(tab, (350, 120), (500, 260))
    assert np.max(corners(dog(tab)), axis=0)[1] == pytest.approx(260, abs=3)
    assert (tab.tool_bar.current, tab.composition.selected) == ("Arrange", 2)
    choose(tab.backdrops.grid, "Pebble beach")
    before = sc.render_scene(tab.composition.scene)
    press(tab, "C")
    click(tab.tool_bar.cut_shape.buttons["lasso"])
    drag(tab, (520, 350), (620, 360), (570, 450))
    assert tab.composition.selected_object.name == "cut-out"
    assert np.abs(sc.render_scene(tab.composition.scene) - before.astype(int)).max() <= 1


@pytest.mark.parametrize("seed", range(2))
def test_any_edits_leave_the_map_of_the_exported_picture(tab, tmp_path, seed):
    rng = random.Random(seed)
    keys = ["S", "S", "F", "]", "+", "T", "H", "Ctrl+D", "Del", "Ctrl+[", "Left", "R", "3", "5"]
    keys += ["V", "V", "D", "B", "U", "P", "Esc", "Ctrl+Z", "Ctrl+Z", "Ctrl+Shift+Z"]
    for step in range(1, 41):
        if (luck := rng.random()) < 0.3:
            points = [(rng.uniform(0, 640), rng.uniform(0, 480)) for _ in range(3)]
            drag(tab, *points, release=rng.random() < 0.8)
        elif luck < 0.45:
            grid = rng.choice([tab.shelf.drawings, tab.shelf.shapes, tab.backdrops.grid])
            grid.chosen.emit(rng.randrange(grid.count))
        else:
            QTest.keySequence(tab.stage.view, rng.choice(keys))
        if step % 10 == 0:
            assert_true_to_the_export(tab, tmp_path)


def test_objects_off_the_canvas_of_no_size_and_of_a_huge_one(tab, tmp_path):
    start = tab.composition.scene
    press(tab, "Shift+S")
    for scene in (
        sc.move_object(start, 2, (-5000, 9000)),
        sc.scale_object(start, 2, 0),
        sc.rotate_object(sc.scale_object(start, 2, 100 * 640 / dog(tab).sprite.size[0]), 2, 30),
    ):
        tab.composition.edit(scene)
        press(tab, "+")
        assert_true_to_the_export(tab, tmp_path)
        tab.grab()
        press(tab, "G")
        assert dog(tab).centre == (320, 240)


def test_a_hundred_objects_fit_the_window_and_each_has_its_line(tab, tmp_path):
    scene, ball = sc.Scene(), replace(shelf.drawing("ball"), extent=0.1, name="W" * 150)
    for number in range(100):
        scene = ball.placed(scene, (32 + 64 * (number % 10), 24 + 48 * (number // 10)))
    tab.composition.load(scene)
    assert_true_to_the_export(tab, tmp_path)
    rows = tab.account.bars.rows
    assert sum(line.without is not None for line in rows.lines) == 101
    QTest.mouseClick(rows.viewport(), LEFT, pos=QPoint(40, rows.row_size().height() + 5))
    assert tab.composition.selected == 99
    press(tab, "R", "P")
    assert tab.minimumSizeHint().width() <= 1260
    assert tab.minimumSizeHint().height() <= 660


@pytest.mark.parametrize("text_size", [1, 1.25, 1.5])
def test_nothing_is_clipped_on_a_small_screen(tab, text_size):
    for _ in range(6):
        choose(tab.shelf.drawings, "Mug")
    choose(tab.backdrops.grid, "Dots")
    apply_theme("light", text_size)
    try:
        tab.window().resize(1280, 720)
        for key in "VBUCI":
            press(tab, key)
            assert (tab.window().width(), tab.window().height()) == (1280, 720)
            buttons = (
                *tab.tool_bar.findChildren(QPushButton),
                *tab.shelf.findChildren(QPushButton),
            )
            readouts = tab.account.object_panel.opacity.readout, tab.backdrops.grain.readout
            for each in filter(QWidget.isVisible, (*buttons, *readouts)):
                padding = 8 * isinstance(each, QPushButton)
                assert each.width() >= each.sizeHint().width() - padding, (key, each.text())
    finally:
        apply_theme("light")


def test_a_full_scene_says_so(tab):
    item = sc.hide_object(tab.composition.scene, 2).find(2)
    tab.composition.load(sc.Scene(objects=tuple(replace(item, id=n + 1) for n in range(500))))
    choose(tab.shelf.drawings, "Mug")
    assert "at most 500 objects" in told(tab)


def test_a_button_with_text_keeps_its_icon_clear_of_it_and_a_disabled_icon_is_faint(tab):
    tools = tab.tool_bar.tools.buttons
    assert tools["Arrange"].iconSize().width() > tools["Blur"].iconSize().width()
    press(tab, "D")
    assert tools["Arrange"].iconSize().width() < tools["Blur"].iconSize().width()
    assert to_array(tab.undo.icon().pixmap(18, QIcon.Mode.Disabled).toImage())[..., 3].max() < 100


def test_an_edit_takes_the_tag_off_an_object_that_was_under_the_pointer(tab):
    hover_at(canvas(tab), 0.73, 0.69)
    tool = tab.stage.view.tool
    assert tool._hovered == dog(tab).id
    tab.composition.edit(sc.move_object(tab.composition.scene, dog(tab).id, (50, 50)))
    assert tool._hovered is None
