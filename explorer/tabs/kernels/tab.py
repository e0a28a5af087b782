"""Kernels: which learned patterns each task depends on."""

from pathlib import Path

from PyQt6.QtGui import QShowEvent
from PyQt6.QtWidgets import QSplitter, QWidget

from core.base.workers import call_in_worker
from core.reports.importance import save_charts
from explorer.session.importance import ImportanceStudy
from explorer.session.session import Session
from explorer.state.requests import AddTask, Request, ShowKernel
from explorer.tabs.kernels.detail import KernelDetail
from explorer.tabs.kernels.kernels_page import KernelsPage
from explorer.tabs.kernels.measurement_bar import MeasurementBar
from explorer.tabs.kernels.page import Page, Saver
from explorer.tabs.kernels.sharing_page import SharingPage
from explorer.tabs.kernels.what_if_page import WhatIfPage
from explorer.tabs.training.add_task import AddTaskDialog
from explorer.widgets import dialogs
from explorer.widgets.controls import (
    Segments,
    action,
    column,
    keep_fresh,
    keep_width,
    notice,
    row,
    stack,
)
from explorer.widgets.tab import Menus, Tab

_LATER_PAGES = {"What If": WhatIfPage, "Sharing": SharingPage}
"""Each is built when it is first shown."""


class KernelPages(QWidget):
    """The tab's pages, detail and controls, in the words of one kind of network."""

    def __init__(self, study: ImportanceStudy) -> None:
        super().__init__()
        self._study, noun = study, study.parameters.noun
        self.kernels = KernelsPage(study)
        self.measurement, self.detail = MeasurementBar(study), KernelDetail(study)
        tips = {
            "Patterns": "Every learned pattern, and how much it matters",
            "What If": f"Switch {noun}s off, and see what changes",
        }
        if study.model.network.parameter_sets:  # It needs draws.
            tips["Sharing"] = f"Whether two tasks depend on the same {noun}s"
        self.pages: dict[str, Page] = {"Patterns": self.kernels}
        self.page_bar = Segments([(name, name, tip) for name, tip in tips.items()])
        self._stack = stack(self.kernels)
        self._lay_out()
        self.page_bar.chosen.connect(self.show_page)
        self.show_page()

    @property
    def page(self) -> Page:
        return self.pages[self.page_bar.current]

    def show_page(self, name: str = "Patterns") -> None:
        if name not in self.pages:
            self.pages[name] = _LATER_PAGES[name](self._study)
            self._stack.addWidget(self.pages[name])
        self.page_bar.set_current(name)
        self._stack.setCurrentWidget(self.page)
        self.setFocusProxy(self.page)
        if not self.page.stale:
            self._study.focus_on(self.page.focus)

    def _lay_out(self) -> None:
        top, splitter = row(self.page_bar, None), QSplitter()
        keep_width(self.detail, 330)
        for part, stretch in ((self._stack, 3), (self.detail, 1)):
            splitter.addWidget(part)
            splitter.setStretchFactor(splitter.count() - 1, stretch)
        splitter.setHandleWidth(8)
        splitter.setCollapsible(0, False)
        splitter.setSizes([926, 330])
        self.setLayout(column(top, splitter, self.measurement, spacing=6, margin=8, grow=splitter))


class KernelsTab(Tab):
    gestures = (("Space, or double-click a kernel", "Switch the selected kernels off or on"),)

    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self.study = ImportanceStudy(session)
        self.dialog: AddTaskDialog | None = None
        self.notice = notice()
        self._books: dict[object, KernelPages] = {}
        self._stack = stack(self.notice)
        self.setLayout(column(self._stack))
        self._exports = [
            action(self, "&Figure…", self._export_figure, "Ctrl+E"),
            action(self, "&CSV…", self._export_table, "Ctrl+Shift+E"),
        ]
        self._find = action(self, "&Go to Number", self._focus_finder, "Ctrl+F")
        self._measure = action(self, "&Measure Importance", self.study.measure, "Ctrl+R")
        # Before any page connects, so that none is refreshed for a network of another kind.
        keep_fresh(self._follow_network, self.study.changed)

    @property
    def book(self) -> KernelPages:
        """The one on show. There is none while the network can only score."""
        book = self._stack.currentWidget()
        assert isinstance(book, KernelPages)
        return book

    def menus(self) -> Menus:
        undo = action(self, "&Undo What If", self.study.switch_off, "Ctrl+Z")
        return {"Export": self._exports, "Edit": [self._find, undo], "Keys": [self._measure]}

    def handle(self, request: Request) -> None:
        if isinstance(request, ShowKernel) and self._has_layers:
            self.book.show_page()
            self.book.kernels.show_features()
            self.study.pick(request.kernel)
        elif isinstance(request, AddTask):
            self._add_task()

    def showEvent(self, event: QShowEvent | None) -> None:
        self._measure_if_new()

    @property
    def _has_layers(self) -> bool:
        return bool(self.study.model.network.layers)

    def _follow_network(self) -> None:
        network, test = self.study.model.network, self.study.current.test
        if test:
            self.session.atlas.offer(test.samples)
        kind = (
            network.family,
            network.feature_noun,
            *((each.name, each.plural, each.size) for each in network.parameter_sets),
        )
        if self._has_layers and kind not in self._books:
            self._books[kind] = KernelPages(self.study)
            self._stack.addWidget(self._books[kind])
        self.notice.setText(
            f"There are no kernels to show of {network.describe()}.\n"
            "Explore, Compose and Audit work with it all the same."
        )
        current = self._books.get(kind, self.notice)
        self._stack.setCurrentWidget(current)
        self.setFocusProxy(current)
        for each in (self._find, self._measure, *self._exports):
            each.setEnabled(self._has_layers)
        self._measure_if_new()

    def _measure_if_new(self) -> None:
        if self.study.untried and self._has_layers and self.isVisible():
            self.study.measure()

    def _focus_finder(self) -> None:
        self.book.show_page()
        self.book.kernels.finder.show()
        self.book.kernels.finder.setFocus()
        self.book.kernels.finder.selectAll()

    def _add_task(self) -> None:
        if self.dialog is None:
            self.dialog = AddTaskDialog(self.session, self.window() or self)
            self.dialog.added.connect(self._show_sharing)
        self.dialog.present()

    def _show_sharing(self) -> None:
        if self.study.model.network.parameter_sets:
            self.book.show_page("Sharing")

    def _export_figure(self) -> None:
        charts = self.book.page.charts()

        def save(path: Path) -> None:
            call_in_worker(save_charts, path, charts)

        self._export(save if charts else None, "Export Figure", "png", "Figures (*.png *.svg)")

    def _export_table(self) -> None:
        self._export(self.book.page.table(), "Export CSV", "csv", "CSV (*.csv)")

    def _export(self, save: Saver | None, title: str, suffix: str, kinds: str) -> None:
        session, name = self.session, f"{self.book.page.file_name}.{suffix}"
        if save is None:
            session.messages.tell("There is nothing to export until it has been measured.")
        elif path := dialogs.ask_save_path(self, session.settings, title, name, kinds):
            session.jobs.start(
                title, lambda _: save(path), lambda _: session.messages.tell(f"Saved {path}")
            )
