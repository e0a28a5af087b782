"""One node: what it saw, what it adds, and the way down to its parts."""

from PyQt6.QtCore import QStringListModel
from PyQt6.QtWidgets import QWidget

from core.base.text import capitalised, percent, signed_small, unsigned_small
from core.model.network import PIXELS
from explorer.panels.families.table import panels_of
from explorer.panels.inspector.kernel_sources import KernelSources
from explorer.panels.inspector.links import LinkTable
from explorer.panels.inspector.patterns import SIDE, StrongestPatterns
from explorer.panels.inspector.words import (
    amount_words,
    children_words,
    node_address,
    node_name,
    parents_words,
)
from explorer.session.selection import Selection
from explorer.session.session import Session
from explorer.state.details import NodeDetails, feature_of
from explorer.state.requests import ShowKernel
from explorer.state.view import IMAGE
from explorer.state.words import short_pair
from explorer.widgets.controls import ElidedLabel, Note, button, column, described, row
from explorer.widgets.fields import combo_box
from explorer.widgets.theme import theme
from explorer.widgets.tile_grid import Tile, TileGrid


class NodePage(QWidget):
    _details: NodeDetails

    def __init__(self, selection: Selection, session: Session) -> None:
        super().__init__()
        self._selection, self._session = selection, session
        self._names = QStringListModel(self)
        self.neighbours = combo_box("Nodes at this place", "", self._pick_neighbour, 0)
        self.neighbours.setModel(self._names)
        self.sources = sources = KernelSources(session)
        self.pictures = TileGrid("What it saw", SIDE, rows=1)
        self.contribution, self.facts = ElidedLabel(role="title"), Note("muted")
        tip = "Map this part of the score alone, one layer further down"
        self.step_button = button("Step Down", tip, selection.step_down)
        self.child_table = LinkTable(selection, of_parents=False)
        self.parent_table = LinkTable(selection, of_parents=True)
        self.child_words, self.parent_words = Note("hint"), Note("hint")
        self.behind = StrongestPatterns(selection, session.atlas)
        self.kernel_button = button("Show in Kernels", "See it among all the others", self._leave)
        summary = (self.neighbours, self.pictures, self.contribution, self.facts, sources)
        links = (self.child_table, self.child_words, self.parent_table, self.parent_words)
        buttons = row(self.step_button, self.kernel_button)
        layout = column(*summary, self.behind, buttons, *links, spacing=5)
        for table in (self.child_table, self.parent_table):
            layout.setStretchFactor(table, 1)
        layout.addStretch(0)
        self.setLayout(layout)

    def show_details(self, details: NodeDetails, room: int) -> None:
        """`room` is the width that its pictures may fill."""
        self._details, inspection = details, self._selection.inspection
        why, amount, exact = details.explained.why, details.contribution, inspection.look.details
        feature = feature_of(why.network, details.target)
        side = f"for {short_pair(why)[amount < 0]}" if amount else "for neither class"
        words = f"{amount_words(amount, exact)} {side}"
        self.contribution.set_coloured(words, theme.colours.of_sign(amount))
        self.facts.setText(_arithmetic(details) if exact else _part_of_the_evidence(details))
        self._list_neighbours(details, exact)
        self._show_pictures(details, exact, room)
        self.behind.show_amounts(why, details.by_feature, room)
        self.sources.crop_tiles.fit_across(room, 4)
        self.sources.show_kernel(feature, details.explained.request.model_selection, exact)
        in_use = why.network is self._session.models.current.model.network
        self.kernel_button.setVisible(exact and feature is not None and in_use)
        following = self._selection.next_layer_down()
        self.step_button.setVisible(details.target.layer != PIXELS)
        self.step_button.setText(
            f"Step Down to {following.title}" if following else "Back to the Whole Map"
        )
        # The first answer to a click is in pictures. Its parts are for those who have stepped in.
        stepped_in = feature is None or inspection.view.layer not in (IMAGE, PIXELS)
        self._show_links(details, exact or stepped_in or self._selection.alone, exact)

    def _show_links(self, details: NodeDetails, children: bool, exact: bool) -> None:
        self.child_table.show_details(details if children else None)
        self.parent_table.show_details(details if exact else None)
        pools, found = details.layer.takes_maximum, details.children
        self.child_words.setText(children_words(found, pools) if found and exact else "")
        placed = exact and len(details.target.index) > 1
        self.parent_words.setText(parents_words(details.parents) if placed else "")

    def _show_pictures(self, details: NodeDetails, exact: bool, room: int) -> None:
        """A maximum has no pattern of its own, so it shows that of the child that won."""
        why, pools = details.explained.why, details.layer.takes_maximum and details.children
        winner = details.children[0].node if pools else details.target
        plain, mapped = details.closeups(self._session.palette.name, room)
        tiles = [
            Tile(plain, "Here", "The part of the picture that its evidence lies on"),
            Tile(mapped, "What counted", "Its own map, alone and on a colour scale of its own"),
        ]
        if exact and (pattern := panels_of(why.network).pattern(why.network, winner)):
            tiles.append(Tile(pattern[0], "Looked for", pattern[1]))
        self.pictures.fit_across(room, 3 if exact else 2)
        self.pictures.show_tiles(tiles)

    def _list_neighbours(self, details: NodeDetails, exact: bool) -> None:
        node, found, network = details.target, details.neighbours, details.network
        self._names.setStringList(
            f"{capitalised(node_name(each, network))}: {signed_small(amount)}"
            for each, amount in found
        )
        self.neighbours.setCurrentIndex([each for each, _ in found].index(node))
        self.neighbours.setVisible(exact and node.layer != PIXELS)
        lines = (details.layer.node_hint, node_address(node, network))
        tip = "\n".join([*lines, "The list holds the nodes that contribute here."])
        described(self.neighbours, "Nodes at this place", tip)

    def _pick_neighbour(self) -> None:
        self._selection.select(self._details.neighbours[self.neighbours.currentIndex()][0])

    def _leave(self) -> None:
        self._session.go(ShowKernel(self._details.target.index[0]))


def _part_of_the_evidence(details: NodeDetails) -> str:
    why, amount = details.explained.why, details.contribution
    whole = why.evidence[amount < 0]
    if not 0 < abs(amount) <= abs(whole):  # Beneath the features, large parts may cancel.
        return ""
    return (
        f"That is {percent(amount / whole)} of all the evidence for {short_pair(why)[amount < 0]}."
    )


def _arithmetic(details: NodeDetails) -> str:
    node, why, response = details.target, details.explained.why, unsigned_small(details.value)
    if len(node.index) > 1:
        return f"Response {response}"
    weight = signed_small(float(why.task.difference(why.classes)[0][node.index[0]]))
    placed = float(why.run.placed(why.rule)[node.index[0]])
    if placed == why.run.features[node.index[0]]:
        return f"Response {response} times weight {weight}"
    return f"Weight {weight} times {unsigned_small(placed)}, its lead over the best match elsewhere"
