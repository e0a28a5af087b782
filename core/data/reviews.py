"""What the user decided about a picture's automatic outline."""

import json
from dataclasses import astuple, dataclass
from typing import Annotated, Literal, Self, TypedDict

import msgspec

from core.base.documents import validated
from core.imaging.outline import Outline, Polygon

Decision = Literal["accepted", "corrected", "rejected"]
_Finite = Annotated[float, msgspec.Meta(ge=-1e9, le=1e9)]


@dataclass(frozen=True)
class Click:
    """A place, as in `Outline`, that the user says is on the object or on the background."""

    x: float
    y: float
    on_object: bool = True

    def cell(self, shape: tuple[int, ...]) -> tuple[int, int]:
        """Its (row, column) in an array that covers the picture."""
        row, column = int(self.y * shape[0]), int(self.x * shape[1])
        return min(max(row, 0), shape[0] - 1), min(max(column, 0), shape[1] - 1)


class _ReviewRecord(TypedDict):
    polygons: tuple[Polygon, ...] | None
    clicks: list[tuple[_Finite, _Finite, bool]]
    rough: bool


@dataclass(frozen=True)
class Review:
    """It holds the very outline that the user saw, so that no later method can change it."""

    outline: Outline | None
    """None leaves the picture out."""
    clicks: tuple[Click, ...] = ()
    """Those that corrected it."""
    rough: bool = False
    """Whether it was found without the outline model."""

    @property
    def decision(self) -> Decision:
        return "rejected" if not self.outline else "corrected" if self.clicks else "accepted"

    def to_json(self) -> str:
        """It has no version of its own: the notebook's covers it."""
        polygons, clicks = self.outline and self.outline.polygons, list(map(astuple, self.clicks))
        return json.dumps({"polygons": polygons, "clicks": clicks, "rough": self.rough})

    @classmethod
    def from_json(cls, text: str) -> Self:
        """Raises `ValueError` for any other text."""
        record = validated(json.loads(text), _ReviewRecord)
        outline = Outline(record["polygons"]) if record["polygons"] else None
        return cls(outline, tuple(Click(*each) for each in record["clicks"]), record["rough"])
