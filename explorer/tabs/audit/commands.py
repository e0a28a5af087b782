"""What the buttons and menu entries do in the audit of each picture."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path

from PyQt6.QtCore import QObject
from PyQt6.QtWidgets import QWidget

from core.base.progress import OnProgress
from core.imaging.pictures import Picture
from core.masks.mask import Mask
from core.reports.audit import save_report
from core.reports.audit_records import save_audit_csv
from core.scene import Scene, scene_from_picture
from core.shortcuts.audit import wording
from core.shortcuts.audit.cases import Audit, Case
from core.shortcuts.audit.closeups import Closeup
from explorer.session.audit import AuditRun
from explorer.session.session import Session
from explorer.state.model_selection import ModelSelection
from explorer.state.requests import AddToTour, ComposePicture, ExplorePicture
from explorer.tabs.audit.donors import DonorReview
from explorer.tabs.audit.map_check import MapCheckDialog
from explorer.widgets import dialogs
from explorer.widgets.controls import action
from explorer.widgets.outline_editor import OutlineEditor
from explorer.widgets.picture_commands import ADD_TO_TOUR, CHECK_MAP, COMPOSE, EXPLORE, OUTLINE


class CaseCommands(QObject):
    def __init__(self, session: Session, run: AuditRun, parent: QWidget) -> None:
        super().__init__(parent)
        self._session, self._run, self._parent = session, run, parent
        self._closeup: Closeup | None = None
        offered = {
            EXPLORE: self.explore,
            COMPOSE: self.compose,
            ADD_TO_TOUR: self.add_to_tour,
            OUTLINE: self.draw,
            CHECK_MAP: self.check,
        }
        self.actions = [command.entry(self, run) for command, run in offered.items()]
        self.follow(None)

    def follow(self, closeup: Closeup | None) -> None:
        self._closeup = closeup
        for each in self.actions:
            each.setEnabled(closeup is not None)

    def explore(self) -> None:
        if closeup := self._closeup:
            self._use_audited_model()
            self._session.go(ExplorePicture(closeup.picture))

    def compose(self) -> None:
        if closeup := self._closeup:
            self._use_audited_model()
            self._session.go(ComposePicture(closeup.picture, _mask(closeup)))

    def add_to_tour(self) -> None:
        if not (closeup := self._closeup):
            return
        self._use_audited_model()
        case = closeup.case

        def add(scene: Scene) -> None:
            title = wording.title(case) if case.exchanges else closeup.picture.name
            self._session.go(AddToTour(scene, title, rule=closeup.why.rule))

        self._session.jobs.details.run(
            lambda: scene_from_picture(closeup.picture, closeup.mask, case.sample.label), add
        )

    def draw(self) -> None:
        if closeup := self._closeup:
            session = self._session
            parts = session.notes, session.settings, session.jobs
            OutlineEditor(closeup.picture, *parts, self._parent, _mask(closeup)).open()

    def check(self) -> None:
        if closeup := self._closeup:
            self._check(closeup.picture, self._audited_model(), closeup.why.rule)

    def check_explored(self) -> None:
        if explained := self._session.explored.explained:
            self._check(explained.picture, explained.model_selection, explained.request.view.rule)
        else:
            self._session.messages.warn("Open a picture in Explore first.")

    def _check(self, picture: Picture, selection: ModelSelection, rule: str) -> None:
        jobs, palette = self._session.jobs, self._session.palette
        MapCheckDialog(picture, selection, jobs, palette, self._parent, rule).open()

    def _audited_model(self) -> ModelSelection:
        """With the pair on show, where that is not the one that the model takes by itself."""
        why = self._closeup.why if self._closeup else None
        pair = why.classes if why and why.classes != why.task.pair(why.verdict) else None
        return replace(self._run.shown_model, classes=pair)

    def _use_audited_model(self) -> None:
        """Another model, or another pair of classes, would show another map."""
        self._session.kept_models.borrow(self._audited_model())


def _mask(closeup: Closeup) -> Mask | None:
    return None if closeup.mask is None else Mask(closeup.mask, closeup.case.mask_source)


class AuditCommands(QObject):
    def __init__(self, session: Session, run: AuditRun, parent: QWidget) -> None:
        super().__init__(parent)
        self._session, self._run, self._parent = session, run, parent
        self.case = CaseCommands(session, run, parent)
        self._report = action(self, "Export This Page's Report…", self.save_report)
        self._table = action(self, "Export CSV…", self.save_table, "Ctrl+Shift+E")
        self._donors = action(self, "Review Donors…", self.review_donors)
        self.more = [self._donors, None, self._report, self._table]
        self.keys = [*self.case.actions, self._table]
        self.set_on_show(False)
        for changed in (run.changed, run.queue.busy_changed):
            changed.connect(self._enable)

    def set_on_show(self, shown: bool) -> None:
        """The keys must not act on a picture that cannot be seen."""
        for each in self.keys:
            each.setVisible(shown)

    def save_report(self) -> None:
        if found := self._run.results:
            self._export(
                "audit.html", lambda path, p: save_report(found.audit, path, found.mending, p)
            )

    def save_table(self) -> None:
        if audit := self._run.shown:
            self._export("audit.csv", lambda path, _: save_audit_csv(audit, path))

    def review_donors(self) -> None:
        if audit := self._run.shown:
            review = DonorReview(audit, self._parent)
            review.accepted.connect(lambda: self._reject_among(audit, review.rejected_names))
            review.open()

    def toggle_donor(self, case: Case | None) -> None:
        if case and (audit := self._run.shown):
            self._reject_among(audit, audit.rejected ^ {case.name})

    def _reject_among(self, shown: Audit, names: frozenset[str]) -> None:
        """The mended model's audit has no training pictures, whose rejections must stay."""
        if results := self._run.results:
            others = results.audit.rejected - {case.name for case in shown.cases}
            self._run.reject(others | names)

    def _export(self, name: str, save: Callable[[Path, OnProgress], None]) -> None:
        suffix, session = name.rpartition(".")[2], self._session
        kinds = f"{suffix.upper()} files (*.{suffix})"
        path = dialogs.ask_save_path(
            self._parent, session.settings, "Export the Audit", name, kinds
        )
        if path:
            tell = session.messages.tell
            self._run.queue.add("Exporting", partial(save, path), lambda _: tell(f"Saved {path}"))

    def _enable(self) -> None:
        shown, free = self._run.shown, not self._run.queue.job
        for each in (self._report, self._table):
            each.setEnabled(free)
        self._donors.setEnabled(free and bool(shown and (shown.backgrounds or shown.rejected)))
