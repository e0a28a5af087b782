"""pyqtgraph plots in the theme's colours. Importing this is slow, so Explore does without it."""

import html
from typing import Any

import pyqtgraph as pg
from PyQt6.QtCore import QObject

from explorer.widgets.controls import described
from explorer.widgets.theme import theme

pg.setConfigOptions(imageAxisOrder="row-major", antialias=True)


def make_plot(name: str, tip: str, x_label: str = "", y_label: str = "") -> Any:
    """A `PlotWidget` without pyqtgraph's own menu, buttons or unit prefixes."""
    plot = pg.PlotWidget(background=None, enableMenu=False)
    described(plot, name, tip)
    plot.hideButtons()
    plot.getPlotItem().layout.setContentsMargins(1, 8, 8, 1)  # Or the last ticks are cut in half.
    plot.setMouseEnabled(x=False, y=False)
    for side in ("left", "bottom"):
        plot.getAxis(side).enableAutoSIPrefix(False)
    label_axes(plot, x_label, y_label)
    _Restyler(plot)
    return plot


def label_axes(plot: Any, x_label: str, y_label: str) -> None:
    """The labels are plain text, though pyqtgraph takes HTML."""
    for side, text in (("bottom", x_label), ("left", y_label)):
        plot.getAxis(side).setLabel(html.escape(text) or None, color=theme.colours.muted)


class _Restyler(QObject):
    """A child of its plot, so that the connection ends with it."""

    def __init__(self, plot: Any) -> None:
        super().__init__(plot)
        self._plot = plot
        theme.changed.connect(self._restyle)
        self._restyle()

    def _restyle(self) -> None:
        self._plot.setBackground(theme.colours.panel)
        for side in ("left", "bottom"):
            axis = self._plot.getAxis(side)
            axis.setPen(theme.colours.border)
            axis.setTextPen(theme.colours.muted)
