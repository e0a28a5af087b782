"""The kernels as a sortable table, which the grid and the list both show."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
from PyQt6.QtCore import QAbstractTableModel, QModelIndex, Qt
from PyQt6.QtGui import QColor, QPixmap

from core.analysis.importance.evidence import Estimate
from core.base.arrays import Floats
from core.base.text import signed
from core.families.hmax.glyphs import stroke_glyph
from core.reports.importance import bits_words, error_words
from explorer.session.importance import ImportanceStudy
from explorer.widgets.controls import plain_tip
from explorer.widgets.images import to_qimage
from explorer.widgets.theme import theme

HEADINGS = {
    "Kernel": "Its number",
    "Importance": "Mean size of its weighted evidence over the test pictures, in bits",
    "Error": "How far another seed would move its importance",
    "Weight": "What the classifier multiplies its response by",
    "Response": "How well it matches the current picture, from 0 to 1",
    "Origin": "The training picture that it was cut from",
    "Excited most by": "The test picture that it matches best",
}
NUMBER, IMPORTANCE, ERROR, WEIGHT, RESPONSE, ORIGIN, EXCITED = range(len(HEADINGS))
_Role = Qt.ItemDataRole


@dataclass(frozen=True, eq=False)
class _Column:
    keys: Any
    """One for each kernel, to sort by; None if there is nothing to show yet."""
    words: Callable[[Any], str] = str


def weights_of(study: ImportanceStudy) -> tuple[Floats, tuple[str, str]]:
    """The weights for the pair of classes that is being explained, and that pair."""
    task, shown = study.task, study.shown
    current = shown and shown.why.task.name == task.name and shown.why.task.classes == task.classes
    pair = study.choice.classes or (shown.why.classes if shown and current else None)
    pair = pair or (task.classes[0], task.classes[1])
    return task.difference(pair)[0], pair


class KernelRows(QAbstractTableModel):
    def __init__(self, study: ImportanceStudy) -> None:
        super().__init__()
        self.study = study
        self.estimate: Estimate | None = None
        self.weights: Floats = np.zeros(0)
        self.order = np.zeros(0, int)
        self.sorting = (IMPORTANCE, Qt.SortOrder.DescendingOrder)
        self._columns: list[_Column] = []
        self._network = study.model.network
        self._glyphs: dict[tuple[int, int], QPixmap] = {}

    def load(self, estimate: Estimate | None) -> None:
        study, test, shown = self.study, self.study.current.test, self.study.shown
        if study.model.network is not self._network:
            self._network, self._glyphs = study.model.network, {}
        self.estimate, self.weights = estimate, weights_of(study)[0]
        best = (
            [test.samples[n].name for n in test.features.argmax(0)]
            if test and test.samples
            else None
        )
        self._columns = [
            _Column(np.arange(len(self.weights))),
            _Column(estimate and estimate.bits, "{:.3f}".format),
            _Column(estimate and estimate.errors, error_words),
            _Column(self.weights, lambda weight: signed(weight, 3)),
            _Column(shown and shown.why.activations.c2, "{:.3f}".format),
            _Column([origin.name for origin in study.model.origins]),
            _Column(best),
        ]
        self.sort(*self.sorting)

    def sort(self, column: int, order: Qt.SortOrder = Qt.SortOrder.AscendingOrder) -> None:
        self.sorting = (column, order)
        if not self._columns:
            return
        keys = self._columns[column].keys
        rising = np.argsort(np.abs(self.weights) if keys is None else keys, kind="stable")
        wanted = rising[::-1] if order == Qt.SortOrder.DescendingOrder else rising
        if np.array_equal(wanted, self.order):
            self.dataChanged.emit(self.index(0, 0), self.index(len(wanted) - 1, EXCITED))
        else:
            self.beginResetModel()
            self.order = wanted
            self.endResetModel()

    def kernel_at(self, index: QModelIndex) -> int:
        return int(self.order[index.row()])

    def index_of(self, kernel: int) -> QModelIndex:
        rows = np.flatnonzero(self.order == kernel)
        return self.index(int(rows[0]), 0) if len(rows) else QModelIndex()

    def words(self, kernel: int, column: int) -> str:
        found = self._columns[column]
        return "–" if found.keys is None else found.words(found.keys[kernel])

    def is_off(self, kernel: int) -> bool:
        return kernel in self.study.choice.switched_off

    def glyph(self, kernel: int, side: int) -> QPixmap:
        if (kernel, side) not in self._glyphs:
            config = self._network.config
            pixels = stroke_glyph(
                self._network.kernels[kernel], config, max(side // config.s2_size, 2)
            )
            self._glyphs[kernel, side] = QPixmap.fromImage(to_qimage(pixels))
        return self._glyphs[kernel, side]

    def rowCount(self, parent: QModelIndex | None = None) -> int:
        return len(self.order)

    def columnCount(self, parent: QModelIndex | None = None) -> int:
        return len(HEADINGS)

    def headerData(self, section: int, orientation: Qt.Orientation, role: int = 0) -> Any:
        if orientation != Qt.Orientation.Horizontal:
            return None
        heading, tip = list(HEADINGS.items())[section]
        answers: dict[int, Any] = {_Role.DisplayRole: heading, _Role.ToolTipRole: tip}
        return _alignment(section) if role == _Role.TextAlignmentRole else answers.get(role)

    def data(self, index: QModelIndex, role: int = 0) -> Any:
        kernel, column = self.kernel_at(index), index.column()
        if role == _Role.DisplayRole:
            return self.words(kernel, column) + "  off" * (column == NUMBER and self.is_off(kernel))
        if role == _Role.DecorationRole and column == NUMBER:
            return self.glyph(kernel, 42)
        if role == _Role.ForegroundRole and self.is_off(kernel):
            return QColor(theme.colours.warning)
        if role == _Role.ForegroundRole and column == WEIGHT:
            return QColor(theme.colours.of_sign(self.weights[kernel]))
        if role == _Role.ToolTipRole:
            return plain_tip(self._tip(kernel))
        return _alignment(column) if role == _Role.TextAlignmentRole else None

    def _tip(self, kernel: int) -> str:
        lines = [f"Kernel {kernel}, from {self.words(kernel, ORIGIN)}"]
        lines.append(f"Weight {self.words(kernel, WEIGHT)}")
        if self.estimate:
            lines.append(f"Importance {bits_words(self.estimate, kernel)}")
        return "\n".join(lines)


def _alignment(column: int) -> Qt.AlignmentFlag:
    flag = Qt.AlignmentFlag
    return flag.AlignVCenter | (flag.AlignHCenter if NUMBER < column < ORIGIN else flag.AlignLeft)
