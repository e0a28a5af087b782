"""A list whose rows paint themselves, and cost nothing until they come into view."""

from typing import Any

from PyQt6.QtCore import QItemSelection, QModelIndex, QPoint, QRectF, QSize, Qt, pyqtSignal
from PyQt6.QtGui import QColor, QKeyEvent, QPainter, QPen, QStandardItemModel
from PyQt6.QtWidgets import QListView, QStyle, QStyledItemDelegate, QStyleOptionViewItem

from explorer.widgets.controls import described, plain_tip
from explorer.widgets.painting import rounded, smooth
from explorer.widgets.theme import theme


class PaintedList(QListView):
    chosen = pyqtSignal(int)
    """A click, or Enter."""
    moved = pyqtSignal(int)
    """Another row became the current one."""
    selection_changed = pyqtSignal()

    def __init__(self, name: str, tip: str = "") -> None:
        super().__init__()
        self._model = _Rows(self)
        described(self, name, tip)
        self.setModel(self._model)
        self.setItemDelegate(_Painter(self))
        self.setUniformItemSizes(True)
        self.setEditTriggers(QListView.EditTrigger.NoEditTriggers)
        self.setMouseTracking(True)
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.clicked.connect(lambda index: self.chosen.emit(index.row()))

    def only_offer(self) -> None:
        """Its rows are clicked like buttons: none stays selected, and the arrow keys stay free."""
        self.setSelectionMode(QListView.SelectionMode.NoSelection)
        self.setFocusPolicy(Qt.FocusPolicy.TabFocus)

    def row_size(self) -> QSize:
        raise NotImplementedError

    def paint_row(self, painter: QPainter, area: QRectF, row: int, state: QStyle.StateFlag) -> None:
        raise NotImplementedError

    def words(self, row: int) -> str:
        """For its tooltip, and for screen readers."""
        raise NotImplementedError

    @property
    def count(self) -> int:
        return self._model.rowCount()

    def set_count(self, count: int) -> None:
        """The selection stays if the count does."""
        if count != self.count:
            self.reset()
            self._model.setRowCount(count)
        self.refresh()

    def refresh(self) -> None:
        if viewport := self.viewport():
            viewport.update()

    def select(self, row: int, *more: int) -> None:
        """These alone, whichever keys are held. A row that does not exist selects none."""
        if selection := self.selectionModel():
            flag = selection.SelectionFlag
            selection.setCurrentIndex(self._model.index(row, 0), flag.ClearAndSelect)
            runs = QItemSelection()  # Thousands of single rows would take seconds.
            rows = set(more)
            firsts = sorted(each for each in rows if each - 1 not in rows)
            lasts = sorted(each for each in rows if each + 1 not in rows)
            for first, last in zip(firsts, lasts, strict=True):
                runs.select(self._model.index(first, 0), self._model.index(last, 0))
            selection.select(runs, flag.Select)

    def rows_in_view(self) -> range:
        """And a line more. Rows without a width of their own fill the list's."""
        first, size = max(self.indexAt(QPoint(5, 5)).row(), 0), self.row_size()
        across = max(self.width() // size.width(), 1) if size.width() else 1
        return range(first, min(first + across * (self.height() // size.height() + 2), self.count))

    def selected(self) -> list[int]:
        selection = self.selectionModel()
        runs: Any = selection.selection() if selection else ()
        return sorted({row for run in runs for row in range(run.top(), run.bottom() + 1)})

    def currentChanged(self, current: QModelIndex, previous: QModelIndex) -> None:
        super().currentChanged(current, previous)
        if current.isValid():
            self.moved.emit(current.row())

    def selectionChanged(self, selected: QItemSelection, deselected: QItemSelection) -> None:
        super().selectionChanged(selected, deselected)
        self.selection_changed.emit()

    def keyPressEvent(self, event: QKeyEvent | None) -> None:
        row = self.currentIndex().row()
        if event and event.key() in (Qt.Key.Key_Return, Qt.Key.Key_Enter) and row >= 0:
            self.chosen.emit(row)
            self.activated.emit(self.currentIndex())
        else:
            super().keyPressEvent(event)


def paint_ground(painter: QPainter, area: QRectF, state: QStyle.StateFlag) -> None:
    """Behind a row that is selected, pointed at or in focus."""
    frame, flag = rounded(area.adjusted(1, 1, -1, -1), 7), QStyle.StateFlag
    if state & (flag.State_Selected | flag.State_MouseOver):
        colour = theme.colours.selected if state & flag.State_Selected else theme.colours.hover
        painter.fillPath(frame, QColor(colour))
    if state & (flag.State_Selected | flag.State_HasFocus):
        painter.strokePath(frame, QPen(QColor(theme.colours.accent), 1.5))


class _Rows(QStandardItemModel):
    """It holds no items, but counts its rows without Python, which a layout asks for each."""

    def __init__(self, view: PaintedList) -> None:
        super().__init__(0, 1, view)
        self._view = view

    def data(self, index: QModelIndex, role: int = Qt.ItemDataRole.DisplayRole) -> Any:
        if role == Qt.ItemDataRole.ToolTipRole:
            return plain_tip(self._view.words(index.row()))
        return self._view.words(index.row()) if role == Qt.ItemDataRole.AccessibleTextRole else None


class _Painter(QStyledItemDelegate):
    def __init__(self, view: PaintedList) -> None:
        super().__init__(view)
        self._view = view

    def sizeHint(self, option: QStyleOptionViewItem, index: QModelIndex) -> QSize:
        return self._view.row_size()

    def paint(
        self, painter: QPainter | None, option: QStyleOptionViewItem, index: QModelIndex
    ) -> None:
        assert painter
        painter.save()
        smooth(painter)
        self._view.paint_row(painter, QRectF(option.rect), index.row(), option.state)
        painter.restore()
