"""The controls that sort and filter the gallery."""

from PyQt6.QtCore import Qt
from PyQt6.QtWidgets import QComboBox, QLineEdit, QSizePolicy, QWidget

from core.printable import printable
from explorer.session.session import Session
from explorer.state.gallery_order import FILTERS, SORTS, Order
from explorer.views.common.widgets import column, described, row
from explorer.views.explore.gallery import Gallery

_CLASS = "class:"
_WIDEST_LIST = 320


class OrderBar(QWidget):
    def __init__(self, session: Session, gallery: Gallery) -> None:
        super().__init__()
        self._models, self._gallery = session.models, gallery
        self.search = described(
            QLineEdit(), "Find", "List the pictures with this in their name or note (Ctrl+F)"
        )
        self.search.setPlaceholderText("Find a name or note")
        self.search.setClearButtonEnabled(True)
        self.keep = _combo("Filter", "Which pictures to list. Folder names say which are wrong")
        self.sort = _combo("Sort", "The order of the list")
        for key, title in SORTS.items():
            self.sort.addItem(title, key)
        _widen_list(self.sort)
        self._choices = row(self.keep, self.sort, spacing=4)
        self.setLayout(column(self.search, self._choices, spacing=4))
        self.search.textChanged.connect(self._apply)
        self.search.returnPressed.connect(gallery.setFocus)
        for combo in (self.keep, self.sort):
            combo.activated.connect(self._apply)
            combo.currentIndexChanged.connect(self._share_room)
        session.library.opened.connect(self._show_order)
        session.models.changed.connect(self._list_filters)
        self._list_filters()

    def start_search(self) -> None:
        self.search.setFocus()
        self.search.selectAll()

    def _list_filters(self) -> None:
        chosen = self.keep.currentData()
        self.keep.clear()
        for key, title in FILTERS.items():
            self.keep.addItem(title, key)
        self.keep.insertSeparator(self.keep.count())
        for name in self._models.choice.task.classes:
            self.keep.addItem(f"Says {printable(name)}", _CLASS + name)
        _widen_list(self.keep)
        place = self.keep.findData(chosen) if chosen else 0
        self.keep.setCurrentIndex(max(place, 0))
        if place < 0:
            self._apply()

    def _apply(self) -> None:
        keep, label = self.keep.currentData(), None
        if keep.startswith(_CLASS):
            keep, label = "all", keep.removeprefix(_CLASS)
        self._gallery.set_order(Order(self.sort.currentData(), keep, label, self.search.text()))

    def _share_room(self) -> None:
        """The panel is narrow, so the longer choice gets more of it."""
        for place, combo in enumerate((self.keep, self.sort)):
            width = self.fontMetrics().horizontalAdvance(combo.currentText())
            self._choices.setStretch(place, min(max(width, 60), 110) + 28)

    def _show_order(self) -> None:
        self.keep.setCurrentIndex(0)
        self.sort.setCurrentIndex(self.sort.findData(self._gallery.order.sort))
        self.search.clear()


def _combo(name: str, tip: str) -> QComboBox:
    made = described(QComboBox(), name, tip)
    made.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Fixed)
    made.setProperty("role", "small")
    made.setMaxVisibleItems(16)
    made.setFocusPolicy(Qt.FocusPolicy.TabFocus)  # After a click, the arrows still move on.
    return made


def _widen_list(combo: QComboBox) -> None:
    if view := combo.view():
        view.setMinimumWidth(min(view.sizeHintForColumn(0) + 30, _WIDEST_LIST))
