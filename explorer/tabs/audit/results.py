"""An audit's results: the finding above, the ranked pictures, and a closer look."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pyqtgraph as pg
from PyQt6.QtCore import Qt, pyqtSignal
from PyQt6.QtGui import QImage
from PyQt6.QtWidgets import (
    QSizePolicy,
    QStackedWidget,
    QWidget,
)

from core.base.text import counted
from core.reports.audit import COLOURS
from core.shortcuts.audit import wording
from core.shortcuts.audit.cases import Case
from explorer.session.audit import AuditRun
from explorer.tabs.audit.banner import SummaryBanner
from explorer.tabs.audit.case_view import CaseView
from explorer.tabs.audit.colours import verdict_ink
from explorer.tabs.audit.suspects import SuspectsView
from explorer.widgets.controls import (
    Segments,
    button,
    card,
    column,
    label,
    plain_caption,
    plain_tip,
    row,
)
from explorer.widgets.plots import make_plot
from explorer.widgets.theme import theme
from explorer.widgets.tile_grid import Tile, TileGrid

_LEAST_WIDTH = 112
"""Wide enough for the longest verdict."""

_TIP = (
    "A dot is a picture, in the colour of its verdict. Above the dashed line, its map puts more on "
    "the background than on the object. Click a dot to open it."
)

_SIDES = [
    ("unseen", "Unseen", "The pictures that the model was not trained on"),
    ("seen", "Trained On", "The pictures that the model was trained on, and their copies"),
]
_VIEWS = [
    ("case", "This Picture", "The chosen picture, on other backgrounds"),
    ("suspects", "Suspect Patterns", "What it is in the backgrounds that the model goes by"),
    ("plot", "All Pictures", "Each picture's evidence on the object and on the background"),
]
_MODELS = [
    ("before", "Before", "Show the original model's audit"),
    ("after", "After Mending", "Show the mended model's audit"),
]


class CaseGallery(TileGrid):
    def __init__(self) -> None:
        super().__init__("Audited pictures, the most surprising first", _LEAST_WIDTH)
        self.shown: list[Case] = []

    def show_cases(self, cases: Sequence[Case]) -> None:
        self.shown = list(cases)
        self.show_tiles(0, self._tile)
        self.show_tiles(len(cases), self._tile)

    def select_case(self, name: str) -> None:
        self.select([case.name for case in self.shown].index(name))

    def _tile(self, number: int) -> Tile:
        case = self.shown[number]
        tip = f"{case.name}\n{wording.title(case)}. {wording.case_sentence(case)}"
        image = QImage.fromData(case.thumbnail) if case.thumbnail else None
        return Tile(image, wording.title(case), tip, verdict_ink(case.outcome))


class EvidencePlot(QWidget):
    chosen = pyqtSignal(str)

    def __init__(self) -> None:
        super().__init__()
        self.view = make_plot(
            "Evidence plot",
            _TIP,
            "Evidence on the object and its rim",
            "Evidence on the background",
        )
        self.points = pg.ScatterPlotItem(size=11, hoverable=True, hoverSize=15, tip=_tip)
        self._ring, self._border = (
            pg.ScatterPlotItem(size=20, brush=None),
            pg.InfiniteLine(angle=45),
        )
        self._ring.setAcceptedMouseButtons(Qt.MouseButton.NoButton)
        for item in (self._border, self.points, self._ring):
            self.view.addItem(item)
        for side in ("left", "bottom"):
            self.view.getAxis(side).setStyle(maxTickLevel=0)
        self._cases: list[Case] = []
        self._places: dict[str, tuple[float, float]] = {}
        self.points.sigClicked.connect(self._clicked)
        theme.changed.connect(self._colour)
        self.setLayout(column(card(self.view, label(_TIP, "hint", wrap=True), grow=self.view)))
        self.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Ignored)

    def show_cases(self, cases: Sequence[Case]) -> None:
        self._cases = [case for case in reversed(cases) if case.evidence]  # The worst lie on top.
        self._places = {
            c.name: (e.object + e.rim, e.background) for c in self._cases if (e := c.evidence)
        }
        spread = np.array([(-0.1, -0.1), (0.5, 0.5), *self._places.values()])
        across, up = zip(spread.min(axis=0), spread.max(axis=0), strict=True)
        self.view.setRange(xRange=across, yRange=up, padding=0.08)
        self._colour()

    def mark(self, name: str) -> None:
        place = self._places.get(name)
        self._ring.setData(spots=[{"pos": place}] if place else [])

    def _colour(self) -> None:
        colours = theme.colours
        self._border.setPen(pg.mkPen(colours.muted, style=Qt.PenStyle.DashLine))
        self._ring.setPen(pg.mkPen(colours.text, width=1.5))
        spots = [
            {"pos": self._places[case.name], "data": case.name, "brush": COLOURS[case.outcome][0]}
            for case in self._cases
        ]
        self.points.setData(spots=spots, pen=pg.mkPen(colours.muted, width=0.6))

    def _clicked(self, _item: Any, points: Sequence[Any]) -> None:
        self.chosen.emit(points[0].data())


def _tip(x: float, y: float, data: str) -> str:
    return plain_tip(data)


class ResultsPage(QWidget):
    def __init__(
        self, run: AuditRun, banner: SummaryBanner, case_view: CaseView, suspects: SuspectsView
    ) -> None:
        super().__init__()
        self._run, self.banner, self.case_view, self.suspects = run, banner, case_view, suspects
        self._had_verdicts = False
        self._shown_for: tuple[object, str] = (None, "")
        self.which, self.sides, self.views = map(Segments, (_MODELS, _SIDES, _VIEWS))
        self.gallery, self.plot, self._stack = CaseGallery(), EvidencePlot(), QStackedWidget()
        self._pages = {"case": case_view, "suspects": suspects, "plot": self.plot}
        for page in self._pages.values():
            self._stack.addWidget(page)
        self.all_button = button("All", "List all the pictures again", suspects.list_all, "close")
        self.all_button.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Fixed)
        pictures = card(self.sides, self.all_button, self.gallery, margin=6)
        pictures.setMinimumWidth(364)
        lower = row(spacing=8)
        lower.addLayout(column(self.which, pictures), 2)
        lower.addLayout(column(self.views, self._stack), 7)
        self.setLayout(column(banner, lower, spacing=8, grow=lower))
        self.which.chosen.connect(lambda key: run.show_mended(key == "after"))
        self.sides.chosen.connect(self._fill)
        self.views.chosen.connect(self._show_view)
        self.gallery.moved.connect(lambda n: self._show_case(self.gallery.shown[n].name))
        self.gallery.clicked.connect(lambda: self._show_view("case"))
        self.gallery.activated.connect(lambda: self._show_view("case"))
        suspects.listed.connect(self._list_only)
        for wanted in (self.plot.chosen, case_view.strip.donor_opened, suspects.case_wanted):
            wanted.connect(self._open)
        run.changed.connect(self.refresh)

    @property
    def seen(self) -> bool:
        return self.sides.current == "seen"

    def refresh(self) -> None:
        if not (audit := self._run.shown):
            return
        had, self._had_verdicts = self._had_verdicts, any(c.exchanges for c in audit.cases)
        first_verdicts = self._had_verdicts and not had
        if self._shown_for[0] != audit.root or first_verdicts:
            wanted, self._run.wanted_case = self._run.wanted_case, ""
            self._shown_for = (audit.root, wanted)
            seen = audit.leads_with_seen or any(c.seen for c in audit.cases if c.name == wanted)
            self.sides.set_current("seen" if seen else "unseen")
        counts = {key: sum(c.seen == (key == "seen") for c in audit.cases) for key, _, _ in _SIDES}
        for key, title, _ in _SIDES:
            self.sides.buttons[key].setText(f"{title} {counts[key]:,}")
        self.sides.setVisible(all(counts.values()))
        mending = self._run.results and self._run.results.mending
        self.which.setVisible(bool(mending and mending.after.cases))
        self.which.set_current("after" if self._run.shows_mended else "before")
        if not counts[self.sides.current]:
            self.sides.set_current("unseen" if self.seen else "seen")
        self._fill()

    def _fill(self) -> None:
        audit = self._run.shown
        assert audit
        self.banner.show_side(self.seen)
        self.plot.show_cases(audit.ranked(self.seen))
        traced = any(case.evidence for case in audit.cases)
        self.views.setVisible(traced)
        if not traced:
            self._show_view("case")
        self.suspects.follow(audit, self.seen)
        self.suspects.list_all()

    def _list_only(self, title: str, names: Sequence[str] | None) -> None:
        """The pictures that a suspect pattern concerns; with None, all."""
        audit, last = self._run.shown, self._shown_for[1]
        assert audit
        cases = [audit.case(name) for name in names] if names else audit.ranked(self.seen)
        self.all_button.setText(plain_caption(f"{title}: {counted(len(cases), 'picture')}"))
        self.all_button.setVisible(bool(names))
        self.gallery.show_cases(cases)
        self.gallery.select_case(
            last if any(case.name == last for case in cases) else cases[0].name
        )

    def _open(self, name: str) -> None:
        if all(case.name != name for case in self.gallery.shown):
            self.suspects.list_all()
        self.gallery.select_case(name)
        self._show_view("case")

    def _show_view(self, key: str) -> None:
        self.views.set_current(key)
        self._stack.setCurrentWidget(self._pages[key])

    def _show_case(self, name: str) -> None:
        if audit := self._run.shown:
            self._shown_for = (audit.root, name)
            self.case_view.show_case(audit, audit.case(name))
            self.plot.mark(name)
            self._run.note_case(name)
