"""What the tab's pages have in common."""

from collections.abc import Callable
from pathlib import Path
from typing import TypeVar

from PyQt6.QtGui import QShowEvent
from PyQt6.QtWidgets import QWidget

from core.reports.importance import Chart, save_importance_csv
from explorer.jobs.worker import Channel, single_shot
from explorer.panels.families.table import panels_of
from explorer.session.importance import ImportanceStudy

_Result = TypeVar("_Result")

Saver = Callable[[Path], None]


class StudyView(QWidget):
    """Shows a study. It refreshes once after any number of changes, and never while hidden."""

    def __init__(self, study: ImportanceStudy) -> None:
        super().__init__()
        self.study, self.session, self.noun = study, study.session, study.parameters.noun
        self.family = panels_of(study.model.network)
        self.stale = True
        self._soon = single_shot(self, self._catch_up)
        self._channel = Channel(self.session.jobs.details, self)
        self._subject: object = ()
        study.changed.connect(self.refresh_now)

    def refresh(self) -> None:
        raise NotImplementedError

    def refresh_now(self) -> None:
        self.stale = True
        self._catch_up()

    def refresh_soon(self) -> None:
        self.stale = True
        self._soon.start(0)

    def follow_selection(self, mark: Callable[[], None]) -> None:
        """Not while stale: a hidden page may still hold another model's features."""
        self.study.selected.connect(lambda: None if self.stale else mark())

    def showEvent(self, event: QShowEvent | None) -> None:
        self._catch_up()

    def _catch_up(self) -> None:
        if self.stale and self.isVisible():
            self.stale = False
            self.refresh()

    def turn_to(self, subject: object) -> bool:
        """Whether `compute` is to be about something new. Any result under way is then dropped."""
        new, self._subject = subject != self._subject, subject
        if new:
            self._channel.cancel()
        return new

    def compute(
        self, work: Callable[[], _Result], done: Callable[[_Result], None], trailing: bool = False
    ) -> None:
        """A result that finds the view hidden and stale may be another model's, so it goes."""

        def accept(result: _Result) -> None:
            if self.stale and not self.isVisible():
                self._subject = ()
            else:
                done(result)

        self._channel.request(work, accept, trailing=trailing)

    def placeholder(self) -> str:
        """What stands in for a result that needs the test pictures."""
        if self.study.job:
            return "Measuring…"
        return self.study.current.problem or f"Press Measure to find the {self.noun}s' importance."


class Page(StudyView):
    """A view that can be exported."""

    file_name = "importance"
    focus: str | None = None
    """The class that it is about, as of its last refresh."""

    def charts(self) -> list[Chart]:
        """What is on show, for a figure. Empty while there is nothing."""
        raise NotImplementedError

    def table(self) -> Saver | None:
        """What writes the page's CSV, off the window's thread."""
        model, tasks = self.study.model, self.study.results.values()
        results = [result for task in tasks for result in task.layers.values()]
        return (lambda path: save_importance_csv(path, model, results)) if results else None
