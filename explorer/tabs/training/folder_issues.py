"""What was odd about a folder: duplicates, unreadable files, and what was skipped."""

import os
from collections.abc import Sequence
from pathlib import Path

from PyQt6.QtCore import Qt, pyqtSignal
from PyQt6.QtWidgets import QTreeWidget, QTreeWidgetItem

from core.base.errors import PictureError
from core.base.text import counted
from core.data.datasets import Skipped
from explorer.state.requests import OpenPictures
from explorer.widgets.controls import described, plain_tip

_MOST_LISTED = 500
_REQUEST = Qt.ItemDataRole.UserRole


class FolderIssues(QTreeWidget):
    """A tree with a section for each kind of issue. It hides while there is none."""

    chosen = pyqtSignal(object)
    """An `OpenPictures`."""

    def __init__(self) -> None:
        super().__init__()
        described(self, "Duplicates, unreadable and skipped files")
        self.setHeaderHidden(True)
        self.setUniformRowHeights(True)
        self.setTextElideMode(Qt.TextElideMode.ElideMiddle)
        self.itemClicked.connect(self._open)
        self.itemActivated.connect(self._open)
        self.expanded.connect(self._fit)
        self.collapsed.connect(self._fit)
        self.setExpandsOnDoubleClick(False)
        self.hide()

    def show_issues(
        self,
        root: Path,
        skipped: Sequence[Skipped] = (),
        failures: Sequence[PictureError] = (),
        duplicates: Sequence[Sequence[str]] = (),
    ) -> None:
        self.clear()
        groups = counted(len(duplicates), "group")
        title = f"{groups} of duplicates, each kept on one side of the split"
        items = self._section(title, [", ".join(group) for group in duplicates])
        for item, group in zip(items, duplicates, strict=False):
            paths = tuple(root / name for name in group)
            item.setData(0, _REQUEST, OpenPictures(paths, "Duplicates"))
            item.setToolTip(0, plain_tip("\n".join([*group, "Click to open them in the gallery"])))
        self._section(
            f"{counted(len(failures), 'unreadable file')}, left out",
            [f"{os.path.relpath(each.path, root)}: {each.cause}" for each in failures],
        )
        self._section(
            f"{counted(len(skipped), 'file or folder', 'files or folders')} skipped",
            [f"{os.path.relpath(each.path, root)}: {each.reason}" for each in skipped],
        )
        self.setVisible(self.topLevelItemCount() > 0)
        self._fit()

    def _section(self, title: str, lines: list[str]) -> list[QTreeWidgetItem]:
        if not lines:
            return []
        heading = QTreeWidgetItem(self, [title])
        items = [QTreeWidgetItem(heading, [line]) for line in lines[:_MOST_LISTED]]
        for item in items:
            item.setToolTip(0, plain_tip(item.text(0)))
        if len(lines) > _MOST_LISTED:
            QTreeWidgetItem(heading, [f"and {len(lines) - _MOST_LISTED:,} more"])
        return items

    def _open(self, item: QTreeWidgetItem) -> None:
        if request := item.data(0, _REQUEST):
            self.chosen.emit(request)
        else:
            item.setExpanded(not item.isExpanded())

    def _fit(self) -> None:
        headings = filter(None, map(self.topLevelItem, range(self.topLevelItemCount())))
        lines = sum(1 + each.isExpanded() * each.childCount() for each in headings)
        self.setFixedHeight(min(lines, 7) * max(self.sizeHintForRow(0), 0) + 4)
