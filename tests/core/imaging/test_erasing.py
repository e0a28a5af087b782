import numpy as np
import pytest
from scipy.ndimage import gaussian_filter

from core.base.errors import UsageError
from core.imaging.erasing import erase


@pytest.mark.parametrize("shape", [(256, 256), (120, 400), (90, 64, 3), (1, 5)])
def test_erase_follows_its_definition_at_any_size(shape):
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
