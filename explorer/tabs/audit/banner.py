"""An audit at a glance: its finding, the verdicts of all pictures, the accuracies, and exports."""

import re
from collections.abc import Callable
from functools import partial
from pathlib import Path

from PyQt6.QtCore import QRectF
from PyQt6.QtGui import QColor, QPainter, QPen
from PyQt6.QtWidgets import QFrame

from core.base.progress import OnProgress
from core.masks.annotations.shapes import BOX_NOTE
from core.reports.audit import COLOURS, save_report
from core.reports.audit_records import save_audit_csv
from core.shortcuts.audit import wording
from core.shortcuts.audit.cases import Summary, summarise
from core.shortcuts.audit.mask_checks import tallied_notes
from explorer.session.audit import AuditRun
from explorer.state.words import model_words
from explorer.tabs.audit.colours import AMBER
from explorer.tabs.audit.donors import DonorReview
from explorer.tabs.audit.outlines import OutlineBar
from explorer.widgets import dialogs
from explorer.widgets.controls import (
    ElidedLabel,
    Note,
    Restyler,
    action,
    button,
    column,
    described,
    menu_button,
    row,
)
from explorer.widgets.painting import MIDDLE, RIGHT, Painted, rounded, write
from explorer.widgets.theme import theme

_NAMES = ("Right when untouched", "on own-class backgrounds", "on the other class's", "Gap")
_NEEDS_MASKS = "To move objects onto other backgrounds, the audit needs their outlines."
_LINE, _NAMES_WIDTH, _BARS_WIDTH, _FIGURE = 18, 174, 270, 42


class SummaryBanner(QFrame):
    def __init__(self, run: AuditRun) -> None:
        super().__init__()
        self.setProperty("role", "card")
        self._run, self.outlines = run, OutlineBar(run)
        self.subject, self.finding = ElidedLabel(role="hint"), ElidedLabel(role="title")
        self.headline, self.notes = Note(), Note("hint")
        self.verdicts, self.bars = Painted(), Painted()
        for each in (self.headline, self.notes):
            each.setMinimumWidth(1)  # Or a long name would widen the window.
        meanings = (f"{name}: {wording.MEANINGS[each]}" for each, name in wording.TITLES.items())
        described(self.verdicts, "Pictures by verdict", "\n".join(meanings))
        self.back_button = button("Findings", "Back to all the findings", icon="arrow-left")
        self._donors = action(self, "Review Donors…", lambda: DonorReview(run, self).open())
        report = action(self, "Export This Page's Report…", self.save_report)
        self.table_export = action(self, "Export CSV…", self._save_table, "Ctrl+Shift+E")
        entries = self._donors, None, report, self.table_export
        self.more_button = menu_button("More", "Review the donors, or export", entries)
        words = column(self.subject, self.finding, self.headline, self.verdicts, None, spacing=2)
        above = row(column(self.back_button, None), words, self.bars, spacing=18, grow=words)
        below = row(self.notes, self.outlines, self.more_button, grow=self.notes)
        self.setLayout(column(above, below, spacing=4, margin=10))
        Restyler(self, self._fit)
        run.queue.busy_changed.connect(self._enable)

    def show_side(self, seen: bool) -> None:
        results, audit = self._run.results, self._run.shown
        assert results
        summary, title = summarise(audit, seen), "The demo" if results.is_demo else audit.root.name
        proven = summary.gap is not None
        self.subject.setText(f"{title}, with the model “{model_words(self._run.shown_model)}”")
        self.finding.setText(wording.finding(summary))
        # A count must not end one line while its word begins the next.
        counts = re.sub(r"(?<=\d) ", "\N{NO-BREAK SPACE}", wording.headline(summary))
        self.headline.setText(counts if proven else _NEEDS_MASKS * bool(summary.without_mask))
        for chart, paint in ((self.bars, _paint_accuracies), (self.verdicts, _paint_verdicts)):
            chart.draw(partial(paint, summary=summary))
            chart.setVisible(proven)
        tip = f"{wording.gap_sentence(summary)} {wording.chance_sentence(summary)}"
        described(self.bars, "Accuracy with exchanged backgrounds", tip)
        # Mere boxes have a sentence of their own.
        odd = ((c.name, [x for x in c.mask_notes if x != BOX_NOTE]) for c in audit.cases)
        notes = [wording.counts_sentence(summary), *self.outlines.offer_for(results.audit)]
        notes += [results.mending.judgement.sentence] if results.mending else []
        self.notes.setText(" ".join([*notes, *audit.match_notes, *tallied_notes(odd)]))
        self._donors.setEnabled(bool(audit.backgrounds or audit.rejected))

    def save_report(self) -> None:
        if found := self._run.results:
            self._export("html", lambda path, p: save_report(found.audit, path, found.mending, p))

    def _save_table(self) -> None:
        audit = self._run.shown
        self._export("csv", lambda path, _: save_audit_csv(audit, path))

    def _export(self, suffix: str, save: Callable[[Path, OnProgress], None]) -> None:
        session, kinds = self._run.session, f"{suffix.upper()} files (*.{suffix})"
        name, tell = f"audit.{suffix}", session.messages.tell
        if path := dialogs.ask_save_path(self, session.settings, "Export the Audit", name, kinds):
            self._run.queue.add("Exporting", partial(save, path), lambda _: tell(f"Saved {path}"))

    def _enable(self) -> None:
        for each in (self.outlines, self.more_button, self.table_export):
            each.setEnabled(not self._run.queue.job)

    def _fit(self) -> None:
        self.verdicts.setFixedHeight(theme.px(_LINE))
        self.bars.setFixedSize(theme.px(_NAMES_WIDTH + _BARS_WIDTH), theme.px(len(_NAMES) * _LINE))


def _paint_verdicts(painter: QPainter, area: QRectF, summary: Summary) -> None:
    for outcome, count in summary.outcomes.items():
        if count:
            part = QRectF(area)
            part.setWidth(max(area.width() * count / summary.pictures - 2, 1))
            fill, ink = COLOURS[outcome]
            painter.fillPath(rounded(part, 3), QColor(fill))
            for text in (f"{count:,} {wording.count_word(outcome)}", f"{count:,}"):
                if painter.fontMetrics().horizontalAdvance(text) < part.width():
                    write(painter, part, text, ink, MIDDLE, size=11)
                    break
            area = area.translated(part.width() + 2, 0)


def _paint_accuracies(painter: QPainter, area: QRectF, summary: Summary) -> None:
    colours, proven, left = theme.colours, wording.relies(summary), theme.px(_NAMES_WIDTH)
    area = QRectF(left, 0, area.width() - left, area.height() / len(_NAMES))
    for line, name in enumerate(_NAMES):
        beside = QRectF(0, line * area.height(), left - 10, area.height())
        write(painter, beside, name, colours.muted, RIGHT)
    for tally in (summary.right, summary.own, summary.other):
        track = area.adjusted(0, 4, -theme.px(_FIGURE), -4)
        alarming = proven and tally is summary.other
        painter.fillPath(rounded(track, 3), QColor(colours.canvas))
        if alarming:
            painter.strokePath(rounded(track, 3), QPen(QColor(AMBER)))
        track.setWidth(track.width() * (tally.share or 0))
        painter.fillPath(rounded(track, 3), QColor(AMBER if alarming else colours.accent))
        ink = colours.warning if alarming else colours.text
        write(painter, area, wording.share(tally), ink, RIGHT, bold=True)
        area = area.translated(0, area.height())
    ink = colours.warning if proven else colours.text
    write(painter, area, wording.gap_with_interval(summary), ink)
