import numpy as np
import pytest

from core import scene as sc
from core.base.errors import UsageError
from core.imaging.pictures import picture_from_array
from core.scene.edits import extend_stroke
from core.scene.geometry import corners, object_at, to_sprite
from tests.core.scene.helpers import block, ring, with_object


def noise_picture(width, height):
    pixels = np.random.default_rng(0).integers(256, size=(height, width, 3), dtype=np.uint8)
    return picture_from_array(pixels, "photo.png")


def test_sprites_compare_by_content_and_edits_share_them():
    assert block() == block() != block(10, 20)
    scene = with_object(block())
    assert sc.move_object(scene, 1, (0, 0)).find(1).sprite is scene.find(1).sprite
    assert sc.move_object(scene, 1, (80, 60)) == scene


def test_names_stay_distinct():
    scene = sc.duplicate_object(sc.duplicate_object(with_object(block()), 1), 2)
    assert [item.name for item in scene.objects] == ["thing", "thing 2", "thing 3"]
    assert sc.rename_object(scene, 2, "thing 2") == scene
    assert sc.rename_object(scene, 1, " thing 3 ").find(1).name == "thing 4"


def test_corners_turn_clockwise():
    item = sc.rotate_object(with_object(block(), scale=2), 1, 90).find(1)
    assert corners(item) == ((90, 40), (90, 80), (70, 80), (70, 40))
    np.testing.assert_allclose(to_sprite(item, corners(item)[2]), (20, 10))


@pytest.mark.parametrize(("vertically", "axis"), [(False, 1), (True, 0)])
def test_flipping_mirrors_what_is_seen(vertically, axis):
    scene = sc.rotate_object(with_object(ring(40)), 1, 30)
    flipped = sc.render_scene(sc.flip_object(scene, 1, vertically)).astype(int)
    assert np.abs(flipped - np.flip(sc.render_scene(scene), axis)).max() <= 2


def test_the_pointer_looks_through_holes():
    scene = with_object(ring(), scene=with_object(block(6, 6)))
    assert object_at(scene, 80, 60, reach=20).id == 1
    assert object_at(scene, 93, 60).id == 2
    assert object_at(scene, 104, 60) is None
    assert object_at(scene, 104, 60, reach=6).id == 2


@pytest.mark.parametrize(
    "mistake",
    [
        lambda scene: sc.move_object(scene, 9, (0, 0)),
        lambda scene: sc.move_object(scene, 1, (float("nan"), 0)),
        lambda scene: extend_stroke(scene, [(0, 0)]),
        lambda scene: sc.add_stroke(scene, "paint", [], 3),
        lambda scene: sc.Backdrop("tartan"),
        lambda scene: sc.Backdrop("picture"),
        lambda scene: sc.Scene((0, 10)),
        lambda scene: sc.Sprite(np.zeros((4, 4, 3), np.uint8)),
        lambda scene: sc.cut_out(scene, [(1, 1), (5, 5)]),
        lambda scene: sc.sprite_from_picture(noise_picture(9, 9), np.zeros((9, 9), bool)),
    ],
)
def test_mistakes_are_usage_errors(mistake):
    with pytest.raises(UsageError):
        mistake(with_object(block()))


def test_a_lasso_keeps_its_inside_and_nothing_of_the_rest():
    scene = sc.scene_from_picture(noise_picture(60, 40))
    sprite = sc.cut_out(scene, [(0, 0), (40, 0), (0, 40)]).objects[-1].sprite
    assert sprite.rgba[..., 3].sum() / 255 == pytest.approx(800, rel=0.04)
    assert sprite.rgba[5, 5, 3] == 255
    assert not sprite.rgba[35, 35].any()


@pytest.mark.parametrize("box", [None, np.s_[30:71, 40:90], np.s_[:50, 151:], np.s_[:, :]])
def test_an_untouched_scene_is_its_picture(box):
    picture, mask = noise_picture(201, 140), np.zeros((140, 201), bool)
    if box:
        mask[box] = True
    scene = sc.scene_from_picture(picture, mask)
    assert len(scene.objects) == bool(box)
    assert np.array_equal(sc.render_scene(scene), picture.rgba[..., :3])
    assert np.array_equal(sc.scene_picture(scene).image, picture.image)


def test_a_lifted_object_leaves_only_background_behind():
    pixels = np.full((150, 200, 3), (0, 90, 0), np.uint8)
    pixels[40:100, 60:120] = 255
    scene = sc.scene_from_picture(picture_from_array(pixels, "p"), pixels[..., 0] > 0)
    assert (sc.render_scene(sc.delete_object(scene, 1)) == (0, 90, 0)).all()


@pytest.mark.parametrize(("size", "canvas"), [((2000, 500), (1024, 256)), ((8, 16), (64, 128))])
def test_large_and_tiny_pictures_keep_their_proportions(size, canvas):
    assert sc.scene_from_picture(noise_picture(*size)).size == canvas


def test_cutting_an_object_leaves_the_rest_and_its_paint_in_place():
    scene = sc.rotate_object(sc.flip_object(with_object(block(60, 40)), 1), 1, 90)
    scene = sc.add_stroke(scene, "paint", [(90, 75)], 3, (0, 0, 255), on=1)
    cut = sc.cut_out(scene, [(80, 60), (120, 60), (120, 110), (80, 110)], on=1)
    before, after = sc.render_scene(scene).astype(int), sc.render_scene(cut)
    assert np.abs(after - before)[65:86, 85:96].max() <= 2
    assert after[75, 90].tolist() == [0, 0, 255]
    assert (after[:55] == 128).all()


@pytest.mark.parametrize("on", [1, None])
def test_a_cut_that_keeps_nothing_is_refused(on):
    with pytest.raises(UsageError, match="nothing"):
        sc.cut_out(with_object(block()), [(-9, -9), (-2, -9), (-2, -2)], on)
