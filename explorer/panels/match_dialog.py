"""Match Folders to Classes: which of the model's answers count as right for each folder."""

from collections import Counter
from collections.abc import Sequence
from pathlib import Path

from PyQt6.QtGui import QColor
from PyQt6.QtWidgets import QTreeWidget, QTreeWidgetItem, QWidget

from core.base.text import percent, printable
from core.gallery.overview import Answers
from core.model.matching import Matches, listed, match_folders
from core.model.task import Task
from core.scanning.layouts import scan_dataset
from explorer.jobs.worker import Channel
from explorer.session.messages import describe_failure
from explorer.session.preferences import suggested_matches
from explorer.session.session import Session
from explorer.widgets.class_search import ClassSearch
from explorer.widgets.controls import Dialog, button, column, described, label, plain_tip, row
from explorer.widgets.folder_chooser import FolderChooser
from explorer.widgets.theme import theme

_ABOUT = (
    "Tick the classes that count as a right answer for each folder. A folder with none is left out "
    "of accuracy, Audit and Kernels. A percentage is how often the model gives that answer there, "
    "rightly or not."
)


class MatchDialog(Dialog):
    """What is suggested is ticked already, and counts once the user applies it."""

    def __init__(self, folder: Path | None, task: Task, session: Session, parent: QWidget) -> None:
        super().__init__(parent, "Match Folders to Classes", 820, 500)
        self._task, self._gallery = task, session.gallery
        self._reading, corrections = Channel(session.jobs.files, self), session.gallery.corrections
        self._matches: dict[str, Sequence[str]] = {}
        """Of every folder, in the table's order."""
        self._edits: dict[str, Sequence[str]] = {}
        self._suggested: Matches = {}
        self._answers: Answers = {}
        self.place = FolderChooser(
            session.settings, "Folder of Classes", "One with a folder for each class"
        )
        self.table, self.classes = described(QTreeWidget(), "Folders"), ClassSearch()
        self.table.setHeaderLabels(["Folder", "Counts as"])
        self.table.setRootIsDecorated(False)
        self.table.setColumnWidth(0, 140)
        self.classes.setFixedWidth(300)
        self.apply_button = button("Apply", "Use and remember these", self.accept, primary=True)
        middle = row(self.table, self.classes, spacing=10)
        foot = row(None, button("Cancel", "Change nothing", self.reject), self.apply_button)
        parts = self.place, label(_ABOUT, "hint", wrap=True), middle, foot
        self.setLayout(column(*parts, spacing=10, margin=14, grow=middle))
        self.place.chosen.connect(self._read)
        self.table.currentItemChanged.connect(self._offer_classes)
        self.classes.chosen.connect(self._take_ticks)
        self.accepted.connect(lambda: corrections.amend(task, {**self._suggested, **self._edits}))
        self._show(())
        if folder:
            self._read(folder)

    def _read(self, folder: Path) -> None:
        """A folder without subfolders may be one class itself."""
        self.place.show_folder(folder)
        self._answers = self._gallery.answers_in(folder)
        self._reading.request(
            lambda: scan_dataset(folder, least_classes=0).classes or (folder.name,),
            self._show,
            lambda error: self.place.name.setText(describe_failure(error)),
        )

    def _show(self, names: Sequence[str]) -> None:
        corrections = {**self._gallery.corrections.of(self._task), **self._edits}
        self._suggested = suggested_matches(names, self._task, corrections, self._answers)
        found = {**match_folders(names, self._task, corrections), **self._suggested}
        self.table.clear()
        self._matches = {name: found.get(name, ()) for name in names}
        self.table.addTopLevelItems([QTreeWidgetItem([printable(name)]) for name in names])
        self._describe()
        first = next((n for n, name in enumerate(names) if self._is_open(name)), 0)
        self.table.setCurrentItem(self.table.topLevelItem(first))
        for each in (self.classes, self.apply_button):
            each.setEnabled(bool(names))
        self.classes.setFocus()

    def _is_open(self, name: str) -> bool:
        return not self._matches[name] or (name in self._suggested and name not in self._edits)

    def _describe(self) -> None:
        for number, (name, classes) in enumerate(self._matches.items()):
            item, is_open = self.table.topLevelItem(number), self._is_open(name)
            assert item is not None
            words = "suggested: " * is_open + listed(classes) if classes else "no class"
            item.setText(1, printable(words))
            item.setToolTip(1, plain_tip(listed(classes, 30)))
            item.setForeground(1, QColor(theme.colours.warning if is_open else theme.colours.text))

    def _current(self) -> str | None:
        return dict(enumerate(self._matches)).get(self.table.currentIndex().row())

    def _offer_classes(self) -> None:
        if folder := self._current():
            ticked = self._matches[folder]
            said = self._answers.get(folder, Counter())
            shares = {name: percent(count / said.total()) for name, count in said.most_common()}
            names = dict.fromkeys([*ticked, *shares, *self._task.classes])
            self.classes.offer([(name, shares.get(name, "")) for name in names], ticked)

    def _take_ticks(self) -> None:
        if folder := self._current():
            self._matches[folder] = self._edits[folder] = self.classes.ticked
            self._describe()
