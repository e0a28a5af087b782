"""Tables as CSV files that a spreadsheet opens as they were meant."""

import csv
import io
import math
from collections.abc import Iterable, Sequence

import numpy as np

from core.base.errors import PathLike, SaveError
from core.base.outputs import Output, head, write_output

_FORMULA_STARTS = ("=", "+", "-", "@")
_TELLING_COLUMNS = 3
"""A table's first columns tell its kind; later ones depend on options."""


def write_csv(path: PathLike, header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """Write whole or not at all, or raise `SaveError`.

    Numbers stay numbers, truth values become yes and no, and None and NaN are left empty. Text
    that a spreadsheet would run as a formula gets an apostrophe in front.
    """
    lines = list(rows)
    start = _encoded([header[:_TELLING_COLUMNS]]).rstrip()
    kind = Output("table", (".csv",), lambda old: head(old).startswith(start))
    if not lines and kind.wrote(path) and len(head(path).splitlines()) > 1:
        raise SaveError(path, "was not replaced, as there is nothing to put in place of its rows")
    with write_output(path, kind) as file:
        file.write(_encoded([header, *lines]))


def _encoded(rows: Iterable[Sequence[object]]) -> bytes:
    text = io.StringIO()
    csv.writer(text, quoting=csv.QUOTE_NONNUMERIC).writerows(map(_cell, row) for row in rows)
    # Without the byte order mark, Excel reads the file in a local code page.
    return text.getvalue().encode("utf-8-sig", "backslashreplace")


def unguarded(text: str) -> str:
    """A cell's text as it was given to `write_csv`."""
    return text[1:] if text.startswith("'") and _cell(text[1:]) == text else text


def _cell(value: object) -> str | int | float:
    if isinstance(value, bool | np.bool_):
        return "yes" if value else "no"
    if isinstance(value, int | np.integer):
        return int(value)
    if isinstance(value, float | np.floating):
        return "" if math.isnan(value) else float(str(value))  # str keeps a float32 short.
    text = "" if value is None else str(value)
    risky = text.lstrip().startswith(_FORMULA_STARTS) or text.startswith(("\t", "\r"))
    return f"'{text}" if risky else text
