"""The thumbnails of the rows in view, made in worker processes. Only the latest are kept."""

from collections import OrderedDict
from collections.abc import Sequence
from functools import partial
from pathlib import Path

from PyQt6.QtCore import QObject, pyqtSignal
from PyQt6.QtGui import QImage

from core.gallery.reading import Reading, read_thumbnail
from core.images import Picture
from core.progress import OnProgress, tracked
from core.workers import map_in_workers
from explorer.jobs.long_job import LongJob
from explorer.session.session import Session
from explorer.views.common.images import to_qimage

MOST_KEPT = 200
_LONGEST = 112
_AT_ONCE = 8


class Thumbnails(QObject):
    arrived = pyqtSignal()

    def __init__(self, session: Session, parent: QObject) -> None:
        super().__init__(parent)
        self._jobs, self._library = session.jobs, session.library
        self.kept: OrderedDict[int, tuple[str, QImage]] = OrderedDict()
        """By picture number: the content hash and its thumbnail, which is null if there is none."""
        self._wanted: Sequence[int] = ()
        self._job: LongJob | None = None
        self._library.opened.connect(self._forget)

    def get(self, number: int) -> QImage | None:
        """None also where the file has changed since."""
        content_hash, image = self.kept.get(number, (None, None))
        return image if content_hash == self._library.ledger.hashes[number] else None

    def want(self, numbers: Sequence[int]) -> None:
        self._wanted = numbers[:MOST_KEPT]
        for number in self._wanted:
            if number in self.kept:
                self.kept.move_to_end(number)
        missing = [number for number in self._wanted if self.get(number) is None][:_AT_ONCE]
        if missing and self._job is None and self._library.scorer.started:
            sources = [self._library.ledger.items[number].source for number in missing]
            job = self._job = self._jobs.start(
                "Making thumbnails", partial(_read, sources), partial(self._accept, missing)
            )
            job.failed.connect(partial(self._give_up, missing))
            job.ended.connect(partial(self._ended, job))

    def _accept(self, numbers: list[int], readings: list[Reading]) -> None:
        for number, reading in zip(numbers, readings, strict=True):
            image = QImage() if reading.thumbnail is None else to_qimage(reading.thumbnail)
            self._keep(number, reading.content_hash, image)
            self._library.scorer.note(number, reading)
        self.arrived.emit()

    def _give_up(self, numbers: list[int], _error: Exception) -> None:
        """Asking again could end one worker after another."""
        for number in numbers:
            self._keep(number, self._library.ledger.hashes[number], QImage())

    def _keep(self, number: int, content_hash: str, image: QImage) -> None:
        self.kept[number] = content_hash, image
        while len(self.kept) > MOST_KEPT:
            self.kept.popitem(last=False)

    def _ended(self, job: LongJob) -> None:
        if job is self._job:
            self._job = None
            self.want(self._wanted)

    def _forget(self) -> None:
        if self._job:
            self._job.cancel()
        self._job, self._wanted = None, ()
        self.kept.clear()


def _read(sources: list[Path | Picture], progress: OnProgress) -> list[Reading]:
    readings = map_in_workers(read_thumbnail, sources, _LONGEST)
    return list(tracked(readings, "Making thumbnails", len(sources), progress))
