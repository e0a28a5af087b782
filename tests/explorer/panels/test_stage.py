import io
import threading

import numpy as np
import pytest
from PIL import Image
from PyQt6.QtCore import QPoint, QPointF, Qt
from PyQt6.QtGui import QColor, QWheelEvent
from PyQt6.QtTest import QTest
from PyQt6.QtWidgets import QApplication

import core
from core.base.text import signed, signed_small, unsigned_small
from core.imaging.colours import PALETTES, RESPONSE_PALETTE
from explorer import bundled
from explorer.panels.inspector.words import node_words
from explorer.panels.stage.exporting import stage_figure
from explorer.session import inspection
from explorer.session.models import select_bundled
from tests.explorer.driving import NO_BUTTON, PLAIN, click, hover_at, press, settle, wait_until


@pytest.fixture(scope="module")
def why():
    return bundled.load_model().explain(core.load_image(bundled.welcome_picture_path()), "sharp")


@pytest.fixture
def stage(window):
    return window.tabs.current.stage


def blank():
    return core.picture_from_array(np.full((90, 120), 128, np.uint8), "blank")


def colour_at(canvas, x, y):
    return canvas.grab().toImage().pixelColor(canvas.to_widget(QPointF(x, y)).toPoint())


def test_it_opens_on_the_pixels_of_the_welcome_picture(window, stage, why):
    (canvas,) = stage.view.canvases
    np.testing.assert_allclose(canvas.layer_map.values, why.pixels, atol=1e-7)
    assert stage.look_bar.legend.end_names() == ("for dalmatian", "for chair")
    assert canvas.picture_rect().width() > window.width() / 2


def test_layers_step_by_click_and_by_key(window, stage, why):
    click(stage.layer_bar.layers.buttons["s2"])
    for layer in ("s2", "c1", "s1"):
        settle(window)
        values = why.contributions(layer)
        expected = values.reshape(-1, *values.shape[-2:]).sum(axis=0)
        np.testing.assert_allclose(stage.view.canvases[0].layer_map.values, expected, atol=1e-6)
        assert stage.layer_bar.layers.current == layer
        press(window, ".")
    press(window, "1")
    settle(window)
    assert stage.view.canvases[0].layer_map is None


def test_side_by_side_layers_zoom_together(window, stage):
    press(window, "6")
    settle(window)
    canvases = stage.view.canvases
    assert [canvas.title for canvas in canvases] == ["Image", "S2", "C1", "S1", "Pixels"]
    before, at = canvases[0].picture_rect(), canvases[2].to_widget(QPointF(0.3, 0.6))
    wheel = QWheelEvent(
        at, at, QPoint(), QPoint(0, 360), NO_BUTTON, PLAIN, Qt.ScrollPhase.NoScrollPhase, False
    )
    QApplication.sendEvent(canvases[2], wheel)
    assert canvases[0].picture_rect().width() > 1.9 * before.width()
    assert all(canvas.picture_rect() == canvases[0].picture_rect() for canvas in canvases)
    assert (canvases[2].to_widget(QPointF(0.3, 0.6)) - at).manhattanLength() < 0.5


@pytest.mark.parametrize(("key", "counts"), [("2", [12, 4]), ("3", [4, 8]), ("4", [4, 8, 2])])
def test_every_split_adds_up_to_the_score(window, stage, why, key, counts):
    press(window, key)
    for count in counts:
        press(window, "X")
        settle(window)
        maps = [canvas.layer_map for canvas in stage.view.canvases]
        assert len(maps) == count
        assert sum(each.values.sum() for each in maps) == pytest.approx(why.score, abs=1e-4)
        assert stage.view.canvases[0].note == signed(float(maps[0].values.sum()), 3)


def test_rule_and_responses_switch(window, stage, why):
    questions = [entry.text() for entry in stage.layer_bar.rules.entries.values()][:2]
    assert questions == ["Where the score came from", "What would be missed"]
    for rule, clear in (("paper", False), ("sharp", True)):
        click(stage.look_bar.paper)
        settle(window)
        wanted = bundled.load_model().explain(why.image, rule).pixels
        np.testing.assert_allclose(stage.view.canvases[0].layer_map.values, wanted, atol=1e-7)
        assert stage.inspection.look.clear_zero == clear
    press(window, "3")
    stage.look_bar.responses.trigger()
    settle(window)
    strongest = why.run.c1.max(axis=(0, 1))
    np.testing.assert_allclose(stage.view.canvases[0].layer_map.values, strongest, atol=1e-5)
    assert stage.look_bar.legend.scale.palette is RESPONSE_PALETTE


def test_the_network_view_is_square_and_opacity_zero_shows_the_picture(window, stage):
    canvas = stage.view.canvases[0]
    QTest.keyClick(stage.look_bar.opacity, Qt.Key.Key_Home)
    corner = window.session.explored.explained.picture.rgba[5, 5]
    assert colour_at(canvas, 0.01, 0.01) == QColor(*corner)
    press(window, "W")
    assert canvas.picture_rect().width() == pytest.approx(canvas.picture_rect().height())
    assert colour_at(canvas, 0.01, 0.01) == QColor(128, 128, 128)


def test_no_evidence_is_all_green_or_white_for_the_colour_blind(window, stage):
    window.session.explored.show(blank())
    press(window, "Z")
    QTest.keyClick(stage.look_bar.opacity, Qt.Key.Key_End)
    settle(window)
    for name, palette in PALETTES.items():
        window.session.palette.choose(name)
        for point in ((0.01, 0.01), (0.5, 0.5), (0.9, 0.2)):
            assert colour_at(stage.view.canvases[0], *point) == QColor(*palette.table[127])


def test_the_first_screen_says_what_the_colours_mean(window, stage):
    assert stage.hint.text() == "Red is evidence for chair, and blue for dalmatian."
    press(window, "Z")
    assert "Green means none" in stage.hint.text()
    window.session.palette.choose("colour-blind")
    assert "White means none" in stage.hint.text()


def test_clearing_zero_holds_for_the_map_the_legend_and_the_figure(window, stage):
    window.session.explored.show(blank())
    press(window, "Z")
    settle(window)
    canvas = stage.view.canvases[0]
    green = colour_at(canvas, 0.5, 0.5)
    assert green.green() > max(green.red(), green.blue()) + 20
    press(window, "Z")
    settle(window)
    assert colour_at(canvas, 0.5, 0.5) == QColor(128, 128, 128)
    assert stage.look_bar.legend.scale.palette.table[127, 3] == 0
    figure = Image.open(io.BytesIO(stage_figure(stage).png(800)))
    assert figure.getpixel((figure.width // 2, figure.height // 2))[:3] == (128, 128, 128)


def test_a_locked_scale_outlasts_the_picture(window, stage):
    legend, explored = stage.look_bar.legend, window.session.explored
    press(window, "Ctrl+I")
    first = legend.scale
    assert first.low == -first.high
    assert signed_small(first.high) in legend.ticks()[2]
    stage.look_bar.lock.trigger()
    explored.show(blank())
    settle(window)
    assert legend.scale == first
    press(window, "L")
    assert legend.scale.high < first.high / 10


def test_hovering_names_the_node_and_its_value(window, stage, why):
    press(window, "3")
    press(window, "Ctrl+I")
    settle(window)
    hover_at(stage.view.canvases[0], 0.25, 0.7)
    node, amount = why.nodes_at("c1", 0.7 * 256, 0.25 * 256)[0]
    text = stage.view.readout.text()
    assert stage.view.readout.isVisible()
    assert node_words(node, why.network) in text
    assert (
        f"response {unsigned_small(why.value(node))}, contribution {signed_small(amount)}" in text
    )


@pytest.fixture
def gate(monkeypatch):
    """Holds every computation until it is opened."""
    entered, opened, answer = threading.Event(), threading.Event(), inspection.explain_picture

    def held(*arguments):
        entered.set()
        opened.wait(60)
        return answer(*arguments)

    monkeypatch.setattr(inspection, "explain_picture", held)
    yield entered, opened
    opened.set()


def test_a_slow_answer_takes_the_old_one_down_and_is_dropped_if_outdated(window, stage, gate):
    entered, opened = gate
    explored, seen = window.session.explored, []
    explored.changed.connect(lambda: seen.append(explored.explained))
    explored.show(blank())
    wait_until(lambda: entered.is_set() and explored.explained is None)
    assert not stage.view.canvases
    assert window.tabs.current.verdict.score.text() == ""
    window.session.models.choose(select_bundled("shapes"))
    press(window, "R")
    opened.set()
    settle(window)
    (answer,) = {id(shown): shown for shown in seen if shown}.values()
    assert (answer.picture.name, answer.why.rule) == ("blank", "decisive")
    assert answer.why.classes == ("L", "inverted L")


def test_a_failing_computation_is_shown_in_place_of_the_map(window, stage, monkeypatch):
    monkeypatch.setattr(inspection, "explain_picture", lambda *_: 1 / 0)
    press(window, "R")
    settle(window)
    assert not stage.view.canvases
    assert "ZeroDivisionError" in stage.view.notice.text()
    assert isinstance(window.crashes.pop(), ZeroDivisionError)


def test_an_unreadable_picture_is_named_with_the_cause(window, stage, tmp_path):
    (path := tmp_path / "<b>empty.png").touch()
    window.session.explored.show(path)
    settle(window)
    assert "<b>empty.png" in stage.view.notice.text()
    assert stage.view.notice.textFormat() == Qt.TextFormat.PlainText
    assert window.tabs.current.verdict.word.text() == "no verdict"
