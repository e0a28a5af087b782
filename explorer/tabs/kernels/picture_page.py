"""The current picture: weighted evidence against propagated contribution."""

from dataclasses import replace
from functools import partial

from core.analysis.importance.evidence import Evidence
from core.analysis.importance.measuring import picture_evidence
from core.model.draws import Draws
from core.model.explanation import Explanation, explain
from core.model.model import Model
from core.reports.importance import Chart, evidence_chart, save_evidence_csv
from explorer.session.importance import ImportanceStudy
from explorer.state.explained import ExplainedPicture
from explorer.tabs.kernels.chart_view import ChartView
from explorer.tabs.kernels.page import Page, Panels, Saver, chooser, offer
from explorer.widgets.controls import ElidedLabel, button, card, column, label, row

_Answer = tuple[Explanation, Evidence, Chart]
_SIGMAS = {
    1: ("Any Pattern (σ = 1)", "Ask what is lost when a kernel could be anything"),
    0.05: ("Nearly the Same (σ = 0.05)", "Ask how much a kernel's exact shape matters"),
}


class PicturePage(Page):
    file_name = "evidence"

    def __init__(self, study: ImportanceStudy) -> None:
        super().__init__(study)
        self.answer: _Answer | None = None
        self.subject = chooser("Evidence for", "The class whose odds are in question", self.refresh)
        self.presets = {
            sigma: button(*words, partial(study.set_draws, sigma=sigma))
            for sigma, words in _SIGMAS.items()
        }
        self.chart = ChartView()
        hint = ElidedLabel(
            "A dot is a kernel. Across: what it adds to the score. Up: how far the odds fall when "
            "it is replaced by random ones; one bit is a factor of two.",
            "hint",
        )
        controls = row(
            *(label("Evidence for", "muted"), self.subject, None),
            *(label("Replace each kernel by", "muted"), *self.presets.values()),
        )
        self.setLayout(column(card(controls, self.chart, hint, spacing=10, grow=self.chart)))
        self.chart.picked.connect(study.select)
        self.follow_selection(lambda: self.chart.mark(study.kernel))
        for change in (study.draws_changed, study.switched, study.session.explored.changed):
            change.connect(self.refresh_now)

    def refresh(self) -> None:
        study, shown = self.study, self.study.shown
        offer(self.subject, ["the predicted class", *study.task.classes])
        for sigma, preset in self.presets.items():
            preset.setCheckable(True)
            preset.setChecked(sigma == study.draws.sigma)
        wanted = (None, *study.task.classes)[self.subject.currentIndex()]
        question = (
            shown and shown.why.activations,
            study.choice.model,
            study.task,
            wanted,
            study.draws,
        )
        if question == self._asked:
            self.chart.mark(study.kernel)
            return
        self._asked, self.answer = question, None
        self._channel.cancel()
        self.chart.show_chart(None, "Measuring…" if shown else "Open a picture in Explore.")
        if shown:
            work = partial(_weigh, shown, study.choice.model, study.task.name, wanted, study.draws)
            self.ask(work, self._show)

    def panels(self) -> Panels:
        return [self.answer[2]] if self.answer else []

    def table(self) -> Saver | None:
        if self.answer is None:
            return None
        model, (why, evidence, _) = self.study.model, self.answer
        return lambda path: save_evidence_csv(path, model, why, {"s2": evidence})

    def _show(self, answer: _Answer) -> None:
        self.answer = answer
        self.chart.show_chart(answer[2])
        self.chart.mark(self.study.kernel)


def _weigh(
    shown: ExplainedPicture, model: Model, task: str, wanted: str | None, draws: Draws
) -> _Answer:
    why = explain(shown.why.activations, model.task(task), shown.why.rule)
    evidence = picture_evidence(model, why.image, task, wanted or why.label, draws=draws)
    return why, evidence, replace(evidence_chart(why, evidence), title=shown.picture.name)
