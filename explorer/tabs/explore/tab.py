"""Explore: the gallery, the picture with its maps, and the account."""

from PyQt6.QtCore import QByteArray, Qt
from PyQt6.QtGui import QKeyEvent
from PyQt6.QtWidgets import QSplitter

from explorer.panels.account.feature_bars import FeatureBars
from explorer.panels.account.top_classes import TopClasses
from explorer.panels.account.totals import TotalsView
from explorer.panels.account.verdict import VerdictView
from explorer.panels.inspector.inspector import Inspector
from explorer.panels.inspector.kernel_sources import KernelSources
from explorer.panels.stage.exporting import Exporter
from explorer.panels.stage.stage import GESTURES, Stage
from explorer.session.session import Session
from explorer.state.requests import ExplorePicture, OpenPictures, Request, VisitPicture
from explorer.state.view import View
from explorer.tabs.explore.browser import GALLERY_GESTURES, Browser
from explorer.tabs.explore.comparison import PinnedComparison
from explorer.widgets.controls import card, column, filled, holder, row
from explorer.widgets.tab import Menus, Tab

_LAYOUT = "explore_layout"


class ExploreTab(Tab):
    gestures = (*GALLERY_GESTURES, *GESTURES)

    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self.selection = session.new_selection(session.explored)
        self.browser = Browser(session)
        self.stage = Stage(self.selection, session.palette)
        self.comparison = PinnedComparison(
            self.stage, lambda: session.new_selection(session.new_inspection(View()))
        )
        self.exporter = Exporter(self.stage, session.settings, session.jobs, session.messages)
        self._add_buttons()
        self.verdict = VerdictView(session.explored)
        self.totals = TotalsView(session.explored)
        self.feature_bars = FeatureBars(self.selection)
        services = (session.settings, session.jobs, session.messages, session.go)
        sources = KernelSources(session.atlas, session.gallery, *services)
        self.inspector = Inspector(self.selection, sources, session.go)
        self.top_classes = TopClasses(session.explored, session.models)
        session.explored.changed.connect(self._say_it_once)
        account = card(self.verdict, self.top_classes, self.totals, self.feature_bars)
        inspector = card(self.inspector, margin=0)
        side = holder(column(account, inspector, spacing=8, grow=inspector))
        side.setMinimumWidth(340)
        self.splitter = QSplitter()
        for part, stretch in ((self.browser, 1), (self.stage, 6), (side, 2)):
            self.splitter.addWidget(part)
            self.splitter.setStretchFactor(self.splitter.count() - 1, stretch)
        self.splitter.setHandleWidth(8)
        self.splitter.setCollapsible(1, False)
        self.splitter.setSizes([232, 680, 340])
        stored = session.settings.get(_LAYOUT, "").encode("ascii", "ignore")
        self.splitter.restoreState(QByteArray.fromBase64(stored))
        self.setLayout(row(self.splitter, margin=8))
        self.setFocusPolicy(Qt.FocusPolicy.ClickFocus)  # A click on the picture frees the arrows.
        self.setFocusProxy(self.browser)

    def _say_it_once(self) -> None:
        """The likeliest classes tell all that the sentence does."""
        self.verdict.sentence.setVisible(self.top_classes.isHidden())

    def _add_buttons(self) -> None:
        panel = self.browser.panel
        panel.buttons.insertWidget(1, self.comparison.button)
        exports = (*self.exporter.file_entries(), self.browser.files.table_entry)
        filled(panel.more_menu, [None, *exports, self.exporter.copy_entry])

    def menus(self) -> Menus:
        browser = self.browser.menus()
        return {
            "File": [*self.exporter.file_entries(), *browser["File"]],
            "Edit": [self.exporter.copy_entry, *browser["Edit"], None, self.stage.node_menu()],
            "View": [*self.stage.menu_entries(), None, self.comparison.entry],
        }

    def handle(self, request: Request) -> None:
        if isinstance(request, OpenPictures | ExplorePicture):
            self.browser.handle(request)
        if isinstance(request, ExplorePicture):
            self.selection.select_on_arrival(request.node)
        if isinstance(request, VisitPicture):
            self.selection.set_out(request.path, request.node, self.session.gallery.visit)

    def keyPressEvent(self, event: QKeyEvent | None) -> None:
        """Keys that the focused widget had no use for."""
        if event and not self.browser.view.move_by_key(event):
            event.ignore()

    def escape(self) -> None:
        self.selection.select(None)

    def may_close(self) -> bool:
        return self.browser.may_close()

    def rescue(self) -> None:
        self.browser.panel.note.save()

    def shut_down(self) -> None:
        self.rescue()
        self.session.settings.set(_LAYOUT, self.splitter.saveState().toBase64().data().decode())
