"""Patterns that serve every feature. Measuring them is slow, so it waits to be asked."""

from dataclasses import replace

from core.analysis.importance.evidence import Estimate, Evidence
from core.analysis.importance.measuring import picture_evidence, pictures_to_do, shared_seconds
from core.base.progress import OnProgress
from core.base.text import counted
from core.model.draws import Draws
from core.model.explanation import Explanation, explain
from core.model.network import ParameterSet
from core.reports.importance import (
    Chart,
    basis,
    ranking_chart,
    save_evidence_csv,
    shared_evidence_chart,
)
from explorer.jobs.long_job import LongJob
from explorer.jobs.pool import Jobs
from explorer.session.importance import ImportanceStudy
from explorer.tabs.kernels.chart_view import ChartView
from explorer.tabs.kernels.page import Charts, Page, Saver, choose_subject
from explorer.widgets.controls import ElidedLabel, button, card, column, label, row
from explorer.widgets.fields import combo_box, spin_box
from explorer.widgets.job_bar import duration

_PICTURE = "the current picture"


class SharedPage(Page):
    def __init__(self, study: ImportanceStudy, jobs: Jobs) -> None:
        super().__init__(study)
        self._jobs, title = jobs, self._parameters.title
        self._label: str | None = None
        self.subject = combo_box("For", "The task, one class, or one picture", self.refresh, 16)
        tip = "How many correctly classified test pictures of each class to use"
        self.per_class = spin_box("Pictures per class", tip, 1, 9999, 2)
        self.count = spin_box(
            f"Draws for {title}",
            f"How many random {self._parameters.noun}s stand in for each",
            2,
            2000,
            20,
        )
        self.time = ElidedLabel(role="muted")
        self.start = button(
            f"Measure {title}", "Start; it can be cancelled", self._start, primary=True
        )
        self.sheet = self.family.shared_sheet() or ChartView()
        self.hint = ElidedLabel(role="hint")
        self._of_picture: tuple[Explanation, Evidence] | None = None
        self._timed: object = None
        self._timing: LongJob | None = None
        controls = row(
            *(label("For", "muted"), self.subject, label(" Pictures per class", "muted")),
            *(
                self.per_class,
                label(f" Draws for {title}", "muted"),
                self.count,
                self.start,
                self.time,
            ),
            grow=self.time,
        )
        self.setLayout(column(card(controls, self.sheet, self.hint, spacing=10, grow=self.sheet)))
        changes = self.per_class.valueChanged, self.count.valueChanged, study.draws_changed
        for change in (*changes, study.picture_changed):
            change.connect(self.refresh_soon)

    @property
    def _parameters(self) -> ParameterSet:
        return self.study.model.network.parameter_sets[1]

    @property
    def _draws(self) -> Draws:
        return replace(self.study.draws, count=self.count.value())

    @property
    def _for_picture(self) -> bool:
        return self.subject.currentIndex() == self.subject.count() - 1

    def refresh(self) -> None:
        study = self.study
        self._label = choose_subject(self.subject, study.classes_of(study.task), _PICTURE)
        if isinstance(self.sheet, ChartView):
            self.sheet.show_chart(self._chart(), "Not measured yet.")
        else:
            self.sheet.show_patterns(study.model.network, self._found())
        ready = bool(study.explained if self._for_picture else study.current.features)
        self.start.setEnabled(ready and not study.job)
        self.per_class.setEnabled(not self._for_picture)
        self.hint.setText(self._explanation())
        if ready and not study.job:
            self._estimate_time()
        else:
            self._timed = None
            self._stop_timing()
            self.time.setText("" if ready else self.placeholder())

    def charts(self) -> Charts:
        return [chart] if (chart := self._chart()) else []

    def _chart(self) -> Chart | None:
        if self._for_picture:
            evidence = self._evidence()
            return shared_evidence_chart(evidence, self._parameters) if evidence else None
        whole = self.study.current.layers.get(self._parameters.name)
        return ranking_chart(whole, self._parameters) if whole else None

    def table(self) -> Saver | None:
        if not self._for_picture:
            return super().table()
        if not (self._evidence() and self._of_picture):
            return None
        model, (why, evidence) = self.study.model, self._of_picture
        by_layer = {self._parameters.name: evidence}
        return lambda path: save_evidence_csv(path, model, why, by_layer)

    def _evidence(self) -> Evidence | None:
        explained, known = self.study.explained, self._of_picture
        if explained and known and known[0].run is explained.why.run:
            return known[1] if known[0].task is self.study.task else None
        return None

    def _found(self) -> Estimate | Evidence | None:
        if self._for_picture:
            return self._evidence()
        return self.study.current.estimate(self._parameters.name, self._label)

    def _explanation(self) -> str:
        found, whole = self._found(), self.study.current.layers.get(self._parameters.name)
        if isinstance(found, Evidence):
            draws = f"{found.draws.count} draws, σ = {found.draws.sigma:g}"
            return f"Evidence in bits for (+) or against (−) {found.label}, ± its error; {draws}."
        if found and whole:
            behind = basis(replace(whole, images=found.images))
            return f"Importance in bits, ± the error from the draws. {behind}"
        return self.family.shared_hint

    def _estimate_time(self) -> None:
        study, draws, limit = self.study, self._draws, self.per_class.value()
        model, tests, alone = study.model, study.tests, self._for_picture
        picture = (
            study.explained.why.image if alone and study.explained else tests[0].samples[0].path
        )
        layer, question = self._parameters.name, (model, tests, draws, limit, alone)
        if question == self._timed:
            return
        self._timed = question

        def work(progress: OnProgress) -> str:
            count = 1 if alone else pictures_to_do(model, tests, layer, draws, limit)
            if not count:
                return "Already measured, so it takes no time."
            seconds = count * shared_seconds(model, picture, layer, draws)
            return f"About {duration(seconds)} for {counted(count, 'picture')}."

        self._stop_timing()
        self.time.setText("Timing this machine…")
        self._timing = self._jobs.start(
            f"Timing the {self._parameters.noun}s", work, self.time.setText
        )

    def _stop_timing(self) -> None:
        if self._timing:
            self._timing.cancel()

    def _start(self) -> None:
        study, draws, explained = self.study, self._draws, self.study.explained
        if not self._for_picture:
            study.measure_shared(self._parameters, draws, self.per_class.value())
        elif explained:
            model, task, layer = study.model, study.task, self._parameters.name

            def work(progress: OnProgress) -> tuple[Explanation, Evidence]:
                why = explain(explained.why.run, task, explained.why.rule)
                return why, picture_evidence(
                    model, why.image, task.name, layer=layer, draws=draws, progress=progress
                )

            study.start(f"Measuring the {self._parameters.plural}", work, self._keep)

    def _keep(self, found: tuple[Explanation, Evidence]) -> None:
        self._of_picture = found
