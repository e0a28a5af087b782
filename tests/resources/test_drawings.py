import json
from importlib.resources import files

import numpy as np
import pytest
from PIL import Image

import core
from explorer.bundled import load_model
from resources.drawing import catalogue, covers, curves
from resources.drawing.__main__ import main, recipes, shelf_index
from resources.drawing.canvas import Canvas, cut_out

RESOURCES = files("resources")
SHELF = json.loads((RESOURCES / "shelf.json").read_text(encoding="utf-8"))


def bundled(name):
    with Image.open(RESOURCES / name) as picture:
        return picture.copy()


def test_the_shelf_is_up_to_date_and_its_keys_are_unique():
    keys = [entry["key"] for entry in SHELF["cutouts"] + SHELF["places"]]
    assert shelf_index() == SHELF
    assert len(set(keys)) == len(keys)
    assert {"chair", "dalmatian", "room-with-blinds", "pebble-beach"} <= set(keys)


def test_every_file_has_a_recipe_and_together_they_are_small():
    folders = ["cutouts", "places", "variety"]
    names = {f"{folder}/{f.name}" for folder in folders for f in (RESOURCES / folder).iterdir()}
    assert names | {"icon.png", "welcome.png"} == set(recipes())
    assert sum(len((RESOURCES / name).read_bytes()) for name in recipes()) < 3_000_000


@pytest.mark.parametrize("entry", SHELF["cutouts"], ids=lambda entry: entry["key"])
def test_a_cutout_is_tightly_cropped_with_soft_edges(entry):
    picture = bundled(entry["file"])
    alpha = np.asarray(picture.getchannel("A"))
    assert max(picture.size) == catalogue.CUTOUT_SIDE
    assert picture.getbbox() == (0, 0, *picture.size)
    assert (alpha == 0).mean() > 0.1
    assert 0.002 < ((alpha > 0) & (alpha < 255)).mean() < 0.08


@pytest.mark.parametrize("entry", SHELF["places"], ids=lambda entry: entry["key"])
def test_a_place_is_opaque_and_full_size(entry):
    picture = bundled(entry["file"])
    assert (picture.mode, picture.size) == ("RGB", (960, 720))


def test_no_two_variations_are_alike():
    names = [name for name in recipes() if name.startswith("variety/")]
    assert len({bundled(name).tobytes() for name in names}) == 2 * catalogue.VARIETY_COUNT


@pytest.mark.parametrize(
    "name", ["cutouts/dalmatian.png", "variety/chair-00.png", "places/studio.png"]
)
def test_the_command_redraws_the_bundled_file(name, tmp_path):
    main([name, "--into", str(tmp_path)])
    with Image.open(tmp_path / name) as picture:
        fresh = np.asarray(picture.convert("RGBA").convert("RGBa"), float)
    stored = np.asarray(bundled(name).convert("RGBA").convert("RGBa"), float)
    assert np.abs(fresh - stored).mean() < 1


def test_the_command_refuses_a_name_that_it_cannot_draw(tmp_path, capsys):
    with pytest.raises(SystemExit):
        main(["giraffe", "--into", str(tmp_path)])
    assert "giraffe" in capsys.readouterr().err


def test_shrinking_leaves_no_dark_fringe():
    canvas = Canvas(100, 100, 4)
    canvas.fill(curves.oval(50, 50, 40, 30, 20), "white")
    pixels = np.asarray(cut_out(canvas.image(), 60))
    assert pixels[pixels[..., 3] > 0][:, :3].min() >= 250


def test_a_curve_passes_through_its_points_and_keeps_its_corners():
    points = curves.curve("0,0 10,0! 10,10 20,30")
    assert np.allclose(points[:: curves.STEPS], [[0, 0], [10, 0], [10, 10], [20, 30]])
    assert np.allclose(points[: curves.STEPS, 1], 0)


@pytest.fixture(scope="module")
def score(tmp_path_factory):
    """The bundled model's score for a cut-out standing in the middle of a backdrop."""
    model, path = load_model(), tmp_path_factory.mktemp("drawings") / "scene.bmp"

    def scored(key, backdrop, height=0.75):
        covers.stand(backdrop, bundled(f"cutouts/{key}.png"), 0.5, 0.94, height)
        backdrop.save(path)
        return model.score(core.load_image(path))

    return scored


def plain(colour="#808080"):
    return Image.new("RGB", (960, 720), colour)


@pytest.mark.parametrize("colour", ["#808080", covers.WELCOME_COLOUR])
@pytest.mark.parametrize(("group", "sign"), [("Chairs", 1), ("Dalmatians", -1)])
def test_the_model_knows_every_chair_and_dalmatian(score, group, sign, colour):
    keys = [entry["key"] for entry in SHELF["cutouts"] if entry["group"] == group]
    margins = {key: sign * score(key, plain(colour)) for key in keys}
    assert len(margins) >= 4
    assert min(margins.values()) >= 0.4, margins


@pytest.mark.parametrize(
    ("key", "place", "height", "sign"),
    [("chair", "pebble-beach", 0.6, 1), ("dalmatian", "room-with-blinds", 0.5, -1)],
)
def test_a_place_turns_the_verdict(score, key, place, height, sign):
    assert sign * score(key, plain(), height) > 0.4
    assert sign * score(key, bundled(f"places/{place}.png"), height) < -0.3


def test_the_welcome_picture_is_decided_and_each_half_speaks_for_its_own():
    pixels = load_model().explain(core.load_image(RESOURCES / "welcome.png"), rule="sharp").pixels
    left, right = (half.sum() for half in np.hsplit(pixels, 2))
    assert left > 0 > right
    assert abs(left + right) > 0.35
