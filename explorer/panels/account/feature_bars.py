"""The C2 contributions as sorted bars."""

import numpy as np
from PyQt6.QtCore import QEvent, QPointF, QRectF, Qt, pyqtSignal
from PyQt6.QtGui import QColor, QKeyEvent, QMouseEvent, QPainter, QPaintEvent, QWheelEvent
from PyQt6.QtWidgets import QWidget

from core.base.arrays import Floats, Ints
from core.base.text import counted, signed_small
from core.model.nodes import Node
from explorer.session.selection import Selection
from explorer.widgets.controls import ElidedLabel, column, described
from explorer.widgets.theme import theme

_FEWEST_BARS = 24
_TIP = (
    "What each kernel adds to the score, from bluest to reddest. "
    "Click a bar or use the arrow keys; the wheel zooms."
)


class Bars(QWidget):
    hovered = pyqtSignal(object)

    def __init__(self, selection: Selection) -> None:
        super().__init__()
        self._selection = selection
        self.order: Ints = np.zeros(0, int)
        self.values: Floats = np.zeros(0)
        """Sorted; `order` gives their kernels."""
        self._first, self._count = 0, 0
        self.setFixedHeight(54)
        self.setMouseTracking(True)
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        self.setCursor(Qt.CursorShape.PointingHandCursor)
        described(self, "C2 contributions", _TIP)
        selection.changed.connect(self.update)

    def set_values(self, c2: Floats) -> None:
        if len(c2) != len(self.values):
            self._first, self._count = 0, len(c2)
        self.order = np.argsort(c2, kind="stable")
        self.values = c2[self.order]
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
        self._selection.select(Node("c2", (int(self.order[rank]),)))

    def _selected_rank(self) -> int | None:
        node = self._selection.target
        if (
            isinstance(node, Node)
            and node.layer in ("c2", "s2")
            and node.index[0] < len(self.order)
        ):
            return int(np.flatnonzero(self.order == node.index[0])[0])
        return None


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
        self.bars.set_values(explained.why.c2 if explained else np.zeros(0))
        self._describe(None)

    def _describe(self, rank: int | None) -> None:
        order, values = self.bars.order, self.bars.values
        if rank is not None:
            self.caption.setText(f"Kernel {order[rank]} adds {signed_small(float(values[rank]))}")
        elif len(order):
            self.caption.setText(
                f"C2: what each of {counted(len(order), 'kernel')} adds. Click a bar."
            )
        else:
            self.caption.setText("")
