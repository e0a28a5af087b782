"""pyqtgraph plots in the theme's colours. Importing this is slow, so Explore does without it."""

import html
from functools import partial
from typing import Any

import pyqtgraph as pg

from explorer.widgets.controls import Restyler, described
from explorer.widgets.theme import theme

pg.setConfigOptions(imageAxisOrder="row-major", antialias=True)


def make_plot(name: str, tip: str) -> Any:
    """A `PlotWidget` without pyqtgraph's own menu, buttons or unit prefixes."""
    plot = pg.PlotWidget(background=None, enableMenu=False)
    described(plot, name, tip)
    plot.hideButtons()
    plot.getPlotItem().layout.setContentsMargins(1, 8, 8, 1)  # Or the last ticks are cut in half.
    plot.setMouseEnabled(x=False, y=False)
    for side in ("left", "bottom"):
        plot.getAxis(side).enableAutoSIPrefix(False)
    Restyler(plot, partial(_restyle, plot))
    return plot


def label_axes(plot: Any, x_label: str, y_label: str) -> None:
    """The labels are plain text, though pyqtgraph takes HTML."""
    for side, text in (("bottom", x_label), ("left", y_label)):
        plot.getAxis(side).setLabel(html.escape(text) or None, color=theme.colours.muted)


def _restyle(plot: Any) -> None:
    plot.setBackground(theme.colours.panel)
    for side in ("left", "bottom"):
        plot.getAxis(side).setPen(theme.colours.border)
        plot.getAxis(side).setTextPen(theme.colours.muted)
