"""The gallery's thumbnails, made in workers for the rows in view."""

from collections import OrderedDict
from collections.abc import Callable, Iterable, Sequence
from functools import partial

from PyQt6.QtCore import QObject, pyqtSignal
from PyQt6.QtGui import QImage

from core.base.progress import OnProgress, tracked
from core.base.workers import map_in_workers
from core.gallery.scoring import PictureData, read_thumbnail
from explorer.jobs.long_job import LongJob
from explorer.jobs.pool import Jobs
from explorer.session.gallery import GalleryModel
from explorer.widgets.images import to_qimage

MOST_KEPT = 200
_LONGEST = 112
_AT_ONCE = 8

Reading = Callable[[], Iterable[PictureData]]
"""It runs off the window's thread."""


class Thumbnails(QObject):
    """Makes the thumbnails of the rows in view, and keeps the most recent."""

    arrived = pyqtSignal()

    def __init__(
        self,
        gallery: GalleryModel,
        jobs: Jobs,
        parent: QObject,
        read: Callable[[Sequence[int]], Reading] | None = None,
        variant: Callable[[int], object] = lambda _: None,
    ) -> None:
        """`read` makes other than plain ones, which are outdated once their `variant` changes."""
        super().__init__(parent)
        self._read, self._variant = read or self._read_plain, variant
        self._jobs, self._gallery = jobs, gallery
        self.kept: OrderedDict[int, tuple[object, QImage]] = OrderedDict()
        """By picture number: what it shows, and the thumbnail, which is null if there is none."""
        self._wanted: Sequence[int] = ()
        self._job: LongJob | None = None
        self._gallery.opened.connect(self.forget)

    def get(self, number: int) -> QImage | None:
        """None also where the file has changed since."""
        shown, image = self.kept.get(number, (None, None))
        now = self._gallery.scores.identities[number].content_hash, self._variant(number)
        return image if shown == now else None

    def want(self, numbers: Sequence[int]) -> None:
        self._wanted = numbers[:MOST_KEPT]
        for number in self._wanted:
            if number in self.kept:
                self.kept.move_to_end(number)
        missing = [number for number in self._wanted if self.get(number) is None][:_AT_ONCE]
        if missing and self._job is None and self._gallery.scorer.started:
            variants = {number: self._variant(number) for number in missing}
            work = partial(_finish, self._read(missing), len(missing))
            job = self._job = self._jobs.start(
                "Making thumbnails", work, partial(self._accept, variants)
            )
            job.failed.connect(partial(self._give_up, missing))
            job.ended.connect(partial(self._ended, job))

    def _read_plain(self, numbers: Sequence[int]) -> Reading:
        sources = [self._gallery.scores.items[number].source for number in numbers]
        return lambda: map_in_workers(read_thumbnail, sources, _LONGEST)

    def _accept(self, variants: dict[int, object], results: list[PictureData]) -> None:
        for (number, variant), data in zip(variants.items(), results, strict=True):
            image = QImage() if data.thumbnail is None else to_qimage(data.thumbnail)
            self._keep(number, (data.identity.content_hash, variant), image)
            self._gallery.scorer.note(number, data)
        self.arrived.emit()

    def _give_up(self, numbers: list[int], _error: Exception) -> None:
        """Asking again could end one worker after another."""
        for number in numbers:
            content_hash = self._gallery.scores.identities[number].content_hash
            self._keep(number, (content_hash, self._variant(number)), QImage())

    def _keep(self, number: int, shown: object, image: QImage) -> None:
        self.kept[number] = shown, image
        while len(self.kept) > MOST_KEPT:
            self.kept.popitem(last=False)

    def _ended(self, job: LongJob) -> None:
        if job is self._job:
            self._job = None
            self.want(self._wanted)

    def forget(self) -> None:
        if self._job:
            self._job.cancel()
        self._job, self._wanted = None, ()
        self.kept.clear()


def _finish(reading: Reading, count: int, progress: OnProgress) -> list[PictureData]:
    return list(tracked(reading(), "Making thumbnails", count, progress))
