"""An audit's results: the finding above, the ranked pictures, and a closer look."""

from collections.abc import Sequence

from PyQt6.QtGui import QImage
from PyQt6.QtWidgets import (
    QWidget,
)

from core.shortcuts.audit import wording
from core.shortcuts.audit.cases import Case
from explorer.session.audit import AuditRun
from explorer.tabs.audit.banner import SummaryBanner
from explorer.tabs.audit.case_view import CaseView
from explorer.tabs.audit.colours import verdict_ink
from explorer.widgets.controls import (
    Segments,
    card,
    column,
    row,
)
from explorer.widgets.tile_grid import Tile, TileGrid

_LEAST_WIDTH = 120
"""Wide enough for the longest verdict."""

_SIDES = [
    ("unseen", "Unseen", "The pictures that the model was not trained on"),
    ("seen", "Trained On", "The pictures that the model was trained on, and their copies"),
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


class ResultsPage(QWidget):
    def __init__(self, run: AuditRun, banner: SummaryBanner, case_view: CaseView) -> None:
        super().__init__()
        self._run, self.banner, self.case_view = run, banner, case_view
        self._shown_for: tuple[object, str] = (None, "")
        self.which, self.sides, self.gallery = Segments(_MODELS), Segments(_SIDES), CaseGallery()
        pictures = card(self.sides, self.gallery, margin=6)
        pictures.setMinimumWidth(3 * _LEAST_WIDTH + 28)
        lower = row(spacing=8)
        lower.addLayout(column(self.which, pictures), 2)
        lower.addWidget(case_view, 7)
        self.setLayout(column(banner, lower, spacing=8, grow=lower))
        self.which.chosen.connect(lambda key: run.show_mended(key == "after"))
        self.sides.chosen.connect(self._fill)
        self.gallery.moved.connect(lambda n: self._show_case(self.gallery.shown[n].name))
        for strip in case_view.strips:
            strip.grid.chosen.connect(lambda n, own=strip: self.gallery.select_case(own.donors[n]))
        run.changed.connect(self.refresh)

    @property
    def seen(self) -> bool:
        return self.sides.current == "seen"

    def refresh(self) -> None:
        if not (audit := self._run.shown):
            return
        if self._shown_for[0] != audit.root:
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
        audit, last = self._run.shown, self._shown_for[1]
        assert audit
        self.banner.show_side(self.seen)
        self.gallery.show_cases(cases := audit.ranked(self.seen))
        self.gallery.select_case(last if any(x.name == last for x in cases) else cases[0].name)

    def _show_case(self, name: str) -> None:
        if audit := self._run.shown:
            self._shown_for = (audit.root, name)
            self.case_view.show_case(audit, audit.case(name))
            self._run.note_case(name)
