"""The five likeliest classes, for a model that has many."""

import heapq

from PyQt6.QtCore import QRectF, Qt
from PyQt6.QtGui import QColor, QPainter, QPaintEvent
from PyQt6.QtWidgets import QAbstractButton, QWidget

from core.base.text import percent, printable
from explorer.session.inspection import Inspection
from explorer.widgets.controls import Restyler, column, plain_tip
from explorer.widgets.painting import RIGHT, write
from explorer.widgets.theme import theme

_SHOWN = 5


class ClassBar(QAbstractButton):
    def __init__(self) -> None:
        super().__init__()
        self.label, self.name, self.probability, self.colour = "", "", 0.0, "muted"
        Restyler(self, lambda: self.setFixedHeight(theme.px(20)))
        self.setCursor(Qt.CursorShape.PointingHandCursor)
        self.setFocusPolicy(Qt.FocusPolicy.TabFocus)

    def paintEvent(self, event: QPaintEvent | None) -> None:
        if not self.label:
            return
        colours, whole = theme.colours, QRectF(self.rect())
        tint, words = QColor(getattr(colours, self.colour)), whole.adjusted(4, 0, -4, 0)
        ink = colours.text if self.colour == "muted" else tint.name()
        tint.setAlphaF(0.25)
        with QPainter(self) as painter:
            painter.fillRect(whole, QColor(colours.hover if self.hasFocus() else colours.window))
            painter.fillRect(QRectF(0, 0, whole.width() * self.probability, whole.height()), tint)
            write(
                painter, words.adjusted(0, 0, -theme.px(70), 0), printable(self.name), ink, size=13
            )
            write(painter, words, percent(self.probability), ink, RIGHT, size=13)


class TopClasses(QWidget):
    """A click weighs the winner against that class, in this picture; one on the winner no more."""

    def __init__(self, inspection: Inspection) -> None:
        super().__init__()
        self._inspection = inspection
        self.bars = [ClassBar() for _ in range(_SHOWN)]
        self.setLayout(column(*self.bars, spacing=1))
        for bar in self.bars:
            bar.clicked.connect(lambda _, bar=bar: self._choose(bar.label))
        inspection.changed.connect(self._refresh)
        self._refresh()

    def _refresh(self) -> None:
        task = self._inspection.model_selection.task
        self.setHidden(len(task.classes) <= _SHOWN and not task.multi_label)
        why = self._inspection.explained.why if self._inspection.explained else None
        scores = why.verdict.scores if why else {}
        top = heapq.nlargest(_SHOWN, scores, key=scores.__getitem__)
        beyond = [name for name in why.classes if name in scores and name not in top] if why else []
        top = [*top[: _SHOWN - len(beyond)], *beyond, *[""] * _SHOWN]
        colours = dict(zip(why.classes, ("red", "blue"), strict=True)) if why else {}
        for place, (bar, name) in enumerate(zip(self.bars, top, strict=False)):
            bar.label, bar.colour = name, colours.get(name, "muted")
            bar.name = why.task.short_name(name) if why else ""
            bar.probability = why.verdict.probabilities.get(name, 0.0) if why else 0.0
            offer = f"{top[0]} rather than this" if place else "the usual pair"
            offer = "this label against its absence" if task.multi_label else offer
            bar.setVisible(place < len(task.classes))
            bar.setAccessibleName(
                f"{name} {percent(bar.probability)}" if name else "A likely class"
            )
            bar.setToolTip(
                plain_tip(f"{name}\nClick to explain {offer}." if name else "A likely class")
            )
            bar.update()

    def _choose(self, name: str) -> None:
        winner, task = self.bars[0].label, self._inspection.model_selection.task
        if {winner, name} <= set(task.classes):
            pair = task.checked_pair(name) if task.multi_label else (winner, name)
            self._inspection.set_pair(None if name == winner and not task.multi_label else pair)
