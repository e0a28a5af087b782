"""The way back above the anchor, and through streams: against NumPy with its factors held."""

from dataclasses import replace

import numpy as np
import onnx
import pytest
from numpy.testing import assert_allclose
from scipy.special import erf, softmax

from core import Node
from core.families.onnx.backward import Segment
from core.families.onnx.graph import INPUT
from core.families.onnx.runtime import TensorWriter
from core.families.onnx.signals import Signals
from tests.core.families.onnx.graphs import SIGNED, Net, Tensor, build_model
from tests.core.families.onnx.test_rules import OPERATORS

IMAGE = np.random.default_rng(3).random((16, 20, 3), np.float32)


class Transformer:
    """Three blocks over 4×5 tokens and a class token, in ONNX and in NumPy."""

    def __init__(self, spelled=False, gate=False):
        n = self.net = Net(IMAGE, slow=False, opset=17 if spelled else 23)
        self.spelled, self.gate = spelled, gate
        self.blocks = [[n.random(8, 8) / 3 for _ in range(5)] + [n.random(8)] for _ in range(3)]
        x = n.conv(n.input, 8, (4, 4), (4, 4), [0] * 4)
        x = n.node("Transpose", n.node("Reshape", x, [1, 8, 20]), perm=(0, 2, 1))
        x = n.node("Add", n.node("Concat", n.random(1, 1, 8), x, axis=1), n.random(1, 21, 8) / 4)
        self.streams = []
        for block in self.blocks:
            self.streams.append(x)
            x = self._write(n, x, *block)
        first = Tensor(n.node("Gather", x, 0, axis=1), np.zeros((1, 8)), None)
        self.proto = n.proto(n.linear(first, 3))

    def _write(self, n, x, queries, keys, values, first, second, gains):
        def normalised(x):
            if not self.spelled:
                return n.node("LayerNormalization", x, gains, gains)
            x = n.node("Sub", x, n.node("ReduceMean", x, axes=[-1]))
            variance = n.node("ReduceMean", n.node("Pow", x, 2.0), axes=[-1])
            x = n.node("Div", x, n.node("Sqrt", n.node("Add", variance, 1e-5)))
            return n.node("Add", n.node("Mul", x, gains), gains)

        y = normalised(x)
        q, k, v = (
            n.node("Reshape", n.node("MatMul", y, w), [1, 1, 21, 8])
            for w in (queries, keys, values)
        )
        if self.spelled:
            scores = n.node("MatMul", q, n.node("Transpose", k, perm=(0, 1, 3, 2)))
            mixed = n.node("MatMul", n.node("Softmax", n.node("Div", scores, 8**0.5)), v)
        else:
            mixed = n.node("Attention", q, k, v)
        x = n.node("Add", x, n.node("Reshape", mixed, [1, 21, 8]))
        y = n.node("MatMul", normalised(x), first)
        if self.gate:  # Of operators that have no rule.
            y = n.node("Mul", y, n.node("Where", n.node("Greater", y, 0.0), 1.0, n.node("Cos", y)))
        elif self.spelled:
            gate = n.node("Add", n.node("Erf", n.node("Div", y, 2**0.5)), 1.0)
            y = n.node("Mul", n.node("Mul", y, gate), 0.5)
        else:
            y = n.node("Gelu", y)
        return n.node("Add", x, n.node("MatMul", y, second))

    def last_block(self, x, held):
        """`held` gives back each non-linear factor as it was the first time."""
        queries, keys, values, first, second, gains = self.blocks[-1]

        def normalised(x, name):
            deviation = held(name, np.sqrt(x.var(1, keepdims=True) + 1e-5))
            return (x - x.mean(1, keepdims=True)) / deviation * gains + gains

        y = normalised(x, "first")
        x = x + held("attention", softmax(y @ queries @ (y @ keys).T / 8**0.5, 1)) @ y @ values
        y = normalised(x, "second") @ first
        gate = np.where(y > 0, 1, np.cos(y)) if self.gate else (1 + erf(y / 2**0.5)) / 2
        return (x + y * held("gate", gate) @ second)[0]


@pytest.fixture(scope="module", params=[{}, {"spelled": True}, {"spelled": True, "gate": True}])
def transformer(request):
    if not request.param and onnx.defs.onnx_opset_version() < 23:
        pytest.skip("this onnx has no fused attention")
    made = Transformer(**request.param)
    return made, build_model(made.proto, None, SIGNED, "tiny net").explain(IMAGE)


def test_a_tokens_contribution_is_what_it_adds_while_the_factors_are_held(transformer):
    made, why = transformer
    assert why.network.obstacle is None
    tokens, factors = why.run.tensors[made.streams[-1]][0].astype(float), {}
    weights, _ = why.task.difference(why.classes)
    whole = made.last_block(tokens, factors.setdefault) @ weights
    wanted = np.zeros((21, 8))
    for index in np.ndindex(wanted.shape):
        without = tokens.copy()
        without[index] = 0
        wanted[index] = whole - made.last_block(without, factors.setdefault) @ weights
    found = why.contributions(why.network.anchor.name)
    assert_allclose(found, wanted[1:].T.reshape(8, 4, 5), atol=1e-4)
    assert why.unplaced == pytest.approx(whole - wanted[1:].sum(), abs=1e-4)
    assert why.pixels.sum() + why.unplaced + why.bias == pytest.approx(why.score, abs=1e-4)


def test_a_token_hands_all_to_the_pixels_of_its_patch_and_those_around(transformer):
    _, why = transformer
    node = why.strongest_at(why.network.anchor.name, 2, 2)
    part = why.only(node).pixels
    assert part[:6, :6].sum() == pytest.approx(why.contribution(node), rel=1e-4)
    assert part[why.receptive_field(node).slices].sum() == pytest.approx(part.sum())
    assert why.parents(node).amounts.sum() == pytest.approx(why.contribution(node), rel=1e-3)
    mask = np.indices(part.shape).sum(axis=0) < 14
    assert why.evidence_in(mask).sum() == pytest.approx(why.pixels[mask].sum(), abs=1e-4)
    assert (why.children(Node("features", (0,))).shares < 0).any()


def test_what_a_register_holds_has_no_place(transformer):
    _, why = transformer
    anchor = why.network.passes.layers[1]
    tensors = dict(why.run.tensors)
    tensors[anchor.tensor] = tensors[anchor.tensor] * np.where(np.arange(21) == 8, 9, 1)[
        :, None
    ].astype(np.float32)
    found = why.network.passes.steps[0].down(tensors, why.by_feature)
    assert np.argwhere(~found.any(axis=0)).tolist() == [[1, 2]]
    assert [1, 2] not in replace(why.run, tensors=tensors).peaks().tolist()


PIECEWISE_LINEAR = set(OPERATORS) - {"swish", "gelu", "hard swish", "layer norm", "local norm"}


@pytest.mark.parametrize("name", sorted(PIECEWISE_LINEAR - {"squeeze and excitation"}))
def test_where_nothing_is_held_the_signed_rule_is_value_times_gradient(name):
    net = Net(slow=False)
    logits = net.linear(net.flatten(OPERATORS[name](net, net.conv(net.input))), 2)
    passes = net.model(logits).network.passes
    graph, planes = passes.graph, SIGNED.apply(net.image)
    writer = TensorWriter(graph)
    names = [each.output for each in graph.operations]
    found = writer.program([writer.value(each) for each in names])({INPUT: planes[None]})
    tensors = {INPUT: planes[None], **dict(zip(names, found, strict=True))}
    change = 3e-5 * net.random(*planes.shape)
    segment = Segment(Signals(graph), INPUT, graph.output, signed=True)
    features = tensors[graph.output]
    wanted = passes.features(planes * (1 + change)) - passes.features(planes * (1 - change))
    assert_allclose(segment.up(tensors, change[None]) * features, wanted[None] / 2, atol=3e-6)
    amounts = net.random(*features.shape) * features
    assert np.sum(segment.down(tensors, amounts) * change) == pytest.approx(
        np.sum(amounts * segment.up(tensors, change[None])), abs=1e-7
    )


def depthwise_stride(n, x):
    return n.conv(x, 8, strides=(2, 2), group=8, bias=3)


def strided_shortcut(n, x):
    return n.join("Add", n.conv(x, 8, strides=(2, 2), bias=3), n.conv(x, 8, (1, 1), (2, 2), bias=3))


@pytest.mark.parametrize("stride", [depthwise_stride, strided_shortcut])
def test_strides_leave_no_chequer_on_a_flat_picture(stride):
    net = Net(np.zeros((64, 64, 3)), slow=False)
    x = net.relu(net.conv(net.input, 8, bias=3))
    for _ in range(2):
        x = net.relu(stride(net, x))
    model = net.model(net.linear(net.flatten(net.over_places(x)), 2))
    middle = model.explain(np.full((64, 64, 3), 0.7, np.float32)).pixels[28:36, 28:36]
    assert middle.any()
    assert_allclose(middle, middle.mean(), rtol=1e-3)


def test_blank_canvas_gets_nothing_from_a_transformer():
    image = np.where(np.arange(20)[:, None] < 7, IMAGE, np.float32(0.9))
    why = build_model(Transformer(spelled=True).proto, None, SIGNED, "tiny net").explain(image)
    assert why.pixels[:, :7].all()
    assert not why.pixels[:, 10:].any()
    assert why.pixels.sum() + why.unplaced + why.bias == pytest.approx(why.score, abs=1e-4)
