"""What a graph takes and gives, against what onnxruntime makes of the same file."""

import json

import numpy as np
import onnx
import onnx.parser
import pytest
from onnx import numpy_helper
from scipy.special import expit, softmax

import core
from core.families.onnx.wiring import restore_ends
from core.importing import opening

pytestmark = pytest.mark.usefixtures("in_process")

RNG = np.random.default_rng(0)
PIXELS = RNG.integers(0, 256, (2, 2, 3), np.uint8)
UNIT = PIXELS.transpose(2, 0, 1) / 255
MEAN, STD = (np.reshape(each, (3, 1, 1)) for each in ([0.485, 0.456, 0.406], [0.229, 0.224, 0.225]))
CAFFE = np.reshape([103.939, 116.779, 123.68], (3, 1, 1))
WEIGHTS = {
    "filters": RNG.normal(0, 0.4, (5, 3, 2, 2)),
    "three": RNG.normal(size=(5, 3)),
    "one": RNG.normal(size=(5, 1)),
    "four": RNG.normal(size=(5, 4)),
    "mean": MEAN,
    "std": STD,
    "caffe": CAFFE,
}
BODY = "c = Conv(x, filters) f = Flatten(c) z = MatMul(f, three) lone = MatMul(f, one) "
CONSTANTS = """<float zero = {0}, float unity = {1}, float tiny = {1e-7}, float two = {2},
    float byte = {255}, float step = {0.00392157}, float fine = {0.02}, float wide = {0.01866},
    int8 lowest = {-128}, int8 middle = {-14}, uint8 half = {128}, uint8 none = {0},
    int64[1] k = {1}, int64[3] ids = {7, 8, 9}>"""


def scores(values=UNIT, head="three"):
    return (WEIGHTS["filters"] * values).sum(axis=(1, 2, 3)) @ WEIGHTS[head]


def written(path, outputs, nodes, given="float[1,3,2,2] x"):
    imports = '<ir_version: 8, opset_import: ["": 17, "com.microsoft": 1, "ai.onnx.ml": 1]>'
    proto = onnx.parser.parse_model(f"{imports} g ({given}) => () {CONSTANTS} {{{nodes}}}")
    proto.graph.output.extend(onnx.ValueInfoProto(name=name) for name in outputs.split())
    for name, values in WEIGHTS.items():
        proto.graph.initializer.append(numpy_helper.from_array(values.astype(np.float32), name))
    onnx.save(proto, path)
    return path


def probabilities(model):
    return list(model.predict(PIXELS).probabilities.values())


COMPETING, APART = softmax(scores()), expit(scores())
LONE = expit([-scores(head="one")[0], scores(head="one")[0]])
QUANTISED = (
    "y = DequantizeLinear(r, step, none) q = QuantizeLinear({}, fine, half) r = com.microsoft."
)


@pytest.mark.parametrize(
    ("outputs", "nodes", "wanted"),
    [
        ("f z", "", COMPETING),
        ("embedding z", "embedding = MatMul(f, four)", COMPETING),
        ("z y", "y = ReduceLogSumExp<axes=[1]>(z)", COMPETING),
        ("y n", "y = Sigmoid(lone) n = LpNormalization(f)", LONE),
        ("y", "p = Softmax(z) q = Clip(p, tiny, unity) y = Cast<to=10>(q)", COMPETING),
        ("y", "p = Sigmoid(lone) y = Clip(p, tiny, unity)", LONE),
        ("y", QUANTISED.format("lone") + "QLinearSigmoid(q, fine, half, step, none)", LONE),
        ("y", "p = Softmax(z) y = QuantizeLinear(p, step, lowest)", COMPETING),
        ("y", "y = QuantizeLinear(z, fine, half)", COMPETING),
        ("y", "y = LogSoftmax(z)", COMPETING),
        ("y", "e = Exp(z) s = ReduceSum(e, k) y = Div(e, s)", COMPETING),
        ("y", "y = ArgMax<axis=1>(z)", COMPETING),
        ("y", "a = ArgMax<axis=1>(z) y = Gather(ids, a)", COMPETING),
        ("v i", "p = Softmax(z) v, i = TopK(p, k)", COMPETING),
        ("a m", "p = Softmax(z) m = ReduceMax<axes=[1]>(p) a = ArgMax<axis=1>(p)", COMPETING),
        ("y", "y = Sigmoid(z)", APART),
        ("z y", "y = Sigmoid(z)", APART),
        ("y", "p = Sigmoid(z) y = Greater(p, fine)", APART),
        ("y", "y = HardSigmoid(z)", np.clip(0.2 * scores() + 0.5, 0, 1)),
        (
            "y",
            "p = Softmax(z) w = Mul(z, two) q = Softmax(w) y = Mean(p, q)",
            (COMPETING + softmax(2 * scores())) / 2,
        ),
        (
            "y",
            "p = Sigmoid(z) w = Mul(z, two) q = Sigmoid(w) y = Mean(p, q)",
            (APART + expit(2 * scores())) / 2,
        ),
    ],
)
def test_the_probabilities_are_the_files_own(outputs, nodes, wanted, net):
    model = core.import_network(written(net, outputs, BODY + nodes), preset="unit")
    assert probabilities(model) == pytest.approx(wanted, abs=1e-4)
    assert model.network.layers or "Mean" in nodes


def test_a_choice_between_two_heads_is_left_to_the_user(net):
    written(net, "sick z", BODY + "sick = Sigmoid(lone)")
    with pytest.raises(core.NetworkError, match=r"'z' with 3.*--output"):
        core.import_network(net, preset="unit")
    for output, wanted in (("z", COMPETING), ("sick", LONE)):
        model = core.import_network(net, preset="unit", output=output)
        assert probabilities(model) == pytest.approx(wanted, abs=1e-4)
    with pytest.raises(core.UsageError, match="exclude each other"):
        core.import_network(net, preset="unit", output="sick", multi_label=True)


@pytest.mark.parametrize(
    ("given", "nodes", "values"),
    [
        ("float[n,2,2,3]", "s = Mul(step, raw) x = Transpose<perm=[0,3,1,2]>(s)", UNIT),
        (
            "float[n,c,2,2]",
            "s = Div(raw, byte) t = Sub(s, mean) x = Div(t, std)",
            (UNIT - MEAN) / STD,
        ),
        ("float[1,3,2,2]", "t = Sub(raw, mean) x = Div(t, std)", (UNIT - MEAN) / STD),
        ("float[1,3,2,2]", "t = Mul(raw, two) x = Sub(t, unity)", 2 * UNIT - 1),
        ("float[1,3,2,2]", "t = Sub(raw, caffe) x = Mul(t, step)", UNIT[::-1] - CAFFE / 255),
        ("uint8[1,3,2,2]", "t = Cast<to=1>(raw) x = Div(t, byte)", UNIT),
        ("int8[1,3,2,2]", "x = DequantizeLinear(raw, step, lowest)", UNIT),
        ("int8[1,3,2,2]", "x = DequantizeLinear(raw, wide, middle)", (UNIT - MEAN) / STD),
        ("int8[1,3,2,2]", "t = Cast<to=1>(raw) x = Div(t, byte)", UNIT - 128 / 255),
    ],
)
def test_a_graph_that_scales_its_input_needs_no_preset(given, nodes, values, net, monkeypatch):
    built, build = [], opening.build_network
    monkeypatch.setattr(
        opening, "build_network", lambda p, *rest: built.append(p) or build(p, *rest)
    )
    model = core.import_network(written(net, "y", f"{nodes} {BODY} y = Softmax(z)", f"{given} raw"))
    assert probabilities(model) == pytest.approx(softmax(scores(values)), abs=1e-4)
    restore_ends(built[0])
    assert built[0] == onnx.load(net)


def test_a_scaling_that_shows_no_range_settles_nothing(net):
    with pytest.raises(core.UsageError, match="does not say how to scale"):
        core.import_network(written(net, "z", f"x = Mul(raw, two) {BODY}", "float[1,3,2,2] raw"))


def test_an_input_of_whole_numbers_refuses_fractions(net):
    written(net, "z", f"x = DequantizeLinear(raw, step, lowest) {BODY}", "int8[1,3,2,2] raw")
    with pytest.raises(core.UsageError, match="whole numbers up to 255"):
        core.import_network(net, preset="unit")


def test_the_shared_exports_answer_as_the_reference_evaluator_does(test_data):
    cases = [path.parent for path in sorted(test_data.glob("faults/exported/*/pictures"))]
    assert len(cases) == 12
    for case in cases:
        wanted = json.loads((case / "expected.json").read_text("utf-8"))
        source, *flags = wanted["import"]
        given = dict(zip(flags[::2], flags[1::2], strict=True))
        labels = given.get("--labels") and case / given["--labels"]
        model = core.import_network(case / source, labels, given.get("--preset"))
        for name, (label, probability) in wanted["answers"].items():
            verdict = model.predict(case / "pictures" / name)
            assert (verdict.label, verdict.probability) == (
                label,
                pytest.approx(probability, abs=0.02),
            )
