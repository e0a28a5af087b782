"""One class: the patterns that speak most for it, and against it."""

from collections.abc import Sequence
from functools import partial

from PyQt6.QtCore import Qt
from PyQt6.QtWidgets import QComboBox, QCompleter, QWidget

from core.analysis.patterns.crops import Atlas, ClassPatterns, class_patterns
from core.base.tables import write_csv
from core.base.text import counted, signed_small
from explorer.session.atlas import AtlasModel
from explorer.session.importance import ImportanceStudy
from explorer.tabs.kernels.page import Charts, Page, Saver
from explorer.widgets.class_search import MANY_CLASSES
from explorer.widgets.controls import ElidedLabel, button, card, column, label, row, scrolling
from explorer.widgets.crop_row import CropRow
from explorer.widgets.fields import combo_box, set_entries
from explorer.widgets.job_bar import JobBar
from explorer.widgets.theme import theme

_ROWS, _CROPS, _SIDE = 12, 8, 62


class PatternRow(QWidget):
    def __init__(self, study: ImportanceStudy) -> None:
        super().__init__()
        self._study, self.feature = study, 0
        self.number = button("#", "See it in detail", self._pick)
        self.number.setCheckable(True)
        self.number.setFixedWidth(66)
        self.sway = ElidedLabel(role="hint")
        self.sway.setAlignment(Qt.AlignmentFlag.AlignCenter)
        self.crops = CropRow(_SIDE, _CROPS, "Click to see more.")
        self.crops.clicked.connect(self._pick)
        self.setLayout(
            row(column(self.number, self.sway, None, spacing=2), self.crops, grow=self.crops)
        )

    def show_pattern(self, feature: int, sway: float, atlas: Atlas | None, colour: str) -> None:
        study, self.feature = self._study, feature
        off = feature in study.model_selection.switched_off
        self.number.setText(f"#{feature}")
        self.sway.colour = colour
        self.sway.setText("off" if off else signed_small(sway))
        self.crops.show_crops(atlas.crops(feature, _CROPS) if atlas else (), study.task)
        self.mark()

    def mark(self) -> None:
        self.number.setChecked(self.feature == self._study.feature)

    def _pick(self) -> None:
        self._study.pick(self.feature)
        self.mark()


class ClassPage(Page):
    file_name = "class-patterns"

    def __init__(self, study: ImportanceStudy, atlas_model: AtlasModel) -> None:
        super().__init__(study)
        self._atlas_model = atlas_model
        self.found = ClassPatterns((), ())
        self.subject = combo_box("Class", "The class whose patterns are shown", self.refresh, 24)
        self.headings = [ElidedLabel(role="heading") for _ in range(2)]
        self.sides = [[PatternRow(study) for _ in range(_ROWS)] for _ in range(2)]
        self.hint, self.job_bar = ElidedLabel(role="hint"), JobBar()
        lists = row(spacing=16)
        for rows in self.sides:
            lists.addLayout(column(*rows, None, spacing=4), 1)
        area, status = scrolling(lists), row(self.job_bar)
        controls = row(label("Patterns of", "muted"), self.subject, status, None, grow=status)
        headings = row(*self.headings, spacing=16)
        self.setLayout(column(card(controls, headings, area, self.hint, grow=area)))
        self.follow_selection(self._mark)
        atlas_model.started.connect(self.job_bar.follow)
        for change in (atlas_model.changed, study.switched, theme.changed):
            change.connect(self.refresh_now)

    def refresh(self) -> None:
        study, classes = self.study, self.study.task.classes
        set_entries(self.subject, classes, classes.index(study.pair[0]))
        self._offer_search(len(classes) > MANY_CLASSES)
        name = self.focus = classes[self.subject.currentIndex()]
        study.focus_on(name)
        atlas = self._atlas_model.of(study.model.network)
        self.found = class_patterns(study.task, name, atlas, _ROWS)
        sign = -1 if len(classes) == 2 and name == study.pair[1] else 1
        self._show_side(0, "for", self.found.speaking_for, sign, atlas)
        self._show_side(1, "against", self.found.speaking_against, -sign, atlas)
        self.hint.setText(
            f"A row is a {self.noun}, as the crops that excite it most among "
            f"{counted(len(atlas.pictures), 'picture')}. Its figure is its weight times how much "
            "its response varies."
            if atlas
            else "The figures are weights. Open a folder of pictures to see each pattern as crops."
        )

    def _show_side(
        self,
        side: int,
        word: str,
        patterns: Sequence[tuple[int, float]],
        sign: int,
        atlas: Atlas | None,
    ) -> None:
        heading, colour = self.headings[side], theme.colours.of_sign(sign)
        heading.colour = colour
        heading.setText(f"Most {word} {self.study.task.short_name(self.focus or '')}")
        heading.update()
        for place, each in enumerate(self.sides[side]):
            each.setVisible(place < len(patterns))
            if place < len(patterns):
                each.show_pattern(*patterns[place], atlas, colour)

    def _offer_search(self, many: bool) -> None:
        self.subject.setEditable(many)
        self.subject.setInsertPolicy(QComboBox.InsertPolicy.NoInsert)
        if completer := self.subject.completer():
            completer.setFilterMode(Qt.MatchFlag.MatchContains)
            completer.setCompletionMode(QCompleter.CompletionMode.PopupCompletion)

    def _mark(self) -> None:
        for rows in self.sides:
            for each in rows:
                each.mark()

    def charts(self) -> Charts:
        return []

    def table(self) -> Saver | None:
        name, found = self.focus, self.found
        rows = [(name, *each) for each in (*found.speaking_for, *found.speaking_against)]
        return partial(write_csv, header=("class", self.noun, "sway"), rows=rows)
