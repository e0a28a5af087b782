"""Explore: the gallery, the picture with its maps, and the account."""

from PyQt6.QtCore import QByteArray, Qt
from PyQt6.QtGui import QKeyEvent
from PyQt6.QtWidgets import QSplitter

from explorer.panels.account.top_classes import TopClasses
from explorer.panels.account.totals import TotalsView
from explorer.panels.account.verdict import VerdictView
from explorer.panels.inspector.inspector import Inspector
from explorer.panels.stage.exporting import Exporter
from explorer.panels.stage.stage import GESTURES, Stage
from explorer.session.session import Session
from explorer.state.requests import ExplorePicture, OpenPictures, Request, VisitPicture
from explorer.state.view import View
from explorer.tabs.explore.browser import GALLERY_GESTURES, Browser
from explorer.tabs.explore.comparison import PinnedComparison
from explorer.tabs.explore.overview import FolderOverview
from explorer.widgets.controls import card, column, holder, keep_width, row
from explorer.widgets.tab import Menus, Tab

_LAYOUT, _DETAILS = "explore_layout", "details"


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
        self.exporter = Exporter(self.stage, session)
        session.explored.set_look(details=session.settings.get(_DETAILS, False))
        self.verdict = VerdictView(session.explored)
        self.totals = TotalsView(session.explored)
        self.inspector = Inspector(self.selection, session)
        self.top_classes = TopClasses(session.explored)
        session.explored.changed.connect(self._say_it_once)
        account = card(self.verdict, self.top_classes, self.totals)
        inspector = card(self.inspector, margin=0)
        side = holder(column(account, inspector, spacing=8, grow=inspector))
        keep_width(side, 340)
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
        self.overview: FolderOverview | None = None
        self.browser.summary.overview_button.clicked.connect(self._show_overview)
        session.gallery.opened.connect(self._leave_overview)
        self.setFocusPolicy(Qt.FocusPolicy.ClickFocus)  # A click on the picture frees the arrows.
        self.setFocusProxy(self.browser)

    def _show_overview(self) -> None:
        if self.overview is None and (layout := self.layout()):
            self.overview = FolderOverview(self.session, self.browser.view, self.browser.label_bar)
            self.overview.left.connect(self._leave_overview)
            layout.addWidget(self.overview)
        if self.overview:
            self.browser.order_bar.list_all()
            self.splitter.hide()
            self.overview.show()
            self.overview.setFocus()

    def _leave_overview(self) -> None:
        if self.overview and self.splitter.isHidden():
            self.overview.hide()
            self.splitter.show()
            self.browser.setFocus()

    def _say_it_once(self) -> None:
        """The likeliest classes tell all that the sentence does."""
        self.verdict.sentence.setVisible(self.top_classes.isHidden())

    def menus(self) -> Menus:
        browser = self.browser.menus()
        return {
            **browser,
            "Export": [*self.exporter.file_entries(), *browser["Export"]],
            "Edit": [*browser["Edit"], None, self.exporter.copy_entry],
            "View": [self.comparison.entry, *self.stage.look_bar.entries],
            "Keys": [*browser["Keys"], *self.stage.keys()],
        }

    def handle(self, request: Request) -> None:
        self._leave_overview()
        if isinstance(request, OpenPictures | ExplorePicture):
            self.browser.handle(request)
        if isinstance(request, VisitPicture):
            self.session.gallery.visit(request.path)
        if isinstance(request, ExplorePicture | VisitPicture) and request.node:
            self.selection.walk_on_arrival(request.node)

    def keyPressEvent(self, event: QKeyEvent | None) -> None:
        """Keys that the focused widget had no use for."""
        if event and (self.splitter.isHidden() or not self.browser.view.move_by_key(event)):
            event.ignore()

    def escape(self) -> None:
        self._leave_overview()
        self.selection.select(None)

    def may_close(self) -> bool:
        return self.browser.may_close()

    def rescue(self) -> None:
        self.browser.panel.note.save()

    def shut_down(self) -> None:
        self.rescue()
        self.session.settings.set(_DETAILS, self.session.explored.look.details)
        self.session.settings.set(_LAYOUT, self.splitter.saveState().toBase64().data().decode())
