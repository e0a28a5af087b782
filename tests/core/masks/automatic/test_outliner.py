import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from core.base.errors import FileError
from core.data.reviews import Click
from core.imaging.outline import Outline
from core.imaging.pictures import picture_from_array
from core.masks.automatic import patches, segmentation
from core.masks.automatic.outliner import Outliner
from core.masks.automatic.transformer import VisionTransformer
from tests.core.masks.automatic.scenes import (
    RED,
    YELLOW,
    disc,
    on_grass,
    overlap,
    photo,
    write_model,
)

LEFT, RIGHT = disc(0.3, 0.5, 0.2), disc(0.72, 0.5, 0.2)
PLACES = st.floats(0.03, 0.97)


def test_attention_on_a_part_spreads_to_the_whole_object_and_snaps_to_its_edge():
    truth, rng = disc(0.4, 0.55, 0.3), np.random.default_rng(0)
    on_object = truth.reshape(15, 8, 20, 8).mean(axis=(1, 3)).ravel() > 0.3
    tokens = np.eye(64)[on_object * 1] + rng.normal(0, 0.05, (300, 64))
    attention = np.where(on_object & (rng.random(300) < 0.7), 1, 0.02) * np.ones((6, 1))
    attention[:, 19] = 3  # A stray patch in a corner.
    grid = patches.from_attention(tokens, attention, (15, 20))
    pixels = segmentation.segment(on_grass((truth, RED)), grid)
    assert (
        overlap(pixels, truth) > 0.95 > overlap(np.kron(grid.odds > 0, np.ones((8, 8))) > 0, truth)
    )
    assert segmentation.has_clear_object(grid, pixels)
    even = patches.from_attention(tokens, rng.uniform(0.5, 1, (6, 300)), (15, 20))
    assert not segmentation.has_clear_object(even, pixels)
    assert segmentation.certainty(even, pixels) < segmentation.certainty(grid, pixels)


@pytest.mark.parametrize("truth", [disc(), disc(0.35, 0.6, 0.12)], ids=["large", "small"])
def test_an_object_is_found_with_no_model(truth):
    assert overlap(Outliner().outline(photo((truth, RED))).outline, truth) > 0.88


@pytest.mark.parametrize(
    "pixels", [on_grass(), np.zeros((1, 1), "u1"), np.zeros((2, 900, 4), "u1")]
)
def test_a_texture_or_a_blank_has_no_object(pixels):
    found = Outliner().outline(picture_from_array(pixels, "nothing"))
    assert (found.outline, found.certainty) == (None, 0)


def test_one_click_drops_a_whole_thing_or_picks_it():
    picture, outliner = photo((LEFT, RED), (RIGHT, YELLOW)), Outliner()
    assert overlap(outliner.outline(picture).outline, LEFT | RIGHT) > 0.8
    assert overlap(outliner.outline(picture, [Click(0.72, 0.5, False)]).outline, LEFT) > 0.8
    picked = outliner.outline(picture, [Click(0.72, 0.5)], only_clicked=True)
    assert overlap(picked.outline, RIGHT) > 0.8


@settings(max_examples=6)
@given(PLACES, PLACES, st.booleans())
def test_a_click_is_always_obeyed(x, y, on_object):
    click = Click(x, y, on_object)
    pixels = Outliner().outline(photo((disc(), RED)), [click]).outline
    assert bool(pixels and pixels.rasterise(800, 600)[click.cell((600, 800))]) is on_object


def test_a_box_is_refined_to_what_it_holds_and_one_off_the_picture_stays():
    picture, beyond = photo((LEFT, RED), (RIGHT, YELLOW)), (1.1, 0.1, 1.3, 0.4)
    outline = Outliner().refine_boxes(picture, [(0.88, 0.72, 0.56, 0.28), beyond])
    assert overlap(outline, RIGHT) > 0.88
    assert outline.polygons[-1] == Outline.box(*beyond).polygons[0]


def test_the_model_runs_once_for_each_content_and_weights(tmp_path, monkeypatch):
    monkeypatch.setenv("HMAX_EXPLORER_HOME", str(tmp_path))
    runs, run = [], VisionTransformer.run
    monkeypatch.setattr(VisionTransformer, "run", lambda *given: runs.append(1) or run(*given))
    write_model(tmp_path / "model")
    first = Outliner.load(tmp_path / "model").outline(photo((LEFT, RED)))
    assert Outliner.load(tmp_path / "model").outline(photo((LEFT, RED))) == first
    assert len(runs) == 1
    Outliner.load(tmp_path / "model").outline(photo((RIGHT, RED)))
    write_model(tmp_path / "model", seed=1)
    Outliner.load(tmp_path / "model").outline(photo((LEFT, RED)))
    assert len(runs) == 3


def test_a_folder_with_another_model_or_damaged_weights_is_refused_at_once(tmp_path):
    write_model(tmp_path)
    (tmp_path / "model.safetensors").write_bytes(b"cut off")
    with pytest.raises(FileError, match="is damaged"):
        Outliner.load(tmp_path)
    (tmp_path / "config.json").write_text('{"model_type": "resnet"}', "utf-8")
    with pytest.raises(FileError, match="not a model that can outline"):
        Outliner.load(tmp_path)
