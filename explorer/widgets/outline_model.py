"""Getting the model that finds objects. Nothing is downloaded unless the user agrees."""

from collections.abc import Callable
from functools import partial

from PyQt6.QtWidgets import QWidget

import core
from explorer.jobs.long_job import LongJob
from explorer.jobs.worker import Channel
from explorer.session.session import Session
from explorer.state.annotation_sources import OUTLINE_MODEL, outliner_at_hand
from explorer.widgets import dialogs
from explorer.widgets.controls import Dialog, column
from explorer.widgets.job_bar import JobBar

DOWNLOAD, FOLDER, ROUGH = "Download", "Choose a Folder…", "Do Without"

_TITLE = "Automatic Outlines"

Then = Callable[["core.Outliner"], object]


class OutlinerChooser:
    """Hands over the model if it is on this computer, and else asks how to go on."""

    def __init__(self, parent: QWidget, session: Session) -> None:
        self._parent, self._session = parent, session
        self._channel = Channel(session.jobs.files, parent)
        self._chosen: core.Outliner | None = None

    def request(self, then: Then, settle_for_rough: bool = True) -> None:
        """`then` is not called if the user cancels, or if the model cannot be had."""

        def use(outliner: "core.Outliner") -> None:
            self._chosen = outliner
            then(outliner)

        if self._chosen and (settle_for_rough or not self._chosen.rough):
            then(self._chosen)
        else:
            look = partial(outliner_at_hand, self._session.settings)
            self._channel.request(look, lambda found: use(found) if found else self._ask(use))

    def _ask(self, use: Then) -> None:
        from core.masks.automatic.outliner import ABOUT_MODEL, MODEL, Outliner

        question = (
            f"Objects are found by a pretrained model, {ABOUT_MODEL}. Download it once from "
            f"Hugging Face, or choose a folder with the files of {MODEL}. Your pictures stay on "
            "this computer.\n\nWithout it, outlines go by colour and texture, and are rougher."
        )
        answer = dialogs.ask(self._parent, _TITLE, question, DOWNLOAD, FOLDER, ROUGH)
        settings = self._session.settings
        folder = dialogs.ask_folder(self._parent, settings, _TITLE) if answer == FOLDER else None

        def loaded(outliner: Outliner) -> None:
            if folder:
                settings.set(OUTLINE_MODEL, str(folder))
            use(outliner)

        if answer == ROUGH:
            use(Outliner())
        elif answer == DOWNLOAD or folder:
            load = partial(Outliner.load, folder or MODEL)
            self._wait_for(self._session.jobs.start("Fetching the outline model", load, loaded))

    def _wait_for(self, job: LongJob) -> None:
        dialog, bar = Dialog(self._parent, _TITLE), JobBar()
        dialog.setLayout(column(bar, margin=16))
        dialog.setMinimumWidth(520)
        dialog.rejected.connect(job.cancel)
        job.ended.connect(dialog.accept)
        bar.follow(job)
        dialog.open()
