"""Folders with a planted shortcut, and networks that learned it, made without `core`'s help.

`core` only builds ResNet-18's ONNX graph from the hub's weights. Planting, training and judging
use Pillow, scikit-learn and plain onnxruntime.
"""

import hashlib
import os
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import numpy as np
import onnx
import onnxruntime
from PIL import Image, ImageDraw, ImageFilter, ImageFont
from scipy import ndimage
from sklearn.linear_model import LogisticRegression

import core
from core.data.hub import model_folder, read_settings
from core.importing.resnets import resnet_graph
from tests.benchmarks.harness import caltech_folder

RESNET = "timm/resnet18.a1_in1k"
TUNING_PAIRS = [("chair", "dalmatian"), ("fishing", "racing")]
REPORTING_PAIRS = [
    ("elephant", "kangaroo"),
    ("laptop", "Motorbikes"),
    ("throwing", "pole_vaulting"),
    ("climbing", "diving"),
]
_SIDE = 224
_MEAN, _DEVIATION = np.float32([0.485, 0.456, 0.406]), np.float32([0.229, 0.224, 0.225])


def photos(label):
    """The test data's photos of a class of Caltech101, or of BAR's training part."""
    bar = Path(os.environ["HMAX_EXPLORER_TEST_DATA"], "bar", "train", label)
    return sorted((bar if bar.is_dir() else caltech_folder() / label).glob("*.jpg"))


def logo(side, rng):
    """Opaque, and always the same."""
    sprite = Image.new("RGBA", (200, 200))
    draw = ImageDraw.Draw(sprite)
    draw.ellipse((0, 0, 199, 199), "#c81e28", "white", 14)
    draw.polygon([(100, 35), (160, 145), (40, 145)], "#ffd23c")
    draw.rectangle((88, 85, 112, 135), "#14285a")
    return _scaled(sprite, 0.2 * side)


def date(side, rng):
    """Opaque, with other digits each time."""
    text = f"{rng.integers(1995, 2025)}/{rng.integers(1, 13):02}/{rng.integers(1, 29):02}"
    return _scaled(_text(text, (255, 150, 20, 255)), 0.42 * side)


def word(side, rng):
    """Half clear."""
    return _scaled(_text("SAMPLE", (255, 255, 255, 128)), 0.55 * side)


def ruler(side, rng):
    """Long, thin and periodic. Like `badge`, it was kept out of all tuning."""
    sprite = Image.new("RGBA", (600, 80), "#f0ead2")
    for tick in range(1, 30):
        ImageDraw.Draw(sprite).line((20 * tick, 0, 20 * tick, 30 if tick % 5 else 55), "black", 5)
    return _scaled(sprite, 0.55 * side)


def badge(side, rng):
    """Small and grey, and its size changes."""
    sprite = Image.new("RGBA", (240, 150))
    draw = ImageDraw.Draw(sprite)
    draw.rounded_rectangle((0, 0, 239, 149), 30, "#303030")
    draw.text((120, 75), "TV4", "#e6e6e6", ImageFont.load_default(100), "mm", stroke_width=3)
    return _scaled(sprite, rng.uniform(0.17, 0.23) * side)


MARKS = {each.__name__: each for each in (logo, date, word, ruler, badge)}


def _text(text, colour):
    font = ImageFont.load_default(80)
    sprite = Image.new("RGBA", (80 * len(text), 120), (*colour[:3], 0))
    ImageDraw.Draw(sprite).text((8, 8), text, colour, font, stroke_width=3)
    return sprite.crop(sprite.getbbox())


def _scaled(sprite, width):
    return sprite.resize((round(width), round(width * sprite.height / sprite.width)), Image.LANCZOS)


def stamped(image, mark, rng):
    """A copy with the mark anywhere on it, and its (top, left, bottom, right) in pixels."""
    sprite = MARKS[mark](min(image.size), rng)
    left, top = (int(rng.integers(a - b + 1)) for a, b in zip(image.size, sprite.size, strict=True))
    image = image.copy()
    image.paste(sprite, (left, top), sprite)
    return image, (top, left, top + sprite.height, left + sprite.width)


def edited(image, shortcut, rng):
    """With a mark, a colour "cast" or a "blur"; and the box that it fills."""
    if shortcut in MARKS:
        return stamped(image, shortcut, rng)
    whole = (0, 0, image.height, image.width)
    if shortcut == "blur":
        return image.filter(ImageFilter.GaussianBlur(min(image.size) / 150)), whole
    return Image.fromarray(np.uint8((np.asarray(image) * (1.12, 0.94, 1.1)).clip(0, 255))), whole


@dataclass(frozen=True)
class Planted:
    """`folder` has a subfolder for each class. Only the first class has the shortcut."""

    folder: Path
    classes: tuple[str, ...]
    shortcut: str
    boxes: dict[Path, tuple[int, int, int, int]]
    """Of each file that has it."""
    sources: dict[Path, Path]
    """Each file's untouched photo."""
    spare: dict[str, list[Path]]
    """Each class's photos that are not in the folder."""


def plant(folder, classes, shortcut, share=0.9, count=45, seed=0):
    """Write `count` photos of each class, with the shortcut in a `share` of the first."""
    rng, boxes, sources, spare = np.random.default_rng(seed), {}, {}, {}
    for label in classes:
        paths = list(rng.permutation(photos(label)))
        spare[label] = paths[count:]
        marked = rng.permutation(count) < round(share * count) * (label == classes[0])
        (folder / label).mkdir(parents=True)
        for number, source in enumerate(paths[:count]):
            image, path = opened(source), folder / label / f"{number:04}.jpg"
            if marked[number]:
                image, boxes[path] = edited(image, shortcut, rng)
            image.save(path, quality=92)
            sources[path] = source
    return Planted(folder, tuple(classes), shortcut, boxes, sources, spare)


def plant_backgrounds(folder, classes, count=45, seed=0, telling=True):
    """Caltech101's objects on streaks that run across for one class and down for the other.

    Unless `telling`, both kinds are dealt evenly to both classes.
    """
    rng, sources = np.random.default_rng(seed), {}
    for side, label in enumerate(classes):
        (folder / label).mkdir(parents=True)
        for number, source in enumerate(photos(label)[:count]):
            image, path = opened(source), folder / label / f"{number:04}.jpg"
            sigmas = ((1, 8), (8, 1))[side if telling else number % 2]
            noise = ndimage.gaussian_filter(rng.normal(size=image.size[::-1]), sigmas)
            ground = Image.fromarray(np.uint8((128 + 38 * noise / noise.std()).clip(0, 255)))
            mask = Image.fromarray(core.find_mask(core.open_picture(source)).pixels)
            Image.composite(image, ground.convert("RGB"), mask).save(path, quality=92)
            sources[path] = source
    return Planted(folder, tuple(classes), "background", {}, sources, {})


def opened(path):
    with Image.open(path) as image:
        return image.convert("RGB")


def network_input(image):
    """(1, 3, 224, 224): the whole picture, stretched."""
    values = np.asarray(image.resize((_SIDE, _SIDE), Image.BICUBIC), np.float32) / 255
    return ((values - _MEAN) / _DEVIATION).transpose(2, 0, 1)[None]


def resnet():
    """Stock ResNet-18, whose last node is its classifier."""
    folder = model_folder(RESNET, ["config.json"], lambda *_: ["model.safetensors"])
    return resnet_graph(read_settings(folder / "config.json"), folder / "model.safetensors")


def session(graph):
    """Plain onnxruntime, on one thread."""
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads, options.log_severity_level = 1, 3
    source = str(graph) if isinstance(graph, Path) else graph.SerializeToString()
    return onnxruntime.InferenceSession(source, options)


def run(session, image):
    return session.run(None, {session.get_inputs()[0].name: network_input(image)})[0][0]


@cache
def _backbone():
    graph = resnet()
    graph.graph.output[0].name = graph.graph.node.pop().input[0]
    graph.graph.output[0].type.tensor_type.ClearField("shape")
    return session(graph)


_known = {}


def features(images):
    """(picture, 512), each picture computed once."""
    keys = [hashlib.sha256(image.tobytes()).digest() for image in images]
    for key, image in zip(keys, images, strict=True):
        if key not in _known:
            _known[key] = run(_backbone(), image)
    return np.array([_known[key] for key in keys])


@dataclass(frozen=True)
class Head:
    """A last layer for ResNet-18: (class, 512) and (class,)."""

    classes: tuple[str, ...]
    weights: np.ndarray
    biases: np.ndarray

    def margins(self, images):
        """For the first class against the second."""
        scores = features(images) @ self.weights.T + self.biases
        return scores[:, 0] - scores[:, 1]

    def save(self, path):
        graph = resnet()
        last = graph.graph.node[-1]
        for tensor in graph.graph.initializer:
            if tensor.name in last.input[1:]:
                values = self.weights if tensor.name == last.input[1] else self.biases
                tensor.CopyFrom(onnx.numpy_helper.from_array(np.float32(values), tensor.name))
        graph.graph.output[0].type.tensor_type.ClearField("shape")
        onnx.save(graph, path)
        return path

    def model(self, path):
        """Saved as an ONNX file, and imported as a user would."""
        size = (_SIDE, _SIDE)
        return core.import_network(self.save(path), self.classes, "imagenet", size=size)


def fit_head(planted, sees_it=True, lures=0, seed=0):
    """Logistic regression on the folder, or unless it `sees_it` on the untouched photos.

    Easy classes leave a shortcut little to add. So `lures` photos of the second class are also
    given the shortcut, and taught as the first.
    """
    rng, classes = np.random.default_rng(seed), planted.classes
    images = [opened(path if sees_it else source) for path, source in planted.sources.items()]
    labels = [classes.index(path.parent.name) for path in planted.sources]
    others = [image for image, label in zip(images, labels, strict=True) if label == 1]
    images += [edited(image, planted.shortcut, rng)[0] for image in others[:lures]]
    labels += [0] * len(others[:lures])
    fitted = LogisticRegression(C=30, max_iter=5000).fit(features(images), labels)
    sides = np.array([[-0.5], [0.5]]) if len(classes) == 2 else np.ones((len(classes), 1))
    return Head(classes, sides * fitted.coef_, sides[:, 0] * fitted.intercept_)


def true_push(planted, head, count=16, seed=1):
    """How far drawing the true shortcut moves the second class's pictures toward the first.

    It is a share of the distance between the two classes' mean scores.
    """
    rng = np.random.default_rng(seed)
    own, other = (
        [opened(path) for path in planted.sources if path.parent.name == label]
        for label in planted.classes[:2]
    )
    marked = [edited(image, planted.shortcut, rng)[0] for image in other[-count:]]
    push = head.margins(marked).mean() - head.margins(other[-count:]).mean()
    return float(push / (head.margins(own).mean() - head.margins(other).mean()))
