"""Figures for papers and slides. Matplotlib is imported only once one is drawn."""

from core.figures.layers import explanation_panels, save_explanation_figure
from core.figures.maps import map_figure, map_figure_png, save_map_figure
from core.figures.panels import Panel, Region
from core.figures.saving import FIGURE_FORMATS, save_figure
from core.figures.style import BLUE, INK, MUTED, RED, new_figure, plain, style_axes

__all__ = [
    "BLUE",
    "FIGURE_FORMATS",
    "INK",
    "MUTED",
    "RED",
    "Panel",
    "Region",
    "explanation_panels",
    "map_figure",
    "map_figure_png",
    "new_figure",
    "plain",
    "save_explanation_figure",
    "save_figure",
    "save_map_figure",
    "style_axes",
]
