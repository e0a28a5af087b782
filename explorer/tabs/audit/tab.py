"""The Audit tab: find the answers that rest on the background, prove it, and mend the model."""

from PyQt6.QtGui import QShowEvent
from PyQt6.QtWidgets import QStackedWidget

from explorer.jobs.long_job import LongJob
from explorer.session.audit import AuditRun
from explorer.session.audit_inputs import PreparedAudit
from explorer.session.session import Session
from explorer.state.requests import AuditFolder, CheckMap, Request
from explorer.tabs.audit.banner import SummaryBanner
from explorer.tabs.audit.case_view import CaseView
from explorer.tabs.audit.commands import AuditCommands
from explorer.tabs.audit.mask_page import MaskPage
from explorer.tabs.audit.outlines import OutlineBar
from explorer.tabs.audit.results import ResultsPage
from explorer.tabs.audit.start import StartPage
from explorer.tabs.audit.suspects import SuspectsView
from explorer.widgets.controls import column
from explorer.widgets.job_bar import JobBar
from explorer.widgets.tab import Menus, Tab


class AuditTab(Tab):
    gestures = (
        ("Arrow keys", "Step through the audited pictures"),
        ("Click a point of the plot", "Open that picture"),
        ("Click an exchange", "Open its donor"),
    )

    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self.run = AuditRun(
            session.jobs,
            session.notes,
            session.kept_models,
            session.settings,
            session.gallery.corrections,
        )
        self.commands = AuditCommands(session, self.run, self)
        self.start = StartPage(session, self.run, self.commands)
        case_view = CaseView(self.commands, session.palette, session.jobs.details)
        suspects = SuspectsView(self.run, session.models, session.kept_models)
        banner = SummaryBanner(self.run, self.commands, OutlineBar(session, self.run))
        self.results = ResultsPage(self.run, banner, case_view, suspects)
        self.masks = MaskPage(session.settings)
        self.job_bar, self.pages = JobBar(), QStackedWidget()
        self.pages.addWidget(self.start)
        self.pages.addWidget(self.results)
        self.pages.addWidget(self.masks)
        self.setLayout(column(self.pages, self.job_bar, margin=8, grow=self.pages))
        self._failures: list[Exception] = []
        self.run.started.connect(self._follow_job)
        self.run.folder_audited.connect(session.gallery.remember_folder)
        self.run.changed.connect(self._show_results)
        self.run.prepared.connect(self._show_masks)
        self.run.busy_changed.connect(lambda: self.masks.set_busy(self.run.job is not None))
        models = session.models
        self.masks.revised.connect(lambda inputs: self.run.look_again(inputs, models.current))
        self.masks.accepted.connect(lambda ready: self.run.audit_prepared(ready, models.current))
        self.masks.dismissed.connect(self._go_back)
        session.workspace.follow_audit(self.run)

    def menus(self) -> Menus:
        return self.commands.menus()

    def handle(self, request: Request) -> None:
        if isinstance(request, CheckMap):
            self.commands.case.check_explored()
        elif isinstance(request, AuditFolder):
            if request.folder is None:
                self.run.audit_demo()
            else:
                self.commands.audit(request.folder)

    def showEvent(self, event: QShowEvent | None) -> None:
        """Labels are edited in Explore, and one new audit serves for all the edits."""
        self.run.follow_label_edits()

    def _follow_job(self, job: LongJob) -> None:
        """Why the last one failed is old news now."""
        while self._failures:
            self.session.messages.withdrawn.emit(str(self._failures.pop()))
        job.failed.connect(self._failures.append)
        self.job_bar.follow(job)

    def _show_masks(self, prepared: PreparedAudit) -> None:
        self.masks.show_prepared(prepared)
        self.pages.setCurrentWidget(self.masks)

    def _go_back(self) -> None:
        self.pages.setCurrentWidget(self.results if self.run.results else self.start)

    def _show_results(self) -> None:
        self.pages.setCurrentWidget(self.results)
        if self.isVisible():
            self.results.gallery.setFocus()
