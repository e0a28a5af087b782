"""A node's partial contributions as a list with bars. A click walks to the linked node."""

from typing import Any

import numpy as np
from PyQt6.QtCore import QAbstractTableModel, QEvent, QModelIndex, QRectF, QSize, Qt
from PyQt6.QtGui import QColor, QFocusEvent, QKeyEvent, QPainter
from PyQt6.QtWidgets import (
    QHeaderView,
    QSizePolicy,
    QStyledItemDelegate,
    QStyleOptionViewItem,
    QTableView,
)

from core.base.text import signed_small
from core.model.nodes import Links, Node
from explorer.panels.inspector.words import (
    capitalised,
    links_heading,
    node_address,
    node_name,
    place_words,
    share_words,
)
from explorer.session.selection import Selection
from explorer.state.details import NodeDetails
from explorer.widgets.controls import described, plain_tip
from explorer.widgets.theme import theme

NODE, SHARE, AMOUNT = range(3)
_TIPS = (
    "The nodes at the other end, and where they lie. Point at one to see it on the picture.",
    "The partial contribution: a child's part in its parent. A node's children total 100%.",
    "The share times the parent's contribution. Sorts by size.",
)
_ROW_HEIGHT, _HEADER_HEIGHT, _FEWEST_ROWS, _PADDING = 20, 22, 3, 5
_Role, _Align = Qt.ItemDataRole, Qt.AlignmentFlag
_RISING, _FALLING = Qt.SortOrder.AscendingOrder, Qt.SortOrder.DescendingOrder


class LinkModel(QAbstractTableModel):
    """The children that have a share, or the parents that hand something down."""

    def __init__(self, of_parents: bool) -> None:
        super().__init__()
        self.of_parents = of_parents
        self.links: Links | None = None
        self._details: NodeDetails | None = None
        self._order = (AMOUNT, _FALLING)
        self._lengths = np.zeros(0)

    def show_details(self, details: NodeDetails) -> None:
        self._details = details
        self.sort(*self._order)

    def node(self, row: int) -> Node:
        assert self.links is not None
        return self.links[row].node

    def bar_length(self, row: int) -> float:
        """From 0 to 1. Bars start at zero, so that nearly equal ones look nearly equal."""
        return float(self._lengths[row])

    def place(self, row: int) -> str:
        assert self._details
        return place_words(self.node(row), self._details.target, self._details.network)

    def sort(self, column: int, order: Qt.SortOrder = _RISING) -> None:
        self._order = (column, order)
        if self._details:
            links = self._details.counting(self.of_parents)
            keys = (links.indices.T[::-1], links.shares[None], np.abs(links.amounts)[None])[column]
            self.beginResetModel()
            self.links = links = links.select(np.lexsort(keys if order == _RISING else -keys))
            sizes = np.abs(links.amounts) if self.of_parents else links.shares
            self._lengths = sizes / sizes.max(initial=0)
            self.endResetModel()

    def rowCount(self, parent: QModelIndex | None = None) -> int:
        return len(self.links) if self.links else 0

    def columnCount(self, parent: QModelIndex | None = None) -> int:
        return len(_TIPS)

    def headerData(
        self, section: int, orientation: Qt.Orientation, role: int = _Role.DisplayRole
    ) -> Any:
        if orientation != Qt.Orientation.Horizontal or not (self.links and self._details):
            return None
        heading = links_heading(self.links, self.of_parents, self._details.network)
        text = (heading, "Share", "Amount")
        sorting = section == self._order[0] and len(self.links) > 1
        arrow = (" ▴" if self._order[1] == _RISING else " ▾") * sorting
        roles: dict[int, Any] = {
            _Role.DisplayRole: text[section] + arrow,
            _Role.ToolTipRole: plain_tip(f"{text[section]}\n{_TIPS[section]}"),
            _Role.TextAlignmentRole: _alignment(section),
        }
        return roles.get(role)

    def data(self, index: QModelIndex, role: int = _Role.DisplayRole) -> Any:
        if not (self.links and self._details):
            return None
        if role == _Role.ToolTipRole:
            node, network = self.node(index.row()), self._details.network
            name, address = node_name(node, network), node_address(node, network)
            return plain_tip(address if name in address else f"{capitalised(name)}\n{address}")
        if role != _Role.DisplayRole:
            return None
        link = self.links[index.row()]
        name = node_name(link.node, self._details.network, brief=True)
        cells = (capitalised(name), share_words(link.share), signed_small(link.amount))
        return cells[index.column()]


class LinkPainter(QStyledItemDelegate):
    """Paints a row's words over its bar."""

    def paint(
        self, painter: QPainter | None, option: QStyleOptionViewItem, index: QModelIndex
    ) -> None:
        table, row, column = option.widget, index.row(), index.column()
        assert painter is not None
        assert isinstance(table, LinkTable)
        model, colours, cell = table.link_model, theme.colours, QRectF(option.rect)
        assert model.links is not None
        side = QColor(colours.of_sign(float(model.links.amounts[row])))
        painter.save()
        if row == table.pointed_row:
            painter.fillRect(cell, QColor(colours.selected))
        if column == NODE:
            bar = cell.adjusted(0, 1, 0, -1)
            bar.setWidth(max(cell.width() * model.bar_length(row), 1))
            painter.fillRect(bar, QColor(side.red(), side.green(), side.blue(), 48))
        room = cell.adjusted(_PADDING * (column == NODE), 0, -_PADDING, 0)
        metrics = option.fontMetrics
        text = metrics.elidedText(index.data(), Qt.TextElideMode.ElideRight, int(room.width()) + 1)
        painter.setFont(option.font)
        painter.setPen(side if column == AMOUNT else QColor(colours.text))
        painter.drawText(room, _alignment(column), text)
        if (
            column == NODE
            and metrics.horizontalAdvance(f"{text} {model.place(row)}") <= room.width()
        ):
            painter.setPen(QColor(colours.muted))
            painter.drawText(room, _alignment(AMOUNT), model.place(row))
        painter.restore()


class LinkTable(QTableView):
    """As tall as its rows, if there is room. The row under the pointer is marked on the picture."""

    def __init__(self, selection: Selection, of_parents: bool) -> None:
        super().__init__()
        self._selection = selection
        self.link_model, self.pointed_row = LinkModel(of_parents), -1
        self.setModel(self.link_model)
        self.setItemDelegate(LinkPainter(self))
        self.setProperty("role", "dense")
        self.setShowGrid(False)
        self.setMouseTracking(True)
        self.setTabKeyNavigation(False)
        self.setSelectionMode(QTableView.SelectionMode.NoSelection)
        self.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Expanding)
        self.setSortingEnabled(True)
        self.sortByColumn(AMOUNT, _FALLING)
        self._size_sections()
        name = "Parents" if of_parents else "Children"
        described(self, name, "Click a row, or press Enter, to walk to its node")
        self.clicked.connect(self._walk)
        self.entered.connect(lambda index: self._point_at(index.row()))

    def show_details(self, details: NodeDetails) -> None:
        self.pointed_row = -1
        self.link_model.show_details(details)
        rows = self.link_model.rowCount()
        self.setVisible(rows > 0)
        self.setMinimumHeight(_HEADER_HEIGHT + min(rows, _FEWEST_ROWS) * _ROW_HEIGHT)
        self.setMaximumHeight(_HEADER_HEIGHT + min(rows, 100) * _ROW_HEIGHT)
        self.scrollToTop()

    def sizeHint(self) -> QSize:
        return self.minimumSize()

    def keyPressEvent(self, event: QKeyEvent | None) -> None:
        if event and event.key() in (Qt.Key.Key_Return, Qt.Key.Key_Enter):
            self._walk(self.currentIndex())
        else:
            super().keyPressEvent(event)
            self._point_at(self.currentIndex().row())

    def focusInEvent(self, event: QFocusEvent | None) -> None:
        super().focusInEvent(event)
        self._point_at(self.currentIndex().row())

    def focusOutEvent(self, event: QFocusEvent | None) -> None:
        super().focusOutEvent(event)
        self._point_at(-1)

    def viewportEvent(self, event: QEvent | None) -> bool:
        if event and event.type() == QEvent.Type.Leave:
            self._point_at(-1)
        return super().viewportEvent(event)

    def _size_sections(self) -> None:
        across, down = self.horizontalHeader(), self.verticalHeader()
        assert across is not None
        assert down is not None
        down.hide()
        down.setMinimumSectionSize(_ROW_HEIGHT)
        down.setDefaultSectionSize(_ROW_HEIGHT)
        across.setFixedHeight(_HEADER_HEIGHT)
        across.setHighlightSections(False)
        across.setSortIndicatorShown(False)
        across.setTextElideMode(Qt.TextElideMode.ElideRight)
        across.setSectionResizeMode(NODE, QHeaderView.ResizeMode.Stretch)
        across.resizeSection(SHARE, 60)
        across.resizeSection(AMOUNT, 74)

    def _point_at(self, row: int) -> None:
        if row != self.pointed_row and (viewport := self.viewport()):
            self.pointed_row = row
            self._selection.point_at(self.link_model.node(row) if row >= 0 else None)
            viewport.update()

    def _walk(self, index: QModelIndex) -> None:
        if index.isValid():
            self._selection.walk_to(self.link_model.node(index.row()))


def _alignment(column: int) -> Qt.AlignmentFlag:
    return (_Align.AlignLeft if column == NODE else _Align.AlignRight) | _Align.AlignVCenter
