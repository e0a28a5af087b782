import itertools

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from core import Box, Node, UsageError
from tests.core.families.hmax.cases import image_of, random_model

LAYERS = ("c2", "s2", "c1", "s1", "pixels")
seeds = st.integers(0, 2**16)


@st.composite
def explanations(draw):
    model = random_model(draw(seeds), classes="abc", bias=draw(st.booleans()))
    image = image_of(draw(st.sampled_from(["noise", "spot", "stripes", "blank"])), seed=draw(seeds))
    pair = draw(st.sampled_from([None, *itertools.permutations("abc", 2)]))
    return model.explain(image, draw(st.sampled_from(["paper", "sharp"])), classes=pair)


def near(value, why):
    return pytest.approx(value, abs=1e-5 * np.abs(why.c2).sum())


def strong_nodes(why, rng):
    """A node of each layer, on a random path down along links that carry something."""
    node = Node("c2", (rng.integers(5),))
    yield node
    while len(links := why.children(node)):
        node = links[rng.choice(np.flatnonzero(links.shares))].node
        yield node


@given(explanations())
def test_every_layer_totals_the_score_less_the_bias(why):
    assert why.totals == near(dict.fromkeys(LAYERS, why.score - why.bias), why)
    assert sum(why.evidence) == near(why.score - why.bias, why)


@given(explanations(), seeds)
def test_partial_contributions_meet_equations_1_to_3(why, seed):
    for node in strong_nodes(why, np.random.default_rng(seed)):
        children, parents = why.children(node), why.parents(node)
        if node.layer != "pixels":
            assert children.shares.sum() == pytest.approx(1, abs=1e-5)
            assert ((children.shares >= 0) & (children.shares <= 1 + 1e-6)).all()
            assert children.amounts.sum() == near(why.contribution(node), why)
        if node.layer != "c2":
            assert parents.amounts.sum() == near(why.contribution(node), why)
            back = {link.node: link.share for link in why.children(parents[0].node)}
            assert back[node] == pytest.approx(parents[0].share, abs=1e-5)


@given(explanations(), seeds)
def test_one_node_alone_stays_in_its_field_and_adds_up(why, seed):
    for node in strong_nodes(why, np.random.default_rng(seed)):
        part, amount = why.only(node), why.contribution(node)
        outside = part.pixels.copy()
        outside[why.receptive_field(node).slices] = 0
        assert not outside.any()
        for layer in LAYERS[LAYERS.index(node.layer) :]:
            assert part.totals[layer] == near(amount, why)
        pixel = Node("pixels", np.unravel_index(np.abs(part.pixels).argmax(), outside.shape))
        for each in {node, pixel} - {Node("c2", node.index)}:
            assert part.parents(each).amounts.sum() == near(part.contribution(each), why)


@given(explanations(), st.integers(-5, 10), st.integers(-5, 10))
def test_evidence_in_a_box_is_what_each_kernel_puts_there(why, top, left):
    mask = np.zeros(why.pixels.shape, bool)
    mask[max(top, 0) : 15, max(left, 0) :] = True
    alone = [why.only(Node("c2", (k,))).pixels[mask].sum() for k in range(5)]
    assert why.evidence_in(Box(top, left, 15, 40)) == near(alone, why)
    assert why.evidence_in(mask).sum() == near(why.pixels[mask].sum(), why)


def test_a_receptive_field_is_no_larger_than_what_can_be_reached():
    why = random_model().explain(image_of("blank"))
    for node in (Node("s2", (0, 1, 1, 0)), Node("c1", (0, 0, 2, 3)), Node("s1", (0, 0, 1, 5, 0))):
        rows, columns = np.nonzero(why.only(node).pixels)
        reached = Box(rows.min(), columns.min(), rows.max() + 1, columns.max() + 1)
        assert reached == why.receptive_field(node)


def test_ties_are_shared_equally_and_marked():
    model = random_model()
    tied = model.explain(image_of("blank")).children(Node("c2", (0,)))
    assert tied.tied.all()
    assert tied.shares == pytest.approx(1 / model.config.places)
    clear = model.explain(image_of("noise")).children(Node("c2", (0,)))
    assert (clear[0].share, clear.tied.any()) == (1, False)


def test_nodes_at_a_point_come_largest_first():
    why = random_model().explain(image_of("noise"))
    found = why.nodes_at("c1", y=4.5, x=12.5)
    assert {node.index[2:] for node, _ in found} == {(1, 3)}
    assert [abs(amount) for _, amount in found] == sorted(np.abs(why.c1[..., 1, 3]).flat)[::-1]


def test_swapping_the_pair_negates_the_map_and_keeps_the_winner():
    model, image = random_model(classes="abc"), image_of("noise")
    winner = model.predict(image).label
    pair = [name for name in "abc" if name != winner]
    one, other = (model.explain(image, classes=each) for each in (pair, pair[::-1]))
    assert one.label == other.label == winner == model.explain(image).classes[0]
    assert one.pixels == near(-other.pixels, one)
    assert one.score == pytest.approx(model.score(image, classes=pair), rel=1e-4)


@pytest.mark.parametrize(
    ("ask", "message"),
    [
        (lambda m, w: w.children(Node("c1", (0, 0, -1, 0))), "no node"),
        (lambda m, w: w.value(Node("s3", (0,))), "s3"),
        (lambda m, w: w.evidence_in(np.ones((3, 3), bool)), "shape"),
        (lambda m, w: w.only(Node("pixels", (1, 1))).evidence_in(Box(0, 0, 5, 5)), "whole"),
        (lambda m, w: m.explain(w.image, "blunt"), "blunt"),
        (lambda m, w: m.explain(w.image, classes=("a", "z")), "'z'"),
        (lambda m, w: m.score(w.image, task="other"), "'other'"),
        (lambda m, w: m.score(np.zeros((5, 5), np.float32)), "22"),
    ],
)
def test_an_impossible_question_says_what_is_wrong(ask, message):
    model = random_model()
    with pytest.raises(UsageError, match=message):
        ask(model, model.explain(image_of("noise")))
