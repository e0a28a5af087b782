"""Fills the gallery's ledger with verdicts, in the background."""

from collections.abc import Sequence
from functools import partial

from PyQt6.QtCore import QObject, QTimer, pyqtSignal

from core.gallery.judging import Judge
from core.gallery.reading import Reading
from explorer.jobs.long_job import LongJob
from explorer.jobs.pool import Jobs
from explorer.state.choice import Choice
from explorer.state.gallery import Ledger
from explorer.state.gallery_scoring import Scoring

_DELIVERY_MS = 100
_MOST_AT_ONCE = 1000


class Scorer(QObject):
    """While `paused` the network rests, but known features are still judged anew."""

    changed = pyqtSignal()
    """Verdicts came or went, or the work paused or went on."""

    def __init__(self, jobs: Jobs, ledger: Ledger, choice: Choice) -> None:
        super().__init__()
        self.ledger, self.choice = ledger, choice
        self.judge = Judge(choice.model, choice.task_name, choice.classes)
        self.started = self.paused = False
        self._jobs = jobs
        self._urgent: Sequence[int] = ()
        self._pass: tuple[Scoring, LongJob] | None = None
        self._deliveries = QTimer(self)
        self._deliveries.setInterval(_DELIVERY_MS)
        self._deliveries.timeout.connect(lambda: self._deliver(_MOST_AT_ONCE))

    def start(self) -> None:
        """Score whatever has no verdict yet."""
        self.started = True
        self.resume()

    def use_ledger(self, ledger: Ledger) -> None:
        self._drop()
        self.ledger, self.paused, self._urgent = ledger, False, ()

    def use_choice(self, choice: Choice) -> None:
        self._drop()
        new, old = choice.model.network, self.choice.model.network
        if new is not old and new.fingerprint != old.fingerprint:
            self.ledger.forget_features()
        self.choice, self.judge = choice, Judge(choice.model, choice.task_name, choice.classes)
        self.ledger.forget_verdicts(choice.task.classes)
        self.resume()

    def set_paused(self, paused: bool) -> None:
        self.paused = paused
        self.resume()

    def prefer(self, numbers: Sequence[int]) -> None:
        self._urgent = numbers
        if self._pass:
            self._pass[0].urgent = numbers

    def note(self, number: int, reading: Reading) -> None:
        """Take in what was found on the side: a hash, a failure, or that the file has changed."""
        ledger = self.ledger
        before = (ledger.hashes[number], ledger.failures.get(number, ""))
        if before != (reading.content_hash, reading.failure):
            ledger.record(number, reading)
            if self._pass is None and not self.paused and ledger.waiting:
                self.resume()
            self.changed.emit()

    def resume(self) -> None:
        self._deliver()
        self._drop()
        if self.started and self.ledger.waiting:
            network = None if self.paused else self.choice.model.network
            scoring = Scoring(self.ledger, self.judge, network)
            scoring.urgent = self._urgent
            job = self._jobs.start("Scoring the gallery", scoring.run)
            job.ended.connect(partial(self._ended, job))
            self._pass = scoring, job
            self._deliveries.start()
        self.changed.emit()

    def _drop(self) -> None:
        if self._pass:
            self._pass[1].cancel()
        self._pass = None
        self._deliveries.stop()

    def _deliver(self, most: int | None = None) -> None:
        if self._pass and (ready := self._pass[0].ready):
            for _ in range(min(len(ready), most or len(ready))):
                self.ledger.record(*ready.popleft())
            self.changed.emit()

    def _ended(self, job: LongJob) -> None:
        if self._pass and self._pass[1] is job:
            finished = self._pass[0].finished
            self._deliver()
            self._drop()
            if not finished:  # The failure has been reported; Resume tries again.
                self.paused = True
            elif not self.paused and self.ledger.waiting:
                self.resume()
            self.changed.emit()
