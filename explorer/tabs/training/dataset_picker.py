"""Choosing what to learn from: a folder, where its classes come from, and which of them."""

from collections import defaultdict
from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import NamedTuple

from PyQt6.QtCore import QItemSelection, QItemSelectionModel, QRectF, pyqtSignal
from PyQt6.QtGui import QColor, QPainter, QPen
from PyQt6.QtWidgets import QWidget

from core.base.errors import HmaxError
from core.base.progress import OnProgress
from core.base.text import counted
from core.data.datasets import Dataset, Sample
from core.data.tables import is_table
from core.scanning.labels import read_labels
from explorer.jobs.long_job import LongJob
from explorer.jobs.pool import Jobs
from explorer.state.annotation_sources import LabelSource
from explorer.state.settings import Settings
from explorer.tabs.training.folder_issues import FolderIssues
from explorer.widgets.controls import action, button, card, column, holder, notice, row
from explorer.widgets.fields import search_box
from explorer.widgets.file_grid import FileGrid
from explorer.widgets.folder_chooser import FolderChooser
from explorer.widgets.labels_bar import LabelsBar
from explorer.widgets.painting import MIDDLE, rounded, write
from explorer.widgets.theme import theme
from explorer.widgets.tile_grid import Tile

_MOST_IN_SIGHT, _MOST_TICKED_AT_FIRST = 6, 12

_INVITATION = (
    "Choose a folder that holds a folder of pictures for each class, "
    "or drop it here.\n\nSplit folders such as train and val are kept to. Without class folders, "
    "the classes come from a CSV of labels, or from annotations."
)


class ClassPicker(QWidget):
    """A tile for each class. Those that are selected are ticked."""

    changed = pyqtSignal()

    def __init__(self, jobs: Jobs) -> None:
        super().__init__()
        self.samples: dict[str, list[Sample]] = {}
        self.ticked: tuple[str, ...] = ()
        self.grid = FileGrid("Classes to tell apart", jobs, 140)
        self.grid.setSelectionMode(FileGrid.SelectionMode.MultiSelection)
        self._ticks = QItemSelectionModel(self.grid.model())
        self.grid.setSelectionModel(self._ticks)
        self.search = search_box("Find a class")
        self.all_button = button("All", "Tick every class shown", lambda: self._tick_shown(True))
        tip = "Untick every class shown"
        self.none_button = button("None", tip, lambda: self._tick_shown(False))
        self._tools = holder(row(self.search, self.all_button, self.none_button))
        self.setLayout(column(self._tools, self.grid))
        self.search.textChanged.connect(self._filter)
        self._ticks.selectionChanged.connect(self._note_ticks)

    def show_dataset(self, dataset: Dataset | None) -> None:
        self.samples, self.ticked = defaultdict(list), ()
        self.grid.show_files([])
        for sample in dataset.samples if dataset else ():
            self.samples[sample.label].append(sample)
        self.grid.show_files([*map(self._tile, self.samples)])
        self.search.clear()
        self._tools.setVisible(len(self.samples) > _MOST_IN_SIGHT)
        self._tick_shown(len(self.samples) <= _MOST_TICKED_AT_FIRST)

    def _tile(self, name: str) -> tuple[Tile, list[Path]]:
        samples, tick = self.samples[name], partial(self._paint_tick, name)
        size = brief = counted(len(samples), "picture")
        if any(sample.part for sample in samples):
            tests = sum(sample.part == "test" for sample in samples)
            size = f"{len(samples) - tests:,} to train on, {tests:,} held out"
            brief = f"{len(samples) - tests:,} train, {tests:,} test"
        tile = Tile(None, name, f"{name}\n{size}", "text", brief, overlay=tick)
        return tile, [sample.path for sample in samples]

    def _paint_tick(self, name: str, painter: QPainter, place: QRectF) -> None:
        colours, box = theme.colours, QRectF(place.left() + 5, place.top() + 5, 18, 18)
        ticked = name in self.ticked
        painter.fillPath(rounded(box), QColor(colours.accent if ticked else colours.panel))
        painter.strokePath(rounded(box), QPen(QColor(colours.muted)))
        write(painter, box, "✓" * ticked, colours.on_accent, MIDDLE, bold=True)

    def _tick_shown(self, ticked: bool) -> None:
        shown, flag = QItemSelection(), QItemSelectionModel.SelectionFlag
        for number in range(len(self.samples)):
            if not self.grid.isRowHidden(number) and (tiles := self.grid.model()):
                shown.select(tiles.index(number, 0), tiles.index(number, 0))
        self._ticks.select(shown, flag.Select if ticked else flag.Deselect)

    def _note_ticks(self) -> None:
        self.ticked = tuple(x for n, x in enumerate(self.samples) if self._ticks.isRowSelected(n))
        self.changed.emit()

    def _filter(self, text: str) -> None:
        for number, name in enumerate(self.samples):
            self.grid.setRowHidden(number, text.casefold() not in name.casefold())


class _Scan(NamedTuple):
    found: Dataset | HmaxError
    columns: Sequence[str] = ()
    column: str | None = None


class DatasetPicker(QWidget):
    changed = pyqtSignal()

    def __init__(self, jobs: Jobs, settings: Settings) -> None:
        super().__init__()
        self._jobs = jobs
        self._scan: LongJob | None = None
        self.dataset: Dataset | None = None
        self.problem = ""
        tip = "A folder with a folder of pictures for each class (Ctrl+O)"
        self.chooser = FolderChooser(settings, "Folder of Classes", tip)
        self.chooser.chosen.connect(self.open_folder)
        self.addAction(action(self, "Choose Folder", self.chooser.button.click, "Ctrl+O"))
        self._folder: Path | None = None
        self.labels = LabelsBar(settings)
        self.labels.chosen.connect(self._read)
        self.classes, self.issues = ClassPicker(jobs), FolderIssues()
        self.invitation = notice()
        self.invitation.setMargin(30)
        listed = card(self.invitation, self.classes, self.issues, grow=self.classes)
        self._middle = row(listed, spacing=10, grow=listed)
        top = row(self.chooser, self.labels, spacing=10, grow=self.chooser)
        self._column = column(top, self._middle, spacing=10, grow=self._middle)
        self.setLayout(self._column)
        self.classes.changed.connect(self.changed)
        self._show_dataset(None, _INVITATION)

    def open_folder(self, folder: Path) -> None:
        self._folder = folder
        self.labels.show_source(LabelSource())
        self._read()

    def _read(self) -> None:
        source = self.labels.source
        self._folder = folder = self._folder or (source.path and source.path.parent)
        if folder is None:
            return
        if self._scan:
            self._scan.cancel()
        self.chooser.show_folder(folder)
        self._show_dataset(None, "Looking through the folder…")
        self._scan = self._jobs.start("Listing", partial(_scan, folder, source), self._show_scan)

    def suggest(self, folder: Path) -> None:
        """Start from this folder, if it holds classes."""

        def take(scan: _Scan) -> None:
            if isinstance(scan.found, Dataset):
                self.labels.show_source(LabelSource())
                self._show_scan(scan)

        if folder != self._folder and not (self._scan and self._scan.running):
            self._scan = self._jobs.start("Listing", partial(_scan, folder, LabelSource()), take)

    def _show_scan(self, scan: _Scan) -> None:
        found = scan.found
        self.labels.show_outcome(found)
        if len(scan.columns) > 1:
            self.labels.offer_columns(scan.columns, scan.column)
        if isinstance(found, Dataset):
            self._folder = found.root
            self.chooser.show_folder(found.root)
            self._show_dataset(found, "")
        else:
            self._show_dataset(None, _INVITATION, str(found))

    def _show_dataset(self, dataset: Dataset | None, instead: str, problem: str = "") -> None:
        self.dataset, self.problem = dataset, problem
        self.invitation.setText(instead)
        self.invitation.setVisible(dataset is None)
        self.classes.setVisible(dataset is not None)
        self.classes.show_dataset(dataset)
        root, skipped = (dataset.root, dataset.skipped) if dataset else (Path(), ())
        self.issues.show_issues(root, skipped)
        self.changed.emit()


def _scan(folder: Path, source: LabelSource, _: OnProgress) -> _Scan:
    """A table's columns are told even if this one is of no use, as another may be."""
    columns, column = list[str](), None
    try:
        if source.path and (is_table(source.path) or source.path.suffix.lower() == ".txt"):
            table = read_labels(source.path, folder, source.encoding)
            columns, column = list(table.columns), source.column or table.usual_column
        return _Scan(source.scan(folder.absolute()), columns, column)
    except HmaxError as error:
        return _Scan(error, columns, column)
