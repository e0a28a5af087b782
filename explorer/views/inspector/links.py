"""A node's partial contributions, to its parents or from its children."""

from functools import partial

from PyQt6.QtWidgets import QWidget

from core.nodes import Links
from core.phrases import signed_small
from explorer.session.selection import Selection
from explorer.state.details import NodeDetails
from explorer.state.words import node_address
from explorer.views.common.widgets import ElidedLabel, column
from explorer.views.inspector.link_map import LinkMap
from explorer.views.inspector.link_table import LinkTable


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
        links = details.children
        key = self.link_map.show_shares(links, of_maximum=details.target.layer in ("c1", "c2"))
        if links.tied.any():
            key = f"Bright: {links.tied.sum():,} children tie for the maximum."
        self._show(
            details, links, key, f"Shares total {links.shares.sum():.3f}, amounts {_total(links)}."
        )

    def show_parents(self, details: NodeDetails, palette: str) -> None:
        key = self.link_map.show_amounts(details.parents, palette)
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
        config = details.shown.why.activations.config
        self.table.link_model.address = partial(node_address, config=config)
        self.table.link_model.set_links(links)
        self.table.scrollToTop()


def _total(links: Links) -> str:
    return signed_small(float(links.amounts.sum()))
