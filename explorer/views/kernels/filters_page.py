"""The S1 filters. Measuring them is slow, so it waits to be asked, and says how long it takes."""

from dataclasses import replace

from core.explanation import Explanation, explain
from core.importance import (
    Draws,
    Estimate,
    Evidence,
    picture_evidence,
    s1_pictures_to_do,
    s1_seconds,
)
from core.importance.charts import basis, filter_evidence_chart, ranking_chart
from core.importance.tables import save_evidence_csv
from core.phrases import counted
from core.progress import OnProgress
from explorer.jobs.long_job import LongJob
from explorer.views.common.job_bar import duration
from explorer.views.common.widgets import ElidedLabel, button, card, column, label, row
from explorer.views.kernels.filter_sheet import FilterSheet
from explorer.views.kernels.kernels_page import estimate_for, subjects
from explorer.views.kernels.page import Page, Panels, Saver, chooser, counter, offer
from explorer.views.kernels.study import Study

_PICTURE = "the current picture"


class FiltersPage(Page):
    def __init__(self, study: Study) -> None:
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
