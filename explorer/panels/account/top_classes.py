"""The five likeliest classes, for a model that has many."""

import heapq

from PyQt6.QtCore import Qt

from core.base.text import percent
from core.model.explanation import Explanation
from explorer.session.inspection import Inspection
from explorer.widgets.bar_list import Bar, BarList
from explorer.widgets.controls import keep_fresh
from explorer.widgets.theme import theme

_SHOWN = 5


class TopClasses(BarList):
    """A click weighs the winner against that class, in this picture; one on the winner no more."""

    def __init__(self, inspection: Inspection) -> None:
        super().__init__("Likeliest classes", "", lambda row: self.bars[row], [70])
        self._inspection = inspection
        self.names: list[str] = []
        self.bars: list[Bar] = []
        self.only_offer()
        self.setCursor(Qt.CursorShape.PointingHandCursor)
        self.chosen.connect(self._choose)
        keep_fresh(self._refresh, inspection.changed, theme.changed)

    def _refresh(self) -> None:
        task, explained = self._inspection.model_selection.task, self._inspection.explained
        self.setHidden(len(task.classes) <= _SHOWN and not task.multi_label)
        self.setFixedHeight(min(len(task.classes), _SHOWN) * self.row_size().height())
        why = explained.why if explained else None
        self.names = _likeliest(why) if why else []
        self.bars = [self._bar(why, row) for row in range(len(self.names))] if why else []
        self.set_count(len(self.bars))

    def _bar(self, why: Explanation, row: int) -> Bar:
        name, colours = self.names[row], theme.colours
        offer = f"{self.names[0]} rather than this" if row else "the usual pair"
        offer = "this label against its absence" if why.task.multi_label else offer
        tip, part = f"{name}\nClick to explain {offer}.", why.verdict.probabilities[name]
        ink = colours.of_class(name, why.classes, undecided=False)
        tint = ink if name in why.classes else colours.muted
        return Bar(why.task.short_name(name), [percent(part)], part, tint, tip, ink=ink)

    def _choose(self, row: int) -> None:
        winner, name, task = self.names[0], self.names[row], self._inspection.model_selection.task
        if {winner, name} <= set(task.classes):
            pair = task.checked_pair(name) if task.multi_label else (winner, name)
            self._inspection.set_pair(pair if row or task.multi_label else None)


def _likeliest(why: Explanation) -> list[str]:
    """The two that are being weighed are always among them."""
    scores = why.verdict.scores
    top = heapq.nlargest(_SHOWN, scores, key=scores.__getitem__)
    beyond = [name for name in why.classes if name in scores and name not in top]
    return [*top[: _SHOWN - len(beyond)], *beyond]
