"""Reading a table as people and programs really save it: as CSV of any dialect, or JSON records."""

import csv
import io
import json
import re
import unicodedata
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path

from core.base.errors import FileError, PathLike, UsageError, os_errors_as
from core.base.files import open_ordinary

TABLE_SUFFIXES = (".csv", ".tsv", ".jsonl")
CHOOSE_ENCODING = (
    "choose its encoding, such as cp1251 for Cyrillic or gbk for Chinese (--encoding on the "
    "command line), or save it as UTF-8"
)

_SEPARATORS = ",;\t|"
_MOST_BYTES = 50_000_000
_MOST_JSON_COLUMNS = 2000
_WORKBOOKS = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")
_WESTERN = "cp1252"
# What Western European text does not have: runs of accented letters, and symbols within words.
_GARBLED = re.compile(
    r"[^\0-\x7f]{3}|^[^\0-\x7f]{2}$|\ufffd|[a-zA-Z][\xa1-\xac\xaf\xb1-\xbf†‡ˆ‰‹›˜]\w"
)
_INVISIBLE = dict.fromkeys(map(ord, "\ufeff\u200b\u2060\x1a"))
_RECORDS = re.compile(r'\s*(\[\s*|((#|```)[^\r\n]*\s+)*+)\{\s*"')


class LabelsError(FileError):
    """A file of labels that cannot be used."""


class EncodingError(LabelsError):
    """A file of labels whose encoding must be chosen, or was chosen wrongly."""


@dataclass(frozen=True)
class TableRow:
    line: int
    cells: tuple[str, ...]

    def cell(self, column: int) -> str:
        return self.cells[column] if column < len(self.cells) else ""

    @property
    def is_remark(self) -> bool:
        return self.cells[0].startswith(("#", "```"))


def read_text(path: PathLike, encoding: str | None = None) -> tuple[str, str]:
    """The text, and its encoding if that is a guess. Raises `LabelsError`."""
    with os_errors_as(LabelsError, path), open_ordinary(path) as file:
        data = file.read(_MOST_BYTES + 1)
    if len(data) > _MOST_BYTES:
        raise LabelsError(path, f"is over the limit of {_MOST_BYTES // 10**6} MB for a table")
    if data.startswith(_WORKBOOKS):
        raise LabelsError(path, "is a workbook; in the spreadsheet program, save it as CSV")
    guess, used = "", encoding or json.detect_encoding(data)
    try:
        text = data.decode(used)
    except LookupError:
        raise UsageError(f"there is no encoding {encoding!r}; try one such as cp1251") from None
    except UnicodeError:
        if encoding or used != "utf-8":
            raise EncodingError(path, f"is not in the encoding {used}; {CHOOSE_ENCODING}") from None
        # As Excel saves it. With so few words, charset-normalizer misreads half of all such files.
        text, guess = data.decode(_WESTERN, "replace"), _WESTERN
    if "\0" in text:
        raise LabelsError(path, "is not text; save it as CSV")
    return unicodedata.normalize("NFC", text).translate(_INVISIBLE), guess


def refuse_garbled(path: PathLike, labels: Iterable[str]) -> None:
    """For labels that were read in a guessed encoding. Raises `EncodingError`."""
    if garbled := next(filter(_GARBLED.search, labels), None):
        cause = f"is not in the encoding UTF-8, and in {_WESTERN} a label reads {garbled!r}"
        raise EncodingError(path, f"{cause}; {CHOOSE_ENCODING}")


def is_table(path: Path) -> bool:
    """By its suffix. A JSON file is one if it is a list of records, as Label Studio exports."""
    if path.suffix.lower() != ".json":
        return path.suffix.lower() in TABLE_SUFFIXES
    try:
        with open_ordinary(path) as file:
            return file.read(64).lstrip(b"\xef\xbb\xbf \t\r\n").startswith(b"[")
    except OSError:
        return False


def readings(text: str, path: PathLike) -> Iterator[list[TableRow]]:
    """The rows that hold anything, under each separator in turn: only their cells can tell which.

    `csv.Sniffer` is misled by a title, and by commas within names. Raises `LabelsError`.
    """
    if _RECORDS.match(text):
        yield _json_rows(text, path)
    else:
        yield from (_csv_rows(text, separator, path) for separator in _SEPARATORS)


def folded(text: str) -> str:
    """Equal for texts that differ only in letter case, spacing, encoding or a final full stop."""
    return " ".join(unicodedata.normalize("NFKC", text).casefold().split()).rstrip(".")


def _csv_rows(text: str, separator: str, path: PathLike) -> list[TableRow]:
    reader = csv.reader(io.StringIO(text, newline=""), delimiter=separator, skipinitialspace=True)
    rows, line = [], 1
    try:
        for cells in reader:
            if any(trimmed := tuple(cell.strip() for cell in cells)):
                rows.append(TableRow(line, trimmed))
            line = reader.line_num + 1
    except csv.Error as error:
        raise LabelsError(path, f"line {line} is not CSV; is a quotation mark open?") from error
    return rows


def _json_rows(text: str, path: PathLike) -> list[TableRow]:
    """A header of the keys, then a row for each record, with a cell for each value within it."""
    number, records = 1, dict[int, dict[tuple[str, int], str]]()
    try:
        listed = text.lstrip().startswith("[")
        for number, each in enumerate(json.loads(text) if listed else io.StringIO(text, None), 1):
            if listed or (each.strip() and not each.lstrip().startswith(("#", "```"))):
                records[number] = _cells(each if listed else json.loads(each))
    except (ValueError, RecursionError) as error:
        where = "it" if listed else f"line {number}"
        raise LabelsError(path, f"{where} is not JSON: {error}") from error
    keys = list({key: None for record in records.values() for key in record})
    if len(keys) > _MOST_JSON_COLUMNS:
        raise LabelsError(path, f"has over {_MOST_JSON_COLUMNS:,} fields, so it is no table")
    rows = (
        TableRow(n, tuple(record.get(key, "") for key in keys)) for n, record in records.items()
    )
    return [TableRow(0, tuple(name for name, _ in keys)), *rows]


def _cells(record: object) -> dict[tuple[str, int], str]:
    """By the innermost key. A key's several values are joined, but for those of other depths."""
    found: dict[tuple[str, int], dict[str, None]] = {}

    def visit(value: object, key: str, depth: int) -> None:
        if isinstance(value, dict):
            for name, each in value.items():
                visit(each, name, depth + 1)
        elif isinstance(value, list):
            for each in value:
                visit(each, key, depth)
        elif value is not None:
            found.setdefault((key, depth), {})[unicodedata.normalize("NFC", str(value))] = None

    visit(record, "", 0)
    return {key: "\n".join(values).strip() for key, values in found.items()}
