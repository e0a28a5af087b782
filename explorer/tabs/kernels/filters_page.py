"""The S1 filters. Measuring them is slow, so it waits to be asked, and says how long it takes."""

from dataclasses import replace

import numpy as np
from PyQt6.QtCore import QRectF, QSize, Qt
from PyQt6.QtGui import QColor, QFont, QImage, QPainter, QPaintEvent
from PyQt6.QtWidgets import QSizePolicy, QWidget

from core.analysis.importance.evidence import Estimate, Evidence
from core.analysis.importance.measuring import picture_evidence, s1_pictures_to_do, s1_seconds
from core.base.progress import OnProgress
from core.base.text import counted, signed
from core.families.hmax.config import PHASES
from core.families.hmax.glyphs import grey_glyph
from core.families.hmax.parameters import Parameters
from core.model.draws import Draws
from core.model.explanation import Explanation, explain
from core.model.maps import edge_angle
from core.reports.importance import (
    basis,
    error_words,
    filter_evidence_chart,
    ranking_chart,
    save_evidence_csv,
)
from explorer.jobs.long_job import LongJob
from explorer.session.importance import ImportanceStudy
from explorer.tabs.kernels.kernels_page import estimate_for, subjects
from explorer.tabs.kernels.page import Page, Panels, Saver, chooser, counter, offer
from explorer.widgets.controls import ElidedLabel, button, card, column, label, row
from explorer.widgets.images import to_qimage
from explorer.widgets.job_bar import duration
from explorer.widgets.theme import theme

_LEFT, _TOP, _GAP = 58, 20, 6
_CENTRE = Qt.AlignmentFlag.AlignCenter

_PICTURE = "the current picture"


class FilterSheet(QWidget):
    def __init__(self) -> None:
        super().__init__()
        self.found: Estimate | Evidence | None = None
        self._network: Parameters | None = None
        self._glyphs: list[QImage] = []
        self.setAccessibleName("S1 filters")
        self.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Expanding)

    def sizeHint(self) -> QSize:
        return QSize(400, 240)

    def show_filters(self, network: Parameters, found: Estimate | Evidence | None) -> None:
        if network is not self._network:
            filters = network.filters.reshape(-1, *network.filters.shape[-2:])
            self._glyphs = [to_qimage(grey_glyph(each)) for each in filters]
        self._network, self.found = network, found
        self.update()

    def paintEvent(self, event: QPaintEvent | None) -> None:
        if self._network is None:
            return
        config, font = self._network.config, QFont(self.font())
        width = (self.width() - _LEFT) / config.orientations
        height = (self.height() - _TOP) / config.scales
        font.setPixelSize(11 if width < 130 else 13)
        with QPainter(self) as painter:
            painter.setFont(font)
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            painter.setPen(QColor(theme.colours.muted))
            for n in range(config.orientations):
                strip = QRectF(_LEFT + n * width, 0, width, _TOP - 4)
                painter.drawText(strip, _CENTRE, f"{edge_angle(config, n):.0f}°")
            for n, wavelength in enumerate(config.wavelengths):
                strip = QRectF(0, _TOP + n * height, _LEFT - _GAP, height)
                painter.drawText(strip, _CENTRE, f"scale {n}\n{wavelength:.1f} px")
            for index in range(len(self._glyphs)):
                (scale, n), phase = divmod(index // PHASES, config.orientations), index % PHASES
                half = (height - _GAP) / PHASES
                top = _TOP + scale * height + phase * half
                self._paint_filter(
                    painter, QRectF(_LEFT + n * width, top, width - _GAP, half - 2), index
                )

    def _paint_filter(self, painter: QPainter, cell: QRectF, index: int) -> None:
        """The stronger its tint, the more a filter matters."""
        colours, found, side = theme.colours, self.found, min(cell.height(), cell.width() / 2) - 6
        painter.setPen(Qt.PenStyle.NoPen)
        painter.setBrush(QColor(colours.window))
        painter.drawRoundedRect(cell, 4, 4)
        words = cell.adjusted(side + 3, 0, 0, 0)
        if found is not None:
            tint = QColor(colours.accent)
            tint.setAlphaF(0.55 * float(abs(found.bits[index]) / (np.abs(found.bits).max() or 1)))
            painter.setBrush(tint)
            painter.drawRoundedRect(cell, 4, 4)
        square = QRectF(cell.left() + 3, cell.center().y() - side / 2, side, side)
        painter.drawImage(square, self._glyphs[index])
        painter.setPen(QColor(colours.muted if found is None else colours.text))
        painter.drawText(words, _CENTRE, self.words(index))

    def words(self, index: int) -> str:
        if (found := self.found) is None:
            return "?"
        bits = found.bits[index]
        figure = signed(bits, 3) if isinstance(found, Evidence) else f"{bits:.3f}"
        return f"{figure}\n±{error_words(found.errors[index])}"


class FiltersPage(Page):
    def __init__(self, study: ImportanceStudy) -> None:
        super().__init__(study)
        self.subject = chooser("For", "The task, one class, or one picture", self.refresh, 16)
        tip = "How many correctly classified test pictures of each class to use"
        self.per_class = counter("Pictures per class", tip, 1, 9999, 2)
        self.count = counter(
            "Draws for S1", "How many random filters stand in for each", 2, 2000, 20
        )
        self.time = ElidedLabel(role="muted")
        self.start = button("Measure S1", "Start; it can be cancelled", self._start, primary=True)
        self.sheet, self.hint = FilterSheet(), ElidedLabel(role="hint")
        self._of_picture: tuple[Explanation, Evidence] | None = None
        self._timed: object = None
        self._timing: LongJob | None = None
        controls = row(
            *(label("For", "muted"), self.subject, label(" Pictures per class", "muted")),
            *(self.per_class, label(" Draws for S1", "muted"), self.count, self.start, self.time),
            grow=self.time,
        )
        self.setLayout(column(card(controls, self.sheet, self.hint, spacing=10, grow=self.sheet)))
        changes = self.per_class.valueChanged, self.count.valueChanged, study.draws_changed
        for change in (*changes, study.session.explored.changed):
            change.connect(self.refresh_soon)

    @property
    def _draws(self) -> Draws:
        return replace(self.study.draws, count=self.count.value())

    @property
    def _for_picture(self) -> bool:
        return self.subject.currentIndex() == self.subject.count() - 1

    def refresh(self) -> None:
        study = self.study
        offer(self.subject, [*subjects(study.task.classes), _PICTURE])
        self.sheet.show_filters(study.model.network, self._found())
        ready = bool(study.shown if self._for_picture else study.current.s2)
        self.start.setEnabled(ready and not study.job)
        self.per_class.setEnabled(not self._for_picture)
        self.hint.setText(self._explanation())
        if ready and not study.job:
            self._foretell()
        else:
            self._timed = None
            self._stop_timing()
            self.time.setText("" if ready else self.waiting_words())

    def panels(self) -> Panels:
        if self._for_picture:
            evidence = self._evidence()
            return [filter_evidence_chart(evidence)] if evidence else []
        return [ranking_chart(self.study.current.s1)] if self.study.current.s1 else []

    def table(self) -> Saver | None:
        if not self._for_picture:
            return super().table()
        if not (self._evidence() and self._of_picture):
            return None
        model, (why, evidence) = self.study.model, self._of_picture
        return lambda path: save_evidence_csv(path, model, why, {"s1": evidence})

    def _evidence(self) -> Evidence | None:
        shown, known = self.study.shown, self._of_picture
        if shown and known and known[0].activations is shown.why.activations:
            return known[1] if known[0].task is self.study.task else None
        return None

    def _found(self) -> Estimate | Evidence | None:
        if self._for_picture:
            return self._evidence()
        return estimate_for(self.study.current.s1, self.subject.currentIndex())

    def _explanation(self) -> str:
        found, whole = self._found(), self.study.current.s1
        if isinstance(found, Evidence):
            draws = f"{found.draws.count} draws, σ = {found.draws.sigma:g}"
            return f"Evidence in bits for (+) or against (−) {found.label}, ± its error; {draws}."
        if found and whole:
            behind = basis(replace(whole, images=found.images))
            return f"Importance in bits, ± the error from the draws. {behind}"
        return "These edge detectors feed every kernel, so each draw runs the layers above again."

    def _foretell(self) -> None:
        study, draws, limit = self.study, self._draws, self.per_class.value()
        model, tests, alone = study.model, study.tests, self._for_picture
        picture = study.shown.why.image if alone and study.shown else tests[0].samples[0].path
        question = (model, tests, draws, limit, alone)
        if question == self._timed:
            return
        self._timed = question

        def work(progress: OnProgress) -> str:
            count = 1 if alone else s1_pictures_to_do(model, tests, draws, limit)
            if not count:
                return "Already measured, so it takes no time."
            seconds = count * s1_seconds(model, picture, draws)
            return f"About {duration(seconds)} for {counted(count, 'picture')}."

        self._stop_timing()
        self.time.setText("Timing this machine…")
        self._timing = study.session.jobs.start("Timing the filters", work, self.time.setText)

    def _stop_timing(self) -> None:
        if self._timing:
            self._timing.cancel()

    def _start(self) -> None:
        study, draws, shown = self.study, self._draws, self.study.shown
        if not self._for_picture:
            study.measure_s1(draws, self.per_class.value())
        elif shown:
            model, task = study.model, study.task

            def work(progress: OnProgress) -> tuple[Explanation, Evidence]:
                why = explain(shown.why.activations, task, shown.why.rule)
                return why, picture_evidence(
                    model, why.image, task.name, layer="s1", draws=draws, progress=progress
                )

            study.start("Measuring the S1 filters", work, self._keep)

    def _keep(self, found: tuple[Explanation, Evidence]) -> None:
        self._of_picture = found
