"""An audit at a glance: its finding, the verdicts of all pictures, and the accuracies."""

import re
from collections.abc import Callable

from PyQt6.QtCore import QRectF
from PyQt6.QtGui import QColor, QPainter, QPaintEvent, QPen
from PyQt6.QtWidgets import QFrame, QWidget

from core.masks.annotations.shapes import BOX_NOTE
from core.reports.audit import COLOURS
from core.shortcuts.audit import wording
from core.shortcuts.audit.cases import Summary, summarise
from core.shortcuts.audit.mask_checks import tallied_notes
from explorer.session.audit import AuditRun, model_phrase
from explorer.tabs.audit.colours import AMBER
from explorer.tabs.audit.commands import AuditCommands
from explorer.tabs.audit.outlines import OutlineBar
from explorer.widgets.controls import (
    ElidedLabel,
    Note,
    button,
    column,
    described,
    menu_button,
    row,
)
from explorer.widgets.painting import MIDDLE, RIGHT, rounded, smooth, write
from explorer.widgets.theme import theme

_NAMES = ("Right when untouched", "on own-class backgrounds", "on the other class's", "Gap")
_NEEDS_MASKS = "To move objects onto other backgrounds, the audit needs their outlines."
_LINE, _NAMES_WIDTH, _BARS_WIDTH, _FIGURE = 18, 174, 270, 42


class SummaryBanner(QFrame):
    def __init__(self, run: AuditRun, commands: AuditCommands, outlines: OutlineBar) -> None:
        super().__init__()
        self.setProperty("role", "card")
        self._run, self.outlines = run, outlines
        self.subject, self.finding = ElidedLabel(role="hint"), ElidedLabel(role="title")
        self.headline, self.notes = Note(), Note("hint")
        self.verdicts, self.bars = _GapChart(_paint_verdicts), _GapChart(_paint_accuracies)
        for each in (self.headline, self.notes):
            each.setMinimumWidth(1)  # Or a long name would widen the window.
        meanings = (f"{name}: {wording.MEANINGS[each]}" for each, name in wording.TITLES.items())
        described(self.verdicts, "Pictures by verdict", "\n".join(meanings))
        self.back_button = button("Findings", "Back to all the findings", icon="arrow-left")
        self.more_button = menu_button("More", "Review the donors, or export", commands.more)
        words = column(self.subject, self.finding, self.headline, self.verdicts, None, spacing=2)
        above = row(column(self.back_button, None), words, self.bars, spacing=18, grow=words)
        below = row(self.notes, outlines, self.more_button, grow=self.notes)
        self.setLayout(column(above, below, spacing=4, margin=10))
        theme.changed.connect(self._fit)
        self._fit()

    def show_side(self, seen: bool) -> None:
        results, audit = self._run.results, self._run.shown
        assert results
        assert audit
        summary = summarise(audit, seen)
        proven = summary.gap is not None
        self.subject.setText(f"{results.title}, with {model_phrase(self._run.shown_model)}")
        self.finding.setText(wording.finding(summary))
        # A count must not end one line while its word begins the next.
        counts = re.sub(r"(?<=\d) ", "\N{NO-BREAK SPACE}", wording.headline(summary))
        self.headline.setText(counts if proven else _NEEDS_MASKS * bool(summary.without_mask))
        for chart in (self.bars, self.verdicts):
            chart.summary = summary
            chart.setVisible(proven)
            chart.update()
        tip = f"{wording.gap_sentence(summary)} {wording.chance_sentence(summary)}"
        described(self.bars, "Accuracy with exchanged backgrounds", tip)
        # Mere boxes have a sentence of their own.
        odd = ((c.name, [x for x in c.mask_notes if x != BOX_NOTE]) for c in audit.cases)
        notes = [wording.counts_sentence(summary), *self.outlines.offer_for(results.audit)]
        notes += [results.mending.judgement.sentence] if results.mending else []
        self.notes.setText(" ".join([*notes, *audit.match_notes, *tallied_notes(odd)]))

    def _fit(self) -> None:
        self.verdicts.setFixedHeight(theme.px(_LINE))
        self.bars.setFixedSize(theme.px(_NAMES_WIDTH + _BARS_WIDTH), theme.px(len(_NAMES) * _LINE))


class _GapChart(QWidget):
    def __init__(self, paint: Callable[[QPainter, QRectF, Summary], None]) -> None:
        super().__init__()
        self.summary: Summary | None = None
        self._paint = paint

    def paintEvent(self, event: QPaintEvent | None) -> None:
        if self.summary:
            with QPainter(self) as painter:
                smooth(painter)
                self._paint(painter, QRectF(self.rect()), self.summary)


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
