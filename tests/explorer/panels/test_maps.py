"""Choosing a map by its question, the measured map, and claims beside real erasures."""

import re
import threading

import numpy as np
import pytest

import core
from core import scene as sc
from core.base.text import signed
from explorer.panels.map_check import MapCheckDialog
from explorer.panels.scene.share_bars import ShareLine, difference_words
from explorer.state import explained as explaining
from explorer.state.model_selection import ModelSelection
from explorer.state.requests import ComposeScene, ExplorePicture
from tests.core.imaging.scenery import scenery
from tests.core.scene.helpers import block, with_object
from tests.explorer.driving import click, click_at, drag_along, press, settle, wait_until
from tests.tiny import scoring_model, tiny_model


def numbers(text):
    return [float(each.replace("−", "-")) for each in re.findall(r"[+−]?\d+\.\d+", text)]


def picture(seed=0):
    return core.picture_from_array(np.array(scenery(seed, (90, 60))), f"scenery {seed}")


def explore(open_window, model):
    window = open_window(ModelSelection(model, "tiny"))
    window.session.go(ExplorePicture(picture()))
    settle(window)
    return window, window.tabs.current, window.session.explored


def test_the_decisive_map_has_its_own_line_and_a_box_is_really_erased(window):
    tab, explored = window.tabs.current, window.session.explored
    assert (explored.view.rule, tab.totals.elsewhere.isVisible()) == ("sharp", False)
    press(window, "Ctrl+I")
    press(window, "R")
    settle(window)
    down = [key for key, made in tab.stage.layer_bar.rules.entries.items() if made.isChecked()]
    assert down == ["decisive"]
    why = explored.explained.why
    (total,), (rest, score) = (
        numbers(tab.totals.totals[4].text()),
        numbers(tab.totals.elsewhere.text()),
    )
    assert total + rest == pytest.approx(score)
    assert (rest, score) == pytest.approx((why.elsewhere, why.score), abs=0.011)
    drag_along(tab.stage.view.canvases[0], [(0.05, 0.02), (0.4, 0.3)])
    settle(window)
    inside, page = np.zeros((256, 256), bool), tab.inspector.evidence_page
    inside[tab.selection.target.slices] = True
    fall = why.score - explored.model_selection.model.score(core.fill_in(why.image, inside))
    shown = numbers(f"{page.claim.text()} {page.fall.text()}")
    assert shown == pytest.approx([why.pixels[inside].sum(), fall], abs=6e-4)
    press(window, "N")
    settle(window)
    press(window, "O")
    settle(window)
    alone = explored.explained.maps[0].values.sum()
    assert alone == pytest.approx(why.contribution(tab.selection.target), rel=1e-3)


def test_the_measured_map_fills_in_can_be_cancelled_and_taken_up(open_window, monkeypatch):
    monkeypatch.setattr(explaining, "_SLICE_SECONDS", 0)
    window, tab, explored = explore(open_window, model := tiny_model())
    bar, counts = tab.stage.view.measuring_bar, []

    def cancel_at_five():
        found = explored.explained and explored.explained.measured
        counts.append(len(found.falls) if found else 0)
        if counts[-1] == 5 and counts.count(5) == 1:
            bar.button.click()

    explored.changed.connect(cancel_at_five)
    press(window, "N")
    settle(window)
    counts.clear()
    tab.stage.layer_bar.rules.entries["measured"].trigger()
    settle(window)
    assert (sorted(set(counts)), tab.selection.target) == ([0, 1, 2, 3, 4, 5], None)
    assert "only 5 of 49" in bar.text.text()
    drag_along(tab.stage.view.canvases[0], [(0.1, 0.1), (0.6, 0.6)])
    settle(window)
    assert tab.inspector.evidence_page.claim.text() == "…"
    click(bar.button)
    settle(window)
    explored.changed.disconnect(cancel_at_five)
    wanted = core.measure_map(model, picture()).pixels
    assert tab.stage.view.canvases[0].layer_map.values == pytest.approx(wanted, abs=1e-6)
    claim = wanted[tab.selection.target.slices].sum()
    assert tab.inspector.evidence_page.claim.text() == signed(claim, 3)
    assert "does not add up" in tab.totals.measured.text()
    assert not any(each.isVisible() for each in (bar, *tab.totals.totals))
    click(tab.stage.layer_bar.layers.buttons["spots"])
    settle(window)
    assert (explored.view.rule, explored.explained.maps[0].layer) == ("positive", "spots")


def test_a_network_that_can_only_score_has_the_measured_map_everywhere(open_window):
    window, tab, explored = explore(open_window, model := scoring_model())
    assert list(tab.stage.layer_bar.rules.entries) == ["measured"]
    click_at(tab.stage.view.canvases[0], 0.5, 0.5)
    for key in "1.XRNOAW":
        press(window, key)
    settle(window)
    assert tab.selection.target is None
    wanted = core.measure_map(model, picture()).pixels
    assert explored.explained.maps[0].values == pytest.approx(wanted, abs=1e-6)

    press(window, "K")
    settle(window)
    dialog, check = window.findChild(MapCheckDialog), core.check_map(model, picture())
    assert numbers(dialog.headline.text()) == [round(check.prediction, 2)]
    assert numbers(dialog.sizes.text())[-2] == round(check.slope, 2)
    assert len(dialog.dots) == 30
    dialog.reject()

    window.session.go(ComposeScene(with_object(block())))
    settle(window)
    composition = window.tabs.current.composition
    composition.drag(moved := sc.move_object(composition.scene, 1, (60, 60)))
    composition.end_drag()
    inspection = composition.inspection
    wait_until(lambda: not inspection.busy and inspection.explained.shares)
    wanted = sc.shares(moved, core.measure_map(model, sc.render_scene(moved)).pixels)
    lines = window.tabs.current.account.bars.rows.lines
    assert [line.share for line in lines] == pytest.approx(
        [wanted.of(1), wanted.backdrop], abs=1e-5
    )


@pytest.mark.parametrize(
    ("share", "without", "words"),
    [
        (-0.56, 0.32, "−0.56, but without it the score moves only 0.02: what is left stands in"),
        (-0.56, 0.80, "−0.56, and without it the score moves about that far: by 0.50, to +0.80"),
        (0.20, -0.60, "+0.20, but without it the score moves 0.90: the rest counts differently"),
        (0.20, 0.60, "+0.20, but without it the score moves 0.30 the other way"),
    ],
)
def test_the_composer_says_how_a_share_differs_from_a_removal(share, without, words):
    assert words in difference_words(ShareLine("dog", share, share, 1, without), score=0.3)


def test_a_map_that_is_being_measured_holds_up_no_thumbnail(open_window, monkeypatch):
    window, _, explored = explore(open_window, tiny_model())
    released, further, thumbnails = threading.Event(), explaining.measure_further, []
    monkeypatch.setattr(explaining, "measure_further", lambda *a: released.wait(20) and further(*a))
    explored.set_view(rule="measured")
    wait_until(lambda: explored.measuring)
    window.session.jobs.details.run(lambda: released.is_set(), thumbnails.append)
    wait_until(lambda: thumbnails)
    released.set()
    settle(window)
    assert (thumbnails, explored.explained.measured.complete) == ([False], True)
