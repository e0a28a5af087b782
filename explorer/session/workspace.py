"""Carrying on where the user left off: the window's work is kept as it changes, and comes back."""

import os
from collections.abc import Callable
from dataclasses import asdict, replace
from functools import partial
from pathlib import Path
from typing import Any

from PyQt6.QtCore import QObject, pyqtSignal

from core.base.file_marks import GONE
from core.imaging.pictures import Picture, open_picture
from core.model.model import Model
from explorer import bundled
from explorer.jobs.pool import Jobs
from explorer.jobs.queue import JobQueue
from explorer.jobs.worker import single_shot
from explorer.session.gallery import GalleryModel
from explorer.session.inspection import Inspection
from explorer.session.messages import Messages
from explorer.session.models import KeptModels, Models, select_bundled
from explorer.session.training import Training
from explorer.session.workspace_folder import WorkspaceFolder
from explorer.session.workspaces import other_work_waits, take_workspace
from explorer.state.annotation_sources import masks_chosen_for
from explorer.state.model_selection import ModelSelection
from explorer.state.view import View
from explorer.state.workspace import (
    AUDIT,
    FIRST_TAB,
    PASTED,
    TRAINING,
    Place,
    PlaceRecord,
    WorkspaceRecord,
)

_WRITE_MS = 400
_MOST_ATTEMPTS = 2
_DIED = (
    "The app stopped twice while returning to your work, so it starts on the opening demo. "
    "Unsaved models and results come back at the next start."
)
_NOT_KEPT = "This work will not come back at the next start."
_TRAINING_BACK = "Your last training result is back, under Model > Train a Model."
_OTHER_WORK = "Another window's results were kept. To see them, open a second window beside this."


class Workspace(QObject):
    """It neither reads nor writes until `begin`."""

    tab_wanted = pyqtSignal(str)

    def __init__(
        self,
        models: Models,
        kept_models: KeptModels,
        explored: Inspection,
        gallery: GalleryModel,
        training: Training,
        jobs: Jobs,
        messages: Messages,
    ) -> None:
        super().__init__()
        self._models, self._kept_models, self._explored = models, kept_models, explored
        self._gallery, self._training = gallery, training
        self._jobs, self._messages, self._settings = jobs, messages, kept_models.settings
        self.folder: WorkspaceFolder | None = None
        self.returning = False
        """Whether the model and picture from last time are still to come."""
        self._restores = False
        self._tab, self._demo_view = FIRST_TAB, explored.view
        self._relisting: object = None
        self._holders: dict[str, Any] = {}
        """Of the search and the audit, once there is a tab to show them."""
        self._timer = single_shot(self, self._write)
        self._failed = partial(messages.fail_to_store, _NOT_KEPT)

    def begin(self, restore: bool) -> None:
        """Keep the work from now on. Without `restore`, earlier results wait for another launch."""
        folder, warnings = take_workspace()
        self.folder = folder
        self._kept_models.restorable = lambda model: model in folder.in_use
        gallery, explored = self._gallery, self._explored
        moves = (gallery.moved, gallery.listing_changed, explored.changed, explored.view_changed)
        models = (self._models.changed, self._kept_models.saved, self._training.changed)
        for changed in (*moves, *models):
            changed.connect(self._write_soon)
        if restore and folder.record != WorkspaceRecord():
            if folder.begin_attempt() < _MOST_ATTEMPTS:
                self._start_restoring(folder)
            else:
                folder.end_attempt()
                warnings.append(_DIED)
        # Through the worker, as the window that shows them is still to be built.
        self._jobs.files.run(lambda: warnings, self._warn)
        self._write_soon()

    def follow(self, name: str, holder: Any, queue: JobQueue) -> None:
        """Keep the `results` of a holder, which signals `changed`, and have it `show` the last."""
        self._holders[name] = holder
        holder.changed.connect(self._write_soon)
        if self._restores and self.folder and name in self.folder.record.results:
            read = partial(self.folder.read_result, name)
            show = holder.show
            if name == AUDIT:
                show = partial(show, mended=self.folder.record.shows_mended)
            queue.add(f"Opening the last {name}", read, partial(self._show_result, show))

    def note_tab(self, name: str) -> None:
        self._tab = name
        self._write_soon()

    def show_demo(self) -> None:
        """Nothing is lost: unsaved models, the last training and the audit stay where they are."""
        self.returning, self._tab = False, FIRST_TAB
        self._explored.clear()
        self._models.choose(select_bundled())
        self._explored.set_view(**asdict(View()))
        self._gallery.show_samples()
        self.tab_wanted.emit(FIRST_TAB)

    def keep_document(self, name: str, save: Callable[[Path], None] | None) -> None:
        """Write an unsaved scene or tour under this name, or with None remove it."""
        if self.folder:
            work = partial(self.folder.keep_document, name, save)
            self._jobs.files.run(work, failed=self._failed, key=(self, name))

    def holds(self, model: Model) -> bool:
        return self.folder is not None and model in self.folder.held

    def write_now(self) -> None:
        """For leaving only: this blocks."""
        self._write()
        self._jobs.files.wait_for(lambda: None)

    def close(self) -> None:
        if self.folder:
            self._write()
            self._jobs.files.run(self.folder.release)

    def _start_restoring(self, folder: WorkspaceFolder) -> None:
        self._restores = True
        self._explored.changed.connect(self._follow_first_answer)
        place = folder.record.place
        if place == PlaceRecord() and PASTED not in folder.record.results:
            return
        self.returning = True
        if place.selection and place.picture:  # A large network takes a while to load.
            read = partial(open_picture, place.picture)
            self._jobs.details.run(read, self._preview, lambda _: None)
        restore = partial(self._restore_place, self._models.current)
        self._jobs.files.run(
            partial(self._read_place, folder), lambda found: restore(*found), self._restore_nothing
        )

    def _read_place(self, folder: WorkspaceFolder) -> tuple[Place, list[str]]:
        place, warnings = folder.read_place()
        path = place.opened.paths[0] if place.opened else place.picture
        masks = masks_chosen_for(self._settings, path) if isinstance(path, Path) else None
        if masks and not os.path.lexists(masks.source):
            warnings.append(f"{masks.source}, which held the masks, {GONE}.")
        return place, warnings

    def _preview(self, picture: Picture) -> None:
        explored = self._explored
        wanted = explored.source == picture.path if explored.source else self.returning
        if wanted and not (explored.explained or explored.failure):
            explored.preview(picture.rgba)

    def _restore_nothing(self, error: Exception) -> None:
        self._restore_place(self._models.current, Place(), [])
        self._messages.fail(error)

    def _restore_place(self, at_launch: ModelSelection, place: Place, warnings: list[str]) -> None:
        """Whatever the user has chosen meanwhile stays."""
        if not self.returning:
            return
        self.returning, gallery = False, self._gallery
        if self._explored.source is None and (gallery.listing or not place.picture):
            self._explored.preview(None)
        if place.selection and self._models.current is at_launch:
            self._models.choose(place.selection)
        if self._explored.source is None and gallery.listing is None:
            self._explored.set_view(**asdict(place.view))
            if place.picture or not place.opened:
                gallery.show(place.picture or bundled.welcome_picture_path())
            if place.opened:
                gallery.open(place.opened, keep_picture=True)
                self._relisting = gallery.listing
        self._warn(warnings)
        if self._tab == FIRST_TAB != place.tab:
            self._tab = place.tab
            self.tab_wanted.emit(place.tab)
        self._write_soon()

    def _follow_first_answer(self) -> None:
        if self.folder and (self._explored.explained or self._explored.failure):
            self._explored.changed.disconnect(self._follow_first_answer)
            self._jobs.files.run(self.folder.read_unsaved, lambda x: self._keep_unsaved(*x))

    def _keep_unsaved(self, unsaved: list[ModelSelection], warnings: list[str]) -> None:
        assert self.folder
        for selection in unsaved:
            self._kept_models.keep(selection)
        self._warn(warnings)
        self._write()
        self._jobs.files.run(self.folder.note_restored)
        self._jobs.files.run(other_work_waits, self._mention_other_work)
        if TRAINING in self.folder.record.results and self._training.last is None:
            read = partial(self.folder.read_result, TRAINING)
            self._jobs.start("Opening the last training", read, self._show_training)

    def _mention_other_work(self, waits: bool) -> None:
        if waits:
            self._messages.tell(_OTHER_WORK)

    def _show_training(self, opened: tuple[Any, str]) -> None:
        if self._training.last is None:
            self._show_result(self._training.show, opened)
            if self._training.last:
                self._messages.tell(_TRAINING_BACK)

    def _show_result(self, show: Callable[[Any], object], opened: tuple[Any, str]) -> None:
        value, words = opened
        if value:
            show(value)
        if words:
            self._messages.warn(words)
        self._write_soon()

    def _warn(self, sentences: list[str]) -> None:
        """As one message, since only a few are shown at a time."""
        if sentences:
            self._messages.warn(" ".join(sentences))

    def _write_soon(self) -> None:
        if self.folder and not self._timer.isActive():
            self._timer.start(_WRITE_MS)

    def _write(self) -> None:
        self._timer.stop()
        if self.folder and not self._jobs.closed:
            results: dict[str, object] = {TRAINING: self._training.last}
            results |= {name: holder.results for name, holder in self._holders.items()}
            mended = AUDIT in self._holders and self._holders[AUDIT].shows_mended
            unsaved = self._kept_models.unsaved[:]
            work = partial(self.folder.write, self._place(), unsaved, results, mended)
            self._jobs.files.run(work, failed=self._failed, key=self)

    def _place(self) -> Place | None:
        if self.returning or (self._relisting and self._relisting is self._gallery.listing):
            return None
        gallery, selection, view = self._gallery, self._models.current, self._explored.view
        source, explained = gallery.current.item.source, self._explored.explained
        chosen = selection.task_name or selection.classes or selection.switched_off
        place = Place(
            selection if chosen or selection.path != bundled.model_path() else None,
            gallery.request,
            view=View() if view == self._demo_view else view,
            tab=self._tab,
        )
        if source == bundled.welcome_picture_path():
            return place
        shown = explained and not isinstance(source, Picture) and explained.picture.path == source
        digest = explained.picture.content_hash if explained and shown else ""
        return replace(place, picture=source, picture_hash=digest)
