"""Giving each picture the label of its row, and reporting the rows that fit none."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from core.datasets import Dataset, Sample, list_pictures, natural_key
from core.errors import DatasetError, PathLike
from core.labels_csv.layout import Layout, find_layout
from core.labels_csv.names import NameIndex
from core.labels_csv.text import LabelsError, Row, folded, read_text

_LABEL_HEADINGS = ("label", "labels", "class", "category")
_NO_VALUE = ("", "-", "–", "—", "n/a", "#n/a", "na", "nan", "null", "?")
_SHOWN = 3


@dataclass(frozen=True, order=True)
class Problem:
    """A row that was left out."""

    line: int
    cause: str

    def __str__(self) -> str:
        return f"line {self.line}: {self.cause}"


@dataclass(frozen=True)
class Labels:
    dataset: Dataset
    heading: str
    """That of the labels' column; empty if the table has no header."""
    problems: tuple[Problem, ...]
    unlabelled: int
    """Pictures in the folder that got no label."""

    @property
    def task_name(self) -> str | None:
        """The heading, if it says more than "label"."""
        return self.heading if folded(self.heading) not in ("", *_LABEL_HEADINGS) else None


@dataclass(frozen=True, eq=False)
class LabelTable:
    """A table whose names have been matched. It may hold several columns of labels."""

    path: Path
    root: Path
    _layout: Layout
    _names: Sequence[str]
    _index: NameIndex

    @cached_property
    def columns(self) -> dict[str, int]:
        """The columns that could hold classes, by heading: those in which a value repeats."""
        rows = [row for row in self._layout.rows if self._matches(row)]
        others = set(range(max(len(row.cells) for row in rows))) - {self._layout.name_column}
        values = {n: [folded(row.cell(n)) for row in rows if row.cell(n)] for n in sorted(others)}
        filled = [n for n in values if values[n]]
        fitting = [n for n in filled if 1 < len(set(values[n])) < len(values[n])] or filled
        headings = [self._heading(n) for n in fitting]
        return {
            heading if heading and headings.count(heading) == 1 else f"column {n + 1}": n
            for heading, n in zip(headings, fitting, strict=True)
        }

    @property
    def usual_column(self) -> str | None:
        """The column to take without being told, if there is no doubt."""
        named = [heading for heading in self.columns if folded(heading) in _LABEL_HEADINGS]
        choices = named or list(self.columns)
        return choices[0] if len(choices) == 1 else None

    def labels(self, column: str | None = None) -> Labels:
        """`column` is a heading, or a number from 1. Raises `LabelsError` under two classes."""
        number, problems = self._column_number(column), list[Problem]()
        given = self._given(number, problems)
        spelling = _commonest_spellings(list(given.values()))
        classes = tuple(sorted(spelling.values(), key=natural_key))
        if len(classes) < 2:
            first = f" ({len(problems):,} left out; {problems[0]})" if problems else ""
            found = f"only the class {classes[0]!r}" if classes else "no usable row"
            raise LabelsError(self.path, f"has {found}, and two classes are needed{first}")
        samples = [
            Sample(self.root / self._names[n], self._names[n], spelling[folded(given[n])])
            for n in sorted(given)
        ]
        samples.sort(key=lambda sample: natural_key(sample.label))
        dataset, unlabelled = (
            Dataset(self.root, classes, tuple(samples)),
            len(self._names) - len(given),
        )
        return Labels(dataset, self._heading(number), tuple(sorted(problems)), unlabelled)

    def _given(self, column: int, problems: list[Problem]) -> dict[int, str]:
        """Each picture's label. One that has two is left out."""
        rows: dict[int, list[Row]] = {}
        for row in self._layout.rows:
            if cause := self._fault(row, column):
                problems.append(Problem(row.line, cause))
            else:
                rows.setdefault(self._matches(row)[0], []).append(row)
        given = {}
        for picture, (first, *others) in rows.items():
            label = first.cell(column)
            if rival := next((r for r in others if folded(r.cell(column)) != folded(label)), None):
                both = f"{rival.cell(column)!r} here and {label!r} on line {first.line}"
                problems.append(Problem(rival.line, f"{self._names[picture]!r} is {both}"))
            else:
                given[picture] = " ".join(label.split())
        return given

    def _fault(self, row: Row, column: int) -> str | None:
        name, matches = row.cell(self._layout.name_column), self._matches(row)
        if not matches:
            return f"{name!r} matches no picture" if name else "there is no picture's name"
        if len(matches) > 1:
            some = ", ".join(self._names[n] for n in matches[:_SHOWN])
            some += ", …" * (len(matches) > _SHOWN)
            return f"{name!r} matches {len(matches):,} pictures ({some}); give its whole path"
        if len(row.cell(column).splitlines()) > 1:
            return f"the label of {name!r} runs over several lines; is a quotation mark open?"
        if (header := self._layout.header) and any(row.cells[len(header.cells) :]):
            return f"{name!r} has more cells than the header; put its label in quotation marks"
        return f"{name!r} has no label" if folded(row.cell(column)) in _NO_VALUE else None

    def _matches(self, row: Row) -> list[int]:
        return self._index.find(row.cell(self._layout.name_column))

    def _heading(self, column: int) -> str:
        return " ".join(self._layout.header.cell(column).split()) if self._layout.header else ""

    def _column_number(self, column: str | None) -> int:
        wanted = self.usual_column if column is None else column
        for heading, number in self.columns.items():
            if wanted is not None and folded(wanted) in (folded(heading), str(number + 1)):
                return number
        known = ", ".join(map(repr, self.columns))
        start = "has several columns of labels" if wanted is None else f"has no column {wanted!r}"
        raise LabelsError(self.path, f"{start}; choose one of {known}")


def read_labels(path: PathLike, folder: PathLike) -> LabelTable:
    """Match a CSV's rows to the pictures in and below `folder`. Raises `LabelsError`."""
    text, root = read_text(path), Path(folder)
    names = ["/".join(p.parts[len(root.parts) :]) for p in list_pictures(root).paths]
    if not names:
        raise DatasetError(root, "holds no pictures; choose the folder that the labels are for")
    index = NameIndex(names)
    return LabelTable(Path(path), root, find_layout(text, index, path, root), names, index)


def _commonest_spellings(labels: list[str]) -> dict[str, str]:
    """Labels that differ only in letter case are one class."""
    counts = Counter(labels)
    return {
        folded(label): label
        for label in sorted(counts, key=lambda x: (counts[x], x.isascii(), -len(x), x))
    }
