"""Back and forward through frozen values: visited nodes, or undo and redo."""

from dataclasses import dataclass
from typing import Generic, TypeVar

_Value = TypeVar("_Value")

_MOST_STEPS = 500


@dataclass(frozen=True)
class History(Generic[_Value]):
    present: _Value
    past: tuple[_Value, ...] = ()
    future: tuple[_Value, ...] = ()

    def visit(self, value: _Value) -> "History[_Value]":
        if value == self.present:
            return self
        return History(value, (*self.past[-_MOST_STEPS:], self.present))

    def back(self) -> "History[_Value]":
        if not self.past:
            return self
        return History(self.past[-1], self.past[:-1], (self.present, *self.future))

    def forward(self) -> "History[_Value]":
        if not self.future:
            return self
        return History(self.future[0], (*self.past, self.present), self.future[1:])
