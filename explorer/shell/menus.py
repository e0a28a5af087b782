"""The menu bar: the window's own entries and help pages, around those of the tab on show."""

import html
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from importlib.metadata import version
from itertools import chain

from PyQt6.QtGui import QAction, QActionGroup, QKeySequence
from PyQt6.QtWidgets import (
    QAbstractButton,
    QApplication,
    QDialog,
    QMenu,
    QMenuBar,
    QTextBrowser,
    QWidget,
)

from core.imaging.colours import PALETTES
from explorer.session.session import Session
from explorer.shell.opening import Opener
from explorer.shell.tabs import TABS, Tabs
from explorer.state.requests import Present
from explorer.state.words import CLEAR_ZERO, RULE_HINTS, STEP_HINTS
from explorer.widgets.controls import action, button, column, described, row
from explorer.widgets.icons import refresh_icon
from explorer.widgets.tab import Menus
from explorer.widgets.theme import THEMES, apply_theme, theme

Shortcuts = list[tuple[str, str]]

_READING = """
<h3>Colours</h3>
<p><b style="color:{red}">Red</b> is evidence for the first class and
<b style="color:{blue}">blue</b> for the second; the legend names both.
Yellow and orange are weaker red, and turquoise is weaker blue.
Green (white in the colour-blind palette) is no evidence.</p>
<p><b>View &gt; {clear}</b> (Z) leaves the green out, on screen and in exported figures.
Compose and the tour begin that way. Under a map the picture is grey, so colour only ever means
evidence. Every layer's map adds up to the score, less any bias.</p>
<h3>Layers</h3><ul>{layers}</ul>
<h3>Rules</h3><ul>{rules}</ul>
<h3>What a map cannot tell</h3>
<ul><li>It shows where the score came from, not what would happen without that part: another
patch may take over. Compose and Audit run that experiment.</li>
<li>A high score does not mean that the object is there. Plain stripes can outscore a photo.</li>
<li>Each picture gets its own colour scale unless you lock it.</li></ul>
"""
_ABOUT = """
<h2>HMAX Explorer {version}</h2>
<p>Shows why an HMAX network and a linear SVM classified a picture as they did.</p>
<p>Contribution propagation: Landecker, Thomure, Bettencourt, Mitchell, Kenyon and Brumby,
"Interpreting Individual Classifications of Hierarchical Networks", CIDM 2013.</p>
<p>Parameter contribution: Scholte, Losch et al., "Visual pathways from the perspective of cost
functions and multi-task deep neural networks", bioRxiv 146472, appendix A.</p>
<p>The default model was trained on Caltech101 (Li, Andreeto, Ranzato and Perona;
doi:10.22002/D1.20086; CC BY 4.0).</p>
<p>Built with PyQt6, which is under the GPL.</p>
"""

_MENUS = ("File", "Edit", "View", "Model", "Help")


class HelpPage(QDialog):
    def __init__(self, parent: QWidget, title: str, body: str) -> None:
        super().__init__(parent)
        self.setWindowTitle(title)
        self.page = described(QTextBrowser(), title)
        self.page.setHtml(body)
        closing = row(None, button("Close", "Close this page", self.accept))
        self.setLayout(column(self.page, closing, margin=10))
        self.resize(620, 580)
        self.finished.connect(self.deleteLater)


def show_reading_guide(parent: QWidget) -> None:
    layers = _items(hint for hint in STEP_HINTS.values() if ": " in hint)
    colours = {"red": theme.colours.red, "blue": theme.colours.blue}
    rules = _items(RULE_HINTS.values())
    body = _READING.format(layers=layers, rules=rules, clear=CLEAR_ZERO, **colours)
    HelpPage(parent, "How to Read a Map", body).show()


def show_about(parent: QWidget) -> None:
    HelpPage(parent, "About HMAX Explorer", _ABOUT.format(version=version("hmax-explorer"))).show()


def show_shortcuts(parent: QWidget, sections: dict[str, Shortcuts]) -> None:
    body = "".join(
        f'<tr><td colspan="2"><h3><br>{html.escape(name)}</h3></td></tr>'
        + "".join(
            f"<tr><td><b>{html.escape(keys)}</b>&nbsp;&nbsp;</td><td>{html.escape(what)}</td></tr>"
            for keys, what in shortcuts
        )
        for name, shortcuts in sections.items()
    )
    HelpPage(parent, "Shortcuts", f'<table cellspacing="3">{body}</table>').show()


def shortcuts_of(actions: Iterable[QAction | None]) -> Iterator[tuple[str, str]]:
    """Read from the menus themselves, so that the list cannot go stale."""
    for entry in actions:
        if entry and (menu := entry.menu()):
            yield from shortcuts_of(menu.actions())
        elif entry and entry.shortcuts():
            native = QKeySequence.SequenceFormat.NativeText
            keys = "  or  ".join(key.toString(native) for key in entry.shortcuts())
            yield keys, entry.text().replace("&", "").rstrip("…")


def _items(lines: Iterable[str]) -> str:
    return "".join(f"<li>{html.escape(line)}</li>" for line in lines)


class MenuBar(QMenuBar):
    def __init__(
        self, session: Session, window: QWidget, tabs: Tabs, opener: Opener, extra: Menus
    ) -> None:
        super().__init__()
        self._session, self._window, self._tabs = session, window, tabs
        self.menus = {name: QMenu(f"&{name}", self) for name in _MENUS}
        for menu in self.menus.values():
            self.addMenu(menu)
        self._before: Menus = {"File": self._opening_entries(opener), **extra}
        self._after: Menus = {
            "File": [action(self, "&Quit", window.close, "Ctrl+Q")],
            "View": self._view_entries(),
            "Help": self._help_entries(),
        }
        tabs.switched.connect(self._rebuild)

    def _rebuild(self, tab: str) -> None:
        for name, menu in self.menus.items():
            menu.clear()
            for part in (self._before, self._tabs.menus[tab], self._after):
                for entry in (*part.get(name, ()), None):
                    if entry:
                        menu.addAction(entry)
                    else:
                        menu.addSeparator()

    def _opening_entries(self, opener: Opener) -> list[QAction | None]:
        return [
            action(self, "&Open…", opener.ask_files, "Ctrl+O"),
            action(self, "Open &Folder…", opener.ask_folder, "Ctrl+Shift+O"),
            opener.recent_menu.menuAction(),
        ]

    def _view_entries(self) -> list[QAction | None]:
        session, go = self._session, QMenu("Go to Tab", self)
        for number, name in enumerate(TABS, start=1):
            go.addAction(action(self, name, partial(self._tabs.switch_to, name), f"Ctrl+{number}"))
        themes = {name: name.title() for name in THEMES}
        palettes = {name: palette.title for name, palette in PALETTES.items()}
        return [
            self._choices("Map Colours", palettes, session.palette.name, session.palette.choose),
            self._choices("Theme", themes, session.settings.get("theme", "system"), self.set_theme),
            go.menuAction(),
            action(self, "Present the Tour", partial(session.go, Present()), "F5"),
        ]

    def _help_entries(self) -> list[QAction | None]:
        window = self._window
        return [
            action(self, "How to Read a Map", partial(show_reading_guide, window), "F1"),
            action(self, "Shortcuts", self._show_shortcuts, ("?", "Ctrl+/")),
            action(self, "About", partial(show_about, window)),
        ]

    def _choices(
        self, title: str, texts: dict[str, str], current: str, choose: Callable[[str], None]
    ) -> QAction | None:
        menu, group = QMenu(title, self), QActionGroup(self)
        for key, text in texts.items():
            entry = action(self, text, partial(choose, key))
            entry.setCheckable(True)
            entry.setChecked(key == current)
            group.addAction(entry)
            menu.addAction(entry)
        return menu.menuAction()

    def set_theme(self, name: str) -> None:
        self._session.settings.set("theme", name)
        apply_theme(name)
        for widget in QApplication.allWidgets():
            if isinstance(widget, QAbstractButton):
                refresh_icon(widget)

    def _show_shortcuts(self) -> None:
        name, read = self._tabs.current_name, shortcuts_of
        own = [*self._tabs.current.gestures, *read(chain(*self._tabs.menus[name].values()))]
        shared = list(read(chain(*self._before.values(), *self._after.values())))
        show_shortcuts(self._window, {f"In {name}": own, "Everywhere": shared})
