"""One choice of map: by the question that it answers."""

from functools import partial

from PyQt6.QtCore import pyqtSignal
from PyQt6.QtGui import QAction
from PyQt6.QtWidgets import QMenu

from core.model.network import Network
from explorer.state.view import best_rules, map_hints, question_of
from explorer.widgets.controls import plain_tip
from explorer.widgets.menu_button import MenuButton, add_choice


class MapChooser(MenuButton):
    """Each question stands for its best rule. The other rules follow beneath."""

    chosen = pyqtSignal(str)

    def __init__(self) -> None:
        self._menu = QMenu()
        super().__init__("Map", self._menu, widest=320)
        self._menu.setParent(self, self._menu.windowFlags())
        self._menu.setToolTipsVisible(True)
        self.current = ""
        self.entries: dict[str, QAction] = {}
        self._offered: object = None

    def offer(self, network: Network, current: str) -> None:
        best, hints = best_rules(network), map_hints(network)
        titles = {rule: question for question, rule in best.items()}
        others = [rule for rule in hints if rule not in titles]
        titles |= {rule: f"{question_of(network, rule)} ({rule})" for rule in others}
        if (titles, hints) != self._offered:
            self._offered, self.entries = (titles, hints), {}
            self._menu.clear()
            for rule, title in titles.items():
                if rule in others[:1]:
                    self._menu.addSeparator()
                entry = add_choice(self._menu, title, False, partial(self._choose, rule))
                entry.setToolTip(plain_tip(hints[rule]))
                entry.setData((title, hints[rule]))
                self.entries[rule] = entry
        self._show(current)

    def _choose(self, rule: str) -> None:
        self._show(rule)
        self.chosen.emit(rule)

    def _show(self, current: str) -> None:
        self.current = current
        for rule, entry in self.entries.items():
            entry.setChecked(rule == current)
        self.set_caption(*self.entries[current].data())
