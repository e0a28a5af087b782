"""COCO: one JSON file for many pictures.

It is read through once, to note where each picture's annotations lie. Whoever then needs a mask,
in whichever process, reads those bytes alone.
"""

import codecs
import json
from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import msgspec
import numpy as np

from core.base.arrays import Ints
from core.base.errors import MaskError
from core.base.files import Stamp, file_stamp, open_ordinary
from core.base.geometry import Size
from core.masks.annotations import shapes
from core.masks.annotations.shapes import Annotation, Shape

# Python writes these although JSON has none. Each stand-in is as long, and is harmless in a text.
_STAND_INS = ((b"NaN", b"0e0"), (b"Infinity", b"0.000000"))


class _Sections(msgspec.Struct):
    images: list[msgspec.Raw]
    annotations: list[msgspec.Raw]
    categories: list[msgspec.Raw] | dict[str, Any] | None = None


class _Owners(msgspec.Struct, gc=False):
    image_id: int | float | str | None
    category_id: Any = ""


@dataclass(frozen=True, slots=True)
class CocoRecord:
    """Where a picture's annotations lie in the file, and the class of each."""

    path: Path
    stamp: Stamp | None
    name: str
    size: tuple[Any, Any]
    labels: tuple[str, ...]
    spans: bytes
    """int64 (annotation, 2): each one's start and length."""
    shares_id: bool = False

    def read(self) -> Annotation:
        if file_stamp(self.path) != self.stamp:
            raise MaskError(self.path, "has changed since it was read; start again")
        if self.shares_id:
            raise ValueError("another picture has the same id")
        parts = []
        with open_ordinary(self.path) as file:
            for start, length in np.frombuffer(self.spans, np.int64).reshape(-1, 2).tolist():
                file.seek(start)
                parts.append(json.loads(file.read(length)))
        outlines = (each.get("segmentation") for each in parts)
        sizes = [self.size, *(x["size"][::-1] for x in outlines if x and isinstance(x, dict))]
        size = next(filter(None, (shapes.stated_size(*each) for each in sizes)), None)
        pairs = zip(self.labels, parts, strict=True)
        return Annotation(size, [shape for each in pairs for shape in _shapes(*each, size)])


def index_coco(path: Path) -> tuple[list[CocoRecord], set[str]]:
    """Its records, and the names of its categories."""
    with shapes.blaming(path, "cannot be read as COCO"):
        stamp, data = file_stamp(path), shapes.read_bytes(path)
        if data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
            raise UnicodeError
        sections, parsed = _sections(data)

        def objects(items: list[msgspec.Raw]) -> Iterator[dict[str, Any]]:
            found = (json.loads(data[at : at + len(raw)]) for raw, at in _placed(items, parsed))
            return (each for each in found if isinstance(each, dict))

        listed = objects(sections.categories) if isinstance(sections.categories, list) else ()
        names = {_key(x.get("id")): str(x.get("name", x.get("id"))) for x in listed}
        labels, spans = defaultdict[str, list[str]](list), defaultdict[str, list[int]](list)
        decoder = msgspec.json.Decoder(_Owners)
        for raw, start in _placed(sections.annotations, parsed):
            with suppress(msgspec.ValidationError):  # It belongs to no picture.
                owners = decoder.decode(raw)
                image, category = _key(owners.image_id), _key(owners.category_id)
                labels[image].append(names.get(category, category))
                spans[image] += start, len(raw)
        images = defaultdict[str, dict[str, tuple[Any, Any]]](dict)
        for each in objects(sections.images):
            if isinstance(name := each.get("file_name"), str):
                images[_key(each.get("id"))][name] = each.get("width"), each.get("height")
    records = [
        CocoRecord(
            path,
            stamp,
            name,
            size,
            tuple(labels[key]),
            np.array(spans[key], np.int64).tobytes(),
            shares_id=len(sizes) > 1,
        )
        for key, sizes in images.items()
        for name, size in sizes.items()
    ]
    return records, set(names.values())


def _sections(data: bytes) -> tuple[_Sections, bytes]:
    """The file's lists, unparsed, and the bytes that they are views of."""
    start = len(codecs.BOM_UTF8) * data.startswith(codecs.BOM_UTF8)
    try:
        return msgspec.json.decode(memoryview(data)[start:], type=_Sections), data
    except msgspec.DecodeError:
        for word, stand_in in _STAND_INS:
            data = data.replace(word, stand_in)
        return msgspec.json.decode(memoryview(data)[start:], type=_Sections), data


def _placed(items: list[msgspec.Raw], data: bytes) -> Iterator[tuple[msgspec.Raw, int]]:
    """Each with where its bytes start in `data`."""
    at = 0
    for raw in items:
        at = data.index(raw, at)
        yield raw, at
        at += len(raw)


def _key(number: Any) -> str:
    """One for 7, 7.0 and "7"."""
    return str(number).removesuffix(".0")


def _shapes(label: str, fields: dict[str, Any], size: Size | None) -> list[Shape]:
    outline = fields.get("segmentation")
    if isinstance(outline, dict) and outline:
        counts, (height, width) = outline["counts"], outline["size"]
        if size != (width, height):
            raise ValueError(f"its run lengths are for a size of {width}×{height}, not its own")
        runs = _unpacked(counts) if isinstance(counts, str) else np.array(counts, np.int64)
        return [shapes.patch(label, shapes.from_runs(runs, width, height).T)]
    if outline and not isinstance(outline, list):
        raise ValueError("its segmentation is neither polygons nor run lengths")
    if outline and any(outline):
        parts = outline if isinstance(outline[0], list) else [outline]
        # Tracing a mask leaves specks of a corner or two, and some tools write the box again.
        real = [part for part in parts if np.size(part) not in (0, 2, 4)]
        if real or not fields.get("bbox"):
            return [shapes.polygon_or_box(label, part) for part in real or parts]
    if not fields.get("bbox"):
        return []
    left, top, width, height = map(float, fields["bbox"])
    if min(width, height) < 0:
        raise ValueError("a box has a negative size")
    attributes = fields.get("attributes")  # Where CVAT keeps a box's angle.
    degrees = float(attributes.get("rotation") or 0) if isinstance(attributes, dict) else 0
    return [shapes.box(label, [left, top, left + width, top + height], degrees)]


def _unpacked(text: str) -> Ints:
    """Runs from COCO's short form: signed numbers in 5-bit digits, the lowest first.

    A sixth bit says that another digit follows. From the fourth on, a number is the difference
    from the run two before.
    """
    runs: list[int] = []
    value = shift = 0
    for code in text.encode():
        digit = code - ord("0")
        if not 0 <= digit < 64 or shift > 40:
            raise ValueError("its run lengths are damaged")
        value, shift = value | (digit & 31) << shift, shift + 5
        if not digit & 32:
            value -= 1 << shift if digit & 16 else 0
            runs.append(value + (runs[-2] if len(runs) > 2 else 0))
            value = shift = 0
    return np.array(runs, np.int64)
