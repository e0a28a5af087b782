"""The open tour: its steps, the place in it, and the edits that can be undone."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from PyQt6.QtCore import QObject, pyqtSignal

from core.tour import Tour, TourStep
from explorer.state.history import History


class TourDocument(QObject):
    changed = pyqtSignal()

    def __init__(self) -> None:
        super().__init__()
        self.history = History(Tour(""))
        self.index = 0
        self.path: Path | None = None
        self.begun = 0
        """Counts the tours that were open."""
        self._kept: Tour | None = self.tour
        self._typing: object = None

    @property
    def tour(self) -> Tour:
        return self.history.present

    @property
    def step(self) -> TourStep | None:
        return self.tour.steps[self.index] if self.tour.steps else None

    @property
    def unsaved(self) -> bool:
        return self.tour != self._kept

    def begin(self, tour: Tour, path: Path | None = None, unsaved: bool = False) -> None:
        self.path, self._kept = path, None if unsaved else tour
        self.begun += 1
        self._arrive(History(tour), 0)

    def mark_saved(self, tour: Tour, path: Path) -> None:
        self.path, self._kept = path, tour
        self.changed.emit()

    def go_to(self, index: int) -> None:
        if 0 <= index < len(self.tour.steps) and index != self.index:
            self._arrive(self.history, index)

    def go_by(self, steps: int) -> None:
        self.go_to(self.index + steps)

    def rename(self, title: str) -> None:
        self._type(replace(self.tour, title=title), "the tour's title")

    def type_into_step(self, field: str, text: str) -> None:
        """A run of typing in one field is one edit."""
        self._type(self._with_step({field: text}), field)

    def change_step(self, **changes: Any) -> None:
        self._arrive(self.history.visit(self._with_step(changes)), self.index)

    def replace_step(self, old: TourStep, new: TourStep) -> None:
        self._set_steps([new if step is old else step for step in self.tour.steps], self.index)

    def insert(self, step: TourStep, at: int, select: bool) -> None:
        """Raises `UsageError` if the tour would be too long."""
        old = self.tour.steps
        self._set_steps([*old[:at], step, *old[at:]], at if select else self.index)

    def delete(self) -> None:
        self._set_steps(self._others(), self.index)

    def move_to(self, index: int) -> None:
        if self.step and 0 <= index < len(self.tour.steps):
            others = self._others()
            self._set_steps([*others[:index], self.step, *others[index:]], index)

    def move_by(self, places: int) -> None:
        self.move_to(self.index + places)

    def undo(self) -> None:
        self._revisit(self.history.back())

    def redo(self) -> None:
        self._revisit(self.history.forward())

    def _others(self) -> list[TourStep]:
        return [step for index, step in enumerate(self.tour.steps) if index != self.index]

    def _with_step(self, changes: dict[str, Any]) -> Tour:
        steps = list(self.tour.steps)
        if steps:
            steps[self.index] = replace(steps[self.index], **changes)
        return replace(self.tour, steps=tuple(steps))

    def _set_steps(self, steps: Sequence[TourStep], index: int) -> None:
        self._arrive(self.history.visit(replace(self.tour, steps=tuple(steps))), index)

    def _type(self, tour: Tour, field: str) -> None:
        if tour != self.tour:
            continued = History(tour, self.history.past)
            history = continued if field == self._typing else self.history.visit(tour)
            self._arrive(history, self.index, typing=field)

    def _revisit(self, history: History[Tour]) -> None:
        """Go to the first step that differs, so that the user sees what was undone."""
        old, new = self.tour.steps, history.present.steps
        differing = (i for i, step in enumerate(new) if old[i : i + 1] != (step,))
        self._arrive(history, next(differing, self.index))

    def _arrive(self, history: History[Tour], index: int, typing: object = None) -> None:
        self.history, self._typing = history, typing
        self.index = max(min(index, len(history.present.steps) - 1), 0)
        self.changed.emit()
