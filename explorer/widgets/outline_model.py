"""Getting the model that finds objects. Nothing is downloaded unless the user agrees."""

from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING

from PyQt6.QtCore import Qt
from PyQt6.QtWidgets import QDialog, QWidget

from core.base.progress import OnProgress
from explorer.jobs.long_job import LongJob
from explorer.jobs.pool import Jobs
from explorer.jobs.worker import Channel
from explorer.state.annotation_sources import OUTLINE_MODEL, outliner_at_hand
from explorer.state.settings import Settings
from explorer.widgets import dialogs
from explorer.widgets.controls import column
from explorer.widgets.job_bar import JobBar

if TYPE_CHECKING:
    from core.masks.automatic.outliner import Outliner

DOWNLOAD, FOLDER, ROUGH = "Download", "Choose a Folder…", "Do Without"

_TITLE = "Automatic Outlines"

Then = Callable[["Outliner"], object]


class OutlinerChooser:
    """Hands over the model if it is on this computer, and else asks how to go on."""

    def __init__(self, parent: QWidget, settings: Settings, jobs: Jobs) -> None:
        self._parent, self._settings, self._jobs = parent, settings, jobs
        self._channel = Channel(jobs.files, parent)
        self._chosen: Outliner | None = None

    def request(self, then: Then, settle_for_rough: bool = True) -> None:
        """`then` is not called if the user cancels, or if the model cannot be had."""
        if self._chosen and (settle_for_rough or not self._chosen.rough):
            then(self._chosen)
        else:
            look = partial(outliner_at_hand, self._settings)
            self._channel.request(
                look, lambda found: self._use(then, "", found) if found else self._ask(then)
            )

    def _ask(self, then: Then) -> None:
        from core.masks.automatic.outliner import ABOUT_MODEL, MODEL, Outliner

        question = (
            f"Objects are found by a pretrained model, {ABOUT_MODEL}. Download it once from "
            f"Hugging Face, or choose a folder with the files of {MODEL}. Your pictures stay on "
            "this computer.\n\nWithout it, outlines go by colour and texture, and are rougher."
        )
        answer = dialogs.ask(self._parent, _TITLE, question, DOWNLOAD, FOLDER, ROUGH)
        if answer == ROUGH:
            self._use(then, "", Outliner())
        elif answer == DOWNLOAD:
            self._load("", then)
        elif answer and (folder := dialogs.ask_folder(self._parent, self._settings, _TITLE)):
            self._load(str(folder), then)

    def _load(self, folder: str, then: Then) -> None:
        job = self._jobs.start("Fetching the outline model", partial(_loaded, folder))
        _WaitingDialog(self._parent, job).open()
        job.succeeded.connect(partial(self._use, then, folder))

    def _use(self, then: Then, folder: str, outliner: "Outliner") -> None:
        if folder:
            self._settings.set(OUTLINE_MODEL, folder)
        self._chosen = outliner
        then(outliner)


class _WaitingDialog(QDialog):
    def __init__(self, parent: QWidget, job: LongJob) -> None:
        super().__init__(parent)
        bar = JobBar()
        self.setLayout(column(bar, margin=16))
        self.setWindowTitle(_TITLE)
        self.setMinimumWidth(520)
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        bar.follow(job)
        self.rejected.connect(job.cancel)
        job.ended.connect(self.accept)


def _loaded(folder: str, progress: OnProgress) -> "Outliner":
    from core.masks.automatic.outliner import MODEL, Outliner

    return Outliner.load(folder or MODEL, progress)
