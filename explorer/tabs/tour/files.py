"""Beginning, opening and saving tours without losing work."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

from PyQt6.QtWidgets import QWidget

from core.base.errors import SaveError
from core.base.suffixes import TOUR_SUFFIX
from core.tour import Tour, load_tour, save_tour
from explorer.jobs.worker import Worker
from explorer.session.autosave import Autosave
from explorer.session.messages import Messages
from explorer.session.models import RECENT_MODELS
from explorer.session.step_player import StepModels
from explorer.session.tour import TourDocument
from explorer.session.workspace import Workspace
from explorer.state.bundled_tour import bundled_tour
from explorer.state.settings import RECENT_FILES, Settings
from explorer.widgets import dialogs

_KINDS = f"Tours (*{TOUR_SUFFIX})"
_SAVE, _DISCARD = "Save", "Discard"


class TourFiles:
    def __init__(
        self,
        owner: QWidget,
        document: TourDocument,
        models: StepModels,
        settings: Settings,
        worker: Worker,
        messages: Messages,
        workspace: Workspace,
    ) -> None:
        self._owner, self._document, self._models = owner, document, models
        self._settings, self._worker, self._messages = settings, worker, messages
        self.autosave = Autosave(
            workspace, TOUR_SUFFIX, save_tour, lambda: document.tour if document.unsaved else None
        )
        document.changed.connect(self.autosave.write_soon)

    def recover(self) -> None:
        """Never done unasked: a speaker who presses F5 must get the tour that they expect."""

        def found(left: tuple[Tour, Path] | None) -> None:
            if left:
                self._begin(lambda: left[0], copy=left[1])
            else:
                self._messages.tell("There is no unsaved tour to recover.")

        self._worker.run(partial(self.autosave.read_left, load_tour), found)

    def new(self) -> None:
        self._begin(partial(Tour, "My tour"))

    def open_bundled(self) -> None:
        self._begin(bundled_tour)

    def open(self, path: Path) -> None:
        self._begin(partial(load_tour, path), path)

    def ask_to_open(self) -> None:
        if path := dialogs.ask_file(self._owner, self._settings, "Open a Tour", _KINDS):
            self.open(path)

    def save(self) -> None:
        self._save(self._document.path or self._ask_path())

    def save_as(self) -> None:
        self._save(self._ask_path())

    def may_discard(self) -> bool:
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
                self._settings.remember(RECENT_FILES, path)
            except SaveError as error:
                self._messages.fail(error)
        return answer == _DISCARD or not document.unsaved

    def _begin(
        self, fetch: Callable[[], Tour], path: Path | None = None, copy: Path | None = None
    ) -> None:
        """The open tour stays if the other cannot be read."""
        model_files = self._settings.recent(RECENT_MODELS)

        def prepare() -> Tour:
            tour = fetch()
            self._models.look_for(tour, model_files)
            return tour

        def begin(tour: Tour) -> None:
            if self.may_discard():
                self._document.begin(tour, path, unsaved=copy is not None)
                if path:
                    self._settings.remember(RECENT_FILES, path)
                if copy:
                    self.autosave.adopt(copy)

        self._worker.run(prepare, begin)

    def _ask_path(self) -> Path | None:
        words = "".join(c for c in self._document.tour.title[:80] if c.isalnum() or c in " -_")
        name = (words.strip() or "tour") + TOUR_SUFFIX
        return dialogs.ask_save_path(self._owner, self._settings, "Save the Tour", name, _KINDS)

    def _save(self, path: Path | None) -> None:
        tour, edition = self._document.tour, self._document.begun
        if path is None:
            return

        def saved(_: None) -> None:
            if edition == self._document.begun:
                self._document.mark_saved(tour, path)
            self._settings.remember(RECENT_FILES, path)
            self._messages.tell(f"Saved the tour as {path.name}.")

        self._worker.run(partial(save_tour, tour, path), saved)
