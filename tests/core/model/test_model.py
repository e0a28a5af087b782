"""The bundled models at full size, on pictures whose right explanation is known."""

import numpy as np
import pytest
from PIL import Image

from core import shapes_found, train_shapes
from core.imaging.pictures import network_input
from explorer.bundled import load_model

RULES = pytest.mark.parametrize("rule", ["paper", "sharp"])


def side_by_side(model, caltech, rule, pairs):
    """The share of held-out pairs with both signs right. The two swap sides from pair to pair."""
    held = [entry for entry in model.task().split if entry.held_out]
    chairs, dogs = ([e.name for e in held if e.label == label] for label in model.task().classes)
    right = 0
    for number in range(pairs):
        names = chairs[number % len(chairs)], dogs[(number + number // len(dogs)) % len(dogs)]
        lefts = (0, 128) if (number + number // len(dogs)) % 2 else (128, 0)
        canvas = Image.new("L", (256, 256), 128)
        for name, left in zip(names, lefts, strict=True):
            with Image.open(caltech / name) as photo:
                canvas.paste(photo.convert("L").resize((128, 170), Image.LANCZOS), (left, 43))
        pixels = model.explain(network_input(np.asarray(canvas)), rule).pixels
        chair, dog = (pixels[:, left : left + 128].sum() for left in lefts)
        right += chair > 0 > dog
    return right / pairs


@pytest.mark.parametrize("grey", [0.0, 0.5, 1.0])
def test_a_blank_picture_is_no_evidence(grey):
    why = load_model().explain(np.full((256, 256), grey, np.float32))
    assert abs(why.score) < 0.01
    assert why.verdict.undecided


@RULES
def test_level_stripes_favour_neither_side_and_ignore_rounding(rule):
    stripes = np.tile(np.where(np.arange(256) % 32 < 16, 0.3, 0.7)[:, None], 256)
    noisy = stripes + np.random.default_rng(0).normal(0, 1e-7, stripes.shape)
    clean, other = (load_model().explain(x.astype("f4"), rule).pixels for x in (stripes, noisy))
    assert 0.4 <= np.abs(clean[:, :128]).sum() / np.abs(clean).sum() <= 0.6
    assert np.abs(clean - other).sum() < 0.01 * np.abs(clean).sum()


@RULES
def test_a_chair_beside_a_dalmatian_is_red_beside_blue(caltech, rule):
    assert side_by_side(load_model(), caltech, rule, pairs=30) >= 0.9


def test_the_l_is_reddest_and_the_inverted_l_bluest():
    assert shapes_found(load_model("shapes"), count=20) >= 19


def test_the_bundled_shapes_model_is_what_its_seed_makes():
    made, bundled = train_shapes(), load_model("shapes")
    assert made.network.kernels == pytest.approx(bundled.network.kernels, abs=1e-4)
    assert made.task().weights == pytest.approx(bundled.task().weights, rel=1e-2)


def test_the_default_model_never_saw_its_held_out_photos():
    model = load_model()
    held = [entry for entry in model.task().split if entry.held_out]
    assert [e.label for e in held] == ["chair"] * 30 + ["dalmatian"] * 30
    assert not any(model.trained_on(entry.content_hash) for entry in held)
