"""The network against slow loops, and against Glimpse, a library by one of the paper's authors."""

from dataclasses import replace

import numpy as np
import pytest
from numpy.testing import assert_allclose

from core import NetworkConfig, Node
from core.families.hmax.network import HmaxNetwork
from tests.core.families.hmax import slow
from tests.core.families.hmax.cases import image_of, random_model

ODD = replace(slow.SMALL, image_size=19, s1_stride=1, c1_stride=3, s2_stride=1, s1_beta=2.0)
CASES = {
    "noise": (slow.SMALL, "noise"),
    "stripes": (slow.SMALL, "stripes"),
    "spot": (slow.SMALL, "spot"),
    "blank": (slow.SMALL, "blank"),
    "unwhitened": (replace(slow.SMALL, whiten=False), "noise"),
    "other strides": (ODD, "noise"),
}


@pytest.fixture(scope="module", params=CASES)
def case(request):
    config, kind = CASES[request.param]
    model, image = random_model(config=config), image_of(kind, config.image_size)
    return model, image, slow.forward(config, model.network.kernels, image)


def test_each_layer_responds_as_the_loops_do(case):
    model, image, loops = case
    run = model.explain(image).run
    assert_allclose(run.contrast, loops.contrast, atol=1e-5)
    assert_allclose(run.s1_dots, loops.s1_dots[:, :, 0], atol=1e-5)
    assert_allclose(run.c1, loops.whitened, atol=1e-5)
    assert_allclose(run.responses("s2"), loops.s2, rtol=1e-3)
    assert_allclose(run.features, loops.c2, rtol=1e-3)
    assert_allclose(model.features(image), loops.c2, rtol=1e-3)


@pytest.mark.parametrize("rule", ["paper", "sharp", "decisive"])
def test_each_layer_contributes_as_the_loops_do(case, rule):
    model, image, loops = case
    why, weights = model.explain(image, rule), model.task().weights
    expected = slow.backward(loops, weights[0] - weights[1], rule)
    for layer, wanted in expected.items():
        s2 = layer == "s2"
        found = (
            np.array([why.contributions("s2", k) for k in range(5)])
            if s2
            else why.contributions(layer)
        )
        assert_allclose(found, wanted, atol=1e-3 * np.abs(wanted).max(), err_msg=layer)


@pytest.mark.parametrize("rule", ["paper", "sharp"])
def test_partial_contributions_are_those_of_the_loops(case, rule):
    model, image, loops = case
    why = model.explain(image, rule)
    nodes = [("c2", (1,)), ("s2", (2, 1, 0, 0)), ("s2", (0, 0, 1, 1)), ("c1", (1, 2, 0, 1))]
    for layer, index in [*nodes, ("s1", (0, 1, 1, 0, 0)), ("s1", (1, 2, 0, 3, 2))]:
        wanted = slow.shares(loops, layer, index, rule)
        found = {link.node.index: link.share for link in why.children(Node(layer, index))}
        assert wanted.keys() <= found.keys()
        assert found == pytest.approx({child: wanted.get(child, 0) for child in found}, abs=1e-4)


def test_what_is_found_elsewhere_too_is_each_kernels_runner_up(case):
    model, image, loops = case
    weights, _ = model.task().difference(("a", "b"))
    wanted = weights @ (loops.c2 - slow.margins(loops))
    assert model.explain(image, "decisive").elsewhere == pytest.approx(wanted, rel=1e-3)
    assert model.explain(image, "sharp").elsewhere == 0


def test_the_interior_agrees_with_glimpse(test_data):
    with np.load(test_data / "reference" / "glimpse.npz") as reference:
        network = HmaxNetwork(NetworkConfig(), reference["s2_kernels"])
        run = network.run(reference["image"].astype(np.float32) / 255)
        assert_allclose(network.filters, reference["gabors"], atol=1e-4)
        assert_allclose(run.contrast[7:249, 7:249], reference["contrast"], atol=1e-4)
        assert_allclose(run.c1[:, :, 4:60, 4:60], reference["c1"], atol=1e-4)
        # Glimpse centres its patches on odd C1 nodes, and we on even ones; so shift by one.
        shifted = replace(run, c1=np.roll(run.c1, (1, 1), axis=(2, 3)))
        s2 = shifted.responses("s2", np.arange(16))[:, :, 4:29, 4:29]
        assert_allclose(s2.swapaxes(0, 1), reference["s2"], atol=1e-4)
