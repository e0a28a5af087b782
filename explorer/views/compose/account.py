"""The right-hand side: the verdict, the bars and the trace, over the object or the node."""

from PyQt6.QtGui import QResizeEvent
from PyQt6.QtWidgets import QWidget

from explorer.session.composition import Composition
from explorer.views.account.c2_bars import C2Bars
from explorer.views.account.totals import TotalsView
from explorer.views.account.verdict import VerdictView
from explorer.views.common.picture_commands import ADD_TO_TOUR, EXPLORE
from explorer.views.common.widgets import card, column, row
from explorer.views.compose.documents import Documents
from explorer.views.compose.object_panel import ObjectPanel
from explorer.views.compose.tool_bar import ToolBar
from explorer.views.compose.trace_view import TraceView
from explorer.views.inspector.inspector import Inspector
from explorer.views.scene.share_bars import ShareBars
from explorer.views.stage.exporting import Exporter

_ROOMY, _TALL = 780, 880


class Account(QWidget):
    def __init__(
        self, composition: Composition, tool_bar: ToolBar, documents: Documents, exporter: Exporter
    ) -> None:
        super().__init__()
        self._selection, self._tool_bar = composition.selection, tool_bar
        self.verdict = VerdictView(composition.inspection)
        # Room for two lines, so that the bars stay put when a drag changes the sentence.
        self.verdict.sentence.setMinimumHeight(2 * self.fontMetrics().lineSpacing() + 2)
        self.bars = ShareBars(composition)
        self.trace = TraceView(composition)
        self.object_panel = ObjectPanel(composition)
        self.inspector = Inspector(composition.session, composition.selection)
        self.explore = EXPLORE.button(documents.explore)
        self.add_to_tour = ADD_TO_TOUR.button(documents.add_to_tour)
        self._object_card = card(self.object_panel)
        self._node_card = card(self.inspector, margin=0)
        self._trace_card = card(self.trace, margin=8)
        cards = (card(self.verdict, self.bars), self._trace_card, self._object_card)
        buttons = row(self.explore, self.add_to_tour, exporter.make_button())
        self._column = column(*cards, self._node_card, buttons, spacing=8)
        self.setLayout(self._column)
        self._totals_card: QWidget | None = None
        self._inspecting: bool | None = None
        self._selection.changed.connect(self._choose_card)
        tool_bar.changed.connect(self._choose_card)
        self._choose_card()

    def resizeEvent(self, event: QResizeEvent | None) -> None:
        self._make_room()

    def _make_room(self) -> None:
        """In a low window, a node needs the trace's room. A tall one shows the totals too."""
        roomy = not self._inspecting or self.height() >= _ROOMY
        self._trace_card.setVisible(roomy)
        self.bars.note.setVisible(roomy)
        tall = self.height() >= _TALL and not self._inspecting
        if tall and self._totals_card is None:  # Made late, as it would slow a drag even unseen.
            selection = self._selection
            self._totals_card = card(TotalsView(selection.inspection), C2Bars(selection))
            self._column.insertWidget(2, self._totals_card)
        if self._totals_card:
            self._totals_card.setVisible(tall)

    def _choose_card(self) -> None:
        inspecting = self._tool_bar.current == "Inspect" or self._selection.target is not None
        if inspecting != self._inspecting:
            self._inspecting = inspecting
            cards = (self._object_card, self._node_card)
            going, coming = cards if inspecting else cards[::-1]
            going.hide()  # First, or the window would grow to hold both.
            self._make_room()
            coming.show()
            self._column.setStretchFactor(self._node_card, int(inspecting))
            self._column.setStretchFactor(self._trace_card, int(not inspecting))
