"""Match Folders to Classes: which of the model's answers count as right for each folder."""

from dataclasses import dataclass
from functools import partial
from pathlib import Path

from PyQt6.QtCore import Qt
from PyQt6.QtGui import QColor
from PyQt6.QtWidgets import QDialog, QTreeWidget, QTreeWidgetItem, QWidget

from core.base.text import printable
from core.data.class_matching import candidate_classes
from core.data.scanning import scan_dataset
from core.model.matching import Matches, listed, match_folders
from core.model.task import Task
from explorer.jobs.worker import Channel, Worker
from explorer.session.corrections import ClassCorrections
from explorer.session.messages import describe_failure
from explorer.state.settings import Settings
from explorer.widgets import dialogs
from explorer.widgets.class_search import ClassSearch
from explorer.widgets.controls import ElidedLabel, button, column, described, label, plain_tip, row
from explorer.widgets.theme import theme

_ABOUT = (
    "Tick the classes that count as a right answer for each folder. A folder with none is left out "
    "of accuracy, Audit and Kernels."
)


@dataclass(frozen=True)
class _Folder:
    name: str
    classes: tuple[str, ...]
    suggested: tuple[str, ...]


class MatchDialog(QDialog):
    def __init__(
        self,
        folder: Path | None,
        task: Task,
        corrections: ClassCorrections,
        settings: Settings,
        worker: Worker,
        parent: QWidget,
    ) -> None:
        super().__init__(parent)
        self._task, self._corrections, self._settings = task, corrections, settings
        self._reading = Channel(worker, self)
        self._folders: list[_Folder] = []
        self._edits: dict[str, list[str]] = {}
        self.place = ElidedLabel("No folder chosen", "muted")
        self.table, self.classes = described(QTreeWidget(), "Folders"), ClassSearch()
        tip = "Give each folder that has no class the ones whose names end in its own"
        self.suggest_button = button("Use the Suggestions", tip, self._suggest)
        self.apply_button = button("Apply", "Use and remember these", self.accept, primary=True)
        self._lay_out()
        self.table.currentItemChanged.connect(self._offer_classes)
        self.classes.chosen.connect(self._take_ticks)
        self.accepted.connect(lambda: corrections.amend(task, self._edits))
        self._show([])
        self._read(folder)

    def _lay_out(self) -> None:
        self.setWindowTitle("Match Folders to Classes")
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self.resize(820, 500)
        self.table.setHeaderLabels(["Folder", "Counts as"])
        self.table.setRootIsDecorated(False)
        self.table.setColumnWidth(0, 140)
        self.classes.setFixedWidth(300)
        choose = button(
            "Choose Folder…",
            "One with a folder for each class",
            self._ask_folder,
            "folder-open-outline",
        )
        top, middle = (
            row(choose, self.place, spacing=10, grow=self.place),
            row(self.table, self.classes, spacing=10),
        )
        foot = row(
            self.suggest_button,
            None,
            button("Cancel", "Change nothing", self.reject),
            self.apply_button,
        )
        self.setLayout(
            column(
                top,
                label(_ABOUT, "hint", wrap=True),
                middle,
                foot,
                spacing=10,
                margin=14,
                grow=middle,
            )
        )

    def _ask_folder(self) -> None:
        self._read(dialogs.ask_folder(self, self._settings, "Folder of Classes"))

    def _read(self, folder: Path | None) -> None:
        if folder:
            self.place.setText(str(folder))
            work = partial(_folders_in, folder, self._task, self._corrections.of(self._task))
            self._reading.request(
                work, self._show, lambda e: self.place.setText(describe_failure(e))
            )

    def _show(self, folders: list[_Folder]) -> None:
        self._folders = []
        self.table.clear()
        self._folders = folders
        self.table.addTopLevelItems([QTreeWidgetItem([printable(each.name)]) for each in folders])
        self._describe()
        first = next((n for n, each in enumerate(folders) if not self._classes_of(each)), 0)
        self.table.setCurrentItem(self.table.topLevelItem(first))
        self.classes.setEnabled(bool(folders))
        self.classes.setFocus()

    def _classes_of(self, folder: _Folder) -> list[str]:
        return self._edits.get(folder.name, list(folder.classes))

    def _current(self) -> _Folder | None:
        number = self.table.currentIndex().row()
        return self._folders[number] if 0 <= number < len(self._folders) else None

    def _describe(self) -> None:
        for number, folder in enumerate(self._folders):
            item, classes = self.table.topLevelItem(number), self._classes_of(folder)
            assert item is not None
            perhaps = f"; perhaps {listed(folder.suggested)}" if folder.suggested else ""
            item.setText(1, printable(listed(classes) or f"no class{perhaps}"))
            item.setToolTip(1, plain_tip(listed(classes or folder.suggested, 30)))
            item.setForeground(1, QColor(theme.colours.text if classes else theme.colours.warning))
        self.suggest_button.setEnabled(
            any(f.suggested and not self._classes_of(f) for f in self._folders)
        )

    def _offer_classes(self) -> None:
        if folder := self._current():
            ticked = self._classes_of(folder)
            names = dict.fromkeys([*ticked, *folder.suggested, *self._task.classes])
            self.classes.offer([(name, "") for name in names], ticked)

    def _take_ticks(self) -> None:
        if folder := self._current():
            self._edits[folder.name] = self.classes.ticked
            self._describe()

    def _suggest(self) -> None:
        for folder in self._folders:
            if folder.suggested and not self._classes_of(folder):
                self._edits[folder.name] = list(folder.suggested)
        self._describe()
        self._offer_classes()


def _folders_in(root: Path, task: Task, corrections: Matches) -> list[_Folder]:
    """A folder without subfolders may be one class itself."""
    names = scan_dataset(root, least_classes=0).classes or (root.name,)
    matches = match_folders(names, task, corrections)
    return [
        _Folder(
            name,
            matches.get(name, ()),
            () if name in matches else candidate_classes(name, task.classes),
        )
        for name in names
    ]
