import os
from dataclasses import replace
from pathlib import Path

import numpy as np
import onnx
import onnxruntime
import pytest
from onnx import helper, numpy_helper

import core
from core.families.onnx import export
from explorer.cli import main
from tests.core.families.onnx.graphs import residual_proto, score_only_proto
from tests.networks import colour_network, import_in_process, write_colours

SAMPLES = Path(__file__).parents[3] / "samples"
LAYERS = ("gemm", "matmul", "half", "constant", "lone", "scaled", "convolution")


@pytest.fixture(autouse=True)
def _quickly(monkeypatch):
    import_in_process(monkeypatch)


def users_file(path, layer):
    """A batch of any size, metadata, and the features as a second output."""
    rng, node = np.random.default_rng(0), helper.make_node
    count, kind = 1 if layer == "lone" else 3, np.float16 if layer == "half" else np.float32
    shapes = {"filters": (5, 3, 1, 1), "w": (count, 5), "b": (count,)}
    shapes["w"] = {"matmul": (5, 3), "convolution": (3, 5, 1, 1)}.get(layer, shapes["w"])
    tensors = {n: numpy_helper.from_array(kind(rng.normal(size=s)), n) for n, s in shapes.items()}
    last = [node("Gemm", ["features", "w", "b"], ["z"], transB=1)]
    if layer == "matmul":
        last = [node("MatMul", ["features", "w"], ["y"]), node("Add", ["y", "b"], ["z"])]
    elif layer == "constant":
        last.insert(0, node("Constant", [], ["w"], value=tensors.pop("w")))
    elif layer == "scaled":
        last = [node("Gemm", ["features", "w", "b"], ["z"], transB=1, alpha=2.0)]
    elif layer == "convolution":
        last = [
            node("Conv", ["map", "w", "b"], ["maps"]),
            node("GlobalAveragePool", ["maps"], ["y"]),
            node("Flatten", ["y"], ["z"]),
        ]
    nodes = [
        node("Conv", ["photo", "filters"], ["sums"]),
        node("Relu", ["sums"], ["map"]),
        node("GlobalAveragePool", ["map"], ["means"]),
        node("Flatten", ["means"], ["features"]),
        *last,
        node("Sigmoid" if layer == "lone" else "Softmax", ["z"], ["chances"]),
    ]
    ends = {"photo": ["n", 3, 12, 16], "chances": ["n", count], "features": ["n", 5]}
    first, *rest = (
        helper.make_tensor_value_info(n, tensors["b"].data_type, s) for n, s in ends.items()
    )
    graph = helper.make_graph(nodes, "theirs", [first], rest, list(tensors.values()))
    proto = helper.make_model(graph, opset_imports=[helper.make_opsetid("", 11)], ir_version=6)
    helper.set_model_props(proto, {"author": "them"})
    onnx.save(proto, path)
    return proto


def changed(model):
    task, rng = model.task(), np.random.default_rng(1)
    weights, biases = (x + rng.normal(0, 0.3, x.shape) for x in (task.weights, task.biases))
    return model.with_task(replace(task, weights=weights, biases=biases))


def images(model, count):
    return np.random.default_rng(2).random((count, *model.network.input.shape), np.float32)


@pytest.mark.parametrize("layer", LAYERS)
def test_a_users_file_comes_back_with_only_its_last_layer_changed(layer, tmp_path):
    theirs = users_file(tmp_path / "theirs.onnx", layer)
    changed(core.import_network(tmp_path / "theirs.onnx", preset="unit")).save(tmp_path / "m.hmax")
    assert main(["export", str(tmp_path / "m.hmax"), "-o", str(tmp_path / "new.onnx")]) == 0
    model, ours = core.Model.load(tmp_path / "m.hmax"), onnx.load(tmp_path / "new.onnx")
    onnx.checker.check_model(ours)
    batch = images(model, 4)
    feed = {"photo": batch.transpose(0, 3, 1, 2).astype("f2" if layer == "half" else "f4")}
    (found,) = onnxruntime.InferenceSession(tmp_path / "new.onnx").run(["chances"], feed)
    wanted = np.array([[*model.predict(each).probabilities.values()] for each in batch])
    assert np.allclose(found, wanted[:, -found.shape[1] :], atol=5e-3 if layer == "half" else 1e-5)
    assert ours.graph.initializer[0] == theirs.graph.initializer[0]
    for proto in (ours, theirs):
        del proto.graph.initializer[:]
        if layer in ("constant", "scaled"):
            del proto.graph.node[4:-1]
    assert ours == theirs


@pytest.mark.parametrize(
    "source",
    [residual_proto, score_only_proto, "convolution", *sorted(SAMPLES.glob("model-v2*"))],
)
def test_any_other_model_imports_again_without_flags(source, tmp_path):
    if isinstance(source, Path):
        model = core.Model.load(source)
    else:
        path = tmp_path / "net.onnx"
        onnx.save(source(), path) if callable(source) else users_file(path, source)
        body = core.import_network(path, mean=(0.4, 0.5, 0.6), std=(0.2, 0.3, 0.4), crop=0.8)
        model = core.train(write_colours(tmp_path / "colours"), network=body).model
    for _ in range(2):
        core.export_onnx(model, tmp_path / "new.onnx")
        onnx.checker.check_model(tmp_path / "new.onnx")
        again = core.import_network(tmp_path / "new.onnx")
        assert model.network.obstacle or not again.network.obstacle
        photo = np.random.default_rng(0).integers(0, 256, (50, 70, 3), np.uint8)
        old, new = model.predict(photo), again.predict(photo)
        assert new.scores == pytest.approx(old.scores, abs=1e-4)
        assert new.probabilities == pytest.approx(old.probabilities, abs=1e-3)
        model = changed(again)


def test_nothing_is_written_that_is_wrong_or_that_would_replace_the_users_file(
    tmp_path, monkeypatch
):
    users_file(theirs := tmp_path / "theirs.onnx", "gemm")
    model = changed(core.import_network(theirs, preset="unit"))
    with pytest.raises(core.SaveError, match="not replaced"):
        core.export_onnx(model, theirs)
    monkeypatch.setattr(export, "_edits", lambda original, *_: [original])
    with pytest.raises(core.UsageError, match="nothing was written"):
        core.export_onnx(model, tmp_path / "new.onnx")
    assert [path.name for path in tmp_path.iterdir()] == ["theirs.onnx"]


def test_hmax_is_refused(tmp_path, capsys):
    assert main(["export", "default", "-o", str(tmp_path / "out" / "new.onnx")]) == 2
    assert "HMAX with" in capsys.readouterr().err
    assert not (tmp_path / "out").exists()


@pytest.mark.skipif("HMAX_EXPLORER_TEST_DATA" not in os.environ, reason="needs the test data")
def test_real_files_of_old_opsets(tmp_path):
    folder, new = Path(os.environ["HMAX_EXPLORER_TEST_DATA"], "networks"), tmp_path / "new.onnx"
    core.export_onnx(changed(core.import_network(folder / "mnist.onnx", preset="bytes")), new)
    assert onnx.load(new).graph.node == onnx.load(folder / "mnist.onnx").graph.node
    squeezed = core.import_network(folder / "SqueezeNet_fp16.onnx", preset="bytes")
    assert core.export_obstacle(squeezed) is None
    assert "does not end in a linear layer" in core.export_obstacle(changed(squeezed))


def test_a_quantised_last_layer_gains_a_correction(tmp_path):
    theirs = users_file(tmp_path / "theirs.onnx", "gemm")
    graph, rounded = theirs.graph, np.random.default_rng(0).integers(-99, 99, (3, 5), np.int8)
    graph.initializer[1].CopyFrom(numpy_helper.from_array(rounded, "bytes"))
    graph.initializer.append(numpy_helper.from_array(np.float32(0.02), "step"))
    graph.node.insert(0, helper.make_node("DequantizeLinear", ["bytes", "step"], ["w"]))
    onnx.save(theirs, tmp_path / "theirs.onnx")
    model = changed(core.import_network(tmp_path / "theirs.onnx", preset="unit"))
    core.export_onnx(model, tmp_path / "new.onnx")
    (image,) = batch = images(model, 1)
    session = onnxruntime.InferenceSession(tmp_path / "new.onnx")
    found = session.run(["chances"], {"photo": batch.transpose(0, 3, 1, 2)})[0]
    assert np.allclose(found, [*model.predict(image).probabilities.values()], atol=1e-5)


def test_a_file_that_leaves_its_last_axis_of_colours_open_is_exported(tmp_path):
    proto = colour_network()
    proto.graph.node[0].input[0] = "planes"
    turning = helper.make_node("Transpose", ["picture"], ["planes"], perm=[0, 3, 1, 2])
    proto.graph.node.insert(0, turning)
    for axis, name in zip(proto.graph.input[0].type.tensor_type.shape.dim, "nhwc", strict=True):
        axis.dim_param = name
    onnx.save(proto, tmp_path / "theirs.onnx")
    model = core.import_network(tmp_path / "theirs.onnx", preset="bytes", size=(12, 16))
    core.export_onnx(changed(model), tmp_path / "new.onnx")
    assert onnx.load(tmp_path / "new.onnx").graph.input == proto.graph.input
