"""Labels for a folder's pictures, from a CSV as people really save it."""

import codecs
import csv
import io
import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path, PurePosixPath

from core.base.errors import DatasetError, FileError, PathLike, UsageError, os_cause
from core.base.files import open_ordinary
from core.data.datasets import Dataset, Sample, list_pictures, natural_key
from core.data.folder_names import composed
from core.imaging.decoding import PICTURE_SUFFIXES
from core.masks.strays import masks_among

SEPARATORS = ",;\t|"

_MOST_BYTES = 50_000_000
_MARKS = (
    (codecs.BOM_UTF32_LE, "utf-32"),
    (codecs.BOM_UTF32_BE, "utf-32"),
    (codecs.BOM_UTF16_LE, "utf-16"),
    (codecs.BOM_UTF16_BE, "utf-16"),
)
_WORKBOOKS = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")
_GUESSED = "cp1252"
# What Western European text does not have: runs of accented letters, and symbols within words.
_GARBLED = re.compile(
    r"[^\0-\x7f]{3}|^[^\0-\x7f]{2}$|\ufffd|[a-zA-Z][\xa1-\xac\xaf\xb1-\xbf†‡ˆ‰‹›˜]\w"
)
_WHOLE_NUMBER = re.compile(r"([+-]?[0-9]+)(\.0+|,00?)")
_EXPONENT = re.compile(r"-?[0-9](\.[0-9]+)?[eE][+-][0-9]{2}")
_INVISIBLE = dict.fromkeys(map(ord, "\ufeff\u200b\u2060\x1a"))

_CHOOSE = (
    "choose its encoding, such as cp1251 for Cyrillic or gbk for Chinese (--encoding on the "
    "command line), or save it as UTF-8"
)
_EXAMPLE = "give each row a picture's name and its label, as in: chair/image_0001.jpg,wooden"

_LABEL_HEADINGS = ("label", "labels", "class", "category")
_CELL_ERRORS = ("#div/0!", "#value!", "#ref!", "#name?", "#num!", "#null!")
_NO_VALUE = ("", "-", "–", "—", "n/a", "#n/a", "na", "nan", "null", "?", *_CELL_ERRORS)
_SHOWN = 3


class LabelsError(FileError):
    """A file of labels that cannot be used."""


class ColumnError(LabelsError):
    """A file of labels that has several `columns`, one of which must be chosen."""

    columns: tuple[str, ...] = ()


class EncodingError(LabelsError):
    """A file of labels whose encoding must be chosen, or was chosen wrongly."""


@dataclass(frozen=True)
class CsvRow:
    line: int
    cells: tuple[str, ...]

    def cell(self, column: int) -> str:
        return self.cells[column] if column < len(self.cells) else ""


def read_text(path: PathLike, encoding: str | None = None) -> tuple[str, bool]:
    """The text, and whether its encoding is a guess."""
    try:
        with open_ordinary(path) as file:
            data = file.read(_MOST_BYTES + 1)
    except OSError as error:
        raise LabelsError(path, f"could not be read: {os_cause(error)}") from error
    if len(data) > _MOST_BYTES:
        raise LabelsError(
            path, f"is over {_MOST_BYTES // 10**6} MB, too large for a list of labels"
        )
    if data.startswith(_WORKBOOKS):
        raise LabelsError(path, "is a workbook; in the spreadsheet program, save it as CSV")
    try:
        text = _unicode(data) if encoding is None else data.decode(encoding)
    except LookupError:
        raise UsageError(f"there is no encoding {encoding!r}; try one such as cp1251") from None
    except UnicodeError as error:
        if encoding is None:
            cause = f"is Unicode text that is damaged or cut off ({error}); save it again"
            raise LabelsError(path, cause) from None
        raise EncodingError(path, f"is not in the encoding {encoding}; {_CHOOSE}") from None
    guessed = text is None
    text = data.decode(_GUESSED, "replace") if text is None else text
    if "\0" in text:
        raise LabelsError(path, "is not text; save the labels as CSV")
    return unicodedata.normalize("NFC", text).translate(_INVISIBLE), guessed


def _split_rows(text: str, separator: str, path: PathLike) -> list[CsvRow]:
    """The rows that hold anything, with their cells trimmed."""
    reader = csv.reader(io.StringIO(text, newline=""), delimiter=separator, skipinitialspace=True)
    rows, line = [], 1
    try:
        for cells in reader:
            if any(trimmed := tuple(cell.strip() for cell in cells)):
                rows.append(CsvRow(line, trimmed))
            line = reader.line_num + 1
    except csv.Error as error:
        raise LabelsError(path, f"line {line} is not CSV; is a quotation mark open?") from error
    return rows


def folded(text: str) -> str:
    """Equal for texts that differ only in letter case, spacing, encoding or a final full stop."""
    return " ".join(unicodedata.normalize("NFKC", text).casefold().split()).rstrip(".")


def _class_key(label: str) -> str:
    """As `folded`, and equal for 1 and 1.0: a column with a gap in it is saved as decimals."""
    if _EXPONENT.fullmatch(label):  # As NumPy saves any number.
        label = str(float(label))
    number = _WHOLE_NUMBER.fullmatch(label.strip())
    return number[1] if number else folded(label)


def _unicode(data: bytes) -> str | None:
    for mark, encoding in _MARKS:
        if data.startswith(mark):
            return data.decode(encoding)
    even, odd = data[0::2].count(0), data[1::2].count(0)
    if max(even, odd) > len(data) / 4:
        return data.decode("utf-16-le" if odd > even else "utf-16-be")
    try:
        return data.decode("utf-8")
    except UnicodeDecodeError:
        return None


class NameIndex:
    """A name may leave out leading folders or the suffix, or start above the folder."""

    def __init__(self, names: Sequence[str]) -> None:
        self._names = names
        self._endings: dict[str, list[int]] = defaultdict(list)
        self._bare_endings: dict[str, list[int]] = defaultdict(list)
        self._whole: dict[str, list[int]] = defaultdict(list)
        for number, name in enumerate(names):
            self._whole[folded(name)].append(number)
            for ending in _endings(folded(name)):
                self._endings[ending].append(number)
                self._bare_endings[ending.removesuffix(PurePosixPath(ending).suffix)].append(number)

    def find(self, cell: str) -> list[int]:
        """The numbers of the pictures that fit. Letter case decides only between several."""
        name = "/".join(
            part for part in cell.replace("\\", "/").split("/") if part not in ("", ".")
        )
        key = folded(name)
        found = self._whole.get(key) or self._endings.get(key) or self._bare_endings.get(key)
        found = found or next((self._whole[e] for e in _endings(key) if e in self._whole), [])
        exact = [
            number for number in found if composed(f"/{self._names[number]}").endswith(f"/{name}")
        ]
        same_but_for_case = len({folded(self._names[number]) for number in found}) == 1
        return exact if exact and same_but_for_case else found


def _endings(name: str) -> list[str]:
    """Longest first."""
    parts = name.split("/")
    return ["/".join(parts[first:]) for first in range(len(parts))]


@dataclass(frozen=True)
class Layout:
    header: CsvRow | None
    rows: tuple[CsvRow, ...]
    name_column: int


def _find_layout(text: str, index: NameIndex, path: PathLike, folder: PathLike) -> Layout:
    """The reading under which most rows name a picture and have something beside it."""
    readings = [_split_rows(text, separator, path) for separator in SEPARATORS]
    if not readings[0]:
        raise LabelsError(path, f"is empty; {_EXAMPLE}")
    counts = [_matches_by_column(rows, index) for rows in readings]
    best = max(range(len(counts)), key=lambda n: max(counts[n].values(), default=0))
    if not counts[best]:
        if any(index.find(row.cells[0]) for row in readings[0]):
            raise LabelsError(path, f"has names but no labels; {_EXAMPLE}")
        raise LabelsError(path, f"names no picture in {folder} with a label; {_EXAMPLE}")
    return _without_preamble(readings[best], counts[best].most_common(1)[0][0], index)


def _matches_by_column(rows: list[CsvRow], index: NameIndex) -> Counter[int]:
    """Different pictures are counted, since labels such as 1 and 2 may be pictures' names too."""
    found = {
        (column, matches[0], _looks_like_picture(cell))
        for row in rows
        if sum(map(bool, row.cells)) > 1
        for column, cell in enumerate(row.cells)
        if cell and (matches := index.find(cell))
    }
    return Counter(column for column, _, suffixed in sorted(found) for _ in range(1 + suffixed))


def _without_preamble(rows: list[CsvRow], names: int, index: NameIndex) -> Layout:
    first = next(n for n, row in enumerate(rows) if index.find(row.cell(names)))
    header = _header(rows[:first], rows[first:], names)
    # A misspelt name above the first match is still a row of the table, and must be reported.
    above = [row for row in rows[:first] if _is_entry(row, rows[first:], names) and row != header]
    heading = header and tuple(map(folded, header.cells))
    body = [
        row
        for row in rows[first:]
        if index.find(row.cell(names))
        or not (row.cells[0].startswith(("#", "```")) or tuple(map(folded, row.cells)) == heading)
    ]
    return Layout(header, (*above, *body), names)


def _header(above: list[CsvRow], body: list[CsvRow], names: int) -> CsvRow | None:
    """The last row above the pictures that names the columns, and is no entry itself."""
    for row in reversed(above):
        if row.cell(names) and sum(map(bool, row.cells)) > 1 and not _is_entry(row, body, names):
            return row
    return None


def _is_entry(row: CsvRow, body: list[CsvRow], names: int) -> bool:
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
    _encoding_guessed: bool = False

    @cached_property
    def columns(self) -> dict[str, int]:
        """The columns that could hold classes, by heading: those in which a value repeats."""
        rows = [row for row in self._layout.rows if self._matches(row)]
        others = set(range(max(len(row.cells) for row in rows))) - {self._layout.name_column}
        values = {
            n: [_class_key(row.cell(n)) for row in rows if row.cell(n)] for n in sorted(others)
        }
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
        notes = self._encoding_notes(classes, problems)
        if len(classes) < 2:
            first = f" ({len(problems):,} left out; {problems[0]})" if problems else ""
            found = f"only the class {classes[0]!r}" if classes else "no usable row"
            raise LabelsError(self.path, f"has {found}, and two classes are needed{first}")
        samples = [
            Sample(self.root / self._names[n], self._names[n], spelling[_class_key(given[n])])
            for n in sorted(given)
        ]
        samples.sort(key=lambda sample: natural_key(sample.label))
        dataset = Dataset(self.root, classes, tuple(samples), notes=notes)
        unlabelled = len(self._names) - len(given)
        return Labels(dataset, self._heading(number), tuple(sorted(problems)), unlabelled)

    def _encoding_notes(self, classes: Sequence[str], problems: list[Problem]) -> tuple[str, ...]:
        """Raises `EncodingError` rather than keep names that the guess has garbled."""
        odd = [label for label in classes if not label.isascii()]
        if not self._encoding_guessed or (not odd and all(str(x).isascii() for x in problems)):
            return ()
        if garbled := next(filter(_GARBLED.search, odd), None):
            cause = f"is not in the encoding UTF-8, and in {_GUESSED} a label reads {garbled!r}"
            raise EncodingError(self.path, f"{cause}; {_CHOOSE}")
        read = f"{self.path.name} is not UTF-8, and was read in the encoding {_GUESSED}"
        return (f"{read}. If {odd[0] if odd else 'a name'} looks wrong, {_CHOOSE}.",)

    def _given(self, column: int, problems: list[Problem]) -> dict[int, str]:
        """Each picture's label. One that has two is left out."""
        rows: dict[int, list[CsvRow]] = {}
        for row in self._layout.rows:
            if cause := self._fault(row, column):
                problems.append(Problem(row.line, cause))
            else:
                rows.setdefault(self._matches(row)[0], []).append(row)
        given = {}
        for picture, (first, *others) in rows.items():
            label, key = first.cell(column), _class_key(first.cell(column))
            if rival := next((r for r in others if _class_key(r.cell(column)) != key), None):
                both = f"{rival.cell(column)!r} here and {label!r} on line {first.line}"
                problems.append(Problem(rival.line, f"{self._names[picture]!r} is {both}"))
            else:
                given[picture] = " ".join(label.split())
        return given

    def _fault(self, row: CsvRow, column: int) -> str | None:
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

    def _matches(self, row: CsvRow) -> list[int]:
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
        error = ColumnError(self.path, f"{start}; choose one of {known}")
        error.columns = tuple(self.columns)
        raise error


def read_labels(path: PathLike, folder: PathLike, encoding: str | None = None) -> LabelTable:
    """Match a CSV's rows to the pictures in and below `folder`. Raises `LabelsError`.

    Without `encoding`, a file that is not Unicode is taken for Western European.
    """
    (text, guessed), root = read_text(path, encoding), Path(folder)
    paths = list_pictures(root).paths
    masks = masks_among(paths, {root: ""})
    names = ["/".join(p.parts[len(root.parts) :]) for p in paths if p not in masks]
    if not names:
        raise DatasetError(root, "holds no pictures; choose the folder that the labels are for")
    index = NameIndex(names)
    try:
        layout = _find_layout(text, index, path, root)
    except LabelsError as error:
        if guessed:
            raise EncodingError(path, f"{error.cause}. It is not UTF-8, so {_CHOOSE}") from None
        raise
    return LabelTable(Path(path), root, layout, names, index, guessed)


def _commonest_spellings(labels: list[str]) -> dict[str, str]:
    """Labels that differ only in letter case, or as 1 and 1.0 do, are one class."""
    counts = Counter(labels)
    return {
        _class_key(label): label
        for label in sorted(
            counts,
            key=lambda x: (not _WHOLE_NUMBER.fullmatch(x), counts[x], x.isascii(), -len(x), x),
        )
    }
