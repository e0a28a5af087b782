"""The Audit tab: find a model's shortcuts, prove them, and mend it."""

from dataclasses import replace

from PyQt6.QtGui import QShowEvent
from PyQt6.QtWidgets import QStackedWidget, QWidget

from core.data.datasets import Sample
from core.shortcuts.findings import BoxedMark
from explorer.jobs.long_job import LongJob
from explorer.jobs.queue import JobQueue
from explorer.session.audit import AuditRun
from explorer.session.audit_inputs import PreparedAudit
from explorer.session.session import Session
from explorer.session.shortcuts import SearchRequest, ShortcutSearch
from explorer.state.requests import AuditFolder, CheckMap, FindMark, Request, UseCounterexamples
from explorer.tabs.audit.banner import SummaryBanner
from explorer.tabs.audit.case_view import CaseView
from explorer.tabs.audit.commands import AuditCommands
from explorer.tabs.audit.findings import FindingsPage
from explorer.tabs.audit.mask_page import MaskPage
from explorer.tabs.audit.outlines import OutlineBar
from explorer.tabs.audit.results import ResultsPage
from explorer.tabs.audit.search_commands import SearchCommands
from explorer.tabs.audit.start import StartPage
from explorer.widgets.controls import action, column
from explorer.widgets.job_bar import JobBar
from explorer.widgets.tab import Menus, Tab


class AuditTab(Tab):
    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self.queue = JobQueue(session.jobs)
        parts = self.queue, session.notes, session.kept_models
        self.search, self.run = (
            ShortcutSearch(*parts, session.gallery.corrections),
            AuditRun(*parts),
        )
        self.commands = SearchCommands(session, self.search, self)
        self.audit_commands = AuditCommands(session, self.run, self)
        self.start = StartPage(session, self.search, self.commands)
        self.findings = FindingsPage(session, self.search, self.commands)
        case_view = CaseView(self.audit_commands, session.palette, session.jobs.details)
        outlines = OutlineBar(session, self.run)
        banner = SummaryBanner(self.run, self.audit_commands, outlines)
        self.results = ResultsPage(self.run, banner, case_view)
        self.masks = MaskPage(session.settings, self.search)
        self.job_bar, self.pages = JobBar(), QStackedWidget()
        for page in (self.start, self.findings, self.results, self.masks):
            self.pages.addWidget(page)
        self.setLayout(column(self.pages, self.job_bar, margin=8, grow=self.pages))
        self._failures: list[Exception] = []
        self.queue.started.connect(self._follow_job)
        self.search.began.connect(self._begin)
        self.search.changed.connect(self._leave_start)
        self.search.needs_a_look.connect(self._show_masks)
        self.run.changed.connect(self._leave_start)
        self.commands.detail_wanted.connect(self._show_detail)
        banner.back_button.clicked.connect(self._leave_detail)
        self.masks.dismissed.connect(self._go_home)
        session.workspace.follow_audit(self.search, self.run)

    def menus(self) -> Menus:
        report = action(self, "Report…", self._save_report, "Ctrl+E")
        keys = [self.commands.again, self.commands.mend, *self.audit_commands.keys]
        return {"Export": [report], "Keys": keys}

    def handle(self, request: Request) -> None:
        if isinstance(request, CheckMap):
            self.audit_commands.case.check_explored()
        elif isinstance(request, AuditFolder):
            self.commands.find_in(request.folder) if request.folder else self.search.start_demo()
        elif isinstance(request, FindMark | UseCounterexamples):
            self._add_to_search(request)

    def escape(self) -> None:
        if self.search.results:
            self._go_home()

    def showEvent(self, event: QShowEvent | None) -> None:
        """Labels are edited in Explore, and one revision serves for all the edits."""
        if self.pages.currentWidget() is self.results:
            self.run.follow_label_edits()

    def _add_to_search(self, request: FindMark | UseCounterexamples) -> None:
        """To the one on show if it is of that folder and the model in use, or else to a new one."""
        fresh = self.commands.request_for(request.folder)
        covered = self.search.covers(request.folder, fresh.model_selection)
        if isinstance(request, FindMark):
            mark = BoxedMark(request.picture, request.region)
            fresh = replace(fresh, marks=(mark,))
            self.search.add_mark(mark) if covered else self.search.start(fresh)
        else:
            pairs = zip(request.paths, request.truths, strict=True)
            picked = tuple(Sample(path, path.name, truth) for path, truth in pairs)
            fresh = replace(fresh, counterexamples=picked)
            self.search.use_counterexamples(picked) if covered else self.search.start(fresh)
        self._go_home()

    def _follow_job(self, job: LongJob) -> None:
        """Why the last one failed is old news now."""
        while self._failures:
            self.session.messages.withdrawn.emit(str(self._failures.pop()))
        job.failed.connect(self._failures.append)
        self.job_bar.follow(job)

    def _begin(self) -> None:
        assert self.search.results
        self.run.results = None
        if not self.search.results.request.is_demo:
            self.session.gallery.remember_folder(self.search.results.found.root)
        self._go_home()

    def _show_masks(self, request: SearchRequest, prepared: PreparedAudit) -> None:
        self.masks.show_prepared(request, prepared)
        self._show(self.masks)

    def _show_detail(self) -> None:
        if results := self.search.results:
            self.run.detail(results, lambda: self._show(self.results))

    def _leave_detail(self) -> None:
        """An audit from an earlier release has no findings yet."""
        if self.search.results:
            self._go_home()
        elif old := self.run.results:
            request = SearchRequest(old.same_inputs, old.model_selection, is_demo=old.is_demo)
            self.search.start(request, ask=False)

    def _leave_start(self) -> None:
        if self.pages.currentWidget() is self.start:
            self._go_home()

    def _go_home(self) -> None:
        without_search = self.results if self.run.results else self.start
        self._show(self.findings if self.search.results else without_search)

    def _show(self, page: QWidget) -> None:
        self.pages.setCurrentWidget(page)
        self.audit_commands.set_on_show(page is self.results)
        if self.isVisible():
            (self.results.gallery if page is self.results else page).setFocus()

    def _save_report(self) -> None:
        detail = self.pages.currentWidget() is self.results
        (self.audit_commands if detail else self.commands).save_report()
