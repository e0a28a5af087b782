"""A pinned picture beside the current one, under the model that it was pinned with."""

from collections.abc import Callable
from dataclasses import asdict, replace

from PyQt6.QtCore import QObject, QPointF
from PyQt6.QtGui import QMouseEvent
from PyQt6.QtWidgets import QWidget

from core.base.text import printable
from core.imaging.colours import ColourScale
from explorer.panels.account.verdict import verdict_colour
from explorer.panels.stage.map_view import MapView
from explorer.panels.stage.picking import PickTool
from explorer.panels.stage.stage import Stage
from explorer.session.inspection import Inspection
from explorer.session.selection import Selection
from explorer.state.model_selection import ModelSelection
from explorer.state.view import counterpart
from explorer.state.words import knows_pair, model_words, pair_warning, verdict_words, view_warning
from explorer.widgets.canvas import PictureCanvas
from explorer.widgets.controls import (
    ElidedLabel,
    Note,
    action,
    card,
    column,
    holder,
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
        inspection.changed.connect(self._refresh)
        theme.changed.connect(self._refresh)
        self._refresh()

    def _refresh(self) -> None:
        explained, source = self._inspection.explained, self._inspection.source
        name = explained.picture.name if explained else source.name if source else ""
        only = ", one node only" if explained and explained.request.only else ""
        self.picture.setText(f"{self._side}: {printable(name)}{only}")
        self.verdict.colour = verdict_colour(explained) if explained else theme.colours.muted
        self.verdict.setText(verdict_words(explained) if explained else "…")
        self.verdict.update()
        asked = explained.request if explained else self._inspection
        self.model.setText(model_words(asked.model_selection))


class _HoverOnly(PickTool):
    """The inspector belongs to the current picture, so nothing is selected in the pinned one."""

    def press(self, canvas: PictureCanvas, point: QPointF, event: QMouseEvent) -> None: ...

    def hover(self, canvas: PictureCanvas, point: QPointF) -> None: ...


class _PinnedView(MapView):
    def __init__(self, selection: Selection, stage: Stage) -> None:
        super().__init__(selection, stage.camera)
        self.tool = self.pick_tool = _HoverOnly(self.selection)
        self._leader = stage.inspection

    def refresh(self, scales: dict[str, ColourScale]) -> None:
        """It is computed second. Until then, its last map must not be read by the new legend."""
        own, other = self.inspection.explained, self._leader.explained
        if own and other and own.request.view != counterpart(other.request.view, own.why.network):
            lagging = True
        else:
            super().refresh(scales)
            differs = own and other and own.why.classes != other.why.classes
            lagging = bool(own and other and differs and not pair_warning(own, other))
        for canvas in self.canvases if lagging else ():
            canvas.set_map(None)


class PinnedComparison(QObject):
    def __init__(self, stage: Stage, new_selection: Callable[[], Selection]) -> None:
        super().__init__(stage)
        self._stage, self._current, self._new_selection = stage, stage.inspection, new_selection
        self._model_selection: ModelSelection | None = None
        """The pinned picture's, or None while nothing is pinned."""
        self.view: MapView | None = None
        self.captions: list[Caption] = []
        self.entry = action(self, "Pin for Comparison", self.toggle, "P")
        self.entry.setCheckable(True)
        self.warning = Note("warning")
        self._parts: list[QWidget] = []

    @property
    def pinned(self) -> bool:
        return self._model_selection is not None

    def toggle(self) -> None:
        if self.pinned:
            self._unpin()
        else:
            self._pin()
        self.entry.setChecked(self.pinned)

    def _pin(self) -> None:
        if (explained := self._current.explained) is None:
            return
        view = self.view = self.view or self._build()
        self._model_selection = explained.request.model_selection
        view.inspection.clear()
        self._follow()
        view.inspection.show(explained.picture)
        self._stage.views.append(view)
        for part in self._parts:
            part.show()
        self._stage.refresh()

    def _unpin(self) -> None:
        assert self.view is not None
        self._model_selection = None
        self._stage.views.remove(self.view)
        self.view.inspection.clear()
        self.view.refresh({})
        for part in (*self._parts, self.warning):
            part.hide()
        self._stage.refresh()

    def _build(self) -> MapView:
        stage, current = self._stage, self._current
        view = _PinnedView(self._new_selection(), stage)
        self.captions = [Caption("Pinned", view.inspection), Caption("Current", current)]
        self.unpin = tool_button("pin-off-outline", "Unpin", "Stop comparing (P)", self.toggle)
        side = holder(column(row(self.captions[0], self.unpin), view, grow=view))
        stage.view_row.removeWidget(stage.view)
        own_side = holder(column(self.captions[1], stage.view, grow=stage.view))
        sides = row(side, own_side, spacing=8)
        sides.setStretch(0, 1)
        sides.setStretch(1, 1)
        stage.view_row.insertLayout(0, column(sides, self.warning, grow=sides), 1)
        self._parts = [side, self.captions[1]]
        for changed in (current.changed, current.view_changed, current.look_changed):
            changed.connect(self._follow)
        view.inspection.changed.connect(self._show_answer)
        return view

    def _follow(self) -> None:
        if self._model_selection is None or self.view is None:
            return
        pinned, explained = self.view.inspection, self._current.explained
        if explained and knows_pair(self._model_selection, explained.why.classes):
            self._model_selection = _with_pair(self._model_selection, explained.why.classes)
        pinned.use_model(self._model_selection)
        pinned.set_view(**asdict(counterpart(self._current.view, pinned.network)))
        pinned.set_look(**asdict(self._current.look))
        self._show_answer()

    def _show_answer(self) -> None:
        if self.pinned and self.view:
            own, other = self.view.inspection.explained, self._current.explained
            if own and other:
                self.warning.setText(
                    f"{pair_warning(own, other)} {view_warning(own, other)}".strip()
                )
            self._stage.refresh()


def _with_pair(model_selection: ModelSelection, classes: tuple[str, str]) -> ModelSelection:
    """The same object if nothing changes, as a selection keeps its "what if" model."""
    same = model_selection.classes == classes
    return model_selection if same else replace(model_selection, classes=classes)
