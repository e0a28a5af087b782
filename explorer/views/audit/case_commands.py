"""What can be done with the picture on show."""

from dataclasses import replace

from PyQt6.QtCore import QObject
from PyQt6.QtWidgets import QWidget

from core.audit import wording
from core.audit.closeup import Closeup
from core.masks import Mask
from core.scene import Scene, scene_from_picture
from explorer.session.session import Session
from explorer.state.choice import Choice
from explorer.state.requests import AddToTour, ComposePicture, ExplorePicture
from explorer.views.audit.map_check import MapCheckDialog
from explorer.views.audit.run import AuditRun
from explorer.views.common import dialogs
from explorer.views.common.outline_editor import OutlineEditor
from explorer.views.common.widgets import action


class CaseCommands(QObject):
    def __init__(self, session: Session, run: AuditRun, parent: QWidget) -> None:
        super().__init__(parent)
        self._session, self._run, self._parent = session, run, parent
        self._seen: Closeup | None = None
        self.buttons = [
            ("Explore", "Open this picture in Explore", self.explore, "magnify"),
            ("Compose", "Edit this picture in the composer", self.compose, "shape-outline"),
            ("Add to Tour", "Add this picture to your tour", self.add_to_tour, "presentation"),
            ("Draw Outline", "Draw or correct the object's outline", self.draw, "lasso"),
            ("Check This Map", "Erase cell after cell, and compare", self.check, "grid"),
        ]
        self.actions = [
            action(self, "Open in Explore", self.explore, "Ctrl+Return"),
            action(self, "Edit in Composer", self.compose, "E"),
            action(self, "Add to Tour", self.add_to_tour),
            action(self, "Draw Outline…", self.draw, "M"),
            action(self, "Check This Map…", self.check, "K"),
        ]
        self.follow(None)

    def follow(self, seen: Closeup | None) -> None:
        self._seen = seen
        for each in self.actions:
            each.setEnabled(seen is not None)

    def explore(self) -> None:
        if (seen := self._seen) and self.use_model():
            self._session.go(ExplorePicture(seen.picture))

    def compose(self) -> None:
        if (seen := self._seen) and self.use_model():
            self._session.go(ComposePicture(seen.picture, _mask(seen)))

    def add_to_tour(self) -> None:
        if not (seen := self._seen) or not self.use_model():
            return
        case = seen.case

        def add(scene: Scene) -> None:
            title = wording.STATUS_TITLES[case.status] if case.exchanges else seen.picture.name
            self._session.go(AddToTour(scene, title))

        self._session.jobs.details.run(
            lambda: scene_from_picture(seen.picture, seen.mask, case.sample.label), add
        )

    def draw(self) -> None:
        if seen := self._seen:
            OutlineEditor(self._session, seen.picture, self._parent, _mask(seen)).open()

    def check(self) -> None:
        if seen := self._seen:
            choice = replace(self._run.shown_choice, classes=None)
            MapCheckDialog(self._session, seen.picture, choice, self._parent).open()

    def check_explored(self) -> None:
        if shown := self._session.explored.shown:
            choice, rule = shown.question.choice, shown.why.rule
            MapCheckDialog(self._session, shown.picture, choice, self._parent, rule).open()
        else:
            self._session.messages.warn("Open a picture in Explore first.")

    def use_model(self, choice: Choice | None = None) -> bool:
        """Make the audited model the window's: another one would show another map."""
        wanted, present = choice or self._run.shown_choice, self._session.models.choice
        if present.whole_model is not wanted.whole_model:
            words = f"This leaves the model “{present.name}”, which has not been saved."
            unsaved = present.path is None and not self._run.holds(present.whole_model)
            if unsaved and not dialogs.ask(self._parent, "Change the Model", words, "Go On"):
                return False
            self._session.messages.tell(f"The window now uses the model “{wanted.name}”.")
        self._session.models.choose(wanted)
        return True


def _mask(seen: Closeup) -> Mask | None:
    return None if seen.mask is None else Mask(seen.mask, seen.case.mask_source)
