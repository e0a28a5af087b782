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


def _draw_panel(
    axes: "Axes", panel: Panel, scale: ColourScale | None, opacity: float, zoom: Region
) -> None:
    """The axes' coordinates are those of `Region`."""
    from matplotlib.patches import Rectangle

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
    for left, top, right, bottom in panel.boxes:
        for colour, line in (("black", 2.4), ("white", 1.2)):  # So that it shows on any colour.
            box = Rectangle((left, top), right - left, bottom - top, fill=False, ec=colour, lw=line)
            axes.add_artist(box)


def _lay(axes: "Axes", pixels: Bytes, opacity: float, region: Region) -> None:
    axes.imshow(
        pixels,
        extent=(region.left, region.right, region.bottom, region.top),
        origin="upper",
        aspect="auto",
        alpha=opacity,
        interpolation="antialiased",
    )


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
        panels, zoom = self.panels, _on_picture(self.zoom or Region())
        maps = [panel for panel in panels if panel.layer_map]
        if not panels or not (self.scale or all(panel.scale for panel in maps)):
            raise UsageError("a figure needs one or more panels, and a colour scale for each map")

        # Each panel has a cell of the same size.
        aspects = [panel.aspect(zoom) for panel in panels]
        room = (8.0 if len(panels) == 1 else 11.0) - 2 * _MARGIN
        columns = min(self.columns or _best_columns(len(panels), max(aspects), room), len(panels))
        width = _cell_width(columns, room)
        height = min(width * max(aspects), _TALLEST)

        # From the top of the sheet: title, subtitle, rows of cells, legend.
        head = _MARGIN + _TITLE * bool(self.title)
        body = head + _SUBTITLE * bool(self.subtitle)
        caption = _CAPTION * any(panel.title for panel in panels)
        pitch = caption + height + _OWN_BAR * any(panel.scale for panel in maps) + _GAP
        foot = body + math.ceil(len(panels) / columns) * pitch

        sheet = Sheet(room + 2 * _MARGIN, foot + (_LEGEND if maps else 0) + _MARGIN - _GAP)
        sheet.text(_MARGIN, _MARGIN + 0.1, self.title, 15, room, weight="bold")
        sheet.text(_MARGIN, head + 0.07, self.subtitle, 10.5, room, color=MUTED)
        for number, (panel, aspect) in enumerate(zip(panels, aspects, strict=True)):
            row, column = divmod(number, columns)
            x, top = _MARGIN + column * (width + _GAP) + width / 2, body + row * pitch + caption
            wide = min(width, height / aspect)
            axes = sheet.axes(x - wide / 2, top + (height - wide * aspect) / 2, wide, wide * aspect)
            _draw_panel(axes, panel, panel.scale or self.scale, self.opacity, zoom)
            sheet.text(x, top - _CAPTION / 2, panel.title, 10, width, ha="center")
            if panel.scale and panel.layer_map:
                sheet.bar(x, top + height + 0.07, min(0.58 * width, 2.4), panel.scale, 7.5)
        shared = any(panel.scale is None for panel in maps)
        if maps and (scale := self.scale if shared else maps[0].scale):
            sheet.legend(foot + 0.08, scale, self.classes, values=shared)
        return sheet.figure


def _on_picture(zoom: Region) -> Region:
    shown = Region(*(min(max(edge, 0.0), 1.0) for edge in zoom))
    if shown.left >= shown.right or shown.top >= shown.bottom:
        raise UsageError("the picture lies outside the view; zoom out and try again")
    return shown


def _cell_width(columns: int, room: float) -> float:
    return (room - _GAP * (columns - 1)) / columns


def _best_columns(count: int, aspect: float, room: float) -> int:
    def panel_width(columns: int) -> float:
        return min(_cell_width(columns, room), _SHAPE * room / math.ceil(count / columns) / aspect)

    if count <= 2:
        return count
    rows = math.ceil(count / max(range(1, count + 1), key=panel_width))
    return math.ceil(count / rows)  # As evenly as those rows allow.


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
    maps = [layer_maps(why, layer.name)[0] for layer in why.network.map_layers]
    maps += [measured.layer_map(why.network.input)] if measured else []
    panels = [
        Panel(picture.rgba, None, "Image"),
        Panel(_as_seen(why, picture.rgba), None, "What the network sees"),
        # Each on a scale of its own: a coarse node holds more than a pixel.
        *(Panel(picture.rgba, each, each.title, fitting_scale([each], palette)) for each in maps),
    ]
    columns = 3 if len(panels) == 3 else None
    figure = MapFigure(panels, None, why.classes, picture.name, facts, columns=columns)
    figure.save(target, width_px)
