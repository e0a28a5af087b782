"""The current picture: weighted evidence against propagated contribution."""

from dataclasses import replace
from functools import partial

from core.analysis.importance.evidence import Evidence
from core.analysis.importance.measuring import picture_evidence
from core.model.draws import Draws
from core.model.explanation import Explanation, explain
from core.model.model import Model
from core.reports.importance import Chart, evidence_chart, save_evidence_csv
from explorer.jobs.worker import Worker
from explorer.session.importance import ImportanceStudy
from explorer.state.explained import ExplainedPicture
from explorer.tabs.kernels.chart_view import ChartView
from explorer.tabs.kernels.page import Charts, LatestResult, Page, Saver
from explorer.widgets.class_search import MANY_CLASSES
from explorer.widgets.controls import ElidedLabel, button, card, column, label, row
from explorer.widgets.fields import combo_box, set_entries

_Comparison = tuple[Explanation, Evidence, Chart]


class PicturePage(Page):
    file_name = "evidence"

    def __init__(self, study: ImportanceStudy, worker: Worker) -> None:
        super().__init__(study)
        self._latest = LatestResult(self, worker)
        self.comparison: _Comparison | None = None
        self.subject = combo_box(
            "Evidence for", "The class whose odds are in question", self.refresh
        )
        near = float(f"{study.parameters.size**-0.5:.1g}")
        presets = {
            1: ("Any Pattern", f"Ask what is lost when a {self.noun} could be anything"),
            near: ("Nearly the Same", f"Ask how much a {self.noun}'s exact shape matters"),
        }
        self.presets = {
            sigma: button(f"{text} (σ = {sigma:g})", tip, partial(study.set_draws, sigma=sigma))
            for sigma, (text, tip) in presets.items()
        }
        self.chart = ChartView()
        hint = ElidedLabel(
            f"A dot is a {self.noun}. Across: what it adds to the score. Up: how far the odds fall "
            "when it is replaced by random ones; one bit is a factor of two.",
            "hint",
        )
        controls = row(
            *(label("Evidence for", "muted"), self.subject, None),
            *(label(f"Replace each {self.noun} by", "muted"), *self.presets.values()),
        )
        hints = column(hint, spacing=2)
        if words := study.parameters.sigma_hint:
            hints.addWidget(ElidedLabel(words, "hint"))
        self.setLayout(column(card(controls, self.chart, hints, spacing=10, grow=self.chart)))
        self.chart.picked.connect(study.select)
        self.follow_selection(lambda: self.chart.mark(study.feature))
        for change in (study.draws_changed, study.switched, study.picture_changed):
            change.connect(self.refresh_now)

    def refresh(self) -> None:
        study, explained = self.study, self.study.explained
        classes = study.task.classes
        if len(classes) > MANY_CLASSES:  # The header's search sets the pair.
            classes = study.pair
        set_entries(self.subject, ["the predicted class", *classes])
        for sigma, preset in self.presets.items():
            preset.setCheckable(True)
            preset.setChecked(sigma == study.draws.sigma)
        wanted = (None, *classes)[self.subject.currentIndex()]
        run, model = explained and explained.why.run, study.model_selection.model
        if not self._latest.turn_to((run, model, study.task, wanted, study.draws)):
            self.chart.mark(study.feature)
            return
        self.comparison = None
        self.chart.show_chart(None, "Measuring…" if explained else "Open a picture in Explore.")
        if explained:
            work = partial(_weigh, explained, model, study.task.name, wanted, study.draws)
            self._latest.request(work, self._show)

    def charts(self) -> Charts:
        return [self.comparison[2]] if self.comparison else []

    def table(self) -> Saver | None:
        if self.comparison is None:
            return None
        model, (why, evidence, _) = self.study.model, self.comparison
        return lambda path: save_evidence_csv(
            path, model, why, {model.network.parameter_set().name: evidence}
        )

    def _show(self, comparison: _Comparison) -> None:
        self.comparison = comparison
        self.chart.show_chart(comparison[2])
        self.chart.mark(self.study.feature)


def _weigh(
    explained: ExplainedPicture, model: Model, task: str, wanted: str | None, draws: Draws
) -> _Comparison:
    rule = explained.why.network.checked_rule(None)  # The chart is of whole contributions.
    why = explain(explained.why.run, model.task(task), rule)
    evidence = picture_evidence(model, why.image, task, wanted or why.label, draws=draws)
    return why, evidence, replace(evidence_chart(why, evidence), title=explained.picture.name)
