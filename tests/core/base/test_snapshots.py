import datetime
import json
import zipfile
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, make_dataclass
from pathlib import Path
from typing import Any, Literal

import numpy as np
import pytest

from core.base.arrays import Floats
from core.base.errors import FileError, MaskError
from core.base.snapshots import SnapshotFormat
from tests.stored import assert_same, fields_not_carried


@dataclass(frozen=True)
class Leaf:
    name: str
    kind: Literal["a", "b"] | None = None


@dataclass(frozen=True)
class Everything:
    leaves: tuple[Leaf, ...]
    pair: tuple[int, float]
    names: frozenset[str]
    places: Mapping[Path, Leaf | MaskError | None]
    scores: Mapping[str, float]
    lists: dict[int, Sequence[str]]
    array: Floats
    raw: bytes
    day: datetime.date
    free: Any
    flag: bool = field(default=False, compare=False)


FORMAT = SnapshotFormat("test", Everything, 1)


@pytest.fixture
def saved(tmp_path):
    leaf = Leaf("caf\udce9", "b")
    value = Everything(
        (leaf, Leaf("other"), leaf),
        (np.int64(3), float("inf")),
        frozenset("xy"),
        {tmp_path / "é": leaf, tmp_path / "b": MaskError("m", "is bad"), tmp_path / "c": None},
        {str(number): 1 / (number + 1) for number in range(40)},
        {1: ("one",)},
        np.arange(6, dtype=np.float32).reshape(2, 3).T,
        b"\0\xff",
        datetime.date(2020, 2, 29),
        {"a": [1, None]},
        np.True_,
    )
    FORMAT.save(value, tmp_path / "s")
    return value, tmp_path / "s"


def rewrite(path, change):
    with zipfile.ZipFile(path) as archive:
        document, data = json.loads(archive.read("snapshot.json")), archive.read("data")
    change(document)
    with zipfile.ZipFile(path, "w") as archive:
        archive.writestr("snapshot.json", json.dumps(document))
        archive.writestr("data", data)


def test_every_kind_of_field_comes_back_and_what_was_shared_still_is(saved):
    found = FORMAT.load(saved[1])
    assert_same(found, saved[0])
    assert found.leaves[0] is found.leaves[2] is next(iter(found.places.values()))


def test_a_field_newer_than_the_file_takes_its_default(saved):
    rewrite(saved[1], lambda document: document["value"].pop("flag"))
    assert FORMAT.load(saved[1]).flag is False


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        (lambda d: d.update(version=2), "newer"),
        (lambda d: d.update(holds="audit"), "holds no test"),
        (lambda d: d["value"].update(extra=1), "no 'extra'"),
        (lambda d: d["value"].update(pair=[1]), "damaged"),
        (lambda d: d["value"].update(flag="x"), "damaged"),
        (lambda d: d["value"].update(raw=[0, 10**9]), "cut off"),
        (lambda d: d["value"]["array"].__setitem__(0, "O"), "damaged"),
    ],
)
def test_an_unusable_file_is_refused_by_name(saved, change, cause):
    rewrite(saved[1], change)
    with pytest.raises(FileError, match=cause) as caught:
        FORMAT.load(saved[1])
    assert caught.value.path == str(saved[1])


def test_a_type_that_cannot_be_stored_is_never_dropped_in_silence(tmp_path):
    odd = make_dataclass("Odd", [("value", complex | None)])
    assert fields_not_carried(odd) == ["Odd.value"]
    assert fields_not_carried(Everything) == []
    with pytest.raises(TypeError):
        SnapshotFormat("odd", odd, 1).save(odd(1j), tmp_path / "s")
    assert not list(tmp_path.iterdir())
