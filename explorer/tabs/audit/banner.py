"""The finding at a glance, with before and after once the model is mended."""

import re

from PyQt6.QtCore import QRectF, QSize
from PyQt6.QtGui import QColor, QPainter, QPaintEvent, QPen, QResizeEvent
from PyQt6.QtWidgets import QFrame, QMenu, QSizePolicy, QWidget

from core.analysis.audit import wording
from core.analysis.audit.cases import Summary, summarise
from core.analysis.audit.mask_checks import tallied_notes
from core.data.annotations.shapes import BOX_NOTE
from core.reports.audit import COLOURS
from explorer.session.audit import AuditRun, model_phrase
from explorer.tabs.audit.commands import AuditCommands
from explorer.tabs.audit.paint import AMBER, MIDDLE, RIGHT, rounded, smooth, write
from explorer.widgets.controls import (
    ElidedLabel,
    Segments,
    button,
    column,
    described,
    label,
    plain_tip,
    row,
)
from explorer.widgets.theme import theme

_NAMES = ("Right when untouched", "on own-class backgrounds", "on the other class's", "Gap")
_MEND_TIP = "Refit it with exchanged backgrounds, and audit again (Ctrl+M)"
_WIDE = 1500
_LINE, _NAMES_WIDTH, _COLUMN, _FIGURE, _CAPTION = 18, 164, 156, 42, 92


class SummaryBanner(QFrame):
    def __init__(self, run: AuditRun, commands: AuditCommands) -> None:
        super().__init__()
        self.setProperty("role", "card")
        self._run = run
        self.headline, self.counts = label(role="title", wrap=True), ElidedLabel(role="hint")
        self.subject, self.bars = ElidedLabel(role="hint"), AccuracyBars()
        self.verdicts, self.matching = VerdictBars(), ElidedLabel(role="hint")
        self.headline.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Preferred)
        self.mend_button = button("Mend the Model", _MEND_TIP, commands.mend, "auto-fix", True)
        self.save_button = button(
            "Save Mended Model…", "Save it as a new model, and use it (Ctrl+S)",
            commands.save_model, "content-save-outline", primary=True,
        )  # fmt: skip
        self.report_button = button(
            "Report…", "Export one HTML page to hand to a colleague (Ctrl+E)", commands.save_report
        )
        self.new_button = button("Audit", "Audit again, or audit something else")
        self.new_button.setProperty("role", "menu")
        self._menu = QMenu(self)
        self._menu.addActions(commands.beginnings)
        self.new_button.setMenu(self._menu)
        self.which = Segments(
            [
                ("before", "Before", "Show the original model's audit"),
                ("after", "After Mending", "Show the mended model's audit"),
            ]
        )
        self.which.chosen.connect(lambda key: run.show_mended(key == "after"))
        words = column(
            None,
            self.subject,
            self.headline,
            self.verdicts,
            self.counts,
            self.matching,
            None,
            spacing=2,
        )
        lower = row(self.report_button, self.new_button)
        buttons = column(None, self.mend_button, self.save_button, lower, None)
        self.setLayout(row(words, self.bars, buttons, spacing=18, margin=10, grow=words))
        run.busy_changed.connect(self._enable)

    def show_side(self, seen: bool) -> None:
        results, audit = self._run.results, self._run.shown
        assert results
        assert audit
        summary, mending = summarise(audit, seen), results.mending
        self.subject.setText(f"{results.title}, with {model_phrase(self._run.shown_model)}")
        # A count must not end one line while its word begins the next.
        self.headline.setText(re.sub(r"(?<=\d) ", "\N{NO-BREAK SPACE}", wording.headline(summary)))
        notes = (
            [wording.new_head_sentence(mending.before)]
            if mending and mending.new_head
            else audit.match_notes
        )
        self.counts.setText(wording.counts_sentence(summary))
        # Mere boxes have a line of their own below.
        odd = ((c.name, [x for x in c.mask_notes if x != BOX_NOTE]) for c in audit.cases)
        self.matching.setText(" ".join([*notes, *tallied_notes(odd)]))
        self.matching.setVisible(bool(self.matching.text()))
        if mending and not seen:
            sides = {"Before": mending.before, "After mending": mending.after}
            summaries = {name: summarise(each) for name, each in sides.items()}
        else:
            summaries = {"": summary}
        self.bars.show_summaries(summaries)
        self.verdicts.show_summaries(summaries)
        self.which.set_current("after" if self._run.shows_mended else "before")
        self.which.setVisible(bool(mending and mending.after.cases))
        self.mend_button.setVisible(not mending)
        tip = wording.new_head_sentence(audit) if audit.matches else _MEND_TIP
        self.mend_button.setToolTip(plain_tip(tip))
        self.save_button.setVisible(bool(results.mended_model and not results.mended_model.path))
        self._enable()

    def resizeEvent(self, event: QResizeEvent | None) -> None:
        role = "hero" if self.width() >= _WIDE else "title"
        if role != self.headline.property("role") and (style := self.style()):
            self.headline.setProperty("role", role)
            style.unpolish(self.headline)
            style.polish(self.headline)

    def _enable(self) -> None:
        for each in (self.mend_button, self.save_button, self.report_button):
            each.setEnabled(not self._run.job)
        if self._run.shown and not self._run.shown.backgrounds:
            self.mend_button.setEnabled(False)  # There would be no before and after to compare.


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
