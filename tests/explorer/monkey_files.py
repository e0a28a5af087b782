"""What the monkey finds on its disk: pictures, their annotations and labels, and networks."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
import onnx
from onnx import helper, numpy_helper
from PIL import Image

import core
from explorer import bundled
from tests import drawn
from tests.core.masks.encodings import Drawing, coco, labelme

_CLASSES = ("chair", "dalmatian, coach dog", "<b>mug", "=1+1")
_CORNERS = np.array([(0.3, 0.25), (0.7, 0.25), (0.75, 0.8), (0.25, 0.8)])


@dataclass(frozen=True)
class MonkeyFiles:
    pictures: Path
    """Class folders without masks."""
    folders: list[Path]
    files: list[Path]
    models: list[Path]


def write_files(root):
    pictures, drawings = root / "pictures", []
    for kind in ("chair", "dalmatian"):
        (pictures / kind).mkdir(parents=True)
        for number in range(7):
            name = f"{kind}/<b>{number}.png"
            with Image.open(bundled.resource_path(f"variety/{kind}-{number:02}.png")) as picture:
                picture.thumbnail((160, 160))
                picture.save(pictures / name)
                corners = (_CORNERS * picture.size).tolist()
                drawings.append(Drawing(name, picture.size, (kind, corners)))
    (pictures / "chair" / "broken.jpg").write_bytes(b"\xff\xd8\xff")
    rows = (f"{each.name},{('odd', 'even')[n % 2]}" for n, each in enumerate(drawings))
    (root / "labels.csv").write_text("\n".join(["file,label", *rows]), encoding="utf-8")
    (root / "classes.txt").write_text("\n".join(_CLASSES), encoding="utf-8")
    onnx.save(_network("Relu"), root / "net.onnx")
    onnx.save(_network("Sin"), root / "score-only.onnx")
    annotations = [coco("polygons")(drawings, root), labelme(drawings, root / "labelme")]
    files = [*sorted(root.glob("*.*")), *sorted(pictures.glob("*/*"))]
    return MonkeyFiles(pictures, [annotations[1], root], files, _models(root, pictures))


def _models(root, pictures):
    imported, score_only = (
        core.import_network(root / name, root / "classes.txt", "signed", crop=0.9)
        for name in ("net.onnx", "score-only.onnx")
    )
    assert imported.network.layers
    assert not score_only.network.layers
    made = {
        "small": drawn.small_model(classes=3, bias=True),
        "imported": imported,
        "score-only": score_only,
        "svm": core.train(pictures, network=imported).model,
    }
    for name, model in made.items():
        model.save(root / f"{name}.hmax")
    return [bundled.model_path(), bundled.model_path("shapes"), *(root / f"{n}.hmax" for n in made)]


def _network(activation):
    """Two convolutions on a colour input that is not square."""
    rng = np.random.default_rng(0)
    shapes = {"w1": (6, 3, 5, 5), "b1": (6,), "w2": (16, 6, 3, 3), "w3": (4, 16), "b3": (4,)}
    graph = helper.make_graph(
        [
            helper.make_node("Conv", ["picture", "w1", "b1"], ["c1"], strides=(2, 2), pads=[2] * 4),
            helper.make_node(activation, ["c1"], ["r1"]),
            helper.make_node("MaxPool", ["r1"], ["p1"], kernel_shape=(2, 2), strides=(2, 2)),
            helper.make_node("Conv", ["p1", "w2"], ["c2"], pads=[1] * 4),
            helper.make_node("Relu", ["c2"], ["map"]),
            helper.make_node("GlobalAveragePool", ["map"], ["means"]),
            helper.make_node("Flatten", ["means"], ["features"]),
            helper.make_node("Gemm", ["features", "w3", "b3"], ["logits"], transB=1),
        ],
        "monkey",
        [helper.make_tensor_value_info("picture", onnx.TensorProto.FLOAT, [1, 3, 32, 48])],
        [helper.make_tensor_value_info("logits", onnx.TensorProto.FLOAT, [1, len(_CLASSES)])],
        [
            numpy_helper.from_array(rng.normal(0, 0.3, shape).astype(np.float32), name)
            for name, shape in shapes.items()
        ],
    )
    return helper.make_model(graph, opset_imports=[helper.make_opsetid("", 17)], ir_version=8)
