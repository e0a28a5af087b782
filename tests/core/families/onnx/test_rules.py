"""Each operator's way back beneath the anchor, against the slow loops of `graphs.Net`."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from scipy.special import erf

from core import Node
from core.families.onnx.signals import Signals
from tests.core.families.onnx.graphs import Net


@pytest.fixture(autouse=True, scope="module")
def _sharp_alone():
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(Signals, "settles", False)
        yield


def check(net, features):
    """Values, the score's way down, any node's way down, and the way up."""
    features = net.flatten(features)
    logits = net.linear(features, 2)
    why = net.model(logits).explain(net.image)
    assert why.network.obstacle is None
    assert why.score == pytest.approx(logits.values[0, 0] - logits.values[0, 1], abs=1e-4)
    assert_allclose(why.run.features, features.values[0], atol=1e-4)
    assert_allclose(why.pixels.ravel(), why.by_feature @ features.shares, atol=2e-4)
    amounts = net.random(features.shape[1]) * features.values[0]
    anywhere = why.run.propagate("features", amounts, "sharp")["pixels"]
    assert_allclose(anywhere.ravel(), amounts @ features.shares, atol=2e-3)
    region = net.rng.random(why.pixels.shape) < 0.5
    fractions = why.run.fractions_inside(region.astype(np.float32), "sharp")
    assert_allclose(fractions * amounts, features.shares @ region.ravel() * amounts, atol=1e-3)
    return why


def swish(n, x):
    return n.gated(x, n.sigmoid(x))


def gelu(n, x):
    gate = n.node("Add", n.node("Erf", n.node("Div", x, 2**0.5)), 1.0)
    name = n.node("Mul", n.node("Mul", x, gate), 0.5)
    return n.straight(name, x, x.values * (1 + erf(x.values / 2**0.5)) / 2, True)


def hard_swish(n, x):
    gate = n.node("Div", n.node("Clip", n.node("Add", x, 3.0), 0.0, 6.0), 6.0)
    return n.straight(n.node("Mul", x, gate), x, x.values * (x.values + 3).clip(0, 6) / 6, True)


def excited(n, x):
    x = n.straight(n.node("Clip", x, 0.0, 1.0), x, x.values.clip(0, 1))
    return n.gated(x, n.sigmoid(n.conv(n.over_places(x), 4, (1, 1))))


def lone_batch_norm(n, x):
    scale, shift, mean = n.random(3, 4, 1, 1)
    name = n.node("BatchNormalization", x, scale.ravel(), shift.ravel(), mean.ravel(), [4.0] * 4)
    return n.relu(n.straight(name, x, (x.values - mean) * scale / np.sqrt(4 + 1e-5) + shift))


def layer_norm(n, x):
    centred = n.node("Sub", x, n.node("ReduceMean", x, axes=[1]))
    variance = n.node("ReduceMean", n.node("Pow", centred, 2.0), axes=[1])
    name = n.node("Div", centred, n.node("Sqrt", n.node("Add", variance, 0.1)))
    values = x.values - x.values.mean(1, keepdims=True)
    return n.straight(name, x, values / np.sqrt(x.values.var(1, keepdims=True) + 0.1))


def local_norm(n, x):
    squares = np.pad(x.values**2, [(0, 0), (1, 1), (0, 0), (0, 0)])
    around = sum(squares[:, k : k + 4] for k in range(3))
    return n.straight(n.node("LRN", x, size=3, alpha=0.9), x, x.values / (1 + 0.3 * around) ** 0.75)


def shuffled(n, x):
    return n.reshape(n.transpose(n.reshape(x, 1, 2, 2, 7, 6), 0, 2, 1, 3, 4), 1, 4, 7, 6)


def sliced(n, x):
    name = n.node("Slice", x, [1, -1], [99, 0], [1, 3], [1, -2])
    return n.moved(name, lambda a: a[:, 1:, :, -1:0:-2], x)


def padded(n, x, mode, widths):
    name = n.node("Pad", x, np.transpose(widths).ravel(), mode=mode)
    return n.moved(name, lambda a: np.pad(a, widths, mode), x)


def colours_last(n, x):
    last = n.transpose(x, 0, 2, 3, 1)
    return n.transpose(n.relu(n.linear(n.relu(last), 5, lone_bias=True)), 0, 3, 1, 2)


OPERATORS = {
    "convolution": lambda n, x: n.conv(x),
    "rectified convolution": lambda n, x: n.relu(n.conv(x)),
    "batch norm folded": lambda n, x: n.relu(n.conv(x, norm=True)),
    "padding apart": lambda n, x: n.conv(x, pads=[0, 0, 1, 1], strides=(2, 2), lone_pad=True),
    "grouped": lambda n, x: n.relu(n.conv(x, 8, group=4, strides=(2, 2), bias=1)),
    "depthwise": lambda n, x: n.conv(x, 4, group=4),
    "stem": lambda n, x: n.relu(n.conv(x, 16, (5, 4), (2, 2), [2, 0, 1, 0])),
    "wide and strided": lambda n, x: n.relu(n.conv(n.relu(n.conv(x, 8)), strides=(2, 2))),
    "sparse shortcut": lambda n, x: n.conv(n.conv(x, 8), kernel=(1, 1), strides=(2, 2)),
    "maximum": lambda n, x: n.pool("MaxPool", x, (3, 3), pads=(1, 1, 1, 1)),
    "maximum, rounded up": lambda n, x: n.pool("MaxPool", x, (2, 3), ceil=True),
    "maximum, left over": lambda n, x: n.pool("MaxPool", x),
    "dilated maximum": lambda n, x: n.pool("MaxPool", x, (2, 3), (2, 1), (1, 0, 0, 1), gaps=(3, 2)),
    "global maximum": lambda n, x: n.over_places(x, "maximum"),
    "maxout": lambda n, x: n.join("Max", x, n.relu(n.conv(x))),
    "average": lambda n, x: n.pool("AveragePool", x, (3, 3), (1, 2), (1, 1, 1, 1)),
    "average, rounded up": lambda n, x: n.pool("AveragePool", x, ceil=True),
    "last mean": lambda n, x: n.over_places(x),
    "residual": lambda n, x: n.relu(n.join("Add", n.conv(n.relu(n.conv(x))), x)),
    "signed sum": lambda n, x: n.join("Sum", n.conv(x), x, n.conv(x, kernel=(1, 1))),
    "difference": lambda n, x: n.join("Sub", x, n.conv(x)),
    "broadcast sum": lambda n, x: n.join(
        "Add", x, n.conv(n.over_places(x, "sharp"), kernel=(1, 1))
    ),
    "concatenation": lambda n, x: n.conv(n.concat(x, n.relu(n.conv(x, 2)), x)),
    "swish": lambda n, x: n.conv(swish(n, n.conv(x, excited=True))),
    "gelu": lambda n, x: gelu(n, n.conv(x, excited=True)),
    "hard swish": lambda n, x: hard_swish(n, n.conv(x, excited=True)),
    "squeeze and excitation": excited,
    "leaky": lambda n, x: n.straight(
        n.node("LeakyRelu", x, alpha=0.5), x, np.maximum(x.values, x.values / 2)
    ),
    "lone batch norm": lambda n, x: n.relu(n.conv(lone_batch_norm(n, n.concat(x)))),
    "layer norm": layer_norm,
    "local norm": local_norm,
    "shuffle": shuffled,
    "slice": sliced,
    "mirrored padding": lambda n, x: padded(n, x, "reflect", [(0, 0), (0, 0), (1, 2), (2, 1)]),
    "padded shortcut": lambda n, x: n.join(
        "Add", n.conv(x, 6), padded(n, x, "constant", [(0, 0), (1, 1), (0, 0), (0, 0)])
    ),
    "colours last": colours_last,
}


@pytest.mark.parametrize("rectified", [False, True], ids=["signed", "rectified"])
@pytest.mark.parametrize("name", OPERATORS)
def test_an_operator_shares_as_the_method_says(name, rectified):
    net = Net()
    first = net.conv(net.input, excited=rectified or name == "colours last")
    check(net, OPERATORS[name](net, net.relu(first) if rectified else first))


@settings(max_examples=12)
@given(st.data())
def test_any_window_of_a_convolution(data):
    def pair(low, high):
        return [data.draw(st.integers(low, high)) for _ in range(2)]

    net, kernel = Net(seed=data.draw(st.integers(0, 99))), pair(1, 3)
    pads = [data.draw(st.integers(0, side - 1)) for side in kernel * 2]
    channels, group = data.draw(st.sampled_from([(3, 1), (8, 1), (16, 1), (8, 2), (8, 4)]))
    x = net.relu(net.conv(net.input, channels, (1, 1), excited=True))
    last = net.conv(x, 4, kernel, pair(1, 3), pads, pair(1, 2), group)
    why = check(net, net.relu(last))
    # Each node's field holds its pixels, and is no larger than its window.
    shares = last.shares.reshape(*last.shape[1:], 7, 6)
    for index in np.ndindex(last.shape[1:]) if last.values[0, 0].size > 1 else ():
        field = why.receptive_field(Node(why.network.layers[1].name, index))
        assert shares[index][field.slices].sum() == pytest.approx(1)
        assert field.bottom - field.top <= 2 * kernel[0] - 1


@settings(max_examples=8)
@given(st.data())
def test_any_window_of_a_maximum(data):
    kernel, strides = ([data.draw(st.integers(1, 3)) for _ in range(2)] for _ in range(2))
    pads = [data.draw(st.integers(0, side // 2)) for side in kernel * 2]
    net = Net(seed=data.draw(st.integers(0, 99)))
    x = net.conv(net.input, data.draw(st.sampled_from([4, 16])), (1, 1))
    x = net.relu(x) if data.draw(st.booleans()) else x
    check(net, net.pool("MaxPool", x, kernel, strides, pads))


@pytest.mark.parametrize("name", ["maximum", "global maximum", "maximum, rounded up"])
def test_ties_on_a_flat_picture_share_equally(name):
    net = Net(np.full((7, 6, 3), 0.9, np.float32))
    why = check(net, OPERATORS[name](net, net.relu(net.conv(net.input, 4, (1, 1)))))
    assert why.pixels.all()


def test_a_node_that_only_its_bias_raised_shares_by_its_weights():
    net = Net(np.full((7, 6, 3), 0.5, np.float32))  # Mid-grey is zero to the network.
    why = check(net, net.relu(net.conv(net.input, bias=2)))
    assert why.pixels.sum() == pytest.approx(why.score - why.bias, abs=1e-4)
