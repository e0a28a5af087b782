"""Figures of maps over their pictures, with a title and a legend."""

import io
import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, BinaryIO

import numpy as np
from PIL import Image

from core.analysis.measured_map import MeasuredMap
from core.base.arrays import Bytes
from core.base.errors import PathLike, UsageError
from core.base.geometry import Region
from core.base.text import signed
from core.imaging.colours import ColourScale, under_map
from core.imaging.pictures import Picture, as_bytes
from core.model.explanation import Explanation
from core.model.maps import LayerMap, fitting_scale, layer_maps
from core.model.task import verdict_sentence
from core.reports.figures import MUTED, Sheet, save_figure

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure


_UNSEEN = 0.5
"""The light left to what a crop hides."""
_MID_GREY = 0.5

# Inches.
_MARGIN, _GAP, _TALLEST = 0.3, 0.14, 6.0
_TITLE, _SUBTITLE, _CAPTION, _OWN_BAR, _LEGEND = 0.34, 0.3, 0.28, 0.42, 0.68
_SHAPE = 0.5
"""Rows are added while that makes panels larger within this height for each unit of width."""


@dataclass(frozen=True, eq=False)
class Panel:
    """`rgba` may also be grey or RGB. A panel with a `scale` of its own gets its own bar."""

    rgba: Bytes
    layer_map: LayerMap | None = None
    title: str = ""
    scale: ColourScale | None = None
    boxes: Sequence[Region] = ()

    def aspect(self, zoom: Region) -> float:
        """Height over width of the part that is shown."""
        height, width = self.rgba.shape[:2]
        return float(height * (zoom.bottom - zoom.top) / (width * (zoom.right - zoom.left)))


def draw_panel(
    axes: "Axes", panel: Panel, scale: ColourScale | None, opacity: float, zoom: Region
) -> None:
    """The axes' coordinates are those of `Region`."""
    colours = np.asarray(Image.fromarray(panel.rgba).convert("RGBA"), np.float32) / 255
    rgb = _MID_GREY + (colours[..., :3] - _MID_GREY) * colours[..., 3:]
    shown = rgb if panel.layer_map is None else under_map(rgb, opacity)
    height, width = rgb.shape[:2]
    region = panel.layer_map.region((width, height)) if panel.layer_map else Region()
    left, top, right, bottom = np.rint(np.multiply(region, (width, height) * 2)).astype(int)
    light = np.full((height, width, 1), _UNSEEN)
    light[top:bottom, left:right] = 1
    _lay(axes, as_bytes(255 * light * shown), 1.0, Region())
    if panel.layer_map is not None and scale is not None:
        _lay(axes, panel.layer_map.covering(scale), opacity, region)
    axes.set(xlim=(zoom.left, zoom.right), ylim=(zoom.bottom, zoom.top))
    axes.set_axis_off()


def draw_box(axes: "Axes", box: Region) -> None:
    """White within black, so that it shows on any colour."""
    from matplotlib.patches import Rectangle

    size = (box.right - box.left, box.bottom - box.top)
    for colour, width in (("black", 2.4), ("white", 1.2)):
        axes.add_artist(Rectangle((box.left, box.top), *size, fill=False, ec=colour, lw=width))


def _lay(axes: "Axes", pixels: Bytes, opacity: float, region: Region) -> None:
    axes.imshow(
        pixels,
        extent=(region.left, region.right, region.bottom, region.top),
        origin="upper",
        aspect="auto",
        alpha=opacity,
        interpolation="antialiased",
    )


@dataclass(frozen=True)
class _PanelLayout:
    columns: int
    rows: int
    width: float
    height: float


@dataclass(frozen=True, eq=False)
class MapFigure:
    """All that a figure needs, as one value, which a worker process can draw."""

    panels: Sequence[Panel]
    scale: ColourScale | None
    """For the panels without one of their own."""
    classes: tuple[str, str]
    """(red, blue)."""
    title: str = ""
    subtitle: str = ""
    opacity: float = 0.7
    zoom: Region | None = None
    columns: int | None = None

    def save(self, target: PathLike | BinaryIO, width_px: int) -> None:
        save_figure(self.drawn(), target, width_px=width_px)

    def png(self, width_px: int) -> bytes:
        self.save(data := io.BytesIO(), width_px)
        return data.getvalue()

    def drawn(self) -> "Figure":
        """Its first axes are the panels', in order."""
        panels, scale, title, subtitle = self.panels, self.scale, self.title, self.subtitle
        shown = _checked(panels, scale, self.zoom)
        maps = [panel for panel in panels if panel.layer_map is not None]
        width = 8.0 if len(panels) == 1 else 11.0
        cells = _arrange(
            [panel.aspect(shown) for panel in panels], width - 2 * _MARGIN, self.columns
        )
        head = _MARGIN + _TITLE * bool(title) + _SUBTITLE * bool(subtitle)
        caption = _CAPTION * any(panel.title for panel in panels)
        pitch = caption + cells.height + _OWN_BAR * any(panel.scale for panel in maps) + _GAP
        foot = head + cells.rows * pitch
        sheet = Sheet(width, foot + (_LEGEND if maps else 0) + _MARGIN - _GAP)
        _headings(sheet, title, subtitle)
        places = [
            (x, head + row * pitch + caption) for x, row in _places(len(panels), cells, width)
        ]
        for panel, (x, top) in zip(panels, places, strict=True):
            wide = min(cells.width, cells.height / panel.aspect(shown))
            high = wide * panel.aspect(shown)
            axes = sheet.axes(x - wide / 2, top + (cells.height - high) / 2, wide, high)
            draw_panel(axes, panel, panel.scale or scale, self.opacity, shown)
            for box in panel.boxes:
                draw_box(axes, Region(*box))
        for panel, (x, top) in zip(panels, places, strict=True):
            sheet.text(x, top - _CAPTION / 2, panel.title, 10, cells.width, ha="center")
            if panel.scale and panel.layer_map:
                sheet.bar(
                    x, top + cells.height + 0.07, min(0.58 * cells.width, 2.4), panel.scale, 7.5
                )
        if maps:
            shared = scale if any(panel.scale is None for panel in maps) else None
            if key := shared or maps[0].scale:
                sheet.legend(foot + 0.08, key, self.classes, values=shared is not None)
        return sheet.figure


def _checked(panels: Sequence[Panel], scale: ColourScale | None, zoom: Region | None) -> Region:
    """The part of the zoom that lies on the picture."""
    if not panels or any(panel.layer_map and not (panel.scale or scale) for panel in panels):
        raise UsageError("a figure needs one or more panels, and a colour scale for each map")
    shown = Region(*(min(max(edge, 0.0), 1.0) for edge in zoom or Region()))
    if shown.left >= shown.right or shown.top >= shown.bottom:
        raise UsageError("the picture lies outside the view; zoom out and try again")
    return shown


def _arrange(aspects: Sequence[float], room: float, columns: int | None) -> _PanelLayout:
    aspect = max(aspects)

    def cells(count: int) -> _PanelLayout:
        width = (room - _GAP * (count - 1)) / count
        height = min(width * aspect, _TALLEST)
        return _PanelLayout(count, math.ceil(len(aspects) / count), width, height)

    def panel_width(each: _PanelLayout) -> float:
        return min(each.width, _SHAPE * room / each.rows / aspect)

    if columns or len(aspects) <= 2:
        return cells(min(columns or 2, len(aspects)))
    best = max(map(cells, range(1, len(aspects) + 1)), key=panel_width)
    return cells(math.ceil(len(aspects) / best.rows))


def _places(count: int, cells: _PanelLayout, width: float) -> list[tuple[float, int]]:
    """Each panel's middle, and its row."""
    step = cells.width + _GAP
    first = width / 2 - step * (cells.columns - 1) / 2
    return [(first + step * (n % cells.columns), n // cells.columns) for n in range(count)]


def _headings(sheet: Sheet, title: str, subtitle: str) -> None:
    room = sheet.width - 2 * _MARGIN
    sheet.text(_MARGIN, _MARGIN + 0.1, title, 15, room, weight="bold")
    sheet.text(_MARGIN, _MARGIN + _TITLE * bool(title) + 0.07, subtitle, 10.5, room, color=MUTED)


def explanation_panels(
    why: Explanation, rgba: Bytes, palette: str = "paper", measured: MeasuredMap | None = None
) -> list[Panel]:
    """The picture, then each layer on a scale of its own: a coarse node holds more than a pixel."""
    maps = [layer_maps(why, layer.name)[0] for layer in why.network.map_layers]
    maps += [measured.layer_map(why.network.input)] if measured else []
    return [
        Panel(rgba, None, "Image"),
        Panel(_as_seen(why, rgba), None, "What the network sees"),
        *(Panel(rgba, each, each.title, fitting_scale([each], palette)) for each in maps),
    ]


def _as_seen(why: Explanation, rgba: Bytes) -> Bytes:
    """The input as the first layer reads it, stretched back to the picture's proportions."""
    size = (rgba.shape[1], rgba.shape[0])
    seen = as_bytes(255 * why.network.input.over_picture(why.run.seen(), size, 0.5))
    return np.asarray(Image.fromarray(seen).resize(size).convert("RGBA"))


def score_words(why: Explanation) -> str:
    """The score, with the parts of it that the maps leave out."""
    apart = {"found elsewhere too": why.elsewhere, "bias": why.bias if why.rule else 0.0}
    apart |= {"without a place": why.unplaced}
    parts = " and ".join(f"{signed(part)} is {name}" for name, part in apart.items() if part)
    return f"Score {signed(why.score)}" + (f", of which {parts}" if parts else "")


def save_explanation_figure(
    why: Explanation,
    picture: Picture,
    target: PathLike | BinaryIO,
    *,
    palette: str = "paper",
    width_px: int = 1600,
    measured: MeasuredMap | None = None,
) -> None:
    """Every layer over the picture, with the verdict and a legend. Raises `SaveError`."""
    rule = f"; {why.rule} rule" if why.rule else ""
    facts = f"{verdict_sentence(why.verdict)} {score_words(why)}{rule}."
    panels = explanation_panels(why, picture.rgba, palette, measured)
    columns = 3 if len(panels) == 3 else None
    MapFigure(panels, None, why.classes, picture.name, facts, columns=columns).save(
        target, width_px
    )
