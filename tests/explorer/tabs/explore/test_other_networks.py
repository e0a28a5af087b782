"""A network that is nothing like HMAX passes through Explore."""

from dataclasses import replace

import numpy as np
import pytest
from PIL import Image
from PyQt6.QtCore import QPointF
from PyQt6.QtWidgets import QFileDialog

from core.base.geometry import Box
from core.base.text import signed_small
from core.model.maps import layer_maps
from core.model.nodes import Node
from explorer.panels.stage.exporting import FigureDialog
from explorer.state.model_selection import ModelSelection
from explorer.state.view import View
from tests.core.families.onnx.graphs import residual_model
from tests.explorer.driving import SHIFT, click, click_at, drag_along, press, settle
from tests.explorer.tabs.explore.browsing import browse, choose, rows_of, small_selection
from tests.tiny import tiny_model


@pytest.fixture
def photo(tmp_path):
    pixels = np.random.default_rng(0).integers(0, 256, (48, 144, 3), np.uint8)
    Image.fromarray(pixels).save(path := tmp_path / "photo.png")
    return path


def explore(open_window, photo, model):
    window = browse(open_window, photo, model_selection=ModelSelection(model, "Tiny"))
    return window, window.tabs.current


def test_layers_splits_nodes_boxes_and_exports(open_window, photo, monkeypatch):
    model = tiny_model()
    why = model.explain(photo)
    window, tab = explore(open_window, photo, model)
    press(window, "Ctrl+I")
    settle(window)
    bar, view = tab.stage.layer_bar, tab.stage.view
    assert rows_of(window)[0].prediction.score == pytest.approx(why.score)
    assert list(bar.layers.buttons) == ["image", "parts", "spots", "pixels", "all"]
    assert (list(bar.rules.entries), bar.rules.current) == (
        ["positive", "measured", "even"],
        "positive",
    )
    titles = [each.text().split()[0] for each in tab.totals.totals if each.isVisible()]
    assert titles == ["Means", "Parts", "Spots", "Pixels"]

    click(bar.layers.buttons["spots"])
    choose(bar.split, "By tint")
    settle(window)
    for canvas, expected in zip(view.canvases, layer_maps(why, "spots", "tint"), strict=True):
        assert np.array_equal(canvas.layer_map.values, expected.values)
    click_at(view.canvases[4], 7.5 / 9, 1.5 / 6)
    settle(window)
    node = Node("spots", (4, 1, 7))
    assert tab.selection.target == node
    assert np.array_equal(tab.selection.details.children.shares, why.children(node).shares)
    page = tab.inspector.node_page
    assert page.neighbours.currentText().startswith("Tint 4: ")
    page.child_table.rows.chosen.emit(0)
    settle(window)
    assert (tab.selection.target.layer, bar.layers.current) == ("pixels", "pixels")

    drag_along(view.canvases[0], [(0.26, 0.26), (0.74, 0.49)])
    settle(window)
    assert tab.selection.target == Box(6, 9, 12, 27)
    assert tab.selection.details.by_feature.sum() == pytest.approx(
        why.pixels[6:12, 9:27].sum(), 1e-3
    )

    target = photo.with_name("out")
    monkeypatch.setattr(QFileDialog, "getSaveFileName", lambda *_: (str(target), ""))
    tab.exporter.arrays_entry.trigger()
    press(window, "Ctrl+E")
    click(window.findChild(FigureDialog).save_button)
    settle(window)
    assert np.array_equal(np.load(target.with_suffix(".npz"))["parts"], why.contributions("parts"))
    assert Image.open(target.with_suffix(".png")).width == 1600


def test_what_a_crop_leaves_out_has_no_map_and_no_node(open_window, photo):
    window, tab = explore(open_window, photo, tiny_model(crop=1))
    press(window, "Z")
    (canvas,) = tab.stage.view.canvases
    image = canvas.grab().toImage()
    outside, inside = (
        image.pixelColor(canvas.to_widget(QPointF(x, 0.5)).toPoint()) for x in (0.2, 0.3)
    )
    assert outside.saturation() == 0 < inside.saturation()
    drag_along(canvas, [(0.25 + 0.5 / 72, 0.5 / 24)], modifiers=SHIFT)
    assert tab.selection.target == Node("pixels", (0, 0))
    click_at(canvas, 0.2, 0.5)
    assert tab.selection.target is None
    drag_along(canvas, [(0.1, 0.01), (0.49, 0.99)])
    assert tab.selection.target == Box(0, 0, 24, 18)
    settle(window)


def test_switching_networks_leaves_a_valid_view_and_selection(open_window, photo):
    hmax = small_selection()
    window = browse(open_window, photo, model_selection=hmax)
    tab, explored = window.tabs.current, window.session.explored
    for key in "3XNOP":
        press(window, key)
        settle(window)
    press(window, "3")
    before = explored.view
    assert (before, tab.selection.alone) == (View("c1", "sharp", "scale"), True)
    window.session.models.choose(ModelSelection(tiny_model(), "Tiny"))
    press(window, "N")  # The old network's map is still on show.
    settle(window)
    assert (explored.view, explored.failure) == (View("pixels", "positive"), None)
    assert (tab.selection.target, explored.only) == (None, None)
    assert "uses the sharp rule" in tab.comparison.warning.text()
    press(window, "2")
    settle(window)
    assert explored.explained.maps[0].layer == "parts"
    assert tab.comparison.view.canvases[0].layer_map is None
    assert "no such map" in tab.comparison.warning.text()
    window.session.models.choose(hmax)
    settle(window)
    assert explored.view == replace(before, layer="pixels", split=None)


def test_a_residual_networks_nodes_can_be_walked_down_to_a_pixel(open_window, photo):
    window, tab = explore(open_window, photo, model := residual_model())
    why, page = model.explain(photo), tab.inspector.node_page
    press(window, "Ctrl+I")
    tab.inspector.evidence_page.patterns.chosen.emit(0)
    for layer in model.network.layers:
        settle(window)
        node = tab.selection.target
        assert node.layer == layer.name
        assert page.contribution.text().startswith(signed_small(why.contribution(node)))
        if layer.name == "pixels":
            break
        assert page.child_table.rows.count == np.count_nonzero(why.children(node).shares)
        page.child_table.rows.chosen.emit(0)
