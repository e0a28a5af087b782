"""The right-hand side: the verdict and the bars, over the selected object or node."""

from PyQt6.QtGui import QResizeEvent
from PyQt6.QtWidgets import QLayout, QWidget

from explorer.panels.account.verdict import VerdictView
from explorer.panels.inspector.inspector import Inspector
from explorer.panels.scene.share_bars import ShareBars
from explorer.session.composition import Composition
from explorer.tabs.compose.object_panel import ObjectPanel
from explorer.tabs.compose.tools import SceneToolBar
from explorer.widgets.controls import card, column
from explorer.widgets.theme import theme

_ROOMY = 780


class SceneAccount(QWidget):
    def __init__(
        self, composition: Composition, tool_bar: SceneToolBar, inspector: Inspector, foot: QLayout
    ) -> None:
        super().__init__()
        self._selection, self._tool_bar = composition.selection, tool_bar
        self.verdict = VerdictView(composition.inspection)
        self.bars = ShareBars(composition)
        self.object_panel = ObjectPanel(composition)
        self.inspector = inspector
        self._object_card = card(self.object_panel, None)
        self._node_card = card(self.inspector, margin=0)
        cards = (card(self.verdict, self.bars), self._object_card)
        self._column = column(*cards, self._node_card, foot, spacing=8)
        self.setLayout(self._column)
        self._inspecting: bool | None = None
        self._selection.changed.connect(self._choose_card)
        tool_bar.changed.connect(self._choose_card)
        self._choose_card()

    def resizeEvent(self, event: QResizeEvent | None) -> None:
        self._make_room()

    def _make_room(self) -> None:
        roomy = not self._inspecting or self.height() >= theme.px(_ROOMY)
        # Room for two lines, so that the bars stay put when a drag changes the sentence.
        self.verdict.sentence.setMinimumHeight(theme.px(34))
        self.bars.note.setVisible(roomy)

    def _choose_card(self) -> None:
        inspecting = self._tool_bar.current == "Inspect" or self._selection.target is not None
        if inspecting != self._inspecting:
            self._inspecting = inspecting
            cards = (self._object_card, self._node_card)
            going, coming = cards if inspecting else cards[::-1]
            going.hide()  # First, or the window would grow to hold both.
            self._make_room()
            coming.show()
            self._column.setStretchFactor(coming, 1)
