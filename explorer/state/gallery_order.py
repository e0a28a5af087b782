"""Which of the gallery's pictures are listed, and in what order."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from core.arrays import Bools, Ints
from explorer.state.gallery import Ledger

if TYPE_CHECKING:
    from core.notebook import Entry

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


def arrange(ledger: Ledger, order: Order, entries: Entries) -> Ints:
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


def _kept(ledger: Ledger, keep: str, entries: Entries) -> Bools:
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


def _ranked(ledger: Ledger, sort: str, entries: Entries) -> Ints:
    if sort == "listed":
        return np.arange(len(ledger))
    if sort == "name":
        from core.datasets import natural_key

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


def _among(ledger: Ledger, hashes: set[str]) -> Bools:
    return np.array([each in hashes for each in ledger.hashes])
