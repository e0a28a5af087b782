"""Where one picture's mask is: a mask image, an annotation file, or a record in one."""

import os
import re
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import Literal

import numpy as np
from PIL import Image

from core.base.errors import MaskError
from core.base.files import Stamp, absolute, file_stamp, open_ordinary
from core.data.caltech import OUTLINES, PICTURES
from core.imaging.decoding import open_upright
from core.imaging.pictures import Picture
from core.masks.annotations import shapes
from core.masks.annotations.coco import CocoRecord
from core.masks.annotations.cvat import CvatRecord
from core.masks.annotations.labelme import read_labelme
from core.masks.annotations.voc import read_voc
from core.masks.annotations.yolo import YoloClasses, read_yolo
from core.masks.files import read_mask_file
from core.masks.mask import Mask
from core.masks.readings import MapClass, Marked, MaskLevels, MaskReading, classes_in

Format = Literal["mask images", "Caltech101", "LabelMe", "COCO", "CVAT", "YOLO", "Pascal VOC"]
"""Where a picture has several, the first counts: those that may be only boxes come last."""
FILES_OF_MASKS = ("mask images", "Caltech101")
Record = CocoRecord | CvatRecord

_LABELME_KEYS = rb'"shapes"\s*:\s*\[|"imageData"\s*:'
_COCO_KEYS = rb'"(images|annotations|categories|licenses|info)"'
_MOST_NEIGHBOURS = 64
_CALTECH_FOLDERS = {
    "Faces": "Faces_2",
    "Faces_easy": "Faces_3",
    "Motorbikes": "Motorbikes_16",
    "airplanes": "Airplanes_Side_2",
}


@dataclass(frozen=True, slots=True)
class MaskPlace:
    """Small enough to send to a worker for every picture."""

    path: Path
    format: Format
    record: Record | None = None
    yolo_classes: YoloClasses | None = None
    map_classes: tuple[MapClass, ...] = ()
    class_names: tuple[str, ...] = ()
    """What the file of a record calls the picture's class, whether or not this picture shows it."""

    def read(self, picture: Picture, label: str | None, reading: MaskReading) -> Mask | None:
        """None if it annotates no object. Raises `MaskError`."""
        if self.format in FILES_OF_MASKS:
            return read_mask_file(self.path, picture, lambda x: self._mark(x, label, reading))
        annotation = self._annotation()
        with shapes.blaming(self.path, f"its record of {picture.name} does not fit"):
            return shapes.to_mask(
                annotation, picture, label, self._known(annotation, label), self.path.name
            )

    def labels(self) -> list[str]:
        """The class of each object in it. Raises `FileError`."""
        if self.record is not None:
            names = list(self.record.labels)
        elif self.format in FILES_OF_MASKS:
            found = self.map_classes and classes_in(open_upright(self.path).image, self.map_classes)
            names = [each.name for each in found]
        else:
            names = [shape.label for shape in self._annotation().shapes]
        return [name for name in names if name and shapes.is_object(name)]

    def _annotation(self) -> shapes.Annotation:
        if self.record is not None:
            with shapes.blaming(self.path, f"its record of {self.record.name} cannot be read"):
                return self.record.read()
        with shapes.blaming(self.path, f"cannot be read as {self.format}"):
            if self.format == "YOLO":
                return read_yolo(self.path, self.yolo_classes or YoloClasses())
            return read_labelme(self.path) if self.format == "LabelMe" else read_voc(self.path)

    def _known(self, annotation: shapes.Annotation, label: str | None) -> Iterable[str]:
        """Names that other pictures' annotations use."""
        if self.record is not None:
            return self.class_names
        if self.format == "YOLO":
            return self.yolo_classes.names.values() if self.yolo_classes else ()
        if not label or any(shape.label == label for shape in annotation.shapes):
            return ()
        folder = self.path.parent
        return _names_in(folder, file_stamp(folder), self.path.suffix, self.format)

    def _mark(self, image: Image.Image, label: str | None, reading: MaskReading) -> Marked:
        listed = self.map_classes and not reading.chosen
        present = classes_in(image, self.map_classes) if listed else {}
        objects = [each for each in present if shapes.is_object(each.name)]
        # With neither a palette nor its background in sight, the list may be about other files.
        if not objects or (len(objects) == len(present) and image.mode != "P"):
            return MaskLevels(image).object_pixels(reading)
        known = (each.name for each in self.map_classes)
        names, notes = shapes.object_names(label, (each.name for each in objects), known)
        if not names:
            raise ValueError(f"marks no {label}, only {', '.join(each.name for each in objects)}")
        return np.logical_or.reduce([present[x] for x in objects if x.name in names]), notes


@lru_cache(maxsize=64)
def _names_in(folder: Path, stamp: Stamp | None, suffix: str, kind: Format) -> frozenset[str]:
    """LabelMe and Pascal VOC keep no list of classes, so some of a folder's files must tell."""
    paths, names = sorted(folder.glob(f"*{suffix}")), set[str]()
    for path in paths[:: len(paths) // _MOST_NEIGHBOURS + 1]:
        with suppress(MaskError):
            names.update(MaskPlace(path, kind).labels())
    return frozenset(names)


def format_of_file(path: Path) -> Format | None:
    """The annotation format that a file's suffix and first bytes suggest."""
    if (suffix := path.suffix.lower()) not in (".json", ".xml"):
        return "YOLO" if suffix == ".txt" else None
    if suffix == ".xml":
        return "CVAT" if _head_has(path, b"(<|DOCTYPE )annotations") else "Pascal VOC"
    many = not _head_has(path, _LABELME_KEYS) and _head_has(path, _COCO_KEYS)
    return "COCO" if many else "LabelMe"


def place_beside(picture: Path) -> MaskPlace | None:
    """A picture's LabelMe or Pascal VOC file, or its outline in Caltech101."""
    picture = absolute(picture)
    categories = picture.parent.parent
    if categories.name == PICTURES and (place := caltech_place(categories.parent, picture)):
        return place
    # Other programs keep other things in such files.
    if _head_has(path := picture.with_suffix(".json"), _LABELME_KEYS):
        return MaskPlace(path, "LabelMe")
    path = picture.with_suffix(".xml")
    return MaskPlace(path, "Pascal VOC") if _head_has(path, b"<bndbox") else None


def caltech_place(folder: Path, picture: Path, label: str | None = None) -> MaskPlace | None:
    """A picture's outline in Caltech101's Annotations, which `folder` is or holds."""
    if (number := re.fullmatch(r"image_(\d+)", picture.stem)) is None:
        return None
    paths = (
        outlines / name / f"annotation_{number[1]}.mat"
        for outlines in (folder, folder / OUTLINES)
        for category in (label or picture.parent.name, picture.parent.name)
        for name in (_CALTECH_FOLDERS.get(category, category), category)
    )
    return next((MaskPlace(path, "Caltech101") for path in paths if os.path.lexists(path)), None)


def _head_has(path: Path, pattern: bytes) -> bool:
    """Whether a file's start has it, even in UTF-16."""
    size = 65536 if path.suffix.lower() == ".xml" else 4096  # A comment may precede the root.
    with suppress(OSError), open_ordinary(path) as file:
        return bool(re.search(pattern, file.read(size).replace(b"\0", b"")))
    return False
