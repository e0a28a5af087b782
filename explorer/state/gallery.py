"""The gallery's scores: what is known of each picture, how it is scored, ordered and exported."""

from collections import OrderedDict
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import starmap, tee
from operator import attrgetter
from typing import Literal

from core.base.workers import map_in_workers
from core.data.datasets import natural_key
from core.data.notebook import Entry
from core.gallery.collection import Item
from core.gallery.scoring import GalleryClassifier, PictureData, Prediction, read_features
from core.imaging.identity import Identity, found_in, keyed
from core.imaging.pictures import Picture
from core.model.network import Network
from explorer.state.model_selection import ModelSelection

Entries = Mapping[str, Entry]
Tag = Literal["waiting", "broken", "trained_on", "unseen", "labelled", "wrong", "undecided"]

SORTS = {
    "listed": "As opened",
    "name": "By name",
    "highest": "Highest score",
    "lowest": "Lowest score",
    "class": "By class",
    "undecided": "Least sure",
    "starred": "Starred first",
    "wrong": "Wrong first",
}
FILTERS = {
    "all": "All",
    "wrong": "Wrong",
    "undecided": "Undecided",
    "starred": "Starred",
    "note": "With a note",
    "label_edit": "Label edited",
    "unseen": "Unseen",
    "trained_on": "Trained on",
    "broken": "Broken",
}
"""Each but the first is a `Tag`, or a field of the picture's `Entry`."""

_KEYS: dict[str, tuple[Callable[[Prediction], float | str], ...]] = {
    "highest": (lambda said: -said.score,),
    "lowest": (lambda said: said.score,),
    "class": (lambda said: -abs(said.score), lambda said: said.label),
    "undecided": (lambda said: abs(said.score), lambda said: not said.undecided),
    "wrong": (lambda said: -abs(said.score), lambda said: not said.wrong),
}
"""The last key decides first."""

_VERDICT = (
    *("label", "probability", "undecided", "red_class", "blue_class", "score"),
    *("truth", "correct", "trained_on"),
)
HEADER = (
    *("name", "path", *_VERDICT),
    *("starred", "note", "error", "model", "task", "kernels_switched_off"),
)


class GalleryPicture:
    """One of the open pictures, with all that is known of it so far."""

    data = PictureData(Identity())
    prediction: Prediction | None = None
    tags: tuple[Tag, ...] = ("waiting",)

    def __init__(self, item: Item) -> None:
        self.item = item
        if isinstance(item.source, Picture):
            self.data = PictureData(Identity.of(item.source))

    @property
    def identity(self) -> Identity:
        return self.data.identity

    def record(self, data: PictureData, prediction: Prediction | None = None) -> None:
        self.data, self.prediction = data, prediction
        self.tags = ("broken",) if data.failure else ("waiting",)
        if prediction:
            facts: dict[Tag, bool] = {
                "trained_on" if prediction.trained_on else "unseen": True,
                "labelled": prediction.truth is not None,
                "wrong": prediction.wrong,
                "undecided": prediction.undecided,
            }
            self.tags = tuple(tag for tag, holds in facts.items() if holds)


@dataclass(frozen=True)
class Order:
    sort: str = "listed"
    keep: str = "all"
    text: str = ""
    """Looked for in names, folders, notes and answers."""

    @property
    def fixed(self) -> bool:
        """Whether no verdict, star or note can change the list."""
        return self.sort in ("listed", "name") and self == Order(self.sort)


def arrange(
    pictures: Sequence[GalleryPicture], order: Order, entries: Entries
) -> list[GalleryPicture]:
    """Those to list. Pictures without a verdict yet come last."""
    kept = list(pictures)
    if order.keep in ("starred", "note", "label_edit"):
        kept = list(filter(_noted(entries, attrgetter(order.keep)), kept))
    elif order.keep != "all":
        kept = [each for each in kept if order.keep in each.tags]
    if text := order.text.strip().casefold():
        in_note = _noted(entries, lambda entry: text in entry.note.casefold())
        kept = [
            each
            for each in kept
            if text in each.item.full_name.casefold()
            or (each.prediction and text in each.prediction.label.casefold())
            or in_note(each)
        ]
    if order.sort == "name":
        kept.sort(key=lambda each: natural_key(each.item.name))
    elif order.sort == "starred":
        kept.sort(key=_noted(entries, attrgetter("starred")), reverse=True)
    for key in _KEYS.get(order.sort, ()):
        ranks = {each: key(each.prediction) for each in kept if each.prediction}
        unjudged = [each for each in kept if not each.prediction]
        kept = sorted(ranks, key=ranks.__getitem__) + unjudged
    return kept


def _noted(entries: Entries, test: Callable[[Entry], object]) -> Callable[[GalleryPicture], bool]:
    """Tells whether a picture has an entry that passes the test."""
    wanted = set(_by_picture({key: entry for key, entry in entries.items() if test(entry)}))
    return lambda picture: not wanted.isdisjoint(picture.data.identity)


def _by_picture(entries: Entries) -> Entries:
    return keyed((Identity(key, entry.pixel_hash), entry) for key, entry in entries.items())


def table_rows(
    pictures: Sequence[GalleryPicture], entries: Entries, model_selection: ModelSelection
) -> Iterator[tuple[object, ...]]:
    """The rows as they stand now, however late and on whichever thread they are read."""
    notes = _by_picture(entries)
    model = (model_selection.name, model_selection.task.name, len(model_selection.switched_off))

    def row(item: Item, data: PictureData, said: Prediction | None) -> tuple[object, ...]:
        entry, unstarred = found_in(notes, data.identity), False if any(data.identity) else None
        marks = (entry.starred, entry.note) if entry else (unstarred, "")
        # No folder of this computer is named, as the table may be passed on.
        failure = data.failure.replace(str(item.source), item.full_name)
        return (item.name, item.path and item.full_name, *_verdict(said), *marks, failure, *model)

    return starmap(row, [(each.item, each.data, each.prediction) for each in pictures])


def _verdict(found: Prediction | None) -> tuple[object, ...]:
    if found is None:
        return (None,) * len(_VERDICT)
    correct = None if found.truth is None else not found.wrong
    verdict = (found.label, found.probability, found.undecided, *found.classes, found.score)
    return (*verdict, found.truth, correct, found.trained_on)


def score(
    waiting: Mapping[GalleryPicture, PictureData],
    urgent: Sequence[GalleryPicture],
    classifier: GalleryClassifier,
    network: Network | None,
) -> Iterator[tuple[GalleryPicture, PictureData, Prediction | None]]:
    """First those whose features are known and then, given a network, the others.

    The `urgent` ones go ahead, and any thread may change which those are.
    """

    def in_turn(known: bool) -> Iterator[GalleryPicture]:
        rest = OrderedDict.fromkeys(
            x for x in waiting if (waiting[x].features is not None) == known
        )
        while rest:
            picture = next((each for each in urgent if each in rest), next(iter(rest)))
            del rest[picture]
            yield picture

    for picture in in_turn(known=True):
        yield picture, waiting[picture], classifier.judge(picture.item, waiting[picture])
    if network and any(data.features is None for data in waiting.values()):
        sent, answered = tee(in_turn(known=False))
        results = map_in_workers(read_features, (each.item.source for each in sent), network)
        for data, picture in zip(results, answered, strict=True):
            yield picture, data, classifier.judge(picture.item, data)
