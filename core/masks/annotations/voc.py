"""Pascal VOC: an XML file of boxes for each picture, and the names of its label maps' classes."""

from pathlib import Path
from xml.etree.ElementTree import Element

from defusedxml import EntitiesForbidden
from defusedxml.ElementTree import fromstring

from core.masks.annotations import shapes
from core.masks.annotations.shapes import Annotation, Shape
from core.masks.readings import MapClass

_NAME_FILES = ("labelmap.txt", "class_names.txt", "labels.txt", "classes.txt")
_OWN_FOLDERS = ("VOC2007", "VOC2008", "VOC2009", "VOC2010", "VOC2011", "VOC2012")
_OWN_CLASSES = (
    *("background", "aeroplane", "bicycle", "bird", "boat", "bottle", "bus", "car", "cat", "chair"),
    *("cow", "diningtable", "dog", "horse", "motorbike", "person", "pottedplant", "sheep", "sofa"),
    *("train", "tvmonitor"),
)
_MOST_NAME_BYTES = 1_000_000


def parse_xml(path: Path) -> Element:
    try:
        return fromstring(shapes.read_bytes(path))
    except EntitiesForbidden:
        raise ValueError("it declares XML entities, which are never expanded") from None


def read_voc(path: Path) -> Annotation:
    root = parse_xml(path)
    if root.tag != "annotation":
        raise ValueError(f"it starts with <{root.tag}>, not <annotation>")
    size = shapes.stated_size(root.findtext("size/width"), root.findtext("size/height"))
    # MIT's LabelMe writes this format too, and keeps what was deleted.
    kept = [x for x in root.iterfind("object") if x.findtext("deleted", "").strip() != "1"]
    return Annotation(size, [_shape(each) for each in kept])


def _shape(element: Element) -> Shape:
    label = (element.findtext("name") or "").strip()
    if (outline := element.find("polygon")) is not None:
        return shapes.polygon(label, [each.text for each in outline.iter() if each.tag[0] in "xy"])
    fields = {each.tag: each.text or "" for each in element.iterfind("bndbox/*")}
    left, top, right, bottom = (float(fields[key]) for key in ("xmin", "ymin", "xmax", "ymax"))
    # The format counts pixels from 1 and includes the last; tools that write fractions do neither.
    first = all("." not in text for text in fields.values())
    degrees = element.findtext("attributes/attribute[name='rotation']/value")  # From CVAT.
    return shapes.box(label, [left - first, top - first, right, bottom], float(degrees or 0))


def map_class_files(folders: list[Path]) -> list[Path]:
    return [path for each in folders for name in _NAME_FILES if (path := each / name).is_file()]


def map_classes(folders: list[Path]) -> tuple[MapClass, ...]:
    """From the first list of names in `folders` that says which of them is the background."""
    for path in map_class_files(folders):
        with shapes.blaming(path, "cannot be read as a list of classes"):
            text = shapes.read_bytes(path, _MOST_NAME_BYTES).decode("utf-8-sig", "replace")
            lines = [line.strip() for line in text.splitlines()]
            lines = [x for x in lines if x and x != "__ignore__" and not x.startswith("#")]
            classes = tuple(_map_class(line, number) for number, line in enumerate(lines))
        if any(not shapes.is_object(each.name) for each in classes):
            return classes
    if any(folder.name in _OWN_FOLDERS for folder in folders):
        return tuple(MapClass(name, number) for number, name in enumerate(_OWN_CLASSES))
    return ()


def _map_class(line: str, number: int) -> MapClass:
    """A name, or CVAT's name:red,green,blue:parts:actions."""
    name, colour = [*line.split(":"), ""][:2]
    if colour.count(",") != 2:
        return MapClass(name if line.count(":") == 3 else line, number)
    return MapClass(name, number, tuple(bytes(map(int, colour.split(",")))))
