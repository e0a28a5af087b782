"""What the composer's tests do again and again."""

import numpy as np
import pytest

import core
from core import scene as sc
from core.model.maps import layer_maps
from tests.explorer import driving


def rest(tab):
    driving.settle(tab.window())


def press(tab, *keys):
    for key in keys:
        driving.press(tab.window(), key)
    rest(tab)


def canvas(tab):
    return tab.stage.view.canvases[0]


def drag(tab, *points, **options):
    """Through points of the scene, in its pixels."""
    size = np.array(tab.composition.scene.size)
    driving.drag_along(canvas(tab), [tuple(np.array(p) / size) for p in points], **options)
    rest(tab)


def choose(grid, name):
    driving.click_row(grid, driving.place_of(grid, name))


def dog(tab):
    return tab.composition.scene.find(2)


def told(tab):
    return " ".join(tab.window().toasts.texts)


def assert_true_to_the_export(tab, folder):
    """The map on screen is that of the exported picture, and the bars add up to its score."""
    tab.composition.inspection.leave_measured()  # That map adds up to nothing.
    rest(tab)
    composition = tab.composition
    choice, view = composition.inspection.model_selection, composition.inspection.view
    sc.export_scene(composition.scene, folder / "export.png")
    image = core.load_image(folder / "export.png", choice.model.network.input)
    fresh = choice.model.explain(image, view.rule, choice.task_name, choice.classes)
    expected = layer_maps(fresh, view.layer)[0].values
    np.testing.assert_allclose(canvas(tab).layer_map.values, expected, atol=1e-7)
    np.testing.assert_array_equal(canvas(tab)._pixels, sc.render_scene(composition.scene))
    bars = tab.account.bars
    assert sum(line.share for line in bars.rows.lines) == pytest.approx(fresh.score, abs=1e-3)
    assert bars.total.share == pytest.approx(fresh.score, abs=1e-5)
    written = sum(round(line.written, 2) for line in bars.rows.lines)
    assert written == pytest.approx(round(bars.total.written, 2))
    return fresh
