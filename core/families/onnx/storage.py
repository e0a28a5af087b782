"""A network's definition as model files hold it, and as worker processes are handed it."""

import hashlib
import json
import math
import tempfile
import time
import weakref
import zlib
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any

import msgspec
import numpy as np

from core.base.arrays import Bytes, Floats, frozen
from core.base.documents import validated
from core.base.files import discard, file_stamp
from core.base.folders import cache_folder
from core.families.onnx.graph import INPUT, TYPES, Graph, Operation, Shape
from core.families.onnx.operators import OPERATORS
from core.families.onnx.original import filled, hollowed
from core.families.onnx.signature import PictureInput

HEAD_WEIGHTS, HEAD_BIASES = "hmax:head:weights", "hmax:head:biases"

_CHECKSUM = "crc32"
_SMALL_BYTES = 2**20
_ABANDONED_SECONDS = 86_400


@dataclass(frozen=True)
class ForeignGraph:
    """How to get the features from a file's own graph, where ours does not give them exactly."""

    picture: PictureInput
    features: str
    feature_count: int
    probabilities: bool
    """Version 2 only: whether that tensor holds probabilities, to take logarithms of."""
    obstacle: str
    """Why there is no way back. Empty for a quantised graph, whose float twin is traced."""


@dataclass(frozen=True, eq=False)
class Structure:
    """All of a definition but its numbers."""

    operations: tuple[Operation, ...]
    shapes: dict[str, Shape]
    constants: dict[str, Shape]
    """In the order in which they lie in the data."""
    scores_as_features: bool = False
    foreign: ForeignGraph | None = None
    last_layer: tuple[str | None, str] | None = None
    """The file's tensors that its last linear layer reads, if any, and gives. From version 3."""
    identity: str = ""
    """The digest that it had when it could only score."""


@dataclass(frozen=True, eq=False)
class Definition:
    """`data` holds each constant as little-endian float32, then any ONNX file, `hollowed`."""

    structure: Structure
    data: Bytes

    @classmethod
    def of(cls, graph: Graph, proto: Any = None, **rest: Any) -> "Definition":
        constants = graph.constants
        file = b"" if proto is None else hollowed(proto, constants)
        parts = [np.ravel(each).astype("<f4", copy=False) for each in constants.values()]
        data = [*(each.view(np.uint8) for each in parts), np.frombuffer(file, np.uint8)]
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
            runs = operation.kind in OPERATORS or TYPES in operation.attributes
            if not runs or not known.issuperset(operation.inputs):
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

    def proto(self) -> Any:
        """The ONNX model that it was made from; None if it holds none."""
        file = self.data[sum(each.nbytes for each in self.graph.constants.values()) :]
        return filled(file.tobytes(), self.graph.constants) if file.size else None

    @cached_property
    def digest(self) -> str:
        """Stored audits and tours name their model by it, so it leaves out every later field."""
        unset: Any = msgspec.UNSET
        part = replace(self.structure, last_layer=unset, identity=unset)
        digest = hashlib.sha256(msgspec.json.encode(part, order="deterministic"))
        digest.update(self.data.data)
        return digest.hexdigest()

    def __reduce__(self) -> tuple[Any, ...]:
        return _received, (self.structure, self.digest, self.data)

    def reduced_for_workers(self) -> tuple[Any, ...]:
        """Large data travels as a file, so that all workers share one copy in memory."""
        with suppress(OSError):  # The disk may be full.
            if self.data.nbytes > _SMALL_BYTES:
                return _received, (self.structure, self.digest, self._lent_file())
        return self.__reduce__()

    def _lent_file(self) -> Path:
        """One that only this user can read, that this process wrote, and that goes when we do."""
        path, stamp = vars(self).get("_lent", (None, None))
        if not path or file_stamp(path) != stamp:
            (folder := cache_folder() / "networks").mkdir(parents=True, exist_ok=True)
            for left in folder.iterdir():  # By a process that was killed.
                if time.time() - left.stat().st_mtime > _ABANDONED_SECONDS:
                    discard(left)
            with tempfile.NamedTemporaryFile(dir=folder, delete=False) as file:
                weakref.finalize(self, discard, path := Path(file.name))
                file.write(self.data.data)
            vars(self)["_lent"] = path, file_stamp(path)
        return Path(path)


def _checksum(entries: Mapping[str, Any], data: Bytes) -> int:
    """Of the stored form, unlike `digest`, so that it covers every field of `Structure`."""
    text = json.dumps({key: value for key, value in entries.items() if key != _CHECKSUM})
    return zlib.crc32(data.data, zlib.crc32(text.encode()))


def _received(structure: Structure, digest: str, data: Bytes | Path) -> Definition:
    mapped = np.asarray(np.memmap(data, np.uint8, "r")) if isinstance(data, Path) else data
    definition = Definition(structure, mapped)
    vars(definition)["digest"] = digest
    return definition
