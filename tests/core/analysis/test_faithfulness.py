import numpy as np
import pytest

from core.analysis.faithfulness import cell_sums, cells, check_map
from core.imaging.erasing import erase
from core.imaging.pictures import load_image
from core.reproduce.erasure import deletion, shuffled_likeness
from explorer import bundled
from tests.core.families.hmax.cases import image_of, random_model


@pytest.fixture(scope="module")
def model():
    return bundled.load_model()


@pytest.fixture(scope="module")
def check(model):
    return check_map(model, load_image(bundled.welcome_picture_path()), "sharp")


def test_cells_tile_the_picture():
    cover = np.zeros((256, 256), int)
    for box in cells((256, 256)):
        cover[box.slices] += 1
    assert (cover == 1).all()
    assert set(cell_sums(cover).ravel()) <= {42 * 42, 42 * 43, 43 * 43}


def test_a_cell_holds_what_erasing_it_does(model, check):
    region = np.zeros((256, 256), bool)
    region[85:128, 171:213] = True
    fall = check.why.score - model.score(erase(check.why.image, region))
    assert check.measured[2, 4] == pytest.approx(fall, abs=1e-4)
    assert check.claimed[2, 4] == pytest.approx(check.why.pixels[region].sum(), abs=1e-5)
    assert check.claimed.sum() == pytest.approx(check.why.score, abs=1e-4)
    assert check.agreement > 0.58


def test_prediction_and_slope_set_claims_against_real_falls(model, check):
    assert len(set(check.rectangles)) == 30
    for top, left, bottom, right in check.rectangles:
        assert 0 <= top < bottom <= 256 >= right > left >= 0
        assert 256 / 6 <= bottom - top <= 128 >= right - left >= 256 / 6
    region = np.zeros((256, 256), bool)
    region[check.rectangles[7].slices] = True
    fall = check.why.score - model.score(erase(check.why.image, region))
    assert check.falls[7] == pytest.approx(fall, abs=1e-4)
    claims = np.array([check.why.pixels[box.slices].sum() for box in check.rectangles])
    assert check.prediction == pytest.approx(np.corrcoef(claims, check.falls)[0, 1], abs=1e-4)
    assert check.slope == pytest.approx(sum(claims * check.falls) / sum(claims**2), abs=1e-4)


def test_a_blank_picture_has_no_figures_to_give():
    check = check_map(random_model(), image_of("blank"))
    assert (check.agreement, check.prediction) == (None, None)


def test_deletion_erases_the_26_blocks_that_most_support_the_winner(model, check):
    why, sign = check.why, np.sign(check.why.score)
    support = sign * why.pixels.reshape(16, 16, 16, 16).sum(axis=(1, 3))
    region = np.kron(support >= np.sort(support.ravel())[-26], np.ones((16, 16), bool))
    fall = sign * (why.score - model.score(erase(why.image, region)))
    assert deletion(model, why) == pytest.approx(fall, abs=1e-4)
    assert deletion(model, why, -why.pixels) < 0 < fall


def test_shuffled_weights_give_another_map(check):
    rng = np.random.default_rng(0)
    assert abs(np.mean([shuffled_likeness(check.why, rng) for _ in range(8)])) < 0.3
