"""The selected node or box, with the way back and forward."""

from PyQt6.QtGui import QResizeEvent, QShowEvent
from PyQt6.QtWidgets import QWidget

from explorer.jobs.worker import single_shot
from explorer.panels.inspector.evidence_page import EvidencePage
from explorer.panels.inspector.node_page import NodePage
from explorer.panels.inspector.words import node_words
from explorer.session.selection import Selection
from explorer.session.session import Session
from explorer.state.details import BoxDetails, NodeDetails, feature_of
from explorer.widgets.controls import ElidedLabel, column, label, row, scrolling, tool_button
from explorer.widgets.theme import theme

_GRACE_MS = 200


class Inspector(QWidget):
    def __init__(self, selection: Selection, session: Session) -> None:
        super().__init__()
        self._selection = selection
        self._explained: object = None
        self.back = tool_button(
            "chevron-left", "Back", "Back to the previous node (Alt+Left)", selection.back
        )
        self.forward = tool_button(
            "chevron-right", "Forward", "Forward to the next node (Alt+Right)", selection.forward
        )
        self.title = ElidedLabel(role="heading")
        self.clear = tool_button(
            "close", "Deselect", "Select nothing (Esc)", lambda: selection.select(None)
        )
        self.node_page = NodePage(selection, session)
        self.evidence_page = EvidencePage(selection, session)
        self._waiting = label(role="muted")
        parts = (self.back, self.forward, self.title, self.clear)
        header = row(*parts, spacing=2, grow=self.title)
        header.setContentsMargins(6, 5, 4, 0)
        self.title.setContentsMargins(4, 4, 0, 4)
        pages = column(self.node_page, self.evidence_page, self._waiting, margin=10)
        pages.setContentsMargins(10, 2, 10, 8)
        area = scrolling(pages)
        self.setLayout(column(header, area, spacing=4, grow=area))
        self._grace = single_shot(self, self._show_waiting)
        looks = selection.inspection.look_changed, selection.inspection.view_changed, theme.changed
        for changed in (selection.changed, session.atlas.changed, session.palette.changed, *looks):
            changed.connect(self._refresh)
        self._show(self._waiting)

    def resizeEvent(self, event: QResizeEvent | None) -> None:
        self._refresh()

    def showEvent(self, event: QShowEvent | None) -> None:
        self._refresh()

    def _refresh(self) -> None:
        if not self.isVisible():
            return
        selection = self._selection
        explained, target = selection.inspection.explained, selection.target
        # Measured out here, as tiles that followed the scroll bar's coming and going would flicker.
        details, room = selection.details, self.width() - 36
        self.back.setVisible(bool(selection.history.past))
        self.forward.setVisible(bool(selection.history.future))
        self.clear.setVisible(target is not None)
        if isinstance(details, NodeDetails):
            self.node_page.show_details(details, room)
            self._show(self.node_page, _title(details))
        elif isinstance(details, BoxDetails):
            self.evidence_page.show_box(details, room)
            self._show(self.evidence_page, "Evidence in the box")
        elif explained and target is None and selection.inspection.live_pixels is None:
            self.evidence_page.show_whole(explained, room)
            self._show(self.evidence_page, "What the model saw")
        elif explained and explained.why is self._explained:
            # The page still tells the truth about another node, and leaving it avoids a flicker.
            self._grace.start(_GRACE_MS)
        else:
            self._show_waiting()

    def _show_waiting(self) -> None:
        self._waiting.setText("" if self._selection.target is None else "Working it out…")
        self._show(self._waiting)

    def _show(self, page: QWidget, title: str = "") -> None:
        explained = self._selection.inspection.explained
        self._explained = explained.why if explained else None
        self._grace.stop()
        self.title.setText(title)
        for each in (self.node_page, self.evidence_page, self._waiting):
            each.setVisible(each is page)


def _title(details: NodeDetails) -> str:
    if feature_of(details.network, details.target) is None:
        return node_words(details.target, details.network)
    return "It saw this pattern here" if len(details.target.index) > 1 else "A learned pattern"
