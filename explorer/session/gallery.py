"""The pictures that are open in the gallery, scored in the background."""

from collections import Counter, deque
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from functools import partial
from operator import attrgetter
from pathlib import Path

from PyQt6.QtCore import QObject, QTimer, pyqtSignal

from core.base.progress import tracked
from core.data.label_edits import LabelEdit, LabelEdits
from core.gallery.collection import Collection, Item, collect
from core.gallery.overview import Answers, answers_of
from core.gallery.scoring import (
    GalleryClassifier,
    PictureData,
    Prediction,
    identity_of,
    read_thumbnail,
)
from core.imaging.identity import Identity, found_in, keyed
from core.imaging.pictures import Picture
from explorer import bundled
from explorer.jobs.long_job import LongJob
from explorer.jobs.pool import Jobs
from explorer.session.inspection import Inspection
from explorer.session.models import Models
from explorer.session.notes import Notes
from explorer.session.preferences import ClassCorrections
from explorer.state.explained import ExplainedPicture
from explorer.state.gallery import GalleryPicture, Tag, score
from explorer.state.requests import OpenPictures
from explorer.state.settings import Settings

_PICTURE_FOLDERS = "picture_folders"
_DELIVERY_MS = 100
_MOST_AT_ONCE = 1000


class GalleryScores(QObject):
    """The open pictures, which it scores in the background once it is `started`.

    While `paused` the network rests, but known features are still classified anew.
    """

    changed = pyqtSignal()
    """Verdicts came or went, or the work paused or went on."""
    model_changed = pyqtSignal()

    def __init__(
        self, models: Models, notes: Notes, corrections: ClassCorrections, jobs: Jobs
    ) -> None:
        super().__init__()
        self._models, self._notes, self._corrections, self._jobs = models, notes, corrections, jobs
        self.model_selection = models.current
        self._edits: LabelEdits = {}
        self.classifier = self._new_classifier()
        self.pictures: list[GalleryPicture] = []
        self.urgent: list[GalleryPicture] = []
        """These are scored first. Change the list in place."""
        self.started = self.paused = False
        self._tally: Counter[tuple[Tag, ...]] = Counter()
        self._job: LongJob | None = None
        self._ready: deque[tuple[GalleryPicture, PictureData, Prediction | None]] = deque()
        self._deliveries = QTimer(self)
        self._deliveries.timeout.connect(self._deliver_some)
        models.changed.connect(self._follow_selection)
        notes.changed.connect(self._follow_edits)
        corrections.changed.connect(self._follow_model)

    def count(self, *tags: Tag) -> int:
        """Of the pictures that have all these."""
        return sum(count for own, count in self._tally.items() if set(tags) <= set(own))

    def edit_of(self, picture: GalleryPicture) -> LabelEdit | None:
        return self.classifier.edit_of(picture.item, picture.identity)

    def find(self, item: Item) -> GalleryPicture | None:
        """A picture that is no file is known by its pixels."""
        if isinstance(source := item.source, Picture):
            pasted = (each for each in self.pictures if each.item.path is None)
            return next((each for each in pasted if each.identity == Identity.of(source)), None)
        return next((each for each in self.pictures if each.item.source == source), None)

    def open(self, items: Sequence[Item]) -> None:
        self.pictures = list(map(GalleryPicture, items))
        self.set_paused(False)

    def start(self) -> None:
        """The work must not compete with the first explanation, so it waits for this."""
        if not self.started and not self._jobs.closed:
            self.started = True
            self.resume()

    def set_paused(self, paused: bool) -> None:
        self.paused = paused
        self.resume()

    def resume(self) -> None:
        """Score whatever has no verdict. Each job has its own queue, which ends with it."""
        self._stop()
        waiting = {each: each.data for each in self.pictures if "waiting" in each.tags}
        if self.started and waiting:
            network = None if self.paused else self.model_selection.model.network
            results, ready = score(waiting, self.urgent, self.classifier, network), self._ready
            self._job = self._jobs.start(
                "Scoring the gallery",
                lambda progress: ready.extend(tracked(results, "Scoring", 0, progress)),
                lambda _: self._end(self.paused),
            )
            self._job.failed.connect(lambda: self._end(paused=True))  # Resume tries again.
            self._deliveries.start(_DELIVERY_MS)
        self._announce()

    def judge(self, picture: GalleryPicture, data: PictureData) -> None:
        """Take in features that were found on the side."""
        if (prediction := self.classifier.judge(picture.item, data)) != picture.prediction:
            picture.record(data, prediction)
            self._announce()

    def note(self, found: Mapping[GalleryPicture, PictureData]) -> None:
        """Take in hashes and failures. A file that broke or changed loses its verdict."""
        news = {
            each: PictureData(data.identity, failure=data.failure)
            for each, data in found.items()
            if data.identity.content_hash != each.identity.content_hash
            or data.failure != each.data.failure
        }
        for each, data in news.items():
            each.record(data)
        if news:
            self._go_on()

    def identify(self, pictures: Sequence[GalleryPicture], then: Callable[[], object]) -> None:
        """Call `then` once each has its hash, or has proved to be unreadable."""

        def take(found: Mapping[GalleryPicture, Identity]) -> None:
            self.note({each: replace(each.data, identity=found[each]) for each in found})
            then()

        if unread := [each for each in pictures if not each.identity.content_hash]:
            self._jobs.files.run(lambda: {x: identity_of(x.item.source) for x in unread}, take)
        else:
            then()

    def _follow_selection(self) -> None:
        """A pair of classes is a question about the picture on show, and leaves the list alone."""
        new = self._models.current
        if replace(self.model_selection, classes=new.classes) == new:
            self.model_selection = new
        else:
            self._follow_model()

    def _follow_model(self) -> None:
        self._stop()
        old, new = self.model_selection.model.network, self._models.current.model.network
        same = new is old or new.fingerprint == old.fingerprint
        self.model_selection = self._models.current
        self.classifier = self._new_classifier()
        for each in self.pictures:
            if each.data.features is not None:
                each.record(each.data if same else PictureData(each.identity))
        self.resume()
        self.model_changed.emit()

    def _follow_edits(self) -> None:
        """Only the pictures concerned are judged anew, so that the list keeps its place."""
        edits = self._notes.label_edits()
        differing = edits.items() ^ self._edits.items()
        if changed := keyed((Identity(key, edit.pixel_hash), True) for key, edit in differing):
            self._stop()
            self._edits = edits
            self.classifier = self._new_classifier()
            for each in self.pictures:
                if each.prediction and found_in(changed, each.identity):
                    each.record(each.data, self.classifier.judge(each.item, each.data))
            self.resume()

    def _new_classifier(self) -> GalleryClassifier:
        chosen = self.model_selection
        corrections = self._corrections.of(chosen.task)
        return GalleryClassifier(chosen.model, chosen.task_name, corrections, self._edits)

    def _end(self, paused: bool) -> None:
        self._stop()
        self.paused = paused
        self._go_on()

    def _go_on(self) -> None:
        """A file that has changed waits for the job under way, and then for one of its own."""
        if self._job or self.paused:
            self._announce()
        else:
            self.resume()

    def _stop(self) -> None:
        """What the job has found so far is kept."""
        if self._job:
            self._job.cancel()
        self._deliveries.stop()
        self._deliver(len(self._ready))
        self._job, self._ready = None, deque()

    def _deliver_some(self) -> None:
        if self._ready:
            self._deliver(min(len(self._ready), _MOST_AT_ONCE))
            self._announce()

    def _deliver(self, count: int) -> None:
        for _ in range(count):
            picture, data, prediction = self._ready.popleft()
            picture.record(data, prediction)

    def _announce(self) -> None:
        self._tally = Counter(map(attrgetter("tags"), self.pictures))
        self.changed.emit()


class GalleryModel(QObject):
    """What is open. `current` is the picture that Explore was last asked to show.

    That is one of `scores.pictures`, unless it is only being visited.
    """

    opened = pyqtSignal()
    """Another set of pictures was opened."""
    moved = pyqtSignal()
    """`current` changed."""
    listing_changed = pyqtSignal()

    def __init__(
        self, explored: Inspection, models: Models, notes: Notes, settings: Settings, jobs: Jobs
    ) -> None:
        super().__init__()
        self._explored, self._notes, self._settings, self._jobs = explored, notes, settings, jobs
        self.corrections = ClassCorrections(settings)
        self.scores = GalleryScores(models, notes, self.corrections, jobs)
        self.collection = _samples()
        self.scores.open(self.collection.items)
        self.current = self.scores.pictures[0]
        self.request: OpenPictures | None = None
        """What was opened, unless the samples are on show."""
        self.folder: Path | None = None
        """The one that was opened, or else the known one that all the opened files are from."""
        self.listing: LongJob | None = None
        """The search of a folder that is being opened."""
        self._asked: Path | Picture | None = None
        self._answered = False
        self.scores.model_changed.connect(self._tell_truths)
        notes.changed.connect(self._tell_truths)
        explored.changed.connect(self._follow_explored)

    @property
    def shows_samples(self) -> bool:
        return self.request is None

    def answers_in(self, folder: Path | None) -> Answers:
        """The model's, so far, if that folder is the open one."""
        pictures = self.scores.pictures if folder == self.folder else []
        return answers_of(each.prediction for each in pictures)

    def remember_folder(self, folder: Path) -> None:
        """Training pictures are looked for in the folders that the user has worked with."""
        self._settings.remember(_PICTURE_FOLDERS, folder)

    def known_folders(self) -> list[Path]:
        return self._settings.recent(_PICTURE_FOLDERS)

    def open(self, request: OpenPictures, keep_picture: bool = False) -> None:
        """If there is no picture to open, the user is told and the gallery stays as it is."""
        self.stop_listing()
        job = self.listing = self._jobs.start(
            "Looking for pictures",
            lambda _: collect(request.paths, request.title, request.truths, request.remarks),
            partial(self._adopt, request, keep_picture),
        )
        job.ended.connect(partial(self._listed, job))
        self.listing_changed.emit()

    def show_samples(self) -> None:
        self.stop_listing()
        self._adopt(None, False, _samples())

    def stop_listing(self) -> None:
        if job := self.listing:
            job.cancel()
            self.listing = None
            self.listing_changed.emit()

    def show(self, source: Path | Picture, joins: bool = True) -> None:
        """Explore a picture. If it is none of the open ones, it `joins` them or is only visited."""
        self.stop_listing()
        self.go_to(self._picture_of(source, joins), source)

    def go_to(self, picture: GalleryPicture, source: Path | Picture | None = None) -> None:
        """`source` may be the picture as it has been read already."""
        self.current, self._asked = picture, source or picture.item.source
        self._explored.show(self._asked, self._truths())
        self.moved.emit()

    def _picture_of(self, source: Path | Picture, joins: bool) -> GalleryPicture:
        if (picture := self.scores.find(item := Item.of(source))) is None:
            picture = GalleryPicture(item)
            if joins:
                self.scores.pictures.append(picture)
                self.scores.resume()
        return picture

    def _truths(self) -> tuple[str, ...]:
        """Of the current picture, as far as they are known before it has been read."""
        classifier = self.scores.classifier
        item, identity = self.current.item, self.current.identity
        return classifier.truths(item, identity) if any(identity) else classifier.true_classes(item)

    def _tell_truths(self) -> None:
        if self._explored.source is self._asked:
            self._explored.set_truths(self._truths())

    def _adopt(
        self, request: OpenPictures | None, keep_picture: bool, collection: Collection
    ) -> None:
        self.request, self.collection = request, collection
        for folder in collection.folders:
            self.remember_folder(folder)
        self.folder = _common_folder(collection, self.known_folders())
        self.scores.open(collection.items)
        self.opened.emit()
        if keep_picture and isinstance(kept := self._explored.source, Path | Picture):
            self.current, self._asked = self._picture_of(kept, joins=True), kept
            self.moved.emit()
            self._follow_explored()  # Showing it anew would restart its explanation.
        else:
            self.go_to(self.scores.pictures[0])

    def _listed(self, job: LongJob) -> None:
        if job is self.listing:
            self.stop_listing()
            if self._explored.source is None:
                self.go_to(self.current)

    def _follow_explored(self) -> None:
        source, explained = self._explored.source, self._explored.explained
        if not isinstance(source, Path | Picture):
            return
        if source is not self._asked:  # As after Back or Forward.
            self.current, self._asked = self._picture_of(source, joins=False), source
            self.moved.emit()
        if explained is None and self._explored.failure is None:
            return
        if not self._answered:
            self._answered = True
            self._notes.load()
        if not self.shows_samples:
            self.scores.start()
        if explained is None:
            self._check_file(self.current)
        elif explained.request.source is source:
            self._score_row(explained)

    def _check_file(self, picture: GalleryPicture) -> None:
        """The picture failed on the stage: its file may have broken or gone since it was scored."""
        if not picture.data.failure:
            read = partial(read_thumbnail, picture.item.source, 32)
            self._jobs.details.run(lambda: {picture: read()}, self.scores.note, key=self)

    def _score_row(self, explained: ExplainedPicture) -> None:
        """The row takes its verdict from the explanation: sooner, and true to the file as it is."""
        if explained.request.model_selection == self.scores.model_selection:
            source, features = self.current.item.source, explained.why.run.features.copy()
            own = Identity.of(source if isinstance(source, Picture) else explained.picture)
            self.scores.judge(self.current, PictureData(own, features))
            self._tell_truths()


def _common_folder(collection: Collection, known: list[Path]) -> Path | None:
    if collection.folders:
        return collection.folders[0] if len(collection.folders) == 1 else None
    places = {item.source.parent for item in collection.items if isinstance(item.source, Path)}
    return next((folder for folder in known if all(p.is_relative_to(folder) for p in places)), None)


def _samples() -> Collection:
    cutouts = [
        each for each in bundled.cutouts().values() if each.group in ("Chairs", "Dalmatians")
    ]
    items = (
        Item(bundled.welcome_picture_path(), "Welcome picture"),
        *(Item(each.path, each.title) for each in (*cutouts, *bundled.places().values())),
    )
    return Collection("Sample drawings", items)
