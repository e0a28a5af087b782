"""Two tasks, or two classes, side by side: the paper's grid and a scatter plot."""

from functools import partial

import numpy as np
from PyQt6.QtGui import QPixmap
from PyQt6.QtWidgets import QBoxLayout, QLabel

from core.analysis.importance.evidence import Estimate, Sharing, mixed_colours
from core.reports.importance import SharingGrid, filter_name, grid_columns, sharing_chart
from explorer.session.importance import ImportanceStudy
from explorer.tabs.kernels.chart_view import Cells, ChartView
from explorer.tabs.kernels.kernels_page import estimate_for
from explorer.tabs.kernels.page import Page, Panels, chooser, offer
from explorer.widgets.controls import ElidedLabel, Segments, card, column, label, row
from explorer.widgets.images import to_qimage

_NOUNS = {"s2": "kernel", "s1": "filter"}
_KEY = {"the first": (1, 0), "the second": (0, 1), "both": (1, 1), "neither": (0, 0)}


class SharingPage(Page):
    file_name = "sharing"

    def __init__(self, study: ImportanceStudy) -> None:
        super().__init__(study)
        self.sharings: dict[str, Sharing] = {}
        self.first = chooser("First", "The task or class shown in yellow", self.refresh)
        self.second = chooser("Second", "The task or class shown in blue", self.refresh)
        self.grids = {n: Cells(f"{n.upper()} grid", partial(self._describe, n)) for n in _NOUNS}
        self.layers = Segments(
            [(n, n.upper(), f"Plot the {n.upper()} {_NOUNS[n]}s") for n in _NOUNS]
        )
        self.scatter = ChartView(self.layers)
        self.hint = ElidedLabel(role="hint")
        self._lay_out()
        self.layers.chosen.connect(self.refresh_now)
        self.grids["s2"].picked.connect(study.select)
        self.scatter.picked.connect(self._pick)
        self.follow_selection(self._mark)

    def _lay_out(self) -> None:
        pair = row(_swatch(1, 0), self.first, label(" and ", "muted"), _swatch(0, 1), self.second)
        grids = column(
            *(label("S2 kernels", "heading"), self.grids["s2"]),
            *(label("S1 filters: a row for each scale", "heading"), self.grids["s1"]),
            row(label("Serves", "hint"), *map(_key_entry, _KEY), None, spacing=10),
        )
        halves = row(grids, self.scatter, spacing=16)
        for layout, stretches in ((pair, (0, 1, 0, 0, 1)), (grids, (0, 5, 0, 2)), (halves, (1, 1))):
            for position, stretch in enumerate(stretches):
                layout.setStretch(position, stretch)
        self.setLayout(column(card(pair, halves, self.hint, spacing=10, grow=halves)))

    def _subjects(self) -> list[tuple[str, int, str]]:
        """(task, subject, words): the tasks first, then their classes."""
        tasks = self.study.model.tasks
        classes = [
            (task.name, n, f"class {name}" + f", of {task.name}" * (len(tasks) > 1))
            for task in tasks
            for n, name in enumerate(task.classes, start=1)
        ]
        return [(task.name, 0, f"task {task.name}") for task in tasks] + classes

    def _estimate(self, layer: str, chosen: int) -> Estimate | None:
        task, subject, _ = self._subjects()[chosen]
        return estimate_for(getattr(self.study.findings.get(task), layer, None), subject)

    def refresh(self) -> None:
        alone, words = len(self.study.model.tasks) == 1, [each[2] for each in self._subjects()]
        offer(self.first, words, int(alone))
        offer(self.second, words, alone + 1)
        self.sharings = {}
        for layer, grid in self.grids.items():
            first, second = (
                self._estimate(layer, b.currentIndex()) for b in (self.first, self.second)
            )
            if first and second:
                self.sharings[layer] = Sharing(first, second)
                grid.show_cells(self.sharings[layer].grid(self._columns(layer)))
            else:
                grid.show_cells(None, self._lacking(layer))
        layer = self.layers.current
        sharing = self.sharings.get(layer)
        self.scatter.show_chart(
            sharing_chart(sharing, _NOUNS[layer]) if sharing else None, self._lacking(layer)
        )
        self.hint.setText(
            "This model has one task, so its classes are compared. Add a task to compare two."
            if alone
            else "All tasks read the same responses, so even unrelated ones correlate."
        )
        self._mark()

    def panels(self) -> Panels:
        panels: Panels = []
        for layer, sharing in self.sharings.items():
            title = f"{layer.upper()} {_NOUNS[layer]}s"
            panels.append(SharingGrid(title, sharing, self._columns(layer)))
            panels.append(sharing_chart(sharing, _NOUNS[layer]))
        return panels

    def _columns(self, layer: str) -> int:
        return grid_columns(self.study.model.config, layer, self.study.model.network.kernel_count)

    def _lacking(self, layer: str) -> str:
        if layer == "s1" and not self.study.job:
            return "Not measured yet. It takes a while: start it under S1 Filters."
        tasks = [self._subjects()[box.currentIndex()][0] for box in (self.first, self.second)]
        problems = [f.problem for name, f in self.study.findings.items() if name in tasks]
        return next(filter(None, problems), "") or self.waiting_words()

    def _describe(self, layer: str, index: int) -> str:
        name = f"Kernel {index}" if layer == "s2" else filter_name(self.study.model.config, index)
        both = (self.sharings[layer].first, self.sharings[layer].second)
        return "\n".join([name, *(f"{each.name}: {each.bits[index]:.3f} bits" for each in both)])

    def _pick(self, index: int) -> None:
        if self.layers.current == "s2":
            self.study.select(index)

    def _mark(self) -> None:
        self.grids["s2"].mark(self.study.kernel)
        self.scatter.mark(self.study.kernel if self.layers.current == "s2" else None)


def _key_entry(words: str) -> QBoxLayout:
    return row(_swatch(*_KEY[words]), label(words, "hint"), spacing=4)


def _swatch(first: float, second: float) -> QLabel:
    pixels = np.full((13, 13, 3), 128, np.uint8)
    pixels[1:-1, 1:-1] = mixed_colours(np.array(first), np.array(second))
    made = label()
    made.setPixmap(QPixmap.fromImage(to_qimage(pixels)))
    return made
