"""Beginning, opening and saving tours without losing work, and adding steps from files."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

from PyQt6.QtWidgets import QWidget

from core.base.arrays import Bytes
from core.base.errors import SaveError, UsageError
from core.imaging.decoding import PICTURE_SUFFIXES
from core.imaging.pictures import open_picture, picture_from_array
from core.model.maps import MAP_LAYERS
from core.scene import Scene, load_scene, scene_from_picture
from core.scene.files import SCENE_SUFFIX, is_scene_file
from core.tour import Tour, TourStep, load_tour, save_tour
from core.tour.files import TOUR_SUFFIX
from explorer.session.autosave import TOURS_FOLDER, Autosave, DocumentFormat, orphaned_backup
from explorer.session.models import RECENT_MODELS
from explorer.session.session import Session
from explorer.session.step_player import StepModels
from explorer.session.tour import TourDocument
from explorer.state.bundled_tour import bundled_tour
from explorer.state.requests import AddToTour
from explorer.state.view import IMAGE
from explorer.widgets import dialogs

_TOURS = DocumentFormat("tour", TOURS_FOLDER, TOUR_SUFFIX, save_tour, load_tour)
_KINDS = f"Tours (*{TOUR_SUFFIX})"
_SAVE, _DISCARD = "Save", "Discard"

STEP_SUFFIXES = (*PICTURE_SUFFIXES, SCENE_SUFFIX)
_CAPTION = "The model says {verdict}, with a score of {score}."


class TourFiles:
    def __init__(
        self, session: Session, owner: QWidget, document: TourDocument, models: StepModels
    ):
        self._session, self._owner, self._document, self._models = session, owner, document, models
        self.autosave = Autosave(
            session, _TOURS, lambda: document.tour if document.unsaved else None
        )
        document.changed.connect(self.autosave.write_soon)

    def recover(self) -> None:
        """Never done unasked: a speaker who presses F5 must get the tour that they expect."""

        def found(copy: Path | None) -> None:
            if copy:
                self._begin(partial(self.autosave.backups.read, copy), copy=copy)
            else:
                self._session.messages.tell("There is no unsaved tour to recover.")

        self._session.jobs.files.run(partial(orphaned_backup, TOURS_FOLDER), found)

    def new(self) -> None:
        self._begin(partial(Tour, "My tour"))

    def open_bundled(self) -> None:
        self._begin(bundled_tour)

    def open(self, path: Path) -> None:
        self._begin(partial(load_tour, path), path)

    def ask_to_open(self) -> None:
        if path := dialogs.ask_file(self._owner, self._session.settings, "Open a Tour", _KINDS):
            self.open(path)

    def save(self) -> None:
        self._save(self._document.path or self._ask_path())

    def save_as(self) -> None:
        self._save(self._ask_path())

    def may_let_go(self) -> bool:
        """Ask about unsaved work. This waits for the save: the answer depends on its success."""
        document = self._document
        if not document.unsaved:
            return True
        question = f"The tour “{document.tour.title[:80]}” has changes that are not saved."
        answer = dialogs.ask(self._owner, "Unsaved Tour", question, _SAVE, _DISCARD)
        if answer == _SAVE and (path := document.path or self._ask_path()):
            try:
                save_tour(document.tour, path)
                document.mark_saved(document.tour, path)
            except SaveError as error:
                self._session.messages.fail(error)
        return answer == _DISCARD or not document.unsaved

    def _begin(
        self, fetch: Callable[[], Tour], path: Path | None = None, copy: Path | None = None
    ) -> None:
        """The open tour stays if the other cannot be read."""
        model_files = self._session.settings.recent(RECENT_MODELS)

        def prepare() -> Tour:
            tour = fetch()
            self._models.look_for(tour, model_files)
            return tour

        def begin(tour: Tour) -> None:
            if self.may_let_go():
                self._document.begin(tour, path, unsaved=copy is not None)
                if copy:
                    self._session.jobs.files.run(partial(self.autosave.backups.adopt, copy))

        self._session.jobs.files.run(prepare, begin)

    def _ask_path(self) -> Path | None:
        words = "".join(c for c in self._document.tour.title[:80] if c.isalnum() or c in " -_")
        name = (words.strip() or "tour") + TOUR_SUFFIX
        return dialogs.ask_save_path(
            self._owner, self._session.settings, "Save the Tour", name, _KINDS
        )

    def _save(self, path: Path | None) -> None:
        tour, edition = self._document.tour, self._document.begun
        if path is None:
            return

        def saved(_: None) -> None:
            if edition == self._document.begun:
                self._document.mark_saved(tour, path)
            self._session.messages.tell(f"Saved the tour as {path.name}.")

        self._session.jobs.files.run(partial(save_tour, tour, path), saved)


class StepAdder:
    def __init__(
        self, session: Session, owner: QWidget, document: TourDocument, models: StepModels
    ):
        self._session, self._owner, self._document, self._models = session, owner, document, models

    def add_current_picture(self) -> None:
        shown = self._session.explored.explained
        if shown is None:
            self._session.messages.warn("There is no picture in Explore yet. Open one first.")
            return
        view = shown.request.view
        layer = view.layer if view.layer in (IMAGE, *MAP_LAYERS) else "pixels"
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
            count = len(self._document.tour.steps)
            if self._insert(step, count, select):
                title = self._document.tour.title
                self._session.messages.tell(f"Added to the tour “{title}” as step {count + 1}.")

        step = _step(request.scene, request.title, request.caption)
        self._add(partial(replace, step, rule=request.rule, layer=request.layer), append)

    def use_open_model(self) -> None:
        if step := self._document.step:
            self._add(lambda: step, partial(self._document.replace_step, step))

    def _add(
        self,
        make: Callable[[], TourStep],
        place: Callable[[TourStep], None] | None = None,
    ) -> None:
        chosen = self._session.models.current
        self._session.jobs.files.run(
            lambda: self._models.bind(make(), chosen), place or self._put_after_selected
        )

    def _put_after_selected(self, step: TourStep) -> None:
        self._insert(step, self._document.index + 1, select=True)

    def duplicate(self) -> None:
        if step := self._document.step:
            self._put_after_selected(replace(step))

    def _insert(self, step: TourStep, at: int, select: bool) -> bool:
        try:
            self._document.insert(step, at, select)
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
