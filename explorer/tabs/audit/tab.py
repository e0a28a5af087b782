"""The Audit tab: find a model's shortcuts, prove them, and mend it."""

from PyQt6.QtWidgets import QWidget

from core.data.datasets import Sample
from core.shortcuts.findings import BoxedMark
from explorer.jobs.long_job import LongJob
from explorer.jobs.queue import JobQueue
from explorer.panels.match_dialog import MatchDialog
from explorer.session.audit import AuditRun
from explorer.session.session import Session
from explorer.session.shortcuts import ShortcutSearch
from explorer.state.audit import SearchRequest, SearchResults
from explorer.state.requests import AuditFolder, FindMark, Request, UseCounterexamples
from explorer.state.workspace import AUDIT, SEARCH
from explorer.tabs.audit.findings import FindingsPage
from explorer.tabs.audit.mask_page import MaskPage
from explorer.tabs.audit.results import ResultsPage
from explorer.tabs.audit.start import StartPage
from explorer.widgets.controls import action, column, stack
from explorer.widgets.job_bar import JobBar
from explorer.widgets.tab import Menus, Tab


class AuditTab(Tab):
    def __init__(self, session: Session) -> None:
        super().__init__(session)
        queue = JobQueue(session.jobs)
        self.search, self.run = ShortcutSearch(session, queue), AuditRun(session, queue)
        self.start, self.masks = StartPage(self.search), MaskPage(self.search)
        self.findings, self.results = FindingsPage(self.search), ResultsPage(self.run)
        self.pages = stack(self.start, self.findings, self.results, self.masks)
        self.job_bar = JobBar()
        self.setLayout(column(self.pages, self.job_bar, margin=8, grow=self.pages))
        self._failures: list[Exception] = []
        queue.started.connect(self._follow_job)
        self.search.began.connect(self._begin)
        self.search.changed.connect(self._leave_start)
        self.search.needs_a_look.connect(lambda: self._show(self.masks))
        self.search.matches_wanted.connect(self._match_first)
        self.search.detail_wanted.connect(self._show_detail)
        self.run.changed.connect(self._leave_start)
        self.results.banner.back_button.clicked.connect(self._leave_detail)
        self.masks.back_button.clicked.connect(self._go_home)
        self._go_home()
        session.workspace.follow(SEARCH, self.search, queue)
        session.workspace.follow(AUDIT, self.run, queue)

    def menus(self) -> Menus:
        report = action(self, "Report…", self._save_report, "Ctrl+E")
        return {"Export": [report], "Keys": [*self.findings.keys, *self.results.keys]}

    def handle(self, request: Request) -> None:
        search = self.search
        if isinstance(request, AuditFolder):
            if request.folder:
                search.find_in(request.folder)
            else:
                search.start_demo()
            return
        if isinstance(request, FindMark):
            search.add_mark(request.folder, BoxedMark(request.picture, request.region))
        elif isinstance(request, UseCounterexamples):
            pairs = zip(request.paths, request.truths, strict=True)
            picked = tuple(Sample(path, path.name, truth) for path, truth in pairs)
            search.use_counterexamples(picked, request.folder)
        self._go_home()

    def escape(self) -> None:
        if self.search.results:
            self._go_home()

    def _follow_job(self, job: LongJob) -> None:
        """Why the last one failed is old news now."""
        while self._failures:
            self.session.messages.withdrawn.emit(str(self._failures.pop()))
        job.failed.connect(self._failures.append)
        self.job_bar.follow(job)

    def _match_first(self, request: SearchRequest) -> None:
        task = request.model_selection.task
        dialog = MatchDialog(request.inputs.folder, task, self.session, self)
        dialog.accepted.connect(lambda: self.search.start(request))
        dialog.open()

    def _begin(self, results: SearchResults) -> None:
        self.run.results = None
        if not results.request.is_demo:
            self.session.gallery.remember_folder(results.found.root)
        self._go_home()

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
        for each in self.results.keys:  # They must not act on a picture that cannot be seen.
            each.setVisible(page is self.results)
        if self.isVisible():
            page.setFocus()

    def _save_report(self) -> None:
        detail = self.pages.currentWidget() is self.results
        (self.results.banner if detail else self.findings.panel).save_report()
