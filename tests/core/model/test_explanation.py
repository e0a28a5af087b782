import numpy as np
import pytest

from core import Box, Node, UsageError, without_kernels
from tests.core.families.hmax.cases import image_of, random_model


def near(value, why):
    return pytest.approx(value, abs=1e-5 * np.abs(why.c2).sum())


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
    assert tied.shares == pytest.approx(1 / model.network.config.places)
    clear = model.explain(image_of("noise")).children(Node("c2", (0,)))
    assert (clear[0].share, clear.tied.any()) == (1, False)


def test_nodes_at_a_point_come_largest_first():
    why = random_model().explain(image_of("noise"))
    found = why.nodes_at("c1", y=4.5, x=12.5)
    assert {node.index[2:] for node, _ in found} == {(1, 3)}
    assert [abs(amount) for _, amount in found] == sorted(
        np.abs(why.contributions("c1")[..., 1, 3]).flat
    )[::-1]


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
        (lambda m, w: w.only(Node("s2", (m.network.feature_count, 0, 0, 0))), "no node"),
        (lambda m, w: w.only(Node("c2", (0.5,))), "whole numbers"),
        (lambda m, w: w.only(Node("c1", ((0,), 0))), "whole numbers"),
        (lambda m, w: w.contributions("s2", m.network.feature_count), "no node"),
        (lambda m, w: w.contributions("s2", -1), "no node"),
        (lambda m, w: w.contributions("c1", 1.5), "whole numbers"),
        (lambda m, w: without_kernels(m, [1.5]), "no kernel 1.5"),
        (lambda m, w: m.score(b"a file's bytes"), "path"),
        (lambda m, w: m.score(object()), "path"),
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


@pytest.mark.parametrize("kernel", [-1, 10**6])
def test_a_run_takes_no_unknown_kernel_to_the_machine_code(kernel):
    run = random_model().explain(image_of("noise")).run
    with pytest.raises(ValueError, match="coordinates"):
        run.propagate_node(Node("s2", (kernel, 0, 0, 0)), 1.0, "sharp")
