"""Two tasks, or two classes, side by side: the paper's grid and a scatter plot."""

from functools import partial

import numpy as np
from PyQt6.QtGui import QPixmap
from PyQt6.QtWidgets import QBoxLayout, QComboBox, QLabel

from core.analysis.importance.evidence import Estimate, Sharing, mixed_colours
from core.model.network import ParameterSet
from core.reports.importance import Chart, sharing_chart, sharing_charts
from explorer.session.importance import ImportanceStudy
from explorer.tabs.kernels.chart_view import Cells, ChartView
from explorer.tabs.kernels.page import Page
from explorer.widgets.controls import ElidedLabel, Segments, card, column, label, row
from explorer.widgets.fields import combo_box, set_entries
from explorer.widgets.images import to_qimage

_KEY = {"the first": (1, 0), "the second": (0, 1), "both": (1, 1), "neither": (0, 0)}


class SharingPage(Page):
    file_name = "sharing"

    def __init__(self, study: ImportanceStudy) -> None:
        super().__init__(study)
        self.sharings: dict[str, Sharing] = {}
        self.first = combo_box("First", "The task or class shown in yellow", self.refresh)
        self.second = combo_box("Second", "The task or class shown in blue", self.refresh)
        sets = study.model.network.parameter_sets
        self.grids = {
            s.name: Cells(f"{s.title} grid", partial(self._describe, s.name)) for s in sets
        }
        self._own = sets[0].name
        self.layers = Segments([(s.name, s.title, f"Plot the {s.plural}") for s in sets])
        self.scatter = ChartView(self.layers)
        self.layers.setVisible(len(sets) > 1)
        self.hint = ElidedLabel(role="hint")
        self._lay_out()
        self.layers.chosen.connect(self.refresh_now)
        self.grids[self._own].picked.connect(study.select)
        self.scatter.picked.connect(self._pick)
        self.follow_selection(self._mark)

    def _lay_out(self) -> None:
        pair = row(_swatch(1, 0), self.first, label(" and ", "muted"), _swatch(0, 1), self.second)
        grids = column()
        for each in self.study.model.network.parameter_sets:
            own = each.name == self._own
            note = "" if own else self.family.shared_grid_note
            grids.addWidget(label(each.plural + note, "heading"))
            grids.addWidget(self.grids[each.name], 5 if own else 2)
        grids.addLayout(row(label("Serves", "hint"), *map(_key_entry, _KEY), None, spacing=10))
        halves = row(grids, self.scatter, spacing=16, grow=self.scatter)
        for box in (self.first, self.second):
            pair.setStretchFactor(box, 1)
        halves.setStretch(0, 1)
        self.setLayout(column(card(pair, halves, self.hint, spacing=10, grow=halves)))

    def _subjects(self) -> list[tuple[str, str | None, str]]:
        """(task, class, words): the tasks first, then their classes."""
        tasks = self.study.model.tasks
        classes = [
            (task.name, name, f"class {name}" + f", of {task.name}" * (len(tasks) > 1))
            for task in tasks
            for name in self.study.classes_of(task)
        ]
        return [*((task.name, None, f"task {task.name}") for task in tasks), *classes]

    def _estimate(self, layer: str, box: QComboBox) -> Estimate | None:
        task, subject, _ = self._subjects()[box.currentIndex()]
        found = self.study.results.get(task)
        return found.estimate(layer, subject) if found else None

    def refresh(self) -> None:
        alone, words = len(self.study.model.tasks) == 1, [each[2] for each in self._subjects()]
        set_entries(self.first, words, min(int(alone), len(words) - 1))
        set_entries(self.second, words, min(alone + 1, len(words) - 1))
        self.sharings = {}
        for layer, grid in self.grids.items():
            first, second = self._estimate(layer, self.first), self._estimate(layer, self.second)
            if first and second:
                self.sharings[layer] = Sharing(first, second)
                grid.show_cells(self.sharings[layer].grid(self._parameters(layer).columns))
            else:
                grid.show_cells(None, self._lacking(layer))
        layer = self.layers.current
        sharing = self.sharings.get(layer)
        chart = sharing_chart(sharing, self._parameters(layer).noun) if sharing else None
        self.scatter.show_chart(chart, self._lacking(layer))
        self.hint.setText(
            "This model has one task, so its classes are compared. Add a task to compare two."
            if alone
            else "All tasks read the same responses, so even unrelated ones correlate."
        )
        self._mark()

    def charts(self) -> list[Chart]:
        pairs = ((sharing, self._parameters(layer)) for layer, sharing in self.sharings.items())
        return [chart for pair in pairs for chart in sharing_charts(*pair)]

    def _parameters(self, layer: str) -> ParameterSet:
        return self.study.model.network.parameter_set(layer)

    def _lacking(self, layer: str) -> str:
        if layer != self._own and not self.study.job:
            return "Not measured yet. It takes a while: start it under Patterns."
        tasks = [self._subjects()[box.currentIndex()][0] for box in (self.first, self.second)]
        problems = [f.problem for name, f in self.study.results.items() if name in tasks]
        return next(filter(None, problems), "") or self.placeholder()

    def _describe(self, layer: str, index: int) -> str:
        labels = self._parameters(layer).labels
        name = labels[index] if labels else f"{self.noun.capitalize()} {index}"
        both = (self.sharings[layer].first, self.sharings[layer].second)
        return "\n".join([name, *(f"{each.name}: {each.bits[index]:.3f} bits" for each in both)])

    def _pick(self, index: int) -> None:
        if self.layers.current == self._own:
            self.study.select(index)

    def _mark(self) -> None:
        self.grids[self._own].mark(self.study.feature)
        self.scatter.mark(self.study.feature if self.layers.current == self._own else None)


def _key_entry(words: str) -> QBoxLayout:
    return row(_swatch(*_KEY[words]), label(words, "hint"), spacing=4)


def _swatch(first: float, second: float) -> QLabel:
    pixels = np.full((13, 13, 3), 128, np.uint8)
    pixels[1:-1, 1:-1] = mixed_colours(np.array(first), np.array(second))
    made = label()
    made.setPixmap(QPixmap.fromImage(to_qimage(pixels)))
    return made
