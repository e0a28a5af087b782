"""The gallery as a table, for export."""

from collections.abc import Iterator, Sequence
from pathlib import Path

from core.gallery.collection import Item
from core.gallery.judging import Judgement
from explorer.state.choice import Choice
from explorer.state.gallery import Ledger
from explorer.state.gallery_order import Entries

_VERDICT = (
    *("label", "probability", "undecided", "red_class", "blue_class", "score"),
    *("truth", "correct", "trained_on"),
)
HEADER = (
    *("name", "path", *_VERDICT),
    *("starred", "note", "error", "model", "task", "kernels_switched_off"),
)


def table_rows(
    ledger: Ledger, numbers: Sequence[int], entries: Entries, choice: Choice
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


def _verdict(said: Judgement | None) -> tuple[object, ...]:
    if said is None:
        return (None,) * len(_VERDICT)
    correct = None if said.truth is None else not said.wrong
    verdict = (said.label, said.probability, said.undecided, *said.classes, said.score)
    return (*verdict, said.truth, correct, said.trained_on)
