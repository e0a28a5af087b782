"""The pictures that are open in the gallery, scored in the background."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

from PyQt6.QtCore import QObject, QTimer, pyqtSignal

from core.data.label_edits import LabelEdits
from core.gallery.collection import Collection, Item, collect
from core.gallery.overview import Answers, answers_of
from core.gallery.scoring import GalleryClassifier, PictureData, read_thumbnail
from core.imaging.identity import Identity, found_in, keyed
from core.imaging.pictures import Picture
from explorer import bundled
from explorer.jobs.long_job import LongJob
from explorer.jobs.pool import Jobs
from explorer.session.inspection import Inspection
from explorer.session.models import Models
from explorer.session.notes import Notes
from explorer.session.preferences import ClassCorrections
from explorer.state.explained import ExplainedPicture, Frame, Source
from explorer.state.gallery import GalleryScores, ScoringPass
from explorer.state.model_selection import ModelSelection
from explorer.state.requests import OpenPictures
from explorer.state.settings import Settings

_PICTURE_FOLDERS = "picture_folders"
_DELIVERY_MS = 100
_MOST_AT_ONCE = 1000


class GalleryScorer(QObject):
    """Scores the gallery in the background.

    While `paused` the network rests, but known features are still classified anew.
    """

    changed = pyqtSignal()
    """Verdicts came or went, or the work paused or went on."""

    def __init__(
        self,
        jobs: Jobs,
        scores: GalleryScores,
        model_selection: ModelSelection,
        corrections: ClassCorrections,
    ) -> None:
        super().__init__()
        self.scores, self.model_selection, self._corrections = scores, model_selection, corrections
        self._edits: LabelEdits = {}
        self.classifier = self._new_classifier()
        self.started = self.paused = False
        self._jobs = jobs
        self._urgent: Sequence[int] = ()
        self._pass: tuple[ScoringPass, LongJob] | None = None
        self._deliveries = QTimer(self)
        self._deliveries.setInterval(_DELIVERY_MS)
        self._deliveries.timeout.connect(self._deliver_some)

    def start(self) -> None:
        """Score whatever has no verdict yet."""
        self.started = True
        self.resume()

    def use_scores(self, scores: GalleryScores) -> None:
        self._drop()
        self.scores, self.paused, self._urgent = scores, False, ()

    def use_model(self, model_selection: ModelSelection) -> None:
        self._drop()
        new, old = model_selection.model.network, self.model_selection.model.network
        if new is not old and new.fingerprint != old.fingerprint:
            self.scores.forget_features()
        self.model_selection = model_selection
        self.classifier = self._new_classifier()
        self.scores.forget_verdicts(model_selection.task.classes)
        self.resume()

    def use_edits(self, edits: LabelEdits) -> None:
        """Only the pictures concerned are judged anew, so that the list keeps its place."""
        old, scores = self._edits, self.scores
        differing = (
            (k, e) for k, e in (*old.items(), *edits.items()) if old.get(k) != edits.get(k)
        )
        if not (
            changed := keyed((Identity(key, edit.pixel_hash), True) for key, edit in differing)
        ):
            return
        self._deliver()
        self._drop()
        self._edits = edits
        self.classifier = self._new_classifier()
        for number, (key, features) in enumerate(
            zip(scores.identities, scores.features, strict=True)
        ):
            if features is not None and found_in(changed, key):
                prediction = self.classifier.judge(scores.items[number], key, features)
                scores.record(number, PictureData(key, features), prediction)
        self.resume()

    def set_paused(self, paused: bool) -> None:
        self.paused = paused
        self.resume()

    def prefer(self, numbers: Sequence[int]) -> None:
        self._urgent = numbers
        if self._pass:
            self._pass[0].urgent = numbers

    def note(self, number: int, data: PictureData) -> None:
        """Take in what was found on the side: a hash, a failure, or that the file has changed."""
        scores = self.scores
        before = (scores.identities[number].content_hash, scores.failures.get(number, ""))
        if before != (data.identity.content_hash, data.failure):
            scores.record(number, data)
            if self._pass is None and not self.paused and scores.waiting:
                self.resume()
            self.changed.emit()

    def resume(self) -> None:
        self._deliver()
        self._drop()
        if self.started and self.scores.waiting:
            network = None if self.paused else self.model_selection.model.network
            scoring = ScoringPass(self.scores, self.classifier, network)
            scoring.urgent = self._urgent
            job = self._jobs.start("Scoring the gallery", scoring.run)
            job.ended.connect(partial(self._ended, job))
            self._pass = scoring, job
            self._deliveries.start()
        self.changed.emit()

    def _new_classifier(self) -> GalleryClassifier:
        chosen = self.model_selection
        corrections = self._corrections.of(chosen.task)
        return GalleryClassifier(chosen.model, chosen.task_name, corrections, self._edits)

    def _drop(self) -> None:
        if self._pass:
            self._pass[1].cancel()
        self._pass = None
        self._deliveries.stop()

    def _deliver_some(self) -> None:
        """A method, as the timer outlives a closed window and Qt would call a collected lambda."""
        self._deliver(_MOST_AT_ONCE)

    def _deliver(self, most: int | None = None) -> None:
        if self._pass and (ready := self._pass[0].ready):
            for _ in range(min(len(ready), most or len(ready))):
                self.scores.record(*ready.popleft())
            self.changed.emit()

    def _ended(self, job: LongJob) -> None:
        if self._pass and self._pass[1] is job:
            finished = self._pass[0].finished
            self._deliver()
            self._drop()
            if not finished:  # The failure has been reported; Resume tries again.
                self.paused = True
            elif not self.paused and self.scores.waiting:
                self.resume()
            self.changed.emit()


class GalleryModel(QObject):
    """The open pictures. `current` numbers the one that Explore was last asked to show."""

    opened = pyqtSignal()
    """Another set of pictures was opened."""
    scored = pyqtSignal()
    """More of them have been scored, or the model changed and their verdicts went."""
    model_changed = pyqtSignal()
    added = pyqtSignal()
    moved = pyqtSignal()
    """`current` changed."""
    listing_changed = pyqtSignal()

    def __init__(
        self, explored: Inspection, models: Models, notes: Notes, settings: Settings, jobs: Jobs
    ) -> None:
        super().__init__()
        self._explored, self._models, self._notes = explored, models, notes
        self._settings, self._jobs = settings, jobs
        self.collection = self._samples = _samples()
        self.scores = GalleryScores(self.collection.items, models.current.task.classes)
        self.corrections = ClassCorrections(settings)
        self.scorer = GalleryScorer(jobs, self.scores, models.current, self.corrections)
        self.request: OpenPictures | None = None
        """What was opened, unless the samples are on show."""
        self.folder: Path | None = None
        """The one that was opened, or else the known one that all the opened files are from."""
        self.current = 0
        self.visitor: Path | None = None
        """The picture on show in place of `current`, if it is none of the open ones."""
        self._visited: set[Path] = set()
        self.listing: LongJob | None = None
        """The search of a folder that is being opened."""
        self._asked: Source | None = None
        self._answered = False
        self.scorer.changed.connect(self.scored)
        models.changed.connect(self._follow_selection)
        notes.changed.connect(self._follow_edits)
        self.corrections.changed.connect(self._follow_model)
        self._explored.changed.connect(self._follow_explored)

    @property
    def shows_samples(self) -> bool:
        return self.collection is self._samples

    def answers_in(self, folder: Path | None) -> Answers:
        """The model's, so far, if that folder is the open one."""
        return answers_of(self.scores.predictions) if folder == self.folder else {}

    def remember_folder(self, folder: Path) -> None:
        """Training pictures are looked for in the folders that the user has worked with."""
        self._settings.remember(_PICTURE_FOLDERS, folder)

    def known_folders(self) -> list[Path]:
        return self._settings.recent(_PICTURE_FOLDERS)

    def start(self) -> None:
        """Begin the background work, which must not compete with the first explanation."""
        if not self.scorer.started and not self._jobs.closed:
            self.scorer.start()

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
        self._adopt(None, False, self._samples)

    def stop_listing(self) -> None:
        if job := self.listing:
            job.cancel()
            self.listing = None
            self.listing_changed.emit()

    def go_to(self, number: int) -> None:
        self._show(number, self.scores.items[number].source)

    def show(self, source: Path | Picture) -> None:
        """Explore a picture, which joins the gallery if it is not there yet."""
        self.stop_listing()
        self._show(self._number_of(source), source)

    def visit(self, path: Path) -> None:
        """Explore a picture, and leave the gallery as it is."""
        self.stop_listing()
        self._visited.add(path)
        self._explored.show(path)
        self._follow_explored()

    def _show(self, number: int, source: Path | Picture) -> None:
        self.current, self._asked, self.visitor = number, source, None
        self._explored.show(source, self._truths())
        self.moved.emit()

    def _truths(self) -> tuple[str, ...]:
        """Of the current picture, as far as they are known before it has been read."""
        classifier, item = self.scorer.classifier, self.scores.items[self.current]
        identity = self.scores.identities[self.current]
        return classifier.truths(item, identity) if any(identity) else classifier.true_classes(item)

    def _number_of(self, source: Path | Picture) -> int:
        item = Item.of(source)
        number = self.scores.find(item)
        if number is None:
            number = self.scores.add(item)
            self.scorer.resume()
            self.added.emit()
        return number

    def _adopt(
        self, request: OpenPictures | None, keep_picture: bool, collection: Collection
    ) -> None:
        kept = self._explored.source if keep_picture else None
        self.request, self.collection, self.current = request, collection, 0
        self.scores = GalleryScores(collection.items, self.scorer.model_selection.task.classes)
        self.scorer.use_scores(self.scores)
        for folder in collection.folders:
            self.remember_folder(folder)
        self.folder = _common_folder(collection, self.known_folders())
        self.opened.emit()
        if isinstance(kept, Path | Picture):  # Showing it anew would restart its explanation.
            self.current = self._number_of(kept)
            self.moved.emit()
            self._follow_explored()
        else:
            self.go_to(0)
        if self._answered:
            self.scorer.start()

    def _listed(self, job: LongJob) -> None:
        if job is self.listing:
            self.listing = None
            self.listing_changed.emit()
            if self._explored.source is None:
                self.go_to(self.current)

    def _follow_selection(self) -> None:
        """A pair of classes is a question about the picture on show, and leaves the list alone."""
        old, new = self.scorer.model_selection, self._models.current
        if replace(old, classes=new.classes) == new:
            self.scorer.model_selection = new
        else:
            self._follow_model()

    def _follow_model(self) -> None:
        self.scorer.use_model(self._models.current)
        self.model_changed.emit()
        self._tell_truths()

    def _follow_edits(self) -> None:
        self.scorer.use_edits(self._notes.label_edits())
        self._tell_truths()

    def _tell_truths(self) -> None:
        if not self.visitor and self._explored.source is self._asked:
            self._explored.set_truths(self._truths())

    def _follow_explored(self) -> None:
        source, explained = self._explored.source, self._explored.explained
        if source is None or isinstance(source, Frame):
            return
        if source is not self._asked:
            self._asked, self.visitor = source, None
            if isinstance(source, Path) and source in self._visited:
                self.visitor = source if self.scores.find(Item.of(source)) is None else None
            if not self.visitor:
                self.current = self._number_of(source)
            self.moved.emit()
        if self.visitor or (explained is None and self._explored.failure is None):
            return
        if not self._answered:
            self._answered = True
            self._notes.load()
            if not self.shows_samples:
                self.start()
        if (
            explained
            and explained.request.source is source
            and explained.request.model_selection == self.scorer.model_selection
        ):
            self._score_row(explained)
            self._tell_truths()
        elif explained is None and self.current not in self.scores.failures:
            self._check_file()

    def _check_file(self) -> None:
        """The picture failed on the stage: its file may have broken or gone since it was scored."""
        scores, number = self.scores, self.current
        self._jobs.details.run(
            partial(read_thumbnail, scores.items[number].source, 32),
            lambda data: self.scorer.note(number, data) if scores is self.scores else None,
            key=self,
        )

    def _score_row(self, explained: ExplainedPicture) -> None:
        """The row takes its verdict from the explanation: sooner, and true to the file as it is."""
        item, features = self.scores.items[self.current], explained.why.run.features.copy()
        own = Identity.of(item.source if isinstance(item.source, Picture) else explained.picture)
        prediction = self.scorer.classifier.judge(item, own, features)
        if prediction != self.scores.predictions[self.current]:
            self.scores.record(self.current, PictureData(own, features), prediction)
            self.scored.emit()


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
