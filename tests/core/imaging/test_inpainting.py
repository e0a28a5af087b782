import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.ndimage import gaussian_filter

from core.imaging.inpainting import fill_in


@pytest.mark.parametrize("sigmas", [(1, 8), (8, 1)])
def test_streaks_keep_their_direction_and_strength(sigmas):
    noise = gaussian_filter(np.random.default_rng(0).normal(size=(256, 256)), sigmas)
    image = (0.5 + 0.15 * noise / noise.std()).astype(np.float32)
    hole = np.hypot(*np.ogrid[-128:128, -128:128]) < 95

    middle = fill_in(image, hole)[70:186, 70:186]

    across = int(np.argmin(sigmas))
    assert np.diff(middle, axis=across).std() > 3 * np.diff(middle, axis=1 - across).std()
    assert middle.std() > 0.1


def test_the_fill_continues_a_horizon():
    image = np.zeros((200, 300, 3))
    image[:100], image[100:] = (0.2, 0.4, 0.9), (0.1, 0.6, 0.1)
    hole = np.zeros((200, 300), bool)
    hole[40:160, 100:200] = True
    assert np.abs(fill_in(image, hole) - image).mean(axis=2)[hole].mean() < 0.02


@given(st.integers(1, 50), st.integers(1, 50), st.floats(0, 1), st.sampled_from([(), (3,)]))
def test_only_the_hole_changes_and_its_content_has_no_say(rows, columns, share, channels):
    rng = np.random.default_rng(0)
    image = rng.uniform(0.4, 0.6, (rows, columns, *channels))
    hole = gaussian_filter(rng.random((rows, columns)), 3) < 0.45 + share / 10
    spoilt = image.copy()
    spoilt[hole] = np.nan

    filled = fill_in(spoilt, hole)

    assert np.array_equal(filled[~hole], image[~hole])
    assert np.array_equal(filled, fill_in(image, hole))
    assert np.all((filled >= 0.4) & (filled <= 0.6))
