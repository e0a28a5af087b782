"""The finding at a glance, with before and after once the model is mended."""

import re

from PyQt6.QtCore import QRectF, QSize
from PyQt6.QtGui import QColor, QPainter, QPaintEvent, QPen, QResizeEvent
from PyQt6.QtWidgets import QFrame, QSizePolicy, QWidget

from core.masks.annotations.shapes import BOX_NOTE
from core.reports.audit import COLOURS
from core.shortcuts.audit import wording
from core.shortcuts.audit.cases import Audit, Summary, summarise
from core.shortcuts.audit.mask_checks import tallied_notes
from core.shortcuts.audit.mending import Mending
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
    label,
    menu_button,
    row,
    set_role,
)
from explorer.widgets.painting import MIDDLE, RIGHT, rounded, smooth, write
from explorer.widgets.theme import theme

_NAMES = ("Right when untouched", "on own-class backgrounds", "on the other class's", "Gap")
_MEND_TIP = "Refit it with exchanged backgrounds, and audit again (Ctrl+M)"
_NEEDS_MASKS = "To move objects onto other backgrounds, the audit needs their outlines."
_WIDE = 1500
_LINE, _NAMES_WIDTH, _COLUMN, _FIGURE, _CAPTION = 18, 164, 156, 42, 92


class SummaryBanner(QFrame):
    def __init__(self, run: AuditRun, commands: AuditCommands, outlines: OutlineBar) -> None:
        super().__init__()
        self.setProperty("role", "card")
        self._run, self.outlines = run, outlines
        self.subject, self.finding = ElidedLabel(role="hint"), label(role="title", wrap=True)
        self.headline, self.notes = Note(), Note("hint")
        self.verdicts, self.bars = VerdictBars(), AccuracyBars()
        for each in (self.finding, self.headline, self.notes):
            each.setMinimumWidth(1)  # Or a long name would widen the window.
        self.mend_button = button("Mend the Model", _MEND_TIP, commands.mend, "auto-fix")
        tip = "Save it as a new model, and use it (Ctrl+S)"
        self.save_button = button("Save Mended Model…", tip, commands.save_model)
        tip = "Export one HTML page to hand to a colleague (Ctrl+E)"
        self.report_button = button("Export Report…", tip, commands.save_report)
        self._steps = (self.mend_button, self.save_button, self.report_button)
        tip = "Audit again or something else, review the donors, or export a table"
        self.more_button = menu_button("More", tip, commands.more)
        words = column(self.subject, self.finding, self.headline, self.verdicts, None, spacing=2)
        steps = column(*self._steps, None)
        above = row(words, self.bars, steps, spacing=18, grow=words)
        below = row(self.notes, outlines, self.more_button, grow=self.notes)
        self.setLayout(column(above, below, spacing=4, margin=10))
        run.busy_changed.connect(self._enable)

    def show_side(self, seen: bool) -> None:
        results, audit = self._run.results, self._run.shown
        assert results
        assert audit
        summary, mending = summarise(audit, seen), results.mending
        summaries = {"": summary}
        if mending and mending.after.cases and not seen:
            sides = {"Before": mending.before, "After mending": mending.after}
            summaries = {name: summarise(each) for name, each in sides.items()}
        proven, mended = summary.gap is not None, mending if self._run.shows_mended else None
        self.subject.setText(f"{results.title}, with {model_phrase(self._run.shown_model)}")
        self.finding.setText(
            f"{mended.judgement.headline}." if mended else wording.finding(summary)
        )
        lacking = _NEEDS_MASKS * bool(summary.without_mask)
        # A count must not end one line while its word begins the next.
        counts = re.sub(r"(?<=\d) ", "\N{NO-BREAK SPACE}", wording.headline(summary))
        self.headline.setText(counts if proven else lacking)
        for bars in (self.bars, self.verdicts):
            bars.show_summaries(summaries)
            bars.setVisible(proven)
        outlines = self.outlines.offer_for(results.audit)
        self.notes.setText(
            " ".join([wording.counts_sentence(summary), *outlines, *_remarks(audit, mending)])
        )
        self.mend_button.setVisible(not mending and bool(audit.backgrounds))
        unsaved = bool(results.mended_model and not results.mended_model.path)
        self.save_button.setVisible(unsaved)
        self.report_button.setVisible(proven)
        relies = summary.driven.count or wording.relies(summary)
        worth_saving = mending and unsaved and mending.judgement.advice != "keep_original"
        first = self.mend_button if relies and not mending else self.report_button
        for each in self._steps:
            is_next = proven and each is (self.save_button if worth_saving else first)
            set_role(each, "primary" if is_next else "")
        self._enable()

    def resizeEvent(self, event: QResizeEvent | None) -> None:
        set_role(self.finding, "hero" if self.width() >= _WIDE else "title")

    def _enable(self) -> None:
        for each in self._steps:
            each.setEnabled(not self._run.job)


def _remarks(audit: Audit, mending: Mending | None) -> list[str]:
    """On the classes, and on odd masks. Mere boxes have a sentence of their own."""
    odd = ((c.name, [x for x in c.mask_notes if x != BOX_NOTE]) for c in audit.cases)
    advice = [mending.judgement.sentence] if mending else []
    return [*advice, *audit.match_notes, *tallied_notes(odd)]


class VerdictBars(QWidget):
    """Every picture by its verdict, in a bar for each summary."""

    def __init__(self) -> None:
        super().__init__()
        self.summaries: dict[str, Summary] = {}
        meanings = (f"{name}: {wording.MEANINGS[each]}" for each, name in wording.TITLES.items())
        described(self, "Pictures by verdict", "\n".join(meanings))

    def show_summaries(self, summaries: dict[str, Summary]) -> None:
        self.summaries = summaries
        self.setFixedHeight(len(summaries) * _LINE)
        self.update()

    def paintEvent(self, event: QPaintEvent | None) -> None:
        left = _CAPTION if any(self.summaries) else 0
        with QPainter(self) as painter:
            smooth(painter)
            for line, (name, summary) in enumerate(self.summaries.items()):
                area = QRectF(0, line * _LINE + 1, self.width(), _LINE - 2)
                write(painter, area, name, theme.colours.muted)
                _paint_verdicts(painter, area.adjusted(left, 0, 0, 0), summary)


def _paint_verdicts(painter: QPainter, area: QRectF, summary: Summary) -> None:
    for outcome, count in wording.verdict_counts(summary).items():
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


class AccuracyBars(QWidget):
    """A column of bars for each summary."""

    def __init__(self) -> None:
        super().__init__()
        self.summaries: dict[str, Summary] = {}
        self.setSizePolicy(QSizePolicy.Policy.Fixed, QSizePolicy.Policy.Fixed)

    def sizeHint(self) -> QSize:
        return QSize(_NAMES_WIDTH + 2 * _COLUMN, (len(_NAMES) + 1) * _LINE)

    def show_summaries(self, summaries: dict[str, Summary]) -> None:
        self.summaries = summaries
        sentences = (
            f"{name}\n{wording.gap_sentence(each)} {wording.chance_sentence(each)}".strip()
            for name, each in summaries.items()
        )
        described(self, "Accuracy with exchanged backgrounds", "\n\n".join(sentences))
        self.update()

    def paintEvent(self, event: QPaintEvent | None) -> None:
        colours, width = theme.colours, 2 * _COLUMN / max(len(self.summaries), 1)
        top = _LINE if any(self.summaries) else _LINE / 2
        with QPainter(self) as painter:
            smooth(painter)
            for line, name in enumerate(_NAMES):
                area = QRectF(0, top + line * _LINE, _NAMES_WIDTH, _LINE)
                write(painter, area, name, colours.muted, RIGHT)
            for place, (name, summary) in enumerate(self.summaries.items()):
                area = QRectF(_NAMES_WIDTH + place * width + 10, top, width - 10, _LINE)
                write(painter, area.translated(0, -_LINE), name, colours.text, bold=True)
                _paint_column(painter, area, summary)


def _paint_column(painter: QPainter, area: QRectF, summary: Summary) -> None:
    colours, interval = theme.colours, summary.interval
    proven = interval is not None and interval[0] > 0
    for tally in (summary.right, summary.own, summary.other):
        track = area.adjusted(0, 4, -_FIGURE, -4)
        alarming = proven and tally is summary.other
        painter.fillPath(rounded(track, 3), QColor(colours.canvas))
        if alarming:
            painter.strokePath(rounded(track, 3), QPen(QColor(AMBER)))
        track.setWidth(track.width() * (tally.share or 0))
        painter.fillPath(rounded(track, 3), QColor(AMBER if alarming else colours.accent))
        ink = colours.warning if alarming else colours.text
        write(painter, area, wording.share(tally), ink, RIGHT, bold=True)
        area = area.translated(0, _LINE)
    span = wording.interval(summary)
    span = span if area.width() > _COLUMN else span.removeprefix("95% interval ")
    gap = f"{wording.gap(summary)} ({span})" if span else "–"
    write(painter, area, gap, colours.warning if proven else colours.text)
