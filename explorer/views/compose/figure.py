"""What the composer adds to a figure of its map: the shares, and any "before"."""

from dataclasses import replace
from typing import TYPE_CHECKING

from core.phrases import signed
from explorer.session.composition import Composition
from explorer.views.compose.comparison import Comparison
from explorer.views.scene.share_bars import lines_of

if TYPE_CHECKING:
    from explorer.state.map_figure import MapFigure

_MOST_SHARES = 6


def scene_figure(
    composition: Composition, comparison: Comparison, figure: "MapFigure"
) -> "MapFigure":
    shown = composition.inspection.shown
    assert shown is not None
    lines = lines_of(shown, None)
    if len(lines) <= _MOST_SHARES:
        shares = ", ".join(f"{line.name} {signed(line.written)}" for line in lines)
        figure = replace(figure, subtitle=f"{figure.subtitle} Shares: {shares}.")
    if len(figure.panels) == 1 and not (shown.question.view.responses or shown.question.only):
        panels = comparison.around(figure.panels[0])
        figure = replace(figure, panels=panels, columns=len(panels))
    return figure
