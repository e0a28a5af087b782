"""Rows of a name and figures, over a tinted bar."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from PyQt6.QtCore import QRectF, QSize
from PyQt6.QtGui import QColor, QPainter
from PyQt6.QtWidgets import QStyle

from core.base.text import printable
from explorer.widgets.controls import set_type_size
from explorer.widgets.painted_list import PaintedList, paint_ground
from explorer.widgets.painting import RIGHT, write
from explorer.widgets.theme import theme

_ASIDE_SIZE = 11


@dataclass(frozen=True)
class Bar:
    name: str
    figures: Sequence[str]
    length: float
    """From 0 to 1."""
    tint: str
    tip: str = ""
    aside: str = ""
    """Follows the name, if there is room."""
    ink: str = ""


class BarList(PaintedList):
    """`bar` makes each row as it comes into view. `widths` are those of the columns of figures."""

    def __init__(
        self, name: str, tip: str, bar: Callable[[int], Bar], widths: Sequence[int], line: int = 21
    ) -> None:
        super().__init__(name, tip)
        self.bar, self._widths, self._line = bar, widths, line

    def row_size(self) -> QSize:
        return QSize(0, theme.px(self._line))

    def words(self, row: int) -> str:
        bar = self.bar(row)
        figures = ", ".join(filter(None, [bar.aside, *bar.figures]))
        return f"{bar.name}: {figures}\n{bar.tip}".strip()

    def paint_row(self, painter: QPainter, area: QRectF, row: int, state: QStyle.StateFlag) -> None:
        bar, colours = self.bar(row), theme.colours
        ink, tint = bar.ink or colours.text, QColor(bar.tint)
        tint.setAlpha(60)
        painter.fillRect(area.adjusted(0, 1, 0, -1), QColor(colours.window))
        paint_ground(painter, area, state)
        painter.fillRect(area.adjusted(0, 1, -area.width() * (1 - bar.length), -1), tint)
        for figure, width in reversed(list(zip(bar.figures, self._widths, strict=False))):
            write(painter, area.adjusted(0, 0, -5, 0), figure, ink, RIGHT, size=13)
            area.adjust(0, 0, -theme.px(width), 0)
        area.adjust(5, 0, -5, 0)
        write(painter, area, printable(bar.name), ink, size=13)
        room = area.width() - painter.fontMetrics().horizontalAdvance(f"{bar.name} ")
        set_type_size(painter, theme.px(_ASIDE_SIZE))
        if painter.fontMetrics().horizontalAdvance(bar.aside) <= room:
            write(painter, area, bar.aside, colours.muted, RIGHT, size=_ASIDE_SIZE)
