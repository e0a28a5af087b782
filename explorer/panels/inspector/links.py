"""A node's partial contributions as a list with bars. A click walks to the linked node."""

import numpy as np
from PyQt6.QtCore import QEvent, QRectF, QSize, Qt
from PyQt6.QtGui import QColor, QPainter
from PyQt6.QtWidgets import (
    QListView,
    QSizePolicy,
    QStyle,
    QWidget,
)

from core.base.text import signed_small
from core.model.nodes import Links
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
from explorer.widgets.controls import ElidedLabel, column
from explorer.widgets.painted_list import PaintedList
from explorer.widgets.painting import RIGHT, write
from explorer.widgets.theme import theme

_ROW_HEIGHT, _FEWEST_ROWS, _SHARE_WIDTH, _AMOUNT_WIDTH = 21, 3, 64, 74
_TIP = "A share is a part's partial contribution: its part in the whole. Click a row to go there."


class LinkTable(QWidget):
    """The children that have a share, or the parents that hand something down, largest first."""

    def __init__(self, selection: Selection, of_parents: bool) -> None:
        super().__init__()
        self._of_parents = of_parents
        self.heading = ElidedLabel(role="heading")
        self.rows = LinkRows(selection, "Parents" if of_parents else "Children")
        self.setLayout(column(self.heading, self.rows, spacing=2, grow=self.rows))

    def show_details(self, details: NodeDetails | None) -> None:
        links = details.counting(self._of_parents) if details else None
        self.setVisible(bool(links))
        if details and links:
            self.heading.setText(links_heading(links, self._of_parents, details.network))
            self.rows.show_links(details, links, self._of_parents)


class LinkRows(PaintedList):
    """The row under the pointer is marked on the picture."""

    def __init__(self, selection: Selection, name: str) -> None:
        super().__init__(name, _TIP)
        self._selection = selection
        self.details: NodeDetails
        self.links: Links | None = None
        self.lengths = np.zeros(0)
        """Of the bars, from 0 to 1. They start at zero, so nearly equal ones look it."""
        self.setSelectionMode(QListView.SelectionMode.NoSelection)
        self.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        self.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Expanding)
        self.chosen.connect(self._walk)
        self.moved.connect(self._point_at)
        self.entered.connect(lambda index: self._point_at(index.row()))

    def show_links(self, details: NodeDetails, links: Links, by_amount: bool) -> None:
        self.set_count(0)
        sizes = np.abs(links.amounts if by_amount else links.shares)
        self.details, self.links, self.lengths = details, links, sizes / sizes.max()
        self.set_count(len(links))
        self.setMinimumHeight(min(len(links), _FEWEST_ROWS) * theme.px(_ROW_HEIGHT))

    def sizeHint(self) -> QSize:
        return self.minimumSize()

    def cells(self, row: int) -> list[str]:
        """Its name, place and share; among the details, its amount too."""
        assert self.links
        link, network = self.links[row], self.details.network
        name = capitalised(node_name(link.node, network, brief=True))
        place = place_words(link.node, self.details.target, network)
        exact = [signed_small(link.amount)] * self._selection.inspection.look.details
        return [name, place, share_words(link.share), *exact]

    def paint_row(self, painter: QPainter, area: QRectF, row: int, state: QStyle.StateFlag) -> None:
        assert self.links
        colours, link = theme.colours, self.links[row]
        (name, place, *numbers), side = self.cells(row), QColor(colours.of_sign(link.amount))
        if link.node == self._selection.pointed:
            painter.fillRect(area, QColor(colours.selected))
        for words, width in reversed(
            list(zip(numbers, (_SHARE_WIDTH, _AMOUNT_WIDTH), strict=False))
        ):
            write(painter, area.adjusted(0, 0, -4, 0), words, colours.text, RIGHT)
            area.adjust(0, 0, -theme.px(width), 0)
        side.setAlpha(48)
        painter.fillRect(area.adjusted(0, 1, -area.width() * (1 - self.lengths[row]), -1), side)
        area.adjust(5, 0, -5, 0)
        write(painter, area, name, colours.text)
        if painter.fontMetrics().horizontalAdvance(f"{name} {place}") <= area.width():
            write(painter, area, place, colours.muted, RIGHT)

    def row_size(self) -> QSize:
        return QSize(0, theme.px(_ROW_HEIGHT))

    def words(self, row: int) -> str:
        assert self.links
        address = node_address(self.links[row].node, self.details.network)
        return f"{', '.join(filter(None, self.cells(row)))}\n{capitalised(address)}"

    def event(self, event: QEvent | None) -> bool:
        if event and event.type() in (QEvent.Type.Leave, QEvent.Type.FocusOut):
            self._point_at(-1)
        return super().event(event)

    def _point_at(self, row: int) -> None:
        self._selection.point_at(self.links[row].node if self.links and row >= 0 else None)
        self.refresh()

    def _walk(self, row: int) -> None:
        assert self.links
        self._selection.walk_to(self.links[row].node)
