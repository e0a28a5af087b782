"""What the buttons and menu entries of the Audit tab do."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path

from PyQt6.QtCore import QObject
from PyQt6.QtWidgets import QWidget

from core.base.progress import OnProgress
from core.base.text import counted
from core.imaging.pictures import Picture
from core.masks.mask import Mask
from core.reports.audit import save_report
from core.reports.audit_records import save_audit_csv
from core.scene import Scene, scene_from_picture
from core.shortcuts.audit import wording
from core.shortcuts.audit.cases import Audit
from core.shortcuts.audit.closeups import Closeup
from core.shortcuts.audit.mending import missing_training_pictures
from explorer.panels.match_dialog import MatchDialog
from explorer.session.audit import AuditRun
from explorer.session.audit_inputs import AuditInputs
from explorer.session.session import Session
from explorer.state.model_selection import ModelSelection
from explorer.state.requests import AddToTour, ComposePicture, ExplorePicture
from explorer.tabs.audit.donors import DonorReview
from explorer.tabs.audit.map_check import MapCheckDialog
from explorer.tabs.audit.mask_page import ask_annotation_file
from explorer.widgets import dialogs
from explorer.widgets.controls import action
from explorer.widgets.model_saving import ask_model_path
from explorer.widgets.outline_editor import OutlineEditor
from explorer.widgets.picture_commands import ADD_TO_TOUR, CHECK_MAP, COMPOSE, EXPLORE, OUTLINE
from explorer.widgets.tab import Menus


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
            self._check(
                explained.picture, explained.request.model_selection, explained.request.view.rule
            )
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
        self._again = [
            action(self, "Audit Again With the Model in Use", self.audit_again, "Ctrl+R"),
            action(self, "Audit Again With a Folder of Masks…", self.choose_masks),
            action(self, "Audit Again With an Annotation File…", self.choose_annotations),
        ]
        self._open = action(self, "Audit the Folder Open in Explore", self.audit_open_folder)
        other = action(self, "Audit Another Folder…", self.choose_folder)
        self._audits = [*self._again, self._open, other]
        self._audits.append(action(self, "Run the Audit Demo", run.audit_demo))
        self._report = action(self, "Export Report…", self.save_report, "Ctrl+E")
        self._table = action(self, "Export CSV…", self.save_table, "Ctrl+Shift+E")
        self._donors = action(self, "Review Donors…", self.review_donors)
        self._mend = action(self, "Mend the Model", self.mend, "Ctrl+M")
        self._save = action(self, "Save Mended Model…", self.save_model, "Ctrl+S")
        self.more = [*self._audits, None, self._donors, self._table]
        for changed in (run.changed, run.busy_changed, session.gallery.opened):
            changed.connect(self._enable)
        run.matches_wanted.connect(self._match_first)
        self._enable()

    def menus(self) -> Menus:
        return {
            "File": [*self._audits, None, self._report, self._table],
            "Edit": self.case.actions,
            "Model": [self._mend, self._save],
        }

    def audit(self, folder: Path | None) -> None:
        if folder:
            self._run.audit_folder(AuditInputs(folder), self._session.models.current)

    def audit_open_folder(self) -> None:
        self.audit(self._session.gallery.folder)

    def choose_folder(self) -> None:
        self.audit(self._ask_folder("Choose a Folder With a Folder for Each Class"))

    def audit_again(self) -> None:
        if results := self._run.results:
            self._run.audit_folder(results.same_inputs, self._session.models.current, again=True)

    def choose_masks(self) -> None:
        self._audit_with(self._ask_folder("Choose the Masks"))

    def choose_annotations(self) -> None:
        self._audit_with(ask_annotation_file(self._parent, self._session.settings))

    def _audit_with(self, masks: Path | None) -> None:
        if masks and (results := self._run.results):
            inputs = replace(results.same_inputs, masks=masks, background=None)
            self._run.audit_folder(inputs, self._session.models.current)

    def _match_first(self, inputs: AuditInputs, selection: ModelSelection) -> None:
        session = self._session
        parts = session.gallery.corrections, session.settings, session.jobs.files, self._parent
        dialog = MatchDialog(inputs.folder, selection.task, *parts)
        dialog.accepted.connect(lambda: self._run.audit_folder(inputs, selection))
        dialog.open()

    def mend(self) -> None:
        if not (results := self._run.results):
            return
        if not (missing := missing_training_pictures(results.audit)):
            self._run.mend()
            return
        words = (
            f"Mending needs the model's training pictures, and this folder lacks "
            f"{counted(len(missing), 'picture')}, such as {missing[0].name}."
        )
        if dialogs.ask(self._parent, "Mend the Model", words, "Choose Their Folder…") and (
            folder := self._ask_folder("Choose the Folder of Training Pictures")
        ):
            self._run.mend(folder)

    def save_model(self) -> None:
        results = self._run.results
        if not results or not (mended := results.mended_model):
            return
        path = ask_model_path(self._session.settings, mended, self._parent)
        if path and path == results.model_selection.path:
            self._session.messages.warn(f"{path} is the original model; choose a new name.")
        elif path:
            self._session.kept_models.save(mended, path, self._session.models.choose)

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

    def reject(self, name: str) -> None:
        if audit := self._run.shown:
            self._reject_among(audit, audit.rejected | {name})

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
            self._run.start("Exporting", partial(save, path), lambda _: tell(f"Saved {path}"))

    def _ask_folder(self, title: str) -> Path | None:
        return dialogs.ask_folder(self._parent, self._session.settings, title)

    def _enable(self) -> None:
        results, free = self._run.results, not self._run.job
        for each in (*self._again, self._report, self._table):
            each.setEnabled(free and results is not None)
        for each in (self._donors, self._mend):
            shown = self._run.shown
            each.setEnabled(free and bool(shown and (shown.backgrounds or shown.rejected)))
        self._open.setEnabled(self._session.gallery.folder is not None)
        self._save.setEnabled(free and bool(results and results.mending))
