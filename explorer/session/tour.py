"""The open tour: its steps, the place in it, edits that can be undone, and adding steps."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

from PyQt6.QtCore import QObject, pyqtSignal

from core.base.suffixes import SCENE_SUFFIX
from core.imaging.decoding import PICTURE_SUFFIXES
from core.imaging.pictures import Picture, open_picture
from core.model.network import PIXELS
from core.scene import Scene, load_scene, scene_from_picture
from core.scene.files import is_scene_file
from core.tour import Tour, TourStep
from explorer.session.session import Session
from explorer.session.step_player import StepModels
from explorer.state.history import History
from explorer.state.requests import AddToTour

STEP_SUFFIXES = (*PICTURE_SUFFIXES, SCENE_SUFFIX)
_CAPTION = "The verdict is {verdict}, with a score of {score}."


class TourDocument(QObject):
    changed = pyqtSignal()

    def __init__(self) -> None:
        super().__init__()
        self.history = History(Tour(""))
        self.index = 0

    @property
    def tour(self) -> Tour:
        return self.history.present

    @property
    def step(self) -> TourStep | None:
        return self.tour.steps[self.index] if self.tour.steps else None

    def load(self, tour: Tour) -> None:
        """Begin with another tour, and a fresh history."""
        self._arrive(History(tour), 0)

    def go_to(self, index: int) -> None:
        if 0 <= index < len(self.tour.steps) and index != self.index:
            self._arrive(self.history, index)

    def go_by(self, steps: int) -> None:
        self.go_to(self.index + steps)

    def rename(self, title: str) -> None:
        self._arrive(self.history.visit(replace(self.tour, title=title), "title"), self.index)

    def change_step(self, typing: bool = False, **changes: Any) -> None:
        """A run of `typing` in one field is one edit."""
        if self.step:
            run = (self.index, *changes) if typing else None
            self.replace_step(self.step, replace(self.step, **changes), run)

    def replace_step(self, old: TourStep, new: TourStep, run: object = None) -> None:
        self._set_steps([new if step is old else step for step in self.tour.steps], self.index, run)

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

    def _set_steps(self, steps: Sequence[TourStep], index: int, run: object = None) -> None:
        self._arrive(self.history.visit(replace(self.tour, steps=tuple(steps)), run), index)

    def _revisit(self, history: History[Tour]) -> None:
        """Go to the first step that differs, so that the user sees what was undone."""
        old, new = self.tour.steps, history.present.steps
        differing = (i for i, step in enumerate(new) if old[i : i + 1] != (step,))
        self._arrive(history, next(differing, self.index))

    def _arrive(self, history: History[Tour], index: int) -> None:
        self.history = history
        self.index = max(min(index, len(history.present.steps) - 1), 0)
        self.changed.emit()


class StepAdder:
    """Makes steps off the window's thread, ties them to the model in use, and inserts them."""

    def __init__(self, session: Session, document: TourDocument, step_models: StepModels) -> None:
        self._session, self._document, self._step_models = session, document, step_models
        self._messages = session.messages

    def add_explored(self) -> None:
        explained = self._session.explored.explained
        if explained is None:
            self._messages.warn("There is no picture in Explore yet. Open one first.")
            return
        view = explained.request.view
        self._add(lambda: _step(scene_from_picture(explained.picture), "", view.rule, view.layer))

    def add_files(self, paths: Sequence[Path]) -> None:
        for path in paths:
            self._add(partial(_file_step, path))

    def add_picture(self, read: Callable[[], Picture]) -> None:
        self._add(lambda: _step(scene_from_picture(read())))

    def add_request(self, request: AddToTour, select: bool) -> None:
        """From another tab, where the tour is out of sight: at its end, and the user is told."""

        def append(step: TourStep) -> None:
            title, count = self._document.tour.title, len(self._document.tour.steps)
            with self._messages.refusal(f"“{step.title}” was not added"):
                self._document.insert(step, count, select)
                self._messages.tell(f"Added to the tour “{title}” as step {count + 1}.")

        self._add(partial(_step, request.scene, request.title, request.rule, request.layer), append)

    def use_open_model(self) -> None:
        if step := self._document.step:
            self._add(lambda: step, partial(self._document.replace_step, step))

    def duplicate(self) -> None:
        if step := self._document.step:
            self._put_after_selected(replace(step))

    def _add(
        self, make: Callable[[], TourStep], place: Callable[[TourStep], None] | None = None
    ) -> None:
        chosen = self._session.models.current
        self._session.jobs.files.run(
            lambda: self._step_models.bind(make(), chosen), place or self._put_after_selected
        )

    def _put_after_selected(self, step: TourStep) -> None:
        with self._messages.refusal(f"“{step.title}” was not added"):
            self._document.insert(step, self._document.index + 1, select=True)


def _step(
    scene: Scene, title: str = "", rule: str = TourStep.rule, layer: str = PIXELS
) -> TourStep:
    return TourStep(title or scene.title or "A scene", _CAPTION, scene, rule=rule, layer=layer)


def _file_step(path: Path) -> TourStep:
    if path.suffix.lower() == SCENE_SUFFIX or is_scene_file(path):
        scene = load_scene(path)
        return _step(scene, scene.title or path.stem)
    return _step(scene_from_picture(open_picture(path)))
