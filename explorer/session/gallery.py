"""The pictures that are open in the gallery, scored in the background."""

from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from PyQt6.QtCore import QObject, QTimer, pyqtSignal

from core.gallery.collection import Collection, Item, collect
from core.gallery.scoring import GalleryClassifier, PictureData, read_thumbnail
from core.imaging.pictures import Picture
from explorer import bundled
from explorer.jobs.long_job import LongJob
from explorer.jobs.pool import Jobs
from explorer.state.explained import ExplainedPicture, Frame, Source
from explorer.state.gallery import GalleryScores, ScoringPass
from explorer.state.model_selection import ModelSelection
from explorer.state.requests import OpenPictures

if TYPE_CHECKING:
    from explorer.session.session import Session


_DELIVERY_MS = 100
_MOST_AT_ONCE = 1000


class GalleryScorer(QObject):
    """While `paused` the network rests, but known features are still judged anew."""

    changed = pyqtSignal()
    """Verdicts came or went, or the work paused or went on."""

    def __init__(self, jobs: Jobs, ledger: GalleryScores, choice: ModelSelection) -> None:
        super().__init__()
        self.ledger, self.choice = ledger, choice
        self.judge = GalleryClassifier(choice.model, choice.task_name, choice.classes)
        self.started = self.paused = False
        self._jobs = jobs
        self._urgent: Sequence[int] = ()
        self._pass: tuple[ScoringPass, LongJob] | None = None
        self._deliveries = QTimer(self)
        self._deliveries.setInterval(_DELIVERY_MS)
        self._deliveries.timeout.connect(lambda: self._deliver(_MOST_AT_ONCE))

    def start(self) -> None:
        """Score whatever has no verdict yet."""
        self.started = True
        self.resume()

    def use_ledger(self, ledger: GalleryScores) -> None:
        self._drop()
        self.ledger, self.paused, self._urgent = ledger, False, ()

    def use_choice(self, choice: ModelSelection) -> None:
        self._drop()
        new, old = choice.model.network, self.choice.model.network
        if new is not old and new.fingerprint != old.fingerprint:
            self.ledger.forget_features()
        self.choice, self.judge = (
            choice,
            GalleryClassifier(choice.model, choice.task_name, choice.classes),
        )
        self.ledger.forget_verdicts(choice.task.classes)
        self.resume()

    def set_paused(self, paused: bool) -> None:
        self.paused = paused
        self.resume()

    def prefer(self, numbers: Sequence[int]) -> None:
        self._urgent = numbers
        if self._pass:
            self._pass[0].urgent = numbers

    def note(self, number: int, reading: PictureData) -> None:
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
            scoring = ScoringPass(self.ledger, self.judge, network)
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


class GalleryModel(QObject):
    """`current` is the number of the picture that Explore was last asked to show."""

    opened = pyqtSignal()
    """Another set of pictures was opened."""
    scored = pyqtSignal()
    """More of them have been scored, or the model changed and their verdicts went."""
    added = pyqtSignal()
    moved = pyqtSignal()
    """`current` changed."""
    listing_changed = pyqtSignal()

    def __init__(self, session: "Session") -> None:
        super().__init__()
        self._session, self._explored = session, session.explored
        self.collection = self._samples = _samples()
        self.ledger = GalleryScores(self.collection.items, session.models.choice.task.classes)
        self.scorer = GalleryScorer(session.jobs, self.ledger, session.models.choice)
        self.folder: Path | None = None
        """The one that was opened, or else the known one that all the opened files are from."""
        self.current = 0
        self.listing: LongJob | None = None
        """The search of a folder that is being opened."""
        self._asked: Source | None = None
        self._answered = False
        self.scorer.changed.connect(self.scored)
        session.models.changed.connect(self._follow_model)
        self._explored.changed.connect(self._follow_explored)

    @property
    def shows_samples(self) -> bool:
        return self.collection is self._samples

    @property
    def paths(self) -> tuple[Path, ...]:
        return tuple(item.source for item in self.ledger.items if isinstance(item.source, Path))

    def most_exciting(self, kernel: int, count: int = 6) -> list[tuple[Path, float]]:
        """Of the pictures scored so far with the present network, with their C2 values."""
        same = self.scorer.choice.model.network is self._session.models.choice.model.network
        return self.ledger.most_exciting(kernel, count) if same else []

    def start(self) -> None:
        """Begin the background work, which must not compete with the first explanation."""
        if not self.scorer.started and not self._session.closed:
            self.scorer.start()

    def open(self, request: OpenPictures) -> None:
        """If there is no picture to open, the user is told and the gallery stays as it is."""
        self.stop_listing()
        job = self.listing = self._session.jobs.start(
            "Looking for pictures",
            lambda _: collect(request.paths, request.title, request.truths),
            self._adopt,
        )
        job.ended.connect(partial(self._listed, job))
        self.listing_changed.emit()

    def stop_listing(self) -> None:
        if job := self.listing:
            job.cancel()
            self.listing = None
            self.listing_changed.emit()

    def go_to(self, number: int) -> None:
        self._show(number, self.ledger.items[number].source)

    def show(self, source: Path | Picture) -> None:
        """Explore a picture, which joins the gallery if it is not there yet."""
        self.stop_listing()
        self._show(self._number_of(source), source)

    def _show(self, number: int, source: Path | Picture) -> None:
        self.current, self._asked = number, source
        self._explored.show(source)
        self.moved.emit()

    def _number_of(self, source: Path | Picture) -> int:
        item = Item.of(source)
        number = self.ledger.find(item)
        if number is None:
            number = self.ledger.add(item)
            self.scorer.resume()
            self.added.emit()
        return number

    def _adopt(self, collection: Collection) -> None:
        self.collection, self.current = collection, 0
        self.ledger = GalleryScores(collection.items, self.scorer.choice.task.classes)
        self.scorer.use_ledger(self.ledger)
        for folder in collection.folders:
            self._session.remember_folder(folder)
        self.folder = _home_of(collection, self._session.known_folders())
        self.opened.emit()
        self.go_to(0)
        if self._answered:
            self.scorer.start()

    def _listed(self, job: LongJob) -> None:
        if job is self.listing:
            self.listing = None
            self.listing_changed.emit()
            if self._explored.source is None:
                self.go_to(self.current)

    def _follow_model(self) -> None:
        self.scorer.use_choice(self._session.models.choice)

    def _follow_explored(self) -> None:
        source, shown = self._explored.source, self._explored.shown
        if source is None or isinstance(source, Frame):
            return
        if source is not self._asked:
            self.current, self._asked = self._number_of(source), source
            self.moved.emit()
        if shown is None and self._explored.failure is None:
            return
        if not self._answered:
            self._answered = True
            self._session.notes.load()
            if not self.shows_samples:
                self.start()
        if (
            shown
            and shown.question.source is source
            and shown.question.choice == self.scorer.choice
        ):
            self._learn(shown)
        elif shown is None and self.current not in self.ledger.failures:
            self._look_again()

    def _look_again(self) -> None:
        """The picture failed on the stage: its file may have broken or gone since it was scored."""
        ledger, number = self.ledger, self.current
        self._session.jobs.details.run(
            partial(read_thumbnail, ledger.items[number].source, 32),
            lambda reading: self.scorer.note(number, reading) if ledger is self.ledger else None,
            key=self,
        )

    def _learn(self, shown: ExplainedPicture) -> None:
        """The row takes its verdict from the explanation: sooner, and true to the file as it is."""
        item, features = self.ledger.items[self.current], shown.why.activations.c2.copy()
        own = item.source if isinstance(item.source, Picture) else shown.picture
        said = self.scorer.judge.judge(item, own.content_hash, features)
        if said != self.ledger.judgements[self.current]:
            self.ledger.record(self.current, PictureData(own.content_hash, features), said)
            self.scored.emit()


def _home_of(collection: Collection, known: list[Path]) -> Path | None:
    if collection.folders:
        return collection.folders[0] if len(collection.folders) == 1 else None
    places = {item.source.parent for item in collection.items if isinstance(item.source, Path)}
    return next((home for home in known if all(p.is_relative_to(home) for p in places)), None)


def _samples() -> Collection:
    cutouts = [
        each for each in bundled.cutouts().values() if each.group in ("Chairs", "Dalmatians")
    ]
    items = (
        Item(bundled.welcome_picture_path(), "Welcome picture"),
        *(Item(each.path, each.title) for each in (*cutouts, *bundled.places().values())),
    )
    return Collection("Sample drawings", items)
