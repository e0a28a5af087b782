"""A network at work: lazy layers, drawn weights, its file, and worker processes."""

import gc
import json
import os
import pickle
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from onnx import numpy_helper

from core import Draws, Model, ModelFileError, UsageError
from core.base.onnx_graphs import GraphWriter
from core.base.workers import call_in_worker
from core.families.onnx import storage
from core.families.onnx.backward import Segment
from core.families.onnx.preprocessing import Preprocessing
from tests.core.families.onnx.graphs import (
    SIGNED,
    Net,
    build_model,
    residual_model,
    score_only_proto,
)
from tests.core.families.onnx.test_rules import excited, swish

SAMPLES = Path(__file__).parents[3] / "samples"
IMAGE = (np.arange(24 * 20 * 3).reshape(24, 20, 3) * 7 % 31 / 30).astype(np.float32)


def test_a_layer_is_worked_out_only_when_asked_for_and_only_once(monkeypatch):
    model, steps, down = residual_model(), [], Segment.down
    monkeypatch.setattr(Segment, "down", lambda *args: steps.append(1) or down(*args))
    why = model.explain(IMAGE)
    why.contributions(why.network.map_layers[0].name)
    assert len(steps) == 1
    assert len(why.totals) == 5
    assert why.pixels.any()
    assert len(steps) == 3


def test_other_preprocessing_shares_the_sessions():
    network = residual_model().network
    other = network.with_preprocessing(Preprocessing(SIGNED.mean, SIGNED.std, 1, bgr=True))
    assert other.passes is network.passes
    assert other.fingerprint != network.fingerprint
    assert_array_equal(other.features(IMAGE[..., ::-1]), network.features(IMAGE))
    with pytest.raises(UsageError, match="import it again for 9 by 9"):
        network.with_preprocessing(Preprocessing(size=(9, 9)))


def test_a_session_does_not_depend_on_the_arrays_that_it_was_made_from():
    writer, weights = GraphWriter(), np.ones(50_000, np.float32)
    program = writer.program([writer.add("Mul", writer.input("x", (1,)), weights)])
    program.session()
    weights[:] = 0
    assert program({"x": np.ones(1, np.float32)})[0].all()


def residual_end(n, x):
    branch = n.conv(x)
    return n.relu(n.join("Add", branch, n.conv(n.input, kernel=(1, 1))))


ENDS = {  # With the nodes that hold the last layer's weights, in the features' order.
    "residual": (residual_end, [2]),
    "grouped swish": (lambda n, x: swish(n, n.conv(x, 6, strides=(2, 1), group=2)), [2]),
    "branches": (lambda n, x: n.relu(n.concat(n.conv(x, 2), n.conv(x, 3, (1, 1)))), [2, 3]),
    "hidden linear": (lambda n, x: n.reshape(n.relu(n.linear(n.flatten(x), 3)), 1, 3, 1, 1), [3]),
}


@pytest.mark.parametrize("name", ENDS)
def test_drawn_weights_change_a_feature_as_a_network_with_them_would(name):
    (end, holders), net, draws = ENDS[name], Net(slow=False), Draws(3, sigma=0.3)
    pooled = net.over_places(end(net, net.relu(net.conv(net.input))))
    logits = net.linear(net.flatten(pooled), 2)
    features, changes = net.model(logits).network.feature_changes(net.image, draws)
    stored = {tensor.name: tensor for tensor in net.constants}
    wanted, start = [], 0
    for tensor in (stored[net.nodes[number].input[1]] for number in holders):
        learned = numpy_helper.to_array(tensor)
        rows = learned.reshape(len(learned), -1)
        lengths = np.linalg.norm(rows, axis=1, keepdims=True)
        drawn = rows / lengths + draws.noise(rows.shape[1])[2]
        drawn *= lengths / np.linalg.norm(drawn, axis=1, keepdims=True)
        tensor.CopyFrom(numpy_helper.from_array(drawn.reshape(learned.shape), tensor.name))
        wanted += list(net.model(logits).features(net.image)[start : start + len(rows)])
        start += len(rows)
    assert changes.shape == (len(features), 3)
    assert np.abs(changes).max() > 0.01
    assert_allclose(features + changes[:, 2], wanted, atol=1e-5)


@pytest.mark.parametrize("end", [lambda n, x: n.over_places(excited(n, x)), lambda n, x: x])
def test_features_without_weights_of_their_own_cannot_be_varied(end):
    net = Net(slow=False)
    network = net.model(net.linear(net.flatten(end(net, net.conv(net.input))), 2)).network
    assert network.layers
    with pytest.raises(UsageError, match="cannot be varied"):
        network.feature_changes(net.image, Draws(2))


@pytest.mark.parametrize(
    ("name", "score", "fingerprint"),
    [
        ("v2-onnx", 1.17629, "3fb313340d0f8d1c"),
        ("v2-onnx-score-only", -1.36451, "02d0bf75a5e8b52f"),
        ("v3-onnx", 2.31616, "6cb5746493354e4b"),
    ],
)
def test_stored_files_open_traced_and_keep_their_identity(name, score, fingerprint, tmp_path):
    stored = Model.load(SAMPLES / f"model-{name}.hmax")
    stored.save(tmp_path / "again.hmax")
    for model in (stored, Model.load(tmp_path / "again.hmax")):
        why = model.explain(IMAGE[: model.network.input.height], classes=("a", "b"))
        assert why.score == pytest.approx(score, abs=1e-4)
        assert why.pixels.sum() + why.unplaced == pytest.approx(score - why.bias, abs=1e-4)
        assert model.network.fingerprint.startswith(fingerprint)


def test_a_stored_network_that_cannot_be_read_anew_still_scores(monkeypatch):
    monkeypatch.delattr("core.families.onnx.tracing.Translation")
    model = Model.load(SAMPLES / "model-v2-onnx-score-only.hmax")
    assert "could not reproduce" in model.network.obstacle
    assert model.network.fingerprint.startswith("02d0bf75a5e8b52f")
    assert model.score(IMAGE, classes=("a", "b")) == pytest.approx(-1.36451, abs=1e-4)


def test_the_users_file_is_kept_whole_and_its_weights_only_once():
    net = Net(slow=False)
    features = net.flatten(net.over_places(net.relu(net.conv(net.input, 200))))
    proto = net.proto(logits := net.linear(features, 300, lone_bias=True))
    network = build_model(proto, None, SIGNED, "tiny net").network
    assert network.definition.proto() == proto
    assert network.definition.structure.last_layer == (features.name, logits.name)
    assert network.definition.data.nbytes < 1.05 * proto.ByteSize()


def test_a_network_that_can_only_score_survives_its_file(tmp_path):
    model = build_model(score_only_proto(), None, SIGNED, "tiny net")
    model.save(tmp_path / "model")
    back = Model.load(tmp_path / "model")
    assert back.network.fingerprint == model.network.fingerprint
    assert (back.score(IMAGE), back.network.obstacle) == (
        model.score(IMAGE),
        model.network.obstacle,
    )


@pytest.mark.parametrize(
    "spoil",
    [
        lambda graph, arrays: graph["operations"][0].update(kind="Loop"),
        lambda graph, arrays: graph["operations"].reverse(),
        lambda graph, arrays: graph["shapes"].popitem(),
        lambda graph, arrays: arrays.update(data=arrays["data"][:-8]),
    ],
)
def test_a_damaged_graph_is_refused(spoil, tmp_path):
    with np.load(SAMPLES / "model-v2-onnx.hmax") as archive:
        arrays = dict(archive)
    metadata = json.loads(arrays["metadata"].tobytes())
    spoil(metadata["graph"], arrays)
    arrays["metadata"] = np.frombuffer(json.dumps(metadata).encode(), np.uint8)
    np.savez(tmp_path / "spoilt.npz", **arrays)
    with pytest.raises(ModelFileError, match="is damaged"):
        Model.load(tmp_path / "spoilt.npz")


def test_workers_get_large_weights_as_a_private_file_that_is_never_stale(monkeypatch, tmp_path):
    monkeypatch.setattr(storage, "_SMALL_BYTES", 0)
    monkeypatch.setattr(storage, "cache_folder", lambda: tmp_path)
    folder = tmp_path / "networks"
    model = residual_model(7)
    assert pickle.loads(pickle.dumps(model)).score(IMAGE) == model.score(IMAGE)
    assert not folder.exists()
    first = model.network.definition.reduced_for_workers()[1][-1]
    assert os.name == "nt" or first.stat().st_mode & 0o077 == 0
    first.write_bytes(bytes(first.stat().st_size))
    os.utime(first, (0, 0))
    assert_allclose(call_in_worker(features_of, IMAGE, model), model.features(IMAGE), atol=1e-5)
    assert len(list(folder.iterdir())) == 1
    del model
    gc.collect()
    assert os.name == "nt" or not any(folder.iterdir())


def features_of(image, model):
    return model.features(image)


@pytest.mark.parametrize("odd", [{"mean": (1e308, 0, 0)}, {"std": (1, 1e-40, 1)}, {"scale": 1e39}])
def test_preprocessing_that_would_overflow_is_refused(odd):
    with pytest.raises(UsageError, match="is huge for std"):
        Preprocessing(**odd)
