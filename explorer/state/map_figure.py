"""All that a figure of maps needs, as one value. A worker process draws it without loading Qt."""

import io
from dataclasses import dataclass, replace
from pathlib import Path
from typing import BinaryIO

import numpy as np
from PIL import Image

from core.base.geometry import Region
from core.imaging.colours import ColourScale
from core.reports.map_figures import Panel, save_map_figure


@dataclass(frozen=True, eq=False)
class MapFigure:
    """See `core.figures.map_figure`. Here a panel's pixels may also be grey or RGB."""

    panels: tuple[Panel, ...]
    scale: ColourScale | None
    classes: tuple[str, str]
    title: str
    subtitle: str
    opacity: float
    zoom: Region
    columns: int | None = None

    def save(self, target: Path | BinaryIO, width_px: int) -> None:
        save_map_figure(
            target,
            [_with_alpha(panel) for panel in self.panels],
            self.scale,
            self.classes,
            width_px=width_px,
            title=self.title,
            subtitle=self.subtitle,
            opacity=self.opacity,
            zoom=self.zoom,
            columns=self.columns,
        )

    def png(self, width_px: int) -> bytes:
        data = io.BytesIO()
        self.save(data, width_px)
        return data.getvalue()


def _with_alpha(panel: Panel) -> Panel:
    return replace(panel, rgba=np.asarray(Image.fromarray(panel.rgba).convert("RGBA")))
