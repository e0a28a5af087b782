import numpy as np
import pytest
from PIL import Image
from PyQt6.QtCore import QPointF
from PyQt6.QtWidgets import QApplication

from explorer.panels.stage.exporting import stage_figure
from explorer.widgets import dialogs
from tests.drawn import drawn_folder
from tests.explorer.driving import click, press, settle
from tests.explorer.tabs.explore.browsing import browse, heard, small_selection


@pytest.fixture
def export(monkeypatch):
    def through_the_dialog(window, path, width=600):
        monkeypatch.setattr(dialogs, "ask_save_path", lambda *_: path)
        window.activateWindow()
        settle(window)
        press(window, "Ctrl+E")
        dialog = QApplication.activeModalWidget()
        click(dialog.formats.buttons[path.suffix[1:]])
        dialog.pixels.setValue(width)
        click(dialog.save_button)
        settle(window)

    return through_the_dialog


def test_the_figure_holds_what_is_on_screen(open_window):
    window = browse(open_window, drawn_folder())
    stage = window.tabs.current.stage
    window.session.palette.choose("colour-blind")
    for keys in ("3", "X", "L", "W"):
        press(window, keys)
        settle(window)
    stage.look_bar.opacity.setValue(40)
    locked = stage.scales["c1"]
    press(window, "End")
    stage.camera.look_at(QPointF(0, 1), 2)
    settle(window)
    figure, shown = stage_figure(stage), window.session.explored.explained
    assert (figure.scale, figure.opacity, figure.title) == (locked, 0.4, "07.png")
    assert tuple(panel.layer_map for panel in figure.panels) == shown.maps
    assert figure.panels[0].rgba.shape == (64, 64)
    assert figure.zoom == pytest.approx((0, 0.5, 0.5, 1), abs=0.01)


def test_png_svg_arrays_and_the_clipboard(open_window, export, tmp_path, monkeypatch):
    window = browse(open_window, drawn_folder())
    press(window, "Ctrl+C")
    settle(window)
    assert QApplication.clipboard().image().width() == 1600
    for keys in ("P", "End", "6", "W"):
        press(window, keys)
    export(window, tmp_path / "both.png", 700)
    assert Image.open(tmp_path / "both.png").width == 700
    export(window, tmp_path / "both.svg")
    assert "00.png (A) and 07.png (B)" in (tmp_path / "both.svg").read_text()
    monkeypatch.setattr(dialogs, "ask_save_path", lambda *_: tmp_path / "arrays.npz")
    window.tabs.current.exporter.arrays_entry.trigger()
    settle(window)
    with np.load(tmp_path / "arrays.npz") as arrays:
        assert np.array_equal(arrays["pixels"], window.session.explored.explained.why.pixels)


def test_models_without_a_common_pair_each_name_their_classes(open_window):
    window = browse(open_window, drawn_folder())
    press(window, "P")
    window.session.models.choose(small_selection(3))
    window.session.models.choose_classes(("slants", "bars"))
    settle(window)
    figure = stage_figure(window.tabs.current.stage)
    assert figure.classes == ("A: bars, B: slants", "A: rings, B: bars")


def test_a_failed_export_says_so(open_window, export, tmp_path):
    window = browse(open_window, drawn_folder())
    warnings = heard(window.session.messages.warned)
    export(window, tmp_path / "missing" / "figure.png")
    assert "figure.png: could not be saved" in warnings[0]
