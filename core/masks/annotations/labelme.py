"""LabelMe: a JSON file for each picture."""

import base64
import io
import json
import math
from pathlib import Path
from typing import Any

import numpy as np

from core.imaging.decoding import decode
from core.masks.annotations import shapes
from core.masks.annotations.shapes import Annotation, Shape

_WITHOUT_AREA = ("point", "points", "line", "linestrip")


def read_labelme(path: Path) -> Annotation:
    fields = json.loads(shapes.read_bytes(path))
    drawn = [each for each in fields["shapes"] if each.get("shape_type") not in _WITHOUT_AREA]
    size = shapes.stated_size(fields.get("imageWidth"), fields.get("imageHeight"))
    return Annotation(size, [_shape(each, path) for each in drawn])


def _shape(fields: dict[str, Any], path: Path) -> Shape:
    label, points = str(fields["label"]), fields["points"]
    match fields.get("shape_type") or "polygon":
        case "polygon":
            return shapes.polygon(label, points)
        case "rectangle" if len(points) == 2:
            return shapes.box(label, points)
        case "rectangle" | "rotation" | "oriented_rectangle":
            return Shape(label, shapes.polygon(label, points).corners, is_box=True)
        case "circle":
            return shapes.ellipse(label, points[0], [math.dist(*points)] * 2)
        case "mask":
            image = decode(io.BytesIO(base64.b64decode(fields["mask"])), path).image
            return shapes.patch(label, np.asarray(image.convert("L")) > 0, *points[0])
        case other:
            raise ValueError(f"it has a shape of the unknown kind {other!r}")
