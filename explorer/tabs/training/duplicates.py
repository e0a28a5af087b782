"""Find Duplicates: the pictures of a folder that are copies of one another."""

import os
from collections.abc import Sequence
from functools import partial
from pathlib import Path

from PyQt6.QtWidgets import QWidget

from core.base.errors import DatasetError
from core.base.progress import OnProgress
from core.base.text import counted
from core.data.datasets import Sample, Skipped, list_pictures
from core.data.survey import Survey, survey
from explorer.session.session import Session
from explorer.state.requests import OpenPictures
from explorer.tabs.training.folder_issues import FolderIssues
from explorer.tabs.training.work_dialog import WorkDialog
from explorer.widgets.controls import button, card, label, row
from explorer.widgets.file_grid import FileGrid
from explorer.widgets.folder_chooser import FolderChooser
from explorer.widgets.tile_grid import Tile

_ABOUT = (
    "Also finds copies that were saved anew, rescaled, mirrored or cropped. No file is changed."
)


class DuplicatesDialog(WorkDialog):
    def __init__(self, session: Session, window: QWidget) -> None:
        super().__init__(session, window, "Find Duplicates", 760, 520)
        self._groups: list[tuple[Path, ...]] = []
        self.summary, tip = label(role="heading"), "It is searched with its subfolders"
        self.chooser = FolderChooser(session.settings, "Folder to Search", tip)
        self.chooser.chosen.connect(self._search)
        self.groups = FileGrid("Groups of duplicates", session.jobs, 170)
        self.issues = FolderIssues()
        tip = "Open every group, one after another"
        self.all_button = button("Open All in the Gallery", tip, self._open, primary=True)
        middle = card(self.summary, self.groups, self.issues, grow=self.groups)
        foot = row(None, self.close_button, self.all_button)
        about = label(_ABOUT, "hint", wrap=True)
        self.lay_out(self.chooser, about, middle, foot=foot, grow=middle)
        self.groups.chosen.connect(lambda number: self._open([self._groups[number]]))
        self.refresh()

    def refresh(self) -> None:
        self.chooser.setEnabled(not self.busy)
        self.all_button.setEnabled(bool(self._groups))

    def _search(self, folder: Path) -> None:
        self._groups = []
        self.groups.show_files([])
        self.summary.clear()
        self.issues.show_issues(folder)
        self.run("Finding duplicates", partial(_survey, folder), partial(self._report, folder))

    def _report(self, folder: Path, found: tuple[Survey, tuple[Skipped, ...]]) -> None:
        pictures, skipped = found
        self._groups = [tuple(pictures.samples[i].path for i in group) for group in pictures.groups]
        tiles = [_tile(names) for names in pictures.duplicates]
        self.groups.show_files(list(zip(tiles, self._groups, strict=True)))
        self.issues.show_issues(folder, skipped, pictures.failures)
        among = f"among {counted(len(pictures.samples), 'picture')}"
        self.summary.setText(
            f"{counted(len(tiles), 'group')} of duplicates {among}. Click one to open it."
            if tiles
            else f"No duplicates {among}."
        )

    def _open(self, groups: list[tuple[Path, ...]] | None = None) -> None:
        paths = tuple(path for group in groups or self._groups for path in group)
        self.open_in_gallery(OpenPictures(paths, "Duplicates"))


def _tile(names: Sequence[str]) -> Tile:
    first, second, *others = names
    more = f" and {len(others):,} more" if others else ""
    return Tile(None, first, "\n".join([f"{len(names)} copies", *names]), note=second + more)


def _survey(folder: Path, progress: OnProgress) -> tuple[Survey, tuple[Skipped, ...]]:
    listing = list_pictures(folder)
    if not listing.paths:
        raise DatasetError(folder, "holds no pictures")
    samples = [Sample(path, os.path.relpath(path, folder), "") for path in listing.paths]
    return survey(samples, progress), listing.skipped
