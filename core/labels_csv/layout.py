"""Finding the table in a file: its separator, its column of names, and its header if it has one."""

from collections import Counter
from dataclasses import dataclass

from core.errors import PathLike
from core.images.formats import PICTURE_SUFFIXES
from core.labels_csv.names import NameIndex
from core.labels_csv.text import SEPARATORS, LabelsError, Row, folded, split_rows

_EXAMPLE = "give each row a picture's name and its label, as in: chair/image_0001.jpg,wooden"


@dataclass(frozen=True)
class Layout:
    header: Row | None
    rows: tuple[Row, ...]
    name_column: int


def find_layout(text: str, index: NameIndex, path: PathLike, folder: PathLike) -> Layout:
    """The reading under which most rows name a picture and have something beside it."""
    readings = [split_rows(text, separator, path) for separator in SEPARATORS]
    if not readings[0]:
        raise LabelsError(path, f"is empty; {_EXAMPLE}")
    counts = [_matches_by_column(rows, index) for rows in readings]
    best = max(range(len(counts)), key=lambda n: max(counts[n].values(), default=0))
    if not counts[best]:
        if any(index.find(row.cells[0]) for row in readings[0]):
            raise LabelsError(path, f"has names but no labels; {_EXAMPLE}")
        raise LabelsError(path, f"names no picture in {folder} with a label; {_EXAMPLE}")
    return _without_preamble(readings[best], counts[best].most_common(1)[0][0], index)


def _matches_by_column(rows: list[Row], index: NameIndex) -> Counter[int]:
    """Different pictures are counted, since labels such as 1 and 2 may be pictures' names too."""
    found = {
        (column, matches[0], looks_like_picture(cell))
        for row in rows
        if sum(map(bool, row.cells)) > 1
        for column, cell in enumerate(row.cells)
        if cell and (matches := index.find(cell))
    }
    return Counter(column for column, _, suffixed in sorted(found) for _ in range(1 + suffixed))


def _without_preamble(rows: list[Row], names: int, index: NameIndex) -> Layout:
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


def _header(above: list[Row], body: list[Row], names: int) -> Row | None:
    """The last row above the pictures that names the columns, and is no entry itself."""
    for row in reversed(above):
        if row.cell(names) and sum(map(bool, row.cells)) > 1 and not _is_entry(row, body, names):
            return row
    return None


def _is_entry(row: Row, body: list[Row], names: int) -> bool:
    if looks_like_picture(row.cell(names)):
        return True
    shaped = any(character.isdigit() or character in "/\\" for character in row.cell(names))
    beside = [(n, folded(cell)) for n, cell in enumerate(row.cells) if cell and n != names]
    plain_names = not looks_like_picture(body[0].cell(names))
    known_label = any(folded(other.cell(n)) == cell for n, cell in beside for other in body)
    return known_label and (shaped or (plain_names and row.cells != body[-1].cells))


def looks_like_picture(name: str) -> bool:
    return name.lower().endswith(PICTURE_SUFFIXES)
