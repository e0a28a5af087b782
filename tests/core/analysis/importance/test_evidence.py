from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from core.analysis.importance.evidence import weighted_evidence
from core.analysis.importance.measuring import picture_evidence
from core.base.errors import UsageError
from core.families.hmax.network import HmaxNetwork
from core.families.hmax.perturbation import best_sums, filter_changes
from core.model.draws import Draws
from tests.core.analysis.importance.small import CONFIG, blotches, random_model

seeds = st.integers(0, 10_000)


def windows(maps, size, stride, **padding):
    widths = [(0, 0)] * (maps.ndim - 2) + [(size // 2, size // 2)] * 2
    every = np.lib.stride_tricks.sliding_window_view(
        np.pad(maps, widths, **padding), (size, size), axis=(-2, -1)
    )
    return every[..., ::stride, ::stride, :, :]


def whole_network(network, contrast, filters):
    """C2 in double precision, with any S1 filters."""
    c = network.config
    x = windows(contrast.astype(float), c.s1_size, c.s1_stride, mode="reflect")
    x = x / np.maximum(np.linalg.norm(x, axis=(2, 3), keepdims=True), 1)
    s1 = np.exp(-2 * c.s1_beta * (1 - np.einsum("yxij,sopij->sopyx", x, filters)))
    c1 = windows(s1, c.c1_size, c.c1_stride).max(axis=(2, 5, 6))
    if c.whiten:
        c1 = c1 - c1.mean(axis=(0, 1))
        c1 /= np.maximum(np.sqrt((c1**2).sum(axis=(0, 1))), 1)
    x = windows(c1, c.s2_size, c.s2_stride)
    x = x / np.sqrt(np.maximum((x**2).sum(axis=(1, 4, 5), keepdims=True), c.s2_norm_floor))
    dots = np.einsum("soyxij,koij->ksyx", x, network.kernels)
    return np.exp(-2 * c.s2_beta * (1 - dots)).max(axis=(1, 2, 3))


def replaced(parameters, index, noise):
    changed = parameters.astype(float).reshape(-1, len(noise))
    changed[index] += noise
    changed[index] /= np.linalg.norm(changed[index])
    return changed.reshape(parameters.shape)


def slow_evidence(task, known, drawn):
    """Eq. A.3, A.5 and A.6 for class "a"."""
    p = task.verdict(known).probabilities["a"]
    q = np.mean([task.verdict(features).probabilities["a"] for features in drawn])
    return np.log2(p / (1 - p)) - np.log2(q / (1 - q))


@settings(max_examples=8)
@given(seeds, st.sampled_from([1, 0.3, 0.05]), st.integers(2, 4))
def test_kernels_agree_with_brute_force(seed, sigma, classes):
    rng, draws = np.random.default_rng(seed), Draws(5, sigma, seed)
    model, image = random_model(rng, classes), blotches(rng)
    found = picture_evidence(model, image, label="a", draws=draws)
    for kernel, bits in enumerate(found.bits):
        networks = (
            HmaxNetwork(CONFIG, replaced(model.network.kernels, kernel, noise))
            for noise in draws.noise(CONFIG.s2_length)
        )
        drawn = [network.features(image) for network in networks]
        wanted = slow_evidence(model.task(), model.features(image), drawn)
        assert bits == pytest.approx(wanted, abs=1e-4)


@pytest.mark.parametrize(("sigma", "whiten"), [(1, True), (0.05, True), (1, False)])
def test_filters_agree_with_brute_force(sigma, whiten):
    rng, draws = np.random.default_rng(1), Draws(4, sigma, 3)
    model = random_model(rng, 3, kernels=20, config=replace(CONFIG, whiten=whiten))
    image, network = blotches(rng), model.network
    run = network.run(image)
    found = picture_evidence(model, image, label="a", layer="s1", draws=draws)
    known = whole_network(network, run.contrast, network.filters)
    assert found.bits.shape == (16,)
    assert np.abs(found.bits).max() > 0.01
    for index, bits in enumerate(found.bits):
        drawn = [
            whole_network(network, run.contrast, replaced(network.filters, index, noise))
            for noise in draws.noise(25)
        ]
        assert np.allclose(filter_changes(run, index, draws).T, drawn - known, atol=2e-5)
        assert bits == pytest.approx(slow_evidence(model.task(), known, drawn), abs=2e-4)


@given(seeds, st.sampled_from([0, 0.05, 1, 20]), st.booleans())
def test_pruning_loses_no_maximum(seed, spread, ties):
    rng = np.random.default_rng(seed)
    leading, other = rng.normal(size=(7, 300)) * spread, rng.normal(size=(300, 40))
    leading, other = (np.float32(x.round() if ties else x) for x in (leading, other))
    found, _ = best_sums(leading, other)
    assert np.allclose(found, (leading[:, :, None] + other).max(axis=1), atol=1e-5)


def test_the_worked_example():
    assert weighted_evidence(0.99, 0.90) == pytest.approx(3.459, abs=5e-4)
    assert np.isfinite([weighted_evidence(1, 0), weighted_evidence(0, 1)]).all()
    with pytest.raises(UsageError, match="from 0 to 1"):
        weighted_evidence(1.2, 0.5)


@pytest.mark.parametrize("classes", [2, 3])
@pytest.mark.parametrize("layer", ["s2", "s1"])
def test_probabilities_that_round_to_0_or_1_give_finite_evidence(classes, layer):
    rng = np.random.default_rng(2)
    model, image = random_model(rng, classes, temperature=1e-6), blotches(rng)
    assert set(model.predict(image).probabilities.values()) == {0, 1}
    for label in "ab":
        found = picture_evidence(model, image, label=label, layer=layer, draws=Draws(4))
        assert np.isfinite([found.bits, found.errors]).all()
        assert found.bits.any()


@pytest.mark.parametrize("layer", ["s2", "s1"])
def test_no_noise_gives_no_evidence(layer):
    rng = np.random.default_rng(3)
    found = picture_evidence(random_model(rng, 3), blotches(rng), layer=layer, draws=Draws(3, 0))
    assert not found.bits.any()
    assert not found.errors.any()


def test_a_kernel_of_weight_zero_gives_no_evidence():
    rng = np.random.default_rng(4)
    model = random_model(rng, 3)
    model = model.with_task(
        replace(model.task(), weights=model.task().weights * [1, 1, 0, 1, 1, 1])
    )
    assert np.flatnonzero(picture_evidence(model, blotches(rng)).bits == 0).tolist() == [2]


def test_a_blank_picture_where_every_place_ties():
    model = random_model(np.random.default_rng(5))
    for layer in ("s2", "s1"):
        found = picture_evidence(model, np.full((32, 32), 0.5), layer=layer, draws=Draws(3))
        assert np.abs(found.bits).max() < 1e-6


@pytest.mark.parametrize("bad", [{"count": 0}, {"sigma": -1}, {"sigma": np.nan}, {"seed": -1}])
def test_impossible_draws_are_refused(bad):
    with pytest.raises(UsageError):
        Draws(**bad)
