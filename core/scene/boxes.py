"""Rectangles of whole pixels."""

from collections.abc import Iterable
from typing import NamedTuple


class Box(NamedTuple):
    """As in Pillow, `right` and `bottom` lie just outside."""

    left: int
    top: int
    right: int
    bottom: int

    @property
    def size(self) -> tuple[int, int]:
        return max(self.right - self.left, 0), max(self.bottom - self.top, 0)

    @property
    def area(self) -> int:
        width, height = self.size
        return width * height

    @property
    def slices(self) -> tuple[slice, slice]:
        return slice(self.top, self.bottom), slice(self.left, self.right)

    def shifted(self, x: int, y: int) -> "Box":
        return Box(self.left + x, self.top + y, self.right + x, self.bottom + y)

    def grown(self, by: int) -> "Box":
        return Box(self.left - by, self.top - by, self.right + by, self.bottom + by)

    def within(self, other: "Box") -> "Box":
        """The part that lies in `other`; its area is 0 if there is none."""
        left, top = max(self.left, other.left), max(self.top, other.top)
        return Box(left, top, min(self.right, other.right), min(self.bottom, other.bottom))

    def seen_from(self, other: "Box") -> "Box":
        """The same pixels, counted from the top left corner of `other`."""
        return self.shifted(-other.left, -other.top)


def around(boxes: Iterable[Box]) -> Box:
    """The smallest box that holds all these."""
    real = [box for box in boxes if box.area] or [Box(0, 0, 0, 0)]
    lefts, tops, rights, bottoms = zip(*real, strict=True)
    return Box(min(lefts), min(tops), max(rights), max(bottoms))
