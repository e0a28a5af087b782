"""Reading a gallery's pictures in workers, and setting a model's verdicts against the truth."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from core.base.arrays import Bytes, Floats
from core.base.errors import FileError, PictureError
from core.base.files import content_hash
from core.data.label_edits import LabelEdits
from core.gallery.collection import Item
from core.imaging.input_spec import InputSpec
from core.imaging.pictures import Picture, made_for, open_picture, picture_from_array, thumbnail
from core.model.features import file_features
from core.model.matching import Matches, best_of, edited_classes, match_folders
from core.model.model import Model
from core.model.network import Network


@dataclass(frozen=True, eq=False, slots=True)
class PictureData:
    content_hash: str
    """Empty if the file cannot be read at all."""
    features: Floats | None = None
    thumbnail: Bytes | None = None
    failure: str = ""


def picture_of(source: Path | Picture, size: InputSpec) -> Picture:
    """For a network with this input. A scene gives its render. Raises `FileError`."""
    if isinstance(source, Picture):
        if made_for(source, size):
            return source
        if source.path is None:
            return picture_from_array(source.rgba, source.name, size)
        source = source.path
    try:
        return open_picture(source, size)
    except PictureError:
        from core.scene.files import open_picture_or_scene  # Slow to import, and seldom needed.

        return open_picture_or_scene(source, size)


def hash_of(source: Path | Picture) -> str:
    """Empty for anything but a readable, ordinary file or a picture."""
    if isinstance(source, Picture):
        return source.content_hash
    with suppress(OSError):
        return content_hash(source) if source.is_file() else ""
    return ""


def read_features(source: Path | Picture, network: Network) -> PictureData:
    try:
        return PictureData(hash_of(source), features=_features(source, network))
    except FileError as error:
        return PictureData(hash_of(source), failure=error.cause)


def read_thumbnail(source: Path | Picture, longest: int) -> PictureData:
    try:
        picture = (
            source if isinstance(source, Picture) else picture_of(source, InputSpec.of(longest))
        )
    except FileError as error:
        return PictureData(hash_of(source), failure=error.cause)
    return PictureData(picture.content_hash, thumbnail=thumbnail(picture, longest))


def _features(source: Path | Picture, network: Network) -> Floats:
    if isinstance(source, Path):
        with suppress(PictureError):  # It may be a scene. If not, the cause comes again below.
            return file_features(source, network)
    return network.features(picture_of(source, network.input).image)


@dataclass(frozen=True, slots=True)
class Prediction:
    label: str
    probability: float
    undecided: bool
    classes: tuple[str, str]
    """(red, blue), which the score weighs against each other."""
    score: float
    truth: str | None
    trained_on: bool
    wrong: bool
    """Whether another class won, or the true one's absence, however narrowly."""


class GalleryClassifier:
    """Turns features into verdicts, so another task or pair needs no run of the network."""

    def __init__(
        self,
        model: Model,
        task: str | None = None,
        classes: tuple[str, str] | None = None,
        corrections: Matches | None = None,
        edits: LabelEdits | None = None,
    ) -> None:
        self.edits = edits or {}
        self.task, self._classes = model.task(task), classes
        self._model = model
        self._recorded = {entry.content_hash: entry.label for entry in self.task.split}
        self._corrections = corrections
        self._matched: dict[str, tuple[str, ...]] = {}

    def true_classes(self, item: Item) -> tuple[str, ...]:
        """Those of the first clue that matches any."""
        return next(filter(None, map(self._classes_of, item.clues)), ())

    def given_label(self, item: Item, content_hash: str) -> str:
        """The picture's class as its data set spells it, whatever its edit; empty if unknown."""
        matching = (clue for clue in item.clues if self._classes_of(clue))
        return next(matching, "") or self._recorded.get(content_hash) or "".join(item.clues[:1])

    def _truths(self, item: Item, content_hash: str) -> Sequence[str]:
        # Failing a folder, the label that the task recorded, as from a CSV.
        recorded = self._recorded.get(content_hash)
        classes = self.true_classes(item) or ((recorded,) if recorded else ())
        if edit := self.edits.get(content_hash):
            given = self.given_label(item, content_hash)
            return edited_classes(edit, given, classes, self.task, self._corrections)
        return classes

    def _classes_of(self, clue: str) -> tuple[str, ...]:
        if clue not in self._matched:
            self._matched[clue] = match_folders([clue], self.task, self._corrections).get(clue, ())
        return self._matched[clue]

    def judge(self, item: Item, content_hash: str, features: Floats) -> Prediction:
        verdict = self.task.verdict(features)
        pair = self.task.pair(verdict, self._classes)
        trained_on = self._model.trained_on(content_hash, self.task.name)
        said = (verdict.label, verdict.probability, verdict.undecided)
        right = self._truths(item, content_hash)
        truth = best_of(right, verdict) if right else None
        wrong = truth is not None and not verdict.says(truth)
        return Prediction(*said, pair, verdict.score(pair), truth, trained_on, wrong)
