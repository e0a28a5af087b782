import numpy as np
import pytest
from scipy.ndimage import gaussian_filter

from core import picture_from_array
from core import scene as sc
from core.base.errors import UsageError
from core.imaging.erasing import erase
from core.imaging.inpainting import fill_in
from core.scene.attribution import without


@pytest.mark.parametrize("shape", [(256, 256), (120, 400), (90, 64, 3), (1, 5)])
def test_blur_out_follows_its_definition_at_any_size(shape):
    image = np.random.default_rng(0).random(shape).astype(np.float32)
    mask = np.zeros(shape[:2], bool)
    mask[: shape[0] // 3 + 1, shape[1] // 4 : shape[1] // 2] = True
    scale = np.array(shape[:2]) / 256
    blurred = gaussian_filter(image, 10 * scale, mode="mirror", axes=(0, 1))
    weight = gaussian_filter(mask.astype(float), 2 * scale, mode="mirror")
    weight = weight[..., None] if image.ndim == 3 else weight

    erased = erase(image, mask)

    assert erased.dtype == np.float32
    np.testing.assert_allclose(erased, (1 - weight) * image + weight * blurred, atol=1e-5)


def test_pixels_beyond_the_feather_are_untouched():
    image = np.random.default_rng(0).random((256, 256)).astype(np.float32)
    mask = np.zeros((256, 256), bool)
    mask[:40, :40] = True
    assert np.array_equal(erase(image, mask)[49:], image[49:])


def test_a_mask_of_another_size_is_refused():
    with pytest.raises(UsageError, match="does not fit"):
        erase(np.zeros((8, 8)), np.zeros((4, 4), bool))


def test_erasing_leaves_no_colour_behind_and_agrees_with_a_cut_out_in_a_scene():
    pixels = np.full((128, 128, 3), 90, np.uint8)
    pixels[40:60, 50:80] = 255, 0, 0
    mask = np.zeros((128, 128), bool)
    mask[38:62, 48:82] = True
    scene = sc.scene_from_picture(picture_from_array(pixels, "logo"))
    scene = sc.cut_out(scene, [(48, 38), (82, 38), (82, 62), (48, 62)])
    erased = fill_in(pixels / 255, mask) * 255
    np.testing.assert_allclose(erased, 90)
    np.testing.assert_allclose(sc.render_scene(without(scene, scene.objects[-1].id)), erased)
