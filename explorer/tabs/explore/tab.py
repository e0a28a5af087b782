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
from explorer.state.requests import ExplorePicture, OpenPictures, Request
from explorer.tabs.explore.browser import GALLERY_GESTURES, Browser
from explorer.tabs.explore.comparison import PinnedComparison
from explorer.tabs.explore.overview import FolderOverview
from explorer.widgets.controls import action, card, column, holder, keep_width, row
from explorer.widgets.tab import Menus, Tab

_LAYOUT, _DETAILS = "explore_layout", "details"
_GALLERY_KEYS = (
    *(Qt.Key.Key_Up, Qt.Key.Key_Down, Qt.Key.Key_Left, Qt.Key.Key_Right),
    *(Qt.Key.Key_PageUp, Qt.Key.Key_PageDown, Qt.Key.Key_Home, Qt.Key.Key_End),
)


class ExploreTab(Tab):
    gestures = (*GALLERY_GESTURES, *GESTURES)

    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self.selection = session.new_selection(session.explored)
        self.browser = Browser(session)
        self.stage = Stage(self.selection, session.palette)
        self.comparison = PinnedComparison(self.stage, session)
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
        browser, exporter = self.browser, self.exporter
        edits = [*browser.label_bar.entries, None, *browser.panel.entries]
        find = action(self, "Find a Picture", browser.order_bar.start_search, "Ctrl+F")
        return {
            "File": browser.files.menus["File"],
            "Export": [*exporter.file_entries(), *browser.files.menus["Export"]],
            "Edit": [*edits, None, exporter.copy_entry],
            "View": [self.comparison.entry, *self.stage.look_bar.entries],
            "Keys": [find, *self.stage.keys()],
        }

    def handle(self, request: Request) -> None:
        self._leave_overview()
        if isinstance(request, OpenPictures):
            self.session.gallery.open(request)
        elif isinstance(request, ExplorePicture):
            self.session.gallery.show(request.picture, request.joins)
            if request.node:
                self.selection.walk_on_arrival(request.node)
        self.browser.setFocus()

    def keyPressEvent(self, event: QKeyEvent | None) -> None:
        """Keys that the focused widget had no use for."""
        plain = event and not event.modifiers() & ~Qt.KeyboardModifier.KeypadModifier
        if event and plain and event.key() in _GALLERY_KEYS and self.splitter.isVisible():
            self.browser.view.keyPressEvent(event)
        elif event:
            event.ignore()

    def escape(self) -> None:
        self._leave_overview()
        self.selection.select(None)

    def may_close(self) -> bool:
        self.rescue()
        return self.browser.files.notes_are_safe()

    def rescue(self) -> None:
        self.browser.panel.note.save()

    def shut_down(self) -> None:
        self.rescue()
        self.session.settings.set(_DETAILS, self.session.explored.look.details)
        self.session.settings.set(_LAYOUT, self.splitter.saveState().toBase64().data().decode())
