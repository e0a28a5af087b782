"""The window: a header over the tabs. It only routes; the work is done elsewhere."""

from functools import partial

from PyQt6.QtCore import QByteArray, QMimeData, QSize, Qt
from PyQt6.QtGui import QCloseEvent, QGuiApplication, QIcon, QKeyEvent, QResizeEvent
from PyQt6.QtWidgets import QFrame, QMainWindow, QSizePolicy

from explorer import bundled
from explorer.session.session import Session
from explorer.shell.menus import MenuBar, apply_look
from explorer.shell.model_menu import ModelControls
from explorer.shell.notices import ErrorDialog, Toasts, mention_unsaved_work
from explorer.shell.opening import Opener, network_among
from explorer.shell.tabs import TABS, Tabs
from explorer.state.requests import Present, Request
from explorer.widgets.controls import Segments, action, button, row
from explorer.widgets.images import DropTarget, local_paths
from explorer.widgets.tab import Menus

GEOMETRY = "geometry"
_TITLE_BAR = 40


class MainWindow(DropTarget, QMainWindow):
    def __init__(self, session: Session) -> None:
        apply_look(session.settings)
        super().__init__()
        self.session = session
        self.toasts = Toasts(self, session.messages)
        self.error_dialog: ErrorDialog | None = None
        self.tabs = Tabs(session)
        self.model_controls = ModelControls(session)
        self.opener = Opener(session, self, self.model_controls.launcher.import_network)
        entries: Menus = {
            "Edit": [action(self, "&Paste", self._paste, "Ctrl+V")],
            "Model": self.model_controls.menu_entries(),
        }
        self.menu_bar = MenuBar(session, self, self.tabs, self.opener, entries)
        self.tab_bar = Segments(
            [(name, name, f"{tip} (Ctrl+{n})") for n, (name, tip) in enumerate(TABS.items(), 1)]
        )
        present, tip = partial(session.go, Present()), "Go on with the talk (F5)"
        self.back_to_tour = button("Resume Tour", tip, present, "play", primary=True)
        self.back_to_tour.hide()
        self.setMenuWidget(self._header())
        self.setCentralWidget(self.tabs)
        self.setWindowTitle("HMAX Explorer")
        self.setWindowIcon(QIcon(str(bundled.resource_path("icon.png"))))
        self.setAcceptDrops(True)
        self.tab_bar.chosen.connect(self.tabs.switch_to)
        self.tabs.interrupted.connect(self.back_to_tour.setVisible)
        self.tabs.switched.connect(self.tab_bar.set_current)
        self.tabs.switched.connect(session.workspace.note_tab)
        session.workspace.tab_wanted.connect(self.tabs.switch_when_ready)
        session.import_wanted.connect(self.model_controls.launcher.import_network)
        session.requested.connect(self._route)
        session.messages.crashed.connect(self._report_crash)
        self.tabs.switch_to("Explore")
        self._restore_geometry()
        mention_unsaved_work(session, self.tabs, self.toasts)
        if session.settings.warning:
            session.messages.warn(session.settings.warning)

    def _header(self) -> QFrame:
        header = QFrame()
        header.setProperty("role", "header")
        self.menu_bar.setSizePolicy(QSizePolicy.Policy.Fixed, QSizePolicy.Policy.Fixed)
        layout = row(
            self.menu_bar, self.tab_bar, self.back_to_tour, None, self.model_controls, spacing=18
        )
        layout.setContentsMargins(6, 4, 8, 5)
        header.setLayout(layout)
        return header

    def _restore_geometry(self) -> None:
        stored = self.session.settings.get(GEOMETRY, "").encode("ascii", "ignore")
        if not self.restoreGeometry(QByteArray.fromBase64(stored)) and (screen := self.screen()):
            room = screen.availableSize()
            roomy = room.width() >= 1700 and room.height() >= 1000
            self.resize(QSize(*((1560, 900) if roomy else (1280, 720))))
            if (
                room.height() < self.height() + _TITLE_BAR
                and QGuiApplication.platformName() != "offscreen"
            ):
                self.setWindowState(Qt.WindowState.WindowMaximized)

    def _route(self, request: Request) -> None:
        if request.comes_forward:
            self.tabs.switch_to(request.tab)
        self.tabs.tab(request.tab).handle(request)

    def _paste(self) -> None:
        clipboard = QGuiApplication.clipboard()
        self.take(clipboard.mimeData() if clipboard else None)

    def take(self, mime: QMimeData | None) -> None:
        mime = mime or QMimeData()
        if network_among(local_paths(mime)) or not self.tabs.current.take(mime):
            self.opener.take(mime)

    def _report_crash(self, error: BaseException) -> None:
        self.error_dialog = self.error_dialog or ErrorDialog(self)
        self.error_dialog.report(error)
        for tab in self.tabs.built.values():
            tab.rescue()

    def keyPressEvent(self, event: QKeyEvent | None) -> None:
        if event and event.key() == Qt.Key.Key_Escape:
            if self.toasts.texts:
                self.toasts.withdraw(*self.toasts.texts)
            else:
                self.tabs.current.escape()

    def resizeEvent(self, event: QResizeEvent | None) -> None:
        self.toasts.arrange()

    def closeEvent(self, event: QCloseEvent | None) -> None:
        tabs = list(self.tabs.built.values())
        questions = [self.model_controls.may_close, *(tab.may_close for tab in tabs)]
        if event and not self.session.closed and not all(ask() for ask in questions):
            event.ignore()
        elif not self.session.closed:
            for tab in tabs:
                tab.shut_down()
            self.session.settings.set(GEOMETRY, self.saveGeometry().toBase64().data().decode())
            self.session.kept_models.discard_at_risk()
            self.session.close()
