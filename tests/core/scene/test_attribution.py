import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.ndimage import distance_transform_edt

from core import scene as sc
from core.base.errors import Cancelled
from core.imaging.pictures import network_input, open_picture
from core.scene.attribution import parts, rounded_shares
from core.scene.layers import RIM
from core.scene.values import MID_GREY
from explorer.bundled import load_model, resource_path
from tests.core.scene.helpers import block, edit_history, ownership, with_object


def drawing(name):
    return sc.sprite_from_picture(open_picture(resource_path(f"cutouts/{name}.png")))


@pytest.fixture(scope="module")
def pair():
    scene = sc.add_object(sc.Scene(), drawing("chair"), "chair", (170, 240), 0.55)
    return sc.add_object(scene, drawing("dalmatian"), "dog", (460, 250), 0.55)


def image_of(scene):
    return network_input(sc.render_scene(scene))


@given(st.lists(st.tuples(*[st.integers(40, 216)] * 2, *[st.integers(1, 40)] * 2), max_size=6))
def test_the_topmost_object_owns_a_pixel_and_else_the_nearest(boxes):
    scene = sc.Scene((256, 256))
    expected, nearest = np.zeros((256, 256), int), np.full((256, 256), float(RIM))
    for number, (x, y, half_width, half_height) in enumerate(boxes, start=1):
        scene = with_object(block(2 * half_width, 2 * half_height), (x, y), scene=scene)
        outside = np.ones((256, 256), bool)
        outside[y - half_height : y + half_height, x - half_width : x + half_width] = False
        distance = distance_transform_edt(outside)
        expected[distance <= nearest] = number
        nearest = np.minimum(nearest, distance)
    assert np.array_equal(ownership(scene), expected)


@pytest.mark.parametrize("size", [64, 256])
def test_ownership_is_stretched_as_the_picture_is(size):
    scene = with_object(block(320, 120), (320, 240), scene=sc.Scene())
    rows, columns = np.nonzero(ownership(scene, size))
    assert (rows.min(), columns.max()) == (size * 3 // 8 - RIM, size * 3 // 4 - 1 + RIM)


def test_an_object_just_off_the_canvas_owns_nothing():
    assert not ownership(with_object(block(), (-11, 60))).any()


def test_paint_on_the_canvas_is_a_part_of_its_own():
    scene = sc.add_stroke(with_object(block()), "paint", [(20, 20)], 5)
    assert ownership(scene)[43, 32] == sc.PAINT
    assert sc.shares(scene, np.ones((256, 256))).paint > 300
    assert sc.without(scene, sc.PAINT) == with_object(block())
    assert sc.shares(with_object(block()), np.ones((256, 256))).paint is None


@given(st.integers(0, 10**6))
def test_shares_add_up_after_any_edits(seed):
    pixels = np.random.default_rng(seed).normal(size=(256, 256))
    for scene in edit_history(seed, 12)[::3]:
        found, owners = sc.shares(scene, pixels), ownership(scene)
        assert found.total == pytest.approx(pixels.sum())
        for part in parts(scene):
            assert found.of(part) == pytest.approx(pixels[owners == part].sum())


@pytest.mark.parametrize("colour", [MID_GREY, (255, 255, 255), (20, 60, 90)])
def test_sharp_gives_a_plain_backdrop_nothing(pair, colour):
    scene = sc.set_backdrop(sc.rotate_object(pair, 2, 12), sc.Backdrop(colour=colour))
    scene = sc.add_stroke(scene, "paint", [(30, 30), (600, 40)], 4, (200, 0, 0))
    why = load_model().explain(image_of(scene), rule="sharp")
    found = sc.shares(scene, why.pixels)
    assert abs(found.backdrop) < 0.02
    assert found.objects[1] > 0 > found.objects[2]
    assert found.total == pytest.approx(why.score - why.bias, abs=1e-4)


def test_removal_scores_are_real_scores(pair):
    model, dotted = load_model(), sc.set_backdrop(pair, sc.Backdrop("dots"))
    classes = model.task().classes[::-1]
    found = sc.removal_scores(dotted, model, classes=classes)
    alone = image_of(sc.delete_object(dotted, 2))
    assert found.objects[2] == pytest.approx(-model.score(alone), abs=1e-5)
    assert found.backdrop == pytest.approx(-model.score(image_of(pair)), abs=1e-5)


def test_removal_can_be_cancelled(pair):
    def cancel(progress):
        if (progress.done, progress.total) == (1, 3):
            raise Cancelled

    with pytest.raises(Cancelled):
        sc.removal_scores(pair, load_model(), progress=cancel)


@given(st.lists(st.floats(-3, 3), min_size=1, max_size=30))
def test_rounded_shares_add_up_and_stay_within_a_hundredth(values):
    exact = sc.PartValues(dict(enumerate(values, start=1)), backdrop=0.0)
    rounded = rounded_shares(exact, exact.total, 0.0)
    assert rounded.total == pytest.approx(round(exact.total, 2), abs=1e-9)
    assert list(rounded.objects.values()) == pytest.approx(values, abs=0.010001)
    assert rounded.backdrop == 0
