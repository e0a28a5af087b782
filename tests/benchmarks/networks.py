"""Tracing stock ImageNet networks: how true the maps are, and their cost in onnxruntime passes.

All but the ResNet need the `torch` extra. Costs are of processor time, on one thread.
"""

import os
import time
from statistics import fmean, median

import numpy as np

import core
from core.analysis.faithfulness import blurred_scores, box_sums, rectangles
from core.base.onnx_sessions import GraphSession
from core.imaging.pictures import as_image
from tests.benchmarks.harness import Row, at_least, caltech_folder, skipped
from tests.benchmarks.imagenet_figures import beside
from tests.benchmarks.peers import peer_of

NETWORKS = {  # With the passes that an explanation must and should take. LXT's come last.
    "ResNet-18": ("timm/resnet18.a1_in1k", 4, 2.2),
    "MobileNetV2": ("timm/mobilenetv2_100.ra_in1k", 8, 3),
    "MobileNetV3": ("timm/mobilenetv3_small_100.lamb_in1k", 8, 3),
    "EfficientNet-B0": ("timm/efficientnet_b0.ra_in1k", 8, 3),
    "ConvNeXt-T": ("timm/convnext_tiny.fb_in1k", 5, 2.2),
    "Swin-T": ("microsoft/swin-tiny-patch4-window7-224", 3, 2),
    "ViT-T": ("timm/vit_tiny_patch16_224.augreg_in21k_ft_in1k", 3, 2),
    "DeiT-T": ("timm/deit_tiny_patch16_224.fb_in1k", 3, 2),
}
_CLASSES = ("Leopards", "Motorbikes", "airplanes", "kangaroo")
"""The rule was tuned on the test data's other four."""
_ERASED, _SCENES = 8, 40


def bare_pass(model, image):
    """The imported file, with onnxruntime's own optimisations and nothing of ours."""
    proto = model.network.definition.proto()
    axes = proto.graph.input[0].type.tensor_type.shape.dim[2:]
    for axis, side in zip(axes, image.shape, strict=False):
        axis.dim_value = side
    session = GraphSession(proto.SerializeToString())
    feed = {proto.graph.input[0].name: model.network.preprocessing.apply(image)[None]}
    return lambda: session.run((), feed)


class Yardsticks:
    """They judge any function from an image and a pair of classes to a map."""

    def __init__(self, model):
        spec, self.erased, self.scenes = model.network.input, [], []
        photos = [sorted((caltech_folder() / name).glob("*.jpg")) for name in _CLASSES]
        for seed, path in enumerate(path for some in photos for path in some[:_ERASED]):
            why = model.explain(path)
            boxes = rectangles(spec.shape, np.random.default_rng(seed))
            scores = np.array([*blurred_scores(model, why.image, boxes, None, why.classes)])
            self.erased.append((why.image, why.classes, boxes, why.score - scores))
        for number in range(_SCENES):
            kinds = number % 4, (number + 1 + number // 4 % 3) % 4
            paths = [photos[kind][_ERASED + number] for kind in kinds]
            classes = tuple(model.predict(path).label for path in paths)
            if classes[0] != classes[1]:
                self.scenes.append((as_image(beside(*paths), spec), classes))
        self._bare = bare_pass(model, self.erased[0][0])

    def prediction(self, mapped):
        """And the median slope."""
        found = [(box_sums(mapped(*case[:2]), case[2]), case[3]) for case in self.erased]
        slope = median(claims @ falls / (claims @ claims) for claims, falls in found)
        return fmean(np.corrcoef(*each)[0, 1] for each in found), slope

    def signs_right(self, mapped):
        halves = (np.hsplit(mapped(*scene), 2) for scene in self.scenes)
        return fmean(left.sum() > 0 > right.sum() for left, right in halves)

    def passes(self, mapped):
        """And a pass's milliseconds. Each runs twice, so that neither meets a cold cache."""
        times = [[_seconds(self._bare), _seconds(mapped, *case[:2])] for case in self.erased[::2]]
        bare, ours = np.median(times, axis=0)
        return ours / bare, 1000 * bare


def _seconds(work, *arguments):
    work(*arguments)
    start = time.process_time()
    work(*arguments)
    return time.process_time() - start


def rows_of(name, source, must, goal):
    model = core.import_network(source, stretch=True)
    judge, anchor = Yardsticks(model), model.network.anchor.name

    def mapped(image, classes):
        return model.explain(image, classes=classes).pixels

    def first(image, classes):
        return model.explain(image, classes=classes).contributions(anchor)

    (prediction, slope), (passes, milliseconds) = judge.prediction(mapped), judge.passes(mapped)
    limits = (2, 1.2) if milliseconds > 10 else (None, None)
    found = [
        Row(f"{name}: prediction", prediction, 0.3, 0.65, "", f"slope {slope:.2f}", True),
        at_least(
            f"{name}: signs right in {len(judge.scenes)} scenes",
            judge.signs_right(mapped),
            0.8,
            0.95,
        ),
        Row(f"{name}: to the pixels", passes, must, goal, "passes", f"of {milliseconds:.1f} ms"),
        Row(f"{name}: first map", judge.passes(first)[0], *limits, "passes"),
    ]
    if peer := peer_of(source, model):
        title, theirs = peer
        note = (
            f"prediction {judge.prediction(theirs)[0]:.2f}, signs {judge.signs_right(theirs):.2f}"
        )
        found.append(Row(f"{name}: {title}", judge.passes(theirs)[0], unit="passes", note=note))
    return found


def rows(floor):
    if caltech_folder() is None:
        return [skipped("Tracing networks")]
    os.environ["OMP_NUM_THREADS"] = "1"
    found = []
    for name, settings in NETWORKS.items():
        try:
            found += rows_of(name, *settings)
        except core.HmaxError as error:
            found.append(skipped(name, why=str(error)))
    predictions = [row.measured for row in found if row.work.endswith("prediction")]
    return [*found, at_least("Mean prediction", fmean(predictions or [0]), 0.42)]
