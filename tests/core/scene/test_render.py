import tracemalloc
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

from core import scene as sc
from core.imaging.erasing import erase
from core.scene.geometry import object_at, to_canvas
from core.scene.layers import LayerStore, PixelCache
from core.scene.render import SceneRenderer
from tests.core.scene.helpers import SIZE, block, edit_history, ownership, ring, with_object

NOISY = sc.Scene(SIZE, sc.Backdrop("noise", size=3, contrast=1))


def changed(a, b):
    return (sc.render_scene(a) != sc.render_scene(b)).any(axis=2)


@given(st.integers(0, 10**6))
def test_the_cached_render_equals_a_fresh_one_after_any_edits(seed):
    renderer, history = SceneRenderer(), edit_history(seed, 25)
    frames = [renderer.render(scene) for scene in history]
    for scene, frame in zip(history, frames, strict=True):
        assert np.array_equal(frame, sc.render_scene(scene))


def test_threads_share_layers_safely():
    history = edit_history(3, 30)

    def frames(_):
        renderer = SceneRenderer()
        return np.array([renderer.render(scene) for scene in history])

    with ThreadPoolExecutor(3) as pool:
        results = list(pool.map(frames, range(3)))
    fresh = [sc.render_scene(scene) for scene in history]
    assert all(np.array_equal(result, fresh) for result in results)


def test_one_renderer_follows_a_change_of_size():
    renderer = SceneRenderer()
    renderer.render(NOISY)
    assert renderer.render(replace(NOISY, size=(7, 9))).shape == (9, 7, 3)


def test_an_object_lands_on_its_pixels_and_the_rest_is_flat():
    expected = np.full((120, 160, 3), 128)
    expected[55:65, 70:90] = (255, 0, 0)
    assert np.array_equal(sc.render_scene(with_object(block())), expected)


@pytest.mark.parametrize("scale", [0.5, 1, 2])
@pytest.mark.parametrize("angle", [0, 30, 90, 200])
@pytest.mark.parametrize("flipped", [False, True])
def test_the_render_agrees_with_the_geometry(scale, angle, flipped):
    scene = with_object(ring(), scale=scale)
    scene = sc.rotate_object(sc.flip_object(scene, 1) if flipped else scene, 1, angle)
    for column, row in [(7, 20), (20, 7), (29, 29)]:
        x, y = to_canvas(scene.find(1), (column + 0.5, row + 0.5))
        shown = sc.render_scene(scene)[int(y), int(x)].astype(int)
        assert np.abs(shown - ring().rgba[row, column, :3]).max() < 16
        assert object_at(scene, x, y).id == 1


@pytest.mark.parametrize("scale", [0.37, 1, 2.2])
def test_transparent_pixels_leave_no_dark_fringe(scale):
    white = ring().rgba.copy()
    white[..., :3] = 255
    scene = sc.Scene(SIZE, sc.Backdrop(colour=(255, 255, 255)))
    scene = sc.rotate_object(with_object(sc.Sprite(white), scale=scale, scene=scene), 1, 17)
    assert sc.render_scene(scene).min() >= 254


def test_shrinking_averages_fine_detail_instead_of_aliasing():
    lines = np.full((300, 300, 4), 255, np.uint8)
    lines[:, ::2, :3] = 0
    middle = sc.render_scene(with_object(sc.Sprite(lines), scale=0.27))[40:80, 60:100]
    assert np.abs(middle - 127.5).max() < 4


def test_fading_and_order():
    scene = with_object(block(colour=(0, 0, 255)), scene=with_object(block()))
    assert sc.render_scene(scene)[60, 80].tolist() == [0, 0, 255]
    assert sc.render_scene(sc.reorder_object(scene, 2, 0))[60, 80].tolist() == [255, 0, 0]
    assert sc.render_scene(sc.fade_object(scene, 2, 0.2))[60, 80].tolist() == [204, 0, 51]


def test_what_cannot_be_seen_changes_nothing():
    scene = with_object(block(), scene=NOISY)
    for gone in (
        sc.move_object(scene, 1, (-1e12, 50)),
        sc.scale_object(scene, 1, 0),
        sc.fade_object(scene, 1, 0),
        sc.hide_object(scene, 1),
    ):
        assert not changed(gone, NOISY).any()
        assert object_at(gone, 80, 60, reach=5) is None


@pytest.mark.parametrize("angle", [0, 33])
def test_an_object_100_times_the_canvas_draws_only_what_shows(angle):
    scene = sc.rotate_object(with_object(block(), scale=100 * 160 / 20), 1, angle)
    assert LayerStore().layer(scene.find(1), SIZE).patch.size == SIZE
    tracemalloc.start()
    pixels, owners = sc.render_scene(scene), ownership(scene)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert (pixels == (255, 0, 0)).all()
    assert (owners == 1).all()
    assert peak < 5e6


def test_a_hundred_objects():
    scene = sc.Scene()
    for n in range(100):
        scene = with_object(
            block(colour=(n, 0, 0)), (n % 10 * 60 + 40, n // 10 * 45 + 30), 1, scene
        )
    assert sc.render_scene(scene)[30::45, 40::60, 0][:10, :10].ravel().tolist() == [*range(100)]
    assert set(np.unique(ownership(scene))) == set(range(101))


@pytest.mark.parametrize("kind", ["stripes", "dots", "noise"])
def test_every_slider_of_a_pattern_works(kind):
    scene = sc.Scene(SIZE, sc.Backdrop(kind, size=10))

    def slid(**changes):
        return sc.set_backdrop(scene, replace(scene.backdrop, **changes))

    assert changed(scene, slid(size=14)).mean() > 0.2
    assert changed(scene, slid(angle=20)).mean() > 0.2
    assert sc.render_scene(slid(contrast=1)).std() > 1.5 * sc.render_scene(scene).std()
    assert (sc.render_scene(slid(contrast=0)) == 128).all()


def test_stripes_are_level_with_the_period_asked_for():
    pixels = sc.render_scene(sc.Scene(SIZE, sc.Backdrop("stripes", size=8, contrast=1)))
    assert (pixels == pixels[:, :1]).all()
    assert np.array_equal(pixels[8:], pixels[:-8])
    assert np.array_equal(pixels[4:], 255 - pixels[:-4])


def test_the_erasing_brush_is_the_audits_erasure():
    scene = sc.Scene(backdrop=sc.Backdrop("noise", size=9, contrast=1))
    y, x = np.mgrid[:480, :640]
    mask = np.hypot(x - x.clip(30, 300), y - 200) <= 60.5
    expected = erase(sc.render_scene(scene).astype(float), mask)

    erased = sc.render_scene(sc.add_stroke(scene, "erase", [(30, 200), (300, 200)], 60))

    assert np.abs(erased - expected).max() < 6
    assert np.abs(erased - expected)[mask].mean() < 1


@pytest.mark.parametrize("on", [None, 1])
@pytest.mark.parametrize("tool", ["erase", "paint"])
def test_a_stroke_is_local_and_the_same_stroke_restores_it(tool, on):
    scene = sc.rotate_object(with_object(ring(), scale=2, scene=NOISY), 1, 10)
    line = [(40, 58), (60, 62)]
    marked = sc.add_stroke(scene, tool, line, 6, on=on)
    touched = changed(scene, marked)
    assert touched[45:75, 25:75].sum() == touched.sum() > 50
    assert not changed(scene, sc.add_stroke(marked, "restore", line, 6, on=on)).any()


def test_paint_on_an_object_stays_within_it_and_moves_with_it():
    scene = sc.add_stroke(with_object(block()), "paint", [(0, 60), (80, 60)], 8, (0, 0, 255), 1)
    pixels = sc.render_scene(scene)
    assert pixels[60, [60, 75]].tolist() == [[128, 128, 128], [0, 0, 255]]
    moved = sc.render_scene(sc.move_object(scene, 1, (110, 60)))
    assert np.array_equal(moved, np.roll(pixels, 30, axis=1))


def test_erasing_the_canvas_spares_the_objects():
    scene = sc.add_stroke(with_object(block(), scene=NOISY), "erase", [(80, 60)], 200)
    pixels = sc.render_scene(scene)
    assert (pixels[55:65, 70:90] == (255, 0, 0)).all()
    assert pixels[:50].std() < sc.render_scene(NOISY).std() / 3


def test_the_cache_forgets_the_least_recently_used():
    cache, made = PixelCache(2_100_000), []
    for key in "abacab":
        cache.get(key, lambda key=key: made.append(key) or Image.new("1", (1000, 1000)))
    assert made == list("abcb")
