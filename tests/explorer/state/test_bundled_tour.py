"""What each caption says, held to the real model with room to spare."""

import re
from dataclasses import replace
from functools import cache

import numpy as np
import pytest

from core import scene as sc
from core import tour
from core.scene.geometry import corners
from explorer import bundled
from explorer.state.bundled_tour import bundled_tour

MARGIN = 0.3


def step_called(title):
    return next(step for step in bundled_tour().steps if step.title == title)


@cache
def explained(title):
    step = step_called(title)
    rule = None if step.rule == "measured" else step.rule
    return bundled.load_model(step.model).explain(sc.scene_picture(step.scene).image, rule)


@cache
def said(title):
    step = step_called(title)
    every = "".join(f"{{{name}}}" for name in tour.placeholders(step.scene))
    model = bundled.load_model(step.model)
    return tour.caption_values(replace(step, caption=every), model, explained(title))


def is_called(values, label, suffix=""):
    sign = 1 if label == "chair" else -1
    return values[f"verdict{suffix}"] == label and sign * values[f"score{suffix}"] > MARGIN


def test_no_number_is_typed_in_and_every_placeholder_is_filled():
    for step in bundled_tour().steps:
        assert not re.search(r"\d", step.caption)
        assert not re.search("[{}…]", tour.fill_caption(step.caption, said(step.title)))


def test_the_beach_turns_the_chair_and_the_blinds_the_dog():
    for title, truth, mistake in [
        ("Why did it say that?", "chair", "dalmatian"),
        ("Back to the beach", "chair", "dalmatian"),
        ("It works both ways", "dalmatian", "chair"),
    ]:
        assert [item.name for item in step_called(title).scene.objects] == [truth]
        assert is_called(said(title), mistake)
        assert is_called(said(title), truth, "_without_backdrop")
    for title in ("Why did it say that?", "It works both ways"):
        assert "to fool it" in step_called(title).caption


def test_erasing_the_beach_restores_the_same_chair():
    before, after = step_called("Back to the beach").scene, step_called("Blur the beach").scene
    assert replace(after, strokes=()) == before
    assert before.objects[0].sprite == step_called("A chair").scene.objects[0].sprite
    assert said("Back to the beach")["share:backdrop"] < -MARGIN
    assert is_called(said("Blur the beach"), "chair")


@pytest.mark.parametrize("title", ["How to read the colours", "Both at once"])
def test_red_is_the_chair_and_blue_the_dog(title):
    values = said(title)
    assert (values["red"], values["blue"]) == ("chair", "dalmatian")
    pulls = min(values["share:chair"], -values["share:dalmatian"])
    assert pulls > abs(values["score"]) + MARGIN
    assert explained(title).pixels.sum() == pytest.approx(values["score"], abs=1e-4)


def test_the_dog_would_hardly_be_missed_as_the_decisive_map_says():
    values, measured = said("What would be missed?"), said("Or simply try it")
    fall = values["score"] - values["score_without:dalmatian"]
    assert values["share:dalmatian"] == pytest.approx(fall, abs=0.1)
    assert said("Both at once")["share:dalmatian"] < fall - MARGIN
    assert measured["share:dalmatian"] < 0 < measured["share:chair"]


def test_the_two_corners_are_found_among_nine_shapes():
    values = said("A test with a known answer")
    assert bundled.load_model("shapes").network.kernel_count == 2
    assert min(values["share:L"], -values["share:inverted L"]) > MARGIN
    assert abs(values["share:the others"]) + abs(values["share:backdrop"]) < 0.05


def test_the_chair_keeps_its_total_down_the_layers():
    steps = [step for step in bundled_tour().steps if step.scene == step_called("A chair").scene]
    why, values = explained("A chair"), said("A chair")
    assert [step.layer for step in steps] == ["image", "s2", "c1", "s1", "pixels"]
    assert is_called(values, "chair")
    assert len(why.c2) == 1000
    for total in why.totals.values():
        assert total == pytest.approx(values["score"], abs=1e-4)
    assert abs(values["share:backdrop"]) < 0.005


def test_the_dalmatians_blue_lies_on_its_coat():
    assert is_called(said("A dalmatian"), "dalmatian")
    dog = step_called("A dalmatian").scene.objects[0]
    (_, top), _, (_, bottom), _ = corners(dog)
    neck = round((top + 0.35 * (bottom - top)) / step_called("A dalmatian").scene.size[1] * 256)
    blue = np.minimum(explained("A dalmatian").pixels, 0)
    assert blue[neck:].sum() / blue.sum() > 0.6


def test_stripes_outscore_every_chair_of_the_tour():
    others = [step.title for step in bundled_tour().steps if step.title != "No chair needed"]
    assert not step_called("No chair needed").scene.objects
    assert said("No chair needed")["score"] > max(said(each)["score"] for each in others) + 0.15


def test_the_stamp_turns_the_dog_and_holds_the_evidence_for_a_chair():
    values = said("A stamp will do")
    assert is_called(values, "chair")
    assert is_called(values, "dalmatian", "_without:stamp")
    assert values["share:stamp"] > values["score"]


def test_the_tour_leads_to_the_audit_and_can_be_saved(tmp_path):
    assert bundled_tour().steps[-2].action == "audit-demo"
    tour.save_tour(bundled_tour(), tmp_path / "copy")
    assert tour.load_tour(tmp_path / "copy") == bundled_tour()
