"""Small networks as users would bring them, and a way to import them without a process each."""

import numpy as np
import onnx
from onnx import helper, numpy_helper
from PIL import Image

from core.importing import opening

COLOURS = ("red", "green", "blue")


def import_in_process(monkeypatch):
    monkeypatch.setattr(opening, "_try_apart", lambda source, asked, _: opening._try(source, asked))


def colour_network(size=(12, 16), **metadata):
    """Names a picture's colour. It wants BGR from 0 to 255: a lesser value is as good as black."""
    weights = {
        "filters": np.eye(3).reshape(3, 3, 1, 1),
        "thresholds": np.full(3, -20),
        "weights": np.eye(3)[::-1] / 20,
    }
    graph = helper.make_graph(
        [
            helper.make_node("Conv", ["picture", "filters", "thresholds"], ["sums"]),
            helper.make_node("Relu", ["sums"], ["map"]),
            helper.make_node("GlobalAveragePool", ["map"], ["means"]),
            helper.make_node("Flatten", ["means"], ["features"]),
            helper.make_node("Gemm", ["features", "weights"], ["logits"], transB=1),
        ],
        "colours",
        [helper.make_tensor_value_info("picture", onnx.TensorProto.FLOAT, [1, 3, *size])],
        [helper.make_tensor_value_info("logits", onnx.TensorProto.FLOAT, [1, 3])],
        [numpy_helper.from_array(w.astype(np.float32), name) for name, w in weights.items()],
    )
    proto = helper.make_model(graph, opset_imports=[helper.make_opsetid("", 17)], ir_version=8)
    helper.set_model_props(proto, metadata)
    return proto


def write_colours(folder, count=4):
    """Dim, noisy pictures of each colour, in class folders."""
    rng = np.random.default_rng(0)
    for channel, name in enumerate(COLOURS):
        (folder / name).mkdir(parents=True)
        for number in range(count):
            pixels = rng.integers(0, 30, (20, 20, 3), np.uint8)
            pixels[..., channel] += 60
            Image.fromarray(pixels).save(folder / name / f"{number}.png")
    return folder


def stripe_network(count):
    """Says which column of a grey picture is the brightest."""
    weights = numpy_helper.from_array(8 * np.eye(count, dtype=np.float32), "weights")
    graph = helper.make_graph(
        [
            helper.make_node("Flatten", ["picture"], ["features"]),
            helper.make_node("Gemm", ["features", "weights"], ["logits"]),
        ],
        "stripes",
        [helper.make_tensor_value_info("picture", onnx.TensorProto.FLOAT, [1, 1, 1, count])],
        [helper.make_tensor_value_info("logits", onnx.TensorProto.FLOAT, [1, count])],
        [weights],
    )
    return helper.make_model(graph, opset_imports=[helper.make_opsetid("", 17)], ir_version=8)


def write_stripes(folder, names, count):
    for column, name in enumerate(names):
        (folder / name).mkdir(parents=True)
        for number in range(count):
            pixels = np.full((2, len(names)), number, np.uint8)
            pixels[:, column] = 255
            Image.fromarray(pixels).save(folder / name / f"{number}.png")
    return folder
