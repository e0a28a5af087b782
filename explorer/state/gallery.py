"""The gallery's scores: what is known of each picture, how it is scored, ordered and exported."""

from collections import deque
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from core.base.arrays import Bools, Floats, Ints
from core.base.progress import OnProgress, Progress
from core.base.text import counted, percent
from core.base.workers import map_in_workers
from core.gallery.collection import Item
from core.gallery.scoring import GalleryClassifier, PictureData, Prediction, read_features
from core.imaging.identity import Identity, found_in, keyed
from core.imaging.pictures import Picture
from core.model.network import Network
from explorer.state.model_selection import ModelSelection

if TYPE_CHECKING:
    from core.data.notebook import Entry


_FLAGS = ("judged", "undecided", "wrong", "labelled", "trained_on")
_FACTS = np.dtype([("score", "f8"), ("label", "i4"), *((flag, "?") for flag in _FLAGS)])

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
    "noted": "With a note",
    "edited": "Label edited",
    "unseen": "Unseen",
    "trained_on": "Trained on",
    "broken": "Broken",
}
Entries = Mapping[str, "Entry"]

_VERDICT = (
    *("label", "probability", "undecided", "red_class", "blue_class", "score"),
    *("truth", "correct", "trained_on"),
)
HEADER = (
    *("name", "path", *_VERDICT),
    *("starred", "note", "error", "model", "task", "kernels_switched_off"),
)


class GalleryScores:
    """What is known of each picture, by its number, which sorting and filtering leave alone."""

    def __init__(self, items: Sequence[Item], classes: tuple[str, ...]) -> None:
        self.items = list(items)
        self.identities = [Identity()] * len(items)
        self.failures: dict[int, str] = {}
        self.features: list[Floats | None] = [None] * len(items)
        self.predictions: list[Prediction | None]
        self.facts: NDArray[Any]
        """The predictions as columns, for sorting and counting at once."""
        self.forget_verdicts(classes)

    def __len__(self) -> int:
        return len(self.items)

    @property
    def waiting(self) -> int:
        """How many have neither a verdict nor a failure."""
        return len(self) - int(self.facts["judged"].sum()) - len(self.failures)

    def find(self, item: Item) -> int | None:
        source = item.source
        if isinstance(source, Picture):
            found = (
                n
                for n, each in enumerate(self.items)
                if isinstance(each.source, Picture) and self.identities[n] == Identity.of(source)
            )
        else:
            found = (n for n, each in enumerate(self.items) if each.source == source)
        return next(found, None)

    def add(self, item: Item) -> int:
        self.items.append(item)
        self.identities.append(Identity.of(item.source if isinstance(item.source, Picture) else ""))
        self.features.append(None)
        self.predictions.append(None)
        self.facts = np.append(self.facts, np.zeros(1, _FACTS))
        return len(self) - 1

    def forget_verdicts(self, classes: tuple[str, ...]) -> None:
        self.classes = classes
        self.predictions = [None] * len(self)
        self.facts = np.zeros(len(self), _FACTS)

    def forget_features(self) -> None:
        self.features = [None] * len(self)

    def record(self, number: int, data: PictureData, prediction: Prediction | None = None) -> None:
        """A file that broke or changed on disk loses what was known of its earlier content."""
        if data.failure or data.identity.content_hash != self.identities[number].content_hash:
            self.features[number] = self.predictions[number] = None
            self.facts[number] = 0
        self.identities[number] = data.identity
        self.failures.pop(number, None)
        if data.failure:
            self.failures[number] = data.failure
        elif prediction:
            self.features[number], self.predictions[number] = data.features, prediction
            label, labelled = self.classes.index(prediction.label), prediction.truth is not None
            flags = (True, prediction.undecided, prediction.wrong, labelled, prediction.trained_on)
            self.facts[number] = (prediction.score, label, *flags)

    def accuracy_lines(self, split_known: bool = True) -> list[str]:
        """Pictures that the model was trained on would flatter it, so they are counted apart."""
        facts, lines = self.facts, []
        split_known = split_known or bool(facts["trained_on"].any())
        for name, trained_on in (
            ("Unseen" if split_known else "In all", False),
            ("Trained on", True),
        ):
            counted_in = facts["labelled"] & (facts["trained_on"] == trained_on)
            if total := int(counted_in.sum()):
                right = total - int((counted_in & facts["wrong"]).sum())
                lines.append(f"{name}: {right:,} of {total:,} right ({percent(right / total)})")
        return lines

    def count_words(self, listed: int) -> str:
        words = counted(len(self), "picture")
        words = words if listed == len(self) else f"{listed:,} of {words}"
        return f"{words}, {len(self.failures):,} broken" if self.failures else words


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


def arrange(scores: GalleryScores, order: Order, entries: Entries) -> Ints:
    """The numbers of the pictures to list. Those without a verdict yet come last."""
    kept = _kept(scores, order.keep, entries).copy()
    if text := order.text.strip().casefold():
        noted = _among(scores, entries, lambda entry: text in entry.note.casefold())
        answers = [n for n, name in enumerate(scores.classes) if text in name.casefold()]
        noted |= scores.facts["judged"] & np.isin(scores.facts["label"], answers)
        kept &= noted | np.array([text in item.full_name.casefold() for item in scores.items])
    ranked = _ranked(scores, order.sort, entries)
    return ranked[kept[ranked]]


def _kept(scores: GalleryScores, keep: str, entries: Entries) -> Bools:
    facts = scores.facts
    if keep == "all":
        return np.ones(len(scores), bool)
    if keep in ("starred", "noted"):
        return _among(scores, entries, lambda e: e.starred if keep == "starred" else e.note)
    if keep == "edited":
        return _among(scores, entries, lambda entry: entry.label_edit)
    if keep == "broken":
        return np.isin(np.arange(len(scores)), list(scores.failures))
    kept: Bools = facts["judged"] & ~facts["trained_on"] if keep == "unseen" else facts[keep]
    return kept


def _ranked(scores: GalleryScores, sort: str, entries: Entries) -> Ints:
    if sort == "listed":
        return np.arange(len(scores))
    if sort == "name":
        from core.data.datasets import natural_key

        names = [natural_key(item.name) for item in scores.items]
        return np.array(sorted(range(len(names)), key=names.__getitem__))
    if sort == "starred":
        return np.argsort(~_kept(scores, "starred", entries), kind="stable")
    facts = scores.facts
    score, margin = facts["score"], np.abs(facts["score"])
    keys: dict[str, tuple[NDArray[Any], ...]] = {
        "highest": (-score,),
        "lowest": (score,),
        "class": (-margin, facts["label"]),
        "undecided": (margin, ~facts["undecided"]),
        "wrong": (-margin, ~facts["wrong"]),
    }
    return np.asarray(np.lexsort((*keys[sort], ~facts["judged"])))  # The last key decides first.


def _among(scores: GalleryScores, entries: Entries, test: Callable[["Entry"], object]) -> Bools:
    wanted = _by_picture({key: entry for key, entry in entries.items() if test(entry)})
    return np.array([digest in wanted or pixels in wanted for digest, pixels in scores.identities])


def _by_picture(entries: Entries) -> Entries:
    return keyed((Identity(key, entry.pixel_hash), entry) for key, entry in entries.items())


def table_rows(
    scores: GalleryScores, numbers: Sequence[int], entries: Entries, model_selection: ModelSelection
) -> Iterator[tuple[object, ...]]:
    """The rows as they stand now, however late and on whichever thread they are read."""
    items, predictions, known = scores.items[:], scores.predictions[:], scores.identities[:]
    failures, notes = dict(scores.failures), _by_picture(entries)
    model = (model_selection.name, model_selection.task.name, len(model_selection.switched_off))

    def row(number: int) -> tuple[object, ...]:
        entry = found_in(notes, known[number])
        marks = (
            (entry.starred, entry.note) if entry else (False if any(known[number]) else None, "")
        )
        prediction = _verdict(predictions[number])
        # No folder of this computer is named, as the table may be passed on.
        item = items[number]
        failure = failures.get(number, "").replace(str(item.source), item.full_name)
        return (item.name, item.path and item.full_name, *prediction, *marks, failure, *model)

    return map(row, numbers)


def _verdict(found: Prediction | None) -> tuple[object, ...]:
    if found is None:
        return (None,) * len(_VERDICT)
    correct = None if found.truth is None else not found.wrong
    verdict = (found.label, found.probability, found.undecided, *found.classes, found.score)
    return (*verdict, found.truth, correct, found.trained_on)


class ScoringPass:
    """Scores what has no verdict. Results wait in `ready`, so none outlives its pass and model."""

    def __init__(
        self, scores: GalleryScores, classifier: GalleryClassifier, network: Network | None
    ) -> None:
        """Without a `network`, only the pictures whose features are known are judged."""
        self.urgent: Sequence[int] = ()
        """These go first. Any thread may replace them."""
        self.ready: deque[tuple[int, PictureData, Prediction | None]] = deque()
        self.finished = False
        self._classifier, self._network = classifier, network
        self._items, self._identities = scores.items[:], scores.identities[:]
        self._features = scores.features[:]
        self._open = ~scores.facts["judged"]
        self._open[list(scores.failures)] = False

    def run(self, progress: OnProgress) -> None:
        for number in self._take(known=True):
            known = PictureData(self._identities[number], self._features[number])
            self._deliver(number, known, progress)
        if self._network is not None and self._open.any():
            self._run_network(self._network, progress)
        self.finished = True

    def _run_network(self, network: Network, progress: OnProgress) -> None:
        sent: deque[int] = deque()

        def sources() -> Iterator[Path | Picture]:
            for number in self._take(known=False):
                sent.append(number)
                yield self._items[number].source

        for data in map_in_workers(read_features, sources(), network):
            self._deliver(sent.popleft(), data, progress)

    def _take(self, known: bool) -> Iterator[int]:
        def wanted(number: int) -> bool:
            waits = number < len(self._open) and bool(self._open[number])
            return waits and (self._features[number] is not None) == known

        rest = filter(wanted, range(len(self._items)))
        urgent = self.urgent
        first = filter(wanted, urgent)
        while True:
            if urgent is not self.urgent:
                urgent = self.urgent
                first = filter(wanted, urgent)
            number = next(first, None)
            if number is None and (number := next(rest, None)) is None:
                return
            self._open[number] = False
            yield number

    def _deliver(self, number: int, data: PictureData, progress: OnProgress) -> None:
        item, features = self._items[number], data.features
        prediction = (
            None if features is None else self._classifier.judge(item, data.identity, features)
        )
        self.ready.append((number, data, prediction))
        progress(Progress("Scoring", 0, 0))
