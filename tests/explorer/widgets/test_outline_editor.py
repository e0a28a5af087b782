import numpy as np
import pytest
from PIL import Image
from PyQt6.QtCore import Qt

from core.imaging.outline import Outline
from core.imaging.pictures import open_picture
from core.masks.files import save_mask
from core.masks.mask import Mask
from core.masks.search import load_mask
from explorer.widgets import dialogs
from explorer.widgets.outline_editor import OutlineEditor
from tests.drawn import draw
from tests.explorer.driving import click, click_at, drag_along, hover_at, press, settle, wait_until

TRIANGLE = [(0.2, 0.2), (0.8, 0.3), (0.5, 0.9)]


@pytest.fixture
def picture(tmp_path):
    draw("rings", 0, (120, 80)).save(tmp_path / "<b>x.png")
    return open_picture(tmp_path / "<b>x.png")


@pytest.fixture
def edit(open_window, picture):
    window, editors = open_window(), []

    def opened(mask=None):
        editor = OutlineEditor(picture, window.session, window, mask)
        editor.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose, False)  # To look at it later.
        editors.append(editor)
        editor.open()
        editor.activateWindow()
        wait_until(editor.isActiveWindow)
        settle(editor)
        return editor

    yield opened
    for editor in editors:
        editor.hide()


def parts(editor):
    return [np.array(part) for part in editor.canvas.sketch.parts]


def stored(editor):
    return editor.session.notes.notebook().entry(editor.picture.content_hash).outline


def test_a_polygon_and_a_box_are_saved_and_come_back(edit):
    editor = edit()
    for corner in (*TRIANGLE, TRIANGLE[0]):
        click_at(editor.canvas, *corner)
    press(editor, "B")
    drag_along(editor.canvas, [(0.05, 0.6), (0.1, 0.7), (0.3, 1.2)])
    editor.grab()
    press(editor, "Ctrl+S")
    settle(editor)
    assert stored(editor) == editor.canvas.sketch.outline()
    assert not editor.isVisible()
    triangle, box = parts(edit())
    assert triangle == pytest.approx(np.array(TRIANGLE))
    assert box == pytest.approx(np.array(Outline.box(0.05, 0.6, 0.3, 1).polygons[0]))


def test_dragging_a_corner_when_zoomed_is_one_step_to_undo(edit):
    editor = edit()
    for corner in TRIANGLE:
        click_at(editor.canvas, *corner)
    press(editor, "Return")
    press(editor, "Ctrl+=")
    drag_along(editor.canvas, [TRIANGLE[1], (0.7, 0.4), (0.6, 0.5)])
    assert parts(editor)[0][1] == pytest.approx((0.6, 0.5))
    press(editor, "Ctrl+Z")
    assert parts(editor)[0][1] == pytest.approx(TRIANGLE[1])
    press(editor, "Ctrl+Shift+Z")
    hover_at(editor.canvas, 0.6, 0.5)
    press(editor, "Delete")
    assert not parts(editor)


def test_a_box_can_be_drawn_and_resized_by_keyboard(edit):
    editor = edit()
    for key in ["B", "Space", *["Right", "Down"] * 3, "Space", "Space", "Shift+Right", "Space"]:
        press(editor, key)
    area = editor.canvas.picture_rect()
    size = np.ptp(parts(editor)[0], axis=0) * (area.width(), area.height())
    assert size == pytest.approx((31, 30))


def test_clearing_removes_the_stored_outline(edit, picture):
    edit().session.notes.set_outline(picture.content_hash, Outline([TRIANGLE]))
    editor = edit()
    click(editor.clear_button)
    assert editor.save_button.text() == "Remove Outline"
    click(editor.save_button)
    settle(editor)
    assert not editor.isVisible()
    assert stored(editor) is None


def test_an_existing_mask_is_named_edited_and_exported(edit, picture, tmp_path, monkeypatch):
    pixels = np.zeros((80, 120), bool)
    pixels[10:60, 20:70] = True
    pixels[20:30, 30:40] = False
    editor = edit(Mask(pixels, "ring.png"))
    editor.grab()
    assert "ring.png" in editor.status.text()
    click(editor.trace_button)
    settle(editor)
    assert len(parts(editor)) == 1
    monkeypatch.setattr(dialogs, "ask_save_path", lambda *_: tmp_path / "out.png")
    click(editor.export_button)
    settle(editor)
    assert (load_mask(tmp_path / "out.png", picture) == pixels).all()


def test_a_mask_file_loads_unless_it_has_another_shape(edit, tmp_path, monkeypatch):
    editor, pixels = edit(), np.tri(80, 120, dtype=bool)
    save_mask(pixels, tmp_path / "fits.png")
    Image.new("L", (50, 50), 255).save(tmp_path / "square.png")
    for name in ("fits.png", "square.png"):
        monkeypatch.setattr(dialogs, "ask_file", lambda *_, name=name: tmp_path / name)
        click(editor.load_button)
        settle(editor)
    assert editor.problem.isVisible()
    assert "square.png: is 50×50" in editor.problem.text()
    assert (editor.canvas.sketch.outline().rasterise(120, 80) == pixels).all()


def test_an_outline_that_encloses_nothing_is_refused(edit):
    editor = edit()
    for x in (0.2, 0.5, 0.8):
        click_at(editor.canvas, x, 0.5)
    click(editor.save_button)
    settle(editor)
    assert "encloses nothing" in editor.problem.text()
    assert stored(editor) is None


def test_escape_asks_before_losing_a_drawing(edit, monkeypatch):
    editor, answers = edit(), ["Discard", None]
    monkeypatch.setattr(dialogs, "ask", lambda *_: answers.pop())
    press(editor, "B")
    drag_along(editor.canvas, [(0.2, 0.2), (0.6, 0.6)])
    press(editor, "Esc")
    assert editor.isVisible()
    press(editor, "Esc")
    assert not editor.isVisible()
    assert stored(editor) is None
