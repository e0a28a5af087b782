"""The gallery's scores: what is known of each picture, how it is scored, ordered and exported."""

import heapq
from collections import deque
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from core.base.arrays import Bools, Floats, Ints
from core.base.progress import OnProgress, Progress
from core.base.text import counted, percent
from core.base.workers import map_in_workers
from core.families.hmax.parameters import Parameters
from core.gallery.collection import Item
from core.gallery.scoring import GalleryClassifier, PictureData, Prediction, read_features
from core.imaging.pictures import Picture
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
    """Pictures are known by their number, which sorting and filtering leave alone."""

    def __init__(self, items: Sequence[Item], classes: tuple[str, ...]) -> None:
        self.items = list(items)
        self.hashes = [""] * len(items)
        self.failures: dict[int, str] = {}
        self.features: list[Floats | None] = [None] * len(items)
        self.judgements: list[Prediction | None]
        self.facts: NDArray[Any]
        """The judgements as columns, for sorting and counting at once."""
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
                if isinstance(each.source, Picture) and self.hashes[n] == source.content_hash
            )
        else:
            found = (n for n, each in enumerate(self.items) if each.source == source)
        return next(found, None)

    def add(self, item: Item) -> int:
        self.items.append(item)
        self.hashes.append(item.source.content_hash if isinstance(item.source, Picture) else "")
        self.features.append(None)
        self.judgements.append(None)
        self.facts = np.append(self.facts, np.zeros(1, _FACTS))
        return len(self) - 1

    def forget_verdicts(self, classes: tuple[str, ...]) -> None:
        self.classes = classes
        self.judgements = [None] * len(self)
        self.facts = np.zeros(len(self), _FACTS)

    def forget_features(self) -> None:
        self.features = [None] * len(self)

    def record(
        self, number: int, reading: PictureData, judgement: Prediction | None = None
    ) -> None:
        """A file that broke or changed on disk loses what was known of its earlier content."""
        if reading.failure or reading.content_hash != self.hashes[number]:
            self.features[number] = self.judgements[number] = None
            self.facts[number] = 0
        self.hashes[number] = reading.content_hash
        self.failures.pop(number, None)
        if reading.failure:
            self.failures[number] = reading.failure
        elif judgement:
            self.features[number], self.judgements[number] = reading.features, judgement
            self.facts[number] = (
                *(judgement.score, self.classes.index(judgement.label), True, judgement.undecided),
                *(judgement.wrong, judgement.truth is not None, judgement.trained_on),
            )

    def most_exciting(self, kernel: int, count: int) -> list[tuple[Path, float]]:
        found = (
            (item.source, float(features[kernel]))
            for item, features in zip(self.items, self.features, strict=True)
            if features is not None and isinstance(item.source, Path)
        )
        return heapq.nlargest(count, found, key=lambda each: each[1])

    def accuracy_lines(self) -> list[str]:
        """Pictures that the model was trained on would flatter it, so they are counted apart."""
        facts, lines = self.facts, []
        for name, trained_on in (("Unseen", False), ("Trained on", True)):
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
    label: str | None = None
    """Keep only the pictures that the model takes for this class."""
    text: str = ""
    """Looked for in names, folders and notes."""

    @property
    def fixed(self) -> bool:
        """Whether no verdict, star or note can change the list."""
        return self.sort in ("listed", "name") and self == Order(self.sort)


def arrange(ledger: GalleryScores, order: Order, entries: Entries) -> Ints:
    """The numbers of the pictures to list. Those without a verdict yet come last."""
    kept = _kept(ledger, order.keep, entries).copy()
    if order.label in ledger.classes:
        label = ledger.classes.index(order.label)
        kept &= ledger.facts["judged"] & (ledger.facts["label"] == label)
    if text := order.text.strip().casefold():
        noted = _among(ledger, {key for key, e in entries.items() if text in e.note.casefold()})
        kept &= noted | np.array([text in item.full_name.casefold() for item in ledger.items])
    ranked = _ranked(ledger, order.sort, entries)
    return ranked[kept[ranked]]


def _kept(ledger: GalleryScores, keep: str, entries: Entries) -> Bools:
    facts = ledger.facts
    if keep == "all":
        return np.ones(len(ledger), bool)
    if keep in ("starred", "noted"):
        wanted = {k for k, e in entries.items() if (e.starred if keep == "starred" else e.note)}
        return _among(ledger, wanted)
    if keep == "broken":
        return np.isin(np.arange(len(ledger)), list(ledger.failures))
    kept: Bools = facts["judged"] & ~facts["trained_on"] if keep == "unseen" else facts[keep]
    return kept


def _ranked(ledger: GalleryScores, sort: str, entries: Entries) -> Ints:
    if sort == "listed":
        return np.arange(len(ledger))
    if sort == "name":
        from core.data.datasets import natural_key

        names = [natural_key(item.name) for item in ledger.items]
        return np.array(sorted(range(len(names)), key=names.__getitem__))
    if sort == "starred":
        return np.argsort(~_kept(ledger, "starred", entries), kind="stable")
    facts = ledger.facts
    score, margin = facts["score"], np.abs(facts["score"])
    keys: dict[str, tuple[NDArray[Any], ...]] = {
        "highest": (-score,),
        "lowest": (score,),
        "class": (-margin, facts["label"]),
        "undecided": (margin, ~facts["undecided"]),
        "wrong": (-margin, ~facts["wrong"]),
    }
    return np.asarray(np.lexsort((*keys[sort], ~facts["judged"])))  # The last key decides first.


def _among(ledger: GalleryScores, hashes: set[str]) -> Bools:
    return np.array([each in hashes for each in ledger.hashes])


def table_rows(
    ledger: GalleryScores, numbers: Sequence[int], entries: Entries, choice: ModelSelection
) -> Iterator[tuple[object, ...]]:
    """The rows as they stand now, however late and on whichever thread they are read."""
    items, judgements, hashes = ledger.items[:], ledger.judgements[:], ledger.hashes[:]
    failures, notes = dict(ledger.failures), dict(entries)
    model = (choice.name, choice.task.name, len(choice.switched_off))

    def row(number: int) -> tuple[object, ...]:
        entry = notes.get(hashes[number])
        marks = (entry.starred, entry.note) if entry else (False if hashes[number] else None, "")
        said = _verdict(judgements[number])
        return (*_names(items[number]), *said, *marks, failures.get(number), *model)

    return map(row, numbers)


def _names(item: Item) -> tuple[str, Path | None]:
    return item.name, item.source if isinstance(item.source, Path) else None


def _verdict(said: Prediction | None) -> tuple[object, ...]:
    if said is None:
        return (None,) * len(_VERDICT)
    correct = None if said.truth is None else not said.wrong
    verdict = (said.label, said.probability, said.undecided, *said.classes, said.score)
    return (*verdict, said.truth, correct, said.trained_on)


class ScoringPass:
    """Results wait in `ready`. Dropping the pass drops them, so none outlives its model."""

    def __init__(
        self, ledger: GalleryScores, judge: GalleryClassifier, network: Parameters | None
    ) -> None:
        """Without a `network`, only the pictures whose features are known are judged."""
        self.urgent: Sequence[int] = ()
        """These go first. Any thread may replace them."""
        self.ready: deque[tuple[int, PictureData, Prediction | None]] = deque()
        self.finished = False
        self._judge, self._network = judge, network
        self._items, self._hashes = ledger.items[:], ledger.hashes[:]
        self._features = ledger.features[:]
        self._open = ~ledger.facts["judged"]
        self._open[list(ledger.failures)] = False

    def run(self, progress: OnProgress) -> None:
        for number in self._take(known=True):
            self._deliver(
                number, PictureData(self._hashes[number], self._features[number]), progress
            )
        if self._network is not None and self._open.any():
            self._run_network(self._network, progress)
        self.finished = True

    def _run_network(self, network: Parameters, progress: OnProgress) -> None:
        sent: deque[int] = deque()

        def sources() -> Iterator[Path | Picture]:
            for number in self._take(known=False):
                sent.append(number)
                yield self._items[number].source

        for reading in map_in_workers(read_features, sources(), network):
            self._deliver(sent.popleft(), reading, progress)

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

    def _deliver(self, number: int, reading: PictureData, progress: OnProgress) -> None:
        item, features = self._items[number], reading.features
        said = None if features is None else self._judge.judge(item, reading.content_hash, features)
        self.ready.append((number, reading, said))
        progress(Progress("Scoring", 0, 0))
