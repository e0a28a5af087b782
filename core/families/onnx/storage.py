"""A network's definition as model files hold it, and as worker processes are handed it."""

import hashlib
import json
import math
import os
import zlib
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import msgspec
import numpy as np

from core.base.arrays import Bytes, Floats, frozen
from core.base.documents import validated
from core.base.errors import SaveError
from core.base.files import atomic_write
from core.base.folders import cache_folder
from core.families.onnx.graph import INPUT, KINDS, Graph, Operation, Shape
from core.families.onnx.signature import PictureInput

HEAD_WEIGHTS, HEAD_BIASES = "hmax:head:weights", "hmax:head:biases"

_CHECKSUM = "crc32"
_SMALL_BYTES = 2**20
_MOST_SHARED = 4
"""Networks in the cache folder."""


@dataclass(frozen=True)
class ForeignGraph:
    """How to run a file's own graph, where we could make no plain one."""

    picture: PictureInput
    features: str
    feature_count: int
    probabilities: bool
    """Whether that tensor holds probabilities, whose logarithms are then the features."""
    obstacle: str


@dataclass(frozen=True, eq=False)
class Structure:
    """All of a definition but its numbers."""

    operations: tuple[Operation, ...]
    shapes: dict[str, Shape]
    constants: dict[str, Shape]
    """In the order in which they lie in the data."""
    scores_as_features: bool = False
    foreign: ForeignGraph | None = None


@dataclass(frozen=True, eq=False)
class Definition:
    """`data` holds each constant as little-endian float32, then any foreign graph's ONNX file."""

    structure: Structure
    data: Bytes

    @classmethod
    def of(cls, graph: Graph, foreign_file: bytes = b"", **rest: Any) -> "Definition":
        constants = graph.constants
        parts = [np.ravel(each).astype("<f4", copy=False) for each in constants.values()]
        data = [*(each.view(np.uint8) for each in parts), np.frombuffer(foreign_file, np.uint8)]
        sizes = {name: each.shape for name, each in constants.items()}
        structure = Structure(graph.operations, dict(graph.shapes), sizes, **rest)
        return cls(structure, frozen(np.concatenate(data)))

    @classmethod
    def restored(cls, entries: Mapping[str, Any], data: Bytes) -> "Definition":
        """Raises one error or another for what no release wrote."""
        # onnxruntime may abort on an altered graph, and altered shapes give a wrong map.
        if _CHECKSUM in entries and entries[_CHECKSUM] != _checksum(entries, data):
            raise ValueError("its graph was changed after it was saved")
        definition = cls(validated(entries, Structure, strict=True), data)
        graph = definition.graph
        known = {INPUT, *graph.constants}
        for operation in graph.operations:
            if operation.kind not in KINDS or not known.issuperset(operation.inputs):
                raise ValueError(f"its operation {operation.kind} cannot be run")
            known.add(operation.output)
        if data.dtype != np.uint8 or not known <= {*graph.shapes, *graph.constants}:
            raise ValueError("its graph is incomplete")
        return definition

    @property
    def entries(self) -> dict[str, Any]:
        entries: dict[str, Any] = msgspec.to_builtins(self.structure)
        return entries | {_CHECKSUM: _checksum(entries, self.data)}

    @cached_property
    def graph(self) -> Graph:
        constants: dict[str, Floats] = {}
        start = 0
        for name, shape in self.structure.constants.items():
            stop = start + 4 * math.prod(shape)
            constants[name], start = self.data[start:stop].view("<f4").reshape(shape), stop
        return Graph(self.structure.operations, constants, self.structure.shapes)

    @property
    def foreign_file(self) -> bytes:
        return self.data[sum(each.nbytes for each in self.graph.constants.values()) :].tobytes()

    @cached_property
    def digest(self) -> str:
        digest = hashlib.sha256(msgspec.json.encode(self.structure, order="deterministic"))
        digest.update(self.data.data)
        return digest.hexdigest()

    def __reduce__(self) -> tuple[Any, ...]:
        """Large data travels as a file in the cache folder, which every process maps just once."""
        path = self._shared_file() if self.data.nbytes > _SMALL_BYTES else None
        return _received, (self.structure, self.digest, path or self.data)

    def _shared_file(self) -> Path | None:
        """None if the disk is full or read-only."""
        path = cache_folder() / "networks" / self.digest
        with suppress(OSError, SaveError):
            if not path.is_file() or path.stat().st_size != self.data.nbytes:
                path.parent.mkdir(parents=True, exist_ok=True)
                with atomic_write(path) as file:
                    file.write(self.data.data)
            os.utime(path)
            _make_room(path.parent)
            return path
        return None


def _checksum(entries: Mapping[str, Any], data: Bytes) -> int:
    """Of the stored form, unlike `digest`, so that it outlasts new fields in `Structure`."""
    text = json.dumps({key: value for key, value in entries.items() if key != _CHECKSUM})
    return zlib.crc32(data.data, zlib.crc32(text.encode()))


def _make_room(folder: Path) -> None:
    with suppress(OSError):  # Another process may be at it too, or have one mapped.
        for path in sorted(folder.iterdir(), key=os.path.getmtime)[:-_MOST_SHARED]:
            path.unlink()


def _received(structure: Structure, digest: str, data: Bytes | Path) -> Definition:
    mapped = np.asarray(np.memmap(data, np.uint8, "r")) if isinstance(data, Path) else data
    definition = Definition(structure, mapped)
    vars(definition)["digest"] = digest
    return definition
