"""A node's links as a sortable table. A click or Enter on a row walks to its node."""

from collections.abc import Callable
from typing import Any

import numpy as np
from PyQt6.QtCore import QAbstractTableModel, QModelIndex, Qt, pyqtSignal
from PyQt6.QtGui import QColor, QKeyEvent
from PyQt6.QtWidgets import QHeaderView, QTableView

from core.nodes import Link, Links, Node
from core.phrases import signed_small
from explorer.state.words import node_brief
from explorer.views.common.theme import theme
from explorer.views.common.widgets import described, plain_tip

NODE, SHARE, AMOUNT = range(3)
_HEADINGS = (
    ("Node", "The node at the other end: its scale, orientation, phase, row and column"),
    ("Share", "The child's part in its parent. A node's children total 1."),
    ("Amount", "The share times the parent's contribution. Sorts by size."),
)
_ROW_HEIGHT = 20
_Role = Qt.ItemDataRole


class LinkModel(QAbstractTableModel):
    def __init__(self) -> None:
        super().__init__()
        self.links: Links | None = None
        self.address: Callable[[Node], str] = node_brief
        """A node's place in full, for its tooltip."""
        self._ranked: Links | None = None
        self._order = (AMOUNT, Qt.SortOrder.DescendingOrder)

    def set_links(self, links: Links) -> None:
        self._ranked = links
        self.sort(*self._order)

    def sort(self, column: int, order: Qt.SortOrder = Qt.SortOrder.AscendingOrder) -> None:
        self._order = (column, order)
        if (links := self._ranked) is not None:
            keys = (links.indices.T[::-1], links.shares[None], np.abs(links.amounts)[None])[column]
            self.beginResetModel()
            self.links = links.select(
                np.lexsort(keys if order == Qt.SortOrder.AscendingOrder else -keys)
            )
            self.endResetModel()

    def rowCount(self, parent: QModelIndex | None = None) -> int:
        return len(self.links) if self.links else 0

    def columnCount(self, parent: QModelIndex | None = None) -> int:
        return len(_HEADINGS)

    def headerData(
        self, section: int, orientation: Qt.Orientation, role: int = _Role.DisplayRole
    ) -> Any:
        if orientation != Qt.Orientation.Horizontal:
            return None
        text, tip = _HEADINGS[section]
        if section == self._order[0]:
            text += " ▴" if self._order[1] == Qt.SortOrder.AscendingOrder else " ▾"
        roles: dict[int, Any] = {_Role.DisplayRole: text, _Role.ToolTipRole: plain_tip(tip)}
        return _alignment(section) if role == _Role.TextAlignmentRole else roles.get(role)

    def data(self, index: QModelIndex, role: int = _Role.DisplayRole) -> Any:
        if role == _Role.TextAlignmentRole:
            return _alignment(index.column())
        if self.links and role == _Role.ToolTipRole:
            return plain_tip(self.address(self.links[index.row()].node))
        if self.links and role == _Role.DisplayRole:
            link = self.links[index.row()]
            return (node_brief(link.node), _share(link), signed_small(link.amount))[index.column()]
        if self.links and role == _Role.ForegroundRole:
            amount = float(self.links.amounts[index.row()])
            if index.column() == AMOUNT or not amount:
                return QColor(theme.colours.of_sign(amount))
        return None


class LinkTable(QTableView):
    picked = pyqtSignal(object)

    def __init__(self) -> None:
        super().__init__()
        self.link_model = LinkModel()
        self.setModel(self.link_model)
        self.setProperty("role", "dense")
        self.setShowGrid(False)
        self.setWordWrap(False)
        self.setTabKeyNavigation(False)
        self.setSelectionBehavior(QTableView.SelectionBehavior.SelectRows)
        self.setSelectionMode(QTableView.SelectionMode.SingleSelection)
        self.setSortingEnabled(True)
        self.sortByColumn(AMOUNT, Qt.SortOrder.DescendingOrder)
        self.setMinimumHeight(5 * _ROW_HEIGHT)
        self._size_sections()
        described(self, "Links", "Click a row, or press Enter, to walk to its node")
        self.clicked.connect(self._pick)

    def _size_sections(self) -> None:
        across, down = self.horizontalHeader(), self.verticalHeader()
        assert across is not None
        assert down is not None
        down.hide()
        down.setMinimumSectionSize(_ROW_HEIGHT)
        down.setDefaultSectionSize(_ROW_HEIGHT)
        across.setHighlightSections(False)
        across.setSortIndicatorShown(False)
        across.setSectionResizeMode(NODE, QHeaderView.ResizeMode.Stretch)
        across.resizeSection(SHARE, 64)
        across.resizeSection(AMOUNT, 78)

    def keyPressEvent(self, event: QKeyEvent | None) -> None:
        if event and event.key() in (Qt.Key.Key_Return, Qt.Key.Key_Enter):
            self._pick(self.currentIndex())
        else:
            super().keyPressEvent(event)

    def _pick(self, index: QModelIndex) -> None:
        if self.link_model.links and index.isValid():
            self.picked.emit(self.link_model.links[index.row()].node)


def _share(link: Link) -> str:
    return f"tie 1/{round(1 / link.share)}" if link.tied else f"{link.share:.3g}"


def _alignment(column: int) -> Qt.AlignmentFlag:
    side = Qt.AlignmentFlag.AlignLeft if column == NODE else Qt.AlignmentFlag.AlignRight
    return side | Qt.AlignmentFlag.AlignVCenter
