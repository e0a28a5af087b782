"""The audited pictures, most surprising first."""

from collections.abc import Sequence
from typing import Any

from PyQt6.QtCore import QAbstractListModel, QModelIndex, QRectF, QSize, Qt, pyqtSignal
from PyQt6.QtGui import QColor, QImage, QPainter, QPen, QResizeEvent
from PyQt6.QtWidgets import QListView, QStyle, QStyledItemDelegate, QStyleOptionViewItem

from core.audit import Case, wording
from explorer.views.audit.paint import MIDDLE, draw_fitted, rounded, smooth, status_ink, write
from explorer.views.common.theme import theme
from explorer.views.common.widgets import described, plain_tip

_LEAST_WIDTH, _CAPTION = 112, 18
"""Wide enough for the longest verdict."""


class CaseGallery(QListView):
    chosen = pyqtSignal(str)

    def __init__(self) -> None:
        super().__init__()
        self.cases = _Cases(self)
        self.setModel(self.cases)
        self.setItemDelegate(_Tile(self))
        self.setViewMode(QListView.ViewMode.IconMode)
        self.setMovement(QListView.Movement.Static)
        self.setResizeMode(QListView.ResizeMode.Adjust)
        self.setVerticalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOn)
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        described(self, "Audited pictures", "Most surprising first")

    def show_cases(self, cases: Sequence[Case]) -> None:
        self.cases.beginResetModel()
        self.cases.shown = list(cases)
        self.cases.endResetModel()

    def select(self, name: str) -> None:
        place = [case.name for case in self.cases.shown].index(name)
        self.setCurrentIndex(self.cases.index(place))

    def currentChanged(self, current: QModelIndex, previous: QModelIndex) -> None:
        super().currentChanged(current, previous)
        if current.isValid():
            self.chosen.emit(self.cases.shown[current.row()].name)

    def resizeEvent(self, event: QResizeEvent | None) -> None:
        if event:
            room = event.size().width() - 2
            side = room // max(room // _LEAST_WIDTH, 1)
            self.setGridSize(QSize(side, side + _CAPTION - 4))
        super().resizeEvent(event)


class _Cases(QAbstractListModel):
    shown: Sequence[Case] = ()

    def rowCount(self, parent: QModelIndex | None = None) -> int:
        return len(self.shown)

    def data(self, index: QModelIndex, role: int = Qt.ItemDataRole.DisplayRole) -> Any:
        case = self.shown[index.row()]
        words = f"{case.name}\n{wording.case_sentence(case)}"
        if role == Qt.ItemDataRole.ToolTipRole:
            return plain_tip(words)
        return words if role == Qt.ItemDataRole.AccessibleTextRole else None


class _Tile(QStyledItemDelegate):
    def __init__(self, gallery: CaseGallery) -> None:
        super().__init__(gallery)
        self._gallery = gallery

    def sizeHint(self, option: QStyleOptionViewItem, index: QModelIndex) -> QSize:
        return self._gallery.gridSize()

    def paint(
        self, painter: QPainter | None, option: QStyleOptionViewItem, index: QModelIndex
    ) -> None:
        assert painter
        case, area = self._gallery.cases.shown[index.row()], QRectF(option.rect)
        painter.save()
        smooth(painter)
        if option.state & QStyle.StateFlag.State_Selected:
            frame = rounded(area.adjusted(1, 1, -1, -1), 7)
            painter.fillPath(frame, QColor(theme.colours.selected))
            painter.strokePath(frame, QPen(QColor(theme.colours.accent), 1.5))
        picture = area.adjusted(5, 5, -5, -_CAPTION - 1)
        if case.thumbnail:
            draw_fitted(painter, picture, QImage.fromData(case.thumbnail))
        else:
            write(painter, picture, case.sample.path.name, theme.colours.muted, MIDDLE, size=11)
        caption = QRectF(area.left() + 3, picture.bottom(), area.width() - 6, _CAPTION)
        title = wording.STATUS_TITLES[case.status]
        write(painter, caption, title, status_ink(case.status), MIDDLE, size=11)
        painter.restore()
