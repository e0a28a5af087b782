"""A node's partial contributions, as small maps and a table. A click walks to the linked node."""

from typing import Any

import numpy as np
from PyQt6.QtCore import QAbstractTableModel, QModelIndex, QPointF, QRectF, Qt, pyqtSignal
from PyQt6.QtGui import QColor, QFont, QKeyEvent, QMouseEvent, QPainter, QPaintEvent
from PyQt6.QtWidgets import QHeaderView, QTableView, QWidget

from core.base.text import signed_small, unsigned_small
from core.imaging.colours import RESPONSE_PALETTE, ColourScale, contribution_scale
from core.model.maps import LinkMaps, link_maps
from core.model.network import LayerInfo, Network
from core.model.nodes import Link, Links
from explorer.session.selection import Selection
from explorer.state.details import NodeDetails
from explorer.state.words import node_address, node_brief
from explorer.widgets.controls import ElidedLabel, column, described, plain_tip
from explorer.widgets.images import to_qimage
from explorer.widgets.theme import theme

_LARGEST_PANEL, _GAP, _TITLE = 56, 3, 13

NODE, SHARE, AMOUNT = range(3)
_HEADINGS = (
    ("Node", "The node at the other end: its scale, orientation, phase, row and column"),
    ("Share", "The child's part in its parent. A node's children total 1."),
    ("Amount", "The share times the parent's contribution. Sorts by size."),
)
_ROW_HEIGHT = 20
_Role = Qt.ItemDataRole


class LinkMap(QWidget):
    picked = pyqtSignal(object)

    def __init__(self) -> None:
        super().__init__()
        self.maps: LinkMaps | None = None
        self._links: Links | None = None
        self._scale = contribution_scale(1.0)
        self.setFixedHeight(_LARGEST_PANEL + _TITLE)
        self.setCursor(Qt.CursorShape.PointingHandCursor)
        described(self, "Map of the links", "Where the links lead. Click a cell to walk there.")

    def show_shares(self, links: Links, layer: LayerInfo, of_maximum: bool) -> str:
        """Returns the key. An S node's shares differ so little that the colours span only them."""
        values = links.shares
        low, high = float(values.min()), float(values.max())
        scale = ColourScale(
            RESPONSE_PALETTE, 0.0 if of_maximum else low, max(high, low + 1e-4 / len(links))
        )
        self._show(links, link_maps(links, values, layer), scale)
        if of_maximum:
            return "Bright: held the maximum. Dark: no share."
        return f"Shares: {unsigned_small(low)} (dark) to {unsigned_small(high)} (bright)."

    def show_amounts(self, links: Links, layer: LayerInfo, palette: str) -> str:
        maps = link_maps(links, links.amounts, layer)
        limit = float(np.abs(maps.values).max())
        self._show(links, maps, contribution_scale(limit or 1.0, palette))
        if not limit:
            return "No parent hands anything down."
        return f"Amounts by place, coloured up to ±{unsigned_small(limit)}."

    def _show(self, links: Links, maps: LinkMaps, scale: ColourScale) -> None:
        self._links, self.maps, self._scale = links, maps, scale
        self.update()

    def panel_rects(self) -> list[QRectF]:
        if self.maps is None:
            return []
        count, rows, columns = self.maps.values.shape
        side = min((self.width() + _GAP) / count - _GAP, _LARGEST_PANEL)
        cell = side / max(rows, columns)
        top = (_LARGEST_PANEL - side) / 2
        return [QRectF(n * (side + _GAP), top, columns * cell, rows * cell) for n in range(count)]

    def paintEvent(self, event: QPaintEvent | None) -> None:
        if self.maps is None:
            return
        font = QFont(self.font())
        font.setPixelSize(10)
        with QPainter(self) as painter:
            painter.setFont(font)
            panels = zip(self.panel_rects(), self.maps.values, self.maps.titles, strict=True)
            for area, values, title in panels:
                painter.drawImage(area, to_qimage(self._scale.colours(values)))
                painter.setPen(QColor(theme.colours.border))
                painter.drawRect(area)
                painter.setPen(QColor(theme.colours.muted))
                if len(self.maps.titles) > 1:
                    baseline = area.bottomLeft() + QPointF(0, _TITLE - 2)
                    painter.drawText(baseline, title.replace("orientation", "ori"))

    def mousePressEvent(self, event: QMouseEvent | None) -> None:
        if not (event and self.maps and self._links):
            return
        for area, rows in zip(self.panel_rects(), self.maps.rows, strict=True):
            offset = event.position() - area.topLeft()
            if 0 <= offset.x() < area.width() and 0 <= offset.y() < area.height():
                cell = area.width() / rows.shape[1]
                self.picked.emit(
                    self._links[rows[int(offset.y() / cell), int(offset.x() / cell)]].node
                )
                return


class LinkModel(QAbstractTableModel):
    def __init__(self) -> None:
        super().__init__()
        self.links: Links | None = None
        self.network: Network | None = None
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
        if self.links and self.network and role == _Role.ToolTipRole:
            return plain_tip(node_address(self.links[index.row()].node, self.network))
        if self.links and self.network and role == _Role.DisplayRole:
            link = self.links[index.row()]
            return (node_brief(link.node, self.network), _share(link), signed_small(link.amount))[
                index.column()
            ]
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


class LinksView(QWidget):
    def __init__(self, selection: Selection) -> None:
        super().__init__()
        self.total, self.key = ElidedLabel(role="hint"), ElidedLabel(role="hint")
        self.link_map, self.table = LinkMap(), LinkTable()
        parts = (self.link_map, self.key, self.table, self.total)
        self.setLayout(column(*parts, spacing=2, grow=self.table))
        self.link_map.picked.connect(selection.walk_to)
        self.table.picked.connect(selection.walk_to)

    def show_children(self, details: NodeDetails) -> None:
        links, layer = details.children, details.explained.why.network.layer
        key = self.link_map.show_shares(
            links, layer(links.layer), layer(details.target.layer).takes_maximum
        )
        if links.tied.any():
            key = f"Bright: {links.tied.sum():,} children tie for the maximum."
        self._show(
            details, links, key, f"Shares total {links.shares.sum():.3f}, amounts {_total(links)}."
        )

    def show_parents(self, details: NodeDetails, palette: str) -> None:
        layer = details.explained.why.network.layer(details.parents.layer)
        key = self.link_map.show_amounts(details.parents, layer, palette)
        self._show(
            details,
            details.parents,
            key,
            f"Amounts total {_total(details.parents)}: the contribution.",
        )

    def _show(self, details: NodeDetails, links: Links, key: str, total: str) -> None:
        self.key.setText(key)
        self.total.setText(total)
        for part in (self.link_map, self.key):
            part.setVisible(len(links) > 1)
        self.table.link_model.network = details.explained.why.network
        self.table.link_model.set_links(links)
        self.table.scrollToTop()


def _total(links: Links) -> str:
    return signed_small(float(links.amounts.sum()))
