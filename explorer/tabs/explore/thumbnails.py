"""The gallery's thumbnails, made in workers for the rows in view."""

from collections import OrderedDict
from collections.abc import Iterable, Sequence

from PyQt6.QtCore import QObject

from core.base.progress import OnProgress, tracked
from core.base.workers import map_in_workers
from core.gallery.scoring import PictureData, read_thumbnail
from explorer.jobs.long_job import LongJob
from explorer.session.session import Session
from explorer.state.gallery import GalleryPicture
from explorer.state.map_tiles import map_tile
from explorer.widgets.painted_list import PaintedList

MOST_KEPT = 200
_LONGEST = 112
_AT_ONCE = 8
_TITLE = "Making thumbnails"


class Thumbnails(QObject):
    """Makes the thumbnails that a list wants, and keeps the most recent."""

    def __init__(self, session: Session, view: PaintedList) -> None:
        super().__init__(view)
        self._session, self._scores, self._view = session, session.gallery.scores, view
        self.kept: OrderedDict[GalleryPicture, tuple[object, PictureData]] = OrderedDict()
        """With the `_variant` that each shows."""
        self._wanted: Sequence[GalleryPicture] = ()
        self._job: LongJob | None = None
        session.gallery.opened.connect(self.forget)

    def get(self, picture: GalleryPicture) -> PictureData | None:
        """None also where the file has changed since."""
        variant, data = self.kept.get(picture, (None, None))
        same = data and data.identity.content_hash == picture.identity.content_hash
        return data if same and variant == self._variant(picture) else None

    def want(self, pictures: Sequence[GalleryPicture]) -> None:
        self._wanted = pictures[:MOST_KEPT]
        missing = [each for each in self._wanted if self.get(each) is None][:_AT_ONCE]
        if self._job or not (missing and self._scores.started):
            return
        for each in missing:  # It stays blank if the job fails, as asking again could end a worker.
            self.kept[each] = self._variant(each), PictureData(each.identity)
        for each in filter(self.kept.__contains__, self._wanted):
            self.kept.move_to_end(each)
        while len(self.kept) > MOST_KEPT:
            self.kept.popitem(last=False)
        reading = self._read(missing)

        def work(progress: OnProgress) -> dict[GalleryPicture, PictureData]:
            results = tracked(reading, _TITLE, len(missing), progress)
            return dict(zip(missing, results, strict=True))

        self._job = self._session.jobs.start(_TITLE, work, self._accept)
        self._job.ended.connect(self._go_on)

    def forget(self) -> None:
        if self._job:
            self._job.cancel()
        self._wanted = ()
        self.kept.clear()
        self._view.refresh()

    def _variant(self, picture: GalleryPicture) -> tuple[str, str] | None:
        """What else than its file a thumbnail depends on."""
        return None

    def _read(self, pictures: Sequence[GalleryPicture]) -> Iterable[PictureData]:
        """The reading happens as the result is iterated, off the window's thread."""
        return map_in_workers(read_thumbnail, [each.item.source for each in pictures], _LONGEST)

    def _accept(self, found: dict[GalleryPicture, PictureData]) -> None:
        for picture, data in found.items():
            variant, _ = self.kept[picture]
            self.kept[picture] = variant, data
        self._scores.note(found)
        self._view.refresh()

    def _go_on(self) -> None:
        self._job = None
        self.want(self._wanted)


class MapThumbnails(Thumbnails):
    """Each picture under the map of the pair that its verdict weighs."""

    def _variant(self, picture: GalleryPicture) -> tuple[str, str] | None:
        return picture.prediction.classes if picture.prediction else None

    def _read(self, pictures: Sequence[GalleryPicture]) -> Iterable[PictureData]:
        chosen = self._scores.model_selection
        subjects = [(each.item.source, self._variant(each)) for each in pictures]
        shared = chosen.model, chosen.task.name, self._session.palette.name
        return map_in_workers(map_tile, subjects, shared)
