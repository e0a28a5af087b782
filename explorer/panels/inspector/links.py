"""A node's partial contributions as a list with bars. A click walks to the linked node."""

import numpy as np
from PyQt6.QtCore import QEvent, QObject
from PyQt6.QtWidgets import QSizePolicy, QWidget

from core.base.text import capitalised, signed_small
from core.model.nodes import Links
from explorer.panels.inspector import words
from explorer.session.selection import Selection
from explorer.state.details import NodeDetails
from explorer.widgets.bar_list import Bar, BarList
from explorer.widgets.controls import ElidedLabel, column
from explorer.widgets.theme import theme

_FEWEST_ROWS = 3
_TIP = "A share is a part's partial contribution: its part in the whole. Click a row to go there."


class LinkTable(QWidget):
    """The children that have a share, or the parents that hand something down, largest first.

    The row under the pointer is marked on the picture.
    """

    _details: NodeDetails
    _links: Links

    def __init__(self, selection: Selection, of_parents: bool) -> None:
        super().__init__()
        self._selection, self._of_parents = selection, of_parents
        self.heading = ElidedLabel(role="heading")
        self.rows = BarList("Parents" if of_parents else "Children", _TIP, self._bar, [60, 76])
        self.rows.only_offer()
        self.rows.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Ignored)
        self.rows.installEventFilter(self)
        self.rows.chosen.connect(lambda row: selection.walk_to(self._links[row].node))
        self.rows.moved.connect(self._point_at)
        self.rows.entered.connect(lambda index: self._point_at(index.row()))
        self.setLayout(column(self.heading, self.rows, spacing=2, grow=self.rows))

    def show_details(self, details: NodeDetails | None) -> None:
        self.rows.set_count(0)
        links = details.counting(self._of_parents) if details else None
        self.setVisible(bool(links))
        if details and links:
            self._details, self._links = details, links
            self.heading.setText(words.links_heading(links, self._of_parents, details.network))
            self.rows.set_count(len(links))
            self.rows.setMinimumHeight(
                min(len(links), _FEWEST_ROWS) * self.rows.row_size().height()
            )

    def eventFilter(self, watched: QObject | None, event: QEvent | None) -> bool:
        if event and event.type() in (QEvent.Type.Leave, QEvent.Type.FocusOut):
            self._selection.point_at(None)
        return False

    def _point_at(self, row: int) -> None:
        self._selection.point_at(self._links[row].node)

    def _bar(self, row: int) -> Bar:
        """Bars start at zero, so that nearly equal ones look it."""
        link, network = self._links[row], self._details.network
        sizes = np.abs(self._links.amounts if self._of_parents else self._links.shares)
        exact = [signed_small(link.amount)] * self._selection.inspection.look.details
        return Bar(
            capitalised(words.node_name(link.node, network, brief=True)),
            [words.share_words(link.share), *exact],
            sizes[row] / sizes.max(),
            theme.colours.of_sign(link.amount),
            capitalised(words.node_address(link.node, network)),
            words.place_words(link.node, self._details.target, network),
        )
