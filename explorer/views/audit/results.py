"""The finding above, the ranked pictures and their plot on the left, and one case on the right."""

from PyQt6.QtWidgets import QWidget

from explorer.session.session import Session
from explorer.views.audit.banner import Banner
from explorer.views.audit.case_view import CaseView
from explorer.views.audit.commands import Commands
from explorer.views.audit.gallery import CaseGallery
from explorer.views.audit.plot import EvidencePlot
from explorer.views.audit.run import AuditRun
from explorer.views.common.widgets import Segments, button, card, column, row

_SIDES = [
    ("unseen", "Unseen", "The pictures that the model was not trained on"),
    ("seen", "Trained On", "The pictures that the model was trained on, and their copies"),
]


class Results(QWidget):
    def __init__(self, session: Session, run: AuditRun, commands: Commands) -> None:
        super().__init__()
        self._run = run
        self._shown_for: tuple[object, str] = (None, "")
        self.banner, self.case_view = Banner(run, commands), CaseView(session, commands)
        self.sides, self.gallery, self.plot = Segments(_SIDES), CaseGallery(), EvidencePlot()
        self.donors_button = button(
            "Donors…", "Look through the backgrounds that were used, and reject or restore some",
            lambda: commands.review_donors(self.seen),
        )  # fmt: skip
        pictures = card(row(self.sides, None, self.donors_button), self.gallery, margin=6)
        left, lower = column(self.banner.which, spacing=8), row(spacing=8)
        left.addWidget(pictures, 2)
        left.addWidget(card(self.plot, margin=4), 1)
        pictures.setMinimumWidth(364)
        lower.addLayout(left, 2)
        lower.addWidget(self.case_view, 7)
        self.setLayout(column(self.banner, lower, spacing=8, grow=lower))
        self.sides.chosen.connect(self._fill)
        self.gallery.chosen.connect(self._show_case)
        self.plot.chosen.connect(self.gallery.select)
        self.case_view.strip.donor_opened.connect(self.gallery.select)
        self.case_view.strip.rejected.connect(commands.reject)
        self.case_view.loaded.connect(commands.case.follow)
        run.changed.connect(self.refresh)
        run.busy_changed.connect(self._enable)

    @property
    def seen(self) -> bool:
        return self.sides.current == "seen"

    def refresh(self) -> None:
        if not (audit := self._run.shown):
            return
        if self._shown_for[0] is None or self._shown_for[0] != audit.root:
            self._shown_for = (audit.root, "")
            self.sides.set_current("seen" if audit.leads_with_seen else "unseen")
        counts = {key: sum(c.seen == (key == "seen") for c in audit.cases) for key, _, _ in _SIDES}
        for key, title, _ in _SIDES:
            self.sides.buttons[key].setText(f"{title} {counts[key]:,}")
            self.sides.buttons[key].setVisible(counts[key] > 0)
        if not counts[self.sides.current]:
            self.sides.set_current("unseen" if self.seen else "seen")
        self._fill()

    def _fill(self) -> None:
        assert self._run.shown
        cases, last = self._run.shown.ranked(self.seen), self._shown_for[1]
        self.banner.show_side(self.seen)
        self.gallery.show_cases(cases)
        self.plot.show_cases(cases)
        self.gallery.select(last if any(case.name == last for case in cases) else cases[0].name)
        self._enable()

    def _show_case(self, name: str) -> None:
        if audit := self._run.shown:
            self._shown_for = (audit.root, name)
            self.case_view.show_case(audit, audit.case(name))
            self.plot.mark(name)

    def _enable(self) -> None:
        audit, free = self._run.shown, not self._run.job
        self.donors_button.setEnabled(
            free and bool(audit and (audit.backgrounds or audit.rejected))
        )
        for tile in self.case_view.strip.tiles:
            tile.reject_button.setEnabled(free)
