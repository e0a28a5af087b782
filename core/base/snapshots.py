"""Frozen results on disk: a zip of one JSON document and the bytes that it points into.

The stored form follows the dataclasses' own fields and types, so a new field is carried without
further code. Reading builds only the types that those declare: a file cannot name any other.
msgspec would store a shared value at each use, and cannot decode a union of dataclasses.
"""

import datetime
import hashlib
import inspect
import json
import os
import zipfile
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, fields, is_dataclass
from functools import cache
from pathlib import Path
from types import NoneType, UnionType
from typing import Any, Generic, Literal, TypeVar, Union, get_args, get_origin, get_type_hints

import numpy as np

from core.base.documents import NewerFormatError, read_document, validated
from core.base.errors import FileError, PathLike, UsageError, os_cause
from core.base.files import open_ordinary
from core.base.geometry import Region
from core.base.outputs import Output, write_output

_DOCUMENT, _DATA = "snapshot.json", "data"
_MARK, _SAME = "#", "="
_PLAIN = (str, int, float, bool, Any, Literal)
_SEQUENCES = (tuple, list, frozenset, Sequence)
_MANY_SCORES = 16
_MOST_DOCUMENT_BYTES = 2**30

_Value = TypeVar("_Value")


@dataclass
class _SnapshotRecord:
    holds: str
    value: Any


@dataclass(frozen=True)
class SnapshotFormat(Generic[_Value]):
    """Values of type `outside` are stored elsewhere, and the snapshot holds a key to each."""

    noun: str
    kind: type[_Value]
    version: int
    outside: type | None = None

    @property
    def _output(self) -> Output:
        def holds_this(path: Path) -> bool:
            with zipfile.ZipFile(path) as archive, archive.open(_DOCUMENT) as document:
                return f'"holds":{json.dumps(self.noun)},'.encode() in document.read(200)

        return Output(self.noun, (f".hmax{self.noun}",), holds_this)

    def save(self, value: _Value, path: PathLike, key_of: Callable[[Any], str] = str) -> None:
        """Write it whole or not at all. Raises `SaveError`."""
        writer = _Writer(self.outside, key_of)
        record = {"version": self.version, "holds": self.noun}
        record["value"] = writer.stored(value, self.kind)
        text = json.dumps(record, separators=(",", ":"))
        with write_output(path, self._output) as file, zipfile.ZipFile(file, "w") as archive:
            archive.writestr(zipfile.ZipInfo(_DOCUMENT), text, zipfile.ZIP_DEFLATED, 1)
            with archive.open(zipfile.ZipInfo(_DATA), "w", force_zip64=True) as data:
                data.writelines(writer.pieces)

    def load(self, path: PathLike, find: Callable[[str], object] = str) -> _Value:
        """Raises `FileError` for a missing, damaged, foreign or newer file, as `find` may too."""
        try:
            with open_ordinary(path) as file, zipfile.ZipFile(file) as archive:
                text, data = archive.getinfo(_DOCUMENT), archive.getinfo(_DATA)
                if text.file_size > _MOST_DOCUMENT_BYTES or data.compress_type:
                    raise UsageError("it unpacks to too much")
                record = read_document(archive.read(text), _SnapshotRecord, self.version)
                if record.holds != self.noun:
                    raise FileError(path, f"holds no {self.noun}")
                reader = _Reader(self.outside, find, archive.read(data))
            value: _Value = reader.restored(record.value, self.kind)
        except FileError:
            raise
        except OSError as error:
            raise FileError(path, f"cannot be read: {os_cause(error)}") from error
        except NewerFormatError as error:
            raise FileError(path, error.cause(f"{self.noun} format", self.version)) from error
        except Exception as error:  # zipfile, zlib and every constructor have their own kinds.
            raise FileError(path, f"is damaged ({str(error)[:200]})") from error
        return value


@cache
def _fields_of(kind: Any) -> dict[str, Any]:
    hints = get_type_hints(kind)
    return {each.name: hints[each.name] for each in fields(kind) if each.init}


@cache
def _origin(kind: Any) -> Any:
    origin = get_origin(kind) or kind
    if hasattr(origin, "__value__"):  # An alias, as NumPy's `NDArray` may be.
        return _origin(origin.__value__)
    is_choice = origin is Union or (inspect.isabstract(origin) and origin is kind)
    return UnionType if is_choice else origin


def _choices(union: Any) -> dict[str, Any]:
    """An abstract class stands for its subclasses."""
    kinds = get_args(union) or union.__subclasses__()
    return {_origin(each).__name__: each for each in kinds if each is not NoneType}


def _item_kinds(kind: Any, count: int) -> Sequence[Any]:
    kinds = get_args(kind)
    return kinds if _origin(kind) is tuple and ... not in kinds else kinds[:1] * count


class _Writer:
    def __init__(self, outside: type | None, key_of: Callable[[Any], str]) -> None:
        self._outside, self._key_of = outside, key_of
        self.pieces: list[bytes] = []
        self._spans: dict[bytes, tuple[int, int]] = {}
        self._size = 0
        self._written: dict[int, tuple[int, dict[str, Any]]] = {}

    def stored(self, value: Any, kind: Any) -> Any:
        if value is None or (origin := _origin(kind)) in _PLAIN:
            return value.item() if isinstance(value, np.generic) else value
        if origin is UnionType:
            return self._choice(value, _choices(kind))
        if origin is self._outside:
            return self._key_of(value)
        if origin in _SEQUENCES:
            items = sorted(value) if origin is frozenset else value
            return [self.stored(*x) for x in zip(items, _item_kinds(kind, len(items)), strict=True)]
        if origin in (Mapping, dict) or is_dataclass(origin):
            return self._once(value, kind)
        return self._leaf(value, origin)

    def _choice(self, value: Any, choices: dict[str, Any]) -> Any:
        if len(choices) == 1:
            return self.stored(value, *choices.values())
        name = next(name for name, each in choices.items() if isinstance(value, _origin(each)))
        return {name: self.stored(value, choices[name])}

    def _once(self, value: Any, kind: Any) -> dict[str, Any]:
        """What is shared in memory is stored once, and is shared again when read."""
        if id(value) in self._written:
            number, record = self._written[id(value)]
            record[_MARK] = number
            return {_SAME: number}
        if isinstance(value, Mapping):
            record = self._mapping(value, *get_args(kind))
        else:
            record = {x: self.stored(getattr(value, x), k) for x, k in _fields_of(kind).items()}
        self._written[id(value)] = (len(self._written), record)
        return record

    def _mapping(self, value: Mapping[Any, Any], keys: Any, values: Any) -> dict[str, Any]:
        if (keys, values) == (str, float) and len(value) > _MANY_SCORES:
            # As text, a thousand scores for each picture would hold up every thread.
            numbers = np.fromiter(value.values(), "<f8").tobytes()
            names = json.dumps(list(value)).encode()
            return {"keys": self._span(names), "floats": self._span(numbers)}
        return {"items": [(self.stored(k, keys), self.stored(v, values)) for k, v in value.items()]}

    def _leaf(self, value: Any, kind: Any) -> Any:
        if kind is Region:
            return list(map(float, value))
        if kind is Path:
            return value.absolute().as_posix()
        if kind is bytes:
            return self._span(value)
        if kind is datetime.date:
            return value.isoformat()
        if kind is np.ndarray:
            return [value.dtype.str, value.shape, self._span(value.tobytes())]
        if isinstance(kind, type) and issubclass(kind, FileError):
            return [value.path, value.cause]
        raise TypeError(f"a snapshot cannot hold a {kind}")

    def _span(self, piece: bytes) -> tuple[int, int]:
        if (key := hashlib.sha256(piece).digest()) not in self._spans:
            self._spans[key] = (self._size, len(piece))
            self._size += len(piece)
            self.pieces.append(piece)
        return self._spans[key]


class _Reader:
    def __init__(self, outside: type | None, find: Callable[[str], object], data: bytes) -> None:
        self._outside = outside
        self._find, self._data = find, data
        self._shared: dict[int, Any] = {}
        self._keys: dict[int, list[str]] = {}

    def restored(self, stored: Any, kind: Any) -> Any:
        if type(stored) is kind and kind in _PLAIN:
            return stored
        if (origin := _origin(kind)) in (*_PLAIN, Region, datetime.date):
            return validated(stored, kind)
        if origin is UnionType:
            return self._choice(stored, kind)
        if origin is self._outside:
            return self._find(validated(stored, str))
        if origin in _SEQUENCES:
            pairs = zip(validated(stored, list), _item_kinds(kind, len(stored)), strict=True)
            return (tuple if origin is Sequence else origin)(self.restored(*x) for x in pairs)
        if origin in (Mapping, dict) or is_dataclass(origin):
            return self._once(stored, kind)
        return self._leaf(stored, origin)

    def _choice(self, stored: Any, kind: Any) -> Any:
        if stored is None and NoneType in get_args(kind):
            return None
        if len(choices := _choices(kind)) == 1:
            return self.restored(stored, *choices.values())
        ((name, inner),) = stored.items()
        return self.restored(inner, choices[name])

    def _once(self, record: dict[str, Any], kind: Any) -> Any:
        if _SAME in record:
            if not isinstance(shared := self._shared[record[_SAME]], _origin(kind)):
                raise UsageError(f"a {type(shared).__name__} stands in for a {kind}")
            return shared
        number = record.pop(_MARK, None)
        value = self._instance(record, kind) if is_dataclass(kind) else self._mapping(record, kind)
        if number is not None:
            self._shared[number] = value
        return value

    def _instance(self, record: dict[str, Any], kind: Any) -> Any:
        """A field that the file lacks is newer than it, and takes its default."""
        known = _fields_of(kind)
        if unknown := record.keys() - known.keys():
            raise UsageError(f"this version's {kind.__name__} has no {min(unknown)!r}")
        return kind(**{name: self.restored(each, known[name]) for name, each in record.items()})

    def _mapping(self, record: dict[str, Any], kind: Any) -> dict[Any, Any]:
        if "floats" in record:
            if (start := record["keys"][0]) not in self._keys:
                self._keys[start] = validated(json.loads(self._piece(record["keys"])), list[str])
            numbers = np.frombuffer(self._piece(record["floats"]), "<f8").tolist()
            return dict(zip(self._keys[start], numbers, strict=True))
        keys, values = get_args(kind)
        return {self.restored(k, keys): self.restored(v, values) for k, v in record["items"]}

    def _leaf(self, stored: Any, kind: Any) -> Any:
        if kind is Path:
            if b"\0" in os.fsencode(stored):  # Either would raise at the path's first use.
                raise UsageError("it holds a path that no file can have")
            return Path(stored)
        if kind is bytes:
            return self._piece(stored)
        if kind is np.ndarray:
            dtype, shape, span = stored
            return np.frombuffer(self._piece(span), dtype).reshape(shape)
        return kind(*map(str, stored))  # A `FileError`.

    def _piece(self, span: Sequence[int]) -> bytes:
        start, length = span
        if len(piece := self._data[start : start + length]) != length:
            raise UsageError("its data is cut off")
        return piece
