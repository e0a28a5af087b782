"""Which two of many classes are explained: "A rather than B"."""

from functools import partial

from PyQt6.QtCore import QSize
from PyQt6.QtGui import QAction
from PyQt6.QtWidgets import QMenu, QWidget

from explorer.session.session import Session
from explorer.views.common.icons import give_icon
from explorer.views.common.widgets import action, label, row, tool_button
from explorer.views.shell.menu_button import MenuButton, add_choice

_COLOURS = ("red", "blue")
_AUTOMATIC = ("winner", "runner-up")


class PairChooser(QWidget):
    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session, self._models = session, session.models
        self.menus = [QMenu(f"{colour.title()} Class", self) for colour in _COLOURS]
        self.buttons = [self._button(side) for side in (0, 1)]
        self.swap_button = tool_button("swap-horizontal", "Swap red and blue", clicked=self._swap)
        self._swap_entry = action(self, "Swap Red and Blue", self._swap)
        red, blue = self.buttons
        self.setLayout(row(red, label("rather than", "hint"), blue, self.swap_button, spacing=4))

    def menu_entries(self) -> list[QAction | None]:
        return [*(menu.menuAction() for menu in self.menus), self._swap_entry]

    def refresh(self) -> None:
        choice = self._models.choice
        many = len(choice.task.classes) > 2
        self.setVisible(many)
        for entry in filter(None, self.menu_entries()):
            entry.setVisible(many)
        names = choice.classes or _AUTOMATIC
        for made, name, colour in zip(self.buttons, names, _COLOURS, strict=True):
            whose = name if choice.classes else f"each picture's {name}"
            made.tell(name, f"Evidence for {whose} is {colour}. Click to choose another class.")

    def _button(self, side: int) -> MenuButton:
        self.menus[side].setProperty("role", "long")
        self.menus[side].aboutToShow.connect(partial(self._fill, side))
        made = MenuButton(self.menus[side].title(), self.menus[side], widest=150)
        made.setIconSize(QSize(10, 10))
        give_icon(made, "circle", _COLOURS[side])
        return made

    def _fill(self, side: int) -> None:
        menu, choice = self.menus[side], self._models.choice
        menu.clear()
        automatic = partial(self._models.choose_classes, None)
        add_choice(menu, "Automatic: Winner Against Runner-Up", not choice.classes, automatic)
        menu.addSeparator()
        for name in sorted(choice.task.classes, key=str.casefold):
            chosen = choice.classes is not None and choice.classes[side] == name
            add_choice(menu, name, chosen, partial(self._fix, side, name))

    def _pair(self) -> tuple[str, str]:
        """The fixed pair, else the one on show."""
        choice, shown = self._models.choice, self._session.explored.shown
        known = choice.task.classes
        if choice.classes:
            return choice.classes
        if shown and set(shown.why.classes) <= set(known):
            return shown.why.classes
        return known[0], known[1]

    def _fix(self, side: int, name: str) -> None:
        pair = self._pair()
        other = pair[side] if pair[1 - side] == name else pair[1 - side]
        self._models.choose_classes((other, name) if side else (name, other))

    def _swap(self) -> None:
        red, blue = self._pair()
        self._models.choose_classes((blue, red))
