"""Get Caltech101: download it or import it, then open it or train on it."""

from pathlib import Path

from PyQt6.QtWidgets import QWidget

from core.data.caltech import ARCHIVE_BYTES, download_caltech, import_caltech, installed_caltech
from explorer.session.session import Session
from explorer.state.requests import OpenPictures
from explorer.tabs.training.dialog import TrainingDialog
from explorer.tabs.training.work_dialog import WorkDialog
from explorer.widgets import dialogs
from explorer.widgets.controls import ElidedLabel, button, column, label, row

_ABOUT = "About 9,000 photographs of 101 kinds of object, each with its object outlined."
_CREDIT = "By Li, Andreeto, Ranzato and Perona; CaltechDATA, doi:10.22002/D1.20086."
_HOW = f"Download it ({ARCHIVE_BYTES / 1e6:.0f} MB), or import caltech-101.zip if you have it."
_ARCHIVES = "Archives (*.zip *.tar *.tar.gz *.tgz);;All files (*)"


class CaltechDialog(WorkDialog):
    def __init__(self, session: Session, window: QWidget) -> None:
        super().__init__(session, window, "Get Caltech101", 600, 270)
        self.folder: Path | None = None
        self.status, self.place = label(wrap=True), ElidedLabel(role="muted")
        tip = "Download, check and unpack it"
        self.download_button = button("Download", tip, self._download, primary=True)
        self.import_button = button("Import Archive…", "Unpack a copy that you have", self._import)
        self.open_button = button("Open in the Gallery", "Look through its pictures", self._open)
        self.train_button = button("Train on It…", "Choose classes", self._train, primary=True)
        ends = (self.download_button, self.open_button, self.train_button)
        about = column(label("Caltech101", "title"), label(_ABOUT), label(_CREDIT, "hint"))
        foot = row(self.import_button, None, self.close_button, *ends)
        self.lay_out(about, self.status, self.place, None, foot=foot)
        self.refresh()

    def present(self) -> None:
        self.session.jobs.files.run(installed_caltech, self._show_folder)
        super().present()

    def refresh(self) -> None:
        here = self.folder is not None
        self.status.setText("It is on this computer, in:" if here else _HOW)
        self.place.setText(str(self.folder or ""))
        self.download_button.setVisible(not here)
        self.open_button.setVisible(here)
        self.train_button.setVisible(here)
        for each in (self.download_button, self.import_button):
            each.setEnabled(not self.busy)

    def _show_folder(self, folder: Path | None) -> None:
        self.folder = folder
        if folder:
            self.session.gallery.remember_folder(folder)
        self.refresh()

    def _download(self) -> None:
        self.run("Getting Caltech101", lambda p: download_caltech(progress=p), self._show_folder)

    def _import(self) -> None:
        if path := dialogs.ask_file(self, self.session.settings, "Caltech101 Archive", _ARCHIVES):
            self.run("Importing", lambda p: import_caltech(path, progress=p), self._show_folder)

    def _open(self) -> None:
        if self.folder:
            self.hide()
            self.open_in_gallery(OpenPictures((self.folder,), "Caltech101"))

    def _train(self) -> None:
        self.hide()
        TrainingDialog.shown(self.session, self.main_window).start_from(self.folder)
