"""The features' contributions as sorted bars."""

import numpy as np
from PyQt6.QtCore import QEvent, QPointF, QRectF, Qt, pyqtSignal
from PyQt6.QtGui import QColor, QKeyEvent, QMouseEvent, QPainter, QPaintEvent, QWheelEvent
from PyQt6.QtWidgets import QWidget

from core.base.arrays import Floats, Ints
from core.base.text import counted, signed_small
from explorer.session.selection import Selection
from explorer.state.details import feature_node, feature_of
from explorer.widgets.controls import ElidedLabel, column, described
from explorer.widgets.theme import theme

_FEWEST_BARS = 24
_TIP = "to the score, from bluest to reddest. Click a bar or use the arrow keys; the wheel zooms."


class Bars(QWidget):
    hovered = pyqtSignal(object)

    def __init__(self, selection: Selection) -> None:
        super().__init__()
        self._selection = selection
        self.order: Ints = np.zeros(0, int)
        self.values: Floats = np.zeros(0)
        """Sorted; `order` gives their features."""
        self._first, self._count = 0, 0
        self.setFixedHeight(54)
        self.setMouseTracking(True)
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        self.setCursor(Qt.CursorShape.PointingHandCursor)
        selection.changed.connect(self.update)

    def set_values(self, amounts: Floats) -> None:
        if len(amounts) != len(self.values):
            self._first, self._count = 0, len(amounts)
        self.order = np.argsort(amounts, kind="stable")
        self.values = amounts[self.order]
        self.update()

    def bar_centre(self, rank: int) -> QPointF:
        return QPointF((rank - self._first + 0.5) * self.width() / self._count, self.height() / 2)

    def rank_at(self, x: float) -> int:
        ranks = self._drawn_ranks()
        return int(ranks[min(max(int(x / self.width() * len(ranks)), 0), len(ranks) - 1)])

    def _drawn_ranks(self) -> Ints:
        """From left to right. Where several bars share a pixel, the tallest."""
        slots = max(min(self._count, self.width()), 1)
        edges = self._first + np.arange(slots + 1) * self._count // slots
        low, high = edges[:-1], edges[1:] - 1
        return np.where(np.abs(self.values[low]) > np.abs(self.values[high]), low, high)

    def paintEvent(self, event: QPaintEvent | None) -> None:
        if not self._count:
            return
        colours, middle = theme.colours, self.height() / 2
        reach = (middle - 1) / max(float(np.abs(self.values).max()), 1e-12)
        ranks = self._drawn_ranks()
        step = self.width() / len(ranks)
        with QPainter(self) as painter:
            if self.hasFocus():
                painter.fillRect(self.rect(), QColor(colours.hover))
            painter.fillRect(QRectF(0, middle - 0.5, self.width(), 1), QColor(colours.border))
            if (rank := self._selected_rank()) is not None:
                left = min(self.bar_centre(rank).x() - max(step, 3) / 2, self.width() - 3)
                painter.fillRect(
                    QRectF(max(left, 0), 0, max(step, 3), self.height()), QColor(colours.accent)
                )
            red, blue, width = QColor(colours.red), QColor(colours.blue), step - (step > 3)
            for slot, height in enumerate((self.values[ranks] * reach).tolist()):
                bar = QRectF(slot * step, middle - max(height, 0), width, abs(height))
                painter.fillRect(bar, red if height > 0 else blue)

    def mousePressEvent(self, event: QMouseEvent | None) -> None:
        if event and self._count:
            self._select(self.rank_at(event.position().x()))

    def mouseMoveEvent(self, event: QMouseEvent | None) -> None:
        if event and self._count:
            self.hovered.emit(self.rank_at(event.position().x()))

    def leaveEvent(self, event: QEvent | None) -> None:
        self.hovered.emit(None)

    def wheelEvent(self, event: QWheelEvent | None) -> None:
        if event and self._count:
            total, along = len(self.values), event.position().x() / self.width()
            count = round(self._count * 0.7 ** (event.angleDelta().y() / 120))
            count = min(max(count, _FEWEST_BARS), total)
            first = round(self._first + along * (self._count - count))
            self._first, self._count = min(max(first, 0), total - count), count
            self.update()

    def event(self, event: QEvent | None) -> bool:
        if isinstance(event, QKeyEvent) and self._count and (rank := self._rank_for(event)) >= 0:
            if event.type() == QEvent.Type.KeyPress:
                self._select(rank)
            event.accept()  # Also keeps these keys from the menus' shortcuts.
            return True
        return super().event(event)

    def _rank_for(self, event: QKeyEvent) -> int:
        rank, last = self._selected_rank(), len(self.values) - 1
        ranks = {
            Qt.Key.Key_Home: 0,
            Qt.Key.Key_End: last,
            Qt.Key.Key_Left: last if rank is None else max(rank - 1, 0),
            Qt.Key.Key_Right: 0 if rank is None else min(rank + 1, last),
        }
        plain = not event.modifiers() & ~Qt.KeyboardModifier.KeypadModifier
        return next((r for key, r in ranks.items() if plain and key == event.key()), -1)

    def _select(self, rank: int) -> None:
        self._first = min(max(self._first, rank - self._count + 1), rank)
        if (explained := self._selection.inspection.explained) and explained.why.network.layers:
            self._selection.select(feature_node(explained.why.network, int(self.order[rank])))

    def _selected_rank(self) -> int | None:
        explained = self._selection.inspection.explained
        feature = feature_of(explained.why.network, self._selection.target) if explained else None
        ranks = np.flatnonzero(self.order == feature)
        return int(ranks[0]) if len(ranks) else None


class FeatureBars(QWidget):
    def __init__(self, selection: Selection) -> None:
        super().__init__()
        self._inspection = selection.inspection
        self.caption = ElidedLabel(role="hint")
        self.bars = Bars(selection)
        self.setLayout(column(self.bars, self.caption, spacing=0))
        self.bars.hovered.connect(self._describe)
        self._inspection.changed.connect(self._refresh)
        self._refresh()

    def _refresh(self) -> None:
        explained = self._inspection.explained
        self.bars.set_values(explained.why.by_feature if explained else np.zeros(0))
        network = explained.why.network if explained else self._inspection.network
        self._noun, title = network.feature_noun, next((x.title for x in network.layers), "")
        self.setHidden(not network.layers)
        tip = f"What each {self._noun} adds {_TIP}"
        described(self.bars, f"{title} contributions", tip)
        self._describe(None)

    def _describe(self, rank: int | None) -> None:
        order, values, words = self.bars.order, self.bars.values, ""
        if rank is not None:
            words = f"{self._noun.title()} {order[rank]} adds {signed_small(float(values[rank]))}"
        elif len(order):
            words = f"What each of {counted(len(order), self._noun)} adds. Click a bar."
        self.caption.setText(words)
