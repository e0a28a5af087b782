"""Kernels: which learned patterns each task depends on."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

from PyQt6.QtGui import QShowEvent
from PyQt6.QtWidgets import QMenu, QSplitter, QStackedWidget

from core.base.workers import call_in_worker
from core.reports.importance import save_charts
from explorer.session.importance import ImportanceStudy
from explorer.session.session import Session
from explorer.state.requests import AddTask, Request, ShowKernel
from explorer.tabs.kernels.add_task import AddTaskDialog
from explorer.tabs.kernels.basis_bar import BasisBar
from explorer.tabs.kernels.detail import KernelDetail
from explorer.tabs.kernels.filters_page import FiltersPage
from explorer.tabs.kernels.kernels_page import KernelsPage
from explorer.tabs.kernels.page import Page, Saver
from explorer.tabs.kernels.picture_page import PicturePage
from explorer.tabs.kernels.sharing_page import SharingPage
from explorer.tabs.kernels.what_if_page import WhatIfPage
from explorer.widgets import dialogs
from explorer.widgets.controls import Segments, action, button, column, row
from explorer.widgets.tab import Menus, Tab

_PAGES: dict[str, tuple[Callable[[ImportanceStudy], Page], str]] = {
    "S1 Filters": (FiltersPage, "How much each edge detector matters"),
    "Sharing": (SharingPage, "Whether two tasks depend on the same kernels"),
    "What If": (WhatIfPage, "Switch kernels off, and see what changes"),
    "This Picture": (PicturePage, "Each kernel's evidence in the current picture"),
}
_KERNELS = "S2 Kernels"


class KernelsTab(Tab):
    gestures = (("Space, or double-click a kernel", "Switch the selected kernels off or on"),)

    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self.study = ImportanceStudy(session)
        self.study.changed.connect(self._measure_if_new)
        self.kernels, self.detail = KernelsPage(self.study), KernelDetail(self.study)
        self.basis = BasisBar(self.study)
        self.pages: dict[str, Page] = {_KERNELS: self.kernels}
        self.dialog: AddTaskDialog | None = None
        tips = {_KERNELS: "Every learned pattern"} | {
            name: tip for name, (_, tip) in _PAGES.items()
        }
        self.page_bar = Segments([(name, name, tip) for name, tip in tips.items()])
        self._stack = QStackedWidget()
        self._exports = [
            action(self, "&Export Figure…", self._export_figure, "Ctrl+E"),
            action(self, "Export &CSV…", self._export_table, "Ctrl+Shift+E"),
        ]
        self._lay_out()
        self.page_bar.chosen.connect(self.show_page)

    def _lay_out(self) -> None:
        self._stack.addWidget(self.kernels)
        export, menu = button("Export", "Save this page as a figure or as CSV"), QMenu(self)
        menu.addActions(self._exports)
        export.setProperty("role", "menu")
        export.setMenu(menu)
        self.add_button = button(
            "Add a Task…", "Teach the same kernels something else", self._add_task, "plus"
        )
        top = row(self.page_bar, None, self.add_button, export)
        splitter = QSplitter()
        self.detail.setMinimumWidth(330)
        for part, stretch in (
            (self._stack, 3),
            (self.detail, 1),
        ):
            splitter.addWidget(part)
            splitter.setStretchFactor(splitter.count() - 1, stretch)
        splitter.setHandleWidth(8)
        splitter.setCollapsible(0, False)
        splitter.setSizes([926, 330])
        self.setLayout(column(top, splitter, self.basis, spacing=6, margin=8, grow=splitter))
        self.setFocusProxy(self.kernels)

    @property
    def page(self) -> Page:
        return self.pages[self.page_bar.current]

    def show_page(self, name: str) -> None:
        if name not in self.pages:
            self.pages[name] = _PAGES[name][0](self.study)
            self._stack.addWidget(self.pages[name])
        self.page_bar.set_current(name)
        self._stack.setCurrentWidget(self.page)
        self.setFocusProxy(self.page)

    def menus(self) -> Menus:
        return {
            "File": [action(self, "Choose Test &Pictures…", self.basis.ask_folder), *self._exports],
            "Edit": [
                action(self, "&Go to Kernel", self._find, "Ctrl+F"),
                action(self, "&Undo What If", self._switch_all_on, "Ctrl+Z"),
            ],
            "Model": [action(self, "&Measure Importance", self.study.measure, "Ctrl+R")],
        }

    def serve(self, request: Request) -> None:
        if isinstance(request, ShowKernel):
            self.show_page(_KERNELS)
            self.study.pick(request.kernel)
        elif isinstance(request, AddTask):
            self._add_task()

    def showEvent(self, event: QShowEvent | None) -> None:
        self._measure_if_new()

    def _measure_if_new(self) -> None:
        if self.study.untried and self.isVisible():
            self.study.measure()

    def _switch_all_on(self) -> None:
        self.session.models.switch_off(frozenset())

    def _find(self) -> None:
        self.show_page(_KERNELS)
        self.kernels.finder.setFocus()
        self.kernels.finder.selectAll()

    def _add_task(self) -> None:
        if self.dialog is None or not self.dialog.isVisible():
            if self.dialog:
                self.dialog.deleteLater()
            self.dialog = AddTaskDialog(self.session, self)
            self.dialog.added.connect(partial(self.show_page, "Sharing"))
            self.dialog.open()

    def _export_figure(self) -> None:
        panels = self.page.panels()

        def save(path: Path) -> None:
            call_in_worker(save_charts, path, panels)

        self._export(save if panels else None, "Export Figure", "png", "Figures (*.png *.svg)")

    def _export_table(self) -> None:
        self._export(self.page.table(), "Export CSV", "csv", "CSV (*.csv)")

    def _export(self, save: Saver | None, title: str, suffix: str, kinds: str) -> None:
        session, name = self.session, f"{self.page.file_name}.{suffix}"
        if save is None:
            session.messages.tell("There is nothing to export until it has been measured.")
        elif path := dialogs.ask_save_path(self, session.settings, title, name, kinds):
            session.jobs.start(
                title, lambda _: save(path), lambda _: session.messages.tell(f"Saved {path}")
            )
