from contextlib import contextmanager
from dataclasses import replace
from threading import Event

import pytest
from PyQt6.QtCore import QEvent, QPointF
from PyQt6.QtGui import QColor
from PyQt6.QtTest import QTest

from core import scene as sc
from core import tour
from core.base.text import signed
from core.scene.attribution import rounded_shares
from core.tour.captions import live_values
from explorer import bundled
from explorer.session.models import RECENT_MODELS
from explorer.state.model_selection import ModelSelection
from explorer.state.requests import AuditFolder
from tests.core.families.onnx.graphs import residual_model
from tests.explorer.driving import NO_BUTTON, click, mouse, press, settle, wait_until
from tests.tiny import tiny_model

SHAPES, BOTH, BEACH = 2, 9, 12


@pytest.fixture
def talk(window):
    """F5, straight from Explore."""
    press(window, "F5")
    tab = window.tabs.current
    wait_until(tab.presenter.isActiveWindow)
    settle(window)
    return tab


def keys(tab, *names):
    for name in names:
        press(tab.presenter, name)
    settle(tab)


def go_to(tab, index):
    tab.document.go_to(index)
    settle(tab)


def true_caption(step, scene=None):
    step = tour.TourStep("", step.caption, scene or step.scene, step.model, step.rule)
    model = bundled.load_model(step.model)
    rule = None if step.rule == "measured" else step.rule
    why = model.explain(sc.scene_picture(step.scene).image, rule)
    written = rounded_shares(sc.shares(step.scene, why.pixels), why.score, why.bias, why.elsewhere)
    values = tour.caption_values(step, model, why) | live_values(step.scene, why, written, {})
    return tour.fill_caption(step.caption, values)


@contextmanager
def stalled(worker):
    gate = Event()
    worker.run(gate.wait)
    try:
        yield
    finally:
        gate.set()


def test_the_whole_tour_by_keyboard_in_large_type(talk):
    assert talk.presenter.isFullScreen()
    for index, step in enumerate(talk.document.tour.steps):
        assert (talk.slide.title.text, talk.slide.dots.index) == (step.title, index)
        assert talk.slide.caption.text == true_caption(step)
        assert talk.slide.caption.type_size() >= 26
        assert not talk.slide.caption.dimmed
        keys(talk, ("Right", "Space", "PgDown")[index % 3])
    last = talk.document.index
    for key, index in [("Left", last - 1), ("PgUp", last - 2), ("Home", 0), ("End", last)]:
        keys(talk, key)
        assert talk.slide.dots.index == index


def test_words_and_numbers_never_stand_beside_another_steps_scene(talk):
    steps, seen = talk.document.tour.steps, set()

    def check():
        step, inspection = steps[talk.slide.dots.index], talk.player.inspection
        shown, live = inspection.explained, inspection.live_pixels
        assert talk.slide.title.text == step.title
        assert ((shown.picture.rgba if live is None else live) == sc.render_scene(step.scene)).all()
        if shown:
            assert shown.request.model_selection.path == bundled.model_path(step.model)
        else:
            assert talk.slide.caption.text == tour.fill_caption(step.caption, {})
        seen.add((step.title, shown is None))

    with stalled(talk.session.jobs.interaction):
        for _ in range(SHAPES):
            press(talk.presenter, "Right")
            check()
        wait_until(lambda: talk.player.inspection.explained is None)
        check()
        press(talk.presenter, "Right")
        check()
    for pause in (0, 5, 20, 0, 0, 40, 10, 0, 30):
        press(talk.presenter, "Right")
        QTest.qWait(pause)
        check()
    assert {(steps[0].title, False), (steps[SHAPES].title, True)} <= seen


def test_an_edit_by_keyboard_moves_the_numbers_doubts_the_words_and_resets(talk):
    go_to(talk, BEACH)
    step, slide = talk.document.step, talk.slide
    keys(talk, "S", "+", "+", "+", "Shift+Left", "Shift+Up")
    scene = talk.player.composition.scene
    assert talk.document.index == BEACH
    assert scene.objects[0].scale > step.scene.objects[0].scale
    assert scene.objects[0].centre < step.scene.objects[0].centre
    assert slide.caption.text == true_caption(step, scene) != true_caption(step)
    assert slide.caption.dimmed
    assert slide.warning.isVisible()
    assert not talk.file.unsaved
    keys(talk, "H")
    assert not talk.player.composition.scene.objects[0].visible
    keys(talk, "0")
    assert slide.caption.text == true_caption(step)
    assert not slide.warning.isVisible()
    keys(talk, "R")
    assert slide.caption.dimmed


def test_the_slide_fills_any_screen_and_can_be_dragged(talk):
    go_to(talk, BOTH)
    screen, canvas = talk.preview, talk.slide.view.canvases[0]

    def at(x, y):
        on_slide = canvas.mapTo(talk.slide, canvas.to_widget(QPointF(x / 800, y / 600)))
        return screen.mapFromScene(on_slide)

    for size in [(1280, 720), (3840, 2160), (1024, 768)]:
        talk.presenter.setFixedSize(*size)
        settle(talk)
        assert screen.transform().m11() * talk.slide.width() == pytest.approx(size[0])
        x, y = talk.document.step.scene.objects[1].centre
        mouse(screen.viewport(), QEvent.Type.MouseButtonPress, at(x, y))
        mouse(screen.viewport(), QEvent.Type.MouseMove, at(x - 100, y - 50), NO_BUTTON)
        settle(talk)
        scene = talk.player.composition.scene
        assert talk.player.composition.dragging
        assert scene.objects[1].centre == pytest.approx((x - 100, y - 50), abs=3)
        assert talk.slide.caption.text == true_caption(talk.document.step, scene)
        keys(talk, "Esc")
        assert talk.presenter.isVisible()
        assert not talk.player.edited
        mouse(screen.viewport(), QEvent.Type.MouseButtonRelease, at(x, y), held=NO_BUTTON)


def test_map_layer_and_blank_keys(talk):
    go_to(talk, BOTH)
    layers = []
    for key in ("V", "V", "2", ".", "V", "V"):
        keys(talk, key)
        layer_map = talk.slide.view.canvases[0].layer_map
        layers.append(layer_map and layer_map.layer)
    assert layers == [None, "pixels", "s2", "c1", None, "c1"]
    keys(talk, "B")
    assert talk.presenter.grab().toImage().pixelColor(300, 300) == QColor("black")
    keys(talk, "Right")
    assert talk.preview.isVisible()
    assert talk.document.index == BOTH


def test_a_question_is_answered_in_the_composer_with_the_same_model(window, talk):
    go_to(talk, SHAPES)
    keys(talk, "S", "S", "H")
    score = talk.slide.verdict.score.text()
    keys(talk, "E")
    wait_until(window.isActiveWindow)
    assert window.tabs.current_name == "Compose"
    assert signed(window.tabs.current.composition.inspection.explained.why.score) == score
    press(window, "F5")
    wait_until(talk.presenter.isActiveWindow)
    assert (talk.document.index, talk.slide.verdict.score.text()) == (SHAPES, score)
    keys(talk, "Esc")
    assert not talk.presenter.isVisible()
    assert talk.preview.isVisible()


def test_one_key_shows_the_same_scene_under_each_of_the_speakers_models(talk, tmp_path):
    slide, session = talk.slide, talk.session
    assert not slide.model_button.isVisible()
    other = session.kept_models.keep(ModelSelection(replace(bundled.load_model("shapes")), "{red}"))
    other.model.save(path := tmp_path / "filed.hmax")
    for each in (path, tmp_path / "gone.hmax"):
        session.settings.remember(RECENT_MODELS, each)
    go_to(talk, BOTH)
    keys(talk, "S", "+")
    scene, own = talk.player.composition.scene, slide.caption.text
    score = other.model.explain(sc.scene_picture(scene).image).score
    assert slide.model_button.text() == "Switch to {red} (M)"
    for name in ("(red)", "filed"):
        keys(talk, "M")
        assert slide.title.text == f"Same scene, under {name}"
        assert f"L against inverted L, with a score of {signed(score)}." in slide.caption.text
    assert slide.model_button.text() == "Switch to Chair against dalmatian (M)"
    keys(talk, "M")
    assert (slide.caption.text, talk.player.composition.scene) == (own, scene)
    keys(talk, "M", "Left")
    assert slide.caption.text == true_caption(talk.document.step)
    assert session.models.current.path == bundled.model_path()


def test_composing_under_a_model_of_many_classes_leaves_the_pair_free(window, talk):
    other = talk.session.kept_models.keep(ModelSelection(residual_model(), "tiny"))
    go_to(talk, BOTH)
    keys(talk, "M")
    keys(talk, "E")
    wait_until(window.isActiveWindow)
    assert window.tabs.current.composition.inspection.network is other.model.network
    assert talk.session.models.current.classes is None


def test_a_step_runs_the_audit_demo_and_the_way_back_stays_in_sight(window, talk):
    requests = []
    window.tabs.tab("Audit").handle = requests.append
    keys(talk, "Return")
    assert not requests
    keys(talk, "End", "Left", "Return")
    wait_until(window.isActiveWindow)
    assert (requests, window.tabs.current_name) == ([AuditFolder(None)], "Audit")
    assert window.minimumSizeHint().width() <= 1260
    click(window.back_to_tour)
    wait_until(talk.presenter.isActiveWindow)
    assert talk.slide.action_button.isVisible()
    assert not window.back_to_tour.isVisible()


def test_another_model_weighs_the_steps_classes_in_their_colours(talk):
    model = tiny_model(["crib", "dalmatian, coach dog", "folding chair"])
    talk.session.kept_models.keep(ModelSelection(model, "many"))
    go_to(talk, BOTH)
    keys(talk, "M")
    assert talk.player.inspection.explained.why.classes == ("folding chair", "dalmatian, coach dog")


def test_a_long_name_of_a_model_keeps_the_end_that_tells_it_apart(talk):
    name = "Leopards against Motorbikes against airplanes (2)"
    talk.session.kept_models.keep(ModelSelection(replace(bundled.load_model("shapes")), name))
    go_to(talk, BOTH)
    start, end = talk.slide.model_button.text().split("…")
    assert start.startswith("Switch to Leopards")
    assert end.endswith("(2) (M)")
