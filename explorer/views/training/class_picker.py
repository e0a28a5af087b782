"""Ticking the classes of a folder."""

from collections import defaultdict
from pathlib import Path

from PyQt6.QtCore import QSignalBlocker, Qt, pyqtSignal
from PyQt6.QtWidgets import QLineEdit, QListWidgetItem, QWidget

from core.datasets import Dataset, Sample
from core.phrases import counted
from explorer.jobs.pool import Jobs
from explorer.views.common.widgets import button, column, described, row
from explorer.views.training.strip_list import StripList

_MOST_TICKED_AT_FIRST = 12
_ON, _OFF = Qt.CheckState.Checked, Qt.CheckState.Unchecked


class ClassPicker(QWidget):
    changed = pyqtSignal()

    def __init__(self, jobs: Jobs) -> None:
        super().__init__()
        self.samples: dict[str, list[Sample]] = {}
        self.items: dict[str, QListWidgetItem] = {}
        self._ticked: tuple[str, ...] = ()
        self.list = described(StripList(jobs), "Classes", "Tick the classes to tell apart (Space)")
        self.search = described(QLineEdit(), "Find a class")
        self.search.setPlaceholderText("Find a class")
        self.search.setClearButtonEnabled(True)
        self.all_button = button("All", "Tick every class shown", lambda: self._tick_shown(_ON))
        self.none_button = button(
            "None", "Untick every class shown", lambda: self._tick_shown(_OFF)
        )
        self.setLayout(column(row(self.search, self.all_button, self.none_button), self.list))
        self.search.textChanged.connect(self._filter)
        self.list.itemChanged.connect(self._note_ticks)
        self.list.itemDoubleClicked.connect(_toggle)

    @property
    def ticked(self) -> tuple[str, ...]:
        return self._ticked

    def show_dataset(self, dataset: Dataset | None) -> None:
        self.samples = defaultdict(list)
        for sample in dataset.samples if dataset else ():
            self.samples[sample.label].append(sample)
        self.list.fill([_row(name, samples) for name, samples in self.samples.items()])
        self.items = dict(zip(self.samples, self.list.rows, strict=True))
        self.search.clear()
        self._tick_shown(_ON if len(self.items) <= _MOST_TICKED_AT_FIRST else _OFF)

    def _tick_shown(self, state: Qt.CheckState) -> None:
        with QSignalBlocker(self.list):
            for item in self.items.values():
                if not item.isHidden():
                    item.setCheckState(state)
        self._note_ticks()

    def _note_ticks(self) -> None:
        ticked = tuple(name for name, item in self.items.items() if item.checkState() == _ON)
        if ticked != self._ticked:
            self._ticked = ticked
            self.changed.emit()

    def _filter(self, text: str) -> None:
        for name, item in self.items.items():
            item.setHidden(text.casefold() not in name.casefold())


def _row(name: str, samples: list[Sample]) -> tuple[str, list[Path]]:
    size = counted(len(samples), "picture")
    if any(sample.part for sample in samples):
        tests = sum(sample.part == "test" for sample in samples)
        size = f"{len(samples) - tests:,} in train, {tests:,} in test"
    return f"{name}\n{size}", [sample.path for sample in samples]


def _toggle(item: QListWidgetItem) -> None:
    item.setCheckState(_OFF if item.checkState() == _ON else _ON)
