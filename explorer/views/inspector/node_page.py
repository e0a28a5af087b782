"""Everything about one node."""

from PyQt6.QtCore import QStringListModel
from PyQt6.QtWidgets import QComboBox, QWidget

from core.phrases import signed_small, unsigned_small
from explorer.session.selection import Selection
from explorer.session.session import Session
from explorer.state.details import NodeDetails
from explorer.state.words import NODE_HINTS, node_address, node_brief
from explorer.views.common.theme import theme
from explorer.views.common.widgets import ElidedLabel, Segments, column, described, row
from explorer.views.inspector.about_node import AboutNode
from explorer.views.inspector.links import LinksView

ABOUT, CHILDREN, PARENTS = "about", "children", "parents"


class NodePage(QWidget):
    """Where there is room, the kernel stays on show above the links; else they take turns."""

    def __init__(self, session: Session, selection: Selection) -> None:
        super().__init__()
        self._session, self._selection = session, selection
        self._details: NodeDetails | None = None
        self._wanted, self._roomy = ABOUT, False
        self.neighbours = described(QComboBox(), "Nodes at this place")
        self.neighbours.setSizeAdjustPolicy(
            QComboBox.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon
        )
        self._names = QStringListModel(self)
        self.neighbours.setModel(self._names)
        self.response, self.contribution = ElidedLabel(), ElidedLabel()
        self.parts = Segments(
            [
                (ABOUT, "Kernel", "The pattern behind this node, and where it came from"),
                (CHILDREN, "Children", "The nodes that this one reads, nearer the pixels"),
                (PARENTS, "Parents", "The nodes that read this one, nearer the score"),
            ]
        )
        self.about, self.links = AboutNode(session, selection), LinksView(selection)
        facts = row(self.response, self.contribution)
        facts.setStretch(0, 4)
        facts.setStretch(1, 5)
        self._column = column(
            self.neighbours, facts, self.parts, self.about, self.links, spacing=5, grow=self.links
        )
        self.setLayout(self._column)
        self.neighbours.activated.connect(self._pick_neighbour)
        self.parts.chosen.connect(self._turn_to)
        session.palette_changed.connect(self._show_part)

    def set_roomy(self, roomy: bool) -> None:
        if roomy != self._roomy:
            self._roomy = roomy
            self._column.removeWidget(self.parts)
            self._column.insertWidget(self._column.indexOf(self.about) + roomy, self.parts)
            self.parts.buttons[ABOUT].setHidden(roomy)
            self._show_part()

    def show_details(self, details: NodeDetails) -> None:
        self._details = details
        self._list_neighbours(details)
        self.response.setText(f"Response {unsigned_small(details.value)}")
        self.contribution.colour = theme.colours.of_sign(details.contribution)
        self.contribution.setText(f"Contribution {signed_small(details.contribution)}")
        self.about.show_details(details)
        self._show_part()

    def _turn_to(self, part: str) -> None:
        self._wanted = part
        self._show_part()

    def _show_part(self) -> None:
        if (details := self._details) is None:
            return
        for name, links in ((CHILDREN, details.children), (PARENTS, details.parents)):
            self.parts.buttons[name].setText(f"{name.title()} {len(links):,}")
            self.parts.buttons[name].setVisible(bool(links))
        offered = [name for name, each in self.parts.buttons.items() if not each.isHidden()]
        part = self._wanted if self._wanted in offered else offered[0]
        self.parts.set_current(part)
        self.about.setVisible(self._roomy or part == ABOUT)
        self.links.setVisible(part != ABOUT)
        if part == CHILDREN:
            self.links.show_children(details)
        elif part == PARENTS:
            self.links.show_parents(details, self._session.palette)

    def _list_neighbours(self, details: NodeDetails) -> None:
        node, found = details.target, details.neighbours
        self._names.setStringList(
            f"{rank}/{len(found)} {node_brief(each)}: {signed_small(amount)}"
            if len(found) > 1
            else node_brief(each)
            for rank, (each, amount) in enumerate(found, start=1)
        )
        self.neighbours.setCurrentIndex([each for each, _ in found].index(node))
        address = node_address(node, details.shown.why.activations.config)
        tip = f"{NODE_HINTS[node.layer]}\n{address}\nThe list holds the nodes that contribute here."
        described(self.neighbours, "Nodes at this place", tip)

    def _pick_neighbour(self, position: int) -> None:
        if self._details:
            self._selection.select(self._details.neighbours[position][0])
