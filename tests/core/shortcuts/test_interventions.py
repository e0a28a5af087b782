from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image, ImageFilter

from core import Region, Sample
from core.shortcuts.experiment import judge
from core.shortcuts.frames import Bands, find_frame
from core.shortcuts.intervention import Photo
from core.shortcuts.looks import find_looks, measures
from core.shortcuts.marks.descriptors import Describer, edges
from core.shortcuts.marks.mattes import lift
from core.shortcuts.marks.templates import Template
from tests.core.shortcuts.stamped import SIZE, scenery, stamp


def photos(change=lambda image: image, count=14, seed=0):
    rng, sample = np.random.default_rng(seed), Sample(Path("a.png"), "a.png", "a")
    return [Photo(sample, np.asarray(change(scenery(rng)))) for _ in range(count)]


def examples(sprites):
    """Each is boxed a little wrongly."""
    rng, found = np.random.default_rng(0), []
    for sprite in sprites:
        picture, (left, top) = scenery(rng), rng.integers(20, 80, 2)
        picture.paste(sprite, (left, top), sprite)
        box = np.add((left - 8, top - 8, left + 60, top + 34), np.tile(rng.integers(-2, 3, 2), 2))
        found.append((np.asarray(picture), Region(*box / (SIZE * 2))))
    return found


@pytest.mark.parametrize("opacity", [255, 128])
def test_a_mark_is_lifted_with_its_own_transparency(opacity):
    (matte,), truth = (
        lift(examples([stamp(opacity)] * 16), (68, 42)).sprites,
        np.asarray(stamp(opacity)),
    )
    assert int(matte[..., 3].sum()) == pytest.approx(int(truth[..., 3].sum()), 0.25)
    strokes = matte[matte[..., 3] > 0.7 * opacity]
    assert np.abs(np.median(strokes, axis=0) - (230, 20, 20, opacity)).max() < 30


def test_a_changing_mark_is_lifted_by_its_ink():
    lifted = lift(examples(stamp(text=str(137 + 53 * n)) for n in range(16)), (68, 42))
    assert len(lifted.sprites) == 8
    assert np.abs(lifted.ink - (230, 20, 20)).max() < 30
    assert all(0.1 < each[..., 3].mean() / 255 < 0.35 for each in lifted.sprites)


def test_a_margin_is_found_added_and_taken_away():
    def with_margins(image):
        return np.pad(np.asarray(image), ((0, 0), (12, 12), (0, 0)), constant_values=255)

    own, others, rng = photos(with_margins), photos(), np.random.default_rng(0)
    sides = [[Bands.of(each.rgb) for each in side] for side in (own, others)]
    ((_, margin, _),) = find_frame("a", *sides)
    assert (margin.name, margin.region(own[0]).mean()) == ("A white margin", 24 / 200)
    for photo in (own[0], others[0]):
        twins = margin.twins(photo, rng)
        shown = [margin.shown_by(Photo(photo.sample, x)) for x in (twins.twin, twins.control)]
        assert shown == [twins.added, not twins.added] == [photo is others[0], photo is own[0]]
    assert not list(find_frame("a", sides[0], sides[0]))


@pytest.mark.parametrize(
    ("name", "change"),
    [
        ("A blurred look", lambda image: image.filter(ImageFilter.GaussianBlur(2.5))),
        ("Grey or faded colours", lambda image: image.convert("L").convert("RGB")),
        ("A dark look", lambda image: image.point(lambda level: level - 50)),
        ("Low contrast", lambda image: image.point(lambda level: 64 + level // 2)),
        (
            "A yellow colour cast",
            lambda image: Image.blend(image, Image.new("RGB", SIZE, "yellow"), 0.1),
        ),
    ],
)
def test_a_look_is_named_and_can_be_given_to_another_picture(name, change):
    own, others = photos(change), photos(seed=1)
    sides = [[measures(each) for each in side] for side in (own, others)]
    found = {each.intervention.name: each.intervention for each in find_looks("a", *sides, False)}
    twins = found[name].twins(others[0], np.random.default_rng(0))
    assert twins.added
    assert found[name].shown_by(Photo(others[0].sample, twins.twin))
    assert find_looks("a", [measures(each) for each in photos(seed=2)], sides[1], False) == []


@given(st.integers(1, 99), st.integers(1, 40), st.booleans())
def test_a_picture_of_any_shape_can_be_searched(long, short, upright):
    rgb = np.random.default_rng(0).integers(
        0, 256, (long, short, 3) if upright else (short, long, 3), np.uint8
    )
    grid = Describer(np.eye(400, 8, dtype=np.float32)).vectors(edges(rgb))
    template, _ = Template.boxed(grid, Region(0.1, 0.1, 0.4, 0.9))
    assert np.isfinite([template.best(grid).score, *Bands.of(rgb).widths]).all()


def test_a_large_photo_is_the_same_from_the_cache(tmp_path):
    scenery(np.random.default_rng(0)).resize((1500, 900)).save(tmp_path / "a.jpg")
    first, second = (Photo.open(Sample(tmp_path / "a.jpg", "a.jpg", "a")) for _ in range(2))
    assert (second.size, second.rgb.shape, len(second.pixel_hash)) == (
        (1500, 900),
        (384, 640, 3),
        64,
    )
    assert np.array_equal(first.rgb, second.rgb)


@pytest.mark.parametrize(
    ("mean", "spread", "count", "distance", "verdict"),
    [
        (2, 1, 16, 10, "relied_on"),
        (0.3, 0.1, 16, 10, "not_relied_on"),
        (-3, 1, 16, 10, "not_relied_on"),
        (2, 9, 16, 10, "cannot_tell"),
        (0.95, 0.01, 16, 10, "cannot_tell"),
        (2, 1, 4, 10, "cannot_tell"),
        (2, 1, 16, 0, "cannot_tell"),
    ],
)
def test_a_verdict_needs_an_effect_that_is_clear_and_matters(
    mean, spread, count, distance, verdict
):
    effects = [mean - spread, mean + spread] * (count // 2)
    assert judge(effects, distance)[0] == verdict
    assert judge(effects, distance, doubt=0.2)[0] != "relied_on"
