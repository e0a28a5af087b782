"""The training dialog's second page: how the new model does on pictures it has not seen."""

from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
from PyQt6.QtCore import QAbstractTableModel, QModelIndex, QRect, QSize, Qt, pyqtSignal
from PyQt6.QtGui import QColor, QKeyEvent, QPainter, QPen, QRegion, QResizeEvent
from PyQt6.QtWidgets import (
    QAbstractButton,
    QHeaderView,
    QLayout,
    QListWidget,
    QListWidgetItem,
    QStyledItemDelegate,
    QStyleOptionViewItem,
    QTableView,
    QWidget,
)

from core.base.arrays import Ints
from core.base.text import counted, percent
from core.training.pipeline import Outcome, TrainingResult
from explorer.state.requests import OpenPictures
from explorer.tabs.training.findings import FolderIssues
from explorer.tabs.training.plan import sizes_note
from explorer.widgets.controls import (
    ElidedLabel,
    button,
    card,
    column,
    described,
    label,
    plain_tip,
    row,
)
from explorer.widgets.theme import theme

_SMALLEST, _TALLEST, _WIDEST, _LONGEST_NAME = 24, 160, 260, 120
_Role = Qt.ItemDataRole
_ACROSS, _DOWN = Qt.Orientation.Horizontal, Qt.Orientation.Vertical

_HOW = "Rows: the true class. Columns: the model's answer. Click a cell to see its pictures."


def cell_words(true: str, predicted: str) -> str:
    return f"{true}, recognised" if true == predicted else f"{true}, taken for {predicted}"


class _Counts(QAbstractTableModel):
    def __init__(self) -> None:
        super().__init__()
        self.classes: Sequence[str] = ()
        self.counts: Ints = np.zeros((0, 0), int)

    def rowCount(self, parent: QModelIndex | None = None) -> int:
        return len(self.classes)

    def columnCount(self, parent: QModelIndex | None = None) -> int:
        return len(self.classes)

    def data(self, index: QModelIndex, role: int = _Role.DisplayRole) -> Any:
        row, column = index.row(), index.column()
        count = int(self.counts[row, column])
        if role not in (_Role.ToolTipRole, _Role.AccessibleTextRole):
            return count if role == _Role.DisplayRole else None
        total = counted(int(self.counts[row].sum()), "held-out picture")
        words = f"{cell_words(self.classes[row], self.classes[column])}: {count:,} of {total}"
        return plain_tip(words) if role == _Role.ToolTipRole else words

    def headerData(self, section: int, orientation: Qt.Orientation, role: int = 0) -> Any:
        if role == _Role.ToolTipRole:
            return plain_tip(self.classes[section])
        return self.classes[section] if role == _Role.DisplayRole else None


class _Names(QHeaderView):
    """Elides long names, and stands them on end over narrow columns."""

    def __init__(self, orientation: Qt.Orientation, counts: _Counts) -> None:
        super().__init__(orientation)
        self._counts = counts
        self.on_end = False
        self.setMinimumSectionSize(1)
        self.setSectionResizeMode(QHeaderView.ResizeMode.Fixed)

    def longest(self) -> int:
        widths = map(self.fontMetrics().horizontalAdvance, self._counts.classes)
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
        name, mode = self._counts.classes[logicalIndex], Qt.TextElideMode.ElideRight
        shown = self.fontMetrics().elidedText(name, mode, rect.width())
        painter.drawText(rect, side | align.AlignVCenter, shown)


class _Cells(QStyledItemDelegate):
    """Shaded by the share of the row, so that a small class reads like a large one."""

    def __init__(self, counts: _Counts, view: QTableView) -> None:
        super().__init__(view)
        self._counts, self._view = counts, view

    def paint(
        self, painter: QPainter | None, option: QStyleOptionViewItem, index: QModelIndex
    ) -> None:
        assert painter is not None
        colours, counts = theme.colours, self._counts.counts[index.row()]
        count, rect = int(counts[index.column()]), option.rect.adjusted(1, 1, -1, -1)
        shade = QColor(colours.accent if index.row() == index.column() else colours.warning)
        shade.setAlphaF(0.18 + 0.32 * count / max(int(counts.sum()), 1))
        painter.save()
        painter.fillRect(rect, shade if count else QColor(colours.window))
        font = painter.font()
        font.setPixelSize(18 if rect.height() > 44 else 12 if count < 100 else 9)
        painter.setFont(font)
        painter.setPen(QColor(colours.text if count else colours.muted))
        if count or rect.height() > 30:
            painter.drawText(rect, Qt.AlignmentFlag.AlignCenter, str(count))
        if self._view.hasFocus() and index == self._view.currentIndex():
            painter.setPen(QPen(QColor(colours.text), 2))
            painter.drawRect(rect.adjusted(1, 1, 0, 0))
        painter.restore()


class ConfusionMatrix(QTableView):
    chosen = pyqtSignal(str, str)
    """The true class and the answer of a cell that has pictures."""

    def __init__(self) -> None:
        super().__init__()
        described(self, "Confusion matrix")
        self._counts = _Counts()
        self._across, self._down = _Names(_ACROSS, self._counts), _Names(_DOWN, self._counts)
        self.setHorizontalHeader(self._across)
        self.setVerticalHeader(self._down)
        self.setModel(self._counts)
        self.setItemDelegate(_Cells(self._counts, self))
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
        self._fit()

    def resizeEvent(self, event: QResizeEvent | None) -> None:
        super().resizeEvent(event)
        self._fit()

    def keyPressEvent(self, event: QKeyEvent | None) -> None:
        if event and event.key() in (Qt.Key.Key_Return, Qt.Key.Key_Enter, Qt.Key.Key_Space):
            self._choose(self.currentIndex())
        else:
            super().keyPressEvent(event)

    def _choose(self, index: QModelIndex) -> None:
        if index.isValid() and index.data():
            classes = self._counts.classes
            self.chosen.emit(classes[index.row()], classes[index.column()])

    def _fit(self) -> None:
        count, names = max(len(self._counts.classes), 1), self._down.longest()
        width = min(max((self.width() - names - 12) // count, _SMALLEST), _WIDEST)
        self._across.on_end = width < min(names, 80)
        height = (self.height() - self._across.sizeHint().height() - 12) // count
        self._across.setDefaultSectionSize(width)
        self._down.setDefaultSectionSize(min(max(height, _SMALLEST), _TALLEST))
        self.updateGeometries()


class ResultPage(QWidget):
    opened = pyqtSignal(object)
    """An `OpenPictures`, to be seen under the new model."""

    def __init__(self) -> None:
        super().__init__()
        self._outcomes: tuple[Outcome, ...] = ()
        self._confused: list[tuple[str, str]] = []
        self.title, self.summary = ElidedLabel(role="title"), label(role="muted", wrap=True)
        self.accuracy, self.chance, self.balanced = _Figure(), _Figure(), _Figure()
        self.matrix, self.findings = ConfusionMatrix(), FolderIssues()
        self.mistakes = described(QListWidget(), "Mistakes, commonest first")
        self.mistakes.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.mistakes.setWordWrap(True)
        self.mistakes.setSpacing(2)
        tip = "Open every held-out picture that the model got wrong"
        self.mistakes_button = button("Open All Mistakes", tip, self._open_mistakes)
        self._grid = card(label(_HOW, "hint", wrap=True), self.matrix, grow=self.matrix)
        self._side = card(label("Mistakes", "heading"), self.mistakes, self.mistakes_button)
        self._side.setFixedWidth(250)
        self.setLayout(self._layout())
        self.matrix.chosen.connect(self._open_cell)
        self.findings.chosen.connect(self.opened)
        self.mistakes.itemClicked.connect(self._open_mistake)
        self.mistakes.itemActivated.connect(self._open_mistake)

    def show_result(self, result: TrainingResult, root: Path) -> None:
        self._outcomes = result.outcomes
        self._show_figures(result)
        self.summary.setText(_summary(result))
        self.matrix.show_counts(result.task.classes, result.confusion)
        self._grid.setVisible(bool(result.outcomes))
        self._list_mistakes()
        self.findings.tell(root, result.skipped, result.failures, result.duplicates)

    def _layout(self) -> QLayout:
        figures = row(self.accuracy, self.chance, self.balanced, None, spacing=36)
        middle = row(self._grid, self._side, spacing=10, grow=self._grid)
        layout = column(self.title, figures, self.summary, middle, self.findings, grow=middle)
        layout.addStretch(0)
        return layout

    def _show_figures(self, result: TrainingResult) -> None:
        sizes, right = result.confusion.sum(axis=1), int(result.confusion.trace())
        sizes = sizes[sizes > 0]
        held = counted(len(result.outcomes), "held-out picture")
        self.accuracy.tell(result.accuracy, f"right: {right:,} of {held}")
        self.chance.tell(result.chance, "by chance: always naming the largest class")
        balanced = result.balanced_accuracy if len(set(sizes.tolist())) > 1 else None
        luck = percent(1 / max(len(sizes), 1))
        self.balanced.tell(balanced, f"balanced: every class counts alike (chance {luck})")

    def _list_mistakes(self) -> None:
        counts = Counter((each.sample.label, each.predicted) for each in self._wrong())
        self._confused = [pair for pair, _ in counts.most_common()]
        self.mistakes.clear()
        for pair in self._confused:
            item = QListWidgetItem(f"{counts[pair]} × {cell_words(*pair)}", self.mistakes)
            item.setToolTip(plain_tip(item.text()))
        self._side.setVisible(bool(counts))

    def _wrong(self) -> list[Outcome]:
        return [each for each in self._outcomes if each.predicted != each.sample.label]

    def _open_mistake(self, item: QListWidgetItem) -> None:
        self._open_cell(*self._confused[self.mistakes.row(item)])

    def _open_mistakes(self) -> None:
        self._open(self._wrong(), "Held-out mistakes")

    def _open_cell(self, true: str, predicted: str) -> None:
        inside = [e for e in self._outcomes if (e.sample.label, e.predicted) == (true, predicted)]
        self._open(inside, cell_words(true, predicted))

    def _open(self, outcomes: list[Outcome], title: str) -> None:
        paths = tuple(each.sample.path for each in outcomes)
        self.opened.emit(OpenPictures(paths, title, tuple(e.sample.label for e in outcomes)))


class _Figure(QWidget):
    def __init__(self) -> None:
        super().__init__()
        self.number, self.caption = label(role="hero"), label(role="hint")
        self.setLayout(column(self.number, self.caption, spacing=0))

    def tell(self, fraction: float | None, caption: str) -> None:
        self.number.setText("" if fraction is None else percent(fraction))
        self.caption.setText(caption)
        self.setVisible(fraction is not None)


def _summary(result: TrainingResult) -> str:
    counts = result.training_counts
    kernels = counted(result.model.network.kernel_count, "kernel")
    sentences = [f"Trained on {counted(sum(counts.values()), 'picture')}, with {kernels}."]
    if not result.outcomes:
        sentences.append("No picture was held out, so the accuracy is unknown.")
    if not result.duplicates and not result.failures:
        sentences.append("No duplicates or unreadable files were found.")
    return " ".join([*sentences, sizes_note(counts)]).strip()
