"""The menu bar: the window's own entries, around those of the tab on show."""

from collections.abc import Callable
from functools import partial
from itertools import chain

from PyQt6.QtGui import QAction, QActionGroup
from PyQt6.QtWidgets import QAbstractButton, QApplication, QMenu, QMenuBar, QWidget

from core.imaging.colours import PALETTES
from explorer.session.session import Session
from explorer.shell.help import shortcuts_of, show_about, show_reading_guide, show_shortcuts
from explorer.shell.opening import Opener
from explorer.shell.tabs import TABS, Tabs
from explorer.state.requests import Present
from explorer.state.settings import Settings
from explorer.widgets.controls import action, filled
from explorer.widgets.icons import refresh_icon
from explorer.widgets.menu_button import add_choice
from explorer.widgets.tab import Menus
from explorer.widgets.theme import THEMES, apply_theme

_MENUS = ("File", "Edit", "View", "Model", "Help")
_SCALE = "scale"
_SIZES = {"1": "Normal", "1.25": "Large", "1.5": "Largest, for a Full HD Projector"}


def apply_look(settings: Settings) -> None:
    """The stored theme and text size, at once."""
    size = settings.get(_SCALE, "1")
    apply_theme(settings.get("theme", "system"), float(size) if size in _SIZES else 1.0)


class MenuBar(QMenuBar):
    def __init__(
        self, session: Session, window: QWidget, tabs: Tabs, opener: Opener, extra: Menus
    ) -> None:
        super().__init__()
        self._session, self._window, self._tabs = session, window, tabs
        self.menus = {name: QMenu(f"&{name}", self) for name in _MENUS}
        for menu in self.menus.values():
            self.addMenu(menu)
        self.export_menu = QMenu("&Export", self)
        files = action(self, "&Open…", opener.ask_files, "Ctrl+O")
        folder = action(self, "Open &Folder…", opener.ask_folder, "Ctrl+Shift+O")
        self._before: Menus = {"File": [files, folder, opener.recent_menu.menuAction()]}
        leave = action(self, "&Quit", window.close, "Ctrl+Q")
        leave.setMenuRole(QAction.MenuRole.QuitRole)
        self._after: Menus = {
            **extra,
            "File": [self.export_menu.menuAction(), None, leave],
            "View": self._view_entries(),
            "Help": self._help_entries(),
            "Keys": [
                action(self, name, partial(tabs.switch_to, name), f"Ctrl+{number}")
                for number, name in enumerate(TABS, start=1)
            ],
        }
        tabs.switched.connect(self._rebuild)

    def _rebuild(self, tab: str) -> None:
        parts = self._before, self._tabs.menus[tab], self._after
        for name, menu in (*self.menus.items(), ("Export", self.export_menu)):
            menu.clear()
            for part in parts:
                filled(menu, (*part.get(name, ()), None))
        if entry := self.export_menu.menuAction():
            entry.setVisible("Export" in parts[1])
        for old in self._window.actions():
            self._window.removeAction(old)
        self._window.addActions([key for part in parts for key in part.get("Keys", ()) if key])

    def _view_entries(self) -> list[QAction | None]:
        session = self._session
        themes = {name: name.title() for name in THEMES}
        theme, size = session.settings.get("theme", "system"), session.settings.get(_SCALE, "1")
        palettes = {name: palette.title for name, palette in PALETTES.items()}
        return [
            self._choices("Map Colours", palettes, session.palette.name, session.palette.choose),
            self._choices("Theme", themes, theme, partial(self.set_look, "theme")),
            self._choices("Text Size", _SIZES, size, partial(self.set_look, _SCALE)),
            action(self, "Present the Tour", partial(session.go, Present()), "F5"),
        ]

    def _help_entries(self) -> list[QAction | None]:
        about = action(self, "About", partial(show_about, self._window))
        about.setMenuRole(QAction.MenuRole.AboutRole)
        guide = partial(show_reading_guide, self._window, self._session.models)
        return [
            action(self, "How to Read a Map", guide, "F1"),
            action(self, "Shortcuts", self._show_shortcuts, ("?", "Ctrl+/")),
            about,
        ]

    def _choices(
        self, title: str, texts: dict[str, str], current: str, choose: Callable[[str], None]
    ) -> QAction | None:
        menu, group = QMenu(title, self), QActionGroup(self)
        for key, text in texts.items():
            group.addAction(add_choice(menu, text, key == current, partial(choose, key)))
        return menu.menuAction()

    def set_look(self, setting: str, value: str) -> None:
        self._session.settings.set(setting, value)
        apply_look(self._session.settings)
        for widget in QApplication.allWidgets():
            if isinstance(widget, QAbstractButton):
                refresh_icon(widget)

    def _show_shortcuts(self) -> None:
        name, read = self._tabs.current_name, shortcuts_of
        own = [*self._tabs.current.gestures, *read(chain(*self._tabs.menus[name].values()))]
        ours = read(chain(*self._before.values(), *self._after.values()))
        shared = [each for each in ours if each not in own]
        show_shortcuts(self._window, {f"In {name}": own, "Everywhere": shared})
