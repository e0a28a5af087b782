"""An explanation's numbers as an npz file, which `numpy.load` opens."""

from contextlib import suppress
from typing import Any

import numpy as np

from core.analysis.measured_map import MEASURED, MeasuredMap
from core.base.errors import PathLike
from core.base.outputs import Output, write_output, zip_with
from core.model.explanation import Explanation

VERSION = 1
ARRAYS = Output("explanation", (".npz",), zip_with("version.npy", "rule.npy", "classes.npy"))
_FACTS = ("score", "bias", "elsewhere", "unplaced", "label", "classes", "rule")


def save_arrays(
    why: Explanation, path: PathLike, measured: MeasuredMap | None = None, picture: str = ""
) -> None:
    """Write whole or not at all, or raise `SaveError`.

    `input`, and the contributions under each layer's name, have the axes of the explanation's own
    arrays. With them go `score`, `bias`, `elsewhere`, `unplaced`, `label`, `classes` (red, blue),
    `rule`, `version` and, if they are given, the `measured` map's pixels and the `picture`'s hash.
    """
    arrays: dict[str, Any] = {name: getattr(why, name) for name in _FACTS}
    arrays |= {each.name: why.contributions(each.name) for each in why.network.layers}
    arrays |= {"input": why.image, "version": VERSION}
    arrays |= {MEASURED: measured.pixels} if measured else {}
    arrays |= {"picture": picture} if picture else {}
    with write_output(path, ARRAYS) as file:
        np.savez_compressed(file, **arrays)


def holds_arrays_of(path: PathLike, picture: str) -> bool:
    """Whether `save_arrays` wrote the file for the picture with this hash."""
    with suppress(Exception), np.load(path) as stored:  # A damaged or foreign one is nobody's.
        return ARRAYS.wrote(path) and bool(stored["picture"] == picture)
    return False
