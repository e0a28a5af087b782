"""Maps over their pictures, side by side, with a title and a legend."""

import io
import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, BinaryIO

from core.colours import ColourScale
from core.errors import PathLike, UsageError
from core.figures.panels import Panel, Region, draw_box, draw_panel
from core.figures.saving import save_figure
from core.figures.sheet import Sheet
from core.figures.style import MUTED

if TYPE_CHECKING:
    from matplotlib.figure import Figure

# Inches.
_MARGIN, _GAP, _TALLEST = 0.3, 0.14, 6.0
_TITLE, _SUBTITLE, _CAPTION, _OWN_BAR, _LEGEND = 0.34, 0.3, 0.28, 0.42, 0.68
_SHAPE = 0.5
"""Rows are added while that makes panels larger within this height for each unit of width."""


@dataclass(frozen=True)
class _Cells:
    columns: int
    rows: int
    width: float
    height: float


def save_map_figure(
    target: PathLike | BinaryIO,
    panels: Sequence[Panel],
    scale: ColourScale | None,
    classes: tuple[str, str],
    *,
    width_px: int = 1600,
    format: str | None = None,
    **options: Any,
) -> None:
    """Draw as `map_figure`, which takes the `options`, and save as `save_figure`."""
    figure = map_figure(panels, scale, classes, **options)
    save_figure(figure, target, width_px=width_px, format=format)


def map_figure_png(
    panels: Sequence[Panel], scale: ColourScale | None, classes: tuple[str, str], **options: Any
) -> bytes:
    """As `save_map_figure`, for the clipboard."""
    data = io.BytesIO()
    save_map_figure(data, panels, scale, classes, **options)
    return data.getvalue()


def map_figure(
    panels: Sequence[Panel],
    scale: ColourScale | None,
    classes: tuple[str, str],
    *,
    title: str = "",
    subtitle: str = "",
    opacity: float = 0.7,
    zoom: Region | None = None,
    boxes: Sequence[Region] = (),
    columns: int | None = None,
) -> "Figure":
    """`scale` serves the panels without one of their own; `classes` is (red, blue).

    `zoom` and `boxes` apply to every panel. The figure's first axes are the panels', in order.
    """
    shown = _checked(panels, scale, zoom)
    maps = [panel for panel in panels if panel.layer_map is not None]
    width = 8.0 if len(panels) == 1 else 11.0
    cells = _arrange([panel.aspect(shown) for panel in panels], width - 2 * _MARGIN, columns)
    head = _MARGIN + _TITLE * bool(title) + _SUBTITLE * bool(subtitle)
    caption = _CAPTION * any(panel.title for panel in panels)
    pitch = caption + cells.height + _OWN_BAR * any(panel.scale for panel in maps) + _GAP
    foot = head + cells.rows * pitch
    sheet = Sheet(width, foot + (_LEGEND if maps else 0) + _MARGIN - _GAP)
    _headings(sheet, title, subtitle)
    places = [(x, head + row * pitch + caption) for x, row in _places(len(panels), cells, width)]
    for panel, (x, top) in zip(panels, places, strict=True):
        wide = min(cells.width, cells.height / panel.aspect(shown))
        high = wide * panel.aspect(shown)
        axes = sheet.axes(x - wide / 2, top + (cells.height - high) / 2, wide, high)
        draw_panel(axes, panel, panel.scale or scale, opacity, shown)
        for box in (*boxes, *panel.boxes):
            draw_box(axes, Region(*box))
    for panel, (x, top) in zip(panels, places, strict=True):
        sheet.text(x, top - _CAPTION / 2, panel.title, 10, cells.width, ha="center")
        if panel.scale and panel.layer_map:
            sheet.bar(x, top + cells.height + 0.07, min(0.58 * cells.width, 2.4), panel.scale, 7.5)
    if maps:
        shared = scale if any(panel.scale is None for panel in maps) else None
        if key := shared or maps[0].scale:
            sheet.legend(foot + 0.08, key, classes, values=shared is not None)
    return sheet.figure


def _checked(panels: Sequence[Panel], scale: ColourScale | None, zoom: Region | None) -> Region:
    """The part of the zoom that lies on the picture."""
    if not panels or any(panel.layer_map and not (panel.scale or scale) for panel in panels):
        raise UsageError("a figure needs one or more panels, and a colour scale for each map")
    shown = Region(*(min(max(edge, 0.0), 1.0) for edge in zoom or Region()))
    if shown.left >= shown.right or shown.top >= shown.bottom:
        raise UsageError("the picture lies outside the view; zoom out and try again")
    return shown


def _arrange(aspects: Sequence[float], room: float, columns: int | None) -> _Cells:
    aspect = max(aspects)

    def cells(count: int) -> _Cells:
        width = (room - _GAP * (count - 1)) / count
        height = min(width * aspect, _TALLEST)
        return _Cells(count, math.ceil(len(aspects) / count), width, height)

    def panel_width(each: _Cells) -> float:
        return min(each.width, _SHAPE * room / each.rows / aspect)

    if columns or len(aspects) <= 2:
        return cells(min(columns or 2, len(aspects)))
    best = max(map(cells, range(1, len(aspects) + 1)), key=panel_width)
    return cells(math.ceil(len(aspects) / best.rows))


def _places(count: int, cells: _Cells, width: float) -> list[tuple[float, int]]:
    """Each panel's middle, and its row."""
    step = cells.width + _GAP
    first = width / 2 - step * (cells.columns - 1) / 2
    return [(first + step * (n % cells.columns), n // cells.columns) for n in range(count)]


def _headings(sheet: Sheet, title: str, subtitle: str) -> None:
    room = sheet.width - 2 * _MARGIN
    sheet.text(_MARGIN, _MARGIN + 0.1, title, 15, room, weight="bold")
    sheet.text(_MARGIN, _MARGIN + _TITLE * bool(title) + 0.07, subtitle, 10.5, room, color=MUTED)
