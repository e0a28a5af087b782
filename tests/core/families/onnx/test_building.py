"""What exporters write: layouts, types, opsets and heads; and what we can't look inside."""

from pathlib import Path

import numpy as np
import onnx
import pytest
from numpy.testing import assert_allclose
from onnx import TensorProto, helper, numpy_helper
from scipy.special import expit

from core import UsageError
from core.base.onnx_sessions import GraphSession
from core.families.onnx import building, translation
from core.families.onnx.backward import Segment
from core.families.onnx.preprocessing import Preprocessing
from core.families.onnx.signature import GraphError
from tests.core.families.onnx.graphs import (
    SIGNED,
    Net,
    Tensor,
    build_model,
    residual_proto,
    score_only_proto,
)

LIGHT = Path(onnx.__file__).parent / "backend" / "test" / "data" / "light"


def body(net):
    features = net.flatten(net.over_places(net.relu(net.conv(net.input))))
    return features, net.linear(features, 3)


def assert_explains(model, net, features, logits):
    why = model.explain(net.image)
    assert_allclose(list(why.verdict.scores.values()), logits.values[0], atol=1e-5)
    assert_allclose(why.pixels.ravel(), why.by_feature @ features.shares, atol=1e-5)


def own_logits(proto, planes):
    (name,) = {each.name for each in proto.graph.input} - {t.name for t in proto.graph.initializer}
    session = GraphSession(proto.SerializeToString())
    return session.run([proto.graph.output[0].name], {name: planes[None]})[0].ravel()


@pytest.mark.parametrize(
    ("grey", "shape", "entry"),
    [
        (False, (None, 3, None, None), lambda n: n.node("Identity", "picture")),
        (False, (4, 3, 7, 6), lambda n: n.node("Identity", "picture")),
        (False, (1, 7, 6, 3), lambda n: n.node("Transpose", "picture", perm=(0, 3, 1, 2))),
        (False, (3, 7, 6), lambda n: n.node("Unsqueeze", "picture", [0])),
        (True, (None, 7, 6, 1), lambda n: n.node("Reshape", "picture", [-1, 1, 7, 6])),
        (True, (1, 7, 6), lambda n: n.node("Unsqueeze", "picture", [1])),
        (True, (7, 6), lambda n: n.node("Unsqueeze", "picture", [0, 1])),
    ],
)
def test_any_layout_of_the_input(grey, shape, entry):
    net = Net(np.random.default_rng(0).random((7, 6) if grey else (7, 6, 3), np.float32))
    net.input.name = entry(net)
    features, logits = body(net)
    sized = Preprocessing(SIGNED.mean, SIGNED.std, size=(7, 6))
    model = net.model(logits, shape=shape, preprocessing=sized)
    assert [layer.shape for layer in model.network.layers] == [(4,), (4, 7, 6), (7, 6)]
    assert_explains(model, net, features, logits)


def test_bytes_that_the_graph_scales_itself():
    net = Net(np.random.default_rng(0).integers(0, 256, (7, 6, 3)).astype(np.float32) / 255)
    floats = net.node("Cast", "picture", to=TensorProto.FLOAT)
    net.input.name = net.node("Sub", net.node("Div", floats, 255 / 4), 2.0)
    features, logits = body(net)
    proto = net.proto(logits)
    proto.graph.input[0].type.tensor_type.elem_type = TensorProto.UINT8
    assert_explains(build_model(proto, None, Preprocessing(scale=255), "n"), net, features, logits)


def test_preprocessing_names_its_colours_red_first_even_for_bgr():
    image = np.array([[[1.0, 0.5, 0.0]]])
    planes = Preprocessing((5, 10, 20), (1, 2, 4), scale=100, bgr=True).apply(image)
    assert_allclose(planes.ravel(), [-5, 20, 95])


def test_a_lone_output_is_the_logit_of_the_second_label():
    net = Net()
    logit = net.linear(body(net)[0], 1)
    why = net.model(logit, labels=["well", "ill"]).explain(net.image)
    assert why.score == pytest.approx(-logit.values.item(), abs=1e-5)
    assert why.verdict.probabilities["ill"] == pytest.approx(expit(logit.values.item()), abs=1e-5)
    assert why.pixels.sum() == pytest.approx(why.score - why.bias, abs=1e-5)


def test_a_convolution_as_the_classifier():
    net = Net()
    beneath = net.relu(net.conv(net.input, 5))
    maps = net.relu(net.conv(beneath, 3, (1, 1)))
    model = net.model(net.flatten(net.over_places(maps)))
    why = model.explain(net.image, classes=("2", "0"))
    start = maps.values[0] * np.reshape([-1, 0, 1], (3, 1, 1)) / 42
    assert why.bias == 0
    assert_allclose(why.contributions(why.network.layers[1].name), start, atol=1e-6)
    assert_allclose(why.pixels.ravel(), start.ravel() @ maps.shares, atol=1e-5)
    backbone = model.network.backbone
    assert_allclose(backbone.features(net.image), beneath.values.mean((0, 2, 3)), atol=1e-5)
    assert backbone.backbone is backbone


def test_a_pointwise_convolution_and_a_mean_are_a_linear_layer():
    net = Net()
    beneath = net.relu(net.conv(net.input, 5))
    logits = net.flatten(net.over_places(net.conv(beneath, 2, (1, 1))))
    why = net.model(logits).explain(net.image)
    assert_allclose(why.run.features, beneath.values.mean((0, 2, 3)), atol=1e-5)
    assert why.score == pytest.approx(logits.values[0, 0] - logits.values[0, 1], abs=1e-5)
    assert why.bias != 0


def test_the_mean_of_two_classifiers_is_one_on_the_features_of_both():
    net = Net()
    (first, one), (second, other) = body(net), body(net)
    model = net.model(net.node("Div", net.node("Add", one, other), 2.0))
    assert_allclose(model.features(net.image), np.append(first.values, second.values), atol=1e-5)
    scores = list(model.predict(net.image).scores.values())
    assert_allclose(scores, (one.values + other.values)[0] / 2, atol=1e-5)


def test_a_classifier_on_the_picture_itself():
    net = Net()
    features = net.flatten(net.input)
    logits = net.linear(features, 2)
    assert_explains(net.model(logits), net, features, logits)


def test_an_operator_without_a_rule_leaves_scores_and_is_named():
    proto, image = score_only_proto(), np.random.default_rng(0).random((24, 20, 3), np.float32)
    model = build_model(proto, None, SIGNED, "tiny net")
    why = model.explain(image)
    assert model.network.obstacle == "one of its steps, Sin, has no rule for tracing"
    assert (model.network.layers, why.totals, model.network.feature_count) == ((), {}, 8)
    wanted = own_logits(proto, SIGNED.apply(image))
    assert_allclose(list(why.verdict.scores.values()), wanted, atol=1e-5)
    with pytest.raises(UsageError, match="can only score"):
        why.contributions("pixels")


def quantised(n, x, scale, zero):
    ends = [scale, np.uint8(zero)]
    return Tensor(
        n.node("DequantizeLinear", n.node("QuantizeLinear", x, *ends), *ends), x.values, None
    )


@pytest.mark.parametrize(("step", "traced"), [(0.03, True), (9.0, False)])
def test_a_quantised_graph_keeps_its_scores_and_is_traced_if_its_float_twin_agrees(step, traced):
    net = Net(slow=False)
    x = quantised(net, net.conv(quantised(net, net.input, 0.02, 128)), step, 0)  # For a ReLU.
    pooled = quantised(net, net.flatten(net.over_places(x)), step / 2, 0)
    proto = net.proto(net.node("MatMul", pooled, 9 * net.random(4, 3)))
    why = build_model(proto, None, SIGNED, "tiny net").explain(net.image)
    wanted = own_logits(proto, SIGNED.apply(net.image))
    assert_allclose(list(why.verdict.scores.values()), wanted, atol=1e-4)
    assert bool(why.network.layers) == traced
    if traced:
        assert why.run.responses("stage1").min() == 0
        assert why.pixels.sum() + why.unplaced == pytest.approx(why.score, abs=1e-4)
        assert abs(why.unplaced) < 0.1 * abs(why.score)


def test_nodes_that_are_out_of_order_still_all_follow_the_picture():
    net = Net()
    x = net.relu(net.conv(net.input))
    features = net.flatten(net.over_places(net.join("Add", x, net.conv(net.input))))
    logits = net.linear(features, 3)
    net.nodes.append(net.nodes.pop(2))
    assert_explains(net.model(logits), net, features, logits)


def test_a_graph_that_matches_only_on_the_picture_that_it_was_read_with_is_not_used(monkeypatch):
    monkeypatch.setattr(translation, "_in_order", lambda graph: list(graph.node))
    net = Net(np.random.default_rng(5).random((7, 6, 3), np.float32))
    joined = net.join("Add", net.relu(net.conv(net.input)), net.conv(net.input))
    logits = net.linear(net.flatten(net.over_places(joined)), 3)
    net.nodes.append(net.nodes.pop(2))
    model = net.model(logits)
    assert "could not reproduce" in model.network.obstacle
    assert_allclose(list(model.predict(net.image).scores.values()), logits.values[0], atol=1e-5)


def test_a_plain_graph_that_gives_other_logits_is_not_used(monkeypatch):
    def spoilt(graph):
        return type(graph)(
            graph.operations, {k: -v for k, v in graph.constants.items()}, graph.shapes
        )

    monkeypatch.setattr(building, "simplified", spoilt)
    net = Net()
    _, logits = body(net)
    model = net.model(logits)
    assert model.network.layers == ()
    assert_allclose(list(model.predict(net.image).scores.values()), logits.values[0], atol=1e-5)


def test_a_way_back_that_does_not_add_up_is_not_used(monkeypatch):
    down = Segment.down
    monkeypatch.setattr(Segment, "down", lambda *args: down(*args) * 1.1)
    assert "add up" in build_model(residual_proto(), None, SIGNED, "tiny net").network.obstacle


def test_a_way_back_that_is_blind_to_the_class_is_not_used(monkeypatch):
    def level(*args):
        found = down(*args)
        return np.full_like(found, found.mean())

    down = Segment.down
    monkeypatch.setattr(Segment, "down", level)
    assert "apart" in build_model(residual_proto(), None, SIGNED, "tiny net").network.obstacle


def test_refusals_say_why(capfd):
    net = Net(slow=False)
    _, logits = body(net)
    for outputs, options, cause in [
        (logits, {"shape": (1, 4, 7, 6)}, "takes no grey or colour picture"),
        (logits, {"preprocessing": Preprocessing(size=(9, 9))}, "only pictures 7 pixels high"),
        (logits, {"labels": "ab"}, "3 classes apart, but there are 2 labels"),
        (logits, {"labels": "aba"}, "'a' repeats"),
        (net.node("Mul", logits, np.nan), {}, "gives no numbers"),
    ]:
        with pytest.raises(GraphError, match=cause):
            net.model(outputs, **options)
    assert capfd.readouterr() == ("", "")


def test_the_shown_layers_are_the_last_of_each_size():
    network = build_model(residual_proto(), None, SIGNED, "tiny net").network
    assert [(layer.title, layer.shape) for layer in network.layers] == [
        ("Features", (8,)),
        ("Stage 3", (8, 3, 3)),
        ("Stage 2", (4, 6, 5)),
        ("Stage 1", (4, 12, 10)),
        ("Pixels", (24, 20)),
    ]
    assert network.layer("stage3").grid.centre(1, 2) == (8.5, 16.5)


def with_weights(proto):
    """The onnx package's graphs fill their weights with one number. These get random ones."""
    rng, graph = np.random.default_rng(0), proto.graph
    shapes = {tensor.name: numpy_helper.to_array(tensor) for tensor in graph.initializer}
    for node in [each for each in graph.node if each.op_type == "ConstantOfShape"]:
        shape = shapes[node.input[0]].tolist()
        uniform = rng.random(shape, np.float32)
        values = (uniform - 0.5) * (20 / uniform[0].size) ** 0.5 if len(shape) > 1 else uniform
        graph.initializer.append(numpy_helper.from_array(values, node.output[0]))
        graph.input.append(helper.make_tensor_value_info(node.output[0], TensorProto.FLOAT, shape))
        graph.node.remove(node)
    if graph.node[-1].op_type == "Softmax":
        graph.output[0].name = graph.node.pop().input[0]
    return proto


@pytest.mark.parametrize("name", ["shufflenet", "inception_v1"])
def test_real_exporters_graphs(name, capfd):
    proto = with_weights(onnx.load(LIGHT / f"light_{name}.onnx"))
    image = np.random.default_rng(1).random((224, 224, 3), np.float32)
    why = build_model(proto, None, SIGNED, name).explain(image)
    wanted = own_logits(proto, SIGNED.apply(image))
    near = 1e-4 * float(np.abs(wanted).max())
    assert_allclose(list(why.verdict.scores.values()), wanted, atol=near)
    assert why.pixels.sum() + why.unplaced == pytest.approx(why.score - why.bias, abs=near)
    assert why.network.feature_noun == "channel"
    assert capfd.readouterr() == ("", "")


def test_squeezenet_in_float16(test_data):
    folder = test_data / "networks"
    proto, caffe = onnx.load(folder / "SqueezeNet_fp16.onnx"), Preprocessing(scale=255, bgr=True)
    (proto.graph.output[0].name,) = (n.input[0] for n in proto.graph.node if n.op_type == "Softmax")
    model = build_model(proto, None, caffe, "SqueezeNet")
    why = model.explain(folder / "kitten_224.png")
    assert (why.label, round(why.verdict.probability, 2)) == ("281", 0.93)
    assert model.predict(folder / "fish.png").label == "0"
    assert_allclose(list(why.totals.values()), why.score, atol=1e-3)
    assert model.network.backbone.feature_count == 512


def test_mnist_from_cntk(test_data):
    proto, scaling = onnx.load(test_data / "networks/mnist.onnx"), Preprocessing(scale=255)
    why = build_model(proto, None, scaling, "MNIST").explain(test_data / "networks/mnist_28.png")
    wanted = own_logits(proto, scaling.apply(why.image))
    assert_allclose(list(why.verdict.scores.values()), wanted, rtol=1e-5, atol=1e-3)
    assert_allclose(list(why.totals.values()), why.score - why.bias, rtol=1e-6)
