"""The gallery's thumbnails, made in workers for the rows in view."""

from collections import OrderedDict
from collections.abc import Sequence
from functools import partial
from pathlib import Path

from PyQt6.QtCore import QObject, pyqtSignal
from PyQt6.QtGui import QImage

from core.base.progress import OnProgress, tracked
from core.base.workers import map_in_workers
from core.gallery.scoring import PictureData, read_thumbnail
from core.imaging.pictures import Picture
from explorer.jobs.long_job import LongJob
from explorer.jobs.pool import Jobs
from explorer.session.gallery import GalleryModel
from explorer.widgets.images import to_qimage

MOST_KEPT = 200
_LONGEST = 112
_AT_ONCE = 8


class Thumbnails(QObject):
    """Makes the thumbnails of the rows in view, and keeps the most recent."""

    arrived = pyqtSignal()

    def __init__(self, gallery: GalleryModel, jobs: Jobs, parent: QObject) -> None:
        super().__init__(parent)
        self._jobs, self._gallery = jobs, gallery
        self.kept: OrderedDict[int, tuple[str, QImage]] = OrderedDict()
        """By picture number: the content hash and its thumbnail, which is null if there is none."""
        self._wanted: Sequence[int] = ()
        self._job: LongJob | None = None
        self._gallery.opened.connect(self._forget)

    def get(self, number: int) -> QImage | None:
        """None also where the file has changed since."""
        content_hash, image = self.kept.get(number, (None, None))
        return (
            image if content_hash == self._gallery.scores.identities[number].content_hash else None
        )

    def want(self, numbers: Sequence[int]) -> None:
        self._wanted = numbers[:MOST_KEPT]
        for number in self._wanted:
            if number in self.kept:
                self.kept.move_to_end(number)
        missing = [number for number in self._wanted if self.get(number) is None][:_AT_ONCE]
        if missing and self._job is None and self._gallery.scorer.started:
            sources = [self._gallery.scores.items[number].source for number in missing]
            job = self._job = self._jobs.start(
                "Making thumbnails", partial(_read, sources), partial(self._accept, missing)
            )
            job.failed.connect(partial(self._give_up, missing))
            job.ended.connect(partial(self._ended, job))

    def _accept(self, numbers: list[int], results: list[PictureData]) -> None:
        for number, data in zip(numbers, results, strict=True):
            image = QImage() if data.thumbnail is None else to_qimage(data.thumbnail)
            self._keep(number, data.identity.content_hash, image)
            self._gallery.scorer.note(number, data)
        self.arrived.emit()

    def _give_up(self, numbers: list[int], _error: Exception) -> None:
        """Asking again could end one worker after another."""
        for number in numbers:
            self._keep(number, self._gallery.scores.identities[number].content_hash, QImage())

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


def _read(sources: list[Path | Picture], progress: OnProgress) -> list[PictureData]:
    results = map_in_workers(read_thumbnail, sources, _LONGEST)
    return list(tracked(results, "Making thumbnails", len(sources), progress))
