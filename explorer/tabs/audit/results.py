"""An audit's results: the finding above, the ranked pictures, and a closer look."""

from PyQt6.QtGui import QImage, QShowEvent
from PyQt6.QtWidgets import QWidget

from core.shortcuts.audit import wording
from core.shortcuts.audit.cases import Case
from explorer.session.audit import LAST_CASE, AuditRun
from explorer.tabs.audit.banner import SummaryBanner
from explorer.tabs.audit.case_view import CaseView
from explorer.tabs.audit.colours import verdict_ink
from explorer.tabs.audit.review import ReviewSheet
from explorer.widgets.controls import Segments, card, column, row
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


class ResultsPage(QWidget):
    def __init__(self, run: AuditRun) -> None:
        super().__init__()
        self._run, self._settings = run, run.session.settings
        self._cases: list[Case] = []
        self.banner, self.case_view = SummaryBanner(run), CaseView(run)
        self.keys = *self.case_view.commands, self.banner.table_export
        self.which, self.sides = Segments(_MODELS), Segments(_SIDES)
        self.gallery = TileGrid("Audited pictures, the most surprising first", _LEAST_WIDTH)
        pictures = card(self.sides, self.gallery, margin=6)
        pictures.setMinimumWidth(3 * _LEAST_WIDTH + 28)
        lower = row(spacing=8)
        lower.addLayout(column(self.which, pictures), 2)
        lower.addWidget(self.case_view, 7)
        self.setLayout(column(self.banner, lower, spacing=8, grow=lower))
        self.setFocusProxy(self.gallery)
        self.which.chosen.connect(self._choose_model)
        self.sides.chosen.connect(lambda key: self._show_side(key == "seen"))
        self.gallery.moved.connect(self._show_case)
        for strip in self.case_view.strips:
            strip.grid.chosen.connect(lambda n, own=strip: self.select_case(own.donors[n]))
        run.changed.connect(self.refresh)
        run.session.notes.changed.connect(self._follow_notes)

    def refresh(self) -> None:
        """On the picture last seen, if the audit holds it."""
        run, audit, last = self._run, self._run.shown, self._settings.get(LAST_CASE, "")
        counts = {key: sum(c.seen == (key == "seen") for c in audit.cases) for key, _, _ in _SIDES}
        for key, title, _ in _SIDES:
            self.sides.buttons[key].setText(f"{title} {counts[key]:,}")
        self.sides.setVisible(all(counts.values()))
        mending = run.results and run.results.mending
        self.which.setVisible(bool(mending and mending.after.cases))
        self.which.set_current("after" if run.shows_mended else "before")
        leading = audit.leads_with_seen or not counts["unseen"]
        self._show_side(next((case.seen for case in audit.cases if case.name == last), leading))

    def select_case(self, name: str) -> None:
        """Or the first, if that one is not listed."""
        self.gallery.select(next((n for n, x in enumerate(self._cases) if x.name == name), 0))

    def showEvent(self, event: QShowEvent | None) -> None:
        self._run.follow_notes()

    def _follow_notes(self) -> None:
        """One revision serves for all that is done in other tabs, or in one review."""
        if self.isVisible() and not any(x.isVisible() for x in self.findChildren(ReviewSheet)):
            self._run.follow_notes()

    def _choose_model(self, key: str) -> None:
        if self._run.results:
            self._run.show(self._run.results, mended=key == "after")

    def _show_side(self, seen: bool) -> None:
        self.sides.set_current("seen" if seen else "unseen")
        self.banner.show_side(seen)
        self.gallery.show_tiles([])
        self._cases, last = list(self._run.shown.ranked(seen)), self._settings.get(LAST_CASE, "")
        self.gallery.show_tiles(len(self._cases), self._tile)
        self.select_case(last)

    def _show_case(self, number: int) -> None:
        self.case_view.show_case(self._cases[number])
        self._settings.set(LAST_CASE, self._cases[number].name)

    def _tile(self, number: int) -> Tile:
        title = wording.title(case := self._cases[number])
        tip = f"{case.name}\n{title}. {wording.case_sentence(case)}"
        return Tile(QImage.fromData(case.thumbnail), title, tip, verdict_ink(case.outcome))
