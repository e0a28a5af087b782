"""What the tab's pages have in common."""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import TypeVar

from PyQt6.QtCore import QTimer
from PyQt6.QtGui import QShowEvent
from PyQt6.QtWidgets import QComboBox, QSpinBox, QWidget

from core.analysis.importance.evidence import Importance
from core.reports.importance import Chart, SharingGrid, save_importance_csv
from explorer.jobs.worker import Channel
from explorer.session.importance import ImportanceStudy
from explorer.widgets.controls import described

_Result = TypeVar("_Result")

Panels = list[Chart | SharingGrid]
Saver = Callable[[Path], None]


class Live(QWidget):
    """Refreshes once after any number of changes, and not at all while it is hidden."""

    def __init__(self, study: ImportanceStudy) -> None:
        super().__init__()
        self.study = study
        self._stale = True
        self._asked: object = None
        """What the result on show, or under way, answers."""
        self._channel = Channel(study.session.jobs.details, self)
        self._soon = QTimer(self)
        self._soon.setSingleShot(True)
        self._soon.timeout.connect(self._catch_up)
        study.changed.connect(self.refresh_now)

    def refresh(self) -> None:
        raise NotImplementedError

    def refresh_now(self) -> None:
        self._stale = True
        self._catch_up()

    def refresh_soon(self) -> None:
        self._stale = True
        self._soon.start(0)

    def ask(
        self, work: Callable[[], _Result], done: Callable[[_Result], None], trailing: bool = False
    ) -> None:
        """A result that finds this hidden and stale may be another model's: it is asked anew."""

        def accept(result: _Result) -> None:
            if self._stale and not self.isVisible():
                self._asked = None
            else:
                done(result)

        self._channel.request(work, accept, trailing=trailing)

    def follow_selection(self, mark: Callable[[], None]) -> None:
        """Not while stale: a hidden page may still hold another model's kernels."""
        self.study.selected.connect(lambda: None if self._stale else mark())

    def showEvent(self, event: QShowEvent | None) -> None:
        self._catch_up()

    def _catch_up(self) -> None:
        if self._stale and self.isVisible():
            self._stale = False
            self.refresh()

    def waiting_words(self) -> str:
        """What stands in for a result that needs the test pictures."""
        if self.study.job:
            return "Measuring…"
        return self.study.current.problem or "Press Measure to find the kernels' importance."


class Page(Live):
    file_name = "importance"

    def panels(self) -> Panels:
        """What is on show, as a figure. Empty while there is nothing."""
        raise NotImplementedError

    def table(self) -> Saver | None:
        """What writes the page's CSV, off the window's thread."""
        model, findings = self.study.model, self.study.findings.values()
        results: list[Importance] = [x for each in findings for x in (each.s2, each.s1) if x]
        return (lambda path: save_importance_csv(path, model, results)) if results else None


def chooser(name: str, tip: str, chosen: Callable[[], object], letters: int = 14) -> QComboBox:
    """Long names do not widen it. `chosen` is called for the user's choices only."""
    made = described(QComboBox(), name, tip)
    made.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon)
    made.setMinimumContentsLength(letters)
    made.activated.connect(lambda: chosen())
    return made


def offer(box: QComboBox, entries: Sequence[str], first: int = 0) -> None:
    """The present choice stays if the entries are the same."""
    if list(entries) != [box.itemText(row) for row in range(box.count())]:
        box.clear()
        box.addItems(entries)
        box.setCurrentIndex(first)


def counter(name: str, tip: str, least: int, most: int, value: int) -> QSpinBox:
    made = described(QSpinBox(), name, tip)
    made.setRange(least, most)
    made.setValue(value)
    made.setKeyboardTracking(False)
    return made
