"""The right-hand side: the verdict and the bars, over the selected object or node."""

from PyQt6.QtGui import QResizeEvent
from PyQt6.QtWidgets import QLayout, QWidget

from explorer.panels.account.verdict import VerdictView
from explorer.panels.inspector.inspector import Inspector
from explorer.panels.scene.share_bars import ShareBars
from explorer.session.composition import Composition
from explorer.tabs.compose.object_panel import ObjectPanel
from explorer.tabs.compose.tools import SceneToolBar
from explorer.widgets.controls import card, column, keep_fresh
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
        cards = (self._object_card, self._node_card)
        layout = column(card(self.verdict, self.bars), *cards, foot, spacing=8)
        for each in cards:
            layout.setStretchFactor(each, 1)
        self.setLayout(layout)
        keep_fresh(self._refresh, self._selection.changed, tool_bar.changed)

    def resizeEvent(self, event: QResizeEvent | None) -> None:
        self._refresh()

    def _refresh(self) -> None:
        inspecting = self._tool_bar.current == "Inspect" or self._selection.target is not None
        cards = (self._object_card, self._node_card)
        going, coming = cards if inspecting else cards[::-1]
        going.hide()  # First, or the window would grow to hold both.
        # Room for two lines, so that the bars stay put when a drag changes the sentence.
        self.verdict.sentence.setMinimumHeight(theme.px(34))
        self.bars.note.setVisible(not inspecting or self.height() >= theme.px(_ROOMY))
        coming.show()
