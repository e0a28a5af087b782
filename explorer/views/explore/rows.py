"""The gallery's rows: which picture each one holds, and what it says."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from PyQt6.QtCore import QAbstractTableModel, QModelIndex, QObject, Qt

from core.arrays import Ints
from core.gallery.collection import Item
from core.gallery.judging import Judgement
from core.phrases import percent, signed
from core.printable import printable
from explorer.session.session import Session
from explorer.views.common.widgets import plain_tip

_ROOT = QModelIndex()
_LONGEST_NOTE = 300


@dataclass(frozen=True)
class Row:
    number: int
    item: Item
    said: Judgement | None
    failure: str
    starred: bool
    note: str

    @property
    def verdict(self) -> str:
        if self.said is None:
            return self.failure or "…"
        return "undecided" if self.said.undecided else self.said.label

    def sentences(self) -> list[str]:
        """All that the row's marks stand for, in words."""
        source, said = self.item.source, self.said
        lines = [printable(str(source) if isinstance(source, Path) else self.item.name)]
        if said is None:
            lines.append(f"Cannot be used: {self.failure}" if self.failure else "Not scored yet")
        else:
            verb = "Undecided, leaning to" if said.undecided else "The model says"
            lines.append(f"{verb} {said.label} ({percent(said.probability)})")
            lines.append(f"Score {signed(said.score)}: {' against '.join(said.classes)}")
            if said.truth:
                lines.append(f"{'Wrong' if said.wrong else 'Right'}: its class is {said.truth}")
            if said.trained_on:
                lines.append("The model was trained on this picture")
        lines += ["Starred"] * self.starred
        return [*lines, f"Note: {self.note[:_LONGEST_NOTE]}"] if self.note else lines


class Rows(QAbstractTableModel):
    def __init__(self, session: Session, parent: QObject) -> None:
        super().__init__(parent)
        self._library, self._notes = session.library, session.notes
        self.numbers: Ints = np.arange(0)

    def list_these(self, numbers: Ints) -> None:
        """Only the change in length is announced: a reset would lose the place in the list."""
        old, new = len(self.numbers), len(numbers)
        if new > old:
            self.beginInsertRows(_ROOT, old, new - 1)
        elif new < old:
            self.beginRemoveRows(_ROOT, new, old - 1)
        self.numbers = numbers
        if new != old:
            (self.endInsertRows if new > old else self.endRemoveRows)()

    def place_of(self, number: int) -> int | None:
        places = np.flatnonzero(self.numbers == number)
        return int(places[0]) if len(places) else None

    def at(self, place: int) -> Row:
        number, ledger, notes = int(self.numbers[place]), self._library.ledger, self._notes
        key, failure = ledger.hashes[number], ledger.failures.get(number, "")
        item, said = ledger.items[number], ledger.judgements[number]
        return Row(number, item, said, failure, notes.starred(key), notes.note(key))

    def rowCount(self, parent: QModelIndex = _ROOT) -> int:
        return 0 if parent.isValid() else len(self.numbers)

    def columnCount(self, parent: QModelIndex = _ROOT) -> int:
        return 0 if parent.isValid() else 1

    def data(self, index: QModelIndex, role: int = Qt.ItemDataRole.DisplayRole) -> Any:
        if role == Qt.ItemDataRole.ToolTipRole:
            return plain_tip("\n".join(self.at(index.row()).sentences()))
        if role == Qt.ItemDataRole.AccessibleTextRole:
            return ". ".join(self.at(index.row()).sentences())
        return self.at(index.row()).item.name if role == Qt.ItemDataRole.DisplayRole else None
