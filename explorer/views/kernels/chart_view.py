"""A `Chart` in the window, under its title and a line of explanation."""

import html
from typing import Any

import numpy as np
import pyqtgraph as pg
from PyQt6.QtCore import Qt, pyqtSignal
from PyQt6.QtWidgets import QSizePolicy, QStackedWidget, QWidget

from core.figures import plain
from core.importance.charts import Chart, Series
from explorer.views.common.plots import label_axes, make_plot
from explorer.views.common.theme import theme
from explorer.views.common.widgets import ElidedLabel, column, described, label, row
from explorer.views.kernels.cells import Cells

_SHADE = 8
"""Dots' colours are rounded to this, as pyqtgraph draws each different one anew."""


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
        self._stack = QStackedWidget()
        for page in (self.notice, self.plot):
            self._stack.addWidget(page)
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
