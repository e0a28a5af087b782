"""Checks that a snapshot carries all of a value."""

import datetime
from collections.abc import Mapping, Sequence
from dataclasses import fields, is_dataclass
from inspect import isabstract
from pathlib import Path
from types import NoneType, UnionType
from typing import Any, Literal, Union, get_args, get_origin, get_type_hints

import numpy as np

from core.base.errors import FileError
from core.model.model import Model, model_digest

_LEAVES = (str, int, float, bool, bytes, NoneType, Any, ..., Path, datetime.date, Model)
_CONTAINERS = (tuple, list, frozenset, Sequence, Mapping, dict, Union, UnionType)


def assert_same(found, wanted, where="value"):
    """Field by field, also those that equality leaves out."""
    if isinstance(wanted, Model):
        assert model_digest(found) == model_digest(wanted), where
    elif is_dataclass(wanted):
        assert type(found) is type(wanted), where
        for name in (each.name for each in fields(wanted)):
            assert_same(getattr(found, name), getattr(wanted, name), f"{where}.{name}")
    elif isinstance(wanted, Mapping):
        assert list(found) == list(wanted), where
        assert_same(tuple(found.values()), tuple(wanted.values()), where)
    elif isinstance(wanted, tuple | list):
        assert (isinstance(wanted, type(found)), len(found)) == (True, len(wanted)), where
        for pair in zip(found, wanted, strict=True):
            assert_same(*pair, f"{where}[]")
    elif isinstance(wanted, np.ndarray):
        np.testing.assert_array_equal(found, wanted, where, strict=True)
    elif isinstance(wanted, FileError):
        assert (type(found), str(found)) == (type(wanted), str(wanted)), where
    else:
        assert found == wanted, where


def fields_not_carried(kind, where="", seen=None):
    """By the declared types, so that a field counts even while no example fills it."""
    seen, origin = set() if seen is None else seen, get_origin(kind) or kind
    if kind in _LEAVES or origin is Literal or "ndarray" in repr(kind).lower()[:22]:
        return []
    if origin in _CONTAINERS:
        return [x for each in get_args(kind) for x in fields_not_carried(each, where, seen)]
    if isabstract(kind):
        return [x for each in kind.__subclasses__() for x in fields_not_carried(each, where, seen)]
    if not is_dataclass(kind):
        return [] if isinstance(kind, type) and issubclass(kind, FileError | tuple) else [where]
    if kind in seen:
        return []
    seen.add(kind)
    hints, lost = get_type_hints(kind), []
    for each in fields(kind):
        name = f"{kind.__name__}.{each.name}"
        lost += fields_not_carried(hints[each.name], name, seen) if each.init else [name]
    return lost
