"""A pinned picture beside the current one, under the model that it was pinned with."""

from dataclasses import asdict, replace

from PyQt6.QtCore import QObject
from PyQt6.QtWidgets import QWidget

from core.base.text import printable
from core.imaging.colours import ColourScale
from explorer.panels.account.verdict import verdict_colour
from explorer.panels.stage.map_view import MapView
from explorer.panels.stage.stage import Stage
from explorer.session.inspection import Inspection
from explorer.session.session import Session
from explorer.state.view import View, counterpart
from explorer.state.words import knows_pair, model_words, pair_warning, verdict_words, view_warning
from explorer.widgets.canvas import Tool
from explorer.widgets.controls import (
    ElidedLabel,
    Note,
    action,
    card,
    column,
    holder,
    keep_fresh,
    row,
    tool_button,
)
from explorer.widgets.theme import theme


class Caption(QWidget):
    """Which picture, which model, and what it said."""

    def __init__(self, side: str, inspection: Inspection) -> None:
        super().__init__()
        self._side, self._inspection = side, inspection
        self.picture, self.verdict = ElidedLabel(), ElidedLabel(role="title")
        self.model = ElidedLabel(role="hint")
        self.setLayout(row(card(self.picture, self.verdict, self.model, spacing=0, margin=6)))
        keep_fresh(self._refresh, inspection.changed, theme.changed)

    def _refresh(self) -> None:
        explained, source = self._inspection.explained, self._inspection.source
        name = explained.picture.name if explained else source.name if source else ""
        only = ", one node only" if explained and explained.request.only else ""
        self.picture.setText(f"{self._side}: {printable(name)}{only}")
        words = verdict_words(explained) if explained else "…"
        self.verdict.set_coloured(words, verdict_colour(explained))
        asked = explained.request if explained else self._inspection
        self.model.setText(model_words(asked.model_selection))


class _PinnedView(MapView):
    def __init__(self, stage: Stage, session: Session) -> None:
        super().__init__(session.new_selection(session.new_inspection(View())), stage.camera)
        self.tool = self.pick_tool = Tool()  # The inspector belongs to the current picture.
        self._leader = stage.inspection

    def refresh(self, scales: dict[str, ColourScale]) -> None:
        """It is computed second. Until then, its last map must not be read by the new legend."""
        own, other = self.inspection.explained, self._leader.explained
        if own and other:
            old_view = own.request.view != counterpart(other.request.view, own.why.network)
            old_pair = own.why.classes != other.why.classes and not pair_warning(own, other)
            scales = {} if old_view or old_pair else scales
        super().refresh(scales)


class PinnedComparison(QObject):
    """The pinned side follows the current one's view and, where its model can, its classes."""

    def __init__(self, stage: Stage, session: Session) -> None:
        super().__init__(stage)
        self._stage, self.view = stage, _PinnedView(stage, session)
        self._pinned, self._current = self.view.inspection, stage.inspection
        self.entry = action(self, "Pin for Comparison", self.toggle, "P")
        self.entry.setCheckable(True)
        self.captions = Caption("Pinned", self._pinned), Caption("Current", self._current)
        self.warning = Note("warning")
        unpin = tool_button("pin-off-outline", "Unpin", "Stop comparing (P)", self.toggle)
        self._side = holder(column(row(self.captions[0], unpin), self.view, grow=self.view))
        stage.view_row.removeWidget(stage.view)
        own_side = holder(column(self.captions[1], stage.view, grow=stage.view))
        sides = row(self._side, own_side, spacing=8, grow=own_side)
        sides.setStretch(0, 1)
        stage.view_row.insertLayout(0, column(sides, self.warning, grow=sides), 1)
        for part in (self._side, self.captions[1]):
            part.hide()
        current = self._current
        for changed in (current.changed, current.view_changed, current.look_changed):
            changed.connect(self._follow)
        self._pinned.changed.connect(self._show_answer)

    def toggle(self) -> None:
        explained = None if self._pinned.source else self._current.explained
        self._stage.views = [self._stage.view, self.view] if explained else [self._stage.view]
        self.entry.setChecked(bool(explained))
        for part in (self._side, self.captions[1]):
            part.setVisible(bool(explained))
        if explained:
            self._pinned.use_model(explained.request.model_selection)
            self._follow()
            self._pinned.show(explained.picture)
        else:
            self._pinned.clear()
            self.view.refresh({})

    def _follow(self) -> None:
        if not self.entry.isChecked():
            return
        pinned, explained = self._pinned, self._current.explained
        chosen, pair = pinned.model_selection, explained.why.classes if explained else None
        if pair and pair != chosen.classes and knows_pair(chosen, pair):
            pinned.use_model(replace(chosen, classes=pair))
        pinned.set_view(**asdict(counterpart(self._current.view, pinned.network)))
        pinned.set_look(**asdict(self._current.look))
        self._show_answer()

    def _show_answer(self) -> None:
        own, other = self._pinned.explained, self._current.explained
        if own and other:
            self.warning.setText(f"{pair_warning(own, other)} {view_warning(own, other)}".strip())
        elif not self._pinned.source:
            self.warning.hide()
        self._stage.refresh()
