"""Every learned pattern as a tile, with its importance for the task, a class or one picture."""

from functools import partial

import numpy as np
from PyQt6.QtCore import QSignalBlocker, Qt
from PyQt6.QtGui import QKeySequence, QShortcut
from PyQt6.QtWidgets import QComboBox, QCompleter

from core.analysis.importance.evidence import Estimate, Evidence
from core.analysis.importance.measuring import picture_evidence
from core.base.arrays import Floats, Ints
from core.base.text import signed
from core.model.draws import Draws
from core.model.explanation import Explanation, explain
from core.model.model import Model
from core.model.network import ParameterSet
from core.reports.importance import (
    Chart,
    bits_words,
    evidence_chart,
    ranking_chart,
    save_evidence_csv,
)
from explorer.panels.inspector.patterns import SIDE, pattern_picture
from explorer.session.importance import ImportanceStudy
from explorer.state.explained import ExplainedPicture
from explorer.tabs.kernels.page import Page, Saver
from explorer.widgets.class_search import MANY_CLASSES
from explorer.widgets.controls import ElidedLabel, button, card, column, label, row
from explorer.widgets.fields import combo_box, set_entries, spin_box
from explorer.widgets.theme import theme
from explorer.widgets.tile_grid import Tile, TileGrid

_SUBJECTS = ("the whole task", "this picture")
_IMPORTANT, _FOR, _AGAINST, _NUMBER = range(4)


class KernelsPage(Page):
    def __init__(self, study: ImportanceStudy) -> None:
        super().__init__(study)
        self.order: Ints = np.zeros(0, int)
        self.found: Estimate | Evidence | None = None
        self._weights: Floats = np.zeros(0)
        self._of_picture: tuple[Explanation, Evidence] | None = None
        self._network = study.model.network
        sets = self._network.parameter_sets
        self.layer = combo_box("Patterns", "Which of the network's patterns", self._start_over, 9)
        self.layer.addItems([each.plural for each in sets])
        self.subject = combo_box("For", "The task, this picture, or one class", self._start_over)
        self.sorter = combo_box("Order", "Which come first", self._start_over, 20)
        tip = "They feed every other pattern, so it takes a while. It can be cancelled"
        self.start = button("Measure Them", tip, self._measure_shared, primary=True)
        tip = f"Select a {self.noun} by its number (Ctrl+F)"
        self.finder = spin_box(f"Go to {self.noun}", tip, 0, 0, 0)
        self.finder.setPrefix("#")
        self.finder.hide()  # Until it is asked for.
        self.hint = ElidedLabel(role="hint")
        self.grid = TileGrid(f"{self.noun.capitalize()}s", SIDE)
        self.grid.setSelectionMode(TileGrid.SelectionMode.ExtendedSelection)
        subject = (self.layer, label("For", "muted"), self.subject, self.sorter, self.finder)
        controls = row(*subject, None, self.start)
        self.setLayout(column(card(controls, self.grid, self.hint, grow=self.grid)))
        self.layer.setVisible(len(sets) > 1)
        self.setFocusProxy(self.grid)
        self._connect()

    def _connect(self) -> None:
        study = self.study
        space = QShortcut(QKeySequence("Space"), self.grid)
        space.setContext(Qt.ShortcutContext.WidgetShortcut)
        space.activated.connect(self.toggle_selected)
        self.grid.doubleClicked.connect(self.toggle_selected)
        self.grid.moved.connect(self._pick)
        self.finder.valueChanged.connect(study.select)
        self.follow_selection(self._show_selection)
        for change in (study.switched, study.draws_changed, self.session.atlas.changed):
            change.connect(self.refresh_now)
        self.session.explored.changed.connect(self.refresh_soon)

    @property
    def _shared(self) -> ParameterSet | None:
        """The patterns on show, unless they are the features' own."""
        place = self.layer.currentIndex()
        return self.study.model.network.parameter_sets[place] if place > 0 else None

    def refresh(self) -> None:
        study, shared = self.study, self._shared
        self._network, self.focus = study.model.network, self._chosen_class()
        study.focus_on(self.focus)
        self._follow_picture()
        self._weights = study.weights
        if self._for_picture:
            self.found = self._of_picture[1] if self._of_picture else None
        else:
            self.found = study.current.estimate((shared or study.parameters).name, self.focus)
        red, blue = study.sides
        orders = ("Most important first", f"Most for {red}", f"Most for {blue}", "By number")
        set_entries(self.sorter, orders, max(self.sorter.currentIndex(), 0))
        self.sorter.setVisible(not shared)
        self.start.setVisible(bool(shared and not self.found))
        self.start.setEnabled(bool(study.current.features) and not study.job)
        self.order = np.arange(shared.count) if shared else self._ranked()
        self.grid.show_tiles(len(self.order), self._tile)
        self.hint.setText(self._key())
        if not shared:
            study.propose(int(self.order[0]))
        self._show_selection()

    @property
    def _for_picture(self) -> bool:
        drawable = self.study.model.network.parameter_sets
        return self.subject.currentIndex() == 1 and bool(drawable) and not self._shared

    def _chosen_class(self) -> str | None:
        classes = self.study.task.classes
        set_entries(self.subject, [*_SUBJECTS, *(f"class {name}" for name in classes)])
        self.subject.setEditable(len(classes) > MANY_CLASSES)
        self.subject.setInsertPolicy(QComboBox.InsertPolicy.NoInsert)
        if completer := self.subject.completer():
            completer.setFilterMode(Qt.MatchFlag.MatchContains)
            completer.setCompletionMode(QCompleter.CompletionMode.PopupCompletion)
        place = self.subject.currentIndex() - len(_SUBJECTS)
        return classes[place] if place >= 0 else None

    def _follow_picture(self) -> None:
        study, model = self.study, self.study.model_selection.model
        explained = study.explained if self._for_picture else None
        if self.turn_to((explained and explained.why.run, model, study.task, study.draws)):
            self._of_picture = None
            if explained:
                work = partial(_weigh, explained, model, study.task.name, study.draws)
                self.compute(work, self._take_picture)

    def _take_picture(self, found: tuple[Explanation, Evidence]) -> None:
        self._of_picture = found
        self.refresh()

    def _ranked(self) -> Ints:
        """A weight alone would favour features that never vary, so it is scaled by their spread."""
        atlas, weights = self.session.atlas.of(self._network), self._weights
        sways = weights * atlas.features.std(axis=0) if atlas else weights
        if self._of_picture:
            sways = weights * self._of_picture[0].run.features
        keys = {
            _IMPORTANT: -np.abs(self.found.bits if self.found else sways),
            _FOR: -sways,
            _AGAINST: sways,
            _NUMBER: np.arange(len(sways)),
        }
        return np.argsort(keys[self.sorter.currentIndex()], kind="stable")

    def _tile(self, place: int) -> Tile:
        study, found, network = self.study, self.found, self._network
        if network is not study.model.network:
            return Tile(None)  # A hidden page keeps an earlier model's order, and Qt may still ask.
        number = int(self.order[place])
        figure, said = "", ""
        if isinstance(found, Evidence):
            figure = signed(found.bits[number], 3)
            said = f"Evidence for {found.label}: {figure} bits"
        elif found:
            figure, said = f"{found.bits[number]:.3f}", f"Importance {bits_words(found, number)}"
        if shared := self._shared:
            name = shared.labels[number] if shared.labels else f"#{number}"
            return Tile(
                self.family.shared_picture(network, number), figure or "?", f"{name}\n{said}"
            )
        why, weight = study.explained.why if study.explained else None, self._weights[number]
        side = round(SIDE * self.devicePixelRatioF())
        pixels, words = pattern_picture(self.session.atlas, network, why, number, side)
        off = number in study.model_selection.switched_off
        lines = (f"{self.noun.capitalize()} {number}, weight {signed(weight, 3)}", said, words)
        caption = f"#{number}  {'off' if off else figure or signed(weight, 3)}"
        tip = "\n".join(filter(None, lines))
        return Tile(pixels, caption, tip, theme.colours.of_sign(weight), faint=off)

    def _key(self) -> str:
        red, blue = self.study.sides
        figure = "its weight"
        if isinstance(self.found, Evidence):
            figure = f"its evidence for {self.study.task.short_name(self.found.label)}, in bits"
        elif self.found or self._shared:
            figure = "its importance, in bits"
        colours = "" if self._shared else f" Red is for {red}, and blue for {blue}."
        return f"Beneath each pattern is {figure}.{colours}"

    def charts(self) -> list[Chart]:
        if self._of_picture:
            return [evidence_chart(*self._of_picture)]
        parameters = self._shared or self.study.parameters
        found = self.study.current.layers.get(parameters.name)
        return [ranking_chart(found, parameters)] if found else []

    def table(self) -> Saver | None:
        if not self._of_picture:
            return super().table()
        model, (why, evidence) = self.study.model, self._of_picture
        by_layer = {self.study.parameters.name: evidence}
        return lambda path: save_evidence_csv(path, model, why, by_layer)

    def toggle_selected(self) -> None:
        if not self._shared:
            self.study.toggle({int(self.order[place]) for place in self.grid.selected()})

    def show_features(self) -> None:
        if self._shared:
            self.layer.setCurrentIndex(0)
            self.refresh_now()

    def _start_over(self) -> None:
        self.refresh()
        self.grid.scrollToTop()

    def _measure_shared(self) -> None:
        if shared := self._shared:
            self.study.measure_shared(shared)

    def _pick(self, place: int) -> None:
        if not self._shared:
            self.study.select(int(self.order[place]))

    def _show_selection(self) -> None:
        if self._shared:
            return
        with QSignalBlocker(self.finder):
            self.finder.setMaximum(len(self.order) - 1)
            self.finder.setValue(self.study.feature)
        place = int(np.flatnonzero(self.order == self.study.feature)[0])
        if place != self.grid.currentIndex().row():
            self.grid.select(place)


def _weigh(
    explained: ExplainedPicture, model: Model, task: str, draws: Draws
) -> tuple[Explanation, Evidence]:
    rule = explained.why.network.checked_rule(None)  # Its chart is of whole contributions.
    why = explain(explained.why.run, model.task(task), rule)
    return why, picture_evidence(model, why.image, task, why.label, draws=draws)
