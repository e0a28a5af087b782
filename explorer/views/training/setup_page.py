"""The training dialog's first page: the folder, its classes and the options."""

from functools import partial
from pathlib import Path

from PyQt6.QtCore import Qt, pyqtSignal
from PyQt6.QtWidgets import QWidget

from core.datasets import Dataset, scan_dataset
from core.errors import HmaxError
from core.progress import OnProgress
from explorer.jobs.long_job import LongJob
from explorer.session.session import Session
from explorer.views.common import dialogs
from explorer.views.common.widgets import ElidedLabel, action, button, card, column, label, row
from explorer.views.training.class_picker import ClassPicker
from explorer.views.training.findings import Findings
from explorer.views.training.options_form import OptionsForm
from explorer.views.training.plan import Plan

_INVITATION = (
    "Choose a folder that holds a folder of pictures for each class, "
    "or drop it here.\n\nIf it holds train and test folders of that kind, their split "
    "is used."
)


class SetupPage(QWidget):
    changed = pyqtSignal()

    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session = session
        self._scan: LongJob | None = None
        self.dataset: Dataset | None = None
        self.plan: Plan | None = None
        """None while training cannot start."""
        self.folder_name = ElidedLabel("No folder chosen", "muted")
        tip = "A folder with a folder of pictures for each class (Ctrl+O)"
        self.folder_button = button("Choose Folder…", tip, self._ask_folder, "folder-open-outline")
        self.addAction(action(self, "Choose Folder", self._ask_folder, "Ctrl+O"))
        self.classes, self.form, self.findings = (
            ClassPicker(session.jobs),
            OptionsForm(),
            Findings(),
        )
        self.invitation = label(role="muted", wrap=True)
        self.invitation.setAlignment(Qt.AlignmentFlag.AlignCenter)
        self.invitation.setMargin(30)
        self.summary, self.obstacle = label(wrap=True), label(role="warning", wrap=True)
        self._lay_out()
        self.classes.changed.connect(self._offer_classes)
        self.form.changed.connect(self._replan)
        self._show_dataset(None, _INVITATION)

    def open_folder(self, folder: Path) -> None:
        if self._scan:
            self._scan.cancel()
        self.folder_name.setText(str(folder))
        self._show_dataset(None, "Looking through the folder…")
        self._scan = self._session.jobs.start("Listing", partial(_scan, folder), self._show_scan)

    def suggest(self, folder: Path) -> None:
        """Start from this folder if the user has chosen none, and if it holds classes."""

        def take(found: Dataset | HmaxError) -> None:
            if isinstance(found, Dataset):
                self._show_scan(found)

        if self.dataset is None and not (self._scan and self._scan.running):
            self._scan = self._session.jobs.start("Listing", partial(_scan, folder), take)

    def _lay_out(self) -> None:
        left = card(self.invitation, self.classes, self.findings, grow=self.classes)
        right = card(self.form)
        right.setFixedWidth(380)
        top = row(self.folder_button, self.folder_name, spacing=10, grow=self.folder_name)
        middle = row(left, right, spacing=10, grow=left)
        self.setLayout(column(top, middle, self.summary, self.obstacle, spacing=10, grow=middle))

    def _ask_folder(self) -> None:
        if folder := dialogs.ask_folder(self, self._session.settings, "Folder of Classes"):
            self.open_folder(folder)

    def _show_scan(self, found: Dataset | HmaxError) -> None:
        if isinstance(found, Dataset):
            self.folder_name.setText(str(found.root))
            self._show_dataset(found, "")
        else:
            self._show_dataset(None, _INVITATION)
            self._say("", str(found))

    def _show_dataset(self, dataset: Dataset | None, instead: str) -> None:
        self.dataset = dataset
        self.invitation.setText(instead)
        self.invitation.setVisible(dataset is None)
        self.classes.setVisible(dataset is not None)
        self.classes.show_dataset(dataset)
        self.findings.tell(dataset.root if dataset else Path(), dataset.skipped if dataset else ())
        self.form.held_out.setEnabled(not (dataset and dataset.has_given_split))
        self._offer_classes()

    def _offer_classes(self) -> None:
        self.form.offer(self.classes.ticked)
        self._replan()

    def _replan(self) -> None:
        self.plan = None
        ticked = {name: self.classes.samples[name] for name in self.classes.ticked}
        try:
            options = self.form.options()
            self.plan = Plan.of(ticked, options) if self.dataset else None
        except HmaxError as error:
            self._say("", str(error))
        else:
            given = "" if self.form.held_out.isEnabled() else "Split as in train and test. "
            self._say(given + self.plan.words() if self.plan else "", "")
        self.changed.emit()

    def _say(self, summary: str, obstacle: str) -> None:
        for line, text in ((self.summary, summary), (self.obstacle, obstacle)):
            line.setText(text)
            line.setVisible(bool(text))


def _scan(folder: Path, _: OnProgress) -> Dataset | HmaxError:
    try:
        return scan_dataset(folder.absolute())
    except HmaxError as error:
        return error
