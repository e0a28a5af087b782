"""A cache that is bounded in pixels rather than in entries."""

import threading
from collections import OrderedDict
from collections.abc import Callable, Hashable
from typing import Generic, Protocol, TypeVar


class _Sized(Protocol):
    @property
    def size(self) -> tuple[int, int]: ...


_Value = TypeVar("_Value", bound=_Sized)


class PixelCache(Generic[_Value]):
    """Forgets the least recently used. Threads may share it, as values are never changed."""

    _ENTRY_COST = 4096  # keeps the number of tiny entries bounded too

    def __init__(self, most_pixels: int) -> None:
        self._room = most_pixels
        self._values: OrderedDict[Hashable, _Value] = OrderedDict()
        self._lock = threading.Lock()

    def get(self, key: Hashable, make: Callable[[], _Value]) -> _Value:
        with self._lock:
            if key in self._values:
                self._values.move_to_end(key)
                return self._values[key]
        value = make()
        with self._lock:
            if self._values.setdefault(key, value) is value:
                self._room -= self._cost(value)
            while self._room < 0 and len(self._values) > 1:
                self._room += self._cost(self._values.popitem(last=False)[1])
            return self._values[key]

    def newest(self, suits: Callable[[_Value], bool]) -> _Value | None:
        with self._lock:
            return next(filter(suits, reversed(self._values.values())), None)

    def _cost(self, value: _Value) -> int:
        return value.size[0] * value.size[1] + self._ENTRY_COST
