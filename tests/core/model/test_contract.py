"""What every family must do. A new one adds a small model of its own to `FAMILIES`."""

import itertools
import pickle
from functools import cache

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_array_equal
from PIL import Image

import core
from core import Box, Draws, Model, Node, UsageError
from core import scene as sc
from core.model.maps import layer_maps
from core.model.network import PIXELS
from tests.core.families.hmax.cases import random_model
from tests.core.families.onnx.graphs import residual_model
from tests.core.imaging.scenery import scenery
from tests.core.scene.helpers import block, with_object
from tests.tiny import tiny_model

_onnx_model = cache(residual_model)  # Its sessions take far longer to start than to run.

FAMILIES = {
    "hmax": lambda seed=0: random_model(seed, kernels=20, classes="abc", bias=seed % 2 == 0),
    "tiny": lambda seed=0: tiny_model("abc", seed),
    "tiny, cropped": lambda seed=0: tiny_model("abc", seed, crop=0.8),
    "onnx": lambda seed=0: _onnx_model(seed % 3),
}
seeds = st.integers(0, 2**16)


@pytest.fixture(params=FAMILIES, scope="module")
def make(request):
    return FAMILIES[request.param]


def picture(kind="scenery", seed=0):
    """Scenery has no ties; the other kinds are full of them."""
    pixels = np.array(scenery(seed, (60, 44)))
    if kind == "stripes":
        pixels[:] = np.where(np.arange(44) % 16 < 8, 80, 180)[:, None, None]
    if kind == "spot":
        pixels[14:], pixels[:, 25:] = 128, 128
    if kind == "blank":
        pixels[:] = 128
    return pixels


def explanation(make, data):
    model = make(data.draw(seeds))
    kind = data.draw(st.sampled_from(["scenery", "spot", "stripes", "blank"]))
    pair = data.draw(st.sampled_from([None, *itertools.permutations("abc", 2)]))
    rule = data.draw(st.sampled_from(list(model.network.rules)))
    return model.explain(picture(kind, data.draw(seeds)), rule, classes=pair)


def near(value, why):
    return pytest.approx(value, abs=1e-5 * np.abs(why.by_feature).sum())


def names(why):
    return [layer.name for layer in why.network.layers]


def strong_nodes(why, data):
    """A node of each layer, on a random path down along links that carry something."""
    rng = np.random.default_rng(data.draw(seeds))
    node = Node(names(why)[0], (rng.choice(np.flatnonzero(why.run.features)),))
    yield node
    while len(links := why.children(node)):
        node = links[rng.choice(np.flatnonzero(links.shares))].node
        yield node
    assert node.layer == PIXELS


def test_the_layers_run_from_the_features_to_the_pixels(make):
    network, why = make().network, make().explain(picture())
    assert network.layers[0].shape == (network.feature_count,)
    assert (names(why)[-1], why.pixels.shape) == (PIXELS, network.input.shape[:2])
    assert (why.image.shape, why.rule) == (network.input.shape, next(iter(network.rules)))
    for layer in network.map_layers:
        assert len(layer.axes) == len(layer.shape)
        assert layer.axes[-2:] == ("row", "column")
        assert (layer.grid.rows.count, layer.grid.columns.count) == layer.shape[-2:]
        assert why.contributions(layer.name).shape == layer.shape[layer.sparse :]
        assert why.run.responses(layer.name).shape == layer.shape
        assert all([layer.title, layer.hint, layer.response_hint, layer.node_hint])


@given(st.data())
def test_every_layer_totals_the_score_less_what_lies_on_no_pixel(make, data):
    why = explanation(make, data)
    traced = why.score - why.bias - why.elsewhere
    assert why.totals == near(dict.fromkeys(names(why), traced), why)
    assert sum(why.evidence) == near(traced, why)


@settings(max_examples=10)
@given(st.data())
def test_partial_contributions_meet_equations_1_to_3(make, data):
    why = explanation(make, data)
    for node in strong_nodes(why, data):
        children, parents = why.children(node), why.parents(node)
        response = why.run.responses(node.layer)[node.index]
        assert why.value(node) == pytest.approx(response, rel=1e-4, abs=1e-6)
        if node.layer != PIXELS:
            assert children.shares.sum() == pytest.approx(1, abs=1e-5)
            assert ((children.shares >= 0) & (children.shares <= 1 + 1e-6)).all()
            assert children.amounts.sum() == near(why.contribution(node), why)
        if node.layer != names(why)[0]:
            assert parents.amounts.sum() == near(why.contribution(node), why)
            back = {link.node: link.share for link in why.children(parents[0].node)}
            assert back[node] == pytest.approx(parents[0].share, abs=1e-5)


@settings(max_examples=10)
@given(st.data())
def test_one_node_alone_stays_in_its_field_and_adds_up(make, data):
    why = explanation(make, data)
    for node in strong_nodes(why, data):
        part, amount = why.only(node), why.contribution(node)
        outside = part.pixels.copy()
        outside[why.receptive_field(node).slices] = 0
        assert not outside.any()
        depth = names(why).index(node.layer)
        wanted = [0] * depth + [amount] * (len(part.totals) - depth)
        assert list(part.totals.values()) == near(wanted, why)
        pixel = Node(PIXELS, np.unravel_index(np.abs(part.pixels).argmax(), outside.shape))
        for each in {node, pixel} - {Node(names(why)[0], node.index)}:
            assert part.parents(each).amounts.sum() == near(part.contribution(each), why)


@settings(max_examples=6)
@given(st.data(), st.integers(-5, 10), st.integers(-5, 10))
def test_evidence_in_a_box_is_what_each_feature_puts_there(make, data, top, left):
    why = explanation(make, data)
    mask = np.zeros(why.pixels.shape, bool)
    mask[max(top, 0) : 15, max(left, 0) :] = True
    alone = [why.only(Node(names(why)[0], (k,))).pixels[mask].sum() for k in range(5)]
    assert why.evidence_in(Box(top, left, 15, 400))[:5] == near(alone, why)
    assert why.evidence_in(mask).sum() == near(why.pixels[mask].sum(), why)


def test_the_parts_of_any_split_add_up_to_the_whole(make):
    why = make().explain(picture())
    for layer in why.network.map_layers:
        (whole,) = layer_maps(why, layer.name)
        assert whole.values.sum() == near(why.score - why.bias, why)
        for axis in layer.split_axes:
            parts = sum(each.values for each in layer_maps(why, layer.name, axis))
            assert parts == near(whole.values, why)
            first = layer_maps(why, layer.name, axis, responses=True)[0]
            assert first.values.shape == whole.values.shape


def test_every_form_of_a_picture_gets_the_same_score(make, tmp_path):
    model, path = make(), tmp_path / "picture.png"
    Image.fromarray(picture()).save(path)
    floats, other = core.load_image(path, model.network.input), core.open_picture(path, 30)
    forms = [path, str(path), other, Image.fromarray(picture()), picture(), floats]
    assert {model.score(form) for form in forms} == {model.score(floats)}
    assert model.explain(path).score == pytest.approx(model.score(floats), abs=1e-5)
    with pytest.raises(UsageError, match="this network takes"):
        model.score(floats[1:])


def test_an_earlier_run_of_any_family_changes_no_result(make):
    model = make()
    afresh = model.explain(picture())
    for other in (model, *(each() for each in FAMILIES.values())):
        again = model.explain(picture(), previous=other.explain(picture("spot")))
        assert again.pixels == near(afresh.pixels, afresh)


def test_a_model_survives_its_file_and_a_worker(make, tmp_path):
    model = make()
    model.save(tmp_path / "model")
    for back in (Model.load(tmp_path / "model"), pickle.loads(pickle.dumps(model))):
        assert back.network.fingerprint == model.network.fingerprint != make(1).network.fingerprint
        assert back.network.input == model.network.input
        assert_array_equal(back.explain(picture()).pixels, model.explain(picture()).pixels)


def test_the_analyses_and_formats_take_any_family(make, tmp_path):
    model, scene = make(), with_object(block())
    why = model.explain(sc.render_scene(scene))
    shared = sc.shares(scene, why.pixels, model.network.input)
    assert shared.total == near(why.score - why.bias, why)
    assert sc.removal_scores(scene, model).objects[1] == pytest.approx(
        model.score(sc.render_scene(sc.without(scene, 1)), classes=why.classes)
    )
    assert core.check_map(model, picture()).claimed.sum() == pytest.approx(
        model.explain(picture()).pixels.sum(), abs=1e-4
    )
    assert not core.without_kernels(model, [3]).explain(picture()).by_feature[3]
    unvaried = core.picture_evidence(model, picture(), draws=Draws(4, sigma=0))
    assert unvaried.bits == pytest.approx(np.zeros(model.network.feature_count), abs=1e-4)
    core.save_arrays(why, tmp_path / "arrays.npz")
    assert set(np.load(tmp_path / "arrays.npz")) >= set(names(why))


def test_what_only_hmax_has_is_refused_for_another_family():
    why = FAMILIES["hmax"]().explain(picture())
    assert np.array_equal(why.c2, why.by_feature)
    with pytest.raises(UsageError, match="c2"):
        _ = tiny_model().explain(picture()).c2
