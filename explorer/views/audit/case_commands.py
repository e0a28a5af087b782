"""What can be done with the picture on show."""

from dataclasses import replace

from PyQt6.QtCore import QObject
from PyQt6.QtWidgets import QWidget

from core.audit import wording
from core.audit.closeup import Closeup
from core.masks import Mask
from core.scene import Scene, scene_from_picture
from explorer.session.session import Session
from explorer.state.requests import AddToTour, ComposePicture, ExplorePicture
from explorer.views.audit.map_check import MapCheckDialog
from explorer.views.audit.run import AuditRun
from explorer.views.common.outline_editor import OutlineEditor
from explorer.views.common.picture_commands import ADD_TO_TOUR, CHECK_MAP, COMPOSE, EXPLORE, OUTLINE


class CaseCommands(QObject):
    def __init__(self, session: Session, run: AuditRun, parent: QWidget) -> None:
        super().__init__(parent)
        self._session, self._run, self._parent = session, run, parent
        self._seen: Closeup | None = None
        self.offered = {
            EXPLORE: self.explore,
            COMPOSE: self.compose,
            ADD_TO_TOUR: self.add_to_tour,
            OUTLINE: self.draw,
            CHECK_MAP: self.check,
        }
        self.actions = [command.entry(self, run) for command, run in self.offered.items()]
        self.follow(None)

    def follow(self, seen: Closeup | None) -> None:
        self._seen = seen
        for each in self.actions:
            each.setEnabled(seen is not None)

    def explore(self) -> None:
        if seen := self._seen:
            self._use_audited_model()
            self._session.go(ExplorePicture(seen.picture))

    def compose(self) -> None:
        if seen := self._seen:
            self._use_audited_model()
            self._session.go(ComposePicture(seen.picture, _mask(seen)))

    def add_to_tour(self) -> None:
        if not (seen := self._seen):
            return
        self._use_audited_model()
        case = seen.case

        def add(scene: Scene) -> None:
            title = wording.STATUS_TITLES[case.status] if case.exchanges else seen.picture.name
            self._session.go(AddToTour(scene, title, rule=seen.why.rule))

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

    def _use_audited_model(self) -> None:
        """Another model, or another pair of classes, would show another map."""
        self._session.kept_models.borrow(replace(self._run.shown_choice, classes=None))


def _mask(seen: Closeup) -> Mask | None:
    return None if seen.mask is None else Mask(seen.mask, seen.case.mask_source)
