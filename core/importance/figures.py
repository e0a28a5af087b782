"""Charts and the paper's grids, as one figure."""

import textwrap
from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

from core.errors import PathLike
from core.figures import INK, MUTED, new_figure, plain, save_figure, style_axes
from core.importance.charts import Chart, Series
from core.importance.sharing import Sharing

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_CURVES = (("#6a45d1", "-"), ("#c77700", "-"), (MUTED, "--"))
_WIDTH, _HEIGHT = 5.6, 4.4


@dataclass(frozen=True, eq=False)
class SharingGrid:
    title: str
    sharing: Sharing
    columns: int


def save_charts(path: PathLike, panels: Sequence[Chart | SharingGrid]) -> None:
    """Two to a row, as PNG or SVG. Raises `SaveError`."""
    columns, rows = min(len(panels), 2), -(-len(panels) // 2)
    figure = new_figure(_WIDTH * columns, _HEIGHT * rows)
    figure.set_layout_engine("constrained", w_pad=0.15, h_pad=0.15)
    for number, panel in enumerate(panels, start=1):
        axes = figure.add_subplot(rows, columns, number)
        if isinstance(panel, Chart):
            _draw_chart(axes, panel)
        else:
            _draw_grid(axes, panel)
    save_figure(figure, path)


def _draw_chart(axes: "Axes", chart: Chart) -> None:
    style_axes(axes)
    _head(axes, chart.title, chart.caption)
    axes.set_xlabel(plain(chart.x_label, 60), color=MUTED)
    axes.set_ylabel(plain(chart.y_label, 45), color=MUTED)
    if not chart.series[0].name:
        _draw_dots(axes, chart.series[0])
        return
    for series, (colour, style) in zip(chart.series, _CURVES, strict=False):
        axes.plot(series.x, series.y, style, color=colour, label=series.name)
    axes.legend(frameon=False, fontsize=9)


def _draw_dots(axes: "Axes", series: Series) -> None:
    if series.errors is not None:
        low, high = series.y - series.errors, series.y + series.errors
        axes.vlines(series.x, low, high, color=MUTED, linewidth=0.6)
    if series.colours is None:
        axes.scatter(series.x, series.y, 9, _CURVES[0][0], alpha=0.7, linewidths=0)
    else:
        axes.scatter(series.x, series.y, 16, series.colours / 255, edgecolors=MUTED, linewidths=0.4)


def _draw_grid(axes: "Axes", grid: SharingGrid) -> None:
    first, second = (plain(each.name, 40) for each in (grid.sharing.first, grid.sharing.second))
    _head(axes, grid.title, f"Yellow serves {first}; blue, {second}; white, both; black, neither.")
    axes.imshow(grid.sharing.grid(grid.columns), interpolation="nearest")
    axes.set(xticks=[], yticks=[], anchor="N")


def _head(axes: "Axes", title: str, caption: str) -> None:
    lines = textwrap.wrap(plain(caption, 300), 74)
    axes.set_title(plain(title, 50), loc="left", color=INK, weight="bold", pad=10 + 11 * len(lines))
    axes.annotate(
        "\n".join(lines),
        (0, 1),
        (0, 6),
        xycoords="axes fraction",
        textcoords="offset points",
        va="bottom",
        fontsize=8.5,
        color=MUTED,
    )
