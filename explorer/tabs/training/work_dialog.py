"""What the dialogs that run long work share."""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any, TypeVar

from PyQt6.QtCore import Qt, QTimer
from PyQt6.QtGui import QDragEnterEvent, QDropEvent
from PyQt6.QtWidgets import QDialog, QWidget

from core.base.errors import HmaxError
from core.base.progress import OnProgress
from explorer.jobs.long_job import LongJob
from explorer.session.messages import describe_failure
from explorer.session.session import Session
from explorer.state.model_selection import ModelSelection
from explorer.state.requests import OpenPictures
from explorer.widgets.controls import Note, Part, button, column
from explorer.widgets.images import local_paths
from explorer.widgets.job_bar import JobBar
from explorer.widgets.model_saving import save_model_as

_Dialog = TypeVar("_Dialog", bound="WorkDialog")


class WorkDialog(QDialog):
    """A dialog with a job bar. It is not modal, and a window of its own, so that the main one
    can come in front of it. Closing it leaves its work running; it returns when that ends."""

    def __init__(self, session: Session, window: QWidget, title: str = "", *size: int) -> None:
        super().__init__(window, Qt.WindowType.Window)
        self.session, self.main_window = session, window
        self.job_bar = JobBar()
        self.problem = Note("warning")
        self.problem.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
        self.close_button = button("Close", "The Model menu brings this back as it is", self.reject)
        self.setWindowTitle(title)
        self.resize(*size)
        self.setAttribute(Qt.WidgetAttribute.WA_QuitOnClose, False)

    @classmethod
    def shown(cls: type[_Dialog], session: Session, owner: QWidget) -> _Dialog:
        """The window's one dialog of this kind, as it was left."""
        window = owner.window() or owner
        dialog = window.findChild(cls) or cls(session, window)
        if window.isVisible():
            dialog.present()
        else:  # At launch, the window would come to lie over it.
            QTimer.singleShot(0, dialog.present)
        return dialog

    @property
    def busy(self) -> bool:
        return self.job_bar.job is not None

    def lay_out(self, *parts: Part, foot: Part, grow: Part = None) -> None:
        """The `parts`, over any problem, the job bar and the `foot` of buttons."""
        below = self.problem, self.job_bar, foot
        self.setLayout(column(*parts, *below, spacing=10, margin=14, grow=grow))

    def present(self) -> None:
        if not self.testAttribute(Qt.WidgetAttribute.WA_Moved):
            # Qt's own place is higher, which on a low screen hides the title bar.
            self.move(self.main_window.geometry().center() - self.rect().center())
        self.setWindowState(self.windowState() & ~Qt.WindowState.WindowMinimized)
        self.show()
        self.raise_()
        self.activateWindow()

    def refresh(self) -> None:
        """Called when work starts and ends."""

    def take_dropped(self, path: Path) -> None:
        """For a dialog that accepts drops."""

    def dragEnterEvent(self, event: QDragEnterEvent | None) -> None:
        if event and (mime := event.mimeData()) and local_paths(mime):
            event.acceptProposedAction()

    def dropEvent(self, event: QDropEvent | None) -> None:
        if event and (mime := event.mimeData()) and (paths := local_paths(mime)):
            self.take_dropped(paths[0])

    def is_free(self) -> bool:
        """If not, the user is told."""
        if self.busy:
            self.problem.setText("Let the work under way finish, or cancel it, first.")
        return not self.busy

    def save_model(self, selection: ModelSelection) -> None:
        failed = partial(self.show_failure, advice="The model is still here; save it elsewhere.")
        save_model_as(self.session.kept_models, selection, self, failed=failed)

    def show_failure(self, error: Exception, advice: str = "") -> None:
        """Here and not in a toast, which would outlast the next try."""
        self.problem.setText(f"{describe_failure(error)}\n{advice}".strip())
        self.show()
        if not isinstance(error, HmaxError):
            self.session.messages.fail(error)

    def run(
        self,
        title: str,
        work: Callable[[OnProgress], Any],
        done: Callable[[Any], object],
        overall: bool = False,
    ) -> LongJob:
        self.problem.setText("")
        job = self.session.jobs.start(title, work, done, self.show_failure)
        self.job_bar.follow(job, overall)
        job.succeeded.connect(self.show)
        job.ended.connect(self._follow_job)
        self._follow_job()
        return job

    def _follow_job(self) -> None:
        self.close_button.setText("Hide" if self.busy else "Close")
        self.refresh()

    def open_in_gallery(self, request: OpenPictures) -> None:
        self.session.go(request)
        self.main_window.raise_()
        self.main_window.activateWindow()

    def reject(self) -> None:
        if self.job_bar.job and not self.session.closed:
            self.session.messages.tell(
                f"{self.job_bar.job.title} carries on. The Model menu brings its window back."
            )
        super().reject()
