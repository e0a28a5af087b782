"""Back and forward through frozen values: visited nodes, or undo and redo."""

from dataclasses import dataclass, field
from typing import Generic, TypeVar

_Value = TypeVar("_Value")

_MOST_STEPS = 500


@dataclass(frozen=True)
class History(Generic[_Value]):
    present: _Value
    past: tuple[_Value, ...] = ()
    future: tuple[_Value, ...] = ()
    run: object = field(default=None, compare=False)

    def visit(self, value: _Value, run: object = None) -> "History[_Value]":
        """Visits in a row with the same `run`, as of a held key or of typing, are one step."""
        if value == self.present:
            return self
        start = self.back() if run is not None and run == self.run else self
        if value == start.present:
            return History(value, start.past)
        return History(value, (*start.past[-_MOST_STEPS:], start.present), run=run)

    def back(self) -> "History[_Value]":
        if not self.past:
            return self
        return History(self.past[-1], self.past[:-1], (self.present, *self.future))

    def forward(self) -> "History[_Value]":
        if not self.future:
            return self
        return History(self.future[0], (*self.past, self.present), self.future[1:])
