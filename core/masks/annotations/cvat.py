"""CVAT for images: one XML file for many pictures."""

import re
from dataclasses import dataclass, replace
from pathlib import Path
from xml.etree.ElementTree import Element

import numpy as np

from core.base.errors import MaskError
from core.masks.annotations import shapes
from core.masks.annotations.shapes import Annotation, Shape
from core.masks.annotations.voc import parse_xml

_WITH_AREA = ("polygon", "box", "ellipse", "mask")


@dataclass(frozen=True)
class CvatRecord:
    """A picture's part of the file, which is checked only when it is read."""

    path: Path
    name: str
    size: tuple[str, str]
    labels: tuple[str, ...]
    parts: tuple[tuple[str, dict[str, str]], ...]

    def read(self) -> Annotation:
        found = [replace(_shape(*x), layer=int(x[1].get("z_order", 0))) for x in self.parts]
        found.sort(key=lambda shape: shape.layer)
        return Annotation(shapes.stated_size(*self.size), found)


def index_cvat(path: Path) -> tuple[list[CvatRecord], set[str]]:
    """Its records, and the names of its labels."""
    with shapes.blaming(path, "cannot be read as CVAT"):
        root = parse_xml(path)
    if root.find("image") is None and root.find("track") is not None:
        raise MaskError(path, 'is CVAT for video; export it as "CVAT for images"')
    records = [_record(path, image) for image in root.iterfind("image") if image.get("name")]
    declared = (each.text or "" for each in root.iterfind("meta//label/name"))
    return records, {*declared, *(part[1].get("label", "") for x in records for part in x.parts)}


def _record(path: Path, image: Element) -> CvatRecord:
    parts = tuple((each.tag, each.attrib) for each in image if each.tag in _WITH_AREA)
    labels = tuple(each.get("label", "") for each in image if each.tag in (*_WITH_AREA, "tag"))
    size = image.get("width", ""), image.get("height", "")
    return CvatRecord(path, image.attrib["name"], size, labels, parts)


def _shape(kind: str, fields: dict[str, str]) -> Shape:
    label, degrees = fields.get("label", ""), float(fields.get("rotation", 0))
    if kind == "polygon":
        return shapes.polygon(label, re.split("[,;]", fields["points"].strip("; ")))
    if kind == "box":
        return shapes.box(label, [fields[key] for key in ("xtl", "ytl", "xbr", "ybr")], degrees)
    if kind == "ellipse":
        centre, radii = [fields["cx"], fields["cy"]], [fields["rx"], fields["ry"]]
        return shapes.ellipse(label, centre, radii, degrees)
    runs = np.array(fields["rle"].split(","), np.int64)
    pixels = shapes.from_runs(runs, int(fields["height"]), int(fields["width"]))
    return shapes.patch(label, pixels, fields["left"], fields["top"])
