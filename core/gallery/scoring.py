"""Reading a gallery's pictures in workers, and setting a model's verdicts against the truth."""

from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from core.base.arrays import Bytes, Floats
from core.base.errors import FileError, PictureError
from core.data.label_edits import LabelEdit, LabelEdits
from core.gallery.collection import Item
from core.imaging.identity import Identity, identify
from core.imaging.input_spec import InputSpec
from core.imaging.pictures import Picture, made_for, open_picture, picture_from_array, thumbnail
from core.model.features import file_features
from core.model.matching import Matches, best_of
from core.model.model import Model
from core.model.network import Network
from core.model.pairs import pair_against
from core.model.task import NO_LABEL
from core.model.truth import TrueClasses


@dataclass(frozen=True, eq=False, slots=True)
class PictureData:
    identity: Identity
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


def identity_of(source: Path | Picture) -> Identity:
    return Identity.of(source) if isinstance(source, Picture) else identify(source)


def read_features(source: Path | Picture, network: Network) -> PictureData:
    try:
        features = _features(source, network)  # First, as it leaves the identity in the cache.
    except FileError as error:
        return PictureData(identity_of(source), failure=error.cause)
    return PictureData(identity_of(source), features)


def read_thumbnail(source: Path | Picture, longest: int) -> PictureData:
    try:
        picture = (
            source if isinstance(source, Picture) else picture_of(source, InputSpec.of(longest))
        )
    except FileError as error:
        return PictureData(identity_of(source), failure=error.cause)
    return PictureData(Identity.of(picture), thumbnail=thumbnail(picture, longest))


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
    """(red, blue), which the score weighs: for a mistake, the answer and the true class."""
    score: float
    truth: str | None
    trained_on: bool
    wrong: bool
    """Whether another class won, or the true one's absence, however narrowly."""
    filed: str
    """Its class as its data set, or an edit, spells it."""
    answer: str
    """`label`, unless a multi-label model finds not even that."""


class GalleryClassifier:
    """Turns features into verdicts, so another task needs no run of the network."""

    def __init__(
        self,
        model: Model,
        task: str | None = None,
        corrections: Matches | None = None,
        edits: LabelEdits | None = None,
    ) -> None:
        self.task, self._model = model.task(task), model
        self._truth = TrueClasses(self.task, corrections, edits)
        self._edits: dict[tuple[Item, Identity], LabelEdit | None] = {}

    def true_classes(self, item: Item) -> tuple[str, ...]:
        """Going by its names alone."""
        return self._truth.named(self._filed(item))

    def given_label(self, item: Item, identity: Identity) -> str:
        """The picture's class as its data set spells it, whatever its edit; empty if unknown."""
        filed = self._filed(item)
        given = self._truth.given(identity, filed)
        return filed if given == self._truth.named(filed) else given[0]

    def edit_of(self, item: Item, identity: Identity) -> LabelEdit | None:
        """It is kept, because telling a copy from the original may take reading a file."""
        if (item, identity) not in self._edits:
            self._edits[item, identity] = self._truth.edits.edit_of(identity, item.path)
        return self._edits[item, identity]

    def _filed(self, item: Item) -> str:
        return next(filter(self._truth.named, item.clues), "".join(item.clues[:1]))

    def truths(self, item: Item, identity: Identity) -> tuple[str, ...]:
        """All that count as right."""
        return tuple(self._truth.of(identity, item.path, self._filed(item)))

    def judge(self, item: Item, data: PictureData) -> Prediction | None:
        """None without features."""
        if data.features is None:
            return None
        identity, verdict = data.identity, self.task.verdict(data.features)
        trained_on = self._model.trained_on(identity, self.task.name, item.part)
        said = (verdict.label, verdict.probability, verdict.undecided)
        right, edit = self.truths(item, identity), self.edit_of(item, identity)
        pair = pair_against(self.task, verdict, right)
        filed = (edit and edit.label) or self.given_label(item, identity)
        truth = best_of(right, verdict) if right else None
        wrong = truth is not None and not verdict.says(truth)
        answer = verdict.label if verdict.says(verdict.label) else NO_LABEL
        return Prediction(*said, pair, verdict.score(pair), truth, trained_on, wrong, filed, answer)
