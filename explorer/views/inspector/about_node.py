"""The pattern behind a node, and where it came from."""

from PyQt6.QtWidgets import QWidget

from explorer.session.selection import Selection
from explorer.session.session import Session
from explorer.state.details import NodeDetails
from explorer.state.requests import ShowKernel
from explorer.state.words import NODE_HINTS
from explorer.views.common.kernel_sources import KernelSources
from explorer.views.common.widgets import button, column, label, row
from explorer.views.inspector.kernel_strip import KernelStrip
from explorer.views.inspector.seen import Seen


class AboutNode(QWidget):
    def __init__(self, session: Session, selection: Selection) -> None:
        super().__init__()
        self._session, self._kernel = session, 0
        self.seen, self.behind = Seen(), KernelStrip(selection)
        self.sources, self.hint = KernelSources(session), label(role="hint", wrap=True)
        self.kernel_button = button(
            "Show in Kernels",
            "See this kernel among all the others",
            lambda: session.go(ShowKernel(self._kernel)),
        )
        foot = row(self.hint, self.kernel_button, grow=self.hint)
        self.setLayout(column(self.seen, self.behind, self.sources, foot, None))

    def show_details(self, details: NodeDetails) -> None:
        node, network = details.target, details.shown.why.activations.network
        self.seen.show_details(details)
        self.hint.setText(NODE_HINTS[node.layer])
        if details.by_kernel is None:
            self.behind.hide()
        else:
            self.behind.show_amounts("The kernels behind this pixel", network, details.by_kernel)
        has_kernel, self._kernel = node.layer in ("s2", "c2"), node.index[0]
        self.sources.show_kernel(
            self._kernel if has_kernel else None, details.shown.question.choice
        )
        in_use = network is self._session.models.choice.model.network
        self.kernel_button.setVisible(has_kernel and in_use)
