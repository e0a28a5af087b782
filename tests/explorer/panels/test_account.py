from dataclasses import replace
from types import SimpleNamespace

import numpy as np
import pytest

import core
from core.base.text import percent, signed
from explorer import bundled
from explorer.panels.account.totals import _unplaced_line
from explorer.state.model_selection import ModelSelection
from tests.explorer.driving import click, press, settle


def with_task(window, **changes):
    model = bundled.load_model()
    changed = model.with_task(replace(model.task(), **changes))
    window.session.models.choose(ModelSelection(changed, "changed", bundled.model_path()))
    settle(window)
    return changed.explain(core.load_image(bundled.welcome_picture_path()))


def test_the_numbers_are_cores(window):
    why, tab = with_task(window), window.tabs.current
    assert not tab.totals.totals[0].isVisible()
    press(window, "Ctrl+I")
    assert (tab.verdict.word.text(), tab.verdict.score.text()) == (why.label, signed(why.score))
    assert percent(why.verdict.probability) in tab.verdict.sentence.text()
    shown = []
    for side, name, sign in (("for_red", "chair", 1), ("for_blue", "dalmatian", -1)):
        label, exact = getattr(tab.totals, side), why.c2[why.c2 * sign > 0].sum()
        shown.append(float(label.text().removesuffix(f" for {name}").replace("−", "-")))
        assert abs(shown[-1] - exact) < 0.01
        assert signed(exact, 4) in label.toolTip()
    assert signed(sum(shown)) == signed(why.score)
    totals = {made.text().split("\n")[1] for made in tab.totals.totals}
    assert totals == {signed(why.score)}
    assert not tab.totals.bias.isVisible()
    assert not tab.verdict.remark.isVisible()
    click(tab.totals.totals[2])
    assert tab.stage.layer_bar.layers.current == "c1"


def test_a_bias_is_a_line_of_its_own(window):
    why, totals = with_task(window, biases=np.array([0.15, -0.15])), window.tabs.current.totals
    press(window, "Ctrl+I")
    assert totals.bias.isVisible()
    assert "+0.30" in totals.bias.text()
    assert signed(why.score) in totals.bias.text()
    assert totals.totals[4].text().endswith(signed(why.score - 0.3))


@pytest.mark.parametrize(("probability", "undecided"), [(0.59, True), (0.61, False)])
def test_under_sixty_percent_is_undecided(window, probability, undecided):
    score = abs(window.session.explored.explained.why.score)
    with_task(window, temperature=score / np.log(probability / (1 - probability)))
    shown = window.tabs.current.verdict
    assert (shown.word.text(), shown.undecided.isVisible()) == ("chair", undecided)


@pytest.mark.parametrize("held_out", [False, True])
def test_it_says_when_the_model_was_trained_on_the_picture(window, held_out):
    digest = window.session.explored.explained.picture.content_hash
    with_task(window, split=(core.SplitEntry("a.png", "chair", digest, held_out),))
    assert ("trained on this picture" in window.tabs.current.verdict.remark.text()) != held_out


def test_the_winner_is_named_even_outside_the_pair(window):
    weights = bundled.load_model().task().weights
    classes, biases = ("chair", "dalmatian", "<i>x</i>"), np.array([0, 0, 9.0])
    with_task(window, classes=classes, weights=np.vstack([weights, weights[0]]), biases=biases)
    window.session.models.choose_classes(("dalmatian", "chair"))
    settle(window)
    verdict = window.tabs.current.verdict
    assert verdict.word.text() == "<i>x</i>"
    assert "dalmatian against chair" in verdict.remark.text()
    assert "rather than chair" in verdict.sentence.text()
    window.session.models.choose_classes(("<i>x</i>", "dalmatian"))
    settle(window)
    assert "rather than dalmatian" in verdict.sentence.text()


@pytest.mark.parametrize(("unplaced", "points_on"), [(0.5, False), (2.5, True)])
def test_a_map_that_holds_the_lesser_part_points_to_the_other(unplaced, points_on):
    line = _unplaced_line(SimpleNamespace(evidence=(3.0, -1.0), unplaced=unplaced))
    assert f"+{unplaced:.2f} comes from no one spot" in line
    assert ("What would be missed" in line) == points_on
