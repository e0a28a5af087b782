"""A `Chart` in the window, as a plot or a grid of cells, under its title and a line about it."""

import html
from collections.abc import Callable
from typing import Any

import numpy as np
import pyqtgraph as pg
from PyQt6.QtCore import QEvent, QPointF, QRectF, QSize, Qt, pyqtSignal
from PyQt6.QtGui import QColor, QHelpEvent, QMouseEvent, QPainter, QPaintEvent
from PyQt6.QtWidgets import QSizePolicy, QToolTip, QWidget

from core.base.arrays import Bytes
from core.reports.figures import plain
from core.reports.importance import Chart, Series
from explorer.widgets.canvas import outline_rect
from explorer.widgets.controls import ElidedLabel, column, described, label, plain_tip, row, stack
from explorer.widgets.images import to_qimage
from explorer.widgets.painting import rounded
from explorer.widgets.plots import label_axes, make_plot
from explorer.widgets.theme import theme

_SHADE = 8
"""Dots' colours are rounded to this, as pyqtgraph draws each different one anew."""


class Cells(QWidget):
    picked = pyqtSignal(int)

    def __init__(self, name: str, describe: Callable[[int], str]) -> None:
        super().__init__()
        self.cells: Bytes | None = None
        self.marked: int | None = None
        self.message = ""
        self._describe = describe
        self.setAccessibleName(name)
        self.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Expanding)

    def sizeHint(self) -> QSize:
        return QSize(200, 60)

    def show_cells(self, cells: Bytes | None, message: str = "") -> None:
        """(row, column, 4) RGBA, transparent where there is no cell; or None and a message."""
        self.cells, self.message = cells, message
        self.update()

    def mark(self, index: int | None) -> None:
        self.marked = index
        self.update()

    def cell_rect(self, index: int) -> QRectF:
        assert self.cells is not None
        rows, columns = self.cells.shape[:2]
        side = min(self.width() / columns, self.height() / rows)
        return QRectF(index % columns * side, index // columns * side, side, side)

    def index_at(self, position: QPointF) -> int | None:
        if self.cells is None:
            return None
        side, (rows, columns) = self.cell_rect(0).width(), self.cells.shape[:2]
        row, column = int(position.y() // side), int(position.x() // side)
        inside = 0 <= row < rows and 0 <= column < columns and self.cells[row, column, 3]
        return row * columns + column if inside else None

    def paintEvent(self, event: QPaintEvent | None) -> None:
        with QPainter(self) as painter:
            if self.cells is None:
                _paint_message(painter, QRectF(self.rect()), self.message)
                return
            last = int(np.prod(self.cells.shape[:2])) - 1
            painter.drawImage(self.cell_rect(0).united(self.cell_rect(last)), to_qimage(self.cells))
            if self.marked is not None:
                outline_rect(painter, self.cell_rect(self.marked))

    def mousePressEvent(self, event: QMouseEvent | None) -> None:
        if event and (index := self.index_at(event.position())) is not None:
            self.picked.emit(index)

    def event(self, event: QEvent | None) -> bool:
        if not isinstance(event, QHelpEvent):
            return super().event(event)
        index = self.index_at(QPointF(event.pos()))
        tip = "" if index is None else self._describe(index)
        QToolTip.showText(event.globalPos(), plain_tip(tip), self)
        return True


def _paint_message(painter: QPainter, area: QRectF, message: str) -> None:
    painter.setRenderHint(QPainter.RenderHint.Antialiasing)
    painter.fillPath(rounded(area, 6), QColor(theme.colours.window))
    painter.setPen(QColor(theme.colours.muted))
    flags = Qt.AlignmentFlag.AlignCenter.value | Qt.TextFlag.TextWordWrap.value
    painter.drawText(area.adjusted(16, 4, -16, -4), flags, message)


class ChartView(QWidget):
    picked = pyqtSignal(int)
    """A dot's number."""

    def __init__(self, corner: QWidget | None = None) -> None:
        super().__init__()
        self.chart: Chart | None = None
        self.title, self.caption = ElidedLabel(role="heading"), label(role="hint", wrap=True)
        self.plot, self.notice = make_plot("Plot", ""), Cells("Notice", str)
        self.dots = pg.ScatterPlotItem(hoverable=True, hoverSize=11, tip=self._tip)
        self._ring = pg.ScatterPlotItem(size=15, brush=None)
        self._ring.setAcceptedMouseButtons(Qt.MouseButton.NoButton)
        self._ringed: tuple[float, float] | None = None
        self._key = label(role="hint")
        self._key.setTextFormat(Qt.TextFormat.RichText)
        self._stack = stack(self.notice, self.plot)
        self._stack.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Ignored)
        head = row(self.title, *filter(None, [corner]), grow=self.title)
        self.setLayout(
            column(head, self._key, self._stack, self.caption, spacing=3, grow=self._stack)
        )
        self.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Ignored)
        self.dots.sigClicked.connect(self._clicked)
        theme.changed.connect(self._draw)

    def show_chart(self, chart: Chart | None, message: str = "") -> None:
        """Without a chart, the message is shown."""
        self.chart, self._ringed = chart, None
        self.notice.show_cells(None, message)
        self._stack.setCurrentWidget(self.plot if chart else self.notice)
        self.title.setText(chart.title if chart else "")
        self.caption.setText(chart.caption if chart else "")
        self._draw()

    def mark(self, dot: int | None) -> None:
        series = self.chart.series[0] if self.chart else None
        self.ring((series.x[dot], series.y[dot]) if series and dot is not None else None)

    def ring(self, point: tuple[float, float] | None) -> None:
        self._ringed = point
        pen = pg.mkPen(theme.colours.text, width=2)
        self._ring.setData(pos=[point] if point else [], pen=pen, size=15, brush=None)

    def _draw(self) -> None:
        self.plot.clear()
        self._key.hide()
        if (chart := self.chart) is None:
            return
        described(self.plot, chart.title).setToolTip("")
        label_axes(self.plot, plain(chart.x_label, 56), plain(chart.y_label, 48))
        if chart.series[0].name:
            self._draw_curves(chart.series)
        else:
            self._draw_dots(chart.series[0])
        self.plot.addItem(self._ring)
        self.ring(self._ringed)
        self.plot.enableAutoRange()

    def _draw_curves(self, curves: tuple[Series, ...]) -> None:
        colours, style = theme.colours, Qt.PenStyle
        looks = zip(
            (colours.accent, colours.warning, colours.muted),
            (style.SolidLine, style.SolidLine, style.DashLine),
            strict=True,
        )
        key = []
        for series, (colour, line) in zip(curves, looks, strict=True):
            pen = pg.mkPen(colour, width=2, style=line)
            self.plot.plot(series.x, series.y, pen=pen)
            dash = "━" if line == style.SolidLine else "╍"
            key.append(f'<b style="color: {colour}">{dash * 2}</b> {html.escape(series.name)}')
        self._key.setText("&nbsp;&nbsp; ".join(key))
        self._key.show()

    def _draw_dots(self, series: Series) -> None:
        colours, numbers = theme.colours, np.arange(len(series.x))
        if series.errors is not None:
            ends = (series.y[:, None] + np.nan_to_num(series.errors)[:, None] * [-1, 1]).ravel()
            self.plot.plot(series.x.repeat(2), ends, connect="pairs", pen=colours.muted)
        brush, pen = pg.mkBrush(colours.accent + "b0"), pg.mkPen(None)
        if series.colours is not None:
            shades = [tuple(each) for each in (series.colours | (_SHADE - 1)).tolist()]
            brushes = {shade: pg.mkBrush(shade) for shade in set(shades)}
            brush, pen = [brushes[shade] for shade in shades], pg.mkPen(colours.muted, width=0.6)
        self.dots.setData(series.x, series.y, data=numbers, size=7, brush=brush, pen=pen)
        self.plot.addItem(self.dots)

    def _tip(self, x: float, y: float, data: int) -> str:
        return f"#{data}: {x:.3g} across, {y:.3g} up"

    def _clicked(self, dots: Any, points: Any) -> None:
        if len(points):
            self.picked.emit(int(points[0].data()))
