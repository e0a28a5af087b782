"""A list of classes that can be searched, for models with too many to scroll through."""

from collections.abc import Sequence

from PyQt6.QtCore import QEvent, QObject, QSignalBlocker, Qt, pyqtSignal
from PyQt6.QtGui import QKeyEvent
from PyQt6.QtWidgets import QApplication, QListWidget, QListWidgetItem, QWidget

from core.base.text import printable
from explorer.widgets.controls import column, described, plain_tip
from explorer.widgets.fields import search_box

MANY_CLASSES = 20
"""From here on, a plain list of them is no help."""

_CLASS = Qt.ItemDataRole.UserRole
_ON, _OFF = Qt.CheckState.Checked, Qt.CheckState.Unchecked
_LIST_KEYS = (Qt.Key.Key_Up, Qt.Key.Key_Down, Qt.Key.Key_PageUp, Qt.Key.Key_PageDown)


class ClassSearch(QWidget):
    """The arrow keys and Enter work on the list while the user types."""

    chosen = pyqtSignal(str)
    """A class was clicked, ticked or unticked."""

    def __init__(self) -> None:
        super().__init__()
        self.search = search_box("Find a class")
        self.list = described(QListWidget(), "Classes")
        self.list.setUniformItemSizes(True)
        self.list.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self._items: dict[str, QListWidgetItem] = {}
        self._ticking = False
        self.setLayout(column(self.search, self.list, spacing=4))
        self.setFocusProxy(self.search)
        self.search.installEventFilter(self)
        self.list.installEventFilter(self)
        self.search.textChanged.connect(self._filter)
        self.list.itemClicked.connect(self._click)
        self.list.itemChanged.connect(lambda item: self.chosen.emit(item.data(_CLASS)))

    @property
    def ticked(self) -> list[str]:
        return [name for name, item in self._items.items() if item.checkState() == _ON]

    def offer(
        self, entries: Sequence[tuple[str, str]], ticked: Sequence[str] | None = None
    ) -> None:
        """Each entry is a class and a note to put before it. `ticked` gives them tick boxes."""
        self._ticking = ticked is not None
        with QSignalBlocker(self.list):
            self.list.clear()
            self._items = {}
            for name, note in entries:
                item = self._items[name] = QListWidgetItem(
                    f"{note}  {printable(name)}".strip(), self.list
                )
                item.setData(_CLASS, name)
                item.setToolTip(plain_tip(name))
                if ticked is not None:
                    item.setCheckState(_ON if name in ticked else _OFF)
        self.search.setPlaceholderText(f"Find among {len(entries):,} classes")
        self.search.clear()
        self._filter()

    def eventFilter(self, watched: QObject | None, event: QEvent | None) -> bool:
        if not (isinstance(event, QKeyEvent) and event.type() == QEvent.Type.KeyPress):
            return False
        if event.key() in (Qt.Key.Key_Return, Qt.Key.Key_Enter):
            if (item := self.list.currentItem()) and self._ticking:
                item.setCheckState(_OFF if item.checkState() == _ON else _ON)
            elif item:
                self._click(item)
            return True
        return (
            watched is self.search
            and event.key() in _LIST_KEYS
            and QApplication.sendEvent(self.list, event)
        )

    def _click(self, item: QListWidgetItem) -> None:
        if not self._ticking:
            self.chosen.emit(item.data(_CLASS))

    def _filter(self) -> None:
        """Enter takes the class of exactly that name, or else the first that has all the words."""
        text = self.search.text().casefold().strip()
        shown = [n for n in self._items if all(word in n.casefold() for word in text.split())]
        kept = set(shown)
        for name, item in self._items.items():
            item.setHidden(name not in kept)
        exact = [name for name in shown if name.casefold().partition(",")[0] == text]
        self.list.setCurrentItem(self._items[(exact or shown)[0]] if shown else None)
