"""A confusion matrix whose cells can be clicked."""

from collections.abc import Sequence
from typing import Any

from PyQt6.QtCore import QAbstractTableModel, QModelIndex, QRect, QSize, Qt, pyqtSignal
from PyQt6.QtGui import QColor, QKeyEvent, QPainter, QPen, QRegion, QResizeEvent
from PyQt6.QtWidgets import (
    QAbstractButton,
    QHeaderView,
    QStyle,
    QStyledItemDelegate,
    QStyleOptionViewItem,
    QTableView,
)

from core.base.arrays import Ints
from core.base.text import counted
from explorer.widgets.controls import described, plain_tip
from explorer.widgets.theme import theme

_SMALLEST, _TALLEST, _WIDEST, _LONGEST_NAME = 24, 160, 260, 120
_Role, _SHARE = Qt.ItemDataRole, Qt.ItemDataRole.UserRole
_ACROSS, _DOWN = Qt.Orientation.Horizontal, Qt.Orientation.Vertical


def cell_words(true: str, predicted: str) -> str:
    return f"{true}, recognised" if true == predicted else f"{true}, taken for {predicted}"


class _CountTable(QAbstractTableModel):
    classes: Sequence[str] = ()
    counts: Ints

    def rowCount(self, parent: QModelIndex | None = None) -> int:
        return len(self.classes)

    def columnCount(self, parent: QModelIndex | None = None) -> int:
        return len(self.classes)

    def data(self, index: QModelIndex, role: int = _Role.DisplayRole) -> Any:
        row, column = index.row(), index.column()
        count, total = int(self.counts[row, column]), int(self.counts[row].sum())
        if role in (_Role.DisplayRole, _SHARE):
            return count / max(total, 1) if role == _SHARE else count
        words = cell_words(self.classes[row], self.classes[column])
        return _worded(f"{words}: {count:,} of {counted(total, 'held-out picture')}", role)

    def headerData(self, section: int, orientation: Qt.Orientation, role: int = 0) -> Any:
        return _worded(self.classes[section], role)


def _worded(words: str, role: int) -> str | None:
    if role == _Role.ToolTipRole:
        return plain_tip(words)
    return words if role == _Role.AccessibleTextRole else None


class _ClassHeader(QHeaderView):
    """Elides long names, and stands them on end over narrow columns."""

    def __init__(self, orientation: Qt.Orientation, table: _CountTable) -> None:
        super().__init__(orientation)
        self._table, self.on_end = table, False
        self.setMinimumSectionSize(1)
        self.setSectionResizeMode(QHeaderView.ResizeMode.Fixed)

    def longest(self) -> int:
        widths = map(self.fontMetrics().horizontalAdvance, self._table.classes)
        return min(max(widths, default=0), _LONGEST_NAME) + 14

    def sizeHint(self) -> QSize:
        return QSize(self.longest(), self.longest() if self.on_end else _SMALLEST)

    def paintSection(self, painter: QPainter | None, rect: QRect, logicalIndex: int) -> None:
        assert painter is not None
        painter.fillRect(rect, QColor(theme.colours.panel))
        painter.setPen(QColor(theme.colours.text))
        align = Qt.AlignmentFlag
        side = align.AlignRight if self.orientation() == _DOWN else align.AlignHCenter
        if self.on_end:
            painter.translate(rect.left(), rect.bottom())
            painter.rotate(-90)
            rect, side = QRect(0, 0, rect.height(), rect.width()), align.AlignLeft
        rect = rect.adjusted(5, 0, -6, 0)
        name, mode = self._table.classes[logicalIndex], Qt.TextElideMode.ElideRight
        shown = self.fontMetrics().elidedText(name, mode, rect.width())
        painter.drawText(rect, side | align.AlignVCenter, shown)


class _CountDelegate(QStyledItemDelegate):
    """Shaded by the share of the row, so that a small class reads like a large one."""

    def paint(
        self, painter: QPainter | None, option: QStyleOptionViewItem, index: QModelIndex
    ) -> None:
        assert painter is not None
        colours, share = theme.colours, index.data(_SHARE)
        count, rect = index.data(), option.rect.adjusted(1, 1, -1, -1)
        shade = QColor(colours.accent if index.row() == index.column() else colours.warning)
        shade.setAlphaF(0.18 + 0.32 * share)
        painter.save()
        painter.fillRect(rect, shade if count else QColor(colours.window))
        font = painter.font()
        font.setPixelSize(18 if rect.height() > 44 else 12 if count < 100 else 9)
        painter.setFont(font)
        painter.setPen(QColor(colours.text if count else colours.muted))
        if count or rect.height() > 30:
            painter.drawText(rect, Qt.AlignmentFlag.AlignCenter, str(count))
        if option.state & QStyle.StateFlag.State_HasFocus:
            painter.setPen(QPen(QColor(colours.text), 2))
            painter.drawRect(rect.adjusted(1, 1, 0, 0))
        painter.restore()


class ConfusionMatrix(QTableView):
    chosen = pyqtSignal(str, str)
    """The true class and the answer of a cell that has pictures."""

    def __init__(self) -> None:
        super().__init__()
        described(self, "Confusion matrix")
        table = self._counts = _CountTable()
        self._across, self._down = _ClassHeader(_ACROSS, table), _ClassHeader(_DOWN, table)
        self.setHorizontalHeader(self._across)
        self.setVerticalHeader(self._down)
        self.setModel(self._counts)
        self.setItemDelegate(_CountDelegate(self))
        self.setShowGrid(False)
        self.setCornerButtonEnabled(False)
        self.findChild(QAbstractButton).setMask(QRegion(-1, -1, 1, 1))  # The corner's stray rule.
        self.setTabKeyNavigation(False)
        self.setSelectionMode(QTableView.SelectionMode.NoSelection)
        self.clicked.connect(self._choose)

    def show_counts(self, classes: Sequence[str], counts: Ints) -> None:
        self._counts.beginResetModel()
        self._counts.classes, self._counts.counts = classes, counts
        self._counts.endResetModel()
        self.resizeEvent(QResizeEvent(self.size(), self.size()))

    def resizeEvent(self, event: QResizeEvent | None) -> None:
        count, names = len(self._counts.classes) or 1, self._down.longest()
        width = min(max((self.width() - names - 12) // count, _SMALLEST), _WIDEST)
        self._across.on_end = width < min(names, 80)
        height = (self.height() - self._across.sizeHint().height() - 12) // count
        self._across.setDefaultSectionSize(width)
        self._down.setDefaultSectionSize(min(max(height, _SMALLEST), _TALLEST))
        super().resizeEvent(event)

    def keyPressEvent(self, event: QKeyEvent | None) -> None:
        if event and event.key() in (Qt.Key.Key_Return, Qt.Key.Key_Enter, Qt.Key.Key_Space):
            self._choose(self.currentIndex())
        else:
            super().keyPressEvent(event)

    def _choose(self, index: QModelIndex) -> None:
        if index.isValid() and index.data():
            classes = self._counts.classes
            self.chosen.emit(classes[index.row()], classes[index.column()])
