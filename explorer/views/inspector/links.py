"""A node's partial contributions, to and from its children and parents."""

from PyQt6.QtWidgets import QWidget

from core.nodes import Links
from core.phrases import signed_small
from explorer.session.selection import Selection
from explorer.session.session import Session
from explorer.state.details import NodeDetails
from explorer.views.common.widgets import ElidedLabel, Segments, column, label
from explorer.views.inspector.link_map import LinkMap
from explorer.views.inspector.link_table import LinkTable

CHILDREN, PARENTS = "children", "parents"


class LinksView(QWidget):
    def __init__(self, session: Session, selection: Selection) -> None:
        super().__init__()
        self._session = session
        self._details: NodeDetails | None = None
        self._wanted = CHILDREN
        self.direction = Segments(
            [
                (
                    CHILDREN,
                    "Children",
                    "The nodes that this one reads, one layer nearer the pixels",
                ),
                (PARENTS, "Parents", "The nodes that read this one, one layer nearer the score"),
            ]
        )
        self.total = label(role="hint", wrap=True)
        self.link_map, self.key, self.table = LinkMap(), ElidedLabel(role="hint"), LinkTable()
        parts = (self.direction, self.total, self.link_map, self.key, self.table)
        self.setLayout(column(*parts, spacing=3, grow=self.table))
        self.direction.chosen.connect(self._turn)
        self.link_map.picked.connect(selection.walk_to)
        self.table.picked.connect(selection.walk_to)
        session.palette_changed.connect(self._refresh)

    def show_details(self, details: NodeDetails) -> None:
        self._details = details
        self._refresh()

    def _turn(self, direction: str) -> None:
        self._wanted = direction
        self._refresh()

    def _refresh(self) -> None:
        if (details := self._details) is None:
            return
        sides = {CHILDREN: details.children, PARENTS: details.parents}
        for name, links in sides.items():
            self.direction.buttons[name].setText(f"{name.title()} ({len(links):,})")
            self.direction.buttons[name].setEnabled(bool(links))
        side = self._wanted if sides[self._wanted] else next(n for n in sides if sides[n])
        links = sides[side]
        self.direction.set_current(side)
        self.total.setText(_children_total(links) if side == CHILDREN else _parents_total(links))
        if side == CHILDREN:
            self.key.setText(self.link_map.show_shares(links, details.target.layer in ("c1", "c2")))
        else:
            self.key.setText(self.link_map.show_amounts(links, self._session.palette))
        for part in (self.link_map, self.key):
            part.setVisible(len(links) > 1)
        self.table.link_model.set_links(links)
        self.table.scrollToTop()


def _children_total(links: Links) -> str:
    ties = f" {links.tied.sum():,} tie for the maximum." if links.tied.any() else ""
    amounts = signed_small(float(links.amounts.sum()))
    return f"Shares total {links.shares.sum():.3f}, amounts {amounts}.{ties}"


def _parents_total(links: Links) -> str:
    return f"Amounts total {signed_small(float(links.amounts.sum()))}, this node's contribution."
