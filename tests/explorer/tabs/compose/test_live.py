import threading
from dataclasses import replace

import numpy as np
import pytest

from core import scene as sc
from core.base import workers
from tests.drawn import small_model
from tests.explorer.driving import click, drag_along, wait_until
from tests.explorer.tabs.compose.steps import (
    assert_true_to_the_export,
    canvas,
    choose,
    drag,
    press,
    rest,
)

BELLY = (470, 330)


def test_it_opens_on_a_chair_and_a_dalmatian_that_pull_apart(open_composer, tmp_path):
    tab = open_composer(bundled=True)
    composition, bars = tab.composition, tab.account.bars
    assert assert_true_to_the_export(tab, tmp_path).rule == "sharp"
    assert (
        composition.inspection.explained.shares.of(1)
        > 0.5
        > -0.5
        > composition.inspection.explained.shares.of(2)
    )
    assert abs(composition.inspection.explained.shares.backdrop) < 0.02
    real = sc.removal_scores(composition.scene, composition.inspection.model_selection.model)
    lines = bars.rows.lines
    assert [line.without for line in lines] == pytest.approx([real.of(n) for n in (2, 1, 0)])
    assert [line.flips for line in lines] == [False, True, False]
    assert not bars.caution.isVisible()
    press(tab, "R", "S", "H")
    assert bars.caution.isVisible()


def test_the_object_never_waits_for_the_map(tab, tmp_path):
    gate, old_map = threading.Event(), canvas(tab).layer_map
    tab.session.jobs.interaction.run(gate.wait)
    try:
        drag_along(canvas(tab), [(0.73, 0.69), (0.5, 0.5)], release=False)
        assert np.array_equal(canvas(tab)._pixels, sc.render_scene(tab.composition.scene))
        assert canvas(tab).layer_map is old_map
        assert not workers._resumed.is_set()
    finally:
        gate.set()
    assert_true_to_the_export(tab, tmp_path)  # The button is still down.
    assert all(line.without is None for line in tab.account.bars.rows.lines)
    tab.window().tabs.switch_to("Explore")
    assert workers._resumed.is_set()


def test_quick_moves_are_drawn_once_and_without_waiting_for_a_map(tab, tmp_path):
    gate, drawn = threading.Event(), []
    tab.composition.inspection.moved.connect(lambda: drawn.append(tab.composition.scene))
    tab.session.jobs.interaction.run(gate.wait)
    try:
        path = [(0.73 - step / 50, 0.69) for step in range(12)]
        drag_along(canvas(tab), path, release=False)
        assert len(drawn) == 1
        wait_until(lambda: len(drawn) == 2)
        assert np.array_equal(canvas(tab)._pixels, sc.render_scene(tab.composition.scene))
    finally:
        gate.set()
    assert_true_to_the_export(tab, tmp_path)


def test_the_scale_is_steady_but_not_fitted_to_an_empty_scene(tab, answers):
    scale = tab.stage.scales["pixels"]
    drag(tab, BELLY, (200, 200))
    assert tab.stage.scales["pixels"] == scale
    answers.append("Discard")
    press(tab, "Ctrl+N")
    empty = tab.stage.scales["pixels"]
    choose(tab.shelf.drawings, "Armchair")
    rest(tab)
    fitted = tab.stage.scales["pixels"]
    choose(tab.shelf.drawings, "Mug")
    rest(tab)
    assert empty != fitted == tab.stage.scales["pixels"]


def test_the_pair_holds_through_a_drag_and_the_bias_has_a_bar(open_composer, tmp_path):
    tab = open_composer(small_model(classes=3, bias=True))
    composition = tab.composition
    pair, model = composition.inspection.explained.why.classes, tab.session.models.current.model
    natural = set()
    for kind in ("stripes", "dots", "noise"):
        for angle in (0, 45, 90):
            composition.drag(sc.Scene(backdrop=sc.Backdrop(kind, size=60, angle=angle)))
            rest(tab)
            assert composition.inspection.explained.why.classes == pair
            natural.add(model.explain(composition.inspection.explained.why.image).classes)
    assert natural != {pair}
    composition.end_drag()
    fresh = assert_true_to_the_export(tab, tmp_path)
    assert fresh.label in fresh.classes
    assert tab.account.bars.rows.lines[-1].share == fresh.bias != 0


def test_before_after_and_difference_follow_the_layer_and_the_rule(tab, tmp_path):
    first, comparison = tab.composition.inspection.explained.why, tab.comparison
    press(tab, "P")
    drag(tab, BELLY, (200, 200))
    press(tab, "R", "3")
    before = tab.session.models.current.model.explain(first.image, "decisive")
    after = assert_true_to_the_export(tab, tmp_path)
    old, change = comparison.before.layer_map.values, comparison.difference.layer_map.values
    np.testing.assert_allclose(old, before.contributions("c1").sum(axis=(0, 1)), atol=1e-6)
    np.testing.assert_allclose(old + change, canvas(tab).layer_map.values, atol=1e-6)
    assert change.sum() == pytest.approx(after.totals["c1"] - before.totals["c1"], abs=1e-4)
    assert tab.account.bars.rows.lines[-1].name == "Found elsewhere too"
    assert comparison.before._scale == comparison.difference._scale == canvas(tab)._scale
    press(tab, "P")
    assert not comparison.isVisible()
    assert not canvas(tab).title


@pytest.mark.parametrize("view", [{"rule": "measured"}, {"layer": "image"}, {"layer": "all"}])
def test_every_view_is_compared_until_another_scene_is_opened(tab, view):
    press(tab, "P", "S", "H")
    tab.composition.inspection.set_view(**view)
    rest(tab)
    assert tab.comparison.difference.layer_map.values.any()
    assert (tab.comparison.before.layer_map is None) == (view == {"layer": "image"})
    assert tab.account.bars.rows.words(0).startswith("Dalmatian: ")
    tab.composition.load(sc.Scene())
    assert not tab.comparison.isVisible()
    assert not tab.comparison.button.isChecked()


def test_nodes_can_be_clicked_and_follow_an_edit(tab):
    press(tab, "2", "I")
    drag(tab, BELLY)
    selection = tab.composition.selection
    assert selection.target.layer == "s2"
    assert tab.account.inspector.isVisible()
    press(tab, "V")
    drag(tab, BELLY, (300, 300))
    assert selection.details.explained.why is tab.composition.inspection.explained.why


def test_a_hidden_composer_follows_the_model_only_once_it_is_shown(tab, tmp_path):
    explained, models = tab.composition.inspection.explained, tab.session.models
    tab.window().tabs.switch_to("Explore")
    models.choose(replace(models.current, classes=explained.why.classes[::-1]))
    rest(tab)
    assert tab.composition.inspection.explained is explained
    tab.window().tabs.switch_to("Compose")
    assert assert_true_to_the_export(tab, tmp_path).score == pytest.approx(-explained.why.score)


def test_one_click_leads_to_the_shapes_and_one_back(tab):
    earlier = tab.session.models.current
    click(tab.shelf.page_switch.buttons["shapes"])
    click(tab.shelf.switch_model)
    rest(tab)
    assert tab.composition.inspection.explained.why.classes == ("L", "inverted L")
    assert (
        tab.composition.inspection.explained.shares.of(1)
        > 0.1
        > -0.1
        > tab.composition.inspection.explained.shares.of(2)
    )
    click(tab.shelf.switch_model)
    rest(tab)
    assert tab.composition.inspection.explained.request.model_selection == earlier
