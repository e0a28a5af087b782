"""The compiled passes against the slow loops and against NumPy."""

from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from functools import cache

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal

from core import NetworkConfig, Node, load_image
from core.base.engine_choice import serving
from core.families.hmax import compiler, passes
from core.families.hmax.c2 import runner_up_dots
from core.families.hmax.compiled import job
from core.families.hmax.compiled.engine import Engine
from core.families.hmax.compiled.loader import engine_for
from core.families.hmax.compiled.machine import WITHOUT, Machine
from core.families.hmax.network import HmaxNetwork
from core.families.hmax.rules import RULES
from core.families.hmax.s2 import s2_patches
from explorer import bundled
from tests.core.families.hmax import slow
from tests.core.families.hmax.cases import image_of, random_model

TINY, MEDIUM = NetworkConfig(image_size=32), NetworkConfig(image_size=96)
ROUNDING = 2e-6


@pytest.fixture(autouse=True)
def compiled():
    with serving("compiled"):
        assert engine_for(TINY) is not None
        yield


@cache
def trained(config):
    """The bundled model's real kernels, on a smaller picture."""
    model = bundled.load_model()
    return replace(model, network=HmaxNetwork(config, model.network.kernels))


def picture(kind, size, seed=0):
    rng = np.random.default_rng(seed)
    if kind == "drawing":
        return load_image(bundled.welcome_picture_path(), size)
    if kind == "faint":
        return (128 + rng.integers(-1, 2, (size, size))).astype(np.float32) / 255
    if kind == "ramp":
        return np.add.outer(np.linspace(0, 0.3, size), np.linspace(0, 0.7, size)).astype("f4")
    return image_of(kind, size, seed)


def edited(image, edit):
    kind, top, left, side = edit
    region, result = np.s_[top : top + side, left : left + side], image.copy()
    result[region] = picture(kind, len(image), seed=side)[region]
    return result


KINDS = ("drawing", "noise", "stripes", "spot", "blank", "faint", "ramp")


def edits(size, most):
    corner = st.integers(0, size - 1)
    one = st.tuples(st.sampled_from(KINDS), corner, corner, st.integers(1, size // 2))
    return st.lists(one, min_size=1, max_size=most)


def assert_right_winners(run):
    """Against every S2 node in double precision: no tie is missed, and none is made up."""
    dots = run.network.kernel_rows.astype(float) @ s2_patches(run.c1, run.config).astype(float).T
    best = dots.max(axis=1, keepdims=True)
    assert_allclose(run.features, slow.response(run.config.s2_beta, best[:, 0]), rtol=4e-5)
    won = np.zeros(dots.shape, bool)
    won[run.winners.kernels, run.winners.leaders] = True
    assert won.sum() == len(run.winners.kernels)
    won, shortfall = won[:, run.winners.leader_of], best - dots - run.config.tie_tolerance
    assert won[shortfall < -ROUNDING].all()
    assert not won[shortfall > ROUNDING].any()


def assert_agrees_with_numpy(model, why):
    run = why.run
    assert engine_for(run.config).made(run)
    assert_right_winners(run)
    with serving("numpy"):
        plain = model.explain(run.image, why.rule)
        same_ties = passes.propagate(run, "c2", why.c2, why.rule)
    assert why.score == pytest.approx(plain.score, abs=1e-5)
    assert_allclose(engine_for(run.config).runner_up_dots(run), runner_up_dots(run), atol=ROUNDING)
    for name in ("contrast", "s1_dots", "c1_dots", "c1"):
        assert_allclose(getattr(run, name), getattr(plain.run, name), atol=2 * ROUNDING)
    for layer in ("c1", "s1", "pixels"):
        wanted = same_ties[layer]
        assert_allclose(why.contributions(layer), wanted, atol=3e-5 * np.abs(wanted).max())


def assert_identical(first, second):
    assert first.score == second.score
    for layer in ("c2", "s2", "c1", "s1", "pixels"):
        assert_array_equal(first.contributions(layer), second.contributions(layer))


@settings(max_examples=4)
@given(st.sampled_from(KINDS[:5]), edits(32, 3), st.sampled_from(RULES))
def test_after_any_edits_every_layer_is_that_of_the_slow_loops(start, changes, rule):
    model = random_model(config=TINY)
    why = model.explain(picture(start, 32), rule)
    for edit in changes:
        why = model.explain(edited(why.image, edit), rule, previous=why)
    loops = slow.forward(TINY, model.network.kernels, why.image)
    assert_allclose(why.run.c1, loops.whitened, atol=ROUNDING)
    weights, _ = model.task().difference(why.classes)
    assert why.score == pytest.approx(weights @ loops.c2, abs=1e-5)
    for layer, wanted in slow.backward(loops, weights, rule).items():
        wanted = wanted.sum(axis=0) if layer == "s2" else wanted
        assert_allclose(why.contributions(layer), wanted, atol=1e-3 * np.abs(wanted).max())


@pytest.mark.parametrize("rule", RULES)
@pytest.mark.parametrize("kind", KINDS)
def test_it_agrees_with_numpy(kind, rule):
    model = trained(MEDIUM)
    assert_agrees_with_numpy(model, model.explain(picture(kind, 96), rule))


def test_it_agrees_with_numpy_on_a_photo(caltech):
    model = bundled.load_model()
    why = model.explain(load_image(caltech / "dalmatian" / "image_0007.jpg"))
    assert_agrees_with_numpy(model, why)
    assert model.score(why.image) == why.score


@pytest.mark.parametrize(
    "change",
    [
        {"whiten": False},
        {"tie_tolerance": 0.0},
        {"tie_tolerance": 0.01},
        {"s1_beta": 20.0, "s2_beta": 0.01},
        {"s2_norm_floor": 100.0, "wavelengths": (3, 5, 9, 20), "gabor_aspect": 2.0},
        {"s1_size": 9, "c1_stride": 1},
        {"image_size": 50},
    ],
    ids=str,
)
def test_other_configurations_give_right_results(change):
    model = trained(replace(NetworkConfig(image_size=64), **change))
    why = model.explain(picture("drawing", model.network.config.image_size), "sharp")
    assert_right_winners(why.run)
    assert why.totals["pixels"] == pytest.approx(why.score, abs=1e-4)
    if job.fits(model.network.config):
        assert_agrees_with_numpy(model, why)
    else:
        assert engine_for(model.network.config) is None


@pytest.mark.parametrize("kernels", [1, 65, 2100])
def test_any_number_of_kernels(kernels):
    model = random_model(config=TINY, kernels=kernels)
    first = model.explain(picture("noise", 32))
    assert_agrees_with_numpy(model, model.explain(picture("spot", 32), previous=first))


def test_runners_up_are_found_for_an_older_run_and_for_many_kernels():
    model = random_model(config=MEDIUM, kernels=1100)
    older = model.explain(picture("drawing", 96))
    assert_agrees_with_numpy(model, model.explain(picture("spot", 96), "decisive", previous=older))
    assert_agrees_with_numpy(model, older)


def test_nothing_is_decisive_that_has_a_twin_far_away():
    model, tile = trained(NetworkConfig()), picture("drawing", 48)
    image = picture("blank", 256)
    image[40:88, 40:88] = tile
    alone = model.explain(image, "decisive")
    image[168:216, 168:216] = tile
    twins = model.explain(image, "decisive", previous=alone)
    assert np.abs(alone.pixels).sum() > 0.1
    assert not twins.pixels.any()
    assert twins.elsewhere == pytest.approx(twins.score, abs=1e-5)


def test_a_maximum_below_zero_is_found():
    kernels = -np.abs(random_model(config=TINY).network.kernels)
    run = HmaxNetwork(replace(TINY, whiten=False), kernels).run(picture("noise", 32))
    assert run.features.max() < slow.response(TINY.s2_beta, 0)
    assert_right_winners(run)


def test_very_many_ties_are_all_kept():
    run = trained(replace(MEDIUM, tie_tolerance=0.01)).network.run(picture("faint", 96))
    assert len(run.winners.kernels) > 100_000
    assert_right_winners(run)


@given(st.sampled_from(KINDS), edits(96, 6), st.sampled_from(RULES), st.randoms())
def test_reusing_any_earlier_explanation_changes_no_bit(start, changes, rule, random):
    model = trained(MEDIUM)
    history = [model.explain(picture(start, 96), rule)]
    for edit in changes:
        image = edited(history[-1].image, edit)
        history.append(model.explain(image, rule, previous=random.choice(history)))
    for why in history:
        assert_identical(why, model.explain(why.image, rule))
    assert_right_winners(history[-1].run)


def test_a_previous_explanation_by_another_model_or_by_numpy_does_no_harm():
    model, image = trained(MEDIUM), picture("drawing", 96)
    wanted = model.explain(image)
    for other in (random_model(config=MEDIUM), trained(replace(MEDIUM, gabor_aspect=1.0))):
        assert_identical(model.explain(image, previous=other.explain(image)), wanted)
    with serving("numpy"):
        plain = model.explain(image)
    assert_identical(model.explain(image, previous=plain), wanted)


def test_equal_patches_give_equal_dots_wherever_they_lie():
    tile = np.random.default_rng(0).random((8, 8), np.float32)
    run = trained(NetworkConfig()).network.run(np.tile(tile, (32, 32)))
    leaders = run.winners.leader_of.reshape(run.config.place_shape)[:, 5:-5, 5:-5]
    assert len(np.unique(leaders)) == run.config.scales


@pytest.mark.parametrize("layer", ["c2", "s2", "c1", "s1", "pixels"])
def test_one_node_alone_goes_down_as_in_numpy(layer):
    why = trained(MEDIUM).explain(picture("drawing", 96), "sharp")
    amounts = why.contributions("s2", 3)[None] if layer == "s2" else why.contributions(layer)
    index = np.unravel_index(np.abs(amounts).argmax(), amounts.shape)
    node = Node(layer, (3, *index[1:]) if layer == "s2" else index)
    with serving("numpy"):
        wanted = why.only(node).pixels
    assert wanted.any()
    assert_allclose(why.only(node).pixels, wanted, atol=1e-5 * np.abs(wanted).max())


def test_calls_from_several_threads_at_once_give_the_right_results():
    model = trained(MEDIUM)
    wanted = [model.explain(picture(kind, 96)) for kind in KINDS]

    def go_round(first):
        why = None
        for step in range(first, first + 20):
            why = model.explain(wanted[step % len(KINDS)].image, previous=why)
            assert_identical(why, wanted[step % len(KINDS)])

    with ThreadPoolExecutor(3) as pool:
        list(pool.map(go_round, range(3)))


@pytest.mark.parametrize("unused", ["avx512vnni", "avx512,avx10", "avx512,avx10,avxvnni"])
def test_the_code_for_plainer_processors_is_right_too(unused, monkeypatch):
    usual = Machine.here()
    monkeypatch.setenv(WITHOUT, unused)
    machine = Machine.here()
    if machine.processor == usual.processor:
        pytest.skip("this processor has no such feature to go without")
    assert machine.key != usual.key
    engine = Engine(machine, machine.compile())
    compiler.check(engine)
    assert_right_winners(engine.forward(trained(MEDIUM).network, picture("drawing", 96)))


def test_memory_is_never_reused_while_any_view_of_it_lives():
    model = trained(MEDIUM)
    why = model.explain(picture("drawing", 96))
    views = [
        why.pixels[3:],
        why.contributions("s1")[1].T,
        why.run.c1[0],
        memoryview(why.run.s1_dots),
    ]
    copies = [np.array(view) for view in views]
    del why
    for kind in KINDS:
        model.explain(picture(kind, 96))
    for view, copy in zip(views, copies, strict=True):
        assert_array_equal(view, copy)
