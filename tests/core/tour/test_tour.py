import zipfile
from dataclasses import replace
from pathlib import Path

import pytest

from core import scene as sc
from core import tour
from core.base.errors import SceneError, UsageError
from core.scene.files import is_scene_file
from explorer.bundled import load_model
from tests.core.scene.helpers import sample_scene, sample_tour

SAMPLES = Path(__file__).parents[2] / "samples"


def test_version_1_opens():
    assert tour.load_tour(SAMPLES / "tour-v1.hmaxtour") == sample_tour()


def test_a_tour_comes_back_the_same_and_stores_each_picture_once(tmp_path):
    long, path = replace(sample_tour(), steps=sample_tour().steps * 10), tmp_path / "talk"
    tour.save_tour(long, path)
    assert tour.load_tour(path) == long
    assert not is_scene_file(path)
    with zipfile.ZipFile(path) as archive:
        assert sum(name.endswith(".png") for name in archive.namelist()) == 2


def test_other_and_newer_files_are_refused(tmp_path):
    with pytest.raises(SceneError, match="not an HMAX Explorer tour"):
        tour.load_tour(SAMPLES / "scene-v1.hmaxscene")
    with zipfile.ZipFile(tmp_path / "new", "w") as archive:
        archive.writestr("tour.json", '{"version": 2}')
    with pytest.raises(SceneError, match="newer"):
        tour.load_tour(tmp_path / "new")


@pytest.mark.parametrize("wrong", [{"rule": 1}, {"layer": None}, {"classes": ("a",)}, {"model": 1}])
def test_a_step_that_cannot_be_shown_is_refused(wrong):
    with pytest.raises(UsageError):
        tour.TourStep("", "", sc.Scene(), **wrong)


def test_every_placeholder_gets_the_models_real_value():
    model, scene = load_model(), sample_scene()
    names = tour.placeholders(scene)
    why = model.explain(sc.scene_picture(scene).image, rule="sharp")
    removed = sc.removal_scores(scene, model)

    values = tour.caption_values(
        tour.TourStep("", "".join(f"{{{n}}}" for n in names), scene), model
    )

    assert list(values) == names
    assert (values["verdict"], values["red"], values["blue"]) == (why.label, *why.classes)
    assert values["score"] == pytest.approx(why.score, abs=1e-5)
    assert values["share:ring"] == pytest.approx(sc.shares(scene, why.pixels).objects[1], abs=1e-5)
    assert values["score_without:ring"] == pytest.approx(removed.objects[1], abs=1e-5)
    assert values["score_without_backdrop"] == pytest.approx(removed.backdrop, abs=1e-5)
    assert values["verdict_without_backdrop"] == why.classes[removed.backdrop < 0]


def test_an_object_that_left_the_scene_has_no_value():
    step = tour.TourStep("", "It gave {share:ring}", sc.delete_object(sample_scene(), 1))
    assert tour.fill_caption(step.caption, tour.caption_values(step, load_model())) == "It gave …"


@pytest.mark.parametrize(
    ("caption", "filled"),
    [
        ("{score} {share:a b} {share:c}", "−0.70 +0.26 0.00"),
        ("{probability} sure", "over 99% sure"),
        ("{verdict}", "{score} \\1"),
        ("{x} {} { {0.__class__} {score:.9f} }", "{x} {} { {0.__class__} {score:.9f} }"),
    ],
)
def test_filling_touches_only_placeholders(caption, filled):
    values = {"score": -0.7, "share:a b": 0.256, "share:c": -0.001, "probability": 0.999}
    assert tour.fill_caption(caption, values | {"verdict": "{score} \\1"}) == filled
