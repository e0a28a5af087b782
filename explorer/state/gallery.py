"""What is known so far of each picture in the gallery."""

import heapq
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from core.arrays import Floats
from core.gallery.collection import Item
from core.gallery.judging import Judgement
from core.gallery.reading import Reading
from core.images import Picture
from core.phrases import counted, percent

_FLAGS = ("judged", "undecided", "wrong", "labelled", "trained_on")
_FACTS = np.dtype([("score", "f8"), ("label", "i4"), *((flag, "?") for flag in _FLAGS)])


class Ledger:
    """Pictures are known by their number, which sorting and filtering leave alone."""

    def __init__(self, items: Sequence[Item], classes: tuple[str, ...]) -> None:
        self.items = list(items)
        self.hashes = [""] * len(items)
        self.failures: dict[int, str] = {}
        self.features: list[Floats | None] = [None] * len(items)
        self.judgements: list[Judgement | None]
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

    def record(self, number: int, reading: Reading, judgement: Judgement | None = None) -> None:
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
