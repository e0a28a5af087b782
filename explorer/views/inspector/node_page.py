"""Everything about one node."""

from PyQt6.QtCore import QStringListModel
from PyQt6.QtWidgets import QComboBox, QWidget

from core.phrases import signed_small
from explorer.session.selection import Selection
from explorer.session.session import Session
from explorer.state.details import NodeDetails
from explorer.state.requests import ShowKernel
from explorer.state.words import NODE_HINTS, node_address, node_brief
from explorer.views.common.kernel_sources import KernelSources
from explorer.views.common.theme import theme
from explorer.views.common.widgets import ElidedLabel, button, column, described, row
from explorer.views.inspector.kernel_strip import KernelStrip
from explorer.views.inspector.links import LinksView
from explorer.views.inspector.seen import Seen


class NodePage(QWidget):
    def __init__(self, session: Session, selection: Selection) -> None:
        super().__init__()
        self._session, self._selection = session, selection
        self._details: NodeDetails | None = None
        self.neighbours = described(QComboBox(), "Nodes at this place")
        self.neighbours.setSizeAdjustPolicy(
            QComboBox.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon
        )
        self._names = QStringListModel(self)
        self.neighbours.setModel(self._names)
        self.neighbours.activated.connect(self._pick_neighbour)
        self.response, self.contribution = ElidedLabel(), ElidedLabel()
        self.seen, self.behind = Seen(), KernelStrip(selection)
        self.sources, self.links = KernelSources(session), LinksView(session, selection)
        self.kernel_button = button(
            "Show in Kernels", "See this kernel among all the others", self._show_kernel
        )
        facts = row(self.response, self.contribution)
        facts.setStretch(0, 4)
        facts.setStretch(1, 5)
        parts = (self.neighbours, facts, self.seen, self.behind, self.sources, self.links)
        self.setLayout(column(*parts, self.kernel_button, grow=self.links))

    def show_details(self, details: NodeDetails) -> None:
        self._details = details
        node, network = details.target, details.shown.why.activations.network
        self._list_neighbours(details)
        self.response.setText(f"Response {details.value:.3g}".replace("-", "−"))
        self.contribution.colour = theme.colours.of_sign(details.contribution)
        self.contribution.setText(f"Contribution {signed_small(details.contribution)}")
        self.seen.show_details(details)
        if details.by_kernel is None:
            self.behind.hide()
        else:
            self.behind.show_amounts("The kernels behind this pixel", network, details.by_kernel)
        kernel = node.index[0] if node.layer in ("s2", "c2") else None
        self.sources.show_kernel(kernel, details.shown.question.choice)
        in_use = network is self._session.models.choice.model.network
        self.kernel_button.setVisible(kernel is not None and in_use)
        self.links.show_details(details)

    def _list_neighbours(self, details: NodeDetails) -> None:
        node, found = details.target, details.neighbours
        self._names.setStringList(
            f"{rank} of {len(found):,}:  {node_brief(each)}  ({signed_small(amount)})"
            if len(found) > 1
            else node_brief(each)
            for rank, (each, amount) in enumerate(found, start=1)
        )
        self.neighbours.setCurrentIndex([each for each, _ in found].index(node))
        address = node_address(node, details.shown.why.activations.config)
        tip = f"{NODE_HINTS[node.layer]}\n{address}\nThe list holds all nodes here, largest first."
        described(self.neighbours, "Nodes at this place", tip)

    def _pick_neighbour(self, position: int) -> None:
        if self._details:
            self._selection.select(self._details.neighbours[position][0])

    def _show_kernel(self) -> None:
        if self._details:
            self._session.go(ShowKernel(self._details.target.index[0]))
