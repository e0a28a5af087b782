"""From a file's bytes to rows of cells, whatever the encoding and the separator."""

import codecs
import csv
import io
import unicodedata
from dataclasses import dataclass
from pathlib import Path

from core.errors import FileError, PathLike, os_cause

SEPARATORS = ",;\t|"

_MOST_BYTES = 50_000_000
_MARKS = (
    (codecs.BOM_UTF32_LE, "utf-32"),
    (codecs.BOM_UTF32_BE, "utf-32"),
    (codecs.BOM_UTF16_LE, "utf-16"),
    (codecs.BOM_UTF16_BE, "utf-16"),
)
_WORKBOOKS = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")
_INVISIBLE = dict.fromkeys(map(ord, "\ufeff\u200b\u2060\x1a"))


class LabelsError(FileError):
    """A file of labels that cannot be used."""


@dataclass(frozen=True)
class Row:
    line: int
    cells: tuple[str, ...]

    def cell(self, column: int) -> str:
        return self.cells[column] if column < len(self.cells) else ""


def read_text(path: PathLike) -> str:
    try:
        with Path(path).open("rb") as file:
            data = file.read(_MOST_BYTES + 1)
    except OSError as error:
        raise LabelsError(path, f"could not be read: {os_cause(error)}") from error
    if len(data) > _MOST_BYTES:
        raise LabelsError(
            path, f"is over {_MOST_BYTES // 10**6} MB, too large for a list of labels"
        )
    if data.startswith(_WORKBOOKS):
        raise LabelsError(path, "is a workbook; in the spreadsheet program, save it as CSV")
    text = _decoded(data)
    if "\0" in text:
        raise LabelsError(path, "is not text; save the labels as CSV")
    return unicodedata.normalize("NFC", text).translate(_INVISIBLE)


def split_rows(text: str, separator: str, path: PathLike) -> list[Row]:
    """The rows that hold anything, with their cells trimmed."""
    reader = csv.reader(io.StringIO(text, newline=""), delimiter=separator, skipinitialspace=True)
    rows, line = [], 1
    try:
        for cells in reader:
            if any(trimmed := tuple(cell.strip() for cell in cells)):
                rows.append(Row(line, trimmed))
            line = reader.line_num + 1
    except csv.Error as error:
        raise LabelsError(path, f"line {line} is not CSV; is a quotation mark open?") from error
    return rows


def folded(text: str) -> str:
    """Equal for texts that differ only in letter case, spacing, encoding or a final full stop."""
    return " ".join(unicodedata.normalize("NFKC", text).casefold().split()).rstrip(".")


def _decoded(data: bytes) -> str:
    for mark, encoding in _MARKS:
        if data.startswith(mark):
            return data.decode(encoding, "replace")
    even, odd = data[0::2].count(0), data[1::2].count(0)
    if max(even, odd) > len(data) / 4:
        return data.decode("utf-16-le" if odd > even else "utf-16-be", "replace")
    try:
        return data.decode("utf-8")
    except UnicodeDecodeError:
        return data.decode("cp1252", "replace")
