"""What the dialogs that run long work share."""

from collections.abc import Callable
from typing import Any

from PyQt6.QtCore import Qt
from PyQt6.QtWidgets import QDialog, QWidget

from core.base.errors import HmaxError
from core.base.progress import OnProgress
from explorer.jobs.long_job import LongJob
from explorer.session.messages import describe_failure
from explorer.session.session import Session
from explorer.state.requests import OpenPictures
from explorer.widgets.controls import label
from explorer.widgets.job_bar import JobBar


class WorkDialog(QDialog):
    """A dialog with a job bar. It is not modal, and a window of its own, so that the main one
    can come in front of it. Closing it leaves its work running; it returns when that ends."""

    def __init__(self, session: Session, window: QWidget, title: str) -> None:
        super().__init__(window, Qt.WindowType.Window)
        self.session, self._window = session, window
        self.job_bar = JobBar()
        self.problem = label(role="warning", wrap=True)
        self.problem.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
        self.problem.hide()
        self.setWindowTitle(title)
        self.setAttribute(Qt.WidgetAttribute.WA_QuitOnClose, False)

    @property
    def busy(self) -> bool:
        return self.job_bar.job is not None

    def present(self) -> None:
        if not self.testAttribute(Qt.WidgetAttribute.WA_Moved):
            # Qt's own place is higher, which on a low screen hides the title bar.
            self.move(self._window.geometry().center() - self.rect().center())
        self.setWindowState(self.windowState() & ~Qt.WindowState.WindowMinimized)
        self.show()
        self.raise_()
        self.activateWindow()

    def refresh(self) -> None:
        """Called when work starts and ends."""

    def show_problem(self, text: str) -> None:
        self.problem.setText(text)
        self.problem.setVisible(bool(text))

    def show_failure(self, error: Exception, advice: str = "") -> None:
        """Here and not in a toast, which would outlast the next try."""
        self.show_problem(f"{describe_failure(error)}\n{advice}".strip())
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
        self.show_problem("")
        job = self.session.jobs.start(title, work, done, self.show_failure)
        self.job_bar.follow(job, overall)
        job.succeeded.connect(self.show)
        job.ended.connect(self.refresh)
        self.refresh()
        return job

    def open_in_gallery(self, request: OpenPictures) -> None:
        self.session.go(request)
        self._window.raise_()
        self._window.activateWindow()

    def reject(self) -> None:
        if self.job_bar.job and not self.session.closed:
            self.session.messages.tell(
                f"{self.job_bar.job.title} carries on. The Model menu brings its window back."
            )
        super().reject()
