"""Names for the array types that cross module borders."""

from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.floating[Any]]
Ints = NDArray[np.integer[Any]]
Bools = NDArray[np.bool_]
Bytes = NDArray[np.uint8]

_Array = TypeVar("_Array", bound=NDArray[Any])


def frozen(array: _Array) -> _Array:
    """Mark an array read-only, so that threads and views can share it."""
    array.flags.writeable = False
    return array


def blocks(count: int, size: int = 1000) -> list[slice]:
    """Slices that cover `count` rows, for work whose memory must not grow with them."""
    return [slice(first, first + size) for first in range(0, count, size)]
