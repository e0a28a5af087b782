"""Switching features off: the picture before and after, and the held-out accuracy."""

from dataclasses import dataclass
from functools import partial

import numpy as np
from PyQt6.QtCore import QSignalBlocker

from core.analysis.importance.ablation import ORDERS, performance
from core.base.text import counted, signed
from core.model.explanation import Explanation, explain
from core.model.maps import LayerMap, fitting_scale, layer_maps
from core.model.network import PIXELS
from core.model.task import Task
from core.reports.importance import Chart, Measure, removal_chart, save_removal_csv
from explorer.session.importance import ImportanceStudy
from explorer.state.explained import ExplainedPicture
from explorer.state.scales import as_painted
from explorer.state.view import Look
from explorer.state.words import short_pair, verdict_name
from explorer.tabs.kernels.chart_view import ChartView
from explorer.tabs.kernels.page import Page, Saver
from explorer.widgets.canvas import PictureCanvas
from explorer.widgets.controls import (
    ElidedLabel,
    Slider,
    card,
    column,
    described,
    holder,
    keep_width,
    label,
    row,
)
from explorer.widgets.fields import combo_box, set_entries
from explorer.widgets.legend import Legend

_MEASURES: tuple[Measure, ...] = ("accuracy", "margin")
_UNMEASURED_ORDERS = ("largest weight first", "smallest weight first", ORDERS[2])


@dataclass(frozen=True, eq=False)
class _WhatIf:
    why: Explanation
    map: LayerMap
    off: int


class WhatIfPage(Page):
    file_name = "removal"

    def __init__(self, study: ImportanceStudy) -> None:
        super().__init__(study)
        noun = self.noun
        self.order = combo_box("Order", f"Which {noun}s go first", self._switch, 17)
        tip = f"How many {noun}s to switch off"
        self.slider = described(Slider(), f"{noun.capitalize()}s off", tip)
        self.count = label(role="heading")
        self.count.setMinimumWidth(84)
        self.before, self.legend = PictureCanvas(), Legend()
        self.after = PictureCanvas(self.before.camera)
        self.before.opacity = self.after.opacity = Look().opacity
        self.figures = {name: ElidedLabel(role="title") for name in ("score", *_MEASURES)}
        self.plots = {measure: ChartView() for measure in _MEASURES}
        self._charted: object = ()
        self._lay_out()
        self.slider.valueChanged.connect(self._switch)
        study.switched.connect(self.refresh_now)
        self.session.explored.changed.connect(self.refresh_soon)
        self.session.palette.changed.connect(self.refresh_soon)

    def _lay_out(self) -> None:
        parts = label("Switch off", "muted"), self.order, self.slider, self.count
        names = ("Score of this picture", "Accuracy on test pictures", "Margin on test pictures")
        pairs = zip(names, self.figures.values(), strict=True)
        named = (column(label(name, "hint"), figure, spacing=0) for name, figure in pairs)
        figures = holder(column(None, *named, None, spacing=10))
        keep_width(figures, 180, 180)
        maps = column(row(self.before, self.after, spacing=10), self.legend)
        above = row(maps, figures, spacing=16, grow=maps)
        beneath = row(*self.plots.values(), spacing=16)
        page = column(row(*parts, spacing=8, grow=self.slider), above, beneath, spacing=8)
        page.setStretch(1, 9)
        page.setStretch(2, 11)
        self.setLayout(column(card(page)))

    def refresh(self) -> None:
        off, found = self.study.model_selection.switched_off, self.study.current
        with QSignalBlocker(self.slider):
            self.slider.setRange(0, self.study.model.network.feature_count)
            self.slider.setValue(len(off))
        orders = ORDERS if found.features else _UNMEASURED_ORDERS
        set_entries(self.order, orders, max(self.order.currentIndex(), 0))
        self.count.setText(counted(len(off), self.noun))
        self._show_charts()
        self._show_performance()
        self._request_maps()

    def charts(self) -> list[Chart]:
        curves = self.study.current.curves
        return (
            [removal_chart(curves, measure, self.noun) for measure in _MEASURES] if curves else []
        )

    def table(self) -> Saver | None:
        curves, name = self.study.current.curves, self.study.task.name
        return (lambda path: save_removal_csv(path, {name: curves})) if curves else None

    def _switch(self) -> None:
        """Until the importance is measured, the weights stand in for it."""
        study, found = self.study, self.study.current.features
        ranking = found.ranking if found else np.argsort(-abs(study.weights), kind="stable")
        seed = (found.draws if found else study.draws).seed
        shuffled = np.random.default_rng(seed).permutation(len(ranking))
        order = (ranking, ranking[::-1], shuffled)[self.order.currentIndex()]
        study.switch_off(frozenset(order[: self.slider.value()].tolist()))

    def _show_charts(self) -> None:
        curves = self.study.current.curves
        if curves is None or curves is not self._charted:
            self._charted = curves
            for measure, view in self.plots.items():
                chart = removal_chart(curves, measure, self.noun) if curves else None
                view.show_chart(chart, self.placeholder())

    def _show_performance(self) -> None:
        test, off = self.study.current.test, self.study.model_selection.switched_off
        if test is None or not test.samples:
            for measure in _MEASURES:
                self.figures[measure].setText("–")
            return
        both = [performance(test), performance(test, off)][: 1 + bool(off)]
        self.figures["accuracy"].setText(" → ".join(f"{each.accuracy:.1%}" for each in both))
        self.figures["margin"].setText(" → ".join(signed(each.margin) for each in both))
        self.plots["accuracy"].ring((len(off), 100 * both[-1].accuracy))
        self.plots["margin"].ring((len(off), both[-1].margin))

    def _request_maps(self) -> None:
        """While the slider moves the maps may trail it, but they never outlive their picture."""
        explained, model_selection = self.study.explained, self.study.model_selection
        same = not self.turn_to(explained and (explained.picture, self.study.task))
        if not same:
            self.figures["score"].setText("–")
            self.legend.set_scale(None)
            for canvas in (self.before, self.after):
                canvas.title = canvas.note = ""
                canvas.set_map(None)
                canvas.set_picture(explained.picture.rgba if explained else None)
        if explained:
            tasks, off = (self.study.task, model_selection.task), len(model_selection.switched_off)
            asked = explained.request.pair or explained.request.truths
            pair = explained.why.classes if asked else model_selection.classes
            work = partial(_both_sides, explained, tasks, pair, off)
            self.compute(work, self._show_maps, trailing=same)

    def _show_maps(self, sides: tuple[_WhatIf, _WhatIf]) -> None:
        scale = as_painted(fitting_scale([sides[0].map], self.session.palette.name), Look())
        titles = "All on", f"{sides[1].off:,} off"
        for canvas, side, title in zip((self.before, self.after), sides, titles, strict=True):
            canvas.title, canvas.note = title, verdict_name(side.why.verdict)
            canvas.set_map(side.map, scale)
        self.legend.set_scale(scale, short_pair(sides[0].why), numbered=False)
        scores = [signed(side.why.score) for side in sides[: 1 + bool(sides[1].off)]]
        self.figures["score"].setText(" → ".join(scores))


def _both_sides(
    explained: ExplainedPicture, tasks: tuple[Task, Task], classes: tuple[str, str] | None, off: int
) -> tuple[_WhatIf, _WhatIf]:
    """Both explain the same pair of classes, so that the colours never swap."""
    run, rule = explained.why.run, explained.why.rule
    before = explain(run, tasks[0], rule, classes)
    after = explain(run, tasks[1], rule, before.classes) if off else before
    first, second = (layer_maps(why, PIXELS)[0] for why in (before, after))
    return _WhatIf(before, first, 0), _WhatIf(after, second, off)
