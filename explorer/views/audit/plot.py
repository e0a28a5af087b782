"""Object against background evidence, a point for each picture."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pyqtgraph as pg
from PyQt6.QtCore import Qt, pyqtSignal
from PyQt6.QtWidgets import QSizePolicy, QWidget

from core.audit import Case
from explorer.views.audit.paint import status_fill
from explorer.views.common.plots import make_plot
from explorer.views.common.theme import theme
from explorer.views.common.widgets import column, plain_tip

_TIP = (
    "Where the map puts each picture's evidence. Above the dashed line the background outweighs "
    "the object, and the picture is flagged. Click a point to open its picture."
)


class EvidencePlot(QWidget):
    chosen = pyqtSignal(str)

    def __init__(self) -> None:
        super().__init__()
        self.view = make_plot("Evidence plot", _TIP, "Evidence on object and rim", "On background")
        self.points = pg.ScatterPlotItem(size=8, hoverable=True, hoverSize=12, tip=_tip)
        self._ring, self._border = (
            pg.ScatterPlotItem(size=16, brush=None),
            pg.InfiniteLine(angle=45),
        )
        self._ring.setAcceptedMouseButtons(Qt.MouseButton.NoButton)
        self._note = pg.LabelItem(
            "flagged above the line", parent=self.view.getViewBox(), size="8pt"
        )
        self._note.anchor(itemPos=(0, 0), parentPos=(0, 0), offset=(4, -6))
        for item in (self._border, self.points, self._ring):
            self.view.addItem(item)
        for side in ("left", "bottom"):
            self.view.getAxis(side).setStyle(maxTickLevel=0)
        self._cases: list[Case] = []
        self._places: dict[str, tuple[float, float]] = {}
        self.points.sigClicked.connect(self._clicked)
        theme.changed.connect(self._colour)
        self.setLayout(column(self.view))
        self.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Ignored)

    def show_cases(self, cases: Sequence[Case]) -> None:
        self._cases = [case for case in reversed(cases) if case.evidence]  # The worst lie on top.
        self._places = {
            c.name: (e.object + e.rim, e.background) for c in self._cases if (e := c.evidence)
        }
        spread = np.array([(-0.1, -0.1), (0.5, 0.5), *self._places.values()])
        across, up = zip(spread.min(axis=0), spread.max(axis=0), strict=True)
        up = (up[0], up[1] + 0.15 * (up[1] - up[0]))  # Room for the note.
        self.view.setRange(xRange=across, yRange=up, padding=0.08)
        self._colour()

    def mark(self, name: str) -> None:
        place = self._places.get(name)
        self._ring.setData(spots=[{"pos": place}] if place else [])

    def _colour(self) -> None:
        colours = theme.colours
        self._border.setPen(pg.mkPen(colours.muted, style=Qt.PenStyle.DashLine))
        self._note.setText(self._note.text, color=colours.muted)
        self._ring.setPen(pg.mkPen(colours.text, width=1.5))
        spots = [
            {"pos": self._places[case.name], "data": case.name, "brush": status_fill(case.status)}
            for case in self._cases
        ]
        self.points.setData(spots=spots, pen=pg.mkPen(colours.panel, width=0.8))

    def _clicked(self, _item: Any, points: Sequence[Any]) -> None:
        self.chosen.emit(points[0].data())


def _tip(x: float, y: float, data: str) -> str:
    return plain_tip(data)
