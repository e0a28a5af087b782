"""YOLO: a text file for each picture, with a class's number and a box or polygon on each line."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from core.masks.annotations import shapes
from core.masks.annotations.shapes import Annotation, Shape

YAML_SUFFIXES = (".yaml", ".yml")

_NAME_FILES = ("data.yaml", "dataset.yaml", "*.yaml", "*.yml", "*.names", "classes.txt")
_ABOUT_CLASSES = re.compile(r"""(^|[{,]\s*)["']?(names|kpt_shape)\b""")
_MOST_BYTES = 50_000_000
_MOST_OVERHANG = 0.5


@dataclass(frozen=True)
class YoloClasses:
    names: Mapping[int, str] = field(default_factory=dict)
    has_keypoints: bool = False
    """They follow a box, and would look like a polygon."""


def read_yolo(path: Path, classes: YoloClasses) -> Annotation:
    found = []
    for number, line in enumerate(_lines(path), start=1):
        with shapes.blaming(path, f"line {number} cannot be read as YOLO"):
            if words := line.partition("#")[0].split():
                found.append(_shape(words, classes))
    return Annotation((1, 1), found)


def _shape(words: list[str], classes: YoloClasses) -> Shape:
    if len(words) < 5:
        raise ValueError("it needs a class and at least four numbers")
    number, *numbers = (float(word.rstrip(",").replace(",", ".")) for word in words)
    if not number.is_integer() or number < 0:
        raise ValueError("it does not start with a class's number")
    label = classes.names.get(int(number), str(int(number)))
    # A last, odd number is a confidence.
    points = np.reshape(numbers[: 4 if classes.has_keypoints else len(numbers) // 2 * 2], (-1, 2))
    if not np.abs(points - 0.5).max() <= 0.5 + _MOST_OVERHANG:
        raise ValueError("its numbers must be fractions of the picture's size, from 0 to 1")
    if len(points) > 2:
        return shapes.polygon_or_box(label, points)
    return shapes.box(label, [points[0] - points[1] / 2, points[0] + points[1] / 2])


def yolo_class_files(folders: list[Path]) -> list[Path]:
    found = (path for each in folders for name in _NAME_FILES for path in sorted(each.glob(name)))
    return [path for path in found if not path.name.startswith(".")]


def yolo_classes(files: list[Path]) -> YoloClasses:
    """From the first file that tells of them. Without one, they go by their numbers."""
    for path in files:
        if path.suffix.lower() not in YAML_SUFFIXES:
            return YoloClasses({n: x.strip() for n, x in enumerate(_lines(path)) if x.strip()})
        if any(map(_ABOUT_CLASSES.search, _lines(path))):
            return _from_yaml(path)
    return YoloClasses()


def _from_yaml(path: Path) -> YoloClasses:
    import yaml

    with shapes.blaming(path, "cannot be read as YOLO's list of classes"):
        # This loader keeps every value as text, so a class called "no" stays that.
        fields = yaml.load(shapes.read_bytes(path, _MOST_BYTES), yaml.BaseLoader)
        names = fields.get("names") or []
        pairs = list(names.items() if isinstance(names, dict) else enumerate(names))
        if isinstance(names, str) or not all(isinstance(name, str) for _, name in pairs):
            raise ValueError("its names are no list of names")
        return YoloClasses({int(number): name for number, name in pairs}, "kpt_shape" in fields)


def _lines(path: Path) -> list[str]:
    with shapes.blaming(path, "cannot be read"):
        return shapes.read_bytes(path, _MOST_BYTES).decode("utf-8-sig").splitlines()
