"""The tabs, each imported and built when it is first needed, so that the window opens at once."""

from functools import partial
from importlib import import_module
from types import ModuleType

from PyQt6.QtCore import pyqtSignal
from PyQt6.QtWidgets import QStackedWidget

from explorer.session.session import Session
from explorer.widgets.tab import Menus, Tab

TABS = {
    "Explore": "Follow a decision from the score to any pixel",
    "Compose": "Build a test scene, explained as you drag",
    "Audit": "Find pictures that are right for the wrong reason",
    "Kernels": "See which learned patterns a task depends on",
    "Tour": "Give the bundled talk, or make your own",
}
"""Tab X is the class XTab in explorer.tabs.x.tab."""


class Tabs(QStackedWidget):
    switched = pyqtSignal(str)
    interrupted = pyqtSignal(bool)

    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session = session
        self.built: dict[str, Tab] = {}
        self.menus: dict[str, Menus] = {}
        self.current_name = ""

    @property
    def current(self) -> Tab:
        return self.tab(self.current_name)

    def tab(self, name: str) -> Tab:
        if name not in self.built:
            module = _module_of(name)
            tab = self.built[name] = getattr(module, f"{name}Tab")(self._session)
            self.menus[name] = tab.menus()
            tab.interrupted.connect(self.interrupted)
            self.addWidget(tab)
        return self.built[name]

    def switch_to(self, name: str) -> None:
        tab = self.tab(name)
        if name != self.current_name:
            self.current_name = name
            self.setCurrentWidget(tab)
            tab.setFocus()
            self.switched.emit(name)

    def switch_when_ready(self, name: str) -> None:
        """Import it off this thread first, and stay if the user has gone elsewhere meanwhile."""
        before = self.current_name
        if name in self.built:
            self.switch_to(name)
        elif name in TABS:
            self._session.jobs.files.run(
                partial(_module_of, name),
                lambda _: self.switch_to(name) if self.current_name == before else None,
            )


def _module_of(name: str) -> ModuleType:
    return import_module(f"explorer.tabs.{name.lower()}.tab")
