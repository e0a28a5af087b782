"""New steps, from pictures, scenes and files. Each is tied to the model that is open."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

from PyQt6.QtWidgets import QWidget

from core.arrays import Bytes
from core.errors import UsageError
from core.images import PICTURE_SUFFIXES, open_picture, picture_from_array
from core.maps import MAP_LAYERS
from core.scene import Scene, load_scene, scene_from_picture
from core.scene.files import SCENE_SUFFIX, is_scene_file
from core.tour import TourStep
from explorer.session.session import Session
from explorer.session.step_models import StepModels
from explorer.session.touring import Touring
from explorer.state.requests import AddToTour
from explorer.state.view import IMAGE
from explorer.views.common import dialogs

STEP_SUFFIXES = (*PICTURE_SUFFIXES, SCENE_SUFFIX)
_CAPTION = "The model says {verdict}, with a score of {score}."


class StepAdder:
    def __init__(self, session: Session, owner: QWidget, touring: Touring, models: StepModels):
        self._session, self._owner, self._touring, self._models = session, owner, touring, models

    def add_current_picture(self) -> None:
        shown = self._session.explored.shown
        if shown is None:
            self._session.messages.warn("There is no picture in Explore yet. Open one first.")
            return
        view = shown.question.view
        layer = view.step if view.step in (IMAGE, *MAP_LAYERS) else "pixels"
        self._add(
            lambda: replace(_step(scene_from_picture(shown.picture)), rule=view.rule, layer=layer)
        )

    def ask_files(self) -> None:
        patterns = " ".join(f"*{s} *{s.upper()}" for s in sorted(STEP_SUFFIXES))
        kinds = f"Pictures and scenes ({patterns});;All files (*)"
        self.add_files(dialogs.ask_files(self._owner, self._session.settings, "Add Steps", kinds))

    def add_files(self, paths: Sequence[Path]) -> None:
        for path in paths:
            self._add(partial(_file_step, path))

    def add_pixels(self, pixels: Bytes) -> None:
        self._add(lambda: _step(scene_from_picture(picture_from_array(pixels, "Pasted picture"))))

    def add_request(self, request: AddToTour, select: bool) -> None:
        """From another tab, where the tour is out of sight: at its end, and the user is told."""

        def append(step: TourStep) -> None:
            count = len(self._touring.tour.steps)
            if self._insert(step, count, select):
                title = self._touring.tour.title
                self._session.messages.tell(f"Added to the tour “{title}” as step {count + 1}.")

        step = _step(request.scene, request.title, request.caption)
        self._add(partial(replace, step, rule=request.rule, layer=request.layer), append)

    def use_open_model(self) -> None:
        if step := self._touring.step:
            self._add(lambda: step, partial(self._touring.replace_step, step))

    def _add(
        self,
        make: Callable[[], TourStep],
        place: Callable[[TourStep], None] | None = None,
    ) -> None:
        chosen = self._session.models.choice
        self._session.jobs.errands.run(
            lambda: self._models.bind(make(), chosen), place or self._put_after_selected
        )

    def _put_after_selected(self, step: TourStep) -> None:
        self._insert(step, self._touring.index + 1, select=True)

    def duplicate(self) -> None:
        if step := self._touring.step:
            self._put_after_selected(replace(step))

    def _insert(self, step: TourStep, at: int, select: bool) -> bool:
        try:
            self._touring.insert(step, at, select)
        except UsageError as error:
            self._session.messages.warn(f"“{step.title}” was not added: {error}.")
            return False
        return True


def _step(scene: Scene, title: str = "", caption: str = "") -> TourStep:
    return TourStep(title or scene.title or "A scene", caption or _CAPTION, scene)


def _file_step(path: Path) -> TourStep:
    if path.suffix.lower() == SCENE_SUFFIX or is_scene_file(path):
        scene = load_scene(path)
        return _step(scene, scene.title or path.stem)
    return _step(scene_from_picture(open_picture(path)))
