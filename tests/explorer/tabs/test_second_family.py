"""A network that is nothing like HMAX passes through Compose, Audit and a tour."""

import numpy as np
import pytest
from PyQt6.QtCore import Qt
from PyQt6.QtTest import QTest

from core import scene as sc
from core import tour
from core.base.text import signed
from core.imaging.erasing import erase
from core.model.model import Model
from core.reports.audit import report_html
from core.shortcuts.audit.cases import summarise
from explorer.panels.map_check import MapCheckDialog
from explorer.state.model_selection import ModelSelection
from explorer.state.requests import OpenTour
from tests.core.scene.helpers import sample_scene
from tests.core.shortcuts.audit.planted import colour_shortcut
from tests.explorer.driving import click, hover_at, press, settle
from tests.explorer.tabs.audit.steps import audit, pick_more
from tests.explorer.tabs.compose.steps import assert_true_to_the_export, drag
from tests.tiny import TinyNetwork, tiny_model


class ScoringNetwork(TinyNetwork):
    layers, rules = (), {}

    def __reduce__(self):
        return ScoringNetwork, super().__reduce__()[1]


def only_scoring(model):
    return Model(ScoringNetwork(*model.network.__reduce__()[1]), (), model.tasks)


def open_tab(open_window, model, name):
    window = open_window(ModelSelection(model, "tiny"))
    window.tabs.switch_to(name)
    settle(window)
    return window.tabs.current


@pytest.mark.parametrize("crop", [None, 0.8])
def test_a_scene_is_dragged_and_compared(open_window, tmp_path, crop):
    tab = open_tab(open_window, tiny_model(crop=crop), "Compose")
    click(tab.comparison.button)
    click(tab.stage.layer_bar.layers.buttons["spots"])
    settle(tab)
    drag(tab, (470, 288), (400, 260), (330, 240))
    why = assert_true_to_the_export(tab, tmp_path)
    assert (why.rule, tab.account.bars.rows.lines[-1].name) == ("positive", "Model's bias")
    change = tab.comparison.difference.layer_map
    assert change.values.shape == (6, 9)
    assert change.values.sum() == pytest.approx(
        why.score - tab.comparison._then.explained.why.score, abs=1e-4
    )
    assert abs(change.values.sum()) > 1e-3


def test_a_network_that_can_only_score_still_shows_what_each_object_does(open_window):
    tab = open_tab(open_window, model := only_scoring(tiny_model()), "Compose")
    click(tab.comparison.button)
    drag(tab, (470, 288), (330, 240))
    line = tab.account.bars.rows.lines[0]
    hidden = sc.render_scene(sc.hide_object(tab.composition.scene, line.part))
    assert line.without == pytest.approx(model.score(hidden), abs=1e-5)
    assert not tab.grab().isNull()


def test_a_colour_shortcut_is_found_and_checked(open_window, tmp_path):
    model = colour_shortcut(tmp_path, tiny_model(crop=0.9))
    tab = open_tab(open_window, model, "Audit")
    audit(tab.window(), tmp_path / "pictures")
    assert summarise(tab.run.shown).driven.count == 10

    view = tab.results.case_view
    pick_more(tab, view, "Check This Map…")
    settle(tab)
    dialog = tab.findChild(MapCheckDialog)
    dialog.rules.entries["even"].trigger()
    why, cell = dialog.check.why, np.zeros((24, 36), bool)
    cell[:4, 6:12] = True
    corner = model.network.input.region((80, 60), (1, 7, 1, 7))
    hover_at(dialog.canvases[1], corner.left, corner.top)
    assert why.rule == "even"
    assert dialog.detail.text().endswith(f"to {signed(model.score(erase(why.image, cell)))}.")
    assert f"puts {signed(why.pixels[cell].sum())} here" in dialog.detail.text()
    dialog.reject()


def test_a_network_that_can_only_score_is_audited_without_a_map(open_window, tmp_path):
    tab = open_tab(open_window, only_scoring(colour_shortcut(tmp_path, tiny_model())), "Audit")
    audit(tab.window(), tmp_path / "pictures")
    view = tab.results.case_view
    assert summarise(tab.run.shown).driven.count == 10
    assert (view.map.isVisible(), view.sums.text()) == (False, "")
    assert all(strip.donors for strip in view.strips)
    assert "Its map" not in report_html(tab.run.shown)


def test_a_step_falls_back_on_what_its_model_has_and_says_so(open_window, tmp_path):
    tab = open_tab(open_window, model := tiny_model(), "Tour")
    step = tour.TourStep("Borrowed", "{score}", sample_scene(), layer="s2")
    tour.save_tour(tour.Tour("Mine", (step,)), tmp_path / "t.hmaxtour")
    tab.session.go(OpenTour(tmp_path / "t.hmaxtour"))
    settle(tab)
    assert "no layer “s2” and no rule “sharp”" in tab.slide.warning.text()
    assert tab.slide.caption.text == signed(model.score(sc.render_scene(step.scene)))
    assert tab.slide.layer_name.text() == "Map: Pixels, positive"
    assert not tab.player.edited

    click(tab.editor.rebind)
    settle(tab)
    QTest.keyClick(tab.editor.rule, Qt.Key.Key_Down)
    settle(tab)
    assert (tab.document.step.layer, tab.document.step.rule) == ("pixels", "even")
    assert not tab.slide.warning.text()

    click(tab.sidebar.present_button)
    settle(tab)
    for key in ("2", "R"):
        press(tab.presenter, key)
        settle(tab)
    view = tab.player.inspection.explained.request.view
    assert (view.layer, view.rule, tab.player.edited) == ("pixels", "measured", True)
    assert "1–5  layers" in tab.slide.hint.text()
