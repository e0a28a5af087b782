"""Beginning, opening and saving tours, without losing unsaved work."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

from PyQt6.QtWidgets import QWidget

from core.errors import SaveError
from core.tour import Tour, load_tour, save_tour
from core.tour.files import TOUR_SUFFIX
from explorer.session.autosave import TOURS_FOLDER, Autosave, Kind, left_behind
from explorer.session.models import RECENT_MODELS
from explorer.session.session import Session
from explorer.session.step_models import StepModels
from explorer.session.touring import Touring
from explorer.state.bundled_tour import bundled_tour
from explorer.views.common import dialogs

_TOURS = Kind("tour", TOURS_FOLDER, TOUR_SUFFIX, save_tour, load_tour)
_KINDS = f"Tours (*{TOUR_SUFFIX})"
_SAVE, _DISCARD = "Save", "Discard"


class TourFiling:
    def __init__(self, session: Session, owner: QWidget, touring: Touring, models: StepModels):
        self._session, self._owner, self._touring, self._models = session, owner, touring, models
        self.backup = Autosave(session, _TOURS, lambda: touring.tour if touring.unsaved else None)
        touring.changed.connect(self.backup.write_soon)

    def recover(self) -> None:
        """Never done unasked: a speaker who presses F5 must get the tour that they expect."""

        def found(copy: Path | None) -> None:
            if copy:
                self._begin(partial(self.backup.copies.read, copy), copy=copy)
            else:
                self._session.messages.tell("There is no unsaved tour to recover.")

        self._session.jobs.errands.run(partial(left_behind, TOURS_FOLDER), found)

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
        self._save(self._touring.path or self._ask_path())

    def save_as(self) -> None:
        self._save(self._ask_path())

    def may_let_go(self) -> bool:
        """Ask about unsaved work. This waits for the save: the answer depends on its success."""
        touring = self._touring
        if not touring.unsaved:
            return True
        question = f"The tour “{touring.tour.title[:80]}” has changes that are not saved."
        answer = dialogs.ask(self._owner, "Unsaved Tour", question, _SAVE, _DISCARD)
        if answer == _SAVE and (path := touring.path or self._ask_path()):
            try:
                save_tour(touring.tour, path)
                touring.mark_saved(touring.tour, path)
            except SaveError as error:
                self._session.messages.fail(error)
        return answer == _DISCARD or not touring.unsaved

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
                self._touring.begin(tour, path, unsaved=copy is not None)
                if copy:
                    self._session.jobs.errands.run(partial(self.backup.copies.adopt, copy))

        self._session.jobs.errands.run(prepare, begin)

    def _ask_path(self) -> Path | None:
        words = "".join(c for c in self._touring.tour.title[:80] if c.isalnum() or c in " -_")
        name = (words.strip() or "tour") + TOUR_SUFFIX
        return dialogs.ask_save_path(
            self._owner, self._session.settings, "Save the Tour", name, _KINDS
        )

    def _save(self, path: Path | None) -> None:
        tour, edition = self._touring.tour, self._touring.begun
        if path is None:
            return

        def saved(_: None) -> None:
            if edition == self._touring.begun:
                self._touring.mark_saved(tour, path)
            self._session.messages.tell(f"Saved the tour as {path.name}.")

        self._session.jobs.errands.run(partial(save_tour, tour, path), saved)
