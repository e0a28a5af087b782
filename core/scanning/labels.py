"""Labels for a folder's pictures, from a table."""

import re
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import compress
from pathlib import Path, PurePosixPath

from core.base.errors import DatasetError, PathLike
from core.data.datasets import Dataset, Sample, natural_key
from core.data.folder_names import composed, key_before_upload, unquoted, upload_key
from core.data.tables import (
    CHOOSE_ENCODING,
    EncodingError,
    LabelsError,
    TableRow,
    folded,
    read_text,
    readings,
    refuse_garbled,
)
from core.imaging.decoding import PICTURE_SUFFIXES
from core.masks.strays import pictures_in

_WHOLE_NUMBER = re.compile(r"([+-]?[0-9]+)(\.0+|,00?)")
_EXPONENT = re.compile(r"-?[0-9](\.[0-9]+)?[eE][+-][0-9]{2}")

_EXAMPLE = "give each row a picture's name and its label, as in: chair/image_0001.jpg,wooden"

_LABEL_HEADINGS = ("label", "labels", "class", "category", "choice", "choices")
_CELL_ERRORS = ("#div/0!", "#value!", "#ref!", "#name?", "#num!", "#null!")
_NO_VALUE = ("", "-", "–", "—", "n/a", "#n/a", "na", "nan", "null", "?", *_CELL_ERRORS)
_UNLABELLED = "unlabeled"  # Roboflow's column for pictures without a class.
_TICKS = {"1": True, "true": True, "0": False, "false": False, "": False}
_SHOWN = 3


class ColumnError(LabelsError):
    """A file of labels that has several `columns`, one of which must be chosen."""

    columns: tuple[str, ...] = ()


def _class_key(label: str) -> str:
    """As `folded`, and equal for 1 and 1.0: a column with a gap in it is saved as decimals."""
    if _EXPONENT.fullmatch(label):  # As NumPy saves any number.
        label = str(float(label))
    number = _WHOLE_NUMBER.fullmatch(label.strip())
    return number[1] if number else folded(label)


class NameIndex:
    """A name may leave out leading folders or the suffix, or start above the folder."""

    def __init__(self, names: Sequence[str]) -> None:
        self.names, self._found = names, dict[str, list[str]]()
        self._endings: dict[str, list[str]] = defaultdict(list)
        self._bare_endings: dict[str, list[str]] = defaultdict(list)
        self._whole: dict[str, list[str]] = defaultdict(list)
        self._uploads: dict[str, list[str]] = defaultdict(list)
        for name in names:
            endings = _endings(folded(name))
            self._whole[endings[0]].append(name)
            self._uploads[upload_key(name.rpartition("/")[2])].append(name)
            for ending in endings:
                self._endings[ending].append(name)
                self._bare_endings[ending.removesuffix(PurePosixPath(ending).suffix)].append(name)

    def find(self, cell: str) -> list[str]:
        """The pictures that fit, by the name or else by what it was before."""
        if cell not in self._found:
            self._found[cell] = self._named(cell) or self._renamed(cell)
        return self._found[cell]

    def _renamed(self, cell: str) -> list[str]:
        if (plain := unquoted(cell)) != cell and (found := self._named(plain)):
            return found
        key = key_before_upload(plain.replace("\\", "/").rpartition("/")[2])
        return self._uploads.get(key, []) if key else []

    def _named(self, cell: str) -> list[str]:
        """Letter case decides only between several."""
        name = "/".join(x for x in cell.replace("\\", "/").split("/") if x not in ("", "."))
        key = folded(name)
        found = self._whole.get(key) or self._endings.get(key) or self._bare_endings.get(key)
        found = found or next((self._whole[e] for e in _endings(key) if e in self._whole), [])
        exact = [each for each in found if composed(f"/{each}").endswith(f"/{name}")]
        same_but_for_case = len(set(map(folded, found))) == 1
        return exact if exact and same_but_for_case else found


def _endings(name: str) -> list[str]:
    """Longest first."""
    parts = name.split("/")
    return ["/".join(parts[first:]) for first in range(len(parts))]


def _matches_by_column(rows: list[TableRow], index: NameIndex) -> Counter[int]:
    """Different pictures are counted, since labels such as 1 and 2 may be pictures' names too."""
    found = {
        (column, matches[0], _looks_like_picture(cell))
        for row in rows
        if sum(map(bool, row.cells)) > 1
        for column, cell in enumerate(row.cells)
        if cell and (matches := index.find(cell))
    }
    return Counter(column for column, _, suffixed in sorted(found) for _ in range(1 + suffixed))


def _is_entry(row: TableRow, body: list[TableRow], names: int) -> bool:
    if _looks_like_picture(row.cell(names)):
        return True
    shaped = any(character.isdigit() or character in "/\\" for character in row.cell(names))
    beside = [(n, folded(cell)) for n, cell in enumerate(row.cells) if cell and n != names]
    plain_names = not _looks_like_picture(body[0].cell(names))
    known_label = any(folded(other.cell(n)) == cell for n, cell in beside for other in body)
    return known_label and (shaped or (plain_names and row.cells != body[-1].cells))


def _looks_like_picture(name: str) -> bool:
    return name.lower().endswith(PICTURE_SUFFIXES)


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


class LabelTable:
    """A table whose names have been matched. It may hold several columns of labels."""

    def __init__(self, path: Path, root: Path, encoding: str | None) -> None:
        self.path, self.root = path, root
        text, self._guessed_encoding = read_text(path, encoding)
        self._index = NameIndex([name_within(root, each) for each in pictures_in(root)])
        if not self._index.names:
            raise DatasetError(root, "holds no pictures; choose the folder that the labels are for")
        try:
            rows, self._name_column = self._best_reading(list(readings(text, path)))
        except LabelsError as error:
            if not self._guessed_encoding:
                raise
            cause = f"{error.cause}. It is not UTF-8, so {CHOOSE_ENCODING}"
            raise EncodingError(path, cause) from None
        self._header, self._rows = self._without_preamble(rows)
        self._read_ticks()

    @cached_property
    def columns(self) -> dict[str, int]:
        """The columns that could hold classes, by heading: those in which a value repeats."""
        rows = [row for row in self._rows if self._matches(row)]
        others = set(range(max(len(row.cells) for row in rows))) - {self._name_column}
        values = {
            n: [_class_key(row.cell(n)) for row in rows if row.cell(n)] for n in sorted(others)
        }
        filled = [n for n in values if values[n]]
        named = [n for n in values if folded(self._heading(n)) in _LABEL_HEADINGS]
        fitting = [n for n in values if n in named or 1 < len(set(values[n])) < len(values[n])]
        fitting = fitting or filled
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

    def labels(self, column: str | None = None, least_classes: int = 2) -> Labels:
        """`column` is a heading, or a number from 1. Raises `LabelsError` for too few classes."""
        number, problems, names = self._column_number(column), list[Problem](), self._index.names
        given = self._given(number, problems)
        samples = one_spelling([Sample(self.root / x, x, given[x]) for x in names if x in given])
        classes = tuple(dict.fromkeys(sample.label for sample in samples))
        guess, notes = self._guessed_encoding, tuple[str, ...]()
        odd = [label for label in classes if not label.isascii()]
        if guess and (odd or not all(str(x).isascii() for x in problems)):
            refuse_garbled(self.path, odd)
            read = f"{self.path.name} is not UTF-8, and was read in the encoding {guess}"
            notes = (f"{read}. If {odd[0] if odd else 'a name'} looks wrong, {CHOOSE_ENCODING}.",)
        if len(classes) < least_classes:
            first = f" ({len(problems):,} left out; {problems[0]})" if problems else ""
            found = f"only the class {classes[0]!r}" if classes else "no usable row"
            raise LabelsError(self.path, f"has {found}, and two classes are needed{first}")
        heading = self._heading(number)
        dataset = Dataset(
            self.root,
            classes,
            samples,
            notes=notes,
            labels=(self.path,),
            heading=heading * (folded(heading) not in _LABEL_HEADINGS),
            encoding=guess * bool(notes),
        )
        unlabelled = len(names) - len(given)
        return Labels(dataset, heading, tuple(sorted(problems)), unlabelled)

    def _best_reading(self, ways: list[list[TableRow]]) -> tuple[list[TableRow], int]:
        """The one under which most rows name a picture and have more, with its column of names."""
        counts = [_matches_by_column(rows, self._index) for rows in ways]
        best = max(range(len(counts)), key=lambda n: max(counts[n].values(), default=0))
        if counts[best]:
            return ways[best], counts[best].most_common(1)[0][0]
        cause = f"names no picture in {self.root} with a label" if ways[0] else "is empty"
        if any(self._index.find(row.cells[0]) for row in ways[0]):
            cause = "has names but no labels"
        raise LabelsError(self.path, f"{cause}; {_EXAMPLE}")

    def _without_preamble(self, rows: list[TableRow]) -> tuple[TableRow | None, list[TableRow]]:
        """The header, if there is one, and the entries."""
        first = next(n for n, row in enumerate(rows) if self._matches(row))
        header, entries, body = None, [], rows[first:]
        for row in rows[:first]:
            # A misspelt name above the first match is still an entry, and must be reported.
            if _is_entry(row, body, self._name_column):
                entries.append(row)
            elif row.cell(self._name_column) and sum(map(bool, row.cells)) > 1:
                header = row
        heading = header and tuple(map(folded, header.cells))

        def is_litter(row: TableRow) -> bool:
            return row.is_remark or tuple(map(folded, row.cells)) == heading

        return header, entries + [row for row in body if self._matches(row) or not is_litter(row)]

    def _read_ticks(self) -> None:
        """Where each class has a column of 0 and 1, add a column that names the ticked ones."""
        if not (header := self._header) or set(map(folded, header.cells)) & set(_LABEL_HEADINGS):
            return
        columns = {
            heading: ticks
            for n, heading in enumerate(header.cells)
            if heading and n != self._name_column
            if (ticks := [_TICKS.get(_class_key(row.cell(n))) for row in self._rows]).count(None)
            < len(ticks) / 3
        }
        rows_of_ticks = zip(*columns.values(), strict=True)
        ticked = [None if None in each else list(compress(columns, each)) for each in rows_of_ticks]
        counts = [len(each) for each in ticked if each is not None]
        # Independent attributes, such as "smiling" and "hat", would often have none or several.
        if len(columns) < 2 or counts.count(1) < max(0.8 * len(counts), 1):
            return
        labels = ("\n".join(x for x in each or () if folded(x) != _UNLABELLED) for each in ticked)
        width = len(header.cells)
        self._header, *self._rows = (
            TableRow(row.line, (*map(row.cell, range(width)), label, *row.cells[width:]))
            for row, label in zip((header, *self._rows), ("label", *labels), strict=True)
        )

    def _given(self, column: int, problems: list[Problem]) -> dict[str, str]:
        """Each picture's label. One that has two is left out."""
        rows: dict[str, list[TableRow]] = {}
        for row in self._rows:
            if cause := self._fault(row, column):
                problems.append(Problem(row.line, cause))
            else:
                rows.setdefault(self._matches(row)[0], []).append(row)
        given = {}
        for picture, (first, *others) in rows.items():
            label, key = first.cell(column), _class_key(first.cell(column))
            if rival := next((r for r in others if _class_key(r.cell(column)) != key), None):
                both = f"{rival.cell(column)!r} here and {label!r} on line {first.line}"
                problems.append(Problem(rival.line, f"{picture!r} is {both}"))
            else:
                given[picture] = " ".join(label.split())
        return given

    def _fault(self, row: TableRow, column: int) -> str | None:
        name, matches = row.cell(self._name_column), self._matches(row)
        if not matches:
            return f"{name!r} matches no picture" if name else "there is no picture's name"
        if len(matches) > 1:
            some = ", ".join(matches[:_SHOWN]) + ", …" * (len(matches) > _SHOWN)
            return f"{name!r} matches {len(matches):,} pictures ({some}); give its whole path"
        if len(row.cell(column).splitlines()) > 1:
            return f"the label of {name!r} is several, or runs over several lines"
        if self._header and any(row.cells[len(self._header.cells) :]):
            return f"{name!r} has more cells than the header; put its label in quotation marks"
        return f"{name!r} has no label" if folded(row.cell(column)) in _NO_VALUE else None

    def _matches(self, row: TableRow) -> list[str]:
        return self._index.find(row.cell(self._name_column))

    def _heading(self, column: int) -> str:
        return " ".join(self._header.cell(column).split()) if self._header else ""

    def _column_number(self, column: str | None) -> int:
        wanted = self.usual_column if column is None else column
        for heading, number in self.columns.items():
            if wanted is not None and folded(wanted) in (folded(heading), str(number + 1)):
                return number
        known = ", ".join(map(repr, self.columns))
        start = "has several columns of labels" if wanted is None else f"has no column {wanted!r}"
        error = ColumnError(self.path, f"{start}; choose one of {known}")
        error.columns = tuple(self.columns)
        raise error


def read_labels(path: PathLike, folder: PathLike, encoding: str | None = None) -> LabelTable:
    """Match a table's rows to the pictures in and below `folder`. Raises `LabelsError`.

    Without `encoding`, a file that is not Unicode is taken for Western European.
    """
    return LabelTable(Path(path), Path(folder), encoding)


def name_within(root: Path, path: Path) -> str:
    return "/".join(path.parts[len(root.parts) :])


def one_spelling(samples: Sequence[Sample]) -> tuple[Sample, ...]:
    """Class by class. Labels that differ only in letter case, or as 1 and 1.0 do, are one."""
    counts = Counter(sample.label for sample in samples)
    ranked = sorted(
        counts, key=lambda x: (not _WHOLE_NUMBER.fullmatch(x), counts[x], x.isascii(), -len(x), x)
    )
    best = {_class_key(label): label for label in ranked}
    spelt = {label: best[_class_key(label)] for label in counts}
    order = {label: natural_key(spelt[label]) for label in counts}
    ordered = sorted(samples, key=lambda sample: order[sample.label])
    return tuple(Sample(each.path, each.name, spelt[each.label]) for each in ordered)
